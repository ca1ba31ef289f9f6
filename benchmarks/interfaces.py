"""Time every feature through the crates, Python and the command, on tables from 150 rows to five million.

The table is the workload `tall`, and its files take 3 GB in the temporary folder.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import report
import workloads
from measure import fastest

import silvan

EXPLAINED_ROWS = 16


@dataclass(frozen=True)
class Size:
    """One table's files, and how to time it."""

    folder: Path
    rows: int

    @property
    def trees(self) -> int:
        """Fewer for millions of rows."""
        return 100 if self.rows < 1_000_000 else 10

    @property
    def repeats(self) -> int:
        """One for millions of rows."""
        return 3 if self.rows < 1_000_000 else 1

    def write(self) -> pl.DataFrame:
        """Write the table of classes, its first rows, and a regression of its first column on the other features."""
        tall = workloads.tall(self.rows)
        table = pl.from_numpy(tall.coded()).with_columns(y=tall.target)
        table.write_csv(self.folder / "classes.csv")
        table[:EXPLAINED_ROWS].write_csv(self.folder / "few.csv")
        table.select(*table.columns[1:-1], table.columns[0]).write_csv(self.folder / "values.csv")
        return table


def in_rust(size: Size, example: Path) -> dict[str, float]:
    """Run the `features` example."""
    numbers = map(str, (size.trees, EXPLAINED_ROWS, size.repeats))
    lines = subprocess.check_output([example, "classes.csv", "values.csv", *numbers], cwd=size.folder, text=True)
    return {name: float(seconds) for seconds, name in (line.split(" ", 1) for line in lines.splitlines())}


def in_python(size: Size, table: pl.DataFrame) -> dict[str, float]:
    """Time the estimators on arrays."""
    x, y, file = table[:, :-1].to_numpy(order="c"), table["y"].to_numpy(), size.folder / "python.silvan"
    forest, other = (silvan.RandomForestClassifier(size.trees, random_state=seed) for seed in range(2))
    quantiles = silvan.RandomForestRegressor(size.trees, max_features=1 / 3, quantiles=True, random_state=0)
    calls: dict[str, Callable[[], Any]] = {
        "fit a forest": partial(forest.fit, x, y),
        "fit extra trees": partial(silvan.ExtraTreesClassifier(size.trees).fit, x, y),
        "fit AdaBoost": partial(silvan.AdaBoostClassifier(n_estimators=size.trees).fit, x, y),
        "fit one tree": partial(silvan.DecisionTreeClassifier().fit, x, y),
        "fit C4.5": partial(silvan.C45Classifier().fit, x, y),
        "predict": partial(forest.predict, x),
        "score": partial(forest.score, x, y),
        "permutation importance": partial(forest.oob_importance, x, y),
        "SHAP values": partial(forest.shap_values, x[:EXPLAINED_ROWS]),
        "partial dependence": partial(forest.partial_dependence, x, 0),
        "save": partial(forest.save, file),
        "load": partial(silvan.load, file),
        "merge": partial(silvan.merge, [forest, other.fit(x, y)]),
        "export to ONNX": forest.to_onnx,
        "fit for quantiles": partial(quantiles.fit, rest := x[:, 1:].copy(), x[:, 0]),
        "predict intervals": partial(quantiles.predict_interval, rest),
    }
    return {name: fastest(call, repeats=size.repeats) for name, call in calls.items()}


def by_command(size: Size, command: Path) -> dict[str, float]:
    """Time whole runs of the command, from reading its files to writing its results."""

    def run(line: str) -> None:
        subprocess.run([command, *line.split()], cwd=size.folder, check=True, capture_output=True)

    train = f"train classes.csv --no-tune --trees {size.trees}"
    run(f"{train} --seed 1 -o other")
    lines = {
        "fit a forest": f"{train} -o model",
        "fit extra trees": f"{train} --algorithm extra-trees",
        "fit AdaBoost": f"{train} --algorithm adaboost",
        "fit one tree": "train classes.csv --algorithm cart",
        "fit C4.5": "train classes.csv --algorithm c45",
        "predict": "predict model classes.csv -o out.csv",
        "score": "evaluate model classes.csv",
        "SHAP values": "explain model few.csv -o out.csv",
        "gains": "gains classes.csv",
        "curve": f"curve classes.csv --trees {size.trees} -o out.svg",
        "compare": f"compare classes.csv --trees {size.trees}",
        "load": "show model",
        "merge": "merge model other -o merged",
        "export to ONNX": "export model -o out.onnx",
        "fit for quantiles": f"train values.csv --no-tune --trees {size.trees} --quantiles -o quantiles",
        "predict intervals": "predict quantiles values.csv --interval -o out.csv",
        "report": "report model classes.csv -o out.html",
        "generate": f"generate classification --rows {size.rows} --features 28 -o out.csv",
    }
    return {name: fastest(run, line, repeats=size.repeats) for name, line in lines.items()}


def main() -> None:
    """Run the benchmark."""
    parser = report.parser(__doc__)
    parser.add_argument("--release", type=Path, required=True, help="cargo's folder of release builds, with examples")
    parser.add_argument("--rows", type=int, nargs="+", default=[150, 50_000, 5_000_000])
    options, header, columns = parser.parse_args(), ["feature"], []
    os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = str(options.threads)
    for rows in options.rows:
        print(rows, file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            size, release = Size(Path(folder), rows), options.release.resolve()
            python = in_python(size, size.write())
            columns += [in_rust(size, release / "examples" / "features"), python, by_command(size, release / "silvan")]
        header += [f"{rows:,} rows: crate", "Python", "command"]
    names = dict.fromkeys(name for column in columns for name in column)
    cells = (
        [name, *(report.milliseconds(times[name]) if name in times else "" for times in columns)] for name in names
    )
    report.publish({"interfaces": report.table(header, cells)}, options.write)


if __name__ == "__main__":
    main()
