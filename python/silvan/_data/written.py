"""How a frame's file was written. `read_table` leaves it in the frame's `attrs`, and a fit hands it to the model.

The model can then read the next such file as the command's own model would: with its decimal comma, say.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from silvan import _native
from silvan._data.records import Column, Dataset, Levels, Notation, Numbers, TableLike, Unit, Values, Written

_KEY = "silvan"
_PLAIN: Notation = (None, None, None, None)


def as_attrs(missing: list[str], columns: Mapping[str, tuple[Unit, Notation]]) -> dict[str, Any]:
    """The `attrs` of a frame, in types that `to_parquet` can keep. A plainly written file needs none."""
    noted = {name: [unit, *notation] for name, (unit, notation) in columns.items() if notation != _PLAIN}
    return {_KEY: {"missing": missing, "notations": noted}} if missing or noted else {}


def with_written(data: Dataset, X: TableLike) -> Dataset:
    """The dataset with as much of the record in `X` as still holds, since the user may have changed the frame."""
    attrs = getattr(X, "attrs", None)
    cells, names = data.table
    if not isinstance(attrs, dict) or _KEY not in attrs or names is None or isinstance(cells, tuple):
        return data
    record = attrs[_KEY]
    columns: list[Column] = cells if isinstance(cells, list) else [Numbers(values) for values in cells.T]

    def notation(name: str, unit: Unit | None) -> Notation:
        noted_unit, *noted = record["notations"].get(name, [None, *_PLAIN])
        return tuple(noted) if noted_unit == unit else _PLAIN

    units = {at: column.unit for at, column in enumerate(columns) if isinstance(column, Numbers)}
    features = [notation(name, None if at in data.categorical else units.get(at)) for at, name in enumerate(names)]
    targets = [notation(target.name, "number" if isinstance(target, Values) else None) for target in data.targets]
    # A value that the fit learns from must not turn into a missing one when the model predicts.
    missing = [spelling for spelling in record["missing"] if not any(_holds(column, spelling) for column in columns)]
    return data._replace(written=Written(missing, features, targets))


def _holds(column: Column, spelling: str) -> bool:
    if isinstance(column, Levels):
        return any(level.strip() == spelling for level in column.levels)
    return bool(np.isin(column.values, _native.spelled_values(spelling, column.unit)).any())
