"""What the Train view shows: a scene, which lasts for a whole run, and a frame for each epoch.

Places on the plane are given from 0 to 1, from its top left corner.
"""

from typing import Any

import numpy as np

from tinygrad_edu.autograd import no_grad, softmax
from tinygrad_edu.playgrounds import pixels
from tinygrad_edu.playgrounds.advice import warnings_about
from tinygrad_edu.playgrounds.points import Points
from tinygrad_edu.playgrounds.run import Run
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.training.vitals import typical_length
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.notation import figure

CELLS = 50  # along a side of the plane
SHADE = 0.36  # the most colour behind the points
SMALLEST_BAR, LARGEST_BAR = -6, 1  # powers of ten
QUANTITY_REACH = 2  # standard deviations, at which a colour is full


def scene_of(points: Points, run: Run | None) -> dict[str, Any]:
    """There is no run while too few points have been painted."""
    low, high = points.corners

    def dots(X: Array, y: Array) -> list[list[Any]]:
        across, up = ((X - low) / (high - low)).T
        colours = (
            [pixels.CLASS_COLOURS[k] for k in y]
            if points.classes
            else [_colour_of_quantity(value) for value in y]
        )
        return [
            list(dot)
            for dot in zip(across.round(4).tolist(), (1 - up).round(4).tolist(), colours, strict=True)
        ]

    names = points.classes or [
        f"y {side} its mean, {figure(points.y.mean(), 3)}" for side in ("below", "above")
    ]
    return {
        "axes": [
            [name, figure(a, 3), figure(b, 3)] for name, a, b in zip(points.axes, low, high, strict=True)
        ],
        "key": list(zip(names, pixels.CLASS_COLOURS, strict=False)),
        "train": dots(*run.train_set) if run else dots(points.X, points.y),
        "cv": dots(*run.cv_set) if run else [],
        "units": [2, *(layer.units for layer in run.dense)] if run else None,
        "guessing": run and run.guessing,
        "metric": "accuracy" if points.classes else "mean error",
    }


def _colour_of_quantity(value: float) -> str:
    """Never quite white, or the point could not be seen."""
    return style.signed_colour(np.copysign(0.25 + 0.75 * abs(value) / QUANTITY_REACH, value))


def _written(metric: float, points: Points) -> str:
    """An accuracy; or an error, back in y's own units."""
    return f"{metric:.0%}" if points.classes else figure(metric * points.y.std(), 3)


def frame_of(run: Run) -> dict[str, Any]:
    scores = run.train_scores[-1], run.cv_scores[-1]
    _, stages, gradients = run.whole_pass()
    responses = responses_over_the_plane(run)
    return {
        "epoch": run.epoch,
        "losses": [score.loss for score in scores],
        "scores": [[figure(score.loss), _written(score.metric, run.points)] for score in scores],
        **_plane(responses[-1], is_quantity=not run.points.classes),
        "responses": [pixels.each_signed(shares.T) for shares in _as_shares(responses, run)],
        "weights": [layer.kernel.numpy().round(4).tolist() for layer in run.dense],
        "dead": [(~stage.a.value.any(0)).tolist() for stage in stages[:-1]],
        "gradients": [_bar(typical_length(gradients[stage.z], len(run.train_set[0]))) for stage in stages],
        "warnings": warnings_about(run),
        "ending": run.ending,
    }


def responses_over_the_plane(run: Run) -> list[Array]:
    """For the inputs and then for each layer, every unit's value in the middle of every cell."""
    (left, bottom), (right, top) = run.points.corners
    middles = (np.arange(CELLS) + 0.5) / CELLS
    across, up = np.meshgrid(left + middles * (right - left), top - middles * (top - bottom))
    x = np.column_stack([across.ravel(), up.ravel()])
    with no_grad():
        responses = [run.scaler(x).numpy() if run.scaler else x]
        for layer in run.dense:
            responses.append(layer(responses[-1]).numpy())
    return responses


def _as_shares(responses: list[Array], run: Run) -> list[Array]:
    """From −1 to 1. An unbounded unit is scaled, so that even a faint one shows its pattern."""
    inputs, *hidden, outputs = responses
    is_bounded = run.settings.activation in ("tanh", "sigmoid")
    hidden = hidden if is_bounded else [pixels.scaled_to_one(a, axis=0) for a in hidden]
    return [pixels.scaled_to_one(inputs, axis=0), *hidden, np.tanh(outputs / 2)]


def _plane(outputs: Array, is_quantity: bool) -> dict[str, Any]:
    """The answer in each cell, in more colour the surer it is, and the lines where the answer changes."""
    if is_quantity:
        strength = 1.5 * SHADE * np.minimum(np.abs(outputs[:, 0]) / QUANTITY_REACH, 1)
        return {
            "plane": pixels.tinted(pixels.CLASS_COLOURS, 1 * (outputs[:, 0] > 0), strength),
            "boundary": [],
        }
    # One logit is short for two, of which class 0's is always 0.
    logits = outputs if outputs.shape[1] > 1 else np.column_stack([np.zeros(len(outputs)), outputs])
    second, first = np.sort(np.asarray(softmax(logits)))[:, -2:].T
    # Every border has some other class on one side, so class 0's own outline would add nothing.
    outlines = (
        pixels.zero_line(_lead_of(k, logits).reshape(CELLS, CELLS)) for k in range(1, logits.shape[1])
    )
    pieces = np.concatenate(list(outlines))
    return {
        "plane": pixels.tinted(pixels.CLASS_COLOURS, logits.argmax(1), SHADE * (first - second)),
        "boundary": ((pieces + 0.5) / CELLS).reshape(-1, 4).round(4).tolist(),
    }


def _lead_of(k: int, logits: Array) -> Array:
    """How far class k is ahead of its best rival. That is 0 just on its border."""
    return logits[:, k] - np.delete(logits, k, axis=1).max(1)


def _bar(length: float) -> tuple[float, str]:
    """Its height from 0 to 1, on a scale of powers of ten, and its label."""
    power = np.log10(np.clip(length, 10.0**SMALLEST_BAR, 10.0**LARGEST_BAR))
    return (power - SMALLEST_BAR) / (LARGEST_BAR - SMALLEST_BAR), figure(length, 1 if length < 0.001 else 2)
