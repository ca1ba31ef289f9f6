"""Members, bags, out-of-bag results and warm starts."""

import pickle

import numpy as np
import pytest
import sklearn.tree
from helpers import forest, model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_absolute_error, r2_score

from silvan import ExtraTreesClassifier, RandomForestRegressor


def mean_of(members, X):
    return np.mean([member.predict_proba(X) for member in members], axis=0)


def test_a_forest_is_the_mean_of_its_members(loans):
    X, y = loans
    fitted = forest(max_depth=4).fit(X, y)
    assert_allclose(fitted.predict_proba(X), mean_of(fitted, X))
    assert (fitted[0].max_depth, fitted[0].max_features_, list(fitted[0].classes_)) == (4, 2, [0, 1])


def test_a_hard_vote_counts_the_members_classes(classes):
    X, y = classes
    fitted = forest(vote="hard", max_depth=2).fit(X, y)
    assert_allclose(fitted.predict_proba(X)[:, 1], np.mean([member.predict(X) == 1 for member in fitted], axis=0))
    assert len(np.unique(fitted[0].predict_proba(X))) > 2


def test_leaves_and_paths_are_the_members_side_by_side(classes):
    X, y = classes
    fitted = ExtraTreesClassifier(3, random_state=0).fit(X, y)
    paths, starts = fitted.decision_path(X)
    for index, member in enumerate(fitted):
        assert_array_equal(fitted.apply(X)[:, index], member.apply(X))
        assert (paths[:, starts[index] : starts[index + 1]] != member.decision_path(X)).nnz == 0


def test_changing_the_members_changes_the_forest(classes):
    X, y = classes
    fitted, other = forest().fit(X, y), forest(random_state=1).fit(X[:100], y[:100])
    fitted.estimators_ = fitted.estimators_[:4]
    assert model_bytes(fitted) == model_bytes(forest(n_estimators=4).fit(X, y))
    fitted.estimators_ += other.estimators_
    del fitted.estimators_[0]
    assert len(pickle.loads(pickle.dumps(fitted))) == 13
    assert_allclose(fitted.predict_proba(X), mean_of(fitted.estimators_, X))


def test_members_that_do_not_fit_are_refused(classes):
    X, y = classes
    fitted = forest().fit(X, y)
    with pytest.raises(ValueError, match="columns or categories differ"):
        fitted.estimators_ = forest().fit(X[:, :3], y).estimators_
    with pytest.raises(TypeError, match="silvan's trees"):
        fitted.estimators_ = [sklearn.tree.DecisionTreeClassifier().fit(X, y)]
    assert len(fitted.estimators_) == 10


def test_out_of_bag_predictions_come_from_the_trees_that_left_a_row_out(values):
    X, y = values
    fitted = RandomForestRegressor(30, oob_score=True, max_samples=0.5, random_state=0).fit(X, y)
    assert {len(rows) for rows in fitted.estimators_samples_} == {150}
    left_out = [~np.isin(np.arange(300), rows) for rows in fitted.estimators_samples_]
    expected = np.average([member.predict(X) for member in fitted], axis=0, weights=left_out)
    assert_allclose(fitted.oob_prediction_, expected)
    assert fitted.oob_score_ == pytest.approx(r2_score(y, expected))
    fitted.set_params(oob_score=mean_absolute_error).fit(X, y)
    assert fitted.oob_score_ == pytest.approx(mean_absolute_error(y, expected))
    assert not hasattr(fitted.set_params(oob_score=False).fit(X, y), "oob_score_")


def test_out_of_bag_results_cover_several_outputs(classes):
    X = classes[0]
    fitted = forest(n_estimators=40, oob_score=True).fit(X, X[:, :3] > 0)
    assert fitted.oob_decision_function_.shape == (300, 2, 3)
    assert fitted.oob_score_ > 0.9


def test_rows_that_were_never_out_of_bag_are_not_scored():
    random = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        fitted = forest(n_estimators=1, oob_score=True).fit(random.random((300, 3)), random.integers(0, 2, 300))
    assert 0.35 < fitted.oob_score_ < 0.65
    assert set(np.flatnonzero(np.isnan(fitted.oob_decision_function_[:, 0]))) == set(fitted.estimators_samples_[0])


def test_a_class_that_was_never_out_of_bag_gives_no_score():
    X, y = np.random.default_rng(0).random((300, 3)), np.arange(300) < 9
    with pytest.warns(UserWarning, match="every tree was trained on every row of class `True`"):
        assert np.isnan(forest(class_weight="balanced", oob_score=True).fit(X, y).oob_score_)


@pytest.mark.filterwarnings("ignore:Some inputs")
def test_a_warm_start_equals_growing_all_trees_at_once(loans):
    X, y = loans
    warm = forest(n_estimators=5, warm_start=True, oob_score=True).fit(X, y).set_params(n_estimators=12).fit(X, y)
    cold = forest(n_estimators=12, oob_score=True).fit(X, y)
    assert (model_bytes(warm), warm.oob_score_) == (model_bytes(cold), cold.oob_score_)
    with pytest.warns(UserWarning, match="does not fit new trees"):
        warm.fit(X, y)
    with pytest.raises(ValueError, match="n_estimators must be at least"):
        warm.set_params(n_estimators=3).fit(X, y)
    with pytest.raises(ValueError, match="different rows"):
        warm.set_params(n_estimators=20).fit(X[1:], y[1:])
    with pytest.raises(ValueError, match="amount"):
        warm.set_params(n_estimators=20).fit(X.rename(columns={"amount": "sum"}), y)
    assert model_bytes(warm) == model_bytes(cold)


def test_seeds_give_unrelated_bags(classes):
    bags = [
        set(rows)
        for seed in range(3)
        for rows in forest(n_estimators=50, random_state=seed).fit(*classes).estimators_samples_
    ]
    shared = [len(bag & other) / 300 for index, bag in enumerate(bags) for other in bags[:index]]
    assert max(shared) < 0.55
    assert np.mean(shared) == pytest.approx(0.4, abs=0.01)


def test_a_generator_or_no_seed_gives_new_trees_each_time(classes):
    for seed in (None, np.random.RandomState(0)):
        assert len({model_bytes(forest(random_state=seed).fit(*classes)) for _ in range(2)}) == 2
    assert len({model_bytes(forest(random_state=np.random.RandomState(0)).fit(*classes)) for _ in range(2)}) == 1
