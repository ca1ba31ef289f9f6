"""Memory that cannot be had is a `MemoryError`, and no call takes more than its job needs."""

import multiprocessing
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import silvan

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="limits the address space"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]

RAISED = 7


def exit_code(call, spare_megabytes):
    """How a child ends that may take only so much more memory: 0, `RAISED`, or minus the signal that killed it."""

    def limited():
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (spare_megabytes << 20),) * 2)
        try:
            call()
        except MemoryError:
            sys.exit(RAISED)

    child = multiprocessing.get_context("fork").Process(target=limited, daemon=True)
    child.start()
    child.join(120)
    return child.exitcode


@pytest.fixture(scope="module")
def given():
    X = np.random.default_rng(0).random((4000, 2), np.float32)
    return {
        "classifier": silvan.RandomForestClassifier(20, n_jobs=2).fit(X, np.arange(len(X)) % 1000),
        "regressor": silvan.RandomForestRegressor(200, quantiles=True, n_jobs=2).fit(X, X[:, 0]),
        "many": np.zeros((1_000_000, 2), np.float32),
        "few": X,
    }


@pytest.mark.parametrize(
    "call",
    [
        lambda classifier, many, **_: classifier.predict_proba(many),
        lambda classifier, many, **_: classifier.shap_values(many),
        lambda classifier, few, **_: classifier.partial_dependence(
            np.tile(few, (100, 1)) + np.random.rand(400_000, 2), 0, 400_000
        ),
        lambda regressor, many, **_: regressor.apply(many),
        lambda regressor, many, **_: regressor.decision_path(many),
        lambda regressor, many, **_: regressor.predict_quantiles(many, np.linspace(0, 1, 200)),
        lambda few, **_: silvan.RandomForestRegressor(20_000, n_jobs=2).fit(few, few[:, 0]),
        lambda few, **_: silvan.DecisionTreeRegressor().fit(np.zeros((2000, 30_000), np.float32), few[:2000, 0]),
        lambda many, **_: silvan.RandomForestClassifier(2, oob_score=True, n_jobs=2).fit(
            many, np.arange(len(many)) % 1000
        ),
    ],
)
def test_a_job_beyond_memory_raises(call, given):
    assert exit_code(lambda: call(**given), 400) == RAISED


@pytest.mark.parametrize("spare_megabytes", [30, 100, 200, 400])
def test_no_limit_aborts_the_interpreter(spare_megabytes, given):
    regressor = given["regressor"]
    for call in (regressor.to_onnx, lambda: pickle.loads(pickle.dumps(regressor)), lambda: silvan.merge([regressor])):
        assert exit_code(call, spare_megabytes) in (0, RAISED)


def test_labels_and_scores_need_no_table_of_probabilities(given):
    assert exit_code(lambda: given["classifier"].score(given["many"], np.zeros(1_000_000, int)), 600) == 0


def test_staged_labels_keep_no_probabilities(given):
    boosted = silvan.AdaBoostClassifier(n_estimators=40).fit(given["few"], (given["few"][:, 0] * 100).astype(int))
    assert exit_code(lambda: list(boosted.staged_predict(given["many"][:25_000])), 500) == 0


def test_empty_sparse_columns_cost_little():
    X = scipy.sparse.csr_matrix(([1.0, 2, 3, 4], (range(4), [0, 5, 0, 7])), shape=(4, 2**22))
    assert exit_code(lambda: silvan.RandomForestClassifier(10, n_jobs=2).fit(X, [0, 1, 0, 1]).predict(X), 600) == 0
