"""The computation graph: a record of which op made which value from which others.

Every tensor has a `Node`. A node points only backwards, at the nodes it was computed from, so a
graph has no cycles and vanishes as soon as you drop its result.
"""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from operator import attrgetter
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.unlinking import let_go_of_parents

# One clock dates every node and every write. An input is always older than its result, so
# sorting by time is all it takes to put a graph in order.
clock = itertools.count(1).__next__

# Context variables, so that one thread never disturbs another.
recording: ContextVar[bool] = ContextVar("recording", default=True)
in_fit: ContextVar[bool] = ContextVar("in_fit", default=False)  # whether `fit` is taking a step
scope: ContextVar[Any] = ContextVar("scope", default=None)  # the layer being called, if any

_NO_OPTIONS: Any = {}  # shared, for an empty dict in every node would be a tenth of a graph's memory


def _nobody() -> None:
    return None


class Node:
    """One step, `value = op(*inputs, **options)`; or, with no op, a leaf: a parameter or data."""

    __slots__ = (
        *("op", "inputs", "options", "parents", "value", "shape", "dtype", "needs_grad", "tensor", "time"),
        *("written", "overwritten", "used", "freed", "name", "scope", "gradients"),
    )

    def __init__(
        self,
        value: Array,
        needs_grad: bool = False,
        op: Any = None,
        inputs: Any = (),
        options: Any = None,
        parents: Sequence["Node | None"] = (),
    ) -> None:
        self.op = op
        self.inputs = inputs  # the arrays and numbers that the op was given
        self.options = options or _NO_OPTIONS
        self.parents = tuple(parents)  # the node behind each input, or None for a plain number
        self.value: Array = None if op is None else value  # a leaf's stays with its tensor
        self.shape: Shape = value.shape
        self.dtype: np.dtype[Any] = value.dtype
        self.needs_grad = needs_grad
        self.tensor: Callable[[], Any] = _nobody  # a weak reference to the tensor, for its .grad
        self.time = clock()

        # That is all that backpropagation needs. These are for catching mistakes:
        self.written = 0  # when the tensor was last changed
        self.overwritten = 0  # when that was last done inside its array, and not by giving it another
        self.used = False  # whether backward() has passed through
        self.freed = False  # whether it then dropped the large arrays

        # And these are for pictures:
        self.name: str | None = None
        self.scope = scope.get()
        self.gradients: dict[int, Array] | None = None  # of a backward() begun here, by node time

    def __repr__(self) -> str:
        kind = "the tensor" if self.op is None else f"the result of {self.op.name}"
        return f"{kind} {self.name!r}" if self.name else f"{kind} of shape {self.shape}"

    if sys.platform == "emscripten":  # in a browser, where a deep graph needs help to vanish
        __del__ = let_go_of_parents


def ancestors(root: Node, follow: Callable[[Node], bool] = lambda node: True) -> list[Node]:
    """The root and every node behind it that `follow` lets through, oldest first."""
    found, seen = [root], {root}
    for node in found:  # the list grows as we go: no recursion, however deep the graph
        for parent in node.parents:
            if parent is not None and parent not in seen and follow(parent):
                seen.add(parent)
                found.append(parent)
    found.sort(key=attrgetter("time"))
    return found


def between(sources: Sequence[Node], root: Node) -> list[Node]:
    """The nodes on any path from one of the sources to the root, oldest first."""
    start = min(source.time for source in sources)
    reached, path = set(sources), []
    for node in ancestors(root, lambda node: node.time >= start):
        if node in reached or not reached.isdisjoint(node.parents):
            reached.add(node)
            path.append(node)
    return path


@contextmanager
def switched(switch: ContextVar[Any], setting: Any) -> Iterator[None]:
    """Set a switch for a block."""
    token = switch.set(setting)
    try:
        yield
    finally:
        switch.reset(token)


def set_recording(on: bool) -> AbstractContextManager[None]:
    return switched(recording, on)


def no_grad() -> AbstractContextManager[None]:
    """Record nothing inside this `with` block: for updating parameters, and for predicting.

    A tensor normally notes every step that is computed from it, so that `backward()` can retrace the steps.
    An update such as `w -= 0.1 * w.grad` is no part of the cost, and must not be noted, so it is allowed
    only in here. When you only want predictions, the block saves the memory that the notes would take.
    What is computed inside has no history, so no gradient flows back through it. Other threads go on
    recording, and so does a function while `tg.grad` differentiates it.

    Returns:
        An object to put after `with`. When the block ends, even by an error, recording is as it was before.

    Example:
        One step of gradient descent on w², whose slope at 1 is 2.

        >>> w = tg.Tensor(1.0, requires_grad=True)
        >>> (w**2).backward()
        >>> with tg.no_grad():
        ...     w -= 0.125 * w.grad
        >>> w
        Tensor(0.75, requires_grad=True)
    """
    return set_recording(False)
