"""Who owns which array, and for how long.

The graph must be safe from changes to your arrays, so it copies them. It must also let go of its
large arrays after `backward()`, or a list of losses would keep every batch alive. What remains
is a skeleton with the hand-sized values, which is enough to draw a worked example.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.arrays import Array, is_array
from tinygrad_edu.autograd.graph import Node, ancestors
from tinygrad_edu.autograd.op import Recorder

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
    for x in inputs:
        if y is x or (y.base is not None and is_array(x) and np.may_share_memory(x, y)):
            return y.copy()
    return y


def release(root: Node) -> None:
    """Drop the large arrays behind a result that backward() has finished with."""
    for node in ancestors(root, lambda node: not node.freed):
        if node.op is None:
            continue
        node.freed = True
        node.value = _if_small(node.value)
        node.inputs = [
            # A leaf may be updated in place, and the picture must show the value that was used.
            x if parent is None else _if_small(x, copy=parent.op is None)
            for x, parent in zip(node.inputs, node.parents, strict=True)
        ]
        if node.options:
            node.options = {name: FREED if _is_large(x) else x for name, x in node.options.items()}


def _is_large(value: Any) -> bool:
    if type(value) is tuple:  # an index, which may hold arrays
        return any(map(_is_large, value))
    return is_array(value) and value.size > HAND_SIZED


def _if_small(value: Array, copy: bool = False) -> Array:
    if value.size > HAND_SIZED:
        return None
    return value.copy() if copy else value
