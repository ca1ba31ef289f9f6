"""Dask collections as rows of matching partitions of `X`, `y` and the weights."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from operator import getitem
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from dask.core import flatten
from dask.task_spec import Task, TaskRef
from distributed import Client, Future


class Rows(NamedTuple):
    """Some rows, in the containers that the user's collections hold."""

    X: Any
    y: Any = None
    weights: Any = None


class Partitions:
    """Runs functions on every partition. Nothing is kept in between, so the table may exceed the cluster's memory."""

    def __init__(self, client: Client, collections: list[Any]) -> None:
        self._client = client
        # Optimised apart, X and y would each repeat a shuffle that they share, and their rows might not match.
        self._graph = {key: task for each in collections for key, task in dict(each.__dask_graph__()).items()}
        self._keys = list(zip(*map(_keys, collections), strict=True))

    @classmethod
    def of(cls, client: Client, X: Any, y: Any, sample_weight: Any) -> Partitions:
        """`y` and the weights are divided like `X`, wherever they come from."""
        if y is None:
            raise ValueError("y should be a 1d array, or a dense 2d array for several outputs, not None")
        X, given = whole_rows(X), {"y": y} if sample_weight is None else {"y": y, "sample_weight": sample_weight}
        return cls(client, [X, *(_partitioned_like(client, X, column, name) for name, column in given.items())])

    def gather(self, function: Callable[[Rows, int], Any]) -> list[Any]:
        """The result of `function` for each partition and its number."""
        tasks = self._tasks(function)
        return list(self._client.gather(self._run(tasks, tasks)))

    def divide(self, function: Callable[[Rows, int], Sequence[Any]], count: int) -> list[list[Future[Any]]]:
        """For a function of `count` results that will go to different workers: each result of every partition."""
        tasks = self._tasks(function)
        parts = [
            Task((f"part-{task.key[0]}", part, task.key[1]), getitem, task.ref(), part)
            for task in tasks
            for part in range(count)
        ]
        futures = self._run(tasks + parts, parts)
        return [futures[part::count] for part in range(count)]

    def _tasks(self, function: Callable[[Rows, int], Any]) -> list[Any]:
        name = f"silvan-{uuid.uuid4().hex}"
        return [Task((name, n), _call, function, n, *map(TaskRef, keys)) for n, keys in enumerate(self._keys)]

    def _run(self, tasks: list[Any], wanted: list[Any]) -> list[Future[Any]]:
        graph = {**self._graph, **{task.key: task for task in tasks}}
        return list(self._client.get(graph, [task.key for task in wanted], sync=False))


def whole_rows(X: Any) -> Any:
    """A Dask array or data frame of two dimensions, whose partitions have all columns."""
    if not is_dask_collection(X) or getattr(X, "ndim", None) != 2 or not hasattr(X, "npartitions"):
        raise TypeError(f"X must be a Dask array of two dimensions or a Dask data frame, not this {type(X).__name__}")
    return X.rechunk({1: -1}) if isinstance(X, da.Array) else X


def _keys(collection: Any) -> list[Any]:
    return list(flatten(collection.__dask_keys__()))


def _call(function: Callable[[Rows, int], Any], number: int, *partitions: Any) -> Any:
    return function(Rows(*partitions), number)


def _count(rows: Rows, _: int) -> int:
    return int(rows.X.shape[0])


def _known_lengths(collection: Any) -> tuple[int, ...] | None:
    is_known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if is_known else None


def _lengths(client: Client, collection: Any) -> tuple[int, ...]:
    return _known_lengths(collection) or tuple(Partitions(client, [collection]).gather(_count))


def _partitioned_like(client: Client, X: Any, column: Any, name: str) -> Any:
    if is_dask_collection(column):
        column = whole_rows(column) if column.ndim == 2 else column
        if len(_keys(column)) == len(_keys(X)) and None in (_known_lengths(X), _known_lengths(column)):
            return column
        with client.as_current():
            column = _sized_array(column)
    else:
        column = da.from_array(np.atleast_1d(column), chunks=-1)
    lengths = _lengths(client, X)
    if sum(lengths) != len(column):
        raise ValueError(f"X has {sum(lengths)} rows, but {name} has {len(column)}")
    return column.rechunk({0: lengths})


def _sized_array(collection: Any) -> Any:
    if not isinstance(collection, da.Array):
        return collection.to_dask_array(lengths=True)
    return collection if _known_lengths(collection) else collection.copy().compute_chunk_sizes()
