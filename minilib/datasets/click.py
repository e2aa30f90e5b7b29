"""Click, the one dataset of the paper that is not bundled.

Semmler and de Benito Delgado take the nine columns that scikit-learn fetches from
OpenML as plain numbers, identifiers included, and code the label as 0 or 1.
"""

from http.client import HTTPException
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._utils.typing import FloatArray, IntArray

OPENML_ID = 1216
FEATURES = [
    "impression",
    "ad_id",
    "advertiser_id",
    "depth",
    "position",
    "keyword_id",
    "title_id",
    "description_id",
    "user_id",
]
CSV_DELIMITERS = ",;\t"
SPLIT_NAMES = ("train", "val", "test")
EXPECTED_FILES = (
    f"click.csv, with the columns click, {', '.join(FEATURES)}; or click.npz, with "
    "the arrays X_train, y_train, X_val, y_val, X_test and y_test"
)


def load_click_arrays(directory: str | PathLike[str] | None) -> dict[str, np.ndarray]:
    """Return Click in the layout of a bundled table, from ``directory`` or OpenML."""
    if directory is None:
        X, y = _fetch_from_openml()
    else:
        X, y = _read_directory(Path(directory).expanduser())
    return {
        "X": X,
        "y": y,
        "feature_names": np.array(FEATURES),
        "class_names": np.array(["no click", "click"]),
    }


def _fetch_from_openml() -> tuple[FloatArray, IntArray]:
    from sklearn.datasets import fetch_openml  # slow to import, and only Click needs it

    try:
        return _validate_data(*fetch_openml(data_id=OPENML_ID, return_X_y=True))
    except (OSError, HTTPException, ValueError) as error:
        raise OSError(
            f"Click is not bundled, and fetching OpenML dataset {OPENML_ID} failed "
            f"({error}). Pass a directory that contains {EXPECTED_FILES}: "
            "load('click', folder), or --click FOLDER on the command line"
        ) from error


def _read_directory(directory: Path) -> tuple[FloatArray, IntArray]:
    for name, read_file in [("click.npz", _read_npz), ("click.csv", _read_csv)]:
        path = directory / name
        if not path.is_file():
            continue
        try:
            return _validate_data(*read_file(path))
        except (KeyError, ValueError, EOFError, BadZipFile) as error:
            raise ValueError(
                f"{path} cannot be read as Click ({error}). Expected {EXPECTED_FILES}"
            ) from error
    raise FileNotFoundError(
        f"folder must contain {EXPECTED_FILES}. {directory} has neither"
    )


def _read_npz(path: Path) -> tuple[ArrayLike, ArrayLike]:
    with path.open("rb") as file, np.load(file) as arrays:
        X = np.concatenate([arrays[f"X_{name}"] for name in SPLIT_NAMES])
        y = np.concatenate([arrays[f"y_{name}"] for name in SPLIT_NAMES])
    return X, y


def _read_csv(path: Path) -> tuple[ArrayLike, ArrayLike]:
    columns = ["click", *FEATURES]
    # sep=None would select pandas' Python parser, which is slow on the whole table.
    with path.open(encoding="utf-8-sig") as file:
        header = next((line for line in file if line.strip()), "")
    frame = pd.read_csv(
        path,
        sep=max(CSV_DELIMITERS, key=header.count),
        skipinitialspace=True,
        usecols=lambda name: _normalise_column_name(name) in columns,
    )
    frame = frame.rename(columns=_normalise_column_name).dropna(how="all")
    if missing_columns := [name for name in columns if name not in frame]:
        raise ValueError(
            f"the header {header.strip()!r} lacks {', '.join(missing_columns)}"
        )
    return frame[FEATURES], frame["click"]


def _normalise_column_name(name: str) -> str:
    return "_".join(name.lower().split())


def _validate_data(
    features: ArrayLike, labels: ArrayLike
) -> tuple[FloatArray, IntArray]:
    X = np.asarray(features, dtype=float)
    y = np.asarray(labels, dtype=float)
    if y.ndim != 1 or X.shape != (len(y), len(FEATURES)):
        raise ValueError(f"each row needs a label and {len(FEATURES)} numbers")
    is_invalid = ~np.isfinite(np.column_stack([X, y]))
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0]
        name = [*FEATURES, "click"][column]
        raise ValueError(f"{name} is missing or infinite in data row {row + 1}")
    classes = np.unique(y)
    if classes.tolist() != [0, 1]:
        raise ValueError(f"the labels must be 0 and 1, not {classes}")
    return X, y.astype(int)
