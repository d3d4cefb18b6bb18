"""Exporting a model to ONNX by translating the graph of one forward pass, node by node.

A graph records numbers, and not where they came from. So the model runs twice, on batches of different
sizes and values. A size that differs between the runs depends on the batch. Anything else that differs was
computed outside the graph, and would be frozen wrongly, so we refuse it.
"""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tinygrad_edu.autograd.graph import Node, ancestors, set_recording
from tinygrad_edu.deploy.onnx_builder import BATCHES, Builder, Step
from tinygrad_edu.deploy.onnx_ops import TRANSLATIONS
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.errors import import_extra
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.training import Model
from tinygrad_edu.training.summary import ANY_SIZE

OPSET, IR_VERSION = 17, 8  # ONNX's defaults are newer than ONNX Runtime accepts

OUTSIDE_THE_GRAPH = (
    "The model cannot be exported: {} was computed from the input outside the graph, by a comparison, len(), "
    ".item() or an if. Write it with ops instead, such as relu or np.maximum for a mask, "
    "and .mean() for len()."
)


def export_onnx(model: Model, path: PathLike, input_shape: Sequence[int] | None = None) -> None:
    """Write a network as an ONNX file from `input` to `output`, in float32, for any batch size.

    `input_shape` is one example's, and is needed only if the model leaves a size open.
    """
    onnx = import_extra("onnx", "onnx")
    if not isinstance(model, Model):
        raise TypeError(
            f"export_onnx takes a network, not a {type(model).__name__}. Trees can be saved and served."
        )
    if not model.built or model.input_shape is None:
        raise RuntimeError("The model has no weights to export yet. Build it or fit it first.")
    shape = model.input_shape[1:] if input_shape is None else tuple(input_shape)
    if None in shape:
        example = tuple(n or ANY_SIZE for n in shape)
        raise ValueError(
            f"The model takes examples of any size, {shape}. Choose one, as in input_shape={example}."
        )

    builder = Builder(onnx)
    (source, nodes), (_, twins) = (_trace(copy.deepcopy(model), (m, *shape)) for m in BATCHES)
    if [node.op for node in nodes] != [twin.op for twin in twins]:
        raise ValueError(OUTSIDE_THE_GRAPH.format("its sequence of steps"))
    names: dict[Node | None, str] = {source: "input"}
    for node, twin in zip(nodes, twins, strict=True):
        if node.op is None:
            continue
        if node.op not in TRANSLATIONS:
            raise NotImplementedError(
                f"The op {node.op.name} has no ONNX form. Write it with built-in ops instead."
            )
        inputs = []
        for parent, value, other in zip(node.parents, node.inputs, twin.inputs, strict=True):
            if parent is None or parent not in names:
                names[parent] = _constant(builder, on_host(value), on_host(other), node)
            inputs.append(names[parent])
        names[node] = TRANSLATIONS[node.op](Step(builder, node, twin), *inputs)

    output_shape = [
        n if n == other else "batch" if (n, other) == BATCHES else None
        for n, other in zip(nodes[-1].shape, twins[-1].shape, strict=True)
    ]
    builder.nodes.append(onnx.helper.make_node("Identity", [names[nodes[-1]]], ["output"]))
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, sizes)]
        for name, sizes in (("input", ["batch", *shape]), ("output", output_shape))
    ]
    graph = onnx.helper.make_graph(builder.nodes, str(model), *ends, builder.constants)
    exported = onnx.helper.make_model(
        graph,
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="tinygrad_edu",
    )
    onnx.checker.check_model(exported)
    destination = Path(path).expanduser()
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.write_bytes(exported.SerializeToString())


def _trace(model: Model, shape: tuple[int, ...]) -> tuple[Node, list[Node]]:
    x = model._as_tensor(np.random.default_rng(shape[0]).standard_normal(shape))
    with set_recording(True), np.errstate(all="ignore"):
        nodes = ancestors(model(x, training=False)._node)
    if x._node not in nodes:
        raise ValueError(OUTSIDE_THE_GRAPH.format("its whole output"))
    return x._node, nodes


def _constant(builder: Builder, value: Array, other: Array, user: Node) -> str:
    value, other = np.asarray(value), np.asarray(other)
    if np.array_equal(value, other, equal_nan=True):
        return builder.floats(value)
    is_blank = value.dtype.kind == "f" and len(np.union1d(value, other)) == 1  # such as np.zeros((len(x), n))
    if not is_blank:
        raise ValueError(OUTSIDE_THE_GRAPH.format(f"an input of {user.op.name}"))
    return builder.add("Expand", builder.floats(value.flat[0]), builder.shape(value.shape, other.shape))
