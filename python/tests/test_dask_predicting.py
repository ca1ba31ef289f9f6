"""Predictions for Dask collections."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from clusters import partitioned
from helpers import forest
from numpy.testing import assert_array_equal

import silvan

pytestmark = pytest.mark.usefixtures("cluster_deadline")


def test_predicted_text_can_be_written_to_parquet(client, loans, tmp_path):
    fitted = forest().fit(*loans)
    silvan.dask.predict(fitted, dd.from_pandas(loans[0], npartitions=3)).to_frame().to_parquet(tmp_path)
    assert list(pd.read_parquet(tmp_path).prediction) == list(fitted.predict(loans[0]))


def test_predictions_are_lazy_and_by_partition(client, classes, loans):
    fitted, X = forest().fit(*classes), partitioned(*classes)[0]
    labels, shares = silvan.dask.predict(fitted, X), silvan.dask.predict_proba(fitted, X)
    expected = fitted.predict(classes[0]), fitted.predict_proba(classes[0])
    fitted.fit(classes[0], classes[1] + 1)
    assert (labels.chunks, shares.shape) == (X.chunks[:1], (300, 3))
    assert_array_equal(labels.compute(), expected[0])
    assert_array_equal(shares.compute(), expected[1])

    fitted, frame = forest().fit(*loans), dd.from_pandas(loans[0], npartitions=4)
    frame, late = frame.map_partitions(lambda rows: rows[rows.index >= 120]), loans[0][120:]
    assert silvan.dask.predict(fitted, frame).compute().to_dict() == dict(enumerate(fitted.predict(late), 120))
    assert_array_equal(silvan.dask.predict_proba(fitted, frame)["yes"].compute(), fitted.predict_proba(late)[:, 1])

    several = silvan.RandomForestRegressor(3).fit(classes[0], classes[0][:, :2])
    assert_array_equal(silvan.dask.predict(several, X).compute(), several.predict(classes[0]))
    failing = silvan.dask.predict(several, X * np.inf)
    with pytest.raises(ValueError, match="infinity"):
        failing.compute()


@pytest.mark.parametrize("kind", [silvan.HistGradientBoostingClassifier, silvan.AutoClassifier])
def test_boosters_predict_on_a_cluster_but_do_not_fit_there(client, kind, loans):
    X, y = loans
    with pytest.raises(TypeError, match="each boosted tree needs all those before it"):
        silvan.dask.fit(kind(), X, y)
    fitted, parts = kind().fit(X, y), dd.from_pandas(X, npartitions=3)
    assert_array_equal(silvan.dask.predict(fitted, parts).compute(), fitted.predict(X))
    assert_array_equal(silvan.dask.predict_proba(fitted, parts).compute(), fitted.predict_proba(X))
