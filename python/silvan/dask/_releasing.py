"""Keeps freed memory from stalling a worker.

Arrow returns freed memory to the system only during later allocations. A worker that Dask has paused for its memory
makes none, so it would never resume.
"""

import sys
from functools import partial

from distributed import Status, Worker, get_worker
from tornado.ioloop import PeriodicCallback

# As often as Dask checks a worker's memory.
_INTERVAL_MILLISECONDS = 100


def release_memory_when_paused() -> None:
    """From now on, the worker of this task returns what Arrow has freed whenever it is paused."""
    try:
        worker = get_worker()
    except ValueError:
        return  # Dask's local schedulers never pause.
    timer = PeriodicCallback(partial(_release, worker), _INTERVAL_MILLISECONDS)
    if worker.periodic_callbacks.setdefault(__name__, timer) is timer:
        worker.loop.add_callback(timer.start)


def _release(worker: Worker) -> None:
    # Importing Arrow would cost memory, and another thread may be halfway through doing so.
    pool = getattr(sys.modules.get("pyarrow"), "default_memory_pool", None)
    if pool and worker.status == Status.paused:
        pool().release_unused()
