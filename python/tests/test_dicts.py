"""A dict, or a list of dicts, is a table; and a `Pipeline` reaches intervals and quantiles."""

import datetime

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from helpers import CLASSIFIERS, REGRESSORS, forest, model_bytes, small
from scipy.sparse import dok_array
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import silvan

FORMS = {
    "rows": lambda X: X.to_dict("records"),
    "lists": lambda X: X.to_dict("list"),
    "series": lambda X: X.to_dict("series"),
    "arrays": lambda X: {name: X[name].to_numpy() for name in X},
    "polars": lambda X: pl.from_pandas(X).to_dict(),
    "arrow": lambda X: dict(zip(X, pa.table(X).columns, strict=True)),
    "rows without their missing values": lambda X: [
        X.iloc[0].to_dict(),
        *(row.dropna().to_dict() for _, row in X[1:].iterrows()),
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_model_and_the_predictions_of_the_frame(loans, form):
    X, y = loans
    fitted = forest().fit(X, y)
    assert model_bytes(forest().fit(FORMS[form](X), y)) == model_bytes(fitted)
    assert np.array_equal(fitted.predict_proba(FORMS[form](X)), fitted.predict_proba(X))


@pytest.mark.parametrize("kind", CLASSIFIERS + REGRESSORS)
def test_every_method_of_every_estimator_takes_dicts(loans, kind):
    X, y = loans[0][:60], (loans[1][:60] == "yes").astype(int)
    rows = X.to_dict("records")
    fitted = small(kind).fit(rows, y)
    for name in {"predict", "predict_proba", "decision_function", "apply", "shap_values"} & set(dir(fitted)):
        method = getattr(fitted, name)
        assert np.array_equal(method(rows), method(X))
        assert np.array_equal(method(rows[3]), method(X[3:4]))
    assert fitted.score(rows, y) == fitted.score(X, y)


@pytest.mark.parametrize("form", ["rows", "lists"])
def test_a_scorer_stops_a_booster_on_dicts(loans, form):
    X, y = loans
    booster = silvan.HistGradientBoostingClassifier(early_stopping=True, scoring="roc_auc", random_state=0, max_iter=5)
    assert list(booster.fit(FORMS[form](X), y).validation_score_) == list(booster.fit(X, y).validation_score_)


def test_one_row_is_matched_by_name_and_a_scalar_holds_for_every_row(loans):
    X, y = loans
    fitted = forest().fit(X, y)
    row = {"opened": "2024-07-01", "insured": None, "grade": None, "town": "Lima", "children": 2, "amount": 0.5}
    typed = row | {"opened": datetime.date(2024, 7, 1), "unread": {"nested": [1, 2]}}
    assert np.array_equal(fitted.predict_proba(row), fitted.predict_proba(typed))
    varied = fitted.predict_proba(row | {"amount": [-2, 0.5]})
    assert np.array_equal(varied, fitted.predict_proba([row | {"amount": -2}, row]))
    assert varied[0, 1] < varied[1, 1]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"a": 1}, "`b`"),
        ({"a": [1, 2], "b": [1]}, "equally long"),
        ({"a": {0: 1}, "b": {0: 1}}, "one value or a flat list of values"),
        ([{"a": 1, "b": 2}, [1, 2]], "must all be dicts"),
        ([{"a": [1, 2], "b": 2}], "a string, a number or a date"),
        ({}, "at least one row and one column"),
    ],
)
def test_a_wrong_dict_is_refused(X, message):
    fitted = forest().fit({"a": [1, 2], "b": [3, 4]}, [0, 1])
    with pytest.raises((ValueError, TypeError), match=message):
        fitted.predict(X)


def test_a_model_without_names_refuses_keys_but_takes_a_dok_matrix():
    fitted = silvan.DecisionTreeClassifier().fit(np.eye(2), [0, 1])
    with pytest.raises(ValueError, match="without column names"):
        fitted.predict({"a": 1, "b": 0})
    assert list(fitted.predict(dok_array(np.eye(2)))) == [0, 1]


@pytest.mark.parametrize("routes", [False, True])
@pytest.mark.parametrize(
    "regressor",
    [
        silvan.RandomForestRegressor(30, quantiles=True),
        silvan.HistGradientBoostingRegressor(early_stopping=True, validation_fraction=0.3, max_iter=5),
    ],
)
def test_a_pipeline_passes_on_interval_and_quantiles(values, regressor, routes):
    X, y = values
    with sklearn.config_context(enable_metadata_routing=routes):
        pipeline = make_pipeline(StandardScaler(), regressor).fit(X, y)
        scaled = pipeline[0].transform(X)
        assert np.array_equal(pipeline.predict(X, interval=0.8), regressor.predict_interval(scaled, 0.8))
        assert np.array_equal(
            pipeline.predict(X, quantiles=[0.1, 0.5]), regressor.predict_quantiles(scaled, [0.1, 0.5])
        )
        assert pipeline.predict(X).shape == y.shape
        with pytest.raises(ValueError, match="not both"):
            pipeline.predict(X, interval=0.8, quantiles=[0.5])
