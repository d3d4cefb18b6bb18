import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu.autograd.ops import tuned


@pytest.mark.parametrize(
    ("m", "k", "n"), [(0, 3, 2), (5, 3, 2), (968, 288, 64), (10816, 9, 32), (1009, 75, 64), (600, 600, 600)]
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_products(rng, monkeypatch, m, k, n, order):
    monkeypatch.setattr(tuned, "_has_avx_512", lambda: True)
    A, B, G = (
        np.asarray(rng.normal(size=(m, k)), order=order),
        rng.normal(size=(2, k, n)),
        rng.normal(size=(m, n)),
    )
    assert_allclose(tuned.product(A, B), A @ B, atol=1e-10)
    assert_allclose(tuned.product(A, B[0]), A @ B[0], atol=1e-10)
    assert_allclose(tuned.transposed_product(A, G), A.T @ G, atol=1e-10)
    assert_allclose(tuned.column_sums(A), A.sum(0), atol=1e-10)


@pytest.mark.parametrize("shape", [(4,), (5, 3), (50, 200), (2, 3, 4)])
def test_rows(rng, shape):
    A, labels = rng.normal(size=shape), rng.integers(shape[-1], size=shape[:-1])
    A.flat[0] = np.nan
    assert_array_equal(tuned.at_least_zero(A), np.maximum(A, 0))
    assert_array_equal(tuned.pick(A, labels), np.take_along_axis(A, labels[..., None], -1)[..., 0])
    assert_array_equal(tuned.row_maxima(A), A.max(-1, keepdims=True))
    assert_array_equal(tuned.one_hot(labels, A), labels[..., None] == np.arange(shape[-1]))
