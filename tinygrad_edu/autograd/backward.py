"""Backpropagation: the chain rule, applied to one node at a time from the result backwards.

Throughout, `g` is the gradient of the final result with respect to the node at hand.
"""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.support.arrays import Array

needs_grad = attrgetter("needs_grad")


def backpropagate(
    path: Sequence[Node],
    seed: Array,
    values_of: Callable[[Node], tuple[Array, Sequence[Array]]] = attrgetter("value", "inputs"),
) -> Iterator[tuple[Node, Array]]:
    """Yield each node of the path with its gradient, newest first. The newest gets `seed`.

    Going back in time means that we reach a node only after everything that used it, so by then
    its gradient is complete. If `values_of` hands the rules tensors instead of arrays, this walk
    is itself recorded and can be differentiated again: that is all there is to second derivatives.
    """
    gradients: dict[Node | None, Array] = dict.fromkeys(path)
    gradients[path[-1]] = seed
    for node in reversed(path):
        g = gradients.pop(node)
        if node.op is not None:
            y, inputs = values_of(node)
            for position, parent in enumerate(node.parents):
                if parent and parent in gradients:
                    share = node.op.gradient(position, g, y, inputs, node.options)
                    if getattr(share, "shape", None) != parent.shape:
                        share = unbroadcast(share, parent, node)
                    if share.dtype != parent.dtype:
                        share = share.astype(parent.dtype)
                    # A value that is used twice affects the result twice, so its shares add up.
                    so_far = gradients[parent]
                    gradients[parent] = share if so_far is None else so_far + share
        yield node, g


def unbroadcast(g: Array, parent: Node, node: Node) -> Array:
    """Sum `g` down to the parent's shape: broadcasting used each element many times over."""
    shape = getattr(g, "shape", None)
    if shape is not None and len(shape) >= len(parent.shape):
        padded = (1,) * (len(shape) - len(parent.shape)) + parent.shape
        if all(size in (1, full) for size, full in zip(padded, shape, strict=True)):
            stretched = tuple(axis for axis, size in enumerate(padded) if size != shape[axis])
            return np.sum(g, axis=stretched).reshape(parent.shape)
    found = f"{g!r:.40}" if shape is None else f"shape {shape}"
    raise ValueError(
        f"A backward rule of {node.op.name} returned {found} for an input of shape "
        f"{parent.shape}. It must return an array shaped like that input, computed from g."
    )


def check_unchanged(path: Sequence[Node]) -> None:
    """Refuse a path that no longer holds the values of its forward pass."""
    for node in path:
        if node.op is None:
            continue
        if node.freed:
            raise RuntimeError(
                f"An earlier backward() freed {node}. Run the forward pass again, or give that "
                "call retain_graph=True. If this is a parameter that you updated with "
                "`w = w - step`, write `w -= step` under `with tg.no_grad():` instead."
            )
        changed = node if node.written else None
        for parent in node.parents:
            if parent and parent.written > node.time:
                changed = parent
        if changed:
            raise RuntimeError(
                f"The gradient would be wrong: {changed} was changed after {node.op.name} "
                "ran. Call backward() before changing it, or run the forward pass again."
            )
