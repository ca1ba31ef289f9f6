"""How the rows, columns and targets of Dask collections are read."""

import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import scipy.sparse
from clusters import partitioned
from helpers import forest, model_bytes
from numpy.testing import assert_array_equal

import silvan

pytestmark = pytest.mark.usefixtures("cluster_deadline")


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


@pytest.mark.parametrize("labels", [np.arange(200), np.arange(200) % 70, np.arange(200).astype(str).astype(object)])
def test_indexes_that_show_another_order_of_the_rows_are_refused(client, loans, labels):
    X, y = (part.set_axis(labels).sample(frac=1, random_state=0) for part in loans)
    weights, by_index = pd.Series(1.0, X.index), dd.from_pandas(X, npartitions=3)
    for name, given in [
        ("y", [y]),
        ("y", [dd.from_pandas(y, npartitions=2, sort=False)]),
        ("sample_weight", [dd.from_pandas(y, npartitions=3), weights]),
    ]:
        with pytest.raises(ValueError, match=f"X and {name} have the same index labels in a different order"):
            silvan.dask.fit(forest(), by_index, *given)

    expected, as_given = model_bytes(forest().fit(X, y)), dd.from_pandas(X, npartitions=1, sort=False)
    for target in (y, y.set_axis(range(1000, 1200)), dd.from_pandas(y, npartitions=3, sort=False)):
        assert model_bytes(silvan.dask.fit(forest(), as_given, target)) == expected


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
