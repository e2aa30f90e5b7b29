"""The explained output is the one that was named."""

import lightgbm
import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn import ensemble
from sklearn.cluster import KMeans
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, OneClassSVM

import minilib as ml

X = np.random.default_rng(0).normal(size=(60, 3))
Y = X[:, 0] + X[:, 1] * X[:, 2]
Y_BINARY = np.digitize(Y, [0])
Y_MULTICLASS = np.digitize(Y, [-0.5, 0.5])


def assert_explains(model, output, expected):
    result = ml.explain(model, X[:2], X[2:6], output)
    assert_allclose(result.predictions, expected[:2], atol=1e-5)
    assert_allclose(result.base_values, expected[2:6].mean(), atol=1e-5)


def build_pairwise_svm():
    return SVC(kernel="linear", decision_function_shape="ovo")


@pytest.mark.parametrize(
    ("model", "output", "method_name"),
    [
        (ensemble.IsolationForest(n_estimators=5), "score", "decision_function"),
        (make_pipeline(StandardScaler(), OneClassSVM()), "score", "decision_function"),
        (KernelDensity(), "score", "score_samples"),
        (GaussianMixture(2, random_state=0), "score", "score_samples"),
        (GaussianMixture(2, random_state=0), ("probability", 1), "predict_proba"),
    ],
)
def test_unsupervised_model_gives_named_output(model, output, method_name):
    expected = getattr(model.fit(X), method_name)(X).reshape(len(X), -1)[:, -1]
    assert_explains(model, output, expected)


@pytest.mark.parametrize(
    ("model", "output"),
    [
        (OneClassSVM().fit(X), "probability"),
        (OneClassSVM().fit(X).predict, "score"),
        (KMeans(2).fit(X), "probability"),
        (KMeans(2).fit(X), "score"),
        (LinearRegression().fit(X, Y), "score"),
        (LinearRegression().fit(X, 100 * Y), "probability"),
        (LogisticRegression().fit(X, Y_BINARY).predict, "probability"),
        (LogisticRegression().fit(X, Y_BINARY).predict_proba, ("score", 1)),
        (LogisticRegression().fit(X, Y_BINARY).decision_function, "log-odds"),
        (
            xgboost.train({"objective": "binary:hinge"}, xgboost.DMatrix(X, Y_BINARY)),
            "probability",
        ),
    ],
)
def test_output_that_model_does_not_return_is_rejected(model, output):
    with pytest.raises(ValueError, match="output selects the"):
        ml.explain(model, X[:2], X, output)


@pytest.mark.parametrize("y", [Y_BINARY, Y_MULTICLASS], ids=["two", "three"])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_boosted_classifier_and_its_booster_give_each_scale(library, y):
    if library == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=3).fit(X, y)
        booster = model.get_booster()
        margins = model.predict(X, output_margin=True)
    else:
        model = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1).fit(X, y)
        booster = model.booster_
        margins = model.predict(X, raw_score=True)
    p = model.predict_proba(X)[:, -1]
    margins = margins.reshape(len(X), -1)
    outputs = {"probability": p, "log-odds": logit(p), "score": margins[:, -1]}
    for scale, expected in outputs.items():
        assert_explains(model, (scale, y.max()), expected)
        assert_explains(make_pipeline(model), (scale, y.max()), expected)
        assert_explains(booster, (scale, margins.shape[1] - 1), expected)


class CustomWrapper:
    def fit(self, X, y):
        self.models = {"svm": build_pairwise_svm().fit(X, y)}
        self.classes_ = self.models["svm"].classes_
        return self

    def decision_function(self, X):
        return self.models["svm"].decision_function(X)


@pytest.mark.parametrize(
    "model",
    [
        build_pairwise_svm(),
        make_pipeline(StandardScaler(), build_pairwise_svm()),
        GridSearchCV(make_pipeline(SVC()), {"svc__decision_function_shape": ["ovo"]}),
        FrozenEstimator(make_pipeline(build_pairwise_svm()).fit(X, Y_MULTICLASS)),
        ensemble.BaggingClassifier(build_pairwise_svm(), 2, random_state=0),
        ensemble.StackingClassifier([("a", SVC())], build_pairwise_svm()),
        RFE(build_pairwise_svm()),
        CustomWrapper(),
    ],
)
def test_pairwise_scores_are_rejected_under_any_wrapper(model):
    with pytest.raises(ValueError, match="scores pairs of classes"):
        ml.explain(model.fit(X, Y_MULTICLASS), X[:2], X, ("score", 2))


@pytest.mark.parametrize(
    "model",
    [
        OneVsRestClassifier(build_pairwise_svm()),
        ensemble.StackingClassifier([("a", build_pairwise_svm())]),
        ensemble.AdaBoostClassifier(build_pairwise_svm(), n_estimators=2),
        GridSearchCV(build_pairwise_svm(), {"decision_function_shape": ["ovr"]}),
    ],
)
def test_class_scores_built_from_pairwise_svm_are_accepted(model):
    expected = model.fit(X, Y_MULTICLASS).decision_function(X)[:, 2]
    assert_explains(model, ("score", 2), expected)


def test_log_odds_of_independent_label_ignore_other_labels():
    model = OneVsRestClassifier(LogisticRegression()).fit(X, X > 0)
    assert_explains(model, ("log-odds", 1), model.decision_function(X)[:, 1])


@given(
    st.permutations(["ant", "bee", "score"]) | st.permutations([-1, 0, 7]),
    st.sampled_from([Y_BINARY, Y_MULTICLASS]),
    st.sampled_from(["probability", "log-odds", "score"]),
    st.integers(0, 1),
)
def test_values_are_independent_of_class_names(names, y, scale, k):
    def compute_values(labels, label):
        model = LogisticRegression(tol=1e-10).fit(X, labels)
        return ml.explain(model, X[:2], X[2:6], (scale, label)).values

    actual = compute_values(np.array(names)[y], names[k])
    assert_allclose(actual, compute_values(y, k), atol=1e-6)
