"""Standardisation and squared Euclidean distances."""

import numpy as np

from ..._utils.typing import FloatArray

MAX_DISTANCE_COUNT = 2**26  # bounds a learner's memory: 512 MB in double precision


def standardise_features(
    X: FloatArray, X_val: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Transform both tables as a ``StandardScaler`` fitted on ``X`` does."""
    mean = X.mean(axis=0)
    std = X.std(axis=0)
    # Rounding error in the mean gives a constant feature a small non-zero std.
    std[std <= len(X) * np.finfo(float).eps * np.abs(mean)] = 1
    return (X - mean) / std, (X_val - mean) / std


def compute_squared_distances(A: FloatArray, B: FloatArray) -> FloatArray:
    """Return |a - b|² = |a|² + |b|² - 2a·b for all pairs of rows, in one product.

    >>> A = np.array([[0.0, 0.0], [6.0, 8.0]])
    >>> compute_squared_distances(A, np.array([[0.0, 8.0]]))
    array([[64.],
           [36.]])
    """
    centre = A.mean(axis=0)  # avoids catastrophic cancellation far from the origin
    A = A - centre
    B = B - centre
    left = np.column_stack([-2 * A, np.einsum("ij,ij->i", A, A), np.ones(len(A))])
    right = np.column_stack([B, np.ones(len(B)), np.einsum("ij,ij->i", B, B)])
    return left @ right.T
