"""Exact values, dividends and interactions match their definitions."""

from itertools import combinations
from math import comb

import numpy as np
import pytest
from helpers import oracles
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import beta as beta_function

import minilib as ml

RANDOM_GAMES = st.builds(ml.games.random_game, st.integers(1, 6), st.integers(0, 999))


@given(RANDOM_GAMES)
def test_shapley_value_is_the_mean_over_permutations(game):
    expected = oracles.compute_shapley_by_permutations(game)
    assert_allclose(ml.exact_shapley(game), expected, atol=1e-12)


@given(RANDOM_GAMES)
def test_shapley_value_is_efficient_with_nonzero_empty_worth(game):
    empty, full = game.ends()
    assert sum(ml.exact_shapley(game)) == pytest.approx(full - empty)


@given(RANDOM_GAMES, st.floats(-9, 9))
def test_shapley_value_is_linear(game, factor):
    other = ml.games.random_game(game.n_players, seed=1000)
    expected = factor * ml.exact_shapley(game).values + ml.exact_shapley(other).values
    assert_allclose(ml.exact_shapley(factor * game + other), expected, atol=1e-12)


@given(RANDOM_GAMES)
def test_shapley_value_satisfies_symmetry_and_null_player_axioms(game):
    def compute_worths(S):
        return game(np.column_stack([S[:, 0] | S[:, 1], S[:, 2:-1]]))

    values = ml.exact_shapley(ml.Game(compute_worths, game.n_players + 2)).values
    assert values[0] == pytest.approx(values[1])
    assert values[-1] == 0


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_shapley_values_of_additive_game_are_its_weights(scale):
    weights = scale * np.arange(1, 13)
    assert_allclose(ml.exact_shapley(ml.games.additive(weights)), weights)


@given(RANDOM_GAMES, st.floats(0.05, 0.95))
def test_banzhaf_value_matches_definition(game, p):
    n = game.n_players
    expected = oracles.compute_semivalue(game, lambda s: p**s * (1 - p) ** (n - 1 - s))
    actual = ml.exact_semivalue(game, ml.weights.banzhaf(n, p))
    assert_allclose(actual, expected, atol=1e-10)


@given(RANDOM_GAMES, st.floats(0.5, 16), st.floats(0.5, 16))
def test_beta_shapley_value_matches_definition(game, alpha, beta):
    n = game.n_players

    def compute_coalition_weight(s):
        return beta_function(s + beta, n - 1 - s + alpha) / beta_function(alpha, beta)

    expected = oracles.compute_semivalue(game, compute_coalition_weight)
    actual = ml.exact_semivalue(game, ml.weights.beta(n, alpha, beta))
    assert_allclose(actual, expected, atol=1e-10)


@given(RANDOM_GAMES, st.sampled_from([1, 2, 1000]))
def test_leave_one_out_is_the_semivalue_of_the_largest_size(game, batch_size):
    n = game.n_players
    game.batch_size = batch_size
    values = ml.leave_one_out(game)
    assert_allclose(values, oracles.compute_semivalue(game, lambda s: s == n - 1))
    assert values.evaluations == n + 1


@pytest.mark.parametrize("n", [1100, 5000])
def test_leave_one_out_supports_thousands_of_players(n):
    assert_allclose(ml.leave_one_out(ml.games.additive(np.arange(n))), np.arange(n))


@given(RANDOM_GAMES)
def test_dividends_are_the_moebius_transform_of_worths(game):
    v = oracles.build_worth_dict(game)
    for T, dividend in ml.harsanyi_dividends(game).items():
        terms = [(-1) ** (len(T) - len(R)) * v[R] for R in oracles.iter_subsets(T)]
        assert dividend == pytest.approx(sum(terms))


@given(RANDOM_GAMES)
def test_interaction_index_matches_definition_and_dividends(game):
    n = game.n_players
    v = oracles.build_worth_dict(game)
    interactions = ml.shapley_interactions(game)
    dividends = ml.harsanyi_dividends(game)
    for i, j in combinations(range(n), 2):
        from_definition = sum(
            (v[S | {i, j}] - v[S | {i}] - v[S | {j}] + v[S]) / comb(n - 2, len(S))
            for S in oracles.iter_subsets(set(range(n)) - {i, j})
        ) / (n - 1)
        from_dividends = sum(
            dividend / (len(T) - 1)
            for T, dividend in dividends.items()
            if {i, j} <= set(T)
        )
        assert interactions.loc[i, j] == interactions.loc[j, i]
        assert interactions.loc[i, j] == pytest.approx(from_definition)
        assert interactions.loc[i, j] == pytest.approx(from_dividends)


@given(RANDOM_GAMES)
def test_main_effects_and_half_the_interactions_sum_to_shapley_values(game):
    interactions = ml.shapley_interactions(game).to_numpy()
    halved = (interactions + np.diag(interactions.diagonal())) / 2
    expected = oracles.compute_shapley_by_permutations(game)
    assert halved.sum(axis=1) == pytest.approx(expected)
    empty, full = game.ends()
    assert np.triu(interactions).sum() == pytest.approx(full - empty)


def test_interactions_are_indexed_by_player_name():
    interactions = ml.shapley_interactions(ml.examples.trio())
    assert interactions.loc["singer", "guitarist"] == pytest.approx(72 - 60 / 2)


def test_each_coalition_is_evaluated_once():
    game, evaluated = oracles.record_coalitions(ml.games.random_game(7, seed=0))
    game.batch_size = 50
    assert ml.exact_shapley(game).evaluations == 128
    assert len(evaluated) == len(set(evaluated)) == 128


@pytest.mark.parametrize(
    "method", [ml.exact_shapley, ml.harsanyi_dividends, ml.shapley_interactions]
)
@pytest.mark.parametrize(("n", "cost"), [(40, "1,099,511,627,776"), (5000, "10.1505")])
def test_large_game_is_rejected_before_any_evaluation(method, n, cost):
    game, evaluated = oracles.record_coalitions(ml.games.additive(np.ones(n)))
    with pytest.raises(ValueError, match=f"{n:,} players.*{cost}.*permutation_shapley"):
        method(game)
    assert not evaluated
