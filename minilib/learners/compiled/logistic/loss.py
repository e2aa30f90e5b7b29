"""The logistic loss, its gradient and its Hessian.

``Z`` has a column for each point, and a last row of ones. The weights ``w`` have one
row for two classes, and otherwise one for each class. ``y`` gives the row of ``w`` for
each point's class; of two classes, the lower has -1.
"""

from typing import NamedTuple

import numpy as np

from ...._utils.typing import FloatArray, IntArray
from .linear_algebra import (
    BLOCK_SIZE,
    allocate_aligned,
    approximate_exp,
    compile_with_caller,
    compute_logits,
    invert_in_place,
    multiply_transposed,
)

# A lower bound on what is added to the diagonal of the Hessian, which may otherwise
# be singular in an unpenalised intercept.
MIN_RIDGE = 1e-3
MIN_UPDATE_CURVATURE = 1e-3  # a point with less hardly changes the Hessian
# A sum of logarithms is computed as the logarithm of a product. These numbers of
# factors, each at most 2 or the number of classes, cannot overflow.
SIGMOID_BLOCK_SIZE = 512
SOFTMAX_BLOCK_SIZE = 64


class Objective(NamedTuple):
    """The log loss plus a quadratic penalty.

    The penalty on a row w is ``(ridge @ w**2 + (intercept_penalty @ w)**2) / 2``.
    """

    n: int  # the number of columns of Z in use
    Z: FloatArray
    y: IntArray
    ridge: FloatArray
    intercept_penalty: FloatArray  # zero unless the intercept is penalised
    is_multinomial: bool  # otherwise each row of w is fitted one-vs-rest
    residuals: FloatArray  # p - y, as of the last evaluation


@compile_with_caller
def evaluate_objective(
    objective: Objective, w: FloatArray, gradient: FloatArray
) -> float:
    """Return the objective at ``w``, and store its ``gradient`` and residuals."""
    n, Z, y, ridge, intercept_penalty, is_multinomial, residuals = objective
    k, d = w.shape
    compute_logits(w, Z, n, residuals)
    if is_multinomial:
        loss = _compute_softmax_loss(residuals, y, k, n)
    else:
        loss = _compute_sigmoid_loss(residuals, y, k, n)
    multiply_transposed(residuals, Z, n, gradient)
    for c in range(k):
        intercept = 0.0
        for j in range(d):
            intercept += intercept_penalty[j] * w[c, j]
        for j in range(d):
            penalty_gradient = ridge[j] * w[c, j] + intercept_penalty[j] * intercept
            gradient[c, j] += penalty_gradient
            loss += penalty_gradient * w[c, j] / 2
    return loss


@compile_with_caller
def compute_inverse_hessians(objective: Objective, inverses: FloatArray) -> None:
    """Store in ``inverses`` the inverse of each class's (d, d) block of the Hessian."""
    n, Z, _, ridge, intercept_penalty, _, residuals = objective
    k, d, _ = inverses.shape
    weighted = allocate_aligned(BLOCK_SIZE, n)
    buffer = np.empty(BLOCK_SIZE * d)
    for c in range(k):
        hessian = inverses[c]
        for start in range(0, d, BLOCK_SIZE):  # a block of rows of the upper triangle
            width = d - start
            block = buffer[: min(BLOCK_SIZE, width) * width].reshape(-1, width)
            for r in range(len(block)):
                for i in range(n):
                    weighted[r, i] = (
                        _compute_curvature(residuals[c, i]) * Z[start + r, i]
                    )
            multiply_transposed(weighted, Z[start:], n, block)
            for r in range(len(block)):
                for j in range(start, d):
                    penalty = intercept_penalty[start + r] * intercept_penalty[j]
                    entry = block[r, j - start] + penalty
                    hessian[start + r, j] = entry
                    hessian[j, start + r] = entry
        for i in range(d):
            hessian[i, i] += max(ridge[i], MIN_RIDGE)
        invert_in_place(hessian)


@compile_with_caller
def update_inverse_hessians(
    objective: Objective, point: int, inverses: FloatArray
) -> None:
    """Update ``inverses`` for one more point, by the Sherman-Morrison formula."""
    k, d, _ = inverses.shape
    z = np.empty((1, d))
    u = np.empty((1, d))  # the inverse times z
    for j in range(d):
        z[0, j] = objective.Z[j, point]
    for c in range(k):
        curvature = _compute_curvature(objective.residuals[c, point])
        if curvature > MIN_UPDATE_CURVATURE:
            multiply_transposed(z, inverses[c], d, u)
            denominator = 1 / curvature
            for j in range(d):
                denominator += z[0, j] * u[0, j]
            for i in range(d):
                factor = u[0, i] * (1 / denominator)
                for j in range(d):
                    inverses[c, i, j] -= factor * u[0, j]


@compile_with_caller
def _compute_curvature(residual: float) -> float:
    """Return p (1 - p) from the residual p - y, for either label y."""
    return abs(residual) * (1 - abs(residual))


@compile_with_caller
def _compute_sigmoid_loss(z: FloatArray, y: IntArray, k: int, n: int) -> float:
    """Return the one-vs-rest log loss, and replace the logits ``z`` by residuals."""
    loss = 0.0
    for c in range(k):
        for start in range(0, n, SIGMOID_BLOCK_SIZE):
            block = z[c, start:n][:SIGMOID_BLOCK_SIZE]
            labels = y[start:]
            product = 1.0
            for i in range(len(block)):
                logit = block[i]
                target = 1.0 if labels[i] == c else 0.0
                odds = approximate_exp(-abs(logit))  # of the less probable outcome
                loss += (logit + abs(logit)) / 2 - target * logit
                product *= 1 + odds
                block[i] = (1.0 if logit > 0 else odds) / (1 + odds) - target
            loss += np.log(product)
    return loss


@compile_with_caller
def _compute_softmax_loss(z: FloatArray, y: IntArray, k: int, n: int) -> float:
    """Return the multinomial log loss, and replace the logits ``z`` by residuals."""
    max_logits = np.empty(n)
    normalisers = np.empty(n)
    loss = 0.0
    for i in range(n):
        max_logits[i] = z[0, i]
        normalisers[i] = 0.0
    for c in range(1, k):
        for i in range(n):
            max_logits[i] = z[c, i] if z[c, i] > max_logits[i] else max_logits[i]
    for c in range(k):
        for i in range(n):
            gap = max_logits[i] - z[c, i]
            loss += gap if y[i] == c else 0.0
            z[c, i] = approximate_exp(-gap)
            normalisers[i] += z[c, i]
    for start in range(0, n, SOFTMAX_BLOCK_SIZE):
        block = normalisers[start : start + SOFTMAX_BLOCK_SIZE]
        product = 1.0
        for i in range(len(block)):
            product *= block[i]
            block[i] = 1 / block[i]  # one division for each point, not for each class
        loss += np.log(product)
    for c in range(k):
        for i in range(n):
            z[c, i] = z[c, i] * normalisers[i] - (1.0 if y[i] == c else 0.0)
    return loss
