"""Dask collections as rows of matching partitions of `X`, `y` and the weights."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import getitem
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from dask.task_spec import DataNode, Task, TaskRef
from distributed import Client, Future

from silvan._data import read_outputs
from silvan.dask._graphs import Source, new_name, sources_of
from silvan.dask._releasing import release_memory_when_tight


class Rows(NamedTuple):
    """Some rows, in the containers that the user's collections hold."""

    X: Any
    y: Any = None
    weights: Any = None


class Partitions:
    """Runs functions on every partition. Nothing is kept in between, so the table may exceed the cluster's memory."""

    def __init__(self, client: Client, sources: list[Source], names: Sequence[str] = ()) -> None:
        self._client, self._sources, self._names = client, sources, names

    @classmethod
    def of(cls, client: Client, X: Any, y: Any, sample_weight: Any) -> Partitions:
        """`y` and the weights are divided like `X`, wherever they come from.

        Collections of as many partitions usually are, so their rows are not counted unless `aligned` is called.
        """
        if y is None:
            raise ValueError("y should be a 1d array, or a dense 2d array for several outputs, not None")
        X, given = whole_rows(X), {"y": y} if sample_weight is None else {"y": y, "sample_weight": sample_weight}
        lazy = {name: whole_rows(c) if c.ndim == 2 else c for name, c in given.items() if is_dask_collection(c)}
        table, *others = sources_of([X, *lazy.values()])
        sources = dict(zip(lazy, others, strict=True))
        lengths = cache(lambda: _known_lengths(X) or _lengths(client, table))
        for name, column in given.items():
            if name not in lazy:
                rows = (
                    column
                    if hasattr(column, "iloc")
                    else read_outputs(np.atleast_1d(column) if np.isscalar(column) else column)[0]
                )
                _check_rows(lengths(), len(rows), name)
                sources[name] = Source.of_rows(rows, lengths())
            elif (known := _known_lengths(lazy[name])) or len(sources[name].keys) != len(table.keys):
                sources[name] = _divided(sources[name], known or _lengths(client, sources[name]), lengths(), name)
        return cls(client, [table, *(sources[name] for name in given)], list(given))

    def aligned(self, lengths: list[list[int]]) -> Partitions:
        """The same rows with all else divided like `X`, given the rows that each collection has in each partition."""
        wanted, *own = zip(*lengths, strict=True)
        others = zip(self._sources[1:], own, self._names, strict=True)
        sources = [self._sources[0], *(_divided(source, each, wanted, name) for source, each, name in others)]
        return Partitions(self._client, sources, self._names)

    def map(self, function: Callable[..., Any], *shared: DataNode) -> Source:
        """Tasks that call `function` with each partition, its number, and values that go to each worker once."""
        name, partitions = new_name("read"), zip(*(source.keys for source in self._sources), strict=True)
        tasks = [
            Task((name, number), function, Task(None, _read, *map(TaskRef, keys)), number, *(s.ref() for s in shared))
            for number, keys in enumerate(partitions)
        ]
        graph = {key: task for source in self._sources for key, task in source.graph.items()}
        return Source(graph | {node.key: node for node in [*tasks, *shared]}, [task.key for task in tasks])

    def gather(self, function: Callable[[Rows, int], Any]) -> list[Any]:
        """The result of `function` for each partition and its number."""
        return list(self._client.gather(self._run(self.map(function))))

    def stream(self, function: Callable[[Rows, int], Any]) -> Iterator[Any]:
        """The same, for results of which the client should hold one at a time."""
        futures = self._run(self.map(function))[::-1]
        while futures:
            yield futures.pop().result()

    def divide(self, function: Callable[[Rows, int], Sequence[Any]], count: int) -> list[list[Future[Any]]]:
        """For a function of `count` results that will go to different workers: each result of every partition."""
        whole, name = self.map(function), new_name("part")
        parts = [
            Task((name, part, number), getitem, TaskRef(key), part)
            for number, key in enumerate(whole.keys)
            for part in range(count)
        ]
        futures = self._run(Source(whole.graph | {task.key: task for task in parts}, [task.key for task in parts]))
        return [futures[part::count] for part in range(count)]

    def _run(self, source: Source) -> list[Future[Any]]:
        return list(self._client.get(source.graph, source.keys, sync=False))


def whole_rows(X: Any) -> Any:
    """A Dask array or data frame of two dimensions, whose partitions have all columns."""
    if not is_dask_collection(X) or getattr(X, "ndim", None) != 2 or not hasattr(X, "npartitions"):
        raise TypeError(f"X must be a Dask array of two dimensions or a Dask data frame, not this {type(X).__name__}")
    return X.rechunk({1: -1}) if isinstance(X, da.Array) else X


def _read(*partitions: Any) -> Rows:
    release_memory_when_tight()
    return Rows(*partitions)


def _count(rows: Rows, _: int) -> int:
    return int(rows.X.shape[0])


def _known_lengths(collection: Any) -> tuple[int, ...] | None:
    is_known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if is_known else None


def _lengths(client: Client, source: Source) -> tuple[int, ...]:
    return tuple(Partitions(client, [source]).gather(_count))


def _check_rows(lengths: Sequence[int], rows: int, name: str) -> None:
    if sum(lengths) != rows:
        raise ValueError(f"X has {sum(lengths)} rows, but {name} has {rows}")


def _divided(source: Source, lengths: Sequence[int], wanted: Sequence[int], name: str) -> Source:
    _check_rows(wanted, sum(lengths), name)
    return source.divided(lengths, wanted)
