"""Properties that every sampled semivalue estimator has, on any game."""

import tracemalloc
from functools import partial
from math import comb

import numpy as np
import pytest
from helpers import oracles
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier

import minilib as ml
from minilib._utils import batching, progress

METHODS = {
    "permutation": ml.permutation_shapley,
    "antithetic": partial(ml.permutation_shapley, antithetic=True),
    "beta": ml.beta_shapley,
    "beta_permutations": partial(ml.beta_shapley, sampling="permutations"),
    "banzhaf": ml.msr_banzhaf,
    "stratified": ml.stratified_shapley,
}


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(batching, "MAX_BATCH_CELLS", 40)


@pytest.mark.parametrize(
    ("n", "budget"), [(1, 50), (2, 50), (9, 61), (9, 500), (4, 1e3)]
)
def test_evaluation_count_is_exact_and_within_budget(method, n, budget, small_blocks):
    game, evaluated = oracles.record_coalitions(ml.games.random_game(n, seed=0))
    result = method(game, budget, seed=0)
    assert result.evaluations == len(evaluated) <= budget
    assert np.isfinite(result.values).all()
    assert len(result) == n


def test_result_is_independent_of_block_size(method, monkeypatch):
    game = ml.games.random_game(12, seed=0)
    expected = method(game, 1500, seed=0)
    monkeypatch.setattr(batching, "MAX_BATCH_CELLS", 600)
    actual = method(game, 1500, seed=0)
    assert_allclose(actual.values, expected.values, atol=1e-12)
    assert actual.stderr == pytest.approx(expected.stderr, rel=0.02)


def test_additive_game_gives_its_weights_at_any_scale(method):
    weights = np.arange(1.0, 13)
    result = method(ml.games.additive(weights), 40_000, seed=0)
    assert_allclose(result.values, weights, rtol=0.2)
    scaled = method(ml.games.additive(weights * 1e-6), 40_000, seed=0)
    assert_allclose(scaled.values, result.values * 1e-6, rtol=1e-9)


def test_values_and_stderr_are_shift_invariant_and_scale_equivariant(method):
    game = ml.games.random_game(12, seed=0)
    original = method(game, 3000, seed=0)
    transformed = method(ml.Game(lambda S: 1e-6 * game(S) + 1, 12), 3000, seed=0)
    assert_allclose(transformed.values * 1e6, original.values, atol=1e-7)
    assert_allclose(transformed.stderr * 1e6, original.stderr, rtol=1e-6)


def test_estimate_converges_with_three_way_interaction(method):
    game = ml.games.unanimity([0, 2, 3], 7) + 0.2 * ml.games.random_game(7, seed=0)
    weights = {
        ml.beta_shapley: ml.weights.beta(7, 16, 1),
        METHODS["beta_permutations"]: ml.weights.beta(7, 16, 1),
        ml.msr_banzhaf: ml.weights.banzhaf(7),
    }.get(method, ml.weights.shapley(7))
    expected = oracles.compute_semivalue(game, lambda s: weights[s] / comb(6, s))
    assert_allclose(method(game, 300_000, seed=0).values, expected, atol=0.012)


@pytest.mark.parametrize("n", [1100, 5000])
def test_thousands_of_players_cause_no_overflow(method, n):
    game = ml.Game(lambda S: np.count_nonzero(S, axis=1), n)
    assert np.isfinite(method(game, 2 * n + 100, seed=0).values).all()


def test_estimate_is_bounded_at_two_evaluations_per_player(method):
    result = method(ml.games.additive(np.ones(30)), 60, seed=0)
    assert np.abs(result.values).max() < 30


def test_invalid_budget_is_rejected_before_any_evaluation(method):
    game, evaluated = oracles.record_coalitions(ml.games.glove(5, 5))
    with pytest.raises(ValueError, match=r"budget must be at least \d+"):
        method(game, 3)
    for budget in (100.5, None, "100"):
        with pytest.raises(TypeError, match="budget must be an integer"):
            method(game, budget)
    assert not evaluated


def test_invalid_worths_are_rejected(method):
    game = ml.Game(lambda S: np.where(S.sum(axis=1) == 2, np.nan, 1), 3, list("abc"))
    with pytest.raises(ValueError, match=r"nan for coalition \{[abc], [abc]\}"):
        method(game, 100, seed=0)
    with pytest.raises(ValueError, match="shape"):
        method(ml.Game(lambda S: S, 3), 100)


def test_column_vector_of_worths_is_accepted(method):
    game = ml.Game(lambda S: S.sum(axis=1, keepdims=True), 3, list("abc"))
    assert list(method(game, 100, seed=0).names) == list("abc")


def test_seed_determines_result_without_changing_global_random_state(method):
    game = ml.games.random_game(10, seed=0)
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    values = method(game, 200, seed=1).values
    assert_array_equal(method(game, 200, seed=1).values, values)
    assert not np.allclose(method(game, 200, seed=2).values, values)
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_result_is_independent_of_n_jobs():
    data = ml.examples.dozen()
    serial_game = ml.DataGame(DecisionTreeClassifier(), *data, n_jobs=1)
    parallel_game = ml.DataGame(DecisionTreeClassifier(), *data, n_jobs=2)
    for method in (ml.permutation_shapley, ml.stratified_shapley):
        expected = method(serial_game, 24, seed=0).values
        assert_array_equal(method(parallel_game, 24, seed=0).values, expected)


def test_game_is_usable_after_keyboard_interrupt(method, small_blocks):
    call_count = 0

    def compute_worths(S):
        nonlocal call_count
        call_count += 1
        if call_count == 4:
            raise KeyboardInterrupt
        return S.sum(axis=1)

    game = ml.Game(compute_worths, 8)
    with pytest.raises(KeyboardInterrupt):
        method(game, 1000, seed=0)
    assert call_count == 4
    assert progress._active_callback.get() is None
    assert_allclose(method(game, 20_000, seed=0).values, 1, atol=0.2)


def test_peak_memory_does_not_grow_with_budget_times_players(method, monkeypatch):
    monkeypatch.setattr(batching, "MAX_BATCH_CELLS", 2**11)
    reuses_samples = method in (ml.msr_banzhaf, ml.stratified_shapley, ml.beta_shapley)
    n = 300 if reuses_samples else 30
    game = ml.Game(lambda S: S[:, 0] & S[:, 1], n)
    method(game, 2 * n, seed=0)  # so that no import is measured
    peak_bytes = []
    for budget in (3_000, 15_000):
        tracemalloc.start()
        method(game, budget, seed=0)
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peak_bytes[1] - peak_bytes[0] < 100_000
