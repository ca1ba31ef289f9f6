import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import silvan
from silvan import ForestImputer

pytestmark = pytest.mark.filterwarnings("ignore:column `price` holds text that is read as")
ROWS = 40
DAYS = [datetime.date(2024, 1, 31), datetime.date(2024, 6, 15)]
MOMENTS = [datetime.datetime(2024, 1, 31, 8, 30), datetime.datetime(2024, 6, 15, 17, 0, 1, 500_000)]
SPANS = [datetime.timedelta(minutes=5), datetime.timedelta(days=2)]
# The cells of even rows and of odd rows, and their types in pandas, polars and Arrow.
COLUMNS = {
    "float": ([0.5, 8.0], "float32", pl.Float32, pa.float32()),
    "masked": ([0.5, 8.0], "Float64", pl.Float64, pa.float64()),
    "count": ([1, 70], "Int16", pl.Int16, pa.int16()),
    "flag": ([True, False], "boolean", pl.Boolean, pa.bool_()),
    "text": (["cat", "dog"], "string", pl.String, pa.large_string()),
    "objects": (["cat", "dog"], object, pl.Enum(["dog", "cat"]), pa.string()),
    "category": (["a", "b"], "category", pl.Categorical, pa.dictionary(pa.int32(), pa.string())),
    "codes": ([3, 11], "category", pl.UInt8, pa.dictionary(pa.int8(), pa.int64())),
    "day": (DAYS, "date32[pyarrow]", pl.Date, pa.date32()),
    "moment": (MOMENTS, "datetime64[ms]", pl.Datetime("ms"), pa.timestamp("ms")),
    "zoned": (
        [moment.replace(tzinfo=datetime.UTC) for moment in MOMENTS],
        "datetime64[us, Asia/Tokyo]",
        pl.Datetime("us", "Asia/Tokyo"),
        pa.timestamp("us", "Asia/Tokyo"),
    ),
    "span": (SPANS, "timedelta64[ns]", pl.Duration("ns"), pa.duration("ns")),
    "money": ([Decimal("1.10"), Decimal("9.99")], object, pl.Decimal(5, 2), pa.decimal128(5, 2)),
    "price": (["12.5 kg", "3 kg"], object, pl.String, pa.string()),
}


def build(library, holes=False):
    """With `holes`, each of the first rows lacks another cell."""

    def cells(position, pair):
        return [None if holes and row == position else pair[row % 2] for row in range(ROWS)]

    columns = [(name, cells(at, pair), types) for at, (name, (pair, *types)) in enumerate(COLUMNS.items())]
    if library == "pandas":
        series = {name: pd.Series(pd.array(cells, types[0]), dtype=types[0]) for name, cells, types in columns}
        return pd.DataFrame(series).set_axis(range(100, 100 + ROWS))
    if library == "polars":
        return pl.DataFrame([pl.Series(name, cells, types[1]) for name, cells, types in columns])
    return pa.table({name: pa.array(cells, types[2]) for name, cells, types in columns})


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
    else:
        assert found.schema == expected.schema
        assert pa.table(found).to_pydict() == pa.table(expected).to_pydict()


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow"])
def test_every_type_of_column_is_filled_in_its_own_type(library, tmp_path):
    holed, whole = build(library, holes=True), build(library)
    imputer = ForestImputer(10, random_state=0).fit(whole)
    assert_same(imputer.transform(holed), whole)
    assert_same(holed, build(library, holes=True))

    # A lone row has no cell to copy, and a file holds no Python objects.
    imputer.save(tmp_path / "imputer.silvan")
    loaded = silvan.load(tmp_path / "imputer.silvan")
    assert loaded.get_params() == imputer.get_params()
    for row, name in enumerate(COLUMNS):
        if not (library == "pandas" and COLUMNS[name][1] is object):
            assert_same(loaded.transform(holed[row : row + 1]), whole[row : row + 1])


def test_a_column_without_a_type_gets_that_of_training():
    imputer = ForestImputer(10, random_state=0).fit(build("pandas")[["float", "text", "moment", "flag"]])
    for new in (pd.DataFrame, pl.DataFrame, pa.table):
        row = new({"other": [None], "flag": [None], "float": [8.0], "text": [np.nan], "moment": [None]})
        expected = {"other": None, "flag": False, "float": 8.0, "text": "dog", "moment": MOMENTS[1]}
        assert pa.table(imputer.transform(row)).to_pylist() == [expected]


def test_arrays_stay_arrays():
    X = np.array([[0.5, 3], [8.0, 11]] * 20, np.float32)
    imputer = ForestImputer(10, categorical_features=[1], random_state=0).fit(X)
    filled = imputer.transform(np.array([[np.nan, 3], [8.0, np.nan]], np.float32))
    np.testing.assert_array_equal(filled, X[:2], strict=True)
    objects = np.array([[0.5, "cat"], [8.0, "dog"]] * 20, object)
    imputer = pickle.loads(pickle.dumps(ForestImputer(10, random_state=0).fit(objects)))
    assert imputer.transform([[None, "cat"], [8.0, None]]).tolist() == objects[:2].tolist()


def test_dicts_stay_dicts():
    imputer = ForestImputer(10, random_state=0).fit({"kg": [0.5, 8.0] * 20, "pet": ["cat", "dog"] * 20})
    cat, dog = {"kg": 0.5, "pet": "cat"}, {"kg": 8.0, "pet": "dog"}
    assert imputer.transform({"kg": 8.0, "pet": None}) == dog
    assert imputer.transform([{"kg": 0.5}, {"pet": "dog"}]) == [cat, dog]
    assert imputer.transform({"kg": [0.5, 8.0], "pet": None}) == {"kg": [0.5, 8.0], "pet": ["cat", "dog"]}
    filled = imputer.transform({"kg": np.array([np.nan, 8.0]), "pet": pd.Series(["cat", None], [7, 9])})
    np.testing.assert_array_equal(filled["kg"], np.array([0.5, 8.0]), strict=True)
    pd.testing.assert_series_equal(filled["pet"], pd.Series(["cat", "dog"], [7, 9]))


def test_it_is_as_accurate_as_scikit_learns_and_knows_its_error():
    X, y = load_diabetes(return_X_y=True)
    is_hidden = np.random.default_rng(0).random(X.shape) < 0.2
    holed = np.where(is_hidden, np.nan, X)
    imputer = ForestImputer(random_state=0)
    filled = imputer.fit_transform(holed)
    with pytest.warns(UserWarning, match="Early stopping"):
        theirs = IterativeImputer(RandomForestRegressor(15, random_state=0), max_iter=2).fit_transform(holed)
    ours, theirs = (np.sqrt(np.mean((found - X)[is_hidden] ** 2)) for found in (filled, theirs))
    assert ours < theirs
    assert np.sqrt(np.mean(imputer.oob_errors_**2)) == pytest.approx(ours, rel=0.1)
    # The odd cell that every tree of a forest drew cannot be measured.
    assert imputer.guessing_errors_ == pytest.approx(np.nanstd(holed, axis=0), rel=0.005)
    np.testing.assert_array_equal(filled[~is_hidden], X[~is_hidden])
    assert make_pipeline(imputer, Ridge(0.1)).fit(holed, y).score(holed, y) > 0.4


def test_what_is_not_filled_is_named():
    X = pd.DataFrame({"id": [None, *(f"n{row}" for row in range(29))], "empty": np.nan, "x": range(30)})
    with pytest.warns(UserWarning, match="column `") as caught:
        pd.testing.assert_frame_equal(ForestImputer(2).fit_transform(X), X)
    assert [str(one.message).split("`")[1] for one in caught if "keeps" in str(one.message)] == ["id", "empty"]
    with pytest.raises(TypeError, match="sparse"):
        ForestImputer().fit(csr_array(np.eye(3)))


@parametrize_with_checks([ForestImputer(5, max_iter=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_come_back_in_the_order_of_their_names(make):
    cells = {"age": [20.0, 30.0, None, 50.0], "income": [1000.0, 2000.0, 3000.0, 4000.0]}
    imputer = ForestImputer(5, random_state=0).fit(make(cells))
    shuffled = {"income": cells["income"], "age": cells["age"]}
    assert pa.table(imputer.transform(make({"id": list("abcd"), **shuffled}))).column_names == [*cells, "id"]
    renamed = imputer.set_output(transform="pandas").transform(pd.DataFrame(shuffled))
    assert renamed["income"].tolist() == cells["income"]


def test_a_file_is_read_as_the_imputer_learnt_it(tmp_path):
    imputer = ForestImputer(5).fit(pd.DataFrame({"code": ["1", "x"] * 10, "size": [1.0, 9.0] * 10}))
    (tmp_path / "new.csv").write_text("code,size\n1,\n1,1\n")
    assert silvan.read_table(tmp_path / "new.csv", model=imputer)["code"].tolist() == ["1", "1"]
