"""Allocation of a budget among coalition sizes."""

from math import comb

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import minilib as ml
from minilib.strata import allocate_draws, draw_strata


def test_draws_concentrate_on_sizes_with_high_variance():
    signs = np.resize([1, -1], 40)
    game = ml.Game(lambda S: np.where(S.sum(axis=1) <= 10, S @ signs, 0), 40)
    sample = draw_strata(game, 20_000, seed=0)
    assert (sample.sizes <= 10).mean() > 0.7
    assert (sample.sizes == 1).sum() == 40


@given(st.lists(st.sampled_from([0, 1e-9, 0.5, 7]), min_size=1, max_size=14), st.data())
def test_allocation_sums_to_total_within_bounds(sigma, data):
    n = len(sigma) + 1
    total = data.draw(st.integers(2 * n - 2, 2**n - 2))
    counts = allocate_draws(np.array(sigma, float), total)
    assert counts.sum() == total
    assert all(2 <= count <= comb(n, s) for s, count in enumerate(counts, start=1))


def test_allocation_follows_semivalue_weights():
    weights = ml.weights.beta(200, 16, 1)
    sigma = np.ones(199)
    assert allocate_draws(sigma, 50_000, weights)[:40].sum() > 0.95 * 50_000
    uniform_counts = allocate_draws(sigma, 50_000, ml.weights.shapley(200))
    assert np.abs(uniform_counts - allocate_draws(sigma, 50_000)).max() <= 1
