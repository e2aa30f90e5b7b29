"""Stratified sampling of coalitions by size, with a pilot allocation (chapter 9)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import convolve1d
from scipy.optimize import brentq
from scipy.special import expit

from ._utils.batching import compute_batch_size, iter_block_lengths
from ._utils.failures import FailureLog, evaluate_and_record_sizes
from ._utils.progress import track_progress
from ._utils.typing import FloatArray, IntArray, Seed
from ._utils.validation import validate_integer, validate_sample_memory
from .games.base import Game, build_failure_tracker
from .samples import CoalitionSample
from .samples.coalitions import (
    count_coalitions,
    iter_distinct_coalitions,
    random_coalitions,
)
from .samples.pooling import get_game_id
from .samples.subsets import BYTES_PER_WORTH, concatenate_samples
from .weights import validate_weights

MIN_DRAWS_PER_SIZE = 2  # a sample covariance needs two draws
MAX_BUDGET = 2**30  # drawing without replacement keeps a hash of each draw of one size
PILOT_BUDGET_FRACTION = 0.05
MIN_PILOT_DRAWS = 12  # per size, to estimate its standard deviation
MAX_PILOT_DRAWS = 200  # per size; more would hardly improve that estimate
MIN_PILOT_SIZES = 3  # a small, a middle and a large size
MAX_PILOT_SIZES = 40  # the other sizes are interpolated
# A small pilot can miss a rare worth. So its variances are smoothed over adjacent
# sizes, and a fraction of the draws is allocated without using it.
PILOT_SMOOTHING_KERNEL = (0.2, 0.6, 0.2)
DEFAULT_ALLOCATION_FRACTION = 0.1
# Relative to the largest. Sizes without weight take the draws that the others cannot.
MIN_SIZE_EFFECT = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class StratifiedSample(CoalitionSample):
    """Distinct coalitions of every size from 1 to n - 1, sorted by size.

    The other attributes are those of `minilib.samples.CoalitionSample`.

    Attributes
    ----------
    pilot : int, default=0
        The number of evaluations used to allocate the draws among the sizes.
    """

    pilot: int = 0

    @property
    def evaluations(self) -> int:
        """The number of coalitions evaluated, including the pilot sample."""
        return super().evaluations + self.pilot

    def blocks(self) -> Iterator[StratifiedSample]:
        """Split the sample into the blocks that `stream_strata` yields.

        Yields
        ------
        StratifiedSample
            A block of coalitions of one size.
        """
        has_one_size = self.coalitions[:1].sum() == self.coalitions[-1:].sum()
        if has_one_size and len(self.worths) <= compute_batch_size(len(self.names)):
            yield self
            return
        start = 0
        for count in np.bincount(self.sizes).tolist():
            for length in iter_block_lengths(count, len(self.names)):
                block = self.select_rows(slice(start, start + length))
                # The blocks' logs must sum to the sample's.
                yield block if start == 0 else replace(block, failure_log=FailureLog())
                start += length


def draw_strata(
    game: Game, budget: int, seed: Seed = None, *, weights: ArrayLike | None = None
) -> StratifiedSample:
    """Draw and evaluate coalitions of every size, more where the worths vary more.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The maximum number of evaluations, from 2n to 2**30. Up to 5% of it goes to a
        pilot sample. A budget of 2**n or more evaluates every coalition once.
    seed : int, Generator or None, default=None
        The seed of the coalitions.
    weights : array-like of shape (n_players,) or None, default=None
        The size weights of the semivalue whose variance the allocation minimises. None
        means the Shapley value. The sample is unbiased for every semivalue.

    Returns
    -------
    StratifiedSample
        The coalitions and their worths, without those of the pilot sample.

    Notes
    -----
    Derived in :ref:`sec-stratified-sampling`.
    """
    n = game.n_players
    budget = _validate_budget(budget, n)
    validate_sample_memory(budget, n + BYTES_PER_WORTH, "stream_strata needs less")
    with track_progress(budget):
        blocks = list(stream_strata(game, budget, seed, weights=weights))
    return concatenate_samples(blocks)


def stream_strata(
    game: Game, budget: int, seed: Seed = None, *, weights: ArrayLike | None = None
) -> Iterator[StratifiedSample]:
    """Yield the sample of `draw_strata` in blocks of bounded memory.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The maximum number of evaluations, as in `draw_strata`.
    seed : int, Generator or None, default=None
        The seed of the coalitions.
    weights : array-like of shape (n_players,) or None, default=None
        The size weights to allocate the budget for, as in `draw_strata`.

    Yields
    ------
    StratifiedSample
        A block of coalitions of one size, in increasing order of size.
    """
    n = game.n_players
    rng = np.random.default_rng(seed)
    budget = _validate_budget(budget, n)
    w = None if weights is None else validate_weights(weights, n)
    with build_failure_tracker(game, budget) as tracker:
        empty, full = game.ends()
    build_block = partial(
        StratifiedSample,
        empty=empty,
        full=full,
        names=game.names,
        game_id=get_game_id(game),
    )
    if n == 1:  # there is no size between 0 and n
        yield build_block(np.empty((0, 1), bool), np.empty(0))
        return

    # 1. Estimate the standard deviation at each size, unless all are enumerated.
    pilot_budget = 0
    if budget < 2**n:
        spare_budget = budget - _compute_min_budget(n)
        pilot_budget = min(spare_budget, int(PILOT_BUDGET_FRACTION * budget))
    with tracker:
        sigma, pilot = estimate_standard_deviations(game, pilot_budget, rng)
    # 2. Allocate the remaining budget among the sizes.
    counts = allocate_draws(sigma, budget - 2 - pilot, w)
    # 3. Draw each size without replacement.
    for size, count in enumerate(counts.tolist(), start=1):
        for S in iter_distinct_coalitions(n, size, count, rng):
            with tracker:
                worths = evaluate_and_record_sizes(game, S)
            log = tracker.pop_block_log()
            yield build_block(S, worths, pilot=pilot, failure_log=log)
        if w is not None:  # later sizes can only add to the weight of failed fits
            tracker.log.validate_weighted_rate(w)


def is_valid_budget(budget: int, n: int) -> bool:
    """Return whether `stream_strata` accepts ``budget`` for ``n`` players."""
    return _compute_min_budget(n) <= min(budget, 2**n) <= MAX_BUDGET


def estimate_standard_deviations(
    game: Game, budget: int, rng: np.random.Generator
) -> tuple[FloatArray, int]:
    """Return the worth's standard deviation at sizes 1 to n - 1, and the cost.

    The cost is the number of evaluations in this pilot sample. The estimator never
    uses these coalitions, and so stays unbiased.
    """
    n = game.n_players
    size_count = min(budget // MIN_PILOT_DRAWS, MAX_PILOT_SIZES)
    if size_count < MIN_PILOT_SIZES:
        return np.ones(n - 1), 0

    # Even spacing in log-odds is densest near 1 and n - 1, where sigma changes fastest.
    log_odds = np.log(n - 1) * np.linspace(-1, 1, size_count)
    sizes = np.unique(np.rint(n * expit(log_odds)).astype(int))
    draws_per_size = min(budget // len(sizes), MAX_PILOT_DRAWS)
    pilot_sigma = []
    for size in sizes:
        worths = [
            game(random_coalitions(n, np.full(length, size), rng))
            for length in iter_block_lengths(draws_per_size, n)
        ]
        pilot_sigma.append(np.concatenate(worths).std())

    smoothed_sigma = np.sqrt(convolve1d(np.square(pilot_sigma), PILOT_SMOOTHING_KERNEL))
    sigma = np.interp(np.arange(1, n), sizes, smoothed_sigma)
    return sigma, draws_per_size * len(sizes)


def allocate_draws(
    sigma: FloatArray, total: int, w: FloatArray | None = None
) -> IntArray:
    """Divide ``total`` draws among the sizes 1 to n - 1 to minimise the variance.

    Size s adds (effect * sigma)**2 to the variance, divided by its count, so the count
    should be proportional to effect * sigma. ``w`` is None for the Shapley value.
    """
    n = len(sigma) + 1
    # 1. Mix the optimal allocation with the one that assumes a constant sigma.
    default = compute_size_effects(n, w)
    optimal = default * sigma if sigma.any() else default
    fractions = (1 - DEFAULT_ALLOCATION_FRACTION) * optimal / optimal.sum()
    fractions += DEFAULT_ALLOCATION_FRACTION * default / default.sum()

    # 2. Find the scale at which the counts, clipped to their bounds, sum to total.
    max_counts = np.array([count_coalitions(n, size) for size in range(1, n)], float)

    def compute_counts(scale: float) -> FloatArray:
        return np.clip(scale * fractions, MIN_DRAWS_PER_SIZE, max_counts)

    max_scale = 2 * total / fractions.min()
    scale = brentq(lambda scale: compute_counts(scale).sum() - total, 0, max_scale)

    # 3. Round the cumulative counts, which preserves their sum.
    return np.diff(np.rint(compute_counts(scale).cumsum()), prepend=0).astype(int)


def compute_size_effects(n: int, w: FloatArray | None) -> FloatArray:
    """Return the root mean square effect of a worth on a value, at sizes 1 to n - 1."""
    s = np.arange(1, n)
    if w is None:  # the formula below, for w = 1 / n
        return 1 / np.sqrt(s * (n - s))
    effects = np.sqrt(n * (w[s - 1] ** 2 / s + w[s] ** 2 / (n - s)))
    return effects.clip(min=MIN_SIZE_EFFECT * effects.max())


def _compute_min_budget(n: int) -> int:
    return 2 + MIN_DRAWS_PER_SIZE * (n - 1)


def _validate_budget(budget: int, n: int) -> int:
    """Return ``budget`` as an int, capped at the number of coalitions."""
    reason = "for two coalitions of each size"
    budget = validate_integer(budget, "budget", _compute_min_budget(n), reason)
    if not is_valid_budget(budget, n):
        raise ValueError(
            f"budget must be at most {MAX_BUDGET:,} for sampling without replacement, "
            f"not {budget:,}; permutation_shapley has no such limit"
        )
    return min(budget, 2**n)
