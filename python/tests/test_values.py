"""A value means one thing, whatever type and library carry it."""

import datetime
import io
import pickle
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse
from helpers import command, forest, model_bytes
from sklearn.metrics import r2_score

import silvan

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
converted = pytest.mark.usefixtures("conversions_are_expected")


@pytest.fixture
def conversions_are_expected():
    warnings.filterwarnings("ignore", ".* holds text that is read as|y holds")


# A tree can give each of three rows its own answer, which only a recognised value gets back.
ANSWERS = [10.5, 30.5, 20.5]
DAYS = pd.to_datetime(["2020-01-01", "2020-04-01", "2021-01-01"])
MOMENTS = pd.to_datetime(["1969-07-20 20:17:40.125", "2020-01-01 09:30:00.001", "2020-01-01 09:30:00.002"])
WAITS = pd.to_timedelta([-90, 3600, 3 * 86400 + 1], unit="s")
TIMES = [datetime.time(0, 0), datetime.time(9, 30), datetime.time(23, 59, 59, 500_000)]
IDS = [2**60 + 1, 2**60 + 2, 2**60 + 3]


def series(values, dtype=None):
    return pd.Series(values, dtype=dtype)


def through_csv(values):
    return pd.read_csv(io.StringIO(series(values).rename("c").to_csv(index=False))).c


# Each family holds the same three values, in the types that they may come in.
FAMILIES = {
    "whole": {
        **{dtype: series([1, 2, 30], dtype) for dtype in ["i8", "u1", "f4", "f8", "Int16", "O", "int64[pyarrow]"]},
        "decimal": series([Decimal("1.0"), Decimal("2.0"), Decimal("30.0")]),
        "text": series(["1", "2", "30"]),
        "text of floats": series(["1.0", "2.0", "30.0"]),
    },
    "fraction": {
        **{dtype: series([0.1, 0.7, 123.456], dtype) for dtype in ["f4", "f8", "Float32", "Float64", "O"]},
        "decimal": series([Decimal("0.100"), Decimal("0.700"), Decimal("123.456")]),
        "text": series(["0.1", "0.7", "123.456"]),
    },
    "boolean": {
        **{dtype: series([False, True], dtype) for dtype in ["?", "boolean", "O", "i1", "bool[pyarrow]"]},
        "text": series(["False", "True"]),
        "capitals": series(["FALSE", "TRUE"]),
    },
    "day": {
        **{unit: series(DAYS.as_unit(unit)) for unit in ["s", "us", "ns"]},
        "zone": series(DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo")),
        "dates": series(DAYS.date),
        "months": series(DAYS.to_period("M")),
        "quarters": series(DAYS.to_period("Q")),
        "text": series(DAYS.strftime("%Y-%m-%d")),
        "iso": series(DAYS.strftime("%Y-%m-%dT%H:%M:%SZ")),
    },
    "moment": {
        **{unit: series(MOMENTS.as_unit(unit)) for unit in ["ms", "us", "ns"]},
        "objects": series(MOMENTS.to_pydatetime(), "O"),
        "text": through_csv(MOMENTS),
    },
    "duration": {
        **{unit: series(WAITS.as_unit(unit)) for unit in ["s", "ms", "us", "ns"]},
        "objects": series(WAITS.to_pytimedelta(), "O"),
        "arrow": series(WAITS, "duration[ms][pyarrow]"),
        "text": through_csv(WAITS),
        "text of Python": series(map(str, WAITS.to_pytimedelta())),
    },
    "time of day": {
        "objects": series(TIMES),
        "ms": series(TIMES, "time32[ms][pyarrow]"),
        "ns": series(TIMES, "time64[ns][pyarrow]"),
        "text": through_csv(TIMES),
    },
    "id": {
        **{dtype: series(IDS, dtype) for dtype in ["i8", "u8", "Int64", "O", "int64[pyarrow]"]},
        "decimal": series(map(Decimal, IDS)),
        "text": series(map(str, IDS)),
    },
}
EACH_FORM = [(family, form) for family, forms in FAMILIES.items() for form in forms]


def tree(X, **parameters):
    return silvan.DecisionTreeRegressor(**parameters).fit(X, np.resize(ANSWERS, len(X)))


def frame(values):
    return pd.DataFrame({"c": values})


def containers(column):
    """The column in every library, plain and as categories."""
    plain = frame(column)
    found = {"pandas": plain, "arrow": pa.table(plain), "polars": pl.from_pandas(plain)}
    if not isinstance(column.dtype, pd.ArrowDtype):
        coded = plain.astype("category")
        found |= {"pandas category": coded, "arrow dictionary": pa.table(coded)}
    return found


@converted
@pytest.mark.parametrize("declared", [None, ["c"]], ids=["as it comes", "declared"])
@pytest.mark.parametrize(("family", "form"), EACH_FORM)
def test_every_type_is_recognised_in_every_other(family, form, declared):
    column = FAMILIES[family][form]
    asked = {(other, name): X for other, cells in FAMILIES[family].items() for name, X in containers(cells).items()}
    for library, trained in containers(column).items():
        fitted = tree(trained, categorical_features=declared)
        if family == "id" and fitted.is_categorical_ is None:
            continue
        wrong = [name for name, X in asked.items() if fitted.predict(X).tolist() != ANSWERS[: len(column)]]
        assert not wrong, library


@converted
@pytest.mark.parametrize(("family", "form"), EACH_FORM)
def test_arrays_and_lists_are_recognised(family, form):
    trained = frame(FAMILIES[family][form]).to_numpy()
    for declared in [[0]] if family == "id" else [None, [0]]:
        fitted = tree(trained, categorical_features=declared)
        for other, cells in FAMILIES[family].items():
            for X in (frame(cells).to_numpy(), [[cell] for cell in cells]):
                assert fitted.predict(X).tolist() == ANSWERS[: len(cells)], other


@converted
@pytest.mark.parametrize("declared", [None, ["c"]], ids=["as it comes", "declared"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_command_recognises_every_type_in_csv_and_parquet(family, declared, tmp_path):
    forms = FAMILIES[family]
    rows = len(next(iter(forms.values())))
    for shift, trained in enumerate(forms.values()):
        fitted = tree(frame(trained), categorical_features=["c"] if family == "id" else declared)
        fitted.save(tmp_path / "model")
        for step in (0, 1, 3):
            form = list(forms)[(shift + step) % len(forms)]
            asked = frame(forms[form])
            asked.to_parquet(tmp_path / "rows.parquet")
            asked.to_csv(tmp_path / "rows.csv", index=False)
            for name in ["rows.parquet"] if form == "quarters" else ["rows.parquet", "rows.csv"]:
                done = command("predict", tmp_path / "model", tmp_path / name)
                assert done.stdout.split()[1:] == list(map(str, ANSWERS[:rows])), (shift, form, name, done.stderr)


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "W-SAT", "D", "h", "min", "s", "ms", "us"]
)
def test_a_period_is_its_start_everywhere(frequency, tmp_path):
    periods = pd.period_range("1969-12-25", periods=40, freq=frequency).to_series(index=range(40))
    X, y = frame(periods.mask(periods.index == 5)), pd.Series(np.arange(40) + 0.5, name="y")
    expected = silvan.DecisionTreeRegressor(random_state=0).fit(frame(X.c.dt.start_time), y)
    for table in (X, X.astype(object), pa.table(X), pl.from_pandas(X)):
        assert model_bytes(silvan.DecisionTreeRegressor(random_state=0).fit(table, y)) == model_bytes(expected)
    expected.save(tmp_path / "model")
    X.assign(y=y).to_parquet(tmp_path / "rows.parquet")
    done = command("predict", tmp_path / "model", tmp_path / "rows.parquet")
    assert list(map(float, done.stdout.split()[1:])) == y.tolist()


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_the_command_learns_durations_in_seconds(unit, tmp_path):
    waits = pd.to_timedelta(range(0, 400, 10), unit="min").as_unit(unit)
    table = pd.DataFrame({"wait": waits, "late": 2 * waits})
    writers = [table.to_parquet] + [pl.from_pandas(table).write_parquet] * (unit != "s")
    for write in writers:
        write(tmp_path / "rows.parquet")
        assert command("train", tmp_path / "rows.parquet", "--algorithm=cart", "-o", tmp_path / "model").returncode == 0
        predicted = silvan.load(tmp_path / "model").predict(table[["wait"]].astype("m8[ms]"))
        assert predicted.tolist() == table.late.dt.total_seconds().tolist()


def test_a_batch_that_pandas_reads_as_another_type_is_recognised():
    for levels in (["01067", "04109", "K1A0B1"], ["True", "false", "unknown"], ["1.50", "2.25", "beta"]):
        fitted = tree(frame(pd.Categorical(levels)))
        for rows in (levels[:1], levels[:2], levels):
            batch = pd.read_csv(io.StringIO("\n".join(["c", *rows])))
            assert fitted.predict(batch).tolist() == ANSWERS[: len(rows)]
    assert tree(frame([1067, 4109]), categorical_features=["c"]).predict(frame(["04109", "K1A0B1"]))[0] == ANSWERS[1]


def test_different_spellings_of_text_stay_apart():
    levels = frame(pd.Categorical(["3.1", "3.10", "03.1"]))
    assert tree(levels).predict(levels).tolist() == ANSWERS
    with pytest.warns(UserWarning, match="not seen in training"):
        tree(frame(pd.Categorical(["3.1", "7", "beta"]))).predict(frame(["3.10", "007"]))
    with pytest.warns(UserWarning, match="not seen in training"):
        tree(frame(IDS), categorical_features=["c"]).predict(frame([2**60, 2**60 + 4]))


def test_ids_survive_missing_values_and_other_columns():
    table = pd.DataFrame({"c": pd.array([IDS[0], IDS[1], None], "Int64"), "other": 0.5})
    fitted = tree(table, categorical_features=["c"])
    for X in (table, pl.from_pandas(table), pa.table(table), table.astype(object)):
        assert fitted.predict(X).tolist() == ANSWERS
    rows = [[cell, 0.5] for cell in IDS]
    assert tree(rows, categorical_features=[0]).predict(rows).tolist() == ANSWERS
    distant = frame([2**60 + 1, 2**61 + 1, 2**62 + 1])
    assert tree(distant, categorical_features=["c"]).predict(distant.astype(float)).tolist() == ANSWERS


@pytest.mark.parametrize(
    ("levels", "asked"), [(IDS, [float(IDS[0])]), (["01", "001", "x"], [1]), (["3.1", "3.10", "x"], [3.1])]
)
def test_a_number_that_could_be_two_levels_is_named(levels, asked):
    with pytest.warns(UserWarning, match="`c` holds .* could be the category"):
        tree(frame(pd.Categorical(levels))).predict(frame(asked))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", " ", "2", "NA"], [1.5, None, 2, None]),
        (["130", "?", "95"], [130, None, 95]),
        (["-3", "4", "5"], [-3, 4, 5]),
        (["$1,200", "$950", "$12,000.50"], [1200, 950, 12000.5]),
        (["12%", "7.5%", "100%"], [0.12, 0.075, 1]),
        (["1,5", "1.234,5", "1,234"], [1.5, 1234.5, 1.234]),
        (["31/01/2020", "01/02/2020", ""], pd.to_datetime(["2020-01-31", "2020-02-01", None])),
        (["1.5kg", "20 kg", "3Kg"], [1.5, 20, 3]),
        (["950", "1.2K", "3M"], [950, 1200, 3e6]),
        (["10Jan2019", "Feb-19"], pd.to_datetime(["2019-01-10", "2019-02-01"])),
        (["March 3rd, 2024", "4 Jan 2021"], pd.to_datetime(["2024-03-03", "2021-01-04"])),
    ],
)
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("repeats", [2, 60])
def test_text_of_numbers_or_dates_is_converted_with_a_warning(cells, values, library, repeats, tmp_path):
    y = np.tile(np.arange(len(cells)), repeats)
    with pytest.warns(UserWarning, match="column `c` holds text that is read as") as caught:
        fitted = forest().fit(library({"c": cells * repeats}), y)
    assert [warning.filename for warning in caught if "`c`" in str(warning.message)] == [__file__]
    expected = frame(list(values) * repeats)
    pickle.loads(pickle.dumps(fitted)).save(tmp_path / "model")
    fitted = silvan.load(tmp_path / "model")
    assert (fitted.apply(expected) == forest().fit(expected, y).apply(expected)).all()
    # Alone, a cell such as 01/02/2020 has two readings.
    alone = [fitted.predict_proba(library({"c": [cell]}))[0].tolist() for cell in cells]
    assert alone == fitted.predict_proba(expected[: len(cells)]).tolist()


@pytest.mark.parametrize(
    "column",
    [
        series(["1", "2", "30"]),
        series(["007", "8", "nan"]),
        series(["NA", "EU", "null"]),
        series(["2", "4", "more"]),
        series(["True", "False", "?"]),
        series(["1.5", "2.5", "3.5"], "category"),
        series(["2020-01-01", "2020-01-02", "2020-01-03"], "category"),
        series([str(-cell) for cell in IDS]),
    ],
)
def test_other_text_stays_categories_in_silence(column):
    for X in (frame(column), pl.from_pandas(frame(column)), pa.table(frame(column))):
        fitted = tree(X)
        assert fitted.is_categorical_.all()
        assert fitted.predict(X).tolist() == ANSWERS


@pytest.mark.parametrize(
    ("cells", "words"),
    [(["01/02/2020", "03/04/2020"], "day or the month"), (["1.5", "2.5", "3.5", "soon"], '"soon" is not a number')],
)
def test_text_in_doubt_stays_categories_with_a_warning(cells, words):
    with pytest.warns(UserWarning, match=f"`c`.*{words}"):
        assert tree(frame(cells)).is_categorical_.all()
    assert tree(frame(cells), categorical_features=["c"]).is_categorical_.all()


@converted
def test_later_tables_are_read_like_the_first():
    X = frame([f"{day:02}/02/2020" for day in range(1, 29)] * 3)
    y, early = np.arange(84) % 28 > 5, X[:12]
    fitted = forest(warm_start=True).fit(X, y)
    assert fitted.oob_importance(X, y)[0] > 0
    assert (
        fitted[0].predict(early).tolist() == fitted[0].predict(frame(pd.to_datetime(early.c, dayfirst=True))).tolist()
    )
    assert fitted.set_params(n_estimators=20).fit(early, y[:12]).score(X, y) == 1


@converted
@pytest.mark.parametrize(
    ("trained", "asked"),
    [
        ([1.5, 2.5], ["much", "1"]),
        ([1.5, 2.5], pd.Categorical(["a", "b"])),
        ([1.5, 2.5], DAYS),
        ([1.5, 2.5], WAITS),
        (DAYS, [1, 2]),
        (DAYS, WAITS),
        (DAYS, ["01/02/2020"]),
        (WAITS, [1, 2]),
        (WAITS, DAYS),
        ([True, False], ["maybe"]),
        (["red", "blue"], [0, 1]),
        (["red", "blue"], [True]),
        (["red", "blue"], DAYS),
        (["1.5 kg", "2 kg"], ["3 lb"] * 9),
    ],
)
def test_a_column_that_cannot_be_what_it_was_is_refused(trained, asked):
    with pytest.raises(ValueError, match="column `c` holds"):
        tree(frame(trained)).predict(frame(asked))


@converted
def test_dates_that_prove_another_order_are_read_in_it_with_a_warning():
    fitted = tree(frame(["31/01/2020", "01/02/2020", "01/03/2020"]))
    with pytest.warns(UserWarning, match="`c` .* month first"):
        assert fitted.predict(frame(["01/31/2020", "02/01/2020", "03/01/2020"])).tolist() == ANSWERS


@converted
def test_a_number_among_text_ignores_its_decimal_mark():
    assert tree(frame([1.125, "1,5", 1000])).predict(frame([1.125, 1.5, 1000])).tolist() == ANSWERS


@converted
def test_the_command_and_python_share_what_a_model_remembers(tmp_path):
    model, rows = tmp_path / "model", tmp_path / "rows.csv"
    tree(frame(["31/01/2020", "01/02/2020", "01/03/2020"])).save(model)
    rows.write_text("c\n01/02/2020\n")
    assert command("predict", model, rows).stdout.split()[1:] == ["30.5"]

    rows.write_text("c;k;y\n0,5;a;10,5\n1.125;a;30,5\n-999;a;20,5\n0,5;void;40,5\n")
    assert command("train", rows, "--missing=-999", "--missing=void", "--algorithm=cart", "-o", model).returncode == 0
    loaded = silvan.load(model)
    for cells in (["0,5", "1.125", "-999"], ["1,125", "1.125", "void"], [0.5, 1125, -999]):
        assert loaded.predict(frame(cells).assign(k="a")).tolist() == ANSWERS
    assert loaded.predict(frame([0.5]).assign(k="void")).tolist() == [40.5]


def test_a_declared_missing_number_is_missing_in_arrays_too(tmp_path):
    (tmp_path / "rows.csv").write_text("c,y\n-5,10.5\n1,30.5\n-999,20.5\n")
    command("train", tmp_path / "rows.csv", "--missing=-999", "--algorithm=cart", "-o", tmp_path / "model")
    loaded, X = silvan.load(tmp_path / "model"), np.array([[-5], [1], [-999.0]])
    for table in (X, X.astype("f4"), scipy.sparse.csr_array(X)):
        assert loaded.predict(table, check_input=False).tolist() == ANSWERS
    assert X[2, 0] == -999


def test_text_that_may_be_numbers_in_another_spelling_is_named():
    with pytest.warns(UserWarning, match="`c` has 30 different cells like .*4ft 0in"):
        tree(frame([f"{4 + row // 12}ft {row % 12}in" for row in range(30)] * 5))
    with pytest.warns(UserWarning, match="`c` .*3.10.* version"):
        assert tree(frame(["3.1", "3.10", "3.9"])).predict(frame(["3.1", "3.10", "3.9"])).tolist() == ANSWERS


def with_null(values, kind=None):
    return pa.chunked_array([pa.array([*values, None], kind)])


MISSING_TARGETS = {
    "durations": series([*WAITS[:2], None]),
    "duration objects": series([*WAITS[:2].to_pytimedelta(), None], "O"),
    "dates": series([*DAYS[:2], None]),
    "zoned dates": series([*DAYS[:2], None]).dt.tz_localize("UTC"),
    "periods": series([*DAYS[:2], None]).dt.to_period("M"),
    "times": series([*TIMES[:2], None]),
    "decimals": [Decimal(1), Decimal(2), Decimal("NaN")],
    "nullable": series([1, 2, None], "Int64"),
    "category": series([1, 2, None], "category"),
    "masked": np.ma.masked_equal([1, 2, 3], 3),
    "numpy strings": np.array(["1", "2", None], np.dtypes.StringDType(na_object=None)),
    "polars": pl.Series([1, 2, None]),
    "polars durations": pl.Series([*WAITS[:2].to_pytimedelta(), None]),
    "polars enum": pl.Series(["1", "2", None], dtype=pl.Enum(["1", "2"])),
    "arrow durations": with_null([1, 2], pa.duration("ms")),
    "arrow dictionary": with_null(["1", "2"]).dictionary_encode(),
    "arrow table": pa.table({"y": with_null([1, 2]).dictionary_encode()}),
}


@converted
@pytest.mark.parametrize("kind", [silvan.DecisionTreeClassifier, silvan.DecisionTreeRegressor])
@pytest.mark.parametrize("y", MISSING_TARGETS.values(), ids=MISSING_TARGETS)
def test_a_missing_target_is_refused(y, kind):
    with pytest.raises(ValueError, match=r"every row needs|Unknown label type"):
        kind().fit([[0], [1], [2]], y)


@pytest.mark.parametrize("form", ["s", "ns", "objects", "arrow"])
def test_a_target_of_durations_is_in_seconds(form):
    X, y = [[0], [1], [2]], FAMILIES["duration"][form]
    with pytest.warns(UserWarning, match="predicted in seconds"):
        fitted = silvan.DecisionTreeRegressor().fit(X, y)
    assert fitted.predict(X).tolist() == WAITS.total_seconds().tolist()
    assert fitted.score(X[::-1], y) == r2_score(WAITS.total_seconds(), WAITS.total_seconds()[::-1])


@pytest.mark.parametrize("dtype", [int, float])
def test_masked_cells_are_missing(dtype):
    masked = np.ma.masked_equal(np.array([[1], [2], [3]], dtype), 2)
    assert tree(masked).predict([[1], [np.nan], [3]]).tolist() == ANSWERS


RELEASED = Path(__file__).parent / "released/0.1.0/values"
# What each model of that folder was trained on, with `tree`, and whether its column was declared.
TRAINED_IN_FORMAT_1 = {
    "durations": (frame(WAITS), None),
    "declared_durations": (frame(WAITS), ["c"]),
    "declared_moments": (frame(MOMENTS), ["c"]),
    "declared_ids": (frame([2**60 + 1, 2**61 + 1, 2**62 + 1]), ["c"]),
    "text_of_numbers": (frame(["1.5", "2.5", "3.5"]), None),
    "text_of_dates": (frame(DAYS.strftime("%d %b %Y")), None),
    "category_of_years": (frame(pd.period_range("2020", periods=3, freq="Y")).astype("category"), None),
    "arrow_periods": (pa.table(frame(DAYS.to_period("M"))), None),
    "arrow_dictionary_of_durations": (pa.table(frame(pd.Categorical(WAITS))), None),
}


@pytest.mark.parametrize("name", TRAINED_IN_FORMAT_1)
def test_a_model_of_format_1_still_knows_its_training_rows(name):
    loaded = silvan.load(RELEASED / f"{name}.silvan")
    for estimator in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert estimator.predict(TRAINED_IN_FORMAT_1[name][0]).tolist() == ANSWERS


def test_a_model_of_format_1_still_reads_parquet_as_it_is_stored(tmp_path):
    """The command trained it on this table, as a single tree."""
    pq.write_table(pa.table({"c": WAITS.as_unit("ms"), "y": ANSWERS}), tmp_path / "rows.parquet")
    done = command("predict", RELEASED / "parquet_durations.silvan", tmp_path / "rows.parquet")
    assert done.stdout.split()[1:] == list(map(str, ANSWERS))
    assert "integers that the file stores" in done.stderr
