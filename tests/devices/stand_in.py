"""A stand-in for CuPy. Like CuPy's, its arrays answer NumPy's functions, never turn into NumPy's
arrays unasked, and refuse to mix with them."""

from types import SimpleNamespace

import numpy as np

# Of the functions and methods that NumPy has, these are the ones we may use: CuPy has each of them too.
FUNCTIONS = {
    *[
        "abs",
        "any",
        "arange",
        "argsort",
        "broadcast_to",
        "clip",
        "concatenate",
        "count_nonzero",
        "cumsum",
        "diag",
        "dot",
        "einsum",
        "empty_like",
        "expand_dims",
        "flip",
        "full_like",
    ],
    *[
        "may_share_memory",
        "max",
        "mean",
        "min",
        "moveaxis",
        "ndim",
        "ones_like",
        "outer",
        "pad",
        "prod",
        "ravel",
        "reshape",
        "shape",
        "solve",
        "split",
    ],
    *[
        "squeeze",
        "stack",
        "std",
        "sum",
        "swapaxes",
        "tile",
        "transpose",
        "unravel_index",
        "var",
        "vdot",
        "where",
        "zeros_like",
    ],
}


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
    return type(value)(map(_outside, value)) if type(value) in (list, tuple) else value


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    __cuda_array_interface__ = None

    def __init__(self, array):
        self._array = array

    def get(self):
        return self._array.copy()

    def __array__(self, *args, **kwargs):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`.")

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        if any(hasattr(x, "__array_ufunc__") and not isinstance(x, ndarray | np.ndarray) for x in args):
            return NotImplemented
        if method == "at" and isinstance(args[1], tuple):
            return NotImplemented
        result = getattr(ufunc, method)(*_inside(args), **_inside(kwargs))
        return kwargs["out"][0] if "out" in kwargs else _outside(result)

    def __array_function__(self, function, types, args, kwargs):
        if not set(types) <= {ndarray, np.ndarray}:
            return NotImplemented
        assert function.__name__ in FUNCTIONS, f"Does CuPy have {function.__name__}? If so, list it."
        if function is np.linalg.solve and args[1].ndim > 1 and args[0].shape[:-2] != args[1].shape[:-2]:
            raise ValueError("a must have (..., M, M) shape and b must have (..., M, K)")
        result = function(*_inside(args), **_inside(kwargs))
        return result if function is np.shape else _outside(result)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._array, name)
        if callable(found):
            return lambda *args, **kwargs: _outside(found(*_inside(args), **_inside(kwargs)))
        return _outside(found)

    def __getitem__(self, index):
        return _outside(self._array[_inside(index, mixing=True)])

    def __setitem__(self, index, value):
        self._array[_inside(index, mixing=True)] = _inside(value)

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
    np.add.at(array._array, _inside(index, mixing=True), _inside(values))


add = SimpleNamespace(at=_add_at)
lib = SimpleNamespace(stride_tricks=SimpleNamespace(as_strided=_as_strided))
