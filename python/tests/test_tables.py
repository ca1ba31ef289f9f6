"""A file that pandas reads rightly with its defaults trains without options, and gives the model of a clean copy."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from helpers import command

TEXTS = ["128 GB of it", "a|b|c", "x;y", "Lee, Ann", 'say "hi"', "two\nlines", "it's", "#5", "tab\there", "C:\\"]


def frame(seed):
    random = np.random.default_rng(seed)
    rows = 40
    columns = {
        "unit price": random.normal(size=rows).round(4),
        "count": random.integers(1000, size=rows),
        "kind, roughly": random.choice(random.choice(TEXTS, 3, replace=False), rows),
        "ok": random.choice([True, False], rows),
    }
    table = pd.DataFrame({name: columns[name] for name in random.permutation(list(columns))})
    table.insert(0, "y", random.normal(size=rows).round(4))
    return table.assign(extra=np.where(np.arange(rows) % 3 == 0, random.normal(size=rows).round(4), np.nan))


def without_last_empty_cells(table):
    rows = csv.reader(io.StringIO(table.to_csv(index=False)))
    text = io.StringIO()
    csv.writer(text).writerows(row if row[-1] else row[:-1] for row in rows)
    return text.getvalue()


WRITERS = {
    "all quoted": lambda table: table.to_csv(index=False, quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "unnamed index": lambda table: table.to_csv(index_label=False),
    "short rows": without_last_empty_cells,
    "blank lines": lambda table: "\n" + table.to_csv(index=False, lineterminator="\n\n"),
    "old missing values": lambda table: table.to_csv(index=False, na_rep="-1.#IND"),
}


@pytest.mark.parametrize("seed", range(len(WRITERS)))
def test_what_pandas_reads_needs_no_options(seed, tmp_path):
    table = frame(seed)
    table.to_parquet(tmp_path / "clean.parquet")
    writer = list(WRITERS.values())[seed]
    (tmp_path / "saved.csv").write_bytes(writer(table).encode())
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "saved.csv"), table)

    def predictions(name):
        path, model = str(tmp_path / name), str(tmp_path / "model")
        trained = command("train", path, "--target", "y", "--trees", "5", "-o", model)
        assert trained.returncode == 0, trained.stderr
        return command("predict", model, path).stdout.split()[1:]

    expected = predictions("clean.parquet")
    assert len(expected) == len(table)
    assert predictions("saved.csv") == expected
