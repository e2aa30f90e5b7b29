"""The Beta Shapley and Banzhaf estimators and their standard errors."""

from functools import partial

import numpy as np
import pytest
from helpers import oracles
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_less
from scipy.special import beta as B
from sklearn.datasets import make_blobs

import minilib as ml
from minilib import models
from minilib.samples import CoalitionSample, cost_of_orders, draw_orders, draw_subsets
from minilib.semivalues import estimate_banzhaf

EEC_GAME = ml.games.voting([4, 4, 4, 2, 2, 1], 12)
estimate_beta_from_permutations = partial(ml.beta_shapley, sampling="permutations")


def assert_within_four_stderr(result, expected):
    assert_array_less(np.abs(result.values - expected), 4 * result.stderr)


@pytest.mark.parametrize(("alpha", "beta"), [(16, 1), (1, 4), (2.5, 2.5)])
def test_beta_shapley_converges_to_definition(alpha, beta):
    game = ml.games.random_game(6, seed=0)
    expected = oracles.compute_semivalue(
        game, lambda s: B(s + beta, 5 - s + alpha) / B(alpha, beta)
    )
    result = estimate_beta_from_permutations(game, 200_000, alpha, beta, seed=0)
    assert_within_four_stderr(result, expected)
    assert result.stderr.max() < 0.03
    assert_allclose(ml.beta_shapley(game, 2**6, alpha, beta).values, expected)


def test_beta_shapley_with_uniform_weights_equals_permutation_shapley():
    expected = ml.permutation_shapley(EEC_GAME, 500, seed=0).values
    actual = estimate_beta_from_permutations(EEC_GAME, 500, 1, 1, seed=0).values
    assert_allclose(actual, expected)


def test_beta_shapley_equals_estimate_from_stored_sample():
    sample = draw_orders(EEC_GAME, 500, seed=0)
    expected = ml.permutation.estimate(sample, ml.weights.beta(6, 16, 1)).values
    actual = estimate_beta_from_permutations(EEC_GAME, 500, seed=0).values
    assert_allclose(actual, expected)


def test_default_beta_shapley_equals_estimate_from_strata():
    game = ml.games.glove(6, 6)
    weights = ml.weights.beta(12, 16, 1)
    sample = ml.strata.draw_strata(game, 900, seed=0, weights=weights)
    expected = ml.stratified.estimate(sample, weights).values
    assert_allclose(ml.beta_shapley(game, 900, seed=0).values, expected)


@pytest.mark.parametrize("budget", [11, 19])
def test_beta_shapley_uses_permutations_below_minimum_budget_of_strata(budget):
    game = ml.games.random_game(10, seed=0)
    expected = estimate_beta_from_permutations(game, budget, seed=0).values
    assert_allclose(ml.beta_shapley(game, budget, seed=0).values, expected)


@pytest.mark.parametrize(("alpha", "beta"), [(16, 1), (1, 4)])
def test_default_beta_shapley_is_unbiased_with_nominal_coverage(alpha, beta):
    game = ml.games.airport(np.arange(1, 15) ** 2) + 5 * ml.games.random_game(14, 0)
    expected = ml.exact_semivalue(game, ml.weights.beta(14, alpha, beta)).values
    runs = [ml.beta_shapley(game, 800, alpha, beta, seed=seed) for seed in range(100)]
    mean = ml.Values(np.mean(runs, axis=0), np.std(runs, axis=0) / np.sqrt(100))
    assert_within_four_stderr(mean, expected)
    is_covered = [np.abs(run.values - expected) <= 1.96 * run.stderr for run in runs]
    assert 0.92 <= np.mean(is_covered) <= 0.98


@pytest.mark.parametrize(("alpha", "beta"), [(1e6, 1e-3), (1e-3, 1e6), (1e5, 1e5)])
def test_beta_shapley_spends_budget_with_weights_that_underflow(alpha, beta):
    result = ml.beta_shapley(ml.games.glove(100, 100), 2000, alpha, beta, seed=0)
    assert result.evaluations == 2000
    assert np.isfinite(result.values).all()


def test_beta_stderr_is_none_with_few_high_weight_draws():
    game = ml.Game(lambda S: np.sqrt(S @ np.arange(100)), 100)
    assert (
        estimate_beta_from_permutations(game, cost_of_orders(100, 50), seed=0).stderr
        is None
    )


@pytest.mark.parametrize(
    ("game", "alpha", "beta", "small_order_count", "large_order_count"),
    [
        (EEC_GAME, 16, 1, 100, 2000),
        (ml.games.unanimity(range(8), 10), 16, 1, 200, 5000),
        (ml.games.airport(np.arange(1, 7) ** 2), 1, 16, 20, 2000),
    ],
)
def test_beta_stderr_is_none_or_has_nominal_coverage(
    game, alpha, beta, small_order_count, large_order_count
):
    n = game.n_players
    expected = ml.exact_semivalue(game, ml.weights.beta(n, alpha, beta)).values

    def collect_runs_with_stderr(order_count, run_count):
        budget = cost_of_orders(n, order_count)
        runs = (
            estimate_beta_from_permutations(game, budget, alpha, beta, seed=seed)
            for seed in range(run_count)
        )
        return [run for run in runs if run.stderr is not None]

    assert not collect_runs_with_stderr(small_order_count, 300)
    runs = collect_runs_with_stderr(large_order_count, 80)
    assert len(runs) > 60
    is_covered = [np.abs(run.values - expected) <= 1.96 * run.stderr for run in runs]
    assert 0.90 <= np.array(is_covered)[:, expected > 0].mean() <= 0.98


@pytest.mark.parametrize("p", [0.5, 0.2, 0.9])
def test_banzhaf_converges_to_definition(p):
    game = ml.games.random_game(6, seed=0)
    expected = oracles.compute_semivalue(game, lambda s: p**s * (1 - p) ** (5 - s))
    result = ml.msr_banzhaf(game, 100_000, p, seed=0)
    assert_within_four_stderr(result, expected)
    assert result.stderr.max() < 0.02


def test_banzhaf_estimate_from_all_coalitions_is_exact():
    coalitions = ml.exact.all_coalitions(6)
    sample = CoalitionSample(coalitions, EEC_GAME(coalitions), 0, 1, EEC_GAME.names)
    swing_counts = 32 * estimate_banzhaf(sample).values
    assert_allclose(swing_counts, [10, 10, 10, 6, 6, 0], atol=1e-12)


@given(st.integers(1, 7), st.integers(0, 99))
def test_banzhaf_estimate_is_a_difference_of_means(n, seed):
    game = ml.games.random_game(n, seed)
    sample = draw_subsets(game, 100, seed=seed)
    expected = [
        sample.worths[is_member].mean() - sample.worths[~is_member].mean()
        for is_member in sample.coalitions.T
    ]
    assert_allclose(estimate_banzhaf(sample).values, expected)
    assert_allclose(ml.msr_banzhaf(game, 100, seed=seed).values, expected)


def test_banzhaf_rejects_player_in_every_subset_or_in_none():
    coalitions = np.array([[1, 1, 0], [1, 0, 0]], bool)
    game = ml.games.additive([1, 2, 3], ["always", "once", "never"])
    sample = CoalitionSample(coalitions, game(coalitions), 0, 6, game.names)
    with pytest.raises(ValueError, match=r"budget .* value always, never: .* p closer"):
        estimate_banzhaf(sample)


@pytest.mark.parametrize("p", [0.001, 0.999])
def test_banzhaf_rejects_insufficient_budget_before_any_evaluation(p):
    game, evaluated = oracles.record_coalitions(ml.games.additive(np.ones(100)))
    with pytest.raises(ValueError, match=f"budget=1000 is too small for p={p}"):
        ml.msr_banzhaf(game, 1000, p)
    assert len(evaluated) == 0


def test_banzhaf_with_two_subsets_gives_no_stderr():
    coalitions = np.eye(2, dtype=bool)
    game = ml.games.additive([1, 3])
    sample = CoalitionSample(coalitions, game(coalitions), 0, 4, game.names)
    result = estimate_banzhaf(sample)
    assert_allclose(result.values, [-2, 2])
    assert result.stderr is None


def test_banzhaf_samples_small_game_instead_of_enumerating():
    result = ml.msr_banzhaf(ml.examples.trio(), 200, seed=0)
    assert result.evaluations == 200
    assert (result.stderr > 0.5).all()


def test_banzhaf_stderr_is_none_for_constant_sampled_worths():
    constant_game = ml.Game(lambda S: np.full(len(S), 0.1), 20)
    game = ml.games.unanimity(range(20), 20) + constant_game
    assert ml.msr_banzhaf(game, 500, seed=0).stderr is None


def test_banzhaf_stderr_is_positive_when_one_player_determines_the_worth():
    game = ml.games.unanimity([0], 5)
    assert ml.msr_banzhaf(game, 500, seed=0).stderr.min() > 1e-3


@pytest.mark.parametrize(("p", "budget"), [(0.5, 100), (0.5, 2000), (0.8, 300)])
def test_banzhaf_intervals_have_nominal_coverage(p, budget):
    expected = ml.exact_semivalue(EEC_GAME, ml.weights.banzhaf(6, p)).values
    runs = [ml.msr_banzhaf(EEC_GAME, budget, p, seed=seed) for seed in range(300)]
    is_covered = [np.abs(run.values - expected) <= 1.96 * run.stderr for run in runs]
    assert 0.90 <= np.mean(is_covered) <= 0.98


def test_invalid_parameters_are_rejected_before_any_evaluation():
    game, evaluated = oracles.record_coalitions(EEC_GAME)
    for p in (0, 1, np.nan):
        with pytest.raises(ValueError, match="p must lie strictly between 0 and 1"):
            ml.msr_banzhaf(game, 100, p)
    with pytest.raises(ValueError, match="alpha and beta must be positive"):
        ml.beta_shapley(game, 100, alpha=0)
    with pytest.raises(ValueError, match="sampling must be .*, not 'orders'"):
        ml.beta_shapley(game, 100, sampling="orders")
    assert not evaluated


@pytest.mark.parametrize(("n", "class_count"), [(8, 2), (9, 3)])
def test_data_values_converge_to_brute_force(n, class_count):
    X, y = make_blobs(n + 40, centers=class_count, cluster_std=4, random_state=0)
    assert len(set(y[:n])) == class_count
    game = ml.DataGame(models.paper_knn(), X[:n], y[:n], X[n:], y[n:])
    shapley = oracles.compute_semivalue(game, lambda s: B(s + 1, n - s))
    beta = oracles.compute_semivalue(game, lambda s: B(s + 1, n + 15 - s) / B(16, 1))
    banzhaf = oracles.compute_semivalue(game, lambda s: 2.0 ** (1 - n))

    assert_within_four_stderr(ml.permutation_shapley(game, 30_000, seed=0), shapley)
    assert_within_four_stderr(
        estimate_beta_from_permutations(game, 30_000, seed=0), beta
    )
    assert_allclose(ml.beta_shapley(game, 30_000, seed=0).values, beta, atol=1e-12)
    assert_within_four_stderr(ml.msr_banzhaf(game, 30_000, seed=0), banzhaf)
    runs = np.array([ml.stratified_shapley(game, 60, seed=seed) for seed in range(200)])
    mean = ml.Values(runs.mean(axis=0), stderr=runs.std(axis=0) / np.sqrt(200))
    assert_within_four_stderr(mean, shapley)
