"""The plot of a Watch: each layer's vital signs against time."""

import math
from typing import Any

import numpy as np

from tinygrad_edu.support.text import shorten
from tinygrad_edu.training import Watch
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import draw_guessing, literal, new_figure, use_log_if_wide
from tinygrad_edu.viz.plots.vitals import (
    MOST_NAMED,
    SHARES,
    SIZES,
    limits_of,
)


def plot_watch(watch: Watch) -> Any:
    """A panel for each measure, with a line for each layer: pale near the input, dark near the output."""
    check_has_watched(watch)
    figure, grid = new_figure(2, 3, (4.1, 3))
    epochs = [snapshot.epoch for snapshot in watch.snapshots]
    moments = [snapshot.layers for snapshot in watch.snapshots]
    names, limits = (
        list(dict.fromkeys(layer.name for layers in moments for layer in layers)),
        limits_of(moments),
    )
    colours = _layer_colours(len(names))
    by_name = [{layer.name: layer for layer in layers} for layers in moments]
    for axes, measure in zip(grid, [*SIZES, *SHARES], strict=False):
        for name, colour in zip(names, colours, strict=True):
            values = np.array([getattr(layers.get(name), measure, np.nan) for layers in by_name])
            shown = np.clip(values, *limits) if measure in SIZES else 100 * values
            axes.plot(
                epochs, shown, color=colour, label=literal(shorten(name, 24)), clip_on=False, in_layout=False
            )
        if measure in SIZES:
            axes.set(yscale="log", ylim=limits, title=SIZES[measure][0])
        else:
            axes.set(ylim=(0, 100), title=f"{measure}, % of units")
        if all(np.isnan(line.get_ydata()).all() for line in axes.lines):
            axes.text(0.5, 0.5, "does not apply", color=style.FAINT, ha="center", transform=axes.transAxes)
        axes.grid(axis="y", color=style.GRID)
    draw_loss(grid[-1], watch)
    for axes in grid:
        axes.set(xlabel="epoch", xlim=(0, max(epochs[-1], 1)))
        axes.xaxis.get_major_locator().set_params(integer=True)
    lines = grid[0].lines[:: math.ceil(len(names) / MOST_NAMED) or 1]
    figure.legend(
        lines, [line.get_label() for line in lines], loc="outside right upper", frameon=False, title="layer"
    )
    return figure


def _layer_colours(count: int) -> Any:
    from matplotlib import colormaps

    return colormaps["viridis"](np.linspace(0.85, 0, count))


def draw_loss(axes: Any, watch: Watch) -> None:
    losses = np.array([snapshot.loss for snapshot in watch.snapshots])
    axes.plot([snapshot.epoch for snapshot in watch.snapshots], losses, color=style.POSITIVE)
    if watch._guessing is not None:
        draw_guessing(axes, watch._guessing)
        axes.legend(frameon=False)
    if np.isfinite(losses).any():
        use_log_if_wide(axes, losses[np.isfinite(losses)])
    axes.set(title="loss", xlabel="epoch")
    axes.xaxis.get_major_locator().set_params(integer=True)


def check_has_watched(watch: Any) -> None:
    if not isinstance(watch, Watch):
        raise TypeError(
            f"This needs a Watch, not a {type(watch).__name__}. Create one with watch = tg.training.Watch(), "
            "and give it to fit, as in callbacks=[watch]."
        )
    if not watch.snapshots:
        raise ValueError("This Watch has seen no training yet. Give it to fit, as in callbacks=[watch].")
