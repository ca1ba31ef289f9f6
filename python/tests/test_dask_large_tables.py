"""Samples and grafting, for tables that no worker can hold."""

import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import scipy.sparse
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
    with pytest.warns(UserWarning, match=r"min_samples_leaf=\d+, so that the forest fits in the memory") as caught:
        fitted = silvan.dask.fit(silvan.RandomForestRegressor(8, random_state=0, verbose=1), parts, y, n_tops=2)
    least = min(member.tree_.n_node_samples.min() for member in fitted)
    assert f"={least}," in str(caught[0].message)
    assert (caught[0].filename, fitted.min_samples_leaf) == (__file__, 1)
    assert all(abs(member.tree_.weighted_n_node_samples[0] - 6000) < 1 for member in fitted)
    assert 200_000 < len(model_bytes(fitted)) < 340_000
    assert capsys.readouterr().err.count("of 8 trees") == 2


@pytest.mark.usefixtures("little_room")
def test_samples_remain_for_whole_trees_and_for_more_categories_than_a_worker_can_hold(client):
    X = pd.DataFrame({"x": np.arange(3000.0), "id": pd.Categorical(np.arange(3000) % 2500)})
    rare_flags = [f"flag {number}" for number in range(20)]
    X[rare_flags] = np.random.default_rng(0).random((3000, 20)) < 0.02
    for estimator, columns, reason in [
        (forest(max_leaf_nodes=9), ["x"], "max_leaf_nodes"),
        (forest(), ["id"], "categ"),
        (forest(max_depth=8), rare_flags, "max_depth"),
    ]:
        with pytest.warns(UserWarning, match=f"on samples of .*{reason}") as caught:
            fitted = silvan.dask.fit(
                estimator, dd.from_pandas(X[columns], npartitions=3), np.arange(3000) // 1500, n_tops=1
            )
        assert fitted[0].tree_.weighted_n_node_samples[0] < 3000
        assert caught[0].filename == __file__
