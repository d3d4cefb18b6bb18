"""Layers that make one tensor out of several. Each is called on a list, as in `nn.Add()([a, b])`."""

from collections.abc import Sequence
from typing import Any, Self, Unpack

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.layer import Layer, LayerOptions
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
        """Make one tensor out of several, which is the step in which `Add`, `Concatenate` and `Dot` differ.

        You need not call this yourself. Calling the layer, as in `layer([a, b])`, turns the inputs into
        tensors and then comes here.

        Args:
            inputs: A list of tensors, each with the examples along its first axis.

        Returns:
            The one tensor that the layer makes of them.

        Example:
            >>> nn.Add().merge([tg.Tensor([[1, 2]]), tg.Tensor([[10, 20]])]).numpy().tolist()
            [[11.0, 22.0]]
        """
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
    """The sum of several inputs, element by element.

    Create the layer, and then call it on a list: `nn.Add()([a, b])`. As it has several inputs, it belongs in
    a graph of layers (see `tg.Model`), or in the `call` of a layer of your own. It has no weights.

    Its main use is to add the input of a block of layers to that block's output, which makes a shortcut, or
    residual connection. The block then has to learn only what to change, and gradients can flow back along
    the shortcut without fading, which helps very deep networks to train.

    Formula:
        Y = X1 + X2 + …

    Shapes:
        The inputs have the same shape, and so has the output. But sizes of 1 are repeated to fit, and so is a
        missing axis: `(m, features)` is added to every step of `(m, steps, features)`, for each of the `m`
        examples.

    Args:
        name: What to call the layer in `summary()` and in messages. Default: `None`, no name of its own.
        dtype: The precision that it computes in, `"float32"` or `"float64"`. Default: `None`, which means
            float32, unless a `Sequential` passes on its own.
        trainable: This makes no difference here, as the layer has no weights. Default: `True`.
        input_shape: Every layer takes this, but a layer with several inputs has no use for it.
            Default: `None`.

    Example:
        >>> a, b = np.array([[1, 2]]), np.array([[10, 20]])
        >>> nn.Add()([a, b]).numpy()
        array([[11., 22.]], dtype=float32)

        A shortcut round two layers, the second of which goes back to the input's 4 features:

        >>> inputs = nn.Input((4,))
        >>> change = nn.Dense(4)(nn.Dense(16, "relu")(inputs))
        >>> model = tg.Model(inputs, nn.Add()([inputs, change]))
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
    """Lay several inputs side by side, to make one that holds all their features.

    Use it where the branches of a network meet: for instance, to join what one branch has made of a photo of
    a house to what another has made of its size and age, so that an `nn.Dense` can see both. Create the
    layer, and then call it on a list: `nn.Concatenate()([a, b])`. As it has several inputs, it belongs in a
    graph of layers (see `tg.Model`), or in the `call` of a layer of your own. It has no weights.

    Shapes:
        The inputs' sizes along `axis` add up, and all their other sizes must be the same. For `m` examples,
        `(m, 3)` and `(m, 2)` give `(m, 5)`.

    Args:
        axis: The axis to join them along. Axis 0 counts the examples, so it is seldom the one that you want.
            Default: `-1`, the last, which holds the features, or an image's channels.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> a, b = np.array([[1, 2], [4, 5]]), np.array([[3], [6]])
        >>> nn.Concatenate()([a, b]).numpy()
        array([[1., 2., 3.],
               [4., 5., 6.]], dtype=float32)
    """

    def __init__(self, axis: int = -1, **layer_options: Unpack[LayerOptions]) -> None:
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
    """For each example, the dot product of two inputs, which measures how alike they are.

    The dot product multiplies two vectors element by element, and adds up the results. It is large when they
    point the same way. To recommend films, for instance, one branch of a network makes a vector for the
    viewer and another makes one for the film, and their dot product is the predicted rating.

    Create the layer, and then call it on a list of two: `nn.Dot(axes=1)([a, b])`. It belongs in a graph of
    layers (see `tg.Model`), or in the `call` of a layer of your own. It has no weights.

    Formula:
        y = Σ a[i] · b[i]

        With normalize=True:

        y = Σ a[i] · b[i] / (√(Σ a[i]²) · √(Σ b[i]²))

    Shapes:
        For `m` examples, `(m, n)` twice gives `(m, 1)`. Any other axes are kept: with `axes=2`, `(m, i, n)`
        and `(m, j, n)` give `(m, i, j)`.

    Args:
        axes: The axis that is summed over, or a pair with one for each input. For rows of features it is 1.
            Both inputs must have the same size along it, and it cannot be 0, which counts the examples.
        normalize: Whether to scale the vectors to length 1 first. That makes the result the cosine of the
            angle between them, from −1 for opposite directions to 1 for the same. A vector of zeros gives 0.
            Default: `False`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        The first is 1·3 + 2·4. In the second, both vectors point the same way.

        >>> a, b = np.array([[1, 2]]), np.array([[3, 4]])
        >>> nn.Dot(axes=1)([a, b]).numpy()
        array([[11.]], dtype=float32)
        >>> nn.Dot(axes=1, normalize=True)([b, 10 * b]).numpy().round(2)
        array([[1.]], dtype=float32)
    """

    def __init__(
        self, axes: int | Sequence[int], normalize: bool = False, **layer_options: Unpack[LayerOptions]
    ) -> None:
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
