"""Reads one column from a NumPy array of any type."""

import contextlib
import datetime
from collections.abc import Iterable
from numbers import Integral, Number, Real

import numpy as np
from narwhals.dependencies import get_pandas

from silvan._data.records import NO_LEVEL, Array, Column, Levels, Numbers

_BOOLEANS = (bool, np.bool_)
_NUMBERS = (Number, np.bool_)
_TIMES = (datetime.date, np.datetime64)
_SECOND = np.timedelta64(1, "s")


def floats(values: Array) -> Array:
    """Numbers as contiguous floats that are wide enough for them. Such floats are not copied."""
    dtype = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
    if values.flags.forc and values.flags.aligned:
        return values.astype(dtype, copy=False)
    return values.astype(dtype)


def read_column(values: Array, *, parse_text: bool = False) -> Column:
    """A column of the kind that its cells have. With `parse_text`, text that spells numbers throughout is numeric."""
    match values.dtype.kind:
        case "b":
            return Numbers(floats(values), "boolean")
        case "f" | "i" | "u":
            return Numbers(floats(values))
        case "M":
            return Numbers((values - np.datetime64(0, "s")) / _SECOND, "time")
        case "m":
            return Numbers(values / _SECOND)
        case "O" | "U" | "T":
            return _read_objects(values.astype(object, copy=False), parse_text)
        case "S":
            return _read_objects(values.astype(str).astype(object), parse_text)
    raise ValueError(f"a column cannot hold values of type {values.dtype}")


def levels(codes: Array, values: Iterable[object]) -> Levels:
    """A categorical column from indices into `values`, with -1 for a gap."""
    return Levels(codes.astype(np.uint32), [_spell(value) for value in values])


def expand(distinct: Column, codes: Array) -> Column:
    """The column that has `distinct`'s cell at each code, and a gap at -1."""
    if isinstance(distinct, Levels):
        return distinct._replace(codes=np.append(distinct.codes, np.uint32(NO_LEVEL))[codes])
    return distinct._replace(values=np.append(distinct.values, np.float32(np.nan))[codes])


def find_gaps(cells: Array) -> Array:
    """Which objects are None, NaN, NaT or pandas' NA."""
    pandas_gap = getattr(get_pandas(), "NA", None)
    return np.fromiter((cell is None or cell is pandas_gap or cell != cell for cell in cells), bool, len(cells))


def number_objects(cells: Array, distinct: Iterable[object]) -> Array:
    """Each object's index in `distinct`."""
    indices = {cell: index for index, cell in enumerate(distinct)}
    return np.fromiter(map(indices.__getitem__, cells), np.uint32, len(cells))


def _read_objects(cells: Array, parse_text: bool) -> Column:
    is_present = ~find_gaps(cells)
    codes = np.where(is_present, np.cumsum(is_present) - 1, -1)
    return expand(_read_present_objects(cells[is_present], parse_text), codes)


def _read_present_objects(cells: Array, parse_text: bool) -> Column:
    types = set(map(type, cells))

    def are_all(*allowed: type) -> bool:
        return all(issubclass(found, allowed) for found in types)

    if types and are_all(*_BOOLEANS):
        return read_column(cells.astype(bool))
    if types and are_all(datetime.timedelta, np.timedelta64):
        return read_column(cells.astype("timedelta64[us]"))
    if are_all(*_NUMBERS):
        return Numbers(cells.astype(np.float64))
    if are_all(*_TIMES):
        return read_column(np.array([_in_utc(cell) for cell in cells], "datetime64[us]"))
    if not are_all(str, *_NUMBERS, *_TIMES):
        found = ", ".join(sorted(kind.__name__ for kind in types))
        raise TypeError(f"each cell of the X argument must be a string, a number or a date, but a column holds {found}")
    if parse_text and are_all(str, *_NUMBERS):
        with contextlib.suppress(ValueError):
            return Numbers(cells.astype(np.float64))
    distinct = dict.fromkeys(cells)
    return levels(number_objects(cells, distinct), distinct)


def _in_utc(time: object) -> object:
    if isinstance(time, datetime.datetime) and time.tzinfo is not None:
        return time.astimezone(datetime.UTC).replace(tzinfo=None)
    return time


def _spell(level: object) -> str:
    """Numbers are spelled as the engine spells them, so that 3, 3.0 and "3" are one level."""
    if isinstance(level, Integral | np.bool_):
        return str(int(level))
    if isinstance(level, Real):
        return np.format_float_positional(float(level) + 0.0, trim="-")
    return str(level)
