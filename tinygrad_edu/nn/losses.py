"""Losses: one number for how wrong the predictions are. Each is called as `loss(y_true, y_pred)`."""

from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd import labels
from tinygrad_edu.autograd.op import Function, Op
from tinygrad_edu.autograd.ops import activations, cross_entropy, traits
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.loss import Loss
from tinygrad_edu.nn.weighted import product_behind
from tinygrad_edu.support.arrays import Array, Shape, check_values
from tinygrad_edu.support.errors import look_up

EPSILON = 1e-7  # plain probabilities are kept this far from 0 and 1, as in Keras


class MeanSquaredError(Loss):
    """`mean((y_pred - y_true)²)`, for predicting a quantity. The textbook's cost is half of this.

    >>> nn.MeanSquaredError()([0, 0, 3], [[0], [0], [0]]).item()
    3.0
    """

    task = "regression"

    def call(self, y_true: Array, y_pred: Tensor) -> Tensor:
        losses: Tensor = np.square(y_pred - y_true)
        return losses


class MeanAbsoluteError(Loss):
    """`mean(|y_pred - y_true|)`, which outliers sway less than they do the squared error."""

    task = "regression"

    def call(self, y_true: Array, y_pred: Tensor) -> Tensor:
        losses: Tensor = abs(y_pred - y_true)
        return losses


class Crossentropy(Loss):
    """Minus the logarithm of the probability given to the truth, always computed from logits."""

    activation: ClassVar[str]
    _op: ClassVar[Op]
    _order_matters = True

    def __init__(self, from_logits: bool = False) -> None:
        self.from_logits = bool(from_logits)

    def call(self, y_true: Array, y_pred: Tensor) -> Tensor:
        return self._from_logits(y_true, y_pred, "none")

    def compute(self, targets: Array, outputs: Tensor, weights: Array = None) -> Tensor:
        if weights is None and type(self).call is Crossentropy.call:
            return self._from_logits(targets, outputs, "mean")  # one step, as the textbook draws it
        return super().compute(targets, outputs, weights)

    def _from_logits(self, targets: Array, outputs: Tensor, reduction: str) -> Tensor:
        logits = outputs if self.from_logits else self._logits(outputs)
        loss: Tensor = self._op(logits, targets, reduction=reduction)
        return loss

    def check_outputs(self, outputs: Tensor) -> None:
        super().check_outputs(outputs)
        if self.activation == "softmax":
            labels.check_several_classes(outputs.shape)
        if self.from_logits:
            labels.check_logits(outputs, "Remove that activation, or use from_logits=False")
        elif outputs._origin:
            labels.check_logits(outputs._origin.logits, "Remove one of the two activations")
        elif outputs._node.op in traits.WEIGHTED_SUMS or outputs._node.op is activations.relu:
            raise self._not_probabilities(f"come straight from {outputs._node.op.name}")
        elif outputs.ndim == 2 and product_behind(outputs._node):
            raise self._not_probabilities("come straight from a dense layer")

    def _not_probabilities(self, evidence: str) -> ValueError:
        return ValueError(
            f"{type(self).__name__} expects probabilities, but the outputs {evidence}. End the model "
            f"with no activation and pass from_logits=True, or end it with a {self.activation}."
        )

    def _logits(self, p: Tensor) -> Tensor:
        """The scores that gave these probabilities: remembered if possible, or else worked out."""
        if (
            p._origin
            and p._origin.activation == self.activation
            and p._origin.logits._node.written < p._node.time
        ):
            z: Tensor = p._origin.logits if p.requires_grad else p._origin.logits.detach()
            return z if z.shape == p.shape else z.reshape(p.shape)
        check_values(self._check_probabilities, p.data)
        clipped: Array = np.clip(p, EPSILON, 1 - EPSILON)
        logits: Tensor = np.log(clipped if self.activation == "softmax" else clipped / (1 - clipped))
        return logits

    def _check_probabilities(self, p: Array) -> None:
        low, high = float(p.min()), float(p.max())
        if low < -1e-5 or high > 1 + 1e-5:
            raise self._not_probabilities(f"range from {low:.3g} to {high:.3g}")
        if self.activation == "softmax" and np.abs(p.sum(-1) - 1).max() > 0.02:
            raise self._not_probabilities("have rows that do not add up to 1")


class BinaryCrossentropy(Crossentropy):
    """For yes-or-no targets: one output, or one for each label that an example may have.

    >>> nn.BinaryCrossentropy()([0], tg.sigmoid(tg.Tensor([40]))).item()
    40.0
    """

    task, activation, _op = "binary", "sigmoid", cross_entropy.sigmoid_cross_entropy

    def _targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        targets = super()._targets(y, shape, dtype)
        labels.check_binary(targets)
        return targets


class SparseCategoricalCrossentropy(Crossentropy):
    """For one class of many, with targets that are class numbers: 0, 1, 2, ...

    >>> nn.SparseCategoricalCrossentropy(from_logits=True)([1], [[800, 0]]).item()
    800.0
    """

    task, activation, _op = "categorical", "softmax", cross_entropy.softmax_cross_entropy
    _takes_class_numbers = True

    def _targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        return labels.class_numbers(y, shape)


class CategoricalCrossentropy(Crossentropy):
    """For one class of many, with targets that are one-hot rows or rows of probabilities."""

    task, activation, _op = "categorical", "softmax", cross_entropy.soft_cross_entropy

    def _targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        targets = labels.with_dtype(labels.shaped_like(y, shape), dtype)
        labels.check_probability_rows(targets)
        return targets


class FunctionLoss(Loss):
    """A user's function of `(y_true, y_pred)` that gives each example's loss, or their mean."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def call(self, y_true: Array, y_pred: Tensor) -> Tensor:
        losses: Tensor = self.function(y_true, y_pred)
        return losses


BY_NAME: dict[str, type[Loss]] = {
    "mse": MeanSquaredError,
    "mean_squared_error": MeanSquaredError,
    "mae": MeanAbsoluteError,
    "mean_absolute_error": MeanAbsoluteError,
    "binary_crossentropy": BinaryCrossentropy,
    "sparse_categorical_crossentropy": SparseCategoricalCrossentropy,
    "categorical_crossentropy": CategoricalCrossentropy,
}


def get(loss: Loss | Function | str) -> Loss:
    """A loss from its Keras name, or from any function of `(y_true, y_pred)`."""
    if isinstance(loss, type):
        raise TypeError(f"Create the loss with parentheses: {loss.__name__}().")
    if isinstance(loss, Loss):
        return loss
    return FunctionLoss(loss) if callable(loss) else look_up("loss", loss, BY_NAME)()
