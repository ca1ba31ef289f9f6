"""Single trees. Where no two splits tie, they equal scikit-learn's."""

import pickle

import numpy as np
import pytest
import sklearn.tree
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from silvan import DecisionTreeClassifier, DecisionTreeRegressor


def both(kind, X, y, weights=None, **parameters):
    kinds = (kind, getattr(sklearn.tree, kind.__name__))
    return [kind(**{"max_depth": 3, "min_samples_leaf": 10, **parameters}).fit(X, y, weights) for kind in kinds]


def assert_same_tree(ours, theirs, X):
    for name in ("children_left", "children_right", "feature", "n_node_samples", "max_depth", "n_leaves", "n_classes"):
        assert_array_equal(getattr(ours.tree_, name), getattr(theirs.tree_, name), err_msg=name)
    for name in ("threshold", "impurity", "weighted_n_node_samples", "value"):
        assert_allclose(getattr(ours.tree_, name), getattr(theirs.tree_, name), atol=1e-6, err_msg=name)
    assert_array_equal(ours.apply(X), theirs.apply(X))
    assert_array_equal(ours.decision_path(X).toarray(), theirs.decision_path(X).toarray())
    assert_allclose(ours.tree_.predict(X), theirs.tree_.predict(X.astype(np.float32)))
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())


@pytest.mark.parametrize(
    "parameters",
    [{}, {"criterion": "log_loss"}, {"class_weight": "balanced"}, {"class_weight": {1: 3}}, {"ccp_alpha": 0.03}],
    ids=str,
)
def test_classifiers_equal_scikit_learns(parameters, classes):
    weights = np.random.default_rng(0).uniform(0.5, 2, 300)
    assert_same_tree(*both(DecisionTreeClassifier, *classes, weights, **parameters), classes[0])


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"criterion": "poisson"},
        {"criterion": "absolute_error", "max_depth": 1},
        {"monotonic_cst": [1, 1, 0, 0, -1, 0]},
        {"min_weight_fraction_leaf": 0.2},
        {"min_impurity_decrease": 1.0},
    ],
    ids=str,
)
def test_regressors_equal_scikit_learns(parameters, values):
    assert_same_tree(*both(DecisionTreeRegressor, *values, **parameters), values[0])


def test_several_outputs_equal_scikit_learns(classes):
    X, y = classes
    Y = np.column_stack([y, X[:, 0] > 0])
    assert_same_tree(*both(DecisionTreeRegressor, X, Y), X)
    ours, theirs = both(DecisionTreeClassifier, X, Y)
    assert_same_tree(ours, theirs, X)
    for own, expected in zip(ours.predict_proba(X), theirs.predict_proba(X), strict=True):
        assert_allclose(own, expected)


def test_the_pruning_path_equals_scikit_learns(values):
    ours, theirs = (tree.cost_complexity_pruning_path(*values) for tree in both(DecisionTreeRegressor, *values))
    assert_allclose(ours.ccp_alphas, theirs.ccp_alphas)
    assert_allclose(ours.impurities, theirs.impurities)


def test_scikit_learn_prints_and_draws_them(values, classes):
    for ours, theirs in (both(DecisionTreeRegressor, *values), both(DecisionTreeClassifier, *classes, max_depth=2)):
        assert sklearn.tree.export_text(ours) == sklearn.tree.export_text(theirs)
        assert len({sklearn.tree.export_graphviz(tree, proportion=True) for tree in (ours, theirs)}) == 1
        boxes = sklearn.tree.plot_tree(ours, filled=True, ax=FigureCanvasAgg(Figure()).figure.subplots())
        assert sum("samples" in box.get_text() for box in boxes) == ours.tree_.node_count


def test_the_nodes_follow_the_latest_fit_and_cannot_be_changed(classes):
    tree = DecisionTreeClassifier(max_depth=1).fit(*classes)
    size, stump = len(pickle.dumps(tree)), tree.tree_
    assert len(pickle.dumps(tree)) == size
    with pytest.raises(ValueError, match="read-only"):
        stump.children_left[0] = -1
    assert tree.set_params(max_depth=2).fit(*classes).tree_.max_depth == 2
    assert set(stump.apply(classes[0])) == {1, 2}


def test_a_split_on_levels_has_no_threshold():
    tree = DecisionTreeClassifier().fit([["red"], ["green"], ["blue"]], [0, 1, 0])
    with pytest.warns(UserWarning, match="thresholds are NaN"):
        assert_array_equal(tree.tree_.threshold, [np.nan, -2, -2])
    assert tree.tree_.n_node_samples[tree.apply([["red"], ["green"]])].tolist() == [2, 1]
