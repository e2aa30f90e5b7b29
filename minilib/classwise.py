"""CS-Shapley: Shapley values for a utility that favours a point's class (chapter 10).

Each point plays a game with the other points of its class. Some points of the other
classes, the *context*, are in the training set throughout.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import comb

from ._utils.batching import iter_block_slices
from ._utils.failures import FailureLog
from ._utils.indexes import align_to_players
from ._utils.progress import track_progress
from ._utils.typing import (
    BoolArray,
    CoalitionMatrix,
    FloatArray,
    IntArray,
    OrderMatrix,
    Seed,
)
from ._utils.validation import (
    validate_integer,
    validate_sample_memory,
    validate_truncate,
)
from .exact import all_coalitions, split_on
from .games.base import Game, build_derived_game, build_failure_tracker
from .games.data import DataGame
from .games.validation import validate_enumerable
from .samples.coalitions import random_coalitions
from .samples.pooling import validate_sample_type
from .samples.statistics import RunningMoments
from .values import Values

type Contexts = Literal["subsets", "sizes"]

MAX_CLASSWISE_PLAYERS = 20  # a million fits
BYTES_PER_MARGINAL = 24  # in the sample, and in two temporary arrays of `estimate`
MIN_CLASS_TOTAL = 1e-12  # a smaller sum of values is not positive beyond rounding error


def cs_shapley(
    data_game: DataGame,
    budget: int | None = None,
    contexts: Contexts = "subsets",
    normalize: bool = False,
    truncate: float | None = None,
    seed: Seed = None,
) -> Values:
    """Compute each point's Shapley value within its class, averaged over contexts.

    Parameters
    ----------
    data_game : DataGame
        A game whose model is a classifier.
    budget : int or None, default=None
        The maximum number of evaluations: see `minilib.classwise.cost_of_rounds`.
        With None, every coalition of at most 20 players is evaluated.
    contexts : {"subsets", "sizes"}, default="subsets"
        ``"subsets"`` makes all contexts equally likely, as the definition does.
        ``"sizes"`` takes a uniform number of points, at least one, from each other
        class.
    normalize : bool, default=False
        Whether to rescale each class's values to sum to its in-class accuracy.
    truncate : float or None, default=None
        The relative tolerance at which a permutation ends: see
        `minilib.classwise.draw_rounds`. It requires a budget.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    Values
        One value for each player.

    Notes
    -----
    Derived in :ref:`sec-cs-shapley`.

    References
    ----------
    Schoch, Xu and Ji (2022). CS-Shapley: class-wise Shapley values for data valuation
    in classification.
    """
    if budget is not None:
        sample = draw_rounds(data_game, budget, contexts, truncate, seed)
        return estimate(sample, normalize)
    if truncate is not None:
        raise ValueError(
            f"truncate applies to sampled permutations, so truncate={truncate} "
            "needs a budget"
        )
    return _compute_exact_values(data_game, contexts, normalize)


def utility(hits: FloatArray, own: int, n_val: int) -> FloatArray:
    """Compute in-class accuracy times the exponential of out-of-class accuracy.

    Parameters
    ----------
    hits : ndarray of shape (..., n_classes)
        The number of correct predictions in each class.
    own : int
        The index of the class.
    n_val : int
        The number of validation points, which divides both counts.

    Returns
    -------
    ndarray of shape (...)
        The utility for class ``own``.

    Notes
    -----
    Derived in :ref:`sec-classwise-utility`.

    Examples
    --------
    >>> utility(np.array([[50, 0], [0, 50], [50, 50]]), own=0, n_val=100).round(3)
    array([0.5  , 0.   , 0.824])
    """
    in_class = hits[..., own] / n_val
    out_of_class = hits.sum(axis=-1) / n_val - in_class
    return in_class * np.exp(out_of_class)


def compute_conditional_worths(
    data_game: DataGame, S: CoalitionMatrix, context: BoolArray, class_index: int
) -> FloatArray:
    """Return u(S | context), for each coalition S of the points of one class."""
    members = data_game.player_classes == class_index
    coalitions = np.tile(context, (len(S), 1))
    coalitions[:, members] = S
    hits = data_game.class_scores(coalitions)
    return utility(hits, class_index, data_game.n_val)


def conditional_game(data_game: DataGame, label: object, context: ArrayLike) -> Game:
    """Build the game among the points with one label, given a context.

    Parameters
    ----------
    data_game : DataGame
        A game whose model is a classifier.
    label : object
        The label of at least one training point.
    context : array-like of bool, of shape (n_players,)
        The points of other classes that are in every training set.

    Returns
    -------
    Game
        Its players are the points with ``label``, and its worth is their `utility`.

    Notes
    -----
    Derived in :ref:`sec-cs-shapley`.
    """
    classes = get_player_classes(data_game)
    labels = data_game.classes.tolist()
    if label not in labels or labels.index(label) not in classes:
        raise ValueError(f"label must be that of a training point, not {label!r}")
    class_index = labels.index(label)
    members = classes == class_index
    mask = np.array(align_to_players(data_game.names, context))
    if mask.dtype != bool or mask.shape != members.shape or mask[members].any():
        raise ValueError(
            f"context must be {len(members)} booleans, one for each player, and "
            f"False for those with the label {label!r}, not {mask}"
        )
    worth = partial(
        compute_conditional_worths, data_game, context=mask, class_index=class_index
    )
    return build_derived_game(worth, data_game.names[members], data_game)


@dataclass(frozen=True, eq=False, repr=False)
class RoundSample:
    """Rounds, each with one context and one permutation for every class.

    Attributes
    ----------
    marginals : ndarray of shape (n_rounds, n_players)
        Each point's marginal contribution to the utility of its class.
    costs : ndarray of shape (n_rounds,)
        The number of coalitions that each round evaluated.
    classes : ndarray of shape (n_players,)
        The index of each point's class.
    accuracies : ndarray of shape (n_classes,)
        The in-class accuracies of the model fitted on every point.
    names : pandas.Index
        The names of the players.
    truncated : bool, default=False
        Whether the permutations were truncated.
    failure_log : FailureLog, optional
        The fits that were attempted and that failed. Keyword-only.
    """

    marginals: FloatArray
    costs: IntArray
    classes: IntArray
    accuracies: FloatArray
    names: pd.Index
    truncated: bool = False
    failure_log: FailureLog = field(default_factory=FailureLog, kw_only=True)

    def head(self, count: int) -> RoundSample:
        """Return the first rounds, as the sample for a smaller budget.

        Parameters
        ----------
        count : int
            The number of rounds to keep.

        Returns
        -------
        RoundSample
            At most ``count`` rounds, with a proportional part of the failure count.
        """
        rows = slice(validate_integer(count, "count"))
        costs = self.costs[rows]
        log = self.failure_log.scale(len(costs) / len(self.costs))
        return replace(
            self, marginals=self.marginals[rows], costs=costs, failure_log=log
        )

    @property
    def evaluations(self) -> int:
        """The number of coalitions evaluated, the grand one included."""
        return 1 + int(self.costs.sum())

    def __repr__(self) -> str:
        round_count, n = self.marginals.shape
        return f"RoundSample({round_count:,} rounds of {n:,} players)"


def cost_of_rounds(data_game: DataGame, rounds: int) -> int:
    """Compute the budget for a number of rounds.

    Parameters
    ----------
    data_game : DataGame
        A game whose model is a classifier.
    rounds : int
        The number of rounds. Each costs one fit per point and one per class.

    Returns
    -------
    int
        The number of evaluations, including one for the grand coalition.
    """
    class_count = len(np.unique(get_player_classes(data_game)))
    return 1 + rounds * (data_game.n_players + class_count)


def draw_rounds(
    game: DataGame,
    budget: int,
    contexts: Contexts = "subsets",
    truncate: float | None = None,
    seed: Seed = None,
) -> RoundSample:
    """Draw and evaluate as many complete rounds as the budget allows.

    Parameters
    ----------
    game : DataGame
        A game whose model is a classifier.
    budget : int
        The maximum number of evaluations, at least ``cost_of_rounds(game, 1)``.
    contexts : {"subsets", "sizes"}, default="subsets"
        The distribution of the contexts: see `minilib.cs_shapley`.
    truncate : float or None, default=None
        A permutation ends once its utility is within this fraction of the whole
        class's in the same context. The remaining points contribute 0.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    RoundSample
        The input of `estimate`.

    Notes
    -----
    Derived in :ref:`sec-cs-shapley-sampling`.
    """
    classes = get_player_classes(game)
    n = len(classes)
    rng = np.random.default_rng(seed)
    _validate_contexts(contexts)
    validate_truncate(truncate)
    min_budget = cost_of_rounds(game, 1)
    budget = validate_integer(budget, "budget", min_budget, "to pay for one round")
    validate_sample_memory(budget, BYTES_PER_MARGINAL, "cs_banzhaf has no such limit")

    round_count = (budget - 1) // (min_budget - 1)
    marginals = np.empty((round_count, n))
    costs = np.zeros(round_count, int)
    tracker = build_failure_tracker(game, budget)
    with track_progress(cost_of_rounds(game, round_count)), tracker:
        accuracies = game.class_scores(np.ones((1, n), bool))[0] / game.n_val
        for block in iter_block_slices(round_count, n):
            count = block.stop - block.start
            for class_index in np.unique(classes):
                # 1. Draw a permutation of the class and a context, for each round.
                members = np.flatnonzero(classes == class_index)
                orders = rng.permuted(np.tile(members, (count, 1)), axis=1)
                starts = draw_contexts(classes, class_index, count, contexts, rng)
                # 2. Add the points to the context one at a time.
                worths, evaluation_counts = _evaluate_prefixes(
                    game, class_index, orders, starts, truncate
                )
                # 3. Credit each point with the change in utility.
                np.put_along_axis(marginals[block], orders, np.diff(worths), axis=1)
                costs[block] += evaluation_counts
    truncated = truncate is not None
    return RoundSample(
        marginals,
        costs,
        classes,
        accuracies,
        game.names,
        truncated,
        failure_log=tracker.log,
    )


def draw_contexts(
    classes: IntArray,
    class_index: int,
    count: int,
    distribution: Contexts,
    rng: np.random.Generator,
) -> CoalitionMatrix:
    """Draw ``count`` subsets of the points whose class is not ``class_index``."""
    contexts = np.zeros((count, len(classes)), bool)
    for other_index in np.setdiff1d(classes, class_index):
        members = classes == other_index
        class_size = int(members.sum())
        if distribution == "subsets":
            sizes = rng.binomial(class_size, 0.5, count)
        else:
            sizes = rng.integers(1, class_size + 1, count)
        contexts[:, members] = random_coalitions(class_size, sizes, rng)
    return contexts


def estimate(sample: RoundSample, normalize: bool = False) -> Values:
    """Estimate CS-Shapley values as each point's mean marginal contribution.

    Parameters
    ----------
    sample : RoundSample
        Rounds from `draw_rounds`.
    normalize : bool, default=False
        Whether to rescale each class's values to sum to its in-class accuracy. A
        class whose sum is not positive is left unchanged.

    Returns
    -------
    Values
        ``stderr`` is None for few rounds, and for a truncated sample, whose bias it
        would not measure.

    Notes
    -----
    Derived in :ref:`sec-cs-shapley-sampling`.
    """
    validate_sample_type(sample, RoundSample, "draw_rounds")
    failures = sample.failure_log.validate_rate()
    marginals = sample.marginals
    if normalize:
        marginals = normalize_marginals(marginals, sample.classes, sample.accuracies)
    moments = RunningMoments()
    moments.add(marginals)
    stderr = None if sample.truncated else moments.compute_stderr()
    return Values(
        moments.mean, stderr, sample.names, sample.evaluations, failures=failures
    )


def normalize_marginals(
    marginals: FloatArray, classes: IntArray, accuracies: FloatArray
) -> FloatArray:
    """Return marginals whose means sum, over each class, to its in-class accuracy.

    A class whose sum is not positive is left unchanged, since no positive factor
    would work and a negative one would reverse its ranking.
    """
    result = marginals.copy()
    for class_index in np.unique(classes):
        members = classes == class_index
        columns = marginals[:, members]
        totals = columns.sum(axis=1, keepdims=True)
        mean_total = totals.mean()
        if mean_total > MIN_CLASS_TOTAL:
            # This has mean zero, and propagates the error of mean_total to the stderr.
            centred = columns - columns.mean(axis=0) * (totals / mean_total - 1)
            result[:, members] = centred * accuracies[class_index] / mean_total
    return result


def get_player_classes(game: DataGame) -> IntArray:
    """Return the index of each player's class, or raise if ``game`` has no classes."""
    if not isinstance(game, DataGame):
        raise TypeError(f"data_game must be a DataGame with a classifier, not {game!r}")
    return game.player_classes


def _evaluate_prefixes(
    game: DataGame,
    class_index: int,
    orders: OrderMatrix,
    starts: CoalitionMatrix,
    truncate: float | None,
) -> tuple[FloatArray, IntArray]:
    """Return the utility of each prefix, and each permutation's evaluation count."""

    def compute_utility(hits: FloatArray) -> FloatArray:
        return utility(hits, class_index, game.n_val)

    if truncate is None:
        worths = compute_utility(game.class_prefixes(orders, starts))
        return worths, np.full(len(worths), worths.shape[1])

    members = game.player_classes == class_index
    final_worths = compute_utility(game.class_scores(starts | members))

    def is_within_tolerance(worths: FloatArray, targets: FloatArray) -> BoolArray:
        return np.abs(worths - targets) <= truncate * targets

    def should_stop(hits: FloatArray, order_index: int) -> BoolArray:
        return is_within_tolerance(compute_utility(hits), final_worths[order_index])

    hits = game.class_prefixes(orders[:, :-1], starts, should_stop)
    worths = np.column_stack([compute_utility(hits), final_worths])
    # After a permutation stops, class_prefixes repeats its last result.
    has_stopped = is_within_tolerance(worths[:, 1:-1], final_worths[:, None])
    is_truncated = has_stopped.any(axis=1)
    worths[is_truncated, -1] = worths[is_truncated, -2]
    skipped_counts = has_stopped[:, :-1].sum(axis=1)
    return worths, worths.shape[1] - skipped_counts


def _compute_exact_values(
    game: DataGame, contexts: Contexts, normalize: bool
) -> Values:
    """Apply the definition to one table of the hits of every coalition."""
    classes = get_player_classes(game)
    n = game.n_players
    _validate_contexts(contexts)
    advice = f"Give a budget, such as {cost_of_rounds(game, 100):,} for 100 rounds"
    validate_enumerable(n, MAX_CLASSWISE_PLAYERS, advice)

    coalitions = all_coalitions(n)
    with build_failure_tracker(game, 2**n) as tracker:
        hits = game.class_scores(coalitions)
    failures = tracker.log.validate_rate()
    values = np.empty(n)
    for class_index in np.unique(classes):
        members = np.flatnonzero(classes == class_index)
        worths = utility(hits, class_index, game.n_val)
        # The weight is the context's probability times the class's Shapley weight.
        k = len(members)
        s = coalitions[:, members].sum(axis=1).clip(max=k - 1)
        weights = _compute_context_probabilities(
            coalitions, classes, class_index, contexts
        )
        weights /= k * comb(k - 1, s)
        for i in members.tolist():
            without_i, with_i = split_on(worths, i)
            weights_without_i, _ = split_on(weights, i)
            values[i] = np.sum(weights_without_i * (with_i - without_i))
    if normalize:
        values = normalize_marginals(values[None], classes, hits[-1] / game.n_val)[0]
    return Values(values, None, game.names, 2**n, failures=failures)


def _compute_context_probabilities(
    coalitions: CoalitionMatrix,
    classes: IntArray,
    class_index: int,
    distribution: Contexts,
) -> FloatArray:
    """Return the probability that `draw_contexts` draws each coalition's context."""
    probabilities = np.ones(len(coalitions))
    for other_index in np.setdiff1d(classes, class_index):
        members = classes == other_index
        k = members.sum()
        if distribution == "subsets":
            probabilities *= 0.5**k
        else:
            s = coalitions[:, members].sum(axis=1)
            probabilities *= np.where(s > 0, 1 / (k * comb(k, s)), 0)
    return probabilities


def _validate_contexts(contexts: Contexts) -> None:
    if contexts not in ("subsets", "sizes"):
        raise ValueError(f"contexts must be 'subsets' or 'sizes', not {contexts!r}")
