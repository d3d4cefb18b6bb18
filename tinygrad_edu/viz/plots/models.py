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

    With only two features, each example is a point in a plane. This asks the model for its class all over
    that plane. The decision boundary is where the colour changes: a straight line for logistic regression,
    curves for a network, and boxes for a tree. A point on another class's colour is a mistake, and a boundary
    that twists round single points is a sign of overfitting.

    Args:
        model: A trained classifier of two features, which gives each example one class: a network, a tree, an
            ensemble of trees, or one of scikit-learn's classifiers.
        X: The examples to show, as an array of shape `(m, 2)` or a table with two columns of numbers. They
            also set how much of the plane is drawn. Any with a missing value is left out.
        y: The true class of each, which sets the colour and shape of its point. There may be up to 500
            classes.
        axes: A Matplotlib axes, which is one panel of a figure, to draw into. Use it to put several models
            side by side. Default: `None`, which makes a new figure.

    Returns:
        The Matplotlib figure. A notebook shows it; anywhere else, write it with `.savefig("boundary.png")`.

    Example:
        >>> X, y = tg.data.make_blobs(classes=3)
        >>> model = tg.Sequential([nn.Dense(3, "softmax")])
        >>> model.compile(nn.Adam(0.1), "sparse_categorical_crossentropy")
        >>> history = model.fit(X, y, epochs=5, verbose=0)
        >>> figure = tg.viz.plot_decision_boundary(model, X, y)
        >>> [label.get_text() for label in figure.axes[0].get_legend().get_texts()]
        ['0', '1', '2']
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
    """Show the filters of a convolutional layer, to see which patterns it has learnt to look for.

    A filter is a small grid of weights that slides over an image, and responds where the image looks like it.
    After training, those of a first layer often look like edges and spots. Each is drawn as a small picture,
    with positive weights in blue and negative ones in orange, or as a curve if the layer is a `Conv1D`.
    Lesson 8 explains convolution.

    A filter has a grid for each channel of its input. Three channels of an image are shown together, as red,
    green and blue. Of any other number, the first is shown. At most 64 filters are drawn.

    Args:
        model: A convolutional layer, or a model, whose first such layer is used. It must have its weights
            already, so build it or train it first.

    Returns:
        The Matplotlib figure. A notebook shows it; anywhere else, write it with `.savefig("filters.png")`.

    Example:
        >>> model = tg.Sequential([nn.Input((8, 8, 1)), nn.Conv2D(4, 3, activation="relu")])
        >>> figure = tg.viz.plot_filters(model)
        >>> [panel.images[0].get_array().shape for panel in figure.axes]
        [(3, 3), (3, 3), (3, 3), (3, 3)]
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
    """Show what each convolutional layer of a model makes of one example.

    Each filter of such a layer slides over its input, and gives a new image, called a feature map or channel,
    which is strong wherever the filter found its pattern. The top row of the plot is the example itself.
    Below it is a row for each convolutional layer, with its first eight maps, after the layer's activation.
    Blue is positive and orange is negative, and each map has a scale of its own. Lesson 8 explains
    convolution.

    Args:
        model: A model with at least one `Conv2D` or `Conv1D` layer. It is not changed.
        example: One image, `(height, width, channels)`, or one signal, `(steps, channels)`, prepared as for
            training. If you give a batch of them, the first is used.

    Returns:
        The Matplotlib figure. A notebook shows it; anywhere else, write it with `.savefig("maps.png")`.

    Example:
        Four filters of 3 × 3 turn an 8 × 8 digit into four maps of 6 × 6.

        >>> X, y = tg.data.load_digits()
        >>> model = tg.Sequential([nn.Input((8, 8, 1)), nn.Conv2D(4, 3, activation="relu")])
        >>> figure = tg.viz.plot_feature_maps(model, X[0].reshape(8, 8, 1) / 16)
        >>> [panel.get_title("left") for panel in figure.axes[::8]]
        ['input (8, 8, 1)', 'conv 1 (6, 6, 4)']
    """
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
