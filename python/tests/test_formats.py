"""The command reads the files that other tools write, and they read its outputs."""

import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

ROWS = 120


def output_of(*arguments):
    done = subprocess.run([sys.executable, "-m", "silvan", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def model_of(path):
    return output_of("train", path, "--trees=5", "-o", "-")


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "city": np.sort(random.choice(["Oslo", "São Paulo", "x=1"], ROWS)),
            "size": np.where(random.random(ROWS) < 0.1, np.nan, random.normal(size=ROWS).round(3)),
            "member": random.random(ROWS) < 0.5,
            "bought": random.choice(["no", "yes"], ROWS),
        }
    )


WRITERS = {
    "pandas list": lambda frame, path: frame.to_json(path, orient="records", indent=2),
    "pandas lines": lambda frame, path: frame.to_json(path, orient="records", lines=True, compression="gzip"),
    "polars list": lambda frame, path: pl.from_pandas(frame).write_json(path),
    "polars lines": lambda frame, path: pl.from_pandas(frame).write_ndjson(path),
    "json with NaN": lambda frame, path: path.write_text(json.dumps(frame.to_dict("records"))),
    "pyarrow folder": lambda frame, path: frame.to_parquet(path, partition_cols=["city"]),
    "polars folder": lambda frame, path: pl.from_pandas(frame).write_parquet(path, partition_by="city"),
    "dask folder": lambda frame, path: pytest.importorskip("dask.dataframe").from_pandas(frame, 12).to_parquet(path),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_one_table_gives_one_model(frame, tmp_path, writer):
    frame.to_csv(tmp_path / "table.csv", index=False)
    WRITERS[writer](frame, tmp_path / "table")
    assert model_of(tmp_path / "table") == model_of(tmp_path / "table.csv")


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_gives_the_model_of_the_whole_table(tmp_path, first):
    X = sparse.random(ROWS, 30, 0.1, "csr", random_state=0).astype(np.float32)
    X.data = X.data.round(2) * 100 // 1
    y = np.arange(ROWS) % 2
    dump_svmlight_file(X, y, str(tmp_path / "rows"), zero_based=first == 0, comment="made up", query_id=y)
    whole = pd.DataFrame(X.toarray(), columns=[f"feature {first + index}" for index in range(30)])
    whole.assign(label=y).to_csv(tmp_path / "rows.csv", index=False)
    assert model_of(tmp_path / "rows") == model_of(tmp_path / "rows.csv")


def test_every_format_of_output_holds_the_same_predictions(frame, tmp_path):
    frame.to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "model").write_bytes(model_of(tmp_path / "table.csv"))
    ids = ["=1+1", "007", "@a"] * (ROWS // 3)
    frame.assign(id=ids).to_csv(tmp_path / "new.csv", index=False)
    for name in ["out.parquet", "out.xlsx", "out.jsonl"]:
        output_of("predict", tmp_path / "model", tmp_path / "new.csv", "--keep=id", "--proba", "-o", tmp_path / name)
    typed = pd.read_parquet(tmp_path / "out.parquet")
    assert list(typed.id) == ids
    assert typed.to_dict("records") == [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    pd.testing.assert_frame_equal(pd.read_excel(tmp_path / "out.xlsx"), typed, check_exact=True)
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]} == {"s"}
