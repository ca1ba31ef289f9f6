"""Times Silvan's CSV reader beside polars, and measures how its time and memory grow with the rows.

It needs Linux. The table is the workload `tall`, and the files take 1.7 GB in the temporary folder.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import report
import workloads

ROOT = Path(__file__).resolve().parent.parent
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
    file_bytes: int

    @property
    def table_bytes(self) -> int:
        """The size of the features and the target in float64."""
        return 8 * self.rows * (self.features + 1)


def build_reader() -> str:
    """Builds the example that reads a table, and returns its path."""
    command = ["cargo", "build", "--release", "-p", "silvan-io", "--example", "read", "--message-format=json"]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    return str(next(filter(None, (json.loads(line).get("executable") for line in output.splitlines()))))


def write_table(path: Path) -> None:
    """Writes the training rows of `tall` as CSV."""
    tall = workloads.tall()
    pl.from_numpy(tall.coded()).with_columns(y=tall.target)[tall.test_rows :].write_csv(path)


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
    return Reading(int(rows), int(features), float(seconds), int(peak), path.stat().st_size)


def compare(readers: dict[str, list[str]], path: Path, threads: int, repeats: int) -> dict[str, Reading]:
    """Runs the readers in turns, and returns each one's fastest read."""
    rounds = [{name: read(command, path, threads) for name, command in readers.items()} for _ in range(repeats)]
    return {name: min((turn[name] for turn in rounds), key=lambda reading: reading.seconds) for name in readers}


def cells(name: str, reading: Reading) -> list[str]:
    """One row of the table."""
    sizes = [f"{size / 1e6:,.0f}" for size in (reading.file_bytes, reading.peak_bytes)]
    return [
        name,
        f"{reading.rows:,}",
        f"{reading.seconds:.2f}",
        *sizes,
        f"{reading.peak_bytes / reading.table_bytes:.2f}",
    ]


def main() -> None:
    """Prints a table of the reads, and the ratios between them."""
    parser = report.parser(__doc__)
    parser.add_argument("--reader", help="the built example `read` of silvan-io; by default it is built first")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    readers = {"silvan": [arguments.reader or build_reader()], "polars": [sys.executable, "-c", POLARS_READER]}

    with tempfile.TemporaryDirectory() as folder:
        table, longer = Path(folder, "table.csv"), Path(folder, "longer.csv")
        write_table(table)
        repeat_rows(table, longer)
        short, long = (compare(readers, path, arguments.threads, arguments.repeats) for path in (table, longer))

    header = ["reader", "rows", "seconds", "file MB", "peak MB", "peak / float64 size"]
    rows = [cells(*entry) for readings in (short, long) for entry in readings.items()]
    ours, grown = short["silvan"], long["silvan"]
    summary = (
        f"Silvan takes {ours.seconds / short['polars'].seconds:.2f}x the time of polars {pl.__version__}. "
        f"At {GROWTH}x the rows it takes {grown.seconds / ours.seconds:.1f}x the time "
        f"and {grown.peak_bytes / ours.peak_bytes:.1f}x the memory."
    )
    report.publish({"reading": f"{report.table(header, rows)}\n\n{summary}"}, arguments.write)


if __name__ == "__main__":
    main()
