"""The textbook's picture of a small dense network: a circle for each unit, a line for each weight."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.nn import Dense
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.text import shorten
from tinygrad_edu.training import Model, Sequential
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.notation import SUBSCRIPTS, SUPERSCRIPTS, figure
from tinygrad_edu.viz.layout.frame import Frame
from tinygrad_edu.viz.layout.placed import Y
from tinygrad_edu.viz.markup import heading, legend, new_graph, stack, text
from tinygrad_edu.viz.picture import Picture

MOST_UNITS = 16  # drawn in one layer
ACROSS, DOWN = 2.3, 0.78  # inches between circles


def draw_neurons(model: Model, example: Array, feature_names: Sequence[str] | None, frame: Frame) -> Picture:
    if frame.axis == Y:
        raise ValueError('view="neurons" always runs from left to right. Leave direction out.')
    layers, activations = _forward(model, example)
    sizes = [len(a) for a in activations]
    title = f"{' → '.join(map(str, sizes))} network, on one example"
    signs = {"negative": style.signed_colour(-0.5), "positive": style.signed_colour(0.5)}
    key = legend(signs) + text("Circles hold activations. Lines are weights, wider if larger.", 12)
    graph = new_graph(label=heading(title, key), layout="neato", splines="line", outputorder="edgesfirst")
    first_column = "input" if layers[0] is model.layers[0] else f"input, after {model.layers[0]}"
    top = min(max(sizes), MOST_UNITS) / 2

    def caption(name: str, x: float, y: float, label: str) -> None:
        graph.node(name, f"<{label}>", pos=f"{x * ACROSS},{y * DOWN}!")

    for column, a in enumerate(activations):
        shown, limit = a[:MOST_UNITS], max(float(np.nanmax(np.abs(a))), 1)
        layer_mark = f"({column})".translate(SUPERSCRIPTS)
        for unit, value in enumerate(shown):
            y, unit_mark = (len(shown) - 1) / 2 - unit, str(unit + 1).translate(SUBSCRIPTS)
            symbol = f"a{unit_mark}{layer_mark}" if column else f"x{unit_mark}"
            written = figure(value, 3 if abs(value) > 1 else 2)
            graph.node(
                f"unit{column}_{unit}",
                f"<{text(symbol, 10)}<br/>{text(written, 11, bold=True)}>",
                shape="circle",
                fixedsize="true",
                width="0.68",
                pos=f"{column * ACROSS},{y * DOWN}!",
                style="filled",
                fillcolor=style.signed_colour(0.5 * np.nan_to_num(value / limit)),
                color=style.RULE,
            )
            if column == 0 and feature_names and len(feature_names) == len(a):
                name = shorten(feature_names[unit], 30)
                caption(f"feature{unit}", -(0.5 + 0.045 * len(name)) / ACROSS, y, text(name, 12))
            if column == len(layers) and len(model._class_names or ()) == len(a):
                name = shorten(str((model._class_names or ())[unit]), 30)
                caption(f"class{unit}", column + (0.5 + 0.045 * len(name)) / ACROSS, y, text(name, 12))
        if len(a) > len(shown):
            caption(
                f"more{column}",
                column,
                -len(shown) / 2 - 0.3,
                text(f"and {len(a) - len(shown):,} more", 12, style.FAINT),
            )
        kind = getattr(layers[column - 1].activation, "__name__", "activation") if column else first_column
        caption(
            f"layer{column}",
            column,
            top + 0.4,
            stack(text(f"Layer {column}", 13, bold=True), text(kind, 11, style.FAINT)),
        )

    for column, layer in enumerate(layers):
        W = np.nan_to_num(on_host(layer.kernel.data)[:MOST_UNITS, :MOST_UNITS])
        shares = W / (np.abs(W).max() or 1)
        for i, j in sorted(itertools.product(*map(range, W.shape)), key=lambda place: abs(shares[place])):
            strength = abs(shares[i, j])  # the strongest are drawn last, on top
            colour = style.signed_colour(np.copysign(0.2 + 0.8 * strength, W[i, j]))
            graph.edge(
                f"unit{column}_{i}",
                f"unit{column + 1}_{j}",
                color=colour,
                penwidth=f"{0.4 + 3 * strength:.2f}",
                dir="none",
            )
    return Picture(graph, title, size=frame.size)


def _forward(model: Model, example: Array) -> tuple[list[Dense], list[Any]]:
    """The dense layers, and what goes into each of them and comes out of the model."""
    is_a_chain = isinstance(model, Sequential) or (model._wiring and model._wiring.is_a_chain)
    layers, activations, x = [], [], model._as_tensor(example[None])
    with set_recording(False):
        for layer in model.layers if is_a_chain else []:
            if isinstance(layer, Dense) and x.ndim == 2:
                layers.append(layer)
                activations.append(x.numpy()[0])
            elif layers and layer.parameters():
                raise ValueError(f'view="neurons" has no way to show {layer}. Use the default view.')
            x = layer(x)
    if not layers:
        raise ValueError('view="neurons" is for a Sequential model of Dense layers. Use the default view.')
    return layers, [*activations, x.numpy().ravel()]
