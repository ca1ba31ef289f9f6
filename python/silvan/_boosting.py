"""AdaBoost: SAMME for classes, and R2 for values."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
import sklearn.ensemble
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import accuracy_score, r2_score

from silvan._base import Seed, replaces
from silvan._data import Array, TableLike
from silvan._tasks import Classifier, Regressor
from silvan._template import TemplateEnsemble


class AdaBoost(TemplateEnsemble):
    """Trees that are grown in turn, each stressing the rows that its forerunners got wrong."""

    _algorithm = "adaboost"

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow up to `n_estimators` trees. Boosting ends at a tree that is perfect, or no better than a guess."""
        self._validate_params()
        data = self._dataset(X, y, sample_weight, self._new_tree().categorical_features)
        return self._adopt(self._grow(data), data)

    def staged_score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Iterator[float]:
        """What `score` gives after each tree."""
        score = accuracy_score if is_classifier(self) else r2_score
        return (score(y, predicted, sample_weight=sample_weight) for predicted in self.staged_predict(X))

    @property
    def estimator_weights_(self) -> Array:
        """Each tree's weight in the ensemble, and zero for the rounds that were not needed."""
        return self._for_every_round([weight for weight, _ in self._fitted_model().boosting], 0.0)

    @property
    def estimator_errors_(self) -> Array:
        """Each tree's weighted error in its round, and one for the rounds that were not needed."""
        return self._for_every_round([error for _, error in self._fitted_model().boosting], 1.0)

    def _for_every_round(self, values: list[float], filler: float) -> Array:
        return np.array(values + [filler] * (self.n_estimators - len(values)))

    def _stages(self, X: TableLike, *, margins: bool = False) -> list[Array]:
        return self._fitted_model().stages(self._table(X), margins)


@replaces(sklearn.ensemble.AdaBoostClassifier)
class AdaBoostClassifier(AdaBoost, Classifier):
    """SAMME, with the parameters and attributes of `sklearn.ensemble.AdaBoostClassifier`.

    `estimator` is any of silvan's classification trees, or one of scikit-learn's. By default it is a stump.
    """

    _usual_depth = 1

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        random_state: Seed = None,
    ) -> None:
        self._keep_parameters(locals())

    def decision_function(self, X: TableLike) -> Array:
        """Each class's margin in the weighted vote. For two classes, one number, which is positive for the second."""
        return self._decisions(self._fitted_model().margins(self._table(X)))

    def staged_decision_function(self, X: TableLike) -> Iterator[Array]:
        """What `decision_function` gives after each tree."""
        return (self._decisions(margins) for margins in self._stages(X, margins=True))

    def staged_predict(self, X: TableLike) -> Iterator[Array]:
        """What `predict` gives after each tree."""
        return (self.classes_.take(classes) for classes in self._fitted_model().stage_classes(self._table(X)))

    def staged_predict_proba(self, X: TableLike) -> Iterator[Array]:
        """What `predict_proba` gives after each tree."""
        return (shares.reshape(-1, self.n_classes_) for shares in self._stages(X))

    def _decisions(self, margins: Array) -> Array:
        margins = margins.reshape(-1, self.n_classes_)
        return margins[:, 1] - margins[:, 0] if self.n_classes_ == 2 else margins


@replaces(sklearn.ensemble.AdaBoostRegressor)
class AdaBoostRegressor(AdaBoost, Regressor):
    """AdaBoost.R2, with the parameters and attributes of `sklearn.ensemble.AdaBoostRegressor`.

    `estimator` is silvan's `DecisionTreeRegressor`, or one of scikit-learn's trees. By default its depth is 3.
    """

    _usual_depth = 3

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        loss: Literal["linear", "square", "exponential"] = "linear",
        random_state: Seed = None,
    ) -> None:
        self._keep_parameters(locals())

    def staged_predict(self, X: TableLike) -> Iterator[Array]:
        """What `predict` gives after each tree."""
        yield from self._stages(X)
