"""Incorrect answers to lab 9 with their expected hints, and correct answers."""

from itertools import combinations, pairwise, permutations
from math import comb

import numpy as np


def compute_semivalue(table, weights, count_coalitions=lambda n, s: comb(n - 1, s)):
    n = len(weights)
    values = [0.0] * n
    for c in range(2**n):
        for i in (i for i in range(n) if not c >> i & 1):
            s = c.bit_count()
            weight = weights[s] / count_coalitions(n, s)
            values[i] += weight * (table[c + 2**i] - table[c])
    return values


def compute_concordance(runs):
    return np.mean(
        [
            (a[i] < a[j]) == (b[i] < b[j])
            for a, b in combinations(runs, 2)
            for i, j in combinations(range(len(a)), 2)
        ]
    )


def count_only_both_higher(runs, iter_pairs):
    player_pairs = list(iter_pairs(range(runs.shape[1]), 2))
    return np.mean(
        [
            a[i] > a[j] and b[i] > b[j]
            for a, b in combinations(runs, 2)
            for i, j in player_pairs
        ]
    )


def include_self_pairs(runs):
    is_higher = runs[:, :, None] > runs[:, None, :]
    return np.mean(is_higher[:, None] == is_higher)


def compute_unanimous_fraction(runs):
    return np.mean([len(set(a > b)) == 1 for a, b in combinations(runs.T, 2)])


def compute_concordance_by_ranks(runs):
    ranks = runs.argsort().argsort()
    signs = np.sign(ranks[:, :, None] - ranks[:, None, :])
    r, n = runs.shape
    agreements = sum(np.sum(a * b > 0) for a, b in permutations(signs, 2))
    return agreements / (r * (r - 1) * n * (n - 1))


def compute_kappa(weights, *args):
    unit_vectors = np.eye(2 ** len(weights))
    return np.linalg.norm(
        [np.diff(compute_semivalue(unit, weights, *args)[-2:]) for unit in unit_vectors]
    )


def estimate_repeated_loo(v, n, budget):
    rows = [np.arange(n) != absent for absent in range(n + 1)]
    means = [np.mean([v([S]) for _ in range(budget // (n + 1))]) for S in rows]
    return [means[-1] - mean for mean in means[:-1]]


def reshape_repeats_incorrectly(v, n, budget):
    rows = np.repeat(~np.eye(n + 1, n, dtype=bool), budget // (n + 1), axis=0)
    means = v(rows).reshape(-1, n + 1).mean(axis=0)
    return means[-1] - means[:-1]


def fit_membership_slopes(S, worths):
    return [np.polyfit(column.astype(float), worths, 1)[0] for column in S.T]


INCORRECT_ANSWERS = [
    (1, lambda table, w: compute_semivalue(table, w, lambda n, s: 1), "shared among"),
    (1, lambda table, w: compute_semivalue(table, w)[::-1], "lowest bit"),
    (1, lambda table, w: compute_semivalue(table, w, comb), "from the others"),
    (2, lambda runs: 100 * compute_concordance(runs), "percentage"),
    (2, lambda runs: compute_concordance(runs.argsort(axis=1)), "not their ranks"),
    (
        2,
        lambda runs: np.mean([compute_concordance(pair) for pair in pairwise(runs)]),
        "neighbours",
    ),
    (2, lambda runs: 2 * compute_concordance(runs) - 1, "correlation"),
    (2, lambda runs: compute_concordance(runs[:2]), "every pair"),
    (
        2,
        lambda runs: count_only_both_higher(runs, combinations),
        "second player higher",
    ),
    (2, lambda runs: count_only_both_higher(runs, permutations), "half of the share"),
    (2, include_self_pairs, "neither a run nor a player"),
    (2, compute_unanimous_fraction, "two at a time"),
    (2, lambda runs: compute_concordance(runs.T), "row is a run"),
    (3, lambda w: compute_kappa(w, lambda n, s: 1), "needs q"),
    (3, lambda w: compute_kappa(w) ** 2, "square root"),
    (3, lambda w: compute_kappa(w) / 2**0.5, "two worths"),
    (
        4,
        lambda v, n, budget: estimate_repeated_loo(v, n, budget * (n + 1)),
        "on a budget of",
    ),
    (
        4,
        lambda v, n, budget: estimate_repeated_loo(v, n, n + 1),
        "as the budget allows",
    ),
    (4, lambda *args: np.negative(estimate_repeated_loo(*args)), "sign"),
    (4, reshape_repeats_incorrectly, "`np.repeat`"),
    (4, lambda v, n, budget: v(np.ones(n, bool)), "even for one coalition"),
    (5, lambda S, worths: worths @ S / S.sum(axis=0) - worths.mean(), "not of all"),
    (5, lambda S, worths: 2 * (worths @ S - worths @ ~S) / len(S), "exactly half"),
    (5, lambda S, worths: (worths @ S - worths @ ~S) / len(S), "not by m"),
]

CORRECT_ANSWERS = [
    (1, compute_semivalue),
    (2, compute_concordance),
    (2, compute_concordance_by_ranks),
    (3, compute_kappa),
    (4, estimate_repeated_loo),
    (5, fit_membership_slopes),
]
