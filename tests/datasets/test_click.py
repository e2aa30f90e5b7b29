from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest

import minilib as ml
from minilib.datasets.click import FEATURES

X = pd.DataFrame(np.arange(540).reshape(60, 9), columns=FEATURES)
Y = (np.arange(60) % 10 == 0).astype(int)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def raise_url_error(**_):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", raise_url_error)


def assert_matches_mock_data(data):
    assert np.array_equal(data.X, X) and np.array_equal(data.y, Y)
    assert data.feature_names == FEATURES and "OpenML 1216" in data.credit
    assert data.split().y_train.sum() == 1


def test_click_loads_from_openml(monkeypatch):
    def fetch_mock_data(data_id, return_X_y):
        assert data_id == 1216 and return_X_y
        return X, pd.Series(Y.astype(str), dtype="category")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch_mock_data)
    assert_matches_mock_data(ml.datasets.load("click"))


def test_click_loads_from_csv_with_extra_and_reordered_columns(tmp_path):
    X.assign(url_hash=1e19, click=Y).iloc[:, ::-1].to_csv(tmp_path / "click.csv")
    assert_matches_mock_data(ml.datasets.load("click", str(tmp_path)))


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "; ", "\t"])
@pytest.mark.parametrize("format_name", [str, str.upper, " {} ".format, '"{}"'.format])
def test_click_loads_from_spreadsheet_exports(tmp_path, delimiter, format_name):
    table = X.assign(click=Y)
    rows = [map(format_name, table), *table.to_numpy().astype(str), [""] * 10]
    text = "\n".join(delimiter.join(row) for row in rows)
    (tmp_path / "click.csv").write_text(text, "utf-8-sig", newline="\r\n")
    assert_matches_mock_data(ml.datasets.load("click", tmp_path))


def test_missing_value_error_names_the_column_and_row(tmp_path):
    X.assign(click=Y, depth=X.depth.drop(2)).to_csv(tmp_path / "click.csv")
    with pytest.raises(ValueError, match="depth is missing or infinite in data row 3"):
        ml.datasets.load("click", tmp_path)


def test_click_loads_from_npz(tmp_path):
    slices = {"train": slice(10), "val": slice(10, 20), "test": slice(20, 60)}
    arrays = {f"X_{name}": X[rows] for name, rows in slices.items()}
    arrays |= {f"y_{name}": Y[rows] for name, rows in slices.items()}
    np.savez(tmp_path / "click.npz", **arrays)
    assert_matches_mock_data(ml.datasets.load("click", tmp_path))


def test_unavailable_source_raises_descriptive_error(tmp_path):
    with pytest.raises(OSError, match="OpenML.*no route.*Pass a directory"):
        ml.datasets.load("click")
    with pytest.raises(FileNotFoundError, match="click.csv.*click.npz"):
        ml.datasets.load("click", tmp_path)
    with pytest.raises(ValueError, match="folder is only for click"):
        ml.datasets.load("cpu", tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("click.npz", "not an archive"),
        ("click.csv", ""),
        ("click.csv", X.to_csv()),
        ("click.csv", X.assign(click=Y + 1).to_csv()),
        ("click.csv", X.assign(click=Y, depth=np.nan).to_csv()),
    ],
    ids=["invalid archive", "empty", "no labels", "invalid labels", "missing values"],
)
def test_invalid_file_raises(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match="cannot be read as Click"):
        ml.datasets.load("click", tmp_path)
