"""Dask's shuffle for pieces of bytes. Workers send them straight to each other, and keep them on disk."""

from collections.abc import Callable
from typing import Any

import numpy as np
from dask.task_spec import Task, TaskRef

from silvan._data import Array
from silvan.dask._graphs import Source, new_name

Pieces = list[tuple[int, bytes]]
"""Those of one partition, each with the number of its lot."""


def shuffle(pieces: Source, lots: int, function: Callable[..., Any], *arguments: Any) -> Source:
    """For each lot, `function` of the arguments and of that lot's pieces, in the order of their partitions."""
    import dask.dataframe as dd  # It needs pandas, which a fit on samples of an array does not.

    # Dask would join partitions in memory if there were fewer outputs, and it gives neighbours to the same worker.
    step = -(-len(pieces.keys) // lots)
    name = new_name("send")
    sent = [Task((name, number), _framed, TaskRef(key), number, step) for number, key in enumerate(pieces.keys)]
    # Without their tasks, which Dask would otherwise hash.
    frame = dd.from_graph({}, _framed([], 0, step), (None,) * (len(sent) + 1), [task.key for task in sent], name)
    frame = frame.set_index("place", divisions=list(range(lots * step + 1)), shuffle_method="p2p")
    received, name = Source.of(frame.optimize()), new_name("lot")
    applied = [
        Task((name, lot), _apply, function, TaskRef(key), *arguments) for lot, key in enumerate(received.keys[::step])
    ]
    graph = pieces.graph | received.graph | {task.key: task for task in sent + applied}
    return Source(graph, [task.key for task in applied])


def _framed(pieces: Pieces, partition: int, step: int) -> Any:
    import pandas as pd
    import pyarrow as pa

    columns = {
        "place": np.array([lot * step for lot, _ in pieces], np.int64),
        "partition": np.full(len(pieces), partition, np.int64),
        "piece": pd.arrays.ArrowExtensionArray(pa.array([piece for _, piece in pieces], pa.large_binary())),
    }
    return pd.DataFrame(columns, copy=False)


def _apply(function: Callable[..., Any], frame: Any, *arguments: Any) -> Any:
    import pyarrow as pa

    column = pa.array(frame["piece"])
    pieces: list[Array] = [
        np.frombuffer(column[row].as_buffer(), np.uint8) for row in np.argsort(frame["partition"].array)
    ]
    return function(*arguments, pieces)
