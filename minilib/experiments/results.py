"""Stored results as tidy tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import tasks
from . import results_format, storage
from .methods import METHODS
from .storage import Entry

type Record = dict[str, Any]  # a value for each column
type Filters = dict[str, Any]  # for each column, a value, several, or None for all

VALUATION_COLUMNS = [*results_format.CELL_KEYS, results_format.METHOD_KEY]
REMOVAL_COLUMNS = [*results_format.CELL_KEYS, *results_format.REMOVAL_KEYS]


def read(folder: str | PathLike[str]) -> Results:
    """Load the results that `run` stored in a directory.

    Parameters
    ----------
    folder : str or path-like
        The results directory.

    Returns
    -------
    Results
        All results in ``folder``.

    Raises
    ------
    FileNotFoundError
        If ``folder`` holds no results.
    ValueError
        If a file is damaged, has another format, or conflicts with the other files.
    """
    entries = storage.load_entries(Path(folder).expanduser())
    if not entries:
        raise FileNotFoundError(
            f"folder {folder} holds no results. The book's are in book/results/paper "
            "in its repository, and are not installed with minilib. "
            "`python -m minilib.experiments` computes new ones"
        )
    return Results([entries[cell] for cell in sorted(entries)])


@dataclass(frozen=True, repr=False)
class Results:
    """Stored results, as returned by `read` and `run`.

    Every table has the columns ``dataset``, ``model``, ``splits``, ``labels``, ``run``
    and ``method``. Each is also a keyword filter, which takes one value, several, or
    None for all: ``dataset="cpu", run=range(3)``. The default is ``splits="fixed"``.

    Parameters
    ----------
    entries : list of Entry
        The results for each cell.
    """

    entries: list[Entry]

    @property
    def settings(self) -> storage.Settings:
        """The seed, each method's budget and options, and the data's fingerprints."""
        return storage.merge_settings(self.entries)

    def values(self, **where: Any) -> pd.DataFrame:
        """Return the value of each training point.

        Parameters
        ----------
        **where
            Filters, with the additional default ``labels="clean"``.

        Returns
        -------
        DataFrame
            A row for each valuation and point, with the additional columns ``point``,
            ``value`` and ``flipped``.
        """
        records = [
            record
            | {
                "point": np.arange(len(entry.flipped)),
                "value": entry.values[record["method"]],
                "flipped": entry.flipped,
            }
            for record, entry in self._iter_valuations({"labels": "clean"} | where)
        ]
        array_columns = ["point", "value", "flipped"]
        return _build_long_table(records, VALUATION_COLUMNS, array_columns)

    def curves(self, **where: Any) -> pd.DataFrame:
        """Return the removal curves.

        Parameters
        ----------
        **where
            Filters, including ``direction`` (by default "high") and ``target`` (by
            default the model that the values were computed with).

        Returns
        -------
        DataFrame
            A row for each curve and step, with the additional columns ``target``,
            ``direction``, ``removed`` and ``accuracy``.
        """
        records = [
            record | {"removed": curve.index.to_numpy(), "accuracy": curve.to_numpy()}
            for record, curve in self._iter_curves(where)
        ]
        return _build_long_table(records, REMOVAL_COLUMNS, ["removed", "accuracy"])

    def wad(self, **where: Any) -> pd.DataFrame:
        """Return the weighted accuracy drop of each removal curve.

        Parameters
        ----------
        **where
            Filters, as for `curves`.

        Returns
        -------
        DataFrame
            A row for each curve, with the additional columns ``target``,
            ``direction`` and ``wad``.

        Notes
        -----
        Derived in :ref:`sec-wad`.
        """
        records = [
            record | {"wad": tasks.wad(curve)}
            for record, curve in self._iter_curves(where)
        ]
        return pd.DataFrame(records, columns=[*REMOVAL_COLUMNS, "wad"])

    def auc(self, **where: Any) -> pd.DataFrame:
        """Return the area under each precision-recall curve for flipped labels.

        Parameters
        ----------
        **where
            Filters. The labels are always "noisy".

        Returns
        -------
        DataFrame
            A row for each valuation, with the additional column ``auc``.

        Notes
        -----
        Derived in :ref:`sec-detection`.
        """
        records = [
            record | {"auc": auc}
            for record, auc in self._iter_detections(tasks.detection_auc, where)
        ]
        return pd.DataFrame(records, columns=[*VALUATION_COLUMNS, "auc"])

    def precision_recall(self, **where: Any) -> pd.DataFrame:
        """Return the precision-recall curves for flipped labels, lowest value first.

        Parameters
        ----------
        **where
            Filters. The labels are always "noisy".

        Returns
        -------
        DataFrame
            A row for each valuation and inspected point, with the additional columns
            ``inspected``, ``precision`` and ``recall``.
        """
        records = [
            record | dict(curve.items()) | {"inspected": curve.index}
            for record, curve in self._iter_detections(tasks.precision_recall, where)
        ]
        array_columns = ["inspected", "precision", "recall"]
        return _build_long_table(records, VALUATION_COLUMNS, array_columns)

    def costs(self, **where: Any) -> pd.DataFrame:
        """Return the cost of each valuation.

        Parameters
        ----------
        **where
            Filters.

        Returns
        -------
        DataFrame
            A row for each valuation, with the additional columns ``draws``,
            ``evaluations``, ``sample_seconds``, ``own_seconds`` and their sum
            ``seconds``. Methods that share a sample each report all of its time.
        """
        records = [
            record | entry.costs[record["method"]].to_record()
            for record, entry in self._iter_valuations(where)
        ]
        columns = [*VALUATION_COLUMNS, *results_format.COST_KEYS]
        table = pd.DataFrame(records, columns=columns)
        return table.assign(seconds=table.sample_seconds + table.own_seconds)

    def summary(self) -> str:
        """Format the mean WAD and AUC of each method.

        Returns
        -------
        str
            Up to two tables, with a row for each model and dataset.
        """
        wad = self.wad(target=None, splits=None)
        auc = self.auc(splits=None)
        sections = [
            _format_means("WAD, highest values removed first", wad, "wad", ["target"]),
            _format_means("AUC for detecting wrong labels", auc, "auc", []),
        ]
        return "\n\n".join(filter(None, sections))

    def __repr__(self) -> str:
        return f"Results({len(self.entries):,} cells)"

    def _iter_valuations(self, where: Filters) -> Iterator[tuple[Record, Entry]]:
        is_selected = _build_predicate(where, VALUATION_COLUMNS)
        for entry in self.entries:
            cell_record = entry.cell.to_record()
            for method in entry.values:
                record = cell_record | {"method": method}
                if is_selected(record):
                    yield record, entry

    def _iter_detections[R](
        self, task: Callable[..., R], where: Filters
    ) -> Iterator[tuple[Record, R]]:
        for record, entry in self._iter_valuations(where | {"labels": "noisy"}):
            root_seed = entry.settings[results_format.SEED_SETTING]
            seed = entry.cell.seed_for(results_format.DETECTION_PURPOSE, root_seed)
            yield record, task(entry.values[record["method"]], entry.flipped, seed)

    def _iter_curves(self, where: Filters) -> Iterator[tuple[Record, pd.Series]]:
        is_selected = _build_predicate({"direction": "high"} | where, REMOVAL_COLUMNS)
        for entry in self.entries:
            cell_record = entry.cell.to_record()
            for removal, curve in entry.curves.items():
                if removal.target != entry.cell.model and "target" not in where:
                    continue
                record = cell_record | removal.to_record()
                if is_selected(record):
                    accuracies = curve.correct / entry.n_test
                    yield record, pd.Series(accuracies, curve.removed)


def _build_predicate(where: Filters, columns: list[str]) -> Callable[[Record], bool]:
    """Return a function that tests whether a record passes all the filters."""
    if unknown := where.keys() - set(columns):
        raise TypeError(f"filters are {', '.join(columns)}; not {', '.join(unknown)}")
    allowed = {
        name: {choice} if np.isscalar(choice) else set(choice)
        for name, choice in ({"splits": "fixed"} | where).items()
        if choice is not None
    }
    return lambda record: all(record[name] in allowed[name] for name in allowed)


def _build_long_table(
    records: list[Record], key_columns: list[str], array_columns: list[str]
) -> pd.DataFrame:
    """Expand each record to a row for each element of its equally long arrays."""
    if not records:
        return pd.DataFrame(columns=key_columns + array_columns)
    lengths = [len(record[array_columns[0]]) for record in records]
    keys = pd.DataFrame(records, columns=key_columns)
    table = keys.loc[keys.index.repeat(lengths)].reset_index(drop=True)
    arrays = {
        name: np.concatenate([record[name] for record in records])
        for name in array_columns
    }
    return table.assign(**arrays)


def _format_means(
    title: str, table: pd.DataFrame, score_column: str, extra_keys: list[str]
) -> str:
    """Format the mean of ``score_column`` over the runs, with a column per method."""
    if table.empty:
        return ""
    keys = ["splits", "model", *extra_keys, "dataset"]
    scores = table.groupby([*keys, "method"])[score_column]
    means = scores.mean().unstack()
    registered_methods = [method for method in METHODS if method in means]
    other_methods = sorted(set(means) - set(METHODS))
    means = means[registered_methods + other_methods]
    means["runs"] = scores.count().groupby(keys).min()
    return f"{title}\n{means.to_string(float_format='{:.3f}'.format)}"
