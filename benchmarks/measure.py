"""Measures one library on one workload, in a process of its own so that memory and thread pools stay apart."""

import importlib
import multiprocessing
import pickle
import re
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

MODULES = {"silvan": ["silvan"], "scikit-learn": ["sklearn.ensemble", "sklearn.tree"], "oneDAL": ["sklearnex.ensemble"]}


@dataclass(frozen=True)
class Case:
    """An estimator, such as `RandomForest`, on a saved workload."""

    stem: Path
    estimator: str
    classify: bool
    trees: int
    threads: int
    seeds: int


@dataclass
class Measurement:
    """The best times in seconds, a score for each seed, and sizes in bytes."""

    fit: float = np.inf
    predict: float = np.inf
    scores: list[float] = field(default_factory=list)
    memory: int | None = None
    size: int | None = None


def of_library(library: str, case: Case) -> Measurement:
    """Measure one of `MODULES`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, library, case).result()


def of_program(program: Path, case: Case) -> Measurement:
    """Measure a program that takes `FILE TREES SEED` and prints its fit time, predict time and score."""
    found = Measurement()
    for seed in range(case.seeds):
        command = [str(program), str(case.stem.with_suffix(".bin")), str(case.trees), str(seed)]
        words = subprocess.check_output(command, text=True, env={"RAYON_NUM_THREADS": str(case.threads)}).split()
        found.fit, found.predict = min(found.fit, float(words[0])), min(found.predict, float(words[1]))
        found.scores.append(float(words[2]))
    return found


def make(library: str, case: Case, features: int, seed: int) -> Any:
    """An unfitted estimator. Regression forests try a third of the features, as silvan's command does."""
    name = case.estimator + ("Classifier" if case.classify else "Regressor")
    modules = [importlib.import_module(module) for module in MODULES[library]]
    estimator = next(getattr(module, name) for module in modules if hasattr(module, name))(random_state=seed)
    if case.estimator in ("RandomForest", "ExtraTrees"):
        tries = "sqrt" if case.classify else max(1, features // 3)
        estimator.set_params(n_estimators=case.trees, n_jobs=case.threads, max_features=tries)
    return estimator


def _measure(library: str, case: Case) -> Measurement:
    data = dict(np.load(case.stem.with_suffix(".npz")))
    x, y, found = data["x"], data["y"], Measurement()
    # A small fit loads the library and starts its threads.
    make(library, case, 1, 0).fit(x[:200, :1], y[:200])
    for seed in range(case.seeds):
        model = make(library, case, x.shape[1], seed)
        Path("/proc/self/clear_refs").write_text("5")
        before = _status("VmRSS")
        found.fit = min(found.fit, _seconds(model.fit, x, y))
        if seed == 0:
            found.memory, found.size = _status("VmHWM") - before, len(pickle.dumps(model))
        found.predict = min(found.predict, *(_seconds(model.predict, data["test_x"]) for _ in range(3)))
        found.scores.append(model.score(data["test_x"], data["test_y"]))
    return found


def _seconds(call: Callable[..., object], *arguments: np.ndarray) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def _status(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s+(\d+) kB", Path("/proc/self/status").read_text())[0])
