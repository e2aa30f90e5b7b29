"""Class-wise Banzhaf values: CS-Shapley's utility, by sample reuse (chapter 14).

The Banzhaf value draws a uniform subset of a point's class, and CS-Shapley draws a
uniform context. Their union is one uniform subset, which therefore serves every point.
"""

from collections.abc import Iterable

import numpy as np

from ._utils.progress import track_progress
from ._utils.typing import CoalitionMatrix, FloatArray, IntArray, Seed
from ._utils.validation import validate_integer
from .classwise import MAX_CLASSWISE_PLAYERS, get_player_classes, utility
from .exact import all_coalitions, split_on
from .games.base import build_failure_tracker
from .games.data import DataGame
from .games.validation import validate_enumerable
from .samples.class_subsets import ClassSample
from .samples.coalitions import iter_bernoulli_subsets
from .samples.statistics import MembershipMoments, compute_difference_stderr
from .values import Values

type Block = tuple[CoalitionMatrix, FloatArray]  # subsets and their in-class accuracies
type ClassMoments = dict[int, MembershipMoments]  # by class index


def cs_banzhaf(
    data_game: DataGame, budget: int | None = None, *, seed: Seed = None
) -> Values:
    """Compute each point's Banzhaf value for the class-wise utility of its class.

    Parameters
    ----------
    data_game : DataGame
        A game whose model is a classifier.
    budget : int or None, default=None
        The number of subsets, at least 2. With None, every coalition of at most 20
        players is evaluated.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    Values
        One value for each player, for `minilib.classwise.utility`.

    Notes
    -----
    Derived in :ref:`sec-cs-banzhaf`.

    References
    ----------
    Semmler and de Benito Delgado (2024). [Re] Classwise-Shapley values for data
    valuation.

    Wang and Jia (2023). Data Banzhaf: a robust data valuation framework for machine
    learning.
    """
    classes = get_player_classes(data_game)
    if budget is None:
        return _compute_exact_values(data_game, classes)
    budget = validate_integer(budget, "budget", 2, "to compare two subsets")
    rng = np.random.default_rng(seed)
    blocks = (
        (subsets, data_game.class_scores(subsets) / data_game.n_val)
        for subsets in iter_bernoulli_subsets(len(classes), budget, 0.5, rng)
    )
    with track_progress(budget), build_failure_tracker(data_game, budget) as tracker:
        values, moments = compute_classwise_banzhaf(blocks, classes)
    failures = tracker.log.validate_rate()
    stderr = _compute_stderr(moments, classes)
    return Values(values, stderr, data_game.names, budget, failures=failures)


def compute_classwise_banzhaf(
    blocks: Iterable[Block], classes: IntArray
) -> tuple[FloatArray, ClassMoments]:
    """Return the values from uniform subsets, and the moments of each class."""
    moments = {index: MembershipMoments() for index in np.unique(classes)}
    # 1. Score each subset once for each class.
    for subsets, accuracies in blocks:
        for index in moments:
            worths = utility(accuracies, index, n_val=1)
            moments[index].add(subsets[:, classes == index], worths)
    # 2. A value is the slope of utility on membership, whose variance is 1/4.
    values = np.empty(len(classes))
    for index in moments:
        values[classes == index] = 4 * moments[index].covariance
    return values, moments


def estimate(sample: ClassSample) -> Values:
    """Estimate class-wise Banzhaf values from a stored sample.

    Parameters
    ----------
    sample : ClassSample
        Two or more subsets from `minilib.tasks.draw_class_subsets`.

    Returns
    -------
    Values
        What `minilib.cs_banzhaf` returns for the same subsets.

    Notes
    -----
    Derived in :ref:`sec-cs-banzhaf`.
    """
    if not isinstance(sample, ClassSample) or len(sample.worths) < 2:
        raise ValueError(
            "sample must be two or more subsets from tasks.draw_class_subsets, "
            f"not {sample!r}"
        )
    failures = sample.failure_log.validate_rate()
    blocks = [(sample.coalitions, sample.in_class)]
    values, moments = compute_classwise_banzhaf(blocks, sample.classes)
    stderr = _compute_stderr(moments, sample.classes)
    return Values(values, stderr, sample.names, sample.evaluations, failures=failures)


def _compute_stderr(moments: ClassMoments, classes: IntArray) -> FloatArray | None:
    """Return the standard errors, or None unless every class has them."""
    stderr = np.empty(len(classes))
    for index, class_moments in moments.items():
        class_stderr = compute_difference_stderr(class_moments)
        if class_stderr is None:
            return None
        stderr[classes == index] = class_stderr
    return stderr


def _compute_exact_values(game: DataGame, classes: IntArray) -> Values:
    """Average each point's marginal contribution over every coalition."""
    n = game.n_players
    advice = "Give a budget, such as 5,000 subsets"
    validate_enumerable(n, MAX_CLASSWISE_PLAYERS, advice)
    with build_failure_tracker(game, 2**n) as tracker:
        hits = game.class_scores(all_coalitions(n))
    failures = tracker.log.validate_rate()
    values = np.empty(n)
    for i, class_index in enumerate(classes):
        without_i, with_i = split_on(utility(hits, class_index, game.n_val), i)
        values[i] = np.mean(with_i - without_i)
    return Values(values, None, game.names, 2**n, failures=failures)
