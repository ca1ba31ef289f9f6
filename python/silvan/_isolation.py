"""Isolation forests."""

import warnings
from numbers import Integral
from typing import Any, Literal, NoReturn, Self

import numpy as np
import sklearn.ensemble
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from silvan import _native
from silvan._base import Seed, replaces
from silvan._data import Array, Dataset, TableLike, read_weights
from silvan._ensemble import SamplingEnsemble, progress_report
from silvan._explaining import Additive
from silvan._tree import DecisionTreeRegressor, SingleTree
from silvan._viewing import Monitored


@replaces(sklearn.ensemble.IsolationForest)
class IsolationForest(OutlierMixin, SamplingEnsemble, Additive, Monitored):
    """Finds strange rows, with the parameters and attributes of `sklearn.ensemble.IsolationForest`.

    Missing values, text, categories and dates need no preparation. A rare or unseen category looks strange, and so does
    a missing value where few rows have one. `n_jobs=None` uses every core.

    `shap_values` explain `path_lengths`, so a negative one makes a row stranger. Each of the `estimators_` predicts
    its own path length.
    """

    _algorithm = "isolation"
    # scikit-learn's class inherits these from its bagging.
    estimator = None
    estimator_params = ()
    bootstrap_features = oob_score = False

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: float | Literal["auto"] = "auto",
        contamination: float | Literal["auto"] = "auto",
        max_features: float = 1.0,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        categorical_features: ArrayLike | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def fit(self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees. `y` is ignored. A row's weight is its chance of being drawn."""
        self._validate_params()
        start = self._warm_start()
        if start is None:
            data = self._dataset(X, None, None, self.categorical_features)
        else:
            data = self._fitted_dataset(X, None, None)
        data = data._replace(weights=read_weights(sample_weight, data.rows))
        return self._adopt(self._grow(data, start, progress_report(type(self).__name__) if self.verbose else None))

    def score_samples(self, X: TableLike) -> Array:
        """The negative of each row's score in Liu, Ting and Zhou's paper: from -1 to 0, and lower is stranger."""
        scores = self._fitted_model().predict(self._table(X), self._n_jobs)
        return np.negative(scores, out=scores)

    def decision_function(self, X: TableLike) -> Array:
        """`score_samples` less `offset_`, which is negative for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: TableLike) -> Array:
        """For each row, -1 if it is an outlier and otherwise 1."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def path_lengths(self, X: TableLike) -> Array:
        """The mean number of splits that isolate each row, which `expected_value_` and its SHAP values add up to."""
        return _native.path_lengths(self._fitted_model(), self._table(X), self._n_jobs)

    def to_sklearn(self) -> NoReturn:
        """Refuses, since scikit-learn would give these trees other scores."""
        raise ValueError(
            "scikit-learn takes an isolation tree's path lengths from the depths of its leaves, and silvan's differ "
            "from those where there are categories or missing values; use to_onnx"
        )

    @property
    def offset_(self) -> float:
        """Rows whose `score_samples` is lower are outliers: -0.5, unless `contamination` or an assignment moves it."""
        return -_native.isolation(self._fitted_model())[1]

    @offset_.setter
    def offset_(self, offset: float) -> None:
        self._model = _native.with_outlier_threshold(self._fitted_model(), -offset)

    @property
    def max_samples_(self) -> int:
        """The rows that each tree drew."""
        return _native.isolation(self._fitted_model())[0]

    @property
    def estimators_features_(self) -> list[Array]:
        """For each tree, the features that it drew, rising."""
        return self._tree_features()

    @property
    def feature_importances_(self) -> NoReturn:
        """There are none, as in scikit-learn."""
        self._fitted_model()
        raise AttributeError("an isolation forest has no feature_importances_, because it splits at random")

    def _answers(self, y: ArrayLike | None, sample_weight: ArrayLike | None) -> tuple[list[Any], Array | None]:
        return [], None

    def _settings(self, data: Dataset) -> dict[str, Any]:
        settings = super()._settings(data)
        if isinstance(self.max_features, Integral) and not 1 <= int(self.max_features) <= data.width:
            raise ValueError(f"max_features must be from 1 to the {data.width} features of X")
        if isinstance(self.max_samples, Integral) and int(self.max_samples) > data.rows:
            message = f"max_samples ({self.max_samples}) is greater than the total number of samples ({data.rows})"
            warnings.warn(f"{message}, so each tree draws {data.rows}", stacklevel=5)
        return {name: value for name, value in settings.items() if not (isinstance(value, str) and value == "auto")}

    def _new_members(self, models: list[_native.Model]) -> list[SingleTree]:
        return self._with_drawn_features(super()._new_members(models))

    def _new_tree(self) -> DecisionTreeRegressor:
        return DecisionTreeRegressor(splitter="random", max_features=1)
