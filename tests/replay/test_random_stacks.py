"""Replayed equals plain, over random stacks of layers, with each pass on and off."""

import numpy as np
import pytest

import tinygrad_edu as tg
from tests.replay.runs import assert_alike, trained
from tinygrad_edu import nn
from tinygrad_edu.compiler import passes
from tinygrad_edu.compiler.kernels import convolution
from tinygrad_edu.compiler.passes import fusion, spreading

ACTIVATIONS = [None, "relu", "relu", "leaky_relu", "sigmoid", "tanh", "softplus", "softmax"]
ROWS = 22  # so that the last batch of 8 is smaller

pytestmark = pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")  # random designs are poor ones


class Design:
    """A random model, its data and its way of training, all from one seed."""

    def __init__(self, seed):
        self.seed, rng = seed, np.random.default_rng(seed)
        self.rank = seed % 3
        shape = [*rng.integers(9, 14, self.rank), rng.choice([1, 2, 5])]
        self.task = rng.choice(["sparse", "sparse", "one-hot", "binary", "mse", "mae"])
        labels = rng.integers(3, size=ROWS)
        targets = {"sparse": labels, "one-hot": np.eye(3)[labels], "binary": labels % 2}
        self.fit = {
            "x": rng.normal(size=(ROWS, *shape)),
            "y": targets.get(self.task, rng.normal(size=(ROWS, 3))),
            "sample_weight": rng.random(ROWS) if rng.random() < 0.3 else None,
            "epochs": 2,
        }

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def options(self):
        return {
            "activation": self.pick(*ACTIVATIONS),
            "use_bias": self.pick(True, True, False),
            "bias_initializer": "glorot_uniform",
            "kernel_regularizer": self.pick(None, None, nn.L2(0.01), nn.L1(0.01)),
            "trainable": self.pick(*[True] * 5, False),
        }

    def extras(self):
        choices = [nn.Dropout(0.3), nn.BatchNormalization(0.8), nn.GaussianNoise(0.1), nn.LeakyReLU(0.1)]
        return [layer for layer in choices if self.rng.random() < 0.25]

    def convolutions(self):
        conv, largest, mean = (
            getattr(nn, f"{name}{self.rank}D") for name in ("Conv", "MaxPooling", "AveragePooling")
        )
        layers = [self.pick(nn.RandomFlip(), nn.RandomRotation(0.1), nn.RandomWarp())] * (self.seed % 12 == 2)
        for is_first in (True, False):
            geometry = self.pick({}, {}, {"strides": 2}, {"dilation_rate": 2})
            padding = self.pick("valid", "same") if is_first else "same"
            layers += [
                conv(self.pick(2, 4), self.pick(1, 2, 3), padding=padding, **geometry, **self.options())
            ]
            pools = [largest(), largest(), largest(3), largest(3, 2), mean()] if is_first else []
            layers += self.pick([], [largest(padding="same")], *([pool] for pool in pools)) + self.extras()
        return [*layers, self.pick(nn.Flatten(), getattr(nn, f"GlobalAveragePooling{self.rank}D")())]

    def __call__(self, jit_compile):
        self.rng = np.random.default_rng([self.seed, 1])
        layers = self.convolutions() if self.rank else []
        for _ in range(self.pick(0, 1, 1) if self.rank else self.pick(1, 2, 3)):
            layers += [nn.Dense(self.pick(2, 3, 8), **self.options()), *self.extras()]
        logits = self.pick(True, False)
        units, activation, loss = {
            "sparse": (3, "softmax", nn.SparseCategoricalCrossentropy(logits)),
            "one-hot": (3, "softmax", nn.CategoricalCrossentropy(logits)),
            "binary": (1, "sigmoid", nn.BinaryCrossentropy(logits)),
        }.get(self.task, (3, None, str(self.task)))
        model = tg.Sequential([*layers, nn.Dense(units, None if logits else activation)], dtype="float64")
        # A large ε, or the rounding in a gradient that should be 0 is blown up into a whole step.
        optimizer = self.pick(
            *(nn.Adam(0.01, epsilon=1e-4), nn.Adam(0.01, 0.5, 0.9, 1e-3), nn.RMSprop(0.01, epsilon=1e-6)),
            *(nn.SGD(0.05), nn.SGD(0.05, 0.9, nesterov=True)),
        )
        model.compile(optimizer, loss, ["accuracy" if activation else "mae"], jit_compile=jit_compile)
        return model


@pytest.fixture(autouse=True)
def small_thresholds(monkeypatch):
    """So that small arrays meet what large ones do: many shards, shared products, and partial spreading."""
    monkeypatch.setattr(convolution, "SHARD_VALUES", 1)
    monkeypatch.setattr(convolution, "FEWEST_PATCHES", 30)
    monkeypatch.setattr(fusion, "WORTH_SHARDING", 100)
    monkeypatch.setattr(spreading, "SMALL", 100)


def check(seed, *ways):
    design = Design(seed)
    plain = trained(design, False, **design.fit)
    for left_out in ways:
        with tg.training.without_passes(*left_out) if left_out else np.errstate():
            replayed = trained(design, True, **design.fit)
        assert replayed[0].history.replay.replayed == 6
        assert_alike(replayed, plain, 1e-8)


@pytest.mark.parametrize("seed", range(90))
def test_with_all_the_passes_and_with_none(seed):
    check(seed, [], passes.NAMES)


@pytest.mark.parametrize("name", passes.NAMES)
@pytest.mark.parametrize("seed", range(100, 106))
def test_with_one_pass_left_out_and_with_that_one_alone(name, seed):
    check(seed + 6 * passes.NAMES.index(name), [name], [other for other in passes.NAMES if other != name])


@pytest.mark.parametrize("name", sorted(set(passes.NAMES) - {"adam_in_place"}))
def test_each_pass_changes_the_code(name):
    def source():
        model = tg.Sequential(
            [nn.Conv1D(4, 3, activation="relu"), nn.BatchNormalization(), nn.Flatten(), nn.Dense(3)]
        )
        model.compile("adam", nn.SparseCategoricalCrossentropy(from_logits=True), jit_compile=True)
        return model.fit(np.ones((8, 9, 1)), [0, 1] * 4, verbose=0).replay.source

    with_all = source()
    with tg.training.without_passes(name):
        assert source() != with_all


def test_a_misspelt_pass_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'reuse_buffers'"):
        tg.training.without_passes("reuse_buffer")
