"""One way to train for each framework. Run by `training.py`, each in a process of its own.

A trainer calls `tick(loss)` at the end of each epoch. All shuffle and gather their batches.
"""

import itertools
import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from workloads import OTHERS, WORKLOADS, Workload

Tick = Callable[[float], None]


def keras_style(work: Workload, layers: Any) -> list[Any]:
    chain = []
    for filters in work.filters:
        chain += [layers.Conv2D(filters, 3, activation="relu"), layers.MaxPooling2D()]
    chain += [layers.Flatten()] if work.filters else []
    chain += [layers.Dense(units, "relu") for units in work.units[:-1]]
    return [*chain, layers.Dense(work.units[-1])]


def fit(work: Workload, tick: Tick, model: Any, losses: Any, callback: type) -> None:
    class Ticker(callback):
        def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
            tick(logs["loss"])

    model.compile("adam", losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(*work.data(), work.batch, work.epochs, verbose=0, callbacks=[Ticker()])


def ours(work: Workload, tick: Tick) -> None:
    import tinygrad_edu as tg

    tg.set_seed(0)
    fit(work, tick, tg.Sequential(keras_style(work, tg.nn)), tg.nn, tg.training.Callback)


def tensorflow(work: Workload, tick: Tick) -> None:
    from tensorflow import keras

    model = keras.Sequential(keras_style(work, keras.layers))
    fit(work, tick, model, keras.losses, keras.callbacks.Callback)


def by_hand(work: Workload, tick: Tick, step: Callable[[Any], Any]) -> None:
    rng = np.random.default_rng(0)
    for _ in range(work.epochs):
        order = rng.permutation(work.batch * work.steps).reshape(work.steps, work.batch)
        losses = [step(rows) for rows in order]
        tick(float(np.mean([float(loss) for loss in losses[::-10]])))


def ours_by_hand(work: Workload, tick: Tick) -> None:
    import tinygrad_edu as tg

    tg.set_seed(0)
    model, optimizer, (X, y) = tg.Sequential(keras_style(work, tg.nn)), tg.nn.Adam(), work.data()

    def step(rows: Any) -> float:
        loss = tg.softmax_cross_entropy(model(X[rows], training=True), y[rows])
        loss.backward()
        optimizer.step(model.parameters())
        return loss.item()

    by_hand(work, tick, step)


def dense_sizes(work: Workload) -> list[tuple[int, int]]:
    side = work.shape[0]
    for _ in work.filters:
        side = (side - 2) // 2
    return list(itertools.pairwise([side**2 * work.filters[-1] if work.filters else side, *work.units]))


def torch(work: Workload, tick: Tick) -> None:
    import torch
    from torch import nn

    torch.manual_seed(0)
    chain = []
    for channels, filters in itertools.pairwise([1, *work.filters]):
        chain += [nn.Conv2d(channels, filters, 3), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    chain += [nn.Flatten()] if work.filters else []
    for sizes in dense_sizes(work):
        chain += [nn.Linear(*sizes), nn.ReLU(inplace=True)]
    model = nn.Sequential(*chain[:-1]).to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    X, y = work.data()

    def step(rows: Any) -> Any:
        batch = torch.from_numpy(X[rows])  # NumPy gathers rows more quickly than PyTorch does
        outputs = model(batch.permute(0, 3, 1, 2) if work.filters else batch)
        loss = nn.functional.cross_entropy(outputs, torch.from_numpy(y[rows]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    by_hand(work, tick, step)


def jax(work: Workload, tick: Tick) -> None:
    import jax
    import jax.numpy as jnp

    rng = np.random.default_rng(0)
    shapes = [(3, 3, *pair) for pair in itertools.pairwise([1, *work.filters])] + dense_sizes(work)
    weights = [
        (jnp.asarray(rng.normal(0, np.prod(shape[:-1]) ** -0.5, shape)), jnp.zeros(shape[-1]))
        for shape in shapes
    ]

    def cost(weights: Any, x: Any, y: Any) -> Any:
        for W, b in weights[: len(work.filters)]:
            layout = ("NHWC", "HWIO", "NHWC")
            x = jax.lax.conv_general_dilated(x, W, (1, 1), "VALID", dimension_numbers=layout)
            window = (1, 2, 2, 1)
            x = jax.lax.reduce_window(jax.nn.relu(x + b), -jnp.inf, jax.lax.max, window, window, "VALID")
        for W, b in weights[len(work.filters) :]:
            z = x.reshape(len(x), -1) @ W + b
            x = jax.nn.relu(z)
        return -jnp.take_along_axis(jax.nn.log_softmax(z), y[:, None], 1).mean()

    def adam(state: Any, x: Any, y: Any) -> Any:
        weights, m, v, t = state
        loss, g = jax.value_and_grad(cost)(weights, x, y)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        rate = 1e-3 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        weights = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), weights, m, v)
        return (weights, m, v, t + 1), loss

    update, (X, y) = jax.jit(adam, donate_argnums=0), work.data()
    state = weights, *(jax.tree.map(jnp.zeros_like, weights) for _ in "mv"), jnp.ones(())

    def step(rows: Any) -> Any:
        nonlocal state
        state, loss = update(state, X[rows], y[rows].astype(np.int32))
        return loss

    by_hand(work, tick, step)


def floor(work: Workload, tick: Tick) -> None:
    """Only the matrix products of a step, which no implementation on this BLAS can do without."""
    sizes, side = [], work.shape[0]
    for channels, filters in itertools.pairwise([1, *work.filters]):
        sizes.append((work.batch * (side - 2) ** 2, 9 * channels, filters))
        side = (side - 2) // 2
    sizes += [(work.batch, *pair) for pair in dense_sizes(work)]
    layers = [[np.ones(s, np.float32) for s in [(m, n), (n, k), (m, k)]] for m, n, k in sizes]

    def step(rows: Any) -> float:
        for i, (X, W, g) in enumerate(layers):
            X.dot(W), X.T.dot(g), i and g.dot(W.T)
        return 0.0

    by_hand(work, tick, step)


if __name__ == "__main__":
    trainer, name = sys.argv[1:]
    times: list[float] = []
    losses: list[float] = []

    def tick(loss: float) -> None:
        losses.append(loss)
        times.append(time.time())

    globals()[trainer]((WORKLOADS | OTHERS)[name], tick)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps({"times": times, "losses": losses, "peak_mb": peak}))
