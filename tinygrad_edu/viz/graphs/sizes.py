"""How large each gradient is, on one scale for the whole picture.

Each heat-map has a colour scale of its own, so a gradient that has all but vanished looks as strong as any.
"""

import math
from collections.abc import Iterable

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.notation import figure
from tinygrad_edu.viz.graphs.trace import Trace
from tinygrad_edu.viz.markup import cell, stack, table, text

LENGTH, FEWEST_POWERS = 120, 4  # of a full bar: in points, and in powers of ten
THICKNESS = 6
FEWEST_LAYERS, MOST_LAYERS = 4, 10  # in the chart


def typical_size(g: Array) -> float:
    """The mean of the numbers, leaving out their signs."""
    with np.errstate(all="ignore"):
        return float(np.abs(g).mean(dtype=np.float64)) if g.size else 0


def by_layer(trace: Trace) -> dict[str, float]:
    """The size of the gradient of each layer's first weight, from the input on, in a deep network."""
    first = {layer: node for node, (layer, _) in reversed(trace.layers.weights.items())}
    weights = [first[layer] for layer in trace.layers.numbers if layer in trace.layers.counted]
    gradients = {trace.derivative(node): trace.gradient(node) for node in weights if node in trace.names}
    sizes = {name: typical_size(g) for name, g in gradients.items() if g is not None}
    return sizes if len(sizes) >= FEWEST_LAYERS else {}


class Scale:
    """Logarithmic: a bar grows by the same length each time that the size is multiplied by ten."""

    def __init__(self, sizes: Iterable[float]) -> None:
        powers = [math.log10(size) for size in sizes if 0 < size < math.inf] or [0]
        self.high = math.ceil(max(powers))
        self.low = min(math.ceil(min(powers)) - 1, self.high - FEWEST_POWERS)

    def key(self) -> str:
        powers = f"A full bar spans {self.high - self.low} powers of ten."
        return f"Bars compare the gradients' mean sizes, all on one logarithmic scale. {powers}"

    def bar(self, size: float) -> str:
        share = (math.log10(size) - self.low) / (self.high - self.low) if size > 0 else 0
        filled = round(LENGTH * min(share, 1))
        pieces = (filled, style.GRADIENT), (LENGTH - filled, style.tint(style.GRADIENT, 0.2))
        cells = (
            cell(bgcolor=colour, width=n, height=THICKNESS, fixedsize="true") for n, colour in pieces if n
        )
        return table(["".join(cells)], fixedsize="true", width=LENGTH, height=THICKNESS)

    def chart(self, sizes: dict[str, float]) -> str:
        """All the layers at a glance; or of very many, some at even intervals."""
        names = list(sizes)
        shown = [names[round(i)] for i in np.linspace(0, len(names) - 1, min(len(names), MOST_LAYERS))]
        rows = (
            cell(text(name, 10, style.GRADIENT), align="left")
            + cell(self.bar(sizes[name]))
            + cell(text(figure(sizes[name], 2), 10), align="left")
            for name in shown
        )
        title = text("The gradient's mean size, by layer", 11, bold=True)
        return stack(title, table(rows, cellpadding=1))
