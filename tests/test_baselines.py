"""The baselines, compared with scikit-learn's own predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

from minilib.baselines import cv_loss, one_model

rng = np.random.default_rng(0)
Y = np.arange(18) % 3
Y_VAL = np.arange(30) % 3
X = rng.normal(size=(18, 3)) + 3 * np.eye(3)[Y]
X_VAL = rng.normal(size=(30, 3)) + 3 * np.eye(3)[Y_VAL]


def test_one_fold_per_row_gives_leave_one_out_log_loss():
    model = LogisticRegression()
    probabilities = cross_val_predict(
        model, X, Y, cv=LeaveOneOut(), method="predict_proba"
    )
    result = cv_loss(model, X, Y, folds=99)
    assert np.allclose(result, np.log(probabilities[np.arange(18), Y]))
    assert result.evaluations == 18


def test_regressor_scores_negative_squared_error():
    model = LinearRegression()
    targets = X[:, 0] ** 2
    residuals = cross_val_predict(model, X, targets, cv=LeaveOneOut()) - targets
    assert np.allclose(cv_loss(model, X, targets, folds=18), -(residuals**2))
    residuals = LinearRegression().fit(X_VAL, Y_VAL).predict(X) - targets
    assert np.allclose(one_model(model, X, targets, X_VAL, Y_VAL), -(residuals**2))


def test_one_model_returns_label_probabilities_with_row_index():
    frame = pd.DataFrame(X, index=list("abcdefghijklmnopqr"))
    val_frame = pd.DataFrame(X_VAL)[[2, 0, 1]]
    labels = np.array(["z", "m", "a"])
    result = one_model(LogisticRegression(), frame, labels[Y], val_frame, labels[Y_VAL])
    probabilities = LogisticRegression().fit(X_VAL, Y_VAL).predict_proba(X)
    assert np.allclose(result, probabilities[np.arange(18), Y], atol=1e-6)
    assert result.names.equals(frame.index)
    assert result.evaluations == 1


def test_class_absent_from_fit_has_probability_zero():
    model = LogisticRegression()
    is_kept = Y_VAL != 1
    values = one_model(model, X, Y, X_VAL[is_kept], Y_VAL[is_kept]).values
    assert (values[Y == 1] == 0).all()
    assert (values[Y != 1] > 0).all()

    y_with_singleton_class = np.append(7, Y[1:])
    values = cv_loss(model, X, y_with_singleton_class, seed=0).values
    assert np.isfinite(values).all()
    assert values.argmin() == 0


@pytest.mark.parametrize(
    "model", [RidgeClassifier(), SVC(), SVC(decision_function_shape="ovo")]
)
def test_classifier_without_predict_proba_ranks_wrong_label_lowest(model):
    values = one_model(model, X, np.append(1, Y[1:]), X_VAL, Y_VAL).values
    assert values[0] == values.min() < np.median(values)


def test_single_fold_raises():
    with pytest.raises(ValueError, match="folds must be at least 2"):
        cv_loss(LogisticRegression(), X, Y, folds=1)


def test_constant_regression_targets_raise():
    with pytest.raises(ValueError, match="y must vary, but it is 1.0"):
        cv_loss(LinearRegression(), X, np.ones(18))
