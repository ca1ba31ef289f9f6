"""`read_table` reads a file as the command does."""

import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import command, forest

import silvan

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "table").write_bytes(text if isinstance(text, bytes) else text.encode())
        return silvan.read_table(tmp_path / "table", **options)

    return read_text


def quietly(path, **options):
    with warnings.catch_warnings(action="ignore"):
        return silvan.read_table(path, **options)


def assert_one_model(path, *arguments, kind=silvan.RandomForestClassifier, **options):
    ours, theirs = path.with_name("ours"), path.with_name("theirs")
    assert command("train", path, "--trees=5", "--no-tune", "-o", theirs, *arguments).returncode == 0
    X = quietly(path, **options)
    y = X.pop(X.columns[-1])
    fitted = silvan.load(theirs)
    assert type(fitted) is kind
    kind(**fitted.get_params()).fit(X, y).save(ours)
    assert ours.read_bytes() == theirs.read_bytes()


def test_each_kind_of_column_keeps_its_values(read):
    frame = read(
        "zip,town,count,kids,price,paid,insured,day,wait,serial\n"
        "01067,Oslo,1,2,$1.50,true,TRUE,2024-01-31 09:30:00.000001,2 days 03:00:00,9007199254740993\n"
        "10115,,2,,$2,false,,1969-12-31 23:59:59.5,0 days 00:00:00.25,-1234567890123456789\n"
        "01067,Lima,3,0,,false,false,,,\n"
    )
    expected = {
        "zip": pd.Categorical(["01067", "10115", "01067"]),
        "town": pd.Categorical(["Oslo", None, "Lima"]),
        "count": [1, 2, 3],
        "kids": pd.array([2, None, 0], "Int64"),
        "price": [1.5, 2, np.nan],
        "paid": [True, False, False],
        "insured": pd.array([True, None, False], "boolean"),
        "day": np.array(["2024-01-31T09:30:00.000001", "1969-12-31T23:59:59.5", "NaT"], "datetime64[us]"),
        "wait": np.array([183_600_000_000, 250_000, "NaT"], "timedelta64[us]"),
        "serial": pd.array([9007199254740993, -1234567890123456789, None], "Int64"),
    }
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected), check_exact=True)


@pytest.mark.parametrize("ids", [[2**63 + 1, 5], [10**25 + 1, -7]])
def test_integers_beyond_int64_keep_every_digit(read, ids):
    assert read("id,x\n" + "".join(f"{number},1\n" for number in ids)).id.tolist() == ids


def test_ids_that_floats_would_merge_are_categories(read):
    ids = [str(2**60 + step) for step in range(3)]
    with pytest.warns(UserWarning, match="too many digits"):
        assert read("id,x\n" + "".join(f"{number},1\n" for number in ids)).id.tolist() == ids


def test_parquet_keeps_its_index_its_long_integers_and_its_nanoseconds(tmp_path):
    frame = pd.DataFrame(
        {"serial": [2**62 + 1, 3], "wait": pd.to_timedelta([1, 1500], "ns")}, pd.Index([7, 3], name="n")
    )
    frame.to_parquet(tmp_path / "table")
    pd.testing.assert_frame_equal(silvan.read_table(tmp_path / "table"), frame, check_exact=True)


@pytest.mark.parametrize("form", ["csv", "indexed", "gzip", "xlsx", "parquet", "json"])
def test_every_format_gives_the_model_of_the_command(loans, tmp_path, form):
    table, path = loans[0].join(loans[1]), tmp_path / f"loans.{form}"
    writers = {
        "csv": lambda: table.to_csv(path, index=False),
        "indexed": lambda: table.to_csv(path),
        "gzip": lambda: path.write_bytes(gzip.compress(table.to_csv(index=False).encode())),
        "xlsx": lambda: table.to_excel(path, index=False),
        "parquet": lambda: table.to_parquet(path),
        "json": lambda: table.to_json(path, orient="records", date_format="iso"),
    }
    writers[form]()
    assert list(quietly(path)) == list(table)
    assert_one_model(path)


def test_numbered_classes_of_arff_are_numbers(tmp_path):
    rows = "".join(f"{row},{'ab'[row % 2]},{2 if row < 9 else 10}\n" for row in range(30))
    head = "@relation r\n@attribute x real\n@attribute c {b,a,unused}\n@attribute y {2,10}\n@data\n"
    (tmp_path / "table").write_text(head + rows)
    assert_one_model(tmp_path / "table")


def test_a_sparse_file_stays_sparse(tmp_path):
    (tmp_path / "table").write_text("".join(f"{row % 2} {row % 20 + 1}:{row + 0.5}\n" for row in range(40)))
    frame = silvan.read_table(tmp_path / "table")
    assert set(frame.dtypes[:-1]) == {pd.SparseDtype(float, 0)}
    assert frame.iloc[1, :3].tolist() == [0, 1.5, 0]
    assert_one_model(tmp_path / "table")


@pytest.fixture
def rents(tmp_path):
    rows = (
        f"{row % 28 + 1:02}/03/2024;{-999 if row % 7 == 0 else row};{row},5 €;{row * 3},25 €\n" for row in range(60)
    )
    (tmp_path / "rents").write_text("day;area;fee;rent\n" + "".join(rows), encoding="utf-8")
    return tmp_path / "rents"


def test_a_model_remembers_how_the_file_of_its_frame_was_written(rents):
    assert_one_model(rents, "--missing=-999", kind=silvan.RandomForestRegressor, missing=-999)


def test_a_missing_value_is_forgotten_once_the_frame_holds_it(rents):
    X = silvan.read_table(rents, missing=-999).fillna({"area": -999})
    y = X.area == -999
    assert silvan.DecisionTreeClassifier().fit(X[["area"]], y).score(X, y) == 1


def test_a_model_settles_what_a_short_file_leaves_open(rents, read):
    X = silvan.read_table(rents, missing=-999)
    fitted = silvan.DecisionTreeRegressor().fit(X.drop(columns="rent"), X.rent)
    short = "who;DAY;area;fee\nann;02/03/2024;-999;1,5\n"
    with pytest.raises(ValueError, match="could start with the day or the month"):
        read(short)
    row = read(short, model=fitted).iloc[0]
    assert (row.who, row.day, row.fee) == ("ann", pd.Timestamp("2024-03-02"), 1.5)
    assert np.isnan(row.area)


def test_the_options_reach_the_reader(read):
    text = "title\n'é|x'|1.500|01/02/2024|7|0\nb|2.250|03/02/2024|8|0\n".encode("cp1252")
    layout = {"encoding": "cp1252", "skip": 1, "delimiter": "|", "quote": "single", "header": False}
    frame = read(text, **layout, decimal=",", dates="dmy", categorical=4, ignore=["column 5"])
    assert frame.iloc[0].tolist() == ["é|x", 1500, pd.Timestamp("2024-02-01"), "7"]


def test_notes_are_warnings_at_the_caller_and_name_its_arguments(read):
    with pytest.warns(UserWarning, match=r'"3.10" is read as the number 3.1.*`categorical`') as caught:
        read("version,x\n3.9,1\n3.10,2\n")
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match='column "id" .*drop it'):
        read("id,x\n" + "".join(f"{chr(97 + row) * 3},1\n" for row in range(25)))


def test_a_refusal_ends_in_arguments_that_get_past_it(read):
    text = "day,rent\n01/02/2024,1.5\n02/02/2024,a --header\n1,2,3\n03/02/2024,2.5\n04/02/2024,3.5\n"
    with pytest.raises(ValueError, match="try again with") as refusal:
        read(text)
    message = str(refusal.value)
    assert "--" not in message.replace("a --header", "")
    assert message.endswith("skip_bad_rows=True, dates='mdy', missing=['a --header']")
    with pytest.warns(UserWarning, match="line 4"):
        assert len(read(text, skip_bad_rows=True, dates="mdy", missing=["a --header"])) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": 0}, "header must be True"),
        ({"dates": "iso"}, "dates must be one of"),
        ({"delimiter": "ab"}, "delimiter is not known"),
        ({"encoding": "runes"}, "encoding is not known"),
        ({"quote": '"'}, "quote is not known"),
        ({"skip": -1}, "negative"),
        ({"ignore": "z"}, 'no column "z"'),
        ({"ignore": ["a", "b"]}, "no column left"),
        ({"sheet": 1}, "not a workbook"),
        ({"model": forest()}, "not fitted"),
    ],
)
def test_a_wrong_argument_is_named(read, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read("a,b\n1,2\n", **options)


def test_an_absent_file_gets_the_usual_exception(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        silvan.read_table(tmp_path / "absent")
