"""The weighted Banzhaf estimator, its scaling and its default budget."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import minilib as ml
from minilib.auditing.block_banzhaf import (
    BlockBanzhafEstimate,
    compute_default_budget,
    estimate_weighted_banzhaf,
)
from minilib.learners.inputs import validate_model_and_data


def build_estimate(*replicates):
    return BlockBanzhafEstimate(np.array(replicates), fit_count=0, failure_count=0)


def test_estimate_converges_to_weighted_banzhaf_value():
    # A dividend of 1 for three players is worth p² to each. Player 100 is excluded.
    weights = np.linspace(0, 0.02, 101)
    game = ml.Game(lambda S: S @ weights + S[:, :3].all(axis=1) + 99 * S[:, 100], 101)
    expected = weights[:100].copy()
    expected[:3] += 0.01
    actual = estimate_weighted_banzhaf(game, 100, 100_000, np.random.default_rng(0))
    assert np.allclose(actual, expected, atol=0.003)


def test_values_are_scaled_by_agreement_of_replicates():
    values = np.array([1.0, 2, 3, 4])
    assert np.allclose(build_estimate(values, values).scaled_values, values / 4)
    estimate = build_estimate(values, values[[1, 0, 2, 3]])
    assert estimate.agreement == pytest.approx(0.8) == estimate.scaled_values.max()
    for replicate in (-2 * values, np.zeros(4)):
        assert not build_estimate(values, replicate).scaled_values.any()


@pytest.mark.parametrize(
    ("model", "expected_budget"),
    [
        (ml.models.logistic(), 10_000),
        (GaussianNB(), 3_000),
        (make_pipeline(RandomForestClassifier(2)), 500),
        (HistGradientBoostingClassifier(max_iter=2), 500),
    ],
)
def test_default_budget_depends_on_model_type(model, expected_budget):
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.arange(200) % 2
    game = ml.DataGame(model, X, y, X, y)
    data = validate_model_and_data(model, X, y)
    assert compute_default_budget(game, data) == expected_budget
