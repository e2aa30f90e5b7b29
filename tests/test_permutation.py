"""The permutation estimator and its standard errors."""

from itertools import permutations
from math import comb

import numpy as np
import pytest
from helpers import oracles
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import minilib as ml
from minilib.permutation import estimate
from minilib.samples import OrderSample, cost_of_orders, draw_orders

COUNCIL_GAME = ml.games.voting([7] * 5 + [1] * 10, 39)
COUNCIL_VALUES = np.repeat([421 / 2145, 4 / 2145], [5, 10])


@given(st.integers(1, 5), st.floats(0.5, 16), st.integers(0, 99))
def test_estimate_from_all_permutations_is_exact_for_any_weights(n, alpha, seed):
    game = ml.games.random_game(n, seed)
    orders = np.array(list(permutations(range(n))))
    sample = OrderSample(orders, game.prefixes(orders), game.names)
    expected_shapley = oracles.compute_shapley_by_permutations(game)
    assert_allclose(estimate(sample).values, expected_shapley)

    weights = ml.weights.beta(n, alpha, 2)
    expected = oracles.compute_semivalue(game, lambda s: weights[s] / comb(n - 1, s))
    assert_allclose(estimate(sample, weights).values, expected)


@given(st.integers(1, 8), st.booleans(), st.integers(0, 99))
def test_estimate_is_efficient(n, antithetic, seed):
    game = ml.games.random_game(n, seed)
    empty, full = game.ends()
    result = ml.permutation_shapley(game, 40, antithetic=antithetic, seed=seed)
    assert result.values.sum() == pytest.approx(full - empty)


def test_streamed_estimate_equals_estimate_from_stored_sample():
    expected = estimate(draw_orders(COUNCIL_GAME, 5000, seed=3))
    actual = ml.permutation_shapley(COUNCIL_GAME, 5000, seed=3)
    assert_allclose(actual.values, expected.values)
    assert_allclose(actual.stderr, expected.stderr)


def test_one_antithetic_pair_is_exact_for_quadratic_game():
    coefficients = np.random.default_rng(0).normal(size=(6, 6))
    game = ml.Game(lambda S: ((S @ coefficients) * S).sum(axis=1), 6)
    result = ml.permutation_shapley(game, cost_of_orders(6, 2), antithetic=True)
    assert_allclose(result.values, oracles.compute_shapley_by_permutations(game))


def test_small_game_is_sampled_instead_of_enumerated():
    result = ml.permutation_shapley(ml.examples.trio(), 200, seed=0)
    assert result.evaluations == 200
    assert (result.stderr > 0.5).all()


def test_truncation_is_off_by_default_and_gives_no_stderr():
    # The first player alone reaches the full worth, but later ones still contribute.
    game = ml.Game(lambda S: S.any(axis=1) + (S.sum(axis=1) == 3) * S[:, 0], 6)
    complete = ml.permutation_shapley(game, 5002, seed=0)
    expected = oracles.compute_shapley_by_permutations(game)
    assert_allclose(complete.values, expected, atol=0.05)
    assert complete.evaluations == 5002

    truncated = ml.permutation_shapley(game, 5002, truncate=1e-4, seed=0)
    assert_allclose(truncated.values, 1 / 6, atol=0.05)
    assert truncated.evaluations == 1002
    assert truncated.stderr is None


@pytest.mark.parametrize("truncate", [-0.1, 1, np.nan, True, False])
def test_invalid_truncate_is_rejected(truncate):
    with pytest.raises(ValueError, match="truncate must be a fraction"):
        ml.permutation_shapley(COUNCIL_GAME, 100, truncate)


def test_weights_of_wrong_length_are_rejected():
    with pytest.raises(ValueError, match="weights must have 15 entries"):
        estimate(draw_orders(COUNCIL_GAME, 100), [0.5, 0.5])


@pytest.mark.parametrize("order_count", [1, 2, 19])
def test_stderr_is_none_below_minimum_draw_count(order_count):
    budget = cost_of_orders(15, order_count)
    result = ml.permutation_shapley(COUNCIL_GAME, budget, seed=0)
    assert result.stderr is None
    assert np.isfinite(result.values).all()


def test_stderr_is_none_for_constant_draws():
    game = ml.games.additive(np.arange(1, 13) / 7)
    assert ml.permutation_shapley(game, 5000, seed=0).stderr is None


@pytest.mark.parametrize("offset", [0, 1 / 7])  # 1 / 7 adds rounding error
def test_interval_covers_voter_that_is_never_pivotal_in_the_sample(offset):
    game = COUNCIL_GAME + ml.games.additive(np.full(15, offset))
    result = ml.permutation_shapley(game, cost_of_orders(15, 100), seed=0)
    is_never_pivotal = np.isclose(result.values, offset)
    assert is_never_pivotal.any()
    assert (1.96 * result.stderr > COUNCIL_VALUES)[is_never_pivotal].all()


def test_stderr_is_none_when_rare_draws_dominate_the_variance():
    # The first player contributes 1, and most of the 200 are never first.
    game = ml.Game(lambda S: S.any(axis=1) + 1e-3 * np.cos(S.sum(axis=1)), 200)
    assert ml.permutation_shapley(game, cost_of_orders(200, 50), seed=0).stderr is None


@pytest.mark.parametrize("antithetic", [False, True])
@pytest.mark.parametrize("order_count", [60, 600])
def test_intervals_have_nominal_coverage(order_count, antithetic):
    game = ml.games.voting([30, 20, 10, 8, 5, 4, 3, 2, 1], 44)
    expected = ml.exact_shapley(game).values
    budget = cost_of_orders(9, order_count)
    runs = [
        ml.permutation_shapley(game, budget, antithetic=antithetic, seed=seed)
        for seed in range(200)
    ]
    is_covered = [np.abs(run.values - expected) <= 1.96 * run.stderr for run in runs]
    assert 0.90 <= np.mean(is_covered) <= 0.98


def test_estimate_converges_to_security_council_values():
    result = ml.permutation_shapley(COUNCIL_GAME, 500_000, seed=0)
    assert (np.abs(result.values - COUNCIL_VALUES) < 4 * result.stderr).all()
