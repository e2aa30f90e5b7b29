"""Games and constraints with known solutions, for the regression and core tests."""

import numpy as np

import minilib as ml
from helpers import oracles


def build_additive_game(weights, offset=0.0):
    return ml.Game(lambda S: offset + S @ weights, len(weights))


def build_three_way_game(n, offset=0.0):
    """Return an additive game plus one three-way interaction, and its values."""
    weights = np.linspace(0, 1, n)
    game = ml.Game(lambda S: offset + S @ weights + 3 * S[:, :3].all(axis=1), n)
    return game, np.where(np.arange(n) < 3, weights + 1, weights)


def build_core_constraints(game):
    """Return every proper coalition, their gains, and the grand coalition's gain."""
    v = oracles.build_worth_dict(game)
    n = game.n_players
    proper_sets = [S for S in v if 0 < len(S) < n]
    rows = np.array([[i in S for i in range(n)] for S in proper_sets], float)
    gains = np.array([v[S] for S in proper_sets]) - v[frozenset()]
    return rows, gains, v[frozenset(range(n))] - v[frozenset()]
