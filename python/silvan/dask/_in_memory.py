"""A fit on data that the client holds."""

from concurrent.futures import CancelledError
from itertools import cycle

from distributed import Client

from silvan import _native
from silvan._data import Dataset
from silvan._ensemble import BaggedEnsemble
from silvan.dask._shares import Harvest, Recipe, deal, find_workers, grow_share

_ATTEMPTS = 4


def fit_in_memory(client: Client, estimator: BaggedEnsemble, data: Dataset) -> None:
    """Leave `estimator` as its own `fit` would."""
    recipe, harvest, trees = Recipe.of(estimator, data), Harvest(estimator), range(estimator.n_estimators)
    shares = [share for share, _ in deal(trees, find_workers(client))]
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            _grow(client, recipe, data, [share for share in shares if share not in harvest], harvest)
            break
        except (CancelledError, OSError):
            # Dask reruns a lost worker's tasks, but cannot restore data whose only copy went with it.
            if not attempts_left:
                raise
    model = _native.complete(recipe.algorithm, recipe.settings, harvest.join(trees), data, estimator.n_jobs)
    estimator._conclude(model, data)


def _grow(client: Client, recipe: Recipe, data: Dataset, shares: list[range], harvest: Harvest) -> None:
    workers = find_workers(client)
    # The others fetch it from their peers. Dask's memory manager would drop a broadcast's copies as unneeded.
    [sent] = client.scatter([data], workers=[workers[0].address], hash=False)
    placed = zip(shares, cycle(workers))
    harvest.collect(client, {worker.submit(client, grow_share, recipe, sent, share): share for share, worker in placed})
