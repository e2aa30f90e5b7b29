import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import minilib as ml


def sum_columns(X):
    return np.asarray(X, dtype=float).sum(axis=1)


def compute_feature_values(*args, **options):
    return ml.exact_shapley(ml.FeatureGame(*args, **options))


def capture_model_input(x, background):
    """Return the table that predict receives for the empty and the grand coalition."""
    tables = []

    def record_input(X):
        tables.append(X)
        return np.zeros(len(X))

    ml.FeatureGame(record_input, x, background).ends()
    return tables[-1]


@pytest.fixture
def people():
    return pd.DataFrame(
        {
            "town": ["Ayr", "Bath", None, "Ayr"],
            "note": pd.Series(["a", "b", "c", "d"], dtype=object),
            "size": pd.Categorical(list("SLSM"), list("SML"), ordered=True),
            "member": [True, False, True, False],
            "age": [30, 41, 52, 63],
            "id": [2**60 + 1, 2**60 + 3, 5, 7],
            "pay": np.array([1.1, np.nan, 3.3, 4.4], np.float32),
            "kids": pd.array([1, None, 2, 0], "Int64"),
            "joined": pd.date_range("2020-01-01", periods=4, tz="UTC"),
        }
    )


@given(st.integers(1, 5), st.integers(1, 4), st.integers(0, 99))
def test_worth_is_the_mean_prediction_on_blended_rows(n, size, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    background = rng.normal(size=(size, n))

    def predict_nonlinear(X):
        return np.sin(X @ np.arange(1, n + 1)) + X.prod(axis=1)

    coalitions = ml.exact.all_coalitions(n)
    expected = [
        np.mean([predict_nonlinear(np.where(S, x, z)[None]) for z in background])
        for S in coalitions
    ]
    assert ml.FeatureGame(predict_nonlinear, x, background)(
        coalitions
    ) == pytest.approx(expected)


@pytest.mark.parametrize("i", range(4))
@pytest.mark.parametrize("form", ["frame", "series", "array", "list", "dict"])
def test_model_input_preserves_columns_and_dtypes(people, i, form):
    row = people.iloc[i]
    x = {
        "frame": people.iloc[[i]],
        "series": row,
        "array": row.to_numpy(),
        "list": row.tolist(),
        "dict": row.to_dict(),
    }[form]
    expected = people.iloc[[0, 1, 2, 3, i, i, i, i]].reset_index(drop=True)
    pd.testing.assert_frame_equal(capture_model_input(x, people), expected)


def test_background_series_is_cast_to_row_dtypes(people):
    actual = capture_model_input(people.iloc[[0]], people.iloc[1])
    pd.testing.assert_frame_equal(actual, people.iloc[[1, 0]].reset_index(drop=True))


@pytest.mark.parametrize("categories", [["b", "a"], ["b"], ["c", "b"]])
def test_categories_are_matched_by_value(categories):
    background = pd.DataFrame({"k": pd.Categorical(["a", "b"])})
    x = pd.DataFrame({"k": pd.Categorical(categories[:1], categories)})
    actual = capture_model_input(x, background)["k"]
    assert actual.tolist() == ["a", "b", categories[0], categories[0]]
    assert actual.cat.codes.tolist()[:2] == [0, 1]


@pytest.mark.parametrize("make_table", [np.array, pd.DataFrame])
@pytest.mark.parametrize("dtype", [int, bool, np.float32, np.uint8])
def test_narrow_background_dtype_does_not_truncate_row(make_table, dtype):
    values = compute_feature_values(
        sum_columns, [0.1, -2.5], make_table(np.zeros((3, 2), dtype))
    )
    assert values.values == pytest.approx([0.1, -2.5], abs=1e-14)


@pytest.mark.parametrize("column", [[True, False], [1, 2], ["a", "b"]])
def test_missing_value_is_preserved(column):
    actual = capture_model_input(pd.Series({"k": np.nan}), pd.DataFrame({"k": column}))
    assert actual["k"].isna().tolist() == [False, False, True, True]


def test_background_columns_are_aligned_by_name():
    background = pd.DataFrame({"b": [10.0], "a": [1.0]})
    values = compute_feature_values(
        sum_columns, pd.Series({"a": 2.0, "b": 30.0}), background
    )
    assert values.to_series().to_dict() == {"a": 1, "b": 20}


def test_sparse_rows_are_supported():
    rows = sparse.csr_array(np.eye(3))
    assert compute_feature_values(
        sum_columns, rows[[0]], rows[[1]]
    ).values == pytest.approx([1, -1, 0])


def test_large_background_is_evaluated_in_bounded_memory():
    background = np.random.default_rng(0).normal(size=(10_000, 9))
    tracemalloc.start()
    values = compute_feature_values(lambda X: X @ np.ones(9), np.ones(9), background)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 30e6  # all the blended rows together would take 369 MB
    assert values.values == pytest.approx(1 - background.mean(axis=0))


@pytest.mark.parametrize(
    "groups",
    [
        {"ends": ["a", "c"]},
        {"ends": ("c", "a"), "b": "b"},
        ["ends", "b", "ends"],
        pd.Series({"b": "b", "a": "ends", "c": "ends"}),
    ],
)
def test_grouped_columns_form_one_player(groups):
    x = pd.Series({"a": 1, "b": 10, "c": 100})
    values = compute_feature_values(sum_columns, x, [0, 0, 0], groups=groups)
    assert values.to_series().to_dict() == {"ends": 101, "b": 10}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"groups": {"g": ["z"]}}, r"groups\['g'\] contains 'z'"),
        ({"groups": {"g": ["a"], "h": ["a"]}}, "two groups"),
        ({"groups": {"g": []}}, "no columns"),
        ({"groups": {"b": ["a"]}}, "ungrouped column"),
        ({"groups": ["g"]}, "one label for each of the 2"),
        ({"groups": [["a"], ["b"]]}, "groups must be a dict"),
        ({"background": pd.DataFrame({"a": [1], "y": [1]})}, "lacks b and also has y"),
        ({"background": [[1, 2, 3]]}, "x has 2 columns, but background has 3"),
        ({"background": np.empty((0, 2))}, "background must be a row"),
        ({"background": None}, "background must be a row"),
        ({"x": np.ones((3, 2))}, "x must be one row"),
        ({"x": pd.Series([1, 2], ["a", "a"])}, "more than one column named a"),
        ({"predict": np.asarray}, "2 columns; choose one"),
        ({"predict": lambda X: ["cat"] * len(X)}, "returned text"),
        ({"predict": lambda X: 1.0}, "one number for each row"),
        ({"predict": object()}, "such as model.predict"),
    ],
)
def test_invalid_argument_raises_descriptive_error(overrides, message):
    valid_arguments = {
        "predict": sum_columns,
        "x": pd.Series({"a": 1, "b": 2}),
        "background": [0, 0],
    }
    with pytest.raises((TypeError, ValueError), match=message):
        compute_feature_values(**valid_arguments | overrides)
