"""Time what lies around the forests of run.py: other forms of a table, tiny calls, threads, rows and model files."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import measure
import numpy as np
import pandas as pd
import report
import scipy.sparse
import sklearn.ensemble
import sklearnex.ensemble
import workloads
from measure import fastest
from sklearn.datasets import load_iris

import silvan

HEADER = ["what", "against", "ms", "its ms", "speed"]


def line(what: str, against: str, ours: float, theirs: float) -> list[str]:
    """A row of `HEADER`."""
    return [what, against, *(report.milliseconds(seconds) for seconds in (ours, theirs)), f"{theirs / ours:.1f}x"]


def forms(threads: int) -> str:
    """One table with missing values, text, weights or float64, beside its plain float32 form."""
    random, rows = np.random.default_rng(0), 60_000
    plain = random.normal(size=(rows, 16)).astype(np.float32)
    plain[:, :4] = random.integers(0, [3, 10, 40, 200], (rows, 4))
    y = (plain[:, 4] * plain[:, 5] + plain[:, 6] + np.sin(plain[:, 1]) + random.normal(size=rows) / 2) > 0
    text = pd.DataFrame(plain).rename(columns=str).astype(dict.fromkeys("0123", "category"))
    tables = {
        "plain float32": (plain, None),
        "float64": (plain + random.normal(0, 1e-9, plain.shape) * (np.arange(16) >= 4), None),
        "10% missing": (np.where(random.random(plain.shape) < 0.1, np.float32("nan"), plain), None),
        "4 of 16 columns categorical": (text, None),
        "weights": (plain, random.uniform(0.5, 2, rows)),
    }
    times = {}
    for name, (x, weights) in tables.items():
        forest = silvan.RandomForestClassifier(n_jobs=threads, random_state=0)
        times[name] = np.array([fastest(forest.fit, x, y, weights), fastest(forest.predict, x)])
    cells = (zip(found, found / times["plain float32"], strict=True) for found in times.values())
    spelled = ([f"{report.milliseconds(seconds)} ({ratio:.2f}x)" for seconds, ratio in row] for row in cells)
    return report.table(
        ["form", "fit ms", "predict ms"], ([name, *row] for name, row in zip(times, spelled, strict=True))
    )


def small_calls(threads: int) -> Iterator[list[str]]:
    """One row, and a forest of 150."""
    x, y = load_iris(return_X_y=True)
    fits = [kind.RandomForestClassifier(n_jobs=threads).fit for kind in (silvan, sklearnex.ensemble)]
    yield line("fit 100 trees on 150 rows", "oneDAL", *(fastest(fit, x, y, repeats=100) for fit in fits))

    table = workloads.tutorial()
    x = table.coded()
    forest = silvan.RandomForestClassifier(n_jobs=threads, random_state=0).fit(x[1000:], table.target[1000:])

    def each_row(predict: Callable[[np.ndarray], object]) -> float:
        return fastest(lambda: [predict(row) for row in x[:1000, None]], repeats=10) / 1000

    exported = min(each_row(measure.in_onnxruntime(forest, count)) for count in {1, threads})
    yield line("predict one row, 100 trees", "onnxruntime", each_row(forest.predict_proba), exported)


def other_options(threads: int) -> Iterator[list[str]]:
    """Sparse tables and the rarer options, which scikit-learn alone of the peers has."""
    random = np.random.default_rng(0)
    x = random.normal(size=(20_000, 12)).astype(np.float32)
    y = np.exp(x[:, 0] / 2) + x[:, 1] ** 2 + random.random(len(x))
    noise = scipy.sparse.random_array((20_000, 20_000), density=0.002, dtype=np.float32, format="csr", rng=random)
    cases: dict[str, tuple[str, dict[str, Any], Any, np.ndarray]] = {
        "sparse words": ("Classifier", {}, *workloads.documents()),
        "sparse noise": ("Classifier", {}, noise, noise @ (np.arange(20_000) < 400) > 0.3),
        "three outputs": ("Regressor", {}, x, np.column_stack([y, x[:, 2] * y, x[:, 3]])),
        "entropy": ("Classifier", {"criterion": "entropy"}, x, y > 2),
        "leaves of five rows": ("Regressor", {"min_samples_leaf": 5}, x, y),
        "leaves of a least weight": ("Regressor", {"min_weight_fraction_leaf": 0.001}, x, y),
        "256 leaves, best first": ("Regressor", {"max_leaf_nodes": 256}, x, y),
        "monotonic": ("Regressor", {"monotonic_cst": [1] + [0] * 11}, x, y),
        "Poisson": ("Regressor", {"criterion": "poisson"}, x, y),
        "absolute error": ("Regressor", {"criterion": "absolute_error"}, x, y),
    }
    for name, (task, options, table, target) in cases.items():
        forests = [
            getattr(module, "RandomForest" + task)(10, n_jobs=threads, **options)
            for module in (silvan, sklearn.ensemble)
        ]
        yield line(f"fit: {name}", "scikit-learn", *(fastest(each.fit, table, target, repeats=2) for each in forests))
        if scipy.sparse.issparse(table):
            yield line(f"predict: {name}", "scikit-learn", *(fastest(each.predict, table) for each in forests))


def loading(threads: int) -> Iterator[list[str]]:
    """A model file beside a pickle."""
    for build in (workloads.letter, workloads.friedman):
        table = build()
        case = measure.Case(Path(), "RandomForest", table.classify, table.trees, threads, 1)
        x = table.coded()
        ours, theirs = (
            measure.make(name, case, x.shape[1], 0).fit(x, table.target) for name in ("silvan", "scikit-learn")
        )
        with tempfile.TemporaryDirectory() as folder:
            file, pickled = Path(folder, "model"), Path(folder, "pickle")
            ours.save(file)
            pickled.write_bytes(pickle.dumps(theirs, protocol=5))
            times = fastest(silvan.load, file), fastest(measure.unpickle, pickled)
        yield line(f"load the model of {build.__name__}", "scikit-learn's pickle", *times)


def scaling(threads: int) -> str:
    """More threads, more rows, and the share of the time that no thread can help with."""
    table = workloads.tall()
    x, y, rows = table.coded()[table.test_rows :], table.target[table.test_rows :], []
    for name, make in {
        "100 trees": partial(silvan.RandomForestClassifier, 100),
        "one tree": silvan.DecisionTreeClassifier,
    }.items():
        one, more = (measure.on_threads(count, make(random_state=0).fit, x, y) for count in (1, threads))
        rows.append([f"{name} on `tall`, {threads} threads against one", f"{one / more:.2f}x as fast"])
    forest = silvan.RandomForestClassifier(100, n_jobs=threads, random_state=0)
    rows.append(["100 trees on `tall`, time with one thread busy", f"{measure.serial_share(forest.fit, x, y):.1%}"])

    found, counts = [], (50_000, 500_000, 5_000_000)
    with tempfile.TemporaryDirectory() as folder:
        for count in counts:
            workloads.tall(count + table.test_rows).save_arrays(stem := Path(folder, "rows"))
            found.append(measure.of_library("silvan", measure.Case(stem, "RandomForest", True, 10, threads, 3)))
        largest = dict(np.load(stem.with_suffix(".npz")))
    on_tall = measure.fastest(forest.set_params(n_estimators=10).fit(x, y).predict, x) / len(x)
    x, y = largest["x"], largest["y"]
    on_largest = measure.fastest(forest.fit(x, y).predict, x) / len(x)
    rows.append(
        [f"predicting {len(x):,} rows with their 10 trees", f"{on_largest / on_tall:.1f}x the time per row of `tall`"]
    )
    for (few, small), (many, large) in pairwise(zip(counts, found, strict=True)):
        growth = f"{large.fit / small.fit:.1f}x the time, {large.memory / small.memory:.1f}x the memory"
        rows.append([f"10 trees on {many:,} rows against {few:,}", growth])
    return report.table(["case", "result"], rows)


def main() -> None:
    """Run the benchmark."""
    parser = report.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=["forms", "calls", "scaling"], help="time these alone")
    options = parser.parse_args()
    parts = (small_calls, loading, other_options)
    sections = {
        "forms": lambda: forms(options.threads),
        "calls": lambda: report.table(HEADER, [row for part in parts for row in part(options.threads)]),
        "scaling": lambda: scaling(options.threads),
    }
    report.publish(
        {name: build() for name, build in sections.items() if name in (options.only or sections)}, options.write
    )


if __name__ == "__main__":
    main()
