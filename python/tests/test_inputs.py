"""The same values give the same model, whatever holds them."""

import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from helpers import column, forest, model_bytes
from numpy.testing import assert_array_equal

from silvan import DecisionTreeClassifier, DecisionTreeRegressor


def unaligned(X):
    return np.frombuffer(b"." + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


def with_repeats(X):
    halves = scipy.sparse.csr_array(X / 2)
    return scipy.sparse.csr_array((halves.data.repeat(2), halves.indices.repeat(2), halves.indptr * 2), X.shape)


MATRICES = {
    **{name: lambda X, name=name: X.astype(name) for name in ("f2", "f4", ">f8", "g", "i1", "u2", "i8", "O", "U")},
    "by column": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "backwards": lambda X: X[::-1].copy()[::-1],
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "csr": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_array,
    "coo of integers": lambda X: scipy.sparse.coo_array(X.astype(int)),
    "csr with repeats": with_repeats,
    "unnamed frame": pd.DataFrame,
    "sparse frame": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
}
FRAMES = {
    "objects": lambda frame: frame.astype(object),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "time zone": lambda frame: frame.assign(opened=frame.opened.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "dates": lambda frame: frame.assign(opened=frame.opened.dt.date),
    "polars": pl.from_pandas,
    "polars dates": lambda frame: pl.from_pandas(frame).cast({"opened": pl.Date}),
    "polars enum": lambda frame: pl.from_pandas(frame).cast({"town": pl.Enum(["西安", "Oslo", "Lima"])}),
    "polars time zone": lambda frame: pl.from_pandas(FRAMES["time zone"](frame)),
    "arrow": pa.Table.from_pandas,
    "arrow dates": lambda frame: pa.Table.from_pandas(FRAMES["dates"](frame)),
    "arrow time zone": lambda frame: pa.Table.from_pandas(FRAMES["time zone"](frame)),
    "arrow chunks": lambda frame: pa.concat_tables([pa.table(frame)[:70], pa.table(frame)[70:]]),
    "arrow from polars": lambda frame: pl.from_pandas(frame).to_arrow(),
    "arrow batch": pa.RecordBatch.from_pandas,
}


@pytest.mark.parametrize("convert", MATRICES.values(), ids=MATRICES)
def test_matrices(convert, classes):
    X, y = (3 * classes[0]).round().clip(0) + 0.0, classes[1]
    expected = forest().fit(X, y)
    assert model_bytes(forest().fit(convert(X), y)) == model_bytes(expected)
    assert_array_equal(expected.predict_proba(convert(X)), expected.predict_proba(X))


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_frames(convert, loans):
    X, y = loans
    expected = forest().fit(X, y)
    assert list(expected.is_categorical_) == [False, False, True, True, False, False]
    assert model_bytes(forest().fit(convert(X), y)) == model_bytes(expected)
    assert_array_equal(expected.predict_proba(convert(X)), expected.predict_proba(X))


def test_each_row_alone_is_predicted_as_in_the_table(loans):
    X, y = loans
    fitted, rows = forest().fit(X, y), X[:40].astype(object).where(X[:40].notna(), None).to_dict("records")
    for frame in (pd.DataFrame, pl.DataFrame, pa.Table.from_pylist):
        assert_array_equal([fitted.predict_proba(frame([row]))[0] for row in rows], fitted.predict_proba(X[:40]))


def test_rows_of_mixed_cells_are_read_like_a_frame(loans):
    X, y = loans
    expected = forest().fit(X, y).predict_proba(X)
    for rows in (X.to_numpy(), X.to_numpy().tolist()):
        assert_array_equal(forest().fit(rows, y).predict_proba(rows), expected)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("cell", [Decimal, datetime.timedelta])
def test_decimals_and_durations_are_ordered(frame, cell):
    tree = DecisionTreeRegressor().fit(frame({"x": [cell(1), cell(9), None]}), [1, 9, 0])
    assert list(tree.predict(frame({"x": [cell(2), cell(8), None]}))) == [1, 9, 0]


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, lambda X: pd.DataFrame(X, copy=False)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_contiguous_floats_are_not_copied(layout, dtype):
    X, y = layout(np.ones((1000, 500), dtype)), np.arange(1000) % 2
    tracemalloc.start()
    forest(n_estimators=1).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


def test_a_sparse_matrix_too_large_to_be_dense_is_fitted():
    X, y = scipy.sparse.eye_array(200_000, format="csr"), np.arange(200_000) % 2
    stump = DecisionTreeClassifier(max_depth=1, max_features=10).fit(X, y)
    assert stump.score(X, y) == 100_001 / 200_000


@pytest.mark.parametrize("declared", [[0], ["code"], [True, False], np.array(["code"], object)])
def test_numbers_can_be_declared_categories(declared):
    X, y = pd.DataFrame({"code": [1, 2, 3, 4], "other": 0.5}), [0, 1, 0, 1]
    stump = DecisionTreeClassifier(max_depth=1, random_state=0, categorical_features=declared).fit(X, y)
    for form in (int, float, str, "category"):
        assert list(stump.predict(X.astype({"code": form}))) == y
    undeclared = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X.astype({"code": "category"}), y)
    assert model_bytes(undeclared) == model_bytes(stump)


def test_text_that_spells_numbers_stays_text_where_the_model_has_levels():
    tree = DecisionTreeClassifier().fit(column(["01", "1", "none", "none"]), [0, 1, 2, 2])
    assert list(tree.predict(column(["01", "1"]))) == [0, 1]


def test_columns_are_matched_by_name(loans):
    X, y = loans
    fitted = forest().fit(X, y)
    shuffled = X[X.columns[::-1]].assign(notes=[{}] * len(X))
    assert_array_equal(fitted.predict_proba(shuffled), fitted.predict_proba(X))
    with pytest.raises(ValueError, match="`town`"):
        fitted.predict(X.drop(columns="town"))
    with pytest.raises(ValueError, match="`amount` holds text"):
        fitted.predict(X.assign(amount="much"))
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(fitted.predict(X.to_numpy()), fitted.predict(X))


@pytest.mark.parametrize(
    ("X", "y", "error", "message"),
    [
        ([[np.inf], [0]], [0, 1], ValueError, "infinity"),
        ([0, 1], [0, 1], ValueError, "2D"),
        ([[0], [1, 2]], [0, 1], ValueError, "inhomogeneous"),
        ([[{}], [1]], [0, 1], TypeError, "dict"),
        (pd.DataFrame({"a": [[1], [2]]}), [0, 1], TypeError, "list"),
        (pl.DataFrame({"a": [[1], [2]]}), [0, 1], TypeError, "`a` holds List"),
        (pd.DataFrame({"a": [1j, 2j]}), [0, 1], ValueError, "complex"),
        (pd.DataFrame([[0, 1]], columns=["a", "a"]), [0], ValueError, "two columns are named `a`"),
        (pd.DataFrame([[0, 1]], columns=["a", 1]), [0], TypeError, "column names"),
        (pd.DataFrame({"a": []}), [], ValueError, "at least one row"),
        ([[0], [1]], [0, 1, 1], ValueError, "3 rows"),
        ([[0], [1]], ["a", None], ValueError, "needs a label"),
        ([[0], [1]], ["a", np.nan], ValueError, "needs a label"),
        ([[0], [1]], [0, np.nan], ValueError, "needs a label"),
        ([[0], [1]], pd.array([True, None]), ValueError, "needs a label"),
        ([[0], [1]], np.array(["2024", "NaT"], "M8[D]"), ValueError, "needs a label"),
        ([[0], [1]], [0.5, 1], ValueError, "continuous"),
    ],
)
def test_bad_data_gets_a_clear_error(X, y, error, message):
    with pytest.raises(error, match=message):
        forest().fit(X, y)
