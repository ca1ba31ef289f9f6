"""Time SHAP values, permutation importance and quantiles beside their packages, and the command's checks and report."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measure
import numpy as np
import report
import shap
from measure import fastest
from quantile_forest import RandomForestQuantileRegressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import mean_pinball_loss
from workloads import Workload, from_file

import silvan

EXPLAINED_ROWS = 64
QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95]

Row = tuple[str, str, float, float, str]
"""What is timed, against what, both times, and a remark."""


def explanations(table: Workload, threads: int) -> Iterator[Row]:
    """SHAP values on one thread, which is all that the shap package uses, and one shuffle of each feature."""
    x, y, cut = table.coded(), table.target, table.test_rows
    case = measure.Case(Path(), "RandomForest", table.classify, table.trees, threads, 1)
    ours, theirs = (
        measure.make(name, case, x.shape[1], 0).fit(x[cut:], y[cut:]) for name in ("silvan", "scikit-learn")
    )
    shuffled = fastest(lambda: permutation_importance(theirs, x[cut:], y[cut:], n_repeats=1), repeats=1)
    yield "permutation importance", "scikit-learn", fastest(ours.oob_importance, x[cut:], y[cut:]), shuffled, ""

    predict = ours.predict_proba if table.classify else ours.predict
    grid = ours.partial_dependence(x, 0)[0]
    each_point = fastest(lambda: [predict(np.where(np.arange(x.shape[1]) == 0, np.float32(at), x)) for at in grid])
    at_once = fastest(ours.partial_dependence, x, 0)
    yield "partial dependence", "a prediction for each point", at_once, each_point, f"{len(grid)} points"

    explainer, rows, expected = shap.TreeExplainer(ours.to_sklearn()), x[:EXPLAINED_ROWS], []
    explained = fastest(lambda: expected.append(explainer.shap_values(rows, check_additivity=False)), repeats=1)
    distance = np.abs(ours.shap_values(rows) - expected[0]).max() / np.abs(expected[0]).max()
    seconds = fastest(ours.set_params(n_jobs=1).shap_values, rows)
    yield f"SHAP, {len(rows)} rows", "shap", seconds, explained, f"values differ by {distance:.0e} of the greatest"


def quantiles(table: Workload, threads: int) -> Row:
    """A fit and five quantiles, over five seeds. Where the target has classes, the first column is predicted."""
    x, y, cut = table.coded(), table.target, table.test_rows
    if table.classify:
        x, y = np.ascontiguousarray(x[:, 1:]), x[:, 0]

    def ours(**options: int) -> np.ndarray:
        return (
            silvan.RandomForestRegressor(quantiles=True, **options)
            .fit(x[cut:], y[cut:])
            .predict_quantiles(x[:cut], QUANTILES)
        )

    def theirs(**options: int) -> np.ndarray:
        return RandomForestQuantileRegressor(**options).fit(x[cut:], y[cut:]).predict(x[:cut], QUANTILES)

    times, losses = [], []
    for predict in (ours, theirs):
        runs = [
            measure.timed(predict, max_features=x.shape[1] // 3, n_jobs=threads, random_state=seed) for seed in range(5)
        ]
        times.append(min(seconds for seconds, _ in runs))
        losses.append(
            np.mean(
                [
                    mean_pinball_loss(y[:cut], found[:, at], alpha=q)
                    for _, found in runs
                    for at, q in enumerate(QUANTILES)
                ]
            )
        )
    remark = f"pinball loss {losses[0] / losses[1]:.3f}x its"
    return "quantiles, fit and predict", "quantile-forest", times[0], times[1], remark


def page(command: str, path: str, target: str, threads: int) -> Row:
    """The whole `report` verb, beside the whole `train` verb and the bare fit."""

    def run(*arguments: str | Path) -> float:
        return fastest(
            lambda: subprocess.run([command, *arguments, f"--threads={threads}"], check=True, capture_output=True)
        )

    table = from_file(Path(path), target)
    forest = measure.make(
        "silvan", measure.Case(Path(), "RandomForest", table.classify, 100, threads, 1), table.table.shape[1], 0
    )
    fit = fastest(
        forest.fit,
        table.table.astype(dict.fromkeys(table.table.select_dtypes(exclude="number"), "category")),
        table.target,
    )
    with tempfile.TemporaryDirectory() as folder:
        trained = run("train", path, "--no-tune", "--target", target, "-o", model := Path(folder, "model"))
        reported = run("report", model, path, "-o", Path(folder, "page.html"))
    return (
        "`silvan report`",
        "the fit",
        reported,
        fit,
        f"{reported / fit:.1f} fits; `silvan train` takes {trained / fit:.1f}",
    )


def main() -> None:
    """Run the benchmark."""
    parser = report.parser(__doc__)
    parser.add_argument("--table", nargs=2, action="append", required=True, metavar=("CSV", "TARGET"))
    parser.add_argument("--command", help="the silvan binary, to time its report too")
    options, rows = parser.parse_args(), []
    for path, target in options.table:
        table = from_file(Path(path), target)
        found = [*explanations(table, options.threads), quantiles(table, options.threads)]
        found += [page(options.command, path, target, options.threads)] if options.command else []
        for what, against, ours, theirs, remark in found:
            times = [report.milliseconds(ours), report.milliseconds(theirs), f"{theirs / ours:.3g}x"]
            rows.append([f"{Path(path).stem}: {what}", against, *times, remark])
    report.publish({"explaining": report.table(["what", "against", "ms", "its ms", "speed", ""], rows)}, options.write)


if __name__ == "__main__":
    main()
