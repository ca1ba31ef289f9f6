"""One pass over a partitioned table, which finds what all its samples must have in common."""

import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from silvan._data import Dataset, Labels, read_labels
from silvan._data.text import convert
from silvan._ensemble import BaggedEnsemble
from silvan.dask._columns import Kinds, Part, decide_kinds, examine_columns, in_units
from silvan.dask._indexes import check_order, compare_indexes
from silvan.dask._partitions import Partitions, Rows


class Schema(NamedTuple):
    """The columns, and the targets with their classes but without any rows."""

    width: int
    names: list[str] | None
    kinds: Kinds
    targets: list[Any]

    def read(self, estimator: BaggedEnsemble, rows: Rows) -> Dataset:
        """Some rows, with the kinds of column and the classes of the whole table."""
        kinds = self.kinds
        data = convert(estimator._dataset_with_text(*rows, kinds.categorical, kinds.conversions), kinds.conversions)
        cells, names = data.table
        if isinstance(cells, list):
            cells = in_units(cells, kinds.units)
        targets = [_renumbered(own, common) for own, common in zip(data.targets, self.targets, strict=True)]
        return data._replace(table=(cells, names), targets=targets)

    def without_rows(self) -> Dataset:
        """What an estimator reads its settings and its classes from."""
        return Dataset(([], None), self.width, [], self.targets, None)


class Survey(NamedTuple):
    """The partitions, the rows of each, and the bytes of a row as Dask holds it and as it is read for the engine."""

    partitions: Partitions
    lengths: list[int]
    schema: Schema
    held_bytes: float
    read_bytes: float


class _Findings(NamedTuple):
    width: int
    names: list[str] | None
    columns: dict[int, Part]
    targets: list[Any]
    held_bytes: int
    read_bytes: int
    indexes: dict[str, int | None]


def survey(estimator: BaggedEnsemble, partitions: Partitions) -> Survey:
    """Check every partition. Only counts, classes and a few cells reach the client; levels are united after the fit."""
    each = partitions.gather(partial(_examine, estimator))
    if any(len(set(lengths)) > 1 for lengths, _ in each):
        partitions = partitions.aligned([lengths for lengths, _ in each])
        each = partitions.gather(partial(_examine, estimator))
    if any(len(set(lengths)) > 1 for lengths, _ in each):
        raise ValueError("the partitions of X, y or sample_weight change whenever they are computed; persist() them")
    found: list[_Findings] = [findings for _, findings in each if findings is not None]
    if not found:
        raise ValueError("X has no rows")
    for name in found[0].indexes:
        check_order(name, [findings.indexes[name] for findings in found])
    kinds = decide_kinds([findings.columns for findings in found], found[0].names)
    outputs = zip(*(findings.targets for findings in found), strict=True)
    schema = Schema(found[0].width, found[0].names, kinds, list(map(_united, outputs)))
    lengths = [counts[0] for counts, _ in each]
    held, read = sum(f.held_bytes for f in found), sum(f.read_bytes for f in found)
    return Survey(partitions, lengths, schema, held / sum(lengths), read / sum(lengths))


def _examine(estimator: BaggedEnsemble, rows: Rows, _: int) -> tuple[list[int], _Findings | None]:
    """The rows of each collection, and what they hold if they match and are any."""
    lengths = [part.shape[0] for part in rows if part is not None]
    if len(set(lengths)) > 1 or not lengths[0]:
        return lengths, None
    data = estimator._dataset_with_text(*rows, estimator._new_tree().categorical_features)
    columns, targets = examine_columns(data), list(map(_emptied, data.targets))
    indexes = {"y": compare_indexes(rows.X, rows.y), "sample_weight": compare_indexes(rows.X, rows.weights)}
    sizes = _count_bytes(rows), _count_bytes(data)
    return lengths, _Findings(data.width, data.table[1], columns, targets, *sizes, indexes)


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
