"""Where rows go in the trees, by the numbers that `tree_` gives the nodes."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_matrix

from silvan._data import Array, TableLike

if TYPE_CHECKING:
    from silvan._base import Estimator


def find_leaves(estimator: "Estimator", X: TableLike, check_input: bool = True) -> Array:
    """For each row and tree, the number of the leaf."""
    model = estimator._fitted_model()
    leaves = model.leaves(estimator._table(X, check_input), estimator._n_jobs)
    return leaves.view(np.intp).reshape(model.n_trees, -1).T


def find_paths(estimator: "Estimator", X: TableLike, check_input: bool = True) -> tuple[csr_matrix, Array]:
    """An indicator matrix of the nodes that each row passes, and the column at which each tree's nodes begin."""
    paths = estimator._fitted_model().paths(estimator._table(X, check_input), estimator._n_jobs)
    nodes, starts, tree_starts = (numbers.view(np.intp) for numbers in paths)
    return csr_matrix((np.ones_like(nodes), nodes, starts), shape=(len(starts) - 1, tree_starts[-1])), tree_starts
