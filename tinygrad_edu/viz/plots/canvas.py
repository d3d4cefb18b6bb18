"""Figures and axes in our style. Matplotlib is loaded only when the first plot is made."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.packages import require
from tinygrad_edu.viz import style

MOST_LABELLED = 25  # classes on an axis, or bars


def new_figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (6, 3.8)) -> tuple[Any, Array]:
    """A figure, and its axes in a flat array. `size` is that of one of them, in inches."""
    require("matplotlib")
    from matplotlib import pyplot

    figsize = columns * size[0], rows * size[1]
    figure, grid = pyplot.subplots(rows, columns, figsize=figsize, squeeze=False, layout="constrained")
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_prop_cycle(color=style.CLASSES)
    # A notebook shows a cell's result and then every open figure. Closing on the first avoids the second.
    figure._repr_html_ = functools.partial(pyplot.close, figure)  # type: ignore[method-assign]
    return figure, grid.ravel()


def image_grid(
    count: int, title: str, columns: int = 8, size: tuple[float, float] = (1.2, 1.3)
) -> tuple[Any, Array]:
    """A figure with `count` bare axes."""
    columns = min(max(count, 4), columns)
    rows = max(math.ceil(count / columns), 1)
    figure, grid = new_figure(rows, columns, (size[0], size[1] + 0.35 / rows))
    figure.suptitle(title)
    for axes in grid:
        axes.axis("off")
    return figure, grid[:count]


def plot_bars(lengths: Mapping[Any, float], xlabel: str, title: str, labels: Sequence[str] = ()) -> Any:
    figure, (axes,) = new_figure(size=(6, 1.3 + 0.3 * min(len(lengths), MOST_LABELLED)))
    draw_bars(axes, lengths, labels)
    axes.set(xlabel=xlabel, title=title)
    return figure


def draw_bars(axes: Any, lengths: Mapping[Any, float], labels: Sequence[str]) -> None:
    """Each bar is labelled with its length, unless there are `labels`."""
    shown = list(lengths.items())[:MOST_LABELLED]
    bars = axes.barh(range(len(shown)), [length for _, length in shown])
    axes.bar_label(bars, [f" {label}" for label in labels[: len(shown)]] or None, fmt=" %.4g")
    axes.set_yticks(range(len(shown)), [literal(name) for name, _ in shown])
    axes.invert_yaxis()
    axes.margins(x=0.45 if labels else 0.12)


def signed_colours() -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("signed", [style.NEGATIVE, "#f7f7f7", style.POSITIVE])


def show_signed(axes: Any, values: Array) -> None:
    """An image or a signal whose values may have either sign, on a scale of its own."""
    limit = float(np.abs(values).max()) or 1
    if values.ndim == 1:
        axes.axhline(0, color=style.RULE, linewidth=0.5)
        axes.plot(values, color=style.POSITIVE)
        axes.set_ylim(-1.05 * limit, 1.05 * limit)
    else:
        axes.imshow(values, cmap=signed_colours(), vmin=-limit, vmax=limit, interpolation="nearest")


def use_log_if_wide(axes: Any, values: Any) -> None:
    """A logarithmic y axis where the values span orders of magnitude."""
    if np.min(values) > 0 and np.max(values) > 20 * np.min(values):
        axes.set_yscale("log")


def draw_guessing(axes: Any, level: float) -> None:
    """The line that a model has to beat."""
    axes.axhline(level, color=style.FAINT, linestyle=(0, (6, 3, 1, 3)), linewidth=1, label="guessing")


def literal(label: object) -> str:
    """A user's text, kept from being read as mathematics."""
    return str(label).replace("$", r"\$")
