"""Times gradient boosting beside its peers: fits, predictions and SHAP values, and the peak memory of a fit."""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import measure
import numpy as np
import report
from boosters import LIBRARIES, Task
from sklearn.metrics import log_loss, root_mean_squared_error
from workloads import BUILT_IN, from_file

# The peers would take minutes for 100 rounds of these.
FEWER_ROUNDS = {"wide": 10, "fashion": 10}
SHAP_CELLS = 5_000
SECONDS_PER_TIMING = 0.5


@dataclass
class Found:
    """Times in seconds, the held-out log loss or RMSE, and the bytes that a fit added."""

    fit: float
    loss: float
    memory: int
    predict: float
    converted: float = np.inf
    shap: float = np.inf


Results = dict[str, dict[str, Found]]


def best_time(call: Callable[..., object], *arguments: Any, first: float = np.inf) -> float:
    """The least time of as many calls as half a second holds, or of one. The `first` may have been timed already."""
    times = [first] if np.isfinite(first) else []
    while sum(times) < SECONDS_PER_TIMING:
        times.append(measure.timed(call, *arguments)[0])
    return min(times)


def try_library(name: str, stem: Path, task: Task) -> Found:
    """Measure one library, in a process that has not run any other."""
    data, library = dict(np.load(stem.with_suffix(".npz"))), LIBRARIES[name]
    x, y, test_x, test_y = (data[part] for part in ("x", "y", "test_x", "test_y"))
    # A small fit loads the library and starts its threads.
    library.fit(Task(min(task.classes, 2), 1, task.threads), x[:200, :1].copy(), np.arange(200) % 2)
    seconds, model, memory = measure.with_peak_memory(library.fit, task, x, y)
    predict = library.predictor(task, model)
    answers = predict(test_x)
    found = Found(
        fit=best_time(library.fit, task, x, y, first=seconds),
        loss=log_loss(test_y, answers, labels=range(task.classes))
        if task.classes
        else root_mean_squared_error(test_y, answers),
        memory=memory,
        predict=best_time(predict, test_x),
    )
    if library.converter:
        found.converted = best_time(library.converter(task, model), test_x)
    if library.shap:
        found.shap = best_time(library.shap, model, test_x[: SHAP_CELLS // max(task.classes - 1, 10)])
    return found


def ratios(row: dict[str, Found]) -> dict[str, float]:
    """Silvan against its peers on one workload."""
    ours, lightgbm, xgboost = row["silvan"], row["LightGBM"], row["XGBoost"]
    faster = min(lightgbm, xgboost, key=lambda peer: peer.fit)
    return {
        "fit": faster.fit / ours.fit,
        "loss / that peer's": ours.loss / faster.loss,
        "loss / scikit-learn's": ours.loss / row["scikit-learn"].loss,
        "predict": min(lightgbm.predict, xgboost.predict, lightgbm.converted, xgboost.converted) / ours.predict,
        "SHAP": lightgbm.shap / ours.shap,
        "memory / LightGBM's": max(ours.memory, 1) / lightgbm.memory,
    }


def headline(results: Results) -> str:
    """The speeds over all workloads. The loss is a median, since a peer that diverges would distort a mean."""
    rows = [ratios(row) for row in results.values()]
    loss = median(row["loss / that peer's"] for row in rows)
    steps = [
        ("fit", "the faster of LightGBM and XGBoost", f"{loss:.3f}"),
        ("predict", "the fastest of those and oneDAL", ""),
        ("SHAP", "LightGBM", ""),
    ]
    lines = (
        [f"{step}, against {peer}", *report.spread([row[step] for row in rows]), cell] for step, peer, cell in steps
    )
    return report.table([f"speed on {len(rows)} workloads", *report.SPREAD, "median loss / the peer's"], lines)


def summary(results: Results) -> str:
    """The ratios, with their geometric means and extremes."""
    rows = {workload: ratios(row) for workload, row in results.items()}
    columns = list(next(iter(rows.values())))
    folds: dict[str, Callable[[list[float]], float]] = {
        "geometric mean": geometric_mean,
        "median": median,
        "least": min,
        "most": max,
    }
    totals = {
        f"**{name}**": {key: fold([row[key] for row in rows.values()]) for key in columns}
        for name, fold in folds.items()
    }
    lines = (
        [
            name,
            *(f"{value:.3f}" if "/" in key else f"{value:.{1 if value >= 1 else 2}f}x" for key, value in row.items()),
        ]
        for name, row in (rows | totals).items()
    )
    return report.table(["workload", *columns], lines)


def fits(results: Results) -> str:
    """Each library's milliseconds, with its loss."""
    rows = [
        [workload, *(f"{report.milliseconds(found.fit)} ({found.loss:.4g})" for found in row.values())]
        for workload, row in results.items()
    ]
    leads = (geometric_mean(row[name].fit / row["silvan"].fit for row in results.values()) for name in LIBRARIES)
    return report.table(
        ["workload", *LIBRARIES], [*rows, ["**silvan's lead**", *(f"**{lead:.1f}x**" for lead in leads)]]
    )


def main() -> None:
    """Measure every library on one workload, and then go on to the next."""
    parser = report.parser(__doc__)
    parser.add_argument("--table", nargs=2, action="append", default=[], metavar=("CSV", "TARGET"), help="add a file")
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD", help="time these alone")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    files = {Path(path).stem: partial(from_file, Path(path), target) for path, target in options.table}
    multiprocessing.set_forkserver_preload(["boosters", "measure", "report", "workloads"])
    results: Results = {}
    for name, build in {**files, **BUILT_IN}.items():
        if options.only and name not in options.only:
            continue
        with tempfile.TemporaryDirectory() as folder:
            workload, stem = build(), Path(folder, "workload")
            workload.save_arrays(stem)
            classes = int(workload.target.max()) + 1 if workload.classify else 0
            task = Task(classes, FEWER_ROUNDS.get(name, 100), options.threads)
            results[name] = {library: measure.forked(try_library, library, stem, task) for library in LIBRARIES}
        print(name, results[name], file=sys.stderr)
    packages = ("lightgbm", "xgboost-cpu", "scikit-learn", "scikit-learn-intelex")
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    sections = {
        "boosting-machine": f"Measured on {report.processor(options.threads)}, with {versions}.",
        "boosting-headline": headline(results),
        "boosting": summary(results),
        "boosting-fits": fits(results),
    }
    report.publish(sections, options.write)


if __name__ == "__main__":
    main()
