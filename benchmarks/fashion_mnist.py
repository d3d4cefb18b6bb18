"""Accuracy on Fashion-MNIST.

Settings are chosen with `cnn-validation`, which sets the last 5,000 training images aside and never touches
the test set. `mlp` and `cnn` train on all 60,000.
"""

import math
from functools import partial

import numpy as np
from measure import FASHION_MNIST_HELP, options, timed

import tinygrad_edu as tg
from tinygrad_edu import nn


def mlp() -> list[nn.Layer]:
    return [nn.Flatten(), nn.Dense(256, "relu"), nn.Dense(128, "relu"), nn.Dense(100, "relu"), nn.Dense(10)]


def cnn() -> list[nn.Layer]:
    def block(filters: int, pooled: bool) -> list[nn.Layer]:
        convolution = nn.Conv2D(filters, 3, padding="same", activation="relu")
        return [convolution, *([nn.MaxPooling2D()] if pooled else []), nn.BatchNormalization(momentum=0.9)]

    return [
        *(nn.RandomFlip("horizontal"), *block(32, True), *block(64, True), *block(64, False)),
        *(nn.Flatten(), nn.Dropout(0.3), nn.Dense(256, "relu"), nn.Dropout(0.3), nn.Dense(10)),
    ]


def main() -> None:
    chosen = options(__doc__, ["mlp", "cnn", "cnn-validation"], path=FASHION_MNIST_HELP)
    (X, y), (X_test, y_test) = tg.data.load_fashion_mnist(chosen.path)
    if chosen.task == "cnn-validation":
        (X, y), (X_test, y_test) = (X[:-5000], y[:-5000]), (X[-5000:], y[-5000:])
    layers, epochs, rate, smoothing = (mlp, 10, 0.002, 0) if chosen.task == "mlp" else (cnn, 11, 0.004, 0.1)
    X, Y = X[..., None], np.eye(10)[y] * (1 - smoothing) + smoothing / 10
    tg.set_seed(0)
    scaling = nn.Normalization(axis=None)
    scaling.adapt(X)
    model = tg.Sequential([scaling, *layers()])
    model.compile("adam", nn.CategoricalCrossentropy(from_logits=True), ["accuracy"])
    cosine = tg.training.LearningRateScheduler(
        lambda epoch: rate * (1 + math.cos(math.pi * epoch / epochs)) / 2
    )
    seconds, _ = timed(partial(model.fit, X, Y, 128, epochs, callbacks=[cosine]))
    accuracy = model.evaluate(X_test[..., None], np.eye(10)[y_test])[1]
    print(f"Trained in {seconds:.0f} s. Accuracy on the {len(y_test):,} unseen images: {accuracy:.4f}")


if __name__ == "__main__":
    main()
