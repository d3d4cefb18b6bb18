"""The checks and the bookkeeping round each op and each backward pass."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd import memory, mistakes
from tinygrad_edu.autograd.graph import Node, in_fit
from tinygrad_edu.autograd.op import Op, Options
from tinygrad_edu.autograd.ops.traits import PAIRING, REARRANGING, SUMS
from tinygrad_edu.support.arrays import Array, all_finite, as_floats


def forward(op: Op, inputs: list[Array], parents: Sequence[Node | None], options: Options) -> Array:
    """Run the op, and give an array that shares its memory with no other."""
    if options:
        options.update({name: memory.snapshot(option) for name, option in options.items()})
    if parents[0] and parents[0].dtype.kind == "i" and 0 in op.rules and op not in REARRANGING:
        inputs[0] = inputs[0].astype(np.float64)  # ids are a tensor of integers, whose reciprocals would be 0
    try:
        y = op._run(inputs, options)
    except (ValueError, IndexError) as error:
        raise mistakes.shape_error(op, inputs, error) from None
    except TypeError:
        mistakes.check_one_device(op, inputs)
        raise
    y = memory.owned(y, inputs)
    if y.ndim == 2 and op in PAIRING and len(y) == y.shape[1]:
        mistakes.check_column_against_vector(op, parents, y.shape)
    return y if y.dtype.kind == "f" or (y.dtype.kind == "i" and op in REARRANGING) else as_floats(y)


def backward(
    path: Sequence[Node], walk: Iterator[tuple[Node, Array]], seed: Array, retain_graph: bool
) -> list[tuple[Any, Array]]:
    """Follow a backward walk to its end, and list each tensor that still exists with its gradient."""
    check_unchanged(path)
    for_tensors, for_pictures, finite = [], {}, True
    with np.errstate(all="ignore"):  # we look for NaN once, below, and say where it began
        for node, g in walk:
            if node.op is None:
                finite = finite and all_finite(g)
            else:
                node.used = True
            if (tensor := node.tensor()) is not None:
                for_tensors.append((tensor, g))
            if retain_graph or g.size <= memory.HAND_SIZED:
                for_pictures[node.time] = g
    if not finite:
        mistakes.explain_non_finite(path, seed)
    path[-1].gradients = for_pictures
    return for_tensors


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
        for parent in node.parents:
            if parent is not None and parent.written > node.time:
                _refuse_change(parent, node)
        if node.written:
            _refuse_change(node, node)


def _refuse_change(changed: Node, user: Node) -> None:
    # In fit, a layer may update its statistics after using them, if no rule will read the new values.
    if not in_fit.get() or (changed.overwritten > user.time and user.op not in SUMS):
        raise RuntimeError(
            f"The gradient would be wrong: {changed} was changed after {user.op.name} "
            "ran. Call backward() before changing it, or run the forward pass again."
        )
