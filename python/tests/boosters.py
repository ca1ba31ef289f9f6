"""Tables and estimators for the tests of gradient boosting."""

import numpy as np
import sklearn.ensemble
from sklearn.base import is_classifier

from silvan import HistGradientBoostingClassifier as Classifier
from silvan import HistGradientBoostingRegressor as Regressor

TASKS = {
    "two classes": (Classifier, {}),
    "four classes": (Classifier, {}),
    "squared_error": (Regressor, {}),
    "poisson": (Regressor, {"loss": "poisson"}),
    "gamma": (Regressor, {"loss": "gamma"}),
    "absolute_error": (Regressor, {"loss": "absolute_error"}),
    "quantile": (Regressor, {"loss": "quantile", "quantile": 0.8}),
}
SMOOTH_TASKS = list(TASKS)[:5]


def table(task, rows=1500, seed=0, missing=0.0):
    """Few distinct values, so that any booster gives each its own bin."""
    random = np.random.default_rng(seed)
    X = random.integers(0, 40, (rows, 5)) / 20 - 1
    signal = 2 * X[:, 0] + np.sin(3 * X[:, 1]) + X[:, 2] * X[:, 3]
    noisy = signal + random.normal(0, 0.5, rows)
    y = {
        "two classes": noisy > 0.3,
        "four classes": np.digitize(noisy, [-1, 0, 1.5]),
        "poisson": random.poisson(np.exp(signal)),
        "gamma": random.gamma(3, np.exp(signal) / 3),
    }.get(task, noisy)
    return np.where(random.random(X.shape) < missing, np.nan, X), y


def booster(task, **parameters):
    kind, own = TASKS[task]
    return kind(**{"max_iter": 10, "max_leaf_nodes": 8, "random_state": 0, **own, **parameters})


def twin(ours):
    theirs = getattr(sklearn.ensemble, type(ours).__name__)()
    return theirs.set_params(**{name: getattr(ours, name) for name in theirs.get_params()})


def scores(fitted, X):
    return fitted.decision_function(X) if is_classifier(fitted) else fitted.predict(X)
