"""Checks that what a loss is given means what the loss assumes."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.ops import activations
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.support.arrays import Array, Shape, as_floats, check_values, is_array
from tinygrad_edu.support.errors import warn


def operand(x: Any) -> Array:
    """A tensor or a float array as it is; anything else as a float array."""
    return x if is_array(x) and x.dtype.kind == "f" else as_floats(x)


def with_dtype(x: Array, dtype: DTypeLike) -> Array:
    return x if x.dtype == dtype else x.astype(dtype)


def check_logits(scores: Array, cure: str) -> None:
    """Logits must be free to take any value, so nothing may have squashed them."""
    if not isinstance(scores, Tensor):
        return
    if scores._origin:
        raise ValueError(
            f"This loss expects logits, but got the output of a {scores._origin.activation}. "
            f"The loss would squash it a second time, and learning would stall. {cure}."
        )
    if scores._node.op is activations.relu:
        warn(
            "The logits come straight from a ReLU, so they cannot be negative, and one that reaches "
            "0 stops learning. Give the output layer no activation."
        )


def check_several_classes(shape: Shape) -> None:
    if not shape or shape[-1] < 2:
        raise ValueError(
            f"A categorical loss needs one output for each class, but the outputs have shape {shape}. "
            "A softmax over one unit is always 1, so nothing could be learnt. Use one unit for each "
            "class, or one unit with the binary (sigmoid) cross-entropy."
        )
    if 0 in shape:
        raise ValueError(f"There are no examples to compute a loss on: the shape is {shape}.")


def class_numbers(labels: Array, scores_shape: Shape) -> Array:
    """The labels as integers, one for each row of scores."""
    labels, rows, classes = plain(labels), scores_shape[:-1], scores_shape[-1]
    if labels.shape not in (rows, (*rows, 1)):
        hint = " For one-hot rows, use CategoricalCrossentropy." * (labels.shape == scores_shape)
        raise ValueError(
            f"Scores of shape {scores_shape} need one class number for each row, shape {rows}, "
            f"but the labels have shape {labels.shape}.{hint}{_about_steps(labels.shape, scores_shape)}"
        )
    labels = labels if labels.shape == rows else labels.reshape(rows)
    check_values(_check_class_numbers, labels, classes)
    return with_dtype(labels, np.intp)


def _check_class_numbers(values: Array, classes: int) -> None:
    wrong = (values < 0) | (values >= classes)
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)  # true of NaN too
    if np.count_nonzero(wrong):
        raise ValueError(
            f"{_first(wrong, values, 'Label')} is not a class number: with {classes} outputs, labels "
            f"are whole numbers from 0 to {classes - 1}. Number the classes from 0, and give the "
            "last layer one unit for each."
        )


def check_probability_rows(targets: Array) -> None:
    check_values(_check_probability_rows, plain(targets))


def _check_probability_rows(targets: Array) -> None:
    totals = targets.sum(-1)
    if (targets < 0).any():
        raise ValueError(f"{_first(targets < 0, targets, 'Target')} is negative. Use probabilities.")
    if not (valid := np.abs(totals - 1) < 0.02).all():  # room for thirds typed as 0.33
        raise ValueError(
            f"{_first(~valid, totals, 'A total of')} is not 1, but each row of targets must be one-hot "
            "or probabilities. If an example can have several labels, use the binary cross-entropy."
        )


def check_binary(targets: Array) -> None:
    check_values(_check_binary, plain(targets))


def _check_binary(targets: Array) -> None:
    if not (valid := (targets >= 0) & (targets <= 1)).all():
        raise ValueError(
            f"{_first(~valid, targets, 'Target')} is outside 0 to 1. Write no as 0 and yes as 1 "
            "(for labels of -1 and 1, `y > 0`); for more than two classes, use a categorical loss."
        )


def shaped_like(targets: Array, shape: Shape) -> Array:
    """Targets in the predictions' shape. `(m,)` and `(m, 1)` match; nothing ever broadcasts."""
    if targets.shape == shape:
        return targets
    if (*targets.shape, 1) == shape or targets.shape == (*shape, 1):
        return targets.reshape(shape)
    raise ValueError(
        f"The targets have shape {targets.shape}, but the predictions have shape {shape}. They must "
        "match: give the last layer one unit for each column of the targets, or, if the targets are "
        f"class numbers, use SparseCategoricalCrossentropy.{_about_steps(targets.shape, shape)}"
    )


def _about_steps(targets: Shape, outputs: Shape) -> str:
    if len(outputs) < 3 or len(targets) > 2 or targets[1:2] == outputs[1:2]:
        return ""
    return (
        " Here the model seems to give a result for each step or pixel, and not one for each example. Leave "
        "return_sequences out of the last recurrent layer, or put nn.Flatten() or a global pooling layer "
        "before the last one."
    )


def _first(wrong: Array, values: Array, what: str) -> str:
    place = np.unravel_index(int(wrong.argmax()), wrong.shape)
    return f"{what} {float(values[place]):g}" + (f" in row {place[0]}" if place else "")
