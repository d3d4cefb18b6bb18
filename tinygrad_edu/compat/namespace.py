"""Everything that `tf` holds, under TensorFlow's names."""

import logging
from typing import Any

import numpy as np

from tinygrad_edu import nn, training
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compat import layers, losses, optimizers
from tinygrad_edu.compat.modules import Module, install_as_tensorflow
from tinygrad_edu.compat.tensors import Adapted, EagerTensor, GradientTape, TensorShape, Variable, constant
from tinygrad_edu.evaluation.labels import as_labels
from tinygrad_edu.support.random import set_seed


def _cast(x: Any, dtype: Any) -> Any:
    keeps_graph = isinstance(x, Tensor) and np.dtype(dtype).kind == "f"
    return x.astype(dtype) if keeps_graph else constant(x, dtype)


def _to_categorical(y: Any, num_classes: int | None = None) -> Any:
    labels = as_labels(y, "y").astype(int)
    rows = np.zeros((*labels.shape, num_classes or labels.max() + 1), np.float32)
    np.put_along_axis(rows, labels[..., None], 1, -1)
    return rows


def _reduction(function: Function) -> Function:
    def reduce(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        return function(x, None if axis is None else tuple(np.ravel(axis).tolist()), keepdims=keepdims)

    reduce.__name__ = function.__name__
    return reduce


def _set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """There is no AutoGraph here, and so nothing to silence."""


_MATH = {
    **{
        name: Adapted(getattr(np, name))
        for name in ("abs", "add", "subtract", "multiply", "exp", "sqrt", "square")
    },
    **{f"reduce_{name}": Adapted(_reduction(getattr(np, name))) for name in ("sum", "mean", "max", "min")},
    **{name: layers.ACTIVATIONS[name] for name in ("sigmoid", "tanh")},
    "argmax": Adapted(lambda x, axis=0: np.argmax(x, axis)),
}
_MODELS = {"Model": layers.Model, "Sequential": layers.Sequential}
_CALLBACKS = {
    name: kind
    for name in training.__all__
    if isinstance(kind := getattr(training, name), type) and issubclass(kind, training.Callback)
    if kind is not training.Watch  # which Keras does not have
}
_POOLS = {
    name.replace("Pooling", "Pool"): kind
    for name, kind in layers.LAYERS.items()
    if name.startswith("MaxPooling")
}

keras = Module(
    "keras",
    **_MODELS,
    Input=layers.Input,
    models=Module("keras.models", **_MODELS),
    layers=Module(
        "keras.layers",
        **layers.LAYERS,
        **_POOLS,
        Layer=layers.Layer,
        Input=layers.Input,
        InputLayer=layers.InputLayer,
    ),
    activations=Module("keras.activations", **layers.ACTIVATIONS),
    losses=Module("keras.losses", **losses.BY_NAME),
    optimizers=Module(
        "keras.optimizers",
        **optimizers.BY_NAME,
        legacy=Module("keras.optimizers.legacy", **optimizers.BY_NAME),
    ),
    regularizers=Module("keras.regularizers", L1=nn.L1, L2=nn.L2, l1=nn.L1, l2=nn.L2),
    callbacks=Module("keras.callbacks", **_CALLBACKS),
    backend=Module(
        "keras.backend",
        floatx=layers.floatx,
        set_floatx=layers.set_floatx,
        clear_session=layers.clear_session,
    ),
    utils=Module("keras.utils", set_random_seed=set_seed, to_categorical=_to_categorical),
)

tf: Any = Module(
    "",
    __version__="2.8.0+tinygrad.edu",
    keras=keras,
    **_MATH,
    math=Module("math", **_MATH, log=Adapted(np.log)),
    nn=Module(
        "nn",
        **{name: layers.ACTIVATIONS[name] for name in ("relu", "sigmoid", "tanh", "softmax", "log_softmax")},
    ),
    random=Module("random", set_seed=set_seed),
    autograph=Module("autograph", set_verbosity=_set_verbosity),
    get_logger=lambda: logging.getLogger("tensorflow"),
    **{name: np.dtype(name) for name in ("float32", "float64", "int32", "int64", "uint8", "bool")},
    **{name: Adapted(getattr(np, name)) for name in ("matmul", "reshape", "transpose")},
    Tensor=EagerTensor,
    TensorShape=TensorShape,
    Variable=Variable,
    GradientTape=GradientTape,
    constant=constant,
    convert_to_tensor=lambda value, dtype=None: (
        _cast(value, dtype or value.dtype) if isinstance(value, Tensor) else constant(value, dtype)
    ),
    cast=_cast,
    zeros=lambda shape, dtype="float32": constant(np.zeros(shape, dtype)),
    ones=lambda shape, dtype="float32": constant(np.ones(shape, dtype)),
)


def install() -> None:
    """Make `import tensorflow` and `from tensorflow.keras... import ...` give ours, in this process only."""
    install_as_tensorflow(tf)
