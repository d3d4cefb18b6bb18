"""A stand-in for CuPy, which refuses what CuPy 13.6 or 14.3 refuses, and permits what they permit.

`test_stand_in.py` lists those ways, and holds the real CuPy to the same list wherever there is a GPU.
"""

from types import SimpleNamespace

import numpy as np

# Of the functions that NumPy has, these are the ones we may use: CuPy has each of them too.
FUNCTIONS = {
    *("abs", "any", "arange", "argsort", "broadcast_to", "clip", "concatenate", "copyto", "count_nonzero"),
    *("cumsum", "diag", "dot", "einsum", "empty_like", "expand_dims", "fill_diagonal", "flip", "full_like"),
    *("may_share_memory", "max", "mean", "min", "moveaxis", "ndim", "ones_like", "outer", "pad", "prod"),
    *("ravel", "reshape", "shape", "solve", "split", "squeeze", "stack", "std", "sum", "swapaxes", "tile"),
    *("transpose", "unravel_index", "var", "vdot", "where", "zeros_like"),
    *("cholesky", "det", "inv", "repeat", "slogdet", "tril"),
}
has_cublas = True


def _inside(value, mixing=False):
    if isinstance(value, ndarray):
        return value._array
    if isinstance(value, np.ndarray) and not mixing:
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    if isinstance(value, list | tuple):
        return type(value)(_inside(item, mixing) for item in value)
    if isinstance(value, dict):
        return {key: _inside(item, mixing) for key, item in value.items()}
    return value


def _outside(value):
    if isinstance(value, np.ndarray | np.generic):
        return ndarray(np.asarray(value))
    if isinstance(value, tuple):  # a named one too, as slogdet gives
        return tuple(map(_outside, value))
    return list(map(_outside, value)) if type(value) is list else value


def is_any_array(value):
    return isinstance(value, ndarray | np.ndarray)


def _wrapped(index, shape):
    """The index in NumPy's terms. An array's entries that are out of range wrap round, with no error."""
    parts = _inside(index if isinstance(index, tuple) else (index,), mixing=True)
    parts = [
        np.array(p, None if len(p) else int) if isinstance(p, list | tuple | range) else p for p in parts
    ]
    is_mask = [np.asarray(part).dtype == bool for part in parts]
    taken = [
        0 if p is None or p is ... else np.ndim(p) if m else 1 for p, m in zip(parts, is_mask, strict=True)
    ]
    axis = 0
    for i, part in enumerate(parts):
        if isinstance(part, np.ndarray) and part.dtype.kind in "iu" and axis < len(shape):
            parts[i] = np.asarray(part % shape[axis])
        axis += len(shape) - sum(taken) if part is ... else taken[i]
    return tuple(parts)


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    __cuda_array_interface__ = None

    def __init__(self, array):
        self._array = array

    def get(self):
        return self._array.copy()

    def __array__(self, *args, **kwargs):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`.")

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        if not all(isinstance(x, ndarray | np.ndarray | np.generic | int | float) for x in args):
            return NotImplemented  # a tensor, or a list, or the tuple that np.add.at takes for an index
        if ufunc is np.matmul and not has_cublas:
            raise ImportError("libcublas.so.12: cannot open shared object file")
        result = getattr(ufunc, method)(*_inside(args), **_inside(kwargs))
        return kwargs["out"][0] if "out" in kwargs else _outside(result)

    def __array_function__(self, function, types, args, kwargs):
        if not set(types) <= {ndarray, np.ndarray}:
            return NotImplemented
        assert function.__name__ in FUNCTIONS, f"Does CuPy have {function.__name__}? If so, list it."
        if function is np.linalg.solve and args[0].shape[:-2] != args[1].shape[:-2]:
            raise ValueError("a must have (..., M, M) shape and b must have (..., M, K)")
        if function in (np.where, np.clip) and not is_any_array(args[0]):
            raise AttributeError(f"{type(args[0]).__name__!r} object has none of an array's methods")
        result = function(*_inside(args), **_inside(kwargs))
        if function is np.broadcast_to:
            result = np.lib.stride_tricks.as_strided(args[0]._array, result.shape, result.strides)  # writable
        return result if function is np.shape else _outside(result)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._array, name)
        if callable(found):
            return lambda *args, **kwargs: _outside(found(*_inside(args), **_inside(kwargs)))
        return _outside(found)

    def __getitem__(self, index):
        return _outside(self._array[_wrapped(index, self.shape)])

    def __setitem__(self, index, value):
        index = _wrapped(index, self.shape)
        if not any(map(is_any_array, index)) and not isinstance(value, ndarray) and np.ndim(value):
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        self._array[index] = _inside(value, mixing=True)

    def __len__(self):
        return len(self._array)

    def __iter__(self):
        return map(_outside, self._array)

    def __bool__(self):
        return bool(self._array)

    def __float__(self):
        return float(self._array)

    def __int__(self):
        return int(self._array)


def asarray(array):
    return array if isinstance(array, ndarray) else ndarray(np.array(array))


def zeros(shape):
    return ndarray(np.zeros(shape))


def _as_strided(array, shape, strides):
    return ndarray(np.lib.stride_tricks.as_strided(array._array, shape, strides))


def _add_at(array, index, values):
    np.add.at(array._array, _wrapped(index, array.shape), _inside(values))


add = SimpleNamespace(at=_add_at)
lib = SimpleNamespace(stride_tricks=SimpleNamespace(as_strided=_as_strided))
