"""Class-wise Banzhaf values against a brute-force oracle with its own classifier."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from helpers import oracles
from helpers.classwise_games import (
    BINARY_LABELS,
    LABEL_PAIRS,
    TERNARY_LABELS,
    NearestNeighbourOracle,
    build_game,
    generate_data,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import minilib as ml
from minilib.class_banzhaf import estimate


def compute_brute_force_values(X, y, X_val, y_val):
    """Return the Banzhaf value within each class, averaged over every context."""
    oracle = NearestNeighbourOracle(X, y, X_val, y_val)

    def compute_conditional_value(i, context):
        subsets = oracles.iter_subsets(set(np.flatnonzero(y == y[i])) - {i})
        return np.mean([oracle.compute_marginal(i, S | context) for S in subsets])

    values = []
    for i, label in enumerate(y):
        contexts = oracles.iter_subsets(np.flatnonzero(y != label))
        values.append(np.mean([compute_conditional_value(i, C) for C in contexts]))
    return values


@pytest.mark.parametrize("labels", [BINARY_LABELS, TERNARY_LABELS])
def test_exact_and_sampled_values_match_brute_force(labels):
    game = build_game(*generate_data(labels))
    expected = compute_brute_force_values(*generate_data(labels))
    exact = ml.cs_banzhaf(game)
    sampled = ml.cs_banzhaf(game, 20_000, seed=0)
    assert_allclose(exact, expected, atol=1e-12)
    assert exact.stderr is None
    assert exact.evaluations == 2 ** len(labels)
    assert (np.abs(sampled.values - expected) < 4 * sampled.stderr).all()
    assert sampled.stderr.max() < 0.003


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 2), max_size=3))
def test_exact_values_match_brute_force_for_any_labels(extra_labels):
    data = generate_data([0, 1, *extra_labels])
    assert_allclose(
        ml.cs_banzhaf(build_game(*data)), compute_brute_force_values(*data), atol=1e-12
    )


def test_estimate_is_unbiased_and_intervals_have_nominal_coverage():
    game = build_game(*generate_data(TERNARY_LABELS))
    exact = ml.cs_banzhaf(game).values
    runs = [ml.cs_banzhaf(game, 100, seed=seed) for seed in range(200)]
    errors = np.array([run.values - exact for run in runs])
    assert (np.abs(errors.mean(axis=0)) < 4 * errors.std(axis=0) / 200**0.5).all()
    assert 0.93 < np.mean(np.abs(errors) < [1.96 * run.stderr for run in runs]) < 0.98


def test_block_size_changes_neither_values_nor_evaluation_count(monkeypatch):
    game = build_game(*generate_data(TERNARY_LABELS))
    expected = ml.cs_banzhaf(game, 101, seed=0)
    block_lengths = []
    original_class_scores = game.class_scores

    def record_class_scores(S):
        block_lengths.append(len(S))
        return original_class_scores(S)

    monkeypatch.setattr("minilib._utils.batching.MAX_BATCH_CELLS", 90)
    monkeypatch.setattr(game, "class_scores", record_class_scores)
    actual = ml.cs_banzhaf(game, 101, seed=0)
    assert sum(block_lengths) == actual.evaluations == 101
    assert max(block_lengths) == 10
    assert_allclose(actual, expected)
    assert_allclose(actual.stderr, expected.stderr, rtol=0.02)


def test_stored_sample_gives_the_same_values():
    game = build_game(*generate_data(TERNARY_LABELS))
    sample = ml.tasks.draw_class_subsets(game, 202, seed=0)
    for count in (200, 80):
        expected = ml.cs_banzhaf(game, count, seed=0)
        assert_allclose(estimate(sample.head(count)).to_frame(), expected.to_frame())


def test_two_subsets_give_finite_values_and_no_standard_error():
    values = ml.cs_banzhaf(build_game(*generate_data(BINARY_LABELS)), 2, seed=0)
    assert np.isfinite(values).all()
    assert values.stderr is None


@pytest.mark.parametrize("labels", LABEL_PAIRS)
def test_values_are_independent_of_label_type(labels):
    X, y, X_val, y_val = generate_data(BINARY_LABELS)
    renamed = build_game(X, np.array(labels)[y], X_val, np.array(labels)[y_val])
    assert_array_equal(
        ml.cs_banzhaf(renamed, 50, seed=0),
        ml.cs_banzhaf(build_game(X, y, X_val, y_val), 50, seed=0),
    )


def test_frames_nans_sparse_matrices_and_workers_give_the_same_values():
    X, y, X_val, y_val = generate_data(BINARY_LABELS)
    frame = pd.DataFrame(X, list("hgfedcba"), ["u", "v"])
    reordered_val = pd.DataFrame(X_val, columns=["u", "v"])[["v", "u"]]
    with_nans = [np.column_stack([A, np.full(len(A), np.nan)]) for A in (X, X_val)]
    imputing_model = make_pipeline(
        SimpleImputer(keep_empty_features=True), KNeighborsClassifier(1)
    )
    games = [
        build_game(frame, y, reordered_val, y_val),
        build_game(sparse.csr_array(X), y, sparse.csr_array(X_val), y_val),
        build_game(X, y, X_val, y_val, n_jobs=2),
        ml.DataGame(imputing_model, with_nans[0], y, with_nans[1], y_val, empty=0.0),
    ]
    global_state = np.random.get_state()[1].copy()  # noqa: NPY002
    expected = ml.cs_banzhaf(build_game(X, y, X_val, y_val), 30, seed=0)
    for game in games:
        assert_allclose(ml.cs_banzhaf(game, 30, seed=0), expected)
    assert list(ml.cs_banzhaf(games[0], 30).names) == list("hgfedcba")
    assert_array_equal(np.random.get_state()[1], global_state)  # noqa: NPY002


def test_absent_and_singleton_classes_match_brute_force():
    data = generate_data((0, 0, 1, 2, 2, 0), val_labels=(0, 1, 3))
    game = build_game(*data)
    expected = compute_brute_force_values(*data)
    sampled = ml.cs_banzhaf(game, 5_000, seed=0)
    assert_allclose(ml.cs_banzhaf(game), expected, atol=1e-12)
    assert_allclose(sampled, expected, atol=0.01)
    assert sampled[2] > 0
    assert sampled[3] == sampled[4] == 0
    assert sampled.stderr is None


def test_memory_does_not_grow_with_the_budget(monkeypatch):
    game = build_game(*generate_data([0, 1] * 2_500))
    peak_bytes = []
    monkeypatch.setattr("minilib._utils.batching.MAX_BATCH_CELLS", 100_000)
    ml.cs_banzhaf(game, 2)
    for budget in (100, 1_000):
        tracemalloc.start()
        assert np.isfinite(ml.cs_banzhaf(game, budget, seed=0)).all()
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peak_bytes[1] < 1.5 * peak_bytes[0]


def test_invalid_arguments_raise_with_the_parameter_name():
    game = build_game(*generate_data([0, 1] * 20))
    with pytest.raises(ValueError, match="2\\^40.*Give a budget"):
        ml.cs_banzhaf(game)
    for budget, error in [(1, ValueError), (2.5, TypeError)]:
        with pytest.raises(error, match="budget"):
            ml.cs_banzhaf(game, budget)
    with pytest.raises(TypeError, match="data_game"):
        ml.cs_banzhaf(ml.examples.trio(), 100)
    with pytest.raises(ValueError, match="regressor"):
        ml.cs_banzhaf(
            ml.DataGame(LinearRegression(), *generate_data(BINARY_LABELS)), 100
        )
    with pytest.raises(ValueError, match="draw_class_subsets"):
        estimate(ml.samples.draw_subsets(game, 10))
