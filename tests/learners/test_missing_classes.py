"""A coalition without some class gets the model's score on the classes present."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import minilib as ml

Y = np.arange(60) % 3
X = np.random.default_rng(0).normal(size=(60, 3)) + np.eye(3)[Y]
S = Y > 0


def build_xgboost(**parameters):
    return XGBClassifier(n_estimators=3, n_jobs=1, **parameters)


def build_lightgbm(**parameters):
    return LGBMClassifier(
        n_estimators=3, min_child_samples=3, n_jobs=1, verbose=-1, **parameters
    )


def build_logistic(class_weight):
    return LogisticRegression(class_weight=class_weight)


def build_search(class_weight):
    return GridSearchCV(LogisticRegression(), {"class_weight": [class_weight]}, cv=2)


def build_vote(*members):
    return VotingClassifier([(str(i), m) for i, m in enumerate(members)], voting="soft")


# The model for classes 0, 1 and 2, and its equivalent for classes 1 and 2 as 0 and 1.
CASES = {
    "xgboost": (build_xgboost(), build_xgboost()),
    "xgboost fitted": (build_xgboost().fit(X, Y), build_xgboost()),
    "xgboost num_class": (
        build_xgboost(objective="multi:softmax", num_class=3),
        build_xgboost(),
    ),
    "xgboost pipeline": (make_pipeline(StandardScaler(), build_xgboost()),) * 2,
    "xgboost search": (GridSearchCV(build_xgboost(), {"max_depth": [1, 2]}, cv=2),) * 2,
    "xgboost calibrated": (CalibratedClassifierCV(build_xgboost(), cv=2),) * 2,
    "lightgbm multiclass": (
        build_lightgbm(objective="multiclass", num_class=3),
        build_lightgbm(objective="multiclass", num_class=2),
    ),
    "lightgbm num_class": (build_lightgbm(num_class=3), build_lightgbm()),
    "lightgbm weights": (
        build_lightgbm(class_weight={0: 9, 1: 4, 2: 1}),
        build_lightgbm(class_weight={0: 4, 1: 1}),
    ),
    "partial weights": (build_logistic({0: 9, 1: 4}), build_logistic({0: 4})),
    "searched weights": (build_search({0: 9, 1: 4}), build_search({0: 4})),
    "vote": (
        build_vote(build_logistic({0: 9, 1: 4, 2: 1}), build_xgboost()),
        build_vote(build_logistic({0: 4, 1: 1}), build_xgboost()),
    ),
    "one-versus-rest": (OneVsRestClassifier(build_logistic({0: 1, 1: 4})),) * 2,
    "priors": (GaussianNB(priors=[0.5, 0.4, 0.1]), GaussianNB(priors=[0.8, 0.2])),
}


@pytest.mark.parametrize(("model", "binary_model"), CASES.values(), ids=CASES)
def test_worth_equals_a_fit_on_the_classes_present(model, binary_model):
    accuracy_game = ml.DataGame(model, X, Y, X, Y)
    loss_game = ml.DataGame(model, X, Y, X, Y, scoring="neg_log_loss")
    fitted_model = clone(binary_model).fit(X[S], Y[S] - 1)
    probabilities = np.pad(fitted_model.predict_proba(X), [(0, 0), (1, 0)])
    assert accuracy_game([S]) == np.mean(fitted_model.predict(X) + 1 == Y)
    # A probability of 0 is clipped according to its dtype.
    expected_loss = log_loss(
        Y,
        probabilities.astype(float)
        / probabilities.sum(axis=1, keepdims=True, dtype=float),
    )
    assert loss_game([S]) == pytest.approx(-expected_loss, abs=1e-5)
    assert accuracy_game.failures == loss_game.failures == 0


def test_every_function_fits_xgboost_without_a_rare_class():
    y = np.where(np.arange(60) == 0, 0, 1 + Y % 2)
    model = build_xgboost()
    assert ml.data_oob(model, X, y, 6, seed=0).failures == 0
    assert ml.value_data(model, X, y, budget=30, seed=0).failures == 0
    assert ml.baselines.cv_loss(model, X, y, seed=0).values.argmin() == 0
    assert ml.baselines.one_model(model, X, y, X[1:], y[1:]).values[0] == 0
