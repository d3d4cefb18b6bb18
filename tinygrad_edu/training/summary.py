"""The table that `model.summary()` prints."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import ancestors, set_recording
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.symbols import symbols_in
from tinygrad_edu.support import several
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.several import Several
from tinygrad_edu.support.text import format_table
from tinygrad_edu.training.outputs import as_one

ANY_SIZE = 64  # stands in for a size that the model leaves open


def blank_example(input_shape: Any, rows: int = 1) -> Array:
    """A batch of examples that are all zeros, with which to find out the shapes inside a model."""
    zeros = several.each_shape(
        lambda shape: np.zeros((rows, *(n or ANY_SIZE for n in shape[1:]))), input_shape
    )
    return zeros if several.is_one_shape(input_shape) else Several(zeros)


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
    header, rows = _steps_of(model._wiring) if model._wiring else _layers_of(model)
    trainable = sum(parameter.size for parameter in model.parameters())
    return "\n".join(
        [
            f"{model}, input {model.input_shape}",
            format_table([*header, "Parameters"], rows, left=len(header)),
            f"Total parameters: {model.count_params():,} ({trainable:,} trainable)",
        ]
    )


def _layers_of(model: Any) -> tuple[list[str], list[list[str]]]:
    with set_recording(True):
        outputs = model(model._as_tensor(blank_example(model.input_shape)))
    shapes = {}  # of the last value computed inside each layer
    for node in ancestors(as_one(outputs)._node):
        call = node.scope if node.op else None
        while call:
            shapes[call.layer], call = (None, *node.shape[1:]), call.outer

    rows = []
    for name, layer in layers_by_name(model.layers).items():
        shape = shapes.get(layer, layer.input_shape)  # a layer such as Dropout computed nothing
        rows.append([f"{name} ({type(layer).__name__})", str(shape), f"{layer.count_params():,}"])
    return ["Layer", "Output shape"], rows


def _steps_of(wiring: Any) -> tuple[list[str], list[list[str]]]:
    """For a graph of layers, with a row for each use of a layer that is shared."""
    names, counted = wiring.symbol_names(), set()
    rows = [[f"{names[symbol]} (Input)", str(symbol.shape), "", ""] for symbol in symbols_in(wiring.inputs)]
    for name, step in zip(wiring.step_names, wiring.steps, strict=True):
        layer, count = step.function, ""
        if isinstance(layer, Layer):
            name, count = (
                f"{name} ({type(layer).__name__})",
                "shared" if layer in counted else f"{layer.count_params():,}",
            )
            counted.add(layer)
        shapes = ", ".join(str(symbol.shape) for symbol in symbols_in(step.results))
        rows.append(
            [name, shapes, ", ".join(dict.fromkeys(str(names[each]) for each in step.reads())), count]
        )
    return ["Layer", "Output shape", "Input from"], rows
