"""Linear algebra on small matrices, in loops that the compiler vectorises.

At these sizes a call to BLAS takes two or three times as long. Points are columns, so
that the inner loops are the long ones, and only the first ``n`` columns are used.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from ...._utils.typing import FloatArray

# A sum vectorises only if it may be reordered.
COMPILER_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "nnan"},
    "error_model": "numpy",
}
# Compiles a function as a part of its caller, which is cached.
compile_with_caller = register_jitable(**COMPILER_OPTIONS)

BLOCK_SIZE = 4  # loops are unrolled by this factor; it must divide the feature count
CACHE_LINE_BYTES = 64
CACHE_LINE_FLOATS = 8
EXP_TAYLOR_COEFFICIENTS = (*(1 / np.cumprod(np.arange(1.0, 11))[::-1]), 1.0)
MIN_EXPONENT = -40.0  # exp of this is negligible beside 1 in double precision


@compile_with_caller
def allocate_aligned(row_count: int, min_column_count: int) -> FloatArray:
    """Return an uninitialised matrix whose rows start on cache lines."""
    # With an odd number of lines in a row, the rows map to different cache sets.
    line_count = (min_column_count + CACHE_LINE_FLOATS - 1) // CACHE_LINE_FLOATS | 1
    width = CACHE_LINE_FLOATS * line_count
    buffer = np.empty(row_count * width + CACHE_LINE_FLOATS)
    offset = -np.int64(buffer.ctypes.data) % CACHE_LINE_BYTES // buffer.itemsize
    return buffer[offset : offset + row_count * width].reshape(row_count, width)


@compile_with_caller
def compute_logits(w: FloatArray, Z: FloatArray, n: int, out: FloatArray) -> None:
    """Set ``out = w @ Z``, where the last row of ``Z`` is all ones."""
    k, d = w.shape
    for c in range(k):
        intercept = w[c, d - 1]
        for i in range(n):
            out[c, i] = intercept
    for block in range(d // BLOCK_SIZE):
        j = BLOCK_SIZE * block
        for c in range(k):
            w0 = w[c, j]
            w1 = w[c, j + 1]
            w2 = w[c, j + 2]
            w3 = w[c, j + 3]
            for i in range(n):
                partial_sum = w0 * Z[j, i] + w1 * Z[j + 1, i]
                out[c, i] += partial_sum + w2 * Z[j + 2, i] + w3 * Z[j + 3, i]


@compile_with_caller
def multiply_transposed(A: FloatArray, B: FloatArray, n: int, out: FloatArray) -> None:
    """Set ``out = A @ B.T``, in tiles of 2 by 4 entries that fit in registers.

    At an edge the indices are clamped, so some entries are computed twice.
    """
    k, d = out.shape
    for j in range(0, d, 4):
        j1 = min(j + 1, d - 1)
        j2 = min(j + 2, d - 1)
        j3 = min(j + 3, d - 1)
        for c in range(0, k, 2):
            c1 = min(c + 1, k - 1)
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0.0
            for i in range(n):
                a = A[c, i]
                a1 = A[c1, i]
                s0 += a * B[j, i]
                t0 += a1 * B[j, i]
                s1 += a * B[j1, i]
                t1 += a1 * B[j1, i]
                s2 += a * B[j2, i]
                t2 += a1 * B[j2, i]
                s3 += a * B[j3, i]
                t3 += a1 * B[j3, i]
            out[c, j] = s0
            out[c, j1] = s1
            out[c, j2] = s2
            out[c, j3] = s3
            out[c1, j] = t0
            out[c1, j1] = t1
            out[c1, j2] = t2
            out[c1, j3] = t3


@compile_with_caller
def compute_dot(a: FloatArray, b: FloatArray) -> float:
    """Return the dot product of two contiguous arrays, flattened."""
    total = 0.0
    for i in range(a.size):
        total += a.flat[i] * b.flat[i]
    return total


@compile_with_caller
def add_scaled(a: FloatArray, b: FloatArray, factor: float, out: FloatArray) -> None:
    """Set ``out = a + factor * b``, for contiguous arrays."""
    for i in range(a.size):
        out.flat[i] = a.flat[i] + factor * b.flat[i]


@compile_with_caller
def subtract_mean_row(w: FloatArray) -> None:
    """Centre the columns of ``w`` in place."""
    k, d = w.shape
    mean = np.zeros(d)
    for c in range(k):
        for j in range(d):
            mean[j] += w[c, j] * (1 / k)
    for c in range(k):
        for j in range(d):
            w[c, j] -= mean[j]


@compile_with_caller
def invert_in_place(A: FloatArray) -> None:
    """Invert by Gauss-Jordan elimination. Positive definite ``A`` needs no pivoting."""
    d = len(A)
    row = np.empty(d)
    for p in range(d):
        scale = 1 / A[p, p]
        for j in range(d):
            row[j] = A[p, j] * scale
        row[p] = 1 + scale  # so that column p receives the identity's updated column
        for i in range(d):
            factor = A[i, p]
            for j in range(d):
                A[i, j] -= factor * row[j]
        for j in range(d):
            A[p, j] = row[j]
        A[p, p] = scale


@compile_with_caller
def approximate_exp(x: float) -> float:
    """Return exp(x) for x <= 0, to within 1e-13. Unlike ``np.exp``, it vectorises.

    It evaluates a Taylor polynomial for the 64th root, and squares that six times.
    """
    x = (x if x > MIN_EXPONENT else MIN_EXPONENT) / 64
    power = 0.0
    for coefficient in EXP_TAYLOR_COEFFICIENTS:
        power = power * x + coefficient
    for _ in range(6):
        power *= power
    return power
