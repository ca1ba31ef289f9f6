"""Measures one library on one workload, in a process of its own so that memory and thread pools stay apart."""

import importlib
import multiprocessing
import os
import pickle
import re
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import onnxruntime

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
    all_features: bool = False
    exports: bool = False


@dataclass
class Measurement:
    """The best times in seconds, the last in onnxruntime; a score for each seed, and sizes in bytes."""

    fit: float = np.inf
    predict: float = np.inf
    exported: float = np.inf
    scores: list[float] = field(default_factory=list)
    memory: int = 0
    size: int = 0


def of_library(library: str, case: Case) -> Measurement:
    """Measure one of `MODULES`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, library, case).result()


def of_program(program: Path, case: Case) -> Measurement:
    """Measure a program that takes `FILE TREES SEED` and prints its fit time, predict time and score."""
    found = Measurement()
    for seed in range(case.seeds):
        command = [str(program), str(case.stem.with_suffix(".bin")), str(case.trees), str(seed)]
        command += ["3", str(case.threads), "bagging"] if case.all_features else []
        words = subprocess.check_output(command, text=True, env={"RAYON_NUM_THREADS": str(case.threads)}).split()
        found.fit, found.predict = min(found.fit, float(words[0])), min(found.predict, float(words[1]))
        found.scores.append(float(words[2]))
    return found


def make(library: str, case: Case, features: int, seed: int) -> Any:
    """An unfitted estimator. Regression forests try a third of the features, as silvan's command does, or all."""
    name = case.estimator + ("Classifier" if case.classify else "Regressor")
    modules = [importlib.import_module(module) for module in MODULES[library]]
    estimator = next(getattr(module, name) for module in modules if hasattr(module, name))(random_state=seed)
    if case.estimator in ("RandomForest", "ExtraTrees"):
        tries = "sqrt" if case.classify else features if case.all_features else max(1, features // 3)
        estimator.set_params(n_estimators=case.trees, n_jobs=case.threads, max_features=tries)
    return estimator


def _measure(library: str, case: Case) -> Measurement:
    data = dict(np.load(case.stem.with_suffix(".npz")))
    x, y, found = data["x"], data["y"], Measurement()
    # A small fit loads the library and starts its threads.
    make(library, case, 1, 0).fit(x[:200, :1], y[:200])
    for seed in range(case.seeds):
        model = make(library, case, x.shape[1], seed)
        seconds, _, memory = with_peak_memory(model.fit, x, y)
        found.fit = min(found.fit, seconds)
        if seed == 0:
            found.memory, found.size = memory, len(pickle.dumps(model))
        found.predict = min(found.predict, fastest(model.predict, data["test_x"]))
        found.scores.append(model.score(data["test_x"], data["test_y"]))
    if case.exports and library == "silvan":
        found.exported = fastest(in_onnxruntime(model, case.threads), data["test_x"])
    return found


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - start, result


def with_peak_memory(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any, int]:
    """Like `timed`, with the most bytes that the call added to the process."""
    Path("/proc/self/clear_refs").write_text("5")
    before = _status("VmRSS")
    return *timed(call, *arguments), _status("VmHWM") - before


def forked(call: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a call in a new process, which comes from one that has only imported modules."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(call, *arguments).result()


def fastest(call: Callable[..., object], *arguments: Any, repeats: int = 3) -> float:
    """The seconds that the fastest of some calls takes."""
    return min(timed(call, *arguments)[0] for _ in range(repeats))


def on_threads(threads: int, call: Callable[..., object], *arguments: Any) -> float:
    """Like `fastest`, for an estimator without `n_jobs`."""
    with patch.dict(os.environ, OMP_NUM_THREADS=str(threads)):
        return fastest(call, *arguments, repeats=2)


def serial_share(call: Callable[..., object], *arguments: Any) -> float:
    """The share of a call's time in which at most one thread is at work, sampled every millisecond."""
    caller, samples = threading.Thread(target=call, args=arguments), []
    caller.start()
    while caller.is_alive():
        states = []
        for task in Path("/proc/self/task").iterdir():
            with suppress(OSError):
                states.append((task / "stat").read_text().rpartition(") ")[2][0])
        # This thread is one of those that run.
        samples.append((time.perf_counter(), states.count("R") <= 2))
        time.sleep(0.001)
    moments, is_serial = np.array(samples).T
    return float(np.average(is_serial[:-1], weights=np.diff(moments)))


def in_onnxruntime(forest: Any, threads: int) -> Callable[[np.ndarray], object]:
    """What predicts with one of silvan's forests in onnxruntime."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(forest.to_onnx(), options)
    return lambda x: session.run(None, {"X": x})


def unpickle(path: Path) -> object:
    """The object in a pickle file."""
    with path.open("rb") as file:
        return pickle.load(file)


def _status(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s+(\d+) kB", Path("/proc/self/status").read_text())[0])
