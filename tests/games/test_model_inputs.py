"""Matching columns by name, for every table library and model."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import minilib as ml

RNG = np.random.default_rng(0)
COLUMNS = ["floor area", "b", "c"]
X = pd.DataFrame(RNG.normal(size=(80, 3)), columns=COLUMNS)
Y = 5 * X["floor area"] + X.b * X.c
LIBRARIES = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


def build_lightgbm():
    return lightgbm.LGBMRegressor(n_estimators=5, min_child_samples=3, verbose=-1)


MODELS = {
    "linear": LinearRegression().fit(pl.from_pandas(X), Y),
    "forest": RandomForestRegressor(3, random_state=0).fit(X, Y),
    "lightgbm": build_lightgbm().fit(X, Y),
    "lightgbm on polars": build_lightgbm().fit(pl.from_pandas(X), Y),
    "lightgbm booster": build_lightgbm().fit(X, Y).booster_,
    "xgboost": xgboost.XGBRegressor(n_estimators=5).fit(X, Y),
    "xgboost booster": xgboost.train({}, xgboost.DMatrix(X, Y), 5),
    "passthrough": make_pipeline("passthrough", build_lightgbm()).fit(X, Y),
    "search": GridSearchCV(make_pipeline(None, build_lightgbm()), {}, cv=2).fit(X, Y),
    "frozen": FrozenEstimator(build_lightgbm().fit(X, Y)),
    "target": TransformedTargetRegressor(build_lightgbm()).fit(X, Y),
}


def predict_directly(model, table):
    is_native = isinstance(model, xgboost.Booster)
    return model.predict(xgboost.DMatrix(table) if is_native else table)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_reordered_columns_reproduce_model_output(model):
    rows = X[COLUMNS[::-1]]
    result = ml.explain(model, pl.from_pandas(rows[:2]), pl.from_pandas(rows[2:9]))
    game = ml.FeatureGame(model.predict, rows.iloc[0], rows[2:9])
    outputs = predict_directly(model, X[:9])
    assert list(result.names) == COLUMNS[::-1]
    assert_allclose(result.predictions, outputs[:2], atol=1e-6)
    assert_allclose(game.ends(), [outputs[2:].mean(), outputs[0]], atol=1e-6)


@given(
    st.sampled_from(list(MODELS)),
    st.lists(st.permutations(COLUMNS), min_size=2, max_size=2),
    st.lists(st.sampled_from(list(LIBRARIES)), min_size=2, max_size=2),
)
def test_values_are_independent_of_column_order_and_library(name, orders, libraries):
    expected = ml.explain(MODELS[name], X[:2], X[2:9]).to_frame()
    rows = LIBRARIES[libraries[0]](X[:2][orders[0]])
    background = LIBRARIES[libraries[1]](X[2:9][orders[1]])
    actual = ml.explain(MODELS[name], rows, background).to_frame()
    pd.testing.assert_frame_equal(actual, expected[orders[0]], atol=1e-9)


@pytest.mark.parametrize("name", ["linear", "lightgbm", "lightgbm booster", "xgboost"])
def test_unknown_column_is_rejected(name):
    rows = X.rename(columns={"b": "z"})
    with pytest.raises(ValueError, match="X must have the columns .* lacks b;"):
        ml.explain(MODELS[name], rows[:1], rows)


def test_array_with_too_few_columns_is_rejected():
    with pytest.raises(ValueError, match="X has 2 columns, but the model was fitted"):
        ml.explain(MODELS["xgboost booster"], [1, 2], [0, 0])


def test_generated_lightgbm_names_are_ignored():
    booster = build_lightgbm().fit(X.to_numpy(), Y).booster_
    assert_allclose(ml.explain(booster, X[:1], X).predictions, booster.predict(X[:1]))


def test_name_error_inside_function_is_not_bypassed_with_array():
    rows = pl.from_pandas(X[COLUMNS[::-1]])
    with pytest.raises(ValueError, match="feature names should match"):
        ml.explain(lambda table: MODELS["linear"].predict(table), rows[:1], rows)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_pipeline_selects_columns_by_name(library):
    convert = LIBRARIES[library]
    data = X.assign(town=np.where(X.b > 0, "Ayr", "Bath"), id=range(len(X)))
    encoder = make_column_transformer(
        (OneHotEncoder(), ["town"]), (StandardScaler(), ["floor area"])
    )
    model = make_pipeline(encoder, LinearRegression()).fit(convert(data), Y)
    expected = model.predict(convert(data[:2]))
    for rows in (data.iloc[:, ::-1], data.rename(columns={"id": "key"})):
        result = ml.explain(model, convert(rows[:2]), convert(rows[:9]))
        assert_allclose(result.predictions, expected)


def test_function_receives_polars_table():
    def compute_total(rows):
        return rows.select(total=pl.col("a").fill_null(10) + pl.col("b"), b="b")

    rows = pl.DataFrame({"a": [None, 1], "b": [2.0, 0.5]})
    result = ml.explain(compute_total, rows[:1], rows[1:]["b", "a"], "total")
    assert result.to_frame().to_dict("records") == [{"a": 9, "b": 1.5}]


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_numpy_function_accepts_other_library(library):
    rows = LIBRARIES[library](X)
    result = ml.explain(lambda table: table.std(axis=1), rows[:2], rows[2:9])
    assert_allclose(result.predictions, X.to_numpy()[:2].std(axis=1))


def test_polars_series_is_an_unlabelled_row():
    result = ml.explain(MODELS["linear"], pl.Series([1.0, 2, 3]), X)
    assert_allclose(result.values[0], ([1, 2, 3] - X.mean()) * MODELS["linear"].coef_)


SPARSE_X = sparse.random_array((80, 3), density=0.6, format="csr", rng=0)
SPARSE_X.data[::7] = 0
SPARSE_Y = np.where(SPARSE_X.toarray() == 0, 3, SPARSE_X.toarray()) @ [5, 2, 1]
SPARSE_XGBOOST = xgboost.XGBRegressor(n_estimators=5).fit(SPARSE_X, SPARSE_Y)


@pytest.mark.parametrize("csr_type", [sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("name", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_absent_cell_is_missing_for_xgboost(csr_type, name):
    rows = csr_type(SPARSE_X[:4]).asformat(name)
    background = csr_type(SPARSE_X[4:9]).asformat(name)
    cells = [np.full(table.shape, np.nan) for table in (rows, background)]
    for dense, table in zip(cells, (rows, background)):
        entries = table.tocsr().tocoo()
        dense[entries.coords] = entries.data
    expected = ml.explain(SPARSE_XGBOOST, *cells)
    for model in (SPARSE_XGBOOST, SPARSE_XGBOOST.get_booster()):
        result = ml.explain(model, rows, background)
        assert_allclose(result.values, expected.values, atol=1e-6)
        assert_allclose(result.predictions, SPARSE_XGBOOST.predict(rows.tocsr()))


def test_dense_zeros_next_to_sparse_row_are_not_missing():
    zeros = np.zeros((1, 3))
    game = ml.FeatureGame(SPARSE_XGBOOST.predict, SPARSE_X[0], zeros)
    expected = [SPARSE_XGBOOST.predict(table)[0] for table in (zeros, SPARSE_X[:1])]
    assert_allclose(game.ends(), expected)


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        build_lightgbm(),
        RandomForestRegressor(3),
        make_pipeline(RandomForestRegressor(3)),
        make_pipeline(HistGradientBoostingRegressor(max_iter=3)),
    ],
)
def test_absent_cell_is_zero_for_other_models(model):
    dense = SPARSE_X.toarray()
    expected = ml.explain(model.fit(dense, SPARSE_Y), dense[:3], dense[3:9])
    actual = ml.explain(model, SPARSE_X[:3].tocoo(), SPARSE_X[3:9].tocsc())
    assert_allclose(actual.values, expected.values, atol=1e-12)
    pd.testing.assert_frame_equal(actual.data, expected.data)


@pytest.mark.parametrize(
    ("model", "table"),
    [
        (MODELS["linear"], pl.from_pandas(X[COLUMNS[::-1]])),
        (MODELS["lightgbm"], LIBRARIES["pyarrow"](X)),
        (MODELS["xgboost booster"], X),
        (SPARSE_XGBOOST, SPARSE_X),
    ],
)
def test_game_can_be_pickled(model, table):
    game = ml.FeatureGame(model.predict, table[:1], table[1:9])
    restored = pickle.loads(pickle.dumps(game))
    assert_allclose(ml.exact_shapley(restored), ml.exact_shapley(game))


def test_narrow_polars_row_does_not_round_background():
    x = pl.DataFrame({"time": np.float32([1.7e9])})
    background = pl.DataFrame({"time": [1.7e9 + 1]})
    game = ml.FeatureGame(lambda rows: rows["time"].cast(float) - 1.7e9, x, background)
    assert game.ends() == (1, 0)
