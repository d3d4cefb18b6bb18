"""What happens when a NumPy function is given a tensor: it is recorded, or it is safe, or it fails."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import recording
from tinygrad_edu.autograd.numpy_api import RECORDED
from tinygrad_edu.autograd.op import Op, Options, Recorder
from tinygrad_edu.support import nested

# These look at a tensor's shape and dtype, never at its values.
_BLIND = (np.zeros_like, np.ones_like, np.empty_like)

_signature = functools.cache(inspect.signature)


def call_numpy(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
    """Call a NumPy function some of whose arguments are tensors."""
    if (result := through_our_ops(function, args, kwargs)) is not NotImplemented:
        return result

    at_stake = recording.get() and function not in _BLIND
    at_stake = at_stake and any(getattr(x, "requires_grad", False) for x in nested.leaves([args, kwargs]))
    if at_stake and kwargs.get("out") is not None:
        raise TypeError(
            "An array cannot hold a tensor's gradient, so `array += tensor` and `out=` would lose "
            "it. Write `total = total + tensor`, or use tensor.numpy() if you want only the value."
        )
    result = function(*nested.mapped(_read_only, args), **nested.mapped(_read_only, kwargs))
    if at_stake and any(map(_is_inexact, nested.leaves(result))):
        how = " with these arguments" if function in RECORDED else ""
        raise TypeError(
            f"np.{function.__name__} has no derivative here{how}, so the gradient would be lost. "
            "If you want only the value, pass tensor.numpy(); to differentiate it, define a tg.Op."
        )
    return result.copy() if isinstance(result, np.ndarray) and result.base is not None else result


def through_our_ops(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
    """The result; or NotImplemented, if we have no op for this function with these arguments."""
    ours = RECORDED.get(function)
    return ours(*args, **kwargs) if ours and _accepts(ours, args, kwargs) else NotImplemented


def _accepts(ours: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> bool:
    if isinstance(ours, Op):
        return not kwargs
    try:
        _signature(ours).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _is_inexact(value: Any) -> bool:
    return isinstance(value, float) or (hasattr(value, "dtype") and value.dtype.kind in "fc")


def _read_only(value: Any) -> Any:
    """A tensor's array, as a view that NumPy cannot write to unnoticed."""
    return np.broadcast_to(value._data, value._data.shape) if isinstance(value, Recorder) else value
