"""How long drawing takes, and how large the files are."""

import tempfile
from pathlib import Path

import numpy as np
from measure import timed

import tinygrad_edu as tg
from tinygrad_edu import nn


def report(name: str, *subject: object, **options: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.svg")
        seconds, _ = timed(lambda: tg.draw(*subject, **options).save(path))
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

    for rounds, cards in (66, 200), (666, 2_000):
        x, h = tg.Tensor(0.1, requires_grad=True), tg.Tensor(0.2, requires_grad=True)
        for _ in range(rounds):
            h = np.tanh(h) * x + h
        h.backward()
        report(f"{rounds} rounds of y = tanh(y) * x + y, on {cards:,} cards", h, max_cards=cards)

    values = [tg.Tensor(value, requires_grad=True) for value in rng.normal(size=250)]
    for op in rng.choice([np.add, np.maximum, np.minimum], 1_750):
        values.append(op(values[-1], values[rng.integers(len(values))]))
    values[-1].backward()
    report("2,000 cards joined at random", values[-1], max_cards=2_000)

    deep = tg.Sequential([*(nn.Dense(30, "tanh") for _ in range(495)), nn.Dense(1)])
    deep.compile(loss="mse")
    report("496 dense layers with gradients, all open", deep, X[:8] / 16, y[:8], max_cards=2_000)

    with tempfile.TemporaryDirectory() as folder:
        picture = tg.draw(model, X[:8] / 16, y[:8])
        seconds, _ = timed(lambda: picture.save_slides(Path(folder, "steps.pdf")))
        print(f"The digits network's slides: {seconds:.1f} s")
        print(f"Its page: {len(picture.step_through().html) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
