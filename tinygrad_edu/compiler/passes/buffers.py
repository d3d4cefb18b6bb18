"""Choosing where each result is written. A buffer is an array that is made once, and filled at every step."""

from collections import Counter, defaultdict
from typing import Any

from tinygrad_edu.compiler.memory_ops import Action, overwrite, views
from tinygrad_edu.compiler.passes.spreading import ufunc_of
from tinygrad_edu.compiler.program import Program, Value


def reuse_buffers(program: Program) -> dict[Value, Value]:
    """For each result that need not have a buffer of its own, the value whose buffer it takes over.

    Fewer buffers take less memory, and so more of them stay in the processor's cache.
    """
    owners, buffer_of = views(program), _gradients_in_place(program)
    needs_a_buffer = {s.result for s in program.steps if not isinstance(s.op, Action)} - {*owners, *buffer_of}
    recyclable = needs_a_buffer - {owners.get(y, y) for y in program.outputs}
    last_reader = {owners.get(x, x): step for step in program.steps for x in step.reads()}
    free: dict[Any, list[Value]] = defaultdict(list)
    for step in program.steps:
        y, read = step.result, dict.fromkeys(owners.get(x, x) for x in step.reads())
        finished = [x for x in read if x in recyclable and last_reader[x] is step]
        # An op that takes each element by itself can write over its own input. A product cannot.
        overwritable = [x for x in finished if ufunc_of(step) and x in step.reads() and _kind(x) == _kind(y)]
        if y in needs_a_buffer and (candidates := overwritable or free[_kind(y)]):
            previous = candidates.pop()
            buffer_of[y] = buffer_of.get(previous, previous)
            finished = [x for x in finished if x is not previous]
        for x in finished:
            free[_kind(x)].append(x)
    return buffer_of


def _kind(value: Value) -> Any:
    return value.shape, value.dtype


def _gradients_in_place(program: Program) -> dict[Value, Value]:
    """A result that is only copied to where the optimizer will look for it can be written there at once."""
    reads = Counter(x for step in program.steps for x in step.reads())
    computed = {step.result for step in program.steps} - {*views(program), *program.outputs}
    copies = (step for step in program.steps if step.op is overwrite and not reads[step.result])
    return {
        new: target
        for target, new in (step.inputs for step in copies)
        if target.gradient_of and reads[target] == 1 and new in computed and _kind(new) == _kind(target)
    }
