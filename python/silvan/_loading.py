"""Opens a model file as the estimator that would have made it."""

from os import PathLike
from typing import Any

from silvan import _native
from silvan._bagging import BaggingClassifier, BaggingRegressor
from silvan._boosting import AdaBoostClassifier, AdaBoostRegressor
from silvan._forest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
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
}


def load(path: str | PathLike[str]) -> Any:
    """The fitted estimator in a model file from `save`, the command or the Rust crate. Loading runs no code.

    A file holds the model and not the way to it, so parameters that only steer a fit have their defaults.
    """
    return estimator_of(_native.load(path))


def estimator_of(model: _native.Model) -> Any:
    """A fitted estimator of the model's kind, with the parameters that the model remembers."""
    task = 0 if model.outputs[0] else 1
    tree = _described(_TREES[model.base][task], model)
    if model.algorithm == "tree":
        return tree._adopt(model)
    # The forests of Python hold CART trees only.
    algorithm = model.algorithm if model.base == "cart" or model.algorithm == "adaboost" else "bagging"
    ensemble = _described(_ENSEMBLES[algorithm][task], model)
    if isinstance(ensemble, TemplateEnsemble) and tree.criterion != ensemble._new_tree().criterion:
        ensemble.set_params(estimator=tree.set_params(max_depth=ensemble._usual_depth))
    return ensemble._adopt(model)


def _described(kind: Any, model: _native.Model) -> Any:
    known = kind._get_param_names()
    return kind(**{name: value for name, value in model.parameters.items() if name in known})
