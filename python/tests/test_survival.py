"""Survival forests in Python. The tests beside scikit-survival run where it is installed."""

import inspect
import io
import json
import pickle

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from helpers import SURVIVAL, command, model_bytes, small
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import silvan


def structured(events, times):
    return np.array(list(zip(events, times, strict=True)), dtype=[("died", bool), ("days", float)])


@pytest.fixture(scope="module")
def patients():
    """The first feature raises the hazard. Times are tied, and about half are censored."""
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 4)).astype(np.float32)
    event, censoring = 30 * random.exponential(size=400) / np.exp(1.5 * X[:, 0]), random.uniform(0, 60, 400)
    return X, structured(event <= censoring, np.ceil(np.minimum(event, censoring)))


@pytest.fixture(scope="module")
def clinic(patients):
    """The same rows with text, dates and missing values."""
    X, y = patients
    frame = pd.DataFrame({"stage": np.where(X[:, 0] > 0, "late", "early"), "dose": X[:, 1].astype(float)})
    frame["admitted"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(400), unit="D")
    frame.loc[::9, "dose"] = np.nan
    return frame, y


def forest(**parameters):
    return silvan.RandomSurvivalForest(**{"n_estimators": 30, "random_state": 0, **parameters})


def peer(kind):
    return getattr(
        pytest.importorskip("sksurv.tree" if kind is silvan.SurvivalTree else "sksurv.ensemble"), kind.__name__
    )


def test_one_leaf_has_the_curves_of_the_textbook():
    y = structured([True, False, True, True, False], [2, 2, 5, 5, 9])
    tree = silvan.SurvivalTree().fit(np.zeros((5, 1)), y)
    assert (tree.unique_times_.tolist(), tree.is_event_time_.tolist()) == ([2, 5, 9], [True, True, False])
    assert_allclose(tree.predict_survival_function([[0]], return_array=True), [[4 / 5, 4 / 15, 4 / 15]])
    assert_allclose(tree.predict_cumulative_hazard_function([[0]], times=[99, 1, 2]), [[13 / 15, 0, 1 / 5]])
    assert_allclose(tree.predict([[0]]), [1 / 5 + 13 / 15])


def curves_by_hand(y, weights, times):
    """The Kaplan-Meier and Nelson-Aalen curves of weighted rows."""
    events = np.array([weights[y["died"] & (y["days"] == time)].sum() for time in times])
    at_risk = np.array([weights[y["days"] >= time].sum() for time in times])
    hazards = events / np.maximum(at_risk, 1)
    return np.cumprod(1 - hazards), np.cumsum(hazards)


@pytest.mark.parametrize(("distinct_times", "event_share"), [(3, 0.6), (200, 0.6), (20, 0.04), (5, 1.0)])
def test_ties_and_heavy_censoring_give_the_results_of_brute_force(distinct_times, event_share):
    random = np.random.default_rng(0)
    X = random.normal(size=(120, 3))
    y = structured(random.random(120) < event_share, random.integers(0, distinct_times, 120))
    fitted = forest(n_estimators=8).fit(X, y)
    times, leaves = np.unique(y["days"]), fitted.apply(X).T
    counts = [np.bincount(sample, minlength=120) for sample in fitted.estimators_samples_]
    each = [
        [curves_by_hand(y, drawn * (own == leaf), times) for leaf in own]
        for own, drawn in zip(leaves, counts, strict=True)
    ]
    survival, hazard = np.mean(each, axis=0).transpose(1, 0, 2)
    assert_allclose(fitted.predict_survival_function(X, return_array=True), survival, atol=1e-12)
    assert_allclose(fitted.predict_cumulative_hazard_function(X, return_array=True), hazard, atol=1e-12)
    risks = fitted.predict(X)
    assert_allclose(risks, hazard[:, np.isin(times, y["days"][y["died"]])].sum(axis=1), atol=1e-9)

    days, died = y["days"], y["died"]
    is_first = died[:, None] & ((days[:, None] < days) | (days[:, None] == days) & ~died)
    # Risks that differ only by rounding are tied.
    order = np.sign((risks[:, None] - risks).round(9))
    assert fitted.score(X, y) == pytest.approx((1 + order[is_first].mean()) / 2)


def test_rows_without_events_cannot_be_scored(patients):
    X, y = patients
    with pytest.raises(ValueError, match="no row has an event"):
        forest().fit(X, y).score(X[~y["died"]], y[~y["died"]])


def test_step_functions_give_the_values_of_the_arrays(patients):
    fitted, rows, times = forest().fit(*patients), patients[0][:5], [0, 0.5, 1, 7.5, 30]
    for predict in (fitted.predict_survival_function, fitted.predict_cumulative_hazard_function):
        functions = predict(rows)
        assert_allclose([function(times) for function in functions], predict(rows, times=times), atol=1e-12)
        assert_array_equal([function.y for function in functions], predict(rows, return_array=True))
        assert functions[0](7.5) == functions[0](times)[3]
        assert functions[0] == predict(rows[:1])[0] != functions[1]
        with pytest.raises(ValueError, match="the last time"):
            functions[0](1000)


@pytest.mark.parametrize("kind", SURVIVAL)
def test_copies_have_the_same_parameters_and_curves(kind, clinic, tmp_path):
    with pytest.raises(NotFittedError):
        kind().predict_survival_function([[0]])
    fitted = small(kind).set_params(random_state=1, max_depth=4).fit(*clinic)
    fitted.save(tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(fitted)), silvan.load(tmp_path / "model"), clone(fitted).fit(*clinic)):
        assert (type(copy), copy.get_params()) == (kind, fitted.get_params())
        assert_array_equal(copy.predict_survival_function(clinic[0]), fitted.predict_survival_function(clinic[0]))
    assert fitted.score(*clinic) > 0.7


def test_every_form_of_the_target_and_the_table_gives_one_model(patients):
    X, y = patients
    expected = forest().fit(X, y).predict(X)
    durations = pd.DataFrame({"died": y["died"].astype(int), "days": pd.to_timedelta(y["days"], unit="D")})
    for target in (pd.DataFrame(y), pl.DataFrame(y), y.tolist(), durations, durations.to_records(index=False)):
        assert_array_equal(forest().fit(X, target).predict(X), expected)
    assert_array_equal(forest(low_memory=True).fit(scipy.sparse.csr_matrix(X), y).predict(X), expected)
    month = forest().fit(X, durations).predict_survival_function(X, times=pd.Timedelta(days=30))
    assert_array_equal(month, forest().fit(X, y).predict_survival_function(X, times=30))


@pytest.mark.parametrize("month", [pd.Timedelta(days=30), np.timedelta64(30, "D")])
def test_a_duration_is_read_in_its_own_unit_or_refused(patients, month):
    X, y = patients
    durations = pd.DataFrame({"died": y["died"], "days": pd.to_timedelta(y["days"], unit="D")})
    of_durations, of_days = forest().fit(X, durations), forest().fit(X, y)
    curves = [model.predict_survival_function(X[:1])[0] for model in (of_durations, of_days)]
    assert curves[0](month) == curves[1](30) < 1
    for call in (lambda: curves[1](month), lambda: of_days.predict_survival_function(X, times=month)):
        with pytest.raises(ValueError, match="the model learnt plain numbers"):
            call()


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (None, "structured array"),
        ([1.0, 2.0, 3.0], "structured array"),
        ([(5.0, True), (2.0, False), (3.0, True)], "`event` holds 5.0"),
        (pd.DataFrame({"e": [True, None, False], "t": [1, 2, 3]}), "`e` has missing values"),
        (pd.DataFrame({"e": ["dead", "alive", "dead"], "t": [1, 2, 3]}), "`e` holds 'dead'"),
        (pd.DataFrame({"e": [1, 0, 1], "t": pd.date_range("2020", periods=3)}), "`t` holds dates"),
        (structured([True] * 3, [1, -2, 3]), "-2 in row 1"),
        (structured([True] * 3, [1, 2, np.nan]), "NaN in row 2"),
        (structured([False] * 3, [1, 2, 3]), "no row has an event"),
    ],
)
def test_a_bad_target_is_refused(y, words):
    with pytest.raises(ValueError, match=words):
        forest().fit([[1], [2], [3]], y)


def test_a_regressor_refuses_a_structured_target(patients):
    with pytest.raises(ValueError, match="RandomSurvivalForest"):
        silvan.RandomForestRegressor().fit(*patients)


def test_out_of_bag_results_and_explanations(patients):
    X, y = patients
    fitted = forest(oob_score=True).fit(X, y, groups=np.arange(400) // 2)
    assert 0.72 < fitted.oob_score_ < 0.85 < fitted.score(X, y)
    assert fitted.oob_prediction_.shape == (400,)
    assert fitted.oob_importance(X, y).argmax() == fitted.feature_importances_.argmax() == 0
    assert_allclose(fitted.shap_values(X).sum(axis=1) + fitted.expected_value_, fitted.predict(X), atol=1e-9)
    risks = fitted.partial_dependence(X, 0, points=3)[1]
    assert risks[0] < risks[1] < risks[2]


def test_members_merges_warm_starts_and_exports_give_the_forests_risk(patients):
    X, y = patients
    fitted = forest().fit(X, y)
    risks = fitted.predict(X)
    assert_allclose(np.mean([tree.predict(X) for tree in fitted.estimators_], axis=0), risks)
    assert_allclose(fitted[0].tree_.value[fitted.apply(X)[:, 0], 0, 0], fitted[0].predict(X))
    grown = forest(n_estimators=10, warm_start=True).fit(X, y).set_params(n_estimators=30).fit(X, y)
    assert model_bytes(grown) == model_bytes(fitted)
    other = forest(random_state=1).fit(X, y)
    assert_allclose(silvan.merge([fitted, other]).predict(X), (risks + other.predict(X)) / 2)
    with pytest.raises(ValueError, match="other training times"):
        silvan.merge([fitted, forest(random_state=1).fit(X[:20], y[:20])])
    with pytest.warns(UserWarning, match="leaves out the survival curves"):
        session, twin = onnxruntime.InferenceSession(fitted.to_onnx()), fitted.to_sklearn()
    assert_allclose(session.run(None, {"X": X})[0].ravel(), risks, rtol=1e-5)
    assert_allclose(twin.predict(X), risks)


def test_models_pass_between_python_and_the_command(clinic, tmp_path):
    X, y = clinic
    table, model = tmp_path / "clinic.csv", tmp_path / "model"
    X.assign(days=y["days"], died=np.where(y["died"], "dead", "alive")).to_csv(table, index=False)
    fitted = forest(oob_score=True).fit(X, y)
    chances = fitted.predict_survival_function(X, times=[5, 20])
    fitted.save(model)
    written = pd.read_csv(io.StringIO(command("predict", model, table, "--at", "5,20").stdout))
    assert_allclose(written, np.column_stack([fitted.predict(X), chances]))
    scores = json.loads(command("evaluate", model, table, "--json").stdout)
    assert (scores["concordance"], scores["oob"]["concordance"]) == (fitted.score(X, y), fitted.oob_score_)

    assert command("train", table, "--event", "died", "--trees", "30", "-o", model).returncode == 0
    loaded = silvan.load(model)
    assert type(loaded) is silvan.RandomSurvivalForest
    assert_array_equal(loaded.predict_survival_function(X, times=[5, 20]), chances)
    assert loaded.oob_importance(X, y).argmax() == 0


def test_the_command_reads_a_model_of_arrays_and_one_of_durations(patients, tmp_path):
    X, y = patients
    model, table = tmp_path / "model", tmp_path / "table.parquet"
    frame = pd.DataFrame(X, columns=list("abcd")).assign(died=y["died"], days=y["days"])
    durations = frame.assign(days=pd.to_timedelta(y["days"], unit="D"))
    for rows in (durations, frame):
        fitted = forest().fit(X, rows[["died", "days"]])
        fitted.save(model)
        rows.to_parquet(table)
        assert json.loads(command("evaluate", model, table, "--json").stdout)["concordance"] == fitted.score(X, y)
    durations.to_parquet(table)
    assert "trained on numbers" in command("evaluate", model, table).stderr


def test_reports_drawings_leaks_and_comparisons(clinic):
    X, y = clinic
    fitted = forest().fit(X, y)
    assert "Survival by risk group" in fitted.report(X, y).html
    assert "Highest risks" in fitted.report(X).html
    assert "risk" in fitted.draw(0).text
    assert "gain" not in fitted.draw(0).text
    assert fitted.diagnose(X, y) == []
    leaky = X.assign(last_seen=y["days"])
    assert [suspect[:2] for suspect in forest().fit(leaky, y).diagnose(leaky, y)] == [("last_seen", "leak")]
    scores = silvan.compare(X, y, n_estimators=20)["concordance"]
    assert scores.index.tolist() == ["forest", "extra-trees", "guessing"]
    assert scores["forest"] > 0.65 > scores["guessing"] == 0.5


def test_a_search_over_a_pipeline_scores_by_concordance(patients):
    search = GridSearchCV(
        make_pipeline(StandardScaler(), forest()), {"randomsurvivalforest__min_samples_leaf": [5, 300]}
    )
    search.fit(*patients)
    assert search.cv_results_["mean_test_score"][1] == pytest.approx(0.5)
    assert search.best_score_ > 0.72


@pytest.mark.parametrize("kind", SURVIVAL)
def test_the_parameters_and_attributes_are_scikit_survivals(kind, patients):
    def parameters(function):
        return [(each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()]

    theirs, ours = small(peer(kind)).fit(*patients), small(kind).fit(*patients)
    for expected, found in [(peer(kind), kind), (theirs.predict_survival_function, ours.predict_survival_function)]:
        assert parameters(found)[: len(parameters(expected))] == parameters(expected)
    # The first raises an error there, and the others are left over from the classes that theirs are built on.
    unused = {"feature_importances_", "class_weight", "n_classes_", "set_predict_request"}
    names = {name for name in object.__dir__(theirs) if not name.startswith("_")} - unused
    assert [name for name in names if hasattr(theirs, name) and not hasattr(ours, name)] == []


def test_the_same_leaves_give_scikit_survivals_numbers(patients):
    X, y = (patients[0][:, :1] > 0).astype(float), patients[1]
    theirs, ours = peer(silvan.SurvivalTree)().fit(X, y), silvan.SurvivalTree().fit(X, y)
    assert_array_equal(ours.unique_times_, theirs.unique_times_)
    assert_array_equal(ours.is_event_time_, theirs.is_event_time_)
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))
    for method in ("predict_survival_function", "predict_cumulative_hazard_function"):
        assert_allclose(*(getattr(tree, method)(X, return_array=True) for tree in (ours, theirs)), atol=1e-12)


def test_scikit_survivals_metrics_take_the_forest(patients):
    metrics = pytest.importorskip("sksurv.metrics")
    X, y = patients
    fitted = forest(oob_score=True).fit(X, y)
    expected = metrics.concordance_index_censored(y["died"], y["days"], fitted.oob_prediction_)[0]
    assert fitted.oob_score_ == pytest.approx(expected)
    times = np.arange(2, 30)
    brier = metrics.integrated_brier_score(y, y, fitted.predict_survival_function(X, times=times), times)
    assert metrics.as_integrated_brier_score_scorer(forest(), times).fit(X, y).score(X, y) == pytest.approx(-brier)
    assert metrics.as_concordance_index_ipcw_scorer(forest(), tau=30).fit(X, y).score(X, y) > 0.8
