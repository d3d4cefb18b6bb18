"""Ops about memory, which only a replayed program has, and which steps merely look at another's memory."""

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


def _overwrite(target: Array, new: Array) -> Array:
    target[...] = new
    return target


# A Value never changes. So when an array such as a weight does, a step gives a new Value in the same memory.
overwrite = Effect(_overwrite, "overwrite")
changed = Effect(lambda target: target, "changed")  # by the optimizer
IN_PLACE = (overwrite, changed)


class Action(Effect):
    """An effect that has no result at all, such as the optimizer's update."""


class Check(Action):
    """An action that raises an error if the numbers that it is shown are wrong."""


def views(program: Program) -> dict[Value, Value]:
    """For each value that needs no memory of its own, such as `W.T`, the value whose memory it looks at."""
    owners: dict[Value, Value] = {}
    out_of_order: set[Value] = set()  # not stored row after row, so NumPy may have to copy to reshape them
    for step in program.steps:
        keeps_order = step.op in IN_PLACE or _takes_a_run(step)
        if step.op is shapes.reshape and step.inputs[0] not in out_of_order:
            keeps_order = True
        if keeps_order or step.op in (shapes.transpose, shapes.broadcast_to) or _takes_a_slice(step):
            source = step.inputs[0]
            owners[step.result] = owners.get(source, source)
            if source in out_of_order or not keeps_order:
                out_of_order.add(step.result)
    return owners


def _takes_a_slice(step: Step) -> bool:
    if step.op is not indexing.gather or not step.result.shape:
        return False
    items = step.options["index"]  # a list or an array among them makes NumPy copy
    is_basic = all(type(item) in (slice, int, EllipsisType, type(None)) for item in items)
    return is_basic and not any(isinstance(part, Value) for part in parts(items))


def _takes_a_run(step: Step) -> bool:
    """As `x[3:7]` does."""
    index: Any = step.options["index"] if _takes_a_slice(step) else ()
    return len(index) == 1 and isinstance(index[0], slice) and index[0].step is None
