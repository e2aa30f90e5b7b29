"""The k-NN learner equals scikit-learn, and declines data on which ties matter."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.compiled_learners import (
    EDGE_CASES,
    assert_data_game_matches_sklearn,
    assert_prefix_scorer_is_resumable,
    build_edge_case,
    build_prefix_masks,
    compute_count_errors,
    load_problem,
)
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from minilib.learners.base import ClassificationProblem
from minilib.learners.compiled.knn import KNNLearner, ScaledKNNLearner, build_learner

LENGTHS = [0, 1, 2, 3, 4, 5, 6, 11, 30, 60]


@pytest.mark.parametrize(
    ("k", "scale"),
    [(1, False), (4, False), (200, False), (1, True), (4, True), (50, True)],
)
@pytest.mark.parametrize("name", ["cpu", "mnist_multi"])
def test_equals_sklearn(name, k, scale):
    problem = load_problem(name, scale=scale)
    errors = compute_count_errors(
        build_learner, KNeighborsClassifier(k), problem, [*LENGTHS, 120]
    )
    assert not errors.any()


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("kind", EDGE_CASES)
def test_edge_case_equals_sklearn(kind, scale):
    problem = build_edge_case(kind, scale)
    assert not compute_count_errors(
        build_learner, KNeighborsClassifier(), problem, LENGTHS
    ).any()


@pytest.mark.parametrize("scale", [False, True])
def test_large_feature_offset_does_not_change_scores(scale):
    problem = load_problem("diabetes", scale=scale)
    shifted = replace(
        problem, X_train=problem.X_train + 1.7e9, X_val=problem.X_val + 1.7e9
    )
    masks = np.random.default_rng(0).random((5, 120)) < 0.5
    learner_type = ScaledKNNLearner if scale else KNNLearner
    actual = learner_type(shifted, 5).score_subsets(masks)
    expected = learner_type(problem, 5).score_subsets(masks)
    np.testing.assert_array_equal(actual, expected)


@given(st.integers(0, 999), st.integers(1, 7), st.integers(2, 5), st.integers(1, 40))
def test_ties_go_to_the_earlier_row_and_the_lower_class(seed, k, n_classes, n):
    rng = np.random.default_rng(seed)
    X, X_val = rng.integers(3, size=(2, n, 2)).astype(float)
    y, y_val = rng.integers(n_classes, size=(2, n))
    order = rng.permutation(n)
    lengths = np.arange(1, n + 1)
    expected = np.zeros((n, n_classes), int)
    for length in lengths:
        for x, label in zip(X_val, y_val):
            rows = sorted(order[:length], key=lambda i: (sum((X[i] - x) ** 2), i))
            expected[length - 1, label] += np.bincount(y[rows[:k]]).argmax() == label
    problem = ClassificationProblem(X, y, X_val, y_val, n_classes, scale=False)
    learner = KNNLearner(problem, min(k, n))
    np.testing.assert_array_equal(learner.score_prefixes(order, lengths), expected)
    masks = build_prefix_masks(order, lengths)
    np.testing.assert_array_equal(learner.score_subsets(masks), expected)


class KNeighborsSubclass(KNeighborsClassifier):
    pass


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(weights="distance"),
        KNeighborsClassifier(p=1),
        KNeighborsClassifier(metric="cosine"),
        KNeighborsClassifier(metric_params={"w": np.arange(21.0)}),
        KNeighborsSubclass(),
    ],
)
def test_unsupported_model_has_no_learner(model):
    assert build_learner(model, load_problem("cpu")) is None


def test_model_with_unknown_parameter_has_no_learner():
    model = KNeighborsClassifier()
    parameters = model.get_params()
    model.get_params = lambda deep=True: parameters | {"unknown": None}
    assert build_learner(model, load_problem("cpu")) is None


def test_problem_above_the_distance_limit_has_no_learner():
    X = np.zeros((10_000, 1))
    y = np.arange(10_000) % 2
    problem = ClassificationProblem(X, y, X, y, 2, scale=False)
    assert build_learner(KNeighborsClassifier(), problem) is None


def test_prefix_scorer_is_resumable():
    learner = build_learner(KNeighborsClassifier(), load_problem("cpu"))
    assert_prefix_scorer_is_resumable(learner, row_count=120)


@pytest.mark.parametrize("scale", [False, True])
def test_data_game_uses_the_compiled_learner(scale):
    problem = load_problem("diabetes", 30, scale=scale)
    assert_data_game_matches_sklearn(KNeighborsClassifier(), problem, atol=1e-12)
