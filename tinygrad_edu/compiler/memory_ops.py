"""Ops about memory, which only a replayed program has, and which steps merely look at another's memory."""

from collections.abc import Callable
from types import EllipsisType
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import indexing, shapes
from tinygrad_edu.compiler.numpy_calls import Effect
from tinygrad_edu.compiler.program import Program, Step, Value, parts
from tinygrad_edu.support.arrays import Array, Shape


@Op.define()
def laid_out(x: Array, *, shape: Shape, dtype: Any) -> Array:
    """A copy that is stored row after row, broadcast to this shape and cast to this dtype."""
    copy = np.empty(shape, dtype)
    copy[...] = x
    return copy


@Op.define()
def take(x: Array, places: Array, *, axis: int) -> Array:
    """The rows or columns at these places, which are known to exist."""
    return x[(slice(None),) * axis + (places,)]


def _overwrite(home: Array, new: Array) -> Array:
    home[...] = new
    return home


# A Value never changes. So when an array such as a weight does, a step gives a new Value in the same memory.
overwrite = Effect(_overwrite, "overwrite")
changed = Effect(lambda home: home, "changed")  # by the optimizer


class Action(Effect):
    """A call that gives nothing back: a check, or the optimizer's update."""

    def __init__(self, function: Callable[..., Any], name: str, settings: Any = None) -> None:
        super().__init__(function, name)
        self.settings = settings  # what else it depended on, when it was traced


class Check(Action):
    """It raises an error if the numbers that it is shown are wrong."""


def views(program: Program) -> dict[Value, Value]:
    """For each value that needs no memory of its own, such as `W.T`, the value whose memory it looks at."""
    owners: dict[Value, Value] = {}
    jumbled: set[Value] = set()  # not stored row after row, so NumPy may have to copy to reshape them
    for step in program.steps:
        keeps_order = step.op in (overwrite, changed) or _takes_a_run(step)
        if step.op is shapes.reshape and step.inputs[0] not in jumbled:
            keeps_order = True
        if keeps_order or step.op in (shapes.transpose, shapes.broadcast_to) or _takes_a_slice(step):
            source = step.inputs[0]
            owners[step.result] = owners.get(source, source)
            if source in jumbled or not keeps_order:
                jumbled.add(step.result)
    return owners


def _takes_a_slice(step: Step) -> bool:
    if step.op is not indexing.gather or not step.result.shape:
        return False
    return all(type(part) in (int, EllipsisType, type(None)) for part in parts(step.options["index"]))


def _takes_a_run(step: Step) -> bool:
    """As `x[3:7]` does."""
    index: Any = step.options["index"] if _takes_a_slice(step) else ()
    return len(index) == 1 and isinstance(index[0], slice) and index[0].step is None
