"""CS-Shapley against a brute-force oracle with its own classifier."""

from math import comb, prod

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
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LinearRegression

import minilib as ml
from minilib.classwise import conditional_game, cost_of_rounds, draw_rounds, estimate
from minilib.learners.sklearn_learner import SklearnLearner


def compute_context_probability(context, y, label, contexts):
    if contexts == "subsets":
        return 0.5 ** np.sum(y != label)
    counts = [(sum(y == c), sum(y[list(context)] == c)) for c in set(y) - {label}]
    return prod(1 / (n * comb(n, s)) if s else 0 for n, s in counts)


def compute_brute_force_values(X, y, X_val, y_val, contexts="subsets", normalize=False):
    oracle = NearestNeighbourOracle(X, y, X_val, y_val)
    values = np.zeros(len(y))
    for i, label in enumerate(y):
        other_members = set(np.flatnonzero(y == label)) - {i}
        k = len(other_members)
        for context in oracles.iter_subsets(np.flatnonzero(y != label)):
            probability = compute_context_probability(context, y, label, contexts)
            for S in oracles.iter_subsets(other_members):
                weight = probability / ((k + 1) * comb(k, len(S)))
                values[i] += weight * oracle.compute_marginal(i, S | context)
    if normalize:
        for label in set(y):
            in_class, _ = oracle.compute_accuracies(frozenset(range(len(y))), label)
            values[y == label] *= in_class / (values[y == label].sum() or 1)
    return values


@pytest.mark.parametrize("labels", [BINARY_LABELS, TERNARY_LABELS])
@pytest.mark.parametrize("contexts", ["subsets", "sizes"])
@pytest.mark.parametrize("normalize", [False, True])
def test_exact_and_sampled_values_match_brute_force(labels, contexts, normalize):
    game = build_game(*generate_data(labels))
    expected = compute_brute_force_values(*generate_data(labels), contexts, normalize)
    assert_allclose(
        ml.cs_shapley(game, None, contexts, normalize), expected, atol=1e-14
    )
    budget = cost_of_rounds(game, 1500)
    sampled = ml.cs_shapley(game, budget, contexts, normalize, seed=0)
    assert (np.abs(sampled.values - expected) <= 4 * sampled.stderr + 1e-14).all()
    assert sampled.stderr.max() < 0.006


@pytest.mark.parametrize("normalize", [False, True])
def test_intervals_have_nominal_coverage(normalize):
    game = build_game(*generate_data(TERNARY_LABELS))
    exact = ml.cs_shapley(game, normalize=normalize).values
    runs = [
        ml.cs_shapley(game, cost_of_rounds(game, 50), normalize=normalize, seed=seed)
        for seed in range(60)
    ]
    is_covered = [np.abs(run.values - exact) <= 1.96 * run.stderr for run in runs]
    assert 0.90 <= np.mean(is_covered) <= 0.98


def test_value_is_the_mean_shapley_value_of_the_conditional_games():
    X, y, X_val, y_val = generate_data(BINARY_LABELS)
    game = build_game(X, y + 3, X_val, y_val + 3)
    contexts = [np.isin(range(8), list(S)) for S in oracles.iter_subsets([1, 4, 6])]
    values = [ml.exact_shapley(conditional_game(game, 3, S)) for S in contexts]
    assert list(values[0].names) == [0, 2, 3, 5, 7]
    assert_allclose(np.mean(values, axis=0), ml.cs_shapley(game).values[y == 0])
    with pytest.raises(ValueError, match="context must be .* False for those with"):
        conditional_game(game, 4, contexts[-1])
    with pytest.raises(ValueError, match="label must be that of a training point"):
        conditional_game(game, 0, contexts[-1])


@pytest.mark.parametrize("truncate", [None, 0.2])
def test_evaluations_equal_the_fit_count_and_respect_the_budget(truncate, monkeypatch):
    game = build_game(*generate_data(TERNARY_LABELS), fast=False)
    calls = []
    original_score = SklearnLearner.score_rows

    def record_score(*arguments):
        calls.append(arguments)
        return original_score(*arguments)

    monkeypatch.setattr(SklearnLearner, "score_rows", record_score)
    # These contexts are never empty, so that every evaluation is a fit.
    values = ml.cs_shapley(game, 100, "sizes", truncate=truncate, seed=0)
    assert values.evaluations == len(calls) <= 97
    assert (len(calls) == 97) == (truncate is None)


def test_truncation_stops_within_tolerance_of_the_class_utility():
    game = build_game(*generate_data((*BINARY_LABELS, 2)))
    complete = draw_rounds(game, 2000, seed=0)
    truncated = draw_rounds(game, 2000, truncate=0.1, seed=0)
    assert (
        (truncated.marginals == 0) | np.isclose(truncated.marginals, complete.marginals)
    ).all()
    assert truncated.evaluations < complete.evaluations
    # Where the context alone never predicts a class, its marginals sum to its utility.
    totals = [s.marginals[:, s.classes == 0].sum(axis=1) for s in (truncated, complete)]
    assert_allclose(*totals, rtol=0.1 + 1e-9)
    assert not np.allclose(*totals)


def test_head_of_one_round_gives_its_marginals_without_stderr():
    game = build_game(*generate_data(BINARY_LABELS))
    sample = draw_rounds(game, cost_of_rounds(game, 20), seed=0)
    first = estimate(sample.head(1))
    assert first.stderr is None
    assert first.evaluations == cost_of_rounds(game, 1)
    assert_allclose(first, sample.marginals[0])


def test_truncation_gives_no_standard_error():
    game = build_game(*generate_data(BINARY_LABELS))
    budget = cost_of_rounds(game, 100)
    assert ml.cs_shapley(game, budget, seed=0).stderr is not None
    assert ml.cs_shapley(game, budget, truncate=0.01, seed=0).stderr is None


def test_every_block_of_rounds_is_filled(monkeypatch):
    # Blocks of 3, 3 and 1 rounds.
    monkeypatch.setattr(
        "minilib._utils.batching.MAX_BATCH_CELLS", 3 * len(BINARY_LABELS)
    )
    game = build_game(*generate_data(BINARY_LABELS))
    sample = draw_rounds(game, cost_of_rounds(game, 7), seed=0)
    assert_array_equal(sample.costs, [10] * 7)
    assert (sample.marginals.sum(axis=1) > 0.1).all()


@pytest.mark.parametrize("labels", LABEL_PAIRS)
def test_values_are_independent_of_label_type(labels):
    X, y, X_val, y_val = generate_data(BINARY_LABELS)
    game = build_game(X, np.array(labels)[y], X_val, np.array(labels)[y_val])
    expected = ml.cs_shapley(build_game(X, y, X_val, y_val), 200, seed=0)
    assert_array_equal(ml.cs_shapley(game, 200, seed=0), expected)


def test_frames_sparse_matrices_and_workers_give_the_same_values():
    X, y, X_val, y_val = generate_data(BINARY_LABELS)
    expected = ml.cs_shapley(build_game(X, y, X_val, y_val), 60, seed=0)
    frame = pd.DataFrame(X, list("hbcdefga"), ["u", "v"])
    val_frame = pd.DataFrame(X_val, columns=["u", "v"])[["v", "u"]]
    values = ml.cs_shapley(build_game(frame, y, val_frame, y_val, n_jobs=2), 60, seed=0)
    assert values.names.equals(frame.index)
    assert_array_equal(values, expected)
    game = build_game(sparse.csr_matrix(X), y, sparse.csr_matrix(X_val), y_val)
    assert_array_equal(ml.cs_shapley(game, 60, seed=0), expected)


@pytest.mark.parametrize("normalize", [False, True])
def test_absent_and_singleton_classes_match_brute_force(normalize):
    data = generate_data((1, 1, 2, 1, 3, 3, 4), val_labels=(0, 1, 2, 4))
    expected = compute_brute_force_values(*data, normalize=normalize)
    assert_allclose(
        ml.cs_shapley(build_game(*data), normalize=normalize), expected, atol=1e-14
    )
    sampled = ml.cs_shapley(build_game(*data), 4000, normalize=normalize, seed=0)
    assert_allclose(sampled, expected, atol=0.03)
    assert expected.max() > 0.1


def test_invalid_arguments_raise_with_the_parameter_name():
    data = generate_data(BINARY_LABELS)
    game = build_game(*data)
    for arguments, message in [
        ((game, 10), "budget must be at least 11 to pay for one round"),
        ((game, None, "all"), "contexts must be"),
        ((game, 99, "sizes", False, 2), "truncate must be a fraction"),
        ((game, None, "sizes", False, 0.1), "truncate .* needs a budget"),
        (
            (build_game(*generate_data(BINARY_LABELS * 5)),),
            r"2\^40 \(1,099.*Give a budget",
        ),
        ((ml.examples.trio(),), "data_game must be a DataGame"),
        ((ml.DataGame(LinearRegression(), *data),), "model is a regressor"),
        ((build_game(*data, groups=[0, 0, 1, 1, 2, 2, 3, 3]),), "must not mix classes"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            ml.cs_shapley(*arguments)
