"""The estimators have scikit-learn's interface, and work inside its tools."""

import inspect
import pickle

import joblib
import numpy as np
import pytest
import sklearn.ensemble
import sklearn.tree
from helpers import BOOSTERS, ESTIMATORS, forest, model_bytes, original, small
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import silvan


def excused(estimator):
    """scikit-learn excuses the same checks in the same classes."""
    if not type(estimator).__name__.startswith(("RandomForest", "Bagging", "AdaBoost", "Hist", "Auto")):
        return {}
    reason = "a weighted row is drawn, held out and counted in a leaf once, unlike a repeated one"
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}


REPLACEMENTS = [kind for kind in ESTIMATORS if original(kind)]
CHECKED = [*map(small, ESTIMATORS), *(kind(tune=True, max_iter=20) for kind in BOOSTERS)]


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(CHECKED, expected_failed_checks=excused, xfail_strict=False)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", REPLACEMENTS)
def test_parameters_have_the_same_order_and_defaults(kind):
    def parameters(kind):
        return [(each.name, each.kind, each.default) for each in inspect.signature(kind).parameters.values()]

    expected = parameters(original(kind))
    assert parameters(kind)[: len(expected)] == expected


@pytest.mark.parametrize("kind", REPLACEMENTS)
def test_every_attribute_and_method_is_there(kind, classes):
    theirs, ours = small(original(kind)).fit(*classes), small(kind).fit(*classes)
    expected = [name for name in dir(theirs) if not name.startswith("_") and hasattr(theirs, name)]
    assert [name for name in expected if not hasattr(ours, name)] == []
    assert isinstance(ours, original(kind))


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_unfitted_estimator_says_so(kind, tmp_path):
    for use in (
        lambda: kind().predict([[0]]),
        lambda: kind().feature_importances_,
        lambda: kind().save(tmp_path / "m"),
    ):
        with pytest.raises(NotFittedError):
            use()


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_copies_predict_the_same(kind, loans, tmp_path):
    X, y = loans
    fitted = small(kind).set_params(random_state=1).fit(X, y if is_classifier(kind()) else y == "yes")
    joblib.dump(fitted, tmp_path / "dump")
    fitted.save(tmp_path / "model")
    loaded = silvan.load(tmp_path / "model")
    refitted = clone(fitted).fit(X, y if is_classifier(fitted) else y == "yes")
    for copy in (pickle.loads(pickle.dumps(fitted)), joblib.load(tmp_path / "dump"), loaded, refitted):
        assert type(copy) is kind
        assert_array_equal(copy.predict(X), fitted.predict(X))
        assert list(copy.feature_names_in_) == list(X)


def test_a_search_over_a_calibrated_forest_takes_a_raw_table(loans):
    pipeline = make_pipeline(CalibratedClassifierCV(forest(n_estimators=30, max_features=None), cv=2))
    depths = {"calibratedclassifiercv__estimator__max_depth": [1, None]}
    search = GridSearchCV(pipeline, depths, scoring="roc_auc", cv=3).fit(*loans)
    assert list(search.best_params_.values()) == [None]
    assert search.best_score_ > 0.8


def test_features_can_be_selected_by_importance(values):
    selector = SelectFromModel(silvan.ExtraTreesRegressor(20, random_state=0), threshold=0.04).fit(*values)
    assert list(selector.get_support()) == [True] * 5 + [False]


@pytest.mark.parametrize("kind", [silvan.DecisionTreeRegressor, silvan.RandomForestRegressor])
def test_both_methods_of_partial_dependence_agree(kind, values):
    fitted = kind(max_depth=4, random_state=0).fit(*values)
    quick, plain = (partial_dependence(fitted, values[0], [3], method=method).average for method in ("auto", "brute"))
    assert_allclose(quick, plain, rtol=0.05)


def test_scikit_learns_ensembles_take_these_trees(classes):
    for kind in (sklearn.ensemble.AdaBoostClassifier, sklearn.ensemble.BaggingClassifier):
        fitted = kind(silvan.DecisionTreeClassifier(max_depth=4), n_estimators=5, random_state=0).fit(*classes)
        assert fitted.score(*classes) > 0.75


def test_a_subclass_may_add_parameters(classes):
    class Cautious(silvan.RandomForestClassifier):
        def __init__(self, least=0.9):
            super().__init__(n_estimators=3)
            self.least = least

    assert len(clone(Cautious()).fit(*classes)) == 3


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_estimators": 0}, "n_estimators"),
        ({"n_estimators": 10**7}, "n_estimators must be from 1"),
        ({"max_depth": "deep"}, "max_depth"),
        ({"criterion": "poisson"}, "criterion"),
        ({"max_bins": 1}, "max_bins"),
        ({"max_bins": -1}, "max_bins"),
        ({"vote": "loud"}, "vote"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
        ({"bootstrap": False, "oob_score": True}, "oob_score needs bootstrap"),
        ({"bootstrap": False, "max_samples": 0.5}, "max_samples needs bootstrap"),
        ({"monotonic_cst": [2] * 6}, "monotonic_cst must hold"),
        ({"monotonic_cst": [1]}, "monotonic_cst has 1 constraints for 6"),
        ({"monotonic_cst": [1] * 6}, "more than two classes"),
        ({"class_weight": {"0": 2}}, "not among the classes"),
        ({"class_weight": {0: -1}}, "class_weight must be finite"),
        ({"class_weight": [{}, {}]}, "one dict for each"),
        ({"categorical_features": [6]}, "positions from 0 to 5"),
        ({"categorical_features": ["town"]}, "X lacks"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message, classes):
    with pytest.raises(ValueError, match=message):
        forest(**parameters).fit(*classes)


@pytest.mark.parametrize(
    "change",
    [
        {"criterion": "entropy"},
        {"max_depth": 3},
        {"min_samples_split": 0.1},
        {"min_samples_leaf": np.int64(5)},
        {"min_weight_fraction_leaf": 0.1},
        {"max_features": "log2+1"},
        {"max_leaf_nodes": 5},
        {"min_impurity_decrease": 0.02},
        {"bootstrap": False},
        {"random_state": 1},
        {"class_weight": {0: 5}},
        {"class_weight": "balanced_subsample"},
        {"ccp_alpha": 0.02},
        {"max_samples": 0.5},
        {"monotonic_cst": [1, 0, 0, 0, 0, -1]},
        {"categorical_features": [0]},
        {"max_bins": 4},
        {"vote": "hard"},
        {"feature_sampling": "tree"},
    ],
    ids=str,
)
def test_no_parameter_is_ignored(change, classes):
    X, y = classes[0].round(1), classes[1] > 0
    usual = forest(max_depth=6).fit(X, y)
    assert (clone(usual).set_params(**change).fit(X, y).predict_proba(X) != usual.predict_proba(X)).any()


def test_friedman_mse_is_an_old_name_of_squared_error(values):
    old, new = (
        silvan.RandomForestRegressor(3, criterion=name, random_state=0) for name in ("friedman_mse", "squared_error")
    )
    with pytest.warns(FutureWarning, match="friedman_mse"):
        assert model_bytes(old.fit(*values)) == model_bytes(new.fit(*values))
