"""Drawing, selecting and truncating samples of permutations."""

import numpy as np
import pytest
from helpers import oracles
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import minilib as ml
from minilib.samples import cost_of_orders, draw_orders
from minilib.samples.permutations import compute_marginal_draws


def test_marginal_draws_apply_size_factors_and_average_antithetic_pairs():
    orders = np.array([[2, 0, 1], [1, 0, 2]])
    worths = np.array([[0.0, 1, 3, 7], [0, 4, 6, 7]])
    factors = np.array([1.0, 10, 100])
    unpaired = compute_marginal_draws(orders, worths, factors, antithetic=False)
    paired = compute_marginal_draws(orders, worths, factors, antithetic=True)
    assert unpaired.tolist() == [[20, 400, 1], [20, 4, 100]]
    assert paired.tolist() == [[20, 202, 50.5]]


def test_sample_holds_the_worth_of_every_prefix(monkeypatch):
    monkeypatch.setattr("minilib._utils.batching.MAX_BATCH_CELLS", 40)
    game = ml.games.random_game(5, seed=0)
    v = oracles.build_worth_dict(game)
    sample = draw_orders(game, 100, seed=0)
    assert sample.orders.shape == (24, 5)
    rows = zip(sample.orders, sample.worths, sample.marginals())
    for order, worths, marginals in rows:
        assert worths.tolist() == [v[frozenset(order[:k])] for k in range(6)]
        assert_array_equal(marginals[order], np.diff(worths))


def test_head_equals_sample_of_smaller_budget():
    game = ml.games.random_game(5, seed=0)
    expected = draw_orders(game, cost_of_orders(5, 7), seed=1)
    assert_array_equal(draw_orders(game, 200, seed=1).head(7).worths, expected.worths)


def test_antithetic_sample_consists_of_reversed_pairs(monkeypatch):
    monkeypatch.setattr("minilib._utils.batching.MAX_BATCH_CELLS", 40)
    sample = draw_orders(ml.games.glove(2, 3), 200, antithetic=True, seed=0)
    assert_array_equal(sample.orders[1::2], sample.orders[0::2, ::-1])
    with pytest.raises(ValueError, match="even"):
        sample.head(3)


@given(st.integers(1, 6), st.sampled_from([0, 1e-4, 0.3, 0.9]), st.integers(0, 99))
def test_truncation_after_drawing_equals_truncation_while_drawing(n, truncate, seed):
    game = ml.games.random_game(n, seed)
    recording_game, evaluated = oracles.record_coalitions(game)
    expected = draw_orders(recording_game, 60, truncate, seed=seed)
    actual = draw_orders(game, 60, seed=seed).truncated(truncate)
    assert_array_equal(actual.worths, expected.worths)
    assert actual.evaluations == expected.evaluations == len(evaluated)
    with pytest.raises(ValueError, match="truncated already"):
        actual.truncated(truncate)
