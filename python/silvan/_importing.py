"""Brings scikit-learn's fitted trees and forests into silvan."""

from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from silvan import _native
from silvan._base import Estimator
from silvan._data import Dataset, read_labels, read_values
from silvan._forest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from silvan._sklearn_tree import tree_class
from silvan._tree import DecisionTreeClassifier, DecisionTreeRegressor

_REPLACEMENTS: dict[type, Any] = {
    sklearn.ensemble.RandomForestClassifier: RandomForestClassifier,
    sklearn.ensemble.RandomForestRegressor: RandomForestRegressor,
    sklearn.ensemble.ExtraTreesClassifier: ExtraTreesClassifier,
    sklearn.ensemble.ExtraTreesRegressor: ExtraTreesRegressor,
    sklearn.tree.DecisionTreeClassifier: DecisionTreeClassifier,
    sklearn.tree.DecisionTreeRegressor: DecisionTreeRegressor,
}
_NODE_ARRAYS = {
    **dict.fromkeys(["children_left", "children_right", "feature", "n_node_samples"], np.int64),
    **dict.fromkeys(["threshold", "weighted_n_node_samples", "impurity"], np.float64),
    "missing_go_to_left": np.bool_,
}


def from_sklearn(model: Any) -> Any:
    """The silvan estimator with the trees of a fitted random forest, extra trees or decision tree of scikit-learn.

    Its predictions are unchanged, for float64 inputs too. It has no out-of-bag results.
    """
    kind = next((ours for theirs, ours in _REPLACEMENTS.items() if isinstance(model, theirs)), None)
    if kind is None or isinstance(model, Estimator):
        found = f"{type(model).__module__.partition('.')[0]}'s {type(model).__name__}"
        raise TypeError(
            f"from_sklearn takes scikit-learn's random forests, extra trees and decision trees, not {found}"
        )
    check_is_fitted(model)
    if getattr(model, "is_categorical_", None) is not None:
        raise ValueError("from_sklearn needs a numeric model, but this one has categorical_features")
    if not isinstance(model.criterion, str):
        raise ValueError("from_sklearn needs a criterion that is a name, not a compiled object")
    tree_class()  # Refuses a scikit-learn whose nodes may mean something else.
    known = kind._get_param_names()
    estimator = kind(**{name: value for name, value in model.get_params(deep=False).items() if name in known})
    example, trees = _example(model), [_arrays(tree) for tree in getattr(model, "estimators_", [model])]
    if hasattr(model, "estimators_"):
        # They differ after a change to the list, and treelite trusts the parameter.
        estimator.n_estimators = len(trees)
    return estimator._adopt(_native.from_sklearn(estimator._algorithm, model.criterion, example, trees), example)


def _example(model: Any) -> Dataset:
    """One row with the model's columns and outputs."""
    names = ["y"] if model.n_outputs_ == 1 else [f"y{output}" for output in range(model.n_outputs_)]
    targets: list[Any] = [read_values(name, np.zeros(1)) for name in names]
    if is_classifier(model):
        outputs = zip(names, [model.classes_] if model.n_outputs_ == 1 else model.classes_, strict=True)
        # Labels that are all distinct would be taken for a regression target.
        labels = [read_labels(name, np.repeat(classes, 2)) for name, classes in outputs]
        targets = [target._replace(codes=target.codes[:1]) for target in labels]
    columns = model.feature_names_in_.tolist() if hasattr(model, "feature_names_in_") else None
    return Dataset((np.zeros((1, model.n_features_in_)), columns), model.n_features_in_, [], targets, None)


def _arrays(estimator: Any) -> dict[str, Any]:
    tree, seed = estimator.tree_, estimator.random_state
    arrays: dict[str, Any] = {
        name: np.ascontiguousarray(getattr(tree, name), dtype) for name, dtype in _NODE_ARRAYS.items()
    }
    # scikit-learn pads every output to the most classes.
    values = np.hstack([tree.value[:, output, :classes] for output, classes in enumerate(tree.n_classes)])
    return {**arrays, "value": values.ravel(), "seed": seed if isinstance(seed, int) else 0}
