"""Measure silvan.dask on worker processes of this machine, for the figures of docs/clusters.md.

`speed` times one and two one-thread workers on `tall`. `memory` trains and predicts on a workload that is enlarged to
three times a worker's memory limit and sorted by class. It compares that forest with one on samples, and with those
that this process grows on the whole table.
It needs Linux, and the packages in requirements.txt.
"""

import argparse
import math
import re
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


def speed(trees: int, repeats: int) -> None:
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
        print(f"workers: {workers}, {trees} trees on {len(y):,} rows in {best[workers]:.2f} s")
    print(f"two workers are {best[1] / best[2]:.2f} times as fast as one")


def peak_megabytes() -> int:
    """The most memory that this process has held."""
    return int(re.findall(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())[0]) * 1024 // 10**6


def memory(name: str, trees: int, limit: int) -> None:
    """Compare the held-out accuracy, and report the workers' peaks."""
    row_bytes = build(name, 1000).table.to_numpy()[0].nbytes
    workload = build(name, TEST_ROWS + math.ceil(3e6 * limit / row_bytes))
    table, target = workload.table.rename(columns=str), workload.target
    x, y, test = table[TEST_ROWS:], target[TEST_ROWS:], (table[:TEST_ROWS], target[:TEST_ROWS])
    print(f"{len(y):,} rows, {x.memory_usage().sum() / 1e6:,.0f} MB; two workers of {limit:,} MB", flush=True)
    with tempfile.TemporaryDirectory() as folder, cluster(2, limit * 10**6) as client:
        for number, rows in enumerate(np.array_split(np.argsort(y), len(y) // PARTITION_ROWS)):
            x.iloc[rows].assign(y=y[rows]).to_parquet(
                f"{folder}/{number:06}.parquet", index=False, use_dictionary=False
            )
        min_leaf = on_cluster(client, dd.read_parquet(folder), trees, test)
    for size in sorted({min_leaf, 1}, reverse=True):
        report(f"one machine, min_samples_leaf={size}", forest(trees, size).fit(x, y), test)


def on_cluster(client: Client, parts: Any, trees: int, test: tuple[Any, Any]) -> int:
    """Fit by default and on samples, and return the least leaf size that the default chose."""
    x, workers = parts.drop(columns="y"), set(client.nthreads())

    def report_peaks(step: str) -> None:
        peaks, restarts = sorted(client.run(peak_megabytes).values()), len(workers - set(client.nthreads()))
        print(f"after {step}, the workers had peaked at {peaks} MB, and {restarts} were restarted", flush=True)

    with warnings.catch_warnings(record=True) as caught:
        grafted = silvan.dask.fit(forest(trees), x, parts.y)
    min_leaf = int([1, *re.findall(r"min_samples_leaf=(\d+)", str([str(each.message) for each in caught]))][-1])
    report(f"every row, min_samples_leaf={min_leaf}", grafted, test)
    report_peaks("fitting")
    silvan.dask.predict(grafted, x).sum().compute()
    report_peaks("predicting")
    report(f"samples of {SAMPLE_ROWS:,}", silvan.dask.fit(forest(trees), x, parts.y, sample_rows=SAMPLE_ROWS), test)
    return min_leaf


def report(name: str, fitted: silvan.RandomForestClassifier, test: tuple[Any, Any]) -> None:
    """Print a forest's held-out accuracy and its size."""
    leaves = sum(tree.get_n_leaves() for tree in fitted) / len(fitted)
    print(f"{name}: accuracy {fitted.score(*test):.4f}, {leaves:,.0f} leaves per tree", flush=True)


if __name__ == "__main__":
    options = arguments()
    if options.measure == "speed":
        speed(options.trees, options.repeats)
    else:
        memory(options.workload, options.trees, options.limit)
