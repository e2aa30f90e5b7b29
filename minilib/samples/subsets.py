"""Samples of coalitions, and Bernoulli subsets (chapter 9)."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self
from uuid import UUID

import numpy as np
import pandas as pd

from .._utils.failures import FailureLog, merge_failure_logs
from .._utils.progress import track_progress
from .._utils.typing import CoalitionMatrix, FloatArray, IntArray, Seed
from .._utils.validation import (
    validate_inclusion_probability,
    validate_integer,
    validate_sample_memory,
)
from ..games.base import Game, build_failure_tracker
from .coalitions import iter_bernoulli_subsets
from .pooling import get_game_id

BYTES_PER_WORTH = 8


@dataclass(frozen=True, eq=False, repr=False)
class CoalitionSample:
    """Coalitions and their worths.

    Attributes
    ----------
    coalitions : ndarray of bool of shape (m, n_players)
        One coalition per row.
    worths : ndarray of shape (m,)
        The worth of each coalition.
    empty : float
        The worth of the empty coalition.
    full : float
        The worth of the grand coalition.
    names : pandas.Index of shape (n_players,)
        The players' names.
    failure_log : FailureLog, optional
        The fits that were attempted and that failed. Keyword-only.
    game_id : UUID or None, default=None
        Identifies the game that was evaluated, for pooling. Keyword-only.
    p : float or None, default=None
        The inclusion probability, for Bernoulli subsets. Keyword-only.
    """

    coalitions: CoalitionMatrix
    worths: FloatArray
    empty: float
    full: float
    names: pd.Index
    failure_log: FailureLog = field(default_factory=FailureLog, kw_only=True)
    game_id: UUID | None = field(default=None, kw_only=True)
    p: float | None = field(default=None, kw_only=True)

    @property
    def sizes(self) -> IntArray:
        """The number of members of each coalition."""
        return self.coalitions.sum(axis=1)

    @property
    def evaluations(self) -> int:
        """The number of coalitions evaluated, including the empty and the grand one."""
        return len(self.worths) + 2

    def head(self, count: int) -> Self:
        """Select the first coalitions.

        Parameters
        ----------
        count : int
            The number of coalitions.

        Returns
        -------
        CoalitionSample
            The first ``count`` coalitions and their worths, with a proportional part
            of the failure count.
        """
        count = validate_integer(count, "count")
        if count >= len(self.worths):
            return self
        failure_log = self.failure_log.scale(count / len(self.worths))
        return replace(self.select_rows(slice(count)), failure_log=failure_log)

    def select_rows(self, rows: slice) -> Self:
        """Return the sample restricted to ``rows``."""
        return replace(self, coalitions=self.coalitions[rows], worths=self.worths[rows])

    def hash_coalitions(self, player_hashes: IntArray) -> IntArray:
        """Return the sum of the members' hashes, for each worth."""
        return np.einsum("ij,j->i", self.coalitions, player_hashes)

    def __repr__(self) -> str:
        m, n = self.coalitions.shape
        return f"{type(self).__name__}({m:,} coalitions of {n:,} players)"


def draw_subsets(
    game: Game, budget: int, p: float = 0.5, seed: Seed = None
) -> CoalitionSample:
    """Draw and evaluate coalitions that each player joins with probability ``p``.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The number of evaluations, at least 4. Two are the empty and the grand
        coalition.
    p : float, default=0.5
        Each player's inclusion probability, strictly between 0 and 1.
    seed : int, Generator or None, default=None
        The seed of the subsets.

    Returns
    -------
    CoalitionSample
        ``budget - 2`` independent draws. In a small game they repeat, and may include
        the empty and the grand coalition.

    Notes
    -----
    Derived in :ref:`sec-msr-banzhaf`.

    Examples
    --------
    >>> import minilib as ml
    >>> draw_subsets(ml.examples.trio(), budget=102, seed=0).coalitions.shape
    (100, 3)
    """
    advice = "stream_subsets has no such limit"
    validate_sample_memory(budget, game.n_players + BYTES_PER_WORTH, advice)
    with track_progress(budget):
        return concatenate_samples(list(stream_subsets(game, budget, p, seed)))


def stream_subsets(
    game: Game, budget: int, p: float = 0.5, seed: Seed = None
) -> Iterator[CoalitionSample]:
    """Yield the sample of `draw_subsets` in blocks of bounded memory.

    Parameters
    ----------
    game : Game
        The game to evaluate.
    budget : int
        The number of evaluations, at least 4.
    p : float, default=0.5
        Each player's inclusion probability, strictly between 0 and 1.
    seed : int, Generator or None, default=None
        The seed of the subsets.

    Yields
    ------
    CoalitionSample
        A block of coalitions and their worths.
    """
    budget = validate_subset_budget(budget)
    validate_inclusion_probability(p)
    rng = np.random.default_rng(seed)
    with build_failure_tracker(game, budget) as tracker:
        empty, full = game.ends()
    for coalitions in iter_bernoulli_subsets(game.n_players, budget - 2, p, rng):
        with tracker:
            worths = game(coalitions)
        yield CoalitionSample(
            coalitions,
            worths,
            empty,
            full,
            game.names,
            failure_log=tracker.pop_block_log(),
            game_id=get_game_id(game),
            p=p,
        )


def validate_subset_budget(budget: int) -> int:
    """Return ``budget`` as an int, or raise if it is too small for two subsets."""
    reason = "for the empty coalition, the grand coalition and two subsets"
    return validate_integer(budget, "budget", 4, reason)


def evaluate_sample(game: Game, coalitions: CoalitionMatrix) -> CoalitionSample:
    """Evaluate the empty coalition, the grand coalition and ``coalitions``."""
    budget = len(coalitions) + 2
    with track_progress(budget), build_failure_tracker(game, budget) as tracker:
        empty, full = game.ends()
        worths = game(coalitions)
    log = tracker.log
    return CoalitionSample(coalitions, worths, empty, full, game.names, failure_log=log)


def concatenate_samples[SampleT: CoalitionSample](blocks: list[SampleT]) -> SampleT:
    """Join the blocks of a stream of coalitions into one sample."""
    coalitions = np.concatenate([block.coalitions for block in blocks])
    worths = np.concatenate([block.worths for block in blocks])
    log = merge_failure_logs(block.failure_log for block in blocks)
    return replace(blocks[0], coalitions=coalitions, worths=worths, failure_log=log)
