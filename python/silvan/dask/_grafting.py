"""A fit on every row of a table that no worker can hold. The engine's `learn::grafting` has the method."""

from __future__ import annotations

import threading
import warnings
from functools import partial
from typing import NamedTuple

from dask.task_spec import DataNode
from distributed import Client, get_worker

from silvan import _native
from silvan._data import Array, Dataset
from silvan._ensemble import BaggedEnsemble, progress_report
from silvan.dask._graphs import new_name
from silvan.dask._partitions import Rows
from silvan.dask._samples import Sampling, assemble
from silvan.dask._shares import Recipe, aligned, find_workers
from silvan.dask._shuffling import Pieces, shuffle
from silvan.dask._survey import Schema, Survey

# They keep a worker to the threads that `n_jobs` allows. Workers may share a process.
_TURNS: dict[tuple[str, int], threading.Semaphore] = {}


class Budget(NamedTuple):
    """The engine's `Budget`. It has the default of `tops`."""

    region_rows: int
    forest_bytes: int
    compressed_bytes: int | None
    tops: int | None


class NotGrafted(ValueError):
    """Its message is the reason."""


class _Reader(NamedTuple):
    """What a worker needs to hand a partition to the engine."""

    estimator: BaggedEnsemble
    schema: Schema
    recipe: Recipe

    def read(self, rows: Rows) -> Dataset | None:
        """`None` if no row has any weight, which the engine would refuse."""
        data = aligned(self.schema.read(self.estimator, rows)) if rows.X.shape[0] else None
        return data if data is not None and (data.weights is None or data.weights.any()) else None


def graft(client: Client, unfitted: BaggedEnsemble, recipe: Recipe, found: Survey, budget: Budget) -> _native.Model:
    """The forest. Only one group of trees is shuffled at a time, so the workers' disks hold one copy of the table."""
    rows, targets = sum(found.lengths), len(found.schema.targets)
    if unfitted.oob_score:
        raise NotGrafted("oob_score needs all of a tree's rows in one place")
    if reason := _native.why_not_grafted(recipe.algorithm, recipe.settings, rows, targets, budget):
        raise NotGrafted(reason)
    reader = _Reader(unfitted, found.schema, recipe)
    tops = _grow_tops(client, reader, found, _take_census(reader, found, budget), budget)
    for packed in tops:
        if reason := _load(recipe, packed).why_not_grafted():
            raise NotGrafted(reason)
    _warn_of_size(_load(recipe, tops[0]), budget)
    report, groups = progress_report(type(unfitted).__name__), []
    for packed in tops:
        top, shared = _load(recipe, packed), DataNode(new_name("top"), packed)
        pieces = found.partitions.map(partial(_route, reader), shared)
        lots = shuffle(pieces, top.lots, _grow, recipe, shared.ref(), -(-top.lots // len(find_workers(client))))
        groups.append(top.graft(client.get(lots.graph, lots.keys), recipe.n_jobs))
        if unfitted.verbose:
            report(sum(group.n_trees for group in groups), unfitted.n_estimators)
    return groups[0].with_members(groups, recipe.n_jobs)


def _take_census(reader: _Reader, found: Survey, budget: Budget) -> bytes:
    census, has_weight = _native.Census(), False
    for part in filter(None, found.partitions.stream(partial(_count, reader))):
        census.add(part)
        has_weight = True
        if census.level_count > budget.region_rows:
            raise NotGrafted(
                f"X has more than {budget.region_rows} categories, and every worker would have to hold all"
            )
    if not has_weight:
        raise ValueError("every weight is zero")
    return census.to_bytes()


def _grow_tops(client: Client, reader: _Reader, found: Survey, census: bytes, budget: Budget) -> list[bytes]:
    sampling = Sampling(found.lengths, min(budget.region_rows, sum(found.lengths)), reader.recipe.seed)
    pieces = found.partitions.divide(partial(sampling.cut, range(1)), 1)
    sample = client.submit(assemble, reader.estimator, reader.schema, *pieces.pop(), pure=False)
    tops: list[bytes] = client.submit(_plan, reader.recipe, census, sample, budget, pure=False).result()
    return tops


def _warn_of_size(top: _native.Top, budget: Budget) -> None:
    if top.raised_min_leaf is None and not top.exceeds_budget:
        return
    room = f"the memory of the client and the workers ({budget.forest_bytes / 1e6:,.0f} MB loaded"
    room += f", {budget.compressed_bytes / 1e6:,.0f} MB compressed)" if budget.compressed_bytes else ")"
    leaf = f"min_samples_leaf={top.raised_min_leaf or 1}"
    if top.exceeds_budget:
        message = f"even with {leaf}, the forest will probably exceed {room}; use fewer trees"
    else:
        message = (
            f"the trees are grown with {leaf}, so that the forest fits in {room}; "
            "to choose their size yourself, set min_samples_leaf above 1, or max_depth=10_000 for fully grown trees"
        )
    warnings.warn(message, stacklevel=6)


def _load(recipe: Recipe, top: bytes) -> _native.Top:
    return _native.Top(recipe.algorithm, recipe.settings, top)


def _count(reader: _Reader, rows: Rows, _: int) -> bytes | None:
    data, recipe = reader.read(rows), reader.recipe
    return None if data is None else _native.take_census(recipe.algorithm, recipe.settings, data)


def _plan(recipe: Recipe, census: bytes, sample: Dataset, budget: Budget) -> list[bytes]:
    return _native.grow_tops(recipe.algorithm, recipe.settings, census, aligned(sample), budget)


def _route(reader: _Reader, rows: Rows, number: int, top: bytes) -> Pieces:
    data = reader.read(rows)
    return [] if data is None else _load(reader.recipe, top).route(data, number)


def _grow(recipe: Recipe, top: bytes, lots_per_worker: int, pieces: list[Array]) -> bytes:
    """A worker with fewer lots than threads gives each lot several."""
    threads = recipe.threads()
    with _TURNS.setdefault((get_worker().address, threads), threading.Semaphore(threads)):
        return _load(recipe, top).grow(pieces, max(1, threads // lots_per_worker))
