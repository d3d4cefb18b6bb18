"""The comments in a written program."""

from collections.abc import Sequence
from typing import Any

from tinygrad_edu.compiler.program import Step
from tinygrad_edu.compiler.writing.source import Writer
from tinygrad_edu.nn import Layer, Normalization
from tinygrad_edu.nn.losses import Crossentropy
from tinygrad_edu.support.text import shorten
from tinygrad_edu.training import Model
from tinygrad_edu.training.own_step import has_own_step
from tinygrad_edu.viz.graphs.captions import layer_facts
from tinygrad_edu.viz.graphs.names import Layers


class Headings:
    """What stands above the lines of each layer. `outside` is for the lines that belong to none."""

    def __init__(self, layers: Layers, outside: str) -> None:
        self.layers, self.outside = layers, outside

    def __call__(self, step: Step) -> str:
        layer = step.scope and step.scope.layer
        if layer is None:
            return self.outside
        if layer not in self.layers.counted:
            return str(layer)
        facts = "" if step.is_backward else ": " + ", ".join(layer_facts(layer))
        return f"Layer {self.layers.numbers[layer]}{facts}".replace("→", "->").replace("×", "x")


def on_gradients(writer: Writer) -> str:
    value, *gradients = writer.program.outputs
    if not gradients:
        return "No input has requires_grad=True, so there is no gradient to compute."
    x = writer.names[gradients[0].gradient_of]
    result = "the sum of the result" if value.shape else "the result"
    return f"A d before a name is a gradient: d{x} says how fast {result} changes with {x}."


def on_the_model(model: Model, outputs: Any) -> list[str]:
    notes = []
    if not model.built:
        notes.append("The model has no weights yet. Fit it, or call it once, before you ask for them.")
    if model.feature_names and not model._encoder():
        notes.append(f"The columns of X, in order: {shorten(', '.join(model.feature_names), 300)}.")
    if isinstance(model.loss, Crossentropy) and outputs._origin:
        notes.append(f"The last {outputs._origin.activation} is inside the loss, where it cannot overflow.")
    if has_own_step(model):
        notes.append("This is the compiled loss. The model's own train_step may train on something else.")
    return notes


def on_the_table(model: Model) -> list[str]:
    """The program takes numbers, so its reader has to know what became of any text."""
    notes = []
    if encoder := model._encoder():
        names = shorten(", ".join(encoder.output_names), 600)
        notes.append(f"X is model.layers[0].to_numbers(table). Its columns, in order: {names}.")
    if model._class_names:
        notes.append(
            f"y holds classes by number, from 0: {shorten(', '.join(map(str, model._class_names)), 300)}."
        )
    return notes


def on_training(model: Layer, training: bool, draws: bool) -> list[str]:
    if draws:
        return ["Random numbers come from rng. To repeat them, pass rng=np.random.default_rng(0)."]
    changing = [
        layer
        for layer in model.named_layers().values()
        if layer._call_takes_training and not isinstance(layer, Normalization)
    ]
    if training or not changing:
        return []
    kinds = ", ".join(dict.fromkeys(type(layer).__name__ for layer in changing))
    return [f"This is outside training, which matters to {kinds}. For fit's pass, use training=True."]


def on_unchecked_ops(names: Sequence[str]) -> list[str]:
    return [f"The op {name} took none of our trial inputs, so its texts are not checked." for name in names]
