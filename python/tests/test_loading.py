"""`silvan.load` restores the parameters of the fit."""

import numpy as np
import pytest
from sklearn.base import clone, is_classifier

import silvan

LIMITS = {"max_depth": 4, "min_samples_split": 0.05, "min_samples_leaf": 2, "ccp_alpha": 1e-4}
CART = {**LIMITS, "max_leaf_nodes": 9, "min_weight_fraction_leaf": 0.01, "min_impurity_decrease": 1e-4}
KINDS = [getattr(silvan, name) for name in silvan.__all__ if name.endswith(("Classifier", "Regressor"))]
ESTIMATORS = [
    *(kind(random_state=3) for kind in KINDS),
    silvan.RandomForestClassifier(7, criterion="entropy", max_features=2, max_samples=0.8, max_bins=None, **CART),
    silvan.RandomForestClassifier("auto", threshold="auto", pos_label="no", class_weight="balanced_subsample"),
    silvan.RandomForestClassifier(7, class_weight={"no": 2.0, "yes": 0.5}, vote="hard", feature_sampling="tree"),
    silvan.ExtraTreesClassifier(7, bootstrap=True, class_weight="balanced_draws", threshold=0.3, max_features=None),
    silvan.RandomForestRegressor(7, monotonic_cst=[1, 0, -1, 0], quantiles=True, max_features="log2+1"),
    silvan.DecisionTreeRegressor(criterion="absolute_error", splitter="random", max_features=0.5, **CART),
    silvan.C45Classifier(min_gain=0.01, pruning_confidence=0.1, **LIMITS),
    silvan.BaggingClassifier(silvan.ID3Classifier(max_depth=2), max_features=3, bootstrap_features=True),
    silvan.BaggingRegressor(silvan.DecisionTreeRegressor(max_features="sqrt"), max_features=0.5, max_samples=40),
    silvan.AdaBoostClassifier(silvan.DecisionTreeClassifier(class_weight="balanced", **CART), learning_rate=0.5),
    silvan.AdaBoostRegressor(silvan.DecisionTreeRegressor(), n_estimators=4, loss="exponential"),
    silvan.HistGradientBoostingClassifier(
        learning_rate=0.3, max_iter=9, max_leaf_nodes=None, max_depth=2, min_samples_leaf=3, class_weight="balanced"
    ),
    silvan.HistGradientBoostingClassifier(early_stopping=True, validation_fraction=12, n_iter_no_change=2, tol=0.1),
    silvan.HistGradientBoostingClassifier(tune=True, max_iter=12, max_leaf_nodes=4, threshold="auto", pos_label="no"),
    silvan.HistGradientBoostingRegressor("quantile", quantile=0.3, max_features=0.5, max_bins=9, subsample=0.8),
    silvan.HistGradientBoostingRegressor("gamma", early_stopping=True, validation_fraction=None, l2_regularization=2.0),
    silvan.HistGradientBoostingRegressor(monotonic_cst=[1, 0, -1, 0], interaction_cst=[[0, 1], [1, 2]]),
    silvan.AutoClassifier(class_weight={"no": 2.0, "yes": 0.5}, threshold=0.3),
    silvan.AutoRegressor(loss="poisson", monotonic_cst=[1, 0, 0, 0]),
]


def parameters(estimator):
    found = estimator.get_params()
    return {**found, "estimator": type(found.get("estimator"))}


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
@pytest.mark.parametrize("seed", [None, 2**63 + 1])
def test_a_loaded_estimator_has_its_parameters_and_grows_the_same_model(estimator, seed, tmp_path):
    X = np.random.default_rng(0).random((80, 4))
    y = np.where(X[:, 0] > X[:, 1] * X[:, 2], "yes", "no") if is_classifier(estimator) else X[:, 0] + X[:, 1]
    fitted = clone(estimator).set_params(random_state=seed).fit(X, y)
    fitted.save(tmp_path / "first")
    loaded = silvan.load(tmp_path / "first")
    assert type(loaded) is type(fitted)
    assert parameters(loaded) == parameters(fitted)
    if seed is not None:
        clone(loaded).fit(X, y).save(tmp_path / "second")
        assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()
