"""Measure silvan.dask on worker processes of this machine, for the figures of docs/clusters.md.

`speed` times one and two one-thread workers on `tall`. `memory` trains and predicts on a workload that is enlarged to
three times a worker's memory limit and sorted by class. It compares that forest with one on samples, and with those
that this process grows on the whole table.
It needs Linux, and the packages in requirements.txt.
"""

import argparse
import math
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
from distributed import Client, LocalCluster

import silvan

TEST_ROWS = 100_000
PARTITION_ROWS = 50_000
# About the most that a worker of 600 MB holds.
SAMPLE_ROWS = 150_000


def arguments() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "memory"])
    parser.add_argument("--write", action="store_true", help="rewrite the figures in docs/")
    parser.add_argument("--trees", type=int, default=40)
    parser.add_argument("--repeats", type=int, default=3, help="for speed: the best of this many fits counts")
    parser.add_argument("--limit", type=int, default=600, metavar="MB", help="for memory: a worker's limit")
    parser.add_argument("--workload", choices=["tall", "tutorial"], default="tall", help="for memory")
    return parser.parse_args()


def build(name: str, *rows: int) -> Any:
    """A workload. Workers import this file too, and must not spend their memory on the packages of data."""
    import workloads

    return getattr(workloads, name)(*rows)


@contextmanager
def cluster(workers: int, memory_limit: int | None = None) -> Iterator[Client]:
    """One-thread worker processes on loopback."""
    sizes = {"n_workers": workers, "threads_per_worker": 1, "memory_limit": memory_limit}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **sizes) as local, Client(local) as client:
        yield client


def forest(trees: int, min_leaf: int = 1) -> silvan.RandomForestClassifier:
    """The estimator that every measurement fits."""
    return silvan.RandomForestClassifier(trees, min_samples_leaf=min_leaf, random_state=0)


def speed(trees: int, repeats: int) -> str:
    """Time whole calls of `silvan.dask.fit`, with the sending of the data and of the trees."""
    workload = build("tall")
    x, y, best = workload.coded()[workload.test_rows :], workload.target[workload.test_rows :], {}
    for workers in (1, 2):
        with cluster(workers):
            # A small fit makes every worker import the package.
            silvan.dask.fit(forest(workers), x[:200], y[:200])
            times = []
            for _ in range(repeats):
                start = time.perf_counter()
                silvan.dask.fit(forest(trees), x, y)
                times.append(time.perf_counter() - start)
        best[workers] = min(times)
    return f"Two workers grow {trees} trees on {len(y):,} rows {best[1] / best[2]:.2f}x as fast as one."


def peak_megabytes() -> int:
    """The most memory that this process has held."""
    return int(re.findall(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())[0]) * 1024 // 10**6


def memory(name: str, trees: int, limit: int) -> tuple[str, list[list[str]]]:
    """A sentence on the sizes and the workers' peaks, and a row for each forest."""
    row_bytes = build(name, 1000).table.to_numpy()[0].nbytes
    workload = build(name, TEST_ROWS + math.ceil(3e6 * limit / row_bytes))
    table, target = workload.table.rename(columns=str), workload.target
    x, y, rows = table[TEST_ROWS:], target[TEST_ROWS:], []

    def record(how: str, min_leaf: int, fitted: silvan.RandomForestClassifier) -> None:
        leaves = sum(tree.get_n_leaves() for tree in fitted) / len(fitted)
        accuracy = fitted.score(table[:TEST_ROWS], target[:TEST_ROWS])
        rows.append([how, str(min_leaf), f"{leaves:,.0f}", f"{accuracy:.4f}"])
        print(rows[-1], file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder, cluster(2, limit * 10**6) as client:
        for number, part in enumerate(np.array_split(np.argsort(y), len(y) // PARTITION_ROWS)):
            x.iloc[part].assign(y=y[part]).to_parquet(
                f"{folder}/{number:06}.parquet", index=False, use_dictionary=False
            )
        parts, workers = dd.read_parquet(folder), set(client.nthreads())
        features = parts.drop(columns="y")
        grafted, min_leaf = graft(trees, features, parts.y)
        record("by grafting, the default", min_leaf, grafted)
        silvan.dask.predict(grafted, features).sum().compute()
        peak, restarts = max(client.run(peak_megabytes).values()), len(workers - set(client.nthreads()))
        sampled = silvan.dask.fit(forest(trees), features, parts.y, sample_rows=SAMPLE_ROWS)
        record(f"on samples of {SAMPLE_ROWS:,} rows", 1, sampled)
    for size in sorted({min_leaf, 1}, reverse=True):
        record("on one machine", size, forest(trees, size).fit(x, y))
    sentence = (
        f"The table has {len(y):,} rows and {x.memory_usage().sum() / 1e6:,.0f} MB, and each of two workers has "
        f"{limit:,} MB.\nWhile they grafted {trees} trees and predicted every row, the workers peaked at {peak} MB, "
        f"with {restarts} restarts."
    )
    return sentence, rows


def graft(trees: int, x: Any, y: Any) -> tuple[silvan.RandomForestClassifier, int]:
    """The forest that the defaults give, and the least leaf size that they chose."""
    with warnings.catch_warnings(record=True) as caught:
        grafted = silvan.dask.fit(forest(trees), x, y)
    return grafted, int([1, *re.findall(r"min_samples_leaf=(\d+)", str([str(each.message) for each in caught]))][-1])


def main() -> None:
    """Run the benchmark. As in `build`, the workers are spared an import."""
    import report

    options = arguments()
    if options.measure == "speed":
        text = speed(options.trees, options.repeats)
    else:
        sentence, rows = memory(options.workload, options.trees, options.limit)
        text = f"{sentence}\n\n{report.table(['forest', 'min_samples_leaf', 'leaves per tree', 'accuracy'], rows)}"
    report.publish({f"cluster-{options.measure}": text}, options.write)


if __name__ == "__main__":
    main()
