"""Single decision trees."""

import copy
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import sklearn.tree
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.base import MultiOutputMixin, clone
from sklearn.utils import Bunch
from sklearn.utils.metadata_routing import UNUSED

from silvan import _native
from silvan._base import Seed, replaces
from silvan._data import Array, Dataset, Table, TableLike
from silvan._dependence import partial_dependence
from silvan._explaining import Additive
from silvan._paths import find_leaves, find_paths
from silvan._tasks import Classifier, Regressor
from silvan._viewing import Drawable

if TYPE_CHECKING:
    from silvan._nodes import Nodes


class SingleTree(Additive, Drawable):
    """One tree, which tries every threshold.

    `check_input=False` skips scikit-learn's checks of parameters and of column names. The engine's own always run.
    """

    _algorithm = "tree"
    _base = "cart"
    _nodes: "Nodes | None" = None
    _is_member = False
    _is_in_hard_vote = False
    # The features that a member drew for all its nodes, if it did not get every one.
    _drawn_features: Array | None = None
    # For a member, the features that float32 is not precise enough for. One tree of many is too small a sample to tell.
    _ensembles_fine_features: list[str] | None = None

    __metadata_request__fit: ClassVar = {"check_input": UNUSED}
    __metadata_request__predict: ClassVar = {"check_input": UNUSED}

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None, check_input: bool = True) -> Self:
        """Grow the tree. Each row counts by its sample weight, and rows with zero weight are left out."""
        if check_input:
            self._validate_params()
        data = self._dataset(X, y, sample_weight, self.categorical_features)
        return self._adopt(self._grow(data), data)

    def predict(self, X: TableLike, check_input: bool = True) -> Array:
        """The class or value of each row's leaf."""
        predictions: Array = self._predict(X, check_input)
        return predictions

    def apply(self, X: TableLike, check_input: bool = True) -> Array:
        """The index of the leaf that each row ends in. Nodes are numbered in preorder."""
        return find_leaves(self, X, check_input).ravel()

    def decision_path(self, X: TableLike, check_input: bool = True) -> csr_matrix:
        """An indicator matrix of the nodes that each row passes."""
        return find_paths(self, X, check_input)[0]

    def get_depth(self) -> int:
        """The depth of the tree: the largest number of splits between the root and a leaf."""
        return self._fitted_model().depths[0]

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._fitted_model().leaf_counts[0]

    def cost_complexity_pruning_path(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Bunch:
        """The `ccp_alphas` at which a tree grown on this data loses a branch, and its leaves' `impurities` at each."""
        whole = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        alphas, impurities = np.array(whole._fitted_model().pruning_path()).T
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    @property
    def tree_(self) -> "Nodes":
        """The nodes as scikit-learn's arrays, built at the first use."""
        self._fitted_model()
        if self._nodes is None:
            try:
                from silvan._nodes import Nodes
            except ImportError as error:
                # Whatever lists attributes, as a notebook's display does, skips this kind of error only.
                raise AttributeError(str(error)) from error
            # A copy stays true to this tree after another fit, and makes no cycle of references.
            self._nodes = Nodes(copy.copy(self))
        return self._nodes

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_nodes": None}

    def _features_finer_than_float32(self) -> list[str]:
        if self._ensembles_fine_features is not None:
            return self._ensembles_fine_features
        return _native.features_finer_than_float32(self._fitted_model())

    def _settings(self, data: Dataset) -> dict[str, Any]:
        return {**super()._settings(data), "base": self._base}

    def _table(self, X: TableLike, check_input: bool = True) -> Table:
        drawn = self._drawn_features
        if drawn is not None and isinstance(X, np.ndarray) and X.shape[1:] == drawn.shape:
            # scikit-learn's bagged trees are given only their own columns.
            narrow, X = X, np.zeros((len(X), self.n_features_in_), X.dtype)
            X[:, drawn] = narrow
        # scikit-learn's members take arrays without a warning, even if the ensemble was fitted on named columns.
        return super()._table(X, check_input and not self._is_member)

    def _adopt(self, model: _native.Model, data: Dataset | None = None) -> Self:
        self._nodes = self._drawn_features = self._ensembles_fine_features = None
        self._is_member = self._is_in_hard_vote = False
        self.max_features_ = _native.count_features(self.max_features, model.n_features)
        return super()._adopt(model, data)


class TreeClassifier(SingleTree, Classifier):
    """A tree whose leaves hold the shares of classes."""

    __metadata_request__predict_proba: ClassVar = {"check_input": UNUSED}

    def predict_proba(self, X: TableLike, check_input: bool = True) -> Any:
        """For each row, the fraction of each class of `classes_` in its leaf."""
        return self._predict_proba(X, check_input)


@replaces(sklearn.tree.DecisionTreeClassifier)
class DecisionTreeClassifier(MultiOutputMixin, TreeClassifier):
    """A CART classifier, with the parameters and attributes of `sklearn.tree.DecisionTreeClassifier`.

    Missing values, text and categorical columns need no preprocessing. A categorical split has two sets of categories.
    """

    def __init__(
        self,
        *,
        criterion: Literal["gini", "entropy", "log_loss"] = "gini",
        splitter: Literal["best", "random"] = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: dict[Any, float] | list[dict[Any, float]] | Literal["balanced"] | None = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: ArrayLike | None = None,
        categorical_features: ArrayLike | None = None,
    ) -> None:
        self._keep_parameters(locals())


@replaces(sklearn.tree.DecisionTreeRegressor)
class DecisionTreeRegressor(MultiOutputMixin, SingleTree, Regressor):
    """A CART regressor, with the parameters and attributes of `sklearn.tree.DecisionTreeRegressor`.

    Missing values, text and categorical columns need no preprocessing. A categorical split has two sets of categories.
    """

    def __init__(
        self,
        *,
        criterion: Literal["squared_error", "absolute_error", "poisson"] = "squared_error",
        splitter: Literal["best", "random"] = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: ArrayLike | None = None,
        categorical_features: ArrayLike | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _compute_partial_dependence_recursion(self, grid: Array, target_features: Array) -> Array:
        return partial_dependence([self], grid, target_features)
