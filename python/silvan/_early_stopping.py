"""Early stopping by one of scikit-learn's scorers. The engine itself stops by the loss."""

import copy
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing, indexable

from silvan import _native
from silvan._data import Array, Dataset, Labels, TableLike
from silvan._data.dicts import as_dict_table, is_dicts, select_rows

if TYPE_CHECKING:
    from silvan._gradient_boosting import HistGradientBoosting

# As in scikit-learn, `train_score_` comes from a sample of the training rows.
_MOST_SCORED_ROWS = 10_000


class Rows(NamedTuple):
    """What a scorer is given."""

    X: TableLike
    y: Array
    weights: Array | None

    @classmethod
    def of(cls, X: TableLike, data: Dataset) -> "Rows":
        """The rows of a dataset that was read from `X`."""
        target = data.targets[0]
        return cls(X, target.classes[target.codes] if isinstance(target, Labels) else target.values, data.weights)

    def select(self, rows: Array) -> "Rows":
        """Only these of the rows."""
        X = select_rows(as_dict_table(self.X), rows) if is_dicts(self.X) else _safe_indexing(indexable(self.X)[0], rows)
        return Rows(X, self.y[rows], None if self.weights is None else self.weights[rows])


class ScoredFit(NamedTuple):
    """A model, and its scores before the first round and after each."""

    model: _native.Model
    training: list[float]
    validation: list[float]


def fit_by_scorer(
    booster: "HistGradientBoosting",
    settings: dict[str, Any],
    X: TableLike,
    data: Dataset,
    validation: Rows | None,
    start: ScoredFit | None,
) -> ScoredFit:
    """Add rounds until `n_iter_no_change` of them have not raised the score by `tol`."""
    scorer = check_scoring(booster, booster.scoring)
    seed = settings["drawn_seed" if "drawn_seed" in settings else "random_state"]
    given = Rows.of(X, data)._replace(weights=_scoring_weights(data, settings.get("class_weight")))
    if validation is None and booster.validation_fraction is not None:
        held_out = _native.hold_out(data, booster.validation_fraction, seed).view(np.intp)
        validation, data = given.select(held_out), _without(data, held_out)
    judges = [given.select(_sample(data, seed)), *([validation] if validation else [])]

    first = start.model if start else booster._constant_model(settings, data)
    reader = copy.copy(booster)._adopt(first, data)
    reader._read_tables = [(rows.X, reader._table(rows.X, check_input=False)) for rows in judges]
    training, validating = (list(start.training), list(start.validation)) if start else ([], [])
    curves = [training, validating][: len(judges)]

    def note_scores(model: _native.Model) -> None:
        stage = copy.copy(reader)
        stage._model = model
        for (X, y, weights), curve in zip(judges, curves, strict=True):
            curve.append(scorer(stage, X, y) if weights is None else scorer(stage, X, y, sample_weight=weights))

    def grow(rounds: int, earlier: _native.Model | None) -> _native.Model:
        return _native.fit("boosting", {**settings, "max_iter": rounds}, data, earlier, booster.n_jobs, None)

    if not all(curves):
        note_scores(first)
    model = first
    for model in _each_round(grow, start.model if start else None, booster):
        note_scores(model)
        if _has_stalled(curves[-1], booster.n_iter_no_change, booster.tol):
            break
    return ScoredFit(model, training, validating)


def _each_round(
    grow: Callable[[int, _native.Model | None], _native.Model],
    model: _native.Model | None,
    booster: "HistGradientBoosting",
) -> Iterator[_native.Model]:
    """The model after each further round. Each call of the engine bins the table, so it grows ever more at once."""
    done = model.rounds if model else 0
    while done < booster.max_iter:
        model = grow(min(done + max(done, 2 * booster.n_iter_no_change), booster.max_iter), model)
        for rounds in range(done + 1, model.rounds + 1):
            yield model.first_rounds(rounds, booster.n_jobs)
        done = model.rounds


def _has_stalled(scores: list[float], patience: int, tolerance: float) -> bool:
    if len(scores) <= patience:
        return False
    return not any(score > scores[-patience - 1] + tolerance for score in scores[-patience:])


def _scoring_weights(data: Dataset, class_weight: str | list[list[float]] | None) -> Array | None:
    """As in scikit-learn, rows that came with `X` are scored with their classes' weights."""
    if class_weight is None:
        return data.weights
    codes = data.targets[0].codes
    counts = np.bincount(codes)
    factors = len(codes) / (len(counts) * counts) if isinstance(class_weight, str) else np.array(class_weight[0])
    weights: Array = factors[codes] if data.weights is None else factors[codes] * data.weights
    return weights


def _without(data: Dataset, rows: Array) -> Dataset:
    """The engine leaves out rows without weight, which saves a copy of the table here."""
    weights = np.ones(data.rows) if data.weights is None else data.weights.copy()
    weights[rows] = 0
    return data._replace(weights=weights)


def _sample(data: Dataset, seed: int) -> Array:
    rows = np.arange(data.rows) if data.weights is None else np.flatnonzero(data.weights)
    if len(rows) <= _MOST_SCORED_ROWS:
        return rows
    return _native.hold_out(data._replace(groups=None, times=None), _MOST_SCORED_ROWS, seed).view(np.intp)
