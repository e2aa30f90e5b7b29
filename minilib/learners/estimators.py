"""Finding the estimators inside a model, and rejecting those that are not refitted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone

from .._utils.pipelines import get_final_estimator
from .._utils.tables import take_rows
from .._utils.typing import Estimator, IntArray, Table
from .isolation import isolate_fit

MAX_PROBE_ROWS = 200  # bounds the cost of a trial fit


def iter_nested_estimators(estimator: Estimator) -> Iterator[Estimator]:
    """Yield the estimators among the parameters of ``estimator``, one level down."""
    return _iter_estimators_in(estimator.get_params(deep=False))


def iter_estimators(model: Estimator) -> Iterator[Estimator]:
    """Yield ``model`` and the estimators inside it, at any depth."""
    yield model
    for estimator in iter_nested_estimators(model):
        yield from iter_estimators(estimator)


def iter_predictors(model: Estimator) -> Iterator[Estimator]:
    """Like `iter_estimators`, but skip the preprocessing steps of each pipeline."""
    final_estimator = get_final_estimator(model)
    if hasattr(final_estimator, "predict"):
        yield final_estimator
        for estimator in iter_nested_estimators(final_estimator):
            yield from iter_predictors(estimator)


def has_base_class(estimator: Estimator, *class_names: str) -> bool:
    """Test the class by name, so that its library need not be imported."""
    return any(cls.__name__ in class_names for cls in type(estimator).__mro__)


def validate_refittable(model: Estimator, X: Table, y: Any) -> None:
    """Raise a ValueError unless each clone of ``model`` learns from its own rows."""
    for predictor in iter_predictors(model):
        if hasattr(predictor, "__sklearn_clone__") and clone(predictor) is predictor:
            raise ValueError(
                "model must be refitted on each subset of the rows, but its "
                f"{type(predictor).__name__} keeps one fitted state: pass the "
                "estimator itself. Only a preprocessing step may be frozen"
            )
    if _ignores_targets(model, X, y):
        raise ValueError(
            "model must be refitted on each subset of the rows, but its "
            f"{type(get_final_estimator(model)).__name__} predicts without being "
            "fitted, and its predictions do not depend on the labels passed to fit"
        )


def requires_arrays(model: Estimator, X: Table, y: Any) -> bool:
    """Return whether ``model`` rejects the DataFrame ``X``, and accepts its array."""
    rows = _select_probe_rows(len(y))
    frame = take_rows(X, rows)
    return not _can_fit(model, frame, y[rows]) and _can_fit(
        model, frame.to_numpy().copy(), y[rows]
    )


def _can_fit(model: Estimator, X: Table, y: Any) -> bool:
    with isolate_fit(seed=0, show_warnings=False):
        try:
            clone(model).fit(X, y)
        except Exception:  # of a type that depends on the model
            return False
    return True


def _select_probe_rows(row_count: int) -> IntArray:
    return np.random.default_rng(0).permutation(row_count)[:MAX_PROBE_ROWS]


def _ignores_targets(model: Estimator, X: Table, y: Any) -> bool:
    """Return whether ``model`` predicts before a fit, and alike after different fits.

    The first test costs no fit. It does not suffice: a Gaussian process or a pretrained
    network also predicts before its fit.
    """
    rows = _select_probe_rows(len(y))
    y = y[rows]
    other_y = np.roll(y, 1)
    if np.array_equal(y, other_y):
        return False
    with isolate_fit(seed=None, show_warnings=False):
        try:
            clone(get_final_estimator(model)).predict(take_rows(X, rows[:1]))
        except Exception:  # the expected outcome, of a type that depends on the model
            return False
    with isolate_fit(seed=0, show_warnings=False):
        try:
            fits = [clone(model).fit(take_rows(X, rows), t) for t in (y, other_y)]
            first, second = (np.array(fit.predict(take_rows(X, rows))) for fit in fits)
        except Exception:  # the caller's own fits report the error
            return False
    # A weak model that does learn, such as a majority vote, is constant in both fits.
    return np.array_equal(first, second) and bool(np.any(first != first[0]))


def _iter_estimators_in(value: object) -> Iterator[Estimator]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _iter_estimators_in(item)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield value
