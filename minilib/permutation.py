"""Shapley values from random permutations of the players (chapters 4 and 8).

The estimate is the mean of the rows of `samples.permutations.compute_marginal_draws`.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ._utils.progress import track_progress
from ._utils.typing import Seed
from .games.base import Game
from .samples.permutations import OrderSample, compute_marginal_draws, stream_orders
from .samples.pooling import SamplePool
from .samples.statistics import (
    RunningMoments,
    compute_adjacent_deviations,
    compute_permutation_stderr,
    estimate_rounding_error,
)
from .values import Values
from .weights import validate_weights


def permutation_shapley(
    game: Game,
    budget: int,
    truncate: float | None = None,
    *,
    antithetic: bool = False,
    seed: Seed = None,
) -> Values:
    """Estimate Shapley values as mean marginal contributions in random permutations.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The maximum number of evaluations. The empty and the grand coalition cost two,
        and each permutation costs n - 1.
    truncate : float or None, default=None
        Stop a permutation once its worth is within this fraction of the grand
        coalition's; the remaining players contribute 0. ``1e-4`` gives TMC-Shapley.
    antithetic : bool, default=False
        Whether to pair each permutation with its reverse.
    seed : int, Generator or None, default=None
        The seed of the permutations.

    Returns
    -------
    Values
        The estimates. ``stderr`` is None with ``truncate``, or if the sample is too
        small to estimate it.

    Notes
    -----
    Derived in :ref:`sec-permutation-sampling`, with pairs in
    :ref:`sec-antithetic-sampling` and truncation in :ref:`sec-truncation`.

    References
    ----------
    Castro, Gómez and Tejada (2009). Polynomial calculation of the Shapley value based
    on sampling.

    Ghorbani and Zou (2019). Data Shapley: equitable valuation of data for machine
    learning.

    Mitchell, Cooper, Frank and Holmes (2022). Sampling permutations for Shapley value
    estimation.

    Examples
    --------
    >>> import minilib as ml
    >>> values = permutation_shapley(ml.examples.trio(), budget=50_000, seed=0)
    >>> values.values.round(), values.stderr.round(1)
    (array([70., 34., 16.]), array([0.2, 0.2, 0.1]))
    """
    blocks = stream_orders(game, budget, truncate, antithetic=antithetic, seed=seed)
    with track_progress(budget):
        return estimate(blocks)


def estimate(
    sample: OrderSample | Iterable[OrderSample], weights: ArrayLike | None = None
) -> Values:
    """Estimate a semivalue from a sample of permutations.

    Parameters
    ----------
    sample : OrderSample or iterable of OrderSample
        The result of `minilib.samples.draw_orders` or `minilib.samples.stream_orders`.
        Several samples of one game are pooled.
    weights : array-like of shape (n_players,) or None, default=None
        The weight of each coalition size. None gives the Shapley value.

    Returns
    -------
    Values
        The weighted mean of each player's marginal contributions, and its standard
        error.

    Notes
    -----
    Derived in :ref:`sec-permutation-sampling` and :ref:`sec-semivalues`. A player joins
    a coalition of each size with probability 1/n, so a contribution to a coalition of
    size s is multiplied by ``n * weights[s]``.
    """
    pool = SamplePool(sample, OrderSample, "draw_orders")
    n = len(pool.names)
    factors = np.ones(n) if weights is None else n * validate_weights(weights, n)
    first = pool.first_block
    rounding_error = estimate_rounding_error(first.worths, first.empty, first.full)
    moments = RunningMoments(rounding_error * factors.max())
    deviations = np.zeros(1)
    evaluations = 2  # the empty and the grand coalition, which all blocks share
    is_truncated = False
    for block in pool:
        moments.add(
            compute_marginal_draws(
                block.orders, block.worths, factors, block.antithetic
            )
        )
        deviations = np.maximum(deviations, compute_adjacent_deviations(block, factors))
        evaluations += block.evaluations - 2
        is_truncated |= block.stop is not None
    failures = pool.failure_log.validate_rate(factors / n)

    stderr = None  # the sample variance does not measure the bias of truncation
    if not is_truncated:
        stderr = compute_permutation_stderr(moments, factors, deviations)
    return Values(moments.mean, stderr, pool.names, evaluations, failures=failures)
