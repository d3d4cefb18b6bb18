"""Exporting a model to ONNX: trace its forward pass into a program, and translate that step by step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.any_batch import agrees, for_any_batch, most_examples
from tinygrad_edu.compiler.numpy_calls import NumPyCall
from tinygrad_edu.compiler.program import CompileError, Program, Size, Value
from tinygrad_edu.compiler.tracing import Tracing
from tinygrad_edu.deploy.onnx_builder import Builder, Step
from tinygrad_edu.deploy.onnx_ops import NUMPY_CALLS, TRANSLATIONS
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import import_extra, warn
from tinygrad_edu.support.files import PathLike, write_file
from tinygrad_edu.training import Model
from tinygrad_edu.training.summary import ANY_SIZE

OPSET, IR_VERSION = 17, 8  # ONNX's defaults are newer than ONNX Runtime accepts
USUAL_BATCHES = 8, 16, 32, 64, 100, 128, 256
FAR_INPUTS = [(1, 0), (0, 0), (1e-3, 0), (1e6, 0), (0.1, 0.5), (1, 100), (1, -100)]  # a scale and a shift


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
    if (encoder := model._encoder()) and (layout := encoder._adapted_layout()).widens:
        raise ValueError(
            f"An ONNX file takes one array of numbers, but the table that {encoder} reads has text or gaps. "
            "To answer raw rows elsewhere, use model.save and deploy.serve. Or export the layers that follow "
            "the encoder, and give that file the numbers that the encoder makes:\n"
            f"    rest = tg.Sequential([nn.Input(({layout.width},)), *model.layers[1:]])\n"
            "    export_onnx(rest, path)\n"
            '    inputs = model.layers[0](table).numpy().astype("float32")'
        )
    shape = model.input_shape[1:] if input_shape is None else tuple(input_shape)
    if None in shape:
        example = tuple(n or ANY_SIZE for n in shape)
        raise ValueError(
            f"The model takes examples of any size, {shape}. Choose one, as in input_shape={example}."
        )

    builder = Builder(onnx)
    try:
        program, doubts = _forward_pass(model, shape)
        _translate(program, builder)
    except CompileError as error:
        raise ValueError(f"The model cannot be exported: {error}.") from None
    if doubts:
        warn(f"The ONNX file holds what the model did in trials, and may be wrong elsewhere: {doubts[0]}.")

    output_shape = [
        "batch" if n == Size(1, 0) else n if isinstance(n, int) else None for n in program.outputs[0].shape
    ]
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
    write_file(path, exported.SerializeToString())


def _forward_pass(model: Model, shape: tuple[int, ...]) -> Tracing:
    twin = copy_of(model).to("cpu")

    def forward(X: Array) -> list[Array]:
        return [plain(twin(Tensor._wrap(X), training=False))]

    def numbers(m: int) -> list[Array]:
        return [np.random.default_rng(m).standard_normal((m, *shape)).astype(twin.input_dtype)]

    def row_numbers(m: int) -> list[Array]:
        return [(numbers(m)[0] > 0).astype(twin.input_dtype)]

    with set_recording(True), np.errstate(all="ignore"):
        examples = numbers
        try:
            traced = for_any_batch(forward, examples)
        except IndexError:  # the model looks its inputs up in a table
            examples = row_numbers
            traced = for_any_batch(forward, examples)
        # A doubt may be harmless, as a check for NaN is. Other inputs may show that it is not.
        trials = [(m, 1.0, 0.0) for m in USUAL_BATCHES]
        trials += [(m, scale, shift) for m in (1, 1031) for scale, shift in FAR_INPUTS if traced.doubts]
        most = most_examples(examples)
        for m, scale, shift in dict.fromkeys((min(m, most), scale, shift) for m, scale, shift in trials):
            if not agrees(traced.program, forward, [examples(m)[0] * scale + shift]):
                cause = traced.doubts[0] if traced.doubts else f"it treats a batch of {m} in a way of its own"
                raise CompileError(f"what it does is not the same for all inputs: {cause}")
    return traced


def _translate(program: Program, builder: Builder) -> None:
    if (
        not any(program.inputs[0] in step.reads() for step in program.steps)
        and program.outputs != program.inputs
    ):
        raise CompileError("its output is not computed from its input")
    names = {program.inputs[0]: "input"}

    def name_of(x: Any) -> str:
        if isinstance(x, Value) and x not in names:
            names[x] = builder.floats(program.constants[x])
        return (
            names[x]
            if isinstance(x, Value)
            else builder.number(x)
            if np.isscalar(x) or isinstance(x, Size)
            else ""
        )

    for step in program.steps:
        translation = (
            NUMPY_CALLS.get(step.op.function) if isinstance(step.op, NumPyCall) else TRANSLATIONS.get(step.op)
        )
        if translation is None:
            raise NotImplementedError(
                f"The op {step.op.name} has no ONNX form. Write it with built-in ops instead."
            )
        result = translation(Step(builder, step, program.constants, name_of), *map(name_of, step.inputs))
        names[step.result] = builder.rounded(result, step.result.dtype)
    builder.nodes.append(builder.onnx.helper.make_node("Identity", [name_of(program.outputs[0])], ["output"]))
