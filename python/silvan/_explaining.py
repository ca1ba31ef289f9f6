"""What a model relies on, and how sure it is."""

from collections.abc import Sequence
from operator import index
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from silvan import _native
from silvan._base import Estimator
from silvan._data import Array, TableLike
from silvan._shap import explanation
from silvan._tasks import Regressor


class Explainable(Estimator):
    """Any estimator, asked how its prediction depends on one feature or two."""

    def partial_dependence(
        self, X: TableLike, feature: int | str | Sequence[int | str], points: int = 20
    ) -> tuple[Any, Array]:
        """A grid of up to `points` values of a feature, and the mean prediction over `X` at each value.

        A numeric grid is in ascending order. Categories are strings, the most common first. The means have a column for
        each class or output, unless there is just one value to predict. Two features, as in `("age", "income")`, give
        a tuple of two grids, and `means[i, j]` is for value `i` of the first and value `j` of the second.
        """
        is_single = isinstance(feature, str) or np.ndim(feature) == 0
        features: Any = [feature] if is_single else feature
        positions = [self._position(one) for one in features]
        if min([points, *positions]) < 0:
            raise ValueError("feature and points must not be negative")
        grids, means = _native.partial_dependence(self._fitted_model(), self._table(X), positions, points, self._n_jobs)
        values = [grid if levels is None else np.array(levels, object)[grid.astype(np.intp)] for grid, levels in grids]
        return values[0] if is_single else tuple(values), means.reshape(*map(len, values), *self._answer_shape())

    def _position(self, feature: int | str) -> int:
        self._fitted_model()
        names = list(getattr(self, "feature_names_in_", []))
        if isinstance(feature, str) and feature not in names:
            raise ValueError(f"the model has no feature named {feature!r}")
        return names.index(feature) if isinstance(feature, str) else index(feature)

    def _answer_shape(self) -> tuple[int, ...]:
        if is_classifier(self):
            return (int(np.sum(self.n_classes_)),)
        return () if self.n_outputs_ == 1 else (self.n_outputs_,)


class Additive(Explainable):
    """One tree, or a mean or a sum of several, which is what SHAP values need."""

    def shap_values(self, X: TableLike) -> Array:
        """How much each feature moves each row's `shap_output_` away from `expected_value_`.

        These are exact path-dependent values, in the shap package's shapes: rows by features, and then by classes or
        outputs where there are several. The features are in the order of training. For gradient boosting they explain
        the raw scores, such as log-odds; with two classes there is only one such score.
        """
        values = _native.shap_values(self._fitted_model(), self._table(X), self._n_jobs)
        return values.reshape(-1, self.n_features_in_, *self._shap_shape())

    def explain(self, X: TableLike, *, label: Any = None) -> Any:
        """`shap_values` as a `shap.Explanation`, with the features' names and values, for the shap package's plots.

        A classifier explains the class `label`. By default that is the positive one of two classes, and among more,
        the class that is predicted for each row. Several targets give a third axis, which `output_names` describes.
        """
        return explanation(self, X, label)

    @property
    def shap_output_(self) -> str:
        """What SHAP values add up to: "value", "probability", "log_mean", "log_odds", "score" or "path_length"."""
        return _native.shap_output(self._fitted_model())

    @property
    def expected_value_(self) -> float | Array:
        """The mean `shap_output_` over the trees' training rows: a number, or one for each class or output."""
        values = _native.expected_value(self._fitted_model(), self._n_jobs)
        return values if self._shap_shape() else float(values[0])

    def _shap_shape(self) -> tuple[int, ...]:
        return () if len(self._fitted_model().base_scores) == 1 else self._answer_shape()


class OutOfBagImportance(Estimator):
    """An ensemble in which each training row is unknown to some trees: those of other bags, or of its own fold."""

    def oob_importance(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, return_se: bool = False
    ) -> Array | tuple[Array, Array]:
        """Permutation importance: how much shuffling each feature raises the out-of-bag Brier score or squared error.

        For survival, it is how much the whole forest's out-of-bag Harrell's C falls. `X` and `y` must be the training
        rows. With `return_se`, the standard errors over the trees are returned too.
        """
        model, data = self._fitted_model(), self._fitted_dataset(X, y, sample_weight)
        means, errors = _native.oob_importance(model, data, self._n_jobs)
        return (means, errors) if return_se else means


class QuantileRegressor(Regressor):
    """A forest that was fitted with `quantiles=True`, or a booster that held rows out, knows how targets spread."""

    # Only a caller gives these, so metadata routing passes them on without being asked to.
    __metadata_request__predict: ClassVar = {"interval": True, "quantiles": True}

    def predict(self, X: TableLike, *, interval: float | None = None, quantiles: ArrayLike | None = None) -> Array:
        """The predicted value of each row, with a column for each output if there are several.

        With `interval`, a coverage such as 0.9, the result is that of `predict_interval` instead, and with `quantiles`
        that of `predict_quantiles`. A `Pipeline` passes both on.
        """
        if interval is not None and quantiles is not None:
            raise ValueError("predict gives an interval or quantiles, not both; call it once for each")
        if interval is not None:
            return self.predict_interval(X, interval)
        return self._predict(X) if quantiles is None else self.predict_quantiles(X, quantiles)

    def predict_quantiles(self, X: TableLike, q: ArrayLike) -> Array:
        """For each row, the quantiles `q` of its target: rows by quantiles.

        A forest takes them from the training targets in the row's leaves, and a booster from its held-out errors.
        """
        shares = np.asarray(q, dtype=float).ravel().tolist()
        found = _native.predict_quantiles(self._quantile_model(), self._table(X), shares, self._n_jobs)
        return found.reshape(-1, len(shares))

    def predict_interval(self, X: TableLike, coverage: float = 0.9) -> Array:
        """For each row, the lower and upper end of a prediction interval that covers a fraction `coverage` of new rows.

        It is calibrated on out-of-bag or validation rows. So a forest needs `bootstrap=True`, and a booster `tune=True`
        or early stopping on the validation loss.
        """
        return _native.predict_interval(self._quantile_model(), self._table(X), coverage, self._n_jobs).reshape(-1, 2)

    def _quantile_model(self) -> _native.Model:
        model = self._fitted_model()
        if model.has_quantiles:
            return model
        if model.base_scores:
            raise ValueError(
                "a booster's quantiles and intervals need held-out rows: fit it on enough rows with tune=True, or with "
                'early_stopping=True, scoring="loss" and validation rows'
            )
        raise ValueError("quantiles and intervals need a model that was fitted with quantiles=True")
