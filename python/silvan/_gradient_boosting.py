"""Histogram gradient boosting."""

import copy
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Literal, NoReturn, Self, TypeAlias

import numpy as np
import sklearn.ensemble
from numpy.typing import ArrayLike
from sklearn.utils._param_validation import StrOptions

from silvan import _native
from silvan._base import Seed, replaces
from silvan._constraints import interaction_groups, monotonic_signs
from silvan._data import Array, Dataset, Table, TableLike, declared_positions, is_ready
from silvan._early_stopping import Rows, ScoredFit, fit_by_scorer
from silvan._ensemble import progress_report
from silvan._explaining import QuantileRegressor
from silvan._predictors import Predictors
from silvan._selecting import Selecting, with_groups_and_times
from silvan._tasks import Classifier

RegressionLoss: TypeAlias = Literal["squared_error", "absolute_error", "quantile", "poisson", "gamma"]
Interactions: TypeAlias = Literal["pairwise", "no_interactions"] | Sequence[Any] | None

REGRESSION_LOSSES = [StrOptions({"squared_error", "absolute_error", "quantile", "poisson", "gamma"})]
_BINS = sklearn.ensemble.HistGradientBoostingRegressor._parameter_constraints["max_bins"]

_TUNED = (
    "learning_rate",
    "max_iter",
    "max_leaf_nodes",
    "max_depth",
    "min_samples_leaf",
    "l2_regularization",
    "max_features",
    "max_bins",
    "subsample",
)
_OF_EARLY_STOPPING = ("early_stopping", "scoring", "validation_fraction", "n_iter_no_change", "tol")
_SEEDS = ("random_state", "drawn_seed")
# `early_stopping="auto"` is on for more rows than this.
FEW_ROWS = 10_000


class HistGradientBoosting(Selecting, Predictors):
    """A sum of small trees, each of which corrects those before it."""

    _algorithm = "boosting"
    _NOT_SETTINGS: ClassVar = Selecting._NOT_SETTINGS | set(_OF_EARLY_STOPPING)

    # While a scorer decides when to stop, the tables that it is given, each beside what was read from it.
    _read_tables: Sequence[tuple[TableLike, Table]] = ()
    do_early_stopping_: bool
    train_score_: Array
    validation_score_: Array

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: TableLike | None = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Grow up to `max_iter` rounds of trees. Early stopping validates on `X_val`, or else holds out some of `X`.

        Wherever rows are held out, for early stopping or by `tune=True`, rows with the same label in `groups` stay
        together. With `times`, a date or a number for each row, the latest are held out.
        """
        self._check_parameters()
        self._check_validation(X_val, y_val)
        start = self._start()
        data = with_groups_and_times(self._training_data(X, y, sample_weight), groups, times)
        settings = self._seeded_settings(data)
        validation = None
        if y_val is not None:
            validation = self._validation_data(X_val, y_val, sample_weight_val, settings, data)
        is_large = data.rows > FEW_ROWS and not self.tune
        stops = (is_large or validation is not None) if self.early_stopping == "auto" else self.early_stopping

        if stops and self.scoring != "loss":
            earlier = ScoredFit(start, self.train_score_.tolist(), self.validation_score_.tolist()) if start else None
            scored = fit_by_scorer(self, settings, X, data, validation and Rows.of(X_val, validation), earlier)
            self._adopt(scored.model, data)._keep_scores(scored.training, scored.validation)
        else:
            if stops:
                settings["early_stopping"] = self.validation_fraction, self.n_iter_no_change, self.tol
            report = progress_report(type(self).__name__) if self.verbose else None
            self._adopt(_native.fit(self._algorithm, settings, data, start, self.n_jobs, report, validation), data)
        if self.verbose:
            self._print_rounds(start.rounds if start else 0)
        return self

    @property
    def n_iter_(self) -> int:
        """The number of rounds that were grown."""
        return self._fitted_model().rounds

    @property
    def n_trees_per_iteration_(self) -> int:
        """The trees per round: one, or one per class if there are more than two. With `tune=True`, times the folds."""
        return self._fitted_model().trees_per_round

    def to_sklearn(self) -> NoReturn:
        """Not supported: scikit-learn has no public way to build a booster from trees."""
        raise ValueError(
            "to_sklearn cannot convert a booster, because scikit-learn keeps its boosted trees and their bins in "
            "private classes; use to_onnx, or the estimator's own shap_values"
        )

    def get_metadata_routing(self) -> Any:
        """What the methods ask for when metadata is routed."""
        requests = super().get_metadata_routing()
        # Automatic requests came with scikit-learn 1.10.
        if hasattr(requests.fit, "add_auto_request"):
            requests.fit.add_auto_request("X_val", "y_val", "sample_weight_val")
        return requests

    def _start(self) -> _native.Model | None:
        """The model that the next fit adds to."""
        return self._model if self.warm_start else None

    def _at_their_defaults(self, names: Sequence[str]) -> list[str]:
        defaults = inspect.signature(HistGradientBoostingRegressor).parameters
        return [name for name in names if getattr(self, name) == defaults[name].default]

    def _check_parameters(self) -> None:
        self._validate_params()
        if self.tune:
            unusable = ["early_stopping", "scoring", "warm_start"]
            if changed := [name for name in unusable if name not in self._at_their_defaults(unusable)]:
                raise ValueError(
                    f"tune=True chooses the number of rounds by cross-validation, so {changed[0]} cannot be set"
                )
        if (start := self._start()) and self.max_iter < start.rounds:
            raise ValueError(f"max_iter={self.max_iter} must be at least n_iter_={start.rounds} for a warm start")

    def _check_validation(self, X_val: TableLike | None, y_val: ArrayLike | None) -> None:
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val needs y_val" if y_val is None else "y_val needs X_val")
        if X_val is not None and self.tune:
            raise ValueError("tune=True chooses the number of rounds by cross-validation, so it takes no X_val")
        if X_val is not None and not self.early_stopping:
            raise ValueError('X_val is for early stopping, so it needs early_stopping=True or "auto"')

    def _training_data(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Dataset:
        if self._start():
            return self._fitted_dataset(X, y, sample_weight)
        data = self._dataset(X, y, sample_weight, self.categorical_features)
        if isinstance(self.categorical_features, str):
            return data
        # As in scikit-learn, only "from_dtype" heeds a categorical type. Without it, such numbers are numbers.
        return data._replace(categorical=declared_positions(self.categorical_features, data.width, data.table[1]))

    def _validation_data(
        self, X: TableLike, y: ArrayLike, weights: ArrayLike | None, settings: dict[str, Any], data: Dataset
    ) -> Dataset:
        """Rows whose columns are read as those of `data` were."""
        if is_ready(X, data.width):
            validation = Dataset((X, None), data.width, [], *self._answers(y, weights))
        else:
            reader = self if self._start() else copy.copy(self)._adopt(self._constant_model(settings, data), data)
            validation = reader._fitted_dataset(X, y, weights)
        self._check_validation_target(validation.targets[0], data.targets[0])
        return validation

    def _check_validation_target(self, given: Any, trained: Any) -> None:
        """Refuse a `y_val` that the model could not predict."""

    def _constant_model(self, settings: dict[str, Any], data: Dataset) -> _native.Model:
        """A model with the columns of `data` that predicts as before the first round: its one round adds nothing."""
        idle = {"max_iter": 1, "min_samples_leaf": data.rows, "learning_rate": sys.float_info.min, "threshold": None}
        return _native.fit(self._algorithm, settings | idle, data, None, self.n_jobs, None)

    def _settings(self, data: Dataset) -> dict[str, Any]:
        settings = without_unused_quantile(super()._settings(data))
        start = self._start()
        names = start.feature_names if start else data.table[1]
        settings["monotonic_cst"] = monotonic_signs(self.monotonic_cst, names)
        settings["interaction_cst"] = interaction_groups(self.interaction_cst, names, data.width)
        for name in self._at_their_defaults(_TUNED) if self.tune else []:
            del settings[name]
        return settings

    def _seeded_settings(self, data: Dataset) -> dict[str, Any]:
        if not (start := self._start()):
            return super()._seeded_settings(data)
        # The first fit's seed holds out the same rows again.
        settings = self._settings(data)
        del settings["random_state"]
        return settings | {name: seed for name, seed in start.parameters.items() if name in _SEEDS}

    def _adopt(self, model: _native.Model, data: Dataset | None = None) -> Self:
        training, validation = model.loss_curves
        self._keep_scores(-training, -validation)
        return super()._adopt(model, data)

    def _keep_scores(self, training: ArrayLike, validation: ArrayLike) -> None:
        self.train_score_, self.validation_score_ = np.asarray(training), np.asarray(validation)
        self.do_early_stopping_ = self.train_score_.size > 0

    def _table(self, X: TableLike, check_input: bool = True) -> Table:
        for given, table in self._read_tables:
            if given is X:
                return table
        return super()._table(X, check_input)

    def _stages(self, X: TableLike, conclude: Callable[[_native.Model, Array], Array]) -> Iterator[Array]:
        """What `conclude` makes of the scores after each round. Only one round's are held at a time."""
        model, table = self._fitted_model(), self._table(X)
        scores = np.empty(0)
        for index in range(model.rounds):
            scores = _native.add_round(model, table, index, scores, self.n_jobs)
            yield conclude(model, scores)

    def _print_rounds(self, earlier: int) -> None:
        model, name = self._fitted_model(), type(self).__name__
        leaves = np.reshape(model.leaf_counts, (model.rounds, -1)).sum(axis=1)
        curves = {"training": self.train_score_, "validation": self.validation_score_}
        for index in range(earlier, model.rounds) if self.verbose > 1 else []:
            scores = "".join(
                f", {rows} score {curve[index - model.rounds]:.5f}" for rows, curve in curves.items() if curve.size
            )
            print(f"[{name}] round {index + 1}: {leaves[index]} leaves{scores}", file=sys.stderr)
        print(f"[{name}] {model.rounds} rounds, {model.n_trees} trees, {leaves.sum()} leaves", file=sys.stderr)


def without_unused_quantile(settings: dict[str, Any]) -> dict[str, Any]:
    """As in scikit-learn, the other losses ignore `quantile`, so that a search can vary the loss."""
    if settings.get("loss") != "quantile":
        settings.pop("quantile", None)
    elif settings["quantile"] is None:
        raise ValueError('loss="quantile" needs a quantile between 0 and 1')
    return settings


@replaces(sklearn.ensemble.HistGradientBoostingClassifier, loss=[StrOptions({"log_loss"})], max_bins=_BINS)
class HistGradientBoostingClassifier(HistGradientBoosting, Classifier):
    """A gradient boosting classifier. Missing values, text and categorical columns need no preprocessing.

    It has the parameters and attributes of `sklearn.ensemble.HistGradientBoostingClassifier`, and those below.
    `interaction_cst` may also name columns.

    Parameters
    ----------
    subsample : float, default=1.0
        The fraction of rows used for each tree, sampled without replacement.
    tune : bool, default=False
        Whether to choose the parameters that are left at their defaults by cross-validation, and keep the average of
        the folds' models. The result is in `ranking_` and `cv_scores_`.
    threshold : float, "auto" or None, default=None
        For two classes, `pos_label` is predicted if its probability is at least this. "auto" chooses the best
        threshold by balanced accuracy on held-out rows. The result is in `threshold_`.
    pos_label : label or None, default=None
        The positive class, to which `threshold` applies. By default the larger number, `True`, or the rarer string.
    n_jobs : int or None, default=None
        The number of threads. `None` uses all cores.
    """

    def __init__(
        self,
        loss: Literal["log_loss"] = "log_loss",
        *,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: ArrayLike | Literal["from_dtype"] | None = "from_dtype",
        monotonic_cst: ArrayLike | dict[str, int] | None = None,
        interaction_cst: Interactions = None,
        warm_start: bool = False,
        early_stopping: bool | Literal["auto"] = "auto",
        scoring: Any = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
        verbose: int = 0,
        random_state: Seed = None,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        subsample: float = 1.0,
        tune: bool = False,
        threshold: float | Literal["auto"] | None = None,
        pos_label: float | str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def decision_function(self, X: TableLike) -> Array:
        """The raw scores: the log-odds of the second of two classes, or else one score per class."""
        return self._decisions(_native.predict_scores(self._fitted_model(), self._table(X), self.n_jobs))

    def staged_decision_function(self, X: TableLike) -> Iterator[Array]:
        """What `decision_function` gives after each round."""
        return self._stages(X, lambda _, scores: self._decisions(scores.copy()))

    def staged_predict(self, X: TableLike) -> Iterator[Array]:
        """What `predict` gives after each round."""
        return (self.classes_.take(classes) for classes in self._stages(X, _native.classes_of_scores))

    def staged_predict_proba(self, X: TableLike) -> Iterator[Array]:
        """What `predict_proba` gives after each round."""
        return (shares.reshape(-1, self.n_classes_) for shares in self._stages(X, _native.predictions_of_scores))

    def _decisions(self, scores: Array) -> Array:
        return scores if self.n_classes_ <= 2 else scores.reshape(-1, self.n_classes_)

    def _check_validation_target(self, given: Any, trained: Any) -> None:
        known = set(trained.classes.tolist())
        if unknown := [label for label in given.classes.tolist() if label not in known]:
            raise ValueError(f"y_val has labels that y lacks: {unknown}")


@replaces(sklearn.ensemble.HistGradientBoostingRegressor, loss=REGRESSION_LOSSES, max_bins=_BINS)
class HistGradientBoostingRegressor(HistGradientBoosting, QuantileRegressor):
    """A gradient boosting regressor. Missing values, text and categorical columns need no preprocessing.

    It has the parameters and attributes of `sklearn.ensemble.HistGradientBoostingRegressor`, and those below.
    `interaction_cst` may also name columns.

    Parameters
    ----------
    subsample : float, default=1.0
        The fraction of rows used for each tree, sampled without replacement.
    tune : bool, default=False
        Whether to choose the parameters that are left at their defaults by cross-validation, and keep the average of
        the folds' models. The result is in `ranking_` and `cv_scores_`.
    n_jobs : int or None, default=None
        The number of threads. `None` uses all cores.
    """

    def __init__(
        self,
        loss: RegressionLoss = "squared_error",
        *,
        quantile: float | None = None,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: ArrayLike | Literal["from_dtype"] | None = "from_dtype",
        monotonic_cst: ArrayLike | dict[str, int] | None = None,
        interaction_cst: Interactions = None,
        warm_start: bool = False,
        early_stopping: bool | Literal["auto"] = "auto",
        scoring: Any = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
        verbose: int = 0,
        random_state: Seed = None,
        subsample: float = 1.0,
        tune: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def staged_predict(self, X: TableLike) -> Iterator[Array]:
        """What `predict` gives after each round."""
        return self._stages(X, _native.predictions_of_scores)
