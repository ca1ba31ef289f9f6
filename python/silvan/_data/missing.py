"""Blanks the values that `silvan train --missing` named, which a model remembers."""

import numpy as np

from silvan import _native
from silvan._data.records import NO_LEVEL, Array, Cells, Column, Levels, SparseRows, Unit


def blank_declared(cells: Cells, model: _native.Model) -> Cells:
    """The cells, with a missing value for each that was declared one. The caller's arrays stay as they are."""
    spellings = _native.missing_spellings(model)
    if not spellings:
        return cells

    def blank(values: Array, unit: Unit = "number") -> Array:
        missing = np.array(_native.missing_values(model, unit), values.dtype)
        return np.where(np.isin(values, missing), values.dtype.type(np.nan), values)

    def blank_column(column: Column) -> Column:
        if not isinstance(column, Levels):
            return column._replace(values=blank(column.values, column.unit))
        declared = [code for code, level in enumerate(column.levels) if level.strip() in spellings]
        return column._replace(codes=np.where(np.isin(column.codes, declared), np.uint32(NO_LEVEL), column.codes))

    if isinstance(cells, SparseRows):
        return cells._replace(values=blank(cells.values))
    return list(map(blank_column, cells)) if isinstance(cells, list) else blank(cells)
