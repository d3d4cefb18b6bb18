"""Methods that combine many elements into one: sums, products, extremes and spreads."""

from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd import numpy_api
from tinygrad_edu.autograd.array_methods import ArrayMethods, Result
from tinygrad_edu.autograd.dispatch import call_numpy
from tinygrad_edu.autograd.numpy_arguments import given
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import reductions
from tinygrad_edu.support.arrays import Array, Axis


class MeanOptions(TypedDict, total=False):
    dtype: DTypeLike | None
    out: Any
    where: Any


class SumOptions(MeanOptions, total=False):
    initial: float


class ExtremeOptions(TypedDict, total=False):
    out: Any
    where: Any
    initial: float


class Totals(ArrayMethods[Result]):
    __slots__ = ()

    def sum(self, axis: Axis = None, keepdims: bool = False, **options: Unpack[SumOptions]) -> Result:
        """Add up the elements: all of them, or along an axis.

        Args:
            axis: The axis to add along, which disappears, or a tuple of axes. In a table, 0 gives a result
                for each column, and 1 for each row. Default: `None`, all of them, giving one number.
            keepdims: Whether those axes stay, with size 1, so that the result lines up with this tensor.
                Default: `False`.
            **options: NumPy's rarer ones. `dtype` is the type of float to compute in. Only where no gradient
                is needed, you can give `out`, an array to write into; `where`, a mask of the elements to
                count; and `initial`, a value to start from. With one of those, but not `dtype`, the result is
                plain NumPy data.

        Returns:
            A tensor. Each sum's gradient flows back, unchanged, to every element that went into it.

        Example:
            >>> t = tg.Tensor([[1, 2], [3, 4]])
            >>> t.sum(), t.sum(axis=0)
            (Tensor(10.), Tensor([4., 6.]))
        """
        return self._reduce(reductions.sum, axis, keepdims, options)

    def mean(self, axis: Axis = None, keepdims: bool = False, **options: Unpack[MeanOptions]) -> Result:
        """The average of the elements: of all of them, or along an axis.

        Args:
            axis: The axis to average along, which disappears, or a tuple of axes. In a table, 0 gives a
                result for each column, and 1 for each row. Default: `None`, all of them, giving one number.
            keepdims: Whether those axes stay, with size 1, so that the result lines up with this tensor.
                Default: `False`.
            **options: NumPy's rarer ones. `dtype` is the type of float to compute in. Only where no gradient
                is needed, you can give `out`, an array to write into, and `where`, a mask of the elements to
                count. With one of those, but not `dtype`, the result is plain NumPy data.

        Returns:
            A tensor. Each mean's gradient is shared equally among the elements that went into it.

        Example:
            >>> t = tg.Tensor([1, 2, 3, 6], requires_grad=True)
            >>> average = t.mean()
            >>> average.backward()
            >>> average.item(), t.grad
            (3.0, array([0.25, 0.25, 0.25, 0.25]))
        """
        return self._reduce(reductions.mean, axis, keepdims, options)

    def max(self, axis: Axis = None, keepdims: bool = False, **options: Unpack[ExtremeOptions]) -> Result:
        """The largest element: of all, or along an axis.

        Args:
            axis: The axis to search along, which disappears, or a tuple of axes. In a table, 0 gives a result
                for each column, and 1 for each row. Default: `None`, all of them, giving one number.
            keepdims: Whether those axes stay, with size 1, so that the result lines up with this tensor.
                Default: `False`.
            **options: NumPy's rarer ones. Only where no gradient is needed, you can give `out`, an array to
                write into; `where`, a mask of the elements to count; and `initial`, a value to start from.
                With one of those, the result is plain NumPy data. `where` needs `initial` too.

        Returns:
            A tensor. The gradient flows back to the largest element alone, and equals share it.

        Example:
            >>> t = tg.Tensor([5, 1, 5], requires_grad=True)
            >>> largest = t.max()
            >>> largest.backward()
            >>> largest.item(), t.grad
            (5.0, array([0.5, 0. , 0.5]))
        """
        return self._reduce(reductions.max, axis, keepdims, options)

    def min(self, axis: Axis = None, keepdims: bool = False, **options: Unpack[ExtremeOptions]) -> Result:
        """The smallest element: of all, or along an axis.

        Args:
            axis: The axis to search along, which disappears, or a tuple of axes. In a table, 0 gives a result
                for each column, and 1 for each row. Default: `None`, all of them, giving one number.
            keepdims: Whether those axes stay, with size 1, so that the result lines up with this tensor.
                Default: `False`.
            **options: NumPy's rarer ones. Only where no gradient is needed, you can give `out`, an array to
                write into; `where`, a mask of the elements to count; and `initial`, a value to start from.
                With one of those, the result is plain NumPy data. `where` needs `initial` too.

        Returns:
            A tensor. The gradient flows back to the smallest element alone, and equals share it.

        Example:
            >>> tg.Tensor([[1, 2], [3, 4]]).min(axis=1)
            Tensor([1., 3.])
        """
        return self._reduce(reductions.min, axis, keepdims, options)

    def prod(self, axis: Axis = None, keepdims: bool = False, **options: Unpack[SumOptions]) -> Result:
        """Multiply the elements together: all of them, or along an axis.

        Args:
            axis: The axis to multiply along, which disappears, or a tuple of axes. In a table, 0 gives a
                result for each column, and 1 for each row. Default: `None`, all of them, giving one number.
            keepdims: Whether those axes stay, with size 1, so that the result lines up with this tensor.
                Default: `False`.
            **options: NumPy's rarer ones. `dtype` is the type of float to compute in. Only where no gradient
                is needed, you can give `out`, an array to write into; `where`, a mask of the elements to
                count; and `initial`, a value to start from. With one of those, but not `dtype`, the result is
                plain NumPy data.

        Returns:
            A tensor. The gradient flows back to each element multiplied by the product of the others.

        Example:
            >>> t = tg.Tensor([2, 3, 4], requires_grad=True)
            >>> volume = t.prod()
            >>> volume.backward()
            >>> volume.item(), t.grad
            (24.0, array([12.,  8.,  6.]))
        """
        return self._reduce(reductions.prod, axis, keepdims, options)

    def _reduce(self, op: Op, axis: Axis, keepdims: bool, options: Mapping[str, Any]) -> Result:
        if not options:
            return self.record(op, (self,), {"axis": axis, "keepdims": keepdims})
        result: Result = call_numpy(getattr(np, op.name), (self, axis), {**options, "keepdims": keepdims})
        return result

    def var(
        self, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False, **options: Unpack[MeanOptions]
    ) -> Array:
        """The variance: the average of the squared distances of the elements from their mean.

        Args:
            axis: The axis to measure along, which disappears, or a tuple of axes. In a table, 0 gives a
                result for each column, and 1 for each row. Default: `None`, all of them, giving one number.
            ddof: The squares of n elements are added up and divided by n − `ddof`. Use 1 to estimate the
                spread of a population from a sample. Default: `0`.
            keepdims: Whether those axes stay, with size 1, so that the result lines up with this tensor.
                Default: `False`.
            **options: NumPy's rarer ones. `dtype` is the type of float to compute in. Only where no gradient
                is needed, you can give `out`, an array to write into, and `where`, a mask of the elements to
                count. With one of those, but not `dtype`, the result is plain NumPy data.

        Returns:
            A tensor. The gradient flows back to each element `x` multiplied by 2 · (x − mean) / (n − ddof).

        Example:
            Both are 2 from their mean.

            >>> tg.Tensor([1, 5]).var()
            Tensor(4.)
        """
        return call_numpy(np.var, (self, axis), {**given(ddof=ddof, keepdims=keepdims), **options})

    def std(
        self, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False, **options: Unpack[MeanOptions]
    ) -> Array:
        """The standard deviation, the square root of `var`: how far the elements typically are from their
        mean.

        Args:
            axis: The axis to measure along, which disappears, or a tuple of axes. In a table, 0 gives a
                result for each column, and 1 for each row. Default: `None`, all of them, giving one number.
            ddof: The squares of n elements are added up and divided by n − `ddof`. Use 1 to estimate the
                spread of a population from a sample. Default: `0`.
            keepdims: Whether those axes stay, with size 1, so that the result lines up with this tensor.
                Default: `False`.
            **options: NumPy's rarer ones. `dtype` is the type of float to compute in. Only where no gradient
                is needed, you can give `out`, an array to write into, and `where`, a mask of the elements to
                count. With one of those, but not `dtype`, the result is plain NumPy data.

        Returns:
            A tensor. The gradient flows back to each element in proportion to how far it is above the mean,
            and is 0 if the elements are all equal.

        Example:
            Both are 2 from their mean.

            >>> tg.Tensor([1, 5]).std()
            Tensor(2.)
        """
        return call_numpy(np.std, (self, axis), {**given(ddof=ddof, keepdims=keepdims), **options})

    def cumsum(self, axis: int | None = None) -> Array:
        """The running total: each element plus all those before it.

        Args:
            axis: The axis to add along. Default: `None`, which first lays all the elements in one row.

        Returns:
            A tensor. Each element gets the gradients of its own total and of all the later ones.

        Example:
            >>> tg.Tensor([1, 2, 3]).cumsum()
            Tensor([1., 3., 6.])
        """
        return numpy_api.cumsum(self, axis)

    def cumprod(self, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None) -> Array:
        """The running product: each element times all those before it.

        Args:
            axis: The axis to multiply along. Default: `None`, which first lays all the elements in one row.
            dtype: The type of number to compute in. Default: `None`, the tensor's own.
            out: A plain array to write the result into. Default: `None`, a new one.

        Returns:
            A plain array, with no gradient.

        Raises:
            TypeError: If a gradient would be lost. For a tensor that needs one, use `t.numpy().cumprod()`.

        Example:
            >>> tg.Tensor([2, 3, 4]).cumprod()
            array([ 2.,  6., 24.])
        """
        return np.cumprod(self, axis, **given(dtype=dtype, out=out))

    def dot(self, other: Any) -> Array:
        """The dot product: multiply matching elements, and add up the products.

        For vectors and matrices it is the same as `self @ other`. With a single number, it only multiplies.

        Args:
            other: A tensor, an array or a number. A vector's length, or a matrix's number of rows, must be
                the size of this tensor's last axis.

        Returns:
            A tensor. The gradient flows back to each element multiplied by the elements that it was paired
            with.

        Example:
            >>> w = tg.Tensor([1, 2], requires_grad=True)
            >>> z = w.dot([10, 100])
            >>> z.backward()
            >>> z.item(), w.grad
            (210.0, array([ 10., 100.]))
        """
        return numpy_api.dot(self, other)

    def trace(
        self, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None, out: Any = None
    ) -> Array:
        """The sum of a matrix's diagonal, which runs down and to the right from its first element.

        Args:
            offset: Which diagonal: 1 is the one just above the main one, and −1 the one just below.
                Default: `0`, the main one.
            axis1: The axis of the rows, if there are more than two axes. Default: `0`.
            axis2: The axis of the columns. Default: `1`.
            dtype: The type of float to compute in. Default: `None`, the tensor's own.
            out: A plain array to write the result into, only where no gradient is needed. Default: `None`.

        Returns:
            A tensor, whose gradient flows back to each element of the diagonal. Outside a layer, if no
            gradient is needed, the result is plain NumPy data instead.

        Example:
            >>> tg.Tensor([[1, 2], [3, 4]], requires_grad=True).trace()
            Tensor(5., requires_grad=True)
        """
        return np.trace(self, offset, axis1, axis2, **given(dtype=dtype, out=out))
