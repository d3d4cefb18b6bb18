"""Classes by name. A loss needs numbers, so a model numbers the names in sorted order, and keeps them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.labels import as_labels, classes_in, is_text, positions_of_labels
from tinygrad_edu.evaluation.predictions import classifies
from tinygrad_edu.nn import SparseCategoricalCrossentropy
from tinygrad_edu.support import several, tables
from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.text import counted


def found_in(model: Any, y: Any) -> list[Any] | None:
    """The classes of a classifier's labels, unless they are numbers."""
    y = several.only_value(y)
    if (
        y is None
        or not classifies(model)
        or isinstance(y, dict)
        or (several.could_be_several(y) and _all_numbers(y))
    ):
        return None
    labels = tables.as_array(y, "y")
    if labels.dtype == bool and labels.size == len(labels):
        return [False, True]
    return classes_in(as_labels(y, "y")).tolist() if is_text(labels) else None


def _all_numbers(parts: Any) -> bool:
    return not any(is_text(tables.as_array(part, "y")) for part in parts)


def read_targets(model: Any, y: Any) -> tuple[Array, bool]:
    """`y` as numbers, and whether it held names."""
    if not is_text(tables.as_array(y, "y")):
        return tables.as_numbers(y, "y"), False
    labels = as_labels(y, "y")
    if not classifies(model):
        raise ValueError(
            f"y holds text, such as {labels.flat[0].item()!r:.40}, but the model's loss is not known to "
            "classify. If these are classes, compile it with nn.SparseCategoricalCrossentropy"
            "(from_logits=True), and give the last layer a unit for each. If they are quantities, convert "
            "them with pd.to_numeric. For a loss of your own, number the classes with np.unique(y, "
            "return_inverse=True)."
        )
    if not model._class_names or not isinstance(model._class_names[0], str):
        raise ValueError(
            f"y holds text, such as {labels.flat[0].item()!r:.40}, but the model has not been trained on "
            "classes with names, so it does not know which output is which. Give it class numbers instead."
        )
    return positions_of_labels(labels, np.array(model._class_names)), True


def as_the_loss_takes_them(model: Any, numbers: Array, outputs: Shape) -> Array:
    """Class numbers as they are, or as one-hot rows."""
    names, units = model._class_names, outputs[-1] if len(outputs) > 1 else 1
    if len(names) > max(units, 2) or (units == 1 and model.loss.task != "binary"):
        raise ValueError(
            f"y has {len(names):,} classes, {_some(names)}, but the model has {counted(units, 'output')}. "
            f"Give it one for each class: end it with nn.Dense({len(names)}), and use "
            "nn.SparseCategoricalCrossentropy(from_logits=True). If one of these is no class, but comes from "
            "a title, a header or a total in the file, drop its rows."
        )
    if numbers.size == math.prod(outputs) or isinstance(model.loss, SparseCategoricalCrossentropy):
        return numbers
    return numbers[..., None] == np.arange(units)


def check_every_output_has_a_class(names: Sequence[Any], outputs: Shape) -> None:
    if len(names) < 2:
        warn(
            f"Every label in y is {names[0]!r:.40}, so there is nothing to tell apart. If the rows are "
            "sorted by class, shuffle them before you take a part of them."
        )
    elif len(outputs) > 1 and len(names) < outputs[-1]:
        warn(
            f"The model has {outputs[-1]} outputs, but y has only {len(names)} classes, {_some(names)}. The "
            f"other outputs will stand for nothing. End the model with nn.Dense({len(names)}); or, if a "
            "class is missing from these rows, split them with stratify=True."
        )


def _some(names: Sequence[Any]) -> str:
    return ", ".join(f"{name!r:.30}" for name in names[:6]) + ", …" * (len(names) > 6)
