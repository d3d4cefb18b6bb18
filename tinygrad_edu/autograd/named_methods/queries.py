"""Methods that ask about the values or their order. No gradient flows through any of them."""

from typing import Any, TypedDict, Unpack

import numpy as np

from tinygrad_edu.autograd.array_methods import ArrayMethods, Result
from tinygrad_edu.autograd.numpy_arguments import given
from tinygrad_edu.support.arrays import Array, Axis


class SortOptions(TypedDict, total=False):
    stable: bool | None


class Queries(ArrayMethods[Result]):
    __slots__ = ()

    def tolist(self) -> Any:
        """The values as ordinary Python numbers, in lists.

        Returns:
            A list, with lists inside it for further axes; or one number, if the tensor has no axes. No
            gradient flows through it.

        Example:
            >>> tg.Tensor([[1, 2], [3, 4]]).tolist()
            [[1.0, 2.0], [3.0, 4.0]]
        """
        return self._data.tolist()

    def argmax(self, axis: int | None = None) -> Array:
        """The position of the largest element, or of the first among equals.

        This is how a row of scores or probabilities becomes a predicted class.

        Args:
            axis: The axis to search along. In a table, 1 gives a position for each row. Default: `None`,
                which counts through all the elements, row by row.

        Returns:
            A whole number, or a plain array of them, with no gradient.

        Example:
            >>> tg.Tensor([[0.1, 0.7, 0.2], [0.8, 0.1, 0.1]]).argmax(axis=1)
            array([1, 0])
        """
        return self._data.argmax(axis)

    def argmin(self, axis: int | None = None) -> Array:
        """The position of the smallest element, or of the first among equals.

        Args:
            axis: The axis to search along. In a table, 1 gives a position for each row. Default: `None`,
                which counts through all the elements, row by row.

        Returns:
            A whole number, or a plain array of them, with no gradient.

        Example:
            >>> int(tg.Tensor([5, 2, 9]).argmin())
            1
        """
        return self._data.argmin(axis)

    def argsort(
        self,
        axis: int | None = -1,
        kind: str | None = None,
        order: Any = None,
        **options: Unpack[SortOptions],
    ) -> Array:
        """The positions of the elements in rising order: first that of the smallest, and so on.

        Args:
            axis: The axis to sort along, or `None` to lay all the elements in one row. Default: `-1`, the
                last.
            kind: The method of sorting. `"stable"` keeps equal elements in the order that they had.
                Default: `None`, which may not.
            order: NumPy's way to sort by named columns, which a tensor does not have. Default: `None`.
            **options: Those that depend on the version of NumPy, such as `stable`, for which `True` is the
                same as `kind="stable"`.

        Returns:
            A plain array of whole numbers, with no gradient.

        Example:
            >>> tg.Tensor([30, 10, 20]).argsort()
            array([1, 2, 0])
        """
        return np.argsort(self, axis, **given(kind=kind, order=order), **options)

    def sort(self, axis: int = -1) -> None:
        """Put the elements in rising order, in place: this changes the tensor, and returns nothing.

        The change is not recorded. For a sorted result with a gradient, use `np.sort(t)`.

        Args:
            axis: The axis to sort along. Default: `-1`, the last.

        Raises:
            RuntimeError: If the tensor was computed from one that needs a gradient.

        Example:
            >>> t = tg.Tensor([3, 1, 2])
            >>> t.sort()
            >>> t
            Tensor([1., 2., 3.])
        """
        self[...] = np.sort(self._data, axis)

    def nonzero(self) -> tuple[Array, ...]:
        """The positions of the elements that are not 0.

        Returns:
            A tuple with a plain array of whole numbers for each axis: for a table, the rows and then the
            columns. It has no gradient.

        Example:
            >>> tg.Tensor([0, 7, 0, 2]).nonzero()
            (array([1, 3]),)
        """
        return np.nonzero(self)

    def any(self, axis: Axis = None, out: Any = None, keepdims: bool = False, *, where: Any = True) -> Array:
        """Whether at least one element is other than 0.

        Args:
            axis: The axis to look along, or a tuple of axes. Default: `None`, all of them, giving one answer.
            out: A plain array to write the result into. Default: `None`, a new one.
            keepdims: Whether those axes stay, with size 1. Default: `False`.
            where: An array of booleans that marks the elements to look at. Default: `True`, all of them.

        Returns:
            A boolean, or a plain array of them, with no gradient.

        Example:
            >>> tg.Tensor([[0, 0], [0, 3]]).any(axis=1)
            array([False,  True])
        """
        return np.any(self, axis, **given(out=out, keepdims=keepdims, where=where))

    def all(self, axis: Axis = None, out: Any = None, keepdims: bool = False, *, where: Any = True) -> Array:
        """Whether every element is other than 0.

        Args:
            axis: The axis to look along, or a tuple of axes. Default: `None`, all of them, giving one answer.
            out: A plain array to write the result into. Default: `None`, a new one.
            keepdims: Whether those axes stay, with size 1. Default: `False`.
            where: An array of booleans that marks the elements to look at. Default: `True`, all of them.

        Returns:
            A boolean, or a plain array of them, with no gradient.

        Example:
            >>> tg.Tensor([[1, 2], [0, 3]]).all(axis=1)
            array([ True, False])
        """
        return np.all(self, axis, **given(out=out, keepdims=keepdims, where=where))
