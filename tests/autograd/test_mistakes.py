"""Inputs on which autograd engines commonly go wrong. Any unexpected warning fails a test."""

import gc
import math
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg


def leaf(value, **options):
    return tg.Tensor(value, requires_grad=True, **options)


@pytest.mark.parametrize(
    ("f", "at", "expected"),
    [
        (lambda x: ((b := x * x) + b) * b, 1.5, 27),
        (lambda x: np.sum(x[[0, 0, 2, 0]] * [1, 2, 3, 4]), [1, 1, 1], [7, 0, 3]),
        (np.max, [2, 5, 5], [0, 0.5, 0.5]),
        (np.min, [2, 2, 5], [0.5, 0.5, 0]),
        (lambda x: np.maximum(x, x), 3, 1),
        (lambda x: x**0, 0, 0),
        (lambda x: x**0.0, 0, 0),
        (lambda x: (x ** np.array([0, 1, 2])).sum(), 0, 1),
        (lambda y: 0**y, 2, 0),
        (tg.relu, 0, 0),
        (abs, 0, 0),
        (lambda x: np.linalg.norm(x) ** 2, [0, 0], [0, 0]),
        (np.std, [4, 4, 4], [0, 0, 0]),
        (np.std, [0.1, 0.1, 0.1], [0, 0, 0]),
        (np.prod, [2, 0, 5], [0, 10, 0]),
        (lambda y: 1e-200 / y, 1e-200, -1e200),
        (lambda x: tg.sigmoid(x).sum(), [-1000, 1000], [0, 0]),
        (lambda x: tg.logsumexp(x), [0, -np.inf], [1, 0]),
        (lambda x: (np.array([[1.0, 2.0]]) @ x).sum(), [1, 1], [1, 2]),
        (lambda x: (np.array([3.0, 4.0]) * x).sum(), [1, 1], [3, 4]),
        (lambda x: np.float32(3) * x, 1, 3),
        (lambda x: (x ** np.uint8([0, 2])).sum(), 3, 6),
        (lambda x: tg.max_pool1d(x.reshape(1, 4, 1)).sum(), [5, 5, 1, 2], [1, 0, 0, 1]),
    ],
)
def test_gradient(f, at, expected):
    x = leaf(at)
    f(x).backward()
    assert_allclose(x.grad, expected)


def test_relu_passes_nan_on():
    assert np.isnan(tg.relu(tg.Tensor(np.nan)).item())


@pytest.mark.parametrize(
    ("f", "at", "culprit"),
    [
        (lambda x: np.where(x > 0, np.sqrt(x), x), [-4, 9], "value of sqrt"),
        (lambda x: np.sqrt(x) ** 2, [0.0], "derivative of sqrt"),
        (lambda x: np.sin(np.log(x)) * x, [-1.0], "value of log"),
        (lambda x: np.sin(x * np.array([np.nan])), [1.0], "holds NaN"),
    ],
)
def test_the_source_of_a_nan_is_named(f, at, culprit):
    with np.errstate(invalid="ignore"):
        with pytest.warns(tg.MistakeWarning, match=culprit):
            f(leaf(at)).sum().backward()
        with pytest.warns(tg.MistakeWarning, match=culprit):
            tg.grad(lambda x: f(x).sum())(at)


@pytest.mark.parametrize(
    ("logits", "label", "loss", "gradient"),
    [
        ([1000, 0, -1000], 1, 1000, [1, -1, 0]),
        ([1, -np.inf, 2], 2, 0.313262, [0.268941, 0, -0.268941]),
        ([1, -np.inf, 2], [0, 0, 1], 0.313262, [0.268941, 0, -0.268941]),
    ],
)
def test_cross_entropy_at_the_extremes(logits, label, loss, gradient):
    z = leaf(logits)
    J = tg.softmax_cross_entropy(z, label)
    J.backward()
    assert J._node.parents[0] is z._node
    assert_allclose(J.item(), loss, atol=1e-6)
    assert_allclose(z.grad, gradient, atol=1e-6)


def test_a_million_ops_run_and_are_freed_without_the_collector():
    gc.disable()
    try:
        x = leaf(1.0)
        y = x + 0.0
        first_value = weakref.ref(y.data)
        for _ in range(1_000_000):
            y = y + 1.0
        y.backward()
        assert x.grad == 1
        assert first_value() is not None
        del y
        assert first_value() is None
    finally:
        gc.enable()


def test_a_freed_graph_names_retain_graph():
    x = leaf(2.0)
    shared = x * x
    a, b = shared + 1, shared * 3
    a.backward()
    for result in (a, b):
        with pytest.raises(RuntimeError, match="retain_graph"):
            result.backward()
    assert x.grad == 4


def test_retain_graph_lets_gradients_add_up():
    x = leaf(2.0)
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    assert x.grad == 8


def test_data_computed_once_serves_many_backward_passes():
    data, w = tg.Tensor(np.ones(100)) * 2, leaf(1.0)
    for _ in range(2):
        (w * data).sum().backward()
    assert w.grad == 400


def test_backward_needs_one_number_that_needs_a_gradient():
    with pytest.raises(RuntimeError, match=r"shape \(2,\)"):
        (leaf([1, 2]) * 2).backward()
    with pytest.raises(RuntimeError, match="requires_grad=True"):
        (tg.Tensor(1) * 2).backward()
    with pytest.raises(ValueError, match=r"\(2,\), not \(3,\)"):
        (leaf([1, 2]) * 2).backward([1, 1, 1])


def test_operands_and_indices_may_be_overwritten():
    x, factor, index, listed = leaf([1, 2]), np.array([3.0, 4.0]), np.array([0, 0]), [1]
    y = (x * factor).sum() + x[index].sum() + x[listed].sum()
    factor[:], index[:], listed[0] = 0, 1, 0
    y.backward()
    assert_array_equal(x.grad, [5, 5])


@pytest.mark.parametrize(
    "write",
    ["x.data -= 1", "x.data = [5, 5]", "x[0] = 1", "y.data *= 2", "c[0] = 9", "c.requires_grad = True"],
)
def test_a_write_after_the_forward_pass_is_refused(write):
    x, c = leaf([1, 2], name="x"), tg.Tensor([3, 4], name="c")
    y = np.exp(x * c).named("y")
    exec(write)
    with pytest.raises(RuntimeError, match=f"'{write[0]}' was changed"):
        y.sum().backward()
    assert x.grad is None


def test_a_write_cannot_reach_the_graph_through_a_view():
    x, c = leaf([1, 2]), tg.Tensor([3, 4])
    y = (x * c.reshape(2)[::-1]).sum()
    c[0] = 100
    y.backward()
    assert_array_equal(x.grad, [4, 3])


def test_gradients_own_their_memory():
    p, q = leaf([1, 2]), leaf([3, 4])
    (p + q).sum().backward()
    p.grad *= 0
    assert_array_equal(q.grad, [1, 1])


def test_dtypes():
    x = leaf(np.float32([1, 2]))
    (x * np.float64([3, 4])).sum().backward()
    assert x.grad.dtype == np.float32
    whole = leaf(np.array([1, 2]))
    (whole / 2).sum().backward()
    assert_array_equal(whole.grad, [0.5, 0.5])
    assert (tg.Tensor(np.uint8(10)) - np.uint8([20])).item() == -10


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_scalar_and_empty_leaves_get_array_gradients(shape):
    x = leaf(np.ones(shape))
    for _ in range(2):
        (x * 2).sum().backward()
        assert isinstance(x.grad, np.ndarray)
        assert x.grad.shape == shape


@pytest.mark.parametrize(
    "escape",
    [
        lambda x: x * math.exp(x),
        lambda x: np.mean([x * 2, x * 3]),
        np.asarray,
        lambda x: tg.Tensor([x, x]),
        tg.Tensor,
    ],
)
def test_leaving_the_graph_unseen_warns_at_the_callers_line(escape):
    with pytest.warns(tg.MistakeWarning, match="left the graph") as caught:
        escape(leaf(1.0))
    assert caught[0].filename == __file__


def test_leaving_the_graph_on_purpose_is_quiet():
    loss = leaf(3.0) * 2
    assert (loss.item(), f"{loss:.1f}", loss.numpy(), float(loss.detach())) == (6, "6.0", 6, 6)
    loss.backward()
    assert float(loss) == 6


def descend(params, clear):
    for _ in range(2):
        sum((p * p).sum() for p in params).backward()
        with tg.no_grad():
            for p in params:
                p -= 0.1 * p.grad
                clear(p)


@pytest.mark.parametrize("clear", [lambda p: setattr(p, "grad", None), lambda p: p.grad.fill(0)])
def test_a_hand_written_update_changes_the_parameters(clear):
    params = [leaf([1.0]), leaf(2.0)]
    descend(params, clear)
    assert_allclose([p.item() for p in params], [0.64, 1.28])


def test_gradients_never_cleared_warn():
    with pytest.warns(tg.MistakeWarning, match="grad = None"):
        descend([leaf([1.0])], lambda p: None)


def test_in_place_operators():
    w = leaf(1.0)
    with pytest.raises(RuntimeError, match="no_grad"):
        w -= 1
    total = start = tg.Tensor(0.0)
    total += w * 3
    total.backward()
    assert (start.item(), w.grad) == (0, 3)


def test_a_column_against_a_vector_warns():
    x, y = leaf([1, 2, 3]), np.ones(3)
    with pytest.warns(tg.MistakeWarning, match=r"\(3, 1\) and \(3,\) to \(3, 3\)"):
        x[:, None] - y
    with pytest.warns(tg.MistakeWarning, match="every other"):
        y[:, None] * x
    assert (x[:, None] - y[None]).shape == (x[:, None] - x).shape == (3, 3)


@pytest.mark.native
def test_no_grad_in_another_thread_has_no_effect_here():
    inside, done = threading.Event(), threading.Event()

    def wait_inside_no_grad():
        with tg.no_grad():
            inside.set()
            done.wait()

    thread = threading.Thread(target=wait_inside_no_grad)
    thread.start()
    inside.wait()
    y = leaf(1.0) * 2
    done.set()
    thread.join()
    assert y.requires_grad


@pytest.mark.parametrize("function", [np.add, np.matmul, np.maximum, np.linalg.solve])
def test_a_shape_error_names_the_op_and_both_shapes(function):
    with pytest.raises(ValueError, match=rf"{function.__name__} .* \(2, 3\) and \(4, 5\)"):
        function(leaf(np.ones((2, 3))), np.ones((4, 5)))


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ((2, 3, 4), (5, 4, 2), r"batch axes before them, \(2,\) and \(5,\)"),
        ((2, 3, 4), (2, 3, 4), "columns of the first"),
        ((3,), (2,), "columns of the first"),
        ((), (2,), "use \\*"),
    ],
)
def test_a_product_that_fails_names_the_axes_at_fault(a, b, cause):
    with pytest.raises(ValueError, match=cause):
        leaf(np.ones(a)) @ np.ones(b)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("index", [lambda t: (slice(None), t), lambda t: (slice(None), [t, t])])
def test_a_loop_over_pieces_makes_one_whole_gradient_and_not_one_for_each(monkeypatch, order, index):
    def f(x):
        return sum((x[index(t)] ** 3).sum() for t in range(50)) + (x**3).sum()

    made, zeros_like = [], np.zeros_like
    monkeypatch.setattr(np, "zeros_like", lambda *args, **kw: made.append(1) or zeros_like(*args, **kw))
    x, uses = np.arange(100.0).reshape(2, 50), 1 + np.size(index(0)[1])
    found = tg.grad(f if order == 1 else lambda x: tg.grad(f)(x).sum())(x)
    assert_allclose(found, uses * (3 * x**2 if order == 1 else 6 * x))
    assert len(made) == order
