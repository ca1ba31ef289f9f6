"""Reads the cells of pandas, polars and Arrow tables."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_pyarrow

from silvan import _native
from silvan._data.columns import expand, floats, has_long_numbers, levels, read_column, read_objects
from silvan._data.records import Array, Cells, Column, Levels, Numbers, Reading

# Up to here, Python numbers the levels faster than a frame library starts a query.
_FEW_ROWS = 100
_PERIODS = "pandas.period"


def read_pandas(frame: Any, reading: Reading) -> Cells:
    """pandas is read directly, because its columns may hold any objects, and a block of numbers needs no copy."""
    dtype, *others = set(frame.dtypes)
    if not others and isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return read_numbers(frame.to_numpy(), reading)
    columns = enumerate(series for _, series in frame.items())
    return [read_pandas_series(series, at in reading.categorical, reading.as_stored) for at, series in columns]


def read_arrow(frame: nw.DataFrame[Any], reading: Reading) -> Cells:
    """Reads polars and Arrow tables, whose columns each have one type."""
    columns = enumerate(map(frame.get_column, frame.columns))
    return [read_arrow_series(series, at in reading.categorical, reading.as_stored) for at, series in columns]


def read_numbers(matrix: Array, reading: Reading) -> Cells:
    """A matrix of numbers stays one, unless it has ids that floats would round."""
    ids = [position for position in reading.categorical if position < matrix.shape[1]]
    if matrix.dtype.kind in "iu" and ids and has_long_numbers(matrix[:, ids]):
        return [read_column(cells, keep_ids=position in ids) for position, cells in enumerate(matrix.T)]
    return floats(matrix)


def _as_categories(column: Column) -> Column:
    return column._replace(is_text=False) if isinstance(column, Levels) else column._replace(is_category=True)


def read_pandas_series(series: Any, keep_ids: bool, as_stored: bool) -> Column:
    """One column of pandas."""
    pandas, dtype = get_pandas(), series.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        categories = dtype.categories
        if as_stored or not (categories.dtype.kind in "bfiumM" or isinstance(categories, pandas.PeriodIndex)):
            return levels(series.array.codes, categories)
        return _as_categories(expand(read_pandas_series(categories.to_series(), True, False), series.array.codes))
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return read_column(series.to_numpy(), keep_ids=keep_ids)
    if dtype.kind in "bfiu":
        is_narrow = dtype.kind == "f" and getattr(dtype, "itemsize", None) == 4
        values = floats(series.to_numpy(np.float32 if is_narrow else np.float64, na_value=np.nan))
        if not (keep_ids and dtype.kind != "f" and has_long_numbers(values)):
            return Numbers(values, "boolean" if dtype.kind == "b" else "number")
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return read_column(series.dt.tz_convert(None).to_numpy())
    if isinstance(dtype, pandas.PeriodDtype):
        return read_column(series.dt.start_time.to_numpy())
    codes, distinct = series.factorize()
    column = expand(read_column(distinct.to_numpy(object), keep_ids=keep_ids), codes)
    is_dictionary = hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type")
    return _as_categories(column) if is_dictionary and isinstance(column, Levels) else column


def read_arrow_series(series: nw.Series[Any], keep_ids: bool, as_stored: bool) -> Column:
    """One column of polars or Arrow."""
    dtype = series.dtype
    is_pyarrow = series.implementation.is_pyarrow()
    if dtype == nw.Categorical and is_pyarrow and not as_stored:
        return _read_dictionary(series.to_native())
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        column = _read_arrow_text(series.cast(nw.String))
        return column if dtype == nw.String or isinstance(column, Numbers) else _as_categories(column)
    if dtype == nw.Boolean:
        return Numbers(floats(series.cast(nw.Float32).to_numpy()), "boolean")
    if dtype == nw.Time:
        ticks = series.to_native().cast("time64[ns]").cast("int64") if is_pyarrow else series.cast(nw.Int64)
        return Numbers(ticks.to_numpy() / 1e9, "time")
    if dtype.is_nested():
        raise TypeError(f"column `{series.name}` holds {dtype}, but a cell must be a string, a number or a date")
    if dtype == nw.Unknown and not as_stored and (periods := _read_periods(series.to_native(), is_pyarrow)):
        return periods
    values = (series.cast(nw.Float64) if dtype in (nw.Int128, nw.UInt128) else series).to_numpy()
    if keep_ids and dtype.is_integer() and has_long_numbers(values):
        return read_objects(series.to_list(), keep_ids=True)
    return read_column(values, keep_ids=keep_ids)


def _read_arrow_text(text: nw.Series[Any]) -> Column:
    if len(text) <= _FEW_ROWS or text.null_count() == len(text):
        return read_objects(text.to_list())
    distinct = text.drop_nulls().unique(maintain_order=True).to_list()
    codes = text.replace_strict(distinct, list(range(len(distinct))), return_dtype=nw.Int32)
    return levels(codes.fill_null(-1).to_numpy(), distinct)._replace(is_text=True)


def _read_dictionary(chunks: Any) -> Column:
    array = chunks.combine_chunks()
    distinct = nw.from_native(get_pyarrow().chunked_array([array.dictionary]), series_only=True)
    if distinct.dtype == nw.Binary:
        distinct = distinct.cast(nw.String)
    codes = array.indices.cast("int64").fill_null(-1).to_numpy()
    return _as_categories(expand(read_arrow_series(distinct, True, False), codes))


def _read_periods(native: Any, is_pyarrow: bool) -> Numbers | None:
    """The starts of pandas' periods, which other libraries hold as numbers in an extension type."""
    if is_pyarrow and getattr(native.type, "extension_name", None) == _PERIODS:
        metadata, numbers = native.type.__arrow_ext_serialize__().decode(), native.cast("int64")
    elif not is_pyarrow and hasattr(native.dtype, "ext_name") and native.dtype.ext_name() == _PERIODS:
        metadata, numbers = native.dtype.ext_metadata(), native.ext.storage()
    else:
        return None
    starts = _native.period_starts(_PERIODS, metadata, np.require(numbers.fill_null(0).to_numpy(), None, ["C", "A"]))
    return None if starts is None else Numbers(np.where(numbers.is_null().to_numpy(), np.nan, starts), "time")
