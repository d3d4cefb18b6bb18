"""Small helpers for arrays, shared by every part of the library."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

# An ndarray, or anything that stands in for one: a number, a NumPy scalar, a Tensor.
Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
Axis: TypeAlias = int | tuple[int, ...] | None

EXACT_IN_FLOAT32 = 2**24  # beyond this, it skips some whole numbers


def is_array(value: object) -> bool:
    """Whether NumPy's functions can work on this value as it is."""
    return hasattr(value, "__array_function__")


def as_floats(data: Any, dtype: DTypeLike | None = None) -> Array:
    """A new float array: Python numbers become float64, and float arrays keep their precision.

    >>> as_floats([1, 2]).dtype, as_floats(np.uint8([1, 2])).dtype
    (dtype('float64'), dtype('float32'))
    """
    try:
        array = data if is_array(data) else np.asarray(data)
    except ValueError as error:
        raise ValueError(f"The rows have different lengths; make them equal. ({error})") from None
    if array.dtype.kind == "O" and all(isinstance(v, int | float | np.number) for v in array.flat):
        array = array.astype(np.float64)  # a table that mixes booleans, integers and floats
    if array.dtype.kind not in "biuf":
        raise TypeError(f"Expected real numbers, but got {data!r:.60}. Turn it into numbers first.")
    if dtype is None and hasattr(data, "dtype"):
        dtype = array.dtype if array.dtype.kind == "f" else np.result_type(array.dtype, np.float32)
    return array.astype(float_dtype(np.float64 if dtype is None else dtype))


def float_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Check that a dtype asked for can hold gradients."""
    if np.dtype(dtype).kind != "f":
        raise TypeError(f"dtype must be float32 or float64, not {np.dtype(dtype)}.")
    return np.dtype(dtype)


def peek(value: Array) -> Array:
    """The numbers themselves, even while a program is being traced. For checks, which compute no result."""
    return getattr(value, "_example", value)


def check_values(check: Callable[..., Any], value: Array, *settings: Any) -> None:
    """Run a check that looks at the numbers. If they are being traced, a replay will repeat the check."""
    check(peek(value), *settings)
    if peek(value) is not value:
        value.note_check(check, settings)


def all_finite(value: Array) -> bool:
    """Whether the value is free of NaN and infinity."""
    value = value if type(value) is np.ndarray else peek(value)
    # The sum of squares nearly always settles it, in one quick pass
    return math.isfinite(np.vdot(value, value)) or bool(np.isfinite(value).all())
