"""Reads `X`, whichever container it comes in."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, is_into_dataframe, is_pandas_dataframe
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from silvan import _native
from silvan._data.columns import floats, has_long_numbers, read_column
from silvan._data.dicts import DictTable, as_dict_table, is_dicts, read_dicts
from silvan._data.filling import Fills, fill_arrow, fill_dicts, fill_matrix, fill_pandas
from silvan._data.frames import read_arrow, read_numbers, read_pandas
from silvan._data.missing import blank_declared
from silvan._data.notes import name_of
from silvan._data.records import Array, Cells, Column, Levels, Numbers, Reading, SparseRows, Table, TableLike
from silvan._data.text import as_numbers

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


class Features(NamedTuple):
    """What a fitted estimator knows of its columns."""

    model: _native.Model
    names: Array | None
    is_categorical: Array | None


def is_ready(X: TableLike, width: int) -> bool:
    """Whether the engine can take `X` as it is. This is the whole cost of checking the usual input."""
    if type(X) is not np.ndarray or X.ndim != 2 or X.dtype not in _FLOATS:
        return False
    flags = X.flags
    return X.shape[1] == width and X.size > 0 and flags.forc and flags.aligned


def _is_frame(X: TableLike) -> bool:
    """Whether `X` is a table with a type for each column."""
    return is_into_dataframe(X) or (hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema"))


def read_training_table(
    X: TableLike, categorical_features: Any, text: Collection[int] = ()
) -> tuple[Table, int, list[int]]:
    """The table, its width, and the positions of the columns that are marked as categories. Text is still text.

    An array's text that spells numbers is numeric, unless its position is in `text`.
    """
    X = _as_table(X)
    names = _names(X)
    declared = declared_positions(categorical_features, X.shape[1], names)
    cells = _cells(X, Reading(set(declared), text))
    if isinstance(cells, list):
        declared += [at for at, column in enumerate(cells) if isinstance(column, Numbers) and column.is_category]
    return (cells, names), X.shape[1], declared


def read_table(X: TableLike, features: Features, *, keep_others: bool = False) -> Table:
    """The table for a model with these features: just those, in its order, or with `keep_others` as it comes."""
    if features.names is None and is_dicts(X):
        raise ValueError("the model was fitted without column names, so it cannot match a dict's keys; give it rows")
    X = _as_table(X)
    names, wanted = _names(X), features.names
    if names and wanted is not None and not keep_others and names != wanted.tolist() and set(names).issuperset(wanted):
        names = list(wanted)
        X = X[names]
    positions = _positions(features, names, X.shape[1])
    categorical = [] if features.is_categorical is None else features.is_categorical.nonzero()[0].tolist()
    reading = Reading(
        {positions[feature] for feature in categorical if feature in positions},
        {positions[feature] for feature in _native.noted_features(features.model) if feature in positions},
        _native.is_from_format_1(features.model),
    )
    cells = blank_declared(_cells(X, reading), features.model)
    if isinstance(cells, list):
        for feature in positions:
            position = positions[feature]
            if isinstance(column := cells[position], Levels) and position not in reading.categorical:
                cells[position] = as_numbers(column, name_of(position, names), (features.model, feature))
    return cells, names


def read_named_columns(X: TableLike, names: list[str]) -> list[tuple[str, Column]]:
    """Some columns of a table, to be shown as they are."""
    if not names:
        return []
    X = _as_table(X)
    if unknown := [name for name in names if name not in (_names(X) or [])]:
        raise ValueError(f"keep names columns that X lacks: {unknown}")
    columns = ((name, _cells(X[[name]], Reading({0}))) for name in names)
    return [(name, cells[0] if isinstance(cells, list) else Numbers(dense(cells).ravel())) for name, cells in columns]


def dense(cells: Array | SparseRows) -> Array:
    """A matrix with all its zeros."""
    if not isinstance(cells, SparseRows):
        return cells
    shape = len(cells.starts) - 1, cells.width
    matrix: Array = csr_array((cells.values, cells.columns, cells.starts), shape=shape).toarray()
    return matrix


def filled_copy(X: TableLike, columns: Mapping[int, Fills]) -> Any:
    """`X` with these columns filled, in the same kind of container. A list of lists becomes an array."""
    if is_dicts(X):
        return fill_dicts(X, columns)
    if not _is_frame(X):
        return fill_matrix(_as_matrix(X), columns)
    return fill_pandas(X, columns) if is_pandas_dataframe(X) else fill_arrow(_as_frame(X), columns)


def _positions(features: Features, names: list[str] | None, width: int) -> range | dict[int, int]:
    """Where each feature lies in a table. The engine refuses a table that lacks any."""
    if names is None or features.names is None:
        return range(width if width == features.model.n_features else 0)
    if names == features.names.tolist():
        return range(width)
    found = {name: position for position, name in enumerate(names)}
    return {feature: found[name] for feature, name in enumerate(features.names) if name in found}


def _as_table(X: TableLike) -> Any:
    if is_dicts(X):
        return as_dict_table(X)
    return _as_frame(X) if _is_frame(X) else _as_matrix(X)


def _as_frame(X: TableLike) -> Any:
    if is_pandas_dataframe(X):
        return X
    return nw.from_native(X, eager_only=True) if is_into_dataframe(X) else nw.from_arrow(X, backend="pyarrow")


def _as_matrix(X: TableLike) -> Any:
    if isinstance(X, list | tuple):
        rows, X = X, np.asarray(X)
        # One text cell would turn all the other cells into text, and one float would round the ids beside it.
        if X.dtype.kind == "U" or (X.dtype.kind == "f" and has_long_numbers(X)):
            X = np.asarray(rows, dtype=object)
    elif np.ma.is_masked(X):
        X = X.astype(float).filled(np.nan) if X.dtype.kind == "f" else np.array(X.tolist(), object)
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")


def _names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", []))
    are_text = {isinstance(name, str) for name in names}
    if len(are_text) > 1:
        raise TypeError("column names must be all strings or none; convert them with X.columns.astype(str)")
    return names if True in are_text else None


def _cells(X: Any, reading: Reading) -> Cells:
    if 0 in X.shape:
        raise ValueError(f"X has the shape {X.shape}, but it needs at least one row and one column")
    if isinstance(X, np.ndarray):
        if X.dtype.kind in "bfiu":
            return read_numbers(X, reading)
        kept = {*reading.categorical, *reading.text}
        columns = enumerate(X.T)
        return [
            read_column(cells, parse_text=at not in kept, keep_ids=at in reading.categorical) for at, cells in columns
        ]
    if issparse(X):
        return _sparse_rows(X)
    if isinstance(X, DictTable):
        return read_dicts(X, reading)
    if isinstance(X, nw.DataFrame):
        return read_arrow(X, reading)
    if all(isinstance(dtype, get_pandas().SparseDtype) and dtype.fill_value == 0 for dtype in X.dtypes):
        return _sparse_rows(X.sparse.to_coo().tocsr())
    return read_pandas(X, reading)


def _sparse_rows(matrix: Any) -> SparseRows:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    columns = np.ascontiguousarray(matrix.indices[: matrix.nnz], np.int32).view(np.uint32)
    return SparseRows(matrix.indptr.astype(np.uintp), columns, floats(matrix.data[: matrix.nnz]), matrix.shape[1])


def declared_positions(categorical_features: Any, width: int, names: list[str] | None) -> list[int]:
    """The columns that `categorical_features` marks."""
    # The one string that is allowed is "from_dtype", which always holds.
    if categorical_features is None or isinstance(categorical_features, str) or len(categorical_features) == 0:
        return []
    chosen = np.asarray(list(categorical_features))
    match chosen.dtype.kind:
        case "b" if chosen.shape == (width,):
            return np.flatnonzero(chosen).tolist()
        case "i" | "u" if chosen.ndim == 1 and chosen.min() >= 0 and chosen.max() < width:
            return list(chosen.tolist())
        case "U":
            if unknown := sorted(set(chosen.tolist()).difference(names or [])):
                raise ValueError(f"categorical_features names columns that X lacks: {unknown}")
            return [position for position, name in enumerate(names or []) if name in chosen]
    raise ValueError(f"categorical_features must hold names, positions from 0 to {width - 1}, or {width} booleans")
