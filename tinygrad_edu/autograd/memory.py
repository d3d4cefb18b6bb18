"""Who owns which array, and for how long.

The graph must be safe from changes to your arrays, so it copies them. It must also let go of its
large arrays after `backward()`, or a list of losses would keep every batch alive. What remains
is a skeleton with the hand-sized values, which is enough to draw a worked example.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.op import Recorder
from tinygrad_edu.support.arrays import Array, is_array

HAND_SIZED = 64  # elements
FREED = object()  # stands in for a large option; for a large value, None does


@functools.cache
def keep_freed_memory() -> None:
    """Spare each training step thousands of page faults, which can double its time.

    Linux's allocator hands freed memory straight back to the system, until it has seen a block this large go.
    """
    np.empty(30_000_000, np.uint8)


def snapshot(option: Any) -> Any:
    """A copy of an option or index that later changes to the original cannot reach."""
    kind = type(option)
    if kind is str or kind is int:
        return option
    if kind is tuple or kind is list:
        return kind(map(snapshot, option))
    if isinstance(option, Recorder):
        raise TypeError(
            "A tensor was passed by keyword or as a setting, where no gradient can reach it. "
            "Pass an op's inputs by position, or use tensor.numpy() if it is a constant."
        )
    return option.copy() if is_array(option) else option


def owned(y: Array, inputs: Sequence[Array]) -> Array:
    """An op's result as an array that shares no memory, so that a write changes one tensor only."""
    if type(y) is not np.ndarray and not is_array(y):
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
            if parent is None:
                continue
            if parent.op is None:  # it may be updated in place, and a picture must show the value used
                if parent not in leaf_values:
                    leaf_values[parent] = node.inputs[i].copy() if node.inputs[i].size <= HAND_SIZED else None
                node.inputs[i] = leaf_values[parent]
            elif not parent.needs_grad:
                nodes.append(parent)
                node.inputs[i] = node.inputs[i] if node.inputs[i].size <= HAND_SIZED else None
            elif parent.value is None:  # it is older, so it has just been dropped
                node.inputs[i] = None
        if node.options:
            node.options = {name: FREED if _is_large(x) else x for name, x in node.options.items()}


def _is_large(value: Any) -> bool:
    if type(value) is tuple:  # an index, which may hold arrays
        return any(map(_is_large, value))
    return is_array(value) and value.size > HAND_SIZED
