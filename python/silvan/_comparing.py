"""`compare`: the forest, boosting and simple baselines, scored on the same rows."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from silvan import _native
from silvan._auto import AutoClassifier, AutoRegressor
from silvan._data import TableLike, read_outputs, read_times, warn
from silvan._selecting import with_groups_and_times
from silvan._survival import RandomSurvivalForest

if TYPE_CHECKING:
    import pandas as pd

_READERS = {"classify": AutoClassifier, "regress": AutoRegressor, "survival": RandomSurvivalForest}


def compare(
    X: TableLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    task: Literal["classify", "regress", "survival"] | None = None,
    algorithm: str = "forest",
    all: bool = False,
    folds: int | None = None,
    test_size: float | None = None,
    groups: ArrayLike | None = None,
    times: ArrayLike | None = None,
    categorical_features: ArrayLike | None = None,
    n_estimators: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> "pd.DataFrame":
    """The table of `silvan compare`: how a forest, boosting, linear models and guessing do on the same rows.

    The result is a pandas frame with a row for each method. Its columns are `accuracy`, `balanced_accuracy` and, for
    two classes, `average_precision`, or else `r2`; and then the `seconds` that a fit took. A leak gives a warning.
    The forest and boosting are tuned, as with `tune=True`.

    Parameters
    ----------
    task : {"classify", "regress", "survival"} or None, default=None
        `None` takes `y` for classes if it holds text, booleans, dates or at most 20 different whole numbers, and
        for survival if it is a structured array. Survival compares the forest and extra trees, by `concordance`.
    algorithm : str, default="forest"
        A method to add, by the command's name for it, such as "auto", "extra-trees" or "c45".
    all : bool, default=False
        Whether to add every kind of ensemble and single tree.
    folds : int or None, default=None
        Cross-validates in this many folds, and adds each score's standard deviation, such as `accuracy_std`.
    test_size : float or None, default=None
        Without `folds`, the share of the rows that is held out. `None` is a quarter.
    groups, times : array-like or None, default=None
        A label for each row, to hold out whole groups; and a date or a number for each, to hold out the latest rows.
    categorical_features : array-like or None, default=None
        Names, positions or a mask of columns to treat as categorical, even if they contain numbers.
    n_estimators : int or None, default=None
        The size of every ensemble, if not its own default.
    random_state : int, default=0
        The seed of the division and of the trees.
    n_jobs : int or None, default=None
        The number of threads. `None` uses all cores.
    """
    import pandas as pd

    if task not in (None, *_READERS):
        raise ValueError(f'task must be "classify", "regress", "survival" or None, not {task!r}')
    if folds is not None and test_size is not None:
        raise ValueError("folds and test_size contradict each other; give one")
    for name, count in {"folds": folds, "n_estimators": n_estimators, "random_state": random_state}.items():
        if count is not None and count < 0:
            raise ValueError(f"{name} must not be negative")
    reader = _READERS[task or _guess_task(y)]()
    data = with_groups_and_times(reader._dataset(X, y, sample_weight, categorical_features), groups, times)
    options = {
        "algorithm": algorithm,
        "all": all,
        "folds": folds,
        "test_size": test_size,
        "n_estimators": n_estimators,
        "random_state": random_state,
        "is_task_guessed": task is None,
    }
    methods, columns, notes = _native.compare(data, options, n_jobs)
    for note in notes:
        warn(note)
    return pd.DataFrame(dict(columns), pd.Index(methods, name="method"))


def _guess_task(y: ArrayLike) -> Literal["classify", "regress", "survival"]:
    if isinstance(y, np.ndarray) and y.dtype.names:
        return "survival"
    outputs, names = read_outputs(y)
    if len(names) > 1:
        advice = '; for events and times, give task="survival"' if len(names) == 2 else ""
        raise ValueError(f"compare takes one target, but y has the shape {outputs.shape}{advice}")
    cells = outputs.ravel()
    if times := read_times(cells):
        return "regress" if times.unit == "duration" else "classify"
    if isinstance(cells[0], str):
        return "classify"
    return "classify" if _native.are_class_numbers(np.ascontiguousarray(cells, np.float64)) else "regress"
