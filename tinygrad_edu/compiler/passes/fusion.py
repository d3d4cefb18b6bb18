"""Handing convolutions, and the large products beside them, to the kernels that work on several threads."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import activations, elementary, indexing, pooling, shapes
from tinygrad_edu.autograd.ops.convolution import conv
from tinygrad_edu.compiler.differentiation import Rule
from tinygrad_edu.compiler.kernels.convolution import Activation, FusedConvolution
from tinygrad_edu.compiler.kernels.shards import Sharded, multiplications, product_in_shards
from tinygrad_edu.compiler.program import Program, Step, Value

RISING = {
    activations.relu,
    activations.leaky_relu,
    activations.sigmoid,
    activations.softplus,
    elementary.tanh,
}
FUSED_RULES = {rule for op in (conv, pooling.max_pool, *RISING) for rule in op.rules.values()}
WORTH_SHARDING = 10_000_000  # multiplications

Readers = Mapping[Value, list[Step]]


def fuse_convolutions(program: Program) -> Program:
    """A convolution, its activation and its pooling become one step, and all their rules another."""
    if not any(step.op is conv for step in program.steps):
        return program
    steps, readers = program.steps, defaultdict(list)
    for step in steps:
        for value in set(step.reads()):
            readers[value].append(step)
    instead: dict[Step, list[Step]] = {}
    for first in (step for step in steps if step.op is conv):
        chain = _chain_from(first, readers)
        while chain and (rules := _rules_of(chain, readers, program.outputs)) is None:
            chain.pop()
        if chain and rules is not None:
            instead |= {step: [] for step in (*chain, *rules)} | _fused(chain, rules)
    return replace(program, steps=[new for step in steps for new in instead.get(step, [step])])


def _chain_from(first: Step, readers: Readers) -> list[Step]:
    """The convolution, and then an activation and a pooling, in either order, as far as there are any."""
    if any(value.dtype != first.result.dtype for value in first.reads()):
        return []
    chain, wanted = [first], [_rises, _pools_without_overlap]
    while found := [(step, test) for step in readers[chain[-1].result] for test in wanted if test(step)]:
        chain.append(found[0][0])
        wanted.remove(found[0][1])
    return chain


def _rises(step: Step) -> bool:
    return step.op in RISING and step.options.get("slope", 0) >= 0


def _pools_without_overlap(step: Step) -> bool:
    window = step.options["window"] if step.op is pooling.max_pool else None
    return window is not None and window.size == window.strides and window.padded == window.space


def _rules_of(chain: Sequence[Step], readers: Readers, outputs: Sequence[Value]) -> list[Step] | None:
    """Their backward steps, in order. None if anything else needs a value from inside the chain."""
    rules: list[Step] = []
    hidden = [step.result for step in chain[:-1]]
    for step in reversed(chain):
        own = [s for s in readers[step.result] if isinstance(s.op, Rule) and s.inputs[1] is step.result]
        gradients = {s.inputs[0] for s in own}
        from_the_previous_rule = {s.result for s in rules[-1:]}
        if step is not chain[-1] and gradients != from_the_previous_rule:
            return None
        if len(gradients) > 1 or len(own) > len({s.op.position for s in own}):  # type: ignore[attr-defined]
            return None  # backward() came through more than once
        rules += own
        hidden += [s.result for s in own if step is not chain[0]]
    is_private = all(value not in outputs and set(readers[value]) <= {*chain, *rules} for value in hidden)
    return rules if is_private else None


def _fused(chain: Sequence[Step], rules: Sequence[Step]) -> dict[Step, list[Step]]:
    first, y = chain[0], chain[-1].result
    (x, W, b), window = first.inputs, first.options["window"]
    wanted = {s.op.position: s.result for s in rules if isinstance(s.op, Rule) and s.op.op is conv}
    pool = next(
        (s.options["window"].size for s in chain if s.op is pooling.max_pool), (1,) * len(window.size)
    )
    activation = next((Activation(s.op, s.options) for s in chain if s.op in RISING), None)
    kernel = FusedConvolution(window, pool, activation, wants_dx=0 in wanted)
    y.name = name = "_".join(step.op.name for step in chain)
    forward = {first: [Step(Sharded(kernel.forward, f"fused_{name}"), (x, W, b), {}, y, first.scope)]}
    if not rules:
        return forward

    backward: list[Step] = []

    def add(op: Op, inputs: tuple[Any, ...], result: Value, **options: Any) -> Value:
        backward.append(Step(op, inputs, options, result, first.scope, is_backward=True))
        return result

    sizes = {1: math.prod(W.shape), 2: W.shape[-1], 0: math.prod(x.shape) if kernel.wants_dx else 0}
    together, start = Value((sum(sizes.values()),), y.dtype, name="gradients"), 0
    add(Sharded(kernel.backward, f"fused_{name}_grad"), (rules[0].inputs[0], y, W), together)
    for position, size in sizes.items():
        if gradient := wanted.get(position):
            run = add(
                indexing.gather, (together,), Value((size,), y.dtype), index=(slice(start, start + size),)
            )
            add(shapes.reshape, (run,), gradient, shape=gradient.shape)
        start += size
    return forward | {rules[0]: backward}


def shard_products(program: Program) -> Program:
    """BLAS is held to one thread while ours are at work, so they must share out its large products too."""
    if not any(isinstance(step.op, Sharded) for step in program.steps):
        return program
    sharded = Sharded(product_in_shards, "product_in_shards")
    steps = [replace(s, op=sharded) if multiplications(s) >= WORTH_SHARDING else s for s in program.steps]
    return replace(program, steps=steps)
