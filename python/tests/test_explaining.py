"""SHAP values, importances, partial dependence, quantiles and automatic trees."""

import pickle

import numpy as np
import pytest
import sklearn.inspection
from helpers import forest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1

import silvan


def test_shap_values_add_up_with_categories_and_gaps(loans):
    X, y = loans
    for model in (forest(), forest(vote="hard"), silvan.DecisionTreeClassifier(), silvan.C45Classifier()):
        values = model.fit(X, y).shap_values(X[X.columns[::-1]])
        assert values.shape == (200, 6, 2)
        assert_allclose(model.expected_value_ + values.sum(axis=1), model.predict_proba(X), atol=1e-12)
    assert not hasattr(silvan.AdaBoostClassifier().fit(X, y), "expected_value_")


def test_shap_values_of_a_regression_have_an_axis_only_for_several_outputs(values):
    X, y = values
    model = silvan.RandomForestRegressor(5).fit(X, y)
    assert_allclose(model.expected_value_ + model.shap_values(X).sum(axis=1), model.predict(X))
    assert isinstance(model.expected_value_, float)
    model.fit(X, np.column_stack([y, X[:, 0]]))
    assert_allclose(model.expected_value_ + model.shap_values(X).sum(axis=1), model.predict(X))


def test_oob_importance_tells_signal_from_noise(values):
    X, y = values
    model = silvan.RandomForestRegressor(random_state=0).fit(X, y)
    means, errors = model.oob_importance(X, y, return_se=True)
    assert_array_equal(pickle.loads(pickle.dumps(model)).oob_importance(X, y), means)
    assert (means[:5] > 3 * errors[:5]).all()
    assert abs(means[5]) < 3 * errors[5]
    with pytest.raises(ValueError, match="not the rows"):
        model.oob_importance(X[::-1], y[::-1])


def test_oob_importance_takes_the_training_frame(loans):
    X, y = loans
    assert forest().fit(X, y).oob_importance(X[X.columns[::-1]], y).shape == (6,)


def test_partial_dependence_equals_scikit_learns(values, loans):
    X, y = values
    model = silvan.RandomForestRegressor(5).fit(X, y)
    grid, means = model.partial_dependence(X, 3, points=7)
    expected = sklearn.inspection.partial_dependence(model, X, [3], custom_values={3: grid}, method="brute")
    assert_allclose(means, expected["average"][0])

    X, y = loans
    model = forest().fit(X, y)
    levels, means = model.partial_dependence(X, "town")
    assert sorted(levels) == ["Lima", "Oslo", "西安"]
    assert_allclose(means, [model.predict_proba(X.assign(town=level)).mean(axis=0) for level in levels])
    with pytest.raises(ValueError, match="no feature named"):
        model.partial_dependence(X, "city")


def test_intervals_cover_new_rows_also_after_loading(tmp_path):
    X, y = make_friedman1(6000, 6, noise=1, random_state=0)
    silvan.RandomForestRegressor(quantiles=True, random_state=0).fit(X[:3000], y[:3000]).save(tmp_path / "m")
    model = silvan.load(tmp_path / "m")
    lower, upper = model.predict_interval(X[3000:]).T
    assert 0.88 < np.mean((lower <= y[3000:]) & (y[3000:] <= upper)) < 0.92
    quantiles = model.predict_quantiles(X[3000:], [0.1, 0.5, 0.9])
    assert quantiles.shape == (3000, 3)
    assert (np.diff(quantiles) >= 0).all()
    with pytest.raises(ValueError, match="quantiles=True"):
        silvan.RandomForestRegressor(2).fit(X[:9], y[:9]).predict_interval(X)


def test_automatic_trees_equal_that_many_trees(classes):
    model = forest(n_estimators="auto", n_jobs=3).fit(*classes)
    counted = forest(n_estimators=len(model), n_jobs=1).fit(*classes)
    assert_array_equal(model.apply(classes[0]), counted.apply(classes[0]))
    assert_array_equal(model.predict_proba(classes[0]), counted.predict_proba(classes[0]))
    with pytest.raises(ValueError, match="n_estimators"):
        silvan.AdaBoostClassifier(n_estimators="auto").fit(*classes)
