"""Shares of a forest's trees: dealt to workers, grown there, and collected."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from distributed import Client, Future, as_completed, get_worker

from silvan import _native
from silvan._data import Dataset
from silvan._ensemble import BaggedEnsemble, progress_report

_Record = TypeVar("_Record")

# A share takes all of a worker's threads, and its memory was planned for one at a time. Workers may share a process.
_GROWING: dict[str, threading.Lock] = {}


class Worker(NamedTuple):
    """`memory` is the limit in bytes, if there is one."""

    address: str
    threads: int
    memory: int | None

    def submit(self, client: Client, function: Any, *arguments: Any) -> Future[Any]:
        """Run a function here, or on another worker if this one is lost."""
        future: Future[Any] = client.submit(
            function, *arguments, workers=[self.address], allow_other_workers=True, pure=False
        )
        return future


def find_workers(client: Client) -> list[Worker]:
    """The present workers. If the last was just lost, this waits for its replacement."""
    while not (workers := client.scheduler_info(n_workers=-1)["workers"]):
        client.wait_for_workers(1)
    return [Worker(address, known["nthreads"], known["memory_limit"] or None) for address, known in workers.items()]


def divide(trees: range, sizes: Sequence[int]) -> list[range]:
    """Consecutive ranges in proportion to `sizes`. Some are empty if the trees are too few."""
    total = sum(sizes)
    ends = [-(-len(trees) * size // total) for size in accumulate(sizes, initial=0)]
    return [trees[start:stop] for start, stop in pairwise(ends)]


def deal(trees: range, workers: list[Worker]) -> list[tuple[range, Worker]]:
    """One share for each worker, since every share has to rank the table again."""
    shares = zip(divide(trees, [worker.threads for worker in workers]), workers, strict=True)
    return [(share, worker) for share, worker in shares if share]


class Recipe(NamedTuple):
    """What a worker needs to know of the estimator. The seed in `settings` is fixed."""

    algorithm: str
    settings: dict[str, Any]
    n_jobs: int | None

    @classmethod
    def of(cls, estimator: BaggedEnsemble, data: Dataset) -> Recipe:
        """Only the columns and classes of `data` are read."""
        return cls(estimator._algorithm, estimator._seeded_settings(data), estimator.n_jobs)

    @property
    def seed(self) -> int:
        """The one that was given, or else drawn."""
        return int(self.settings["random_state" if "random_state" in self.settings else "drawn_seed"])

    def threads(self) -> int:
        """Those of the worker that calls this, unless `n_jobs` asks for fewer."""
        threads: int = get_worker().state.nthreads
        return min(threads, self.n_jobs) if self.n_jobs is not None and self.n_jobs > 0 else threads


def grow_share(recipe: Recipe, data: Dataset, trees: range, trees_per_thread: int | None = None) -> list[bytes]:
    """On a worker: these trees as model files, each of at most `trees_per_thread` for each thread."""
    with _GROWING.setdefault(get_worker().address, threading.Lock()):
        data, threads = aligned(data), recipe.threads()
        step = len(trees) if trees_per_thread is None else trees_per_thread * threads
        batches = [trees[start : start + step] for start in range(0, len(trees), step)]
        return [_native.fit_share(recipe.algorithm, recipe.settings, data, (b.start, b.stop), threads) for b in batches]


def aligned(record: _Record) -> _Record:
    """The engine borrows aligned arrays only, which those that came over the network need not be."""
    parts: Any = record
    if isinstance(record, np.ndarray):
        parts = record if record.flags.aligned else record.copy("K")
    elif isinstance(record, tuple | list):
        parts = getattr(record, "_make", type(record))(map(aligned, record))
    rebuilt: _Record = parts
    return rebuilt


class Harvest:
    """The shares that have reached the client."""

    def __init__(self, estimator: BaggedEnsemble) -> None:
        self._models: dict[range, list[_native.Model]] = {}
        self._trees, self._n_jobs = estimator.n_estimators, estimator.n_jobs
        self._report = progress_report(type(estimator).__name__) if estimator.verbose else None

    def __contains__(self, share: range) -> bool:
        return share in self._models

    def collect(self, client: Client, shares: dict[Future[Any], range]) -> None:
        """Wait for the results of `grow_share`, and read each while the others still grow."""
        try:
            for future in as_completed(shares, loop=client.loop):
                self._models[shares[future]] = [_native.from_bytes(batch) for batch in future.result()]
                if self._report is not None:
                    self._report(sum(map(len, self._models)), self._trees)
        finally:
            client.cancel(list(shares))

    def join(self, trees: range) -> _native.Model:
        """The shares within `trees`, which grew on the same rows, as one model."""
        shares = sorted((share for share in self._models if share.start in trees), key=lambda share: share.start)
        models = [model for share in shares for model in self._models.pop(share)]
        return models[0].with_members(models, self._n_jobs)
