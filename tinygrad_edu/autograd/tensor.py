"""The Tensor: an array that remembers how it was computed."""

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tinygrad_edu.autograd import memory, mistakes
from tinygrad_edu.autograd.array_methods import ArrayMethods, as_index, unpacked
from tinygrad_edu.autograd.backward import backpropagate, check_unchanged, needs_grad
from tinygrad_edu.autograd.graph import Node, ancestors, clock, lean, recording
from tinygrad_edu.autograd.op import Op, Options, plain
from tinygrad_edu.autograd.ops import activations, shapes
from tinygrad_edu.autograd.ops.arithmetic import add, divide, multiply, power, subtract
from tinygrad_edu.support.arrays import Array, all_finite, as_floats, float_dtype, is_array
from tinygrad_edu.support.devices import beside, on_host

_NO_OPTIONS: Options = {}  # shared, as a dict for each of a million nodes adds up
_NUMBERS = (int, float, np.integer, np.floating)


class Origin(NamedTuple):
    """The scores that a tensor of probabilities came from, so that a loss can go back to them."""

    activation: str
    logits: "Tensor"


class Tensor(ArrayMethods["Tensor"]):
    """An array of floats that records what is done to it, so that it can be differentiated.

    Use it as you would a NumPy array, with operators, indexing and NumPy's own functions.

    >>> w = tg.Tensor(2.0, requires_grad=True, name="w")
    >>> J = 0.5 * (w * -2 + 8 - 2) ** 2
    >>> J.backward()
    >>> J.item(), w.grad
    (2.0, array(-4.))
    """

    __slots__ = ("__weakref__", "_data", "_grad", "_grad_time", "_node", "_origin")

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

    def _attach(self, value: Array, node: Node) -> Self:
        self._data = value
        self._node = node
        self._grad: Array = None
        self._origin: Origin | None = None
        node.tensor = weakref.ref(self)
        return self

    @classmethod
    def _wrap(cls, value: Array, node: Node | None = None) -> Self:
        """Adopt a float array that nobody else will change."""
        return object.__new__(cls)._attach(value, node or Node(value))

    # Forward: every op on a tensor comes through here.

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> "Tensor":
        """Run an op on the operands' arrays, and give the result a node that points back at them."""
        inputs: list[Array] = []
        parents: list[Node | None] = []
        result_type, differentiable = Tensor, False
        for x in operands:
            if isinstance(x, Tensor):
                inputs.append(x._data)
                parents.append(parent := x._node)
                differentiable = differentiable or parent.needs_grad
                if type(x) is not Tensor and (parent.op or not parent.needs_grad):
                    result_type = type(x)  # a subclass passes to the result, unless it is a parameter's
            elif isinstance(x, _NUMBERS):  # left unwrapped, so that float32 stays float32
                inputs.append(x)
                parents.append(None)
            else:  # copied, in case the caller changes it; labels and masks keep their dtype
                is_label_or_mask = is_array(x) and len(inputs) not in op.rules and x.dtype.kind in "biu"
                inputs.append(x.copy() if is_label_or_mask else as_floats(x))
                parents.append(Node(inputs[-1]))
        for name in options:
            options[name] = memory.snapshot(options[name])

        try:
            y = memory.owned(op.run(inputs, options), inputs)
        except (ValueError, IndexError) as error:
            raise mistakes.shape_error(op, inputs, error) from None
        except TypeError:
            mistakes.check_one_device(op, inputs)
            raise
        if y.dtype.kind != "f":
            y = as_floats(y)

        if not recording.get() or (not differentiable and lean.get()):
            return result_type._wrap(y)
        node = Node(y, differentiable, op, inputs, options or _NO_OPTIONS, tuple(parents))
        if y.ndim == 2 and op in mistakes.COMPARING_OPS:
            mistakes.check_column_against_vector(node)
        return object.__new__(result_type)._attach(y, node)

    # Backward.

    def backward(self, grad: Any = None, retain_graph: bool = False) -> None:
        """Add this tensor's gradient to the `.grad` of everything that it was computed from.

        `grad` weights the elements of a tensor that has more than one. Afterwards the graph's
        large arrays are freed, unless `retain_graph` keeps them for another pass or a picture.
        """
        seed = self._seed(grad)
        path = ancestors(self._node, needs_grad)
        check_unchanged(path)
        for_tensors, for_pictures, finite = [], {}, True
        with np.errstate(all="ignore"):  # we look for NaN once, below, and say where it began
            for node, g in backpropagate(path, seed):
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
        for tensor, g in for_tensors:
            tensor._add_to_grad(g)
        self._node.gradients = for_pictures
        if not retain_graph:
            memory.release(path)

    def _seed(self, grad: Any) -> Array:
        if not self.requires_grad:
            raise RuntimeError(
                "backward() has nothing to do: this result needs no gradient. Create an input "
                "with requires_grad=True, and compute the result outside tg.no_grad(). If you updated "
                "a parameter with `w = w - step`, that made a new tensor: write `w -= step`."
            )
        if grad is None and self.size != 1:
            raise RuntimeError(
                f"backward() starts from one number, but this tensor has shape {self.shape}. "
                "Call .sum() or .mean() first, or pass grad= with that shape."
            )
        return np.ones_like(self._data) if grad is None else self._like_data(grad, "grad")

    def _add_to_grad(self, g: Array) -> None:
        if self._grad is None:
            self._grad, self._grad_time = memory.owned(g, [g]), clock()
        else:
            mistakes.check_gradient_cleared(self._node, self._grad, self._grad_time)
            self._grad = memory.owned(self._grad + g, [])

    @property
    def grad(self) -> NDArray[Any] | None:
        """The sum of the gradients so far, shaped like the tensor. Set it to None to clear it."""
        return self._grad  # type: ignore[no-any-return]

    @grad.setter
    def grad(self, value: Any) -> None:
        self._grad = None if value is None else self._like_data(value, ".grad")
        self._grad_time = clock()

    def _grad_since(self, time: int) -> Array:
        """For the library's own use: `.grad`, unless it holds gradients from before this time."""
        return self._grad if self._grad is not None and self._grad_time > time else None

    @property
    def requires_grad(self) -> bool:
        """Whether `backward()` computes a gradient for this tensor."""
        return self._node.needs_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if wanted and not self.requires_grad:
            self._mark_written()  # graphs recorded earlier did not keep track of it
            self._node.op, self._node.parents, self._node.inputs = None, (), ()
        elif not wanted and self._node.op is not None and self.requires_grad:
            raise RuntimeError("Only a leaf can stop needing a gradient. Use .detach() instead.")
        self._node.needs_grad = bool(wanted)

    # Writing. Each write is dated, so that backward() can refuse a graph that it has outdated.

    @property
    def data(self) -> Array:
        """The array itself, not a copy. `t.data -= step` and `t.data = new` change the tensor."""
        return self._data

    @data.setter
    def data(self, value: Any) -> None:
        if value is not self._data:
            self._data = self._like_data(value, ".data")
        self._mark_written()

    def _mark_written(self) -> None:
        """Note that the array has been changed in place."""
        self._node.written, self._origin = clock(), None

    def descend(self, step: Array) -> None:
        """`self.data -= step`, in one call."""
        self._data -= step
        self._node.written, self._origin = clock(), None

    def _become(self, value: Array) -> None:
        """Start afresh as a leaf with this array, of any float dtype."""
        self._mark_written()
        old = self._node
        self._attach(value, Node(value, old.needs_grad))
        self._node.name = old.name

    def _like_data(self, value: Any, what: str) -> Array:
        array = beside(self._data, as_floats(plain(value), self.dtype))
        if array.shape != self.shape:
            raise ValueError(f"{what} must have the tensor's shape {self.shape}, not {array.shape}.")
        return array

    def __setitem__(self, index: Any, value: Any) -> None:
        computed = self.requires_grad and self._node.op is not None
        if computed or (getattr(value, "requires_grad", False) and recording.get()):
            raise RuntimeError(
                "Assigning to elements is not recorded, so a gradient would be lost. Build a new "
                "tensor with np.where, np.stack or np.concatenate instead."
            )
        self._data[as_index(index)] = plain(value)
        self._mark_written()

    def _update(self, op: Op, other: Any) -> "Tensor":
        """`t += x` changes a parameter in place, and makes a new tensor out of anything else."""
        if not self.requires_grad or self._node.op is not None:
            return self._apply(op, self, other)
        if recording.get():
            raise RuntimeError(
                f"Changing {self._node} in place would make it part of its own history. "
                "Update parameters inside `with tg.no_grad():`."
            )
        self._data[...] = self._like_data(op(self, other), "The updated value")
        self._mark_written()
        return self

    def __iadd__(self, other: Any) -> "Tensor":
        return self._update(add, other)

    def __isub__(self, other: Any) -> "Tensor":
        return self._update(subtract, other)

    def __imul__(self, other: Any) -> "Tensor":
        return self._update(multiply, other)

    def __itruediv__(self, other: Any) -> "Tensor":
        return self._update(divide, other)

    def __ipow__(self, other: Any) -> "Tensor":
        return self._update(power, other)

    # Leaving the graph.

    def numpy(self) -> NDArray[Any]:
        """A copy of the values, as a plain array."""
        return np.array(on_host(self._data))

    def item(self) -> float:
        """The value of a one-element tensor, as a Python number."""
        if self.size != 1:
            raise ValueError(f"A tensor of shape {self.shape} is not one number. Use .numpy().")
        return float(self._data.item())

    def detach(self) -> Self:
        """A copy with no history, which the gradient treats as a constant."""
        return self._wrap(self._data.copy())

    def named(self, name: str) -> Self:
        """Give the tensor a name for pictures and messages, and return it."""
        self._node.name = str(name)
        return self

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        mistakes.check_leaving_graph(self._node, "float()")
        return self.item()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        mistakes.check_leaving_graph(self._node, "np.asarray()")
        return np.array(on_host(self._data), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copying or pickling keeps the values and drops the history."""
        return _restore, (type(self), self._data, self.requires_grad, self.name, self._grad)

    def __repr__(self) -> str:
        details = [np.array2string(on_host(self._data), separator=", ", prefix="Tensor(")]
        details += [f"dtype={self.dtype}"] * (self.dtype != np.float64)
        details += ["requires_grad=True"] * self.requires_grad
        details += [f"name={self.name!r}"] * (self.name is not None)
        return f"Tensor({', '.join(details)})"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    # Probabilities remember their logits, through a change of dtype or shape too.

    def astype(self, dtype: DTypeLike) -> "Tensor":
        result = self._apply(shapes.astype, self, dtype=float_dtype(dtype).name)
        result._origin = self._origin
        return result

    def reshape(self, *shape: Any) -> "Tensor":
        result = self._apply(shapes.reshape, self, shape=unpacked(shape))
        if self._origin and (self._origin.activation == "sigmoid" or result.shape[-1:] == self.shape[-1:]):
            result._origin = self._origin
        return result

    def ravel(self) -> "Tensor":
        return self.reshape(-1)

    def flatten(self) -> "Tensor":
        return self.reshape(-1)

    def sigmoid(self) -> "Tensor":
        result = self._apply(activations.sigmoid, self)
        result._origin = Origin("sigmoid", self)
        return result

    def softmax(self, axis: int = -1) -> "Tensor":
        result = self._apply(activations.softmax, self, axis=axis)
        if axis in (-1, self.ndim - 1):
            result._origin = Origin("softmax", self)
        return result


def _restore(kind: type[Tensor], data: Array, wanted: bool, name: str | None, grad: Array) -> Tensor:
    tensor = kind._wrap(data.copy())
    tensor._node.needs_grad, tensor._node.name, tensor.grad = wanted, name, grad
    return tensor
