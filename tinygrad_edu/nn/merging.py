"""Layers that make one tensor out of several. Each is called on a list, as in `nn.Add()([a, b])`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.nn.several_inputs import holds_tensors
from tinygrad_edu.nn.symbols import has_a_symbol
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import axis_number


class Merge(Layer):
    """What these layers share. A subclass says in `merge` how the inputs become one."""

    def __new__(cls, *args: Any, **options: Any) -> Self:
        if has_a_symbol(args) or holds_tensors(args):
            raise TypeError(
                f"Create the layer first, and then call it on its inputs: nn.{cls.__name__}(...)([a, b])."
            )
        return super().__new__(cls, *args, **options)

    def call(self, x: Sequence[Tensor], *more: Any) -> Tensor:
        if more or not isinstance(x, list) or not x:
            raise TypeError(f"{self} takes its inputs in one list, as in nn.{type(self).__name__}()([a, b]).")
        merged: Tensor = self.merge(x)
        return merged

    def merge(self, inputs: Sequence[Tensor]) -> Array:
        raise NotImplementedError

    def _takes_several(self, group: Any, more: Any = (), options: Any = None) -> bool:
        return True

    def _misfit(self, inputs: Sequence[Tensor], need: str, cure: str) -> ValueError:
        shapes = " and ".join(str(tuple(x.shape)) for x in inputs)
        return ValueError(f"{self} needs {need}, but its inputs have shapes {shapes}. {cure}")

    def _axis(self, axis: int, x: Tensor) -> int:
        if not -x.ndim <= axis < x.ndim:
            raise ValueError(f"{self} works on axis {axis}, but an input has only the shape {x.shape}.")
        return axis % x.ndim


class Add(Merge):
    """The sum of its inputs, element by element. Adding a block's input to its output makes a shortcut.

    The inputs have the same shape, but for sizes of 1, which are repeated to fit. So is a missing axis:
    `(m, features)` is added to every step of `(m, steps, features)`.

    >>> nn.Add()([[[1, 2]], [[10, 20]]]).numpy()
    array([[11., 22.]], dtype=float32)
    """

    def merge(self, inputs: Sequence[Tensor]) -> Array:
        ndim = max(x.ndim for x in inputs)
        # New axes go after the first, so that each example still meets only itself.
        terms: list[Array] = [
            x if x.ndim == ndim else np.expand_dims(x, tuple(range(1, 1 + ndim - x.ndim))) for x in inputs
        ]
        if any(len(set(sizes) - {1}) > 1 for sizes in zip(*(x.shape for x in terms), strict=True)):
            cure = "Bring them to one width first, with a Dense layer for example, or use nn.Concatenate()."
            raise self._misfit(inputs, "inputs of the same shape", cure)
        return sum(terms[1:], terms[0])


class Concatenate(Merge):
    """Its inputs laid side by side along `axis`: `(m, 3)` and `(m, 2)` give `(m, 5)`.

    >>> nn.Concatenate()([[[1, 2]], [[3]]]).numpy()
    array([[1., 2., 3.]], dtype=float32)
    """

    def __init__(self, axis: int = -1, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.axis = axis_number(axis)

    def merge(self, inputs: Sequence[Tensor]) -> Array:
        axis = self._axis(self.axis, inputs[0])
        if len({(x.ndim, *x.shape[:axis], *x.shape[axis + 1 :]) for x in inputs}) > 1:
            cure = (
                "To join things of different kinds, first make a row of each example, with nn.Flatten()."
                if len({x.ndim for x in inputs}) > 1
                else 'For images, use padding="same" and sizes that pooling can halve, or nn.ZeroPadding2D.'
            )
            raise self._misfit(inputs, f"the same sizes on every axis but {self.axis}", cure)
        if inputs[0].ndim == 1 and self.axis:
            cure = "It would put one's examples after the other's. Make each a column, with x.reshape(-1, 1)."
            raise self._misfit(inputs, "an axis of features to join", cure)
        return np.concatenate(inputs, axis)


class Dot(Merge):
    """For each example, the dot product of two inputs: how alike they are. `(m, n)` twice gives `(m, 1)`.

    `axes` is the axis that is summed over, or a pair with one for each input. Any other axes are kept: with
    `axes=2`, `(m, i, n)` and `(m, j, n)` give `(m, i, j)`. `normalize=True` first scales the vectors to
    length 1, which makes the result the cosine of the angle between them.

    >>> nn.Dot(axes=1)([[[1, 2]], [[3, 4]]]).numpy()
    array([[11.]], dtype=float32)
    """

    def __init__(self, axes: int | Sequence[int], normalize: bool = False, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        pair = [axis_number(axis, "Each of the axes") for axis in np.ravel(axes)]
        if len(pair) not in (1, 2):
            raise ValueError(f"axes must be one axis, or a pair with one for each input, not {axes!r}.")
        self.axes, self.normalize = pair[0] if len(pair) == 1 else tuple(pair), bool(normalize)

    def merge(self, inputs: Sequence[Tensor]) -> Array:
        a, b = self._summed_axis_last(inputs)
        if self.normalize:
            a, b = with_length_1(a), with_length_1(b)
        if a.ndim == b.ndim == 2:
            return (a * b).sum(-1, keepdims=True)
        m, n = len(a), a.shape[-1]
        products = a.reshape(m, -1, n) @ b.reshape(m, -1, n).swapaxes(1, 2)
        return products.reshape(m, *a.shape[1:-1], *b.shape[1:-1])

    def _summed_axis_last(self, inputs: Sequence[Tensor]) -> list[Array]:
        if len(inputs) != 2:
            raise self._misfit(inputs, "two inputs", "A dot product is of a pair.")
        pair = (self.axes, self.axes) if isinstance(self.axes, int) else self.axes
        a, b = inputs
        i, j = self._axis(pair[0], a), self._axis(pair[1], b)
        if 0 in (i, j):
            raise self._misfit(inputs, "an axis after the first", "Axis 0 counts the examples. Use axes=1.")
        if a.shape[i] != b.shape[j] or len(a) != len(b):
            cure = "End both branches with the same number of units, and give both the same examples."
            raise self._misfit(inputs, f"the same size on axes {self.axes}", cure)
        return [_with_axis_last(a, i), _with_axis_last(b, j)]


def _with_axis_last(x: Array, axis: int) -> Array:
    return x if axis == x.ndim - 1 else np.moveaxis(x, axis, -1)


def with_length_1(x: Array, axis: Any = -1, epsilon: float = 1e-14) -> Array:
    """Each vector divided by its length. `epsilon`, the least squared length, keeps a zero vector at zero."""
    return x / np.sqrt(np.maximum(np.square(x).sum(axis, keepdims=True), epsilon))
