"""A network's architecture, drawn with no data: a card for each layer, with its shape and its parameters."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.graph import Node, ancestors, in_fit, set_recording, switched
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.nn.symbols import symbols_in
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.random import seeded
from tinygrad_edu.support.text import shorten
from tinygrad_edu.training import Model, Sequential, summary
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.captions import layer_facts
from tinygrad_edu.viz.graphs.folding import MOST_CARDS
from tinygrad_edu.viz.graphs.wording import counted
from tinygrad_edu.viz.layout.arrange import arrange
from tinygrad_edu.viz.layout.frame import Frame
from tinygrad_edu.viz.layout.placed import Y
from tinygrad_edu.viz.layout.sketch import Arrow, Sketch
from tinygrad_edu.viz.markup import cell, heading, legend, table, text
from tinygrad_edu.viz.picture import Picture

COLOURS = {
    "input": style.ROLES["data"],
    "has weights": style.ROLES["parameter"],
    "has none": style.ROLES["computed"],
}


class Stage(NamedTuple):
    """An input, or one use of a layer or of an op."""

    key: object
    name: str
    layer: Layer | None
    reads: list[Any]  # the keys of earlier stages
    shapes: list[Any]  # of what it gives; none if the model does not know its input yet


def draw_architecture(original: Layer, frame: Frame) -> Picture:
    twin, _ = copy_of(original, [])
    model = twin if isinstance(twin, Model) else Sequential([twin])
    stages = list(_stages(model))
    if len(stages) > MOST_CARDS:
        raise ValueError(f"It has {len(stages):,} steps, and {MOST_CARDS:,} is the most. Draw a part of it.")
    names = {stage.key: f"card{i}" for i, stage in enumerate(stages)}
    first_uses = {stage.layer: stage for stage in reversed(stages)}
    boxes = {names[stage.key]: _card(stage, first_uses[stage.layer] is not stage) for stage in stages}
    links = [(names[key], names[stage.key]) for stage in stages for key in dict.fromkeys(stage.reads)]
    sketch = Sketch(boxes, [Arrow(f"edge{i}", *link) for i, link in enumerate(links)])
    tags = {names[stage.key]: f"<{text(f' {shorten(stage.name)}, again ', 12)}>" for stage in stages}

    title = (
        f"{original} with {counted(model.count_params(), 'parameter')}" if stages[0].shapes else str(original)
    )
    top = heading(title, text(_note(model, stages), 12, style.FAINT), legend(COLOURS))
    return Picture(arrange(sketch.with_tags(tags.__getitem__), top, frame, Y), title, size=frame.size)


def _note(model: Model, stages: list[Stage]) -> str:
    if not stages[0].shapes:
        return "For the shapes and the parameters, start the model with nn.Input(shape)."
    note = "Each card gives the shape that comes out of it. m is the number of examples."
    if any(None in shape[1:] for stage in stages for shape in stage.shapes):
        note += (
            " ? is any size."
            if model._wiring
            else f" ? is any size; the other cards take it as {summary.ANY_SIZE}."
        )
    return note


def _stages(model: Model) -> Iterator[Stage]:
    if wiring := model._wiring:
        for symbol, name in zip(symbols_in(wiring.inputs), wiring.input_names, strict=True):
            yield Stage(symbol, name, None, [], [symbol.shape])
        for step, name in zip(wiring.steps, wiring.step_names, strict=True):
            reads = [each if each in symbols_in(wiring.inputs) else each.step for each in step.reads()]
            layer = step.function if isinstance(step.function, Layer) else None
            yield Stage(step, name, layer, reads, [each.shape for each in symbols_in(step.results)])
    elif isinstance(model, Sequential):
        shapes = summary.output_shapes(model) if model.input_shape else {}
        yield Stage(0, "input", None, [], [model.input_shape] if shapes else [])
        names = {layer: name for name, layer in summary.layers_by_name(model.layers).items()}
        for i, layer in enumerate(model.layers):
            yield Stage(i + 1, names[layer], layer, [i], [shapes[layer]] if shapes else [])
    elif model.input_shape is None:
        raise RuntimeError(
            f"How {model} joins its layers shows only when it runs. Call model.build((None, features)) "
            "first, or give it a few examples: tg.draw(model, X[:8])."
        )
    else:
        yield from _traced_stages(model)


def _traced_stages(model: Model) -> Iterator[Stage]:
    """A model with a `call` of its own is run on zeros, to see what feeds what."""
    with seeded(0), set_recording(True), switched(in_fit, False), np.errstate(all="ignore"):
        inputs = model._as_tensor(summary.blank_example(model.input_shape))
        outputs = model(inputs, training=True)  # or dropout would not show
    names = {layer: name for name, layer in summary.layers_by_name(model.layers).items()}
    shapes = (
        [model.input_shape]
        if several.is_one_shape(model.input_shape)
        else [x.shape for x in nested.leaves(inputs)]
    )
    stages = {
        x._node: Stage(x._node, "input", None, [], [shape])
        for x, shape in zip(nested.leaves(inputs), shapes, strict=True)
    }
    keys: dict[Node | None, Any] = {node: node for node in stages}
    nodes = {node for output in nested.leaves(outputs) for node in ancestors(output._node)}
    for node in sorted(nodes, key=lambda node: node.time):
        reads = [keys[parent] for parent in node.parents if parent in keys]
        if not reads:
            continue  # it is computed from weights alone
        call = next(iter(node.scope.from_the_outside()[1:]), None)  # of one of the model's own layers
        key = keys[node] = call or node
        earlier = stages[key].reads if key in stages else []
        reads = earlier + [each for each in reads if each is not key]
        name = names.get(call.layer, str(call.layer)) if call else node.op.name
        stages[key] = Stage(key, name, call and call.layer, reads, [node.shape])
    yield from stages.values()


def _card(stage: Stage, is_shared: bool) -> str:
    layer = stage.layer
    will_have_weights = layer is not None and not layer.built and type(layer).build is not Layer.build
    kind = "has weights" if will_have_weights or (layer and layer.weights) else "has none"
    rows = [
        cell(
            text(shorten(stage.name), 13, bold=True),
            bgcolor=COLOURS[kind if stage.reads else "input"],
            width=150,
        )
    ]
    if layer:
        rows.append(cell(text(shorten(", ".join([type(layer).__name__, *layer_facts(layer)[1:]])), 11)))
    for shape in stage.shapes:
        sizes = ["m", *("?" if n is None else str(n) for n in shape[1:])] if shape else []
        rows.append(cell(text(f"({', '.join(sizes)}{',' * (len(sizes) == 1)})", 13, bold=True)))
    if layer and layer.weights:
        count = counted(layer.count_params(), "parameter") + ", frozen" * (not layer.parameters())
        rows.append(cell(text("the same weights again" if is_shared else count, 11, style.FAINT)))
    return f"<{table(rows, border=1, color=style.RULE, bgcolor='white', cellpadding=4)}>"
