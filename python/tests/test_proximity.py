import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

import silvan


@pytest.fixture(scope="module")
def table():
    X, y = make_friedman1(300, random_state=0)
    frame = pd.DataFrame(X[:, :4], columns=list("abcd")).assign(kind=np.where(X[:, 4] > 0.5, "high", "low"))
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1), y


@pytest.mark.parametrize("kind", [silvan.RandomForestRegressor, silvan.ExtraTreesRegressor])
def test_proximities_are_the_shares_of_equal_leaves(table, kind):
    X, y = table
    forest = kind(30, min_samples_leaf=3, random_state=0).fit(X[:200], y[:200])
    leaves = forest.apply(X)
    expected = (leaves[:, None] == leaves[None]).mean(axis=2)
    np.testing.assert_array_equal(forest.proximity(X).toarray(), expected)
    np.testing.assert_array_equal(forest.proximity(X[200:], X[:200]).toarray(), expected[200:, :200])

    shares, rows = forest.neighbors(X[:200], X[200:], k=4)
    np.testing.assert_array_equal(rows, np.argsort(-expected[200:, :200], kind="stable")[:, :4])
    np.testing.assert_array_equal(shares, np.take_along_axis(expected[200:], rows, axis=1))
    np.fill_diagonal(expected, -1)
    np.testing.assert_array_equal(forest.neighbors(X)[1], np.argsort(-expected, kind="stable")[:, :5])
    with pytest.raises(ValueError, match="k must be from 1 to the 299 rows"):
        forest.neighbors(X, k=-1)


def test_partial_dependence_of_two_features_is_the_mean_prediction_at_each_pair(table):
    X, y = table
    forest = silvan.RandomForestClassifier(10, random_state=0).fit(X, y > 14)
    (kinds, values), means = forest.partial_dependence(X, ("kind", 0), points=3)
    expected = [[forest.predict_proba(X.assign(kind=kind, a=a)).mean(axis=0) for a in values] for kind in kinds]
    np.testing.assert_allclose(means, expected)
    assert means.shape == (2, 3, 2)
    with pytest.raises(ValueError, match="must differ"):
        forest.partial_dependence(X, ("a", 0))
    with pytest.raises(ValueError, match="one feature or two"):
        forest.partial_dependence(X, [0, 1, 2])
