"""Lazy predictions for Dask's collections, partition by partition."""

from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from narwhals.dependencies import get_pandas
from sklearn.base import is_classifier

from silvan._base import Estimator
from silvan._data import Array
from silvan.dask._parcel import Parcel
from silvan.dask._partitions import whole_rows
from silvan.dask._releasing import release_memory_when_tight


def predict(estimator: Estimator, X: Any) -> Any:
    """`estimator.predict` of each partition: a Dask array for an array, and a series with its index for a frame.

    With several outputs, a frame gives a frame.
    """
    _check_fitted(estimator)
    outputs = estimator.n_outputs_
    dtype = _labels(estimator).dtype if is_classifier(estimator) else float
    return _map(estimator, "predict", X, np.empty((0,) if outputs == 1 else (0, outputs), dtype), None)


def predict_proba(estimator: Estimator, X: Any) -> Any:
    """`estimator.predict_proba` of each partition. A frame gives a frame with a column for each class."""
    _check_fitted(estimator)
    if not is_classifier(estimator) or estimator.n_outputs_ > 1:
        raise TypeError("silvan.dask.predict_proba needs a classifier of one output")
    return _map(estimator, "predict_proba", X, np.empty((0, estimator.n_classes_)), estimator.classes_)


def _labels(classifier: Estimator) -> Array:
    return np.hstack([classifier.classes_] if classifier.n_outputs_ == 1 else classifier.classes_)


def _check_fitted(estimator: Any) -> None:
    if not isinstance(estimator, Estimator):
        raise TypeError(f"the estimator must be one of silvan's, not {type(estimator).__name__}")
    estimator._fitted_model()


def _map(estimator: Estimator, method: str, X: Any, empty: Array, columns: Array | None) -> Any:
    X = whole_rows(X)
    # One node of the graph holds the model, so that it reaches each worker once.
    model = delayed(Parcel.of(estimator, method), pure=False, traverse=False)
    if isinstance(X, da.Array):
        widths = {"k": empty.shape[1]} if empty.ndim == 2 else {}
        arguments = (X, "ij", model, None, method, None, empty, None)
        return da.blockwise(_answer_block, "i" + "".join(widths), *arguments, new_axes=widths, meta=empty)
    # pandas would infer a type from strings, and another from none, and Parquet has no type for objects.
    is_text = empty.dtype.kind in "OU" and all(isinstance(label, str) for label in _labels(estimator))
    dtype = "string" if is_text else empty.dtype
    meta = _framed(empty, X._meta.index, columns, dtype)
    return X.map_partitions(_answer_frame, model, method, empty, columns, dtype, meta=meta)


def _answer(X: Any, parcel: Parcel, method: str, empty: Array) -> Array:
    release_memory_when_tight()
    return parcel.answer(method, X) if X.shape[0] else empty


def _answer_block(blocks: list[Any], parcel: Parcel, method: str, empty: Array) -> Array:
    return _answer(blocks[0], parcel, method, empty)


def _answer_frame(X: Any, parcel: Parcel, method: str, empty: Array, columns: Array | None, dtype: Any) -> Any:
    return _framed(_answer(X, parcel, method, empty), X.index, columns, dtype)


def _framed(answers: Array, index: Any, columns: Array | None, dtype: Any) -> Any:
    if answers.ndim == 1:
        return get_pandas().Series(answers, index, dtype, name="prediction")
    return get_pandas().DataFrame(answers, index, columns, dtype)
