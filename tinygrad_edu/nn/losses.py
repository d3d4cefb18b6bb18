"""Losses: one number for how wrong the predictions are. Each is called as `loss(y_true, y_pred)`."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd import labels
from tinygrad_edu.autograd.op import Function, Op, plain
from tinygrad_edu.autograd.ops import activations, cross_entropy
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.attributes import Settings
from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.tables import as_numbers

EPSILON = 1e-7  # plain probabilities are kept this far from 0 and 1, as in Keras


class Loss(Settings):
    """The base of the losses. Checking is apart from computing, so that `fit` checks only once."""

    task: ClassVar[str | None] = None  # "regression", "binary" or "categorical"

    def __init__(self) -> None:
        """There are no settings; without this, a `reduction=` would be swallowed in silence."""

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        swapped = getattr(y_true, "requires_grad", False) and not getattr(y_pred, "requires_grad", False)
        if swapped and isinstance(self, Crossentropy):
            raise ValueError(
                "The arguments look swapped. A loss takes the labels first: loss(y_true, y_pred)."
            )
        if not isinstance(y_pred, Tensor):
            y_pred = Tensor(as_numbers(np.atleast_1d(y_pred), "y_pred"))
        if not getattr(y_true, "requires_grad", False):
            y_true = as_numbers(np.atleast_1d(plain(y_true)), "y_true")
        self.check_outputs(y_pred)
        if sample_weight is not None:
            sample_weight = beside(y_pred.data, read_weights(sample_weight, len(y_pred)).astype(y_pred.dtype))
        targets = beside(y_pred.data, self.targets(y_true, y_pred.shape, y_pred.dtype))
        return self.compute(targets, y_pred, sample_weight)

    def check_outputs(self, outputs: Tensor) -> None:
        """Refuse outputs of a kind that this loss cannot make sense of."""
        if outputs._origin and outputs._origin.activation == "softmax":
            labels.check_several_classes(outputs.shape)

    def targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        """`y`, checked and in the form that `compute` takes, for outputs of this shape and dtype."""
        return labels.with_dtype(labels.shaped_like(y, shape), dtype)

    def compute(self, targets: Array, outputs: Tensor, weights: Array = None) -> Tensor:
        """The mean loss, each example's multiplied by its weight."""
        if weights is None:
            return self.measure(targets, outputs, "mean")
        losses = self.measure(targets, outputs, "none")
        if losses.shape[:1] != weights.shape:
            raise ValueError("To be weighted, a loss function must return a value for each example.")
        weighted: Tensor = losses * weights.reshape(-1, *[1] * (losses.ndim - 1))
        return weighted.mean()

    def measure(self, targets: Array, outputs: Tensor, reduction: str) -> Tensor:
        raise NotImplementedError


def read_weights(sample_weight: Any, rows: int) -> Array:
    weights = as_numbers(sample_weight, "sample_weight").ravel()
    if len(weights) != rows or weights.min() < 0:
        raise ValueError(
            f"sample_weight needs one number of at least 0 for each of the {rows} examples, but it "
            f"has {len(weights)}, and the least is {weights.min():g}."
        )
    return weights


class MeanSquaredError(Loss):
    """`mean((y_pred - y_true)²)`, for predicting a quantity. The textbook's cost is half of this.

    >>> nn.MeanSquaredError()([0, 0, 3], [[0], [0], [0]]).item()
    3.0
    """

    task = "regression"

    def measure(self, targets: Array, outputs: Tensor, reduction: str) -> Tensor:
        losses: Tensor = np.square(outputs - targets)
        return losses.mean() if reduction == "mean" else losses


class MeanAbsoluteError(Loss):
    """`mean(|y_pred - y_true|)`, which outliers sway less than they do the squared error."""

    task = "regression"

    def measure(self, targets: Array, outputs: Tensor, reduction: str) -> Tensor:
        losses: Tensor = abs(outputs - targets)
        return losses.mean() if reduction == "mean" else losses


class Crossentropy(Loss):
    """Minus the logarithm of the probability given to the truth, always computed from logits."""

    activation: ClassVar[str]
    op: ClassVar[Op]

    def __init__(self, from_logits: bool = False) -> None:
        self.from_logits = bool(from_logits)

    def check_outputs(self, outputs: Tensor) -> None:
        super().check_outputs(outputs)
        if self.activation == "softmax":
            labels.check_several_classes(outputs.shape)
        if self.from_logits:
            labels.check_logits(outputs, "Remove that activation, or use from_logits=False")
        elif outputs._origin:
            labels.check_logits(outputs._origin.logits, "Remove one of the two activations")
        elif outputs._node.op and outputs._node.op.name in ("dense", "conv", "matmul", "relu"):
            raise self._not_probabilities(f"come straight from {outputs._node.op.name}")

    def _not_probabilities(self, evidence: str) -> ValueError:
        return ValueError(
            f"{type(self).__name__} expects probabilities, but the outputs {evidence}. End the model "
            f"with no activation and pass from_logits=True, or end it with a {self.activation}."
        )

    def measure(self, targets: Array, outputs: Tensor, reduction: str) -> Tensor:
        logits = outputs if self.from_logits else self._logits(outputs)
        return logits.record(self.op, (logits, targets), {"reduction": reduction})

    def _logits(self, p: Tensor) -> Tensor:
        """The scores that gave these probabilities: remembered if possible, or else worked out."""
        if (
            p._origin
            and p._origin.activation == self.activation
            and p._origin.logits._node.written < p._node.time
        ):
            z = p._origin.logits if p.requires_grad else p._origin.logits.detach()
            return z if z.shape == p.shape else z.reshape(p.shape)
        low, high = float(p.data.min()), float(p.data.max())
        if low < -1e-5 or high > 1 + 1e-5:
            raise self._not_probabilities(f"range from {low:.3g} to {high:.3g}")
        if self.activation == "softmax" and np.abs(p.data.sum(-1) - 1).max() > 0.02:
            raise self._not_probabilities("have rows that do not add up to 1")
        clipped: Array = np.clip(p, EPSILON, 1 - EPSILON)
        logits: Tensor = np.log(clipped if self.activation == "softmax" else clipped / (1 - clipped))
        return logits

    def probabilities(self, outputs: Array) -> Array:
        """What the model's outputs mean as probabilities."""
        if not self.from_logits:
            return outputs
        if self.activation == "sigmoid":
            return activations.sigmoid(outputs)
        return activations.softmax(outputs, axis=-1)


class BinaryCrossentropy(Crossentropy):
    """For yes-or-no targets: one output, or one for each label that an example may have.

    >>> nn.BinaryCrossentropy()([0], tg.sigmoid(tg.Tensor([40]))).item()
    40.0
    """

    task, activation, op = "binary", "sigmoid", cross_entropy.sigmoid_cross_entropy

    def targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        targets = super().targets(y, shape, dtype)
        labels.check_binary(targets)
        return targets


class SparseCategoricalCrossentropy(Crossentropy):
    """For one class of many, with targets that are class numbers: 0, 1, 2, ...

    >>> nn.SparseCategoricalCrossentropy(from_logits=True)([1], [[800, 0]]).item()
    800.0
    """

    task, activation, op = "categorical", "softmax", cross_entropy.softmax_cross_entropy

    def targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        return labels.class_numbers(y, shape)


class CategoricalCrossentropy(Crossentropy):
    """For one class of many, with targets that are one-hot rows or rows of probabilities."""

    task, activation, op = "categorical", "softmax", cross_entropy.soft_cross_entropy

    def targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        targets = super().targets(y, shape, dtype)
        labels.check_probability_rows(targets)
        return targets


class FunctionLoss(Loss):
    """A user's function of `(y_true, y_pred)` that gives each example's loss, or their mean."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        return super().targets(y, shape, dtype) if y.size == np.prod(shape) else y

    def measure(self, targets: Array, outputs: Tensor, reduction: str) -> Tensor:
        losses = self.function(targets, outputs)
        if not isinstance(losses, Tensor):
            raise TypeError("A loss function must compute its result from the tensor y_pred.")
        return losses.mean() if reduction == "mean" and losses.ndim else losses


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
