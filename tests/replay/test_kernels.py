"""The kernels against PyTorch and the plain forms, where random stacks would seldom go."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.replay.runs import LOGITS, assert_alike, replay_of, trained
from tinygrad_edu import nn
from tinygrad_edu.compat import tf
from tinygrad_edu.compiler.kernels import adam, convolution, shards
from tinygrad_edu.support.parallel import blas

rng = np.random.default_rng(0)
IMAGES, CLASSES = rng.normal(size=(24, 13, 12, 2)), rng.integers(3, size=24)


def network(*layers, optimizer=None):
    def make(jit_compile):
        model = tg.Sequential([*(layer() for layer in layers), nn.Flatten(), nn.Dense(3)], dtype="float64")
        model.compile(optimizer or nn.SGD(0.1), LOGITS, jit_compile=jit_compile)
        return model

    return make


def conv(activation="relu"):
    return lambda: nn.Conv2D(4, 3, activation=activation, padding="same")


BLOCKS = network(conv(), nn.MaxPooling2D, conv("tanh"), nn.MaxPooling2D)


@pytest.fixture(autouse=True)
def many_shards(monkeypatch):
    monkeypatch.setattr(convolution, "SHARD_VALUES", 1)


def test_a_replayed_convolutional_network_follows_pytorch():
    torch = pytest.importorskip("torch")
    model = BLOCKS(True)
    model.build((None, *IMAGES.shape[1:]))
    weights = [torch.tensor(w, requires_grad=True) for w in model.get_weights()]
    optimizer, F = torch.optim.Adam(weights, 0.01), torch.nn.functional
    for _ in range(3):
        a = torch.tensor(IMAGES).permute(0, 3, 1, 2)
        for (W, b), activation in zip([weights[:2], weights[2:4]], [F.relu, F.tanh], strict=True):
            a = F.max_pool2d(activation(F.conv2d(a, W.permute(3, 2, 0, 1), b, padding=1)), 2)
        optimizer.zero_grad()
        F.cross_entropy(
            a.permute(0, 2, 3, 1).flatten(1) @ weights[4] + weights[5], torch.tensor(CLASSES)
        ).backward()
        optimizer.step()
    model.optimizer = nn.Adam(0.01)
    assert model.fit(IMAGES, CLASSES, epochs=3, verbose=0).replay.replayed == 3
    for ours, theirs in zip(model.get_weights(), weights, strict=True):
        assert_allclose(ours, theirs.detach(), atol=1e-9)


@pytest.mark.parametrize(
    ("layers", "fused"),
    [
        ((conv(), nn.MaxPooling2D), "conv_relu_max_pool"),
        ((conv(None), nn.MaxPooling2D, nn.LeakyReLU), "conv_max_pool_leaky_relu"),
        ((conv(), lambda: nn.MaxPooling2D((3, 2))), "conv_relu_max_pool"),
        ((conv(), lambda: nn.MaxPooling2D(3, 2)), "conv_relu"),
        ((conv(None), nn.BatchNormalization, nn.LeakyReLU, nn.MaxPooling2D), "conv"),
        ((conv(lambda z: tg.leaky_relu(z, -1)), nn.MaxPooling2D), "conv"),
        ((conv(lambda z: z + tg.relu(z)), nn.MaxPooling2D), "conv"),
        ((conv(), lambda: nn.Activation(lambda a: tg.max_pool2d(a) + a.mean())), "conv_relu"),
        ((conv(), lambda: nn.Activation(lambda a: tg.max_pool2d(a) + a.data.mean())), "conv_relu"),
        (
            (lambda: nn.GaussianNoise(1), lambda: nn.Conv2D(4, 1, activation="relu"), nn.LeakyReLU),
            "conv_relu",
        ),
    ],
)
def test_what_is_fused(layers, fused):
    source = replay_of(network(conv("tanh"), *layers), x=IMAGES, y=CLASSES, epochs=1).source
    assert f" fused_{fused}(" in source and f" fused_{fused}_grad(" in source


def test_of_equal_values_in_a_window_the_first_wins():
    def make(jit_compile):
        counting = nn.Conv2D(2, 2, activation="relu", kernel_initializer="ones")
        model = tg.Sequential([counting, nn.MaxPooling2D(), nn.Flatten(), nn.Dense(3)], dtype="float64")
        model.compile("sgd", LOGITS, jit_compile=jit_compile)
        return model

    with pytest.warns(tg.MistakeWarning, match="are all 1"):
        assert replay_of(make, x=IMAGES > 0, y=CLASSES, batch_size=24, epochs=1).replayed == 1


@pytest.mark.native
def test_the_number_of_threads_makes_no_difference_at_all(monkeypatch):
    runs = []
    for count in (1, 3):
        monkeypatch.setattr(shards, "thread_count", lambda count=count: count)
        runs.append(trained(BLOCKS, True, IMAGES, CLASSES, epochs=2))
    assert_alike(*runs, tolerance=0)


@pytest.mark.native
def test_shards_use_every_core_where_no_blas_can_be_seen(monkeypatch):
    monkeypatch.setattr(shards, "blas", lambda: blas().select(user_api="as on a Mac"))
    monkeypatch.setattr(shards, "os", SimpleNamespace(cpu_count=lambda: 3))
    all_three_at_once = threading.Barrier(3, timeout=60)

    def job(shard):
        all_three_at_once.wait()
        return shard.start

    with shards.our_threads():
        assert shards.for_each_shard(job, shards.cut(6, 1)) == list(range(6))


def test_blas_gets_its_threads_back_and_a_limit_on_it_holds_for_us():
    before, threads = blas().info(), threading.active_count()
    trained(BLOCKS, True, IMAGES, CLASSES, epochs=1)
    assert (blas().info(), threading.active_count()) == (before, threads)
    with blas().limit(limits=1):
        assert shards.thread_count() == 1 or not before


@pytest.mark.native
def test_a_large_product_is_shared_out_whole(monkeypatch):
    monkeypatch.setattr(shards, "thread_count", lambda: 3)
    a, b, out = rng.integers(9, size=(70, 5)), rng.integers(9, size=(5, 4)), np.zeros((70, 4), int)
    with shards.our_threads():
        shards.product_in_shards(a, b, out)
    assert_array_equal(out, a @ b)


@pytest.mark.parametrize("kind", [nn.Adam, tf.keras.optimizers.Adam])
def test_adam_in_pieces_is_adam(kind, monkeypatch):
    monkeypatch.setattr(adam, "PIECE", 4)
    w, g, m, v = rng.random((4, 10))
    optimizer = kind(0.1, 0.8, 0.7, 0.3)
    expected = optimizer.update(w, g, 3, m, v)
    kernel = adam.AdamInPlace(w, g, m, v)
    kernel.follow(optimizer)
    kernel(3)
    assert_allclose([w, m, v], expected)


def test_two_fits_at_once_do_not_leave_blas_with_one_thread():
    before = blas().info()
    first, second = shards.one_blas_thread(), shards.one_blas_thread()
    for limit in first, second:  # the first to begin is the first to end
        limit.__exit__(None, None, None)
    assert blas().info() == before


def test_hundreds_of_classes_need_no_table_of_one_hot_rows(rng):
    X, y, weights = rng.normal(size=(40, 3)), rng.integers(300, size=40), []
    for jit_compile in False, True:
        tg.set_seed(0)
        model = tg.Sequential([tg.nn.Dense(300)])
        model.compile("sgd", tg.nn.SparseCategoricalCrossentropy(from_logits=True), jit_compile=jit_compile)
        replay = model.fit(X, y, batch_size=8, verbose=0).replay
        weights.append(model.get_weights()[0])
    assert replay.replayed == 5 and "eye" not in replay.source
    assert np.allclose(*weights, atol=1e-6)
