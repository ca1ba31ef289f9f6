"""Exported models, run in onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from boosters import TASKS, booster, table
from helpers import AUTOS, BOOSTERS, column, forest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import silvan

MODELS = [
    silvan.RandomForestClassifier(10),
    silvan.RandomForestClassifier(10, min_samples_leaf=5, vote="hard"),
    silvan.RandomForestRegressor(10),
    silvan.ExtraTreesClassifier(10, min_samples_leaf=3),
    silvan.ExtraTreesRegressor(10),
    silvan.BaggingClassifier(max_features=0.5),
    silvan.BaggingClassifier(silvan.C45Classifier()),
    silvan.BaggingRegressor(),
    silvan.DecisionTreeClassifier(),
    silvan.DecisionTreeRegressor(),
    silvan.DecisionTreeRegressor(splitter="random"),
    silvan.ID3Classifier(),
]


def run(fitted, X):
    contents = fitted.to_onnx()
    onnx.checker.check_model(contents, full_check=True)
    session = onnxruntime.InferenceSession(contents)
    if fitted.is_categorical_ is None:
        return session.run(None, {"X": np.asarray(X, np.float32)})
    columns = zip(session.get_inputs(), (X[[name]] for name in X), fitted.is_categorical_, strict=True)
    feed = {
        given.name: cells.astype(object).fillna("").to_numpy() if is_categorical else cells.to_numpy(np.float32)
        for given, cells, is_categorical in columns
    }
    return session.run(None, feed)


def assert_same_answers(fitted, X):
    if is_classifier(fitted):
        labels, probabilities = run(fitted, X)
        assert_array_equal(probabilities, fitted.predict_proba(X).astype(np.float32))
        assert_array_equal(labels, fitted.predict(X))
    else:
        assert_allclose(run(fitted, X)[0], fitted.predict(X).reshape(len(X), -1), rtol=1e-7)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_float32_values_on_both_sides_of_thresholds_reach_the_models_leaves(model, classes):
    X, y = classes
    random = np.random.default_rng(0)
    X = np.where(random.random(X.shape) < 0.1, np.nan, X + 1e-9)
    fitted = clone(model).set_params(random_state=0).fit(X, y)
    trees = [member.tree_ for member in getattr(fitted, "estimators_", [fitted])]
    splits = pd.DataFrame({key: np.concatenate([getattr(t, key) for t in trees]) for key in ("feature", "threshold")})
    splits = splits[np.isfinite(splits.threshold)]
    edges = [random.choice([0, *splits.threshold[splits.feature == feature]], 3000) for feature in range(X.shape[1])]
    edges = np.column_stack(edges).astype(np.float32)
    edges = np.nextafter(edges, edges + random.integers(-1, 2, edges.shape).astype(np.float32))
    assert_same_answers(fitted, np.vstack([X.astype(np.float32), edges]))


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_levels_unseen_levels_and_missing_values_go_the_models_way(model):
    random = np.random.default_rng(0)

    def towns_table(rows, towns):
        cells = {
            "label": random.choice([f"town {number}" for number in range(towns)], rows),
            "size": random.normal(size=rows).astype(np.float32),
            "西": random.choice(["a", "b", "c"], rows),
        }
        return pd.DataFrame(cells).mask(random.random((rows, 3)) < 0.1)

    X = towns_table(500, 80)
    y = (X.label.str.len() > 6) + (X["西"] == "b").astype(int) + random.integers(0, 2, len(X))
    assert_same_answers(clone(model).set_params(random_state=0).fit(X, y), towns_table(3000, 90))


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [-1, 2**62 + 1], [3.0, 40.0], ["a", "a"]])
def test_labels_keep_their_type_and_a_tie_goes_to_the_first(labels):
    fitted = silvan.DecisionTreeClassifier().fit(column([0, 0, 1, 1]), [*labels, labels[1], labels[1]])
    predicted = run(fitted, column([0, 1]))[0].tolist()
    assert predicted == labels
    assert type(predicted[0]) is type(labels[0])


@pytest.mark.parametrize("kind", BOOSTERS + AUTOS)
def test_a_booster_is_exported_with_its_base_its_link_and_where_it_stopped(kind, loans):
    X, y = loans[0][["amount", "town"]].astype({"amount": np.float32}), loans[1] == "yes"
    model = kind(random_state=0) if is_classifier(kind()) else kind(random_state=0, loss="poisson")
    fitted = model.set_params(**({"early_stopping": True} if kind in BOOSTERS else {})).fit(X, y)
    X = X.replace({"Lima": "Quito"})
    expected = fitted.predict_proba(X) if is_classifier(fitted) else fitted.predict(X)[:, None]
    assert_allclose(run(fitted, X)[-1], expected, rtol=1e-5)


def test_neighbouring_float32_values_keep_their_leaves():
    X = column(np.float32(1024) + np.arange(4, dtype=np.float32) * np.spacing(np.float32(1024)))
    assert run(silvan.DecisionTreeRegressor().fit(X, [0, 10, 20, 30]), X)[0].ravel().tolist() == [0, 10, 20, 30]


def test_a_deep_chain_and_a_split_of_many_levels_are_exported():
    X = np.arange(5000.0)[:, None]
    assert_same_answers(silvan.DecisionTreeClassifier().fit(X, np.arange(5000) % 2), X)
    ids = pd.DataFrame({"id": [f"id {row}" for row in range(60_000)]})
    assert_same_answers(silvan.DecisionTreeClassifier().fit(ids, np.arange(60_000) % 2), ids)


def test_several_values_stand_side_by_side(values):
    X, y = values
    assert_same_answers(silvan.RandomForestRegressor(5).fit(X, np.column_stack([y, -y])), X)


def test_a_column_that_float32_is_too_coarse_for_is_named():
    fitted = silvan.DecisionTreeClassifier().fit(pd.DataFrame({"time": 1.7e9 + np.arange(6)}), [0, 0, 0, 1, 1, 1])
    with pytest.warns(UserWarning, match="not precise enough for column `time`"):
        assert run(fitted, column([1.7e9, 1.7e9 + 128]))[0].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("model", "X", "y", "reason"),
    [
        (silvan.AdaBoostClassifier(), column([0, 1]), [0, 1], "AdaBoost"),
        (forest(), column([0, 1]), [[0, 1], [1, 0]], "2 labels"),
        (forest(), column([0, 1]), np.array([0, 2**63], np.uint64), "64 bits"),
        (silvan.DecisionTreeClassifier(), column(range(10_002)), np.arange(10_002) % 2, "comparisons deep"),
        (forest(), column(["", "a"]), [0, 1], "empty string"),
        *[(silvan.DecisionTreeRegressor(), column([0, 1]), [a, b], "cannot hold") for a, b in [(0, 1e200), (0, 1e-60)]],
        (silvan.DecisionTreeRegressor(), column([0, 1]), [1e12, 1e12 + 1], "cannot hold"),
    ],
)
def test_what_cannot_be_expressed_is_refused_with_the_reason(model, X, y, reason):
    with pytest.raises(NotFittedError):
        model.to_onnx()
    with pytest.raises(ValueError, match=reason):
        model.fit(X, y).to_onnx()


@pytest.mark.parametrize("pos_label", [False, True])
def test_exports_keep_the_threshold(classes, pos_label):
    X, y = classes[0], classes[1] == 0
    model = forest(threshold=0.3, pos_label=pos_label).fit(X[:150], y[:150])
    assert (model.predict(X) != forest().fit(X[:150], y[:150]).predict(X)).any()
    assert_same_answers(model, X)
    assert_array_equal(model.to_sklearn().predict(X), model.predict(X))
    with pytest.raises(ValueError, match="different threshold"):
        silvan.merge([model, forest(random_state=1).fit(X, y)])


def assert_nearly_the_same_answers(fitted, X):
    """A booster's scores are rounded to float32 before the link."""
    *labels, numbers = run(fitted, X)
    expected = fitted.predict_proba(X) if labels else fitted.predict(X)[:, None]
    assert_allclose(numbers, expected, rtol=2e-6, atol=1e-6)
    for found in labels:
        assert_array_equal(found, fitted.predict(X))


@pytest.mark.filterwarnings("ignore:the export leaves out quantiles")
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("parameters", [{}, {"tune": True}, {"min_samples_leaf": 10_000}], ids=str)
def test_a_booster_keeps_its_base_and_its_link(task, parameters):
    fitted = booster(task, **parameters).fit(*table(task, rows=300, missing=0.1))
    assert_nearly_the_same_answers(fitted, table(task, seed=1, missing=0.1)[0].astype(np.float32))


def test_a_booster_keeps_its_threshold():
    X, y = table("two classes")
    X = X.astype(np.float32)
    fitted = booster("two classes", threshold=0.3).fit(X, y)
    assert (fitted.predict(X) != fitted.predict_proba(X).argmax(axis=1)).any()
    assert_nearly_the_same_answers(fitted, X)


def test_a_boosters_own_orders_come_in_batches_and_a_shared_one_is_stored_once():
    random = np.random.default_rng(0)
    few, many = random.integers(0, 30, (2, 6000)), random.integers(0, 1500, 6000)
    X = pd.DataFrame({"a": few[0], "b": few[1], "many": many}).astype(str).mask(random.random((6000, 3)) < 0.05)
    y = np.sin(few[0] * few[1]) + many % 5 + random.normal(size=6000)
    fitted = booster("squared_error", max_iter=400).fit(X[:4000], y[:4000])
    assert_nearly_the_same_answers(fitted, X)
    graph = onnx.load_from_string(fitted.to_onnx()).graph
    assert sum(node.op_type == "TreeEnsembleRegressor" for node in graph.node) > 1
    [long_table] = [tensor for tensor in graph.initializer if tensor.dims[0] > 1000]
    assert long_table.dims[1] == 2


@pytest.mark.parametrize(
    ("loss", "scale", "offset"), [("squared_error", 1, 1e12), ("gamma", 1e60, 0), ("gamma", 1e-60, 0)]
)
def test_a_booster_whose_values_float32_cannot_hold_is_refused(loss, scale, offset):
    X, y = table("gamma", rows=300)
    with pytest.raises(ValueError, match="float32 cannot hold"):
        booster(loss).fit(X, y * scale + offset).to_onnx()
