"""Who owns which array, and for how long.

The graph must be safe from changes to your arrays, so it copies them. It must also let go of its
large arrays after `backward()`, or a list of losses would keep every batch alive. What remains
is a skeleton with the hand-sized values, which is enough to draw a worked example.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.op import Op, Recorder
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array, Shape, as_floats, is_array

HAND_SIZED = 64  # elements
NUMBERS = (float, int, np.floating, np.integer)  # an op gets these as they are, so that float32 stays float32


@dataclass(frozen=True)
class Freed:
    """Stands in for a large array among an op's options, such as an index. For a large value, None does."""

    shape: Shape
    dtype: np.dtype[Any]


def own_copy(x: Any, op: Op, position: int) -> Array:
    """Plain data for an op: copied, in case the caller changes it. Labels and masks keep their dtype."""
    is_label_or_mask = position not in op.rules and is_array(x) and x.dtype.kind in "biu"
    return x.copy() if is_label_or_mask else as_floats(x)


def snapshot(option: Any) -> Any:
    """A copy of an option or index that later changes to the original cannot reach."""
    if type(option) in (tuple, list):
        return nested.mapped(snapshot, option, nested.is_record)
    if isinstance(option, Recorder):
        raise TypeError(
            "A tensor was passed by keyword or as a setting, where no gradient can reach it. "
            "Pass an op's inputs by position, or use tensor.numpy() if it is a constant."
        )
    return option.copy() if is_array(option) else option


def owned(y: Array, inputs: Sequence[Array]) -> Array:
    """An op's result as an array that shares no memory, so that a write changes one tensor only."""
    if type(y) is not np.ndarray and (isinstance(y, np.generic) or not is_array(y)):
        return np.asarray(y)  # NumPy gives a scalar where we want an array with no axes
    is_view = y.base is not None
    for x in inputs:
        if y is x or (is_view and is_array(x) and np.may_share_memory(x, y)):
            return y.copy()
    return y


def release(path: Sequence[Node]) -> None:
    """Drop the large arrays of a path that backward() has finished with, and of all that fed it."""
    nodes, leaf_values = list(path), dict[Node, Array]()
    for node in nodes:
        if node.op is None or node.freed:
            continue
        node.freed = True
        if node.value.size > HAND_SIZED:
            node.value = None
        for i, parent in enumerate(node.parents):
            if parent is None or (parent.value is not None and parent.needs_grad):
                continue
            if parent.op is None:  # it may be updated in place, and a picture must show the value used
                if parent not in leaf_values:
                    leaf_values[parent] = node.inputs[i].copy() if node.inputs[i].size <= HAND_SIZED else None
                node.inputs[i] = leaf_values[parent]
            elif not parent.needs_grad:
                nodes.append(parent)
                node.inputs[i] = node.inputs[i] if node.inputs[i].size <= HAND_SIZED else None
            else:  # it is older, so it has just been dropped
                node.inputs[i] = None
        if node.options:
            node.options = {name: _freed_if_large(option) for name, option in node.options.items()}


def _freed_if_large(option: Any) -> Any:
    if type(option) in (tuple, list):  # an index, which may hold arrays
        return nested.mapped(_freed_if_large, option, nested.is_record)
    return Freed(option.shape, option.dtype) if is_array(option) and option.size > HAND_SIZED else option


def lacks_options(node: Node) -> bool:
    return any(isinstance(option, Freed) for option in nested.leaves(node.options))
