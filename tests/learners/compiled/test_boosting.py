"""The boosting learner matches scikit-learn, up to its variation across seeds."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.compiled_learners import (
    EDGE_CASES,
    assert_data_game_matches_sklearn,
    build_edge_case,
    build_prefix_masks,
    compute_count_errors,
    load_problem,
    score_with_sklearn,
)
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier

from minilib.learners.compiled.boosting import build_learner

PAPER_MODEL = GradientBoostingClassifier(
    n_estimators=40, max_depth=2, min_samples_leaf=6
)
SMALL_MODEL = clone(PAPER_MODEL).set_params(n_estimators=8, learning_rate=0.5)


def keep_first_feature(problem):
    """Return ``problem`` with one feature, so that no two features can tie."""
    return replace(problem, X_train=problem.X_train[:, :1], X_val=problem.X_val[:, :1])


def assert_within_seed_range(model, problem, lengths):
    """Check that accuracy is within scikit-learn's range over three seeds.

    The range is extended on each side by its own width plus 1.5 percentage points.
    """
    order = np.random.default_rng(0).permutation(len(problem.y_train))
    seeded_models = [clone(model).set_params(random_state=seed) for seed in range(3)]
    expected = np.array(
        [
            [
                score_with_sklearn(seeded, problem, order[:length]).sum()
                for length in lengths
            ]
            for seeded in seeded_models
        ]
    )
    learner = build_learner(seeded_models[0], problem)
    correct_counts = learner.score_prefixes(order, np.array(lengths))
    actual = correct_counts.sum(axis=1)
    tolerance = np.ptp(expected, axis=0) + 3
    assert (expected.min(axis=0) - tolerance <= actual).all()
    assert (actual <= expected.max(axis=0) + tolerance).all()
    np.testing.assert_array_equal(
        learner.score_subsets(build_prefix_masks(order, lengths)), correct_counts
    )


@pytest.mark.parametrize("name", ["phoneme", "cpu", "covertype"])
def test_paper_model_matches_sklearn(name):
    lengths = [0, 1, 5, 13, 120] if name == "covertype" else [2, 3, 11, 12, 40, 120]
    assert_within_seed_range(PAPER_MODEL, load_problem(name, raw=True), lengths)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"max_depth": 1},
        {"max_depth": 4, "min_samples_leaf": 2},
        {"max_depth": None, "min_samples_leaf": 1},
        {"min_samples_leaf": 1, "min_samples_split": 25},
        {"min_samples_leaf": 0.11, "min_samples_split": 0.45},
        {"min_samples_leaf": 500},
        {"learning_rate": 0},
        {"learning_rate": 1, "n_estimators": 20},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["phoneme", "mnist_multi"])
def test_equals_sklearn_with_one_feature(name, parameters):
    problem = keep_first_feature(load_problem(name))
    y = np.minimum(problem.y_train, 2)
    y_val = np.minimum(problem.y_val, 2)
    problem = replace(problem, y_train=y, y_val=y_val)
    model = clone(SMALL_MODEL).set_params(**parameters)
    assert not compute_count_errors(
        build_learner, model, problem, [0, 1, 2, 15, 60, 120]
    ).any()


def test_deep_trees_match_sklearn():
    model = GradientBoostingClassifier(
        n_estimators=10, max_depth=5, min_samples_leaf=10
    )
    assert_within_seed_range(model, load_problem("diabetes", n=400), [100, 400])


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("kind", EDGE_CASES)
def test_edge_case_matches_sklearn(kind, scale):
    assert_within_seed_range(SMALL_MODEL, build_edge_case(kind, scale), [1, 30, 60])


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(("factor", "shift"), [(100, 1.7e9), (1e-7, 0)])
def test_equals_sklearn_on_values_equal_in_float32(factor, shift, scale):
    problem = load_problem("phoneme", scale=scale)
    X = problem.X_train[:, 3:4] * factor + shift
    X_val = problem.X_val[:, 3:4] * factor + shift
    problem = replace(problem, X_train=X, X_val=X_val)
    assert not compute_count_errors(
        build_learner, SMALL_MODEL, problem, [30, 120]
    ).any()


@pytest.mark.parametrize(
    "parameters",
    [
        {"subsample": 0.5},
        {"max_features": "sqrt"},
        {"loss": "exponential"},
        {"init": DummyClassifier()},
        {"n_iter_no_change": 3},
        {"max_leaf_nodes": 3},
        {"ccp_alpha": 0.01},
        {"min_impurity_decrease": 0.1},
        {"min_weight_fraction_leaf": 0.1},
    ],
    ids=str,
)
def test_unsupported_model_has_no_learner(parameters):
    assert (
        build_learner(GradientBoostingClassifier(**parameters), load_problem("cpu"))
        is None
    )


@pytest.mark.parametrize("scale", [False, True])
def test_data_game_uses_the_compiled_learner(scale):
    problem = keep_first_feature(load_problem("phoneme", 30, scale=scale))
    assert_data_game_matches_sklearn(SMALL_MODEL, problem, atol=1e-12)
