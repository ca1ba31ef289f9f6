"""Fits on a cluster of real worker processes."""

import os
import signal
import subprocess
import sys
import tracemalloc
import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import onnxruntime
import pandas as pd
import pyarrow.parquet as pq
import pytest
import scipy.sparse
from clusters import partitioned, start_cluster
from distributed import Client, WorkerPlugin
from helpers import forest, model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import silvan
from silvan.dask._memory import fitting_region_rows, fitting_rows
from silvan.dask._partitions import Partitions, Rows
from silvan.dask._samples import Sampling
from silvan.dask._shares import Worker
from silvan.dask._survey import survey

pytestmark = pytest.mark.usefixtures("cluster_deadline")


@pytest.fixture(scope="module")
def client():
    # A local cluster gives up on a killed worker that takes over 15 seconds to restart, as on a busy machine.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"})
    with patience, start_cluster(2) as cluster, Client(cluster) as client:
        yield client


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


def test_a_collection_that_fits_gives_the_single_machine_forest(client, classes, loans):
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_pandas(loans[0].join(loans[1]), npartitions=7)
    sparse = da.from_array(classes[0], (40, -1)).map_blocks(scipy.sparse.csr_matrix)
    cases = [
        (classes, partitioned(*classes)),
        (classes, (sparse, classes[1])),
        (loans, (frame.drop(columns="repaid"), frame.repaid)),
    ]
    for whole, parts in cases:
        weights = np.arange(len(whole[1])) % 3 + 1.0
        alone = forest(n_estimators=40, oob_score=True).fit(*whole, weights)
        shared = silvan.dask.fit(forest(n_estimators=40, oob_score=True), *parts, weights)
        assert (model_bytes(shared), shared.oob_score_) == (model_bytes(alone), alone.oob_score_)


def test_sorted_partitions_with_their_own_classes_and_levels_do_no_harm(client):
    random, y = np.random.default_rng(0), np.repeat(["a", "b", "c", "d", "rare"], [500, 500, 500, 499, 1])
    X = pd.DataFrame({"town": [f"{label}{random.integers(3)}" for label in y], "noise": random.random(2000)})
    X["note"] = pd.Series(["only once"] + [None] * 1999, dtype=object)
    X["seen"] = pd.Series([True] + [None] * 1999, dtype=object)
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_pandas(X.assign(y=y), npartitions=10)
    frame = frame.map_partitions(lambda rows: rows[rows.index // 200 != 1])
    frame["town"] = frame.town.astype("category")
    fitted = silvan.dask.fit(forest(n_estimators=23), frame.drop(columns="y"), frame.y, sample_rows=300)
    assert (len(fitted), list(fitted.classes_)) == (23, ["a", "b", "c", "d", "rare"])
    assert {member.tree_.weighted_n_node_samples[0] for member in fitted} == {300}
    assert fitted.score(X, y) > 0.99


def test_targets_are_divided_like_the_columns_that_were_read_from_files(client, loans, tmp_path):
    X, y = loans
    dd.from_pandas(X.join(y), npartitions=8).to_parquet(tmp_path)
    frame, expected = dd.read_parquet(tmp_path), model_bytes(forest().fit(X[["amount", "town"]], y.to_numpy()))
    for target in (y.to_numpy(), frame.repaid.rename("y").repartition(npartitions=3)):
        assert model_bytes(silvan.dask.fit(forest(), frame[["amount", "town"]], target)) == expected


def test_rows_stay_with_their_targets_through_a_shuffle(client):
    frame = dd.from_pandas(pd.DataFrame({"x": np.random.default_rng(0).random(3000)}), npartitions=6)
    frame = frame.assign(y=frame.x > 0.5, key=(frame.x * 1000).astype(int) % 7).shuffle("key")
    fitted = silvan.dask.fit(forest(max_bins=None), frame[["x"]], frame.y, sample_rows=600)
    assert {member.get_n_leaves() for member in fitted} == {2}


def test_rows_stay_with_their_targets_where_columns_are_dropped_before_a_shuffle(client, tmp_path):
    x = np.random.default_rng(0).random(3000)
    table = pd.DataFrame({"x": x, "y": x > 0.5, "key": (x * 1000).astype(int) % 7, "other": 0.0})
    dd.from_pandas(table, npartitions=6).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path).shuffle("key")
    for X in (frame[["x"]], frame.drop(columns="y").fillna(0).rename(columns={"x": "z"}).abs()[["z"]]):
        fitted = silvan.dask.fit(forest(max_bins=None), X, frame.y, sample_rows=600)
        assert {member.get_n_leaves() for member in fitted} == {2}


def test_a_target_in_other_chunks_is_aligned(client, loans):
    X, y = loans
    weights = pd.Series(np.arange(200) % 3 + 1.0)

    def chunked(rows, *ends):
        parts = [dask.delayed(rows.iloc[start:stop]) for start, stop in zip([0, *ends], [*ends, 200], strict=True)]
        return dd.from_delayed(parts, meta=rows.iloc[:0])

    expected = model_bytes(forest().fit(X, y, weights))
    for target in (chunked(y, 10, 10, 190), chunked(y, 77), y):
        for weight in (chunked(weights, 0, 1, 2), da.from_array(weights.to_numpy(), 50)):
            assert model_bytes(silvan.dask.fit(forest(), chunked(X, 0, 120, 150), target, weight)) == expected


def test_only_the_chosen_columns_of_parquet_are_read(client, loans, tmp_path):
    X, y = loans
    path = tmp_path / "loans.parquet"
    X.join(y).to_parquet(path, row_group_size=50)
    unused = pq.read_metadata(path).row_group(0).column(list(X).index("opened"))
    with path.open("r+b") as file:
        file.seek(unused.dictionary_page_offset)
        file.write(b"\xff" * unused.total_compressed_size)
    frame = dd.read_parquet(path, split_row_groups=True)
    with pytest.raises(OSError, match="thrift"):
        silvan.dask.fit(forest(), frame.drop(columns="repaid"), frame.repaid)
    fitted = silvan.dask.fit(forest(), frame[["amount", "town"]], frame.repaid)
    assert model_bytes(fitted) == model_bytes(forest().fit(X[["amount", "town"]], y))


@pytest.mark.parametrize("converts_strings", [False, True])
def test_the_kinds_of_columns_are_decided_once_for_all_partitions(client, converts_strings):
    row = np.arange(120)

    def late(early, last):
        return pd.Series([*np.resize(np.array(early, object), 119), last], dtype=object)

    X = pd.DataFrame(
        {
            "price": late(["1", "2", "30"], "2.5"),
            "weight": late(["1,250", "2,500", "3,125"], "0,5"),
            "day": late(["01/02/2020", "02/01/2020", "03/01/2020"], "31/01/2020"),
            "version": late(["1.5", "2.5", "3.5"], "beta"),
            "mixed": late([1.5, 2.5, 4], "?"),
            "rare": late([None], "2020-01-01"),
            "code": late(["1", "2", "30"], "4"),
            "name": [f"pet {number}" for number in row],
            "wait": pd.to_timedelta(row % 3, unit="h"),
        }
    )
    y = np.array(["a", "b", "c"])[row % 3]
    with dask.config.set({"dataframe.convert-string": converts_strings}):
        frame = dd.from_pandas(X, npartitions=4)

    def watched(fit):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return fit(), sorted(str(found.message).split("`")[1] for found in caught if "`" in str(found.message))

    alone, expected = watched(lambda: forest().fit(X, y))
    shared, named = watched(lambda: silvan.dask.fit(forest(), frame, y))
    assert named == expected == ["day", "mixed", "name", "price", "rare", "version", "weight"]
    assert model_bytes(shared) == model_bytes(alone)
    sampled, _ = watched(lambda: silvan.dask.fit(forest(), frame, y, sample_rows=20))
    assert list(X.columns[sampled.is_categorical_]) == ["version", "code", "name"]
    assert_array_equal(silvan.dask.predict_proba(sampled, frame).compute(), sampled.predict_proba(X))


@pytest.mark.filterwarnings("ignore:column")
def test_objects_that_dask_turns_into_text_keep_their_meaning(client):
    days = pd.date_range("2020-01-01", periods=3)
    for cells in ([True, False, None], list(days.date), list((days - days[0]).to_pytimedelta()), [1, 2, None]):
        X, y = pd.DataFrame({"c": pd.Series(cells * 20, dtype=object)}), np.arange(60) % 3
        frame = dd.from_pandas(X, npartitions=3)
        assert silvan.dask.fit(forest(), frame, y).score(X, y) == 1
        assert_array_equal(silvan.dask.predict(forest().fit(X, y), frame).compute(), y)


def test_predicted_text_can_be_written_to_parquet(client, loans, tmp_path):
    fitted = forest().fit(*loans)
    silvan.dask.predict(fitted, dd.from_pandas(loans[0], npartitions=3)).to_frame().to_parquet(tmp_path)
    assert list(pd.read_parquet(tmp_path).prediction) == list(fitted.predict(loans[0]))


@pytest.mark.parametrize("size", [1, 30, 37, 100])
def test_samples_have_their_size_and_take_every_row_before_any_twice(size):
    lengths = [3, 0, 57, 40]
    sampling, samples = Sampling(lengths, size, seed=2**63), range(-(-100 // size))
    partitions = np.split(np.arange(100), np.cumsum(lengths)[:-1])
    pieces = [sampling.cut(samples, Rows(ids, ids), number) for number, ids in enumerate(partitions)]
    taken = [np.concatenate([piece.X for piece in sample]) for sample in zip(*pieces, strict=True)]
    assert {len(set(rows)) for rows in taken} == {size}
    assert len(set(np.concatenate(taken))) == 100
    assert all(abs(len(piece.X) - 0.57 * size) < 2 for piece in pieces[2])


def test_a_table_that_no_worker_can_hold_is_sampled_and_stays_off_the_client(client):
    X = da.random.default_rng(0).random((40_000, 1000), chunks=(2000, -1))
    fit, stumps = silvan.dask.fit, forest(n_estimators=2, max_depth=1, max_features=None)
    tracemalloc.start()
    try:
        with pytest.warns(UserWarning, match="grow on samples of .* max_depth keeps the trees too small"):
            fitted = fit(stumps, X, X[:, 7] > 0.5)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes / 20
    finally:
        tracemalloc.stop()
    assert 10_000 < fitted[0].tree_.weighted_n_node_samples[0] < 40_000
    assert fitted.feature_importances_[7] == 1


def test_the_default_size_of_a_sample_is_the_same_in_every_call(client):
    words = np.array(["x" * length for length in range(300)], object)
    X = pd.DataFrame({f"c{n}": words if n % 2 else np.arange(300) for n in range(30)})
    with dask.config.set({"dataframe.convert-string": False}):
        partitions = Partitions.of(client, dd.from_pandas(X, npartitions=2), np.arange(300) % 2, None)
    small, large = Worker("small", 1, 10**9), Worker("large", 1, 10**10)
    calls = [(survey(forest(), partitions), workers) for workers in ([small], [large, small]) * 2]
    assert len({(fitting_rows(*call), fitting_region_rows(*call)) for call in calls}) == 1


@pytest.fixture
def sorted_table():
    """Sorted by class, with towns that a sample lacks, missing values, and a first partition without any weight."""
    random = np.random.default_rng(0)
    size, town = random.normal(size=3000).astype(np.float32), (random.random(3000) ** 4 * 300).astype(int)
    y = np.array(["a", "b", "c"])[(size + random.normal(size=3000) / 3 > 0) + town % 2]
    y[-1] = "rare"
    X = pd.DataFrame({"size": size, "town": [f"town {number}" for number in town], "noise": size[::-1]})
    order = np.argsort(y, kind="stable")
    X = X.mask(random.random(X.shape) < 0.05).iloc[order].reset_index(drop=True)
    return X, y[order], np.where(np.arange(3000) < 500, 0, np.arange(3000) % 3 + 1)


@pytest.mark.filterwarnings("ignore:.*town")
def test_a_grafted_forest_learns_from_every_row_and_is_an_ordinary_model(client, sorted_table, tmp_path):
    X, y, weights = sorted_table
    frame, estimator = dd.from_pandas(X, npartitions=6), forest(n_estimators=5, bootstrap=False, min_samples_split=9)
    fitted = silvan.dask.fit(estimator, frame, y, weights, region_rows=700, n_tops=2)
    for member, leaves in zip(fitted, fitted.apply(X).T, strict=True):
        counted = pd.crosstab(leaves, y, weights, aggfunc="sum").fillna(0)
        held = member.tree_.value[:, 0] * member.tree_.weighted_n_node_samples[:, None]
        assert_allclose(held[counted.index], counted, atol=1e-9)
        assert_allclose(held[0], counted.sum())

    X.loc[0, "town"] = "never seen"
    shares = fitted.predict_proba(X)
    assert_allclose(fitted.shap_values(X[:50]).sum(axis=1) + fitted.expected_value_, shares[:50], atol=1e-9)
    feed = {name: X[[name]].to_numpy(np.float32) for name in ("size", "noise")}
    feed["town"] = X[["town"]].astype(object).fillna("").to_numpy()
    assert_array_equal(onnxruntime.InferenceSession(fitted.to_onnx()).run(None, feed)[1], shares.astype(np.float32))
    assert_allclose(fitted.feature_importances_, clone(estimator).fit(X, y, weights).feature_importances_, atol=0.1)
    fitted.save(tmp_path / "forest.silvan")
    assert model_bytes(silvan.load(tmp_path / "forest.silvan")) == model_bytes(fitted)


def test_a_sparse_array_is_grafted_like_a_dense_one_and_needs_no_seed(client):
    X = scipy.sparse.random_array((1500, 6), density=0.7, rng=0).toarray()
    parts = da.from_array(X, (400, -1)).map_blocks(scipy.sparse.csr_matrix)
    fitted = silvan.dask.fit(silvan.ExtraTreesRegressor(2), parts, X[:, :2], region_rows=500, n_tops=1)
    assert_allclose(fitted.predict(X), X[:, :2])


@pytest.fixture
def little_room(monkeypatch):
    """Workers that can use 1 MB, which is about a thousand rows."""
    monkeypatch.setattr("silvan.dask._memory._usable", lambda _: 10**6)


@pytest.mark.usefixtures("little_room")
def test_a_table_that_no_worker_can_hold_is_grafted_into_a_forest_that_one_can(client, capsys):
    X = np.random.default_rng(0).random((6000, 5))
    parts, y = da.from_array(X, (2000, -1)), X[:, 0] + X[:, 1]
    with pytest.warns(UserWarning, match=r"min_samples_leaf=\d+, so that the forest fits in the 1 MB") as caught:
        fitted = silvan.dask.fit(silvan.RandomForestRegressor(8, random_state=0, verbose=1), parts, y, n_tops=2)
    least = min(member.tree_.n_node_samples.min() for member in fitted)
    assert f"={least}," in str(caught[0].message)
    assert (caught[0].filename, fitted.min_samples_leaf) == (__file__, 1)
    assert all(abs(member.tree_.weighted_n_node_samples[0] - 6000) < 1 for member in fitted)
    assert 4000 < sum(member.get_n_leaves() for member in fitted) < 8000
    assert capsys.readouterr().err.count("of 8 trees") == 2


@pytest.mark.usefixtures("little_room")
def test_samples_remain_for_whole_trees_and_for_more_categories_than_a_worker_can_hold(client):
    X = pd.DataFrame({"x": np.arange(3000.0), "id": pd.Categorical(np.arange(3000) % 2500)})
    for estimator, columns, reason in [
        (forest(max_leaf_nodes=9), ["x"], "max_leaf_nodes"),
        (forest(), ["id"], "categ"),
    ]:
        with pytest.warns(UserWarning, match=f"on samples of .*{reason}") as caught:
            fitted = silvan.dask.fit(
                estimator, dd.from_pandas(X[columns], npartitions=3), np.arange(3000) // 1500, n_tops=1
            )
        assert fitted[0].tree_.weighted_n_node_samples[0] < 3000
        assert caught[0].filename == __file__


def test_predictions_are_lazy_and_by_partition(client, classes, loans):
    fitted, X = forest().fit(*classes), partitioned(*classes)[0]
    labels, shares = silvan.dask.predict(fitted, X), silvan.dask.predict_proba(fitted, X)
    expected = fitted.predict(classes[0]), fitted.predict_proba(classes[0])
    fitted.fit(classes[0], classes[1] + 1)
    assert (labels.chunks, shares.shape) == (X.chunks[:1], (300, 3))
    assert_array_equal(labels.compute(), expected[0])
    assert_array_equal(shares.compute(), expected[1])

    fitted, frame = forest().fit(*loans), dd.from_pandas(loans[0], npartitions=4)
    frame, late = frame.map_partitions(lambda rows: rows[rows.index >= 120]), loans[0][120:]
    assert silvan.dask.predict(fitted, frame).compute().to_dict() == dict(enumerate(fitted.predict(late), 120))
    assert_array_equal(silvan.dask.predict_proba(fitted, frame)["yes"].compute(), fitted.predict_proba(late)[:, 1])

    several = silvan.RandomForestRegressor(3).fit(classes[0], classes[0][:, :2])
    assert_array_equal(silvan.dask.predict(several, X).compute(), several.predict(classes[0]))
    failing = silvan.dask.predict(several, X * np.inf)
    with pytest.raises(ValueError, match="infinity"):
        failing.compute()


@pytest.mark.parametrize("kind", [silvan.HistGradientBoostingClassifier, silvan.AutoClassifier])
def test_boosters_predict_on_a_cluster_but_do_not_fit_there(client, kind, loans):
    X, y = loans
    with pytest.raises(TypeError, match="each boosted tree needs all those before it"):
        silvan.dask.fit(kind(), X, y)
    fitted, parts = kind().fit(X, y), dd.from_pandas(X, npartitions=3)
    assert_array_equal(silvan.dask.predict(fitted, parts).compute(), fitted.predict(X))
    assert_array_equal(silvan.dask.predict_proba(fitted, parts).compute(), fitted.predict_proba(X))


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
