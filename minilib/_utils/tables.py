"""Tables of pandas, and of the other libraries that narwhals supports."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .typing import IntArray, Table


def convert_to_pandas(table: Table) -> Table:
    """Convert a DataFrame or Series of another library; return anything else as is.

    The columns are converted one by one, because polars' own converter needs pyarrow.
    """
    match wrap_table(table):
        case nw.Series() as series:
            return _convert_column_to_pandas(series)
        case nw.DataFrame() as frame:
            return pd.DataFrame(
                {name: _convert_column_to_pandas(frame[name]) for name in frame.columns}
            )
    return table


def convert_like(table: Table, original: Table) -> Table:
    """Convert a pandas table to the library of ``original``, unless that is pandas.

    A column takes its dtype from ``original`` if its values fit. ``table`` is returned
    as is if ``original`` is not a DataFrame or Series.
    """
    template = wrap_table(original)
    if template is None:
        return table
    backend = template.implementation
    is_series = isinstance(template, nw.Series)
    if isinstance(table, pd.Series):
        column = template if is_series else _find_column(template, table.name)
        return _convert_column_from_pandas(table, column, backend).to_native()
    frame = template.to_frame() if is_series else template
    if _has_only_numbers(table):
        return _convert_numeric_frame(table, frame).to_native()
    first_column, *other_columns = (
        _convert_column_from_pandas(column, _find_column(frame, name), backend)
        for name, column in table.items()
    )
    # narwhals.from_dict would convert a polars Enum to a Categorical.
    return first_column.to_frame().with_columns(other_columns).to_native()


def take_rows(table: Table, rows: IntArray) -> Table:
    """Select ``rows`` of an array, or of a pandas or polars table, by position."""
    is_pandas = isinstance(table, pd.DataFrame | pd.Series)
    return table.iloc[rows] if is_pandas else table[rows]


def copy_table(table: Table) -> Table:
    """Return a copy that a step such as ``StandardScaler(copy=False)`` may change."""
    return table.copy() if hasattr(table, "copy") else table.clone()  # polars clones


def wrap_table(table: Table) -> Any:
    """Return an eager narwhals table, or None for pandas and for other objects."""
    if isinstance(table, np.ndarray | pd.DataFrame | pd.Series):
        return None
    match nw.from_native(table, allow_series=True, pass_through=True):
        case nw.LazyFrame() as lazy_frame:
            return lazy_frame.collect()
        case nw.DataFrame() | nw.Series() as wrapped:
            return wrapped
    return None


def _find_column(frame: Any, name: Any) -> Any:
    return frame[name] if name in frame.columns else None


def _has_only_numbers(table: pd.DataFrame) -> bool:
    """Return whether every column has a numeric NumPy dtype and no missing value."""
    is_numeric = all(isinstance(d, np.dtype) and d.kind in "iuf" for d in table.dtypes)
    return is_numeric and not table.isna().any(axis=None)


def _convert_numeric_frame(table: pd.DataFrame, template: Any) -> Any:
    """Convert all columns in one call, which is several times faster than each one."""
    arrays = {str(name): column.to_numpy() for name, column in table.items()}
    frame = nw.from_dict(arrays, backend=template.implementation)
    dtypes = template.schema
    cast_columns = [
        _convert_column_from_pandas(table[name], template[name], frame.implementation)
        for name, dtype in frame.schema.items()
        if name in table and dtypes.get(name, dtype) != dtype
    ]
    return frame.with_columns(cast_columns) if cast_columns else frame


def _convert_column_to_pandas(column: Any) -> pd.Series:
    name = column.name or None
    dtype = column.dtype
    if dtype in (nw.Enum, nw.Categorical):
        labels = column.to_list()
        # polars shares one list of categories among all its Categorical columns.
        if dtype == nw.Categorical and column.implementation.is_polars():
            return pd.Series(labels, name=name, dtype="category")
        if dtype == nw.Enum:
            categorical = pd.Categorical(labels, dtype.categories, ordered=True)
        else:
            categorical = pd.Categorical(labels, column.cat.get_categories().to_list())
        return pd.Series(categorical, name=name)
    if dtype == nw.Datetime and dtype.time_zone is not None:
        utc_times = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        times = pd.Series(utc_times.to_numpy(), name=name)
        return times.dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
    if dtype.is_nested():
        return pd.Series(column.to_list(), name=name)
    return pd.Series(column.to_numpy(), name=name)


def _convert_column_from_pandas(column: pd.Series, template: Any, backend: Any) -> Any:
    """Return a narwhals Series. ``template`` is the original column, or None."""
    name = "" if column.name is None else str(column.name)
    dtype = None if template is None else template.dtype
    is_missing = column.isna()
    if column.dtype == "datetime64[s]":  # polars has no resolution of seconds
        column = column.dt.as_unit("ms")
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        series = nw.new_series(name, column.to_numpy(), backend=backend)
    else:
        values = column.astype(object).where(~is_missing, None).tolist()
        value_dtype = nw.String if is_missing.all() else None
        series = nw.new_series(name, values, value_dtype, backend=backend)

    if series.dtype.is_float():
        # pandas stores a null as NaN, which other libraries treat as a number.
        has_nan = dtype is not None and dtype.is_float() and template.is_nan().any()
        if is_missing.any() and not has_nan:
            series = series.fill_nan(None)
    if (
        dtype is None
        or series.dtype == dtype
        or not _fits_dtype(column.dropna(), dtype)
    ):
        return series
    if dtype == nw.Categorical and backend.is_pyarrow():
        # Models such as XGBoost read the codes, so each category keeps its code.
        pyarrow = backend.to_native_namespace()
        old_categories = template.cat.get_categories().to_list()
        categories = list(dict.fromkeys([*old_categories, *column.dropna().unique()]))
        codes = pd.Index(categories).get_indexer(column)
        indices = pyarrow.array(codes, pyarrow.int32(), mask=codes < 0)
        dictionary = pyarrow.array(categories)
        encoded = pyarrow.DictionaryArray.from_arrays(indices, dictionary)
        return nw.from_native(pyarrow.table({name: encoded}))[name]
    return series.cast(dtype)


def _fits_dtype(values: pd.Series, dtype: Any) -> bool:
    """Return False if a cast to the narwhals ``dtype`` would lose any of ``values``."""
    if dtype == nw.Enum:
        return bool(values.isin(dtype.categories).all())
    if dtype.is_integer() and values.dtype.kind in "iuf":
        limits = np.iinfo(str(dtype).lower().replace("128", "64"))
        return bool((values.between(limits.min, limits.max) & (values % 1 == 0)).all())
    if dtype == nw.Float32 and values.dtype.kind in "iuf":
        with np.errstate(over="ignore"):
            return bool((values.astype(np.float32) == values).all())
    return True
