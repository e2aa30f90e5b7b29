"""Beta Shapley and Banzhaf values, by sampling (chapter 9)."""

from collections.abc import Iterable
from typing import Literal

from . import permutation, stratified
from . import weights as size_weights
from ._utils.indexes import format_names
from ._utils.progress import track_progress
from ._utils.typing import FloatArray, Seed
from ._utils.validation import validate_inclusion_probability, validate_integer
from .games.base import Game
from .rows import RowSample
from .samples import CoalitionSample, stream_orders, stream_subsets
from .samples.pooling import SamplePool
from .samples.statistics import (
    MembershipMoments,
    compute_difference_stderr,
    estimate_rounding_error,
)
from .samples.subsets import validate_subset_budget
from .strata import StratifiedSample, is_valid_budget, stream_strata
from .values import Values

# If more players than this are expected to be in every subset or in none, nearly every
# seed gives such a player, so the budget is refused before any evaluation.
MAX_EXPECTED_UNDEFINED_COUNT = 5


def beta_shapley(
    game: Game,
    budget: int,
    alpha: float = 16,
    beta: float = 1,
    *,
    sampling: Literal["strata", "permutations"] = "strata",
    seed: Seed = None,
) -> Values:
    """Estimate the Beta(alpha, beta) semivalue.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The maximum number of evaluations, at least n + 1.
    alpha : float, default=16
        A positive shape parameter. ``alpha > beta`` favours small coalitions.
    beta : float, default=1
        A positive shape parameter. ``alpha = beta = 1`` gives the Shapley value.
    sampling : {"strata", "permutations"}, default="strata"
        ``"strata"`` draws most coalitions at the sizes with most weight, and uses each
        for every player. A budget of 2**n gives the exact values. A budget outside the
        range of `minilib.strata.draw_strata` is spent on permutations.
        ``"permutations"`` is the estimator of Kwon and Zou, which draws all sizes
        equally often.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    Values
        Unbiased estimates. ``stderr`` is None if they are exact, or if the sample is
        too small to estimate it.

    Notes
    -----
    Derived in :ref:`sec-semivalues` and :ref:`sec-stratified-sampling`.

    References
    ----------
    Kwon and Zou (2022). Beta Shapley: a unified and noise-reduced data valuation
    framework for machine learning.

    Examples
    --------
    >>> import minilib as ml
    >>> beta_shapley(ml.examples.trio(), budget=8, alpha=2, beta=1).values.round(6)
    array([58., 30., 14.])
    """
    if sampling not in ("strata", "permutations"):
        raise ValueError(
            f"sampling must be 'strata' or 'permutations', not {sampling!r}"
        )
    weights = size_weights.beta(game.n_players, alpha, beta)
    budget = validate_integer(
        budget, "budget", game.n_players + 1, "for one permutation"
    )
    with track_progress(budget):
        if sampling == "strata" and is_valid_budget(budget, game.n_players):
            blocks = stream_strata(game, budget, seed, weights=weights)
            return stratified.estimate(blocks, weights)
        return permutation.estimate(stream_orders(game, budget, seed=seed), weights)


def msr_banzhaf(
    game: Game, budget: int, p: float = 0.5, *, seed: Seed = None
) -> Values:
    """Estimate Banzhaf values by maximum sample reuse: all players share one sample.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The number of evaluations: enough for each player to be in some subsets and
        absent from others.
    p : float, default=0.5
        Each player's inclusion probability. Any other value than 0.5 gives a weighted
        Banzhaf value.
    seed : int, Generator or None, default=None
        The seed of the subsets.

    Returns
    -------
    Values
        The estimates. ``stderr`` is None if the sample is too small to estimate it.

    Notes
    -----
    Derived in :ref:`sec-msr-banzhaf`.

    References
    ----------
    Wang and Jia (2023). Data Banzhaf: a robust data valuation framework for machine
    learning.

    Li and Yu (2023). Robust data valuation with weighted Banzhaf values.

    Examples
    --------
    >>> import minilib as ml
    >>> msr_banzhaf(ml.examples.trio(), budget=200_000, seed=0).values.round()
    array([75., 39., 21.])
    """
    _validate_banzhaf_budget(budget, p, game.n_players)
    with track_progress(budget):
        return estimate_banzhaf(stream_subsets(game, budget, p, seed))


def estimate_banzhaf(sample: CoalitionSample | Iterable[CoalitionSample]) -> Values:
    """Estimate Banzhaf values from a sample of Bernoulli subsets.

    Parameters
    ----------
    sample : CoalitionSample or iterable of CoalitionSample
        The result of `minilib.samples.draw_subsets` or
        `minilib.samples.stream_subsets`, whose ``p`` determines the weights.
        Several samples of one game, with one ``p``, are pooled.

    Returns
    -------
    Values
        The mean worth of the subsets with each player, minus that of those without.

    Raises
    ------
    ValueError
        If a player is in every subset or in none, so that one mean is undefined.

    Notes
    -----
    Derived in :ref:`sec-msr-banzhaf`.
    """
    pool = SamplePool(sample, CoalitionSample, "draw_subsets")
    first = pool.first_block
    rounding_error = estimate_rounding_error(first.worths, first.empty, first.full)
    moments = MembershipMoments(rounding_error)
    for block in pool:
        _validate_bernoulli_subsets(block, first.p)
        moments.add(block.coalitions, block.worths)
    failures = pool.failure_log.validate_rate()

    count_with, sum_with, _ = moments.member_sums
    count_without, sum_without, _ = moments.non_member_sums
    is_undefined = (count_with == 0) | (count_without == 0)
    if is_undefined.any():
        raise ValueError(
            f"budget is too small to value {format_names(pool.names[is_undefined])}: "
            f"each is in all {moments.count:,} subsets or in none. Increase budget, "
            "or use p closer to 0.5"
        )
    phi = compute_difference_of_means(sum_with, count_with, sum_without, count_without)
    stderr = compute_difference_stderr(moments)
    return Values(phi, stderr, pool.names, moments.count + 2, failures=failures)


def compute_difference_of_means(
    sum_with: FloatArray,
    count_with: FloatArray,
    sum_without: FloatArray,
    count_without: FloatArray,
) -> FloatArray:
    """Return the mean worth with each player, minus the mean worth without."""
    return sum_with / count_with - sum_without / count_without


def _validate_banzhaf_budget(budget: int, p: float, n: int) -> None:
    """Raise if some player is almost sure to be in every subset or in none."""
    subset_count = validate_subset_budget(budget) - 2
    validate_inclusion_probability(p)
    expected_count = n * (p**subset_count + (1 - p) ** subset_count)
    if expected_count > MAX_EXPECTED_UNDEFINED_COUNT:
        raise ValueError(
            f"budget={budget} is too small for p={p}: about {expected_count:,.0f} of "
            f"{n:,} players would be in every subset or in none. Increase budget, or "
            "use p closer to 0.5"
        )


def _validate_bernoulli_subsets(sample: CoalitionSample, p: float | None) -> None:
    """Raise unless ``sample`` holds Bernoulli subsets with probability ``p``."""
    if isinstance(sample, RowSample | StratifiedSample):
        raise TypeError(
            f"sample must come from draw_subsets, but {sample!r} was drawn by size; "
            "for strata, use stratified.estimate(sample, weights.banzhaf(n))"
        )
    if p is not None and sample.p not in (None, p):
        raise ValueError(
            f"sample mixes subsets drawn with p={p} and p={sample.p}, which estimate "
            "different values"
        )
