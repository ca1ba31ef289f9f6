"""Times Silvan's CSV reader beside polars, and measures how its time and memory grow with the rows.

    python benchmarks/reading.py [--threads 2] [--workload tall.npz]

Needs NumPy, polars and Linux. Without a workload, the table is random and has the shape of `tall`. The files take
1.7 GB in the temporary folder.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

ROOT = Path(__file__).resolve().parent.parent
TALL_SHAPE = (500_000, 28)
GROWTH = 10
POLARS_READER = """
import sys, time, polars
start = time.perf_counter()
table = polars.read_csv(sys.argv[1])
print(table.height, table.width - 1, time.perf_counter() - start)
"""
# A child's peak memory starts at its parent's, so each reader is started by a small process and not by this one.
MEMORY_PROBE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


@dataclass(frozen=True)
class Reading:
    """One read of a file. The time leaves out the start of the process."""

    rows: int
    features: int
    seconds: float
    peak_bytes: int

    @property
    def table_bytes(self) -> int:
        """The size of the features and the target in float64."""
        return 8 * self.rows * (self.features + 1)


def build_reader() -> str:
    """Builds the example that reads a table, and returns its path."""
    command = ["cargo", "build", "--release", "-p", "silvan-io", "--example", "read", "--message-format=json"]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    return str(next(filter(None, (json.loads(line).get("executable") for line in output.splitlines()))))


def write_table(workload: Path | None, path: Path) -> None:
    """Writes the workload's features and target as CSV."""
    if workload:
        arrays = np.load(workload)
        x, y = arrays["x"], arrays["y"]
    else:
        x = 3 * np.random.default_rng(0).standard_normal(TALL_SHAPE, dtype=np.float32)
        y = x[:, 0] > 0
    pl.from_numpy(x).with_columns(y=y.astype(np.int64)).write_csv(path)


def repeat_rows(source: Path, path: Path) -> None:
    """Writes a table with the rows of another, many times over."""
    with source.open("rb") as table, path.open("wb") as longer:
        longer.write(table.readline())
        first_row = table.tell()
        for _ in range(GROWTH):
            table.seek(first_row)
            shutil.copyfileobj(table, longer)


def read(command: list[str], path: Path, threads: int) -> Reading:
    """Runs one reader in a process of its own."""
    environment = {**os.environ, "RAYON_NUM_THREADS": str(threads), "POLARS_MAX_THREADS": str(threads)}
    probed = [sys.executable, "-S", "-c", MEMORY_PROBE, *command, str(path)]
    rows, features, seconds, peak = subprocess.check_output(probed, env=environment, text=True).split()
    return Reading(int(rows), int(features), float(seconds), int(peak))


def compare(readers: dict[str, list[str]], path: Path, threads: int, repeats: int) -> dict[str, Reading]:
    """Runs the readers in turns, prints each one's fastest read, and returns those."""
    rounds = [{name: read(command, path, threads) for name, command in readers.items()} for _ in range(repeats)]
    best = {name: min((turn[name] for turn in rounds), key=lambda reading: reading.seconds) for name in readers}
    for name, reading in best.items():
        print(
            f"| {name} | {reading.rows:,} | {path.stat().st_size / 1e6:.0f} | {reading.seconds:.2f} "
            f"| {reading.peak_bytes / 1e6:.0f} | {reading.peak_bytes / reading.table_bytes:.2f} |"
        )
    return best


def main() -> None:
    """Prints a Markdown table of the reads, and the ratios between them."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workload", type=Path, help="an .npz file with the arrays x and y")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    readers = {"silvan": [build_reader()], "polars": [sys.executable, "-c", POLARS_READER]}

    with tempfile.TemporaryDirectory() as folder:
        table, longer = Path(folder, "table.csv"), Path(folder, "longer.csv")
        write_table(arguments.workload, table)
        repeat_rows(table, longer)
        print("| reader | rows | file, MB | seconds | peak, MB | peak / float64 size |\n|---|--:|--:|--:|--:|--:|")
        short, long = (compare(readers, path, arguments.threads, arguments.repeats) for path in (table, longer))

    print(
        f"\nSilvan takes {short['silvan'].seconds / short['polars'].seconds:.2f}x the time of polars {pl.__version__}."
    )
    print(
        f"At {GROWTH}x the rows it takes {long['silvan'].seconds / short['silvan'].seconds:.1f}x the time "
        f"and {long['silvan'].peak_bytes / short['silvan'].peak_bytes:.1f}x the memory."
    )


if __name__ == "__main__":
    main()
