"""Graphs of each kind that the pictures must cope with. Each function gives the arguments for `tg.draw`."""

import numpy as np

import tinygrad_edu as tg
from tests.viz.reading import worked_example
from tinygrad_edu import nn


def chain():
    return worked_example()[:1]


def used_thrice():
    x, w = tg.Tensor(3.0, True, name="x"), tg.Tensor(-2.0, True, name="w")
    f = (x * x + x * w).named("f")
    f.backward()
    return (f,)


def loop(rounds=40):
    h, w = tg.Tensor(0.5, True, name="start"), tg.Tensor(1.1, True, name="w")
    for _ in range(rounds):
        h = np.tanh(w * h)
    h.named("J").backward()
    return (h,)


def residual_loop(rounds):
    x, y = tg.Tensor(0.1, True, name="x"), tg.Tensor(0.2, True, name="y")
    for _ in range(rounds):
        y = np.tanh(y) * x + y
    y.named("J").backward()
    return (y,)


def micrograd(sizes=(2, 2, 1), examples=((2.0, 3.0),), wrap=tg.Tensor):
    """The cost, and the weights by name."""
    rng, weights, costs = np.random.default_rng(0), {}, []

    def weight(name):
        if name not in weights:
            weights[name] = tg.Tensor(rng.uniform(-1, 1), True, name=name)
        return weights[name]

    for example in examples:
        a = [wrap(x) for x in example]
        for k, units in enumerate(sizes[1:]):
            a = [
                np.tanh(sum(weight(f"w{k}{j}{i}") * x for i, x in enumerate(a)) + weight(f"b{k}{j}"))
                for j in range(units)
            ]
        costs.append((a[0] - 1) ** 2)
    J = sum(costs).named("J")
    J.backward()
    return J, weights


def neurons():
    return micrograd()[:1]


def neurons_on_a_batch():
    return micrograd(examples=[(2.0, 3.0), (-1.0, 0.5)])[:1]


def _classifier(*layers):
    tg.set_seed(0)
    model = tg.Sequential(list(layers))
    model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
    X, y = tg.data.load_digits()
    return model, (X[:8] / 16).reshape(8, *model.input_shape[1:]), y[:8]


def digits():
    first = nn.Dense(25, "relu", kernel_regularizer=nn.L2(0.01))
    return _classifier(nn.Input((64,)), first, nn.Dense(15, "relu"), nn.Dense(10))


def convolutional():
    first = nn.Conv2D(4, 3, activation="relu", padding="same", bias_initializer="ones")
    second = nn.Conv2D(6, 2, strides=2)
    return _classifier(nn.Input((8, 8, 1)), first, nn.MaxPooling2D(), second, nn.Flatten(), nn.Dense(10))


def deep(layers=4):
    return _classifier(nn.Input((64,)), *(nn.Dense(5, "sigmoid") for _ in range(layers)), nn.Dense(10))


def not_a_number():
    x = tg.Tensor(-1.0, name="x")
    with np.errstate(invalid="ignore"):
        return (np.sqrt(x * 2) + 1,)
