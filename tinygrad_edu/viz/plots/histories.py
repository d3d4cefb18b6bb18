"""Training curves: of one training, with its validation figures, or of several side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.directions import is_probably_a_score, is_probably_an_error_rate
from tinygrad_edu.support.text import shorten
from tinygrad_edu.training import History
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import draw_guessing, literal, new_figure, use_log_if_wide

Curves = Mapping[str, Sequence[float]]
MOST_RUNS = 20


def plot_curves(curves: Curves, xlabel: str, guessing: Mapping[str, float]) -> Any:
    """A panel for each figure, such as the loss, with its training and validation curves."""
    figure, panels = _panels([curves])
    for name, axes in panels.items():
        lines = [(name, "training", style.POSITIVE, "-"), (f"val_{name}", "validation", style.NEGATIVE, "-")]
        if name == "loss" and not np.array_equal(curves.get("data_loss", curves[name]), curves[name]):
            lines += [
                (key.replace("loss", "data_loss"), f"{label}, no penalty", colour, ":")
                for key, label, colour, _ in lines
            ]
        for key, label, colour, dashes in lines:
            if key in curves:
                _draw(axes, curves[key], label, colour, dashes)
        _finish(axes, name, xlabel, [guessing[name]] if name in guessing else [])
        axes.legend(frameon=False)
    return figure


def compare_histories(runs: Mapping[Any, History]) -> Any:
    """A colour for each training. Validation curves are dashed."""
    if len(runs) > MOST_RUNS:
        raise ValueError(
            f"{len(runs):,} histories are over the limit of {MOST_RUNS} for one plot. Choose some."
        )
    figure, panels = _panels([run.history for run in runs.values()], legend_width=1.6)
    guesses = [run.guessing for run in runs.values()]
    legend = {}  # a line for each entry. Names may be alike, so they cannot be the keys
    for name, axes in panels.items():
        for i, (label, run) in enumerate(runs.items()):
            colour, label = style.CLASSES[i % len(style.CLASSES)], literal(shorten(str(label), 40))
            for key, words, dashes in (name, label, "-"), (f"val_{name}", f"{label}, validation", "--"):
                if key in run.history:
                    _draw(axes, run.history[key], words, colour, dashes)
                    legend[i, dashes] = axes.lines[-1]
        levels = sorted({float(f"{each[name]:.3g}") for each in guesses if name in each})
        _finish(axes, name, "epoch", levels)
        if levels:
            legend[len(runs), ""] = axes.lines[-1]
    lines = [legend[key] for key in sorted(legend)]
    figure.legend(lines, [line.get_label() for line in lines], loc="outside right upper", frameon=False)
    return figure


def _panels(runs: Sequence[Curves], legend_width: float = 0) -> tuple[Any, dict[str, Any]]:
    every = dict.fromkeys(name for curves in runs for name in curves)
    names = [name for name in every if not name.startswith("val_") and name != "data_loss"]
    if not names:
        raise ValueError("There is nothing to plot: no epoch has finished.")
    figure, grid = new_figure(
        1, len(names), ((6 if len(names) == 1 else 4.6) + legend_width / len(names), 3.6)
    )
    return figure, dict(zip(names, grid, strict=True))


def _draw(axes: Any, values: Sequence[float], label: str, colour: str, dashes: str) -> None:
    marker = "o" if len(values) < 15 else ""
    axes.plot(
        np.arange(1, len(values) + 1), values, dashes, color=colour, label=label, marker=marker, markersize=4
    )


def _finish(axes: Any, name: str, xlabel: str, levels: Sequence[float]) -> None:
    for level in levels:
        draw_guessing(axes, level)
    axes.set(xlabel=xlabel, title=literal(name))
    axes.xaxis.get_major_locator().set_params(integer=True)
    values = np.concatenate([line.get_ydata() for line in axes.lines]).astype(float)
    values = values[np.isfinite(values)]
    if values.size and not _is_a_share(name, values):
        use_log_if_wide(axes, values)


def _is_a_share(name: str, values: Any) -> bool:
    """On a logarithmic axis, accuracies of 0.5 and 0.95 would look nearly alike."""
    return is_probably_a_score(name) or (is_probably_an_error_rate(name) and values.max() <= 1)
