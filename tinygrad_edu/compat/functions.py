"""The functions of `tf` and of `keras.ops`. Most are NumPy's, under another name or with other defaults."""

import builtins
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Function, plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compat import losses
from tinygrad_edu.compat.layers import ACTIVATIONS
from tinygrad_edu.compat.tensors import Adapted, as_tensor, constant
from tinygrad_edu.nn.merging import with_length_1
from tinygrad_edu.nn.symbolic import Symbolic
from tinygrad_edu.nn.symbols import TensorShape
from tinygrad_edu.support import nested, random
from tinygrad_edu.support.arrays import Array

# Making tensors.


def zeros(shape: Any, dtype: Any = "float32") -> Array:
    return constant(np.zeros(shape, dtype))


def ones(shape: Any, dtype: Any = "float32") -> Array:
    return constant(np.ones(shape, dtype))


def eye(num_rows: int, num_columns: int | None = None, dtype: Any = "float32") -> Array:
    return constant(np.eye(num_rows, num_columns, dtype=dtype))


def linspace(start: Any, stop: Any, num: int) -> Array:
    dtype = constant(start).dtype
    return constant(np.linspace(plain(start), plain(stop), num), dtype if dtype.kind == "f" else np.float64)


def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None) -> Array:
    ends = [plain(each) for each in ((0, start) if limit is None else (start, limit))]
    has_floats = np.result_type(*ends, delta).kind == "f"
    return constant(np.arange(ends[0], ends[1], delta), dtype or (np.float32 if has_floats else np.int32))


def cast(x: Any, dtype: Any) -> Any:
    keeps_graph = isinstance(x, Symbolic) or (isinstance(x, Tensor) and np.dtype(dtype).kind == "f")
    return x.astype(dtype) if keeps_graph else constant(x, dtype)


def convert_to_tensor(value: Any, dtype: Any = None) -> Any:
    has_tensors = any(
        isinstance(each, Tensor) for each in (value if isinstance(value, list | tuple) else [value])
    )
    return cast(tensor := as_tensor(value), dtype or tensor.dtype) if has_tensors else constant(value, dtype)


# Random numbers. Calls that give the same `seed` share a generator, which `set_seed` starts afresh.

_generator_for = functools.cache(np.random.default_rng)


def set_seed(seed: int) -> None:
    random.set_seed(seed)
    _generator_for.cache_clear()


def generator_for(seed: int | None) -> np.random.Generator:
    return random.generator() if seed is None else _generator_for(seed)


def normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = "float32", seed: int | None = None
) -> Array:
    return constant(generator_for(seed).normal(plain(mean), plain(stddev), shape), dtype)


def uniform(
    shape: Any, minval: Any = 0, maxval: Any = None, dtype: Any = "float32", seed: int | None = None
) -> Array:
    if np.dtype(dtype).kind == "f":
        return constant(generator_for(seed).uniform(minval, 1 if maxval is None else maxval, shape), dtype)
    if maxval is None:
        raise ValueError("Random integers need a maxval, which is one more than the largest of them.")
    return constant(generator_for(seed).integers(minval, maxval, shape), dtype)


# Computing.


def _reduction(function: Function) -> Adapted:
    def reduce(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        return function(x, None if axis is None else tuple(np.ravel(axis).tolist()), keepdims=keepdims)

    reduce.__name__ = function.__name__
    return Adapted(reduce)


def matmul(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    return np.matmul(
        np.swapaxes(a, -1, -2) if transpose_a else a, np.swapaxes(b, -1, -2) if transpose_b else b
    )


def transpose(a: Array, perm: Any = None, *, axes: Any = None) -> Array:
    """`axes` is NumPy's name for `perm`."""
    return np.transpose(a, axes if perm is None else perm)


def reshape(tensor: Array, shape: Any, order: Any = "C", **numpy_options: Any) -> Array:
    return np.reshape(tensor, np.ravel(shape).tolist(), order, **numpy_options)


def squeeze(input: Array, axis: Any = None) -> Array:
    return np.squeeze(input, None if axis is None else tuple(np.ravel(axis).tolist()))


def one_hot(indices: Array, depth: int, dtype: Any = "float32") -> Array:
    """An index that is out of range gives a row of zeros."""
    rows = (indices if isinstance(indices, Symbolic) else plain(indices))[..., None] == np.arange(depth)
    return cast(rows, dtype)


def argsort(values: Array, axis: int = -1, direction: str = "ASCENDING", stable: bool = False) -> Array:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f'direction must be "ASCENDING" or "DESCENDING", not {direction!r}.')
    keys = plain(values).astype(np.float64) * (1 if direction == "ASCENDING" else -1)
    return np.argsort(keys, axis, kind="stable").astype(np.int32)


def l2_normalize(x: Array, axis: Any = None, epsilon: float = 1e-12) -> Array:
    return with_length_1(x, tuple(axis) if isinstance(axis, list) else axis, epsilon)


def round(x: Array) -> Array:
    return np.round(plain(x))  # which has no slope, so a tape need not hear of it


def where(condition: Array, x: Any = None, y: Any = None) -> Array:
    return np.argwhere(condition) if x is None else np.where(condition, x, y)


def shape(input: Any) -> Any:
    return np.shape(input) if isinstance(input, Symbolic) else constant(np.shape(input), np.int32)


def gelu(x: Array, approximate: bool = True) -> Array:
    """`keras.ops` approximates by default, where the activation of the same name is exact."""
    if not approximate:
        return ACTIVATIONS["gelu"](x)
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def add_n(inputs: list[Array]) -> Array:
    return builtins.sum(inputs[1:], inputs[0])


def stop_gradient(input: Array) -> Array:
    return input.detach() if isinstance(input, Tensor | Symbolic) else input


def function(python_function: Any = None, **about_compiling: Any) -> Any:
    """`tf.function` compiles nothing here. As in TensorFlow, arrays arrive inside it as tensors."""
    if python_function is None:
        return function

    @functools.wraps(python_function)
    def with_tensors(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = nested.mapped(
            lambda x: constant(x) if type(x) is np.ndarray else x, (args, kwargs), nested.is_record
        )
        return python_function(*args, **kwargs)

    return with_tensors


def _numpys(names: str) -> dict[str, Any]:
    return {name: Adapted(getattr(np, name)) for name in names.split()}


def _adapted(*functions: Callable[..., Any]) -> dict[str, Any]:
    return {each.__name__: Adapted(each) for each in functions}


_BY_ELEMENT = _numpys(
    "abs add subtract multiply divide exp sqrt square sin cos sign floor maximum minimum "
    "equal not_equal greater less"
)
_BY_ELEMENT |= _adapted(round)
_IN_BOTH = {
    **_numpys("expand_dims where zeros_like ones_like tensordot"),
    **_adapted(squeeze, stop_gradient),
    **{each.__name__: each for each in (zeros, ones, eye, cast, convert_to_tensor)},
    "stack": Adapted(np.stack, takes_a_list=True),
}

MATH = {
    **_BY_ELEMENT,
    **{f"reduce_{name}": _reduction(getattr(np, name)) for name in ("sum", "mean", "max", "min")},
    **{name: ACTIVATIONS[name] for name in ("sigmoid", "tanh")},
    "pow": Adapted(np.power),
    "add_n": Adapted(add_n, takes_a_list=True),
    "argmax": Adapted(lambda x, axis=0: np.argmax(x, axis)),
    "argmin": Adapted(lambda x, axis=0: np.argmin(x, axis)),
}
LINALG = _adapted(matmul, l2_normalize)
TF = {
    **MATH,
    **_IN_BOTH,
    **_adapted(matmul, transpose, reshape, one_hot, argsort, where),
    **{each.__name__: each for each in (linspace, range, function, shape)},
    "concat": Adapted(np.concatenate, takes_a_list=True),
    "gather": Adapted(lambda params, indices, axis=0: np.take(params, indices, axis)),
    "clip_by_value": Adapted(
        lambda t, clip_value_min, clip_value_max: np.clip(t, clip_value_min, clip_value_max)
    ),
}
KERAS_OPS = {
    **_BY_ELEMENT,
    **_IN_BOTH,
    **{name: function for name, function in ACTIVATIONS.items() if name != "linear"},
    **{name: _reduction(getattr(np, name)) for name in ("sum", "mean", "max", "min", "prod", "std", "var")},
    **_numpys(
        "log power clip matmul dot transpose swapaxes argmax argmin argsort take split repeat tile cumsum"
    ),
    "reshape": Adapted(lambda x, newshape: reshape(x, newshape)),
    "concatenate": Adapted(np.concatenate, takes_a_list=True),
    "one_hot": Adapted(lambda x, num_classes: one_hot(x, num_classes)),
    "arange": lambda start, stop=None, step=1, dtype=None: range(start, stop, step, dtype),
    "linspace": lambda start, stop, num=50: cast(linspace(start, stop, num), np.float32),
    "shape": lambda x: TensorShape(np.shape(x)),
    "gelu": Adapted(gelu),
    "binary_crossentropy": losses.FUNCTIONS["binary_crossentropy"].by_element,
    **{
        name: losses.FUNCTIONS[name]
        for name in ("categorical_crossentropy", "sparse_categorical_crossentropy")
    },
    "array": convert_to_tensor,
    "convert_to_numpy": lambda x: np.array(plain(x)),
}
