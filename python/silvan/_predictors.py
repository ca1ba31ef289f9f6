"""The private attributes through which shap and `sklearn.inspection` read scikit-learn's histogram boosters."""

import warnings
from typing import NamedTuple, NoReturn

import numpy as np

from silvan import _native
from silvan._base import Estimator
from silvan._data import Array

# shap reads these by position. They are the first fields of scikit-learn's record.
_NODE = np.dtype(
    [
        ("value", np.float64),
        ("count", np.uint32),
        ("feature_idx", np.intp),
        ("num_threshold", np.float64),
        ("missing_go_to_left", np.uint8),
        ("left", np.uint32),
        ("right", np.uint32),
        ("gain", np.float64),
        ("depth", np.uint32),
        ("is_leaf", np.uint8),
    ]
)


class Predictor(NamedTuple):
    """One tree, as a record for each node. The root is first."""

    nodes: Array


class Predictors(Estimator):
    """A booster that passes for scikit-learn's. A refusal is an `AttributeError`, which listings of attributes skip."""

    @property
    def _baseline_prediction(self) -> Array:
        return np.array([self._fitted_model().base_scores])

    @property
    def _predictors(self) -> list[list[Predictor]]:
        """The trees in lists of one for each score."""
        model = self._fitted_model()
        if names := _native.features_without_plain_thresholds(model):
            raise AttributeError(
                f"the splits on the categories or parts of dates in the columns {names} cannot be written as "
                "thresholds on those columns, so tools such as shap cannot compute with them; use the model's own "
                "shap_values or to_onnx"
            )
        if names := _native.features_in_seconds(model):
            warnings.warn(
                f"the thresholds of the columns {names} are in seconds, since 1970 in UTC for a date; a tool that "
                "computes with the trees must be given these columns as such numbers",
                stacklevel=2,
            )
        trees = [Predictor(np.array(_native.boosted_nodes(model, tree), _NODE)) for tree in range(model.n_trees)]
        scores = len(model.base_scores)
        return [trees[first : first + scores] for first in range(0, len(trees), scores)]

    @property
    def _bin_mapper(self) -> NoReturn:
        raise AttributeError("silvan's boosters keep no bins, which tools such as treelite ask for; use to_onnx")

    def _compute_partial_dependence_recursion(self, grid: Array, target_features: Array) -> Array:
        """For each score and point of the grid, the mean sum of the trees. As in scikit-learn, it lacks the base."""
        if self.is_categorical_ is not None and self.is_categorical_[target_features].any():
            raise ValueError('the partial dependence on a categorical feature needs method="brute"')
        points = np.asarray(grid, float).tolist()
        sums = _native.boosted_dependence(self._fitted_model(), np.asarray(target_features).tolist(), points)
        return sums.reshape(-1, len(points))
