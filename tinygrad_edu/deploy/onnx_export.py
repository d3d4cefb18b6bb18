"""Exporting a model to ONNX: trace its forward pass into a program, and translate that step by step."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.ops.indexing import embed
from tinygrad_edu.autograd.ops.traits import REARRANGING
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.any_batch import agrees, for_any_batch, most_examples
from tinygrad_edu.compiler.numpy_calls import NumPyCall
from tinygrad_edu.compiler.program import CompileError, Program, Size, Value
from tinygrad_edu.compiler.tracing import Tracing
from tinygrad_edu.deploy.onnx_builder import Builder, Step
from tinygrad_edu.deploy.onnx_ops import NUMPY_CALLS, TRANSLATIONS
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.files import PathLike, write_file
from tinygrad_edu.support.packages import import_extra
from tinygrad_edu.support.several import Several
from tinygrad_edu.training import Model
from tinygrad_edu.training.outputs import names_of
from tinygrad_edu.training.summary import ANY_SIZE, blank_example

OPSET, IR_VERSION = 17, 8  # ONNX's defaults are newer than ONNX Runtime accepts
USUAL_BATCHES = 8, 16, 32, 64, 100, 128, 256
FAR_INPUTS = [(1, 0), (0, 0), (1e-3, 0), (1e6, 0), (0.1, 0.5), (1, 100), (1, -100)]  # a scale and a shift


def export_onnx(model: Model, path: PathLike, input_shape: Any = None) -> None:
    """Write a trained network as an ONNX file, which other programs can run without this library.

    ONNX (Open Neural Network Exchange) is a standard format that holds a network's weights and the
    operations that make its predictions. A program such as ONNX Runtime can run the file on a phone, in a
    web page, or from another language. The file is only for predicting, and `tg.load` cannot read it. To
    keep a model for use here, call `model.save`. Exporting needs one more package, which
    `pip install ".[onnx]"` in the project's folder installs.

    The file computes what `model.predict` does, in float32, for any number of examples at once. Its input is
    named `input` and its output `output`. Several inputs or outputs go by their names, as `summary` shows
    them. An input that holds the ids of an `Embedding` is int64.

    Layers of your own can be exported too. The model is run on trial inputs, and the operations that it
    performs are written down. So it must perform the same ones for all inputs, with no `if` on their values.

    Args:
        model: A network that has its weights. Tree models cannot be exported, but can be saved and served.
        path: The file to write, such as `"model.onnx"`. One that is already there is replaced.
        input_shape: The shape of one example, such as `(224, 224, 3)`, with no axis for the number of
            examples. It is needed only if the model leaves a size open, as one that takes images of any size
            does. For several inputs, it is a list or a dict of shapes. Default: `None`, the shape that the
            model was built for.

    Raises:
        ValueError: If a size is left open, if the model does not treat all inputs in the same way, or if it
            has a `TableEncoder` whose table had text or gaps. In that last case, the message shows how to
            export the layers after the encoder.
        NotImplementedError: If the model uses an operation that cannot be written in ONNX, such as an op of
            your own. The message names it.

    Example:
        Export a model, and run the file with the simple evaluator that comes with the `onnx` package. The
        model computes 3 · 1 + 4 · 2 + 10.

        >>> import tempfile
        >>> from onnx.reference import ReferenceEvaluator
        >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(1)])
        >>> model.set_weights([[[1], [2]], [10]])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     tg.deploy.export_onnx(model, f"{folder}/model.onnx")
        ...     exported = ReferenceEvaluator(f"{folder}/model.onnx")
        >>> exported.run(["output"], {"input": np.array([[3, 4]], dtype=np.float32)})
        [array([[21.]], dtype=float32)]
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
    shapes = _example_shapes(model, input_shape)
    try:
        twin = copy_of(model).to("cpu")
        program, doubts = _forward_pass(twin, shapes)
        inputs, outputs = _names(twin, shapes)
        builder, integers = Builder(onnx, [*inputs, *outputs]), _integer_inputs(twin, program)
        _translate(program, builder, integers)
    except CompileError as error:
        raise ValueError(f"The model cannot be exported: {error}.") from None
    if doubts:
        warn(f"The ONNX file holds what the model did in trials, and may be wrong elsewhere: {doubts[0]}.")

    def described(name: str, value: Value) -> Any:
        sizes = ["batch" if n == Size(1, 0) else n if isinstance(n, int) else None for n in value.shape]
        is_whole = name in inputs and value in integers
        return onnx.helper.make_tensor_value_info(
            name, onnx.TensorProto.INT64 if is_whole else onnx.TensorProto.FLOAT, sizes
        )

    ends = list(map(described, inputs, program.inputs)), list(map(described, outputs, program.outputs))
    graph = onnx.helper.make_graph(builder.nodes, str(model), *ends, builder.constants)
    exported = onnx.helper.make_model(
        graph,
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="tinygrad_edu",
    )
    onnx.checker.check_model(exported)
    write_file(path, exported.SerializeToString())


def _example_shapes(model: Model, given: Any) -> Any:
    own = several.each_shape(lambda shape: shape[1:], model.input_shape)
    shapes = own if given is None else several.each_shape(tuple, given)
    if given is not None and model._wiring and model._wiring.has_several_inputs:
        shapes = model._wiring.arranged(shapes)
    if None in nested.leaves(shapes):
        example = nested.mapped(lambda n: n or ANY_SIZE, shapes)
        raise ValueError(
            f"The model takes examples of any size, {shapes}. Choose one, as in input_shape={example}."
        )
    return shapes


def _names(model: Model, shapes: Any) -> tuple[list[str], list[str]]:
    """Of the inputs and of the outputs. They must all differ."""
    blank = blank_example(several.each_shape(lambda shape: (None, *shape), shapes))
    output_names = model._output_names or names_of(model(model._as_tensor(blank)))
    inputs = ["input"]
    if not several.is_one_shape(shapes):
        numbered = [
            key if isinstance(shapes, dict) else f"input_{key + 1}" for key, _ in nested.items(shapes)
        ]
        inputs = model._wiring.input_names if model._wiring else numbered
    inputs = list(map(str, inputs))
    return inputs, [f"{name}_output" if name in inputs else str(name) for name in output_names or ["output"]]


def _integer_inputs(model: Model, program: Program) -> set[Value]:
    """Those that are declared to be integers, and those that only ever serve as the ids of an embedding."""
    found = set()
    for i, x in enumerate(program.inputs):
        copies, is_looked_up, is_computed_with = {x}, False, False
        for step in (step for step in program.steps if not copies.isdisjoint(step.reads())):
            if step.op in REARRANGING and step.inputs[0] in copies:
                copies.add(step.result)
            elif step.op is embed:
                is_looked_up = True
            elif step.result.dtype != bool:  # as a mask for the padding is
                is_computed_with = True
        is_declared = model.inputs[i].dtype.kind in "iu" if model._wiring else model._looks_up_integers
        if is_declared or (is_looked_up and not is_computed_with):
            found.add(x)
    return found


def _forward_pass(twin: Model, shapes: Any) -> Tracing:
    form = np.zeros(0) if several.is_one_shape(shapes) else Several(shapes)
    listed = several.values_of(shapes) if isinstance(form, Several) else [shapes]

    def forward(*arrays: Array) -> list[Array]:
        x = several.unwrapped(several.with_arrays(form, [Tensor._wrap(X) for X in arrays]))
        return [plain(output) for output in nested.leaves(twin(x, training=False))]

    def numbers(m: int) -> list[Array]:
        rng = np.random.default_rng(m)
        return [rng.standard_normal((m, *shape)).astype(twin.input_dtype) for shape in listed]

    def row_numbers(m: int) -> list[Array]:
        return [(X > 0).astype(twin.input_dtype) for X in numbers(m)]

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
            if not agrees(traced.program, forward, [X * scale + shift for X in examples(m)]):
                cause = traced.doubts[0] if traced.doubts else f"it treats a batch of {m} in a way of its own"
                raise CompileError(f"what it does is not the same for all inputs: {cause}")
    return traced


def _translate(program: Program, builder: Builder, integers: set[Value]) -> None:
    read = {*program.outputs, *(value for step in program.steps for value in step.reads())}
    if read.isdisjoint(program.inputs):
        raise CompileError("its output is not computed from its input")
    given = zip(program.inputs, builder.ends, strict=False)
    names = {x: builder.cast(name) if x in integers else name for x, name in given}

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
            used_by = ", which np.sort uses," if step.op.name == "argsort" else ""
            raise NotImplementedError(
                f"The op {step.op.name}{used_by} has no ONNX form. Write it with other built-in ops instead."
            )
        result = translation(Step(builder, step, program.constants, name_of), *map(name_of, step.inputs))
        names[step.result] = builder.rounded(result, step.result.dtype)
    for output, name in zip(program.outputs, builder.ends[len(program.inputs) :], strict=True):
        builder.nodes.append(builder.onnx.helper.make_node("Identity", [name_of(output)], [name]))
