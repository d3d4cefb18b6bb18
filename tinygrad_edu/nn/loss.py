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
    """The base of the losses, which you subclass to write a loss of your own.

    A loss is one number that says how wrong a model's predictions are, and training changes the weights so
    as to lower it. It compares the predictions, `y_pred`, with the right answers, `y_true`, which are called
    the targets. Pass a loss to `model.compile(loss=...)`, and `fit` will use it.

    You can also call any loss yourself, as `loss(y_true, y_pred)`, with the targets first. That gives the
    mean of the examples' losses, as a tensor: use `.item()` to read it, or `.backward()` to find its
    gradients. To make some examples count for more, add `sample_weight=`, with a number of at least 0 for
    each example. Each example's loss is multiplied by its number before the mean is taken.

    To write your own, subclass `Loss` and define `call`, which computes each example's loss. Checking the
    targets, weighting the examples and taking the mean are done for you, and so is the gradient.

    Shapes:
        `y_true` and `y_pred` each have a row for each of the `m` examples, and `sample_weight` is `(m,)`.
        `call` returns `(m,)` or `(m, outputs)`, and the loss itself a tensor that holds one number.

    Attributes:
        task: What the model's outputs mean, which the metrics and the evaluation tools need to know. Set it
            in your class to `"regression"` for quantities, `"binary"` for yes-or-no answers, or
            `"categorical"` for one class of many. It is `None` if you do not say.
        from_logits: For a loss that classifies, set this too: to `True` if the outputs are logits, which are
            raw scores that can be any number, and to `False` if they are probabilities.

    Example:
        The Huber loss is half the squared error for small mistakes, and grows in a straight line for large
        ones. Here the errors are 1 and 4, so the two losses are 0.5 and 3.5.

        >>> class Huber(nn.Loss):
        ...     task = "regression"
        ...     def call(self, y_true, y_pred):
        ...         error = abs(y_pred - y_true)
        ...         return np.where(error < 1, error**2 / 2, error - 0.5)
        >>> Huber()([0, 0], [1, 4]).item()
        2.0
        >>> Huber()([0, 0], [1, 4], sample_weight=[3, 1]).item()  # (3 · 0.5 + 3.5) / 2
        2.5
        >>> model = tg.Sequential([nn.Dense(1)])
        >>> model.compile("adam", Huber())
    """

    task: ClassVar[str | None] = None
    from_logits: bool | None = None
    _order_matters: ClassVar[bool] = False  # whether swapping its arguments is surely a mistake

    def __init__(self) -> None:
        pass  # there are no settings; without this, a `reduction=` would be swallowed in silence

    def call(self, y_true: Array, y_pred: Tensor) -> Tensor:
        """Compute each example's loss: this is the method that you define in a loss of your own.

        Write it with arithmetic and NumPy's functions on `y_pred` itself. Do not use `.numpy()` or
        `.item()`, since no gradient can flow back through those.

        To use a loss, call the loss itself, `loss(y_true, y_pred)`, rather than this method. That checks the
        targets, gives them the predictions' shape where one is `(m,)` and the other `(m, 1)`, and takes the
        mean.

        Args:
            y_true: The right answers, as an array with a row for each example.
            y_pred: The model's outputs for the same examples, as a tensor.

        Returns:
            A tensor with a loss for each example, or a row of losses for each if there are several outputs.

        Example:
            >>> nn.MeanSquaredError().call(np.array([1.0, 2.0]), tg.Tensor([1.0, 5.0])).numpy().tolist()
            [0.0, 9.0]
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method call(self, y_true, y_pred).")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        """The mean loss. `sample_weight` has a number for each example, by which its loss is multiplied."""
        return self.compute(*self._checked(y_true, y_pred, sample_weight))

    def compute(self, targets: Array, outputs: Tensor, weights: Array = None) -> Tensor:
        """Take the mean of the losses that `call` gives, each multiplied by its example's weight.

        `fit` and `loss(y_true, y_pred)` both come here once they have checked the data. This method neither
        checks nor converts its arguments, so in your own code, call the loss itself.

        Args:
            targets: The right answers, as an array that is already in the form that `call` takes.
            outputs: The model's outputs, as a tensor.
            weights: An array of shape `(m,)` that says how much each of the `m` examples counts.
                Default: `None`, with which they all count alike.

        Returns:
            A tensor that holds one number.

        Raises:
            TypeError: If `call` did not return a tensor, so that there would be no gradient.
            ValueError: If there are weights, but `call` did not return a value for each example.

        Example:
            The squared errors are 0 and 9, and the second counts twice: (0 + 2 · 9) / 2.

            >>> targets, outputs = np.array([1.0, 2.0]), tg.Tensor([1.0, 5.0])
            >>> nn.MeanSquaredError().compute(targets, outputs, np.array([1.0, 2.0])).item()
            9.0
        """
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
        """Turn a model's outputs into probabilities, for a loss whose task is to classify.

        If the loss has `from_logits=True`, the outputs are raw scores. They go through a sigmoid if the task
        is `"binary"`, and otherwise through a softmax, which makes each row add up to 1. If not, they are
        probabilities already. `model.predict_proba` does this for you.

        Args:
            outputs: An array of the model's outputs, such as `model.predict(X)` gives.

        Returns:
            The probabilities, in the same shape as `outputs`.

        Example:
            >>> nn.BinaryCrossentropy(from_logits=True).probabilities(np.array([-2.0, 0.0, 2.0])).round(2)
            array([0.12, 0.5 , 0.88])
        """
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
        """Refuse outputs of a kind that this loss cannot make sense of.

        It is called for you before the loss is computed, to catch a last layer that does not suit the loss.
        Every loss refuses a softmax over a single unit, which is always 1. The cross-entropy losses also
        refuse outputs that were plainly made as probabilities when they expect raw scores, and the reverse.
        In a loss of your own, you can override it to add a check.

        Args:
            outputs: The model's outputs, as a tensor, which remembers the operation that made it.

        Raises:
            ValueError: If the outputs do not suit the loss. The message says what to change.

        Example:
            >>> loss, scores = nn.BinaryCrossentropy(from_logits=True), tg.Tensor([[2.0], [-1.0]])
            >>> loss.check_outputs(scores)  # all is well
            >>> loss.check_outputs(tg.sigmoid(scores))  # doctest: +ELLIPSIS
            Traceback (most recent call last):
            ValueError: This loss expects logits, but got the output of a sigmoid. ...
        """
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
