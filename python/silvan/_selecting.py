"""What the estimators share that try several models and keep the best: the tuned booster and `auto`."""

from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from silvan import _native
from silvan._data import Dataset, read_groups, read_row_times, warn
from silvan._explaining import Additive, OutOfBagImportance
from silvan._viewing import Drawable


class Selecting(Additive, OutOfBagImportance, Drawable):
    """An estimator that judges its candidates on rows that they did not learn from."""

    # scikit-learn's `fit` has no `groups`, so routed ones are for a splitter unless `set_fit_request` asks for them.
    __metadata_request__fit: ClassVar = {"groups": False}

    @property
    def ranking_(self) -> list[dict[str, Any]]:
        """The models that were tried, best first.

        Each has a `name`, an `algorithm`, its `trees`, its validation `loss`, and its `share`, which is its weight in
        the fitted model.
        """
        selection = self._fitted_model().selection
        return selection["candidates"] if selection else []

    @property
    def cv_scores_(self) -> dict[str, float]:
        """The fitted model's validation scores, by metric. It is empty if there were too few rows to validate on."""
        selection = self._fitted_model().selection
        return selection["scores"] if selection else {}

    @property
    def judged_on_(self) -> str | None:
        """How `ranking_` and `cv_scores_` were validated, in words, such as "5 folds"."""
        selection = self._fitted_model().selection
        return selection["judged_on"] if selection else None

    @property
    def _n_jobs(self) -> int | None:  # type: ignore[override]
        n_jobs: int | None = self.n_jobs
        return n_jobs

    def _adopt(self, model: _native.Model, data: Dataset | None = None) -> Self:
        if data is not None and (selection := model.selection) and (reason := selection["why_fixed"]):
            warn(f"fixed settings were used, because {reason}")
        return super()._adopt(model, data)


def with_groups_and_times(data: Dataset, groups: ArrayLike | None, times: ArrayLike | None) -> Dataset:
    """The dataset with what decides which rows are held out together."""
    return data._replace(
        groups=None if groups is None else read_groups(groups), times=None if times is None else read_row_times(times)
    )
