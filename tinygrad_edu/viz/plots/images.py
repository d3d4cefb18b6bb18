"""A grid of examples, with what they are and what a model took them for."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.labels import as_labels
from tinygrad_edu.evaluation.predictions import labels_from
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import image_grid, literal


def as_images(X: Any) -> Array:
    """The examples as signals `(m, n)`, grey images or colour images; None if they look like none of them."""
    array = tables.as_array(X, "X")
    if array.dtype.kind not in "biuf" or array.ndim < 2:
        return None
    if array.ndim == 2:
        side = math.isqrt(array.shape[1])
        return array.reshape(-1, side, side) if side >= 5 and side**2 == array.shape[1] else None
    if array.shape[-1] == 1 and array.ndim <= 4:
        return array[..., 0]
    return array if array.ndim == 3 or (array.ndim == 4 and array.shape[-1] == 3) else None


def plot_images(
    X: Any, y: Any = None, predicted: Any = None, *, names: Sequence[str] | None = None, most: int = 32
) -> Any:
    """Show images or signals in a grid, with their labels, and with wrong predictions marked in red.

    Look at your data with this before you train, to see that it is what you think it is, and afterwards, to
    see which examples the model gets wrong. The values may be on any scale. In a grey image, the lowest of
    all those shown is white, and the highest black.

    Args:
        X: The examples: grey images, `(m, height, width)` or `(m, height, width, 1)`; colour images,
            `(m, height, width, 3)`; or signals, `(m, steps, 1)`, which are drawn as curves. Flat rows whose
            length is a square number from 25 up, such as 64 or 400 pixels, are shown as squares.
        y: The true label of each example, to write above it. Default: `None`, no labels.
        predicted: What a model took each for: labels, or its outputs with a column for each class, of which
            the largest counts. It is written in place of the true label, and if `y` differs, both are shown
            in red. Default: `None`, no predictions.
        names: What each class number means, such as `["cat", "dog"]` for 0 and 1. Default: `None`, which
            writes the labels as they are.
        most: How many examples to show at most, beginning with the first. Default: `32`.

    Returns:
        The Matplotlib figure. A notebook shows it; anywhere else, write it with `.savefig("images.png")`.

    Example:
        The first four digits are 0, 1, 2 and 3, and the third is taken for a 7.

        >>> X, y = tg.data.load_digits()
        >>> figure = tg.viz.plot_images(X[:4], y[:4], predicted=[0, 1, 7, 3])
        >>> [panel.get_title().splitlines() for panel in figure.axes]
        [['0'], ['1'], ['7', 'is really 2'], ['3']]
    """
    images = as_images(X)
    if images is None:
        raise ValueError(f"Shape {np.shape(X)} is not a batch of images. Reshape it to (m, height, width).")
    images = images[: whole_number("most", most)].astype(float)
    actual, guesses = (_labels(each, len(X), names) for each in (y, predicted))
    low, high = images.min(), images.max()
    figure, grid = image_grid(
        len(images), "" if guesses is None else "Predictions; wrong ones in red", size=(1.2, 1.45)
    )
    for i, (axes, image) in enumerate(zip(grid, (images - low) / (high - low or 1), strict=True)):
        if image.ndim == 1:
            axes.plot(image, linewidth=1)
        else:
            axes.imshow(image, cmap="gray_r", vmin=0, vmax=1)
        if actual and guesses and actual[i] != guesses[i]:
            axes.set_title(f"{guesses[i]}\nis really {actual[i]}", color=style.ALARM, fontsize=9)
        elif shown := guesses or actual:
            axes.set_title(shown[i], fontsize=9)
    return figure


def _labels(given: Any, rows: int, names: Sequence[str] | None) -> list[str] | None:
    if given is None:
        return None
    array = tables.as_array(given, "The labels")
    tables.check_same_length(range(rows), array, ("X", "the labels"))
    labels = as_labels(
        labels_from(array, True) if array.ndim == 2 and array.shape[1] > 1 else array, "The labels"
    )
    labels = labels.astype(int) if labels.dtype == bool else labels
    return [literal(label if names is None else names[label]) for label in labels]
