"""Semivalues by sample reuse, stratified by coalition size (chapter 9).

A semivalue is a weighted sum, over sizes, of the mean worth of the coalitions with a
player minus that of the coalitions without. Each coalition enters one of the two means
for every player, so every evaluation contributes to every value.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import weights as size_weights
from ._utils.progress import track_progress
from ._utils.typing import FloatArray, Seed
from .games.base import Game
from .samples.coalitions import count_coalitions
from .samples.pooling import SamplePool
from .samples.statistics import (
    MembershipMoments,
    StrataVariance,
    estimate_rounding_error,
)
from .strata import MIN_DRAWS_PER_SIZE, StratifiedSample, draw_strata, stream_strata
from .values import Values

__all__ = ["draw_strata", "estimate", "stratified_shapley"]


class _Stratum(NamedTuple):
    """The coalitions of one size in one sample."""

    size: int
    moments: MembershipMoments
    block: StratifiedSample  # the first, which holds what all blocks share


class _Estimate(NamedTuple):
    """The estimate from one complete sample."""

    phi: FloatArray
    variance: StrataVariance
    evaluations: int


def stratified_shapley(game: Game, budget: int, *, seed: Seed = None) -> Values:
    """Estimate Shapley values from coalitions of every size, shared by all players.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The maximum number of evaluations, from 2n to 2**30. A budget of 2**n gives the
        exact values. `minilib.strata.draw_strata` allocates it among the sizes.
    seed : int, Generator or None, default=None
        The seed of the coalitions.

    Returns
    -------
    Values
        Unbiased estimates that sum to v(N) - v(empty). ``stderr`` is None if they are
        exact, or if the sample is too small to estimate it.

    Notes
    -----
    Derived in :ref:`sec-stratified-sampling`.

    References
    ----------
    Li and Yu (2024). One sample fits all: approximating all probabilistic values
    simultaneously and efficiently.

    Examples
    --------
    >>> import minilib as ml
    >>> stratified_shapley(ml.examples.trio(), budget=8).values.round(6)
    array([70., 34., 16.])
    """
    with track_progress(budget):
        return estimate(stream_strata(game, budget, seed))


def estimate(
    sample: StratifiedSample | Iterable[StratifiedSample],
    weights: ArrayLike | None = None,
) -> Values:
    """Estimate a semivalue from a stratified sample.

    Parameters
    ----------
    sample : StratifiedSample or iterable of StratifiedSample
        The complete result of `minilib.strata.draw_strata` or
        `minilib.strata.stream_strata`. Several samples of one game, one after another,
        are pooled.
    weights : array-like of shape (n_players,) or None, default=None
        The weight of each coalition size. None gives the Shapley value.

    Returns
    -------
    Values
        Unbiased estimates, and their standard errors.

    Notes
    -----
    Derived in :ref:`sec-stratified-sampling`.
    """
    pool = SamplePool(sample, StratifiedSample, "draw_strata")
    n = len(pool.names)
    if weights is None:
        weights = size_weights.shapley(n)
    w = size_weights.validate_weights(weights, n)

    # Each pass of the loop reads one complete sample.
    strata = _iter_strata(pool)
    estimates = [_estimate_one_sample(chain([first], strata), w) for first in strata]
    phi, stderr = _pool_estimates(estimates)
    evaluations = sum(estimate.evaluations for estimate in estimates)
    failures = pool.failure_log.validate_rate(w)
    return Values(phi, stderr, pool.names, evaluations, failures=failures)


def compute_size_term(
    s: int, mean: float, covariance: FloatArray, w: FloatArray
) -> FloatArray:
    """Return the term that the coalitions of size s add to each player's value."""
    n = len(w)
    mean_with = mean + covariance * n / s
    mean_without = mean - covariance * n / (n - s)
    return w[s - 1] * mean_with - w[s] * mean_without


def _estimate_one_sample(strata: Iterator[_Stratum], w: FloatArray) -> _Estimate:
    """Read the sizes 1 to n - 1 from ``strata``, and sum their terms."""
    n = len(w)
    first = next(strata)
    # 1. Sizes n and 0 have one coalition each, so their terms are exact.
    phi = np.full(n, w[-1] * first.block.full - w[0] * first.block.empty)
    evaluations = 2 + first.block.pilot
    variance = StrataVariance(n)
    # 2. Every other size adds a term that is estimated from its own coalitions.
    for s in range(1, n):
        moments = _validate_stratum(first if s == 1 else next(strata, None), s)
        # The factor makes the covariance unbiased for draws without replacement.
        covariance = moments.covariance * (1 - 1 / count_coalitions(n, s))
        phi += compute_size_term(s, moments.mean, covariance, w)
        variance.add_stratum(moments, s, w)
        evaluations += moments.count
    return _Estimate(phi, variance, evaluations)


def _pool_estimates(estimates: list[_Estimate]) -> tuple[FloatArray, FloatArray | None]:
    """Average independent estimates, weighted by their evaluation counts."""
    n = len(estimates[0].phi)
    evaluation_count = sum(estimate.evaluations for estimate in estimates)
    phi = np.zeros(n)
    variance = StrataVariance(n)
    for estimate in estimates:
        if estimate.evaluations == 2**n:  # averaging would add error to exact values
            return estimate.phi, None
        fraction = estimate.evaluations / evaluation_count
        phi += fraction * estimate.phi
        variance.add_estimate(estimate.variance, fraction)
    return phi, variance.compute_stderr()


def _iter_strata(pool: SamplePool[StratifiedSample]) -> Iterator[_Stratum]:
    """Yield the moments of each run of consecutive coalitions of one size."""
    n = len(pool.names)
    blocks = chain.from_iterable(sample.blocks() for sample in pool)
    block = next(blocks, None)
    first = pool.first_block
    rounding_error = estimate_rounding_error(first.worths, first.empty, first.full)
    while block is not None:
        stratum = _Stratum(_get_size(block), MembershipMoments(rounding_error), block)
        while block is not None and _get_size(block) == stratum.size:
            if len(block.worths):
                stratum.moments.add(block.coalitions, block.worths)
            block = next(blocks, None)
            # With one or two players, the next sample starts at this same size.
            if n <= 2 and stratum.moments.count == 2**n - 2:
                break
        yield stratum


def _get_size(block: StratifiedSample) -> int:
    """Return the size of all the coalitions of ``block``, or 0 if it has none."""
    return int(block.coalitions[:1].sum())


def _validate_stratum(stratum: _Stratum | None, s: int) -> MembershipMoments:
    """Return the moments of ``stratum``, which must have enough draws of size s."""
    if (
        stratum is None
        or stratum.size != s
        or stratum.moments.count < MIN_DRAWS_PER_SIZE
    ):
        raise ValueError(
            f"sample lacks coalitions of size {s}; it must be the complete result "
            "of draw_strata(game, budget)"
        )
    return stratum.moments
