"""Gradient boosting for the log loss, with exact splits on presorted features.

Each tree is a least-squares fit to the residuals y - p, and each leaf takes one Newton
step. A seeded permutation of the features breaks ties between equally good splits.
"""

from collections.abc import Sequence
from math import ceil
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier

from ..._utils.compilation import compile_with_cache
from ..._utils.typing import Estimator, FloatArray, IntArray
from ..base import ClassificationProblem, Learner
from .base import (
    ANY_VALUE,
    Float32Array,
    SubsetLearner,
    SupportedParameters,
    WarmStart,
    is_supported,
)
from .distances import standardise_features

SUPPORTED_PARAMETERS: SupportedParameters = {
    "n_estimators": ANY_VALUE,
    "learning_rate": ANY_VALUE,
    "max_depth": ANY_VALUE,
    "min_samples_split": ANY_VALUE,
    "min_samples_leaf": ANY_VALUE,
    "random_state": ANY_VALUE,
    "loss": ["log_loss"],
    "ccp_alpha": [0],
    "init": [None],
    "max_features": [None],
    "max_leaf_nodes": [None],
    "min_impurity_decrease": [0],
    "min_weight_fraction_leaf": [0],
    "n_iter_no_change": [None],
    "subsample": [1],
    "warm_start": [False],
    # Without early stopping, these do not affect the predictions.
    "criterion": ANY_VALUE,
    "tol": ANY_VALUE,
    "validation_fraction": ANY_VALUE,
    "verbose": ANY_VALUE,
}

# These three thresholds are scikit-learn's.
MAX_LEAF_VARIANCE = float(np.finfo(float).eps)  # a node with no more is not split
MIN_SPLIT_GAP = np.float32(1e-7)  # no split separates values that are closer
MIN_CURVATURE = 1e-150  # a leaf with less takes no step, to avoid division by zero
# A split must improve on the best by this factor, so that the order of the features
# breaks ties, and rounding error does not.
TIE_MARGIN = 1 + 1e-11


class TreeLimits(NamedTuple):
    """The stopping criteria of a tree, with sample limits as absolute counts."""

    max_depth: int
    min_samples_split: int
    min_samples_leaf: int


def build_learner(model: Estimator, problem: ClassificationProblem) -> Learner | None:
    """Return a learner that refits ``model``, or None if it is not supported."""
    if not is_supported(model, GradientBoostingClassifier, SUPPORTED_PARAMETERS):
        return None
    return BoostingLearner(problem, model.get_params())


class BoostingLearner(SubsetLearner):
    """Boosting without warm starts, since one more point can change the first split."""

    def __init__(
        self, problem: ClassificationProblem, parameters: dict[str, Any]
    ) -> None:
        self.problem = problem
        self.parameters = parameters
        seed = parameters["random_state"]
        rng = np.random.default_rng(seed if isinstance(seed, int | np.integer) else 0)
        features = np.arange(problem.X_train.shape[1])
        stage_features = np.tile(features, (parameters["n_estimators"], 1))
        self.feature_orders = rng.permuted(stage_features, axis=1)

    def fit_predict(
        self, rows: IntArray, y: IntArray, warm_start: WarmStart
    ) -> IntArray:
        X = self.problem.X_train[rows]
        X_val = self.problem.X_val
        if self.problem.scale:  # scaling matters only through the rounding below
            X, X_val = standardise_features(X, X_val)
        # scikit-learn's trees use single precision, in which close values are equal.
        columns = np.array(X.T, np.float32, order="C")
        val_columns = np.array(X_val.T, np.float32, order="C")
        frequencies = np.bincount(y) / len(y)
        is_binary = len(frequencies) == 2
        # Two classes share one score, the log odds of the second.
        prior = np.log(frequencies[1:] / frequencies[0] if is_binary else frequencies)
        scores = np.repeat(prior[:, None], len(X), axis=1)
        val_scores = np.repeat(prior[:, None], len(X_val), axis=1)
        limits = self._resolve_limits(len(y))
        _fit_stages(
            columns,
            np.argsort(columns).astype(np.uint32),
            y,
            val_columns,
            self._select_feature_orders(columns, limits.min_samples_leaf),
            limits,
            float(self.parameters["learning_rate"]),
            scores,
            val_scores,
        )
        if is_binary:
            return (val_scores[0] >= 0).astype(int)
        return val_scores.argmax(axis=0)

    def _select_feature_orders(
        self, columns: Float32Array, min_samples_leaf: int
    ) -> IntArray:
        """Return `feature_orders` without the features that have no valid split."""
        values = np.sort(columns)
        leaf_size = min(min_samples_leaf, columns.shape[1])
        is_splittable = values[:, leaf_size - 1] < values[:, -leaf_size]
        orders = self.feature_orders
        return orders[is_splittable[orders]].reshape(len(orders), -1)

    def _resolve_limits(self, row_count: int) -> TreeLimits:
        def resolve_count(name: str) -> int:
            limit = self.parameters[name]  # a count, or a fraction of the rows
            return (
                int(limit) if isinstance(limit, Integral) else ceil(limit * row_count)
            )

        min_samples_leaf = resolve_count("min_samples_leaf")
        min_samples_split = max(
            resolve_count("min_samples_split"), 2 * min_samples_leaf
        )
        max_depth = int(self.parameters["max_depth"] or row_count)
        return TreeLimits(max_depth, min_samples_split, min_samples_leaf)


@compile_with_cache(nogil=True, error_model="numpy")
def _fit_stages(
    columns: Float32Array,
    sorted_rows: IntArray,
    y: IntArray,
    val_columns: Float32Array,
    feature_orders: IntArray,
    limits: TreeLimits,
    learning_rate: float,
    scores: FloatArray,
    val_scores: FloatArray,
) -> None:
    """Fit a tree for each stage and row of ``scores``, and update both score arrays."""
    score_count, n = scores.shape
    is_binary = score_count == 1
    first_class = 1 if is_binary else 0  # the class that row 0 of scores stands for
    learning_rate *= 1 if is_binary else (score_count - 1) / score_count
    residuals = np.empty((score_count, n))
    curvatures = np.empty((score_count, n))
    for stage in range(len(feature_orders)):
        # 1. Compute the probabilities p by softmax. Of two classes, the first has
        # the implicit score 0.
        for i in range(n):
            max_score = max(scores[0, i], 0.0) if is_binary else scores[:, i].max()
            normaliser = np.exp(-max_score) if is_binary else 0.0
            for c in range(score_count):
                residuals[c, i] = np.exp(scores[c, i] - max_score)
                normaliser += residuals[c, i]
            for c in range(score_count):
                p = residuals[c, i] / normaliser
                residuals[c, i] = (y[i] == first_class + c) - p
                curvatures[c, i] = p * (1 - p)
        for c in range(score_count):
            # 2. Fit a regression tree to the residuals.
            leaves = _build_tree(
                columns,
                sorted_rows.copy(),
                val_columns,
                residuals[c],
                feature_orders[stage],
                limits,
            )
            # 3. Take one Newton step in each leaf.
            for rows, val_rows in leaves:
                residual_sum = 0.0
                curvature = 0.0
                for i in rows:
                    residual_sum += residuals[c, i]
                    curvature += curvatures[c, i]
                step = 0.0
                if curvature > MIN_CURVATURE:
                    step = learning_rate * residual_sum / curvature
                for i in rows:
                    scores[c, i] += step
                for v in val_rows:
                    val_scores[c, v] += step


@compile_with_cache(nogil=True)
def _build_tree(
    columns: Float32Array,
    sorted_rows: IntArray,
    val_columns: Float32Array,
    residuals: FloatArray,
    features: IntArray,
    limits: TreeLimits,
) -> Sequence[tuple[IntArray, IntArray]]:
    """Build a tree, and return the training and the validation rows of each leaf.

    ``sorted_rows[feature, start:stop]`` holds a node's rows, sorted by ``feature``.
    """
    val_rows = np.arange(val_columns.shape[1], dtype=np.uint32)
    buffer = np.empty(max(len(residuals), len(val_rows)), np.uint32)
    stack = [(0, len(residuals), 0, 0, val_rows)]
    leaves = []
    while stack:
        start, stop, depth, feature, val_rows = stack.pop()
        rows = sorted_rows[feature, start:stop]
        left_count = 0
        if depth < limits.max_depth and len(rows) >= limits.min_samples_split:
            feature, left_count = _find_best_split(
                columns,
                sorted_rows,
                rows,
                start,
                residuals,
                features,
                limits.min_samples_leaf,
            )
        if not left_count:
            leaves.append((rows, val_rows))
            continue
        middle = start + left_count
        last_left = sorted_rows[feature, middle - 1]
        first_right = sorted_rows[feature, middle]
        threshold = columns[feature, last_left] / 2 + columns[feature, first_right] / 2
        # A leaf needs only the order by this feature, which is already partitioned.
        if depth + 1 < limits.max_depth:
            for other_feature in features:
                node_rows = sorted_rows[other_feature, start:stop]
                _partition_rows(node_rows, columns[feature], threshold, buffer)
        val_middle = _partition_rows(val_rows, val_columns[feature], threshold, buffer)
        stack.append((start, middle, depth + 1, feature, val_rows[:val_middle]))
        stack.append((middle, stop, depth + 1, feature, val_rows[val_middle:]))
    return leaves


@compile_with_cache(nogil=True, error_model="numpy")
def _find_best_split(
    columns: Float32Array,
    sorted_rows: IntArray,
    node_rows: IntArray,
    start: int,
    residuals: FloatArray,
    features: IntArray,
    min_samples_leaf: int,
) -> tuple[int, int]:
    """Return the best feature, and the left child's size: 0 if the node is a leaf."""
    n = len(node_rows)
    mean = 0.0
    for i in node_rows:
        mean += residuals[i] / n
    variance = 0.0
    centred = np.empty(len(residuals))
    gain_factors = np.empty(n)
    for index, i in enumerate(node_rows):
        centred[i] = residuals[i] - mean
        variance += centred[i] ** 2 / n
        gain_factors[index] = n / ((index + 1) * (n - index - 1))
    best_gain = -1.0
    best_split = (0, 0)
    if variance <= MAX_LEAF_VARIANCE:
        return best_split
    for feature in features:
        rows = sorted_rows[feature, start : start + n]
        values = columns[feature]
        left_sum = 0.0
        for index in range(n - min_samples_leaf):  # of the left child's last row
            left_sum += centred[rows[index]]
            # The decrease in the squared error.
            gain = left_sum * left_sum * gain_factors[index]
            if (
                gain > best_gain
                and values[rows[index + 1]] > values[rows[index]] + MIN_SPLIT_GAP
                and index + 1 >= min_samples_leaf
            ):
                best_gain = gain * TIE_MARGIN
                best_split = (feature, index + 1)
    return best_split


@compile_with_cache(nogil=True)
def _partition_rows(
    rows: IntArray, values: Float32Array, threshold: float, buffer: IntArray
) -> np.int64:
    """Stably move the rows with values up to ``threshold`` first, and count them."""
    left_count = np.uint64(0)
    right_count = np.uint64(0)
    for row in rows:  # writing to both sides avoids an unpredictable branch
        rows[left_count] = row
        buffer[right_count] = row
        is_left = values[row] <= threshold
        left_count += np.uint64(is_left)
        right_count += np.uint64(not is_left)
    for i in range(right_count):
        rows[left_count + i] = buffer[i]
    return np.int64(left_count)
