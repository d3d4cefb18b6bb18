"""How training's time and memory grow: with the steps, with the rows, and when predicting."""

import tracemalloc
from functools import partial

import numpy as np
from measure import median_seconds, peak_megabytes
from trainers import keras_style
from workloads import WORKLOADS

import tinygrad_edu as tg


def network(name: str) -> tg.Sequential:
    model = tg.Sequential(keras_style(WORKLOADS[name], tg.nn))
    model.compile("adam", tg.nn.SparseCategoricalCrossentropy(from_logits=True))
    return model


def main() -> None:
    held = []

    class Watch(tg.training.Callback):
        def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
            held.append(tracemalloc.get_traced_memory()[0] / 1e6)

    X, y = WORKLOADS["digits"].data()
    peak_megabytes(
        partial(network("digits").fit, X[:3200], y[:3200], epochs=100, verbose=0, callbacks=[Watch()])
    )
    print(f"Memory held after 100 steps: {held[0]:.2f} MB; after 10,000: {held[-1]:.2f} MB")

    rng = np.random.default_rng(0)
    for rows in 20_000, 200_000:
        X, y = rng.standard_normal((rows, 400)), rng.integers(10, size=rows)
        fit = partial(network("digits").fit, X, y, verbose=0)
        print(
            f"{rows:,} rows ({X.nbytes / 1e6:.0f} MB): {median_seconds(fit):.2f} s an epoch, "
            f"{peak_megabytes(fit):.0f} MB beyond them"
        )

    images = rng.random((60_000, 28, 28, 1), dtype=np.float32)
    print(
        f"Predicting 60,000 images: {peak_megabytes(partial(network('conv').predict, images)):.0f} MB "
        "beyond them"
    )


if __name__ == "__main__":
    main()
