"""From what `fit` is given to a set of examples: one array or several, for the inputs and the targets."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.nn.inputs import one_input_only
from tinygrad_edu.nn.loss import read_weights
from tinygrad_edu.support import nested, several, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.several import Several
from tinygrad_edu.training import class_names
from tinygrad_edu.training.examples import (
    Batch,
    read_several,
)
from tinygrad_edu.training.own_step import has_own_step

PROBE_ROWS, PROBE_VALUES = 32, 2**15  # the most that is run through a model to check it


def read(model: Any, x: Any, y: Any, sample_weight: Any = None) -> Batch:
    X = model._read_inputs(marked_if_several(model, x, y))
    if y is None:
        if sample_weight is not None:
            raise ValueError("sample_weight reaches train_step after the targets, so give fit y as well.")
    elif _has_several_targets(model, X, y := several.unwrapped(y)):
        y = read_several(y, "y")
        tables.check_same_length(X, y)
        if isinstance(sample_weight, dict) or several.could_be_several(sample_weight):
            return Batch(
                X, y, Several(several.marked(sample_weight, lambda each: read_weights(each, len(X))))
            )
    else:
        y, had_names = class_names.read_targets(model, several.only_value(y))
        tables.check_same_length(X, y)
        if had_names:
            y = class_names.as_the_loss_takes_them(model, y, (len(X), *probe_of(model, X).shape[1:]))
    return Batch(X, y, None if sample_weight is None else read_weights(sample_weight, len(X)))


def marked_if_several(model: Any, x: Any, y: Any) -> Any:
    """The number of targets tells a list of inputs from a list of rows."""
    if model._wiring or not (
        isinstance(x, list | tuple) and several.could_be_several(x) and hasattr(y, "__len__")
    ):
        return x
    targets = several.values_of(y)[0] if several.could_be_several(y) and len(y) != len(x) else y
    if len(x) == len(y) or {len(part) for part in x} != {len(targets)}:
        return x
    if model._takes_several(marked := several.marked(x)):
        return marked
    if len(x) > 1:
        raise ValueError(one_input_only(model, len(x)))
    return x[0]


def _has_several_targets(model: Any, X: Any, y: Any) -> bool:
    if not isinstance(y, nested.CONTAINERS):
        return False
    is_dict = isinstance(y, dict)
    if has_own_step(model) and not model._output_names:
        return several.could_be_several(y) and (is_dict or len(y) != len(X))
    if is_dict or (len(y) <= several.MOST_PARTS and (len(y) != len(X) or several.could_be_several(y))):
        probe_of(model, X)  # a subclass shows how many outputs it has only by being called
    names = model._output_names
    return bool(names) and (is_dict or (len(y) <= len(names) and all(hasattr(part, "__len__") for part in y)))


def probe_of(model: Any, X: Array) -> Any:
    few = np.linspace(0, len(X) - 1, min(len(X), max(PROBE_VALUES // X[0].size, 2), PROBE_ROWS), dtype=int)
    if model._keeps_integers():  # an id that has no row in an Embedding should be found now
        places = [
            (find(each), each[0].size) for each in several.arrays_in(X) for find in (np.argmin, np.argmax)
        ]
        few = np.union1d(few, [place // size for place, size in places])
    with set_recording(True):
        return model(model._as_tensor(X[few]), training=False)
