import pickle
import subprocess
import sys

import sklearn.ensemble
import sklearn.tree
from sklearn.base import is_classifier

import silvan

SURVIVAL = [silvan.RandomSurvivalForest, silvan.ExtraSurvivalTrees, silvan.SurvivalTree]
# The classifiers and regressors.
ESTIMATORS = [getattr(silvan, name) for name in silvan.__all__ if name.endswith(("Classifier", "Regressor"))]
CLASSIFIERS = [kind for kind in ESTIMATORS if is_classifier(kind())]
REGRESSORS = [kind for kind in ESTIMATORS if kind not in CLASSIFIERS]
BOOSTERS = [silvan.HistGradientBoostingClassifier, silvan.HistGradientBoostingRegressor]
AUTOS = [silvan.AutoClassifier, silvan.AutoRegressor]


def original(kind):
    return getattr(sklearn.tree, kind.__name__, None) or getattr(sklearn.ensemble, kind.__name__, None)


def small(kind):
    if kind.__name__.startswith("HistGradientBoosting"):
        return kind(max_iter=5, min_samples_leaf=5)
    return kind(n_estimators=5) if "n_estimators" in kind().get_params() else kind()


def model_bytes(estimator):
    """Equal for two estimators exactly if they would save the same file."""
    return pickle.dumps(estimator._fitted_model())


def forest(**parameters):
    return silvan.RandomForestClassifier(**{"n_estimators": 10, "random_state": 0, **parameters})


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "silvan", *arguments], capture_output=True, encoding="utf-8")


def column(x):
    return [[value] for value in x]
