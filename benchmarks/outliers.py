"""Time isolation forests beside scikit-learn's and isotree's: a fit, and then the scores of the same rows."""

from collections.abc import Callable, Iterator
from statistics import fmean

import isotree
import joblib
import measure
import numpy as np
import report
import sklearn.ensemble
from sklearn.datasets import make_blobs
from sklearn.metrics import roc_auc_score
from workloads import flights, read_mlbench

import silvan

# A table is fitted with as many seeds as make up so many rows, within these limits.
ROWS_OF_ALL_SEEDS, FEWEST_SEEDS, MOST_SEEDS = 1_000_000, 2, 30
MADE_UP_ROWS = 2_000_000
PLANTED_SHARE = 0.01


def by_silvan(x: np.ndarray, seed: int, threads: int) -> np.ndarray:
    """Each row's score; higher is stranger."""
    return -silvan.IsolationForest(random_state=seed, n_jobs=threads).fit(x).score_samples(x)


def by_isotree(x: np.ndarray, seed: int, threads: int) -> np.ndarray:
    """These are the settings with which its manual imitates scikit-learn."""
    settings = {"ndim": 1, "sample_size": min(256, len(x)), "ntrees": 100, "missing_action": "fail"}
    return isotree.IsolationForest(**settings, random_seed=seed + 1, nthreads=threads).fit(x).predict(x)


def by_scikit_learn(x: np.ndarray, seed: int, threads: int) -> np.ndarray:
    """It scores on one thread, unless joblib is told otherwise."""
    forest = sklearn.ensemble.IsolationForest(random_state=seed, n_jobs=threads).fit(x)
    with joblib.parallel_config("threading", n_jobs=threads):
        return -forest.score_samples(x)


LIBRARIES = {"silvan": by_silvan, "isotree": by_isotree, "scikit-learn": by_scikit_learn}


def with_planted(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In a few rows, three cells are replaced by values from anywhere in their columns' ranges."""
    random = np.random.default_rng(0)
    is_outlier = random.random(len(x)) < PLANTED_SHARE
    rows = np.flatnonzero(is_outlier).repeat(3)
    columns = random.integers(x.shape[1], size=len(rows))
    x = x.copy()
    x[rows, columns] = random.uniform(x.min(axis=0)[columns], x.max(axis=0)[columns])
    return x, is_outlier


def tables() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each with the rows that count as outliers. In the first three, those are the rows of the rare classes."""
    for name, target, left_out, usual in [
        ("Ionosphere", "Class", "", ["good"]),
        ("Satellite", "classes", "", ["red soil", "grey soil", "very damp grey soil"]),
        ("Shuttle", "Class", "High", ["Rad.Flow"]),
    ]:
        frame = read_mlbench(name)
        frame = frame[frame[target] != left_out]
        yield name.lower(), frame.drop(columns=target).to_numpy(float), ~frame[target].isin(usual).to_numpy()
    yield "flights", *with_planted(flights().coded())
    yield "made-up clusters", *with_planted(make_blobs(MADE_UP_ROWS, 10, centers=4, random_state=0)[0])


def trial(score: Callable[..., np.ndarray], x: np.ndarray, is_outlier: np.ndarray, threads: int) -> tuple[float, float]:
    """The least time and the mean AUC. Seeds take turns with rows and columns side by side, as a library may prefer."""
    layouts = [np.array(x, np.float32, order=order) for order in "CF"]
    seeds = range(min(max(ROWS_OF_ALL_SEEDS // len(x), FEWEST_SEEDS), MOST_SEEDS))
    runs = [measure.timed(score, layouts[seed % 2], seed, threads) for seed in seeds]
    return min(seconds for seconds, _ in runs), fmean(roc_auc_score(is_outlier, scores) for _, scores in runs)


def main() -> None:
    """Run the benchmark."""
    options = report.parser(__doc__).parse_args()
    rows = []
    for name, x, is_outlier in tables():
        times, areas = zip(*(trial(score, x, is_outlier, options.threads) for score in LIBRARIES.values()), strict=True)
        speed = f"{min(times[1:]) / times[0]:.1f}x"
        size = f"{len(x):,} by {x.shape[1]}"
        rows.append([name, size, *map(report.milliseconds, times), speed, *(f"{area:.3f}" for area in areas)])
    times, areas = ([f"{what}: {library}" for library in LIBRARIES] for what in ("ms", "AUC"))
    report.publish({"outliers": report.table(["table", "size", *times, "speed", *areas], rows)}, options.write)


if __name__ == "__main__":
    main()
