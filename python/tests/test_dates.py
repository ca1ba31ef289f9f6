"""The parts of dates that a tuned forest splits by, on their way to other tools."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import shap
import treelite
from numpy.testing import assert_allclose, assert_array_equal

import silvan


def events(rows, first, last, seed):
    random = np.random.default_rng(seed)
    milliseconds = random.integers(*np.array([first, last], "datetime64[ms]").astype(np.int64), rows)
    at = pd.Series(milliseconds.astype("datetime64[ms]"))
    X = pd.DataFrame({"size": random.random(rows, np.float32), "at": at.mask(np.arange(rows) % 17 == 0)})
    return X, X["size"] + (at.dt.weekday > 4) + at.dt.hour / 24 + at.dt.dayofyear / 365


@pytest.fixture(scope="module")
def fitted():
    return silvan.RandomForestRegressor(50, tune=True, random_state=0).fit(*events(1500, "2019", "2023", 0))


def test_later_rows_follow_the_patterns(fitted):
    X, y = events(500, "2023", "2024", 1)
    X = X.dropna()
    assert fitted.score(X, y[X.index]) > 0.9
    assert_allclose(fitted.shap_values(X).sum(axis=1) + fitted.expected_value_, fitted.predict(X))


@pytest.mark.parametrize("has_levels", [False, True])
def test_onnx_takes_the_date_as_float64(has_levels):
    def table(*arguments):
        X, y = events(*arguments)
        return (X.assign(colour=np.where(X["size"] > 0.5, "red", "blue")) if has_levels else X), y

    forest = silvan.RandomForestRegressor(50, tune=True, random_state=0).fit(*table(1500, "2019", "2023", 0))
    with pytest.warns(UserWarning, match="in seconds") as caught:
        contents = forest.to_onnx()
    assert len(caught) == 1
    onnx.checker.check_model(contents, full_check=True)
    session = onnxruntime.InferenceSession(contents)

    X = pd.concat([table(2000, "1600", "2500", 1)[0], table(2000, "2019", "2023", 2)[0]], ignore_index=True)
    X.loc[::3, "at"] = X["at"].dt.floor("D")
    X.loc[::6, "at"] -= pd.Timedelta(1, "ms").as_unit("ms")
    feed = {name: X[[name]].to_numpy() for name in X}
    feed["at"] = (feed["at"] - np.datetime64(0, "ms")) / np.timedelta64(1, "s")
    assert_array_equal(session.run(None, feed)[0].ravel(), forest.predict(X).astype(np.float32))


def test_to_sklearn_names_the_way_out(fitted):
    with pytest.raises(ValueError, match=r"\['at'\].*tune=False or --no-tune"):
        fitted.to_sklearn()


@pytest.mark.filterwarnings("ignore:tree_ cannot express")
@pytest.mark.parametrize("tool", [shap.TreeExplainer, treelite.sklearn.import_model])
def test_tools_that_walk_the_trees_are_refused(fitted, tool):
    with pytest.raises(ValueError, match=r"parts of the dates in the columns \['at'\]"):
        tool(fitted)
