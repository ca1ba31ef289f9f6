"""One pass over a partitioned table, which finds what all its samples must have in common."""

import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from silvan._data import Array, Dataset, Labels, read_labels
from silvan._data.records import Levels, Numbers
from silvan._ensemble import BaggedEnsemble
from silvan.dask._partitions import Partitions, Rows

# A column of objects has the last of these that any partition shows. One of nothing but gaps shows the first.
_KINDS: list[Any] = ["number", "boolean", "time", "levels"]


class Schema(NamedTuple):
    """Each column's index in `_KINDS`, and the targets with their classes but without any rows."""

    kinds: Array
    targets: list[Any]

    def read(self, estimator: BaggedEnsemble, rows: Rows) -> Dataset:
        """Some rows, with the kinds of column and the classes of the whole table."""
        data = estimator._dataset(*rows, np.flatnonzero(self.kinds == _KINDS.index("levels")))
        cells, names = data.table
        if isinstance(cells, list):
            cells = [_of_kind(column, _KINDS[kind]) for column, kind in zip(cells, self.kinds, strict=True)]
        targets = [_renumbered(own, common) for own, common in zip(data.targets, self.targets, strict=True)]
        return data._replace(table=(cells, names), targets=targets)

    def without_rows(self) -> Dataset:
        """What an estimator reads its settings and its classes from."""
        return Dataset(([], None), len(self.kinds), [], self.targets, None)


class Survey(NamedTuple):
    """The rows of each partition, and the bytes of a row as Dask holds it and as it is read for the engine."""

    lengths: list[int]
    schema: Schema
    held_bytes: float
    read_bytes: float


class _Findings(NamedTuple):
    rows: int
    schema: Schema
    held_bytes: int
    read_bytes: int


def survey(estimator: BaggedEnsemble, partitions: Partitions) -> Survey:
    """Check every partition. Only counts, kinds and classes reach the client; levels are united after the fit."""
    each: list[_Findings | None] = partitions.gather(partial(_examine, estimator))
    found = [findings for findings in each if findings is not None]
    if not found:
        raise ValueError("X has no rows")
    outputs = zip(*(findings.schema.targets for findings in found), strict=True)
    schema = Schema(np.max([findings.schema.kinds for findings in found], axis=0), list(map(_united, outputs)))
    lengths = [0 if findings is None else findings.rows for findings in each]
    held, read = sum(f.held_bytes for f in found), sum(f.read_bytes for f in found)
    return Survey(lengths, schema, held / sum(lengths), read / sum(lengths))


def _examine(estimator: BaggedEnsemble, rows: Rows, number: int) -> _Findings | None:
    lengths = [part.shape[0] for part in rows if part is not None]
    if len(set(lengths)) > 1:
        raise ValueError(f"X, y and sample_weight must be partitioned alike, but partition {number} has {lengths} rows")
    if not lengths[0]:
        return None
    data = estimator._training_data(*rows)
    cells, kinds = data.table[0], np.zeros(data.width, np.uint8)
    if isinstance(cells, list):
        kinds[:] = [_KINDS.index("levels" if isinstance(column, Levels) else column.unit) for column in cells]
    kinds[data.categorical] = _KINDS.index("levels")
    return _Findings(
        lengths[0], Schema(kinds, list(map(_emptied, data.targets))), _count_bytes(rows), _count_bytes(data)
    )


def _count_bytes(held: Any) -> int:
    """Dask's own estimate looks at random elements, and would give one call different samples on two days."""
    if isinstance(held, tuple | list):
        return sum(map(_count_bytes, held))
    if isinstance(held, np.ndarray):
        return held.nbytes + (sum(map(sys.getsizeof, held.flat)) if held.dtype == object else 0)
    if issparse(held):
        rows = held.tocsr()
        return _count_bytes([rows.data, rows.indices, rows.indptr])
    return int(np.sum(held.memory_usage(deep=True))) if hasattr(held, "memory_usage") else sys.getsizeof(held)


def _emptied(target: Any) -> Any:
    if isinstance(target, Labels):
        return target._replace(codes=np.empty(0, np.uint32))
    return target._replace(values=np.empty(0))


def _united(targets: tuple[Any, ...]) -> Any:
    if not isinstance(targets[0], Labels):
        return targets[0]
    # Labels that are all distinct would be taken for a regression target.
    return _emptied(read_labels(targets[0].name, np.concatenate([target.classes for target in targets] * 2)))


def _renumbered(own: Any, common: Any) -> Any:
    if not isinstance(common, Labels):
        return own
    return common._replace(codes=np.searchsorted(common.classes, own.classes).astype(np.uint32)[own.codes])


def _of_kind(column: Any, kind: Any) -> Any:
    return column._replace(unit=kind) if isinstance(column, Numbers) and kind != "levels" else column
