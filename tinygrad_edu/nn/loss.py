"""What every loss does round its formula: check the targets, weight the examples, take the mean."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd import labels
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.ops import activations
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.nn.several_inputs import holds_tensors
from tinygrad_edu.support.arrays import Array, Shape, check_values, peek
from tinygrad_edu.support.devices import beside, on_host
from tinygrad_edu.support.tables import as_numbers
from tinygrad_edu.support.weights import check_weights


class Loss(Settings):
    """The base of the losses. To write your own, subclass it and define `call`.

    The Huber loss is the squared error for small mistakes, and grows in a straight line for large ones:

    >>> class Huber(nn.Loss):
    ...     def call(self, y_true, y_pred):
    ...         error = abs(y_pred - y_true)
    ...         return np.where(error < 1, error**2 / 2, error - 0.5)
    >>> Huber()([0, 0], [1, 4]).item()
    2.0

    Set the class attribute `task` to `"regression"`, `"binary"` or `"categorical"` to tell the metrics and
    the evaluation tools what the outputs mean. For a loss that classifies, also set `from_logits`: to True
    if the outputs are raw scores, and to False if they are probabilities.
    """

    task: ClassVar[str | None] = None
    from_logits: bool | None = None
    _order_matters: ClassVar[bool] = False  # whether swapping its arguments is surely a mistake

    def __init__(self) -> None:
        pass  # there are no settings; without this, a `reduction=` would be swallowed in silence

    def call(self, y_true: Array, y_pred: Tensor) -> Tensor:
        """Each example's loss, computed from the tensor of predictions and the array of targets.

        Call the loss itself, `loss(y_true, y_pred)`, rather than this method: that checks the targets,
        gives them the predictions' shape where they have as many numbers, and takes the mean.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method call(self, y_true, y_pred).")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        """The mean loss. `sample_weight` has a number for each example, by which its loss is multiplied."""
        return self.compute(*self._checked(y_true, y_pred, sample_weight))

    def compute(self, targets: Array, outputs: Tensor, weights: Array = None) -> Tensor:
        # The mean of the examples' losses, each multiplied by its weight.
        losses = self.call(targets, outputs)
        if not isinstance(losses, Tensor):
            raise TypeError(
                "A loss function must compute its result from the tensor y_pred, or no gradient can flow "
                "back. Use NumPy's functions on y_pred itself, without .numpy() or .item(), and return that."
            )
        if weights is not None:
            if losses.shape[:1] != weights.shape:
                raise ValueError("To be weighted, a loss function must return a value for each example.")
            losses = losses * weights.reshape(-1, *[1] * (losses.ndim - 1))
        return losses.mean() if losses.ndim else losses

    def probabilities(self, outputs: Array) -> Array:
        """What a model's outputs mean as probabilities, for a loss whose task is to classify."""
        if not self.from_logits:
            return outputs
        return activations.sigmoid(outputs) if self.task == "binary" else activations.softmax(outputs)

    # Checks.

    def _checked(self, y_true: Any, y_pred: Any, sample_weight: Any) -> tuple[Array, Tensor, Array]:
        y_true, y_pred = _stacked(y_true), _stacked(y_pred)
        learns_targets = getattr(y_true, "requires_grad", False)
        if learns_targets and not getattr(y_pred, "requires_grad", False) and self._order_matters:
            raise ValueError(
                "The arguments look swapped. A loss takes the labels first: loss(y_true, y_pred)."
            )
        outputs = y_pred if isinstance(y_pred, Tensor) else Tensor(_numbers(y_pred, "y_pred"))
        y = y_true if learns_targets else _numbers(plain(y_true), "y_true")
        self.check_outputs(outputs)
        if sample_weight is not None:
            sample_weight = read_weights(sample_weight, len(outputs)).astype(outputs.dtype)
        targets = self._targets(y, outputs.shape, outputs.dtype)
        return beside(outputs._data, targets), outputs, beside(outputs._data, sample_weight)

    def check_outputs(self, outputs: Tensor) -> None:
        # Refuse outputs of a kind that this loss cannot make sense of.
        if outputs._origin and outputs._origin.activation == "softmax":
            labels.check_several_classes(outputs.shape)

    def _targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        """`y`, checked and in the form that `call` takes, for outputs of this shape and dtype."""
        if self.task in ("regression", "binary") or y.size == math.prod(shape):
            return labels.with_dtype(labels.shaped_like(y, shape), dtype)
        return y


def _stacked(rows: Any) -> Any:
    """A list of tensors as one, through which their gradients still flow."""
    return (
        np.stack(list(map(_stacked, rows)))
        if isinstance(rows, list | tuple) and holds_tensors(rows)
        else rows
    )


def _numbers(data: Any, name: str) -> Array:
    """The data as an array of finite numbers. One that is being traced is checked, and stays as it is."""
    if peek(data) is data:
        return as_numbers(np.atleast_1d(on_host(data)), name)
    check_values(_numbers, data, name)
    return data


def read_weights(sample_weight: Any, rows: int) -> Array:
    weights = _numbers(plain(sample_weight), "sample_weight").ravel()
    check_values(check_weights, weights, rows)
    return weights
