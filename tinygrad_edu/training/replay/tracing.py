"""Tracing a model's step without disturbing the model, and finding out whether the trace can be trusted."""

import pickle
import random
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.program import CompileError
from tinygrad_edu.compiler.replaying.step_tracer import do_the_same
from tinygrad_edu.nn import Layer
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.replay.inventory import Inventory
from tinygrad_edu.training.replay.traced_step import TracedStep

KEEP_IT_IN_A_WEIGHT = (
    "in a weight made with add_weight(..., trainable=False), and change it through its .data"
)


def trace_step(model: Any, examples: Batch, rows: Array, inventory: Inventory) -> TracedStep:
    if inventory.own_code:
        return _trace_own_code(model, examples, rows, inventory)
    # We trace a twin, as another thread may be using the model, or a layer that two models share.
    originals: dict[Tensor, Tensor] = {}
    twin = _twin(model, {}, originals)
    twins_inventory = Inventory(twin)
    with twins_inventory.restored_afterwards():  # or its stand-ins would keep the trace in memory
        return TracedStep(twin, twins_inventory, originals).run(examples, rows)


def _twin(thing: Any, twins: dict[int, Any], originals: dict[Tensor, Tensor]) -> Any:
    """New layers and tensors, round the same arrays and settings."""
    if id(thing) in twins:
        return twins[id(thing)]
    if isinstance(thing, Tensor):
        twins[id(thing)] = type(thing)._wrap(thing._data, Node(thing._data, thing.requires_grad))
        originals[twins[id(thing)]] = thing
    elif isinstance(thing, Layer):
        twins[id(thing)] = object.__new__(type(thing))
        attributes = nested.mapped(lambda x: _twin(x, twins, originals), dict(vars(thing)), nested.is_record)
        vars(twins[id(thing)]).update(attributes)
    return twins.get(id(thing), thing)


def _trace_own_code(model: Any, examples: Batch, rows: Array, inventory: Inventory) -> TracedStep:
    """It may reach the model by ways that a twin would not share, so we use the model, and put it back.

    We trace it twice. Whatever differs between the two would be frozen in a replay.
    """
    before, generators = inventory.snapshot(), _other_generators()
    with inventory.restored_afterwards():
        first, second = (TracedStep(model, inventory, {}).run(examples, rows) for _ in range(2))
        changes = list(inventory.changes_since(before))
    inventory.take_stock()
    first.refuse_changes_to_optimizers(changes)
    changed = ", ".join(dict.fromkeys(name for _, name in changes))
    if generators != _other_generators() or not do_the_same(first.program, second.program):
        raise CompileError(
            "it does not do the same twice running. "
            + (f"It changes {changed}. " if changed else "")
            + "It may count its calls, draw its own random numbers, or keep a result or a gradient for the "
            f"next step. Keep such a value {KEEP_IT_IN_A_WEIGHT}; clear old gradients with zero_grad(); and "
            "for random numbers, use layers such as nn.Dropout and nn.GaussianNoise"
        )
    if changed:
        warn(
            f"The training step changes {changed} in Python, and a replayed step will not. If training or "
            f'predicting depends on that, use jit_compile="auto", or keep the value {KEEP_IT_IN_A_WEIGHT}.'
        )
    return first


def _other_generators() -> bytes:
    """The state of the two that any code can reach without creating one."""
    return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002
