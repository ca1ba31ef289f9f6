"""Mixins that show a model in a notebook: one of its trees, its report, and suspect or drifted columns."""

from collections.abc import Iterable
from operator import index
from typing import Literal, NamedTuple

from narwhals.dependencies import is_pandas_dataframe
from numpy.typing import ArrayLike

from silvan import _native
from silvan._base import Estimator
from silvan._data import Dataset, TableLike, read_named_columns
from silvan._data.columns import read_column
from silvan._data.records import Column
from silvan._displays import Drawing, Report


class Suspect(NamedTuple):
    """A column that makes a model's scores too good to be true.

    Its `kind` is "leak" if it nearly fixes the target alone, "id" if it looks like an id and yet drives the model, and
    "date" if it is a date that drives the model, so that the scores hold for the training period only.
    """

    column: str
    kind: Literal["leak", "id", "date"]
    message: str


class Drift(NamedTuple):
    """Some values of a column, such as "above 41" or "missing", whose share has clearly changed since training."""

    column: str
    values: str
    training_share: float
    share: float
    message: str


class Drawable(Estimator):
    """An estimator whose trees can be looked at."""

    def draw(self, tree: int = 0, *, depth: int | None = None) -> Drawing:
        """One of the trees, which a notebook shows as a picture. Its `text` has the same tree as rules.

        `depth` is how many levels of splits to show. By default the picture has four, and the text has all.
        """
        model = self._fitted_model()
        if not -model.n_trees <= index(tree) < model.n_trees:
            raise IndexError(f"there is no tree {tree}; the model's trees are numbered from 0 to {model.n_trees - 1}")
        if depth is not None and index(depth) < 0:
            raise ValueError("depth must not be negative")
        return Drawing(model, tree % model.n_trees, depth)


class Monitored(Estimator):
    """An estimator that can compare new rows with those that it was trained on."""

    def drift(self, X: TableLike) -> list[Drift]:
        """The important features whose distribution or share of missing values has clearly changed since training.

        Each has a `column`, the `values` that moved, their `training_share` and `share`, and a `message`. The list is
        empty if the rows are like the training rows. It needs at least 10 rows.
        """
        return [Drift(*found) for found in _native.drift(self._fitted_model(), self._table(X), self._n_jobs)]


class Reportable(Monitored):
    """An estimator that can be judged on a table."""

    def report(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        title: str | None = None,
        keep: str | Iterable[str] = (),
    ) -> Report:
        """The command's report: a page that a notebook shows, and that `save` writes as one HTML file.

        With `y`, it has the scores, the errors and what drives the model. On the training rows, the scores are out of
        bag where the model allows. Without `y`, it has the predictions and the columns that have drifted.

        Rows that the page lists are numbered from 0. Beside them stand a pandas frame's own index, and the columns of
        `X` that `keep` names, such as an id.
        """
        if y is None and sample_weight is not None:
            raise ValueError("sample_weight weighs the scores, so it needs y")
        data = self._judged_data(X, y, sample_weight)
        kept = _row_labels(X) + read_named_columns(X, [keep] if isinstance(keep, str) else list(keep))
        return Report(*_native.report(self._fitted_model(), data, title, kept, self._n_jobs))

    def diagnose(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> list[Suspect]:
        """The leaks of the target and the ids among the model's main features. Give it the training rows.

        Each has a `column`, a `kind` and a `message`. The list is empty if nothing is suspect.
        """
        data = self._judged_data(X, y, sample_weight, needs_answers=True)
        return [Suspect(*found) for found in _native.diagnose(self._fitted_model(), data, self._n_jobs)]

    def _judged_data(
        self, X: TableLike, y: ArrayLike | None, weights: ArrayLike | None, *, needs_answers: bool = False
    ) -> Dataset:
        self._fitted_model()
        answers = ([], None) if y is None and not needs_answers else self._answers(y, weights)
        return Dataset(self._table(X), self.n_features_in_, [], *answers)


def _row_labels(X: TableLike) -> list[tuple[str, Column]]:
    """A frame's index, unless it just counts the rows."""
    if not is_pandas_dataframe(X) or X.index.equals(X.reset_index(drop=True).index):
        return []
    return [(str(X.index.name or "index"), read_column(X.index.to_flat_index().astype(str).to_numpy(object)))]
