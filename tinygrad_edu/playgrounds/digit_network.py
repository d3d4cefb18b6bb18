"""The Digit view's network. Its weights come with the package, since a browser would be slow to train it.

To train them again, call `train_and_save`.
"""

import functools
import json
from pathlib import Path

import numpy as np

from tinygrad_edu import data, evaluation, nn
from tinygrad_edu.evaluation.splits import Split
from tinygrad_edu.playgrounds.strokes import image_of
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.files import write_file
from tinygrad_edu.support.random import seeded
from tinygrad_edu.training import Sequential

WEIGHTS = Path(__file__).parent / "digit_weights.json"
# Common ways of writing that the data set all but lacks, each as a digit and its strokes.
OTHER_STYLES = [
    (1, [[(0.5, 0.1), (0.5, 0.9)]]),
    (4, [[(0.3, 0.1), (0.27, 0.5), (0.72, 0.5)], [(0.68, 0.1), (0.66, 0.9)]]),  # open at the top
    (4, [[(0.62, 0.9), (0.62, 0.1), (0.22, 0.62), (0.8, 0.62)]]),
    (7, [[(0.25, 0.1), (0.75, 0.1), (0.45, 0.9)]]),  # with no bar through it
]


def _layers() -> list[nn.Layer]:
    return [
        nn.Conv2D(8, 3, padding="same", activation="relu"),
        nn.MaxPooling2D(2),
        nn.Conv2D(16, 3, padding="same", activation="relu"),
        nn.MaxPooling2D(2),
        nn.Flatten(),
        nn.Dense(10),
    ]


@functools.cache
def digit_sets() -> Split:
    X, y = data.load_digits()
    return evaluation.split(X.reshape(-1, 8, 8, 1) / 16, y, (0.85, 0, 0.15), stratify=True)


@functools.cache
def trained_network() -> Sequential:
    with seeded(0):
        model = Sequential([nn.Input((8, 8, 1)), *_layers()])
        model.set_weights(json.loads(WEIGHTS.read_bytes()))
    model.trainable = False  # only the pixels need a gradient
    return model


def _drawn_in_other_styles(copies: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    drawings = OTHER_STYLES * copies
    images = [image_of([rng.normal(stroke, 0.04) for stroke in strokes]) for _, strokes in drawings]
    return np.stack(images)[..., None], np.array([digit for digit, _ in drawings])


def train_and_save() -> None:
    X, y = map(np.concatenate, zip(digit_sets().train, _drawn_in_other_styles(40), strict=True))
    with seeded(0):
        # A digit drawn with a mouse is less tidy than these, so training sees them distorted.
        distortions = [
            nn.RandomRotation(0.05, "constant"),
            nn.RandomZoom((-0.1, 0.1), (-0.25, 0.2), "constant"),
            nn.RandomTranslation(0.04, 0.06, "constant"),
            nn.GaussianNoise(0.08),
        ]
        model = Sequential([*distortions, *_layers()])
        model.compile(nn.Adam(0.005), nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
        model.fit(X, y, epochs=150)
        model.optimizer.learning_rate = 0.0005
        model.fit(X, y, epochs=50)
    print(f"Accuracy on digits that it has not seen: {model.evaluate(*digit_sets().test)[1]:.1%}")
    weights = [each.astype(float).round(5).tolist() for each in model.get_weights()]
    write_file(WEIGHTS, json.dumps(weights).encode())
