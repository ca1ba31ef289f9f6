"""What the workers' memory has room for. Nothing here is measured, because the same call must give the same forest."""

import math
from collections.abc import Callable

from distributed.system import MEMORY_LIMIT

from silvan.dask._shares import Worker
from silvan.dask._survey import Survey

TREES_PER_THREAD = 4
"""How many trees a worker holds before it compresses them."""

# Dask pauses a worker at this share of its limit, and ends it at 95%.
_USABLE_SHARE = 0.8
# Python with the libraries loaded.
_RESERVED_BYTES = 300e6
# For each cell: its rank by column and by row, and the distinct value.
_RANKED_BYTES = 16
# For each row: a thread's buffers, and a fully grown tree with its compressed copy in the making.
_THREAD_BYTES, _TREE_BYTES = 100, 100
# A lot as Dask holds it, the next one that Dask has read, and the engine's copy.
_LOT_COPIES = 3
# The share of a worker's room for the messages that a shuffle is sending.
_SENDING_SHARE = 0.15
_MOST_ROWS = 500_000_000
# The shares of a worker's room for a whole loaded forest, or else for a compressed one and for its threads' trees.
_LOADED_SHARE, _COMPRESSED_SHARE, _PREDICTING_SHARE = 1 / 2, 1 / 3, 1 / 3
# Joining and saving a forest take further copies of it.
_CLIENT_SHARE = 1 / 3


def room(workers: list[Worker]) -> int | None:
    """The bytes that the smallest worker can use, if any has a limit."""
    return min((_usable(worker.memory) for worker in workers if worker.memory), default=None)


def fitting_rows(survey: Survey, workers: list[Worker]) -> int:
    """The most rows that every worker can grow trees on with all its threads."""
    # Its own pieces, those that it holds for others, and the sample that they are copied into.
    assembling = 3 * survey.held_bytes + survey.read_bytes
    shared = survey.read_bytes + _ranked_bytes(survey)
    return _capacity(workers, lambda threads: max(assembling, shared + threads * _growing_bytes()))


def fitting_region_rows(survey: Survey, workers: list[Worker]) -> int:
    """The most rows in a lot, where each thread grows its own. A sample of as many rows fits too."""
    own = _LOT_COPIES * survey.read_bytes + _ranked_bytes(survey) + _growing_bytes()
    return min(fitting_rows(survey, workers), _capacity(workers, lambda threads: threads * own))


def fitting_forest(trees: int, workers: list[Worker]) -> tuple[int, int | None]:
    """The most bytes of a forest that the client can hold and every worker can predict with: loaded, and compressed."""
    limited = [worker for worker in workers if worker.memory]
    loaded = [max(loadable_bytes(worker), trees * predicting_bytes(worker)) for worker in limited]
    usable = room(workers)
    return int(min([_CLIENT_SHARE * MEMORY_LIMIT, *loaded])), usable and int(_COMPRESSED_SHARE * usable)


def loadable_bytes(worker: Worker) -> float:
    """The size up to which a worker keeps a whole forest loaded."""
    return _LOADED_SHARE * (room([worker]) or math.inf)


def predicting_bytes(worker: Worker) -> float:
    """What each thread may use for a part of a compressed forest, and again for its sums."""
    return _PREDICTING_SHARE * (room([worker]) or math.inf) / worker.threads


def fitting_messages(survey: Survey, workers: list[Worker]) -> int | None:
    """How many messages of a shuffle every worker can hold, if any has a limit. One may be a whole partition."""
    usable, largest = room(workers), max(survey.lengths) * survey.read_bytes
    return None if usable is None else max(1, int(_SENDING_SHARE * usable / largest))


def _usable(memory: int) -> int:
    return int(max(memory * _USABLE_SHARE - _RESERVED_BYTES, memory / 10))


def _ranked_bytes(survey: Survey) -> float:
    return min(survey.schema.width, survey.held_bytes) * _RANKED_BYTES


def _growing_bytes() -> int:
    return _THREAD_BYTES + TREES_PER_THREAD * _TREE_BYTES


def _capacity(workers: list[Worker], row_bytes: Callable[[int], float]) -> int:
    each = [int(_usable(worker.memory) / row_bytes(worker.threads)) for worker in workers if worker.memory]
    return max(1, min([_MOST_ROWS, *each]))
