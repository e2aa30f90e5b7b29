"""Data-OOB against the mean over every possible bootstrap sample."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import factorial
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import minilib as ml
from minilib.learners.sklearn_learner import RefitWarning

X = np.random.default_rng(0).normal(size=(30, 2))
Y = (X[:, 0] > 0).astype(int)
TREE = DecisionTreeClassifier()


class NearestNeighbourClassifier(ClassifierMixin, BaseEstimator):
    """1-NN on the first feature. Its fit fails unless X has all ``required_values``."""

    def __init__(self, required_values=()):
        self.required_values = required_values

    def fit(self, X, y):
        if not np.isin(self.required_values, X).all():
            raise RuntimeError("a required row is missing")
        self.x_ = X[:, 0]
        self.y_ = y
        return self

    def predict(self, X):
        return self.y_[np.abs(X[:, :1] - self.x_).argmin(axis=1)]


@pytest.mark.parametrize("y", [[0, 0, 1, 0, 1, 1, 0, 1], [0, 0, 1, 1, 1, 2, 0, 2]])
def test_values_converge_to_mean_over_all_bags(y):
    x = np.sort(X[:8, 0])
    y = np.array(y)
    bags = np.array(list(combinations_with_replacement(range(8), 8)))
    multiplicities = (bags[:, :, None] == np.arange(8)).sum(axis=1)
    bag_weights = 1 / factorial(multiplicities).prod(axis=1, keepdims=True)
    out_of_bag_weights = np.where(multiplicities == 0, bag_weights, 0)
    nearest = np.abs(x[bags][:, :, None] - x).argmin(axis=1)
    is_correct = np.take_along_axis(y[bags], nearest, axis=1) == y
    expected = np.average(is_correct, axis=0, weights=out_of_bag_weights)
    values = ml.data_oob(NearestNeighbourClassifier(), x[:, None], y, 2500, seed=0)
    assert_allclose(values, expected, atol=0.065)  # four standard errors
    assert values.evaluations == 2500


def test_regressor_scores_negative_squared_error():
    y = X[:8, 1]
    other_targets = np.array([np.delete(y, i) for i in range(8)])
    biases = other_targets.mean(axis=1) - y
    expected = -(biases**2) - other_targets.var(axis=1) / 8
    values = ml.data_oob(DummyRegressor(), X[:8], y, 1000, seed=0)
    assert_allclose(values, expected, rtol=0.15, atol=0.02)


@pytest.mark.parametrize("n", [2, 3, 30])
@pytest.mark.parametrize("budget", [2, 3, 7])
def test_every_row_is_out_of_at_least_one_bag(n, budget):
    values = ml.data_oob(
        KNeighborsClassifier(), X[:n], np.arange(n) % 2, budget, seed=0
    )
    assert np.isfinite(values).all()
    assert values.failures == 0


def test_flipped_label_scores_zero():
    y = Y.copy()
    flipped_row = X[:, 0].argmax()
    y[flipped_row] = 0
    assert ml.data_oob(LogisticRegression(), X, y, 30, seed=0).values[flipped_row] == 0


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [0.0, 1.0], [3, 7]])
def test_label_type_does_not_change_values(labels):
    values = ml.data_oob(TREE, X, np.array(labels)[Y], 5, seed=0)
    assert_array_equal(values, ml.data_oob(TREE, X, Y, 5, seed=0))


def test_frame_with_text_and_missing_values_keeps_row_index():
    frame = pd.DataFrame({"incomplete": X[:, 1], "text": np.where(Y, "up", "down")})
    frame.loc[::4, "incomplete"] = np.nan
    frame.index = [f"row {i}" for i in range(30, 0, -1)]
    encoder = make_column_transformer(
        (SimpleImputer(), ["incomplete"]), (OneHotEncoder(), ["text"])
    )
    model = make_pipeline(encoder, TREE)
    values = ml.data_oob(model, frame, pd.Series(Y, frame.index), 4, seed=0)
    assert values.names.equals(frame.index)
    assert_array_equal(values, 1)


def test_sparse_features_with_singleton_class_equal_dense():
    y = np.append(Y[:-1], 2)
    values = ml.data_oob(LogisticRegression(), sparse.coo_matrix(X), y, 6, seed=0)
    assert_array_equal(values, ml.data_oob(LogisticRegression(), X, y, 6, seed=0))
    assert values.values[-1] == 0
    assert values.values.mean() > 0.7


def test_seeded_result_is_independent_of_n_jobs_and_preserves_global_rng():
    initial_state = np.random.get_state()[1].copy()  # noqa: NPY002
    expected = ml.data_oob(ExtraTreeClassifier(), X, Y, 8, seed=1)
    assert_array_equal(
        ml.data_oob(ExtraTreeClassifier(), X, Y, 8, seed=1, n_jobs=2), expected
    )
    assert_array_equal(np.random.get_state()[1], initial_state)  # noqa: NPY002


def test_failures_are_counted_and_reported():
    with pytest.warns(RefitWarning, match="of 40 bags.*a required row is missing"):
        values = ml.data_oob(
            NearestNeighbourClassifier(required_values=X[0, 0]), X, Y, 40, seed=0
        )
    assert 5 < values.failures < 25
    assert np.isfinite(values).all()
    with pytest.raises(ValueError, match="model failed in 3 of 3 fits"):
        ml.data_oob(NearestNeighbourClassifier(required_values=X), X, Y, 5, seed=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((LogisticRegression(C=-1), X, Y, 5), "model cannot be fitted to X and y"),
        ((LogisticRegression, X, Y, 5), "model must be a scikit-learn"),
        ((TREE, X, Y, 1), "budget must be at least 2"),
        ((TREE, X, Y[1:], 5), "y must have one entry for each of the 30 rows"),
        ((TREE, X, 0 * Y, 5), "y must hold at least two classes"),
        ((DummyRegressor(), X[:1], Y[:1], 5), "X must have at least 2 rows, not 1"),
    ],
)
def test_invalid_arguments_raise(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ml.data_oob(*arguments)


def test_unseen_categories_in_most_bags_are_an_error():
    categories = (np.arange(len(Y)) % 12)[:, None]
    model = make_pipeline(OneHotEncoder(), TREE)
    with pytest.raises(ValueError, match=r"failed in 21 of.*unknown categories"):
        ml.data_oob(model, categories, Y, 40, seed=0)
