"""A network's architecture, drawn with no data: a card for each layer, with its shape and its parameters."""

from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.text import shorten
from tinygrad_edu.training import Model, Sequential
from tinygrad_edu.training.summary import ANY_SIZE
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
from tinygrad_edu.viz.stages import Stage, stages_of

COLOURS = {
    "input": style.ROLES["data"],
    "has weights": style.ROLES["parameter"],
    "has none": style.ROLES["computed"],
}


def draw_architecture(original: Layer, frame: Frame) -> Picture:
    twin, _ = copy_of(original, [])
    model = twin if isinstance(twin, Model) else Sequential([twin])
    stages = stages_of(model)
    if len(stages) > MOST_CARDS:
        raise ValueError(f"It has {len(stages):,} steps, and {MOST_CARDS:,} is the most. Draw a part of it.")
    names = {stage.key: f"card{i}" for i, stage in enumerate(stages)}
    first_uses = {stage.layer: stage for stage in reversed(stages)}
    boxes = {names[stage.key]: _card(stage, first_uses[stage.layer] is not stage) for stage in stages}
    links = [(names[key], names[stage.key]) for stage in stages for key in dict.fromkeys(stage.reads)]
    sketch = Sketch(boxes, [Arrow(f"edge{i}", *link) for i, link in enumerate(links)])
    tags = {names[stage.key]: f"<{text(f' {shorten(stage.name)}, again ', 12)}>" for stage in stages}

    title = str(original)
    if stages[0].shapes:
        title += f" with {counted(model.count_params(), 'parameter')}"
    top = heading(title, text(_note(model, stages), 12, style.FAINT), legend(COLOURS))
    return Picture(arrange(sketch.with_tags(tags.__getitem__), top, frame, Y), title, size=frame.size)


def _note(model: Model, stages: list[Stage]) -> str:
    if not stages[0].shapes:
        return "For the shapes and the parameters, start the model with nn.Input(shape)."
    note = "Each card gives the shape that comes out of it. m is the number of examples."
    if any("?" in shape for stage in stages for shape in stage.shapes):
        note += " ? is a size that varies."
    is_open = several.each_shape(lambda shape: None in shape[1:], model.input_shape)
    if not model._wiring and any(nested.leaves(is_open)):
        note += f" A size that the input leaves open is taken as {ANY_SIZE}."
    return note


def _card(stage: Stage, is_shared: bool) -> str:
    layer, name = stage.layer, text(shorten(stage.name), 13, bold=True)
    rows = [cell(name, bgcolor=COLOURS[_kind(stage)], width=150)]
    if layer:
        rows.append(cell(text(shorten(", ".join([type(layer).__name__, *layer_facts(layer)[1:]])), 11)))
    for shape in stage.shapes:
        rows.append(cell(text(str(tuple(shape)).replace("'", ""), 13, bold=True)))
    if layer and layer.weights:
        count = counted(layer.count_params(), "parameter" if layer.parameters() else "fixed parameter")
        rows.append(cell(text("the same weights again" if is_shared else count, 11, style.FAINT)))
    return f"<{table(rows, border=1, color=style.RULE, bgcolor='white', cellpadding=4)}>"


def _kind(stage: Stage) -> str:
    layer = stage.layer
    if layer is None:
        return "has none" if stage.reads else "input"
    will_make_some = not layer.built and type(layer).build is not Layer.build
    return "has weights" if layer.weights or will_make_some else "has none"
