"""The Digit view: from the pixels, through each layer to the probabilities, and back to the pixels."""

from typing import Any

import numpy as np

from tinygrad_edu import nn
from tinygrad_edu.autograd import Tensor, grad, logsumexp, no_grad, softmax
from tinygrad_edu.playgrounds import pixels
from tinygrad_edu.playgrounds.digit_network import digit_sets, trained_network
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number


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
    return pixels.each_signed(np.moveaxis(pixels.scaled_to_one(values), -1, 0))


def _digit(digit: int) -> int:
    if whole_number("A digit", digit, minimum=0) > 9:
        raise ValueError(f"A digit is from 0 to 9, not {digit}.")
    return digit
