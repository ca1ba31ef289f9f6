"""ID3, C4.5, bagging and AdaBoost."""

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
import sklearn.tree
from helpers import column, model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import silvan
from silvan import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    BaggingRegressor,
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
)


def test_id3_takes_the_greatest_gain_and_c45_the_greatest_ratio():
    # Gains are 1, 0.55 and 0 bits, and ratios are 0.33, 0.58 and 0.
    X = pd.DataFrame({"name": list("abcdefgh"), "size": list("SSSLLLLL"), "noise": list("xyxyxyxy")})
    y = [0, 0, 0, 0, 1, 1, 1, 1]
    id3, c45 = ID3Classifier(max_depth=1).fit(X, y), C45Classifier(max_depth=1).fit(X, y)
    assert (list(id3.feature_importances_), id3.get_n_leaves()) == ([1, 0, 0], 8)
    assert (list(c45.feature_importances_), c45.get_n_leaves()) == ([0, 1, 0], 2)
    with pytest.raises(AttributeError, match="binary trees only"):
        _ = id3.tree_


def test_a_level_without_a_branch_gets_the_answer_of_its_node():
    tree = ID3Classifier().fit(column("aabc"), [0, 0, 1, 0])
    assert tree.predict_proba([["new"]]).tolist() == [[0.75, 0.25]]
    assert tree.decision_path([["new"], ["b"]]).toarray().tolist() == [[1, 0, 0, 0], [1, 0, 1, 0]]


@pytest.mark.parametrize("change", [{"pruning_confidence": 0.05}, {"min_gain": 0.2}, {"ccp_alpha": 0.02}])
def test_c45_can_be_pruned(change, loans):
    whole, pruned = (C45Classifier(random_state=0, **parameters).fit(*loans) for parameters in ({}, change))
    assert pruned.get_n_leaves() < whole.get_n_leaves()


@pytest.mark.parametrize("kind", [BaggingClassifier, AdaBoostClassifier])
@pytest.mark.parametrize("base", [ID3Classifier, C45Classifier, DecisionTreeClassifier])
def test_ensembles_take_any_tree_and_remember_its_kind(kind, base, loans, tmp_path):
    fitted = kind(base(max_depth=2), n_estimators=5, random_state=0).fit(*loans)
    fitted.save(tmp_path / "model")
    for ensemble in (fitted, silvan.load(tmp_path / "model")):
        assert {(type(tree), tree.get_depth()) for tree in ensemble} == {(base, 2)}


@pytest.mark.parametrize("kind", [BaggingRegressor, AdaBoostRegressor])
def test_scikit_learns_trees_are_read_as_settings(kind, values):
    trees = (sklearn.tree.ExtraTreeRegressor(max_depth=2), DecisionTreeRegressor(max_depth=2, splitter="random"), None)
    theirs, ours, usual = (model_bytes(kind(tree, random_state=0).fit(*values)) for tree in trees)
    assert theirs == ours != usual


@pytest.mark.parametrize("kind", [BaggingClassifier, AdaBoostClassifier])
@pytest.mark.parametrize("other", [LogisticRegression(), DecisionTreeRegressor(), silvan.RandomForestClassifier()])
def test_other_estimators_are_refused(kind, other, classes):
    with pytest.raises(ValueError, match=f"use sklearn.ensemble.{kind.__name__}"):
        kind(other).fit(*classes)


@pytest.mark.parametrize("replace", [False, True])
def test_bagged_trees_keep_to_their_own_features(replace, values):
    X, y = values
    fitted = BaggingRegressor(max_features=4, bootstrap_features=replace, random_state=0).fit(X, y)
    members = list(zip(fitted, fitted.estimators_features_, strict=True))
    assert any(len(features) < 4 for _, features in members) == replace
    for tree, features in members:
        assert_array_equal(np.flatnonzero(tree.feature_importances_), features)
        assert_array_equal(tree.predict(X[:, features]), tree.predict(X))
    assert_allclose(np.mean([tree.predict(X) for tree in fitted], axis=0), fitted.predict(X))
    with pytest.raises(ValueError, match="at most the 6 features"):
        fitted.set_params(max_features=7).fit(X, y)


def test_bagging_without_a_bootstrap_draws_no_row_twice(classes):
    fitted = BaggingClassifier(bootstrap=False, max_samples=0.5).fit(*classes)
    assert {(len(rows), len(set(rows))) for rows in fitted.estimators_samples_} == {(150, 150)}


@pytest.mark.parametrize("count", [2, 3])
def test_samme_equals_scikit_learns(count, classes):
    X, y, weights = classes[0], classes[1] % count, np.random.default_rng(0).uniform(0.5, 2, 300)
    kinds = (AdaBoostClassifier, sklearn.ensemble.AdaBoostClassifier)
    ours, theirs = (kind(n_estimators=20, learning_rate=0.7).fit(X, y, weights) for kind in kinds)
    for name in ("estimator_weights_", "estimator_errors_", "feature_importances_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), err_msg=name)
    for name in ("predict", "predict_proba", "decision_function"):
        assert_allclose(getattr(ours, name)(X), getattr(theirs, name)(X), atol=1e-12, err_msg=name)
        own, expected = (list(getattr(each, f"staged_{name}")(X)) for each in (ours, theirs))
        assert_allclose(own, expected, atol=1e-12, err_msg=name)
    assert_allclose(list(ours.staged_score(X, y)), list(theirs.staged_score(X, y)))


def test_r2_improves_on_its_first_tree_by_any_loss(values):
    final = set()
    for loss in ("linear", "square", "exponential"):
        fitted = AdaBoostRegressor(n_estimators=20, loss=loss, random_state=0).fit(*values)
        first, *_, last = fitted.staged_score(*values)
        assert first + 0.1 < last == fitted.score(*values)
        final.add(last)
    assert len(final) == 3


def test_boosting_can_be_cut_short_after_the_fit(classes):
    X, y = classes
    fitted = AdaBoostClassifier(n_estimators=9).fit(X, y)
    expected = list(fitted.staged_predict_proba(X))[3]
    fitted.estimators_ = fitted.estimators_[:4]
    assert_array_equal(fitted.predict_proba(X), expected)


def test_runaway_boosting_stays_finite():
    random = np.random.default_rng(0)
    X, y = random.random((60, 2)), random.integers(0, 3, 60)
    fitted = AdaBoostClassifier(n_estimators=300, learning_rate=5).fit(X, y)
    assert np.isfinite([*fitted.estimator_weights_, *fitted.feature_importances_, *fitted.predict_proba(X).flat]).all()


def test_a_perfect_stump_is_the_only_member():
    fitted = AdaBoostClassifier(n_estimators=3).fit(column(range(4)), [0, 0, 1, 1])
    assert (len(fitted), list(fitted.estimator_weights_), list(fitted.estimator_errors_)) == (1, [1, 0, 0], [0, 1, 1])
