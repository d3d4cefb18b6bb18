"""What happens when a NumPy function is given a tensor: it is recorded, or it is safe, or it fails."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import recording
from tinygrad_edu.autograd.numpy_api import RECORDED
from tinygrad_edu.autograd.numpy_arguments import accepts, simplified
from tinygrad_edu.autograd.op import Options, Recorder
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import is_array
from tinygrad_edu.support.devices import is_on_gpu
from tinygrad_edu.support.errors import warn

# These look at their first argument's shape and dtype, never at its values.
_BLIND = (np.zeros_like, np.ones_like, np.empty_like, np.full_like)


def call_numpy(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
    """Call a NumPy function some of whose arguments are tensors."""
    if (result := through_our_ops(function, args, kwargs)) is not NotImplemented:
        return result

    read = nested.leaves([args[1:] if function in _BLIND else args, kwargs])
    at_stake = recording.get() and any(getattr(x, "requires_grad", False) for x in read)
    if at_stake and kwargs.get("out") is not None:
        raise TypeError(
            "An array cannot hold a tensor's gradient, so `array += tensor` and `out=` would lose "
            "it. Write `total = total + tensor`, or use tensor.numpy() if you want only the value."
        )
    result = _on_the_values(function, args, kwargs)
    if at_stake and result is None:  # it has put the values somewhere, as np.copyto does
        warn(
            f"np.{function.__name__} has taken a tensor's values out of the graph, so no gradient will flow "
            "through what you compute from them. If you want only the values, pass tensor.numpy()."
        )
    if at_stake and any(map(_is_inexact, nested.leaves(result))):
        how = " with these arguments" if function in (*RECORDED, *_BLIND) else ""
        raise TypeError(
            f"np.{function.__name__} has no derivative here{how}, so the gradient would be lost. "
            "If you want only the value, pass tensor.numpy(); to differentiate it, define a tg.Op."
        )
    return result.copy() if isinstance(result, np.ndarray) and result.base is not None else result


def through_our_ops(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
    """The result; or NotImplemented, if we have no op for this function with these arguments."""
    if (ours := RECORDED.get(function)) is None:
        return NotImplemented
    if accepts(ours, args, kwargs):
        return ours(*args, **kwargs)
    args, kwargs = simplified(function, ours, args, kwargs)
    dtype = kwargs.pop("dtype", None)
    if not accepts(ours, args, kwargs) or np.dtype(dtype).kind != "f":
        return NotImplemented
    if dtype is not None:
        args = nested.mapped(lambda x: x.astype(dtype) if is_array(x) else x, args)
    result = ours(*args, **kwargs)
    return (
        result if dtype is None or result is NotImplemented or result.dtype == dtype else result.astype(dtype)
    )


def _is_inexact(value: Any) -> bool:
    return isinstance(value, float) or (hasattr(value, "dtype") and value.dtype.kind in "fc")


def _on_the_values(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
    """Call it on the tensors' arrays, which it must not change, as the graph would never hear of that."""
    copies = []

    def lend(value: Any) -> Any:
        if not isinstance(value, Recorder):
            return value
        if not is_on_gpu(value._data) or function in (*_BLIND, np.shape, np.ndim):
            return np.broadcast_to(value._data, value._data.shape)  # a read-only view
        copies.append((value._data.copy(), value._data))  # CuPy has no read-only arrays
        return copies[-1][0]

    result = function(*nested.mapped(lend, args), **nested.mapped(lend, kwargs))
    if any(((copy != array) & ((copy == copy) | (array == array))).any() for copy, array in copies):
        raise ValueError(f"To np.{function.__name__}, a tensor is read-only. Write t[...] = values instead.")
    return result
