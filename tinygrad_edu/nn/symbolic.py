"""The operators of a symbol. Like those of a tensor they only pick a function, which is noted as a step."""

import operator
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from tinygrad_edu.autograd import functions
from tinygrad_edu.autograd.numpy_arguments import as_method, unpacked
from tinygrad_edu.autograd.numpy_composed import RECORDED
from tinygrad_edu.autograd.op import Op, Options, Recorder
from tinygrad_edu.autograd.ops import activations
from tinygrad_edu.support.arrays import is_array

COMPARISONS = {np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal}
LOGIC = {np.bitwise_and, np.bitwise_or, np.invert, np.logical_and, np.logical_or, np.logical_not}
NUMPY_FUNCTIONS: set[Any] = {*RECORDED, *COMPARISONS, *LOGIC, np.zeros_like, np.ones_like}
_REMEMBERING_LOGITS = {activations.sigmoid: functions.sigmoid, activations.softmax: functions.softmax}


# Steps for which NumPy has no function.


def index(x: Any, place: Any) -> Any:
    return operator.getitem(x, place)


def cast(x: Any, dtype: str) -> Any:
    return x.astype(dtype)


def detach(x: Any) -> Any:
    return x.detach()


class Symbolic(Recorder, np.lib.mixins.NDArrayOperatorsMixin):
    """The base of `Symbol`, and of `nn.Input`, which holds one."""

    _symbol: Any

    def _step(self, function: Any, *args: Any, **options: Any) -> Any:
        return self._symbol.note(function, args, options)

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> Any:
        return self._step(_REMEMBERING_LOGITS.get(op, op), *operands, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if isinstance(options.get("out", [None])[0], Symbolic):  # as in `x += y`
            del options["out"]
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        return self.__array_function__(function, (), args, options)

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        if function in (np.shape, np.ndim):
            return self._symbol.shape if function is np.shape else self.ndim
        if function not in NUMPY_FUNCTIONS:
            raise TypeError(
                f"np.{function.__name__} has no derivative here, so it cannot be a step between layers. If "
                "you need it all the same, use it in the call() of a layer of your own."
            )
        return self._step(function, *args, **options)

    def __getitem__(self, place: Any) -> Any:
        return self._step(index, self, place)

    def astype(self, dtype: Any) -> Any:
        return self._step(cast, self, np.dtype(dtype).name)

    def detach(self) -> Any:
        return self._step(detach, self)

    def reshape(self, *shape: Any) -> Any:
        sizes = tuple(-1 if n is None else n for n in unpacked(shape))
        if sizes.count(-1) > 1:
            raise ValueError(
                f"Only one size can be left open in a reshape, but {unpacked(shape)} has more. To keep the "
                "number of examples and work out another size, use nn.Flatten() or nn.Reshape."
            )
        return self._step(np.reshape, self, sizes)

    def transpose(self, *axes: Any) -> Any:
        return self._step(np.transpose, self, unpacked(axes) if axes else None)

    sum, mean, max, min, prod = map(as_method, (np.sum, np.mean, np.max, np.min, np.prod))
    std, var, cumsum, clip, dot = map(as_method, (np.std, np.var, np.cumsum, np.clip, np.dot))
    exp, log, sqrt, tanh = map(as_method, (np.exp, np.log, np.sqrt, np.tanh))
    relu, sigmoid, softmax = map(as_method, (functions.relu, functions.sigmoid, functions.softmax))
    squeeze, swapaxes = map(as_method, (np.squeeze, np.swapaxes))
    T, ndim = property(transpose), property(lambda self: len(self._symbol.shape))

    def __eq__(self, other: object) -> Any:
        return self._compared(np.equal, other, if_asked=self is other)

    def __ne__(self, other: object) -> Any:
        return self._compared(np.not_equal, other, if_asked=self is not other)

    __hash__ = object.__hash__

    def _compared(self, comparison: Any, other: object, if_asked: bool) -> Any:
        """A step, as for `>`. But Python also uses == to find a thing in a list, and needs an answer then."""
        if isinstance(other, Symbolic):
            try:
                result = comparison(self, other)
            except ValueError:  # their shapes do not fit
                return if_asked
            result.truth = if_asked
            return result
        is_data = is_array(other) or isinstance(other, int | float | np.number | list)
        return comparison(self, other) if is_data else if_asked

    def _has_no_values(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError(
            f"{self} is a symbol: it stands for data that is yet to come, so it has no values to look at. "
            "Make a model of it, with tg.Model(inputs, outputs), and call that on real data. Code that needs "
            "the values, such as an if, a loop or add_loss, belongs in the call() of a layer of your own."
        )

    __array__ = __iter__ = __float__ = numpy = _has_no_values
    _data = property(_has_no_values)
