"""The support vector classifier with a Gaussian kernel, fitted one-vs-one.

For two classes, with signs y = ±1, the dual weights w maximise y·w - wᵀKw/2 subject to
Σw = 0 and 0 ≤ yᵢwᵢ ≤ C. After adding a point they are still feasible and nearly
optimal, so they make a good warm start.

``distances`` has a row for each training point, and a column for each training point
and then each validation point. ``indices`` selects the training points of a fit.
"""

import numpy as np
from sklearn.svm import SVC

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
from .distances import (
    MAX_DISTANCE_COUNT,
    compute_squared_distances,
    standardise_features,
)

SUPPORTED_PARAMETERS: SupportedParameters = {
    "C": ANY_VALUE,
    "gamma": ANY_VALUE,
    "tol": ANY_VALUE,
    "kernel": ["rbf"],
    "class_weight": [None],
    "break_ties": [False],
    "max_iter": [-1],
    # These do not affect the predictions.
    "cache_size": ANY_VALUE,
    "coef0": ANY_VALUE,
    "decision_function_shape": ANY_VALUE,
    "degree": ANY_VALUE,
    "probability": ANY_VALUE,
    "random_state": ANY_VALUE,
    "shrinking": ANY_VALUE,
    "verbose": ANY_VALUE,
}
MIN_TOLERANCE = 1e-10  # rounding error could keep the solver from reaching less
MAX_TOLERANCE = 1e-3  # with more, the model depends on the solver's starting point
MIN_CURVATURE = 1e-12  # as in libsvm; avoids division by zero for duplicate points
# A weight within this fraction of a step from its bound is set to the bound, since
# rounding error would otherwise make it count as a free support vector.
BOUND_TOLERANCE = 1e-12
# libsvm subtracts squared norms, so far from the origin its kernel has a relative error
# of about eps * gamma * |x|². Up to this, that is well below its tolerance.
MAX_KERNEL_ERROR = MAX_TOLERANCE / 10
MIN_INT64 = -(2**63)


def build_learner(model: Estimator, problem: ClassificationProblem) -> Learner | None:
    """Return a learner that refits ``model``, or None if it is not supported."""
    if not is_supported(model, SVC, SUPPORTED_PARAMETERS):
        return None
    if not MIN_TOLERANCE <= model.tol <= MAX_TOLERANCE or np.isinf(model.C):
        return None
    n = len(problem.y_train)
    n_val = len(problem.y_val)
    if n * (n + n_val) + problem.n_classes**2 * n_val > MAX_DISTANCE_COUNT:
        return None
    if not problem.scale:
        X = problem.X_train
        # The median ignores outliers, whose kernel values are 0 with any rounding.
        exponent = _resolve_gamma(model.gamma, X) * np.median(np.sum(X**2, axis=1))
        if np.finfo(float).eps * exponent > MAX_KERNEL_ERROR:
            return None
    return SVMLearner(problem, float(model.C), model.gamma, float(model.tol))


class SVMLearner(SubsetLearner):
    """Caches distances, not kernel values, since gamma may depend on the subset."""

    def __init__(
        self, problem: ClassificationProblem, C: float, gamma: float | str, tol: float
    ) -> None:
        self.problem = problem
        self.C = C
        self.gamma = gamma
        self.tol = tol
        if not problem.scale:
            self.distances = _compute_distances(problem.X_train, problem.X_val)

    def fit_predict(
        self, rows: IntArray, y: IntArray, warm_start: WarmStart
    ) -> IntArray:
        X = self.problem.X_train[rows]
        if self.problem.scale:
            X, X_val = standardise_features(X, self.problem.X_val)
            distances = _compute_distances(X, X_val)
            indices = np.arange(len(rows), dtype=np.uint32)
        else:
            distances = self.distances
            indices = rows.astype(np.uint32)
        # Entry (i, c) is the weight of row i in the classifier of its class against c.
        shape = (len(self.problem.y_train), y.max() + 1)
        if "weights" not in warm_start or warm_start["weights"].shape != shape:
            warm_start["weights"] = np.zeros(shape)
        weights = warm_start["weights"][rows]
        gamma = _resolve_gamma(self.gamma, X)
        intercepts = _fit_one_vs_one(
            distances, indices, y, weights, gamma, self.C, self.tol
        )
        warm_start["weights"][rows] = weights
        return _predict_one_vs_one(distances, indices, y, weights, intercepts, gamma)


def _resolve_gamma(gamma: float | str, X: FloatArray) -> float:
    match gamma:
        case "scale":
            variance = X.var()
            return 1 / (X.shape[1] * variance) if variance else 1.0
        case "auto":
            return 1 / X.shape[1]
        case _:
            return float(gamma)


def _compute_distances(X: FloatArray, X_val: FloatArray) -> FloatArray:
    """Return the squared distances from the rows of ``X`` to those of both tables."""
    distances = compute_squared_distances(X, np.vstack([X, X_val]))
    np.fill_diagonal(distances, 0)
    return distances


@compile_with_cache(nogil=True, fastmath={"contract"})
def _compute_kernel(distances: FloatArray, gamma: float, out: FloatArray) -> None:
    """Set ``out`` to exp(-gamma * distances), to within 1e-12.

    Unlike the C library's scalar exp, this vectorises: it evaluates a Taylor polynomial
    for the 1024th root, and squares the result ten times.
    """
    for i in range(len(out)):
        x = gamma / 1024 * distances[i]
        power = 1 - x * (1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120)))))
        power = power if x < 1 else 0.0  # for larger x, the true value underflows
        for _ in range(10):
            power *= power
        out[i] = power


@compile_with_cache(nogil=True)
def _compute_kernel_row(
    distances: FloatArray, indices: IntArray, gamma: float, out: Float32Array
) -> None:
    """Set ``out`` to the kernel of ``distances[indices]``, in libsvm's precision."""
    gathered = np.empty(len(out))
    values = np.empty(len(out))
    for t in range(len(out)):
        gathered[t] = distances[indices[t]]
    _compute_kernel(gathered, gamma, values)
    for t in range(len(out)):
        out[t] = values[t]


@compile_with_cache(nogil=True)
def _find_last_argmax(values: FloatArray) -> int:
    """Return the last index of the maximum, using two integer loops that vectorise."""
    # Viewed as integers, floats keep their order, except that negative ones reverse.
    bits = values.view(np.int64)
    max_key = MIN_INT64
    for t in range(len(bits)):
        max_key = max(max_key, bits[t] if bits[t] >= 0 else MIN_INT64 - bits[t])
    max_bits = max_key if max_key >= 0 else MIN_INT64 - max_key
    index = 0
    for t in range(len(bits)):
        index = max(index, t if bits[t] == max_bits else 0)
    return index


@compile_with_cache(nogil=True, error_model="numpy")
def _solve_dual(
    distances: FloatArray,
    indices: IntArray,
    signs: FloatArray,
    w: FloatArray,
    gamma: float,
    C: float,
    tol: float,
) -> float:
    """Update ``w`` by sequential minimal optimisation, and return the intercept."""
    n = len(w)
    K = np.empty((n, n), np.float32)
    is_cached = np.zeros(n, np.bool_)

    def get_kernel_row(i: int) -> Float32Array:
        if not is_cached[i]:
            _compute_kernel_row(distances[indices[i]], indices, gamma, K[i])
            is_cached[i] = True
        return K[i]

    gradient = signs.copy()  # y - Kw
    priority = np.empty(n)
    lower = np.empty(n)
    upper = np.empty(n)
    for i in range(n):
        lower[i] = min(0, C * signs[i])
        upper[i] = max(0, C * signs[i])
        weight = w[i]
        if weight:
            K_i = get_kernel_row(i)
            for t in range(n):
                gradient[t] -= weight * K_i[t]
    while True:
        # 1. Of the weights that can increase, select i with the largest gradient.
        for t in range(n):
            priority[t] = gradient[t] + (0.0 if w[t] < upper[t] else -np.inf)
        i = _find_last_argmax(priority)
        max_gradient = priority[i]
        K_i = get_kernel_row(i)
        # 2. Of the weights that can decrease, select j with the largest gain.
        violation_count = 0
        for t in range(n):
            difference = max(max_gradient - gradient[t], 0.0)
            violation = difference if w[t] > lower[t] else 0.0
            priority[t] = violation * violation / max(2 - 2 * K_i[t], MIN_CURVATURE)
            violation_count += violation >= tol
        if not violation_count:
            break
        j = _find_last_argmax(priority)
        K_j = get_kernel_row(j)
        # 3. Take the Newton step along this pair, clipped to the bounds.
        step = (max_gradient - gradient[j]) / max(2 - 2 * K_i[j], MIN_CURVATURE)
        step = min(step, upper[i] - w[i], w[j] - lower[j])
        margin = BOUND_TOLERANCE * step
        w[i] = upper[i] if w[i] + step > upper[i] - margin else w[i] + step
        w[j] = lower[j] if w[j] - step < lower[j] + margin else w[j] - step
        for t in range(n):
            gradient[t] -= step * K_i[t] - step * K_j[t]
    # 4. The intercept is the mean gradient of the free support vectors or, if there
    # are none, the middle of the feasible interval.
    free_sum = 0.0
    free_count = 0
    min_gradient = np.inf
    for t in range(n):
        min_gradient = min(min_gradient, gradient[t] if w[t] > lower[t] else np.inf)
        if lower[t] < w[t] < upper[t]:
            free_sum += gradient[t]
            free_count += 1
    return free_sum / free_count if free_count else (max_gradient + min_gradient) / 2


@compile_with_cache(nogil=True)
def _fit_one_vs_one(
    distances: FloatArray,
    indices: IntArray,
    y: IntArray,
    weights: FloatArray,
    gamma: float,
    C: float,
    tol: float,
) -> FloatArray:
    """Update ``weights`` for each pair of classes a < b, and return the intercepts."""
    n_classes = weights.shape[1]
    intercepts = np.zeros((n_classes, n_classes))
    pair_rows = np.empty(len(y), np.int64)
    pair_indices = np.empty_like(indices)
    signs = np.empty(len(y))
    w = np.empty(len(y))
    for b in range(n_classes):
        for a in range(b):
            n = 0
            for own_class, other_class, sign in ((a, b, 1.0), (b, a, -1.0)):
                for i in range(len(y)):
                    if y[i] == own_class:
                        pair_rows[n] = i
                        pair_indices[n] = indices[i]
                        signs[n] = sign
                        w[n] = weights[i, other_class]
                        n += 1
            arguments = (distances, pair_indices[:n], signs[:n], w[:n], gamma, C, tol)
            is_warm_start = w[:n].any()
            intercepts[a, b] = _solve_dual(*arguments)
            # Far from all rows, the intercept's sign alone decides. If it is within
            # tol of 0, restart from zero so that it does not depend on the warm start.
            if is_warm_start and abs(intercepts[a, b]) < tol:
                w[:] = 0
                intercepts[a, b] = _solve_dual(*arguments)
            for t in range(n):
                weights[pair_rows[t], b if signs[t] > 0 else a] = w[t]
    return intercepts


@compile_with_cache(nogil=True)
def _predict_one_vs_one(
    distances: FloatArray,
    indices: IntArray,
    y: IntArray,
    weights: FloatArray,
    intercepts: FloatArray,
    gamma: float,
) -> IntArray:
    """Return, for each validation point, the lowest class with the most votes."""
    n = len(distances)
    n_val = distances.shape[1] - n
    n_classes = len(intercepts)
    scores = np.zeros((n_classes, n_classes, n_val))
    K = np.empty(n_val)
    for i in range(len(y)):
        if weights[i].any():
            _compute_kernel(distances[indices[i], n:], gamma, K)
            for c, weight in enumerate(weights[i]):
                if weight:
                    pair_scores = scores[min(y[i], c), max(y[i], c)]
                    for v in range(n_val):
                        pair_scores[v] += weight * K[v]
    votes = np.zeros((n_classes, n_val), np.int64)
    for b in range(n_classes):
        for a in range(b):
            for v in range(n_val):
                votes[a if scores[a, b, v] + intercepts[a, b] > 0 else b, v] += 1
    predictions = np.zeros(n_val, np.int64)
    for c in range(n_classes):
        for v in range(n_val):
            if votes[c, v] > votes[predictions[v], v]:
                predictions[v] = c
    return predictions
