"""The passes. Each makes a program quicker, and leaves what it computes alone. Any may be left out."""

from collections.abc import Callable
from contextvars import ContextVar

from tinygrad_edu.compiler.passes.fusion import fuse_convolutions, shard_products
from tinygrad_edu.compiler.passes.inlining import inline_kernels
from tinygrad_edu.compiler.passes.spreading import spread_operands
from tinygrad_edu.compiler.passes.tidying import drop_copies, drop_dead_steps, fold_constants, share_repeats
from tinygrad_edu.compiler.program import Program

PASSES: list[Callable[[Program], Program]] = [
    drop_dead_steps,
    fuse_convolutions,
    inline_kernels,
    drop_copies,
    spread_operands,
    fold_constants,
    share_repeats,
    drop_dead_steps,
    shard_products,
]
# The last three change no step. They are in `buffers.py`, and in `training/replay/updates.py`.
NAMES = [
    *dict.fromkeys(each.__name__ for each in PASSES),
    "reuse_buffers",
    "weights_end_to_end",
    "adam_in_place",
]

left_out: ContextVar[frozenset[str]] = ContextVar("left_out", default=frozenset())


def is_on(name: str) -> bool:
    return name not in left_out.get()


def optimized(program: Program) -> Program:
    for each in PASSES:
        program = each(program) if is_on(each.__name__) else program
    return program
