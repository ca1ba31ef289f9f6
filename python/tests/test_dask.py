"""Fits on a cluster of real worker processes: data in memory, bad calls and workers that die."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from clusters import partitioned, start_cluster
from distributed import Client, WorkerPlugin
from helpers import forest, model_bytes
from numpy.testing import assert_array_equal
from sklearn.base import clone

import silvan

pytestmark = pytest.mark.usefixtures("cluster_deadline")


class DieOnce(WorkerPlugin):
    """Kills the first worker that starts a task of this name."""

    def __init__(self, task, marker):
        self.task, self.marker = task, marker

    def transition(self, key, start, finish, **_):
        if finish == "executing" and self.task in str(key):
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(
    "kind", [silvan.RandomForestClassifier, silvan.ExtraTreesClassifier, silvan.BaggingClassifier], ids=repr
)
def test_data_in_memory_gives_the_single_machine_forest(client, kind, loans):
    weights = np.arange(200) % 4
    parameters = {"n_estimators": 41, "bootstrap": True, "oob_score": True, "random_state": 3}
    alone, shared = kind(**parameters).fit(*loans, weights), silvan.dask.fit(kind(**parameters), *loans, weights)
    assert type(shared) is kind
    assert (model_bytes(shared), shared.oob_score_) == (model_bytes(alone), alone.oob_score_)
    assert_array_equal(shared.oob_decision_function_, alone.oob_decision_function_)


def test_groups_thresholds_and_calibrated_intervals_are_those_of_a_single_machine(client, values):
    X, y = values
    groups = np.arange(len(y)) // 5
    for model, target in [(forest(threshold="auto"), y > 18), (silvan.RandomForestRegressor(quantiles=True), y)]:
        model.set_params(n_estimators=30, random_state=0)
        grouped = silvan.dask.fit(clone(model), X, target, groups=groups)
        assert model_bytes(grouped) == model_bytes(clone(model).fit(X, target, groups=groups))
        assert model_bytes(silvan.dask.fit(clone(model), *partitioned(X, target))) == model_bytes(model.fit(X, target))


def test_a_tuned_forest_is_that_of_a_single_machine(client, classes):
    alone = forest(n_estimators=60, tune=True).fit(*classes)
    assert alone.tuning_ is not None
    for data in (classes, partitioned(*classes)):
        assert model_bytes(silvan.dask.fit(forest(n_estimators=60, tune=True), *data)) == model_bytes(alone)


def test_a_random_state_object_gives_all_workers_one_seed(client, values):
    def regressor():
        return silvan.RandomForestRegressor(7, random_state=np.random.RandomState(0))

    X, y = scipy.sparse.csr_array(values[0]), values[1]
    assert model_bytes(silvan.dask.fit(regressor(), X, y)) == model_bytes(regressor().fit(X, y))


def test_each_worker_gets_the_data_once_and_a_share_of_the_trees(client, capsys):
    def received(dask_worker):
        return [entry["total"] for entry in dask_worker.transfer_incoming_log if entry["total"] > 1e6]

    X = np.random.default_rng(0).random((20_000, 10))
    silvan.dask.fit(forest(max_depth=2, verbose=1), X, X[:, 0] > 0.5)
    assert sorted(map(len, client.run(received).values())) == [0, 1]
    assert [line.split("] ")[1] for line in capsys.readouterr().err.splitlines()] == ["5 of 10 trees", "10 of 10 trees"]


def test_bad_calls_are_refused_and_leave_the_estimator_unfitted(client, classes):
    X, y = partitioned(*classes)
    calls = [
        (TypeError, "AdaBoostClassifier", silvan.AdaBoostClassifier(), (X, y), {}),
        (ValueError, "auto", forest(n_estimators="auto"), (X, y), {}),
        (ValueError, "max_depth", forest(max_depth=-1), (X, y), {}),
        (ValueError, "sample_rows", forest(), (X, y), {"sample_rows": 0.5}),
        (ValueError, "X must be a Dask collection", forest(), (classes[0], y), {}),
        (ValueError, "oob_score", forest(oob_score=True), (X, y), {"sample_rows": 100}),
        (ValueError, "tune", forest(tune=True), (X, y), {"sample_rows": 100}),
        (ValueError, "pos_label", forest(threshold=0.3), (X, np.where(classes[1], "a", "b")), {"sample_rows": 100}),
        (ValueError, "n_tops", forest(), (X, y), {"n_tops": 0}),
        (ValueError, "cannot go with", forest(), (X, y), {"sample_rows": 100, "region_rows": 100}),
        (ValueError, "because oob_score", forest(oob_score=True), (X, y), {"region_rows": 100}),
        (ValueError, "because ccp_alpha", forest(ccp_alpha=0.1), (X, y), {"region_rows": 100}),
        (ValueError, "at least 98 rows", forest(), (X, y), {"region_rows": 50}),
        (ValueError, "every weight is zero", forest(), (X, y, np.zeros(300)), {"region_rows": 100}),
        (ValueError, "zero in a sample of 100", forest(), (X, y, np.arange(300) == 0), {"sample_rows": 100}),
        (ValueError, "survival forest needs data in memory", silvan.RandomSurvivalForest(), (X, y), {}),
        (ValueError, "groups", forest(), (X, y), {"groups": y}),
        (ValueError, "300 rows, but y has 299", forest(), (X, y[1:]), {}),
        (ValueError, "but y has 300", forest(), (X[X[:, 0] > 0], y.rechunk(50)), {}),
        (ValueError, "no rows", forest(), (X[:0], y[:0]), {}),
        (TypeError, "two dimensions", forest(), (y, y), {}),
        (ValueError, "infinity", forest(), (X * np.inf, y), {}),
        (ValueError, "infinity", forest(), (classes[0] * np.inf, classes[1]), {}),
    ]
    for exception, words, estimator, data, options in calls:
        with pytest.raises(exception, match=words):
            silvan.dask.fit(estimator, *data, **options)
        assert not hasattr(estimator, "classes_")
    with pytest.raises(ValueError, match="warm start"):
        silvan.dask.fit(forest(warm_start=True).fit(*classes), X, y)


SAMPLED, GRAFTED = {"sample_rows": 70}, {"region_rows": 150, "n_tops": 1}


@pytest.mark.parametrize(
    ("task", "sizes"),
    [
        ("grow_share", {}),
        ("assemble", SAMPLED),
        ("grow_share", SAMPLED),
        ("shuffle-t", GRAFTED),
        ("silvan-lot", GRAFTED),
    ],
)
def test_a_killed_worker_changes_nothing(client, task, sizes, classes, tmp_path):
    def fit():
        return model_bytes(silvan.dask.fit(forest(), *(partitioned(*classes) if sizes else classes), **sizes))

    expected = fit()
    client.register_plugin(DieOnce(task, tmp_path / "died"), name="die-once")
    assert fit() == expected
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2)
    client.unregister_worker_plugin("die-once")


def test_neither_the_number_of_workers_nor_losing_the_only_one_changes_the_forest(client, classes, tmp_path):
    def fit(on):
        parts = partitioned(*classes)
        return [model_bytes(silvan.dask.fit(forest(), *parts, **sizes, client=on)) for sizes in (SAMPLED, GRAFTED)]

    with start_cluster(1) as cluster, Client(cluster, set_as_default=False) as lone:
        lone.register_plugin(DieOnce("grow_share", tmp_path / "died"))
        assert model_bytes(silvan.dask.fit(forest(), *classes, client=lone)) == model_bytes(forest().fit(*classes))
        assert (tmp_path / "died").exists()
        assert fit(lone) == fit(client)


def test_dask_is_optional_and_a_fit_needs_a_client():
    def last_error(program):
        return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr.splitlines()[-1]

    without_dask = "import sys; sys.modules.update(dask=None, distributed=None); from silvan import *; import silvan"
    assert "silvan[dask]" in last_error(f"{without_dask}; silvan.dask")
    assert "distributed.Client" in last_error("import silvan; silvan.dask.fit(silvan.BaggingRegressor(), [[0]], [0])")
