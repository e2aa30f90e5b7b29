"""A seed gives the result that it gave in the last release.

After a deliberate change to a result, which the changelog must record, rewrite that
entry with ``python tests/contracts/test_seeded_results.py NAME ...``.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import minilib as ml

RESULTS_PATH = Path(__file__).with_name("seeded_results.json")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 5))
TARGETS = X @ [1, -2, 0.5, 0, 1] + X[:, 0] * X[:, 1] + RNG.normal(size=120)
LABELS = np.digitize(TARGETS, [-1, 1])
GAME = ml.games.random_game(9, seed=0) + ml.games.airport(range(1, 10))


def build_data_game(model=None, row_count=24, y=LABELS, **options):
    model = ml.models.logistic() if model is None else model
    return ml.DataGame(model, X[:row_count], y[:row_count], X[60:], y[60:], **options)


def value_along_permutations(model, **options):
    return ml.permutation_shapley(build_data_game(model, **options), 100, seed=0)


def explain_function(method):
    rows = np.random.default_rng(0).normal(size=(6, 9))
    return ml.explain(
        lambda A: np.tanh(A @ np.arange(9) / 9), rows[:2], rows[2:], None, method, 99, 0
    )


def explain_trees(model, y, output=None):
    return ml.tree_shap(model.fit(X, y), X[:3], X[3:40], output)


CALLS = {
    "exact_shapley": lambda: ml.exact_shapley(GAME),
    "exact_beta": lambda: ml.exact_semivalue(GAME, ml.weights.beta(9, 4, 1)),
    "exact_banzhaf": lambda: ml.exact_semivalue(GAME, ml.weights.banzhaf(9, 0.3)),
    "leave_one_out": lambda: ml.leave_one_out(GAME),
    "dividends": lambda: ml.harsanyi_dividends(GAME)[:30],
    "interactions": lambda: ml.shapley_interactions(GAME).iloc[:3],
    "gamma": lambda: ml.gamma(GAME),
    "permutation": lambda: ml.permutation_shapley(GAME, 900, seed=0),
    "antithetic": lambda: ml.permutation_shapley(GAME, 900, antithetic=True, seed=0),
    "truncated": lambda: ml.permutation_shapley(GAME, 900, 0.1, seed=0),
    "beta_shapley": lambda: ml.beta_shapley(
        GAME, 400, 2, 1, sampling="permutations", seed=0
    ),
    "beta_shapley_strata": lambda: ml.beta_shapley(GAME, 400, 2, 1, seed=0),
    "msr_banzhaf": lambda: ml.msr_banzhaf(GAME, 300, 0.4, seed=0),
    "stratified": lambda: ml.stratified_shapley(GAME, 300, seed=0),
    "stratified_pilot": lambda: ml.stratified_shapley(build_data_game(), 900, seed=0),
    "kernel_shap": lambda: ml.kernel_shap(GAME, 200, seed=0),
    "kernel_plain": lambda: ml.kernel_shap(
        GAME, 99, paired=False, replace=True, seed=0
    ),
    "leverage_shap": lambda: ml.leverage_shap(GAME, 200, seed=0),
    "surrogate": lambda: ml.surrogate_shapley(GAME, 80, seed=0),
    "least_core": lambda: ml.least_core(GAME),
    "least_core_sizes": lambda: ml.least_core(GAME, 150, "sizes", 0),
    "least_core_uniform": lambda: ml.least_core(GAME, 150, "uniform", 0),
    "least_core_halves": lambda: ml.least_core(GAME, 150, "halves", 0),
    "nucleolus": lambda: ml.nucleolus(ml.games.random_game(6, seed=0)),
    "explain_permutation": lambda: explain_function("permutation"),
    "explain_kernel": lambda: explain_function("kernel"),
    "explain_auto": lambda: explain_function("auto"),
    "forest": lambda: explain_trees(
        RandomForestClassifier(5, random_state=0), LABELS, 2
    ),
    "histogram": lambda: explain_trees(HistGradientBoostingRegressor(), TARGETS),
    "logistic": lambda: value_along_permutations(ml.models.logistic()),
    "paper_logistic": lambda: value_along_permutations(ml.models.paper_logistic()),
    "knn": lambda: value_along_permutations(ml.models.paper_knn()),
    "svm": lambda: value_along_permutations(ml.models.paper_svm()),
    "boosting": lambda: value_along_permutations(ml.models.paper_boosting()),
    "log_loss": lambda: value_along_permutations(None, scoring="neg_log_loss"),
    "ridge_r2": lambda: value_along_permutations(Ridge(), y=TARGETS, scoring="r2"),
    "ridge_default": lambda: value_along_permutations(Ridge(), y=TARGETS),
    "cs_shapley": lambda: ml.cs_shapley(build_data_game(), 700, seed=0),
    "cs_paper": lambda: ml.cs_shapley(build_data_game(), 700, "sizes", True, 0.01, 0),
    "cs_exact": lambda: ml.cs_shapley(build_data_game(row_count=8)),
    "cs_banzhaf": lambda: ml.cs_banzhaf(build_data_game(), 300, seed=0),
    "in_class_banzhaf": lambda: ml.tasks.in_class_banzhaf(
        ml.tasks.draw_class_subsets(build_data_game(), 200, 0)
    ),
    "knn_shapley": lambda: ml.knn_shapley(X[:24], LABELS[:24], X[60:], LABELS[60:], 3),
    "data_oob": lambda: ml.data_oob(GaussianNB(), X[:30], LABELS[:30], 12, 0),
    "cv_loss": lambda: ml.baselines.cv_loss(Ridge(), X[:30], TARGETS[:30], seed=0),
    "one_model": lambda: ml.baselines.one_model(
        GaussianNB(), X[:24], LABELS[:24], X[60:], LABELS[60:], 0
    ),
    "value_data": lambda: ml.value_data(
        ml.models.logistic(), X[:60], LABELS[:60], budget=400, seed=0
    ),
    "value_data_ridge": lambda: ml.value_data(
        Ridge(), X[:40], TARGETS[:40], X[60:], TARGETS[60:], 100, 0
    ),
    "flip_labels": lambda: ml.tasks.flip_labels(LABELS[:40], 0.3, 0)[0],
    "removal_curve": lambda: ml.tasks.removal_curve(
        ml.models.logistic(), LABELS[:24], X[:24], LABELS[:24], X[60:], LABELS[60:]
    ),
    "bootstrap": lambda: ml.tasks.bootstrap_interval(X[:9], resamples=200, seed=0),
    "split": lambda: ml.datasets.load("diabetes").split(3).train_rows[:20],
}


def compute_record(name):
    """Return the result of a call as a dict of JSON-compatible fields."""
    result = CALLS[name]()
    if not isinstance(result, ml.Values | ml.Explanation):
        return {"values": np.asarray(result, dtype=float).tolist()}
    fields = {field: getattr(result, field) for field in ("values", "evaluations")}
    if result.stderr is not None:
        fields["stderr"] = result.stderr
    return {field: np.asarray(value).tolist() for field, value in fields.items()}


@pytest.mark.parametrize("name", CALLS)
def test_seeded_result_matches_release(name):
    expected = json.loads(RESULTS_PATH.read_text())[name]
    actual = compute_record(name)
    assert actual.keys() == expected.keys()
    for field in expected:
        np.testing.assert_allclose(actual[field], expected[field], 1e-6, 1e-7)


if __name__ == "__main__":
    records = json.loads(RESULTS_PATH.read_text())
    records |= {name: compute_record(name) for name in sys.argv[1:]}
    lines = [f'"{name}": {json.dumps(record)}' for name, record in records.items()]
    RESULTS_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
