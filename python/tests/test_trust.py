"""Groups, and the threshold between two classes."""

import numpy as np
import pytest
from helpers import forest, model_bytes
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score

import silvan


def test_groups_make_the_out_of_bag_score_hold_for_new_groups():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(500), 8)
    X = random.normal(size=(500, 5))[groups] + random.normal(0, 0.01, (4000, 5))
    y = random.integers(2, size=500)[groups]
    assert forest(n_estimators=30, oob_score=True).fit(X, y).oob_score_ > 0.99
    model = forest(n_estimators=30, oob_score=True).fit(X, y, groups=groups)
    assert model.oob_score_ < 0.56
    for labels in (groups + 2**60, [f"customer {group}" for group in groups]):
        assert model_bytes(forest(n_estimators=30).fit(X, y, groups=labels)) == model_bytes(model)
    with pytest.raises(ValueError, match="bootstrap"):
        silvan.ExtraTreesClassifier().fit(X, y, groups=groups)
    with pytest.raises(ValueError, match="group labels"):
        forest().fit(X, y, groups=groups[1:])


def test_a_threshold_decides_predictions_and_the_out_of_bag_score(tmp_path):
    X, y = make_classification(6000, 8, weights=[0.97], class_sep=0.7, flip_y=0, random_state=0)
    usual = forest(n_estimators=50).fit(X[:3000], y[:3000])
    model = forest(n_estimators=50, threshold="auto", oob_score=True).fit(X[:3000], y[:3000])
    before, after = (balanced_accuracy_score(y[3000:], each.predict(X[3000:])) for each in (usual, model))
    assert after > before + 0.05
    assert usual.threshold_ is None
    assert model.oob_score_ == np.mean((model.oob_decision_function_[:, 1] >= model.threshold_) == y[:3000])

    forest(threshold=0.99, pos_label=0).fit(X, y).save(tmp_path / "m")
    loaded = silvan.load(tmp_path / "m")
    assert (loaded.threshold, loaded.pos_label) == (0.99, 0)
    assert_array_equal(loaded.predict(X), loaded.predict_proba(X)[:, 0] < 0.99)
    with pytest.raises(ValueError, match="pos_label"):
        forest(threshold=0.5, pos_label=7).fit(X, y)


def test_balanced_bags_survive_loading_and_a_label_is_matched_by_value(classes, tmp_path):
    X, y = classes[0], classes[1] == 0
    forest(class_weight="balanced_draws").fit(X, y).save(tmp_path / "m")
    loaded = silvan.load(tmp_path / "m").set_params(warm_start=True, n_estimators=15, random_state=0)
    assert model_bytes(loaded.fit(X, y)) == model_bytes(
        forest(n_estimators=15, class_weight="balanced_draws").fit(X, y)
    )
    with pytest.raises(ValueError, match="balanced samples"):
        loaded.set_params(class_weight=None, n_estimators=20).fit(X, y)
    assert forest(threshold=0.0, pos_label=1).fit(X, y).predict(X).all()
