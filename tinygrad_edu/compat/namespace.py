"""Everything that `tf` holds, under TensorFlow's names."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from tinygrad_edu import data, nn
from tinygrad_edu.compat import (
    callbacks,
    datasets,
    functions,
    initializers,
    layers,
    losses,
    metrics,
    models,
    optimizers,
)
from tinygrad_edu.compat.modules import Module, install_as_tensorflow
from tinygrad_edu.compat.tensors import Adapted, EagerTensor, GradientTape, Variable, constant
from tinygrad_edu.compat.variable_holder import VariableHolder
from tinygrad_edu.evaluation.labels import as_labels
from tinygrad_edu.nn.symbols import TensorShape

VERSION = "2.8.0+tinygrad.edu"


def _to_categorical(y: Any, num_classes: int | None = None) -> Any:
    labels = as_labels(y, "y").astype(int)
    rows = np.zeros((*labels.shape, num_classes or labels.max() + 1), np.float32)
    np.put_along_axis(rows, labels[..., None], 1, -1)
    return rows


def _dataset(name: str, load: Any) -> Module:
    return Module(f"keras.datasets.{name}", load_data=lambda: load())


def _latest_checkpoint(checkpoint_dir: Any) -> str | None:
    files = (path for path in Path(checkpoint_dir).glob("*") if path.is_file())
    return max(map(str, files), key=lambda path: (Path(path).stat().st_mtime_ns, path), default=None)


def _set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """There is no AutoGraph here, and so nothing to silence."""


_MODELS = {"Model": models.Model, "Sequential": models.Sequential}
_POOLS = {
    name.replace("Pooling", "Pool"): kind
    for name, kind in layers.LAYERS.items()
    if name.startswith("MaxPooling")
}

keras = Module(
    "keras",
    __version__=VERSION,
    **_MODELS,
    Input=layers.Input,
    Layer=layers.Layer,
    Variable=initializers.keras_variable,
    models=Module("keras.models", **_MODELS, load_model=models.load_model),
    saving=Module("keras.saving", load_model=models.load_model),
    layers=Module(
        "keras.layers",
        **layers.LAYERS,
        **layers.FUNCTIONS,
        **_POOLS,
        Layer=layers.Layer,
        Input=layers.Input,
        InputLayer=layers.InputLayer,
        Lambda=layers.Lambda,
    ),
    ops=Module("keras.ops", **functions.KERAS_OPS),
    random=Module("keras.random", normal=functions.normal, uniform=functions.uniform),
    activations=Module("keras.activations", **layers.ACTIVATIONS),
    initializers=Module("keras.initializers", **initializers.BY_NAME),
    losses=Module("keras.losses", **losses.BY_NAME, **losses.FUNCTIONS, Loss=losses.Loss),
    metrics=Module("keras.metrics", **metrics.BY_NAME, **losses.FUNCTIONS),
    optimizers=Module(
        "keras.optimizers",
        **optimizers.BY_NAME,
        legacy=Module("keras.optimizers.legacy", **optimizers.BY_NAME),
    ),
    regularizers=Module(
        "keras.regularizers", L1=nn.L1, L2=nn.L2, L1L2=nn.L1L2, l1=nn.L1, l2=nn.L2, l1_l2=nn.L1L2
    ),
    callbacks=Module("keras.callbacks", **callbacks.BY_NAME),
    datasets=Module(
        "keras.datasets",
        mnist=_dataset("mnist", data.load_mnist),
        fashion_mnist=_dataset("fashion_mnist", data.load_fashion_mnist),
    ),
    backend=Module(
        "keras.backend",
        floatx=layers.floatx,
        set_floatx=layers.set_floatx,
        clear_session=layers.clear_session,
    ),
    utils=Module("keras.utils", set_random_seed=functions.set_seed, to_categorical=_to_categorical),
)

_L2_NORMALIZE = functions.LINALG["l2_normalize"]
_IN_NN = {name: function for name, function in layers.ACTIVATIONS.items() if name != "linear"}

tf: Any = Module(
    "",
    __version__=VERSION,
    version=Module("version", VERSION=VERSION),
    keras=keras,
    **functions.TF,
    math=Module("math", **functions.MATH, log=Adapted(np.log), l2_normalize=_L2_NORMALIZE),
    linalg=Module("linalg", **functions.LINALG),
    nn=Module("nn", **_IN_NN, l2_normalize=_L2_NORMALIZE),
    random=Module("random", set_seed=functions.set_seed, normal=functions.normal, uniform=functions.uniform),
    data=Module("data", Dataset=datasets.Dataset, AUTOTUNE=datasets.AUTOTUNE),
    train=Module("train", latest_checkpoint=_latest_checkpoint),
    autograph=Module("autograph", set_verbosity=_set_verbosity),
    get_logger=lambda: logging.getLogger("tensorflow"),
    **{name: np.dtype(name) for name in ("float32", "float64", "int32", "int64", "uint8", "bool")},
    newaxis=None,
    Tensor=EagerTensor,
    TensorShape=TensorShape,
    Variable=Variable,
    Module=VariableHolder,
    GradientTape=GradientTape,
    constant=constant,
)


def install() -> None:
    """Make `import tensorflow` and `import keras` give this library, so that code for them runs on it.

    TensorFlow, with its part Keras, is the large framework that many courses use. Put this call at the top of
    such a notebook or script, before its imports, and the rest can stay as it is, with no TensorFlow
    installed. Any import from those two, such as `from tensorflow.keras.layers import Dense`, then gives
    ours. The commonly taught parts are covered, and asking for any other is an error that says so.

    It lasts only as long as this run of Python, and changes nothing on your computer. To leave `import`
    alone, use `compat.tf`, which is the very thing that `import tensorflow` would give.

    Raises:
        RuntimeError: If the real TensorFlow is already imported. Restart Python, or the notebook's kernel,
            and call this first. If only the real Keras is, you get a warning, and `import keras` still gives
            that.

    Example:
        >>> from tinygrad_edu import compat
        >>> compat.install()  # doctest: +SKIP
        >>> import tensorflow as tf  # doctest: +SKIP
        >>> model = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(3)])
        >>> model.count_params()
        9
    """
    install_as_tensorflow(tf)
