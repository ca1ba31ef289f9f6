"""Reads a dict of columns, a dict that is one row, or a list of such rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_into_series, is_pandas_series
from scipy.sparse import issparse

from silvan._data.columns import read_column, read_objects
from silvan._data.frames import read_arrow_series, read_pandas_series
from silvan._data.records import Array, Cells, Column, Reading, TableLike


class DictTable:
    """Named columns, with as much of a data frame's interface as reading needs. A scalar holds for every row."""

    def __init__(self, cells: Mapping[Any, Any]) -> None:
        self.cells = cells

    @property
    def columns(self) -> list[Any]:
        """The names."""
        return list(self.cells)

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        lengths = {name: len(cells) for name, cells in self.cells.items() if is_column(name, cells)}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"the columns of X must be equally long, but their lengths are {lengths}")
        return next(iter(lengths.values()), 1), len(self.cells)

    def column(self, name: object) -> Any:
        """A column's cells, with a scalar repeated for each row."""
        cells = self.cells[name]
        return cells if is_column(name, cells) else [cells] * self.shape[0]

    def __getitem__(self, names: list[str]) -> "DictTable":
        return DictTable({name: self.cells[name] for name in names})


def is_dicts(X: TableLike) -> bool:
    """Whether `X` is a dict or a list of them. SciPy's `dok_matrix` is a dict only by descent."""
    if isinstance(X, list | tuple):
        return len(X) > 0 and isinstance(X[0], Mapping)
    return isinstance(X, Mapping) and not issparse(X)


def as_dict_table(X: TableLike) -> DictTable:
    """A key that only some rows have is a missing value in the others."""
    if isinstance(X, Mapping):
        return DictTable(X)
    if not all(isinstance(row, Mapping) for row in X):
        raise TypeError("the rows of X must all be dicts if the first is one")
    names = dict.fromkeys(name for row in X for name in row)
    return DictTable({name: [row.get(name) for row in X] for name in names})


def read_dicts(table: DictTable, reading: Reading) -> Cells:
    """Each column by its type, as in a data frame."""
    columns = map(table.column, table.columns)
    return [_read(cells, at in reading.categorical, reading.as_stored) for at, cells in enumerate(columns)]


def select_rows(table: DictTable, rows: Iterable[int]) -> list[dict[Any, Any]]:
    """Some of the rows, as dicts."""
    columns = {name: _listed(table.column(name)) for name in table.columns}
    return [{name: cells[row] for name, cells in columns.items()} for row in rows]


def is_column(name: object, cells: Any) -> bool:
    """Whether a dict's value is a column rather than a scalar."""
    if isinstance(cells, Mapping | set | frozenset) or getattr(cells, "ndim", 0) > 1:
        hint = '; for a data frame, pass the frame itself or to_dict("list")' if isinstance(cells, Mapping) else ""
        raise TypeError(
            f"column `{name}` must be one value or a flat list of values, not a {type(cells).__name__}{hint}"
        )
    return hasattr(cells, "__len__") and not isinstance(cells, str | bytes) and getattr(cells, "ndim", 1) == 1


def as_objects(cells: Any) -> Array:
    """Any sequence's cells, each as it is."""
    listed: Sequence[Any] = cells.tolist() if np.ma.isMaskedArray(cells) else _listed(cells)
    return np.fromiter(listed, object, len(listed))


def _listed(cells: Any) -> list[Any]:
    return cells.to_pylist() if hasattr(cells, "to_pylist") else list(cells)


def _read(cells: Any, keep_ids: bool, as_stored: bool) -> Column:
    if is_pandas_series(cells):
        return read_pandas_series(cells, keep_ids, as_stored)
    if is_into_series(cells):
        return read_arrow_series(nw.from_native(cells, series_only=True), keep_ids, as_stored)
    if type(cells) is np.ndarray:
        return read_column(cells, keep_ids=keep_ids)
    return read_objects(as_objects(cells), keep_ids=keep_ids)
