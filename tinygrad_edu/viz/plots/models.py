"""Plots of what a model has learnt: its decision boundary, its filters, and its feature maps."""

import copy
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import ancestors, set_recording
from tinygrad_edu.evaluation import predictions
from tinygrad_edu.evaluation.labels import as_labels
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.convolutional import Conv
from tinygrad_edu.support import frames, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import TEXT, Columns
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.training import Model
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import image_grid, literal, new_figure, show_signed

RESOLUTION = 250
MOST_FILTERS, MOST_MAPS = 64, 8
MOST_CLASSES = 500
MARKERS = "os^DvP*X<>"


def plot_decision_boundary(model: Any, X: Any, y: Any, *, axes: Any = None) -> Any:
    """Colour the plane of two features by a classifier's answer, under the examples themselves.

    It works with networks, trees and scikit-learn's classifiers. `axes` draws into your own Matplotlib axes.
    """
    points, labels = _points(X), as_labels(predictions.truths(model, y), "y")
    tables.check_same_length(points, labels)
    if points.shape[1:] != (2,) or labels.ndim != 1 or not predictions.classifies(model):
        raise ValueError(
            "A boundary needs a trained classifier of two features and one label; "
            f"X has shape {points.shape}."
        )
    is_whole = ~np.isnan(points).any(1)  # an example with a gap has no place in the plane
    points, labels = points[is_whole], labels[is_whole]
    if (classes := len(np.unique(labels))) > MOST_CLASSES:
        raise ValueError(
            f"y has {classes:,} classes, over the limit of {MOST_CLASSES} for one picture. Plot a few of "
            "them. If y is a quantity, there is no boundary to draw."
        )
    margin = 0.06 * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    grid = np.meshgrid(*np.linspace(points.min(0) - margin, points.max(0) + margin, RESOLUTION).T)
    plane, names = np.column_stack([each.ravel() for each in grid]), frames.column_names(X)
    answers = predictions.answers(model, _like(X, plane), None if labels.dtype.kind == "U" else labels)

    axes = axes or new_figure(size=(5.4, 4.4))[1][0]
    for k, label in enumerate(np.union1d(labels, answers)):
        colour, region = (
            style.CLASSES[k % len(style.CLASSES)],
            (answers == label).reshape(RESOLUTION, RESOLUTION),
        )
        axes.contourf(*grid, region, [0.5, 1.5], colors=[style.tint(colour, 0.18)])
        axes.scatter(
            *points[labels == label].T,
            s=16,
            color=colour,
            marker=MARKERS[k % len(MARKERS)],
            label=literal(label),
            zorder=2,
        )
    axes.set(xlabel=literal(names[0]) if names else "x₁", ylabel=literal(names[1]) if names else "x₂")
    axes.legend(title="class", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return axes.figure


def _points(X: Any) -> Array:
    if not frames.header_of(X) and tables.as_array(X, "X").ndim != 2:
        return tables.as_numbers(X, "X")
    columns, points = Columns.learn(X)
    if TEXT in columns.kinds:
        raise ValueError(
            "A boundary is drawn over two columns of numbers, but "
            f"{columns.name(columns.kinds.index(TEXT))!r} holds categories. Train a model on just two "
            "columns of numbers, and draw that."
        )
    return points.astype(np.float64)


def _like(X: Any, plane: Array) -> Any:
    """The points under the names of X's columns, by which a model may be matching them."""
    if frames.is_pandas(X):
        return type(X)(plane, columns=X.columns)
    header = frames.header_of(X)
    return plane.view([(name, plane.dtype) for name in header])[:, 0] if header else plane


def plot_filters(model: Layer) -> Any:
    """The filters of a convolutional layer, or of a model's first one.

    Of many input channels, the first is shown.
    """
    layer = next(
        (each for each in model.named_layers().values() if isinstance(each, Conv) and each.built), None
    )
    if layer is None:
        raise ValueError(f"{model} has no built convolutional layer. Train or build one first.")
    filters = np.moveaxis(on_host(layer.kernel.data), -1, 0)[:MOST_FILTERS]
    in_colour = filters.shape[3:] == (3,)
    key = (
        "in colour"
        if in_colour
        else "blue is positive, orange negative"
        if layer.rank == 2
        else "weight against position"
    )
    figure, grid = image_grid(len(filters), f"{len(filters)} filters of {literal(layer)}: {key}")
    for axes, kernel in zip(grid, filters, strict=True):
        if in_colour:
            axes.imshow(0.5 + 0.5 * kernel / (np.abs(kernel).max() or 1))
        else:
            show_signed(axes, kernel[..., 0])
    return figure


def plot_feature_maps(model: Model, example: Any) -> Any:
    """What each convolutional layer makes of one example, after its activation: a row for each layer."""
    twin, x = copy.deepcopy(model), tables.as_numbers(example, "The example")
    batch = x[:1] if model.input_shape and x.ndim == len(model.input_shape) else x[None]
    with set_recording(True):
        nodes = ancestors(twin(twin._as_tensor(batch))._node)
    maps = {node.scope.layer: node.value for node in nodes if node.op and isinstance(node.scope.layer, Conv)}
    if not maps:
        raise ValueError(f"{model} has no convolutional layer, and so no feature maps.")
    rows = {"input": batch[0]} | {f"conv {i + 1}": on_host(value)[0] for i, value in enumerate(maps.values())}
    figure, grid = image_grid(
        len(rows) * MOST_MAPS, "Feature maps: the first channels of each layer", MOST_MAPS
    )
    for row, (name, channels) in zip(grid.reshape(-1, MOST_MAPS), rows.items(), strict=True):
        row[0].set_title(f"{name} {channels.shape}", fontsize=8, loc="left")
        for axes, channel in zip(row, np.moveaxis(channels, -1, 0), strict=False):
            show_signed(axes, channel)
    return figure
