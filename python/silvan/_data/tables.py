"""Reads `X`, whichever container it comes in."""

from collections.abc import Container
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, is_into_dataframe, is_pandas_dataframe
from scipy.sparse import issparse
from sklearn.utils import check_array

from silvan._data.columns import floats, read_column
from silvan._data.frames import read_arrow, read_pandas
from silvan._data.records import Array, Cells, SparseRows, Table, TableLike

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def is_ready(X: TableLike, width: int) -> bool:
    """Whether the engine can take `X` as it is. This is the whole cost of checking the usual input."""
    if type(X) is not np.ndarray or X.ndim != 2 or X.dtype not in _FLOATS:
        return False
    flags = X.flags
    return X.shape[1] == width and X.size > 0 and flags.forc and flags.aligned


def _is_frame(X: TableLike) -> bool:
    """Whether `X` is a table with a type for each column."""
    return is_into_dataframe(X) or (hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema"))


def read_training_table(X: TableLike, categorical_features: Any) -> tuple[Table, int, list[int]]:
    """The table, its width, and the positions of the columns that `categorical_features` declares."""
    X = _as_frame(X) if _is_frame(X) else _as_matrix(X)
    names = _names(X)
    declared = _declared_positions(categorical_features, X.shape[1], names)
    return (_cells(X, declared), names), X.shape[1], declared


def read_table(X: TableLike, wanted: Array | None, is_categorical: Array | None) -> Table:
    """The table for a model with these features. Columns that it does not want are not read."""
    if not _is_frame(X):
        return _cells(_as_matrix(X), [] if is_categorical is None else np.flatnonzero(is_categorical)), None
    frame = _as_frame(X)
    names = _names(frame)
    if names and wanted is not None and len(names) > len(wanted) and set(names).issuperset(wanted):
        names = list(wanted)
        frame = frame[names]
    return _cells(frame, []), names


def _as_frame(X: TableLike) -> Any:
    if is_pandas_dataframe(X):
        return X
    return nw.from_native(X, eager_only=True) if is_into_dataframe(X) else nw.from_arrow(X, backend="pyarrow")


def _as_matrix(X: TableLike) -> Any:
    if isinstance(X, list | tuple):
        rows, X = X, np.asarray(X)
        # One text cell would turn all the numbers and gaps beside it into text.
        X = np.asarray(rows, dtype=object) if X.dtype.kind == "U" else X
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")


def _names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", []))
    are_text = {isinstance(name, str) for name in names}
    if len(are_text) > 1:
        raise TypeError("column names must be all strings or none; convert them with X.columns.astype(str)")
    return names if True in are_text else None


def _cells(X: Any, categorical: Container[int]) -> Cells:
    if 0 in X.shape:
        raise ValueError(f"X has the shape {X.shape}, but it needs at least one row and one column")
    if isinstance(X, np.ndarray):
        if X.dtype.kind in "bfiu":
            return floats(X)
        return [read_column(cells, parse_text=position not in categorical) for position, cells in enumerate(X.T)]
    if issparse(X):
        return _sparse_rows(X)
    if isinstance(X, nw.DataFrame):
        return read_arrow(X)
    if all(isinstance(dtype, get_pandas().SparseDtype) and dtype.fill_value == 0 for dtype in X.dtypes):
        return _sparse_rows(X.sparse.to_coo().tocsr())
    return read_pandas(X)


def _sparse_rows(matrix: Any) -> SparseRows:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    columns = np.ascontiguousarray(matrix.indices[: matrix.nnz], np.int32).view(np.uint32)
    return SparseRows(matrix.indptr.astype(np.uintp), columns, floats(matrix.data[: matrix.nnz]), matrix.shape[1])


def _declared_positions(categorical_features: Any, width: int, names: list[str] | None) -> list[int]:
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
