"""The best of a tuned forest and a few boosters, chosen by their scores out of sample."""

from typing import Any, ClassVar, Literal, Self

import sklearn.ensemble
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from silvan._base import Seed, constraints_like
from silvan._constraints import monotonic_signs
from silvan._data import Dataset, TableLike
from silvan._ensemble import progress_report
from silvan._explaining import QuantileRegressor
from silvan._gradient_boosting import REGRESSION_LOSSES, RegressionLoss, without_unused_quantile
from silvan._selecting import Selecting, with_groups_and_times
from silvan._tasks import Classifier


class Auto(Selecting):
    """An estimator whose kind of model is known only after the fit."""

    _algorithm = "auto"

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Try the candidates, and keep the best.

        With `groups`, a label for each row, they are validated on groups that they were not trained on. With `times`, a
        date or a number for each row, they are validated on the latest rows.
        """
        self._validate_params()
        data = with_groups_and_times(self._dataset(X, y, sample_weight, self.categorical_features), groups, times)
        report = progress_report(type(self).__name__, "steps") if self.verbose else None
        return self._adopt(self._grow(data, report=report), data)

    @property
    def best_estimator_(self) -> Any:
        """The same fitted model as a forest or a booster, with the methods of that class."""
        from silvan._loading import estimator_of_algorithm

        best = estimator_of_algorithm(self._fitted_model()).set_params(n_jobs=self.n_jobs)
        if is_classifier(self):
            # A model spells its labels, and so forgets their exact type.
            best._set_classes([self.classes_])
        return best

    def to_sklearn(self) -> Any:
        """`best_estimator_.to_sklearn()`, which works only if a forest won."""
        return self.best_estimator_.to_sklearn()

    def _settings(self, data: Dataset) -> dict[str, Any]:
        settings = without_unused_quantile(super()._settings(data))
        return {**settings, "monotonic_cst": monotonic_signs(self.monotonic_cst, data.table[1])}


class AutoClassifier(Auto, Classifier):
    """Tries tuned forests and gradient boosting, and keeps the classifier with the lowest validation log loss.

    It needs no settings. `ranking_` lists the candidates, `cv_scores_` has the validation scores, and `best_estimator_`
    is the winner.

    Parameters
    ----------
    class_weight : dict, "balanced" or None, default=None
        Multiplies the weight of each class's rows.
    threshold : float, "auto" or None, default=None
        For two classes, `pos_label` is predicted if its probability is at least this. "auto" chooses the best
        threshold by balanced accuracy on the validation rows. The result is in `threshold_`.
    pos_label : label or None, default=None
        The positive class, to which `threshold` applies. By default the larger number, `True`, or the rarer string.
    monotonic_cst : array-like, dict or None, default=None
        For two classes, a constraint on the second class's probability for each feature, by position or by name: 1 for
        increasing, -1 for decreasing, and 0 for none.
    categorical_features : array-like or None, default=None
        Names, positions or a mask of columns to treat as categorical, even if they contain numbers.
    n_jobs : int or None, default=None
        The number of threads. `None` uses all cores.
    random_state : int, RandomState or None, default=None
        The seed of the folds and of the trees.
    verbose : int, default=0
        Whether to print the progress to standard error.
    """

    _parameter_constraints: ClassVar = constraints_like(sklearn.ensemble.HistGradientBoostingClassifier)

    def __init__(
        self,
        *,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        threshold: float | Literal["auto"] | None = None,
        pos_label: float | str | None = None,
        monotonic_cst: ArrayLike | dict[str, int] | None = None,
        categorical_features: ArrayLike | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self._keep_parameters(locals())


class AutoRegressor(Auto, QuantileRegressor):
    """Tries tuned forests and gradient boosting, and keeps the regressor with the lowest validation loss.

    It needs no settings. `ranking_` lists the candidates, `cv_scores_` has the validation scores, and `best_estimator_`
    is the winner.

    Parameters
    ----------
    loss : {"squared_error", "absolute_error", "quantile", "poisson", "gamma"}, default="squared_error"
        What the boosters minimise, and what the candidates are ranked by.
    quantile : float or None, default=None
        The quantile to predict, with `loss="quantile"`.
    quantiles : bool, default=False
        Whether a winning forest stores what `predict_quantiles` and `predict_interval` need. Boosting always does.
    monotonic_cst : array-like, dict or None, default=None
        A constraint for each feature, by position or by name: 1 for increasing, -1 for decreasing, and 0 for none.
    categorical_features : array-like or None, default=None
        Names, positions or a mask of columns to treat as categorical, even if they contain numbers.
    n_jobs : int or None, default=None
        The number of threads. `None` uses all cores.
    random_state : int, RandomState or None, default=None
        The seed of the folds and of the trees.
    verbose : int, default=0
        Whether to print the progress to standard error.
    """

    _parameter_constraints: ClassVar = constraints_like(
        sklearn.ensemble.HistGradientBoostingRegressor, loss=REGRESSION_LOSSES
    )

    def __init__(
        self,
        *,
        loss: RegressionLoss = "squared_error",
        quantile: float | None = None,
        quantiles: bool = False,
        monotonic_cst: ArrayLike | dict[str, int] | None = None,
        categorical_features: ArrayLike | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self._keep_parameters(locals())
