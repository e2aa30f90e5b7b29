"""Data-OOB: each row's mean score under the bagged models that excluded it.

It is not the value of a game, and needs no validation set. A low value marks a row
whose label is inconsistent with the rest of the data.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from joblib import delayed
from numpy.typing import ArrayLike
from sklearn import get_config

from ._utils.failures import FailureLog, FailureTracker, record_fits
from ._utils.progress import track_progress
from ._utils.tables import take_rows
from ._utils.typing import Estimator, FloatArray, IntArray, Seed, Table
from ._utils.validation import validate_integer
from .learners.inputs import (
    TrainValData,
    get_row_names,
    validate_model_and_data,
    validate_n_jobs,
)
from .learners.isolation import issue_warning
from .learners.parallel import run_in_workers
from .learners.scoring import compute_squared_errors
from .learners.sklearn_learner import (
    RefitWarning,
    build_sklearn_learner,
    draw_model_seed,
)
from .values import Values


@dataclass(frozen=True, eq=False, repr=False)
class BaggedValues(Values):
    """The result of `data_oob`: `Values` that hold mean out-of-bag scores.

    Attributes
    ----------
    failures : int
        The number of bags on which the model could not be fitted or scored.
    """

    failures: int = 0


def compute_out_of_bag_means(
    bag_results: Iterable[tuple[IntArray, FloatArray]], n: int
) -> FloatArray:
    """Average each of the n rows' scores over the bags that exclude the row.

    Each result holds the rows outside one bag, and their scores under its model.
    """
    score_sums = np.zeros(n)
    bag_counts = np.zeros(n)
    for out_of_bag_rows, scores in bag_results:
        score_sums[out_of_bag_rows] += scores
        bag_counts[out_of_bag_rows] += 1
    return score_sums / bag_counts


def data_oob(
    model: Estimator,
    X: Table,
    y: ArrayLike,
    budget: int,
    seed: Seed = None,
    *,
    n_jobs: int | None = None,
) -> BaggedValues:
    """Compute each row's mean score under the bagged models that excluded it.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline. A classifier scores 1 for a
        correct prediction and 0 otherwise; a regressor scores minus its squared error.
    X : array-like, DataFrame or sparse matrix of shape (n_rows, n_features)
        The features.
    y : array-like of shape (n_rows,) or (n_rows, n_targets)
        The labels, or the targets of a regressor.
    budget : int
        The number of bags, at least 2. One model is fitted on each.
    seed : int, Generator or None, default=None
        Determines the bags, and every ``random_state=None`` in ``model``.
    n_jobs : int or None, default=None
        The number of worker processes, as in joblib. It does not affect the result.

    Returns
    -------
    BaggedValues
        One value for each row, named by the index of ``X``.

    Raises
    ------
    ValueError
        If the model fails on more than half of the bags.

    Notes
    -----
    Derived in :ref:`sec-data-oob`.

    References
    ----------
    Kwon and Zou (2023). Data-OOB: out-of-bag estimate as a simple and efficient data
    value.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = [[0], [1], [2], [3], [4], [20], [21], [22], [23], [24]]
    >>> y = [0, 0, 1, 0, 0, 1, 1, 1, 1, 1]
    >>> int(data_oob(DecisionTreeClassifier(), X, y, 30, seed=0).values.argmin())
    2
    """
    budget = validate_integer(
        budget, "budget", 2, "for every point to be out of some bag"
    )
    validate_n_jobs(n_jobs)
    rng = np.random.default_rng(seed)
    data = validate_model_and_data(model, X, y)
    n = len(data.y_train)
    if n < 2:
        raise ValueError(f"X must have at least 2 rows, not {n}")
    # One fit on all the rows shows the model's errors and warnings before the long run.
    score_all_rows = partial(_score_rows, data, np.arange(n))
    build_sklearn_learner(model, data, score_all_rows, 0).fit_all_rows("X and y", "X")

    config = get_config()  # joblib consumes `calls` in another thread
    calls = (
        delayed(_score_bag)(model, data, bag, draw_model_seed(rng), config)
        for bag in _iter_bags(n, budget, rng)
    )
    with (
        FailureTracker(budget) as tracker,  # raises once most bags have failed
        track_progress(budget, "models") as advance,
        closing(run_in_workers(calls, n_jobs)) as results,
    ):

        def iter_bag_results() -> Iterator[tuple[IntArray, FloatArray]]:
            for out_of_bag_rows, scores, error_messages in results:
                record_fits(1, error_messages)
                advance(1)
                yield out_of_bag_rows, scores

        means = compute_out_of_bag_means(iter_bag_results(), n)
    _warn_of_failures(tracker.log)
    return BaggedValues(
        means,
        names=get_row_names(X),
        evaluations=budget,
        failures=tracker.log.failure_count,
    )


def _iter_bags(n: int, bag_count: int, rng: np.random.Generator) -> Iterator[IntArray]:
    """Yield bootstrap samples of n rows."""
    # Each row is excluded from one bag by construction, so that every row has a score.
    excluding_bag_indices = rng.permutation(n) % bag_count
    for bag_index in range(bag_count):
        yield rng.choice(np.flatnonzero(excluding_bag_indices != bag_index), n)


def _score_bag(
    model: Estimator,
    data: TrainValData,
    bag: IntArray,
    seed: int,
    config: dict[str, Any],
) -> tuple[IntArray, FloatArray, list[str]]:
    """Fit on ``bag``; return the rows outside it, their scores and any error."""
    rows = np.flatnonzero(np.bincount(bag, minlength=len(data.y_train)) == 0)
    learner = build_sklearn_learner(model, data, partial(_score_rows, data, rows), seed)
    learner = replace(learner, config=config)
    scores = learner.score_row_sets([bag])[0] if len(rows) else np.empty(0)
    return rows, scores, learner.error_messages


def _score_rows(data: TrainValData, rows: IntArray, model: Estimator) -> FloatArray:
    y = data.y_train[rows]
    predictions = np.reshape(model.predict(take_rows(data.X_train, rows)), y.shape)
    if data.classes is not None:
        return (predictions == y).astype(float)
    if not np.isfinite(predictions).all():
        raise ValueError("a prediction is not finite")
    return -compute_squared_errors(predictions, y)


def _warn_of_failures(log: FailureLog) -> None:
    if log.failure_count:
        issue_warning(
            f"the model failed on {log.failure_count:,} of {log.fit_count:,} bags, "
            "which were scored with a constant prediction. The first error was "
            f"{log.first_error}",
            RefitWarning,
            stacklevel=3,
        )
