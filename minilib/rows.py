"""Drawing the rows of the Shapley regression (chapters 5 and 6).

The regression has a row for every coalition but the empty and the grand one. A
sampling scheme is a distribution over their sizes, 1 to n - 1: coalitions of one
size are always equally likely.
"""

from dataclasses import dataclass, fields
from dataclasses import replace as replace_fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ._utils.typing import CoalitionMatrix, FloatArray, IntArray, Seed
from ._utils.validation import validate_integer
from .games.base import Game
from .samples import CoalitionSample
from .samples.coalitions import (
    count_coalitions,
    iter_distinct_coalitions,
    random_coalitions,
)
from .samples.subsets import evaluate_sample

MAX_REGRESSION_CELLS = 150_000_000  # rows times players, at ten bytes or more each
MAX_RANK_CHECK_DRAWS = 99  # a larger sample has full rank almost surely
MAX_CAPACITY = 2.0**60  # exceeds any budget, and keeps sums of capacities finite


@dataclass(frozen=True, eq=False, repr=False)
class RowSample(CoalitionSample):
    """Coalitions with their importance weights in the Shapley regression.

    Attributes
    ----------
    coalitions, worths, empty, full, names
        As in `~minilib.samples.CoalitionSample`.
    weights : ndarray of shape (n_coalitions,)
        Each row's kernel weight, divided by its expected number of draws.
    coverage : ndarray of shape (n_coalitions,)
        The expected fraction drawn of the coalitions of each row's size. It is 0
        when sampling with replacement.
    paired : bool, default=False
        Whether each odd row is the complement of the row before it.
    """

    weights: FloatArray
    coverage: FloatArray
    paired: bool = False

    def head(self, count: int) -> CoalitionSample:  # type: ignore[override]
        """Select the first rows.

        Parameters
        ----------
        count : int
            The number of rows, which must be even in a paired sample.

        Returns
        -------
        RowSample or CoalitionSample
            A smaller sample for the regression, if the rows were drawn with
            replacement. Otherwise they are sorted by size, so no weights make the
            first ones a sample for the regression, and the result has none.
        """
        sample = super().head(count)
        if sample is self:
            return self
        if self.coverage.any():
            names = (field.name for field in fields(CoalitionSample))
            return CoalitionSample(**{name: getattr(sample, name) for name in names})
        if self.paired and count % 2 == 1:
            raise ValueError(f"count must be even for paired rows, not {count}")
        weights = sample.weights * len(self.worths) / count
        return replace_fields(sample, weights=weights)

    def select_rows(self, rows: slice) -> Self:
        """Return the sample restricted to ``rows``."""
        sample = super().select_rows(rows)
        return replace_fields(
            sample, weights=self.weights[rows], coverage=self.coverage[rows]
        )


def kernel_sizes(n: int) -> FloatArray:
    """Return KernelSHAP's distribution over sizes, proportional to total row weight.

    Parameters
    ----------
    n : int
        The number of players.

    Returns
    -------
    ndarray of shape (n - 1,)
        The probability of each size from 1 to ``n - 1``.

    Notes
    -----
    Derived in :ref:`sec-kernel-shap`.

    Examples
    --------
    >>> kernel_sizes(4) * 11
    array([4., 3., 4.])
    """
    weights = compute_size_weight(n, np.arange(1, n))
    return weights / weights.sum()


def leverage_sizes(n: int) -> FloatArray:
    """Return Leverage SHAP's distribution over sizes, which is uniform.

    Parameters
    ----------
    n : int
        The number of players.

    Returns
    -------
    ndarray of shape (n - 1,)
        The probability of each size from 1 to ``n - 1``.

    Notes
    -----
    The rows of each size have total leverage 1. Derived in :ref:`sec-leverage-shap`.
    """
    return np.ones(n - 1) / max(n - 1, 1)


def compute_size_weight(n: int, s: IntArray) -> FloatArray:
    """Return the total kernel weight of the ``comb(n, s)`` coalitions of size ``s``."""
    return 1 / (s * (n - s))


def allocate_rows(
    row_count: int, probabilities: FloatArray, capacities: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the expected row count and the row weight of each size, 1 to n - 1."""
    n = len(probabilities) + 1
    counts = capacities.copy()
    is_full = np.zeros(n - 1, bool)
    while row_count < capacities.sum():
        # 1. Divide the remaining rows among the sizes that are not full.
        remaining = row_count - capacities[is_full].sum()
        shares = probabilities[~is_full]
        counts[~is_full] = remaining * shares / shares.sum()
        if (counts <= capacities).all():
            break
        # 2. Cap each size at its number of coalitions, and divide again.
        is_full = counts >= capacities
        counts = np.minimum(counts, capacities)
    # 3. The rows drawn of one size share the kernel weight of that whole size.
    return counts, compute_size_weight(n, np.arange(1, n)) / counts


def least_budget(n: int, paired: bool = True) -> int:
    """Return the minimum budget of the regression: 1.5 equations for each player.

    With barely one equation for each unknown, least squares interpolates the sample
    and its error is unbounded.

    Parameters
    ----------
    n : int
        The number of players.
    paired : bool, default=True
        Whether rows are drawn in complementary pairs. A pair gives one equation.

    Returns
    -------
    int
        The number of evaluations, at most ``2**n``.

    Examples
    --------
    >>> least_budget(30), least_budget(30, paired=False), least_budget(3)
    (92, 47, 8)
    """
    equation_count = (3 * n + 1) // 2
    row_count = 2 * equation_count if paired else equation_count
    return min(row_count + 2, 2**n)


def draw_rows(
    game: Game,
    budget: int,
    sizes: ArrayLike,
    *,
    paired: bool = True,
    replace: bool = False,
    seed: Seed = None,
) -> RowSample:
    """Draw and evaluate coalitions whose sizes follow a given distribution.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The maximum number of evaluations, at least `least_budget`.
    sizes : array-like of shape (n_players - 1,)
        Positive numbers, proportional to the probability of each size from 1 up.
    paired : bool, default=True
        Whether each coalition is followed by its complement.
    replace : bool, default=False
        Whether a coalition may be drawn twice. If not, the draws that exceed the
        number of coalitions of a size go to the other sizes, and a rank-deficient
        sample is drawn again.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    RowSample
        The input of `minilib.regression.estimate`.

    Notes
    -----
    Derived in :ref:`sec-kernel-shap` and :ref:`sec-paired-sampling`.

    Examples
    --------
    >>> import minilib as ml
    >>> game = ml.games.airport(range(1, 9))
    >>> sample = draw_rows(game, 42, leverage_sizes(8), seed=0)
    >>> sample.coalitions.shape, sample.paired
    ((40, 8), True)
    """
    n = game.n_players
    rng = np.random.default_rng(seed)
    reason = f"for a stable regression on {n:,} players"
    budget = validate_integer(budget, "budget", least_budget(n, paired), reason)
    validate_regression_size(n, budget if replace else min(budget, 2**n))
    probabilities = _validate_sizes(sizes, n, paired)

    # 1. Allocate the budget, less the empty and the grand coalition, to the sizes.
    rows_per_draw = 2 if paired else 1
    draw_count = (budget - 2) // rows_per_draw
    capacities = np.full(n - 1, np.inf) if replace else _compute_capacities(n)
    counts, weights = allocate_rows(
        draw_count * rows_per_draw, probabilities, capacities
    )

    # 2. Draw the coalitions.
    if n == 1:
        coalitions = np.empty((0, 1), bool)
    elif replace:
        coalitions = _draw_with_replacement(draw_count, probabilities, paired, rng)
    else:
        coalitions = _draw_without_replacement(counts, paired, rng)
        while draw_count <= MAX_RANK_CHECK_DRAWS and _is_rank_deficient(coalitions):
            coalitions = _draw_without_replacement(counts, paired, rng)

    # 3. Evaluate them.
    sample = evaluate_sample(game, coalitions)
    size_indices = coalitions.sum(axis=1) - 1
    coverage = (counts / capacities)[size_indices]
    weights = weights[size_indices]
    return RowSample(**vars(sample), weights=weights, coverage=coverage, paired=paired)


def draw_leverage_coalitions(
    n: int, row_count: int, paired: bool, rng: np.random.Generator
) -> CoalitionMatrix:
    """Draw at most ``row_count`` distinct coalitions, allocated equally to sizes."""
    if n == 1:
        return np.empty((0, 1), bool)
    counts, _ = allocate_rows(row_count, leverage_sizes(n), _compute_capacities(n))
    return _draw_without_replacement(counts, paired, rng)


def interleave_complements(coalitions: CoalitionMatrix) -> CoalitionMatrix:
    """Return each coalition followed by its complement."""
    return np.stack([coalitions, ~coalitions], axis=1).reshape(-1, coalitions.shape[1])


def build_row_sample(sample: CoalitionSample) -> RowSample:
    """Weight a paired sample: the rows of each size share that size's kernel weight."""
    s = sample.sizes
    return RowSample(
        sample.coalitions,
        sample.worths,
        sample.empty,
        sample.full,
        sample.names,
        weights=compute_size_weight(len(sample.names), s) / np.bincount(s)[s],
        coverage=np.zeros(len(s)),
        paired=True,
        failure_log=sample.failure_log,
    )


def validate_regression_size(n: int, budget: int) -> None:
    """Raise `ValueError` if the rows would exceed `MAX_REGRESSION_CELLS`."""
    if budget * n > MAX_REGRESSION_CELLS:
        raise ValueError(
            f"budget must be at most {MAX_REGRESSION_CELLS // n:,} for a regression on "
            f"{n:,} players, which keeps every row in memory, not {budget:,}; "
            "stratified_shapley and permutation_shapley have no such limit"
        )


def _draw_with_replacement(
    draw_count: int, probabilities: FloatArray, paired: bool, rng: np.random.Generator
) -> CoalitionMatrix:
    """Draw ``draw_count`` independent coalitions, or pairs if ``paired``."""
    n = len(probabilities) + 1
    if paired:
        probabilities = _merge_complementary_sizes(probabilities)
    sizes = rng.choice(np.arange(1, n), draw_count, p=probabilities)
    coalitions = random_coalitions(n, sizes, rng)
    return interleave_complements(coalitions) if paired else coalitions


def _draw_without_replacement(
    expected_counts: FloatArray, paired: bool, rng: np.random.Generator
) -> CoalitionMatrix:
    """Draw distinct coalitions, with ``expected_counts`` of each size on average."""
    n = len(expected_counts) + 1
    if paired:
        expected_counts = _merge_complementary_sizes(expected_counts) / 2
    counts = _round_randomly(expected_counts, rng).tolist()
    coalitions = np.vstack(
        [
            _draw_one_size(n, size, count, paired, rng)
            for size, count in enumerate(counts, start=1)
        ]
    )
    return interleave_complements(coalitions) if paired else coalitions


def _draw_one_size(
    n: int, size: int, count: int, paired: bool, rng: np.random.Generator
) -> CoalitionMatrix:
    """Draw distinct coalitions of one size; if ``paired``, no two are complements."""
    if count == 0:
        return np.empty((0, n), bool)
    if paired and 2 * size == n:  # represent each pair by the half without player 0
        halves = _draw_one_size(n - 1, size, count, paired=False, rng=rng)
        return np.pad(halves, [(0, 0), (1, 0)])
    blocks = iter_distinct_coalitions(n, size, count, rng, shuffled=True)
    return np.concatenate(list(blocks))


def _merge_complementary_sizes(totals: FloatArray) -> FloatArray:
    """Move the total of size n - s to size s: a pair is drawn as its smaller half."""
    n = len(totals) + 1
    s = np.arange(1, n)
    return np.select([2 * s < n, 2 * s == n], [totals + totals[::-1], totals])


def _round_randomly(expected_counts: FloatArray, rng: np.random.Generator) -> IntArray:
    """Round each count up or down at random, preserving its mean and the total."""
    cumulative = np.floor(np.cumsum(expected_counts) + rng.random())
    cumulative = np.minimum(cumulative, expected_counts.sum().round())
    return np.diff(cumulative, prepend=0).astype(int)


def _compute_capacities(n: int) -> FloatArray:
    """Return the number of coalitions of each size, capped at `MAX_CAPACITY`."""
    capacities = [min(count_coalitions(n, s), MAX_CAPACITY) for s in range(1, n)]
    return np.array(capacities, float)


def _is_rank_deficient(coalitions: CoalitionMatrix) -> bool:
    """Return whether the rows and the efficiency constraint leave a value free."""
    n = coalitions.shape[1]
    return bool(np.linalg.matrix_rank(np.vstack([coalitions, np.ones(n)])) < n)


def _validate_sizes(sizes: ArrayLike, n: int, paired: bool) -> FloatArray:
    """Return ``sizes`` as probabilities, made symmetric if ``paired``."""
    shares = np.asarray(sizes, dtype=float)
    if shares.shape != (n - 1,) or not ((shares > 0) & (shares < np.inf)).all():
        raise ValueError(
            f"sizes must be {n - 1} positive numbers, one for each size from 1 to "
            f"{n - 1}, such as leverage_sizes({n}), not {shares}"
        )
    if paired:  # a size is drawn as often as its complement
        shares = shares + shares[::-1]
    return shares / shares.sum()
