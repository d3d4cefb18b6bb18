import copy
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tinygrad_edu as tg


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (1, "f8"),
        ([True], "f8"),
        (np.float32(1), "f4"),
        (np.uint8([1]), "f4"),
        (np.int64([1]), "f8"),
        (10**30, "f8"),
    ],
)
def test_a_tensor_holds_floats(data, dtype):
    assert tg.Tensor(data).dtype == dtype


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("3", "real numbers"),
        (None, "real numbers"),
        ([1j], "real numbers"),
        ([[1], [1, 2]], "different lengths"),
    ],
)
def test_other_data_is_refused(data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tg.Tensor(data)


def test_data_is_copied_in_and_out():
    source = np.ones(2)
    x = tg.Tensor(source)
    source[0] = x.numpy()[1] = np.asarray(x)[1] = x.detach().data[0] = 7
    assert_array_equal(x.data, [1, 1])


def test_other_numpy_functions_work_or_say_why_not():
    data, x = tg.Tensor([3, 1, 2]), tg.Tensor([3, 1, 2], requires_grad=True)
    assert_array_equal(np.sort(data), [1, 2, 3])
    assert np.sum(data, where=[True, False, True]) == 5
    assert (np.argmax(x), np.isnan(x).any(), np.allclose(x, data)) == (0, False, True)
    for call in (
        np.median,
        np.arcsinh,
        np.add.reduce,
        lambda x: np.sum(x, where=[True, False, True]),
        lambda x: np.dstack([x, x]),
    ):
        with pytest.raises(TypeError, match=r"\.numpy\(\)"):
            call(x)
    total = np.zeros(3)
    with pytest.raises(TypeError, match="total = total"):
        total += x
    assert not total.any()
    with pytest.raises(ValueError, match="read-only"):
        np.copyto(data, 0)


def test_assignment_that_would_lose_a_gradient_is_refused():
    x = tg.Tensor([1, 2], requires_grad=True)
    for target, value in [(x * 2, 0), (tg.Tensor([0, 0]), x[0])]:
        with pytest.raises(RuntimeError, match=r"np\.where"):
            target[0] = value


def test_a_held_intermediate_has_its_gradient():
    hidden = tg.Tensor(np.ones(1000), requires_grad=True) * 2
    (hidden * 3).sum().backward()
    assert_array_equal(hidden.grad, np.full(1000, 3))


@pytest.mark.parametrize("retain_graph", [False, True])
def test_backward_frees_large_arrays_unless_told_to_keep_them(retain_graph):
    data = tg.Tensor(np.ones(1000))
    hidden = np.exp(data) * tg.Tensor(1.0, requires_grad=True)
    arrays, loss = [weakref.ref(hidden.data), weakref.ref(data.data)], hidden.sum()
    del hidden, data
    loss.backward(retain_graph=retain_graph)
    assert [array() is not None for array in arrays] == [retain_graph] * 2


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_drops_the_history(clone):
    y = tg.Tensor([1.0], requires_grad=True)
    for _ in range(5000):
        y = y + 1
    twin = clone(y.named("y"))
    assert (twin.item(), twin.name, twin._node.op) == (5001, "y", None)
    assert not np.shares_memory(twin.data, y.data)


def test_a_users_op_without_a_rule_or_with_a_bad_one_is_explained():
    double = tg.Op(lambda x: 2 * x)
    with pytest.raises(NotImplementedError, match="no backward rule for its input 'x'"):
        tg.grad(double)(1.0)
    double.rule("x")(lambda g, y, x: g[:2])
    with pytest.raises(ValueError, match=r"returned shape \(2,\) for an input of shape \(3,\)"):
        tg.jacobian(double)([1, 2, 3])
    with pytest.raises(ValueError, match="no input named 'z'"):
        double.rule("z")


def test_where_no_gradient_is_at_stake_the_newer_functions_still_give_arrays():
    data, w = tg.Tensor([3.5, 1, 2]), tg.Tensor([3.5, 1, 2], requires_grad=True)
    for function in np.sort, np.floor, np.diff, lambda x: np.hstack([x, x]):
        assert (type(function(data)), type(function(w))) == (np.ndarray, tg.Tensor)
        with tg.no_grad():
            assert type(function(w)) is np.ndarray
            assert type(tg.nn.Activation(function)(data)) is tg.Tensor


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.floor(x).astype(int),
        lambda x: np.floor(10 * x) // 4,
        lambda x: (both := np.hstack([x, x])).sort() or both,
        lambda x: np.sort(x).round(0).repeat(2).cumprod().take([0, 3]),
        lambda x: np.sign(x).all() + np.diff(x).argsort(),
        lambda x: np.maximum(copy := np.copy(x), 2, out=copy),
    ],
)
def test_in_a_layer_their_results_can_still_be_used_as_arrays(function):
    x = np.float32([3.5, 1, 2])
    assert tg.nn.Activation(function)(x).tolist() == function(x).tolist()


def test_a_list_of_tensors_among_the_parts_keeps_its_gradient():
    assert tg.grad(lambda x: np.append(x, [x[0], 2 * x[0]]).sum())([1.0, 2.0]).tolist() == [4, 1]


@pytest.mark.parametrize("matrix", [[[1, 2], [2, 4]], [[1, 2, 3], [0, 0, 0], [4, 6, 5]], [[0.0]]])
def test_a_determinant_has_derivatives_even_where_there_is_no_inverse(matrix):
    assert tg.gradcheck(np.linalg.det, matrix, order=2).compared == 2 * np.size(matrix)
