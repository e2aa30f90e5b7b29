import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import minilib as ml
from minilib import models, tasks

SPLIT = ml.datasets.load("cpu").split(seed=0, sizes=(30, 0, 200))
DATA = SPLIT.X_train, SPLIT.y_train, SPLIT.X_test, SPLIT.y_test
VALUES = np.random.default_rng(0).normal(size=30)


def compute_refit_scores(model, order, removed_counts):
    X, y, X_test, y_test = DATA
    remaining_rows = [np.sort(order[k:]) for k in removed_counts]
    return [
        model.fit(X[rows], y[rows]).score(X_test, y_test) for rows in remaining_rows
    ]


@pytest.mark.parametrize("model", [KNeighborsClassifier(), GaussianNB()])
@pytest.mark.parametrize("highest_first", [True, False])
@pytest.mark.parametrize("steps", [None, [0, 1, 2], [0, 3, 20], [0]])
def test_curve_matches_scikit_learn_refits(model, highest_first, steps):
    curve = tasks.removal_curve(model, VALUES, *DATA, highest_first, steps)
    order = np.argsort(-VALUES if highest_first else VALUES)
    assert curve.index.tolist() == (steps or list(range(25)))
    assert curve.tolist() == pytest.approx(
        compute_refit_scores(model, order, curve.index)
    )


def test_compiled_logistic_curve_is_within_one_prediction_of_scikit_learn():
    curve = tasks.removal_curve(models.paper_logistic(), VALUES, *DATA)
    expected = compute_refit_scores(
        models.paper_logistic(), np.argsort(-VALUES), curve.index
    )
    assert curve.tolist() == pytest.approx(expected, abs=1.01 / 200)


def test_ties_are_broken_at_random_and_not_by_row():
    game = ml.Game(lambda S: S @ np.arange(10), 10)
    curves = [tasks.removal_scores(game, np.ones(10), seed=s) for s in range(100)]
    assert {45 - curve[1] for curve in curves} == set(range(10))
    assert curves[3].equals(tasks.removal_scores(game, np.ones(10), seed=3))


def test_labelled_values_are_aligned_or_rejected():
    X = pd.DataFrame(SPLIT.X_train, index=[f"row {i}" for i in range(30)])
    data = X, SPLIT.y_train, pd.DataFrame(SPLIT.X_test), SPLIT.y_test
    values = ml.Values(VALUES, names=X.index)
    model = KNeighborsClassifier()
    expected = tasks.removal_curve(model, VALUES, *DATA)
    assert tasks.removal_curve(model, values, *data).equals(expected)
    sorted_values = values.to_series().sort_values()
    assert tasks.removal_curve(model, sorted_values, *data).equals(expected)
    with pytest.raises(ValueError, match="another order"):
        tasks.removal_curve(model, sorted_values, *DATA)


def test_regression_curve_is_the_raw_r2():
    curve = tasks.removal_curve(LinearRegression(), VALUES, *DATA)
    expected = compute_refit_scores(
        LinearRegression(), np.argsort(-VALUES), curve.index
    )
    assert min(expected) < -1
    assert curve.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("steps", [None, range(0, 25, 2)])
@pytest.mark.filterwarnings("ignore:the model failed")
def test_curve_counts_failed_fits_and_raises_if_most_fail(steps):
    def compute_curve(min_row_count):
        model = make_pipeline(PCA(min_row_count), GaussianNB())
        return tasks.removal_curve(model, VALUES, *DATA, steps=steps)

    curve = compute_curve(12)
    assert curve.attrs["failures"] == np.sum(30 - curve.index < 12)
    with pytest.raises(ValueError, match="model failed in .* n_components"):
        compute_curve(21)


@pytest.mark.parametrize(
    ("values", "steps", "message"),
    [
        (VALUES[1:], None, "values must be one number for each of the 30"),
        (VALUES * np.nan, None, "NaN"),
        (VALUES, 10, "steps must list"),
        (VALUES, [31], "from 0 to 30"),
        (VALUES, [0.5], "whole numbers"),
    ],
)
def test_invalid_arguments_raise_with_the_parameter_name(values, steps, message):
    with pytest.raises(ValueError, match=message):
        tasks.removal_curve(KNeighborsClassifier(), values, *DATA, steps=steps)


def test_wad_matches_manual_calculation():
    assert tasks.wad([0.9, 0.8, 0.6, 1.0]) == pytest.approx(0.1 + 0.3 / 2 - 0.1 / 3)
    coarse = pd.Series([0.9, 0.8, 0.6], [0, 1, 3])
    assert tasks.wad(coarse) == pytest.approx(0.1 + 0.2 / 2 + 0.3 / 3)
    with pytest.raises(ValueError, match="starting from 0"):
        tasks.wad(coarse.iloc[1:])


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(7, 600), st.integers(2, 60))
def test_wad_of_a_linear_curve_is_independent_of_the_steps(n, count):
    steps = tasks.coarse_steps(n, count)
    assert len(steps) <= count
    assert tasks.wad(pd.Series(1 - steps / n, steps)) == pytest.approx((n - 6) / n)


@pytest.mark.parametrize(
    ("point_count", "expected"),
    [
        (1, 0),
        (3, 0.1),
        (4, 0.25),
        (5, 0.25),
        (6, 0.25 - 0.1 / 3),
        (100, 0.25 - 0.1 / 3),
    ],
)
def test_first_half_wad_stops_at_half_the_point_count(point_count, expected):
    curve = pd.Series([0.9, 0.8, 0.6, 1.0])
    assert tasks.compute_first_half_wad(curve, point_count) == pytest.approx(expected)


def test_first_half_wad_interpolates_a_coarse_unsorted_curve_to_the_half():
    curve = pd.Series([0.0, 0.6, 0.8, 0.9], index=[8, 3, 1, 0])
    expected = 0.1 + 0.2 / 2 + 0.3 / 3 + 0.42 / 4 + 0.54 / 5
    assert tasks.compute_first_half_wad(curve, 10) == pytest.approx(expected)


def test_var_wad_matches_manual_calculation():
    curves = [[0.9, 0.7, 0.3], [0.9, 0.6, 0.5]]  # relative deviations of 0, 0.5 and 1
    random_curves = [[0.9, 0.9, 0.8], [0.9, 0.7, 0.8]]
    assert tasks.var_wad(curves, random_curves).tolist() == pytest.approx(
        [0.1 / 4, 0.2 / 4]
    )


def test_var_wad_interpolates_steps_and_does_not_discount_equal_runs():
    curves = pd.DataFrame([[0.7, 0.1]] * 7, columns=[0, 2])
    random_curves = pd.DataFrame([[0.7, 0.7]], columns=[0, 2])
    assert tasks.var_wad(curves, random_curves).tolist() == pytest.approx(
        [0.15 + 0.2] * 7
    )
    with pytest.raises(ValueError, match="same steps"):
        tasks.var_wad(curves, [[0.7, 0.7]])
    with pytest.raises(ValueError, match="at least 2"):
        tasks.var_wad(curves[:1], random_curves)
