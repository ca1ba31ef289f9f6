"""The ways out of silvan that every estimator has: ONNX, and scikit-learn's own estimators."""

import warnings
from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree
from sklearn.base import is_classifier
from sklearn.model_selection import FixedThresholdClassifier

from silvan import _native
from silvan._sklearn_tree import new_tree

_ENSEMBLES = {"forest": "RandomForest", "bagging": "RandomForest", "extra-trees": "ExtraTrees", "adaboost": "AdaBoost"}
_FITTED = ("classes_", "n_classes_", "n_features_in_", "n_outputs_", "feature_names_in_", "max_features_")
_OUT_OF_BAG = ("oob_score_", "oob_decision_function_", "oob_prediction_")
_OF_BOOSTING = ("estimator_weights_", "estimator_errors_")
_NO_CATEGORIES = dict.fromkeys(["is_categorical_", "_categorical_counts", "_categorical_encoder", "_preprocessor"])


class Exportable:
    """The methods of `Estimator` that give its model to other libraries."""

    def to_onnx(self: Any) -> bytes:
        """The contents of an ONNX file, whose outputs are `label` and `probabilities`, or `value`.

        A numeric model takes one float32 matrix, `X`. Any other takes a column of the shape `(rows, 1)` for each
        feature, under its name: float32, or strings with the empty one for a missing value. So does a tuned forest
        that splits by parts of a date, which it takes as float64 seconds. A warning says what is left out, such as
        intervals.
        """
        contents, cautions = _native.to_onnx(self._fitted_model())
        for caution in cautions:
            warnings.warn(caution, stacklevel=2)
        return contents

    def to_sklearn(self: Any) -> Any:
        """A fitted estimator of scikit-learn that predicts the same for every float32 input.

        It is for tools that read scikit-learn's trees, such as shap and treelite. Bagging becomes a random forest.
        Categorical features, splits on parts of dates, and columns that need more precision than float32 raise an
        error. A model with a `threshold_` comes inside a `FixedThresholdClassifier`, as its `estimator_`. A warning
        says what is left out, such as intervals.
        """
        _check_expressible(self)
        model = self._fitted_model()
        twin = _with_threshold(self._sklearn_twin(), model.threshold)
        if names := _native.features_finer_than_float32(model):
            warnings.warn(
                f"scikit-learn rounds to float32, which merges a few close values that the model separates in the "
                f"columns {names}; rows with those values may get other predictions",
                stacklevel=2,
            )
        for omission in _native.left_out_of_exports(model):
            warnings.warn(omission, stacklevel=2)
        return twin

    def _sklearn_twin(self: Any) -> Any:
        model = self._fitted_model()
        if model.algorithm == "tree":
            return _tree(self, "DecisionTree")
        tree_kind = "ExtraTree" if model.algorithm == "extra-trees" else "DecisionTree"
        members = [_tree(member, tree_kind) for member in self.estimators_]
        if model.vote == "hard":
            for member in members:
                _harden(member.tree_)
        ensemble = _twin(self, sklearn.ensemble, _ENSEMBLES[model.algorithm], _ensemble_parameters(self, members))
        ensemble.estimators_, ensemble.estimator_ = members, sklearn.clone(members[0])
        if model.algorithm == "adaboost":
            vars(ensemble).update({name: getattr(self, name) for name in _OF_BOOSTING})
        return ensemble


def _with_threshold(twin: Any, decision: tuple[int, float] | None) -> Any:
    if decision is None:
        return twin
    positive, threshold = twin.classes_[decision[0]], decision[1]
    wrapper = FixedThresholdClassifier(twin, threshold=threshold, pos_label=positive, response_method="predict_proba")
    vars(wrapper).update(
        {name: vars(twin)[name] for name in ("n_features_in_", "feature_names_in_") if name in vars(twin)}
    )
    wrapper.estimator_ = twin
    return wrapper


def _check_expressible(estimator: Any) -> None:
    if estimator.is_categorical_ is not None:
        names = getattr(estimator, "feature_names_in_", np.arange(estimator.n_features_in_))
        raise ValueError(
            f"to_sklearn needs a numeric model, but the columns {names[estimator.is_categorical_].tolist()} "
            "hold categories; to_onnx takes them"
        )
    if names := _native.features_with_parts(estimator._fitted_model()):
        raise ValueError(
            f"scikit-learn cannot split by parts of the dates in the columns {names}, such as the weekday, as this "
            "model does; fit with tune=False or --no-tune, or use to_onnx"
        )
    if names := _native.features_ruined_by_float32(estimator._fitted_model()):
        raise ValueError(
            f"scikit-learn rounds to float32, which cannot separate the values that the model splits in the columns "
            f"{names}; subtract an offset from them or round them to float32, and fit again"
        )


def _twin(estimator: Any, module: Any, stem: str, parameters: dict[str, Any]) -> Any:
    """scikit-learn's estimator for the same task, with the parameters that it knows and the plain attributes."""
    twin = getattr(module, stem + ("Classifier" if is_classifier(estimator) else "Regressor"))()
    if parameters.get("max_features") in ("log2+1", "third"):
        parameters["max_features"] = _native.count_features(parameters["max_features"], estimator.n_features_in_)
    # A survival model's twin is a regression of its risk.
    parameters["criterion"] = estimator._fitted_model().criterion.replace("log_rank", "squared_error")
    twin.set_params(**{name: parameters[name] for name in twin.get_params(deep=False) if name in parameters})
    fitted = {name: value for name, value in vars(estimator).items() if name in _FITTED + _OUT_OF_BAG}
    vars(twin).update(_NO_CATEGORIES, **fitted)
    return twin


def _tree(estimator: Any, stem: str) -> Any:
    twin = _twin(estimator, sklearn.tree, stem, estimator.get_params())
    if estimator._is_member:
        # Their ensemble hands them arrays.
        vars(twin).pop("feature_names_in_", None)
    twin.tree_ = new_tree(estimator)
    return twin


def _harden(tree: Any) -> None:
    """Give each leaf to its favourite class, and each split the mean of its children, as a soft vote needs."""
    values, weights = tree.value, tree.weighted_n_node_samples
    values[:] = np.arange(values.shape[2]) == values.argmax(axis=2, keepdims=True)
    depths = tree.compute_node_depths()
    splits = np.flatnonzero(tree.children_left >= 0)
    splits = splits[np.argsort(-depths[splits])]
    for level in np.split(splits, np.flatnonzero(np.diff(depths[splits])) + 1):
        children = tree.children_left[level], tree.children_right[level]
        values[level] = sum(values[child] * (weights[child] / weights[level])[:, None, None] for child in children)


def _ensemble_parameters(ensemble: Any, members: list[Any]) -> dict[str, Any]:
    own = {**ensemble.get_params(deep=False), "n_estimators": len(members)}
    if ensemble._algorithm == "adaboost":
        return {**own, "estimator": sklearn.clone(members[0])}
    if ensemble._algorithm == "bagging":
        del own["max_features"]
        return {**members[0].get_params(), **own}
    return own
