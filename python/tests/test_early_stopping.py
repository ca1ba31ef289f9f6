"""A booster stops by scikit-learn's rule, whatever scores it and wherever its validation rows come from."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import sklearn
from boosters import SMOOTH_TASKS, TASKS, booster, scores, table, twin
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import get_scorer, mean_squared_error
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import silvan

EITHER_WAY = pytest.mark.parametrize("scoring", ["loss", "neg_mean_squared_error"])


def stopping(task, **parameters):
    return booster(task, **{"max_iter": 200, "learning_rate": 0.5, "early_stopping": True, **parameters})


def assert_stopped_by_the_rule(fitted):
    curve = fitted.validation_score_ if fitted.validation_score_.size else fitted.train_score_
    patience = fitted.n_iter_no_change
    windows = np.lib.stride_tricks.sliding_window_view(curve, patience + 1)
    has_stalled = windows[:, 1:].max(axis=1) <= windows[:, 0] + fitted.tol
    assert np.flatnonzero(has_stalled).tolist() == [len(windows) - 1]
    assert len(curve) == len(fitted.train_score_) == fitted.n_iter_ + 1 < fitted.max_iter


def with_validation(task, weighted=False):
    X_val, y_val = table(task, 400, seed=1)
    return {"X_val": X_val, "y_val": y_val, "sample_weight_val": 1 + np.arange(400) % 3 if weighted else None}


@pytest.mark.parametrize("task", TASKS)
def test_the_losses_are_scikit_learns(task):
    ours = booster(task, early_stopping=True, max_iter=4)
    weights = 1 + np.arange(1500) % 4
    for each in (ours, theirs := twin(ours)):
        each.fit(*table(task), weights, **with_validation(task, weighted=True))
    closeness = 1e-3 if task in SMOOTH_TASKS else 2e-2
    assert_allclose(ours.train_score_, theirs.train_score_, rtol=closeness, atol=1e-3)
    assert_allclose(ours.validation_score_, theirs.validation_score_, rtol=closeness, atol=1e-3)


@pytest.mark.parametrize(
    ("task", "scoring"),
    [("two classes", "roc_auc"), ("four classes", None), ("four classes", "neg_log_loss"), ("poisson", "r2")],
)
def test_the_scores_are_scikit_learns(task, scoring):
    ours = booster(task, early_stopping=True, max_iter=4, scoring=scoring)
    if task == "four classes":
        ours.set_params(class_weight={1: 3.0})
    for each in (ours, theirs := twin(ours)):
        each.fit(*table(task), **with_validation(task, weighted=True))
    assert_allclose(ours.train_score_, theirs.train_score_, atol=3e-3)
    assert_allclose(ours.validation_score_, theirs.validation_score_, atol=3e-3)


@pytest.mark.parametrize("scoring", ["loss", None, "neg_mean_absolute_error", get_scorer("r2")], ids=str)
@pytest.mark.parametrize(("fraction", "tol"), [(0.2, 1e-7), (200, 1e-3), (None, 1e-2)])
def test_boosting_ends_at_the_first_rounds_that_bring_nothing(scoring, fraction, tol):
    fitted = stopping("squared_error", scoring=scoring, validation_fraction=fraction, tol=tol, n_iter_no_change=3)
    assert_stopped_by_the_rule(fitted.fit(*table("squared_error")))
    assert fitted.do_early_stopping_
    assert (fitted.validation_score_.size == 0) == (fraction is None)


@pytest.mark.parametrize("fraction", [0.1, 333])
@pytest.mark.parametrize(
    ("task", "scoring", "factor"), [("squared_error", "neg_mean_squared_error", 2), ("four classes", "neg_log_loss", 1)]
)
def test_a_scorer_of_the_loss_gives_the_engines_own_result(task, scoring, factor, fraction):
    X, y = table(task)
    weights = np.arange(1500) % 4
    own = {"validation_fraction": fraction, "tol": 0, **({"class_weight": "balanced"} if factor == 1 else {})}
    by_loss, by_scorer = (stopping(task, scoring=each, **own).fit(X, y, weights) for each in ("loss", scoring))
    assert_allclose(by_scorer.validation_score_, factor * by_loss.validation_score_, rtol=1e-6)
    assert_allclose(by_scorer.train_score_, factor * by_loss.train_score_, rtol=1e-6)
    assert_allclose(scores(by_scorer, X), scores(by_loss, X), atol=1e-5)


@pytest.mark.parametrize(("rows", "expected"), [(10_000, False), (10_001, True)])
def test_auto_stops_early_on_large_tables_and_with_validation_rows(rows, expected):
    X, y = table("two classes", rows)
    fitted = booster("two classes", max_iter=2).fit(X, y)
    assert (fitted.do_early_stopping_, len(fitted.train_score_)) == (expected, 3 * expected)
    assert fitted.fit(X, y, X_val=X[:50], y_val=y[:50]).do_early_stopping_
    assert not fitted.set_params(early_stopping=False).fit(X, y).do_early_stopping_


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "container",
    [np.asarray, list, scipy.sparse.coo_array, pd.DataFrame, pl.DataFrame, lambda X: pa.table(pl.DataFrame(X))],
)
def test_a_scorer_gets_the_estimator_with_rows_and_labels_as_they_came(container):
    X, y = table("two classes", 12_000)
    sizes = []

    def scorer(estimator, rows, labels):
        sizes.append((estimator.n_iter_, len(labels)))
        return (estimator.predict(rows) == labels).mean()

    fitted = booster("two classes", max_iter=3, scoring=scorer).fit(container(X), np.where(y, "yes", "no"))
    assert sizes[2:] == [(rounds, size) for rounds in (1, 2, 3) for size in (10_000, 1200)]
    assert fitted.validation_score_[-1] > 0.8


@EITHER_WAY
@pytest.mark.filterwarnings("ignore:column")
def test_validation_rows_are_read_as_the_training_rows_were(scoring):
    towns = np.array(["Accra", "Bern", "Cusco", "Delhi"])[np.arange(400) % 4]
    days = pd.date_range("2024-01-01", periods=400).strftime("%d/%m/%Y")
    X, y = pd.DataFrame({"town": towns, "day": days}), np.arange(400) % 4 * 10.0 + (np.arange(400) > 20)
    rows = [11, 7, 3, 6]
    X_val = X.iloc[rows, ::-1].astype({"town": pd.CategoricalDtype(["Delhi", "Cusco"])})
    fitted = booster("squared_error", scoring=scoring, max_iter=30).fit(X, y, X_val=X_val, y_val=y[rows])
    errors = [mean_squared_error(y[rows], stage) for stage in fitted.staged_predict(X.iloc[rows])]
    assert_allclose(-fitted.validation_score_[1:] * (2 if scoring == "loss" else 1), errors, rtol=1e-5)


def test_validation_labels_are_matched_by_value():
    X, y = table("four classes")
    rows = np.flatnonzero(y >= 2)
    fitted = booster("four classes").fit(X, y, X_val=X[rows], y_val=y[rows].astype(float))
    assert -fitted.validation_score_[-1] == pytest.approx(-np.log(fitted.predict_proba(X)[rows, y[rows]]).mean())


@pytest.mark.parametrize("scoring", ["loss", "accuracy"])
def test_a_class_too_rare_to_be_held_out_is_still_learnt(scoring):
    X, y = table("four classes")
    X[0], y[0] = 5, 9
    fitted = stopping("four classes", scoring=scoring, min_samples_leaf=1, l2_regularization=0.1).fit(X, y)
    assert fitted.predict(X[:1]).tolist() == [9]
    assert np.isfinite(fitted.validation_score_).all()


@EITHER_WAY
def test_a_warm_start_holds_out_the_same_rows_and_extends_the_scores(scoring):
    X, y = table("squared_error")
    seed = np.random.RandomState(0)
    resumed = stopping("squared_error", scoring=scoring, max_iter=3, warm_start=True, random_state=seed).fit(X, y)
    resumed.set_params(max_iter=200).fit(X, y)
    whole = stopping("squared_error", scoring=scoring, random_state=np.random.RandomState(0)).fit(X, y)
    assert_array_equal(resumed.validation_score_, whole.validation_score_)
    assert_array_equal(resumed.predict(X), whole.predict(X))


@EITHER_WAY
def test_a_saved_model_ends_where_boosting_did(scoring, tmp_path):
    X, y = table("squared_error")
    fitted = stopping("squared_error", scoring=scoring).fit(X, y + 100)
    fitted.save(tmp_path / "model")
    loaded = silvan.load(tmp_path / "model")
    assert loaded.n_iter_ == fitted.n_iter_ < 200
    assert_array_equal(loaded.predict(X), fitted.predict(X))
    assert_array_equal(loaded.validation_score_, fitted.validation_score_ if scoring == "loss" else [])


@EITHER_WAY
def test_whole_groups_or_the_latest_rows_are_held_out(scoring):
    """The target is noise for each group, which only rows of the same group give away."""
    groups = np.arange(1000) // 10
    X, y = np.random.default_rng(0).normal(size=(2, 100))[:, groups]
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(groups, "D")

    def remaining_loss(**structure):
        fitted = stopping("squared_error", scoring=scoring, min_samples_leaf=2, validation_fraction=0.3)
        curve = fitted.fit(X[:, None], y, **structure).validation_score_
        return curve[-1] / curve[0]

    assert remaining_loss() < 0.1
    assert min(remaining_loss(groups=groups), remaining_loss(times=days), remaining_loss(times=groups)) > 0.8


def test_intervals_come_from_the_validation_rows():
    X, y = table("squared_error", 4000, seed=1)
    fitted = stopping("squared_error", validation_fraction=0.3).fit(*table("squared_error", 3000))
    low, high = fitted.predict_interval(X, 0.8).T
    assert ((low <= y) & (y <= high)).mean() == pytest.approx(0.8, abs=0.04)
    with pytest.raises(ValueError, match="interval"):
        booster("squared_error").fit(X, y).predict_interval(X)


def test_a_pipeline_routes_and_transforms_validation_rows():
    X, y = table("squared_error")
    validation = {"X_val": X[:200] + 50, "y_val": y[:200]}
    with sklearn.config_context(enable_metadata_routing=True):
        model = booster("squared_error").set_fit_request(X_val=True, y_val=True)
        Pipeline([("scale", StandardScaler()), ("boost", model)], transform_input=["X_val"]).fit(
            X + 50, y, **validation
        )
    assert model.validation_score_[-1] > 0.4 * model.validation_score_[0]


@pytest.mark.parametrize(
    ("parameters", "given", "message"),
    [
        ({}, {"X_val": np.zeros((2, 5))}, "X_val needs y_val"),
        ({}, {"y_val": [0, 1]}, "y_val needs X_val"),
        ({}, {"X_val": np.zeros((2, 5)), "y_val": [0, 7]}, r"labels that y lacks: \[7\]"),
        ({}, {"X_val": np.zeros((2, 4)), "y_val": [0, 1]}, "4 columns"),
        ({}, {"X_val": np.zeros((3, 5)), "y_val": [0, 1]}, "2 rows"),
        ({"early_stopping": False}, {"X_val": np.zeros((2, 5)), "y_val": [0, 1]}, "needs early_stopping"),
        ({"tune": True}, {"X_val": np.zeros((2, 5)), "y_val": [0, 1]}, "takes no X_val"),
        ({}, {"times": ["monday"] * 100}, "times must hold"),
        ({}, {"times": [np.nan] * 100}, "finite time"),
    ],
)
def test_unusable_arguments_are_refused(parameters, given, message):
    with pytest.raises(ValueError, match=message):
        booster("four classes", **parameters).fit(*table("four classes", 100), **given)
