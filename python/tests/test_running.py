"""Threads, signals, forks and progress."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers import forest, model_bytes
from numpy.testing import assert_array_equal

from silvan import RandomForestRegressor


def test_the_thread_count_changes_no_bit(classes):
    def results(n_jobs):
        fitted = forest(n_estimators=40, n_jobs=n_jobs, oob_score=True).fit(*classes)
        arrays = (fitted.predict_proba(classes[0]), fitted.feature_importances_)
        return model_bytes(fitted), fitted.oob_score_, *(array.tobytes() for array in arrays)

    assert len({results(n_jobs) for n_jobs in (1, 2, 3, None, -1, -2, -1000)}) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_omp_num_threads_is_honoured():
    program = """if True:
        import os
        from silvan import RandomForestClassifier
        before = len(os.listdir("/proc/self/task"))
        RandomForestClassifier().fit([[0], [1]], [0, 1])
        print(len(os.listdir("/proc/self/task")) - before)
    """
    assert (
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, "OMP_NUM_THREADS": "5"}) == b"5\n"
    )


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_the_parents_numbers(classes):
    def predictions():
        return forest(n_jobs=2).fit(*classes).predict_proba(classes[0])

    expected = predictions()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(predictions(), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.fixture
def ctrl_c_raises():
    """A process that a shell starts in the background ignores Ctrl-C."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_from_another_thread_stops_a_fit():
    # The timer can only fire during the fit if the GIL is released.
    X = np.random.default_rng(0).random((20_000, 20))
    endless, handler = RandomForestRegressor(1_000_000, max_depth=4), signal.getsignal(signal.SIGINT)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless.fit(X, X[:, 0])
    assert not hasattr(endless, "estimators_")
    assert signal.getsignal(signal.SIGINT) is handler
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_stops_quantiles():
    X = np.random.default_rng(0).random((2000, 8))
    fitted = RandomForestRegressor(2000, max_depth=2, max_features=1, quantiles=True).fit(X, X.sum(axis=1))
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    # Without the interruption, this would run for hours.
    with pytest.raises(KeyboardInterrupt):
        fitted.predict_quantiles(np.tile(X, (500, 1)), np.linspace(0, 1, 20))


@pytest.mark.usefixtures("ctrl_c_raises")
def test_a_prediction_does_not_wait_for_another_threads_fit(classes):
    X = np.random.default_rng(0).random((20_000, 20))
    fitted, rows, answers = forest().fit(*classes), np.tile(classes[0], (200, 1)), []

    def predict_then_stop_the_fit():
        answers.append(fitted.predict(rows))
        signal.raise_signal(signal.SIGINT)

    threading.Timer(0.3, predict_then_stop_the_fit).start()
    with pytest.raises(KeyboardInterrupt):
        RandomForestRegressor(1_000_000, max_depth=4).fit(X, X[:, 0])
    assert_array_equal(answers[0], fitted.predict(rows))


def test_only_a_verbose_fit_shows_progress(classes, capsys):
    forest().fit(*classes)
    assert capsys.readouterr() == ("", "")
    forest(verbose=1).fit(*classes)
    assert capsys.readouterr().err.endswith("[RandomForestClassifier] 10 of 10 trees\n")
