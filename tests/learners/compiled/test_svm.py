"""The SVM learner matches scikit-learn to within 2 of 200 validation predictions."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.compiled_learners import (
    EDGE_CASES,
    assert_data_game_matches_sklearn,
    assert_prefix_scorer_is_resumable,
    build_edge_case,
    compute_count_errors,
    load_problem,
)
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC, NuSVC

from minilib.learners.base import ClassificationProblem
from minilib.learners.compiled.svm import (
    _compute_kernel,
    _find_last_argmax,
    build_learner,
)

LENGTHS = [0, 1, 2, 3, 4, 6, 8, 12, 20, 40, 60]


def assert_errors_are_small(errors):
    assert errors.max() <= 2
    assert errors.mean() <= 0.3


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("name", ["cpu", "phoneme", "covertype", "mnist_multi"])
def test_default_model_matches_sklearn(name, scale):
    problem = load_problem(name, scale=scale)
    assert_errors_are_small(
        compute_count_errors(build_learner, SVC(), problem, [*LENGTHS, 120])
    )


@pytest.mark.parametrize(
    "model",
    [
        SVC(C=1000),
        SVC(C=0.01),
        SVC(gamma="auto"),
        SVC(gamma=1e-4),
        SVC(C=10, gamma=0.3, tol=1e-6),
        SVC(shrinking=False, decision_function_shape="ovo"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("name", ["phoneme", "covertype"])
def test_non_default_parameters_match_sklearn(name, model):
    assert_errors_are_small(
        compute_count_errors(build_learner, model, load_problem(name), [*LENGTHS, 120])
    )


@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_unscaled_features_match_sklearn(gamma):
    problem = load_problem("cpu", raw=True)
    assert_errors_are_small(
        compute_count_errors(build_learner, SVC(gamma=gamma), problem, [*LENGTHS, 120])
    )


@pytest.mark.parametrize("seed", range(4))
def test_matches_sklearn_when_the_intercept_dominates_a_narrow_kernel(seed):
    model = SVC(C=10, gamma=10)
    problem = load_problem("covertype")
    assert_errors_are_small(
        compute_count_errors(build_learner, model, problem, LENGTHS, seed)
    )


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("kind", EDGE_CASES)
def test_edge_case_matches_sklearn(kind, scale):
    assert_errors_are_small(
        compute_count_errors(
            build_learner, SVC(), build_edge_case(kind, scale), LENGTHS
        )
    )


@pytest.mark.parametrize("scale", [False, True])
def test_duplicate_rows_with_different_labels_match_sklearn(scale):
    problem = build_edge_case("duplicates", scale)
    y = problem.y_train.copy()
    y[::6] = 1 - y[::6]
    assert_errors_are_small(
        compute_count_errors(build_learner, SVC(), replace(problem, y_train=y), LENGTHS)
    )


@pytest.mark.parametrize("scale", [False, True])
def test_identical_rows_match_sklearn(scale):
    problem = load_problem("diabetes", scale=scale)
    problem = replace(problem, X_train=np.ones_like(problem.X_train))
    # With classes of equal size, every decision would be an exact tie.
    assert_errors_are_small(
        compute_count_errors(build_learner, SVC(), problem, [1, 3, 5, 9, 21, 61])
    )


def test_prefix_scorer_is_resumable():
    learner = build_learner(SVC(), load_problem("phoneme"))
    assert_prefix_scorer_is_resumable(learner, row_count=120)


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_find_last_argmax_returns_the_last_maximum(numbers):
    values = np.array(numbers * 2) + 0.0  # the solver never passes a negative zero
    assert _find_last_argmax(values) == np.flatnonzero(values == values.max())[-1]


def test_kernel_equals_the_exponential():
    distances = np.append(0, np.geomspace(1e-12, 1e300, 10_000))
    kernel = np.empty_like(distances)
    _compute_kernel(distances, 0.5, kernel)
    np.testing.assert_allclose(kernel, np.exp(-0.5 * distances), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "model",
    [
        SVC(kernel="linear"),
        SVC(class_weight="balanced"),
        SVC(break_ties=True),
        SVC(max_iter=10),
        SVC(tol=0.1),
        SVC(C=np.inf),
        NuSVC(),
    ],
    ids=repr,
)
def test_unsupported_model_has_no_learner(model):
    assert build_learner(model, load_problem("cpu")) is None


def test_problem_above_the_distance_limit_has_no_learner():
    X = np.zeros((10_000, 1))
    y = np.arange(10_000) % 2
    assert (
        build_learner(SVC(), ClassificationProblem(X, y, X[:10], y[:10], 2, False))
        is None
    )


@pytest.mark.parametrize("scale", [False, True])
def test_data_game_uses_the_compiled_learner(scale):
    problem = load_problem("diabetes", 30, scale=scale)
    assert_data_game_matches_sklearn(SVC(), problem, atol=0.011)
