"""The picture of a check-up: the layers on the left, and the learning rates on the right."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.checkups import Checkup
from tinygrad_edu.training import LayerVitals
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import draw_guessing, literal, new_figure
from tinygrad_edu.viz.plots.vitals import (
    SHARES,
    draw_sizes,
    label_sizes,
    legend_above,
    limits_of,
    name_layers,
)


def plot_checkup(report: Checkup) -> Any:
    figure, (sizes, shares, sweep) = new_figure(3, 1, (11.5, 1.85))
    grid = figure.add_gridspec(2, 2, width_ratios=(3, 2), height_ratios=(3, 1))
    for axes, place in (sizes, grid[0, 0]), (shares, grid[1, 0]), (sweep, grid[:, 1]):
        axes.set_subplotspec(place)

    draw_sizes(sizes, report.layers, limits := limits_of([report.layers]))
    label_sizes(sizes, report.layers, limits)
    sizes.tick_params(labelbottom=False)
    _draw_shares(shares, report.layers)
    _draw_sweep(sweep, report)
    causes = [finding for finding in report.findings if not finding.is_symptom]
    for i, layer in enumerate(report.layers):
        if any(finding.layer == layer.name for finding in report.findings):
            for axes in sizes, shares:
                axes.axvspan(i - 0.4, i + 0.4, color=style.tint(style.ALARM, 0.1), linewidth=0, zorder=0)
    story = textwrap.fill(causes[0].trial, 150) if causes and causes[0].trial else ""
    figure.suptitle(
        textwrap.fill(report.verdict, 100), color=style.ALARM if causes else style.INK, fontweight="bold"
    )
    figure.supxlabel(literal(story), fontsize=10, color=style.INK)
    return figure


def _draw_shares(axes: Any, layers: Sequence[LayerVitals]) -> None:
    for i, (name, colour) in enumerate(SHARES.items()):
        percents = [100 * getattr(layer, name) for layer in layers]
        axes.bar(
            np.arange(len(layers)) + 0.3 * i - 0.15, np.nan_to_num(percents), 0.3, color=colour, label=name
        )
    axes.set(
        ylim=(0, 100), yticks=(0, 50, 100), ylabel="% of units", xlabel="layers, from the input to the output"
    )
    if not any(bar.get_height() for bar in axes.patches):
        axes.text(0.5, 0.4, "none", color=style.FAINT, ha="center", transform=axes.transAxes)
    legend_above(axes)
    name_layers(axes, layers)


def _draw_sweep(axes: Any, report: Checkup) -> None:
    """A loss far above the rest is drawn at the top edge, or it would squash all that matters."""
    rates, losses = np.array([pair for pair in report.learning_rates.items() if pair[0] > 0]).T
    guessing, cured = report.guessing, report.cured_loss
    lowest = min(losses.min(), guessing, guessing if cured is None else cured)
    if 0 < 3 * guessing < losses.min() < np.inf and lowest > 0:
        axes.set_yscale("log")
        bottom, top = lowest / 2, 100 * losses.min()
    else:
        span = max(guessing - lowest, abs(guessing) / 4) or 1
        highest = max(guessing, losses.min()) if np.isfinite(losses.min()) else guessing
        bottom, top = lowest - 0.08 * span, highest + 0.5 * span
        axes.yaxis.set_major_formatter("{x:.3g}")
    validation = report.validation_loss
    if validation is not None and np.isfinite(validation):
        top = max(top, min(1.1 * validation, 10 * top)) if top > 0 else top
        axes.axhline(min(validation, top), color=style.NEGATIVE, label="yours, on validation")
    shown, is_off = np.minimum(losses, top), losses > top
    axes.plot(rates, shown, color=style.POSITIVE, marker="o", markevery=list(~is_off))
    if is_off.any():
        axes.plot(rates[is_off], shown[is_off], "^", color=style.ALARM, label="off the scale", clip_on=False)
    yours = rates == report.learning_rate
    ring = {"markersize": 13, "fillstyle": "none", "color": style.INK, "clip_on": False, "in_layout": False}
    axes.plot(rates[yours], shown[yours], "o", label="your rate", **ring)
    draw_guessing(axes, guessing)
    if cured is not None:
        axes.axhline(cured, color=style.GOOD, linestyle="--", label="with the cure")
    axes.set(
        xscale="log", ylim=(bottom, top), xlabel="learning rate", ylabel=f"loss after {report.steps} steps"
    )
    legend_above(axes)
