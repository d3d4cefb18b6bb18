"""Keras's metrics, which can be given to `compile`, or fed batch by batch and asked for their `result`."""

from typing import Any

import numpy as np

from tinygrad_edu.compat.layers import unused_name
from tinygrad_edu.compat.losses import LossFunction
from tinygrad_edu.compat.tensors import constant
from tinygrad_edu.support import nested, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import is_the_librarys, number, whole_number
from tinygrad_edu.training.counted_metrics import BinnedAUC, CountedMetric, mean_from, weighted
from tinygrad_edu.training.metrics import ALIASES


def _array(values: Any) -> Array:
    return None if values is None else np.atleast_1d(tables.as_array(values, "What a metric is given"))


class Mean:
    """The mean of all the values that it has been given since it was last reset."""

    def __init__(self, name: str = "mean", dtype: Any = None) -> None:
        self.name = name
        self.reset_state()

    def reset_state(self) -> None:
        self._counts: Array = None

    reset_states = reset_state

    def update_state(self, values: Any, sample_weight: Any = None) -> None:
        self._add(weighted(_array(values), True, _array(sample_weight)))

    def _add(self, counts: Array) -> None:
        self._counts = counts if self._counts is None else self._counts + counts

    def result(self) -> Array:
        return constant(0.0 if self._counts is None else self._value_from(self._counts))

    def _value_from(self, counts: Array) -> float:
        return mean_from(counts)

    def __call__(self, *args: Any, **kwargs: Any) -> Array:
        self.update_state(*args, **kwargs)
        return self.result()


class _OfPredictions(Mean):
    def __init__(self, ours: CountedMetric | BinnedAUC) -> None:
        super().__init__(ours.name)
        self.ours = ours

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        self._add(self.ours.counts(_array(y_true), _array(y_pred), _array(sample_weight)))

    def _value_from(self, counts: Array) -> float:
        return self.ours.value_from(counts)


class Accuracy(_OfPredictions):
    def __init__(self, name: str = "accuracy") -> None:
        super().__init__(CountedMetric("equal", name))


class BinaryAccuracy(_OfPredictions):
    def __init__(self, name: str = "binary_accuracy", *, threshold: float = 0.5) -> None:
        super().__init__(CountedMetric("binary_accuracy", name, _threshold(threshold)))


class CategoricalAccuracy(_OfPredictions):
    def __init__(self, name: str = "categorical_accuracy") -> None:
        super().__init__(CountedMetric("categorical_accuracy", name))


class SparseCategoricalAccuracy(_OfPredictions):
    def __init__(self, name: str = "sparse_categorical_accuracy") -> None:
        super().__init__(CountedMetric("sparse_categorical_accuracy", name))


class TopKCategoricalAccuracy(_OfPredictions):
    def __init__(self, k: int = 5, name: str = "top_k_categorical_accuracy") -> None:
        super().__init__(CountedMetric("top_k", name, whole_number("k", k)))


class SparseTopKCategoricalAccuracy(_OfPredictions):
    def __init__(self, k: int = 5, name: str = "sparse_top_k_categorical_accuracy") -> None:
        super().__init__(CountedMetric("sparse_top_k", name, whole_number("k", k)))


class MeanAbsoluteError(_OfPredictions):
    def __init__(self, name: str = "mean_absolute_error") -> None:
        super().__init__(CountedMetric("mae", name))


class MeanSquaredError(_OfPredictions):
    def __init__(self, name: str = "mean_squared_error") -> None:
        super().__init__(CountedMetric("mse", name))


class Precision(_OfPredictions):
    def __init__(self, thresholds: float = 0.5, *, name: str | None = None) -> None:
        super().__init__(CountedMetric("precision", name or unused_name(Precision), _threshold(thresholds)))


class Recall(_OfPredictions):
    def __init__(self, thresholds: float = 0.5, *, name: str | None = None) -> None:
        super().__init__(CountedMetric("recall", name or unused_name(Recall), _threshold(thresholds)))


class AUC(_OfPredictions):
    def __init__(
        self, num_thresholds: int = 200, *, name: str | None = None, from_logits: bool = False
    ) -> None:
        super().__init__(
            BinnedAUC(
                name or unused_name(AUC), whole_number("num_thresholds", num_thresholds, 2), from_logits
            )
        )


def _threshold(value: Any) -> float:
    return number("The threshold", value, low=-np.inf)


BY_NAME = {kind.__name__: kind for kind in _OfPredictions.__subclasses__()} | {"Mean": Mean}


def for_compile(metrics: Any) -> Any:
    """Ours in place of these. They keep no totals, as `fit` scores all of an epoch's outputs at once."""

    def ours(metric: Any) -> Any:
        if isinstance(metric, Mean) and not is_the_librarys(type(metric)):
            raise TypeError(
                f"compile would not use the methods of your {type(metric).__name__}. Give it a function of "
                "(y_true, y_pred) instead, which is called once on all the outputs of an epoch."
            )
        if type(metric) is Mean:
            raise TypeError("Mean averages the values that you give it, so it has no use in compile.")
        if isinstance(metric, LossFunction) and metric.__name__ in ALIASES:
            return metric.__name__
        return metric.ours if isinstance(metric, _OfPredictions) else metric

    return nested.mapped(ours, metrics)
