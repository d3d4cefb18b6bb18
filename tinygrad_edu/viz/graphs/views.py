"""How to read an array's axes: as images, as filters, or as the stack of matrices that NumPy would print.

The shape cannot tell. (8, 6, 6, 4) may be images or attention's scores, so we look at what is done with it.
"""

import math
from typing import NamedTuple

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.ops.convolution import conv
from tinygrad_edu.autograd.ops.linalg import einsum, matmul
from tinygrad_edu.autograd.ops.shapes import transpose
from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.viz.graphs.trace import Trace

MOST_MAPS = 4


class View(NamedTuple):
    """Some matrices out of an array. Any axis that plays none of the three parts stays at index 0."""

    shape: Shape  # the array's own, or one to which it is reshaped
    axes: tuple[str, ...]  # what each axis counts
    down: int
    across: int
    beside: int | None = None  # the axis along which the matrices stand side by side

    @property
    def shown(self) -> int:
        return 1 if self.beside is None else min(self.shape[self.beside], MOST_MAPS)

    @property
    def fixed(self) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis not in (self.down, self.across, self.beside)]

    def matrices(self, array: Array) -> Array:
        order = [*self.fixed, *([] if self.beside is None else [self.beside]), self.down, self.across]
        chosen = array.reshape(self.shape).transpose(order)[(0,) * len(self.fixed)]
        return chosen[None] if self.beside is None else chosen[:MOST_MAPS]

    def captions(self) -> list[str]:
        """A word under each matrix, where there is a choice."""
        if self.beside is None or self.shape[self.beside] == 1:
            return []
        return [f"{self.axes[self.beside]} {i}" for i in range(self.shown)]

    def notes(self) -> list[str]:
        """What part of the array that is."""
        notes = [f"from {self.axes[axis]} 0" for axis in self.fixed if self.shape[axis] > 1]
        if not self.captions():
            notes = [f"{self.axes[a]} 0 of {self.shape[a]:,}" for a in self.fixed if self.shape[a] > 1]
        if self.beside is not None and self.shape[self.beside] > MOST_MAPS:
            notes.append(f"first {MOST_MAPS} of {self.shape[self.beside]:,} {self.axes[self.beside]}s")
        if self.axes[self.down] != "row" and self.shape[self.down] > 1:
            notes.append(f"a row per {self.axes[self.down]}")
        return notes


class Views:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.windowed = self._windowed()
        self.has_heads = any(
            node.op in (matmul, einsum) and all(parent and len(parent.shape) == 4 for parent in node.parents)
            for node in trace.nodes
        )

    def _windowed(self) -> set[Node]:
        """What a window slides over or makes, and whatever is linked to that element by element."""
        found = [node for node in self.trace.nodes if "window" in node.options]
        found += [parent for node in found if (parent := node.parents[0])]
        seen = set(found)
        for node in found:
            links = [(node, parent) for parent in node.parents]
            links += [(use.user, use.user) for use in self.trace.uses[node]]
            for step, other in links:
                keeps_axes = step.op not in (matmul, einsum, transpose)
                if other and other not in seen and other.shape == node.shape and keeps_axes:
                    seen.add(other)
                    found.append(other)
        return seen

    def of(self, node: Node) -> View:
        shape, trace = node.shape, self.trace
        if any(use.user.op is conv and use.position == 1 for use in trace.uses[node]):
            if len(shape) == 3:
                return View(shape, ("position", "input channel", "filter"), 1, 0, 2)
            if len(shape) == 4:
                return View(shape, ("row", "column", "input channel", "filter"), 0, 1, 3)
        is_weight = trace.role(node) == "parameter" and node in trace.layers.weights
        if len(shape) == 4 and (node in self.windowed or not (self.has_heads or is_weight)):
            # Past a convolution, the maps are one example's channels. So its input shows that example alone.
            beside = 0 if shape[-1] == 1 and not self.windowed else 3
            return View(shape, ("example", "row", "column", "channel"), 1, 2, beside)
        if len(shape) == 3 and node in self.windowed:
            return View(shape, ("example", "position", "channel"), 2, 1)
        if len(shape) == 3 and shape[-1] == 1 and not is_weight:
            return View(shape, ("example", "column", "channel"), 0, 1)
        if len(shape) == 3:
            return View(
                shape, ("slice" if is_weight else "example", "row", "column"), 1, 2, 0 if is_weight else None
            )
        if len(shape) >= 4:
            stack = (shape[0], math.prod(shape[1:-2]), *shape[-2:])
            return View(stack, ("example", "slice", "row", "column"), 2, 3, 1)
        if side := self._side_as_images(node):
            return View((shape[0], side, side), ("example", "row", "column"), 1, 2, 0)
        return View((1, 1, *shape)[-2:], ("row", "column"), 0, 1)

    def _side_as_images(self, node: Node) -> int:
        """Rows of data that are likely to be square pictures, laid out flat, are folded up again."""
        if len(node.shape) != 2 or self.trace.role(node) != "data":
            return 0
        side, value = math.isqrt(node.shape[1]), self.trace.value(node)
        return (
            side if side >= 8 and side**2 == node.shape[1] and value is not None and np.all(value >= 0) else 0
        )
