"""Reads the cells of pandas, polars and Arrow tables."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas

from silvan._data.columns import expand, floats, levels, read_column
from silvan._data.records import Cells, Column, Numbers

# Up to here, Python numbers the levels faster than a frame library starts a query.
_FEW_ROWS = 100


def read_pandas(frame: Any) -> Cells:
    """pandas is read directly, because its columns may hold any objects, and a block of numbers needs no copy."""
    dtype, *others = set(frame.dtypes)
    if not others and isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return floats(frame.to_numpy())
    return [_read_pandas_series(series) for _, series in frame.items()]


def read_arrow(frame: nw.DataFrame[Any]) -> Cells:
    """Reads polars and Arrow tables, whose columns each have one type."""
    return [_read_arrow_series(frame.get_column(name)) for name in frame.columns]


def _read_pandas_series(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, get_pandas().CategoricalDtype):
        return levels(series.array.codes, dtype.categories)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return read_column(series.to_numpy())
    if dtype.kind in "bfiu":
        values = floats(series.to_numpy(np.float64, na_value=np.nan))
        return Numbers(values, "boolean" if dtype.kind == "b" else "number")
    if isinstance(dtype, get_pandas().DatetimeTZDtype):
        return read_column(series.dt.tz_convert(None).to_numpy())
    codes, distinct = series.factorize()
    return expand(read_column(distinct.to_numpy(object)), codes)


def _read_arrow_series(series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        text = series.cast(nw.String)
        if len(text) <= _FEW_ROWS or text.null_count() == len(text):
            return read_column(np.array(text.to_list(), object))
        distinct = text.drop_nulls().unique().to_list()
        codes = text.replace_strict(distinct, list(range(len(distinct))), return_dtype=nw.Int32)
        return levels(codes.fill_null(-1).to_numpy(), distinct)
    if dtype == nw.Boolean:
        return Numbers(floats(series.cast(nw.Float32).to_numpy()), "boolean")
    if dtype.is_nested():
        raise TypeError(f"column `{series.name}` holds {dtype}, but a cell must be a string, a number or a date")
    return read_column(series.to_numpy())
