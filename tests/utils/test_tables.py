"""Tables keep their names, categories and missing values in both directions."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal, assert_series_equal
from scipy import sparse

from minilib._utils.tables import convert_like, convert_to_pandas

TABLE = pl.DataFrame(
    {
        "count": [1, None, 3],
        "small": pl.Series([1, 2, 3], dtype=pl.Int8),
        "size": [0.5, None, 2.0],
        "flag": [True, None, False],
        "text": ["a", None, "b"],
        "colour": pl.Series(["red", None, "blue"], dtype=pl.Categorical),
        "grade": pl.Series(
            ["low", "high", None], dtype=pl.Enum(["low", "mid", "high"])
        ),
        "day": [date(2020, 1, 1), None, date(2020, 1, 3)],
        "time": [datetime(2020, 1, 1, tzinfo=UTC), None, None],
    }
)


@pytest.mark.parametrize("table", [TABLE, TABLE.lazy(), TABLE.to_arrow()])
def test_conversion_keeps_names_categories_and_missing_values(table):
    actual = convert_to_pandas(table)
    assert list(actual.columns) == TABLE.columns
    assert actual.isna().sum().tolist() == list(TABLE.null_count().row(0))
    assert set(actual["colour"].cat.categories) == {"red", "blue"}
    assert actual["grade"].dropna().tolist() == ["low", "high"]
    assert actual["small"].dtype == np.int8


@pytest.mark.parametrize("rows", [[0, 1, 2], [2, 0], [1]])
def test_round_trip_restores_the_dtypes(rows):
    subset = convert_to_pandas(TABLE).iloc[rows]
    assert_frame_equal(convert_like(subset, TABLE), TABLE[rows])
    arrow_table = TABLE.to_arrow()
    actual = convert_like(subset, arrow_table)
    assert actual.to_pylist() == arrow_table.take(rows).to_pylist()
    assert pa.types.is_dictionary(actual["colour"].type)


def test_series_round_trip_keeps_the_name():
    series = convert_to_pandas(TABLE["grade"])
    assert series.name == "grade"
    assert list(series.cat.categories) == ["low", "mid", "high"]
    assert_series_equal(convert_like(series, TABLE["grade"]), TABLE["grade"])


def test_fractions_are_not_truncated_to_the_original_integer_dtype():
    actual = convert_like(pd.DataFrame({"small": [1.5]}), TABLE)
    assert actual["small"].to_list() == [1.5]


@pytest.mark.parametrize(
    "table", [np.eye(2), [[1, 2]], sparse.eye(2), pd.DataFrame({"a": [1]}), None]
)
def test_other_objects_are_returned_unchanged(table):
    assert convert_to_pandas(table) is table
    frame = pd.DataFrame({"a": [1]})
    assert convert_like(frame, table) is frame


def test_values_outside_the_original_dtype_are_kept():
    columns = {"small": [300], "colour": ["green"], "grade": ["top"]}
    table = pd.DataFrame(columns)
    assert convert_like(table, TABLE).to_dict(as_series=False) == columns
    assert convert_like(table, TABLE.to_arrow()).to_pydict() == columns


@pytest.mark.parametrize(
    ("value", "expected_dtype"), [(0.5, pl.Float32), (1.7e9 + 1, pl.Float64)]
)
def test_column_becomes_float32_only_without_rounding(value, expected_dtype):
    original = pl.DataFrame({"a": [1.0]}, {"a": pl.Float32})
    actual = convert_like(pd.DataFrame({"a": [value]}), original)
    assert actual["a"].dtype == expected_dtype
    assert actual["a"].to_list() == [value]
