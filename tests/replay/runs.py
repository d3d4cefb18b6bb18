"""Training one model twice from one seed, plainly and replayed, and comparing what the two leave behind."""

import numpy as np
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.support.random import generator

LOGITS = nn.SparseCategoricalCrossentropy(from_logits=True)
X = np.random.default_rng(0).normal(size=(64, 4))
LABELS = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0)


def small(*middle, kind=tg.Sequential, optimizer="adam", loss=LOGITS, **options):
    """A function that makes a float64 classifier of X, given its jit_compile. Layers come as functions."""

    def make(jit_compile):
        layers = [nn.Input((4,)), nn.Dense(6, "relu"), *(layer() for layer in middle), nn.Dense(3)]
        model = kind(layers, dtype="float64")
        model.compile(
            optimizer() if callable(optimizer) else optimizer, loss, jit_compile=jit_compile, **options
        )
        return model

    return make


def trained(make, jit_compile, x=X, y=LABELS, callbacks=list, **options):
    tg.set_seed(0)
    model = make(jit_compile)
    model.fit(x, y, **{"batch_size": 8, "epochs": 6, "verbose": 0} | options, callbacks=callbacks())
    return model, generator().random()


def assert_alike(first, second, tolerance=1e-9):
    (a, next_draw_a), (b, next_draw_b) = first, second
    assert next_draw_a == next_draw_b
    close = {"rtol": tolerance, "atol": tolerance}
    assert list(a.history.history) == list(b.history.history)
    assert_allclose(list(a.history.history.values()), list(b.history.history.values()), **close)
    states_a, states_b = a.optimizer.states(), b.optimizer.states()
    for u, v in zip(a.weights, b.weights, strict=True):
        assert type(u.data) is type(v.data) is np.ndarray and u.dtype == v.dtype
        assert_allclose(u.data, v.data, **close)
        assert (u in states_a) == (v in states_b)
        if u in states_a:
            assert states_a[u].steps == states_b[v].steps
            assert_allclose(states_a[u].averages, states_b[v].averages, **close)


def replay_of(make, jit_compile=True, tolerance=1e-9, **options):
    """The report of a run, once that has been seen to match the plain one."""
    run = trained(make, jit_compile, **options)
    assert_alike(run, trained(make, False, **options), tolerance)
    return run[0].history.replay


class At(tg.training.Callback):
    """Does something after one step, in the middle of the second epoch; or after every step."""

    def __init__(self, action, step=11):
        self.action, self.step, self.count = action, step, 0

    def on_train_batch_end(self, batch, logs):
        self.count += 1
        if self.step in (self.count, None):
            self.action(self.model)


class TwoSteps(tg.Sequential):
    def train_step(self, data):
        x, y = data
        for _ in range(2):
            loss = self.loss(y, outputs := self(x, training=True))
            loss.backward()
            self.optimizer.step(self.parameters())
        return {"loss": loss, "one": 1} | self.compute_metrics(x, y, outputs)
