"""The stratified estimator and its standard errors."""

from math import comb

import numpy as np
import pytest
from helpers import oracles
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import minilib as ml
from minilib.strata import draw_strata
from minilib.stratified import estimate


@given(
    st.integers(1, 7),
    st.floats(0.5, 16),
    st.sampled_from([0, 1000]),
    st.integers(0, 99),
)
def test_full_budget_is_exact_and_evaluates_each_coalition_once(
    n, alpha, extra_budget, seed
):
    game = ml.games.random_game(n, seed)
    recording_game, evaluated = oracles.record_coalitions(game)
    sample = draw_strata(recording_game, 2**n + extra_budget)
    assert len(evaluated) == len(set(evaluated)) == sample.evaluations == 2**n

    shapley = oracles.compute_semivalue(game, lambda s: 1 / (n * comb(n - 1, s)))
    assert_allclose(estimate(sample).values, shapley, atol=1e-12)
    assert estimate(sample).stderr is None

    weights = ml.weights.beta(n, alpha, 2)
    semivalue = oracles.compute_semivalue(game, lambda s: weights[s] / comb(n - 1, s))
    assert_allclose(estimate(sample, weights).values, semivalue, atol=1e-12)


@given(st.integers(2, 12), st.integers(0, 2000))
def test_estimate_is_efficient_and_uses_the_whole_budget(n, extra_budget):
    game = ml.games.random_game(n, seed=extra_budget)
    budget = 2 * n + extra_budget
    recording_game, evaluated = oracles.record_coalitions(game)
    result = ml.stratified_shapley(recording_game, budget, seed=0)
    empty, full = game.ends()
    assert result.values.sum() == pytest.approx(full - empty)
    assert result.evaluations == len(evaluated) == min(budget, 2**n)


@pytest.mark.parametrize(
    ("n", "budget", "has_pilot"), [(5, 10, False), (7, 60, False), (10, 800, True)]
)
def test_estimate_is_unbiased_with_and_without_pilot(n, budget, has_pilot):
    game = ml.games.unanimity([0, 1, 2], n) + 0.1 * ml.games.random_game(n, seed=0)
    samples = [draw_strata(game, budget, seed) for seed in range(300)]
    assert (samples[0].pilot > 0) == has_pilot
    for weights in (ml.weights.shapley(n), ml.weights.banzhaf(n, 0.3)):
        runs = np.array([estimate(sample, weights) for sample in samples])
        bias = runs.mean(axis=0) - ml.exact_semivalue(game, weights).values
        assert (np.abs(bias) < 4 * runs.std(axis=0) / np.sqrt(300)).all()


def test_streamed_estimate_equals_estimate_from_stored_sample():
    game = ml.games.glove(8, 12)
    expected = estimate(draw_strata(game, 3000, seed=0))
    actual = ml.stratified_shapley(game, 3000, seed=0)
    assert_allclose(actual.values, expected.values)
    assert_allclose(actual.stderr, expected.stderr)
    assert actual.evaluations == expected.evaluations == 3000


def test_estimate_is_exact_when_worth_depends_only_on_size():
    game = ml.Game(lambda S: S.sum(axis=1) ** 3 / 7, 30)
    result = ml.stratified_shapley(game, 1000, seed=0)
    assert_allclose(result.values, 900 / 7)
    assert result.stderr is None


@pytest.mark.parametrize("budget", [300, 1500])
def test_intervals_have_nominal_coverage(budget):
    game = ml.games.airport(np.arange(1, 13) ** 2)
    samples = [draw_strata(game, budget, seed) for seed in range(100)]
    for weights in (ml.weights.shapley(12), ml.weights.beta(12, 2, 1)):
        expected = ml.exact_semivalue(game, weights).values
        runs = [estimate(sample, weights) for sample in samples]
        runs = [run for run in runs if run.stderr is not None]
        assert len(runs) > 80
        is_covered = [abs(run.values - expected) <= 1.96 * run.stderr for run in runs]
        assert 0.90 <= np.mean(is_covered) <= 0.98


def test_incomplete_sample_is_rejected():
    sample = draw_strata(ml.games.glove(5, 5), 200, seed=0)
    with pytest.raises(ValueError, match="sample lacks coalitions of size"):
        estimate(sample.head(100))
