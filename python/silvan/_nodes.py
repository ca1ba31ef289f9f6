"""`tree_`: one tree as the arrays that scikit-learn and the tools around it read.

Importing this module fails where scikit-learn has changed its `Tree`, so that waits for the first use of `tree_`.
"""

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.sparse import csr_matrix

from silvan import _native
from silvan._data import Array, TableLike
from silvan._paths import find_leaves, find_paths
from silvan._sklearn_tree import tree_class, tree_sizes, tree_state

if TYPE_CHECKING:
    from silvan._tree import SingleTree

Tree: Any = tree_class()

# What only a tool that walks the tree itself reads, as shap and treelite do. Those that draw or count nodes do not.
_FOR_WALKING = ("missing_go_to_left", "__getstate__")
_HARD_VOTE_REFUSAL = (
    'tree_ holds class shares, but this tree counts for one class in a forest with vote="hard", so tools such as shap '
    "and treelite would compute with another model; give them the forest's to_sklearn(), or use its own shap_values"
)
_EMPTY_LEAF_REFUSAL = (
    "this isolation tree has extra splits for missing values, which do not count in its path lengths, so tools such "
    "as shap and treelite would compute other scores from its depths; use the forest's own shap_values or to_onnx"
)


class Nodes(Tree):
    """A read-only copy of a tree, in preorder. The threshold of a split on categories or a part of a date is NaN.

    An array that would mislead its reader comes with a warning, and a tree that the arrays cannot express cannot be
    walked through them.
    """

    def __new__(cls, owner: "SingleTree") -> Self:
        """Lay out the compiled base class, which takes its sizes here."""
        nodes: Self = super().__new__(cls, *tree_sizes(owner))
        return nodes

    def __init__(self, owner: "SingleTree") -> None:
        state = tree_state(owner)
        self.__setstate__(state)
        self._owner = owner
        of_splits = _date_refusal(owner) or _category_refusal(owner, state["nodes"])
        of_vote = _HARD_VOTE_REFUSAL if owner._is_in_hard_vote else None
        of_isolation = None if state["nodes"]["n_node_samples"].all() else _EMPTY_LEAF_REFUSAL
        self._refusal = of_splits or of_vote or of_isolation
        self._warnings = {
            "threshold": [of_splits] if of_splits else _threshold_warnings(owner),
            "feature": _feature_warnings(owner),
        }

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if name in _FOR_WALKING and self._refusal:
            # shap would swallow an AttributeError, and carry on.
            raise ValueError(self._refusal)
        if isinstance(value, np.ndarray):
            for message in self._warnings.get(name, []):
                warnings.warn(message, stacklevel=2)
            # A change to the copy would not reach the model, so it must fail instead.
            value.flags.writeable = False
        return value

    def apply(self, X: TableLike) -> Array:
        """The leaf that each row ends in."""
        return find_leaves(self._owner, X, check_input=False).ravel()

    def decision_path(self, X: TableLike) -> csr_matrix:
        """An indicator matrix of the nodes that each row passes."""
        return find_paths(self._owner, X, check_input=False)[0]

    def predict(self, X: TableLike) -> Array:
        """The `value` of each row's leaf."""
        values: Array = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values


def _date_refusal(owner: "SingleTree") -> str | None:
    if not (names := _native.features_with_parts(owner._fitted_model())):
        return None
    return (
        f"tree_ cannot express the splits on parts of the dates in the columns {names}, such as the weekday, whose "
        "thresholds are NaN, so export_text and plot_tree print nan, and tools such as shap and treelite cannot "
        "compute with it; use the estimator's own draw, explain, shap_values, apply or to_onnx, or fit with tune=False"
    )


def _category_refusal(owner: "SingleTree", records: Array) -> str | None:
    categorical = np.unique(records["feature"][np.isnan(records["threshold"])])
    if not categorical.size:
        return None
    names = getattr(owner, "feature_names_in_", np.arange(owner.n_features_in_))[categorical].tolist()
    return (
        f"tree_ cannot express the splits on the categories in the columns {names}, whose thresholds are NaN, so "
        "export_text and plot_tree print nan, and tools such as shap and treelite cannot compute with it; use the "
        "estimator's own draw, explain, shap_values, apply or to_onnx"
    )


def _threshold_warnings(owner: "SingleTree") -> list[str]:
    messages = []
    if names := owner._features_finer_than_float32():
        messages.append(
            f"float32 is not precise enough for the columns {names}, so a tool that rounds to it, as shap does, gets"
            " other "
            "answers from tree_ than the model gives; the estimator's own shap_values is exact"
        )
    if names := _native.features_in_seconds(owner._fitted_model()):
        messages.append(
            f"the thresholds of the columns {names} are in seconds, since 1970 in UTC for a date; a tool that computes "
            "with tree_ must be given these columns as such numbers"
        )
    return messages


def _feature_warnings(owner: "SingleTree") -> list[str]:
    if owner._drawn_features is None:
        return []
    return [
        "tree_.feature numbers the features as the ensemble does, not within estimators_features_; a tool that "
        "computes with tree_ must be given all the columns"
    ]
