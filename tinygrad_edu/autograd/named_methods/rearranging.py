"""Methods that move elements about, or pick some of them, and change no value."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd import numpy_api
from tinygrad_edu.autograd.array_methods import ArrayMethods, Result
from tinygrad_edu.autograd.dispatch import call_numpy
from tinygrad_edu.autograd.numpy_arguments import given, unpacked
from tinygrad_edu.autograd.ops import shapes
from tinygrad_edu.support.arrays import Array, Axis


class Rearranging(ArrayMethods[Result]):
    __slots__ = ()

    def reshape(self, *shape: Any, order: str = "C") -> Result:
        """The same elements, laid out in another shape.

        Args:
            *shape: The new sizes, as `reshape(2, 3)` or `reshape((2, 3))`. One of them may be −1, which
                stands for whatever size makes the elements fit.
            order: `"C"` takes and places the elements row by row, and `"F"` column by column. Default: `"C"`.

        Returns:
            A new tensor. Each element's gradient flows back to the place that it came from.

        Example:
            >>> tg.Tensor([1, 2, 3, 4, 5, 6]).reshape(2, -1)
            Tensor([[1., 2., 3.],
                    [4., 5., 6.]])
        """
        result: Result
        if order != "C":
            result = call_numpy(np.reshape, (self, unpacked(shape), order), {})
            return result
        result = self._apply(shapes.reshape, self, shape=unpacked(shape))
        if self._origin and (self._origin.activation == "sigmoid" or result.shape[-1:] == self.shape[-1:]):
            result._origin = self._origin  # probabilities remember their logits
        return result

    def ravel(self, order: str = "C") -> Result:
        """All the elements, in one row: the same as `reshape(-1)`.

        Args:
            order: `"C"` takes the elements row by row, and `"F"` column by column. Default: `"C"`.

        Returns:
            A new tensor with one axis. Each element's gradient flows back to the place that it came from.

        Example:
            >>> tg.Tensor([[1, 2], [3, 4]]).ravel()
            Tensor([1., 2., 3., 4.])
        """
        return self.reshape(-1, order=order)

    def flatten(self, order: str = "C") -> Result:
        """All the elements, in one row: another name for `ravel`.

        To keep a row for each example, as the layer `nn.Flatten` does, write `t.reshape(len(t), -1)`.

        Args:
            order: `"C"` takes the elements row by row, and `"F"` column by column. Default: `"C"`.

        Returns:
            A new tensor with one axis. Each element's gradient flows back to the place that it came from.

        Example:
            >>> tg.Tensor([[1, 2], [3, 4]]).flatten("F")
            Tensor([1., 3., 2., 4.])
        """
        return self.reshape(-1, order=order)

    def squeeze(self, axis: Axis = None) -> Array:
        """Drop axes of size 1, so that a column `(m, 1)`, say, becomes a vector `(m,)`.

        Args:
            axis: The axis to drop, or a tuple of axes. Default: `None`, every axis of size 1.

        Returns:
            A new tensor. Each element's gradient flows back to the place that it came from.

        Example:
            >>> tg.Tensor([[1], [2]]).squeeze()
            Tensor([1., 2.])
        """
        return numpy_api.squeeze(self, axis)

    @property
    def T(self) -> Result:
        """The transpose, a new tensor in which rows have become columns. It is short for `transpose()`."""
        return self.transpose()

    def transpose(self, *axes: Any) -> Result:
        """Put the axes in another order. In a matrix, rows become columns.

        Args:
            *axes: The numbers of the old axes, in their new order, as `transpose(1, 0)` or `transpose((1,
                0))`. If you give none, the order is reversed.

        Returns:
            A new tensor. Each element's gradient flows back to the place that it came from.

        Example:
            >>> tg.Tensor([[1, 2], [3, 4]]).transpose()
            Tensor([[1., 3.],
                    [2., 4.]])
            >>> tg.Tensor(np.zeros((10, 3, 28, 28))).transpose(0, 2, 3, 1).shape
            (10, 28, 28, 3)
        """
        result: Result = numpy_api.transpose(self, unpacked(axes) if axes else None)
        return result

    def swapaxes(self, axis1: int, axis2: int) -> Array:
        """Exchange two axes, and leave the others where they are.

        Args:
            axis1: The number of one axis, counted from 0, or from −1 for the last.
            axis2: The number of the other.

        Returns:
            A new tensor. Each element's gradient flows back to the place that it came from.

        Example:
            >>> tg.Tensor(np.zeros((10, 2, 3))).swapaxes(1, 2).shape
            (10, 3, 2)
        """
        return numpy_api.swapaxes(self, axis1, axis2)

    def repeat(self, repeats: Any, axis: int | None = None) -> Array:
        """Repeat each element, with its copies side by side.

        Args:
            repeats: How many times each appears: one whole number, or one for each position along the axis.
            axis: The axis to repeat along: 0 repeats whole rows. Default: `None`, which first lays all the
                elements in one row.

        Returns:
            A tensor. Each element gets the sum of its copies' gradients. Outside a layer, if no gradient is
            needed, the result is plain NumPy data instead.

        Example:
            >>> tg.Tensor([1, 2], requires_grad=True).repeat(2)
            Tensor([1., 1., 2., 2.], requires_grad=True)
        """
        return np.repeat(self, repeats, axis)

    def take(self, indices: Any, axis: int | None = None, out: Any = None, mode: str = "raise") -> Array:
        """Pick elements by their positions: `t.take([2, 0], axis=1)` is `t[:, [2, 0]]`.

        Args:
            indices: The positions, counted from 0: a whole number, or a list or array of them.
            axis: The axis to pick along. Default: `None`, which first lays all the elements in one row.
            out: A plain array to write the result into, only where no gradient is needed. Default: `None`.
            mode: What to do with a position beyond the end. Only where no gradient is needed, `"wrap"` counts
                on from the start, and `"clip"` takes the last. Default: `"raise"`, which raises an error.

        Returns:
            A tensor. The gradient flows back to the picked elements, and adds up for one that was picked
            twice. Outside a layer, if no gradient is needed, the result is plain NumPy data instead.

        Example:
            >>> tg.Tensor([10, 20, 30], requires_grad=True).take([2, 0])
            Tensor([30., 10.], requires_grad=True)
        """
        return np.take(self, indices, axis, **given(out=out, mode=mode))

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        """The diagonal of a matrix, which runs down and to the right from its first element.

        Args:
            offset: Which diagonal: 1 is the one just above the main one, and −1 the one just below.
                Default: `0`, the main one.
            axis1: The axis of the rows, if there are more than two axes. Default: `0`.
            axis2: The axis of the columns. Default: `1`.

        Returns:
            A tensor, whose gradient flows back to the elements of the diagonal. Outside a layer, if no
            gradient is needed, the result is plain NumPy data instead.

        Example:
            >>> tg.Tensor([[1, 2], [3, 4]], requires_grad=True).diagonal()
            Tensor([1., 4.], requires_grad=True)
        """
        return np.diagonal(self, offset, axis1, axis2)
