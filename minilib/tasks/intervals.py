"""Confidence intervals for a mean over runs (chapter 12)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from .._utils.batching import iter_block_slices
from .._utils.tables import convert_to_pandas
from .._utils.typing import FloatArray, Seed
from .._utils.validation import validate_integer
from .ranking import validate_runs


def bootstrap_interval(
    runs: ArrayLike, confidence: float = 0.95, resamples: int = 10_000, seed: Seed = 0
) -> pd.Series | pd.DataFrame:
    """Compute the percentile bootstrap interval for the mean over runs.

    With few runs it is too narrow: see `t_interval`.

    Parameters
    ----------
    runs : array-like of shape (n_runs,) or (n_runs, n_columns)
        The results of two or more runs.
    confidence : float, default=0.95
        The confidence level, strictly between 0 and 1.
    resamples : int, default=10_000
        The number of bootstrap resamples.
    seed : int, Generator or None, default=0
        The source of randomness.

    Returns
    -------
    Series or DataFrame
        ``mean``, ``low`` and ``high``: a Series for one-dimensional ``runs``, and
        otherwise a DataFrame with a row for each column of ``runs``.

    Notes
    -----
    Derived in :ref:`sec-intervals`.

    Examples
    --------
    >>> bootstrap_interval([0, 0, 1, 1], confidence=0.8).to_dict()
    {'mean': 0.5, 'low': 0.25, 'high': 0.75}
    """
    runs = convert_to_pandas(runs)
    matrix = validate_runs(pd.DataFrame(runs), "runs", min_runs=2)
    _validate_confidence(confidence)
    resamples = validate_integer(resamples, "resamples")
    rng = np.random.default_rng(seed)

    run_count, column_count = matrix.shape
    probabilities = np.full(run_count, 1 / run_count)
    totals = np.empty((column_count, resamples))
    for block in iter_block_slices(resamples, run_count):
        counts = rng.multinomial(run_count, probabilities, block.stop - block.start)
        np.matmul(matrix.T, counts.T.astype(float), out=totals[:, block])
    totals.sort()  # several times faster than np.quantile on unsorted rows
    tail_probability = (1 - confidence) / 2
    low = _compute_sorted_quantile(totals, tail_probability) / run_count
    high = _compute_sorted_quantile(totals, 1 - tail_probability) / run_count
    return _build_interval_table(runs, matrix.mean(axis=0), low, high)


def t_interval(runs: ArrayLike, confidence: float = 0.95) -> pd.Series | pd.DataFrame:
    """Compute Student's t interval for the mean over runs.

    Parameters
    ----------
    runs : array-like of shape (n_runs,) or (n_runs, n_columns)
        The results of two or more runs.
    confidence : float, default=0.95
        The confidence level, strictly between 0 and 1.

    Returns
    -------
    Series or DataFrame
        ``mean``, ``low`` and ``high``, as in `bootstrap_interval`.

    Notes
    -----
    Derived in :ref:`sec-intervals`.

    Examples
    --------
    >>> t_interval([1, 2, 3]).round(2).to_dict()
    {'mean': 2.0, 'low': -0.48, 'high': 4.48}
    """
    runs = convert_to_pandas(runs)
    matrix = validate_runs(pd.DataFrame(runs), "runs", min_runs=2)
    _validate_confidence(confidence)
    mean = matrix.mean(axis=0)
    stderr = matrix.std(axis=0, ddof=1) / np.sqrt(len(matrix))
    # Scaled afterwards, because scale=0 gives NaN where all runs are equal.
    low, high = stats.t.interval(confidence, df=len(matrix) - 1)
    return _build_interval_table(runs, mean, mean + low * stderr, mean + high * stderr)


def _compute_sorted_quantile(sorted_rows: FloatArray, probability: float) -> FloatArray:
    """Return a quantile of each row, interpolating between the two nearest entries."""
    index, fraction = divmod(probability * (sorted_rows.shape[1] - 1), 1)
    return np.quantile(sorted_rows[:, int(index) : int(index) + 2], fraction, axis=1)


def _validate_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise ValueError(
            f"confidence must be a probability such as 0.95, not {confidence}"
        )


def _build_interval_table(
    runs: ArrayLike, mean: FloatArray, low: FloatArray, high: FloatArray
) -> pd.Series | pd.DataFrame:
    columns = {"mean": mean, "low": low, "high": high}
    table = pd.DataFrame(columns, pd.DataFrame(runs).columns)
    return table.iloc[0] if np.ndim(runs) == 1 else table
