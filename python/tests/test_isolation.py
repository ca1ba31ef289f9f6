"""Isolation forests, beside scikit-learn's."""

import inspect
import io
import pickle

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import scipy.sparse
import shap
import sklearn.ensemble
import treelite
from helpers import command, model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import silvan


def isolation(**parameters):
    return silvan.IsolationForest(**{"random_state": 0, **parameters})


@pytest.fixture
def X():
    """A normal, a skewed, a constant and a two-valued column, exact in float32."""
    random = np.random.default_rng(0)
    columns = [random.normal(size=600), random.lognormal(size=600), np.ones(600), random.random(600) < 0.1]
    return np.column_stack(columns).astype(np.float32).astype(float)


def excused(_):
    """scikit-learn excuses the same checks."""
    reason = "a weighted row is drawn once, unlike a repeated one"
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([silvan.IsolationForest(n_estimators=20)], expected_failed_checks=excused, xfail_strict=False)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_parameters_and_attributes_are_scikit_learns(X):
    theirs, ours = sklearn.ensemble.IsolationForest(n_estimators=3).fit(X), isolation(n_estimators=3).fit(X)
    expected, found = (
        [(each.name, each.kind, each.default) for each in inspect.signature(type(forest)).parameters.values()]
        for forest in (theirs, ours)
    )
    assert found[: len(expected)] == expected
    public = [name for name in dir(theirs) if not name.startswith("_") and hasattr(theirs, name)]
    assert [name for name in public if not hasattr(ours, name)] == []
    assert isinstance(ours, type(theirs))
    assert not hasattr(ours, "feature_importances_")


@pytest.mark.parametrize(
    "parameters",
    [{}, {"max_samples": 20}, {"max_samples": 0.9}, {"max_features": 0.5}, {"bootstrap": True}, {"contamination": 0.1}],
    ids=str,
)
def test_many_trees_give_scikit_learns_scores(parameters, X):
    theirs = sklearn.ensemble.IsolationForest(n_estimators=500, random_state=0, **parameters).fit(X)
    ours = isolation(n_estimators=2000, **parameters).fit(X)
    differences = ours.score_samples(X) - theirs.score_samples(X)
    assert abs(differences).max() < 0.035
    assert abs(differences.mean()) < 0.005
    assert ours.offset_ == pytest.approx(theirs.offset_, abs=0.01)
    assert ours.max_samples_ == theirs.max_samples_
    for name in ("estimators_features_", "estimators_samples_"):
        assert len(getattr(ours, name)[0]) == len(getattr(theirs, name)[0])


def test_the_offset_follows_the_contamination_and_can_be_moved(X):
    assert isolation().fit(X).offset_ == -0.5
    forest = isolation(contamination=0.07)
    labels, scores = forest.fit_predict(X), forest.score_samples(X)
    assert forest.offset_ == pytest.approx(np.percentile(scores, 7), abs=1e-15)
    assert_array_equal(forest.decision_function(X), scores - forest.offset_)
    assert_array_equal(labels, np.where(scores < forest.offset_, -1, 1))
    assert (labels == -1).sum() == 42
    forest.offset_ = -0.6
    assert_array_equal(pickle.loads(pickle.dumps(forest)).predict(X) == -1, scores < -0.6)


@pytest.mark.parametrize("rows", [1, 4, 100, 300])
def test_equal_rows_are_no_outliers(rows):
    assert (isolation().fit_predict(np.ones((rows, 3))) == 1).all()


def test_too_many_samples_warn_and_bad_parameters_are_named(X):
    with pytest.warns(UserWarning, match="greater than the total number of samples"):
        assert isolation(max_samples=1000).fit(X).max_samples_ == 600
    for name, value in [("max_features", 5), ("max_features", 0), ("contamination", 0.6), ("max_samples", 1.5)]:
        with pytest.raises(ValueError, match=name):
            isolation(**{name: value}).fit(X)


def test_a_warm_start_adds_the_trees_of_one_fit(X):
    warm = isolation(n_estimators=10, warm_start=True, contamination=0.1).fit(X)
    whole = isolation(n_estimators=30, contamination=0.1).fit(X)
    assert model_bytes(warm.set_params(n_estimators=30).fit(X)) == model_bytes(whole)
    with pytest.warns(UserWarning, match="without increasing n_estimators"):
        warm.fit(X)
    with pytest.raises(ValueError, match="n_estimators"):
        warm.set_params(n_estimators=20).fit(X)


def test_trees_of_smaller_samples_keep_the_scale_of_the_scores():
    forest = isolation(n_estimators=1, warm_start=True).fit(np.ones((300, 2)))
    forest.set_params(n_estimators=50).fit(np.ones((10, 2)))
    assert forest.score_samples([[1, 1]]) == [-0.5]


def test_every_form_of_a_table_and_any_threads_give_the_same_scores(X):
    X[abs(X) < 1] = 0
    expected = isolation(n_jobs=1).fit(X).score_samples(X)
    for form in (scipy.sparse.csr_array, scipy.sparse.csc_matrix, pd.DataFrame, np.asfortranarray, np.float32):
        assert_array_equal(isolation(n_jobs=3).fit(form(X)).score_samples(form(X)), expected)


def test_the_members_predict_path_lengths_and_can_be_dropped(X):
    forest = isolation(n_estimators=10, max_features=2).fit(X)
    members = zip(forest.estimators_, forest.estimators_features_, strict=True)
    assert_allclose(np.mean([tree.predict(X[:, own]) for tree, own in members], axis=0), forest.path_lengths(X))
    del forest.estimators_[4:]
    assert_array_equal(forest.score_samples(X), isolation(n_estimators=4, max_features=2).fit(X).score_samples(X))


def test_a_frame_and_its_csv_give_one_model_that_each_interface_opens(loans, tmp_path):
    X, data = loans[0], tmp_path / "loans.csv"
    X.to_csv(data, index=False)
    written = command("outliers", data, "--seed=7", "--contamination=0.1", "--save", tmp_path / "theirs").stdout
    forest = isolation(random_state=7, contamination=0.1).fit(X)
    forest.save(tmp_path / "ours")
    loaded = silvan.load(tmp_path / "theirs")
    assert loaded.get_params() == forest.get_params()
    for copy in (loaded, clone(loaded).fit(X), pickle.loads(pickle.dumps(forest))):
        assert_array_equal(copy.decision_function(X), forest.decision_function(X))
    for text in (written, command("predict", tmp_path / "ours", data).stdout):
        rows = pd.read_csv(io.StringIO(text))
        assert_allclose(rows.score, -forest.score_samples(X), rtol=1e-14)
        assert_array_equal(rows.outlier, forest.predict(X) == -1)


def in_onnxruntime(forest, feed):
    contents = forest.to_onnx()
    onnx.checker.check_model(contents, full_check=True)
    return [output.ravel() for output in onnxruntime.InferenceSession(contents).run(None, feed)]


@pytest.mark.parametrize("rows", [600, 101, 51, 11])
def test_onnx_gives_the_scores_and_the_outliers_of_a_matrix(rows, X):
    """With the smaller tables, one row lies exactly on the threshold."""
    X[::50, 0] = np.nan
    forest = isolation(contamination=0.1).fit(X[:rows])
    scores, outliers = in_onnxruntime(forest, {"X": X.astype(np.float32)})
    assert_allclose(scores, -forest.score_samples(X), rtol=1e-6)
    assert_array_equal(outliers, forest.predict(X) == -1)


@pytest.mark.filterwarnings("ignore:the export does not parse dates")
def test_onnx_takes_unseen_categories_missing_values_and_dates(loans):
    X = loans[0]
    forest = isolation().fit(X)
    X.loc[:5, "town"] = "Nuuk"
    feed = {name: X[[name]].to_numpy(np.float32, na_value=np.nan) for name in ("amount", "children", "insured")}
    feed |= {name: X[[name]].astype(object).fillna("").to_numpy() for name in ("town", "grade")}
    feed["opened"] = (X.opened - pd.Timestamp(0)).dt.total_seconds().to_numpy()[:, None]
    X["amount"] = feed["amount"]
    (scores,) = in_onnxruntime(forest, feed)
    assert_allclose(scores, -forest.score_samples(X), rtol=1e-6)


def test_shap_values_add_up_to_the_path_lengths(loans):
    X = loans[0]
    forest = isolation(n_estimators=20).fit(X)
    explanation = forest.explain(X)
    assert forest.shap_output_ == "path_length"
    assert_array_equal(explanation.values, forest.shap_values(X))
    assert_allclose(explanation.base_values + explanation.values.sum(axis=1), forest.path_lengths(X))


def test_shap_and_treelite_agree_or_are_refused(X):
    forest = isolation(n_estimators=10).fit(X)
    assert_allclose(shap.TreeExplainer(forest).shap_values(X), forest.shap_values(X), atol=1e-7)
    imported = treelite.sklearn.import_model(forest)
    assert_allclose(treelite.gtil.predict(imported, X).ravel(), -forest.score_samples(X), atol=1e-7)
    X[0, 0] = np.nan
    for tool in (shap.TreeExplainer, treelite.sklearn.import_model):
        with pytest.raises(ValueError, match="extra splits for missing values"):
            tool(forest.fit(X))


def test_trees_are_drawn_and_the_score_has_a_partial_dependence(X):
    forest = isolation().fit(X)
    assert "path length" in forest.draw(0).text
    grid, means = forest.partial_dependence(X, 1, points=5)
    expected = [-forest.score_samples(np.where(np.arange(4) == 1, value, X)).mean() for value in grid]
    assert_allclose(means, expected)


def test_drift_names_the_column_that_moved(X):
    forest = isolation().fit(X)
    assert forest.drift(X) == []
    assert [found.column for found in forest.drift(X + np.array([2, 0, 0, 0]))] == ["x0"]


def test_what_does_not_apply_is_refused(X):
    forest = isolation(n_estimators=3).fit(X)
    with pytest.raises(ValueError, match="use to_onnx"):
        forest.to_sklearn()
    with pytest.raises(ValueError, match="isolation forest"):
        silvan.merge([forest, isolation(random_state=1).fit(X)])
    with pytest.raises(ValueError, match="only its own trees"):
        forest.estimators_ = isolation(n_estimators=3, random_state=1).fit(X).estimators_
