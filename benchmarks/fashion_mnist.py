"""Accuracy on Fashion-MNIST. The last 5,000 training images are the validation set.

Settings are chosen with `cnn-validation`, which never touches the test set.
"""

import math
from functools import partial

from measure import FASHION_MNIST_HELP, options, timed

import tinygrad_edu as tg
from tinygrad_edu import nn


def mlp() -> list[nn.Layer]:
    return [nn.Flatten(), nn.Dense(256, "relu"), nn.Dense(128, "relu"), nn.Dense(100, "relu"), nn.Dense(10)]


def cnn() -> list[nn.Layer]:
    return [
        *(nn.Conv2D(32, 3, padding="same", activation="relu"), nn.MaxPooling2D()),
        *(nn.Conv2D(64, 3, activation="relu"), nn.MaxPooling2D()),
        *(nn.Flatten(), nn.Dropout(0.25), nn.Dense(128, "relu"), nn.Dropout(0.25), nn.Dense(10)),
    ]


def main() -> None:
    chosen = options(__doc__, ["mlp", "cnn", "cnn-validation"], path=FASHION_MNIST_HELP)
    (X, y), (X_test, y_test) = tg.data.load_fashion_mnist(chosen.path)
    X, X_test, epochs = X[..., None], X_test[..., None], 10
    tg.set_seed(0)
    scaling = nn.Normalization(axis=None)
    scaling.adapt(X[:-5000])
    model = tg.Sequential([scaling, *(mlp() if chosen.task == "mlp" else cnn())])
    model.compile("adam", nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
    cosine = tg.training.LearningRateScheduler(lambda epoch: 0.001 * (1 + math.cos(math.pi * epoch / epochs)))
    validation = X[-5000:], y[-5000:]
    seconds, _ = timed(
        partial(model.fit, X[:-5000], y[:-5000], 128, epochs, callbacks=[cosine], validation_data=validation)
    )
    print(f"Trained in {seconds:.0f} s")
    if chosen.task != "cnn-validation":
        print(f"Test accuracy: {model.evaluate(X_test, y_test)[1]:.4f}")


if __name__ == "__main__":
    main()
