"""However a call is spelt, a tensor gives what an array gives, and keeps its gradient."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg

X = np.arange(1.0, 7.0).reshape(2, 3)
CALLS = [
    *(
        f"np.{name}(x, dtype=None, out=None)"
        for name in ("sum", "mean", "prod", "var", "std", "cumsum", "exp")
    ),
    *(f"np.{name}(x, 1, None, None, keepdims=True)" for name in ("sum", "mean", "prod", "var", "std")),
    *(f"x.{name}(axis=0, dtype=None, out=None)" for name in ("sum", "mean", "var", "std")),
    *(f"np.{name}(x, dtype='float32')" for name in ("sum", "mean", "var", "cumsum", "tanh")),
    *(
        f"np.{call}, order={order!r})"
        for call in ("reshape(x, (3, 2)", "reshape(x, 6", "ravel(x")
        for order in "CF"
    ),
    *(
        "x.reshape(3, 2, order='F')",
        "x.flatten('F')",
        "x.ravel(order='C')",
        "x.astype('float32', copy=False)",
    ),
    *("np.max(x, 0, None, True)", "x.min(out=None)", "np.sum(x, where=True)", "np.var(x, correction=1)"),
    *("np.add(x, X, dtype=np.float32)", "np.multiply(x, 2, where=True, casting='same_kind', order='K')"),
    *("np.matmul(x, X.T, dtype=float)", "np.dot(x, X.T, out=None)", "np.outer(x, x, None)"),
    *("np.concatenate([x, x], axis=1, dtype=None)", "np.stack([x, X], 0, None, dtype='float32')"),
    *(
        "np.clip(x, 2.5, 4.5, None)",
        "np.broadcast_to(x, (2, 2, 3), subok=False)",
        "np.sum(a=x, axis=0, out=None)",
    ),
    *("np.einsum('ij->j', x, dtype=None, order='K')", "np.linalg.solve(a=x[:, :2], b=x[:, 2])"),
    *("np.pad(x.sum(), 2)", "np.pad(x.sum(), 1, 'edge')", "x * np.full_like(x, 2.0)"),
]


@pytest.mark.parametrize("call", CALLS)
def test_it_is_as_in_numpy(call):
    def function(x):
        return eval(call, {"np": np, "x": x, "X": X})

    x = tg.Tensor(X, requires_grad=True)
    found, expected = function(x), function(X)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert_allclose(found.numpy(), expected, rtol=1e-6)
    found.sum().backward()
    nudge = 1e-2 * np.cos(X)
    change = (function(X + nudge).sum() - function(X - nudge).sum()) / 2
    assert (x.grad * nudge).sum() == pytest.approx(change, rel=5e-3, abs=1e-5)


@pytest.mark.parametrize(
    "call",
    ["np.sum(x, where=X > 2)", "np.max(x, initial=9)", "np.ravel(x.T, 'K')", "np.full_like(x, x.sum())"],
)
def test_an_argument_that_matters_is_never_dropped(call):
    with pytest.raises(TypeError, match="with these arguments"):
        eval(call, {"np": np, "x": tg.Tensor(X, requires_grad=True), "X": X})


def test_a_function_that_reads_no_value_or_only_stores_it_is_quiet(tmp_path):
    x = tg.Tensor([1.0, 2.0], requires_grad=True)
    assert (np.zeros_like(a=x).tolist(), np.full_like(a=x, fill_value=3).tolist()) == ([0, 0], [3, 3])
    np.save(tmp_path / "x.npy", x)
    assert np.load(tmp_path / "x.npy").tolist() == [1, 2]


def test_a_function_that_writes_is_noticed():
    x = tg.Tensor([1.0, 2.0], requires_grad=True)
    y = (x * x).sum()
    np.add.at(x, [0, 0], 1)
    assert x.tolist() == [3, 2]
    with pytest.raises(RuntimeError, match="was changed after"):
        y.backward()
    with pytest.warns(tg.MistakeWarning, match=r"np\.add\.at has taken"):
        np.add.at(np.zeros(2), [0, 0], x)
