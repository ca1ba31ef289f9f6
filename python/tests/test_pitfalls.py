"""Faults that other tree libraries have had, with the right result of each."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import CLASSIFIERS, REGRESSORS, column, forest, model_bytes
from numpy.testing import assert_array_equal

import silvan
from silvan import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor


@pytest.mark.parametrize("x", [np.arange(6) * 1e-9, 1.7e9 + np.arange(6), 20240101 + np.arange(6, dtype=np.int32)])
def test_close_values_are_separated(x):
    y = [0, 0, 0, 1, 1, 1]
    tree = pickle.loads(pickle.dumps(DecisionTreeClassifier().fit(x[:, None], y)))
    assert (tree.get_n_leaves(), list(tree.predict(x[:, None]))) == (2, y)


def test_neighbouring_floats_are_separated():
    X = column(1 + np.arange(3) * np.spacing(1.0))
    tree = DecisionTreeClassifier().fit(X, [0, 1, 0])
    assert (tree.get_n_leaves(), list(tree.predict(X))) == (3, [0, 1, 0])


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e200, 0), (1, 1e12)])
def test_the_scale_of_the_target_does_not_matter(scale, offset):
    X, y = column(range(8)), np.arange(8) // 4 * scale + offset
    tree = DecisionTreeRegressor().fit(X, y)
    assert list(tree.tree_.threshold) == [3.5, -2, -2]
    assert_array_equal(tree.predict(X), y)


def test_a_constant_target_gives_single_leaves():
    fitted = RandomForestRegressor(5).fit(column(range(50)), np.full(50, 0.1))
    assert ({tree.get_n_leaves() for tree in fitted}, list(fitted.feature_importances_)) == ({1}, [0])


def test_constant_features_do_not_stop_a_tree():
    X, y = np.column_stack([np.ones((10, 19)), range(10)]), np.arange(10) % 2
    assert {tree.score(X, y) for tree in forest(max_features=1, bootstrap=False).fit(X, y)} == {1}


@pytest.mark.parametrize("bootstrap", [True, False])
def test_extreme_weights(bootstrap, classes):
    X, y = classes[0][:40], classes[1][:40]
    assert DecisionTreeClassifier().fit(X, y, np.logspace(-300, 0, 40)).feature_importances_.sum() == pytest.approx(1)
    assert len({model_bytes(forest(bootstrap=bootstrap).fit(X, y, w)) for w in (None, 2.0**-10, 2.0**600)}) == 1


@pytest.mark.parametrize("class_weight", ["balanced", {"7": 0.75, "10": 1.5}])
def test_labels_that_look_like_numbers_stay_strings(class_weight):
    tree = DecisionTreeClassifier(class_weight=class_weight).fit(column(range(6)), ["7"] * 4 + ["10"] * 2)
    assert list(tree.classes_) == ["10", "7"]
    assert list(tree.tree_.weighted_n_node_samples / tree.tree_.n_node_samples) == [1, 0.75, 1.5]


@pytest.mark.parametrize("labels", [(False, True), (-1, 1), (3, 40), (2.0, 10.0), (2**62, 2**62 + 1), ("Z", "a")])
@pytest.mark.parametrize("majority", [0, 1])
@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical, lambda y: np.array(y, object)])
def test_labels_keep_their_order_and_type(labels, majority, container, tmp_path):
    y = [labels[majority]] * 3 + [labels[1 - majority]]
    fitted = DecisionTreeClassifier().fit([[0]] * 4, container(y))
    fitted.save(tmp_path / "model")
    for tree in (fitted, silvan.load(tmp_path / "model")):
        assert repr(tree.classes_.tolist()) == repr(list(labels))
        assert tree.predict_proba([[0]])[0, majority] == 0.75
        assert repr(tree.predict([[0]]).tolist()) == repr(y[:1])


@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_one_class(kind, rows):
    fitted = kind().fit(column(range(rows)), ["a"] * rows)
    assert (fitted.predict([[9]]).tolist(), fitted.predict_proba([[9]]).tolist()) == (["a"], [[1]])


@pytest.mark.parametrize("kind", REGRESSORS)
def test_one_row(kind):
    assert kind().fit([[0]], [2.5]).predict([[9]]).tolist() == [2.5]


def test_missing_can_be_the_signal():
    X, y = np.column_stack([np.full(4, np.nan), [5, np.nan, 5, np.nan]]), [0, 1, 0, 1]
    tree = DecisionTreeClassifier().fit(X, y)
    assert (list(tree.tree_.feature), list(tree.predict(X))) == ([1, -2, -2], y)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_all_new_levels_take_one_route(kind):
    fitted = kind(random_state=0).fit(column(["red"] * 6 + ["blue"] * 4), [0] * 6 + [1] * 4)
    green, azure = fitted.predict_proba([["green"], ["azure"]])
    assert_array_equal(green, azure)
    assert green.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("kind", "y"), [(DecisionTreeRegressor, range(40_000)), (DecisionTreeClassifier, [0, 1] * 2500)]
)
def test_many_nodes_and_deep_chains(kind, y):
    X = np.arange(len(y))[:, None]
    tree = pickle.loads(pickle.dumps(kind().fit(X, y)))
    assert_array_equal(tree.predict(X), y)
    assert tree.tree_.n_leaves == len(y)
    assert tree.decision_path(X[[0, -1]]).sum(axis=1).max() <= tree.get_depth() + 1
