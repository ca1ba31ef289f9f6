"""What all estimators share: fitting the engine's model, keeping it, and feeding it tables."""

import warnings
from collections.abc import Callable, Collection
from functools import cache
from numbers import Integral, Real
from os import PathLike
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Hidden, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from silvan import _native
from silvan._data import (
    Array,
    Dataset,
    Features,
    Table,
    TableLike,
    is_ready,
    read_outputs,
    read_table,
    read_text,
    read_training_table,
    read_weights,
    warn_about,
    with_written,
)
from silvan._exporting import Exportable

Seed: TypeAlias = int | np.random.RandomState | None
_Class = TypeVar("_Class", bound=type["Estimator"])

ADDED_CONSTRAINTS = {
    "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
    "feature_sampling": [StrOptions({"node", "tree"})],
    "max_bins": [Interval(Integral, 2, None, closed="left"), None],
    "min_gain": [Real],
    "n_jobs": [Integral, None],
    "pos_label": [Real, str, "boolean", None],
    "pruning_confidence": [Real, None],
    "quantiles": ["boolean"],
    "random_state": [Interval(Integral, 0, 2**64 - 1, closed="both"), np.random.RandomState, None],
    "subsample": [Interval(Real, 0, 1, closed="right")],
    "threshold": [Real, StrOptions({"auto"}), None],
    "tune": ["boolean"],
    "vote": [StrOptions({"soft", "hard"})],
}


def constraints_like(original: Any, **own: list[Any]) -> dict[str, list[Any]]:
    """The values that a class of scikit-learn allows for its parameters, those that silvan adds, and `own`."""
    constraints = {**original._parameter_constraints, **ADDED_CONSTRAINTS, **own}
    if any(isinstance(constraint, StrOptions) for constraint in constraints.get("max_features", [])):
        constraints["max_features"] = [*constraints["max_features"], StrOptions({"log2+1", "third"})]
    if "oob_score" in constraints:
        constraints["n_estimators"] = [*constraints["n_estimators"], StrOptions({"auto"})]
        constraints["class_weight"] = [*constraints.get("class_weight", []), StrOptions({"balanced_draws"})]
    if "criterion" in constraints:
        # scikit-learn also takes compiled criteria. It renames "friedman_mse" in its constructors, and silvan later.
        names, *_ = constraints["criterion"]
        old_names = [Hidden(StrOptions({"friedman_mse"}))] if "squared_error" in names.options else []
        constraints["criterion"] = [names, *old_names]
    return constraints


def replaces(original: Any, **own: list[Any]) -> Callable[[_Class], _Class]:
    """Make a class pass for one of scikit-learn's, as `plot_tree` demands, and allow the same parameter values.

    It inherits no code: an `isinstance` check succeeds because the class is registered with the original.
    """

    def decorate(replacement: _Class) -> _Class:
        replacement._parameter_constraints = constraints_like(original, **own)
        original.register(replacement)
        return replacement

    return decorate


class Estimator(Exportable, BaseEstimator):
    """A scikit-learn estimator around one model of the engine.

    A concrete class joins a task (`Classifier`, `Regressor`) with a shape (`SingleTree`, `Ensemble`).
    """

    _algorithm: ClassVar[str]
    # Parameters that say how to read the data or to run the fit, and not what to grow.
    _NOT_SETTINGS: ClassVar = frozenset({"categorical_features", "n_jobs", "oob_score", "verbose", "warm_start"})

    _model: _native.Model | None = None
    _n_jobs: int | None = None
    _declares_missing = False
    n_features_in_: int
    n_outputs_: int
    is_categorical_: Array | None

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which `silvan.load`, the command and the Rust crate all read."""
        self._fitted_model().save(path, self._n_jobs)

    @property
    def feature_importances_(self) -> Array:
        """Each feature's fraction of the total impurity decrease. They sum to one, unless no split gained anything."""
        return self._fitted_model().importances(self._n_jobs)

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        # Inspecting the signature at every call would be a third of a small fit.
        names: list[str] = super()._get_param_names()
        return names

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store the `locals()` of a constructor."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _own_parameters(self) -> dict[str, Any]:
        """The parameters of silvan's class, without any that a user's subclass adds."""
        own = next(kind for kind in type(self).__mro__ if kind.__module__.startswith("silvan."))
        return {name: getattr(self, name) for name in own._get_param_names()}  # type: ignore[attr-defined]

    def _settings(self, data: Dataset) -> dict[str, Any]:
        """What the engine is to grow, under the parameters' names."""
        return {name: value for name, value in self._own_parameters().items() if name not in self._NOT_SETTINGS}

    def _grow(
        self, data: Dataset, start: _native.Model | None = None, report: Callable[[int, int], None] | None = None
    ) -> _native.Model:
        return _native.fit(self._algorithm, self._seeded_settings(data), data, start, self._n_jobs, report)

    def _seeded_settings(self, data: Dataset) -> dict[str, Any]:
        settings = self._settings(data)
        if settings.get("criterion") == "friedman_mse":
            warnings.warn(
                'criterion="friedman_mse" is deprecated; "squared_error" equals it', FutureWarning, stacklevel=4
            )
        if not isinstance(self.random_state, Integral):
            settings["drawn_seed"] = check_random_state(settings.pop("random_state")).randint(2**64, dtype=np.uint64)
        return settings

    def _dataset(self, X: TableLike, y: ArrayLike | None, sample_weight: ArrayLike | None, categorical: Any) -> Dataset:
        """Rows to fit on, whose cells decide the kinds of their columns."""
        return with_written(read_text(self._dataset_with_text(X, y, sample_weight, categorical)), X)

    def _dataset_with_text(
        self,
        X: TableLike,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None,
        categorical: Any,
        text: Collection[int] = (),
    ) -> Dataset:
        """Like `_dataset`, with the kinds of the text columns left open."""
        table, width, declared = read_training_table(X, categorical, text)
        return Dataset(table, width, declared, *self._answers(y, sample_weight))

    def _fitted_dataset(self, X: TableLike, y: ArrayLike | None, sample_weight: ArrayLike | None) -> Dataset:
        """Rows whose columns are read as those of the last fit were."""
        table = read_table(X, self._features(), keep_others=True)
        return Dataset(table, self.n_features_in_, [], *self._answers(y, sample_weight))

    def _answers(self, y: ArrayLike | None, sample_weight: ArrayLike | None) -> tuple[list[Any], Array | None]:
        """The targets and the weights."""
        outputs, names = read_outputs(y)
        takes_several = isinstance(self, MultiOutputMixin)
        if len(names) > 1 and not takes_several:
            raise ValueError(f"y should be a 1d array for {type(self).__name__}, but has the shape {outputs.shape}")
        if outputs.shape[1:] == (1,) and not (takes_several and self._algorithm == "tree"):
            message = "A column-vector y was passed when a 1d array was expected. It is read as y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=5)
        columns = outputs.reshape(len(outputs), -1).T
        targets = [self._read_target(name, cells) for name, cells in zip(names, columns, strict=True)]
        return targets, read_weights(sample_weight, len(outputs))

    def _adopt(self, model: _native.Model, data: Dataset | None = None) -> Self:
        """Become fitted with a model, which was just grown from `data` or else was loaded."""
        for name in [name for name in vars(self) if name.endswith("_") and name.startswith(("oob_", "feature_names"))]:
            delattr(self, name)
        self._model = model
        self._declares_missing = bool(_native.missing_spellings(model))
        self.n_features_in_ = model.n_features
        self.n_outputs_ = len(model.outputs)
        is_categorical = model.is_categorical
        self.is_categorical_ = is_categorical if is_categorical.any() else None
        if names := model.feature_names:
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def _fitted_model(self) -> _native.Model:
        if self._model is None:
            check_is_fitted(self)
        return self._model  # type: ignore[return-value]

    def _features(self) -> Features:
        names = getattr(self, "feature_names_in_", None)
        return Features(self._fitted_model(), names, self.is_categorical_)

    def _table(self, X: TableLike, check_input: bool = True) -> Table:
        """`X` as the fitted model takes it. The engine matches its columns, and refuses infinities."""
        is_named = hasattr(self, "feature_names_in_")
        table: Table
        if not ((is_named and check_input) or self._declares_missing) and is_ready(X, self.n_features_in_):
            table = X, None
            if len(X) == 1 and self.is_categorical_ is None:
                return table
        else:
            table = read_table(X, self._features())
            if check_input and (not is_named or table[1] is None):
                # Columns go by position, so scikit-learn's warning of lost names and its count of columns apply.
                validate_data(self, X, reset=False, skip_check_array=True)
        if check_input:
            for column, concern in _native.concerns(self._fitted_model(), table):
                warn_about(column, concern)
        return table
