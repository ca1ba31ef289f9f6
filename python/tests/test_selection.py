"""The tuned booster and `auto` choose on rows that they did not learn from, and say what they tried."""

import numpy as np
import pandas as pd
import pytest
from boosters import table
from helpers import command, model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.metrics import log_loss, root_mean_squared_error

import silvan

SELECTING = {
    "tuned classifier": silvan.HistGradientBoostingClassifier(tune=True, random_state=0),
    "tuned regressor": silvan.HistGradientBoostingRegressor(tune=True, random_state=0),
    "auto classifier": silvan.AutoClassifier(random_state=0),
    "auto regressor": silvan.AutoRegressor(random_state=0),
}
EACH = pytest.mark.parametrize("estimator", SELECTING.values(), ids=SELECTING)
REGRESSORS = pytest.mark.parametrize("name", ["tuned regressor", "auto regressor"])


def rows_for(estimator, rows=600, seed=0):
    return table("two classes" if is_classifier(estimator) else "squared_error", rows, seed)


@EACH
def test_the_score_out_of_sample_holds_on_new_rows(estimator, tmp_path):
    fitted = clone(estimator).fit(*rows_for(estimator, 1500))
    X, y = rows_for(estimator, 4000, seed=1)
    if is_classifier(fitted):
        assert fitted.cv_scores_["log_loss"] == pytest.approx(log_loss(y, fitted.predict_proba(X)), rel=0.15)
    else:
        assert fitted.cv_scores_["rmse"] == pytest.approx(root_mean_squared_error(y, fitted.predict(X)), rel=0.1)
    ranking = pd.DataFrame(fitted.ranking_)
    assert list(ranking) == ["name", "algorithm", "trees", "loss", "share"]
    assert ranking.loss.is_monotonic_increasing
    assert ranking.share.sum() == pytest.approx(1)
    assert ("forest" in set(ranking.algorithm)) == type(fitted).__name__.startswith("Auto")
    assert fitted.judged_on_.endswith("folds")

    fitted.save(tmp_path / "model")
    loaded = silvan.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params()) == (type(fitted), fitted.get_params())
    assert (loaded.ranking_, loaded.cv_scores_) == (fitted.ranking_, fitted.cv_scores_)


@pytest.mark.parametrize(("name", "algorithm"), [("tuned classifier", "boosting"), ("auto classifier", "auto")])
def test_python_and_the_command_give_one_model(name, algorithm, loans, tmp_path):
    X, y = loans
    X.join(y).to_csv(tmp_path / "loans.csv", index=False)
    done = command("train", tmp_path / "loans.csv", "--algorithm", algorithm, "--seed=0", "-o", tmp_path / "theirs")
    assert done.returncode == 0, done.stderr
    clone(SELECTING[name]).fit(X, y).save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


def test_parameters_that_are_set_are_not_tuned():
    fixed = clone(SELECTING["tuned regressor"]).set_params(max_iter=7, max_leaf_nodes=3)
    fixed.fit(*rows_for(fixed))
    assert (fixed.n_iter_, max(fixed._fitted_model().leaf_counts)) == (7, 3)
    X, _ = rows_for(fixed, 20)
    stages = list(fixed.staged_predict(X))
    assert len(stages) == 7
    assert_array_equal(stages[-1], fixed.predict(X))


def test_an_untuned_booster_tried_nothing():
    fitted = silvan.HistGradientBoostingRegressor(max_iter=2).fit(*table("squared_error", 100))
    assert (fitted.ranking_, fitted.cv_scores_, fitted.judged_on_) == ([], {}, None)


@EACH
def test_too_few_rows_get_fixed_settings_and_a_warning(estimator):
    with pytest.warns(UserWarning, match="fixed settings were used, because") as caught:
        fitted = clone(estimator).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert caught[0].filename == __file__
    assert (fitted.ranking_, fitted.cv_scores_, fitted.judged_on_) == ([], {}, None)
    assert fitted.predict([[0]]).shape == (1,)


@REGRESSORS
def test_groups_and_times_keep_the_score_honest(name):
    """The target is noise for each group, which only rows of the same group give away."""
    groups = np.arange(1000) // 10
    X, y = np.random.default_rng(0).normal(size=(2, 100))[:, groups]
    plain, grouped, timed = (
        clone(SELECTING[name]).fit(X[:, None], y, **given) for given in ({}, {"groups": groups}, {"times": groups})
    )
    assert plain.cv_scores_["r2"] > 0.8
    assert max(grouped.cv_scores_["r2"], timed.cv_scores_["r2"]) < 0.2
    assert timed.judged_on_.startswith("the latest")


@REGRESSORS
def test_intervals_and_importances_come_from_rows_that_were_left_out(name):
    training = table("squared_error")
    fitted = clone(SELECTING[name]).set_params(**({"quantiles": True} if "auto" in name else {})).fit(*training)
    X, y = table("squared_error", 3000, seed=1)
    low, high = fitted.predict_interval(X, 0.8).T
    assert ((low <= y) & (y <= high)).mean() == pytest.approx(0.8, abs=0.06)
    assert np.argsort(-fitted.oob_importance(*training))[[0, 1, 4]].tolist() == [0, 1, 4]


@pytest.mark.parametrize("name", ["tuned classifier", "auto classifier"])
def test_an_automatic_threshold_finds_a_rare_class(name):
    X, noisy = table("squared_error", 1500)
    fitted = clone(SELECTING[name]).set_params(threshold="auto").fit(X, noisy > 2.5)
    assert fitted.threshold_ < 0.3
    assert_array_equal(fitted.predict(X), fitted.predict_proba(X)[:, 1] >= fitted.threshold_)


def test_the_best_estimator_is_the_same_model_in_its_own_class():
    X, y = table("four classes", 600)
    fitted = silvan.AutoClassifier(random_state=0).fit(X, y.astype(np.int8))
    best = fitted.best_estimator_
    is_boosted = isinstance(best, silvan.HistGradientBoostingClassifier)
    assert is_boosted == any(tried["share"] and tried["algorithm"] == "boosting" for tried in fitted.ranking_)
    assert model_bytes(best) == model_bytes(fitted)
    assert best.predict(X).dtype == np.int8


def test_auto_keeps_a_constraint_by_name_and_a_loss():
    X, y = table("quantile", 1000)
    X = pd.DataFrame(X, columns=list("abcde"))
    fitted = silvan.AutoRegressor(loss="quantile", quantile=0.9, random_state=0).fit(X[:600], y[:600])
    assert_allclose((y[600:] < fitted.predict(X[600:])).mean(), 0.9, atol=0.08)
    rising = silvan.AutoRegressor(monotonic_cst={"b": 1}, random_state=0).fit(X, y)
    assert np.diff(rising.partial_dependence(X, "b")[1]).min() >= 0
