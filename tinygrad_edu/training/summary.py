"""The table that `model.summary()` prints."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import ancestors, set_recording
from tinygrad_edu.nn import Layer
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.text import format_table

ANY_SIZE = 64  # stands in for a size that the model leaves open


def blank_example(input_shape: Sequence[int | None]) -> Array:
    """A batch of one example, all zeros, with which to find out the shapes inside a model."""
    return np.zeros((1, *(n or ANY_SIZE for n in input_shape[1:])))


def default_name(kind: type, uses: Counter[str], name: str = "") -> str:
    """As in Keras: dense, dense_1, max_pooling2d, ... `uses` counts the names that are taken."""
    name = name or re.sub("(?<=[a-z])(?=[A-Z])", "_", kind.__name__).lower()
    uses[name] += 1
    return f"{name}_{uses[name] - 1}" if uses[name] > 1 else name


def layers_by_name(layers: Sequence[Layer]) -> dict[str, Layer]:
    uses = Counter[str]()
    return {default_name(type(layer), uses, layer.name): layer for layer in layers}


def table(model: Any) -> str:
    if encoder := model._encoder():
        encoder._adapted_layout()  # without which it has no shape
    if model.input_shape is None:
        raise RuntimeError(
            "The model does not know its input's shape yet. Start it with nn.Input(shape), or call "
            "model.build((None, features)) or fit first."
        )
    with set_recording(True):
        outputs = model(model._as_tensor(blank_example(model.input_shape)))
    shapes = {}  # of the last value computed inside each layer
    for node in ancestors(outputs._node):
        call = node.scope if node.op else None
        while call:
            shapes[call.layer], call = (None, *node.shape[1:]), call.outer

    rows = []
    for name, layer in layers_by_name(model.layers).items():
        shape = shapes.get(layer, layer.input_shape)  # a layer such as Dropout computed nothing
        rows.append([f"{name} ({type(layer).__name__})", str(shape), f"{layer.count_params():,}"])
    trainable = sum(parameter.size for parameter in model.parameters())
    return "\n".join(
        [
            f"{model}, input {model.input_shape}",
            format_table(["Layer", "Output shape", "Parameters"], rows, left=2),
            f"Total parameters: {model.count_params():,} ({trainable:,} trainable)",
        ]
    )
