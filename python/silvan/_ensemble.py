"""What ensembles share: their members, and for those that draw bags, warm starts and out-of-bag results."""

import copy
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, is_classifier

from silvan import _native
from silvan._data import Array, Dataset, TableLike, read_groups
from silvan._explaining import Additive, Explainable, OutOfBagImportance
from silvan._proximity import Proximities
from silvan._tree import SingleTree
from silvan._viewing import Drawable


class Ensemble(MetaEstimatorMixin, Explainable, Drawable):
    """Many trees in one model. They become estimators of their own only when `estimators_` is read."""

    estimator_: SingleTree
    _members: list[Any] | None = None
    # The members' models when they last agreed with this one's.
    _member_models: list[Any] | None = None

    @property
    def estimators_(self) -> list[Any]:
        """The fitted trees. Assigning to this list, or changing it, changes the ensemble."""
        model = self._fitted_model()
        if self._members is None:
            models = model.members(self._n_jobs)
            members = self._new_members(models)
            self._member_models, self._members = models, members
        return self._members

    @estimators_.setter
    def estimators_(self, members: list[Any]) -> None:
        members = members if isinstance(members, list) else list(members)
        self._join(members)
        self._members = members

    def __len__(self) -> int:
        return self._fitted_model().n_trees

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        # Without this, `if estimator:` would ask an unfitted ensemble for its length.
        return True

    def __getstate__(self) -> dict[str, Any]:
        if self._model is not None:
            self._fitted_model()
        return {**super().__getstate__(), "_members": None, "_member_models": None}

    def _new_tree(self) -> SingleTree:
        """An unfitted tree with the parameters that the members have."""
        raise NotImplementedError

    def _new_members(self, models: list[_native.Model]) -> list[SingleTree]:
        first = copy.copy(self.estimator_)._adopt(models[0])
        first._ensembles_fine_features = _native.features_finer_than_float32(self._fitted_model())
        first._is_in_hard_vote = self._fitted_model().vote == "hard"
        members = [copy.copy(first) for _ in models]
        for member, model in zip(members, models, strict=True):
            member._model, member._is_member, member.random_state = model, True, model.seeds[0] % 2**32
        return members

    def _adopt(self, model: _native.Model, data: Dataset | None = None) -> Self:
        self.estimator_, self._members, self._member_models = self._new_tree(), None, None
        return super()._adopt(model, data)

    def _fitted_model(self) -> _native.Model:
        members = self._members
        if members is not None and [getattr(member, "_model", None) for member in members] != self._member_models:
            self._join(members)
        return super()._fitted_model()

    def _join(self, members: list[Any]) -> None:
        if not all(isinstance(member, SingleTree) for member in members):
            raise TypeError("estimators_ can only hold silvan's trees")
        models = [member._fitted_model() for member in members]
        joined = super()._fitted_model().with_members(models, self._n_jobs)
        is_hard = joined.vote == "hard"
        for index, member in enumerate(members):
            if member._is_in_hard_vote != is_hard:
                # The tree may still belong to the forest that it came from.
                members[index] = copy.copy(member)
                members[index]._is_in_hard_vote = is_hard
        self._model, self._member_models = joined, models


class SamplingEnsemble(Ensemble):
    """Trees that each draw their own rows, so that a warm start can add more."""

    @property
    def estimators_samples_(self) -> list[Array]:
        """For each tree, the indices of the training rows in its sample, with repeats."""
        model = self._fitted_model()
        try:
            return [rows.view(np.int32) for rows in model.samples()]
        except ValueError as error:
            # Whatever lists attributes, as a notebook's display does, skips this kind of error only.
            raise AttributeError(f"estimators_samples_ is not known: {error}") from error

    @property
    def _n_jobs(self) -> int | None:  # type: ignore[override]
        n_jobs: int | None = self.n_jobs
        return n_jobs

    def _warm_start(self) -> _native.Model | None:
        """The model that a fit adds its trees to, if any."""
        start = self._fitted_model() if self.warm_start and self._model is not None else None
        if start is not None and len(self) == self.n_estimators:
            warnings.warn("Warm-start fitting without increasing n_estimators does not fit new trees.", stacklevel=3)
        return start

    def _tree_features(self) -> list[Array]:
        drawn = self._fitted_model().tree_features
        return [np.arange(self.n_features_in_) if features is None else np.unique(features) for features in drawn]

    def _with_drawn_features(self, members: list[SingleTree]) -> list[SingleTree]:
        for member, features in zip(members, self._tree_features(), strict=True):
            member._drawn_features = features if len(features) < self.n_features_in_ else None
        return members


class BaggedEnsemble(SamplingEnsemble, Additive, OutOfBagImportance, Proximities):
    """Trees that are grown independently of each other, and averaged."""

    # scikit-learn's `fit` has no `groups`, so routed ones are for a splitter unless `set_fit_request` asks for them.
    __metadata_request__fit: ClassVar = {"groups": False}
    # For pickles that lack the parameter.
    tune = False

    def fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Grow the trees. Sample weights set the rows' bootstrap probabilities, or without a bootstrap, weight them.

        With `groups`, a label for each row, the bootstrap samples whole groups, and the weights apply to the sampled
        rows. Out-of-bag scores, importances and intervals are then valid for new groups.
        """
        self._check_parameters()
        data = self._training_data(X, y, sample_weight, groups)
        start = self._warm_start()
        report = progress_report(type(self).__name__) if self.verbose else None
        return self._conclude(self._grow(data, start, report), data)

    @property
    def tuning_(self) -> dict[str, Any] | None:
        """What `tune=True` chose: `min_samples_split`, unless the parameters limit the trees, and the `factor`."""
        return self._fitted_model().tuning

    def _check_parameters(self) -> None:
        self._validate_params()
        if self.oob_score and not self.bootstrap:
            raise ValueError("oob_score needs bootstrap=True")
        if self.tune and not self.bootstrap:
            raise ValueError("tune needs bootstrap=True")
        if self.tune and self.warm_start:
            raise ValueError(
                "tune cannot be combined with warm_start=True, since it prunes all the trees of one fit together"
            )

    def _adopt(self, model: _native.Model, data: Dataset | None = None) -> Self:
        if self.tune and data is not None and (reason := model.why_not_tuned):
            warnings.warn(f"the forest was not tuned, because {reason}", stacklevel=4)
        return super()._adopt(model, data)

    def _training_data(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None = None
    ) -> Dataset:
        if self.warm_start and self._model is not None:
            data = self._fitted_dataset(X, y, sample_weight)
        else:
            data = self._dataset(X, y, sample_weight, self._new_tree().categorical_features)
        if groups is None:
            return data
        if not self.bootstrap and self.max_samples is None:
            raise ValueError("groups needs bootstrap=True")
        return data._replace(groups=read_groups(groups))

    def _conclude(self, model: _native.Model, data: Dataset) -> Self:
        out_of_bag = model.out_of_bag(data, self._n_jobs) if self.oob_score else None
        self._adopt(model, data)
        if out_of_bag is not None:
            self._score_out_of_bag(*out_of_bag, data)
        return self

    def _new_members(self, models: list[_native.Model]) -> list[SingleTree]:
        members = super()._new_members(models)
        for member in filter(is_classifier, members):
            # As in scikit-learn, these members predict positions in the ensemble's `classes_`.
            member._set_classes([np.arange(count) for count in np.atleast_1d(self.n_classes_)])
        return members

    def _score_out_of_bag(self, predictions: Array, classes: list[Array], objection: str | None, data: Dataset) -> None:
        attribute, truth, predicted = self._out_of_bag_answers(predictions, classes, data)
        setattr(self, self._OUT_OF_BAG_ATTRIBUTE, attribute)
        was_left_out = ~np.isnan(predictions.reshape(len(truth), -1)[:, 0])
        if objection is not None:
            warnings.warn(f"oob_score_ is NaN: {objection}", stacklevel=4)
            self.oob_score_ = np.nan
            return
        if not was_left_out.all():
            count = np.count_nonzero(~was_left_out)
            message = f"Some inputs do not have OOB scores: oob_score_ omits {count} rows that every tree trained on."
            warnings.warn(message, stacklevel=4)
        score = self.oob_score if callable(self.oob_score) else self._usual_score
        outputs = 0 if self.n_outputs_ == 1 else slice(None)
        self.oob_score_ = score(truth[was_left_out, outputs], predicted[was_left_out, outputs])


def progress_report(name: str, steps: str = "trees") -> Callable[[int, int], None]:
    """Prints a line to standard error for each tenth of the steps."""
    shown = 0

    def report(done: int, total: int) -> None:
        nonlocal shown
        if (tenths := 10 * done // max(total, 1)) > shown:
            shown = tenths
            print(f"[{name}] {done} of {total} {steps}", file=sys.stderr)

    return report
