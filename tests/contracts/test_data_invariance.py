"""Data values do not depend on how the same data are presented, or on ``n_jobs``."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import ExtraTreeRegressor

import minilib as ml

COLUMNS = ["a", "b", "colour"]
LIBRARIES = {
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "pyarrow": pa.table,
}
LABEL_CONTAINERS = [
    np.array,
    list,
    pd.Series,
    pl.Series,
    lambda y: pa.chunked_array([y]),
]
NAMED_MODEL = make_pipeline(
    make_column_transformer(
        ("passthrough", ["a", "b"]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["colour"]),
    ),
    GaussianNB(var_smoothing=0.1),
)


def value_with_game(model, data, seed, n_jobs):
    game = ml.DataGame(model, *data, n_jobs=n_jobs, seed=seed)
    return np.r_[ml.leave_one_out(game), ml.permutation_shapley(game, 26, seed=seed)]


METHODS = {
    "DataGame": value_with_game,
    "data_oob": lambda model, data, seed, n_jobs: ml.data_oob(
        model, *data[:2], 4, seed, n_jobs=n_jobs
    ),
    "cv_loss": lambda model, data, seed, _: ml.baselines.cv_loss(
        model, *data[:2], 2, seed
    ),
    "one_model": lambda model, data, seed, _: ml.baselines.one_model(
        model, *data, seed
    ),
    "value_data": lambda model, data, seed, _: ml.value_data(model, *data, 25, seed),
}
parametrize_methods = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
few_examples = settings(max_examples=3)
seeds = st.integers(0, 2**64)
libraries = st.sampled_from(list(LIBRARIES.values()))


def generate_columns(row_count, rng):
    y = rng.permutation(row_count) % 3
    columns = {
        "a": rng.normal(size=row_count) + 2 * y,
        "b": 3 * rng.normal(size=row_count),
        "colour": rng.choice(["red", "blue"], row_count).tolist(),
    }
    return columns, y


def generate_data(seed, convert=pd.DataFrame, names=COLUMNS):
    rng = np.random.default_rng(seed)
    train, y = generate_columns(12, rng)
    val, y_val = generate_columns(15, rng)
    return (
        convert({c: train[c] for c in names}),
        y,
        convert({c: val[c] for c in names}),
        y_val,
    )


@parametrize_methods
@few_examples
@given(seeds, libraries, libraries, st.permutations(COLUMNS), st.permutations(COLUMNS))
def test_library_and_column_order_change_no_value(
    method, seed, train_library, val_library, train_order, val_order
):
    X, y, _, _ = generate_data(seed, train_library, train_order)
    _, _, X_val, y_val = generate_data(seed, val_library, val_order)
    actual = method(NAMED_MODEL, (X, y, X_val, y_val), seed, None)
    assert_allclose(
        actual, method(NAMED_MODEL, generate_data(seed), seed, None), atol=1e-6
    )


@parametrize_methods
@few_examples
@given(seeds, st.permutations(["x", "y", "z"]), st.sampled_from(LABEL_CONTAINERS))
def test_class_names_change_no_value(method, seed, class_names, container):
    X, y, X_val, y_val = data = generate_data(seed, names=["a", "b"])
    renamed, renamed_val = (container([class_names[c] for c in v]) for v in (y, y_val))
    model = GaussianNB(var_smoothing=0.1)
    actual = method(model, (X, renamed, X_val, renamed_val), seed, None)
    assert_allclose(actual, method(model, data, seed, None), atol=1e-6)


@parametrize_methods
@few_examples
@given(seeds)
def test_n_jobs_changes_no_value(method, seed):
    data = generate_data(seed, names=["a", "b"])
    expected = method(GaussianNB(), data, seed, 1)
    with parallel_config("threading", n_jobs=2):
        assert_allclose(method(GaussianNB(), data, seed, 2), expected, rtol=0)


@pytest.mark.parametrize("train_library", LIBRARIES.values(), ids=LIBRARIES)
@pytest.mark.parametrize("val_library", LIBRARIES.values(), ids=LIBRARIES)
def test_features_and_targets_are_matched_by_name(train_library, val_library):
    X, y, _, _ = generate_data(0, train_library, ["a", "b"])
    _, _, X_val, y_val = generate_data(0, val_library, ["b", "a"])
    reference = generate_data(0, names=["a", "b"])
    for model, fast in [(ml.models.logistic(), True), (GaussianNB(), False)]:
        game = ml.DataGame(model, X, y, X_val, y_val)
        assert game.fast == fast
        assert game.ends() == ml.DataGame(model, *reference).ends()
    assert ml.DataGame(Ridge(1e-9), X, X, X_val, X_val).ends()[1] == pytest.approx(1)
    assert_allclose(ml.knn_shapley(X, y, X_val, y_val), ml.knn_shapley(*reference))


def test_contradictory_target_names_are_refused():
    X = pl.DataFrame({"a": [0.0, 1, 2], "b": [3.0, 1, 2]})
    with pytest.raises(ValueError, match="y_val must have the columns of y_train"):
        ml.DataGame(Ridge(), X, X, X, X.rename({"a": "b", "b": "c"}))


@parametrize_methods
def test_model_receives_the_library_of_the_training_table(method):
    select_column = FunctionTransformer(lambda X: X.select(pl.col("a")))
    model = make_pipeline(select_column, LogisticRegression())
    actual = method(model, generate_data(0, pl.DataFrame), 0, None)
    expected = method(
        LogisticRegression(max_iter=99), generate_data(0, names=["a"]), 0, None
    )
    assert_allclose(actual, expected, atol=1e-6)


@parametrize_methods
def test_seeds_above_float_precision_are_not_rounded(method):
    model = ExtraTreeRegressor()
    data = generate_data(0, names=["a", "b"])
    first, second = (method(model, data, 2**53 + k, None) for k in (0, 1))
    assert not np.array_equal(first, second)
