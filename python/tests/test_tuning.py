"""`tune=True`."""

import pickle

import numpy as np
import onnxruntime
import pytest
import shap
import sklearn.inspection
from helpers import model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.metrics import log_loss

import silvan

TUNED = [
    silvan.RandomForestClassifier(60, tune=True, random_state=0),
    silvan.RandomForestRegressor(60, tune=True, max_features=1, random_state=0),
    silvan.ExtraTreesClassifier(60, tune=True, bootstrap=True, random_state=0),
    silvan.BaggingRegressor(n_estimators=60, tune=True, random_state=0),
]


def noisy(seed=0, rows=1000):
    random = np.random.default_rng(seed)
    X = random.random((rows, 4), np.float32)
    return X, (X[:, 0] + X[:, 1] + random.normal(scale=0.6, size=rows)).round().clip(0, 2)


def answers(fitted, X):
    return fitted.predict_proba(X) if is_classifier(fitted) else fitted.predict(X)


def test_tuning_is_asked_for_and_lowers_the_loss():
    (X, y), (later_X, later_y) = noisy(), noisy(1)
    plain, tuned = (silvan.RandomForestClassifier(random_state=0, **given).fit(X, y) for given in ({}, {"tune": True}))
    assert plain.tuning_ is None
    assert tuned.tuning_["min_samples_split"] > 10
    assert log_loss(later_y, tuned.predict_proba(later_X)) < 0.97 * log_loss(later_y, plain.predict_proba(later_X))


@pytest.mark.parametrize("model", TUNED, ids=repr)
def test_a_tuned_forest_is_the_same_everywhere(model, tmp_path):
    fitted, X = clone(model).fit(*noisy()), noisy(1, 50)[0]
    expected = answers(fitted, X)
    assert fitted.tuning_["factor"] != 1
    assert_allclose(np.mean([answers(member, X) for member in fitted], axis=0), expected)
    assert_allclose(fitted.shap_values(X).sum(axis=1) + fitted.expected_value_, expected)
    twin = fitted.to_sklearn()
    assert_allclose(answers(twin, X), expected)
    assert_allclose(shap.TreeExplainer(twin).shap_values(X), fitted.shap_values(X), atol=1e-9)
    exported = onnxruntime.InferenceSession(fitted.to_onnx()).run(None, {"X": X})[-1]
    assert_allclose(exported.reshape(expected.shape), expected, rtol=1e-6)
    assert_array_equal(answers(pickle.loads(pickle.dumps(fitted)), X), expected)
    fitted.save(tmp_path / "model")
    assert model_bytes(clone(silvan.load(tmp_path / "model")).fit(*noisy())) == model_bytes(fitted)


def test_both_kinds_of_partial_dependence_are_tuned():
    X, y = noisy()
    fitted = clone(TUNED[1]).fit(X, y)
    recursion, brute = (
        sklearn.inspection.partial_dependence(fitted, X, [0, 1, 2, 3], grid_resolution=3, method=method)["average"]
        for method in ("recursion", "brute")
    )
    assert_allclose(recursion, brute)


@pytest.mark.parametrize("clash", [{"warm_start": True}, {"bootstrap": False}])
def test_tuning_needs_one_whole_fit_with_a_bootstrap(clash):
    with pytest.raises(ValueError, match=f"tune .*{next(iter(clash))}"):
        silvan.RandomForestRegressor(tune=True, **clash).fit(*noisy())


def test_a_forest_that_cannot_be_tuned_says_why():
    with pytest.warns(UserWarning, match="not tuned, because it has fewer than 50 trees") as caught:
        assert silvan.BaggingClassifier(tune=True).fit(*noisy()).tuning_ is None
    assert caught[0].filename == __file__
