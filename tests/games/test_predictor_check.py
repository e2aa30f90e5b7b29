"""What is explained equals the model's own output on the user's own input."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import minilib as ml
from minilib.explaining.dispatch import METHODS

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(12, 2)), range(2010, 2022), ["a", "b"])
ENTRY_POINTS = {
    "explain": lambda *arguments: ml.explain(*arguments).predictions[0],
    "game": lambda *arguments: ml.FeatureGame(*arguments).ends()[1],
}


@pytest.fixture(params=ENTRY_POINTS)
def compute_prediction(request):
    return ENTRY_POINTS[request.param]


def predict_trend(rows):
    return rows.a * (rows.index - 2000)


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"tree"}))
def test_index_is_fixed_at_label_of_explained_row(method):
    result = ml.explain(predict_trend, X[:3], X[3:], method=method, budget=20, seed=0)
    years = X.index[:3] - 2000
    assert_allclose(result.predictions, predict_trend(X[:3]))
    assert_allclose(result.base_values, years * X.a[3:].mean())
    assert_allclose(result.values[:, 1], 0, atol=1e-9)
    assert "base value" not in repr(result) and "base value" in repr(result[0])


@pytest.mark.parametrize(
    ("index", "function"),
    [
        (X.index, lambda rows: rows.a + rows.b * (rows.index >= 2030)),
        (pd.RangeIndex(12), predict_trend),
        (pd.date_range("2020", periods=12), lambda rows: rows.a * rows.index.day),
        (list("abcdefghijkl"), lambda rows: rows.a * rows.index.map(ord)),
        (
            pd.MultiIndex.from_product([[1, 2], range(6)], names=["shop", "day"]),
            lambda rows: rows.a * rows.index.get_level_values("day"),
        ),
    ],
)
def test_function_reads_any_kind_of_index(compute_prediction, index, function):
    rows = X.set_axis(index)
    expected = function(rows).iloc[4]
    for x, background in [
        (rows[4:5], rows),
        (rows.iloc[4], rows),
        (rows[4:5], X.mean()),
    ]:
        assert compute_prediction(function, x, background) == pytest.approx(expected)


def test_index_threshold_is_not_crossed_by_large_batch():
    def predict_step(rows):
        return rows.a + rows.b * (rows.index >= 2030)

    game = ml.FeatureGame(predict_step, X[:1], X)
    assert_allclose(game(np.ones((400, 2), bool)), X.a.iloc[0])


def test_unlabelled_row_is_rejected_if_function_reads_index(compute_prediction):
    with pytest.raises(ValueError, match="own output cannot be explained"):
        compute_prediction(predict_trend, {"a": 1, "b": 2}, X)


@pytest.mark.parametrize(
    "function",
    [
        lambda rows: rows.assign(c=pd.Series(rows.b.to_numpy())).eval("a * c"),
        lambda rows: rows.join(rows.b.rename("c")).eval("a * c"),
    ],
)
def test_function_that_aligns_on_index_gets_unique_labels(function):
    rows = X.reset_index(drop=True)
    expected = ml.explain(lambda rows: rows.a * rows.b, rows[:1], rows)
    assert_allclose(ml.explain(function, rows[:1], rows).values, expected.values)


@pytest.mark.parametrize(
    "function",
    [
        lambda rows: rows.a - rows.a.mean(),
        lambda rows: rows.a.rank(),
        lambda rows: rows.a.cumsum(),
    ],
)
def test_dependence_on_other_rows_is_rejected(compute_prediction, function):
    with pytest.raises(ValueError, match="must not depend on the other rows"):
        compute_prediction(function, X[:1], X)


def test_conversion_that_changes_background_output_is_rejected(compute_prediction):
    background = np.array([[200, 100]], np.uint8)
    with pytest.raises(
        ValueError, match="44 for row 0 of background as given, but 300"
    ):
        compute_prediction(lambda rows: rows[:, 0] + rows[:, 1], [0.5, 1], background)


def test_conversion_that_changes_row_output_is_rejected(compute_prediction):
    rows = sparse.csr_array([[0.0, 1], [1, 1]] * 5)
    model = xgboost.XGBRegressor(n_estimators=3).fit(rows, [0, 9] * 5)
    with pytest.raises(ValueError, match="for row 0 of [xX] as given"):
        compute_prediction(model.predict, rows[:1], X)


def test_tree_method_rejects_trees_that_do_not_sum_to_output():
    model = DecisionTreeRegressor().fit(X, X.a)
    predict = model.predict
    model.predict = lambda rows: 2 * predict(rows)
    with pytest.raises(ValueError, match="the trees of model sum to"):
        ml.tree_shap(model, X[:2], X)


def test_tree_method_checks_bounded_sample_in_one_call():
    rows = RNG.normal(size=(20_000, 2))
    model = DecisionTreeRegressor(max_depth=2).fit(rows, rows[:, 0])
    predict = model.predict
    row_counts = []
    model.predict = lambda table: row_counts.append(len(table)) or predict(table)
    ml.tree_shap(model, rows, rows[:5])
    assert row_counts == [1000 + 5 + 1]


def test_float32_rounding_is_tolerated(compute_prediction):
    rows = (2000 + X.to_numpy()).astype(np.float32)
    model = LinearRegression().fit(rows, X.a.astype(np.float32))
    actual = compute_prediction(model.predict, rows[:1], rows.astype(float))
    assert actual == pytest.approx(model.predict(rows[:1])[0], abs=1e-3)


@pytest.mark.parametrize("offset", [0, 0.003])
def test_float32_network_is_accepted_near_its_background(compute_prediction, offset):
    rng = np.random.default_rng(0)
    first_layer = rng.standard_normal((6, 256), np.float32)
    second_layer = rng.standard_normal(256, np.float32)

    def predict(rows):
        # As in BLAS, the order of summation depends on the size of the batch.
        terms = np.maximum(rows.astype(np.float32) @ first_layer, 0) * second_layer
        return np.roll(terms, len(rows), axis=1).cumsum(axis=1)[:, -1]

    for x in rng.normal(size=(20, 1, 6)):
        actual = compute_prediction(predict, x, x + offset)
        assert actual == pytest.approx(predict(x)[0], abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("distribution", ["normal", "bernoulli"])
def test_stochastic_function_is_accepted(compute_prediction, distribution, seed):
    rng = np.random.default_rng(seed)

    def predict_with_noise(rows):
        if distribution == "normal":
            return rows.a + 0.1 * rng.normal(size=len(rows))
        return rows.a + 0.1 * (rng.random(len(rows)) < 0.05)

    actual = compute_prediction(predict_with_noise, X[:1], X)
    assert actual == pytest.approx(X.a.iloc[0], abs=0.2)


def reject_single_row(rows):
    if len(rows) == 1:
        raise ValueError("expected more than one row")
    return rows[:, 0]


def double_in_place(rows):
    rows *= 2
    return rows[:, 0] / 2


@pytest.mark.parametrize("make_table", [list, np.array])
@pytest.mark.parametrize(
    "function", [reject_single_row, double_in_place, lambda X: X[:, :1].squeeze()]
)
def test_function_need_not_accept_list_or_single_row(
    compute_prediction, function, make_table
):
    x = make_table([[3.0, 4.0]])
    assert compute_prediction(function, x, make_table([[1.0, 2.0]])) == 3
    assert x[0][0] == 3


def test_missing_output_for_row_is_rejected():
    with pytest.raises(ValueError, match="output for a row of X is nan"):
        ml.explain(lambda rows: rows[:, 0], [[1.0], [np.nan]], [0.0])
