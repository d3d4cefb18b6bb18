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
    """The usual loss for predicting a quantity, such as a price: the mean of the squared errors.

    Squaring makes every error positive, and makes one large error cost more than several small ones. The
    model's last layer should have a unit for each quantity, and usually no activation. Pass the loss as
    `model.compile(loss=nn.MeanSquaredError())`, or by its name, `"mse"`. To compute it yourself, call it as
    `loss(y_true, y_pred)`, with the right answers first; `nn.Loss` says more about that.

    The cost in many textbooks is half of this, which has its minimum at the same weights.

    Formula:
        loss = mean((y_pred − y_true)²)      over all examples and outputs

    Shapes:
        `y_true` and `y_pred` have the same shape, such as `(m, outputs)` for `m` examples. `(m,)` and
        `(m, 1)` count as the same. The result is a tensor that holds one number.

    Example:
        The errors are 0, 0 and 3, so the loss is (0 + 0 + 9) / 3.

        >>> loss = nn.MeanSquaredError()
        >>> loss([10, 20, 30], [[10], [20], [33]]).item()
        3.0
    """

    task = "regression"

    def call(self, y_true: Array, y_pred: Tensor) -> Tensor:
        losses: Tensor = np.square(y_pred - y_true)
        return losses


class MeanAbsoluteError(Loss):
    """A loss for predicting a quantity: how far the predictions are from the truth, on average.

    An error twice as large costs twice as much, where `MeanSquaredError` would charge four times as much.
    So outliers, the few examples that lie far from the rest, sway it less. It is also easy to read, since it
    is in the targets' own units. Pass it as `model.compile(loss=nn.MeanAbsoluteError())`, or by its name,
    `"mae"`. To compute it yourself, call it as `loss(y_true, y_pred)`, with the right answers first;
    `nn.Loss` says more about that.

    Formula:
        loss = mean(|y_pred − y_true|)      over all examples and outputs

    Shapes:
        `y_true` and `y_pred` have the same shape, such as `(m, outputs)` for `m` examples. `(m,)` and
        `(m, 1)` count as the same. The result is a tensor that holds one number.

    Example:
        The predictions are out by 1, 0 and 5, so the loss is (1 + 0 + 5) / 3.

        >>> loss = nn.MeanAbsoluteError()
        >>> loss([10, 20, 30], [9, 20, 35]).item()
        2.0
    """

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
    """The loss for yes-or-no questions, which is also the loss of logistic regression.

    It is minus the logarithm of the probability that the model gave to the right answer. That is near 0 when
    the model is sure and right, 0.69 when it says fifty-fifty, and large when it is sure and wrong. Write no
    as 0 and yes as 1; a target in between is taken as a probability. The model needs one output, or one for
    each label if an example may have several, as a photo may show both a car and a bus.

    Pass it as `model.compile(loss=...)`, or call it as `loss(y_true, y_pred)`, as `nn.Loss` explains. It
    must agree with the model's last layer, in one of two ways:

    - End with `nn.Dense(1, "sigmoid")`, which gives a probability, and use `nn.BinaryCrossentropy()`, or its
      name, `"binary_crossentropy"`.
    - End with `nn.Dense(1)`, and use `nn.BinaryCrossentropy(from_logits=True)`. The output is then a logit:
      the raw score `z`, before any sigmoid. `model.predict_proba` gives the probability.

    The two are equally accurate, because the loss looks behind a sigmoid and works from `z`, even when the
    probability has been rounded to 0 or 1. Probabilities that come from elsewhere are kept at least 1e-7
    away from 0 and 1, so that the logarithm is finite.

    Formula:
        p = y_pred                 or sigmoid(y_pred), with from_logits
        loss = mean(−y_true · log(p) − (1 − y_true) · log(1 − p))

    Shapes:
        `y_true` and `y_pred` are both `(m, 1)` for `m` examples, and either may be `(m,)`. With several
        labels, both are `(m, labels)`. The result is a tensor that holds one number.

    Args:
        from_logits: Whether the predictions are logits, to which the loss applies the sigmoid itself.
            Default: `False`, which means that they are probabilities, from 0 to 1.

    Example:
        The right answers were given the probabilities 0.9 and 0.8, and −(log 0.9 + log 0.8) / 2 = 0.164.

        >>> loss = nn.BinaryCrossentropy()
        >>> round(loss([1, 0], [0.9, 0.2]).item(), 3)
        0.164

        The sigmoid of 40 is rounded to exactly 1, and yet the loss of this wrong answer is still right:

        >>> loss([0], tg.sigmoid(tg.Tensor([40]))).item()
        40.0
    """

    task, activation, _op = "binary", "sigmoid", cross_entropy.sigmoid_cross_entropy

    def _targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        targets = super()._targets(y, shape, dtype)
        labels.check_binary(targets)
        return targets


class SparseCategoricalCrossentropy(Crossentropy):
    """The loss for choosing one class of many, when the targets are class numbers: 0, 1, 2 and so on.

    The model gives a score for each class, called a logit, and the softmax turns the scores into
    probabilities that add up to 1. The loss is minus the logarithm of the probability given to the right
    class. That is near 0 when the model is sure and right, and large when it is sure and wrong. "Sparse"
    means only that each target is one number: if yours are rows such as `[0, 0, 1]`, use
    `CategoricalCrossentropy`. Lesson 6 explains the softmax and this loss.

    Pass it as `model.compile(loss=...)`, or call it as `loss(y_true, y_pred)`, as `nn.Loss` explains. It
    must agree with the model's last layer, which has a unit for each class. For ten classes, either:

    - End with `nn.Dense(10)`, and use `nn.SparseCategoricalCrossentropy(from_logits=True)`. Then
      `model.predict` gives logits, and `model.predict_proba` gives probabilities.
    - End with `nn.Dense(10, "softmax")`, and use `nn.SparseCategoricalCrossentropy()`, or its name,
      `"sparse_categorical_crossentropy"`.

    The two are equally accurate, because the loss looks behind a softmax and works from the logits.
    Probabilities that come from elsewhere are raised to at least 1e-7, so that the logarithm is finite.

    Formula:
        p = y_pred                 or softmax(y_pred), with from_logits
        loss = mean(−log(p[i, y_true[i]]))      over the examples i

    Shapes:
        `y_pred` is `(m, classes)` for `m` examples, and `y_true` is `(m,)` or `(m, 1)`, with whole numbers
        from 0 to `classes - 1`. For a class at each step of a sequence, they are `(m, steps, classes)` and
        `(m, steps)`. The result is a tensor that holds one number.

    Args:
        from_logits: Whether the predictions are logits, to which the loss applies the softmax itself.
            Default: `False`, which means that they are probabilities, and each row adds up to 1.

    Example:
        The right classes were given the probabilities 0.7 and 0.5, and −(log 0.7 + log 0.5) / 2 = 0.525.

        >>> loss = nn.SparseCategoricalCrossentropy()
        >>> round(loss([0, 2], [[0.7, 0.2, 0.1], [0.1, 0.4, 0.5]]).item(), 3)
        0.525

        Even a logit whose exponential is too large for a computer to hold gives the right loss:

        >>> nn.SparseCategoricalCrossentropy(from_logits=True)([1], [[800, 0]]).item()
        800.0
    """

    task, activation, _op = "categorical", "softmax", cross_entropy.softmax_cross_entropy
    _takes_class_numbers = True

    def _targets(self, y: Array, shape: Shape, dtype: DTypeLike) -> Array:
        return labels.class_numbers(y, shape)


class CategoricalCrossentropy(Crossentropy):
    """The loss for choosing one class of many, when each target is a row with a number for every class.

    Such a row is usually one-hot: 1 for the right class and 0 for the others, as in `[0, 0, 1]`. The loss is
    then minus the logarithm of the probability that the model gave to the right class, just what
    `SparseCategoricalCrossentropy` computes from the class number 2. A target may also be a row of
    probabilities, such as `[0.1, 0.1, 0.8]`, for when the right answer is itself uncertain.

    Pass it as `model.compile(loss=...)`, or call it as `loss(y_true, y_pred)`, as `nn.Loss` explains. It
    must agree with the model's last layer, which has a unit for each class. For ten classes, either:

    - End with `nn.Dense(10)`, and use `nn.CategoricalCrossentropy(from_logits=True)`. The outputs are then
      logits: raw scores, which the softmax turns into probabilities that add up to 1.
    - End with `nn.Dense(10, "softmax")`, and use `nn.CategoricalCrossentropy()`, or its name,
      `"categorical_crossentropy"`.

    The two are equally accurate, because the loss looks behind a softmax and works from the logits.
    Probabilities that come from elsewhere are raised to at least 1e-7, so that the logarithm is finite.

    Formula:
        p = y_pred                 or softmax(y_pred), with from_logits
        loss = mean(−Σ y_true[i, k] · log(p[i, k]))

        The sum is over the classes k, and the mean over the examples i.

    Shapes:
        `y_true` and `y_pred` are both `(m, classes)` for `m` examples, or `(m, steps, classes)` for a class
        at each step of a sequence. Each row of `y_true` must add up to 1. The result is a tensor that holds
        one number.

    Args:
        from_logits: Whether the predictions are logits, to which the loss applies the softmax itself.
            Default: `False`, which means that they are probabilities, and each row adds up to 1.

    Example:
        The right classes were given the probabilities 0.7 and 0.5, and −(log 0.7 + log 0.5) / 2 = 0.525.

        >>> loss = nn.CategoricalCrossentropy()
        >>> round(loss([[1, 0, 0], [0, 0, 1]], [[0.7, 0.2, 0.1], [0.1, 0.4, 0.5]]).item(), 3)
        0.525
    """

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
