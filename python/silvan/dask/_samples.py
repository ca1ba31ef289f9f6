"""Random samples of a partitioned table: their rows, and putting them together."""

from itertools import accumulate
from typing import Any

import numpy as np
import scipy.sparse

from silvan._data import Array, Dataset
from silvan._ensemble import BaggedEnsemble
from silvan.dask._graphs import concatenate
from silvan.dask._partitions import Rows
from silvan.dask._survey import Schema


class Sampling:
    """Samples of exactly `size` rows, to which each partition gives its share.

    Each partition is shuffled, and row `i` of them all lies at `i * size` on a circle whose length is the number of
    rows. A sample is an arc of length `size`, so no row is taken twice before all were taken once.
    """

    def __init__(self, lengths: list[int], size: int, seed: int) -> None:
        *self._starts, self._total = accumulate(lengths, initial=0)
        self._size, self._seed = size, seed

    def cut(self, samples: range, rows: Rows, partition: int) -> list[Rows]:
        """On a worker: a partition's piece of each of these samples."""
        size, total = self._size, self._total
        # NumPy promises that the streams of this older generator will never change.
        random = np.random.RandomState([self._seed % 2**32, self._seed >> 32, partition])
        places = self._starts[partition] * size % total + random.permutation(rows.X.shape[0]).astype(np.int64) * size
        chosen = (np.flatnonzero((places - sample * size % total) % total < size) for sample in samples)
        return [Rows(*(_take(part, positions) for part in rows)) for positions in chosen]


def assemble(estimator: BaggedEnsemble, schema: Schema, *pieces: Rows) -> Dataset:
    """On a worker: a sample as the engine takes it."""
    filled = [piece for piece in pieces if piece.X.shape[0]]
    data = schema.read(estimator, Rows(*map(concatenate, zip(*filled, strict=True))))
    if data.weights is not None and not data.weights.any():
        raise ValueError(f"every weight is zero in a sample of {len(data.weights)} rows; drop the rows without weight")
    return data


def _take(part: Any, positions: Array) -> Any:
    if part is None:
        return None
    return part.tocsr()[positions] if scipy.sparse.issparse(part) else part.take(positions, axis=0)
