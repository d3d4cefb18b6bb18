import threading

import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.training import sharding


def network(*middle):
    tg.set_seed(0)
    first = nn.Conv2D(32, 3, activation="relu", kernel_regularizer=nn.L2(0.01))
    model = tg.Sequential(
        [nn.Input((28, 28, 1)), first, *middle, nn.MaxPooling2D(), nn.Flatten(), nn.Dense(3)]
    )
    model.compile(nn.SGD(0.01), nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
    return model


def train(model):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(90, 28, 28, 1)), rng.integers(3, size=90), rng.uniform(size=90)
    history = model.fit(X, y, batch_size=50, shuffle=False, sample_weight=weights, verbose=0).history
    return np.concatenate([*history.values(), *(w.ravel() for w in model.get_weights())])


def test_a_sharded_step_equals_the_whole_one(monkeypatch):
    assert sharding.shard_size(network(), 50) == 25
    sharded = train(network().astype("float64"))
    monkeypatch.setattr(sharding, "shard_size", lambda model, batch_size: None)
    assert_allclose(sharded, train(network().astype("float64")), rtol=1e-9, atol=1e-14)


def test_a_seeded_run_repeats_exactly_on_any_number_of_threads():
    expected = train(network(nn.Dropout(0.3)))
    assert_array_equal(train(network(nn.Dropout(0.3))), expected)
    with threadpoolctl.threadpool_limits(1):
        assert_array_equal(train(network(nn.Dropout(0.3))), expected)


def test_thread_limits_are_respected_and_restored():
    before = threadpoolctl.threadpool_info()
    with threadpoolctl.threadpool_limits(1), sharding.threads() as mapper:
        assert set(mapper(lambda _: threading.get_ident(), range(20))) == {threading.get_ident()}
    with sharding.threads():
        pass
    assert threadpoolctl.threadpool_info() == before


class Centre(nn.Dropout):
    def call(self, x):
        return x - x.mean(0)


@pytest.mark.parametrize(
    "layer", [nn.BatchNormalization(), Centre(0.1), nn.Activation(lambda x: x - x.mean())]
)
def test_it_steps_aside_where_examples_may_be_coupled(layer):
    assert sharding.shard_size(network(layer), 50) is None
