"""Fills scikit-learn's `Tree`, a private class that any release may change. No other module imports it."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import sklearn.tree

from silvan._data import Array

if TYPE_CHECKING:
    from silvan._base import Estimator

# A stump with its missing values on the left, as `Tree` holds it. Growing it again shows whether that is still so.
_STUMP_ROWS = np.array([[np.nan], [0], [1], [1]], np.float32)
_STUMP_LABELS = [0, 0, 1, 1]
_STUMP_VALUES = np.array([[[0.5, 0.5]], [[1, 0]], [[0, 1]]])
_STUMP_FIELDS: dict[str, Any] = {
    "left_child": [1, -1, -1],
    "right_child": [2, -1, -1],
    "feature": [0, -2, -2],
    "threshold": [0.5, -2, -2],
    "missing_go_to_left": [1, 0, 0],
    "impurity": [0.5, 0, 0],
    "n_node_samples": [4, 2, 2],
    "weighted_n_node_samples": [4, 2, 2],
}
_CATEGORY_FIELDS = {"split_kind", "left_cat_bitset"}  # From scikit-learn 1.10 on.


@cache
def tree_class() -> Any:
    """scikit-learn's `Tree`, or an `ImportError` if it is not the one that silvan knows."""
    try:
        from sklearn.tree._tree import Tree

        _check(Tree)
    except Exception as error:
        raise ImportError(
            f"scikit-learn {sklearn.__version__} has changed its private Tree class, which tree_, to_sklearn and "
            "from_sklearn need; upgrade silvan, or install scikit-learn 1.9 or 1.10. Fitting, predicting, saving and "
            f"to_onnx do not need it. The cause: {error}"
        ) from error
    return Tree


def new_tree(owner: "Estimator") -> Any:
    """A `Tree` with the nodes of a fitted tree."""
    tree = tree_class()(*tree_sizes(owner))
    tree.__setstate__(tree_state(owner))
    return tree


def tree_sizes(owner: "Estimator") -> tuple[Any, ...]:
    """The arguments of `Tree`."""
    return _sizes(owner.n_features_in_, np.full(owner.n_outputs_, getattr(owner, "n_classes_", 1)))


def tree_state(owner: "Estimator") -> dict[str, Any]:
    """What such a `Tree` is filled with."""
    model = owner._fitted_model()
    fields = model.nodes()
    values = owner._padded(fields.pop("value"))
    return _state(fields, values, model.depths[0])


def _node_dtype() -> Any:
    from sklearn.tree._tree import NODE_DTYPE

    return NODE_DTYPE


def _sizes(features: int, classes: Array) -> tuple[Any, ...]:
    sizes = (features, classes, len(classes))
    return (*sizes, np.full(features, -1)) if "split_kind" in _node_dtype().names else sizes


def _state(fields: dict[str, Any], values: Array, depth: int) -> dict[str, Any]:
    records = np.zeros(len(values), _node_dtype())
    for name, array in fields.items():
        records[name] = array
    if "split_kind" in _node_dtype().names:
        # It is -1 for a leaf, and 0 for a split on a number.
        records["split_kind"] = np.minimum(records["left_child"], 0)
    return {"max_depth": depth, "node_count": len(values), "nodes": records, "values": values}


def _check(kind: Any) -> None:
    """Raise unless `Tree` writes a known stump as silvan would, and reads silvan's copy of it."""
    if changed := (set(_node_dtype().names) - _CATEGORY_FIELDS) ^ set(_STUMP_FIELDS):
        raise ValueError(f"its nodes have gained or lost the fields {sorted(changed)}")
    ours = _state(_STUMP_FIELDS, _STUMP_VALUES, depth=1)
    theirs = sklearn.tree.DecisionTreeClassifier(random_state=0).fit(_STUMP_ROWS, _STUMP_LABELS).tree_.__getstate__()
    if changed := set(ours) ^ set(theirs):
        raise ValueError(f"its state has gained or lost {sorted(changed)}")
    # Only the root is compared, since a leaf's unused fields may hold anything.
    changed = {name for name in _STUMP_FIELDS if ours["nodes"][name][0] != theirs["nodes"][name][0]}
    if changed or not np.array_equal(ours["values"], theirs["values"]):
        raise ValueError(f"{sorted(changed) or 'its values'} mean something else")
    copy = kind(*_sizes(1, np.array([2])))
    copy.__setstate__(ours)
    if copy.apply(np.array([[np.nan], [0.5], [0.6]], np.float32)).tolist() != [1, 1, 2]:
        raise ValueError("it sends rows to other leaves")
