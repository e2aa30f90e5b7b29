import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from minilib.games.blending import blend_rows, find_differing_cells


def convert_absent_cells_to_nan(matrix):
    entries = matrix.tocoo()
    cells = np.full(matrix.shape, np.nan)
    cells[entries.coords] = entries.data
    return cells


@given(st.integers(1, 6), st.integers(1, 4), st.floats(0, 1), st.integers(0, 99))
def test_sparse_blend_keeps_stored_zeros_and_absent_cells(n, size, density, seed):
    rng = np.random.default_rng(seed)
    table = sparse.random_array((size + 1, n), density=density, format="csr", rng=rng)
    table.data = rng.integers(3, size=table.nnz).astype(float)
    cells = convert_absent_cells_to_nan(table)
    is_from_x = rng.random((5, n)) < 0.5
    actual = blend_rows(table[:1], table[1:], is_from_x)
    expected = blend_rows(cells[:1], cells[1:], is_from_x)
    np.testing.assert_array_equal(convert_absent_cells_to_nan(actual), expected)
    assert actual.has_canonical_format


def test_stored_zero_differs_from_absent_cell():
    table = sparse.csr_array(([0.0, 1.0, 1.0], ([0, 0, 1], [0, 1, 1])), shape=(2, 3))
    assert find_differing_cells(table[:1], table[1:]).tolist() == [[True, False, False]]
