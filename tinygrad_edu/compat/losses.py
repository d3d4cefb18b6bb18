"""Keras's losses: ours, giving TensorFlow's tensors when they are called directly."""

from typing import Any

from tinygrad_edu import nn
from tinygrad_edu.autograd import Tensor
from tinygrad_edu.compat.tensors import eager, only_if_tracking
from tinygrad_edu.training.file_names import built_in


class Loss(nn.Loss):
    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        if type(y_pred) is Tensor:  # tg.draw is calling
            return super().__call__(y_true, y_pred, sample_weight)
        with only_if_tracking():
            return eager(super().__call__(y_true, y_pred, sample_weight))


@built_in
class MeanSquaredError(Loss, nn.MeanSquaredError):
    pass


@built_in
class MeanAbsoluteError(Loss, nn.MeanAbsoluteError):
    pass


@built_in
class BinaryCrossentropy(Loss, nn.BinaryCrossentropy):
    pass


@built_in
class CategoricalCrossentropy(Loss, nn.CategoricalCrossentropy):
    pass


@built_in
class SparseCategoricalCrossentropy(Loss, nn.SparseCategoricalCrossentropy):
    pass


BY_NAME = {kind.__name__: kind for kind in Loss.__subclasses__()}
