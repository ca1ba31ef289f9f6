"""Random forests and extremely randomised trees."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import sklearn.ensemble
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.base import MultiOutputMixin, is_classifier

from silvan._base import Seed, replaces
from silvan._data import Array, Dataset, TableLike
from silvan._dependence import partial_dependence
from silvan._ensemble import BaggedEnsemble
from silvan._explaining import QuantileRegressor
from silvan._paths import find_leaves, find_paths
from silvan._tasks import Classifier
from silvan._tree import DecisionTreeClassifier, DecisionTreeRegressor, SingleTree

Metric: TypeAlias = Callable[[Array, Array], float]
ClassWeight: TypeAlias = (
    dict[Any, float] | list[dict[Any, float]] | Literal["balanced", "balanced_subsample", "balanced_draws"] | None
)


class Forest(MultiOutputMixin, BaggedEnsemble):
    """An ensemble that holds its trees' parameters itself."""

    def apply(self, X: TableLike) -> Array:
        """For each row and tree, the index of the leaf that the row ends in."""
        return find_leaves(self, X)

    def decision_path(self, X: TableLike) -> tuple[csr_matrix, Array]:
        """An indicator matrix of the nodes that each row passes, and the column at which each tree's nodes begin."""
        return find_paths(self, X)

    @property
    def estimator(self) -> SingleTree:
        """The template for the forest's trees, before `estimator_params` are passed on to it."""
        kind = DecisionTreeClassifier if is_classifier(self) else DecisionTreeRegressor
        return kind(splitter="random" if self._algorithm == "extra-trees" else "best")

    @property
    def estimator_params(self) -> tuple[str, ...]:
        """The names of the parameters that the trees share with the forest."""
        return tuple(name for name in self.estimator.get_params() if name not in ("class_weight", "splitter"))

    def _new_tree(self) -> SingleTree:
        tree: SingleTree = self.estimator.set_params(**{name: getattr(self, name) for name in self.estimator_params})
        return tree

    def _settings(self, data: Dataset) -> dict[str, Any]:
        if self.max_samples is not None and not self.bootstrap:
            raise ValueError("max_samples needs bootstrap=True")
        return super()._settings(data)


@replaces(sklearn.ensemble.RandomForestClassifier)
class RandomForestClassifier(Forest, Classifier):
    """A random forest classifier. Missing values, text and categorical columns need no preprocessing.

    It has the parameters and attributes of `sklearn.ensemble.RandomForestClassifier`, and those below.
    `n_jobs=None` uses every core, and `n_estimators="auto"` adds trees until more would hardly lower the out-of-bag
    loss.

    Parameters
    ----------
    max_bins : int or None, default=256
        The maximum number of bins per feature when a large node searches for a split. `None` tries every threshold.
    vote : {"soft", "hard"}, default="soft"
        "soft" averages the trees' probabilities. "hard" gives the fraction of trees that predict each class.
    feature_sampling : {"node", "tree"}, default="node"
        Whether the `max_features` features are sampled at each node, or once per tree.
    threshold : float, "auto" or None, default=None
        For two classes, `pos_label` is predicted if its probability is at least this. "auto" chooses the best
        threshold by out-of-bag balanced accuracy. The result is in `threshold_`.
    pos_label : label or None, default=None
        The positive class, to which `threshold` applies. By default the larger number, `True`, or the rarer string.
    tune : bool, default=False
        Whether to use the out-of-bag rows to choose how far to prune the trees, and how much to shrink or stretch their
        predictions around the training average. It needs a bootstrap, at least 50 trees and at least 100 rows. The
        result is in `tuning_`.
    """

    _algorithm = "forest"

    def __init__(
        self,
        n_estimators: int | Literal["auto"] = 100,
        *,
        criterion: Literal["gini", "entropy", "log_loss"] = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: ClassWeight = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike | None = None,
        categorical_features: ArrayLike | None = None,
        max_bins: int | None = 256,
        vote: Literal["soft", "hard"] = "soft",
        feature_sampling: Literal["node", "tree"] = "node",
        threshold: float | Literal["auto"] | None = None,
        pos_label: float | str | None = None,
        tune: bool = False,
    ) -> None:
        self._keep_parameters(locals())


@replaces(sklearn.ensemble.RandomForestRegressor)
class RandomForestRegressor(Forest, QuantileRegressor):
    """A random forest regressor. Missing values, text and categorical columns need no preprocessing.

    It has the parameters and attributes of `sklearn.ensemble.RandomForestRegressor`, and those below.
    `n_jobs=None` uses every core, and `n_estimators="auto"` adds trees until more would hardly lower the out-of-bag
    loss.

    Parameters
    ----------
    max_bins : int or None, default=256
        The maximum number of bins per feature when a large node searches for a split. `None` tries every threshold.
    feature_sampling : {"node", "tree"}, default="node"
        Whether the `max_features` features are sampled at each node, or once per tree.
    quantiles : bool, default=False
        Whether to store what `predict_quantiles` and `predict_interval` need.
    tune : bool, default=False
        Whether to use the out-of-bag rows to choose how far to prune the trees, and how much to shrink or stretch their
        predictions around the training average. It needs a bootstrap, at least 50 trees and at least 100 rows. The
        result is in `tuning_`.
    """

    _algorithm = "forest"

    def __init__(
        self,
        n_estimators: int | Literal["auto"] = 100,
        *,
        criterion: Literal["squared_error", "absolute_error", "poisson"] = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike | None = None,
        categorical_features: ArrayLike | None = None,
        max_bins: int | None = 256,
        feature_sampling: Literal["node", "tree"] = "node",
        quantiles: bool = False,
        tune: bool = False,
    ) -> None:
        self._keep_parameters(locals())

    def _compute_partial_dependence_recursion(self, grid: Array, target_features: Array) -> Array:
        return partial_dependence(self.estimators_, grid, target_features)


@replaces(sklearn.ensemble.ExtraTreesClassifier)
class ExtraTreesClassifier(Forest, Classifier):
    """An extra-trees classifier. Missing values, text and categorical columns need no preprocessing.

    It has the parameters and attributes of `sklearn.ensemble.ExtraTreesClassifier`, and those below.
    `n_jobs=None` uses every core, and `n_estimators="auto"` adds trees until more would hardly lower the out-of-bag
    loss.

    Parameters
    ----------
    vote : {"soft", "hard"}, default="soft"
        "soft" averages the trees' probabilities. "hard" gives the fraction of trees that predict each class.
    feature_sampling : {"node", "tree"}, default="node"
        Whether the `max_features` features are sampled at each node, or once per tree.
    threshold : float, "auto" or None, default=None
        For two classes, `pos_label` is predicted if its probability is at least this. "auto" chooses the best
        threshold by out-of-bag balanced accuracy. The result is in `threshold_`.
    pos_label : label or None, default=None
        The positive class, to which `threshold` applies. By default the larger number, `True`, or the rarer string.
    tune : bool, default=False
        Whether to use the out-of-bag rows to choose how far to prune the trees, and how much to shrink or stretch their
        predictions around the training average. It needs a bootstrap, at least 50 trees and at least 100 rows. The
        result is in `tuning_`.
    """

    _algorithm = "extra-trees"

    def __init__(
        self,
        n_estimators: int | Literal["auto"] = 100,
        *,
        criterion: Literal["gini", "entropy", "log_loss"] = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: ClassWeight = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike | None = None,
        categorical_features: ArrayLike | None = None,
        vote: Literal["soft", "hard"] = "soft",
        feature_sampling: Literal["node", "tree"] = "node",
        threshold: float | Literal["auto"] | None = None,
        pos_label: float | str | None = None,
        tune: bool = False,
    ) -> None:
        self._keep_parameters(locals())


@replaces(sklearn.ensemble.ExtraTreesRegressor)
class ExtraTreesRegressor(Forest, QuantileRegressor):
    """An extra-trees regressor. Missing values, text and categorical columns need no preprocessing.

    It has the parameters and attributes of `sklearn.ensemble.ExtraTreesRegressor`, and those below.
    `n_jobs=None` uses every core, and `n_estimators="auto"` adds trees until more would hardly lower the out-of-bag
    loss.

    Parameters
    ----------
    feature_sampling : {"node", "tree"}, default="node"
        Whether the `max_features` features are sampled at each node, or once per tree.
    quantiles : bool, default=False
        Whether to store what `predict_quantiles` and `predict_interval` need.
    tune : bool, default=False
        Whether to use the out-of-bag rows to choose how far to prune the trees, and how much to shrink or stretch their
        predictions around the training average. It needs a bootstrap, at least 50 trees and at least 100 rows. The
        result is in `tuning_`.
    """

    _algorithm = "extra-trees"

    def __init__(
        self,
        n_estimators: int | Literal["auto"] = 100,
        *,
        criterion: Literal["squared_error", "absolute_error", "poisson"] = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike | None = None,
        categorical_features: ArrayLike | None = None,
        feature_sampling: Literal["node", "tree"] = "node",
        quantiles: bool = False,
        tune: bool = False,
    ) -> None:
        self._keep_parameters(locals())
