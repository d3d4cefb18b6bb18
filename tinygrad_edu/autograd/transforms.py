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
    """Turn a function into one that returns both its value and its gradient.

    A step of gradient descent needs the gradient, and you usually want to watch the cost as well. This
    gives both from a single run of `f`. In every other way it is like `grad`, which says what `f` and its
    arguments may be.

    Formula:
        value_and_grad(f)(x) = (f(x), ∂f/∂x)

    Args:
        f: The function to differentiate, which must return one number.
        argnums: The position, counted from 0, of the argument to differentiate by; or a tuple of positions,
            for a tuple of gradients. Default: `0`, the first.

    Returns:
        A function that takes the same arguments as `f`, and returns the pair `(value, gradient)`.

    Example:
        At 3, x² is 9 and its slope is 6.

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
    """Turn a function into its derivative, which is another function that you can call.

    The derivative by an array is called the gradient: it holds, for each element, how fast the result
    changes when that element does. This is a way to get it without making tensors or calling `backward()`
    yourself, and it touches no tensor's `.grad`. Apply it twice for a second derivative, as lesson 3 does.

    The argument that you differentiate by may be a number, an array, or a list, tuple or dict of arrays.
    A list of plain numbers counts as one array. `f` receives tensors in their place, so write it with
    operators and NumPy's functions, such as `np.exp`, and not with those of `math`.

    Formula:
        grad(f)(x)ᵢ = ∂f/∂xᵢ

    Args:
        f: The function to differentiate, which must return one number. For more, use `jacobian`.
        argnums: The position, counted from 0, of the argument to differentiate by; or a tuple of positions,
            for a tuple of gradients. Default: `0`, the first.

    Returns:
        A function that takes the same arguments as `f`, and returns the gradient, with the shape and layout
        of the argument. It is made of plain arrays; or of tensors, which can be differentiated again, if
        that argument is a tensor that needs a gradient or the call is itself being differentiated.

    Example:
        Here 3w + b is 5, so the derivative by `w` is 2·5·3, and that by `b` is 2·5.

        >>> tg.grad(lambda w, b: (w * 3 + b) ** 2, argnums=(0, 1))(1.0, 2.0)
        (array(30.), array(10.))

        The second derivative of x³ is 6x.

        >>> tg.grad(tg.grad(lambda x: x**3))(2.0)
        array(12.)
    """
    return lambda *args, **kwargs: value_and_grad(f, argnums)(*args, **kwargs)[1]


def jacobian(f: Function, argnums: Argnums = 0) -> Function:
    """Turn a function with many outputs into one that gives the derivative of every output by every input.

    That table of derivatives is called the Jacobian. Each row is the gradient of one output, so it shows,
    for instance, how each class's probability depends on each feature. It takes one backward pass for each
    element of the output. `grad` says what `f` and its arguments may be.

    Formula:
        jacobian(f)(x)[i, j] = ∂fᵢ/∂xⱼ

    Shapes:
        The output's axes come first, and then the input's: `(*output.shape, *input.shape)`.

    Args:
        f: The function to differentiate, which returns one tensor of any shape.
        argnums: The position, counted from 0, of the argument to differentiate by; or a tuple of positions,
            for a tuple of tables. Default: `0`, the first.

    Returns:
        A function that takes the same arguments as `f`, and returns the table.

    Example:
        The outputs are x₀² and x₁·x₀, so the rows are (2x₀, 0) and (x₁, x₀).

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
    """Turn a function into one that gives the table of its second derivatives.

    That table is called the Hessian, and is the Jacobian of the function's Jacobian. Where the gradient
    says which way a cost slopes, the Hessian says how it curves: the more sharply it does, the smaller the
    learning rate must be. For n inputs it holds n² numbers and takes n backward passes more than the
    gradient does, so it suits small problems. `grad` says what `f` and its arguments may be.

    Formula:
        hessian(f)(x)[i, j] = ∂²f / ∂xᵢ∂xⱼ

    Shapes:
        `(n, n)` for n inputs and one output. In general, `(*output.shape, *input.shape, *input.shape)`.

    Args:
        f: The function to differentiate twice, which usually returns one number.
        argnums: The position, counted from 0, of the argument to differentiate by. A tuple of positions
            gives a tuple of tuples, with a table for each pair of those arguments. Default: `0`, the first.

    Returns:
        A function that takes the same arguments as `f`, and returns the table.

    Example:
        The gradient of x₀²·x₁ is (2x₀x₁, x₀²), so the rows are (2x₁, 2x₀) and (2x₀, 0).

        >>> tg.hessian(lambda x: x[0] ** 2 * x[1])([1.0, 3.0])
        array([[6., 2.],
               [2., 0.]])
    """
    if isinstance(argnums, int):
        return jacobian(jacobian(f, argnums), argnums)
    rows = [jacobian(jacobian(f, i), argnums) for i in argnums]
    return lambda *args, **kwargs: tuple(row(*args, **kwargs) for row in rows)


def jvp(f: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Array, Array]:
    """Compute a function, and how fast its result changes as its arguments move in one direction.

    The name is short for Jacobian-vector product: the answer is the table of all derivatives that `jacobian`
    gives, times the direction. But the table is never made, so this is much quicker when there are many
    outputs. Use it to ask what a small change to the inputs would do to every output at once.

    Formula:
        changeᵢ = Σⱼ ∂fᵢ/∂xⱼ · vⱼ       x is primals, and v is tangents

        So for a small h, f(x + h·v) ≈ f(x) + h · change.

    Args:
        f: The function, which returns one tensor of any shape. `grad` says how to write it.
        primals: The point to start from: a tuple or list with an entry for each argument of `f`. For a
            single argument, write `(x,)`.
        tangents: The direction: a tuple or list with entries of the same shapes, which say how fast each
            element of each argument moves.

    Returns:
        The pair `(value, change)`. `value` is `f(*primals)`, and `change` has the same shape.

    Example:
        A rectangle of 2 by 3 has an area of 6, which grows 3 times as fast as its first side does.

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
