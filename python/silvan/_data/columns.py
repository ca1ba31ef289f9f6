"""Reads one column from a NumPy array of any type."""

import contextlib
import datetime
from collections.abc import Iterable
from numbers import Integral, Number, Real
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas

from silvan._data.records import NO_LEVEL, Array, Column, Levels, Numbers

_BOOLEANS = (bool, np.bool_)
_NUMBERS = (Number, np.bool_)
_TIMES = (datetime.date, np.datetime64)
_DURATIONS = (datetime.timedelta, np.timedelta64)
_SECOND = np.timedelta64(1, "s")


def floats(values: Array) -> Array:
    """Numbers as contiguous floats that are wide enough for them. Such floats are not copied."""
    dtype = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
    if values.flags.forc and values.flags.aligned:
        return values.astype(dtype, copy=False)
    return values.astype(dtype)


def has_long_numbers(values: Array) -> bool:
    """Whether any number is so great that a float64 may not tell it from the next whole one."""
    return bool(((values >= 2**53) | (values <= -(2**53))).any())


def read_column(values: Array, *, parse_text: bool = False, keep_ids: bool = False) -> Column:
    """A column of the kind that its cells have.

    With `parse_text`, text that spells numbers throughout is numeric. With `keep_ids`, whole numbers that floats would
    round are levels.
    """
    match values.dtype.kind:
        case "b":
            return Numbers(floats(values), "boolean")
        case "i" | "u" if keep_ids and has_long_numbers(values):
            distinct, codes = np.unique(values, return_inverse=True)
            return levels(codes, distinct.tolist())
        case "f" | "i" | "u":
            return Numbers(floats(values))
        case "M":
            return Numbers((values - np.datetime64(0, "s")) / _SECOND, "time")
        case "m":
            return Numbers(values.astype(_in_fixed_units(values.dtype)) / _SECOND, "duration")
        case "O" | "U" | "T":
            return read_objects(values, parse_text=parse_text, keep_ids=keep_ids)
        case "S":
            return read_objects(values.astype(str), parse_text=parse_text)
    raise ValueError(f"a column cannot hold values of type {values.dtype}")


def read_objects(objects: Array | list[Any], *, parse_text: bool = False, keep_ids: bool = False) -> Column:
    """Like `read_column`, for cells of any types."""
    cells = np.asarray(objects, object)
    is_present = ~find_missing(cells)
    codes = np.where(is_present, np.cumsum(is_present) - 1, -1)
    return expand(_read_present_objects(cells[is_present], parse_text, keep_ids), codes)


def levels(codes: Array, values: Iterable[object]) -> Levels:
    """A categorical column from indices into `values`, with -1 for a missing value."""
    return Levels(codes.astype(np.uint32), [_spell(value) for value in values])


def expand(distinct: Column, codes: Array) -> Column:
    """The column that has `distinct`'s cell at each code, and a missing value at -1."""
    if isinstance(distinct, Levels):
        return distinct._replace(codes=np.append(distinct.codes, np.uint32(NO_LEVEL))[codes])
    return distinct._replace(values=np.append(distinct.values, np.float32(np.nan))[codes])


def find_missing(cells: Array) -> Array:
    """Which objects are None, NaN, NaT or pandas' NA."""
    na = getattr(get_pandas(), "NA", None)
    return np.fromiter((cell is None or cell is na or cell != cell for cell in cells), bool, len(cells))


def number_objects(cells: Array, distinct: Iterable[object]) -> Array:
    """Each object's index in `distinct`."""
    indices = {cell: index for index, cell in enumerate(distinct)}
    return np.fromiter(map(indices.__getitem__, cells), np.uint32, len(cells))


def _read_present_objects(cells: Array, parse_text: bool, keep_ids: bool) -> Column:
    types = set(map(type, cells))
    periods = getattr(get_pandas(), "Period", datetime.date)

    def are_all(*allowed: type) -> bool:
        return all(issubclass(found, allowed) for found in types)

    def as_levels(is_text: bool) -> Levels:
        distinct = dict.fromkeys(cells)
        column = levels(number_objects(cells, distinct), distinct)._replace(is_text=is_text)
        if are_all(str):
            return column
        return column._replace(numbers=frozenset(at for at, cell in enumerate(distinct) if isinstance(cell, Number)))

    if types and are_all(*_BOOLEANS):
        return read_column(cells.astype(bool))
    if types and are_all(*_DURATIONS):
        return read_column(cells.astype("timedelta64[us]"))
    if are_all(*_NUMBERS):
        values = cells.astype(np.float64)
        has_ids = keep_ids and not are_all(float, np.floating) and has_long_numbers(values)
        return as_levels(False) if has_ids else Numbers(values)
    if are_all(*_TIMES, periods, datetime.time):
        return read_column(np.array([_in_utc(cell) for cell in cells], "datetime64[us]"))
    if not are_all(str, *_NUMBERS, *_TIMES, *_DURATIONS, periods, datetime.time):
        found = ", ".join(sorted(kind.__name__ for kind in types))
        raise TypeError(f"each cell of the X argument must be a string, a number or a date, but a column holds {found}")
    if parse_text and are_all(str, *_NUMBERS):
        with contextlib.suppress(ValueError):
            return Numbers(cells.astype(np.float64))
    return as_levels(True)


def _in_fixed_units(dtype: np.dtype[Any]) -> Any:
    """NumPy divides months and years by seconds only once they are cast to their mean length."""
    return "timedelta64[s]" if np.datetime_data(dtype)[0] in ("Y", "M") else dtype


def _in_utc(time: object) -> object:
    """A period counts as its start, and a time of day as one on the first day of 1970."""
    time = getattr(time, "start_time", time)
    if isinstance(time, datetime.time):
        time = datetime.datetime.combine(datetime.date(1970, 1, 1), time)
    if isinstance(time, datetime.datetime) and time.tzinfo is not None:
        return time.astimezone(datetime.UTC).replace(tzinfo=None)
    return time


def _spell(level: object) -> str:
    """An object as text, from which the engine can tell its value."""
    if isinstance(level, Integral | np.bool_):
        return str(int(level))
    if isinstance(level, Real):
        return np.format_float_positional(float(level) + 0.0, trim="-")
    return str(level)
