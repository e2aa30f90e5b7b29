"""Blocks cover every row once, within the memory limit."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minilib._utils import batching
from minilib._utils.batching import (
    MAX_BATCH_CELLS,
    compute_batch_size,
    iter_block_lengths,
    iter_block_slices,
    iter_slices,
)


@given(st.integers(0, 50), st.integers(1, 60))
def test_slices_partition_the_range_in_order(length, batch_size):
    # Ranges, unlike slicing, would expose a stop beyond length.
    batches = [range(rows.start, rows.stop) for rows in iter_slices(length, batch_size)]
    assert [index for batch in batches for index in batch] == list(range(length))
    assert all(len(batch) == batch_size for batch in batches[:-1])
    assert all(1 <= len(batch) <= batch_size for batch in batches)


@pytest.mark.parametrize("column_count", [1, 3, 1000, MAX_BATCH_CELLS])
def test_batch_size_is_the_largest_within_the_cell_limit(column_count):
    cell_count = compute_batch_size(column_count) * column_count
    assert cell_count <= MAX_BATCH_CELLS < cell_count + column_count


def test_row_wider_than_the_cell_limit_is_its_own_block():
    assert list(iter_block_lengths(3, MAX_BATCH_CELLS + 1)) == [1, 1, 1]


def test_blocks_use_the_current_cell_limit(monkeypatch):
    monkeypatch.setattr(batching, "MAX_BATCH_CELLS", 10)
    assert list(iter_block_slices(7, 3)) == [slice(0, 3), slice(3, 6), slice(6, 7)]
    assert list(iter_block_lengths(7, 3)) == [3, 3, 1]


def test_zero_rows_yield_no_blocks():
    assert list(iter_block_lengths(0, 5)) == []
