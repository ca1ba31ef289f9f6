"""The task graph behind `X`, `y` and the weights."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from dask.base import collections_to_expr
from dask.core import flatten
from dask.task_spec import DataNode, Task, TaskRef
from narwhals.dependencies import get_pandas


class Source(NamedTuple):
    """Tasks, and the keys of those that give the partitions."""

    graph: dict[Any, Any]
    keys: list[Any]

    @classmethod
    def of(cls, collection: Any) -> Source:
        """For a Dask collection or expression."""
        return cls(dict(collection.__dask_graph__()), list(flatten(collection.__dask_keys__())))

    @classmethod
    def of_rows(cls, rows: Any, lengths: Sequence[int]) -> Source:
        """For rows in memory, in partitions of these lengths."""
        name = new_name("rows")
        nodes = [DataNode((name, n), _slice(rows, *ends)) for n, ends in enumerate(_ends(lengths))]
        return cls({node.key: node for node in nodes}, [node.key for node in nodes])

    def divided(self, lengths: Sequence[int], wanted: Sequence[int]) -> Source:
        """The same rows, which lie in partitions of these `lengths`, in partitions of the `wanted` ones."""
        if list(lengths) == list(wanted):
            return self
        name, tasks = new_name("rows"), []
        starts = np.array([start for start, _ in _ends(lengths)])
        for number, (start, stop) in enumerate(_ends(wanted)):
            first, last = np.searchsorted(starts, [start, max(start, stop - 1)], side="right") - 1
            parts = map(TaskRef, self.keys[first : last + 1])
            tasks.append(Task((name, number), _cut, start - int(starts[first]), stop - int(starts[first]), *parts))
        return Source(self.graph | {task.key: task for task in tasks}, [task.key for task in tasks])


def sources_of(collections: list[Any]) -> list[Source]:
    """Data frames are simplified together, so that they read only the columns that any of them needs."""
    frames = [each for each in collections if hasattr(each, "map_partitions")]
    simplified = iter(_simplified(frames))
    return [Source.of(next(simplified) if hasattr(each, "map_partitions") else each) for each in collections]


def new_name(step: str) -> str:
    """For tasks that no others share a key with."""
    return f"silvan-{step}-{uuid.uuid4().hex}"


def concatenate(parts: Sequence[Any], ignore_index: bool = True) -> Any:
    """Rows of one container, put end to end."""
    if parts[0] is None:
        return None
    if scipy.sparse.issparse(parts[0]):
        return scipy.sparse.vstack(parts, "csr")
    return get_pandas().concat(parts, ignore_index=ignore_index) if hasattr(parts[0], "iloc") else np.concatenate(parts)


def _simplified(frames: list[Any]) -> list[Any]:
    if not frames:
        return []
    given = [frame.expr for frame in frames]
    together = collections_to_expr(frames).simplify()
    simplified = list(together.operands) if len(frames) > 1 else [together]
    # A shuffle has no fixed order. If X and y each got a copy of one that they shared, their rows would not match.
    chosen = simplified if _count_moves(simplified) <= _count_moves(given) else given
    return [expression.lower_completely() for expression in chosen]


def _count_moves(expressions: list[Any]) -> int:
    """The steps that may move rows between partitions."""
    from dask.dataframe.dask_expr._expr import Blockwise  # It needs pandas, which arrays do not.

    return len({step._name for each in expressions for step in each.walk() if not isinstance(step, Blockwise)})


def _ends(lengths: Sequence[int]) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(lengths, initial=0)))


def _slice(rows: Any, start: int, stop: int) -> Any:
    return getattr(rows, "iloc", rows)[start:stop]


def _cut(start: int, stop: int, *parts: Any) -> Any:
    return _slice(concatenate(parts, ignore_index=False), start, stop)
