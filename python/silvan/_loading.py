"""Opens a model file as the estimator that would have made it."""

from os import PathLike
from typing import Any

from sklearn.utils._param_validation import make_constraint

from silvan import _native
from silvan._auto import AutoClassifier, AutoRegressor
from silvan._bagging import BaggingClassifier, BaggingRegressor
from silvan._boosting import AdaBoostClassifier, AdaBoostRegressor
from silvan._data import parse_labels
from silvan._forest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from silvan._gradient_boosting import FEW_ROWS, HistGradientBoostingClassifier, HistGradientBoostingRegressor
from silvan._imputer import imputer_of
from silvan._isolation import IsolationForest
from silvan._survival import ExtraSurvivalTrees, RandomSurvivalForest, SurvivalTree
from silvan._template import TemplateEnsemble
from silvan._textbook import C45Classifier, ID3Classifier
from silvan._tree import DecisionTreeClassifier, DecisionTreeRegressor

# Each has its classifier, and then its regressor.
_TREES: dict[str, list[Any]] = {
    "cart": [DecisionTreeClassifier, DecisionTreeRegressor],
    "id3": [ID3Classifier],
    "c45": [C45Classifier],
}
_ENSEMBLES: dict[str, list[Any]] = {
    "forest": [RandomForestClassifier, RandomForestRegressor],
    "extra-trees": [ExtraTreesClassifier, ExtraTreesRegressor],
    "bagging": [BaggingClassifier, BaggingRegressor],
    "adaboost": [AdaBoostClassifier, AdaBoostRegressor],
    "boosting": [HistGradientBoostingClassifier, HistGradientBoostingRegressor],
}
_SURVIVAL: dict[str, Any] = {
    "forest": RandomSurvivalForest,
    "extra-trees": ExtraSurvivalTrees,
    "bagging": RandomSurvivalForest,
    "tree": SurvivalTree,
}


def load(path: str | PathLike[str]) -> Any:
    """The fitted estimator in a model file from `save`, the command or the Rust crate. Loading runs no code.

    It has the parameters of its fit, except those that do not change the model, such as `n_jobs` and `oob_score`.
    Files of format 1 record only a few.
    """
    loaded = _native.load(path)
    return imputer_of(loaded) if isinstance(loaded, _native.Imputer) else estimator_of(loaded)


def estimator_of(model: _native.Model) -> Any:
    """A fitted estimator of the model's kind, with the parameters that the model remembers."""
    if model.parameters.get("auto") and model.selection:
        return _described(AutoClassifier if model.outputs[0] else AutoRegressor, _parameters(model))._adopt(model)
    return estimator_of_algorithm(model)


def estimator_of_algorithm(model: _native.Model) -> Any:
    """Like `estimator_of`, but for a model that `auto` chose, the estimator of the winner's kind."""
    task = 0 if model.outputs[0] else 1
    parameters = _parameters(model)
    if model.algorithm == "isolation":
        return _described(IsolationForest, parameters)._adopt(model)
    if _native.is_survival(model):
        return _described(_SURVIVAL[model.algorithm], parameters)._adopt(model)
    if model.algorithm == "tree":
        return _described(_TREES[model.base][task], parameters)._adopt(model)
    # The forests of Python hold CART trees only.
    algorithm = model.algorithm if model.base == "cart" or model.algorithm == "adaboost" else "bagging"
    kind = _ENSEMBLES[algorithm][task]
    if not issubclass(kind, TemplateEnsemble):
        return _described(kind, parameters)._adopt(model)

    # Bagging's `max_features` are those of each tree, and its `estimator`'s are those of each node.
    of_tree = {"max_depth": kind._usual_depth, **parameters, "random_state": None}
    if parameters.get("feature_sampling") == "tree":
        parameters["features_per_tree"] = of_tree.pop("max_features", None)
    per_tree = parameters.get("features_per_tree") or "all"
    if isinstance(per_tree, str) and per_tree != "all":
        per_tree = _native.count_features(per_tree, model.n_features)
    ensemble = _described(kind, {**parameters, "max_features": per_tree})
    tree, usual = _described(_TREES[model.base][task], of_tree), ensemble._new_tree()
    if type(tree) is not type(usual) or tree.get_params() != usual.get_params():
        ensemble.estimator = tree
    return ensemble._adopt(model)


def _parameters(model: _native.Model) -> dict[str, Any]:
    """What the model remembers, as the values that the estimators take."""
    parameters = model.parameters
    if parameters.get("auto_trees"):
        parameters["n_estimators"] = "auto"
    if parameters.get("random_cuts"):
        parameters["splitter"] = "random"
    if signs := parameters.get("monotonic_cst"):
        parameters["monotonic_cst"] = [int(sign) for sign in signs]
    if groups := parameters.get("interaction_cst"):
        parameters["interaction_cst"] = [[int(feature) for feature in group] for group in groups]
    if model.algorithm == "boosting" and not parameters.get("tune"):
        parameters |= _early_stopping(model, parameters)
    outputs = [output for output in model.outputs if output]
    if (positive := parameters.get("pos_label")) is not None:
        parameters["pos_label"] = parse_labels(outputs[0][0], [positive]).tolist()[0]
    if isinstance(factors := parameters.get("class_weight"), list):
        pairs = zip(outputs, factors, strict=True)
        weights = [dict(zip(parse_labels(*output).tolist(), own, strict=True)) for output, own in pairs]
        parameters["class_weight"] = weights[0] if len(weights) == 1 else weights
    return parameters


def _early_stopping(model: _native.Model, parameters: dict[str, Any]) -> dict[str, Any]:
    """A model remembers only whether it could stop early. The usual "auto" stays where it gives the same."""
    if "n_iter_no_change" in parameters:
        return {"early_stopping": True}
    return {"early_stopping": "auto" if (model.training_rows or 0) <= FEW_ROWS else False}


def _described(kind: Any, parameters: dict[str, Any]) -> Any:
    """An estimator with those of the parameters that it can take. The command and the crate allow a few more values."""
    constraints = kind._parameter_constraints
    known = {name: parameters[name] for name in kind._get_param_names() if name in parameters}
    if known.get("max_features") == "all":
        known["max_features"] = 1.0 if kind().max_features == 1.0 else None
    return kind(**{name: value for name, value in known.items() if _is_allowed(value, constraints[name])})


def _is_allowed(value: Any, constraints: list[Any]) -> bool:
    return any(make_constraint(constraint).is_satisfied_by(value) for constraint in constraints)
