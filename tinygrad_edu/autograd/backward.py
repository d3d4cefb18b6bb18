"""Backpropagation: the chain rule, applied to one node at a time from the result backwards.

Throughout, `g` is the gradient of the final result with respect to the node at hand.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.support.arrays import Array, Shape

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
    gradients: dict[Node, Array] = dict.fromkeys(path)
    gradients[path[-1]] = seed
    pieces: dict[Node, list[tuple[Node, Array]]] = {}
    for node in reversed(path):
        g = gradients.pop(node)
        if pieces and node in pieces:
            g = with_pieces(g, pieces.pop(node), node.shape)
        if (op := node.op) is not None:
            y, inputs = values_of(node)
            for position, parent in enumerate(node.parents):
                if parent is None or parent not in gradients:
                    continue
                if op._takes_a_piece:  # as x[i] does; see with_pieces
                    pieces.setdefault(parent, []).append((node, g))
                    continue
                share = op._gradient(position, g, y, inputs, node.options)
                if getattr(share, "shape", None) != parent.shape or share.dtype is not parent.dtype:
                    share = shaped_like(parent, share, node)
                # A value that is used twice affects the result twice, so its shares add up.
                so_far = gradients[parent]
                gradients[parent] = share if so_far is None else so_far + share
        yield node, g


def shaped_like(parent: Node, share: Array, node: Node) -> Array:
    """Sum what a rule returned down to its input's shape: broadcasting used each element many times over."""
    shape = getattr(share, "shape", None)
    axes = None if shape is None else stretched_axes(parent.shape, shape)
    if axes is None:
        found = f"{share!r:.40}" if shape is None else f"shape {shape}"
        raise ValueError(
            f"A backward rule of {node.op.name} returned {found} for an input of shape "
            f"{parent.shape}. It must return an array shaped like that input, computed from g."
        )
    share = share.sum(axes) if axes else share
    share = share if share.shape == parent.shape else share.reshape(parent.shape)
    return share if share.dtype == parent.dtype else share.astype(parent.dtype)


@functools.lru_cache(maxsize=1024)
def stretched_axes(small: Shape, large: Shape) -> Shape | None:
    """The axes of the large shape along which broadcasting repeats the small one; None if it cannot."""
    padded = (1,) * (len(large) - len(small)) + small
    if len(small) > len(large) or any(n not in (1, full) for n, full in zip(padded, large, strict=True)):
        return None
    return tuple(axis for axis, n in enumerate(padded) if n != large[axis])


def with_pieces(g: Array, uses: Sequence[tuple[Node, Array]], shape: Shape) -> Array:
    """Add in the gradients of all the pieces that were taken from one value, such as `x[0]` and `x[1]`.

    One at a time, each would need a whole array of zeros, and a loop over n rows would take n² steps.
    """
    total = uses[0][0].op._put_together(uses, shape)
    return total if g is None else g + total
