"""`read_table`: a file as a pandas frame, by the rules of the `silvan` command."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from silvan import _native
from silvan._base import Estimator
from silvan._data import Array, warn
from silvan._data.columns import has_long_numbers
from silvan._data.written import as_attrs
from silvan._imputer import ForestImputer

if TYPE_CHECKING:
    import pandas as pd

_Words: TypeAlias = str | float | Iterable[str | float]

_MOST_ERRORS_SHOWN = 40
_MARKS = {".": "point", ",": "comma"}
_CHOICES = {"decimal": ["point", "comma"], "dates": ["dmy", "mdy", "ymd", "no-year"]}
_FLAGS = {
    "--header": ("header", True),
    "--no-header": ("header", False),
    "--pad-short-rows": ("pad_short_rows", True),
    "--skip-bad-rows": ("skip_bad_rows", True),
}
_LISTS = ("missing", "categorical", "ignore")
_VALUES = r"\d+|dmy|mdy|ymd|no-year|point|comma|double|loose|utf-16[lb]e"
# A quoted cell, which stays as it is, or one of the command's options and any value that a message gives it.
_OPTION = re.compile(rf'"[^"]*"|(?<= )(?P<option>--[a-z-]+)(?: (?P<value>{_VALUES})\b)?')


def read_table(
    path: str | os.PathLike[str],
    *,
    model: Estimator | ForestImputer | None = None,
    categorical: _Words = (),
    ignore: _Words = (),
    missing: _Words = (),
    decimal: Literal["point", "comma", ".", ","] | None = None,
    dates: Literal["dmy", "mdy", "ymd", "no-year"] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: Literal["double", "backslash", "single", "loose", "none"] | None = None,
    header: bool | None = None,
    skip: int | None = None,
    pad_short_rows: bool = False,
    skip_bad_rows: bool = False,
    n_jobs: int | None = None,
) -> "pd.DataFrame":
    """A CSV, xlsx, Parquet, JSON, ARFF or libsvm file as a pandas frame, read as the `silvan` command reads it.

    The format, the header and each column's type are detected. Whatever is assumed or left out gives a warning, and a
    file that is truly ambiguous is a `ValueError` that names the arguments which settle it.

    Parameters
    ----------
    model : fitted estimator or None, default=None
        Reads the model's features as they were read in training, even where the file is too short to show how.
    categorical, ignore : name, number or list of them, default=()
        Columns to read as categories, and columns to leave out. Numbers count from 1.
    missing : value or list of values, default=()
        Further spellings of a missing value, such as -999.
    decimal : {"point", "comma"} or None, default=None
        The decimal mark.
    dates : {"dmy", "mdy", "ymd", "no-year"} or None, default=None
        The order in dates such as 01/02/2024. "no-year" makes Jan-19 a day.
    sheet : str, int or None, default=None
        A workbook's sheet, by name or by number from 1.
    encoding : str or None, default=None
        Such as "windows-1252" or "gbk". `None` is UTF-8.
    delimiter : str or None, default=None
        One character, or "space" for runs of spaces.
    quote : {"double", "backslash", "single", "loose", "none"} or None, default=None
        How cells are quoted.
    header : bool or None, default=None
        Whether the first row holds the columns' names.
    skip : int or None, default=None
        The number of lines above the table.
    pad_short_rows, skip_bad_rows : bool, default=False
        Whether a row with too few cells gets missing values, and whether a row of another length is left out.
    n_jobs : int or None, default=None
        The number of threads. `None` uses all cores.
    """
    # In pandas, header=0 means that there is a header, so no number can be taken for False.
    if not (header is None or isinstance(header, bool)):
        raise TypeError("header must be True, False or None; skip gives the number of lines above the table")
    if skip is not None and skip < 0:
        raise ValueError("skip must not be negative")
    if not (model is None or isinstance(model, Estimator | ForestImputer)):
        raise TypeError(f"model must be one of silvan's estimators, not {type(model).__name__}")
    options = {
        "categorical": _listed(categorical),
        "ignore": _listed(ignore),
        "missing": _listed(missing),
        "decimal": _MARKS.get(decimal or "", decimal),
        "dates": dates,
        "sheet": None if sheet is None else str(sheet),
        "encoding": encoding,
        "delimiter": delimiter,
        "quote": quote,
        "header": header,
        "skip": skip,
        "pad_short_rows": pad_short_rows,
        "skip_bad_rows": skip_bad_rows,
    }
    for name, choices in _CHOICES.items():
        if options[name] not in [None, *choices]:
            raise ValueError(f"{name} must be one of {choices}, not {options[name]!r}")
    fitted = None if model is None else model._fitted_model()
    outcome = _native.read_file(os.path.expanduser(path), options, fitted, n_jobs)
    if "errors" in outcome:
        raise ValueError(_explain_refusal(options, **outcome))
    for note in outcome["notes"]:
        warn(_with_keywords(note))
    return _frame(outcome["sparse"], outcome["columns"], outcome["missing"])


def _listed(words: _Words) -> list[str]:
    return [str(word) for word in ([words] if isinstance(words, str) or not isinstance(words, Iterable) else words)]


def _frame(sparse: tuple[Any, ...] | None, columns: list[dict[str, Any]], missing: list[str]) -> "pd.DataFrame":
    import pandas as pd

    arrays = _sparse_arrays(*sparse) if sparse else {}
    frame = pd.DataFrame(arrays | {column["name"]: _array(column["cells"]) for column in columns}, copy=False)
    if labels := [column["name"] for column in columns if column["is_row_label"]]:
        frame = frame.set_index(labels)
    numeric = (column for column in columns if "unit" in column["cells"])
    frame.attrs = as_attrs(
        missing, {column["name"]: (column["cells"]["unit"], column["notation"]) for column in numeric}
    )
    return frame


def _sparse_arrays(names: list[str], starts: Array, columns: Array, values: Array) -> dict[str, Any]:
    import pandas as pd

    matrix = csr_array((values, columns, starts), shape=(len(starts) - 1, len(names))).tocsc()
    # pandas would take the absent cells of a whole matrix of floats for missing values.
    return {name: pd.arrays.SparseArray.from_spmatrix(matrix[:, [at]]) for at, name in enumerate(names)}


def _array(cells: dict[str, Any]) -> Any:
    """A column in the type that suits it. Whole numbers and booleans are nullable only if some are missing."""
    import pandas as pd

    match cells:
        case {"codes": codes, "levels": levels, "are_numbers": are_numbers}:
            categories = [int(level) for level in levels] if are_numbers else levels
            column = pd.Categorical.from_codes(codes.view(np.int32), categories).remove_unused_categories()
            return column.reorder_categories(column.categories.sort_values())
        case {"integers": integers}:
            return _long_integers(integers)
        case {"values": seconds, "unit": "time"}:
            return _ticks(seconds, 10**6).view("datetime64[us]")
        case {"values": seconds, "unit": "duration"}:
            return _durations(seconds)
    values, is_boolean = cells["values"], cells["unit"] == "boolean"
    is_missing = np.isnan(values)
    if is_missing.all() or has_long_numbers(values) or (values[~is_missing] % 1).any():
        return values
    whole = np.where(is_missing, 0, values).astype(bool if is_boolean else np.int64)
    if not is_missing.any():
        return whole
    return (pd.arrays.BooleanArray if is_boolean else pd.arrays.IntegerArray)(whole, is_missing)


def _long_integers(integers: list[int | None]) -> Any:
    import pandas as pd

    present = [whole for whole in integers if whole is not None]
    for dtype in ("Int64", "UInt64"):
        limits = np.iinfo(dtype.lower())
        if limits.min <= min(present) and max(present) <= limits.max:
            return pd.array(integers, dtype) if None in integers else np.array(integers, dtype.lower())
    return pd.Series(integers, dtype=object)


def _durations(seconds: Array) -> Array:
    """In microseconds, unless some are finer and a float64 holds the nanoseconds of all."""
    present = seconds[~np.isnan(seconds)]
    if (np.abs(present) < 2**53 / 10**9).all() and (_ticks(present, 10**9) % 1000).any():
        return _ticks(seconds, 10**9).view("timedelta64[ns]")
    return _ticks(seconds, 10**6).view("timedelta64[us]")


def _ticks(seconds: Array, per_second: int) -> Array:
    """Seconds in a finer unit, with NumPy's NaT for NaN. The fraction is scaled apart, so that it loses no digits."""
    fractions, wholes = np.modf(np.nan_to_num(seconds))
    ticks = wholes.astype(np.int64) * per_second + np.round(fractions * per_second).astype(np.int64)
    return np.where(np.isnan(seconds), np.iinfo(np.int64).min, ticks)


def _keyword(option: str, value: str | None) -> tuple[str, Any]:
    """The argument of `read_table` that stands for an option of the command."""
    name = option.removeprefix("--")
    return _FLAGS.get(option) or (name, int(value) if name == "skip" and value else value)


def _with_keywords(message: str) -> str:
    """A message of the reader, which names the command's options, with those of `read_table` in their place."""

    def keyword(found: re.Match[str]) -> str:
        if not found["option"]:
            return found[0]
        name, value = _keyword(found["option"], found["value"])
        return f"`{name}`" if value is None else f"{name}={value!r}"

    return _OPTION.sub(keyword, message)


def _explain_refusal(
    given: dict[str, Any], errors: list[str], notes: list[str], remedies: list[tuple[str, str | None, bool]]
) -> str:
    lines = [_with_keywords(line) for line in errors[:_MOST_ERRORS_SHOWN]]
    if len(errors) > _MOST_ERRORS_SHOWN:
        lines.append(f"and {len(errors) - _MOST_ERRORS_SHOWN} more")
    lines += [f"note: {_with_keywords(note)}" for note in notes]
    arguments: dict[str, Any] = {}
    for option, spelled, is_guess in remedies:
        name, value = _keyword(option, spelled)
        arguments[name] = [*arguments.get(name, given[name]), value] if name in _LISTS else value
        if is_guess:
            lines.append(f"note: {name}={value!r} below is a guess; check it")
    if arguments:
        lines.append("try again with: " + ", ".join(f"{name}={value!r}" for name, value in arguments.items()))
    return "\n".join(lines)
