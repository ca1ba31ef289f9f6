"""The tools around scikit-learn get the true model, or are told that they cannot."""

import copy
import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import shap
import sklearn
import sklearn.ensemble
import sklearn.tree
import skops.io
import treelite
from boosters import TASKS, booster, scores, table
from helpers import AUTOS, BOOSTERS, ESTIMATORS, forest, model_bytes, original, small
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

import silvan

REPLACEMENTS = [kind for kind in ESTIMATORS if original(kind)]
BAGGED = [kind for kind in ESTIMATORS if hasattr(kind, "estimators_samples_")]


@pytest.fixture
def incomplete(classes):
    X, y = classes
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X), y


def answers(fitted, X):
    return fitted.predict_proba(X) if is_classifier(fitted) else fitted.predict(X)


def assert_shap_is_right(fitted, X):
    explainer = shap.TreeExplainer(fitted)
    values = explainer.shap_values(X[:40])
    assert_allclose(values, fitted.shap_values(X[:40]), atol=1e-9)
    assert_allclose(values.sum(axis=1) + explainer.expected_value, answers(fitted, X[:40]), atol=1e-9)


def assert_treelite_is_right(fitted, X):
    expected = answers(fitted, X)
    compiled = treelite.gtil.predict(treelite.sklearn.import_model(fitted), X)
    assert_allclose(compiled.reshape(expected.shape), expected, atol=1e-9)


def saved_and_loaded(fitted, folder):
    fitted.save(folder / "model")
    return silvan.load(folder / "model")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "model",
    [
        forest(),
        forest(max_depth=3, class_weight="balanced", feature_sampling="tree"),
        forest(threshold=0.2, min_samples_leaf=8, class_weight="balanced_draws"),
        silvan.ExtraTreesClassifier(10, max_depth=4, random_state=0),
        silvan.ExtraTreesRegressor(10, random_state=0),
        silvan.RandomForestRegressor(10, criterion="absolute_error", max_depth=4, quantiles=True, random_state=0),
    ],
    ids=repr,
)
def test_shap_and_treelite_read_a_forest_however_it_came(model, incomplete, tmp_path):
    X, y = incomplete[0], incomplete[1] > 0
    fitted = clone(model).fit(X, y)
    merged = silvan.merge([fitted, clone(model).set_params(random_state=1).fit(X, y)])
    for each in (fitted, merged, saved_and_loaded(merged, tmp_path)):
        assert_shap_is_right(each, X)
        assert_treelite_is_right(each, X)
    assert_shap_is_right(fitted.estimators_[0], X)


@pytest.mark.parametrize("kind", [silvan.RandomForestClassifier, silvan.ExtraTreesClassifier])
def test_a_hard_vote_is_refused_and_its_twin_is_read_right(kind, incomplete, tmp_path):
    X, y = incomplete[0].astype(np.float32), incomplete[1] > 0
    fitted = kind(10, vote="hard", max_depth=4, random_state=0).fit(X, y)
    for each in (fitted, saved_and_loaded(fitted, tmp_path), pickle.loads(pickle.dumps(fitted))):
        for read in (assert_shap_is_right, assert_treelite_is_right):
            with pytest.raises(ValueError, match=r"hard.*to_sklearn"):
                read(each, X)
        twin = each.to_sklearn()
        assert_treelite_is_right(twin, X)
        assert_allclose(twin.predict_proba(X), fitted.predict_proba(X))
        assert_allclose(shap.TreeExplainer(twin).shap_values(X[:40]), fitted.shap_values(X[:40]), atol=1e-9)
    assert "samples" in sklearn.tree.export_graphviz(fitted[0])


def test_members_from_another_vote_take_the_forests(incomplete):
    X, y = incomplete
    hard, soft, spare = (forest(vote=vote, max_depth=3).fit(X, y) for vote in ("hard", "soft", "soft"))
    spare.estimators_[:] = hard.estimators_
    assert_shap_is_right(spare, X)
    hard.estimators_[:] = soft.estimators_
    with pytest.raises(ValueError, match="hard"):
        assert_shap_is_right(hard, X)
    assert_shap_is_right(soft, X)


def test_treelite_gets_all_trees_of_an_imported_forest_that_was_extended(values):
    theirs, more = (sklearn.ensemble.RandomForestRegressor(3, random_state=seed).fit(*values) for seed in (0, 1))
    theirs.estimators_ += more.estimators_
    assert_treelite_is_right(silvan.from_sklearn(theirs), values[0])


@pytest.mark.filterwarnings("ignore:tree_ cannot express")
@pytest.mark.parametrize("kind", [silvan.RandomForestClassifier, silvan.ExtraTreesRegressor])
@pytest.mark.parametrize(
    ("cells", "declared"),
    [(pd.Categorical(np.arange(60) % 4), None), (np.arange(60) % 4, ["c"]), (list("abcd") * 15, None)],
    ids=["dtype", "declared", "text"],
)
def test_splits_on_categories_are_refused(kind, cells, declared):
    X, y = pd.DataFrame({"c": cells}), np.arange(60) % 2
    fitted = kind(5, categorical_features=declared, random_state=0).fit(X, y)
    for use in (
        lambda: shap.TreeExplainer(fitted),
        lambda: shap.TreeExplainer(fitted[0]),
        lambda: treelite.sklearn.import_model(fitted),
        lambda: copy.deepcopy(fitted[0].tree_),
    ):
        with pytest.raises(ValueError, match=r"categories in the columns \['c'\].*shap_values"):
            use()
    with pytest.warns(UserWarning, match="thresholds are NaN"):
        assert np.isnan(fitted[0].tree_.threshold[0])


def test_a_category_that_no_tree_splits_is_no_obstacle(values):
    X = np.column_stack([values[0], np.ones(300)])
    assert_shap_is_right(silvan.RandomForestRegressor(3, categorical_features=[6]).fit(X, values[1]), X)


@pytest.mark.parametrize("kind", [silvan.AdaBoostClassifier, silvan.BaggingClassifier, silvan.ID3Classifier])
def test_shap_and_treelite_take_no_other_model_for_a_forest(kind, classes):
    fitted = small(kind).fit(*classes)
    with pytest.raises(ValueError, match="not yet supported"):
        shap.TreeExplainer(fitted)
    with pytest.raises(treelite.TreeliteError, match="Not supported"):
        treelite.sklearn.import_model(fitted)


@pytest.mark.filterwarnings("error::UserWarning")
def test_shap_reads_the_members_of_adaboost_and_of_bagging(incomplete):
    for kind in (silvan.AdaBoostClassifier, silvan.AdaBoostRegressor, silvan.BaggingClassifier):
        assert_shap_is_right(small(kind).fit(*incomplete)[-1], incomplete[0])


def test_a_member_with_drawn_features_says_that_a_tool_needs_all_columns(incomplete):
    member = silvan.BaggingRegressor(max_features=3, random_state=0).fit(*incomplete)[0]
    with pytest.warns(UserWarning, match="all the columns"):
        assert_shap_is_right(member, incomplete[0])


@pytest.mark.parametrize("kind", [silvan.DecisionTreeRegressor, silvan.RandomForestRegressor])
@pytest.mark.parametrize(
    ("cells", "message"),
    [(1.7e9 + np.arange(50), "float32 is not precise enough"), (pd.date_range("2024-01-01", periods=50), "in seconds")],
    ids=["fine", "dates"],
)
def test_columns_that_shap_would_misread_are_named(kind, cells, message):
    fitted = kind().fit(pd.DataFrame({"when": cells}), np.arange(50))
    with pytest.warns(UserWarning, match=message) as caught:
        shap.TreeExplainer(fitted)
    assert "['when']" in str(caught[0].message)


@pytest.mark.parametrize("kind", [silvan.DecisionTreeRegressor, silvan.RandomForestRegressor])
def test_scikit_learns_partial_dependence_separates_what_float32_cannot(kind):
    X = 1.7e9 + np.arange(50.0)[:, None]
    fitted = kind(random_state=0).fit(X, np.arange(50))
    assert_allclose(partial_dependence(fitted, X, [0], method="recursion").average[0], fitted.predict(X))


def test_partial_dependence_on_two_features_equals_scikit_learns(values):
    ours = silvan.RandomForestRegressor(5, random_state=0).fit(*values)
    found, expected = (partial_dependence(each, values[0], [3, 0]).average for each in (ours, ours.to_sklearn()))
    assert_allclose(found, expected)


@pytest.mark.parametrize("tune", [False, True])
@pytest.mark.parametrize("task", TASKS)
def test_shap_and_a_booster_explain_the_scores_alike(task, tune):
    X, y = table(task, 300, missing=0.1)
    fitted = booster(task, tune=tune).fit(X, y)
    explainer = shap.TreeExplainer(fitted)
    assert_allclose(explainer.shap_values(X), fitted.shap_values(X), atol=1e-9)
    assert_allclose(np.squeeze(explainer.expected_value), fitted.expected_value_, atol=1e-9)
    is_logged = task in ("poisson", "gamma")
    sums = fitted.shap_values(X).sum(axis=1) + fitted.expected_value_
    assert_allclose(np.exp(sums) if is_logged else sums, scores(fitted, X), atol=1e-9)
    outputs = {"two classes": "log_odds", "four classes": "score"}
    assert fitted.shap_output_ == outputs.get(task, "log_mean" if is_logged else "value")


def test_tools_are_told_what_they_cannot_read_of_a_booster(loans):
    X, y = loans
    with pytest.raises(AttributeError, match=r"columns \['town'\].*own shap_values"):
        shap.TreeExplainer(silvan.HistGradientBoostingClassifier().fit(X[["amount", "town"]], y))
    dated = silvan.HistGradientBoostingClassifier().fit(X[["amount", "opened"]], y)
    with pytest.warns(UserWarning, match=r"\['opened'\] are in seconds"):
        shap.TreeExplainer(dated)
    with pytest.raises(AttributeError, match="treelite"):
        treelite.sklearn.import_model(dated)
    with pytest.raises(ValueError, match="not yet supported"):
        shap.TreeExplainer(silvan.AutoClassifier().fit(X[["amount"]], y))


def through_skops(estimator):
    saved = skops.io.dumps(estimator)
    unknown = skops.io.get_untrusted_types(data=saved)
    assert all(name.startswith("silvan.") for name in unknown)
    return skops.io.loads(saved, trusted=unknown)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_skops_gives_the_estimator_back(kind, loans):
    X, y = loans[0], loans[1] if is_classifier(kind()) else loans[1] == "yes"
    fitted = small(kind).fit(X, y)
    fitted._repr_html_()  # Builds the members and the nodes, which must not be saved.
    loaded = through_skops(make_pipeline(fitted))[0]
    assert (type(loaded), loaded.get_params(), model_bytes(loaded)) == (kind, fitted.get_params(), model_bytes(fitted))
    assert_array_equal(loaded.predict(X), fitted.predict(X))
    assert through_skops(kind()).get_params() == kind().get_params()


def test_skops_keeps_intervals_out_of_bag_results_and_changed_members(values):
    fitted = silvan.RandomForestRegressor(30, quantiles=True, oob_score=True, random_state=0).fit(*values)
    loaded = through_skops(fitted)
    assert_array_equal(loaded.predict_interval(values[0]), fitted.predict_interval(values[0]))
    assert_array_equal(loaded.oob_prediction_, fitted.oob_prediction_)
    del fitted.estimators_[5:]
    assert len(through_skops(fitted)) == 5
    assert_array_equal(through_skops(fitted[0]).predict(values[0]), fitted[0].predict(values[0]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_notebook_shows_fitted_loaded_and_merged_models(kind, loans, tmp_path):
    X, y = loans[0], loans[1] == "yes"
    parts = [small(kind).set_params(random_state=0).fit(X[half::2], y[half::2]) for half in (0, 1)]
    models = [parts[0], saved_and_loaded(parts[0], tmp_path)]
    if not kind.__name__.startswith("AdaBoost") and kind not in BOOSTERS + AUTOS:
        models += [silvan.merge(parts), saved_and_loaded(silvan.merge(parts), tmp_path)]
    for model in models:
        assert "n_features_in_" in model._repr_mimebundle_()["text/html"]


def test_a_notebook_shows_imported_and_mixed_forests(classes):
    imported = silvan.from_sklearn(sklearn.ensemble.RandomForestClassifier(3).fit(*classes))
    mixed = forest().fit(*classes)
    mixed.estimators_ += forest().fit(classes[0][:100], classes[1][:100]).estimators_
    for model in (imported, mixed):
        assert "n_features_in_" in make_pipeline(model)._repr_html_()
        with pytest.raises(AttributeError, match="estimators_samples_ is not known"):
            _ = model.estimators_samples_


@pytest.mark.parametrize("kind", REPLACEMENTS)
def test_tags_are_scikit_learns(kind):
    expected = get_tags(original(kind)())
    # scikit-learn's AdaBoost refuses missing values, and its tools would refuse them on behalf of this one.
    expected.input_tags.allow_nan |= kind.__name__.startswith("AdaBoost")
    expected.input_tags.sparse |= kind in BOOSTERS
    assert dataclasses.asdict(get_tags(kind())) == dataclasses.asdict(expected)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def first_fold(model, X, y, **metadata):
    """The model that a cross-validation by groups fits first, and its rows."""
    found = cross_validate(model, X, y, cv=GroupKFold(2), params=metadata, return_estimator=True, return_indices=True)
    return found["estimator"][0], found["indices"]["train"][0]


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_routed_groups_go_to_the_splitter_and_weights_need_a_request(kind, classes):
    X, y = classes
    model = small(kind).set_params(random_state=0)
    groups = np.arange(300) // 10
    weights = 1 + np.arange(300) % 3
    search = GridSearchCV(make_pipeline(model), {}, cv=GroupKFold(2)).fit(X, y, groups=groups)
    assert model_bytes(search.best_estimator_[0]) == model_bytes(clone(model).fit(X, y))
    with pytest.raises(sklearn.exceptions.UnsetMetadataPassedError):
        first_fold(model, X, y, groups=groups, sample_weight=weights)
    model.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
    fitted, rows = first_fold(model, X, y, groups=groups, sample_weight=weights)
    assert model_bytes(fitted) == model_bytes(clone(model).fit(X[rows], y[rows], weights[rows]))


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("kind", BAGGED)
def test_routed_groups_reach_the_bags_on_request(kind, classes):
    X, y = classes
    groups = np.arange(300) // 10
    model = small(kind).set_params(bootstrap=True, random_state=0).set_fit_request(groups=True)
    fitted, rows = first_fold(model, X, y, groups=groups)
    assert model_bytes(fitted) == model_bytes(clone(model).fit(X[rows], y[rows], groups=groups[rows]))


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("library", [silvan, sklearn.tree])
@pytest.mark.parametrize(("request_", "name"), [(True, "sample_weight"), ("costs", "costs")])
def test_the_tree_of_bagging_may_ask_for_the_weights(library, request_, name, classes):
    X, y = classes
    weights = 1 + np.arange(300) % 3
    model = silvan.BaggingClassifier(library.DecisionTreeClassifier(), random_state=0)
    model.estimator.set_fit_request(sample_weight=request_)
    fitted, rows = first_fold(model, X, y, groups=np.arange(300) // 10, **{name: weights})
    assert model_bytes(fitted) == model_bytes(clone(model).fit(X[rows], y[rows], weights[rows]))


WITH_A_CHANGED_TREE = """
import numpy as np, pickle, pytest, sklearn.ensemble, sklearn.inspection
from sklearn.tree import _tree

X, y = np.arange(8.0)[:, None], np.arange(8.0)
theirs = sklearn.ensemble.RandomForestRegressor(2).fit(X, y)
{change}
import silvan

forest = pickle.loads(pickle.dumps(silvan.RandomForestRegressor(2, bootstrap=False).fit(X, y)))
assert forest.predict(X).tolist() == forest[0].predict(X).tolist() == y.tolist()
assert forest.apply(X).shape == (8, 2) and forest.to_onnx() and forest._repr_html_() and forest[0]._repr_html_()
for use in (
    lambda: forest[0].tree_,
    forest.to_sklearn,
    lambda: silvan.from_sklearn(theirs),
    lambda: sklearn.inspection.partial_dependence(forest, X, [0]),
):
    with pytest.raises((AttributeError, ImportError), match="has changed its private Tree.*{cause}"):
        use()
"""
COUNTS_FOR_SHARES = """
class Tree(_tree.Tree):
    def __getstate__(self):
        state = super().__getstate__()
        return {**state, "values": state["values"] * self.weighted_n_node_samples[:, None, None]}
_tree.Tree = sklearn.tree._classes.Tree = Tree
"""


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("del _tree.Tree", "cannot import"),
        ("_tree.NODE_DTYPE = np.dtype([*_tree.NODE_DTYPE.descr, ('slope', 'f8')])", "slope"),
        (COUNTS_FOR_SHARES, "values mean something else"),
    ],
    ids=["moved", "new field", "new meaning"],
)
def test_a_changed_private_tree_stops_only_what_needs_it(change, cause):
    subprocess.run([sys.executable, "-c", WITH_A_CHANGED_TREE.format(change=change, cause=cause)], check=True)
