"""From what `fit` is given to a set of examples: one array or several, for the inputs and the targets."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.nn.loss import read_weights
from tinygrad_edu.nn.several_inputs import one_input_only
from tinygrad_edu.support import several, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.several import Several
from tinygrad_edu.training import class_names
from tinygrad_edu.training.checks import check_compiled
from tinygrad_edu.training.examples import (
    Batch,
    read_several,
)
from tinygrad_edu.training.own_step import has_own_step
from tinygrad_edu.training.wiring_inputs import columns_by_name

PROBE_ROWS, PROBE_VALUES = 32, 2**15  # the most that is run through a model to check it


def read(model: Any, x: Any, y: Any, sample_weight: Any = None) -> Batch:
    X = model._read_inputs(marked_if_several(model, x, y))
    if y is None and sample_weight is not None:
        raise ValueError("sample_weight reaches train_step after the targets, so give fit y as well.")
    if y is not None:
        y = _read_targets(model, X, several.unwrapped(y))
    if isinstance(y, Several) and (
        isinstance(sample_weight, dict) or several.could_be_several(sample_weight)
    ):
        return Batch(
            X, y, several.each(lambda weights: read_weights(weights, len(X)), Several(sample_weight))
        )
    return Batch(X, y, None if sample_weight is None else read_weights(sample_weight, len(X)))


def read_batch(model: Any, data: Any) -> tuple[Array, Array, Array]:
    """What `train_step` was given, as the inputs, the targets, and the weights or None."""
    check_compiled(model)
    if not isinstance(data, tuple | list) or len(data) not in (2, 3):
        raise TypeError(
            "train_step takes one tuple, (X, y) or (X, y, weights), as in model.train_step((X, y)). "
            "If fit called it, give fit the targets y."
        )
    if model._choices and (model._choices.are_for_several or several.could_be_several(data[1])):
        probe_of(model, model._read_inputs(data[0]))  # which fit would have done
    return data[0], data[1], data[2] if len(data) == 3 else None


def marked_if_several(model: Any, x: Any, y: Any) -> Any:
    """The number of targets tells a list of inputs from a list of rows."""
    is_in_doubt = isinstance(x, list | tuple) and several.could_be_several(x) and not model._wiring
    if not (is_in_doubt and hasattr(y, "__len__")):
        return x
    targets = several.values_of(y)[0] if several.could_be_several(y) and len(y) != len(x) else y
    if len(x) == len(y) or {len(part) for part in x} != {len(targets)}:
        return x
    if model._takes_several(marked := several.marked(x)):
        return marked
    if len(x) > 1:
        raise ValueError(one_input_only(model, len(x)))
    return x[0]


def _read_targets(model: Any, X: Any, y: Any) -> Any:
    if _may_be_for_several_outputs(y, len(X)):
        if not has_own_step(model) or (model._choices and model._choices.are_for_several):
            probe_of(model, X)  # a subclass shows how many outputs it has only by being called
        is_for_own_step = has_own_step(model) and several.could_be_several(y) and len(y) != len(X)
        if model._output_names or is_for_own_step:
            y = read_several(y, "y")
            tables.check_same_length(X, y)
            return y
    if (
        model._output_names
        and isinstance(columns := columns_by_name(y), dict)
        and columns.keys() & set(model._output_names)
    ):
        return _read_targets(
            model, X, {name: columns[name] for name in model._output_names if name in columns}
        )
    y, had_names = class_names.read_targets(model, several.only_value(y))
    tables.check_same_length(X, y)
    if had_names:
        return class_names.as_the_loss_takes_them(model, y, (len(X), *probe_of(model, X).shape[1:]))
    return y


def _may_be_for_several_outputs(y: Any, examples: int) -> bool:
    """Whether it is a dict, or a short list of things that each have a row for every example."""
    if not isinstance(y, list | tuple):
        return isinstance(y, dict)
    has_rows = (several.shape_of(part) for part in y)
    return (
        0 < len(y) <= several.MOST_PARTS and all(has_rows) and (len(y) != examples or len(y[0]) == examples)
    )


def probe_of(model: Any, X: Array) -> Any:
    few = np.linspace(0, len(X) - 1, min(len(X), max(PROBE_VALUES // X[0].size, 2), PROBE_ROWS), dtype=int)
    if model._keeps_integers():  # an id that has no row in an Embedding should be found now
        extremes = [
            find(ids) // ids[0].size for ids in several.arrays_in(X) for find in (np.argmin, np.argmax)
        ]
        few = np.union1d(few, extremes)
    with set_recording(True):
        outputs = model(model._as_tensor(X[few]), training=False)
    model._match_losses_to(outputs)
    return outputs
