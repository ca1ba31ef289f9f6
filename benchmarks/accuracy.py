"""Compares the tuned booster, `auto` and the tuned forest with CatBoost's defaults, in held-out loss and in time."""

import sys
import warnings
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd
import report
from measure import timed
from tables import CLASSES, VALUES, Table, tables
from tuning import forest

import silvan

# Boosting's defaults were chosen on every other table.
CHOSEN_ON = list(CLASSES | VALUES)[::2]
TOO_SLOW_FOR_CATBOOST = "soybean"


def entrants(table: Table, threads: int) -> dict[str, tuple[Any, pd.DataFrame]]:
    """Each estimator, and the table in the form that it takes. CatBoost refuses a missing category."""
    task = "Classifier" if table.classify else "Regressor"
    text = list(table.x.select_dtypes("category"))
    filled = table.x.assign(**{name: table.x[name].astype(object).fillna("missing").astype(object) for name in text})
    quiet = {"verbose": 0, "allow_writing_files": False}
    return {
        "CatBoost": (getattr(catboost, f"CatBoost{task}")(cat_features=text, thread_count=threads, **quiet), filled),
        "forest": (forest(table, tune=True, n_jobs=threads), table.x),
        "boosting": (
            getattr(silvan, f"HistGradientBoosting{task}")(tune=True, random_state=0, n_jobs=threads),
            table.x,
        ),
        "auto": (getattr(silvan, f"Auto{task}")(random_state=0, n_jobs=threads), table.x),
    }


def compare(table: Table, threads: int) -> dict[str, float]:
    """The mean loss and the time of a fit over the table's splits."""
    found = {}
    for name, (model, x) in entrants(table, threads).items():
        results = []
        for train, test in table.splits():
            seconds, _ = timed(model.fit, x.iloc[train], table.y[train])
            method = model.predict_proba if table.classify else model.predict
            results.append((table.loss(test, method(x.iloc[test])), seconds))
        found[f"{name} loss"], found[f"{name} time"] = np.mean(results, axis=0)
    print(table.name, found, file=sys.stderr)
    return found


def main() -> None:
    """Print each table's figures relative to CatBoost's, and their geometric means."""
    parser = report.parser(__doc__)
    parser.add_argument("--files", type=Path, help="the folder of adult.csv, abalone.csv and housing.csv")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    chosen = (table for table in tables(options.files) if table.name != TOO_SLOW_FOR_CATBOOST)
    found = pd.DataFrame({table.name: compare(table, options.threads) for table in chosen}).T
    columns = ["forest loss", "boosting loss", "auto loss", "boosting time", "auto time"]
    ratios = pd.DataFrame({name: found[name] / found[f"CatBoost {name.split()[1]}"] for name in columns})
    was_seen = ratios.index.isin(CHOSEN_ON)
    parts = {"all": ratios, "those that chose the defaults": ratios[was_seen], "the others": ratios[~was_seen]}
    means = pd.DataFrame({f"**{name}**": np.exp(np.log(part).mean()) for name, part in parts.items()}).T
    cells = pd.concat([ratios, means]).map("{:.3f}".format)
    cells.insert(0, "CatBoost, s", found["CatBoost time"].map("{:.2f}".format))
    report.publish({"accuracy": report.table(["table", *cells.columns], cells.fillna("").itertuples())}, options.write)


if __name__ == "__main__":
    main()
