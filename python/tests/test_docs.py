"""Every example in the docs runs. A page's examples run in turn, in one folder that starts with only `examples/`."""

import os
import re
import shutil
import subprocess
import sysconfig
import textwrap
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("crates/*/README.md"))]
FENCE = re.compile(r"^ *(```|~~~)(?P<language>.*)\n(?P<code>(?s:.*?))^ *\1$", re.MULTILINE)
NOT_PROGRAMS = {"text", "json", "toml", "csv"}

# Each is named by its page and the start of its code.
NOT_RUN = {
    ("README.md", "cargo run --release"): "it builds the project and runs these tests",
    ("docs/installation.md", "CARGO_PROFILE_RELEASE"): "it builds and installs the project four times",
    ("docs/performance/method.md", "apt-get install"): "it installs packages and runs the benchmarks",
    ("docs/rust.md", ""): "crates/silvan-guide runs it",
    ("docs/tutorial.md", "$ silvan"): "crates/silvan-cli/tests/command/tutorial.rs runs it, and checks its output",
}
# What a page's Python must have achieved, given the names that it leaves.
OUTCOMES = {
    "docs/clusters.md": lambda names: set(pd.read_parquet("predictions").iloc[:, 0]) == {"defaulted", "repaid"},
    "docs/export.md": lambda names: (names["label"] == names["y"]).all(),
    "docs/python.md": lambda names: names["forest"].oob_score_ > 0.7,
}


class Example(NamedTuple):
    page: str
    line: int
    language: str
    code: str

    def is_named_by(self, page, start):
        return self.page == page and self.code.startswith(start)


def examples_of(path):
    text = path.read_text(encoding="utf-8")
    page = path.relative_to(ROOT).as_posix()
    for block in FENCE.finditer(text):
        if block["language"] not in NOT_PROGRAMS:
            line = text.count("\n", 0, block.start("code")) + 1
            yield Example(page, line, block["language"], textwrap.dedent(block["code"]))


EXAMPLES = [example for path in PAGES for example in examples_of(path)]
RUNNABLE = [example for example in EXAMPLES if not any(example.is_named_by(*name) for name in NOT_RUN)]


@contextmanager
def readers_cluster():
    """The cluster and the table that the reader of the page on clusters has."""
    dd.from_pandas(pd.read_csv("examples/loans.csv"), npartitions=4).to_parquet("loans")
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        yield {"local_client": client}


def run_python(example, names):
    # A test must not look for the scheduler that an example names.
    code = re.sub(r"\bClient\(.*\)", "local_client", example.code)
    exec(compile("\n" * (example.line - 1) + code, ROOT / example.page, "exec"), names)


def run_shell(example, code):
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", code], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{example.page}:{example.line}\n{done.stderr}"
    return done.stderr + done.stdout


def matches(shown, printed):
    """A final `…` stands for the rest of the line."""
    return printed.startswith(shown[:-1]) if shown.endswith("…") else printed == shown


def run_console(example):
    """Each command must print the lines below it, in their order. It may print others between them."""
    for step in re.split(r"^\$ ", example.code, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        printed = run_shell(example, command)
        lines = iter(printed.splitlines())
        for line in filter(None, shown):
            assert any(matches(line, found) for found in lines), f"`{command}` lacks `{line}` in:\n{printed}"


@pytest.mark.parametrize("page", sorted({example.page for example in RUNNABLE} | set(OUTCOMES)))
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    with readers_cluster() if page == "docs/clusters.md" else nullcontext({}) as names:
        for example in (example for example in RUNNABLE if example.page == page):
            match example.language:
                case "python":
                    run_python(example, names)
                case "sh" | "bash":
                    run_shell(example, example.code)
                case "console":
                    run_console(example)
                case other:
                    pytest.fail(f"{page}:{example.line}: nothing runs `{other}`; mark mere output as `text`")
        if page in OUTCOMES:
            assert OUTCOMES[page](names)


@pytest.mark.parametrize(("page", "start"), NOT_RUN)
def test_each_example_that_is_not_run_still_exists(page, start):
    assert any(example.is_named_by(page, start) for example in EXAMPLES)


def prose_of(path):
    return FENCE.sub("", path.read_text(encoding="utf-8"))


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_lead_to_files_and_headings_that_exist(path):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(path)):
        target = path.parent / name if name else path
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"
