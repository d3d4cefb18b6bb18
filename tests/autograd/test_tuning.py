"""Each kernel against the plain function or rule that it stands in for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.autograd.ops import convolution, pooling, tuned
from tinygrad_edu.autograd.ops.patches import Window
from tinygrad_edu.autograd.tuning import products


@pytest.mark.parametrize(
    ("m", "k", "n"), [(0, 3, 2), (5, 3, 2), (968, 288, 64), (10816, 9, 32), (1009, 75, 64), (600, 600, 600)]
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_products(rng, monkeypatch, m, k, n, order):
    monkeypatch.setattr(products, "_has_avx_512", lambda: True)
    A, B, G = (
        np.asarray(rng.normal(size=(m, k)), order=order),
        rng.normal(size=(k, n)),
        rng.normal(size=(m, n)),
    )
    assert_allclose(products.product(A, B), A @ B, atol=1e-10)
    assert_allclose(products.transposed_product(A, G), A.T @ G, atol=1e-10)


@given(st.data(), st.integers(1, 2), st.integers(1, 3), st.booleans())
def test_window_kernels(data, rank, channels, with_bias):
    def each_axis(low, high):
        return data.draw(st.tuples(*[st.integers(low, high)] * rank))

    space, size, strides, rng = each_axis(5, 7), each_axis(1, 3), each_axis(1, 3), np.random.default_rng(0)
    padding = tuple(data.draw(st.tuples(*[st.integers(0, n - 1)] * 2)) for n in size)
    x = rng.integers(3, size=(2, *space, channels)).astype(float)  # with many ties
    W, b = rng.normal(size=(*size, channels, 2)), rng.normal(size=2) if with_bias else 0
    for op, inputs, gaps in (
        (convolution.conv, (x, W, b), each_axis(1, 2)),
        (pooling.max_pool, (x,), (1,) * rank),
    ):
        window = Window(space, size, strides, gaps, padding)
        y = op.forward(*inputs, window=window)
        g = rng.normal(size=y.shape)
        for position, kernel in op.kernels.items():
            plain, arguments = (
                (op.forward, inputs) if position is None else (op.rules[position], (g, y, *inputs))
            )
            assert_allclose(kernel(*arguments, window=window), plain(*arguments, window=window), atol=1e-12)


def test_a_network_large_enough_for_the_kernels_trains_as_it_would_without(rng, monkeypatch):
    X, y = rng.normal(size=(30, 20, 20, 1)), rng.integers(2, size=30)
    assert X.size > tuned.LARGE

    def trained():
        tg.set_seed(0)
        layers = [nn.Conv2D(4, 3, activation="relu"), nn.MaxPooling2D(), nn.Conv2D(2, 3), nn.Flatten()]
        model = tg.Sequential([*layers, nn.Activation("tanh"), nn.Dense(1)]).astype("float64")
        model.compile(nn.SGD(0.1), "mse")
        model.fit(X, y, epochs=2, verbose=0)
        return np.concatenate([weight.ravel() for weight in model.get_weights()])

    with_kernels = trained()
    monkeypatch.setattr(tuned, "LARGE", np.inf)
    assert_allclose(with_kernels, trained(), atol=1e-12)
