"""What the compiled learners share: parameter matching, and the loop over subsets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._utils.typing import BoolArray, Estimator, IntArray
from ..base import ClassificationProblem

type Float32Array = NDArray[np.float32]
type WarmStart = dict[str, Any]  # state that one fit passes to the next
type SupportedParameters = dict[str, list[Any] | None]  # the values of each parameter

ANY_VALUE = None  # in SupportedParameters: every value of the parameter is supported


def is_supported(
    model: Estimator, model_type: type, supported: SupportedParameters
) -> bool:
    """Return whether ``model`` has exactly this type, and only supported parameters."""
    for name, value in model.get_params(deep=False).items():
        values = supported.get(name, [])
        if values is not ANY_VALUE and value not in values:
            return False
    return type(model) is model_type


class SubsetLearner(ABC):
    """A `Learner` that calls `fit_predict` once for each subset."""

    problem: ClassificationProblem

    @abstractmethod
    def fit_predict(
        self, rows: IntArray, y: IntArray, warm_start: WarmStart
    ) -> IntArray:
        """Fit the sorted training ``rows``, and predict the validation points.

        ``y`` encodes their labels, of two or more classes, as consecutive integers
        from 0. ``warm_start`` persists across the prefixes of one order.
        """

    def score_subsets(self, masks: BoolArray) -> IntArray:
        return self._stack_counts(
            self._count_correct(np.flatnonzero(mask), {}) for mask in masks
        )

    def score_prefixes(self, rows: IntArray, lengths: IntArray) -> IntArray:
        return self.make_prefix_scorer(rows)(lengths)

    def make_prefix_scorer(self, rows: IntArray) -> Callable[[IntArray], IntArray]:
        warm_start: WarmStart = {}
        return lambda lengths: self._stack_counts(
            self._count_correct(np.sort(rows[:length]), warm_start)
            for length in lengths
        )

    def _stack_counts(self, counts: Iterable[IntArray]) -> IntArray:
        return np.array(list(counts), np.int64).reshape(-1, self.problem.n_classes)

    def _count_correct(self, rows: IntArray, warm_start: WarmStart) -> IntArray:
        """Fit ``rows``, and count the correct validation predictions in each class."""
        y = self.problem.y_train[rows]
        y_val = self.problem.y_val
        classes = np.flatnonzero(np.bincount(y))
        predicted: IntArray | int
        match len(classes):
            case 0:
                predicted = -1  # equals no label
            case 1:
                predicted = classes[0]
            case _:
                codes = classes.searchsorted(y)
                predicted = classes[self.fit_predict(rows, codes, warm_start)]
        return np.bincount(y_val[y_val == predicted], minlength=self.problem.n_classes)
