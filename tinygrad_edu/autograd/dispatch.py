"""What happens when a NumPy function is given a tensor: it is recorded, or it is safe, or it fails."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import recording, scope
from tinygrad_edu.autograd.numpy_arguments import accepts, call_in_other_words
from tinygrad_edu.autograd.numpy_composed import RECORDED
from tinygrad_edu.autograd.op import Options, Recorder
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import is_array
from tinygrad_edu.support.devices import read_only
from tinygrad_edu.support.errors import warn

# These look at their first argument's shape and dtype, never at its values.
_BLIND = (np.zeros_like, np.ones_like, np.empty_like, np.full_like)
# Outside layers, these give a plain array where no gradient is at stake, as programs may rely on that.
# np.copy does so inside them too, for a copy is usually made in order to be written to.
ARRAYS_IF_POSSIBLE: set[Any] = {
    *(np.hstack, np.vstack, np.column_stack, np.append, np.array_split, np.atleast_1d, np.atleast_2d),
    *(np.repeat, np.roll, np.take, np.take_along_axis, np.sort, np.diff, np.diag, np.diagonal, np.trace),
    *(np.tril, np.triu, np.tensordot, np.inner, np.average, np.nan_to_num),
    *(np.tan, np.sinh, np.cosh, np.arcsin, np.arccos, np.arctan, np.arctan2, np.hypot, np.log10),
    *(np.reciprocal, np.sign, np.floor, np.ceil, np.remainder),
    *(np.linalg.inv, np.linalg.det, np.linalg.slogdet, np.linalg.cholesky),
}


def call_numpy(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
    """Call a NumPy function some of whose arguments are tensors."""
    may_stay_plain = function is np.copy or (function in ARRAYS_IF_POSSIBLE and not scope.get())
    stays_plain = may_stay_plain and not _is_at_stake((args, kwargs))
    if not stays_plain and (result := through_our_ops(function, args, kwargs)) is not NotImplemented:
        return result

    fill = args[1:2], kwargs.get("fill_value")  # the only values that a blind function reads
    at_stake = _is_at_stake(fill if function in _BLIND else (args, kwargs))
    if at_stake and kwargs.get("out") is not None:
        raise TypeError(
            "An array cannot hold a tensor's gradient, so `array += tensor` and `out=` would lose "
            "it. Write `total = total + tensor`, or use tensor.numpy() if you want only the value."
        )
    result = _on_the_values(function, args, kwargs)
    if at_stake and result is None and args and is_array(args[0]):  # it filled that array, as np.copyto does
        warn(
            f"{_name(function)} has taken a tensor's values out of the graph, so no gradient will flow "
            "through what you compute from them. If you want only the values, pass tensor.numpy()."
        )
    if at_stake and any(map(_is_inexact, nested.leaves(result))):
        how = " with these arguments" if function in (*RECORDED, *_BLIND) else ""
        raise TypeError(
            f"{_name(function)} has no derivative here{how}, so the gradient would be lost. "
            "If you want only the value, pass tensor.numpy(); to differentiate it, define a tg.Op."
        )
    return result.copy() if isinstance(result, np.ndarray) and result.base is not None else result


def _is_at_stake(arguments: Any) -> bool:
    """Whether a gradient would be lost if these were treated as plain numbers."""
    return recording.get() and any(getattr(x, "requires_grad", False) for x in nested.leaves(arguments))


def through_our_ops(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
    """The result; or NotImplemented, if we have no op for this function with these arguments."""
    if (ours := RECORDED.get(function)) is None:
        return NotImplemented
    if accepts(ours, args, kwargs):
        return ours(*args, **kwargs)
    return call_in_other_words(function, ours, args, kwargs)


def _name(function: Any) -> str:
    """As it is typed, such as `np.linalg.norm` or `np.add.at`."""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        return f"np.{owner.__name__}.{function.__name__}"
    return f"{(getattr(function, '__module__', None) or 'numpy').replace('numpy', 'np')}.{function.__name__}"


def _is_inexact(value: Any) -> bool:
    return isinstance(value, float) or (hasattr(value, "dtype") and value.dtype.kind in "fc")


def _on_the_values(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
    """Call it on the tensors' arrays, which it must not change, as the graph would never hear of that."""
    with ExitStack() as loans:

        def lend(value: Any) -> Any:
            if not isinstance(value, Recorder):
                return value
            return (
                value._data
                if function in (np.shape, np.ndim)
                else loans.enter_context(read_only(value._data))
            )

        return function(*nested.mapped(lend, args), **nested.mapped(lend, kwargs))
