"""What a notebook shows: comparisons, trees, reports and the plots of shap."""

import json
import shutil
from pathlib import Path

import matplotlib
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import shap
from helpers import CLASSIFIERS, REGRESSORS, command, forest, small
from matplotlib import pyplot
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError
from sklearn.tree import export_text

import silvan

matplotlib.use("agg")


def saved(tmp_path, X, y):
    X.assign(target=y).to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.mark.parametrize(("arguments", "options"), [([], {}), (["--folds=2", "--all"], {"folds": 2, "all": True})])
@pytest.mark.parametrize("metric", ["accuracy", "r2"])
def test_compare_gives_the_scores_of_the_command(loans, tmp_path, arguments, options, metric):
    X, y = loans
    y = y if metric == "accuracy" else (y == "yes") + X.index / 400
    printed = json.loads(
        command("compare", saved(tmp_path, X, y), "--json", "--trees=5", "--seed=3", *arguments).stdout
    )
    table = silvan.compare(X, y, n_estimators=5, random_state=3, **options)
    assert table[metric].to_dict() == printed["scores"] | {"guessing": printed["guessing"]["scores"]}
    if options:
        assert table.loc["forest", f"{metric}_std"] == pytest.approx(np.std(printed["fold_scores"]["forest"]))
    if metric == "accuracy":
        assert table.average_precision["forest"] == printed["average_precision"]["forest"]


def test_compare_warns_of_a_leak_and_of_counts_taken_for_classes(loans):
    X, y = loans
    with pytest.warns(UserWarning, match='"copy" alone nearly fixes the target.*drop it'):
        silvan.compare(X.assign(copy=y), y, n_estimators=5)
    with pytest.warns(UserWarning, match='give task="regress"'):
        silvan.compare(X, X.index % 12, n_estimators=2)
    assert "r2" in silvan.compare(X, X.index % 12, n_estimators=2, task="regress")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "net"}, "must be one of forest"),
        ({"task": "rank"}, "task must be"),
        ({"folds": 3, "test_size": 0.2}, "contradict"),
        ({"folds": 1}, "folds"),
        ({"test_size": 2}, "test_size"),
    ],
)
def test_compare_names_a_wrong_argument(loans, options, message):
    with pytest.raises(ValueError, match=message):
        silvan.compare(*loans, **options)


@pytest.mark.parametrize("kind", CLASSIFIERS + REGRESSORS)
def test_every_estimator_is_drawn_reported_on_and_diagnosed(loans, kind):
    X, y = loans[0][:80], (loans[1][:80] == "yes").astype(int)
    fitted = small(kind).fit(X[["town", "grade"]], y)
    drawing = fitted.draw()
    assert "all rows" in drawing.text
    assert drawing._repr_svg_().startswith("<svg")
    assert "Predicting repaid" in fitted.report(X, y).html
    assert fitted.diagnose(X, y) == []
    with pytest.raises(NotFittedError):
        small(kind).draw()


def test_a_drawing_is_that_of_the_command(loans, tmp_path):
    fitted = forest().fit(*loans)
    fitted.save(tmp_path / "model")
    for ending in ["txt", "svg", "dot", "json"]:
        command("show", tmp_path / "model", "--tree=9", "-o", tmp_path / f"theirs.{ending}")
        fitted.draw(-1).save(tmp_path / f"ours.{ending}")
        assert (tmp_path / f"ours.{ending}").read_bytes() == (tmp_path / f"theirs.{ending}").read_bytes()
    assert "Lima" in fitted.draw(9).text
    assert fitted[9].draw().text == fitted.draw(9).text
    assert len(fitted.draw(depth=1).text) < len(repr(fitted.draw())) < len(str(fitted.draw()))
    with pytest.raises(IndexError, match="from 0 to 9"):
        fitted.draw(10)
    with pytest.raises(ValueError, match=r"must end in \.svg"):
        fitted.draw().save(tmp_path / "tree.png")


def test_the_exports_of_scikit_learn_point_to_draw_where_they_fail(loans):
    X, y = loans
    with pytest.warns(UserWarning, match="export_text and plot_tree print nan.*draw"):
        export_text(silvan.DecisionTreeClassifier().fit(X[["town"]], y))
    with pytest.raises(AttributeError, match=r"draw\(\)"):
        silvan.ID3Classifier().fit(X[["town"]], y).tree_  # noqa: B018


def test_diagnose_lists_a_leak_and_an_id(loans):
    X, y = loans
    leaky = X.assign(refund=y == "no")
    [suspect] = forest().fit(leaky, y).diagnose(leaky, y)
    assert suspect[:2] == ("refund", "leak")
    assert "drop it from X" in suspect.message
    numbered, ordered = X.assign(row=X.index), np.sort(y)
    assert forest().fit(numbered, ordered).diagnose(numbered, ordered)[0][:2] == ("row", "id")


def test_a_report_matches_columns_by_name_and_shows_the_index_and_kept_columns(loans, tmp_path):
    X, y = loans
    fitted = forest(n_estimators=40).fit(X, y)
    report = fitted.report(X, y, title="Loans & co")
    assert "out-of-bag" in report.html
    assert fitted.report(X.iloc[:, ::-1], y, title="Loans & co").html == report.html
    labelled = X.assign(clerk="Mr Kept").set_axis([f"loan-{row}" for row in X.index])
    page = fitted.report(labelled, y, keep="clerk").html
    assert "Mr Kept" in page
    assert "loan-" in page
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report.html
    with pytest.raises(ValueError, match="keep names columns that X lacks"):
        fitted.report(X, y, keep=["clerk"])


def test_a_report_without_answers_shows_predictions_and_drift(loans):
    X, y = loans
    fitted = forest().fit(X, y)
    report = fitted.report(X.assign(clerk="Mr Kept"), keep="clerk", title="Next month")
    assert "None of its important columns has clearly moved" in report.summary
    assert "<h1>Next month" in report.html
    assert "Mr Kept" in report.html
    assert report.warnings == []
    assert "“amount” has clearly moved" in fitted.report(X.assign(amount=X.amount + 100)).summary
    with pytest.raises(ValueError, match="needs y"):
        fitted.report(X, sample_weight=np.ones(len(X)))


def test_drift_names_what_has_moved_and_never_passes_an_unchecked_table(loans):
    X, y = loans
    fitted = forest().fit(X, y)
    assert fitted.drift(X.iloc[::2, ::-1]) == []
    [moved] = fitted.drift(X.assign(amount=X.amount + 100))
    assert (moved.column, moved.share) == ("amount", 1)
    assert moved.training_share == pytest.approx((X.amount.dropna() > float(moved.values.split()[1])).mean(), abs=0.02)
    assert moved.message.startswith('column "amount" has drifted')
    assert fitted.drift(X.assign(amount=X.amount.mask(X.index % 2 == 0)))[0][:2] == ("amount", "missing")
    with pytest.raises(ValueError, match="at least 10 rows"):
        fitted.drift(X[:9])
    with pytest.raises(ValueError, match="no summary"):
        silvan.merge([fitted, forest(random_state=5).fit(X[:150], y[:150])]).drift(X)


def totals(explanation):
    return explanation.base_values + explanation.values.sum(axis=1)


@pytest.mark.parametrize("label", [None, "no", "yes"])
def test_an_explanation_adds_up_for_the_positive_class_or_the_chosen_one(loans, label):
    X, y = loans
    position = ["no", "yes"].index(label or y.value_counts().idxmin())
    fitted = forest().fit(X, y)
    assert totals(fitted.explain(X, label=label)) == pytest.approx(fitted.predict_proba(X)[:, position])
    booster = small(silvan.HistGradientBoostingClassifier).fit(X, y)
    odds = np.exp(totals(booster.explain(X, label=label)))
    assert odds / (1 + odds) == pytest.approx(booster.predict_proba(X)[:, position])


def test_among_many_classes_each_row_explains_its_prediction(classes):
    X, y = classes
    fitted = forest().fit(X, y)
    assert totals(fitted.explain(X)) == pytest.approx(fitted.predict_proba(X).max(axis=1))
    assert totals(fitted.explain(X, label=2)) == pytest.approx(fitted.predict_proba(X)[:, 2])
    with pytest.raises(ValueError, match=r"no class 3; it has \[0, 1, 2\]"):
        fitted.explain(X, label=3)


def test_a_regression_is_explained_for_each_target_and_from_a_sparse_matrix(values):
    X, y = values
    fitted = small(silvan.RandomForestRegressor).fit(X, y)
    explanation = fitted.explain(csr_array(X))
    assert totals(explanation) == pytest.approx(fitted.predict(X))
    assert np.array_equal(explanation.data, X)
    with pytest.raises(ValueError, match="label needs a classifier"):
        fitted.explain(X, label=1)
    fitted.fit(X, pd.DataFrame({"up": y, "down": -y}))
    assert totals(fitted.explain(X)[:, :, "down"]) == pytest.approx(fitted.predict(X)[:, 1])


def test_shap_plots_text_dates_and_missing_values(loans):
    X, y = loans
    row = {"opened": "2024-07-01", "insured": True, "grade": None, "town": "Rome", "children": None, "amount": 0.5}
    fitted = forest().fit(X, y)
    labels = {
        label.get_text()
        for label in shap.plots.waterfall(fitted.explain(row)[0], show=False).figure.axes[0].get_yticklabels()
    }
    shown = [
        "2024-07-01 = opened",
        "True = insured",
        "missing = grade",
        "Rome = town",
        "missing = children",
        "0.5 = amount",
    ]
    assert labels >= set(shown)
    explanation = fitted.explain(X)
    for plot in [shap.plots.beeswarm, shap.plots.bar]:
        pyplot.close("all")
        assert {label.get_text() for label in plot(explanation, show=False).get_yticklabels()} == set(X)
    axes = shap.plots.scatter(explanation[:, "town"], show=False)
    assert {label.get_text() for label in axes.get_xticklabels()} == {"Lima", "Oslo", "西安", "missing"}
    pyplot.close("all")


def test_the_example_notebook_runs_and_shows_its_pictures(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path / "examples")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(folder / "loans.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=folder)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for data in shown for kind in data]
    assert (kinds.count("image/svg+xml"), kinds.count("image/png")) == (1, 2)
    assert "Loan defaults" in shown[-1]["text/html"]
    text = "\n".join(data.get("text/plain", "") for data in shown)
    assert "Suspect(column='sent_to_collector', kind='leak'" in text
    assert "([],\n [Drift(column='amount'" in text
    assert silvan.load(folder / "loans.silvan").classes_.tolist() == ["defaulted", "repaid"]
