"""What depends on the task: reading targets, and shaping the engine's predictions."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from silvan import _native
from silvan._data import Array, Dataset, TableLike, parse_labels, read_labels, read_outputs, read_times, read_values
from silvan._viewing import Reportable


class Classifier(ClassifierMixin, Reportable):
    """An estimator of classes. With several outputs, `classes_`, `n_classes_` and probabilities are lists."""

    _read_target = staticmethod(read_labels)
    _OUT_OF_BAG_ATTRIBUTE = "oob_decision_function_"

    classes_: Any
    n_classes_: Any

    def predict(self, X: TableLike) -> Array:
        """The class of each row: by `threshold_` if there is one, or else the most probable, and in a tie the first."""
        return self._predict(X)

    def predict_proba(self, X: TableLike) -> Any:
        """For each row, the probability of each class in `classes_`."""
        return self._predict_proba(X)

    def predict_log_proba(self, X: TableLike) -> Any:
        """The natural logarithm of `predict_proba`."""
        shares = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return np.log(shares) if self.n_outputs_ == 1 else [np.log(output) for output in shares]

    @property
    def threshold_(self) -> float | None:
        """The decision threshold on the positive class's probability, if the model has one."""
        decision = self._fitted_model().threshold
        return decision[1] if decision else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = isinstance(self, MultiOutputMixin)
        return tags

    def _predict(self, X: TableLike, check_input: bool = True) -> Array:
        codes = self._fitted_model().classify(self._table(X, check_input), self._n_jobs)
        if len(codes) == 1:
            labels: Array = self.classes_.take(codes[0])
            return labels
        return np.column_stack([classes.take(output) for classes, output in zip(self.classes_, codes, strict=True)])

    def _predict_proba(self, X: TableLike, check_input: bool = True) -> Any:
        shares = self._fitted_model().predict(self._table(X, check_input), self._n_jobs)
        return shares.reshape(-1, self.n_classes_) if self.n_outputs_ == 1 else self._by_output(shares)

    def _by_output(self, shares: Array) -> list[Array]:
        ends = np.cumsum(self.n_classes_)
        return np.hsplit(shares.reshape(-1, ends[-1]), ends[:-1])

    def _padded(self, shares: Array) -> Array:
        """The engine's rows as an array by row, output and class, with zeros for the classes that an output lacks."""
        outputs, most = self._by_output(shares), np.max(self.n_classes_)
        return np.stack([np.pad(output, ((0, 0), (0, most - output.shape[1]))) for output in outputs], axis=1)

    def _settings(self, data: Dataset) -> dict[str, Any]:
        settings = super()._settings(data)
        if (positive := settings.get("pos_label")) is not None:
            # A label is matched by its value, as 1 equals True.
            spellings = dict(zip(data.targets[0].classes.tolist(), data.targets[0].labels, strict=True))
            settings["pos_label"] = spellings.get(positive, positive)
        given = settings.get("class_weight")
        if isinstance(given, dict | list):
            each = [given] if isinstance(given, dict) else given
            if len(each) != len(data.targets) or not all(isinstance(weights, Mapping) for weights in each):
                raise ValueError(f"class_weight needs one dict for each of the {len(data.targets)} outputs")
            pairs = zip(each, data.targets, strict=True)
            settings["class_weight"] = [_class_factors(weights, target.classes) for weights, target in pairs]
        return settings

    def _adopt(self, model: _native.Model, data: Dataset | None = None) -> Self:
        if data is None:
            self._set_classes([parse_labels(*output) for output in model.outputs if output])
        else:
            self._set_classes([target.classes for target in data.targets])
        return super()._adopt(model, data)

    def _set_classes(self, classes: list[Array]) -> None:
        counts = [len(output) for output in classes]
        self.classes_, self.n_classes_ = (classes[0], counts[0]) if len(classes) == 1 else (classes, counts)

    def _out_of_bag_answers(self, shares: Array, classes: list[Array], data: Dataset) -> tuple[Array, Array, Array]:
        """The attribute's value, and by row and output the true and the predicted class."""
        padded, truth = self._padded(shares), np.column_stack([target.codes for target in data.targets])
        attribute = padded[:, 0] if self.n_outputs_ == 1 else padded.transpose(0, 2, 1)
        return attribute, truth.astype(np.intp), np.column_stack(classes).astype(np.intp)

    @staticmethod
    def _usual_score(truth: Array, predicted: Array) -> float:
        return float((truth == predicted).reshape(len(truth), -1).all(axis=1).mean())


class Regressor(RegressorMixin, Reportable):
    """An estimator of values."""

    _read_target = staticmethod(read_values)
    _usual_score = staticmethod(r2_score)
    _OUT_OF_BAG_ATTRIBUTE = "oob_prediction_"

    class_weight = None

    def predict(self, X: TableLike) -> Array:
        """The predicted value of each row, with a column for each output if there are several."""
        return self._predict(X)

    def score(self, X: TableLike, y: Any, sample_weight: Any = None) -> float:
        """The R² of the predictions. Dates and durations in `y` count in seconds, as they do in `fit`."""
        outputs, _ = read_outputs(y)
        times = read_times(outputs.ravel())
        if times and not _native.is_from_format_1(self._fitted_model()):
            y = times.values.reshape(outputs.shape)
        return float(super().score(X, y, sample_weight))

    def _predict(self, X: TableLike, check_input: bool = True) -> Array:
        return self._shaped(self._fitted_model().predict(self._table(X, check_input), self._n_jobs))

    def _shaped(self, values: Array) -> Array:
        return values if self.n_outputs_ == 1 else values.reshape(-1, self.n_outputs_)

    def _padded(self, values: Array) -> Array:
        """The engine's rows in the shape that a classifier's have."""
        return values.reshape(-1, self.n_outputs_, 1)

    def _out_of_bag_answers(self, values: Array, _: list[Array], data: Dataset) -> tuple[Array, Array, Array]:
        """The attribute's value, and by row and output the true and the predicted value."""
        truth = np.column_stack([target.values for target in data.targets])
        return self._shaped(values), truth, values.reshape(truth.shape)


def _class_factors(weights: Mapping[Any, float], classes: Array) -> list[float]:
    labels = classes.tolist()
    # A fold of a cross-validation may lack a class, so an unknown key is a mistake only where a class has none.
    if (unknown := [key for key in weights if key not in labels]) and not all(label in weights for label in labels):
        raise ValueError(f"class_weight has the keys {unknown}, which are not among the classes {labels}")
    return [weights.get(label, 1.0) for label in labels]
