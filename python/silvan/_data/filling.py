"""Writes an imputer's values into a copy of the user's table, in the types of its columns."""

import datetime
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_polars, get_pyarrow, is_into_series, is_pandas_series

from silvan._data.columns import find_missing
from silvan._data.dicts import as_dict_table, as_objects, is_column
from silvan._data.records import Array

_EPOCH = datetime.datetime(1970, 1, 1)
# What a column gets if it has neither a known cell nor a type to go by.
_USUAL_CELLS = {"numbers": 0.0, "booleans": False, "dates": _EPOCH, "durations": datetime.timedelta(), "categories": ""}


class Fills(NamedTuple):
    """What goes into the missing cells of one column."""

    rows: Array
    values: Array
    """The predictions, which only a column of floats takes as they are."""
    nearest: Array
    """The nearest value of training, which all other columns take."""
    sources: Array
    """A row that has the nearest value, or -1."""
    kind: str
    spell: Callable[[list[float]], list[tuple[str, float | None]]]
    """Values as text, and as numbers or seconds."""

    def copying(self, length: int) -> Array:
        """For each cell of the column, the row to copy it from."""
        order = np.arange(length)
        order[self.rows] = np.where(self.sources < 0, self.rows, self.sources)
        return order

    def write(self, cells: Any, example: object) -> None:
        """Give each cell that has no source a new object, of the type of a known cell if there is one."""
        example = _USUAL_CELLS[self.kind] if example is None else example
        lacking = self.sources < 0
        for row, (text, number) in zip(self.rows[lacking], self.spell(self.nearest[lacking].tolist()), strict=True):
            cells[row] = text if number is None or isinstance(example, str) else _like(example, text, number)


def fill_matrix(matrix: Array, columns: Mapping[int, Fills]) -> Array:
    """A filled copy of an array."""
    needs_objects = matrix.dtype.kind in "SU" or any(
        fills.kind == "categories" and None in dict(fills.spell(np.unique(fills.nearest).tolist())).values()
        for fills in columns.values()
        if matrix.dtype.kind == "f"
    )
    filled = matrix.astype(object) if needs_objects else matrix.copy()
    for position, fills in columns.items():
        cells = filled[:, position]
        example = _first_known(cells)
        if fills.kind == "numbers" and isinstance(example, float | np.floating | None):
            cells[fills.rows] = fills.values
        else:
            cells[:] = cells[fills.copying(len(cells))]
            fills.write(cells, 0.0 if cells.dtype.kind == "f" else example)
    return filled


def fill_pandas(frame: Any, columns: Mapping[int, Fills]) -> Any:
    """A filled copy of a pandas frame."""
    filled = frame.copy()
    for position, fills in columns.items():
        filled.isetitem(position, _fill_pandas_series(frame.iloc[:, position], fills))
    return filled


def fill_arrow(frame: nw.DataFrame[Any], columns: Mapping[int, Fills]) -> Any:
    """A filled copy of a polars or Arrow table."""
    series = (_fill_arrow_series(frame.get_column(frame.columns[at]), fills) for at, fills in columns.items())
    return frame.with_columns(*series).to_native() if columns else frame.clone().to_native()


def fill_dicts(X: Any, columns: Mapping[int, Fills]) -> Any:
    """A filled copy of a dict of columns, a dict that is one row, or a list of such rows."""
    table = as_dict_table(X)
    names, rows = table.columns, table.shape[0]
    filled = {names[at]: _fill_column(table.column(names[at]), fills) for at, fills in columns.items()}
    if not isinstance(X, Mapping):
        return [{**row, **{name: cells[at] for name, cells in filled.items()}} for at, row in enumerate(X)]
    return {
        **X,
        **{name: cells if rows > 1 or is_column(name, X[name]) else cells[0] for name, cells in filled.items()},
    }


def _fill_column(cells: Any, fills: Fills) -> Any:
    if is_pandas_series(cells):
        return _fill_pandas_series(cells, fills)
    if is_into_series(cells):
        return _fill_arrow_series(nw.from_native(cells, series_only=True), fills).to_native()
    if type(cells) is np.ndarray:
        return fill_matrix(cells[:, np.newaxis], {0: fills}).ravel()
    return fill_matrix(as_objects(cells)[:, np.newaxis], {0: fills}).ravel().tolist()


def _fill_pandas_series(series: Any, fills: Fills) -> Any:
    array = _fill_pandas_array(series.array, fills)
    # Without the type, pandas would turn a column of objects into one of strings.
    return get_pandas().Series(array, series.index, array.dtype, series.name)


def _fill_pandas_array(array: Any, fills: Fills) -> Any:
    pandas, dtype = get_pandas(), array.dtype
    if fills.kind == "numbers" and dtype.kind == "f":
        values = array.to_numpy(float, copy=True, na_value=np.nan)
        values[fills.rows] = fills.values
        return pandas.array(values, dtype)
    array = array.take(fills.copying(len(array)))
    if (fills.sources >= 0).all():
        return array
    cells = np.array(array.astype(object), object)
    is_categorical = isinstance(dtype, pandas.CategoricalDtype)
    example = _first_known(np.array(dtype.categories, object) if is_categorical else cells)
    if example is None and _is_plain(array) and dtype.kind in "fO":
        fills.write(cells, None)
        return pandas.Series(cells.tolist()).array
    fills.write(cells, _cell_of_pandas_type(dtype) if example is None else example)
    if is_categorical:
        new = [cell for cell in dict.fromkeys(cells[fills.rows]) if cell not in dtype.categories]
        dtype = array.add_categories(new).dtype
    return pandas.array(cells, dtype)


def _is_plain(array: Any) -> bool:
    """Whether a pandas array just wraps one of NumPy."""
    return type(array) is get_pandas().arrays.NumpyExtensionArray


def _cell_of_pandas_type(dtype: Any) -> object:
    if get_pandas().api.types.is_string_dtype(dtype):
        return ""
    if dtype.kind == "M" and getattr(dtype, "tz", None):
        return _EPOCH.replace(tzinfo=datetime.UTC)
    return {"b": False, "i": 0, "u": 0, "f": 0.0}.get(dtype.kind)


def _fill_arrow_series(series: nw.Series[Any], fills: Fills) -> nw.Series[Any]:
    dtype = series.dtype
    if fills.kind == "numbers" and dtype.is_float():
        return series.scatter(
            fills.rows.tolist(), nw.new_series("", fills.values, backend=series.implementation).cast(dtype)
        )
    series = series[fills.copying(len(series))]
    if (fills.sources >= 0).all():
        return series
    cells, native = series.to_list(), series.to_native()
    example = _first_known(np.array(cells, object))
    is_untyped = example is None and (dtype == nw.Unknown or dtype.is_float())
    fills.write(cells, _cell_of_arrow_type(series) if example is None and not is_untyped else example)
    if series.implementation.is_pyarrow():
        native = get_pyarrow().chunked_array([get_pyarrow().array(cells, None if is_untyped else native.type)])
    else:
        native = get_polars().Series(cells, dtype=None if is_untyped else native.dtype)
    filled: nw.Series[Any] = nw.from_native(native, series_only=True)
    return filled.alias(series.name)


def _cell_of_arrow_type(series: nw.Series[Any]) -> object:
    dtype = series.dtype
    if series.implementation.is_pyarrow() and dtype == nw.Categorical:
        dtype = nw.from_native(
            get_pyarrow().chunked_array([], series.to_native().type.value_type), series_only=True
        ).dtype
    if dtype.is_integer():
        return 0
    if dtype == nw.Decimal:
        return Decimal()
    examples = [(nw.String, ""), (nw.Boolean, False), (nw.Date, _EPOCH.date()), (nw.Time, _EPOCH.time())]
    return next((cell for kind, cell in examples if dtype == kind), None)


def _first_known(cells: Array) -> object:
    return next((cell for at, cell in enumerate(cells) if not find_missing(cells[at : at + 1])[0]), None)


def _like(example: object, text: str, number: float) -> object:
    """A value in the type of another cell."""
    match example:
        case bool() | np.bool_():
            return bool(number)
        case datetime.timedelta() | np.timedelta64():
            return datetime.timedelta(seconds=number)
        case Integral():
            # The digits of a long id are exact, and its float is not.
            return int(text) if text.isdigit() else round(number)
        case Decimal():
            return Decimal(repr(number))
        case Real():
            return number
    moment = _EPOCH + datetime.timedelta(seconds=number)
    match example:
        case datetime.datetime(tzinfo=datetime.tzinfo() as zone):
            return moment.replace(tzinfo=datetime.UTC).astimezone(zone)
        case datetime.datetime():
            return moment
        case datetime.date():
            return moment.date()
        case datetime.time():
            return moment.time()
    return moment
