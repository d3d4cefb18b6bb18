"""Training as a short film: a frame for each of a Watch's snapshots."""

import base64
import functools
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from tinygrad_edu.support.errors import look_up, number
from tinygrad_edu.support.files import PathLike, write_file
from tinygrad_edu.support.packages import require
from tinygrad_edu.training import Snapshot, Watch
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots import vitals, watches
from tinygrad_edu.viz.plots.canvas import literal, new_figure
from tinygrad_edu.viz.plots.models import MARKERS

DOTS_PER_INCH = 80
LAST_FRAME = 1500  # milliseconds, so that the result can be seen before it starts again


class Animation:
    """A short film of a network as it trains, which `tg.viz.animate` makes for you.

    As the last line of a notebook's cell, it plays by itself, over and over. Anywhere else, write it to a
    file with `.save("training.gif")`, and open that in a browser.

    Args:
        frames: The pictures to play, in order, as images of the Pillow library. `animate` draws them.
        fps: How many frames to show in a second. The last is held for at least a second and a half.

    Example:
        >>> model, watch = tg.Sequential([nn.Dense(1)]), tg.training.Watch()
        >>> model.compile("sgd", "mse")
        >>> history = model.fit([[1], [2]], [2, 4], epochs=2, callbacks=[watch], verbose=0)
        >>> tg.viz.animate(watch)
        <Animation of 3 frames; write it with .save("training.gif")>
    """

    def __init__(self, frames: list[Any], fps: float) -> None:
        self._frames, self._fps = frames, fps

    def save(self, path: PathLike) -> Self:
        """Write the film as a GIF, which any browser or slide can play.

        Args:
            path: Where to write it. The name must end in `.gif`, and a file that is there is replaced.

        Returns:
            The animation itself, so that a notebook still shows it.

        Example:
            >>> import os, tempfile
            >>> model, watch = tg.Sequential([nn.Dense(1)]), tg.training.Watch()
            >>> model.compile("sgd", "mse")
            >>> history = model.fit([[1], [2]], [2, 4], epochs=2, callbacks=[watch], verbose=0)
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     film = tg.viz.animate(watch).save(f"{folder}/training.gif")
            ...     print(os.listdir(folder))
            ['training.gif']
        """
        look_up("animation format", Path(path).suffix, {".gif": None})
        write_file(path, self._gif)
        return self  # so that a notebook still shows it

    @functools.cached_property
    def _gif(self) -> bytes:
        first, *others = self._frames
        file, durations = io.BytesIO(), [1000 / self._fps] * len(others) + [max(LAST_FRAME, 1000 / self._fps)]
        first.save(file, "GIF", save_all=True, append_images=others, duration=durations, loop=0)
        return file.getvalue()

    def _repr_html_(self) -> str:
        source = f"data:image/gif;base64,{base64.b64encode(self._gif).decode()}"
        return f'<img src="{source}" alt="The network as it trains" style="max-width: 100%">'

    def __repr__(self) -> str:
        return f'<Animation of {len(self._frames)} frames; write it with .save("training.gif")>'


def animate(watch: Watch, *, fps: float = 8) -> Animation:
    """Make a short film of the training that a `tg.training.Watch` has recorded.

    There is a frame for each of the watch's snapshots. It shows the loss so far, and the size of every
    layer's activations, gradient and updates, which `tg.training.LayerVitals` explains. For a classifier of
    two features it also shows the decision boundary: the plane is coloured by the class that the model
    chooses, in deeper colours where it is surer.

    Args:
        watch: A `Watch` that you have given to `fit`, as in `callbacks=[watch]`.
        fps: How many frames to show in a second, from 0.1 to 50. Default: `8`.

    Returns:
        An `Animation`. In a notebook, make it the last line of a cell. Anywhere else, add
        `.save("training.gif")`.

    Example:
        There is one frame from before training, and one from after each epoch.

        >>> model, watch = tg.Sequential([nn.Dense(8, "relu"), nn.Dense(1, "sigmoid")]), tg.training.Watch()
        >>> model.compile(nn.Adam(0.01), "binary_crossentropy")
        >>> history = model.fit(*tg.data.make_blobs(classes=2), epochs=3, callbacks=[watch], verbose=0)
        >>> tg.viz.animate(watch, fps=2)
        <Animation of 4 frames; write it with .save("training.gif")>
    """
    watches.check_has_watched(watch)
    fps = number("fps", fps, low=0.1, below=51)  # a browser slows down any GIF that asks for more than 50
    return Animation(list(_frames(watch)), fps)


def _frames(watch: Watch) -> Iterator[Any]:
    """Axes and their labels are slow to draw, so they are drawn once, and each frame adds what moves."""
    require("matplotlib", "PIL")
    from matplotlib import pyplot
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    figure, (*plane, loss, layers) = new_figure(1, 2 if watch._plane is None else 3, (4.2, 3.7))
    pyplot.close(figure)  # or a notebook would show it too, as a still
    figure.set_dpi(DOTS_PER_INCH)
    canvas: Any = FigureCanvasAgg(figure)
    title = figure.suptitle(" ", fontweight="bold")
    regions = _draw_examples(plane[0], watch) if plane else None
    watches.draw_loss(loss, watch)
    whole = loss.lines[0]
    (so_far,) = loss.plot([], [], color=whole.get_color(), marker="o", markevery=[-1])
    whole.set_alpha(0.2)
    limits = vitals.limits_of([snapshot.layers for snapshot in watch.snapshots])
    for_the_legend = vitals.draw_sizes(layers, watch.snapshots[-1].layers, limits)
    vitals.label_sizes(layers, watch.snapshots[-1].layers, limits)
    for artist in for_the_legend:
        artist.remove()
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    for i, snapshot in enumerate(watch.snapshots):
        title.set_text(f"After epoch {snapshot.epoch}" if snapshot.epoch else "Before training")
        so_far.set_data(whole.get_xdata()[: i + 1], whole.get_ydata()[: i + 1])
        moving = [title, so_far, *vitals.draw_sizes(layers, snapshot.layers, limits)]
        if regions:
            regions.set_data(_coloured(snapshot))
            moving += [regions, *plane[0].collections]
        canvas.restore_region(background)
        for artist in moving:
            figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3]).quantize(
            method=Image.Quantize.FASTOCTREE
        )


def _draw_examples(axes: Any, watch: Any) -> Any:
    """The examples, over an image that each frame fills with its own regions."""
    (across, up), (X, y, _) = watch._plane, watch._examples
    labels = y.argmax(1) if y[0].size > 1 else np.rint(y.ravel().astype(float)).astype(int)
    for label in np.unique(labels):
        colour, marker = style.CLASSES[label % len(style.CLASSES)], MARKERS[label % len(MARKERS)]
        axes.scatter(*X[labels == label].T, s=12, color=colour, marker=marker, linewidths=0)
    names = [literal(name) for name in watch._feature_names or ("x₁", "x₂")]
    axes.set(xlabel=names[0], ylabel=names[1], title="decision boundary")
    extent = across.min(), across.max(), up.min(), up.max()
    return axes.imshow(
        np.ones((1, 1, 3)), extent=extent, origin="lower", aspect="auto", interpolation="bilinear"
    )


def _coloured(snapshot: Snapshot) -> Any:
    """Each point in its class's colour, mixed with the more white the less sure the model is."""
    from matplotlib.colors import to_rgba_array

    colours = to_rgba_array(style.CLASSES)[:, :3]
    strength = 0.08 + 0.3 * np.nan_to_num(snapshot.confidence[..., None]) ** 3
    return 1 + (colours[snapshot.boundary % len(colours)] - 1) * strength
