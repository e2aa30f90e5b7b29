"""Random coalitions, with or without replacement. No game is evaluated here."""

from collections.abc import Iterator
from itertools import chain, combinations
from math import comb, inf

import numpy as np

from .._utils.batching import iter_block_lengths, iter_block_slices
from .._utils.typing import CoalitionMatrix, IntArray

# With more than this many coalitions per draw, rejection sampling has few duplicates.
MIN_COALITIONS_PER_DRAW = 4
# Beyond this many members and non-members, there are over 10**18 coalitions of a size.
MAX_COUNTED_SIZE = 31


def random_coalitions(
    n: int, sizes: IntArray, rng: np.random.Generator
) -> CoalitionMatrix:
    """Draw one uniformly random coalition of each given size.

    Parameters
    ----------
    n : int
        The number of players.
    sizes : array-like of int of shape (m,)
        The size of each coalition.
    rng : numpy.random.Generator
        The random number generator.

    Returns
    -------
    ndarray of bool of shape (m, n)
        Independent coalitions, one per row.
    """
    coalitions = np.arange(n) < np.asarray(sizes)[:, None]
    return rng.permuted(coalitions, axis=1, out=coalitions)


def iter_bernoulli_subsets(
    n: int, count: int, p: float, rng: np.random.Generator
) -> Iterator[CoalitionMatrix]:
    """Yield ``count`` coalitions in blocks, with inclusion probability ``p``."""
    for length in iter_block_lengths(count, n):
        yield rng.random((length, n)) < p


def iter_distinct_coalitions(
    n: int, size: int, count: int, rng: np.random.Generator, shuffled: bool = False
) -> Iterator[CoalitionMatrix]:
    """Yield ``count`` coalitions of one size in blocks, drawn without replacement.

    The set of coalitions is uniformly random. Their order is too only if ``shuffled``.
    """
    if 2 * size > n:
        complements = iter_distinct_coalitions(n, n - size, count, rng, shuffled)
        return (~block for block in complements)
    if count_coalitions(n, size) > MIN_COALITIONS_PER_DRAW * count:
        return _iter_by_rejection(n, size, count, rng)
    permutation = rng.permutation(comb(n, size))
    indices = permutation[:count] if shuffled else np.flatnonzero(permutation < count)
    return _iter_by_index(n, size, indices)


def count_coalitions(n: int, size: int) -> float:
    """Return the number of coalitions of one size, or infinity if far above a budget.

    Exact binomial coefficients for thousands of players take longer than sampling.
    """
    return comb(n, size) if min(size, n - size) <= MAX_COUNTED_SIZE else inf


def _iter_by_rejection(
    n: int, size: int, count: int, rng: np.random.Generator
) -> Iterator[CoalitionMatrix]:
    """Yield blocks of random coalitions, redrawing every duplicate."""
    seen_hashes: set[int] = set()  # unlike a row, a hash does not grow with n
    for length in iter_block_lengths(count, n):
        rows: list[bytes] = []
        while len(rows) < length:
            candidates = random_coalitions(n, np.full(length - len(rows), size), rng)
            for row in map(bytes, candidates):
                if hash(row) not in seen_hashes:
                    seen_hashes.add(hash(row))
                    rows.append(row)
        yield np.frombuffer(bytearray().join(rows), bool).reshape(length, n)


def _iter_by_index(n: int, size: int, indices: IntArray) -> Iterator[CoalitionMatrix]:
    """Yield blocks of the coalitions of one size at these lexicographic indices."""
    players = chain.from_iterable(combinations(range(n), size))
    members = np.fromiter(players, np.min_scalar_type(n)).reshape(comb(n, size), size)
    for rows in iter_block_slices(len(indices), n):
        block_members = members[indices[rows]]
        block = np.zeros((len(block_members), n), bool)
        np.put_along_axis(block, block_members, True, axis=1)
        yield block
