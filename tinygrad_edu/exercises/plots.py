"""Plots of what a learner's own networks have learnt at the milestones."""

from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import new_figure, show_signed, use_log_if_wide


def _cost(axes: Any, history: list[float]) -> None:
    axes.plot(history, linewidth=0.8)
    axes.set(title="The cost, as it learnt", xlabel="step", ylabel="J")


def coffee(history: list[float], X: Array, y: Array, grid: Array, good: Array) -> Any:
    figure, (left, right) = new_figure(1, 2, (5.2, 4))
    _cost(left, history)
    plane = grid[..., 0], grid[..., 1], good.reshape(grid.shape[:2])
    right.contourf(*plane, [0.5, 1.1], colors=[style.tint(style.NEGATIVE, 0.2)])
    for label, name, marker in [(0, "bad roast", "x"), (1, "good roast", "o")]:
        right.scatter(
            *X[y == label].T, s=12, marker=marker, linewidth=0.8, color=style.CLASSES[label], label=name
        )
    right.set(
        title="Shaded: where your network says good", xlabel="temperature (°C)", ylabel="time (minutes)"
    )
    right.legend(loc="upper right", framealpha=1)
    return figure


def digits(history: list[float], X: Array, y: Array, read: Array) -> Any:
    figure, (left, right) = new_figure(1, 2, (5.2, 4))
    _cost(left, history)
    if len(history):
        use_log_if_wide(left, history)
    mistakes = np.flatnonzero(read != y)[:6]
    shown = [*np.flatnonzero(read == y)[: 24 - len(mistakes)], *mistakes]
    right.set_title("What your network reads (mistakes in red)")
    right.axis("off")
    for place, k in enumerate(shown):
        axes = right.inset_axes((place % 6 / 6, 0.8 - place // 6 / 4, 0.15, 0.19))
        axes.imshow(X[k].reshape(8, 8), cmap="gray_r")
        words, colour = (read[k], style.INK) if read[k] == y[k] else (f"{read[k]} (is {y[k]})", style.ALARM)
        axes.set(xticks=[], yticks=[])
        axes.set_xlabel(words, color=colour, labelpad=1)
    return figure


def filters(weights: Array, images: Array, maps: Array) -> Any:
    count = weights.shape[2]
    figure, flat = new_figure(1 + len(images), 1 + count, (1.1, 1.25))
    figure.suptitle("Your filters, and how each answers to three digits (blue is positive, orange negative)")
    grid = flat.reshape(-1, 1 + count)
    for axes in flat:
        axes.axis("off")
    for row, image in enumerate(images, start=1):
        grid[row, 0].imshow(image, cmap="gray_r")
    for k in range(count):
        grid[0, 1 + k].set_title(f"filter {k}", fontsize=10)
        for axes, values in zip(grid[:, 1 + k], [weights[..., k], *maps[..., k]], strict=True):
            show_signed(axes, values)
    return figure


def words(history: list[float], goal: float, word: str, weights: Array, made: list[str]) -> Any:
    figure, (left, middle, right) = new_figure(1, 3, (3.9, 4))
    _cost(left, history)
    left.set_ylim(bottom=0)
    left.axhline(goal, color=style.NEGATIVE, linestyle="--", label="the best without looking back")
    left.legend(frameon=False)
    middle.imshow(weights, cmap="Blues", vmin=0, vmax=1)
    letters = ["start", *word[1:]]
    middle.set_xticks(range(len(word)), letters)
    middle.set_yticks(range(len(word)), letters)
    middle.set(title="Where each letter looks", xlabel="the letter looked at", ylabel="the letter that looks")
    right.axis("off")
    right.set_title("Animals that your model made up")
    right.text(0.5, 0.97, "\n".join(made), ha="center", va="top", fontsize=13, linespacing=1.4)
    return figure
