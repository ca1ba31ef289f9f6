"""Reads `y`, `sample_weight`, `groups` and `times`."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

from silvan._data.columns import find_missing, number_objects, read_column
from silvan._data.notes import warn
from silvan._data.records import Array, Labels, Numbers, Values

_LABEL_KINDS = {"b": "boolean", "i": "integer", "u": "integer", "f": "real", **dict.fromkeys("OUM", "text")}


def read_outputs(y: Any) -> tuple[Array, list[str]]:
    """The targets as an array of one or two dimensions, and a name for each."""
    if y is None or issparse(y):
        raise ValueError(f"y should be a 1d array, or a dense 2d array for several outputs, not {type(y).__name__}")
    if isinstance(y, np.ndarray) and y.dtype.names:
        raise ValueError("y is a structured array; for a target of events and times, use RandomSurvivalForest")
    array = check_array(_as_array(y), ensure_2d=False, dtype=None, ensure_all_finite=False, input_name="y")
    if array.dtype.kind == "U" and isinstance(y, list | tuple) and (array == "nan").any():
        # NumPy spells a missing value among strings as a string.
        array = np.asarray(y, dtype=object)
    names = list(getattr(y, "column_names", getattr(y, "columns", [getattr(y, "name", None)])))
    count = 1 if array.ndim == 1 else array.shape[1]
    if len(names) != count or not all(isinstance(name, str) and name for name in names):
        names = ["y"] if count == 1 else [f"y{output}" for output in range(count)]
    return array, names


def read_values(name: str, cells: Array) -> Values:
    """One regression target. Durations are in seconds, and dates in seconds since 1970."""
    if times := read_times(cells):
        kind = (
            "durations, which are predicted in seconds"
            if times.unit == "duration"
            else "dates, which are predicted in seconds since 1970"
        )
        warn(f"y holds {kind}; scikit-learn's metrics would take it in other units, so give them seconds too")
        cells = times.values
    elif cells.dtype == object:
        cells = np.where(find_missing(cells), np.nan, cells)
    return Values(name, np.require(cells, np.float64, ["C", "A"]))


def read_times(cells: Array) -> Numbers | None:
    """A target of dates, times or durations in seconds, or `None` for any other."""
    if cells.dtype.kind not in "mMO" or (cells.dtype == object and isinstance(cells[0], str | Real | Decimal)):
        return None
    column = read_column(cells)
    return column if isinstance(column, Numbers) and column.unit in ("time", "duration") else None


def read_labels(name: str, cells: Array) -> Labels:
    """One classification target. Only its distinct labels are sorted and checked."""
    if cells.dtype == object:
        distinct = _sorted_labels(np.fromiter(set(cells), object))
        codes = number_objects(cells, distinct)
        classes = np.array(distinct, dtype=object if isinstance(distinct[0], str) else None)
    else:
        classes = np.unique(cells)
        codes = np.searchsorted(classes, cells).astype(np.uint32)
    kind = _LABEL_KINDS.get(classes.dtype.kind)
    if kind is None:
        raise ValueError(f"Unknown label type: y holds {classes.dtype}; use strings, whole numbers or booleans")
    if classes.dtype.kind in "fM" and not np.isfinite(classes).all():
        raise ValueError("y contains NaN or infinity, but every row needs a label")
    if 2 * len(classes) > len(cells) or (kind == "real" and (classes % 1).any()):
        # It looks like a regression target, for which scikit-learn has an error and a warning.
        check_classification_targets(classes[codes])
    labels = classes.astype(str) if classes.dtype.kind == "M" else classes
    return Labels(name, codes, [str(label) for label in labels.tolist()], kind, classes)


def parse_labels(kind: str, labels: list[str]) -> Array:
    """The classes that a model file spells."""
    match kind:
        case "integer":
            whole = [int(Decimal(label)) for label in labels]
            return np.array(whole, np.uint64 if whole[0] >= 0 and 2**63 <= whole[-1] < 2**64 else None)
        case "real":
            return np.array([float(label) for label in labels])
        case "boolean":
            return np.array([label.lower() == "true" for label in labels])
    return np.array(labels, dtype=object)


def read_weights(sample_weight: ArrayLike | None, rows: int) -> Array | None:
    """A weight for each row. The engine checks their number and their values."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim > 1:
        raise ValueError(f"sample_weight must have one dimension, but has the shape {weights.shape}")
    return np.full(rows, weights) if weights.ndim == 0 else np.require(weights, requirements=["C", "A"])


def read_groups(groups: ArrayLike) -> Array:
    """A number for each row's group, or NaN where it has none."""
    labels = _as_array(groups)
    if labels.ndim != 1:
        raise ValueError(f"groups must have one dimension, but has the shape {labels.shape}")
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)[1].astype(np.float64)
    numbers: dict[Any, int] = {}
    return np.where(find_missing(labels), np.nan, [numbers.setdefault(label, len(numbers)) for label in labels])


def read_row_times(times: ArrayLike) -> Array:
    """When each row was observed, as a number. The engine refuses a missing one."""
    cells = _as_array(times)
    if cells.ndim != 1 or not isinstance(column := read_column(cells), Numbers):
        raise ValueError("times must hold a date or a number for each row; convert text to dates first")
    return np.require(column.values, np.float64, ["C", "A"])


def _as_array(column: Any) -> Array:
    """Missing values become None. NumPy alone would show what lies under a mask or an Arrow dictionary's nulls."""
    if np.ma.is_masked(column):
        return np.array(column.tolist(), object)
    if hasattr(column, "to_pylist") and any(part.null_count for part in getattr(column, "columns", [column])):
        rows = column.to_pylist()
        return np.array([list(row.values()) for row in rows] if hasattr(column, "columns") else rows, object)
    array = np.asarray(column)
    return array.astype(object) if array.dtype.kind == "T" else array


def _sorted_labels(distinct: Array) -> list[Any]:
    if find_missing(distinct).any():
        raise ValueError("y contains NaN or None, but every row needs a label")
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise ValueError("Unknown label type: y mixes strings with other values")
    return sorted(distinct)
