"""The Digit view: from strokes to pixels, through each layer to the probabilities, and back to the pixels."""

from typing import Any

import numpy as np

from tinygrad_edu import nn
from tinygrad_edu.autograd import Tensor, grad, logsumexp, no_grad, softmax
from tinygrad_edu.playgrounds import pixels
from tinygrad_edu.playgrounds.digit_network import digit_sets, trained_network
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number

MOST_POINTS = 2000  # of a drawing
# The data set's digits were each fitted to 32 by 32 dots, which were then counted in blocks of 4 by 4.
DOTS, BLOCK, PEN_RADIUS, WIDEST = 32, 4, 2.7, 17


def image_of(strokes: Any) -> Array:
    """A drawing as 8 by 8 pixels, prepared as the data set was. Each stroke is a list of `[across, down]`."""
    try:
        lines = [np.array(stroke, float).reshape(len(stroke), 2) for stroke in strokes]
        points = np.concatenate(lines)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("A drawing is a list of strokes, each a list of points [across, down].") from None
    if not 0 < len(points) <= MOST_POINTS or not (np.abs(points) <= 10).all():
        raise ValueError(
            f"A drawing can have up to {MOST_POINTS:,} points, on the pad. Clear it, and draw again."
        )

    low, high = points.min(0), points.max(0)
    width, height = np.maximum(high - low, 0.02)
    scale = (DOTS - 2 * PEN_RADIUS) / max(height, width / 2)
    scales = np.array([min(scale, WIDEST / width), scale])  # the data set's digits are tall and narrow
    starts = (points - (low + high) / 2) * scales + DOTS / 2
    ends = np.roll(starts, -1, axis=0)
    lasts = np.cumsum([len(line) for line in lines]) - 1
    ends[lasts] = starts[lasts]  # where the pen is lifted

    dots = np.stack(np.meshgrid(*2 * [np.arange(DOTS) + 0.5]), axis=-1).reshape(-1, 1, 2)
    along = ends - starts
    how_far = np.clip(((dots - starts) * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-9), 0, 1)
    distance = np.linalg.norm(starts + how_far[..., None] * along - dots, axis=-1).min(1)
    side = DOTS // BLOCK
    return (distance <= PEN_RADIUS).reshape(side, BLOCK, side, BLOCK).mean((1, 3))


def real_image(digit: int, which: int) -> Array:
    """One that the network was not trained on."""
    X, y = digit_sets().test
    examples = X[y == _digit(digit), :, :, 0]
    return examples[whole_number("which", which, minimum=0) % len(examples)]


def digit_view(image: Array, asked: int | None) -> dict[str, Any]:
    """`asked` is the digit whose evidence is wanted: by default, the network's answer."""
    model, x = trained_network(), image.reshape(1, 8, 8, 1).astype(np.float32)
    values, maps = x, []
    with no_grad():
        for layer in model.layers:
            values = layer(values).numpy()
            if isinstance(layer, nn.Conv2D | nn.MaxPooling2D):
                maps.append(_channels(values[0]))
    probabilities = np.asarray(softmax(values[0]))
    digit = int(probabilities.argmax()) if asked is None else _digit(asked)

    def log_odds(x: Tensor) -> Any:
        """It rises with the digit's probability, but does not flatten out as that nears 0 or 1."""
        logits = model(x)[0]
        return logits[digit] - logsumexp(logits[np.arange(10) != digit])

    slopes = np.asarray(grad(log_odds)(x))[0, :, :, 0]
    return {
        "image": pixels.signed(image),
        "filters": _channels(model.get_weights()[0][:, :, 0]),
        "maps": maps,
        "probabilities": [
            [float(p), f"{p:.0%}" if 0.005 < p < 0.995 else "<1%" if p < 0.5 else ">99%"]
            for p in probabilities
        ],
        "answer": int(probabilities.argmax()),
        "asked": digit,
        "slopes": pixels.signed(pixels.scaled_to_one(slopes)),
        "evidence": pixels.signed(pixels.scaled_to_one(slopes * image)),
    }


def _channels(values: Array) -> list[str]:
    """Each as an image, all on one scale."""
    return [pixels.signed(channel) for channel in np.moveaxis(pixels.scaled_to_one(values), -1, 0)]


def _digit(digit: int) -> int:
    if whole_number("A digit", digit, minimum=0) > 9:
        raise ValueError(f"A digit is from 0 to 9, not {digit}.")
    return digit
