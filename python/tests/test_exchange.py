"""Models go to scikit-learn, come from it, and merge."""

import pickle

import numpy as np
import pandas as pd
import pytest
import shap
import sklearn.ensemble
import sklearn.tree
import treelite
from helpers import AUTOS, BOOSTERS, ESTIMATORS, column, forest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import silvan

THEIRS = [
    sklearn.ensemble.RandomForestClassifier(10, min_samples_leaf=3, class_weight="balanced"),
    sklearn.ensemble.RandomForestRegressor(10, max_leaf_nodes=40),
    sklearn.ensemble.RandomForestRegressor(5, criterion="absolute_error"),
    sklearn.ensemble.ExtraTreesClassifier(10, criterion="log_loss"),
    sklearn.ensemble.ExtraTreesRegressor(10),
    sklearn.tree.DecisionTreeClassifier(ccp_alpha=0.01),
    sklearn.tree.ExtraTreeRegressor(),
]


def answers(fitted, X):
    return fitted.predict_proba(X) if is_classifier(fitted) else fitted.predict(X)


def with_gaps(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)


def named(X):
    return pd.DataFrame(X).add_prefix("column ")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [kind for kind in ESTIMATORS if kind not in BOOSTERS + AUTOS])
def test_scikit_learns_estimator_gives_the_same_answers(kind, classes):
    X, y = classes
    X = named(X if kind.__name__.startswith("AdaBoost") else with_gaps(X))
    fitted = kind(random_state=0).fit(X[:200], y[:200] * 10)
    pickled = pickle.dumps(fitted.to_sklearn())
    assert b"silvan" not in pickled
    twin = pickle.loads(pickled)
    assert_allclose(answers(twin, X), answers(fitted, X), rtol=1e-12)
    assert_array_equal(twin.predict(X), fitted.predict(X))
    assert_allclose(twin.feature_importances_, fitted.feature_importances_, atol=1e-12)
    assert clone(twin).fit(X, y).n_features_in_ == 6


def test_a_hard_vote_and_several_outputs_survive(classes):
    X, y = classes
    fitted = forest(vote="hard", min_samples_leaf=10, max_features="third").fit(X, np.column_stack([y, y > 0]))
    twin = fitted.to_sklearn()
    assert_array_equal(np.hstack(twin.predict_proba(X)), np.hstack(fitted.predict_proba(X)))
    tree = twin.estimators_[0].tree_
    is_leaf = tree.children_left < 0
    assert_allclose(tree.value[0], np.average(tree.value[is_leaf], 0, tree.weighted_n_node_samples[is_leaf]))


@pytest.mark.parametrize(
    "model",
    [forest(), forest(vote="hard", max_depth=4), silvan.ExtraTreesRegressor(10), silvan.BaggingRegressor()],
    ids=repr,
)
def test_shap_and_treelite_read_it(model, classes):
    X, y = with_gaps(classes[0]).astype(np.float32), classes[1]
    twin, expected = model.fit(X, y).to_sklearn(), answers(model, X)
    explainer = shap.TreeExplainer(twin)
    assert_allclose(explainer.shap_values(X[:30]).sum(axis=1) + explainer.expected_value, expected[:30], atol=1e-9)
    compiled = treelite.gtil.predict(treelite.sklearn.import_model(twin), X)
    assert_allclose(compiled.reshape(expected.shape), expected, atol=1e-6)


@pytest.mark.parametrize("export", ["to_onnx", "to_sklearn"])
@pytest.mark.parametrize(
    ("model", "left_out"),
    [
        (silvan.RandomForestRegressor(5), None),
        (silvan.RandomForestRegressor(5, quantiles=True), "quantiles and intervals"),
        (silvan.BaggingRegressor(quantiles=True), "quantiles and intervals"),
        (silvan.ExtraTreesRegressor(5, quantiles=True), "quantiles"),
    ],
    ids=str,
)
def test_an_export_says_that_it_leaves_out_quantiles(export, model, left_out, values, recwarn):
    getattr(clone(model).set_params(random_state=0).fit(*values), export)()
    said = [str(warning.message).partition(";")[0] for warning in recwarn]
    assert said == ([f"the export leaves out {left_out}"] if left_out else [])


@pytest.mark.parametrize("export", ["to_onnx", "to_sklearn"])
def test_an_export_says_that_it_takes_dates_as_seconds(export, loans):
    fitted = forest().fit(loans[0][["amount", "insured", "opened"]], loans[1])
    with pytest.warns(UserWarning, match="give `opened` in seconds"):
        getattr(fitted, export)()


def test_scikit_learns_estimator_keeps_the_out_of_bag_results(classes):
    fitted = forest(n_estimators=40, oob_score=True).fit(*classes)
    twin = fitted.to_sklearn()
    assert twin.oob_score_ == fitted.oob_score_
    assert_array_equal(twin.oob_decision_function_, fitted.oob_decision_function_)


def test_categories_and_splits_that_float32_cannot_separate_are_refused(loans):
    with pytest.raises(ValueError, match=r"\['town', 'grade'\] hold categories"):
        forest().fit(*loans).to_sklearn()
    for start in (1.7e9, 20240101):
        with pytest.raises(ValueError, match=r"float32.*\['x0'\]"):
            silvan.DecisionTreeClassifier().fit(column(start + np.arange(6)), [0, 0, 0, 1, 1, 1]).to_sklearn()


def test_a_few_close_neighbours_in_a_large_float64_table_are_no_reason_to_refuse():
    X = np.random.default_rng(0).normal(size=(50_000, 2))
    fitted = forest().fit(X, X.sum(axis=1) + np.sin(1000 * X[:, 0]) > 0)
    twin = fitted.to_sklearn()
    thresholds = np.concatenate([member.tree_.threshold for member in twin.estimators_])
    assert (thresholds != thresholds.astype(np.float32)).any()
    assert_array_equal(twin.predict_proba(X), fitted.predict_proba(X.astype(np.float32)))


@pytest.mark.parametrize("model", THEIRS, ids=repr)
def test_an_imported_model_answers_alike_even_between_two_float32(model, classes, tmp_path):
    X, y = classes
    theirs = clone(model).set_params(random_state=0).fit(with_gaps(X), y)
    random, trees = np.random.default_rng(0), [member.tree_ for member in getattr(theirs, "estimators_", [theirs])]
    edges = [np.concatenate([tree.threshold[tree.feature == feature] for tree in trees]) for feature in range(6)]
    edges = np.column_stack([random.choice([0, *edge[np.isfinite(edge)]], 3000) for edge in edges]).astype(np.float32)
    X = with_gaps(np.vstack([X, edges + np.spacing(edges) * random.integers(-6, 7, edges.shape) / 4.0]))

    ours = silvan.from_sklearn(theirs)
    ours.save(tmp_path / "model")
    for twin in (ours, silvan.load(tmp_path / "model"), ours.to_sklearn()):
        assert_array_equal(answers(twin, X), answers(theirs, X))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    assert theirs.get_params().items() <= ours.get_params().items()


def test_an_imported_model_keeps_its_names_labels_and_outputs(classes):
    X, y = named(classes[0]), np.column_stack([np.array(["b", "c", "a"])[classes[1]], classes[1] > 0])
    theirs = sklearn.ensemble.RandomForestClassifier(5).fit(X, y)
    assert_array_equal(silvan.from_sklearn(theirs).predict(X.iloc[:, ::-1]), theirs.predict(X))


def test_other_models_are_not_imported(classes):
    with pytest.raises(NotFittedError):
        silvan.from_sklearn(sklearn.ensemble.RandomForestClassifier())
    for other in (forest(), sklearn.ensemble.AdaBoostClassifier(n_estimators=2)):
        with pytest.raises(TypeError, match=type(other).__name__):
            silvan.from_sklearn(other.fit(*classes))


def test_a_merged_forest_averages_all_trees_and_keeps_the_first_ones_parameters(loans):
    X, y = loans[0], (loans[1] == "yes").astype(np.int8)
    is_north = (X.town == "Oslo").to_numpy()
    north = forest(max_depth=5, oob_score=True, n_estimators=30).fit(X[is_north], y[is_north])
    south = forest().fit(X[~is_north].iloc[:, ::-1], y[~is_north])
    merged = silvan.merge([north, south])
    assert_allclose(merged.predict_proba(X), 0.75 * north.predict_proba(X) + 0.25 * south.predict_proba(X))
    assert (merged.n_estimators, merged.max_depth, merged.classes_.dtype) == (40, 5, np.int8)
    assert not hasattr(merged, "oob_score_")


def test_different_kinds_of_estimator_merge_into_a_forest(values):
    theirs = sklearn.ensemble.RandomForestRegressor(1).fit(*values)
    ours = [kind.fit(*values) for kind in (silvan.ExtraTreesRegressor(1), silvan.DecisionTreeRegressor(max_depth=2))]
    merged = silvan.merge([*ours, silvan.from_sklearn(theirs)])
    assert type(merged) is silvan.RandomForestRegressor
    assert_allclose(merged.predict(values[0]), np.mean([part.predict(values[0]) for part in [*ours, theirs]], axis=0))
    with pytest.raises(TypeError, match="from_sklearn"):
        silvan.merge([merged, theirs])


def test_a_merge_is_refused_with_the_usual_exceptions(classes):
    with pytest.raises(ValueError, match="seed"):
        silvan.merge([forest().fit(*classes), forest().fit(*classes)])
    with pytest.raises(ValueError, match="there are none"):
        silvan.merge([])
    with pytest.raises(NotFittedError):
        silvan.merge([forest()])


def test_coordinates_go_to_scikit_learn():
    random = np.random.default_rng(0)
    X = np.round(random.normal([37.7, -122.4], 0.05, size=(20_000, 2)), 6)
    fitted = silvan.RandomForestRegressor(5, random_state=0).fit(X, random.normal(size=len(X)))
    with pytest.warns(UserWarning, match="merges a few close values"):
        twin = fitted.to_sklearn()
    assert_allclose(twin.predict(X), fitted.predict(X.astype(np.float32)))
    assert np.isclose(twin.predict(X), fitted.predict(X)).mean() > 0.9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [silvan.RandomForestRegressor, silvan.ExtraTreesRegressor])
def test_decimals_on_midpoints_keep_their_side_in_float32(kind):
    random = np.random.default_rng(0)
    X = np.round(random.normal([0.5, 10, 37, -122], [0.1, 1, 0.3, 0.3], size=(2000, 4)), 2)
    fitted = kind(10, random_state=0).fit(X[:500], random.normal(size=500))
    assert_allclose(fitted.to_sklearn().predict(X), fitted.predict(X))
