"""Methods that give a new value for each element, and keep the shape."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd import numpy_api
from tinygrad_edu.autograd.array_methods import ArrayMethods, Origin, Result
from tinygrad_edu.autograd.numpy_arguments import given
from tinygrad_edu.autograd.ops import activations, elementary, shapes
from tinygrad_edu.support.arrays import Array, float_dtype


class Elementwise(ArrayMethods[Result]):
    __slots__ = ()

    def exp(self) -> Result:
        """Raise e, about 2.718, to the power of each element.

        Returns:
            A tensor of the same shape. The gradient flows back multiplied by this result.

        Example:
            >>> tg.Tensor([0, 1]).exp().numpy().round(3)
            array([1.   , 2.718])
        """
        return self.record(elementary.exp, (self,), {})

    def log(self) -> Result:
        """The natural logarithm of each element, which should be positive.

        Returns:
            A tensor of the same shape. The gradient flows back divided by the element.

        Example:
            >>> tg.Tensor([1, 2]).log().numpy().round(3)
            array([0.   , 0.693])
        """
        return self.record(elementary.log, (self,), {})

    def sqrt(self) -> Result:
        """The square root of each element, which should not be negative.

        Returns:
            A tensor of the same shape. The gradient flows back divided by twice the root, so it is
            infinite at 0.

        Example:
            >>> tg.Tensor([4, 9]).sqrt()
            Tensor([2., 3.])
        """
        return self.record(elementary.sqrt, (self,), {})

    def tanh(self) -> Result:
        """The hyperbolic tangent of each element: an S-shaped curve from −1 to 1.

        Returns:
            A tensor `y` of the same shape. The gradient flows back multiplied by 1 − y².

        Example:
            >>> tg.Tensor([-100, 0, 100]).tanh()
            Tensor([-1.,  0.,  1.])
        """
        return self.record(elementary.tanh, (self,), {})

    def relu(self) -> Result:
        """Keep the positive elements and turn the others into 0, which `tg.relu` explains.

        Returns:
            A tensor of the same shape. The gradient flows back only to the positive elements.

        Example:
            >>> tg.Tensor([-2, 3]).relu()
            Tensor([0., 3.])
        """
        return self.record(activations.relu, (self,), {})

    def clip(self, min: Any = None, max: Any = None) -> Array:
        """Keep each element within limits, by replacing any that is beyond a limit with that limit.

        Args:
            min: The lower limit: a number, an array or a tensor. Default: `None`, no limit.
            max: The upper limit, in the same forms. Default: `None`, no limit.

        Returns:
            A tensor. The gradient flows back only to the elements that were left as they were.

        Example:
            >>> tg.Tensor([-3, 0.5, 7]).clip(0, 1)
            Tensor([0. , 0.5, 1. ])
        """
        return numpy_api.clip(self, min, max)

    def round(self, decimals: int = 0, out: Any = None) -> Array:
        """Round each element, for showing it. A half goes to the even neighbour.

        Args:
            decimals: How many decimal places to keep. Default: `0`.
            out: A plain array to write the result into. Default: `None`, a new one.

        Returns:
            A plain array, with no gradient.

        Raises:
            TypeError: If a gradient would be lost. For a tensor that needs one, use `t.numpy().round()`.

        Example:
            >>> tg.Tensor([0.123, 4.567]).round(1)
            array([0.1, 4.6])
        """
        return np.round(self, decimals, **given(out=out))

    def copy(self) -> Result:
        """A new tensor with the same values, still joined to this one. To cut that link, use `detach`.

        Returns:
            A tensor of the same shape. The gradient flows back unchanged.

        Example:
            >>> tg.Tensor([1, 2], requires_grad=True).copy()
            Tensor([1., 2.], requires_grad=True)
        """
        return self._apply(shapes.astype, self, dtype=self.dtype.name)

    # Probabilities remember their logits, through a change of dtype or shape too.

    def sigmoid(self) -> Result:
        """Turn each element into a probability between 0 and 1, which `tg.sigmoid` explains.

        Returns:
            A tensor `y` of the same shape. The gradient flows back multiplied by y · (1 − y).

        Example:
            >>> tg.Tensor([-1000, 0, 1000]).sigmoid()
            Tensor([0. , 0.5, 1. ])
        """
        result = self._apply(activations.sigmoid, self)
        result._origin = Origin("sigmoid", self)
        return result

    def softmax(self, axis: int = -1) -> Result:
        """Turn each row of scores into probabilities that add up to 1, which `tg.softmax` explains.

        Args:
            axis: The axis along which the classes lie. Default: `-1`, the last.

        Returns:
            A tensor of the same shape. Each probability's gradient flows back to every score in its row.

        Example:
            >>> tg.Tensor([[7, 7], [0, 1000]]).softmax()
            Tensor([[0.5, 0.5],
                    [0. , 1. ]])
        """
        result = self._apply(activations.softmax, self, axis=axis)
        if axis in (-1, self.ndim - 1):
            result._origin = Origin("softmax", self)
        return result

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Result:
        """The same values, as another type of number.

        Args:
            dtype: The new type, such as `"float32"`, `"float64"`, `int` or `bool`.
            copy: It is accepted so that code written for arrays runs, but the result is always a copy.
                Default: `True`.

        Returns:
            For floats, a tensor, through which the gradient flows back. Integers and booleans have no
            gradient, so for them a plain array.

        Example:
            >>> t = tg.Tensor([0.5, 2.5])
            >>> t.astype("float32"), t.astype(int)
            (Tensor([0.5, 2.5], dtype=float32), array([0, 2]))
        """
        if np.dtype(dtype).kind in "biu":
            whole: Result = self._data.astype(dtype)
            return whole
        result = self._apply(shapes.astype, self, dtype=float_dtype(dtype).name)
        result._origin = self._origin
        return result
