"""Python and the command name the same doubtful columns, and no others."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from helpers import command, forest

import silvan

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def pets(rows):
    row = np.arange(rows)
    table = pd.DataFrame({"colour": np.array(["red", "blue"])[row % 2], "size": row % 7 + 0.5})
    return table.assign(chip=np.where(row % 5 == 0, row, np.nan)), pd.Series(row % 2, name="y")


@pytest.fixture(scope="module")
def fitted():
    return forest().fit(*pets(200))


CHANGES = {
    "`colour` has a category not seen in training.*RED": lambda X: X.assign(colour=X.colour.str.upper()),
    "`colour` is missing in": lambda X: X.assign(colour=None),
    "`size` is missing in.*none of the training rows": lambda X: X.assign(size=X["size"].where(X.index % 4 == 3)),
}


@pytest.mark.parametrize("rows", [2, 100, 5000])
@pytest.mark.parametrize("words", CHANGES)
def test_a_column_that_is_mostly_unseen_or_missing_is_named(fitted, words, rows, tmp_path):
    X = CHANGES[words](pets(rows)[0])
    for table, method in [(X, "predict"), (pl.from_pandas(X), "predict_proba"), (X[X.columns[::-1]], "apply")]:
        with pytest.warns(UserWarning, match=words) as caught:
            getattr(fitted, method)(table)
        assert [warning.filename for warning in caught] == [__file__]
    fitted.save(tmp_path / "model")
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert (
        str(caught[0].message).replace("`", '"') in command("predict", tmp_path / "model", tmp_path / "rows.csv").stderr
    )


def test_free_text_is_named():
    X = pd.DataFrame({"review": [f"the parcel came after {row // 2} long days" for row in range(60)]})
    with pytest.warns(UserWarning, match="`review` is free text, with 30 different texts in 60 rows"):
        forest().fit(X, [0, 1] * 30)


def test_odd_rows_and_the_usual_missing_values_raise_no_warning(fitted):
    X, y = pets(5000)
    fitted.predict(X[:1].assign(colour="green", size=np.nan))
    fitted.predict(X[:1].assign(colour=7))
    fitted.predict(X[:2].assign(colour=["green", None]))
    fitted.predict(X[:10].assign(chip=np.nan))
    assert fitted.score(X.assign(colour=X.colour.mask(X.index % 10 == 0, "green")), y) > 0.9
    with pytest.warns(UserWarning, match="`chip` is missing in 5000 of 5000 rows, but was missing in 80%"):
        fitted.predict(X.assign(chip=np.nan))


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, scipy.sparse.csr_array])
def test_missing_values_in_a_matrix_are_named_after_saving_and_merging(layout, classes, tmp_path):
    X, y = classes
    X[::10, 4] = np.nan
    silvan.merge([forest(random_state=seed).fit(layout(X), y) for seed in (0, 1)]).save(tmp_path / "model")
    X[:, 4] = np.nan
    with pytest.warns(UserWarning, match="`x4` is missing in 300 of 300 rows, but was missing in 10%"):
        silvan.load(tmp_path / "model").predict(layout(X))


def test_text_with_a_new_value_in_nearly_every_row_is_named(tmp_path):
    X, y = pets(200)
    X["name"] = [f"pet {row % 190}" for row in range(200)]
    with pytest.warns(UserWarning, match="`name` has a new value in nearly every row, 190 in 200"):
        forest().fit(X, y)
    forest(categorical_features=["name"]).fit(X, y)
    forest().fit(X[:10], y[:10])
    X.join(y).to_csv(tmp_path / "rows.csv", index=False)
    assert '"name" has a new value in nearly every row, 190 in 200' in command("train", tmp_path / "rows.csv").stderr
