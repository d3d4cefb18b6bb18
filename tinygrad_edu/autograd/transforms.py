"""Derivatives as functions: give a function, get its derivative, to any order.

A transform called inside another records its own backward pass, so that the outer one can
differentiate it. So does one that is given a tensor needing a gradient. Otherwise the result is
made of plain arrays. No transform touches any tensor's `.grad`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.autograd import guards, mistakes
from tinygrad_edu.autograd.backward import backpropagate
from tinygrad_edu.autograd.graph import Node, between, recording, set_recording, switched
from tinygrad_edu.autograd.memory import owned
from tinygrad_edu.autograd.op import Function, plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array, all_finite, as_floats, is_array

Argnums: TypeAlias = int | Sequence[int]

_inside_transform: ContextVar[bool] = ContextVar("inside_transform", default=False)


def value_and_grad(f: Function, argnums: Argnums = 0) -> Callable[..., tuple[Array, Any]]:
    """Like `grad`, but the new function returns `f`'s value too.

    >>> tg.value_and_grad(lambda x: x**2)(3.0)
    (array(9.), array(6.))
    """

    def evaluate(*args: Any, **kwargs: Any) -> tuple[Array, Any]:
        call = _Call(f, argnums, args, kwargs)
        if call.output.size != 1:
            raise ValueError(
                f"grad needs a function that returns one number, not shape {call.output.shape}. "
                "Sum the result, or use tg.jacobian."
            )
        slopes = gradients(call.output, call.inputs, np.ones_like(call.output), call.recorded)
        return call.output if call.recorded else call.output._data.copy(), call.arrange(slopes)

    return evaluate


def grad(f: Function, argnums: Argnums = 0) -> Function:
    """The derivative of `f`, which returns one number, with respect to the arguments `argnums`.

    An argument is a number, an array, or a list, tuple or dict of arrays.

    >>> tg.grad(lambda w, b: (w * 3 + b) ** 2, argnums=(0, 1))(1.0, 2.0)
    (array(30.), array(10.))
    >>> tg.grad(tg.grad(lambda x: x**3))(2.0)
    array(12.)
    """
    return lambda *args, **kwargs: value_and_grad(f, argnums)(*args, **kwargs)[1]


def jacobian(f: Function, argnums: Argnums = 0) -> Function:
    """The derivative of every output by every input, shaped `(*output.shape, *input.shape)`.

    >>> tg.jacobian(lambda x: x * x[0])([2.0, 3.0])
    array([[4., 0.],
           [3., 2.]])
    """

    def evaluate(*args: Any, **kwargs: Any) -> Any:
        call = _Call(f, argnums, args, kwargs)
        y, rows = call.output, []
        for place in np.ndindex(y.shape):  # one backward pass for each element of the output
            seed = np.zeros_like(y)
            seed[place] = 1
            rows.append(gradients(y, call.inputs, seed, call.recorded))
        blocks = [
            np.stack([row[i] for row in rows]) if rows else np.zeros_like(x, shape=0)
            for i, x in enumerate(call.inputs)
        ]
        pairs = zip(blocks, call.inputs, strict=True)
        return call.arrange([block.reshape(y.shape + x.shape) for block, x in pairs])

    return evaluate


def hessian(f: Function, argnums: Argnums = 0) -> Function:
    """The second derivatives of `f`: the Jacobian of its Jacobian.

    >>> tg.hessian(lambda x: x[0] ** 2 * x[1])([1.0, 3.0])
    array([[6., 2.],
           [2., 0.]])
    """
    if isinstance(argnums, int):
        return jacobian(jacobian(f, argnums), argnums)
    rows = [jacobian(jacobian(f, i), argnums) for i in argnums]
    return lambda *args, **kwargs: tuple(row(*args, **kwargs) for row in rows)


def jvp(f: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Array, Array]:
    """`f(*primals)`, and how fast it changes as the arguments move in the direction `tangents`.

    >>> tg.jvp(lambda a, b: a * b, (2.0, 3.0), (1.0, 0.0))
    (array(6.), array(3.))
    """
    if not (isinstance(primals, list | tuple) and isinstance(tangents, list | tuple)):
        raise TypeError("jvp takes tuples, with one entry for each argument: jvp(f, (x,), (v,)).")
    call = _Call(f, range(len(primals)), tuple(primals), {})
    listed = (v for tangent in tangents for v in nested.leaves(tangent, _is_one_array))
    directions = [v if is_array(v) else as_floats(v) for v in listed]
    shapes = [x.shape for x in call.inputs], [v.shape for v in directions]
    if shapes[0] != shapes[1]:
        raise ValueError(f"The primals have shapes {shapes[0]}, but the tangents {shapes[1]}.")
    recorded = call.recorded or (recording.get() and any(map(_needs_grad, directions)))

    # A backward pass is linear in its seed u: it gives uᵀJ. So the gradient of uᵀJv by u is Jv.
    with differentiating():
        u = Tensor(np.zeros_like(call.output), requires_grad=True)
        pulled = gradients(call.output, call.inputs, u, recorded=True)
        uJv = sum((row * v).sum() for row, v in zip(pulled, directions, strict=True))
    uJv = as_tensor(uJv)
    (change,) = gradients(uJv, [u], np.ones_like(uJv), recorded)
    return call.output if recorded else call.output._data.copy(), change


def gradients(output: Tensor, inputs: Sequence[Tensor], seed: Array, recorded: bool) -> list[Array]:
    """One backward pass from the output to just these inputs, leaving the graph as it was."""
    found: dict[Node, Array] = {x._node: None for x in inputs}
    if path := between(list(found), output._node):
        guards.check_unchanged(path)
        walk = backpropagate(path, seed, _as_tensors) if recorded else backpropagate(path, seed)
        with set_recording(recorded), np.errstate(all="ignore"):
            found |= {node: g for node, g in walk if node in found}
        if not all(g is None or all_finite(plain(g)) for g in found.values()):
            mistakes.explain_non_finite(path, plain(seed))
    slopes = [np.zeros_like(x) if found[x._node] is None else found[x._node] for x in inputs]
    return [as_tensor(g) if recorded else owned(plain(g), [plain(g)]) for g in slopes]


def _as_tensors(node: Node) -> tuple[Tensor, list[Array]]:
    """A node's values as tensors on the same graph, so that what the rules do is recorded."""

    def tensor(value: Array, node: Node) -> Tensor:
        existing: Tensor | None = node.tensor()
        return Tensor._wrap(value, node) if existing is None else existing

    pairs = zip(node.inputs, node.parents, strict=True)
    return tensor(node.value, node), [tensor(x, p) if p and p.needs_grad else x for x, p in pairs]


@contextmanager
def differentiating() -> Iterator[None]:
    """Record, even under `no_grad`, and tell any transform called in here that it is nested."""
    with switched(_inside_transform, True), set_recording(True):
        yield


def as_tensor(result: Any) -> Tensor:
    """What a function returned, which may be a constant."""
    if isinstance(result, list | tuple | dict) or result is None:
        raise TypeError(
            f"The function must return one tensor, not {type(result).__name__}. "
            "Join several results with np.stack."
        )
    return result if isinstance(result, Tensor) else Tensor(result)


class _Call:
    """One run of `f`, with the chosen arguments swapped for tensors that we can follow."""

    def __init__(self, f: Function, argnums: Argnums, args: Sequence[Any], kwargs: Any) -> None:
        self.single = isinstance(argnums, int)
        positions = [argnums] if isinstance(argnums, int) else list(argnums)
        if not positions or not all(-len(args) <= i < len(args) for i in positions):
            raise ValueError(f"argnums is {argnums}, but {len(args)} positional arguments were given.")
        self.inputs: list[Tensor] = []
        self.recorded, was_recording, args = _inside_transform.get(), recording.get(), list(args)
        with differentiating():
            for i in {i % len(args) for i in positions}:
                args[i] = nested.mapped(self._follow, args[i], _is_one_array)
            self.output = as_tensor(f(*args, **kwargs))
        self.chosen = [args[i] for i in positions]
        self.recorded &= was_recording

    def _follow(self, x: Any) -> Tensor:
        # Always a new node, so that in grad(f)(x) a use of x by f's closure is not counted.
        if _needs_grad(x):
            self.inputs.append(x.astype(x.dtype))
            self.recorded = True
        else:
            self.inputs.append(Tensor(x, requires_grad=True))
        return self.inputs[-1]

    def arrange(self, results: Sequence[Array]) -> Any:
        """One result for each input, laid out as the arguments were."""
        by_input = dict(zip(self.inputs, results, strict=True))
        arranged = tuple(nested.mapped(by_input.__getitem__, argument) for argument in self.chosen)
        return arranged[0] if self.single else arranged


def _needs_grad(x: Any) -> bool:
    return isinstance(x, Tensor) and x.requires_grad


def _is_one_array(container: Any) -> bool:
    """A list of plain numbers is one array, and not an array for each number."""
    inside = nested.leaves(container, lambda inner: isinstance(inner, dict))
    return not any(isinstance(item, dict) or is_array(item) for item in inside)
