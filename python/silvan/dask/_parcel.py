"""A fitted estimator on its way to the workers, and how they predict with a forest that is too large to load."""

import copy
import pickle
import threading
from typing import Any, Self

import cloudpickle
import numpy as np
from distributed import get_worker

from silvan import _native
from silvan._base import Estimator
from silvan._data import Array
from silvan.dask._memory import loadable_bytes, predicting_bytes
from silvan.dask._releasing import CACHE
from silvan.dask._shares import Worker


class Parcel:
    """An estimator without its model, and the model in compressed parts."""

    def __init__(self, shell: bytes, parts: list[bytes], loaded_bytes: int) -> None:
        self._shell, self._parts, self._loaded_bytes, self._lock = shell, parts, loaded_bytes, threading.Lock()

    @classmethod
    def of(cls, estimator: Estimator, method: str) -> Self:
        """For calls of one method. If a subclass has its own, that may read the trees, so they must all be loaded."""
        shell = copy.copy(estimator)
        parts, loaded_bytes = _native.to_parts(shell._fitted_model(), estimator._n_jobs)
        shell._model = None
        is_own = getattr(estimator, method).__module__.startswith("silvan.")
        return cls(cloudpickle.dumps(shell), parts, loaded_bytes if is_own else 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._shell, self._parts, self._loaded_bytes)

    def __sizeof__(self) -> int:
        return sum(map(len, [self._shell, *self._parts]))

    def answer(self, method: str, X: Any) -> Array:
        """Call the estimator's method on a worker."""
        worker = _this_worker()
        is_loaded = self._loaded_bytes <= loadable_bytes(worker)
        estimator = self._open(is_loaded)
        # Between the parts, each row keeps a float64 for every class.
        width = np.sum(getattr(estimator, "n_classes_", estimator.n_outputs_))
        step = X.shape[0] if is_loaded else max(1, int(predicting_bytes(worker) / 8 / width))
        rows = getattr(X, "iloc", X)
        pieces = [X] if step >= X.shape[0] else [rows[first : first + step] for first in range(0, X.shape[0], step)]
        return np.concatenate([getattr(estimator, method)(piece) for piece in pieces])

    def _open(self, is_loaded: bool) -> Estimator:
        with self._lock:
            estimator: Estimator | None = CACHE.get(self)
            if estimator is None:
                estimator = pickle.loads(self._shell)
                estimator._model = _native.from_parts(self._parts, is_loaded)
                CACHE[self] = estimator
            return estimator


def _this_worker() -> Worker:
    try:
        worker = get_worker()
    except ValueError:
        return Worker("", 1, None)  # Dask's local schedulers have no limit.
    return Worker(worker.address, worker.state.nthreads, worker.memory_manager.memory_limit or None)
