"""Estimators that earlier releases pickled load as what they were, and answer as they did."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone, is_classifier

import silvan

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
    pytest.mark.filterwarnings("ignore:tree_ cannot express"),
]

FOLDERS = {
    "0.1.0": [
        "adaboost_classifier",
        "adaboost_regressor",
        "bagging",
        "c45",
        "extra_trees_edited",
        "forest_classifier",
        "forest_member",
        "quantile_forest",
        "tree",
    ],
}
RELEASED = Path(__file__).parent / "released"
each_pickle = pytest.mark.parametrize("name", [f"{folder}/{name}" for folder in FOLDERS for name in FOLDERS[folder]])

TRAINING_ROWS = range(60)
NEW_ROWS = range(60, 72)
ATTRIBUTES = [
    "classes_",
    "estimator_errors_",
    "estimator_weights_",
    "estimators_features_",
    "estimators_samples_",
    "feature_importances_",
    "feature_names_in_",
    "is_categorical_",
    "n_features_in_",
    "n_outputs_",
    "oob_decision_function_",
    "oob_prediction_",
    "oob_score_",
    "threshold_",
]


def table(rows, estimator):
    """Features and a target that suits the estimator. A model knows its training rows by a hash, so none may change."""
    row = np.array(rows)
    size = row * 37 % 41 / 4
    town = np.array(["Lima", "Oslo", "西安"], dtype=object)[row * row % 7 % 3]
    insured = row * 5 % 11 < 5
    values = size + 4 * (town == "Oslo") + 2 * insured + row * 13 % 17 / 4
    town[(row >= NEW_ROWS.start) & (row % 4 == 0)] = "unseen"
    town[row % 9 == 0] = None
    frame = pd.DataFrame({"size": np.where(row % 7 == 0, np.nan, size), "town": town, "insured": insured})
    return frame, np.where(values > 10, "yes", "no") if is_classifier(estimator) else values


def parameters(estimator):
    def spell(value):
        return type(value).__name__ if isinstance(value, BaseEstimator) else repr(value)

    return {name: spell(value) for name, value in estimator.get_params().items()}


def describe(estimator):
    """What an estimator holds and predicts, as plain values."""
    X, _ = table(NEW_ROWS, estimator)
    found = {name: getattr(estimator, name) for name in ATTRIBUTES if hasattr(estimator, name)}
    for method in ["predict", "predict_proba", "decision_function", "apply"]:
        if hasattr(estimator, method):
            found[method] = getattr(estimator, method)(X)
    if getattr(estimator, "quantiles", False):
        found["predict_quantiles"] = estimator.predict_quantiles(X, [0.1, 0.5, 0.9])
        found["predict_interval"] = estimator.predict_interval(X, 0.8)
    if getattr(estimator, "oob_score", False):
        found["oob_importance"] = estimator.oob_importance(*table(TRAINING_ROWS, estimator))
    if hasattr(estimator, "estimators_"):
        found["thresholds of the last tree"] = estimator.estimators_[-1].tree_.threshold
        found["predictions of the last tree"] = estimator.estimators_[-1].predict(X)
    if hasattr(estimator, "tree_"):
        found["thresholds"] = estimator.tree_.threshold
    return {name: np.asarray(value).tolist() for name, value in found.items()}


def load(name):
    estimator = pickle.loads((RELEASED / f"{name}.pickle").read_bytes())
    return estimator, json.loads((RELEASED / f"{name}.json").read_text(encoding="utf-8"))


@each_pickle
@pytest.mark.parametrize("is_pickled_again", [False, True])
def test_a_pickle_answers_as_it_did(name, is_pickled_again):
    estimator, record = load(name)
    if is_pickled_again:
        estimator = pickle.loads(pickle.dumps(estimator))
    assert type(estimator) is getattr(silvan, record["class"])
    # Later releases may add parameters and attributes.
    assert parameters(estimator).items() >= record["parameters"].items()
    found = describe(estimator)
    np.testing.assert_equal({key: found[key] for key in record["answers"]}, record["answers"])


@each_pickle
def test_a_pickle_fits_again_as_a_new_estimator_would(name):
    estimator, _ = load(name)
    X, y = table(TRAINING_ROWS, estimator)
    expected = clone(estimator).fit(X, y).predict(X)
    np.testing.assert_array_equal(estimator.fit(X, y).predict(X), expected)
