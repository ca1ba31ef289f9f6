"""What a model relies on, and how sure it is."""

from operator import index

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from silvan import _native
from silvan._base import Estimator
from silvan._data import Array, TableLike
from silvan._tasks import Regressor


class Explainable(Estimator):
    """Any estimator, asked how its prediction depends on one feature."""

    def partial_dependence(self, X: TableLike, feature: int | str, points: int = 20) -> tuple[Array, Array]:
        """Up to `points` values of a feature, and the mean prediction when every row of `X` is given each.

        Numbers rise, and levels come as text, the commonest first. The means have a column for each class or output,
        unless there is just one value to predict.
        """
        model, names = self._fitted_model(), list(getattr(self, "feature_names_in_", []))
        if isinstance(feature, str) and feature not in names:
            raise ValueError(f"the model has no feature named {feature!r}")
        position = names.index(feature) if isinstance(feature, str) else index(feature)
        if position < 0 or points < 0:
            raise ValueError("feature and points must not be negative")
        grid, levels, means = _native.partial_dependence(model, self._table(X), position, points, self._n_jobs)
        values = grid if levels is None else np.array(levels, dtype=object)[grid.astype(np.intp)]
        return values, means.reshape(len(grid), *self._answer_shape())

    def _answer_shape(self) -> tuple[int, ...]:
        if is_classifier(self):
            return (int(np.sum(self.n_classes_)),)
        return () if self.n_outputs_ == 1 else (self.n_outputs_,)


class Averaging(Explainable):
    """One tree, or the mean of several, which is what SHAP values need."""

    def shap_values(self, X: TableLike) -> Array:
        """How much each feature moves each row's prediction, or its probabilities, away from `expected_value_`.

        These are exact path-dependent values, in the shap package's shapes: rows by features, and then by classes or
        outputs where there are several. The features are in the order of training.
        """
        values = _native.shap_values(self._fitted_model(), self._table(X), self._n_jobs)
        return values.reshape(-1, self.n_features_in_, *self._answer_shape())

    @property
    def expected_value_(self) -> float | Array:
        """The mean prediction over the trees' training rows: a number, or one for each class or output."""
        values = _native.expected_value(self._fitted_model(), self._n_jobs)
        return values if self._answer_shape() else float(values[0])


class QuantileRegressor(Regressor):
    """An ensemble that keeps its leaves' targets if it is fitted with `quantiles=True`."""

    def predict_quantiles(self, X: TableLike, q: ArrayLike) -> Array:
        """For each row, the quantiles `q` of the training targets in the leaves that it reaches: rows by quantiles."""
        shares = np.asarray(q, dtype=float).ravel().tolist()
        found = _native.predict_quantiles(self._quantile_model(), self._table(X), shares, self._n_jobs)
        return found.reshape(-1, len(shares))

    def predict_interval(self, X: TableLike, coverage: float = 0.9) -> Array:
        """For each row, the two ends of an interval that holds the target of a share `coverage` of new rows.

        It is calibrated on the out-of-bag rows, so it needs `bootstrap=True`.
        """
        return _native.predict_interval(self._quantile_model(), self._table(X), coverage, self._n_jobs).reshape(-1, 2)

    def _quantile_model(self) -> _native.Model:
        model = self._fitted_model()
        if not model.has_quantiles:
            raise ValueError("quantiles and intervals need a model that was fitted with quantiles=True")
        return model
