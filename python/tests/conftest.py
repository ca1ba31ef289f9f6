import signal

import dask
import numpy as np
import pandas as pd
import pytest
from clusters import start_cluster
from distributed import Client
from sklearn.datasets import make_classification, make_friedman1


@pytest.fixture
def classes():
    """Three classes. The values are exact in float32, which is what scikit-learn's trees see."""
    X, y = make_classification(300, 6, n_informative=4, n_classes=3, random_state=0)
    return X.astype(np.float32).astype(float), y


@pytest.fixture
def values():
    X, y = make_friedman1(300, 6, noise=0.5, random_state=0)
    return X.astype(np.float32).astype(float), y


@pytest.fixture
def loans():
    """A column of every kind, each with missing values and each with a say in the target."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "amount": random.normal(size=200).round(3),
            "children": pd.array(random.integers(0, 4, 200), "Int64"),
            "town": random.choice(["Oslo", "Lima", "西安"], 200),
            "grade": pd.Categorical(random.choice(["b", "a", "c"], 200), ["c", "unused", "b", "a"]),
            "insured": pd.array(random.random(200) < 0.5, "boolean"),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 200), "D"),
        }
    )
    late = frame.opened > "2024-06-01"
    points = [frame.amount > 0, frame.children > 1, frame.town == "Lima", frame.grade == "b", frame.insured, late]
    repaid = pd.Series(np.where(np.array(points, int).sum(axis=0) >= 3, "yes", "no"), name="repaid")
    return frame.mask(random.random(frame.shape) < 0.05), repaid


@pytest.fixture
def cluster_deadline():
    """Dask waits for ever for a worker that never comes."""
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the cluster hangs"))
    signal.alarm(600)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)


@pytest.fixture(scope="module")
def client():
    # A local cluster gives up on a killed worker that takes over 15 seconds to restart, as on a busy machine.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"})
    with patience, start_cluster(2) as cluster, Client(cluster) as client:
        yield client
