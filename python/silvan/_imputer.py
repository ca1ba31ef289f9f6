"""Fills missing values with forests, as missForest does."""

from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

from silvan import _native
from silvan._base import ADDED_CONSTRAINTS, Seed
from silvan._data import (
    Array,
    Dataset,
    Features,
    Table,
    TableLike,
    read_table,
    read_text,
    read_training_table,
    warn_about,
)
from silvan._data.dicts import is_dicts
from silvan._data.filling import Fills
from silvan._data.notes import name_of
from silvan._data.records import NO_LEVEL, Levels, Numbers
from silvan._data.tables import filled_copy


class ForestImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills each column's missing values with a forest that predicts it from the other columns.

    It takes numbers, text, categories, booleans and dates as they come. `transform` returns the kind of table that it
    got, with the same types, and leaves known cells as they were. A column of floats gets the forest's prediction, and
    any other the nearest value that it had in training. Columns of ids or free text are neither filled nor learnt from.

    Parameters
    ----------
    n_estimators : int, default=100
        The trees of each column's forest.
    max_iter : int, default=3
        How often each column is predicted in turn, each time from better values of the others.
    skip_complete : bool, default=False
        Whether a column that is complete in training goes without a forest, which saves time. Its missing values in
        later tables then get its mean or its commonest value.
    categorical_features : array-like or None, default=None
        The names, positions or mask of further columns that hold categories, such as numeric codes.
    n_jobs : int or None, default=None
        The number of threads. `None` uses every core.
    random_state : int, RandomState or None, default=None
        Decides every random draw.

    Attributes
    ----------
    oob_errors_ : array of shape (n_features,)
        Each column's error in known cells that were hidden, and filled by trees that had not seen them: the share of
        wrong values for categories and booleans, and otherwise the root mean squared error, in seconds for times. It
        is NaN for a column without a forest.
    guessing_errors_ : array of shape (n_features,)
        The same errors for filling in each column's mean or commonest value.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, 100, closed="both")],
        "skip_complete": ["boolean"],
        **{name: ADDED_CONSTRAINTS[name] for name in ("categorical_features", "n_jobs", "random_state")},
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_iter: int = 3,
        skip_complete: bool = False,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_iter = max_iter
        self.skip_complete = skip_complete
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: TableLike, y: object = None) -> Self:
        """Learn to fill each column of `X` from the others. `y` is not used."""
        self._validate_params()
        data = read_text(Dataset(*read_training_table(_dense(X), self.categorical_features), [], None))
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**64, dtype=np.uint64)
        settings = self.n_estimators, self.max_iter, bool(self.skip_complete), seed
        return self._adopt(_native.fit_imputer(data, *settings, self.n_jobs))

    def transform(self, X: TableLike) -> Any:
        """A copy of `X` with its missing values filled. Each row's values depend on that row alone.

        A frame's columns come back in the order of `get_feature_names_out`, followed by any that training lacked.
        """
        model, names = self._fitted_model(), getattr(self, "feature_names_in_", None)
        table = read_table(_dense(X), Features(model, names, self.is_categorical_), keep_others=True)
        if names is None or table[1] is None:
            validate_data(self, X, reset=False, skip_check_array=True)
        found = self._imputer.fill(table, self.n_jobs)
        positions = range(len(found)) if names is None or table[1] is None else map(table[1].index, names)
        columns = {}
        for feature, (position, kind, arrays) in enumerate(zip(positions, self._imputer.kinds, found, strict=True)):
            if len(arrays[0]) and kind is not None:
                columns[position] = Fills(*arrays, kind, partial(self._imputer.spell, feature))
            elif kind is None and _lacks_values(table, position):
                reason = "it held ids, free text or no value at all in training"
                warn_about(name_of(position, table[1]), f"keeps its missing values, since {reason}")
        filled = filled_copy(X, columns)
        return filled if names is None or table[1] is None else _in_training_order(filled, table[1], names.tolist())

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which `silvan.load`, `silvan impute --model` and the Rust crate all read."""
        check_is_fitted(self)
        self._imputer.save(path, self.n_jobs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _fitted_model(self) -> _native.Model:
        """What the imputer knows of its columns."""
        check_is_fitted(self)
        return self._imputer.table_model

    def _adopt(self, imputer: _native.Imputer) -> Self:
        """Become fitted."""
        model = imputer.table_model
        self._imputer = imputer
        self.n_features_in_ = model.n_features
        self.n_iter_ = imputer.rounds
        self.is_categorical_: Array | None = model.is_categorical if model.is_categorical.any() else None
        self.oob_errors_, self.guessing_errors_ = np.array(imputer.errors).T
        self.__dict__.pop("feature_names_in_", None)
        if names := model.feature_names:
            self.feature_names_in_ = np.array(names, dtype=object)
        return self


def imputer_of(imputer: _native.Imputer) -> ForestImputer:
    """A fitted transformer, with the parameters that an imputer remembers."""
    known = imputer.table_model.parameters
    options: dict[str, Any] = {"max_iter": imputer.rounds, "skip_complete": imputer.skips_complete}
    return ForestImputer(known["n_estimators"], **options, random_state=known["random_state"])._adopt(imputer)


def _in_training_order(table: Any, names: list[str], trained: list[str]) -> Any:
    """scikit-learn's `set_output` and `FeatureUnion` go by position, and would otherwise swap columns silently."""
    order = list(dict.fromkeys([*trained, *names]))
    if order == names or is_dicts(table):
        return table
    return table.select(order) if hasattr(table, "column_names") else table[order]


def _lacks_values(table: Table, position: int) -> bool:
    cells: Any = table[0]
    column = cells[position] if isinstance(cells, list) else Numbers(cells[:, position])
    return bool((column.codes == NO_LEVEL if isinstance(column, Levels) else np.isnan(column.values)).any())


def _dense(X: TableLike) -> TableLike:
    if issparse(X):
        raise TypeError("ForestImputer does not take sparse input; convert it with X.toarray()")
    return X
