"""The demo: train a network on handwritten digits, test it on others, and draw it."""

from pathlib import Path

from tinygrad_edu import data, evaluation, nn, viz
from tinygrad_edu.support.printing import printable
from tinygrad_edu.support.random import set_seed
from tinygrad_edu.training import Sequential


def run_demo(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    set_seed(0)
    X, y = data.load_digits()
    train, _, (X_test, y_test) = evaluation.split(X / 16, y, (0.8, 0, 0.2), stratify=True)
    model = Sequential(
        [nn.Dense(25, "relu", kernel_regularizer=nn.L2(1e-3)), nn.Dense(15, "relu"), nn.Dense(10)]
    )
    model.compile(nn.Adam(3e-3), nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
    print(f"Training a 64-25-15-10 network on {len(train[1]):,} handwritten digits")
    model.fit(*train, epochs=80)

    _, accuracy = model.evaluate(X_test, y_test)
    print(f"Test accuracy: {accuracy:.1%} on {len(y_test)} digits that it has never seen")
    forward, both_ways = out / "forward.svg", out / "backward.html"
    viz.draw(model, X_test[:8]).save(forward)
    viz.draw(model, X_test[:8], y_test[:8]).save(both_ways)
    print(printable(f"Open {forward} for the forward pass, and {both_ways} to step through backpropagation"))
