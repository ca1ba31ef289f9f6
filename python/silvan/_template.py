"""The `estimator` of bagging and boosting, which is read as settings and is never fitted itself."""

from typing import Any, ClassVar

import sklearn.tree
from sklearn.base import clone, is_classifier
from sklearn.utils._param_validation import InvalidParameterError

from silvan._data import Dataset
from silvan._ensemble import Ensemble
from silvan._tree import DecisionTreeClassifier, DecisionTreeRegressor, SingleTree

_SCIKIT_LEARNS_TREES = (
    sklearn.tree.DecisionTreeClassifier,
    sklearn.tree.DecisionTreeRegressor,
    sklearn.tree.ExtraTreeClassifier,
    sklearn.tree.ExtraTreeRegressor,
)


class TemplateEnsemble(Ensemble):
    """An ensemble whose trees have the parameters of `estimator`."""

    # The depth of the trees where `estimator` is None.
    _usual_depth: ClassVar[int | None] = None

    estimator_params = ()

    def _new_tree(self) -> SingleTree:
        given, cart = self.estimator, DecisionTreeClassifier if is_classifier(self) else DecisionTreeRegressor
        if given is None:
            return cart(max_depth=self._usual_depth)
        is_tree = isinstance(given, SingleTree) or type(given) in _SCIKIT_LEARNS_TREES
        if not is_tree or is_classifier(given) != is_classifier(self):
            name = type(self).__name__
            raise InvalidParameterError(
                f"The estimator of silvan's {name} must be a tree for the same task, such as {cart.__name__}. "
                f"For {type(given).__name__}, use sklearn.ensemble.{name}."
            )
        tree: SingleTree = clone(given) if isinstance(given, SingleTree) else cart(**given.get_params())
        tree._validate_params()
        return tree

    def _settings(self, data: Dataset) -> dict[str, Any]:
        own = super()._settings(data)
        del own["estimator"]
        return self._combine(self._new_tree()._settings(data), own, data)

    def _combine(self, of_tree: dict[str, Any], own: dict[str, Any], data: Dataset) -> dict[str, Any]:
        """The ensemble's `random_state` replaces the tree's."""
        return {**of_tree, **own}
