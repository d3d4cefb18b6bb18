import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg


def test_derivatives_of_any_order():
    f = np.sin
    for expected in [math.cos(1), -math.sin(1), -math.cos(1), math.sin(1), math.cos(1)]:
        f = tg.grad(f)
        assert type(f(1.0)) is np.ndarray
        assert_allclose(f(1.0), expected)


def test_nested_transforms_do_not_confuse_their_variables():
    assert tg.grad(lambda x: x * tg.grad(lambda y: x + y)(x))(1.0) == 1
    assert tg.grad(lambda x: x * tg.grad(lambda y: x * y)(2.0))(3.0) == 6


def test_constants_and_unused_arguments_have_zero_derivatives():
    assert tg.grad(lambda x: 5.0)(1.0) == 0
    assert tg.grad(tg.grad(lambda x: 3 * x))(1.0) == 0
    assert tg.grad(lambda a, b: a * 2, (1, 0))(1.0, 1.0) == (0, 2)
    assert tg.jvp(lambda x: 5.0, (1.0,), (1.0,)) == (5, 0)


def test_arguments_may_be_containers():
    slopes = tg.grad(lambda p: (p["W"][0] * p["b"]).sum())({"W": [np.array([1.0, 2.0])], "b": 3})
    assert_allclose(slopes["W"][0], [3, 3])
    assert slopes["b"] == 3


def test_transforms_work_under_no_grad_and_leave_grad_alone():
    w = tg.Tensor(3.0, requires_grad=True)
    used = w * 2
    used.backward()
    with tg.no_grad():
        assert tg.grad(lambda x: x * w * used)(1.0) == 18
    assert w.grad == 2


def test_a_gradient_of_a_tensor_can_be_part_of_a_loss():
    x = tg.Tensor(2.0, requires_grad=True)
    (tg.grad(lambda x: x**3)(x) ** 2).backward()
    assert x.grad == 36 * 2**3


def test_jacobian_hessian_and_jvp_match_pytorch(rng):
    torch = pytest.importorskip("torch")
    functional = torch.autograd.functional
    inputs, directions = ([rng.normal(size=s) for s in [(2, 3), (3, 2)]] for _ in range(2))
    theirs, their_directions = (tuple(map(torch.tensor, xs)) for xs in (inputs, directions))

    def f(a, b):
        return (a @ b).tanh().softmax(-1)

    def loss(a, b):
        return f(a, b).log()[0, 1]

    pairs = [(tg.jacobian(f, (0, 1))(*inputs), functional.jacobian(f, theirs))]
    pairs += zip(tg.hessian(loss, (0, 1))(*inputs), functional.hessian(loss, theirs), strict=True)
    pairs += [(tg.jvp(f, inputs, directions), functional.jvp(f, theirs, their_directions))]
    for results, expected in pairs:
        for result, reference in zip(results, expected, strict=True):
            assert_allclose(result, reference.numpy(), atol=1e-12)


def test_jvp_nests():
    assert_allclose(tg.grad(lambda x: tg.jvp(np.sin, (x,), (2.0,))[1])(1.0), -2 * math.sin(1))


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="jacobian"):
        tg.grad(np.sin)([1.0, 2.0])
    with pytest.raises(ValueError, match="argnums"):
        tg.grad(np.sin, 1)(1.0)
    with pytest.raises(ValueError, match="tangents"):
        tg.jvp(np.sin, (1.0,), ([1.0, 2.0],))


def cube_with(rule):
    op = tg.Op(lambda x: x**3)
    op.rule("x")(rule)
    return op


def test_gradcheck_names_the_input_the_element_and_both_values():
    wrong = cube_with(lambda g, y, x: g * 2 * x**2)
    message = r"input 1 \(w\), element \[1\], output \[1\]: backpropagation gives 8, but nudging gives 12\."
    with pytest.raises(AssertionError, match=message):
        tg.gradcheck(lambda a, w: a + wrong(w), 1.0, tg.Tensor([0, 2], name="w"))


@pytest.mark.parametrize("at", [1e-2, 1.0, 1e3])
def test_gradcheck_finds_an_error_of_a_thousandth(at):
    with pytest.raises(AssertionError):
        tg.gradcheck(cube_with(lambda g, y, x: g * 3.003 * x**2), at)


def test_gradcheck_does_not_take_a_sharp_curve_for_a_corner():
    wrong = cube_with(lambda g, y, x: g * 2 * x**2)
    with pytest.raises(AssertionError):
        tg.gradcheck(lambda x: 1e6 * (x - 1) ** 2 + wrong(x), 1.0)


def test_gradcheck_finds_a_rule_that_is_right_only_to_first_order():
    cached = cube_with(lambda g, y, x: g * 3 * (x.numpy() if isinstance(x, tg.Tensor) else x) ** 2)
    assert tg.gradcheck(cached, 2.0).compared == 1
    with pytest.raises(AssertionError, match="order 2"):
        tg.gradcheck(cached, 2.0, order=2)


def test_gradcheck_skips_corners_and_never_passes_on_nothing():
    report = tg.gradcheck(tg.relu, [-1.0, 0.0, 1.0])
    assert (report.compared, report.on_a_corner) == (2, 1)
    with pytest.raises(ValueError, match="corner"):
        tg.gradcheck(tg.relu, 0.0)
    outside = tg.Tensor(1.0, requires_grad=True)
    with pytest.raises(ValueError, match="nothing to check"):
        tg.gradcheck(lambda x: outside * 2, outside)
