"""Keeps memory that is no longer needed from stalling a worker.

Dask pauses a worker that nears its limit. A paused worker runs nothing, so whatever is only freed by further work would
keep it from ever resuming.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import dask
from distributed import Client, Status, Worker, WorkerPlugin, get_worker
from tornado.ioloop import PeriodicCallback

from silvan.dask._graphs import new_name

# As often as Dask checks a worker's memory.
_INTERVAL_MILLISECONDS = 100
# Dask starts to move data to disk at this share of a worker's limit.
_TIGHT_SHARE = 0.6
_SENDERS = "distributed.p2p.comm.concurrency"

CACHE: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
"""Large values that tasks can make again. A paused worker drops them."""


def release_memory_when_tight() -> None:
    """From now on, the worker of this task gives up what it can spare whenever it nears its limit."""
    try:
        worker = get_worker()
    except ValueError:
        return  # Dask's local schedulers have no limit.
    timer = PeriodicCallback(partial(_release, worker), _INTERVAL_MILLISECONDS)
    if worker.periodic_callbacks.setdefault(__name__, timer) is timer:
        worker.loop.add_callback(timer.start)


def _release(worker: Worker) -> None:
    if worker.status == Status.paused and not worker.state.executing:
        CACHE.clear()
        # glibc keeps the free pages that lie between those in use.
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)
    # Arrow keeps what it has freed. Importing it would cost memory, and another thread may be halfway through doing so.
    pool = getattr(sys.modules.get("pyarrow"), "default_memory_pool", None)
    limit = worker.memory_manager.memory_limit
    if pool and limit and worker.monitor.get_process_memory() > _TIGHT_SHARE * limit:
        pool().release_unused()


@contextmanager
def limited_senders(client: Client, most: int | None) -> Iterator[None]:
    """For this long, each worker sends at most so many messages of a shuffle at once.

    Each of Dask's senders keeps its last message, which may be a whole partition, until it gets the next.
    """
    with ExitStack() as cleanup:
        if most is not None and most < dask.config.get(_SENDERS):
            name = new_name("senders")
            client.register_plugin(_SenderLimit(most), name)
            cleanup.callback(client.unregister_worker_plugin, name)
        yield


class _SenderLimit(WorkerPlugin):
    """As a plugin, it also reaches workers that restart."""

    def __init__(self, most: int) -> None:
        self._most = most

    def setup(self, worker: Worker) -> None:
        self._undo = ExitStack()
        # Workers may share a process, and then only the first makes the change.
        if self._most < dask.config.get(_SENDERS):
            self._undo.enter_context(dask.config.set({_SENDERS: self._most}))

    def teardown(self, worker: Worker) -> None:
        self._undo.close()
