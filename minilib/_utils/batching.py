"""Splitting a long computation into blocks, so that its memory use is bounded."""

from collections.abc import Iterator

MAX_BATCH_CELLS = 2**20  # entries in one matrix of coalitions: a few megabytes


def iter_slices(length: int, batch_size: int) -> Iterator[slice]:
    """Yield consecutive slices of at most ``batch_size`` that cover ``length``.

    >>> list(iter_slices(5, batch_size=3))
    [slice(0, 3, None), slice(3, 5, None)]
    """
    for start in range(0, length, batch_size):
        yield slice(start, min(start + batch_size, length))


def compute_batch_size(column_count: int) -> int:
    """Return the number of rows of ``column_count`` entries that fit in one block."""
    return max(1, MAX_BATCH_CELLS // column_count)


def iter_block_slices(row_count: int, column_count: int) -> Iterator[slice]:
    """Yield slices of rows that each hold at most `MAX_BATCH_CELLS` entries."""
    return iter_slices(row_count, compute_batch_size(column_count))


def iter_block_lengths(row_count: int, column_count: int) -> Iterator[int]:
    """Yield the number of rows in each slice of `iter_block_slices`."""
    for block in iter_block_slices(row_count, column_count):
        yield block.stop - block.start
