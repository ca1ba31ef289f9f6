import pickle

from sklearn.base import is_classifier

import silvan

ESTIMATORS = [getattr(silvan, name) for name in silvan.__all__ if name[0].isupper()]
CLASSIFIERS = [kind for kind in ESTIMATORS if is_classifier(kind())]
REGRESSORS = [kind for kind in ESTIMATORS if kind not in CLASSIFIERS]


def model_bytes(estimator):
    """Equal for two estimators exactly if they would save the same file."""
    return pickle.dumps(estimator._fitted_model())


def forest(**parameters):
    return silvan.RandomForestClassifier(**{"n_estimators": 10, "random_state": 0, **parameters})


def column(x):
    return [[value] for value in x]
