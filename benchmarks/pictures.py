"""How long drawing takes, and how large the files are."""

import tempfile
from pathlib import Path

import numpy as np
from measure import timed

import tinygrad_edu as tg
from tinygrad_edu import nn


def report(name: str, *subject: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.svg")
        seconds, _ = timed(lambda: tg.draw(*subject).save(path))
        print(f"{name}: {seconds:.2f} s, {path.stat().st_size / 1e6:.2f} MB")


def main() -> None:
    X, y = tg.data.load_digits()
    model = tg.Sequential([nn.Dense(25, "relu"), nn.Dense(15, "relu"), nn.Dense(10)])
    model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(X / 16, y, verbose=0)
    report("The digits network with gradients, as the first picture", model, X[:8] / 16, y[:8])

    h = w = tg.Tensor(0.9, requires_grad=True)
    for _ in range(25_000):
        h = np.tanh(w * h)
    h.backward()
    report("A loop of 50,000 ops", h)

    h, rng = w, np.random.default_rng(0)
    for op in rng.choice([np.sin, np.cos, np.tanh, np.negative], 50_000):
        h = op(h)
    h.backward()
    report("50,000 ops with no pattern", h)


if __name__ == "__main__":
    main()
