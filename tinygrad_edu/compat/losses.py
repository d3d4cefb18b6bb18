"""Keras's losses: ours, giving TensorFlow's tensors when they are called directly."""

from typing import Any

from tinygrad_edu import nn
from tinygrad_edu.autograd import Tensor
from tinygrad_edu.compat.tensors import as_tensor, eager, only_if_tracking
from tinygrad_edu.nn import losses
from tinygrad_edu.support import nested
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


BY_NAME: dict[str, Any] = {kind.__name__: kind for kind in Loss.__subclasses__()}


class LossFunction:
    """A loss as a function, which gives a value for each example, and not their mean."""

    def __init__(self, name: str) -> None:
        self.__name__, self.kind = name, BY_NAME[losses.BY_NAME[name].__name__]

    def __call__(self, y_true: Any, y_pred: Any, from_logits: bool = False) -> Any:
        values = self.by_element(y_true, y_pred, from_logits)
        return values if self.kind.task == "categorical" else values.mean(-1)

    def by_element(self, y_true: Any, y_pred: Any, from_logits: bool = False) -> Any:
        loss = self.kind(from_logits=True) if from_logits else self.kind()
        if type(y_pred) is Tensor:  # the library is calling, through a loss function of the user's
            return loss.call(*loss._checked(y_true, y_pred, None)[:2])
        with only_if_tracking():
            return eager(loss.call(*loss._checked(y_true, as_tensor(y_pred), None)[:2]))


FUNCTIONS = {name: LossFunction(name) for name in losses.BY_NAME}
FUNCTIONS |= {"MSE": FUNCTIONS["mse"], "MAE": FUNCTIONS["mae"]}


def for_compile(loss: Any) -> Any:
    """Each function as its class, which knows what the outputs mean."""
    return nested.mapped(lambda each: each.kind() if isinstance(each, LossFunction) else each, loss)
