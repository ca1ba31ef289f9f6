"""Which rows a forest finds alike."""

from operator import index

import numpy as np
from scipy.sparse import csr_array

from silvan import _native
from silvan._base import Estimator
from silvan._data import Array, TableLike


class Proximities(Estimator):
    """A forest, for which the proximity of two rows is the share of its trees in which they end in the same leaf."""

    def neighbors(self, X_train: TableLike, X: TableLike = None, k: int = 5) -> tuple[Array, Array]:
        """For each row of `X`, the proximities of its `k` nearest rows in `X_train`, and their positions there.

        Both are rows by `k`. The nearest comes first, and of equals the earliest. Without `X`, each row of `X_train`
        gets its nearest among the others.
        """
        model, table = self._fitted_model(), None if X is None else self._table(X)
        shares, rows = _native.neighbors(model, self._table(X_train), table, max(index(k), 0), self._n_jobs)
        return shares.reshape(-1, k), rows.astype(np.intp).reshape(-1, k)

    def proximity(self, X: TableLike, Y: TableLike = None) -> csr_array:
        """The proximity of each row of `X` to each row of `Y`, or of `X` itself, as a sparse matrix.

        Where leaves are large, most pairs of rows meet, and the matrix grows with the square of the rows.
        """
        model, others = self._fitted_model(), None if Y is None else self._table(Y)
        values, columns, starts, width = _native.proximities(model, self._table(X), others, self._n_jobs)
        narrowest = np.int32 if len(values) < 2**31 else np.int64
        return csr_array((values, columns.view(np.int32), starts.astype(narrowest)), (len(starts) - 1, width))
