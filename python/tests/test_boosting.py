"""The histogram boosters mean what scikit-learn's do, and avoid the known faults of other boosters."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from boosters import SMOOTH_TASKS, TASKS, booster, scores, table, twin
from helpers import model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.base import clone, is_classifier
from sklearn.inspection import partial_dependence

import silvan
from silvan import HistGradientBoostingClassifier as Classifier
from silvan import HistGradientBoostingRegressor as Regressor


def assert_nearly_the_same_trees(ours, X, y, weights=None):
    """Rounding may decide between two cuts of almost equal gain, which moves a few rows."""
    expected = scores(twin(ours).fit(X, y, weights), X)
    errors = np.abs(scores(ours.fit(X, y, weights), X) - expected)
    assert np.median(errors) < 1e-3 * expected.std()
    assert errors.mean() < 1e-2 * expected.std()


@pytest.mark.parametrize("task", SMOOTH_TASKS)
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"learning_rate": 0.05},
        {"max_leaf_nodes": None, "max_depth": 3},
        {"min_samples_leaf": 200},
        {"l2_regularization": 50.0},
        {"interaction_cst": "no_interactions"},
        {"interaction_cst": "pairwise"},
        {"interaction_cst": [{0, 2}, (2, 3)]},
    ],
    ids=str,
)
def test_the_trees_are_scikit_learns(task, change):
    assert_nearly_the_same_trees(booster(task, **change), *table(task))


@pytest.mark.parametrize("task", SMOOTH_TASKS)
def test_missing_values_and_weights_count_as_in_scikit_learn(task):
    X, y = table(task, missing=0.15)
    weights = np.random.default_rng(1).uniform(0.01, 0.2, len(y))
    assert_nearly_the_same_trees(booster(task, l2_regularization=1.0), X, y, weights)


@pytest.mark.parametrize("weights", [None, 1 + np.arange(1500) % 7 * (np.arange(1500) % 2)], ids=["plain", "weighted"])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 5.0, 3: 0.5}], ids=str)
def test_class_weights_count_as_in_scikit_learn(class_weight, weights):
    ours = booster("four classes", class_weight=class_weight, l2_regularization=20.0)
    assert_nearly_the_same_trees(ours, *table("four classes"), weights)


@pytest.mark.parametrize("task", ["two classes", "squared_error"])
def test_monotonic_trees_are_as_good_as_scikit_learns(task):
    """Once a bound holds a leaf back, the two may rank its cuts differently."""
    ours = booster(task, monotonic_cst=[1, 1, 0, -1, 0], max_iter=50)
    own, theirs = (each.fit(*table(task)).score(*table(task, 5000, seed=1)) for each in (ours, twin(ours)))
    assert own == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize(("task", "share"), [("absolute_error", 0.5), ("quantile", 0.8)])
def test_quantiles_are_as_good_as_scikit_learns(task, share):
    """Gradients of two values leave many cuts with equal gains, so the trees themselves differ."""
    ours = booster(task, max_iter=60)
    X, y = table(task, seed=1)
    errors = [y - fitted.fit(*table(task)).predict(X) for fitted in (ours, twin(ours))]
    own_loss, their_loss = (np.maximum(share * error, (share - 1) * error).mean() for error in errors)
    assert own_loss == pytest.approx(their_loss, rel=0.03)
    assert (errors[0] < 0).mean() == pytest.approx(share, abs=0.04)


@pytest.mark.parametrize("task", ["two classes", "four classes"])
def test_probabilities_and_labels_follow_from_the_scores(task):
    X, y = table(task)
    fitted = booster(task).fit(X, y)
    found = fitted.decision_function(X)
    shares = expit(np.column_stack([-found, found])) if task == "two classes" else softmax(found, axis=1)
    assert_allclose(fitted.predict_proba(X), shares)
    assert_array_equal(fitted.predict(X), fitted.classes_[shares.argmax(axis=1)])
    assert (fitted.n_iter_, fitted.n_trees_per_iteration_) == (10, 1 if task == "two classes" else 4)


@pytest.mark.parametrize("task", ["two classes", "four classes", "poisson"])
def test_a_stage_is_the_model_of_so_many_rounds(task):
    X, y = table(task, 300)
    fitted = booster(task, max_iter=5).fit(X, y)
    shorter = [booster(task, max_iter=rounds).fit(X, y) for rounds in range(1, 6)]
    for method in ["predict", "predict_proba", "decision_function"][: 3 if is_classifier(fitted) else 1]:
        assert_array_equal(list(getattr(fitted, f"staged_{method}")(X)), [getattr(each, method)(X) for each in shorter])


@pytest.mark.parametrize("task", TASKS)
def test_a_warm_start_equals_one_longer_fit_on_any_threads(task):
    X, y = table(task, 400)
    drawing = {"subsample": 0.7, "max_features": 0.5}
    resumed = booster(task, max_iter=4, warm_start=True, n_jobs=1, **drawing).fit(X, y)
    resumed.set_params(max_iter=10, random_state=None).fit(X, y)
    assert model_bytes(resumed) == model_bytes(booster(task, n_jobs=3, **drawing).fit(X, y))
    with pytest.raises(ValueError, match="max_iter=3 must be at least n_iter_=10"):
        resumed.set_params(max_iter=3).fit(X, y)


@pytest.mark.parametrize("change", [{"subsample": 0.5}, {"max_features": 0.4}, {"max_bins": 4}], ids=str)
def test_the_other_parameters_change_the_model(change):
    X, y = table("squared_error")
    usual, changed = (booster("squared_error", **own).fit(X, y) for own in ({}, change))
    assert (usual.predict(X) != changed.predict(X)).any()
    assert changed.score(X, y) > 0.5


@pytest.mark.parametrize("tune", [False, True])
@pytest.mark.parametrize("missing", [0.0, 0.2])
def test_a_monotonic_constraint_holds_at_any_depth_and_beside_missing_values(missing, tune):
    X, y = table("squared_error", 600, missing=missing)
    signs = [0, 1, -1, 0, 0]
    fitted = Regressor(max_iter=30, max_leaf_nodes=64, min_samples_leaf=2, monotonic_cst=signs, tune=tune).fit(X, y)
    for feature in (1, 2):
        grid = np.repeat(X[:200, None], 41, axis=1)
        grid[:, :, feature] = np.linspace(-1, 1, 41)
        steps = signs[feature] * np.diff(fitted.predict(grid.reshape(-1, 5)).reshape(200, 41))
        assert steps.min() >= 0
        assert steps.max() > 0


def test_constraints_that_constrain_nothing_change_nothing():
    X, y = table("two classes", missing=0.1)
    free = booster("two classes", monotonic_cst=[0] * 5, interaction_cst=[range(5)]).fit(X, y)
    assert_array_equal(free.decision_function(X), booster("two classes").fit(X, y).decision_function(X))


def test_constraints_may_name_columns():
    X, y = table("squared_error")
    X = pd.DataFrame(X, columns=list("abcde"))
    named = booster("squared_error", monotonic_cst={"b": 1, "d": -1}, interaction_cst=[{"c", "a"}, ["d", 2]])
    placed = booster("squared_error", monotonic_cst=[0, 1, 0, -1, 0], interaction_cst=[[0, 2], [2, 3]])
    assert model_bytes(named.fit(X, y)) == model_bytes(placed.fit(X, y))
    for each, rows in ((named, X[list("edcba")]), (placed, X)):
        each.set_params(warm_start=True, max_iter=15).fit(rows, y)
    assert model_bytes(named) == model_bytes(placed)


def test_no_leaf_is_empty_or_explodes_once_the_classes_are_separated():
    X, _ = table("two classes", 400)
    weights = np.where(np.arange(400) % 3, 1.0, 1e-9)
    fitted = Classifier(max_iter=200, learning_rate=1, min_samples_leaf=1).fit(X, X[:, 0] > X[:, 1], weights)
    assert min(trees[0].nodes["count"].min() for trees in fitted._predictors) >= 1
    assert np.abs(fitted.decision_function(X)).max() < 1000
    assert fitted.score(X, X[:, 0] > X[:, 1], weights) > 0.999


def test_one_outlier_does_not_hide_the_other_rows():
    X, y = table("squared_error")
    X[0, 4], y[0] = 9, 1e7
    fitted = Regressor(max_iter=250, min_samples_leaf=1).fit(X, y)
    assert fitted.score(X[1:], y[1:]) > 0.9


def test_a_sparse_table_gives_the_model_of_its_dense_twin():
    X, y = table("four classes", missing=0.05)
    X[np.abs(X) < 0.6] = 0
    dense, sparse = (booster("four classes").fit(rows, y) for rows in (X, scipy.sparse.csr_array(X)))
    assert_array_equal(sparse.predict_proba(scipy.sparse.csc_array(X)), dense.predict_proba(X))


def test_a_thousand_categories_are_learnt_as_text_or_as_declared_numbers():
    random = np.random.default_rng(0)
    effects = random.normal(size=1000)
    codes = random.integers(0, 1000, 9000)
    y = effects[codes] + random.normal(0, 0.1, 9000)
    for X, declared in ((pd.DataFrame({"shop": [f"s{code}" for code in codes]}), None), (codes[:, None], [0])):
        fitted = Regressor(categorical_features=declared, min_samples_leaf=5).fit(X[:8000], y[:8000])
        assert fitted.is_categorical_.tolist() == [True]
        assert fitted.score(X[8000:], y[8000:]) > 0.85


@pytest.mark.parametrize(
    ("declared", "expected"), [("from_dtype", [True, False]), (["plain"], [False, True]), (None, None)]
)
def test_only_from_dtype_heeds_the_type_of_numbers(declared, expected):
    X = pd.DataFrame({"typed": pd.Categorical(np.arange(200) % 4), "plain": np.arange(200) % 5})
    y = np.arange(200) % 4 + np.arange(200) % 5
    ours = Regressor(categorical_features=declared)
    for fitted in (ours.fit(X, y), twin(ours).fit(X, y)):
        assert_array_equal(fitted.is_categorical_, expected)
        assert fitted.score(X, y) > 0.95


def test_a_new_category_is_a_missing_value(tmp_path):
    X = np.array([[0], [1], [2], [np.nan]] * 50)
    fitted = Regressor(categorical_features=[0]).fit(X, [0, 10, 20, 5] * 50)
    fitted.save(tmp_path / "model")
    for each in (fitted, silvan.load(tmp_path / "model")):
        with pytest.warns(UserWarning, match="column `x0` has a category not seen in training"):
            assert_allclose(each.predict(np.array([[7], [np.nan]] * 20)), 5, atol=0.1)


@pytest.mark.parametrize("task", ["two classes", "four classes", "poisson"])
@pytest.mark.parametrize("features", [[1], [3, 2]], ids=str)
def test_partial_dependence_is_scikit_learns(task, features):
    X, y = table(task)
    ours = booster(task, max_iter=3)
    found, expected = (partial_dependence(each.fit(X, y), X, features).average for each in (ours, twin(ours)))
    assert_allclose(found, expected, atol=2e-3)


def test_partial_dependence_passes_splits_on_other_categories(loans):
    X, y = loans[0][["amount", "town"]].dropna(), loans[1] == "yes"
    fitted = Regressor(interaction_cst="no_interactions").fit(X, y[X.index])
    quick, plain = (partial_dependence(fitted, X, ["amount"], method=how).average for how in ("recursion", "brute"))
    assert_allclose(quick + y[X.index].mean(), plain)


def test_a_float32_array_is_not_copied():
    X, y = table("two classes", 5000)
    X = np.tile(X, 20).astype(np.float32)
    tracemalloc.start()
    booster("two classes", max_iter=2).fit(X, y).predict_proba(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_a_threshold_decides_the_labels():
    X, y = table("two classes")
    fitted = booster("two classes", threshold=0.7, pos_label=False).fit(X, y)
    assert_array_equal(~fitted.predict(X), fitted.predict_proba(X)[:, 0] >= 0.7)
    assert_array_equal(list(fitted.staged_predict(X))[-1], fitted.predict(X))


def test_verbose_prints_a_summary_and_then_each_round(capsys):
    for verbose in range(3):
        booster("squared_error", verbose=verbose, early_stopping=True).fit(*table("squared_error"))
        printed = capsys.readouterr().err
        assert ("10 rounds, 10 trees, 80 leaves" in printed) == (verbose > 0)
        assert printed.count("8 leaves, training score") == (10 if verbose > 1 else 0)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"loss": "huber"}, "'loss' parameter"),
        ({"loss": "quantile"}, "needs a quantile"),
        ({"loss": "quantile", "quantile": 1.0}, "quantile must"),
        ({"loss": "poisson"}, "(?i)poisson"),
        ({"loss": "gamma"}, "(?i)gamma"),
        ({"max_iter": 10**7}, "max_iter"),
        ({"max_bins": 256}, "max_bins"),
        ({"max_bins": None}, "max_bins"),
        ({"subsample": 0}, "subsample"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"monotonic_cst": [1]}, "monotonic_cst has 1 constraints for 5"),
        ({"monotonic_cst": {"a": 2}}, "monotonic_cst must hold"),
        ({"monotonic_cst": {"z": 1}}, r"X lacks: \['z'\]"),
        ({"monotonic_cst": {"a": 1}, "categorical_features": ["a"]}, "monotonic_cst"),
        ({"interaction_cst": [0, 1]}, "for each group"),
        ({"interaction_cst": ["ab"]}, "for each group"),
        ({"interaction_cst": [[0, 5]]}, "from 0 to 4, not 5"),
        ({"interaction_cst": [["z"]]}, "not 'z'"),
        ({"early_stopping": True, "validation_fraction": 100}, "validation_fraction"),
        ({"early_stopping": True, "validation_fraction": 100, "scoring": "r2"}, "validation_fraction"),
        ({"early_stopping": True, "scoring": "best"}, "scoring"),
        ({"tune": True, "warm_start": True}, "warm_start cannot be set"),
        ({"tune": True, "scoring": "r2"}, "scoring cannot be set"),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(parameters, message):
    X, y = table("squared_error", 100)
    with pytest.raises(ValueError, match=message):
        Regressor(**parameters).fit(pd.DataFrame(X, columns=list("abcde")), y)


def test_other_losses_ignore_the_quantile():
    X, y = table("squared_error", 100)
    usual = booster("squared_error").fit(X, y)
    assert model_bytes(clone(usual).set_params(quantile=0.9).fit(X, y)) == model_bytes(usual)


def test_what_needs_independent_trees_is_refused():
    fitted = [booster("poisson", random_state=seed).fit(*table("poisson", 100)) for seed in (0, 1)]
    with pytest.raises(ValueError, match="boost"):
        silvan.merge(fitted)
    with pytest.raises(ValueError, match="to_sklearn cannot convert a booster"):
        fitted[0].to_sklearn()
    with pytest.raises(TypeError, match="not sklearn's HistGradientBoostingRegressor"):
        silvan.from_sklearn(twin(fitted[0]))
