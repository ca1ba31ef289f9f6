"""Time silvan, scikit-learn and oneDAL in one run, for the tables and the chart of the forests.

It needs Linux, the packages in requirements.txt, and Debian's dataset-fashion-mnist and r-cran-mlbench.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import fmean

import measure
import report
from workloads import BUILT_IN, Workload, from_file

FAMILY_PEERS = {"DecisionTree": "scikit-learn", "AdaBoost": "scikit-learn", "ExtraTrees": "oneDAL"}


def arguments() -> argparse.Namespace:
    """Parse the command line."""
    parser = report.parser(__doc__)
    parser.add_argument("--table", nargs=2, action="append", default=[], metavar=("CSV", "TARGET"), help="add a file")
    parser.add_argument(
        "--program",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "PATH"),
        help="also time a program like the crate's `workload` example",
    )
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD", help="time these alone")
    parser.add_argument("--seeds", type=int, default=5, choices=range(2, 101), metavar="N")
    return parser.parse_args()


def text_scores(workload: Workload, case: measure.Case) -> list[str]:
    """Silvan's mean score with text left as text, and then with a useless id column added."""
    cut, y = workload.test_rows, workload.target
    with_id = workload.table.assign(row_id=[f"id-{row}" for row in range(len(y))])
    means = []
    for table in (workload.table, with_id):
        models = (measure.make("silvan", case, table.shape[1], seed) for seed in range(case.seeds))
        means.append(fmean(model.fit(table[cut:], y[cut:]).score(table[:cut], y[:cut]) for model in models))
    return [f"{mean:.4f}" for mean in means]


def machine(options: argparse.Namespace) -> str:
    """Say what the figures were measured on."""
    return (
        f"Measured on {report.processor(options.threads)}, "
        f"over {options.seeds} seeds, with scikit-learn {version('scikit-learn')} "
        f"and oneDAL {version('scikit-learn-intelex')}, and onnxruntime {version('onnxruntime')}."
    )


def main() -> None:
    """Run the benchmark."""
    options = arguments()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    files = {Path(path).stem: partial(from_file, Path(path), target) for path, target in options.table}
    forests: report.Results = {}
    family: report.Results = {}
    shapes, texts = [], []
    for name, build in {**files, **BUILT_IN}.items():
        if options.only and name not in options.only:
            continue
        print(name, file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            workload, stem = build(), Path(folder, "workload")
            workload.save_arrays(stem)
            workload.save_binary(stem)
            case = measure.Case(
                stem,
                "RandomForest",
                workload.classify,
                workload.trees,
                options.threads,
                options.seeds,
                workload.all_features,
                exports=True,
            )
            forests[name] = {library: measure.of_library(library, case) for library in measure.MODULES}
            forests[name] |= {label: measure.of_program(Path(path), case) for label, path in options.program}
            for estimator, peer in FAMILY_PEERS.items() if name in files or name == "tutorial" else ():
                other = replace(case, estimator=estimator, exports=False)
                family[f"{estimator} on {name}"] = {
                    library: measure.of_library(library, other) for library in ("silvan", peer)
                }
        rows, features = workload.table.shape
        task = str(workload.target.max() + 1) if workload.classify else "regression"
        shapes.append(
            [
                name,
                f"{rows - workload.test_rows:,}",
                f"{workload.test_rows:,}",
                f"{features:,}",
                task,
                str(workload.trees),
            ]
        )
        if not workload.table.select_dtypes(exclude=["number", "bool"]).empty:
            texts.append([name, f"{fmean(forests[name]['scikit-learn'].scores):.4f}", *text_scores(workload, case)])

    sections = {
        "machine": machine(options),
        "headline": report.headline(forests),
        "workloads": report.table(["workload", "training rows", "test rows", "features", "classes", "trees"], shapes),
        "fit": report.times(forests, "fit"),
        "predict": report.times(report.with_onnxruntime(forests), "predict"),
        "scores": report.scores(forests),
        "sizes": report.sizes(forests),
        "text": report.table(["workload", "scikit-learn on codes", "silvan on text", "with an id column"], texts),
        "family": report.family(family),
    }
    report.publish(sections, options.write)
    if options.write:
        report.chart(forests, report.DOCS / "performance.png")


if __name__ == "__main__":
    main()
