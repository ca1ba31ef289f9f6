"""Joins forests that were grown apart."""

from collections.abc import Iterable
from typing import Any

from sklearn.base import clone, is_classifier

from silvan import _native
from silvan._base import Estimator
from silvan._ensemble import BaggedEnsemble
from silvan._loading import estimator_of


def merge(models: Iterable[Any]) -> Any:
    """One fitted forest of the trees of all `models`, in which each tree has one vote.

    The result has the categories of all the models. Different columns, classes or tasks raise an error, and so do
    duplicate trees from a repeated seed. If all models have the same estimator class, so does the result, with the
    first model's parameters.
    """
    models = list(models)
    for model in models:
        if not isinstance(model, Estimator):
            raise TypeError(
                f"merge takes silvan's estimators, not {type(model).__name__}; see silvan.load and silvan.from_sklearn"
            )
    joined = _native.merge([model._fitted_model() for model in models], models[0]._n_jobs if models else None)
    first = models[0]
    if isinstance(first, BaggedEnsemble) and all(type(model) is type(first) for model in models):
        merged = clone(first).set_params(n_estimators=joined.n_trees)._adopt(joined)
    else:
        merged = estimator_of(joined)
    if is_classifier(first):
        # A model spells its labels, and so forgets their exact type.
        merged._set_classes([first.classes_] if first.n_outputs_ == 1 else first.classes_)
    return merged
