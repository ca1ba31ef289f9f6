"""SHAP values as the `Explanation` that the shap package plots."""

from typing import TYPE_CHECKING, Any

import numpy as np

from silvan import _native
from silvan._data import Array, Table, TableLike
from silvan._data.notes import name_of
from silvan._data.records import NO_LEVEL, Cells, Column, Levels, Numbers
from silvan._data.tables import dense

if TYPE_CHECKING:
    from silvan._explaining import Additive

_MISSING = "missing"


def explanation(estimator: "Additive", X: TableLike, label: Any) -> Any:
    """See `Additive.explain`."""
    import shap

    model, table = estimator._fitted_model(), estimator._table(X)
    classes = _explained_classes(estimator, table, label)
    expected = np.atleast_1d(estimator.expected_value_)
    values = _native.shap_values(model, table, estimator._n_jobs).reshape(-1, model.n_features, len(expected))
    base_values = np.tile(expected, (len(values), 1))
    if classes is not None:
        rows = np.arange(len(values))
        chosen = np.array(_native.shap_slots(model))[np.broadcast_to(classes, rows.shape)]
        slots, signs = chosen[:, 0].astype(np.intp), chosen[:, 1]
        values, base_values = values[rows, :, slots] * signs[:, None], expected[slots] * signs
    elif len(expected) == 1:
        values, base_values = values[:, :, 0], base_values[:, 0]
    data, display_data = _feature_values(table[0], model.is_categorical)
    return shap.Explanation(
        values,
        base_values,
        data,
        display_data,
        feature_names=[name_of(feature, model.feature_names) for feature in range(model.n_features)],
        output_names=_native.answer_names(model) if values.ndim == 3 else None,
    )


def _explained_classes(estimator: "Additive", table: Table, label: Any) -> int | Array | None:
    """The index of the class to explain, or one for each row. Only a classifier of one target has any."""
    model = estimator._fitted_model()
    if len(model.outputs) != 1 or model.outputs[0] is None:
        if label is not None:
            raise ValueError("label needs a classifier of one target")
        return None
    if label is None:
        positive = _native.positive_class(model)
        return model.classify(table, estimator._n_jobs)[0] if positive is None else positive
    labels: list[Any] = estimator.classes_.tolist()
    if label not in labels:
        raise ValueError(f"the model has no class {label!r}; it has {labels}")
    return labels.index(label)


def _feature_values(cells: Cells, is_categorical: Array) -> tuple[Array, Array | None]:
    """The cells by which plots place and colour points, and those that they print, if these differ."""
    if not isinstance(cells, list):
        cells = dense(cells)
        if not is_categorical.any() and not np.isnan(cells).any():
            return cells.copy(), None
        cells = [Numbers(values) for values in cells.T]
    shown = [_shown(column, is_category) for column, is_category in zip(cells, is_categorical, strict=True)]
    # shap colours whatever converts to a float, and leaves text grey, which suits categories.
    placed = [
        column.values if isinstance(column, Numbers) and not is_category else text
        for column, is_category, text in zip(cells, is_categorical, shown, strict=True)
    ]
    return np.column_stack(placed), np.column_stack(shown)


def _shown(column: Column, is_category: bool) -> Array:
    if isinstance(column, Levels):
        codes = np.where(column.codes == NO_LEVEL, len(column.levels), column.codes)
        return np.array([*column.levels, _MISSING], object)[codes]
    shown = column.values.astype(object)
    is_missing = np.isnan(column.values)
    if column.unit == "boolean":
        shown[:] = np.where(column.values == 1, "True", "False")
    elif column.unit != "number" or is_category:
        distinct, codes = np.unique(column.values[~is_missing], return_inverse=True)
        spelled = _native.spell_values(distinct.tolist(), column.unit)
        shown[~is_missing] = np.array(spelled, object)[codes]
    shown[is_missing] = _MISSING
    return shown
