"""What a layer makes of a list or a dict: is `[a, b]` two inputs, or two rows of one input?

    The layer                         [a, b] is
    Add, Concatenate, Dot             two inputs
    any other built-in one            two rows; if they are tensors, they are stacked
    the user's own, built             whichever it was built on
    the user's own, not yet built     two inputs if they could not be stacked, or if a trial shows that

Once that is settled, the list is an `Inputs`, and nobody asks again. In `fit`, the number of targets often
settles it first; see `training/reading.py`.
"""

import warnings
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import scope, set_recording, switched
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.random import undisturbed
from tinygrad_edu.support.several import Inputs, NamedInputs

MOST_ON_TRIAL = 8  # a longer list of arrays of one shape is taken for rows


def holds_tensors(group: Any) -> bool:
    """Without reading every number, if it is a long list of rows."""
    if not isinstance(group, nested.CONTAINERS):
        return False
    parts = several.values_of(group)
    return any(issubclass(kind, Tensor) for kind in set(map(type, parts))) or any(
        map(holds_tensors, parts[:2])
    )


def shapes_of(x: Any) -> Any:
    """What `build` is given: a shape with None for the number of examples, or a list or dict of those."""
    return several.for_any_batch(nested.mapped(lambda part: getattr(part, "shape", None), x))


def as_several(layer: Any, group: Any) -> Any:
    """Each part as a tensor. A part may itself be a list of tensors, as a state `[h, c]` is, or None."""

    def converted(part: Any) -> Any:
        if holds_tensors(part):
            return as_several(layer, part)
        return None if part is None else layer._as_one_input(part)

    return several.marked(in_known_order(layer, group), converted)


def in_known_order(layer: Any, group: Any) -> Any:
    """A `call` may go through a dict's values, so those always come in the order that it was built on."""
    known = layer.input_shape
    is_reordered = isinstance(group, dict) and isinstance(known, dict) and known.keys() == group.keys()
    return {name: group[name] for name in known} if is_reordered else group


def as_rows(layer: Any, group: Any) -> Any:
    """For a layer that takes one input, a list of tensors is stacked, so that their gradients still flow."""
    if isinstance(group, Inputs | NamedInputs):
        raise TypeError(one_input_only(layer, len(group)))
    if not holds_tensors(group):
        return group
    rows = [as_rows(layer, row) for row in several.values_of(group)]
    if isinstance(group, dict) or len({np.shape(row) for row in rows}) > 1:
        raise ValueError(one_input_only(layer, len(group)))
    if np.ndim(rows[0]) == 2 and len(rows) > 1 and len(layer.input_shape or ()) != 3:
        warn(
            f"{one_input_only(layer, len(rows))} They have been stacked, as {len(rows)} examples. If you did "
            "mean that, say so with np.stack."
        )
    return np.stack(rows)


def one_input_only(layer: Any, count: int) -> str:
    return (
        f"{layer} takes one input, but was given {count}. Join them first, with nn.Concatenate() or "
        "nn.Add(), or call it on each in turn. If they come from a recurrent layer, leave out its "
        "return_state. For a model with several, see tg.Model(inputs, outputs)."
    )


def own_code_takes_several(layer: Any, group: Any, more: Any, options: Any) -> bool:
    """For a layer or model that the user has written, whose `call` may expect either."""
    if isinstance(group, Inputs | NamedInputs):
        return True
    if layer.input_shape is not None and not several.is_one_shape(layer.input_shape):
        return True
    has_tensors = holds_tensors(group)
    if len(group) > several.MOST_PARTS or not (has_tensors or several.could_be_several(group)):
        return False
    shapes = [several.shape_of(part) for part in several.values_of(group)]
    is_a_table = (
        isinstance(group, dict) and not has_tensors and all(len(shape or ()) == 1 for shape in shapes)
    )
    is_a_stack = not isinstance(group, dict) and len(set(shapes)) == 1
    if layer.input_shape is not None:
        return has_tensors and not (is_a_stack and len(shapes[0] or ()) + 1 == len(layer.input_shape))
    if is_a_stack and not 1 < len(group) <= MOST_ON_TRIAL:
        return False
    return not (is_a_table or is_a_stack) or _is_taken_apart(layer, group, more, options)


def _is_taken_apart(layer: Any, group: Any, more: Any, options: Any) -> bool:
    """Only the code can tell us. So a copy of the layer is given the parts, which refuse to be one array."""
    try:
        with (
            undisturbed(),
            set_recording(False),
            switched(scope, None),
            warnings.catch_warnings(action="ignore"),
        ):
            parts = several.marked(group, layer._as_one_input)
            outputs = nested.leaves(copy_of(layer)(parts, *more, **options))
    except (TypeError, AttributeError, NotImplementedError):  # it wanted an array
        return False
    except Exception:  # a fault of another kind, which the real call will show
        return True
    given = several.values_of(parts)
    is_passed_on = all(any(output is part for part in given) for output in outputs)
    has_their_rows = all(np.shape(output)[:1] in ((), given[0].shape[:1]) for output in outputs)
    return has_their_rows and not is_passed_on
