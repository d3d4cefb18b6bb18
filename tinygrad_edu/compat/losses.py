"""Keras's losses: ours, giving TensorFlow's tensors when they are called directly."""

from typing import Any

from tinygrad_edu import nn
from tinygrad_edu.autograd import Tensor
from tinygrad_edu.compat.tensors import eager, only_if_tracking
from tinygrad_edu.nn import losses


class Loss(losses.Loss):
    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        if type(y_pred) is Tensor:  # tg.draw is calling
            return super().__call__(y_true, y_pred, sample_weight)
        with only_if_tracking():
            return eager(super().__call__(y_true, y_pred, sample_weight))


class MeanSquaredError(Loss, nn.MeanSquaredError):
    stands_for = nn.MeanSquaredError


class MeanAbsoluteError(Loss, nn.MeanAbsoluteError):
    stands_for = nn.MeanAbsoluteError


class BinaryCrossentropy(Loss, nn.BinaryCrossentropy):
    stands_for = nn.BinaryCrossentropy


class CategoricalCrossentropy(Loss, nn.CategoricalCrossentropy):
    stands_for = nn.CategoricalCrossentropy


class SparseCategoricalCrossentropy(Loss, nn.SparseCategoricalCrossentropy):
    stands_for = nn.SparseCategoricalCrossentropy


BY_NAME = {kind.__name__: kind for kind in Loss.__subclasses__()}
