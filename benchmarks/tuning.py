"""Compares the tuned forest with the untuned one and with guessing, in held-out loss and in the time of a fit."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import report
from measure import fastest
from sklearn.dummy import DummyClassifier, DummyRegressor
from tables import Table, tables

import silvan


def forest(table: Table, **parameters: Any) -> Any:
    """A forest with the command's defaults."""
    if table.classify:
        return silvan.RandomForestClassifier(random_state=0, **parameters)
    return silvan.RandomForestRegressor(max_features="third", random_state=0, **parameters)


def file_size(model: Any) -> int:
    """The bytes of the model's file."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        return path.stat().st_size


def compare(table: Table, repeats: int, threads: int) -> dict[str, Any]:
    """Losses are means over the splits. Times, files and the choice are those of the last."""
    guess = DummyClassifier() if table.classify else DummyRegressor()
    tuned, untuned = forest(table, tune=True, n_jobs=threads), forest(table, oob_score=True, n_jobs=threads)
    losses = []
    for train, test in table.splits():
        x, y = table.x.iloc[train], table.y[train]
        models = [model.fit(x, y) for model in (tuned, untuned, guess)]
        methods = [model.predict_proba if table.classify else model.predict for model in models]
        losses.append([table.loss(test, method(table.x.iloc[test])) for method in methods])
    of_tuned, of_untuned, of_guess = np.mean(losses, axis=0)
    # Taking turns lets both meet the same noise.
    times = np.min(
        [[fastest(model.fit, x, y, repeats=1) for model in (tuned, untuned)] for _ in range(repeats)], axis=0
    )
    return {
        "table": table.name,
        "rows": len(table.y),
        "size": tuned.tuning_["min_samples_split"],
        "factor": tuned.tuning_["factor"],
        "loss / untuned": of_tuned / of_untuned,
        "loss / guessing": of_tuned / of_guess,
        "untuned / guessing": of_untuned / of_guess,
        "time / untuned": times[0] / times[1],
        "file / untuned": file_size(tuned) / file_size(untuned),
    }


def main() -> None:
    """Print a row for each table, and then the geometric means and the worst figures."""
    parser = report.parser(__doc__)
    parser.add_argument("--files", type=Path, help="the folder of adult.csv, abalone.csv and housing.csv")
    parser.add_argument("--repeats", type=int, default=7, help="how often each fit is timed")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    rows = [compare(table, options.repeats, options.threads) for table in tables(options.files)]
    found = pd.DataFrame(rows).set_index("table")
    ratios = found.filter(like="/")
    summary = pd.DataFrame({"**geometric mean**": np.exp(np.log(ratios).mean()), "**greatest**": ratios.max()}).T
    cells = pd.concat(
        [found.drop(columns=ratios.columns).map(str), pd.concat([ratios, summary]).map("{:.3f}".format)], axis=1
    )
    report.publish({"tuning": report.table(["table", *cells.columns], cells.fillna("").itertuples())}, options.write)


if __name__ == "__main__":
    main()
