"""A fit on a Dask array or data frame, which never comes to the client."""

from __future__ import annotations

from functools import partial
from typing import Any

from distributed import Client, Future
from sklearn.base import clone

from silvan import _native
from silvan._data import Dataset
from silvan._data.notes import name_of
from silvan._data.text import warn_of_ids
from silvan._ensemble import BaggedEnsemble
from silvan.dask._partitions import Partitions
from silvan.dask._samples import TREES_PER_THREAD, Sampling, assemble, fitting_rows
from silvan.dask._shares import Harvest, Recipe, aligned, deal, divide, find_workers, grow_share
from silvan.dask._survey import survey


def fit_partitioned(
    client: Client, estimator: BaggedEnsemble, X: Any, y: Any, sample_weight: Any, sample_rows: int | None
) -> None:
    """Grow a group of trees on each sample, in rounds of one sample for each worker.

    The samples and their trees are settled first, so the workers that come and go change only where a tree grows.
    """
    workers, unfitted = find_workers(client), clone(estimator)
    found = survey(unfitted, Partitions.of(client, X, y, sample_weight))
    rows, example = sum(found.lengths), found.schema.without_rows()
    size = min(rows, int(sample_rows or fitting_rows(found, workers)))
    recipe, harvest = Recipe.of(estimator, example), Harvest(estimator)
    if size < rows:
        _check_samples_suffice(estimator, example, f"the trees grow on samples of {size} of the {rows} rows")
    is_judged = size == rows and bool(_needs_out_of_bag(estimator) or recipe.settings.get("quantiles"))
    sampling = Sampling(found.lengths, size, int(recipe.settings["random_state"]))
    groups = divide(range(estimator.n_estimators), [1] * min(estimator.n_estimators, -(-rows // size)))

    def grow_round(numbers: range) -> list[Future[Any]]:
        pieces = found.partitions.divide(partial(sampling.cut, numbers), len(numbers))
        teams = [workers[first :: len(numbers)] for first in range(len(numbers))]
        # Each list of pieces is let go of here, so that it leaves memory before the trees grow.
        samples = [team[0].submit(client, assemble, unfitted, found.schema, *pieces.pop(0)) for team in teams]
        shares = {
            worker.submit(client, grow_share, recipe, sample, share, TREES_PER_THREAD): share
            for number, team, sample in zip(numbers, teams, samples, strict=True)
            for share, worker in deal(groups[number], team)
        }
        harvest.collect(client, shares)
        return samples if is_judged else []

    waiting = range(len(groups))
    while waiting:
        workers = find_workers(client)
        kept, waiting = grow_round(waiting[: len(workers)]), waiting[len(workers) :]

    models = [harvest.join(group) for group in groups]
    model, out_of_bag = models[0] if size == rows else _native.merge(models, estimator.n_jobs), None
    if is_judged:
        judging = client.submit(_judge, recipe, model, kept[0], bool(estimator.oob_score), pure=False)
        model, out_of_bag = judging.result()
    for position, present in found.schema.kinds.text_rows.items():
        warn_of_ids(name_of(position, found.schema.names), _native.levels(model, position), present)
    estimator._adopt(model, example)
    if out_of_bag is not None:
        answers, targets = out_of_bag
        estimator._score_out_of_bag(answers[0], answers[1], answers[2], example._replace(targets=targets))


def _needs_out_of_bag(estimator: BaggedEnsemble) -> bool:
    return bool(estimator.oob_score or estimator.tune) or getattr(estimator, "threshold", None) == "auto"


def _check_samples_suffice(estimator: BaggedEnsemble, example: Dataset, samples: str) -> None:
    if _needs_out_of_bag(estimator):
        raise ValueError(f'oob_score, tune and threshold="auto" need sample_rows to cover all rows, but {samples}')
    has_threshold = getattr(estimator, "threshold", None) is not None
    if has_threshold and estimator.pos_label is None and example.targets[0].kind == "text":
        raise ValueError(f"threshold needs a pos_label, because {samples}, in which either class may be the rarer")


def _judge(recipe: Recipe, model: _native.Model, data: Dataset, is_scored: bool) -> tuple[_native.Model, Any]:
    """On a worker: the completed model, and its out-of-bag answers beside the targets to score them against."""
    data, threads = aligned(data), recipe.threads()
    model = _native.complete(recipe.algorithm, recipe.settings, model, data, threads)
    return model, (model.out_of_bag(data, threads), data.targets) if is_scored else None
