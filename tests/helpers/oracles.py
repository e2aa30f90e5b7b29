"""Brute force straight from the definitions, sharing no code with the library."""

from itertools import combinations, permutations

import numpy as np

import minilib as ml


def iter_subsets(players):
    players = list(players)
    for size in range(len(players) + 1):
        yield from map(frozenset, combinations(players, size))


def build_worth_dict(game):
    """Return a dict from each frozenset of player numbers to its worth."""
    sets = list(iter_subsets(range(game.n_players)))
    rows = [[i in S for i in range(game.n_players)] for S in sets]
    return dict(zip(sets, game(rows)))


def compute_shapley_by_permutations(game):
    v, n = build_worth_dict(game), game.n_players
    marginals = [
        [
            v[frozenset(order[: order.index(i) + 1])]
            - v[frozenset(order[: order.index(i)])]
            for i in range(n)
        ]
        for order in permutations(range(n))
    ]
    return np.mean(marginals, axis=0)


def compute_semivalue(game, weight_of_one_coalition):
    """``weight_of_one_coalition(s)`` is the weight of each coalition of size s."""
    v, players = build_worth_dict(game), set(range(game.n_players))
    return np.array(
        [
            sum(
                weight_of_one_coalition(len(S)) * (v[S | {i}] - v[S])
                for S in iter_subsets(players - {i})
            )
            for i in sorted(players)
        ]
    )


def record_coalitions(game):
    """Return the same game, and a list that collects each coalition evaluated."""
    evaluated = []

    def worth(coalitions):
        evaluated.extend(row.tobytes() for row in coalitions)
        return game(coalitions)

    return ml.Game(worth, game.n_players, game.names), evaluated
