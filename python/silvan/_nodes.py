"""`tree_`: one tree as the arrays that scikit-learn and the tools around it read."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.tree._tree import NODE_DTYPE, Tree

from silvan._data import Array, TableLike

if TYPE_CHECKING:
    from silvan._base import Estimator

_HAS_CATEGORIES = "split_kind" in NODE_DTYPE.names  # From scikit-learn 1.10 on.


def tree_sizes(owner: "Estimator") -> tuple[Any, ...]:
    """The arguments of scikit-learn's `Tree`."""
    sizes = (owner.n_features_in_, np.full(owner.n_outputs_, getattr(owner, "n_classes_", 1)), owner.n_outputs_)
    return (*sizes, np.full(owner.n_features_in_, -1)) if _HAS_CATEGORIES else sizes


def tree_state(owner: "Estimator") -> dict[str, Any]:
    """What such a `Tree` is filled with."""
    model = owner._fitted_model()
    arrays = model.nodes()
    values = owner._padded(arrays.pop("value"))
    records = np.zeros(len(values), NODE_DTYPE)
    for name, array in arrays.items():
        records[name] = array
    if _HAS_CATEGORIES:
        records["split_kind"] = np.minimum(records["left_child"], 0)
    return {"max_depth": model.depths[0], "node_count": len(values), "nodes": records, "values": values}


class Nodes(Tree):
    """A read-only copy of a tree, in preorder. The threshold of a split on a categorical feature is NaN."""

    def __new__(cls, owner: "Estimator") -> Self:
        """Lay out the compiled base class, which takes its sizes here."""
        nodes: Self = super().__new__(cls, *tree_sizes(owner))
        return nodes

    def __init__(self, owner: "Estimator") -> None:
        self._owner = owner
        self.__setstate__(tree_state(owner))

    def __getattribute__(self, name: str) -> Any:
        # A change to the copy would not reach the model, so it must fail instead.
        value = super().__getattribute__(name)
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        return value

    def apply(self, X: TableLike) -> Array:
        """The leaf that each row ends in."""
        return find_leaves(self._owner, X, check_input=False).ravel()

    def decision_path(self, X: TableLike) -> csr_matrix:
        """For each row, a one for each node that it passes."""
        return find_paths(self._owner, X, check_input=False)[0]

    def predict(self, X: TableLike) -> Array:
        """The `value` of each row's leaf."""
        values: Array = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values


def find_leaves(estimator: "Estimator", X: TableLike, check_input: bool = True) -> Array:
    """For each row and tree, the number of the leaf."""
    model = estimator._fitted_model()
    leaves = model.leaves(estimator._table(X, check_input), estimator._n_jobs)
    return leaves.view(np.intp).reshape(model.n_trees, -1).T


def find_paths(estimator: "Estimator", X: TableLike, check_input: bool = True) -> tuple[csr_matrix, Array]:
    """For each row, a one for each node that it passes; and the column at which each tree's nodes begin."""
    paths = estimator._fitted_model().paths(estimator._table(X, check_input), estimator._n_jobs)
    nodes, starts, tree_starts = (numbers.view(np.intp) for numbers in paths)
    return csr_matrix((np.ones_like(nodes), nodes, starts), shape=(len(starts) - 1, tree_starts[-1])), tree_starts


def partial_dependence(trees: list[Any], grid: Array, features: Array) -> Array:
    """What `sklearn.inspection.partial_dependence` asks of trees and forests of regression."""
    is_categorical = trees[0].is_categorical_
    if is_categorical is not None and is_categorical[features].any():
        raise ValueError('the partial dependence on a categorical feature needs method="brute"')
    grid, features, sums = np.ascontiguousarray(grid, np.float32), np.array(features, np.intp), np.zeros(len(grid))
    for tree in trees:
        tree.tree_.compute_partial_dependence(grid, features, sums)
    return sums / len(trees)
