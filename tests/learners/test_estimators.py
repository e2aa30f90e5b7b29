"""A model that is never refitted is refused; a frozen preprocessing step is not."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import minilib as ml

Y = np.arange(30) % 2
X = np.random.default_rng(0).normal(size=(30, 3)) + Y[:, None]
FITTED = LogisticRegression().fit(X, Y)
FROZEN = FrozenEstimator(FITTED)


class PretrainedClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = FITTED.classes_
        return self

    def predict(self, X):
        return FITTED.predict(X)


@pytest.mark.parametrize(
    "model",
    [
        FROZEN,
        make_pipeline(StandardScaler(), make_pipeline(FROZEN)),
        FrozenEstimator(ml.models.logistic().fit(X, Y)),
        FixedThresholdClassifier(FROZEN),
        CalibratedClassifierCV(FROZEN),
        VotingClassifier([("frozen", FROZEN), ("real", GaussianNB())]),
        GridSearchCV(Pipeline([("model", GaussianNB())]), {"model": [FROZEN]}),
        TransformedTargetRegressor(FrozenEstimator(Ridge().fit(X, Y))),
        PretrainedClassifier(),
        make_pipeline(StandardScaler(), PretrainedClassifier()),
    ],
)
def test_model_that_is_not_refitted_is_refused(model):
    for function, arguments in [
        (ml.DataGame, (X, Y)),
        (ml.baselines.one_model, (X, Y)),
        (ml.data_oob, (5,)),
        (ml.baselines.cv_loss, ()),
        (ml.value_data, ()),
    ]:
        with pytest.raises(ValueError, match="model must be refitted"):
            function(model, X, Y, *arguments)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(FrozenEstimator(StandardScaler().fit(X)), GaussianNB()),
        make_pipeline(SelectFromModel(FROZEN), GaussianNB()),
        LogisticRegression(warm_start=True, max_iter=50).fit(X, Y),
        GaussianProcessRegressor(),
    ],
)
def test_model_that_is_refitted_is_accepted(model):
    scoring = "neg_mean_squared_error"
    actual = ml.DataGame(model, X, Y, X, Y, scoring=scoring).worth_of(range(8))
    predictions = clone(model).fit(X[:8], Y[:8]).predict(X)
    assert actual == pytest.approx(-np.mean((predictions - Y) ** 2))
