"""Drawing a network's vital signs, for a check-up and for a Watch.

Every layer shares one logarithmic axis. On axes of their own, gradients of 1 and 0.00001 would look alike.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.support.text import shorten
from tinygrad_edu.training import LayerVitals
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import literal

SIZES = {  # each with its label, colour and marker
    "activation": ("activations", style.POSITIVE, "o"),
    "gradient": ("gradient", style.GRADIENT, "s"),
    "update": ("update ÷ weight", style.GOOD, "^"),
}
SHARES = {"dead": style.INK, "saturated": style.CLASSES[5]}
MOST_NAMED = 24  # layers along an axis


def limits_of(moments: Sequence[Sequence[LayerVitals]]) -> tuple[float, float]:
    """Powers of ten that hold every size, with room at the ends for those that are 0 or have overflowed."""
    sizes = np.array(
        [getattr(layer, name) for layers in moments for layer in layers for name in SIZES] + [1e-3, 1]
    )
    powers = np.clip(np.log10(sizes[np.isfinite(sizes) & (sizes > 0)]), -40, 40)
    return 10.0 ** (math.floor(powers.min()) - 1), 10.0 ** math.ceil(powers.max() + 0.3)


def draw_sizes(axes: Any, layers: Sequence[LayerVitals], limits: tuple[float, float]) -> list[Any]:
    """A line for each of the three sizes. It returns what it drew, for an animation to draw each frame."""
    drawn, x = [], np.arange(len(layers))
    for i, (name, (label, colour, marker)) in enumerate(SIZES.items()):
        values = np.array([getattr(layer, name) for layer in layers])
        drawn += axes.plot(
            x,
            np.clip(values, *limits),
            color=colour,
            marker=marker,
            label=label,
            clip_on=False,
            in_layout=False,
        )
        for at in x[(values == 0) | np.isinf(values)]:  # which no logarithmic axis has a place for
            words, y, up = ("0", limits[0], 7) if values[at] == 0 else ("∞", limits[1], -14)
            place = {"xytext": (10 * i - 10, up), "textcoords": "offset points", "ha": "center"}
            drawn.append(axes.annotate(words, (at, y), color=colour, **place))
    return drawn


def label_sizes(axes: Any, layers: Sequence[LayerVitals], limits: tuple[float, float]) -> None:
    axes.set(yscale="log", ylim=limits, ylabel="size")
    axes.grid(axis="y", color=style.GRID)
    legend_above(axes)
    name_layers(axes, layers)


def legend_above(axes: Any) -> None:
    axes.legend(
        frameon=False,
        ncols=3,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        columnspacing=1,
        handletextpad=0.4,
    )


def name_layers(axes: Any, layers: Sequence[LayerVitals]) -> None:
    shown = range(0, len(layers), math.ceil(len(layers) / MOST_NAMED) or 1)
    names = [literal(shorten(layers[i].name, 24)) for i in shown]
    axes.set_xticks(shown, names, **({"rotation": 40, "ha": "right"} if sum(map(len, names)) > 40 else {}))
    axes.set_xlim(-0.5, max(len(layers), 1) - 0.5)
