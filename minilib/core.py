"""The least core and the nucleolus: payments that minimise excesses (chapter 11).

A coalition's *excess* is its gain, v(S) - v(empty), less what its members are paid.
The programs that minimise excesses are in `programs`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from ._utils.failures import track_failures
from ._utils.typing import CoalitionMatrix, Seed
from ._utils.validation import validate_integer
from .exact import all_coalitions, all_worths
from .games.base import Game
from .games.validation import validate_enumerable
from .programs import (
    compute_excesses,
    solve_least_norm_optimum,
    solve_lexicographic_optimum,
)
from .rows import draw_leverage_coalitions
from .samples import CoalitionSample, draw_subsets
from .samples.coalitions import random_coalitions
from .samples.subsets import concatenate_samples, evaluate_sample
from .values import Values

# A plain assignment, because get_args does not resolve a type statement.
Sampling = Literal["sizes", "uniform", "halves"]

MAX_SAMPLED_PLAYERS = 1_200  # with more, the solver needs over 2 GB
MAX_CONSTRAINT_CELLS = 150_000_000  # constraints times players
MAX_ENUMERATED_PLAYERS = 22  # four million constraints
MAX_NUCLEOLUS_PLAYERS = 16  # it solves up to n - 1 programs, each with every row

# The relative rounding error that each player adds to a worth or to an excess.
ROUNDING_ERROR_PER_PLAYER = 4 * np.finfo(float).eps
SURPLUS_TOLERANCE = 1e-14  # a smaller relative magnitude is rounding error


@dataclass(frozen=True, eq=False, repr=False)
class CoreValues(Values):
    """Payments, with the subsidy that makes them stable.

    Attributes
    ----------
    values, stderr, names, evaluations, failures
        As in `~minilib.Values`.
    subsidy : float, default=0.0
        The smallest subsidy for the coalitions that were evaluated. It is ``-inf`` if
        they are too few to bound it.
    is_lower_bound : bool, default=False
        Whether some coalitions were not evaluated. The game's subsidy is then at least
        ``subsidy``, so its core may be empty even if ``subsidy`` is negative.
    max_excess : float, default=0.0
        The largest excess among the coalitions that were evaluated. It equals
        ``subsidy`` whenever that is finite.
    """

    subsidy: float = 0.0
    is_lower_bound: bool = field(default=False, kw_only=True)
    max_excess: float = field(default=0.0, kw_only=True)

    def _format_footer(self) -> str:
        if self.subsidy == -np.inf:
            subsidy = "unknown (too few coalitions to bound it)"
        elif self.is_lower_bound:
            subsidy = f"at least {self.subsidy:.5g}"
        else:
            subsidy = f"{self.subsidy:.5g}"
        return f"{super()._format_footer()}, subsidy {subsidy}"


def least_core(
    game: Game,
    budget: int | None = None,
    sampling: Sampling = "sizes",
    seed: Seed = None,
) -> CoreValues:
    """Compute the minimum-norm payments among those that minimise the largest excess.

    Parameters
    ----------
    game : Game
        The game to value: at most 22 players without a budget, and 1,200 with one.
    budget : int or None, default=None
        The maximum number of evaluations. With None, every coalition is a constraint.
    sampling : {"sizes", "uniform", "halves"}, default="sizes"
        The distribution of the constraints: see `minilib.core.draw`.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    CoreValues
        The payments and the subsidy, which is a lower bound if coalitions are sampled.

    Notes
    -----
    Derived in :ref:`sec-least-core` and :ref:`sec-sampled-least-core`.

    References
    ----------
    Maschler, Peleg and Shapley (1979). Geometric properties of the kernel, nucleolus,
    and related solution concepts.

    Yan and Procaccia (2021). If you like Shapley then you'll love the core.

    Examples
    --------
    >>> import minilib as ml
    >>> least_core(ml.examples.trio())
               value
    singer        84
    guitarist     30
    drummer        6
    3 players, 8 evaluations, subsidy -6
    """
    return solve(draw(game, budget, sampling, seed))


def draw(
    game: Game,
    budget: int | None = None,
    sampling: Sampling = "sizes",
    seed: Seed = None,
) -> CoalitionSample:
    """Draw and evaluate the coalitions that will be constraints.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int or None, default=None
        The maximum number of evaluations. With None, or at least ``2**n_players``,
        every coalition is evaluated.
    sampling : {"sizes", "uniform", "halves"}, default="sizes"
        ``"sizes"`` draws equally many of each size, without replacement, and is
        usually nearest the exact least core. ``"uniform"`` makes all coalitions
        equally likely, as papers do. ``"halves"`` draws only coalitions of
        ``n_players // 2`` players: that ranks training points with less variance,
        but does not converge to the least core.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    CoalitionSample
        The input of `solve`.

    Notes
    -----
    Derived in :ref:`sec-sampled-least-core`.
    """
    n = game.n_players
    rng = np.random.default_rng(seed)
    if sampling not in get_args(Sampling):
        raise ValueError(
            f"sampling must be 'sizes', 'uniform' or 'halves', not {sampling!r}"
        )
    if budget is not None:
        reason = "to pay for the empty coalition, the grand one and two constraints"
        budget = validate_integer(budget, "budget", min(4, 2**n), reason)
    if budget is None or budget >= 2**n:
        return _evaluate_all_coalitions(game, MAX_ENUMERATED_PLAYERS)

    constraint_count = budget - 2
    _validate_program_size(n, constraint_count)
    match sampling:
        case "uniform":
            return draw_subsets(game, budget, seed=rng)
        case "halves":
            coalitions = random_coalitions(n, np.full(constraint_count, n // 2), rng)
        case "sizes":
            coalitions = _draw_stratified_coalitions(n, constraint_count, rng)
    return evaluate_sample(game, coalitions)


def solve(sample: CoalitionSample | Iterable[CoalitionSample]) -> CoreValues:
    """Compute the least core of the coalitions in a sample.

    Parameters
    ----------
    sample : CoalitionSample or iterable of CoalitionSample
        Coalitions from any distribution, with at least one proper coalition. The
        blocks of a stream are concatenated.

    Returns
    -------
    CoreValues
        The minimum-norm payments and the subsidy.

    Notes
    -----
    A small sample may leave the subsidy unbounded below. It is then ``-inf``, and the
    payments have the least norm among those with no excess above the sample's smallest
    under an equal split. Derived in :ref:`sec-sampled-least-core`.

    Examples
    --------
    >>> import minilib as ml
    >>> round(solve(draw(ml.examples.trio())).subsidy, 6)
    -6.0
    """
    sample = _collect_sample(sample)
    failures = sample.failure_log.validate_rate()
    n = len(sample.names)
    sizes = sample.sizes
    equal_share = (sample.full - sample.empty) / n
    if n == 1:
        payments = np.array([equal_share])
        return CoreValues(
            payments, None, sample.names, sample.evaluations, failures=failures
        )
    is_proper = (sizes > 0) & (sizes < n)
    if not is_proper.any():
        raise ValueError(
            f"sample holds no coalition but the empty and the grand one: {sample!r}"
        )

    # Solve for the deviation from an equal split, in units that make excesses about 1.
    excesses = (sample.worths - sample.empty - equal_share * sizes)[is_proper]
    scale = float(np.abs(excesses).max()) or 1.0
    coalitions = sample.coalitions[is_proper]
    rounding_error = _estimate_rounding_error(sample)
    x, e = solve_least_norm_optimum(
        coalitions, excesses / scale, rounding_error / scale
    )
    subsidy = _round_negligible_subsidy(scale * e, rounding_error)
    max_excess = subsidy
    if subsidy == -np.inf:
        max_excess = float(compute_excesses(coalitions, excesses, scale * x).max())
    return CoreValues(
        equal_share + scale * x,
        None,
        sample.names,
        sample.evaluations,
        subsidy,
        is_lower_bound=not _has_all_proper_coalitions(coalitions),
        max_excess=max_excess,
        failures=failures,
    )


def nucleolus(game: Game, individually_rational: bool = False) -> CoreValues:
    """Compute the payments that lexicographically minimise the sorted excesses.

    Parameters
    ----------
    game : Game
        A game of at most 16 players.
    individually_rational : bool, default=False
        Whether each player must be paid at least their gain alone. If not, all
        efficient payments are feasible. Strictly, that gives the *prenucleolus*:
        every game has one, and it lies in the least core. The two agree in every
        superadditive game.

    Returns
    -------
    CoreValues
        The payments and their largest excess.

    Notes
    -----
    Derived in :ref:`sec-nucleolus`.

    References
    ----------
    Schmeidler (1969). The nucleolus of a characteristic function game.

    Examples
    --------
    >>> import minilib as ml
    >>> nucleolus(ml.examples.trio()).values.round(9)
    array([87., 27.,  6.])
    """
    n = game.n_players
    sample = _evaluate_all_coalitions(game, MAX_NUCLEOLUS_PLAYERS)
    if n == 1:
        return solve(sample)
    coalitions = sample.coalitions
    gains = sample.worths - sample.empty
    total = sample.full - sample.empty
    singleton_gains = gains[sample.sizes == 1]
    surplus_share = (total - singleton_gains.sum()) / n
    tolerance = SURPLUS_TOLERANCE * np.abs(sample.worths).max()
    if individually_rational and surplus_share < -tolerance:
        raise ValueError(
            "individually_rational cannot be met: the players gain "
            f"{singleton_gains.sum():g} alone, but the grand coalition gains {total:g}"
        )

    # Solve for the deviation from an equal split of the surplus, in units that make
    # excesses about 1.
    initial_payments = singleton_gains + surplus_share
    excesses = compute_excesses(coalitions, gains, initial_payments)
    scale = float(np.abs(excesses).max()) or 1.0
    min_deviation = -max(surplus_share, 0) / scale if individually_rational else None
    rounding_error = _estimate_rounding_error(sample)
    x = solve_lexicographic_optimum(
        coalitions, excesses / scale, rounding_error / scale, min_deviation
    )
    payments = initial_payments + scale * x
    max_excess = compute_excesses(coalitions, gains, payments).max()
    subsidy = _round_negligible_subsidy(max_excess, rounding_error)
    failures = sample.failure_log.validate_rate()
    return CoreValues(
        payments, None, game.names, 2**n, subsidy, max_excess=subsidy, failures=failures
    )


def _collect_sample(
    sample: CoalitionSample | Iterable[CoalitionSample],
) -> CoalitionSample:
    """Concatenate a stream, and raise as soon as it exceeds the program's limits."""
    blocks: list[CoalitionSample] = []
    row_count = 0
    for block in sample if isinstance(sample, Iterable) else [sample]:
        if not isinstance(block, CoalitionSample):
            raise TypeError(
                f"sample must be a CoalitionSample or a stream of them, not {block!r}"
            )
        if blocks and not block.names.equals(blocks[0].names):
            raise ValueError("sample mixes blocks of games with different players")
        row_count += len(block.worths)
        _validate_program_size(len(block.names), row_count)
        blocks.append(block)
    if not blocks:
        raise ValueError("sample has no blocks: a stream can be consumed only once")
    return blocks[0] if len(blocks) == 1 else concatenate_samples(blocks)


def _estimate_rounding_error(sample: CoalitionSample) -> float:
    """Return the absolute rounding error of an excess."""
    max_worth = max(np.abs(sample.worths).max(), abs(sample.empty), abs(sample.full))
    return ROUNDING_ERROR_PER_PLAYER * len(sample.names) * (max_worth or 1.0)


def _round_negligible_subsidy(subsidy: float, rounding_error: float) -> float:
    """Return 0 for rounding error, since the sign says whether the core is empty."""
    return float(subsidy) if abs(subsidy) > rounding_error else 0.0


def _has_all_proper_coalitions(coalitions: CoalitionMatrix) -> bool:
    n = coalitions.shape[1]
    if len(coalitions) < 2**n - 2:
        return False
    bitmasks = np.einsum("si,i->s", coalitions, 1 << np.arange(n))
    return bool(np.bincount(bitmasks, minlength=2**n)[1:-1].all())


def _draw_stratified_coalitions(
    n: int, count: int, rng: np.random.Generator
) -> CoalitionMatrix:
    """Draw distinct coalitions of all sizes, shuffled, two of which are complements.

    One such pair is enough to bound the subsidy: their excesses have a fixed sum.
    """
    drawn = draw_leverage_coalitions(n, count, paired=False, rng=rng)
    coalitions = rng.permutation(drawn)
    is_complement_of_first = (coalitions != coalitions[0]).all(axis=1)
    if not is_complement_of_first.any():
        coalitions[1] = ~coalitions[0]
    return coalitions


def _evaluate_all_coalitions(game: Game, max_players: int) -> CoalitionSample:
    n = game.n_players
    advice = "Sample the constraints with least_core(game, budget)"
    validate_enumerable(n, max_players, advice)
    with track_failures() as log:
        v = all_worths(game)
    coalitions = all_coalitions(n)[1:-1]
    return CoalitionSample(
        coalitions, v[1:-1], v[0], v[-1], game.names, failure_log=log
    )


def _validate_program_size(n: int, constraint_count: int) -> None:
    if n > MAX_SAMPLED_PLAYERS:
        raise ValueError(
            f"game has {n:,} players, and the least core's limit is "
            f"{MAX_SAMPLED_PLAYERS:,}. Make groups of points the players, or use "
            "msr_banzhaf(game, budget)"
        )
    if constraint_count * n > MAX_CONSTRAINT_CELLS:
        raise ValueError(
            f"budget must be at most {MAX_CONSTRAINT_CELLS // n + 2:,} for the least "
            f"core of {n:,} players, which keeps every constraint in memory, "
            f"not {constraint_count + 2:,}"
        )
