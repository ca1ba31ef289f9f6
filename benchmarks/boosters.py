"""Each library's booster, set as alike as its options allow: 31 leaves, 255 bins and a learning rate of 0.1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import daal4py
import lightgbm
import numpy as np
import sklearn.ensemble
import xgboost

import silvan

Predictor = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Task:
    """A regression has no classes."""

    classes: int
    rounds: int
    threads: int


def predictor(task: Task, model: Any) -> Predictor:
    """What gives the probabilities or the values of an estimator."""
    method: Predictor = model.predict_proba if task.classes else model.predict
    return method


@dataclass(frozen=True)
class Library:
    """How to fit and to predict, and perhaps how to predict in oneDAL and to get SHAP values."""

    fit: Callable[[Task, np.ndarray, np.ndarray], Any]
    predictor: Callable[[Task, Any], Predictor] = predictor
    converter: Callable[[Task, Any], Predictor] | None = None
    shap: Callable[[Any, np.ndarray], object] | None = None


def fit_histogram_booster(module: ModuleType, task: Task, x: np.ndarray, y: np.ndarray) -> Any:
    """Silvan's or scikit-learn's. Both follow `OMP_NUM_THREADS`."""
    kind = module.HistGradientBoostingClassifier if task.classes else module.HistGradientBoostingRegressor
    return kind(max_iter=task.rounds, early_stopping=False, random_state=0).fit(x, y)


def fit_lightgbm(task: Task, x: np.ndarray, y: np.ndarray, **options: Any) -> Any:
    """With its defaults."""
    kind = lightgbm.LGBMClassifier if task.classes else lightgbm.LGBMRegressor
    return kind(n_estimators=task.rounds, n_jobs=task.threads, verbose=-1, random_state=0, **options).fit(x, y)


def fit_xgboost(task: Task, x: np.ndarray, y: np.ndarray) -> Any:
    """Grown leaf by leaf. It limits a leaf by its hessians, and not by its rows."""
    kind = xgboost.XGBClassifier if task.classes else xgboost.XGBRegressor
    shape: dict[str, Any] = {"grow_policy": "lossguide", "max_leaves": 31, "max_depth": 0, "max_bin": 255}
    return kind(n_estimators=task.rounds, learning_rate=0.1, n_jobs=task.threads, **shape).fit(x, y)


def fit_onedal(task: Task, x: np.ndarray, y: np.ndarray) -> Any:
    """It grows by depth alone, and a depth of 5 gives up to 32 leaves."""
    daal4py.daalinit(task.threads)
    options = {"maxIterations": task.rounds, "maxTreeDepth": 5, "shrinkage": 0.1, "maxBins": 255, "lambda_": 0}
    options |= {"minObservationsInLeafNode": 20}
    if task.classes:
        training = daal4py.gbt_classification_training(task.classes, fptype="float", **options)
    else:
        training = daal4py.gbt_regression_training(fptype="float", **options)
    return training.compute(x, y.astype(np.float32).reshape(-1, 1)).model


def onedal_predictor(task: Task, model: Any) -> Predictor:
    """For one of its own models."""
    if task.classes:
        wanted = "computeClassProbabilities"
        kind = partial(daal4py.gbt_classification_prediction, task.classes, fptype="float", resultsToEvaluate=wanted)
        return lambda x: kind().compute(x, model).probabilities
    return lambda x: daal4py.gbt_regression_prediction(fptype="float").compute(x, model).prediction.ravel()


def in_onedal(task: Task, model: Any) -> Predictor:
    """For a model of LightGBM or XGBoost."""
    daal4py.daalinit(task.threads)
    return predictor(task, daal4py.mb.convert_model(model))


LIBRARIES = {
    "silvan": Library(partial(fit_histogram_booster, silvan), shap=lambda model, x: model.shap_values(x)),
    "LightGBM": Library(fit_lightgbm, converter=in_onedal, shap=lambda model, x: model.predict(x, pred_contrib=True)),
    "XGBoost": Library(fit_xgboost, converter=in_onedal),
    "LightGBM, quantized": Library(partial(fit_lightgbm, use_quantized_grad=True)),
    "oneDAL": Library(fit_onedal, onedal_predictor),
    "scikit-learn": Library(partial(fit_histogram_booster, sklearn.ensemble)),
}
