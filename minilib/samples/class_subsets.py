"""Uniform subsets with their accuracy decomposed by class (chapters 10 and 14)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._utils.typing import CoalitionMatrix, FloatArray, IntArray, Seed
from ..games.base import build_derived_game
from ..games.data import DataGame
from .pooling import get_game_id
from .subsets import CoalitionSample, draw_subsets


@dataclass(frozen=True, eq=False, repr=False)
class ClassSample(CoalitionSample):
    """Coalitions whose worth is accuracy, with each class's contribution to it.

    The other attributes are those of `minilib.samples.CoalitionSample`.

    Attributes
    ----------
    in_class : ndarray of shape (m, n_classes)
        The correct predictions in each class, divided by the number of all validation
        points. Each row sums to the coalition's worth.
    classes : ndarray of int of shape (n_players,)
        Each player's class index.
    """

    in_class: FloatArray
    classes: IntArray

    def select_rows(self, rows: slice) -> Self:
        """Return the sample restricted to ``rows``."""
        return replace(super().select_rows(rows), in_class=self.in_class[rows])


def draw_class_subsets(game: DataGame, budget: int, seed: Seed = None) -> ClassSample:
    """Draw uniform subsets, and evaluate their accuracy in each class.

    Parameters
    ----------
    game : DataGame
        A classification game.
    budget : int
        The number of evaluations, at least 4.
    seed : int, Generator or None, default=None
        The seed of the subsets.

    Returns
    -------
    ClassSample
        The subsets of `minilib.samples.draw_subsets`, with their accuracies.
    """
    classes = game.player_classes
    in_class_blocks = []

    def compute_accuracy(coalitions: CoalitionMatrix) -> FloatArray:
        correct_counts = game.class_scores(coalitions)
        in_class_blocks.append(correct_counts / game.n_val)
        return correct_counts.sum(axis=1) / game.n_val

    accuracy_game = build_derived_game(compute_accuracy, game.names, game)
    sample = draw_subsets(accuracy_game, budget, seed=seed)
    sample = replace(sample, game_id=get_game_id(game))
    # The first two evaluations are the empty and the grand coalition.
    in_class = np.concatenate(in_class_blocks)[2:]
    return ClassSample(**vars(sample), in_class=in_class, classes=classes)
