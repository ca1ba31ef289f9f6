"""How a worker near its memory limit keeps going."""

import asyncio
from unittest import mock

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from clusters import partitioned, start_cluster
from distributed import Client, Status, wait
from helpers import forest
from numpy.testing import assert_array_equal

import silvan
from silvan.dask._memory import fitting_forest
from silvan.dask._releasing import limited_senders
from silvan.dask._shares import Worker

pytestmark = pytest.mark.usefixtures("cluster_deadline")


@pytest.fixture
def client():
    """A cluster for each test, since they meddle with its worker."""
    with start_cluster(1) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("job", ["fit", "predict"])
def test_a_worker_near_its_limit_returns_the_memory_that_arrow_has_freed(client, job, classes):
    async def wait_for_release(dask_worker):
        released = asyncio.Event()
        dask_worker.periodic_callbacks["memory_monitor"].stop()
        with mock.patch("pyarrow.default_memory_pool") as pool:
            pool().release_unused = released.set
            dask_worker.memory_manager.memory_limit = 1
            return await asyncio.wait_for(released.wait(), 60)

    X, y = partitioned(*classes)
    if job == "fit":
        silvan.dask.fit(forest(), X, y, client=client)
    else:
        client.compute(silvan.dask.predict(forest().fit(*classes), X), sync=True)
    assert list(client.run(wait_for_release).values()) == [True]


def test_a_paused_worker_drops_its_forest_and_predicts_the_same_later(client, classes):
    async def pause_until_dropped(dask_worker):
        from silvan.dask._releasing import CACHE

        dask_worker.periodic_callbacks["memory_monitor"].stop()
        held, dask_worker.status = len(CACHE), Status.paused
        while CACHE:
            await asyncio.sleep(0.05)
        dask_worker.status = Status.running
        return held

    model = forest().fit(*classes)
    predictions = silvan.dask.predict(model, partitioned(*classes)[0])
    # The futures keep the model's node on the worker.
    graph = dict(predictions.dask)
    kept = client.get(graph, list(graph), sync=False)
    client.gather([future for future in kept if future.key[0] == predictions.name])
    assert list(client.run(pause_until_dropped).values()) == [1]
    del kept[:]
    assert_array_equal(client.compute(predictions, sync=True), model.predict(classes[0]))


def test_a_shuffle_has_fewer_senders_only_for_as_long_as_asked(client):
    def senders():
        return set(client.run(lambda: dask.config.get("distributed.p2p.comm.concurrency")).values())

    usual = senders()
    for most, expected in [(2, {2}), (1000, usual), (None, usual)]:
        with limited_senders(client, most):
            assert senders() == expected
        assert senders() == usual


def test_a_forest_that_a_worker_cannot_load_predicts_the_same_from_its_parts(client):
    def trees_loaded_with_little_room(dask_worker):
        from silvan.dask._releasing import CACHE

        dask_worker.periodic_callbacks["memory_monitor"].stop()
        dask_worker.memory_manager.memory_limit = 10**6
        return [estimator._model.n_trees for estimator in CACHE.values()]

    random = np.random.default_rng(0)
    X = pd.DataFrame({"size": random.random(6000), "town": pd.Categorical(random.integers(9, size=6000))})
    fitted = silvan.RandomForestClassifier(60, random_state=0).fit(X, random.integers(3, size=6000))
    client.run(trees_loaded_with_little_room)
    for method in ["predict", "predict_proba"]:
        lazy = getattr(silvan.dask, method)(fitted, dd.from_pandas(X, npartitions=2))
        assert_array_equal(client.compute(lazy, sync=True), getattr(fitted, method)(X))

    graph = dict(silvan.dask.predict(fitted, dd.from_pandas(X, npartitions=1)).dask)
    kept = client.get(graph, list(graph), sync=False)
    with client.as_current():
        wait(kept)
    [loaded] = client.run(trees_loaded_with_little_room).values()
    assert 0 < max(loaded) < 30


def test_a_grafted_forest_must_also_fit_the_client(monkeypatch):
    workers = [Worker("", 8, 64 * 10**9)]
    monkeypatch.setattr("silvan.dask._memory.MEMORY_LIMIT", 3 * 10**9)
    assert fitting_forest(900, workers) == pytest.approx((1e9, 50.9e9 / 3))
    monkeypatch.setattr("silvan.dask._memory.MEMORY_LIMIT", 10**15)
    assert fitting_forest(48, workers)[0] == pytest.approx(2 * 50.9e9)
    assert fitting_forest(1, workers)[0] == pytest.approx(50.9e9 / 2)
