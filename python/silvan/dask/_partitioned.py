"""A fit on a Dask array or data frame, which never comes to the client."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any, NamedTuple

from distributed import Client, Future
from sklearn.base import clone

from silvan import _native
from silvan._data import Dataset
from silvan._data.notes import name_of
from silvan._data.text import warn_of_ids
from silvan._ensemble import BaggedEnsemble
from silvan.dask._grafting import Budget, NotGrafted, graft
from silvan.dask._memory import TREES_PER_THREAD, fitting_forest, fitting_messages, fitting_region_rows, fitting_rows
from silvan.dask._partitions import Partitions
from silvan.dask._releasing import limited_senders
from silvan.dask._samples import Sampling, assemble
from silvan.dask._shares import Harvest, Recipe, aligned, deal, divide, find_workers, grow_share
from silvan.dask._survey import Survey, survey


class Sizes(NamedTuple):
    """The options of `fit` that say how to divide the table."""

    sample_rows: int | None
    region_rows: int | None
    n_tops: int | None


def fit_partitioned(client: Client, estimator: BaggedEnsemble, partitions: Partitions, sizes: Sizes) -> None:
    """All sizes are settled first, so the workers that come and go change only where a tree grows."""
    found = survey(clone(estimator), partitions)
    example = found.schema.without_rows()
    model, out_of_bag = _grow(client, estimator, Recipe.of(estimator, example), found, sizes)
    for position, present in found.schema.kinds.text_rows.items():
        warn_of_ids(name_of(position, found.schema.names), _native.levels(model, position), present)
    estimator._adopt(model, example)
    if out_of_bag is not None:
        answers, targets = out_of_bag
        estimator._score_out_of_bag(answers[0], answers[1], answers[2], example._replace(targets=targets))


def _grow(
    client: Client, estimator: BaggedEnsemble, recipe: Recipe, found: Survey, sizes: Sizes
) -> tuple[_native.Model, Any]:
    """The model, and what `_judge` found if it was asked."""
    workers, rows = find_workers(client), sum(found.lengths)
    size = min(rows, sizes.sample_rows or sizes.region_rows or fitting_rows(found, workers))
    samples = f"the trees grow on samples of {size} of the {rows} rows"
    if size < rows and sizes.sample_rows is None:
        region_rows = sizes.region_rows or fitting_region_rows(found, workers)
        budget = Budget(region_rows, *fitting_forest(estimator.n_estimators, workers), sizes.n_tops)
        try:
            with limited_senders(client, fitting_messages(found, workers)):
                return graft(client, clone(estimator), recipe, found, budget), None
        except NotGrafted as reason:
            if sizes.region_rows is not None:
                raise ValueError(f"region_rows cannot be used, because {reason}") from None
            samples += f", because no worker can hold them all, and {reason}"
    if size < rows:
        _check_samples_suffice(estimator, found.schema.without_rows(), samples)
        if sizes.sample_rows is None:
            warnings.warn(f"{samples}; set sample_rows to ask for samples", stacklevel=4)
    return _grow_on_samples(client, estimator, recipe, found, size)


def _grow_on_samples(
    client: Client, estimator: BaggedEnsemble, recipe: Recipe, found: Survey, size: int
) -> tuple[_native.Model, Any]:
    """Grow a group of trees on each sample, in rounds of one sample for each worker."""
    rows, unfitted, harvest = sum(found.lengths), clone(estimator), Harvest(estimator)
    is_judged = size == rows and bool(_needs_out_of_bag(estimator) or recipe.settings.get("quantiles"))
    sampling = Sampling(found.lengths, size, recipe.seed)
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
    model = models[0] if size == rows else _native.merge(models, estimator.n_jobs)
    if is_judged:
        judging = client.submit(_judge, recipe, model, kept[0], bool(estimator.oob_score), pure=False)
        judged: tuple[_native.Model, Any] = judging.result()
        return judged
    return model, None


def _needs_out_of_bag(estimator: BaggedEnsemble) -> bool:
    return bool(estimator.oob_score or estimator.tune) or getattr(estimator, "threshold", None) == "auto"


def _check_samples_suffice(estimator: BaggedEnsemble, example: Dataset, samples: str) -> None:
    if _needs_out_of_bag(estimator):
        raise ValueError(f'oob_score, tune and threshold="auto" need all rows on one worker, but {samples}')
    has_threshold = getattr(estimator, "threshold", None) is not None
    if has_threshold and estimator.pos_label is None and example.targets[0].kind == "text":
        raise ValueError(f"threshold needs a pos_label, as either class may be the rarer in a sample, and {samples}")


def _judge(recipe: Recipe, model: _native.Model, data: Dataset, is_scored: bool) -> tuple[_native.Model, Any]:
    """On a worker: the completed model, and its out-of-bag answers beside the targets to score them against."""
    data, threads = aligned(data), recipe.threads()
    model = _native.complete(recipe.algorithm, recipe.settings, model, data, threads)
    return model, (model.out_of_bag(data, threads), data.targets) if is_scored else None
