"""Reading arguments as NumPy does: shapes, indices, and those that change nothing, such as `out=None`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op, Options, Recorder
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array, check_values, is_array

DEFAULTS = {"dtype": None, "out": None, "where": True}
METHOD_DEFAULTS = DEFAULTS | {"keepdims": False, "ddof": 0, "mode": "raise"}  # and None for any other
ABOUT_MEMORY = {"casting", "subok", "copy", "order"}  # no value depends on them, unless ours takes them too
OTHER_NAMES = {"newshape": "shape", "correction": "ddof"}

signature = functools.cache(inspect.signature)


def accepts(ours: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> bool:
    if isinstance(ours, Op):
        return not kwargs
    try:
        signature(ours).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def call_in_other_words(
    function: Callable[..., Any], ours: Callable[..., Any], args: tuple[Any, ...], kwargs: Options
) -> Any:
    """The result, from our function; or NotImplemented, if that lacks an argument that matters."""
    args, kwargs = _simplified(function, ours, args, kwargs)
    dtype = kwargs.pop("dtype", None)
    if not accepts(ours, args, kwargs):
        return NotImplemented
    if dtype is None:
        return ours(*args, **kwargs)
    if np.dtype(dtype).kind != "f":
        return NotImplemented
    result = ours(*nested.mapped(lambda x: x.astype(dtype) if is_array(x) else x, args), **kwargs)
    return result if result is NotImplemented or result.dtype == dtype else result.astype(dtype)


def _simplified(
    function: Callable[..., Any], ours: Callable[..., Any], args: tuple[Any, ...], kwargs: Options
) -> tuple[tuple[Any, ...], Options]:
    """The same call of NumPy's function, in the words that ours takes, as far as that is possible."""
    wanted = signature(ours.forward if isinstance(ours, Op) else ours).parameters
    positional = [name for name, p in wanted.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    try:
        numpys = dict(signature(function).parameters)
    except ValueError:  # older versions do not describe their functions that are written in C
        numpys = {}
    if len(args) <= len(numpys) and not any(p.kind is p.VAR_POSITIONAL for p in numpys.values()):
        by_name = dict(zip(numpys, args, strict=False))
        args, kwargs = args[: len(positional)], dict(list(by_name.items())[len(positional) :]) | kwargs

    defaults = {name: p.default for name, p in numpys.items()} | DEFAULTS
    kept = {
        OTHER_NAMES.get(name, name): value
        for name, value in kwargs.items()
        if not (name in defaults and value is defaults[name]) and (name in wanted or name not in ABOUT_MEMORY)
    }
    while len(args) < len(positional) and positional[len(args)] in kept:
        args += (kept.pop(positional[len(args)]),)
    return args, kept


def as_method(function: Any) -> Callable[..., Any]:
    """So that `t.repeat(2)` is `np.repeat(t, 2)`."""
    return lambda self, *args, **options: function(self, *args, **options)


def given(**options: Any) -> Options:
    """Those that are not at NumPy's default. Passing the rest on is slower, and CuPy refuses some."""
    # With ==, an array would be compared element by element.
    return {name: value for name, value in options.items() if value is not METHOD_DEFAULTS.get(name)}


def unpacked(arguments: tuple[Any, ...]) -> Any:
    """Read `reshape(2, 3)` and `reshape((2, 3))` alike."""
    if len(arguments) == 1 and not isinstance(arguments[0], int | np.integer):
        return None if arguments[0] is None else tuple(arguments[0])
    return arguments


def as_index(index: Any) -> tuple[Any, ...]:
    """An index as a tuple. A tensor of whole numbers, such as labels, may be a part of it."""
    parts = list(index) if isinstance(index, tuple) else [index]
    for i, part in enumerate(parts):
        if isinstance(part, Recorder):
            check_values(_check_whole, part._data)
            parts[i] = part._data.astype(np.intp)
        elif hasattr(part, "__array__") and not is_array(part) and np.ndim(part):
            parts[i] = np.asarray(part)  # a pandas column, say
    return tuple(parts)


def _check_whole(index: Array) -> None:
    if np.any(index.astype(np.intp) != index):
        raise IndexError("A tensor used as an index must hold whole numbers.")
