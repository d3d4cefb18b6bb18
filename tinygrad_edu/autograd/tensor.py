"""The Tensor: an array that remembers how it was computed."""

import weakref
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tinygrad_edu.autograd import guards, memory, mistakes
from tinygrad_edu.autograd.backward import backpropagate, needs_grad
from tinygrad_edu.autograd.graph import Node, ancestors, clock, in_fit, recording
from tinygrad_edu.autograd.named_methods import NamedMethods
from tinygrad_edu.autograd.op import Op, Options, Recorder, plain
from tinygrad_edu.support.arrays import Array, as_floats
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.temporaries import is_nameless

SPENT = -1  # the time of a gradient that an optimizer has used
_blank = object.__new__  # a tensor, without the constructor and its copy


class Tensor(NamedMethods["Tensor"]):
    """An array of floats that records what is done to it, so that it can be differentiated.

    Gradient descent needs the gradient of the cost: for each parameter, how fast the cost changes when that
    parameter does. Make each parameter a tensor with `requires_grad=True`, and compute the cost as you would
    with NumPy arrays, with operators, indexing and NumPy's own functions. Each result remembers which step
    made it from which tensors, and together these notes form the computation graph. `cost.backward()` then
    retraces the steps with the chain rule, and leaves each parameter's gradient in its `.grad`. Lesson 2
    works through it by hand.

    Two things differ from NumPy. `t[0]`, `t.T` and `t.reshape(...)` have values of their own, so writing to
    them does not change `t`. And a comparison, such as `t > 0`, gives a plain array, as it has no gradient.

    Args:
        data: The values, which are copied: a number, a list, nested lists, an array or another tensor.
        requires_grad: Whether `backward()` should find the gradient for this tensor. Say `True` for a
            parameter. Default: `False`, which suits data.
        name: What pictures and error messages call it. Default: `None`, no name.
        dtype: The precision: `"float32"`, about 7 digits, or `"float64"`, about 16. Default: `None`, with
            which a float array keeps its precision, an array of booleans or of 8- or 16-bit integers
            becomes float32, and anything else float64.

    Example:
        The prediction is w·x + b = 2·(−2) + 8 = 4, and the target is 2. The cost J is half the squared
        error, and its derivative by `w` is the error times x, 2·(−2).

        >>> w = tg.Tensor(2.0, requires_grad=True, name="w")
        >>> J = 0.5 * (w * -2 + 8 - 2) ** 2
        >>> J.backward()
        >>> J.item(), w.grad
        (2.0, array(-4.))
    """

    __slots__ = ("__weakref__", "_grad", "_grad_time")
    _grad: Array
    _grad_time: int

    def __init__(
        self,
        data: Any,
        requires_grad: bool = False,
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        if isinstance(data, Tensor):
            mistakes.check_leaving_graph(data._node, "Tensor()")
        value = as_floats(plain(data), dtype)
        self._attach(value, Node(value, bool(requires_grad)))
        self._node.name = None if name is None else str(name)

    # Forward and backward: these two methods are the whole idea.

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> "Tensor":
        """Run an op on the operands' arrays, and give the result a node that points back at them.

        A node is one step of the computation graph. Every operator and NumPy function on a tensor comes
        through here, so you never need to call it.

        Args:
            op: The `Op` to run.
            operands: Its inputs, in order: tensors, arrays or numbers.
            options: Its keyword arguments, such as `axis`, as a dict.

        Returns:
            A new tensor, which needs a gradient if any operand does, except under `tg.no_grad()`.

        Example:
            This is all that `w * 3` does.

            >>> from tinygrad_edu.autograd.ops.arithmetic import multiply
            >>> w = tg.Tensor(2.0, requires_grad=True)
            >>> w.record(multiply, (w, 3), {})
            Tensor(6., requires_grad=True)
        """
        inputs: list[Array] = []
        parents: list[Node | None] = []
        needs_grad = False
        for x in operands:
            if isinstance(x, Tensor):
                inputs.append(x._data)
                parents.append(node := x._node)
                needs_grad = needs_grad or node.needs_grad
            elif isinstance(x, memory.NUMBERS):
                inputs.append(x)
                parents.append(None)
            elif isinstance(x, Recorder):  # a symbol, with which a model is being described
                return x.record(op, operands, options)  # type: ignore[no-any-return]
            else:
                inputs.append(memory.own_copy(x, op, len(inputs)))
                parents.append(Node(inputs[-1]))
        y = guards.forward(op, inputs, parents, options)  # op.forward(*inputs, **options), with checks
        if recording.get() and (needs_grad or not in_fit.get()):  # fit keeps nothing just for pictures
            node = Node(y, needs_grad, op, inputs, options, parents)
        else:
            node = Node(y)
        return _blank(Tensor)._attach(y, node)

    def backward(self, grad: Any = None, retain_graph: bool = False) -> None:
        """Add this tensor's gradient to the `.grad` of everything that it was computed from.

        This is backpropagation. Call it on the cost, and each tensor behind the cost that needs a gradient
        learns how fast the cost changes with each of its elements. The gradient is added to any that is
        there already, so set `w.grad = None` after each update of your own.

        Args:
            grad: For a tensor of more than one element, an array of its shape with a weight for each. You
                get the gradient of the weighted sum. Default: `None`, for a tensor that is one number.
            retain_graph: Whether to keep the graph's large arrays, for another `backward()` or a picture.
                Default: `False`, which frees them.

        Raises:
            RuntimeError: If this tensor needs no gradient, or has several elements and no `grad`; or if its
                graph has been freed, or a tensor in it has been changed since it was used.

        Example:
            The derivative of w² is 2w.

            >>> w = tg.Tensor([1, 2, 3], requires_grad=True)
            >>> (w**2).sum().backward()
            >>> w.grad
            array([2., 4., 6.])
        """
        path, seed = ancestors(self._node, needs_grad), self._seed(grad)
        walk = backpropagate(path, seed)  # yields each node with its gradient
        for tensor, g in guards.backward(path, walk, seed, retain_graph):
            tensor._add_to_grad(g)
        if not retain_graph:
            memory.release(path)

    # The gradient.

    def _seed(self, grad: Any) -> Array:
        if not self._node.needs_grad:
            raise RuntimeError(
                "backward() has nothing to do: this result needs no gradient. Create an input "
                "with requires_grad=True, and compute the result outside tg.no_grad(). If you updated "
                "a parameter with `w = w - step`, that made a new tensor: write `w -= step`."
            )
        if grad is None and self._data.size != 1:
            raise RuntimeError(
                f"backward() starts from one number, but this tensor has shape {self.shape}. "
                "Call .sum() or .mean() first, or pass grad= with that shape."
            )
        return np.ones_like(self._data) if grad is None else self._like_data(grad, "grad")

    def _add_to_grad(self, g: Array) -> None:
        if self._grad is None or self._grad_time == SPENT:
            self._grad, self._grad_time = memory.owned(g, [g]), clock()
        else:
            mistakes.check_gradient_cleared(self._node, self._grad, self._grad_time)
            self._grad = memory.owned(self._grad + g, [])

    def _spend_grad(self) -> None:
        """Clear a gradient that has been used. In `fit`, callbacks can read it until the next one comes."""
        self._grad, self._grad_time = self._grad if in_fit.get() else None, SPENT

    @property
    def grad(self) -> NDArray[Any] | None:
        """The sum of the gradients that `backward()` has found so far, as an array shaped like the tensor.

        Each element says how fast the cost rises as the same element of the tensor does. It is `None` until
        the first `backward()`. Set it to `None` to clear it, which an optimizer's `step` does for you.
        """
        is_spent = self._grad is not None and self._grad_time == SPENT and in_fit.get()
        return None if is_spent else self._grad

    @grad.setter
    def grad(self, value: Any) -> None:
        self._grad = None if value is None else self._like_data(value, ".grad")
        self._grad_time = clock()

    def _grad_since(self, time: int) -> Array:
        """`.grad`, unless it is spent or holds gradients from before this time."""
        return self._grad if self._grad is not None and self._grad_time > time else None

    @property
    def requires_grad(self) -> bool:
        """Whether `backward()` computes a gradient for this tensor.

        What is computed from such a tensor needs a gradient too. You can switch it on for any tensor, and
        off for a leaf: a tensor that you made, not one computed from others. For those, use `detach()`.
        """
        return self._node.needs_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if wanted and not self.requires_grad:
            self._mark_written()  # graphs recorded earlier did not keep track of it
            self._node.op, self._node.parents, self._node.inputs = None, (), ()
        elif not wanted and self._node.op is not None and self.requires_grad:
            raise RuntimeError("Only a leaf can stop needing a gradient. Use .detach() instead.")
        self._node.needs_grad = bool(wanted)

    # The values.

    @property
    def data(self) -> Array:
        """The array that holds the values: the array itself, not a copy.

        `t.data -= step` and `t.data = new` change the tensor without being recorded, and the shape must
        stay the same. If you only want to look at the values, `numpy()` is safer.
        """
        return self._data

    @data.setter
    def data(self, value: Any) -> None:
        if is_nameless(self, "attribute"):
            mistakes.warn_of_lost_write()
        in_place = value is self._data
        self._data = value if in_place else self._like_data(value, ".data")
        self._mark_written(in_place)

    def numpy(self) -> NDArray[Any]:
        """A copy of the values, as a plain array: for plotting, say, or for another library.

        Returns:
            A NumPy array of the same shape, in main memory even if the tensor is on a GPU. No gradient
            flows through what you compute from it.

        Example:
            >>> tg.Tensor([1, 2], requires_grad=True).numpy()
            array([1., 2.])
        """
        return np.array(on_host(self._data))

    def item(self) -> float:
        """The value of a one-element tensor, as a Python number: for printing a cost, or keeping it.

        Returns:
            A `float`, through which no gradient flows.

        Raises:
            ValueError: If the tensor does not have exactly one element.

        Example:
            >>> tg.Tensor([1, 2]).mean().item()
            1.5
        """
        if self.size != 1:
            raise ValueError(f"A tensor of shape {self.shape} is not one number. Use .numpy().")
        return float(self._data.item())

    def detach(self) -> Self:
        """A copy with no history, which the gradient treats as a constant.

        Returns:
            A new tensor with the same values, which needs no gradient.

        Example:
            The derivative of w·w at 3 is 6. With one factor held constant, it is only 3.

            >>> w = tg.Tensor(3.0, requires_grad=True)
            >>> (w * w.detach()).backward()
            >>> w.grad
            array(3.)
        """
        return self._wrap(self._data.copy())

    def named(self, name: str) -> Self:
        """Give the tensor a name, for pictures such as `tg.draw` makes and for error messages.

        Args:
            name: What to call it, in place of any name that it had.

        Returns:
            This same tensor, so that you can name a step in the middle of a formula.

        Example:
            >>> z = (tg.Tensor(2.0) * 3 + 1).named("z")
            >>> z
            Tensor(7., name='z')
        """
        self._node.name = str(name)
        return self

    # Making tensors without the constructor's copy.

    @classmethod
    def _wrap(cls, value: Array, node: Node | None = None) -> Self:
        """Adopt a float array that nobody else will change."""
        return _blank(cls)._attach(value, node or Node(value))

    def _attach(self, value: Array, node: Node) -> Self:
        self._data = value
        self._node = node
        self._grad = self._origin = None
        node.tensor = weakref.ref(self)
        return self

    def _become(self, value: Array) -> None:
        """Start afresh as a leaf with this array, of any float dtype."""
        self._mark_written(in_place=False)
        old = self._node
        self._attach(value, Node(value, old.needs_grad))
        self._node.name = old.name

    def __reduce__(self) -> tuple[Any, ...]:
        """Copying or pickling keeps the values and drops the history."""
        return _restore, (type(self), self._data, self.requires_grad, self.name, self._grad_since(0))


def _restore(kind: type[Tensor], data: Array, wanted: bool, name: str | None, grad: Array) -> Tensor:
    tensor = kind._wrap(data.copy())
    tensor._node.needs_grad, tensor._node.name, tensor.grad = wanted, name, grad
    return tensor
