"""Bagging of any of the trees."""

from numbers import Integral
from typing import Any, Literal

import sklearn.ensemble
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.tree import BaseDecisionTree
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

from silvan import _native
from silvan._base import Seed, replaces
from silvan._data import Array, Dataset
from silvan._ensemble import BaggedEnsemble
from silvan._explaining import QuantileRegressor
from silvan._tasks import Classifier
from silvan._template import TemplateEnsemble
from silvan._tree import SingleTree


class Bagging(TemplateEnsemble, BaggedEnsemble):
    """Trees that each draw their own rows, and their own features."""

    _algorithm = "bagging"

    @property
    def estimators_features_(self) -> list[Array]:
        """For each tree, the features sampled for it, sorted and without repeats."""
        return self._tree_features()

    def get_metadata_routing(self) -> MetadataRequest:
        """The metadata that it asks for. As in scikit-learn, `estimator` may ask for `sample_weight` in its place."""
        requests = super().get_metadata_routing()
        # Any other estimator is refused by `fit`.
        is_tree = isinstance(self.estimator, SingleTree | BaseDecisionTree)
        of_tree = get_routing_for_object(self.estimator).fit.requests if is_tree else {}
        if requests.fit.requests.get("sample_weight") is None and of_tree.get("sample_weight") is not None:
            requests.fit.add_request(param="sample_weight", alias=of_tree["sample_weight"])
            # scikit-learn's bagging routes nothing to `score`.
            if requests.score.requests.get("sample_weight") is None:
                requests.score.add_request(param="sample_weight", alias=False)
        return requests

    def _combine(self, of_tree: dict[str, Any], own: dict[str, Any], data: Dataset) -> dict[str, Any]:
        per_tree, replace = own.pop("max_features"), own.pop("bootstrap_features")
        if isinstance(per_tree, Integral) and int(per_tree) > data.width:
            raise ValueError(f"max_features must be at most the {data.width} features of X")
        if replace or _native.count_features(per_tree, data.width) < data.width:
            own["feature_sampling"] = (per_tree, replace)
        return super()._combine(of_tree, own, data)

    def _new_members(self, models: list[_native.Model]) -> list[SingleTree]:
        return self._with_drawn_features(super()._new_members(models))


@replaces(sklearn.ensemble.BaggingClassifier)
class BaggingClassifier(Bagging, Classifier):
    """Bagged classification trees, with the parameters and attributes of `sklearn.ensemble.BaggingClassifier`.

    `estimator` is any of silvan's classification trees, or one of scikit-learn's. The added parameters are as in
    `RandomForestClassifier`, and `n_jobs=None` uses every core.
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        n_estimators: int | Literal["auto"] = 10,
        *,
        max_samples: float | None = None,
        max_features: float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        max_bins: int | None = 256,
        vote: Literal["soft", "hard"] = "soft",
        threshold: float | Literal["auto"] | None = None,
        pos_label: float | str | None = None,
        tune: bool = False,
    ) -> None:
        self._keep_parameters(locals())


@replaces(sklearn.ensemble.BaggingRegressor)
class BaggingRegressor(MultiOutputMixin, Bagging, QuantileRegressor):
    """Bagged regression trees, with the parameters and attributes of `sklearn.ensemble.BaggingRegressor`.

    `estimator` is silvan's `DecisionTreeRegressor`, or one of scikit-learn's trees. The added parameters are as in
    `RandomForestRegressor`, and `n_jobs=None` uses every core.
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        n_estimators: int | Literal["auto"] = 10,
        *,
        max_samples: float | None = None,
        max_features: float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        max_bins: int | None = 256,
        quantiles: bool = False,
        tune: bool = False,
    ) -> None:
        self._keep_parameters(locals())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # As in scikit-learn, which takes several outputs here too.
        tags.target_tags.multi_output = False
        return tags
