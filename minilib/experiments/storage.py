"""Reading and writing results files, which are immutable once written."""

import hashlib
import json
import os
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from zipfile import BadZipFile

import numpy as np

from .._utils.typing import BoolArray, FloatArray, IntArray
from . import results_format
from .cells import Cell

# Everything that a result depends on. Each key states the scope of its value.
type Settings = dict[str, Any]


class SettingsConflictError(ValueError):
    """New settings conflict with those of a results directory."""


class HasSettings(Protocol):
    """An entry or a job."""

    @property
    def settings(self) -> Settings: ...


class Cost(NamedTuple):
    """The cost of one valuation, in the order of `results_format.COST_KEYS`."""

    draws: int  # permutations, rounds or subsets
    evaluations: int
    sample_seconds: float  # CPU time to draw the sample, which methods may share
    own_seconds: float  # CPU time to estimate the values from the sample

    def to_record(self) -> dict[str, Any]:
        """Return the fields under their stored keys."""
        return dict(zip(results_format.COST_KEYS, self, strict=True))


class Removal(NamedTuple):
    """The key of a removal curve, in the order of `results_format.REMOVAL_KEYS`."""

    method: str
    target: str  # the model that is refitted
    direction: str  # "high" or "low": the values that are removed first

    def to_record(self) -> dict[str, Any]:
        """Return the fields under their stored keys."""
        return dict(zip(results_format.REMOVAL_KEYS, self, strict=True))


class Curve(NamedTuple):
    """A removal curve, with one entry for each step."""

    removed: IntArray  # the number of points removed
    correct: IntArray  # the number of correct predictions on the test set


@dataclass(frozen=True, eq=False)
class Entry:
    """The results for one cell."""

    cell: Cell
    settings: Settings
    flipped: BoolArray
    n_test: int
    values: dict[str, FloatArray]  # by method
    costs: dict[str, Cost]  # by method
    curves: dict[Removal, Curve]


def save_entry(entry: Entry, directory: Path) -> Path:
    """Write ``entry`` to a new file atomically, and return the file's path."""
    path = directory / _build_relative_path(entry)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.part")
    with temporary_path.open("wb") as file:
        np.savez_compressed(file, **_encode_entry(entry))
        file.flush()
        os.fsync(file.fileno())
    return temporary_path.replace(path)


def iter_files(directory: Path) -> Iterator[tuple[Path, Entry]]:
    """Yield the path and the contents of each results file in ``directory``."""
    for path in sorted(directory.glob(results_format.FILE_PATTERN)):
        yield path, _load_entry(path)


def load_entries(directory: Path) -> dict[Cell, Entry]:
    """Return all results in ``directory``, with the files of each cell merged."""
    entries: dict[Cell, Entry] = {}
    settings: Settings = {}
    for path, entry in iter_files(directory):
        if conflict := find_conflict(settings, entry.settings):
            raise ValueError(
                f"{path} conflicts with the other results: {conflict}. To move each "
                "conflicting group of files to its own subdirectory, deleting none, "
                f'run: python -m minilib.experiments separate --out "{directory}"'
            )
        settings |= entry.settings
        merged = entries.setdefault(entry.cell, entry)
        merged.settings.update(entry.settings)
        merged.values.update(entry.values)
        merged.costs.update(entry.costs)
        merged.curves.update(entry.curves)
    return entries


def merge_settings(sources: Iterable[HasSettings]) -> Settings:
    """Return the union of the settings of ``sources``."""
    return {key: value for source in sources for key, value in source.settings.items()}


def validate_settings(
    directory: Path, entries: Iterable[Entry], settings: Settings
) -> None:
    """Raise if ``settings`` conflict with the ``entries`` stored in ``directory``."""
    if conflict := find_conflict(merge_settings(entries), settings):
        raise SettingsConflictError(
            f"{directory} holds results with other settings or data: {conflict}. "
            "Choose another directory"
        )


def find_conflict(stored: Settings, new: Settings) -> str | None:
    """Describe the first key that has different values in ``stored`` and ``new``."""
    for key, value in new.items():
        if key in stored and stored[key] != value:
            return f"'{key}' is {stored[key]} in the directory, not {value}"
    return None


def _build_relative_path(entry: Entry) -> str:
    contents = json.dumps([entry.settings, list(entry.values), list(entry.curves)])
    tag = hashlib.sha256(contents.encode()).hexdigest()[: results_format.TAG_LENGTH]
    return results_format.FILE_PATH.format(**entry.cell.to_record(), tag=tag)


def _load_entry(path: Path) -> Entry:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            header = json.loads(arrays[results_format.HEADER_ARRAY].item())
            version = header[results_format.VERSION_KEY]
            if version == results_format.VERSION:
                return _decode_entry(header, arrays)
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise ValueError(
            f"{path} is damaged or is not a results file. Move it out of the "
            "directory, and the runner will recompute the missing results"
        ) from error
    raise ValueError(
        f"{path} has format {version}; "
        f"this minilib reads format {results_format.VERSION}"
    )


def _encode_entry(entry: Entry) -> dict[str, Any]:
    """Return the arrays of the file for ``entry``, by name."""
    header = {
        results_format.VERSION_KEY: results_format.VERSION,
        results_format.CELL_KEY: entry.cell.to_record(),
        results_format.SETTINGS_KEY: entry.settings,
        results_format.TEST_COUNT_KEY: entry.n_test,
        results_format.VALUES_KEY: [
            {results_format.METHOD_KEY: method} | entry.costs[method].to_record()
            for method in entry.values
        ],
        results_format.CURVES_KEY: [
            removal.to_record() | {results_format.CURVE_LENGTH_KEY: len(curve.removed)}
            for removal, curve in entry.curves.items()
        ],
    }
    # The empty block gives the result two rows even if there are no curves.
    curves = np.hstack([np.empty((2, 0)), *entry.curves.values()])
    return {
        results_format.HEADER_ARRAY: np.array(json.dumps(header).encode()),
        results_format.FLIPPED_ARRAY: entry.flipped,
        results_format.VALUES_ARRAY: np.array(list(entry.values.values()), np.float32),
        results_format.CURVES_ARRAY: curves.astype(np.uint16),
    }


def _decode_entry(header: dict[str, Any], arrays: Mapping[str, Any]) -> Entry:
    """Invert `_encode_entry`."""
    costs = {
        record[results_format.METHOD_KEY]: Cost(
            *_get_fields(record, results_format.COST_KEYS)
        )
        for record in header[results_format.VALUES_KEY]
    }
    records = header[results_format.CURVES_KEY]
    ends = np.cumsum(
        [record[results_format.CURVE_LENGTH_KEY] for record in records], dtype=int
    )
    blocks = np.split(
        arrays[results_format.CURVES_ARRAY].astype(int), ends[:-1], axis=1
    )
    curves = {
        Removal(*_get_fields(record, results_format.REMOVAL_KEYS)): Curve(*block)
        for record, block in zip(records, blocks)
    }
    return Entry(
        cell=Cell(
            *_get_fields(header[results_format.CELL_KEY], results_format.CELL_KEYS)
        ),
        settings=header[results_format.SETTINGS_KEY],
        flipped=arrays[results_format.FLIPPED_ARRAY],
        n_test=header[results_format.TEST_COUNT_KEY],
        values=dict(zip(costs, arrays[results_format.VALUES_ARRAY].astype(float))),
        costs=costs,
        curves=curves,
    )


def _get_fields(record: dict[str, Any], keys: Iterable[str]) -> list[Any]:
    return [record[key] for key in keys]
