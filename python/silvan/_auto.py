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

        With `groups`, a label for each row, they are judged on groups that they did not learn from. With `times`, a
        date or a number for each row, they are judged on the latest rows.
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
    """The classifier with the least log loss out of sample, among tuned forests and boosters. It needs no settings.

    `ranking_` holds what was tried, `cv_scores_` the scores out of sample, and `best_estimator_` the winner.

    Parameters
    ----------
    class_weight : dict, "balanced" or None, default=None
        A factor on the weight of each class's rows.
    threshold : float, "auto" or None, default=None
        For two classes, the probability from which `pos_label` is predicted. "auto" takes the one with the best
        balanced accuracy out of sample. `threshold_` holds the result.
    pos_label : label or None, default=None
        The class that `threshold` is for: by default the greater number, `True`, or the rarer text.
    monotonic_cst : array-like, dict or None, default=None
        For two classes: 1, -1 or 0 for each feature, or by name, if the second class's probability may only rise with
        it, only fall, or do either.
    categorical_features : array-like or None, default=None
        Names, positions or a mask of columns that are categories whatever they hold.
    n_jobs : int or None, default=None
        The number of threads. `None` is every core.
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
    """The regressor with the least loss out of sample, among tuned forests and boosters. It needs no settings.

    `ranking_` holds what was tried, `cv_scores_` the scores out of sample, and `best_estimator_` the winner.

    Parameters
    ----------
    loss : {"squared_error", "absolute_error", "quantile", "poisson", "gamma"}, default="squared_error"
        What the boosters minimise, and what the candidates are ranked by.
    quantile : float or None, default=None
        The share of targets that should lie below the prediction, with `loss="quantile"`.
    quantiles : bool, default=False
        Whether a forest that wins keeps what `predict_quantiles` and `predict_interval` need. A booster always does.
    monotonic_cst : array-like, dict or None, default=None
        1, -1 or 0 for each feature, or by name, if the prediction may only rise with it, only fall, or do either.
    categorical_features : array-like or None, default=None
        Names, positions or a mask of columns that are categories whatever they hold.
    n_jobs : int or None, default=None
        The number of threads. `None` is every core.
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
