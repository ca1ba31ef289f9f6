"""Survival forests and trees, with the interface of scikit-survival's."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
import sklearn.ensemble
import sklearn.tree
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from silvan import _native
from silvan._base import Seed, constraints_like
from silvan._data import Array, Dataset, TableLike, read_outcomes, read_weights
from silvan._data.outcomes import read_wanted_times
from silvan._forest import Forest, Metric
from silvan._step_function import StepFunction
from silvan._tree import SingleTree
from silvan._viewing import Reportable


class Survival(Reportable):
    """An estimator of the time until an event, where some rows are censored before theirs."""

    # Leaves keep only their own events, so there is no memory to save.
    _NOT_SETTINGS: ClassVar = Reportable._NOT_SETTINGS | {"low_memory"}
    _OUT_OF_BAG_ATTRIBUTE = "oob_prediction_"

    unique_times_: Array
    is_event_time_: Array

    def predict(self, X: TableLike) -> Array:
        """Each row's risk: its cumulative hazard, summed over the event times. The higher, the earlier its event."""
        return self._predict(X)

    def score(self, X: TableLike, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Harrell's C: the share of the comparable pairs of rows whose risks are in the order of their events."""
        (outcomes,), weights = self._answers(y, sample_weight)
        return _native.concordance(outcomes, self.predict(X), weights)

    def predict_survival_function(
        self, X: TableLike, return_array: bool = False, *, times: ArrayLike | None = None
    ) -> Array:
        """For each row, the chance that its event comes after a time: the mean of its leaves' Kaplan-Meier curves.

        The result has a step function for each row, or with `return_array`, a column for each of `unique_times_`.
        With `times`, it is an array with a column for each of those, which takes far less memory.
        """
        return self._curves(X, return_array, times, is_hazard=False)

    def predict_cumulative_hazard_function(
        self, X: TableLike, return_array: bool = False, *, times: ArrayLike | None = None
    ) -> Array:
        """Like `predict_survival_function`, for the mean of the leaves' Nelson-Aalen cumulative hazards."""
        return self._curves(X, return_array, times, is_hazard=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _predict(self, X: TableLike, check_input: bool = True) -> Array:
        return self._fitted_model().predict(self._table(X, check_input), self._n_jobs)

    def _curves(
        self, X: TableLike, return_array: bool, times: ArrayLike | None, is_hazard: bool, check_input: bool = True
    ) -> Array:
        model = self._fitted_model()
        in_seconds = _native.learnt_durations(model)
        wanted = self.unique_times_ if times is None else read_wanted_times(np.ravel(times), in_seconds)
        points = _native.survival_curves(model, self._table(X, check_input), wanted, is_hazard, self._n_jobs)
        curves = points.reshape(-1, len(wanted))
        if return_array or times is not None:
            return curves
        start = 0.0 if is_hazard else 1.0
        return np.fromiter((StepFunction(wanted, curve, start, in_seconds=in_seconds) for curve in curves), object)

    def _answers(self, y: ArrayLike | None, sample_weight: ArrayLike | None) -> tuple[list[Any], Array | None]:
        outcomes = read_outcomes(y)
        return [outcomes], read_weights(sample_weight, len(outcomes.times))

    def _adopt(self, model: _native.Model, data: Dataset | None = None) -> Self:
        self.unique_times_, self.is_event_time_ = _native.survival_times(model)
        return super()._adopt(model, data)

    def _padded(self, risks: Array) -> Array:
        """The engine's rows in the shape that a classifier's have."""
        return risks.reshape(-1, 1, 1)

    def _out_of_bag_answers(self, risks: Array, _: list[Array], data: Dataset) -> tuple[Array, Array, Array]:
        """The attribute's value, and a column each of the structured target and of the risks."""
        outcomes = data.targets[0]
        truth = np.rec.fromarrays([outcomes.events, outcomes.times], dtype=[("event", bool), ("time", float)])
        return risks, np.asarray(truth)[:, None], risks[:, None]

    @staticmethod
    def _usual_score(truth: Array, risks: Array) -> float:
        return _native.concordance(read_outcomes(truth), risks, None)


class SurvivalTree(SingleTree, Survival):
    """One tree of log-rank splits, with the parameters of `sksurv.tree.SurvivalTree`. See `RandomSurvivalForest`."""

    criterion = "logrank"
    _parameter_constraints = constraints_like(sklearn.tree.DecisionTreeRegressor, low_memory=["boolean"])

    def __init__(
        self,
        *,
        splitter: Literal["best", "random"] = "best",
        max_depth: int | None = None,
        min_samples_split: float = 6,
        min_samples_leaf: float = 3,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        low_memory: bool = False,
        categorical_features: ArrayLike | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def predict_survival_function(  # type: ignore[override]
        self, X: TableLike, check_input: bool = True, return_array: bool = False, *, times: ArrayLike | None = None
    ) -> Array:
        """The Kaplan-Meier curve of each row's leaf, in the forms that a forest gives."""
        return self._curves(X, return_array, times, False, check_input)

    def predict_cumulative_hazard_function(  # type: ignore[override]
        self, X: TableLike, check_input: bool = True, return_array: bool = False, *, times: ArrayLike | None = None
    ) -> Array:
        """The Nelson-Aalen cumulative hazard of each row's leaf, in the forms that a forest gives."""
        return self._curves(X, return_array, times, True, check_input)

    def cost_complexity_pruning_path(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Any:
        """A survival tree has none."""
        raise ValueError("survival trees cannot be pruned, because log-rank splits reduce no impurity")


class SurvivalForest(Forest, Survival):
    """A forest of survival trees."""

    _parameter_constraints = {  # noqa: RUF012
        **constraints_like(sklearn.ensemble.RandomForestRegressor, low_memory=["boolean"]),
        "n_estimators": sklearn.ensemble.RandomForestRegressor._parameter_constraints["n_estimators"],
    }

    @property
    def estimator(self) -> SingleTree:
        """A tree of the members' kind, before `estimator_params` are passed on to it."""
        return SurvivalTree(splitter="random" if self._algorithm == "extra-trees" else "best")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags


class RandomSurvivalForest(SurvivalForest):
    """A random survival forest, which takes missing values, text and categories as they come.

    It has the parameters and methods of `sksurv.ensemble.RandomSurvivalForest`, and those below. `y` is that package's
    structured array, or a table of two columns: first whether each row had its event, and then its time.
    `n_jobs=None` uses every core. `low_memory` changes nothing: the curves take little room, and are always kept.

    Parameters
    ----------
    categorical_features : array-like or None, default=None
        Columns of numbers that are to be read as categories.
    max_bins : int or None, default=256
        The most bins that a large node divides a feature into. `None` tries every threshold.

    Attributes
    ----------
    unique_times_ : ndarray
        The distinct times of the training rows, rising.
    is_event_time_ : ndarray
        Whether some training row had its event at each of those.
    oob_score_ : float
        With `oob_score=True`, Harrell's C of `oob_prediction_`, the training rows' out-of-bag risks.
    """

    _algorithm = "forest"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 6,
        min_samples_leaf: float = 3,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_samples: float | None = None,
        low_memory: bool = False,
        categorical_features: ArrayLike | None = None,
        max_bins: int | None = 256,
    ) -> None:
        self._keep_parameters(locals())


class ExtraSurvivalTrees(SurvivalForest):
    """Like `RandomSurvivalForest`, with one random cut for each feature, as in `sksurv.ensemble.ExtraSurvivalTrees`."""

    _algorithm = "extra-trees"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 6,
        min_samples_leaf: float = 3,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_samples: float | None = None,
        low_memory: bool = False,
        categorical_features: ArrayLike | None = None,
    ) -> None:
        self._keep_parameters(locals())
