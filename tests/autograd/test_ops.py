"""The generic tests: every row of the op table goes through each of them."""

import importlib
import itertools
import pkgutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.autograd.op_table import SAMPLES
from tinygrad_edu.autograd import ops
from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.ops.variadic import VariadicOp

ALL_OPS = {
    op
    for module in pkgutil.iter_modules(ops.__path__)
    for op in vars(importlib.import_module(f"{ops.__name__}.{module.name}")).values()
    if isinstance(op, tg.Op)
}
every_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)


def leaves(sample, dtype=np.float64):
    return [tg.Tensor(x, requires_grad=True, dtype=dtype) for x in sample.inputs]


def test_every_op_has_a_row():
    covered = {node.op for s in SAMPLES for node in ancestors(s.ours(*leaves(s))._node)}
    assert ALL_OPS - covered == {ops.square_matrices.sign_of_det}  # which is given only arrays, by slogdet


@every_sample
def test_value_matches_numpy(sample):
    expected = (sample.numpy or sample.ours)(*sample.inputs)
    result = sample.ours(*leaves(sample))
    assert result.shape == np.shape(expected)
    assert_allclose(result.numpy(), expected, rtol=1e-10, atol=1e-12)


@every_sample
def test_gradient_to_second_order(sample):
    # The sine makes g depend on the inputs, so a rule that loses track of g is caught too.
    report = tg.gradcheck(lambda *xs: np.sin(sample.ours(*xs)), *sample.inputs, order=2)
    assert report.compared == 2 * sum(x.size for x in sample.inputs)


@every_sample
def test_float32_is_kept(sample):
    inputs = leaves(sample, np.float32)
    result = sample.ours(*inputs)
    result.sum().backward()
    assert result.dtype == np.float32
    assert all(x.grad.dtype == np.float32 and x.grad.shape == x.shape for x in inputs)


@every_sample
def test_inputs_and_seed_are_unchanged_and_unshared(sample, rng):
    inputs = leaves(sample)
    result = sample.ours(*inputs)
    value, seed = result.numpy(), rng.normal(size=result.shape)
    result.backward(seed)
    assert_array_equal(result.data, value)
    assert_array_equal(result.grad, seed)
    for x, original in zip(inputs, sample.inputs, strict=True):
        assert_array_equal(x.data, original)
        assert not np.shares_memory(x.data, result.data)


@every_sample
def test_value_and_gradient_match_pytorch(sample, rng):
    torch = pytest.importorskip("torch")
    ours, theirs = leaves(sample), [torch.tensor(x, requires_grad=True) for x in sample.inputs]
    result, expected = sample.ours(*ours), sample.torch(torch, *theirs)
    seed = rng.normal(size=result.shape)
    result.backward(seed)
    expected.backward(torch.tensor(seed))
    assert_allclose(result.numpy(), expected.detach().numpy(), rtol=1e-9, atol=1e-12)
    for x, reference in zip(ours, theirs, strict=True):
        assert_allclose(x.grad, reference.grad.numpy(), rtol=1e-9, atol=1e-12)


def steps_of(sample):
    return [node for node in ancestors(sample.ours(*leaves(sample))._node) if node.op]


def test_every_rule_has_a_row():
    covered = {
        (node.op, 0 if isinstance(node.op, VariadicOp) else position)
        for sample in SAMPLES
        for node in steps_of(sample)
        for position, parent in enumerate(node.parents)
        if parent and parent.needs_grad
    }
    assert {(op, position) for op in ALL_OPS for position in op.rules} - covered == set()


@every_sample
def test_each_rule_with_every_mix_of_arrays_and_tensors(sample, rng):
    """Whichever arguments are tensors, a rule gives the same value, and records how it depends on each."""
    for node in steps_of(sample):
        wanted = [i for i, parent in enumerate(node.parents) if parent and parent.needs_grad]
        arguments = [rng.normal(size=node.shape), node.value, *node.inputs]
        variable = [0, 1, *(2 + i for i in wanted)]
        for position in wanted:

            def share(g, y, *inputs, node=node, position=position):
                return node.op._gradient(position, g, y, inputs, node.options)

            expected = share(*arguments)
            seed = rng.normal(size=expected.shape)
            slopes = {k: _slope(share, arguments, k, seed) for k in variable}
            for mix in itertools.product([False, True], repeat=len(variable)):
                tensors = {k: tg.Tensor(arguments[k], True) for k in itertools.compress(variable, mix)}
                found = share(*(tensors.get(k, x) for k, x in enumerate(arguments)))
                assert_allclose(plain(found), expected, rtol=1e-12, atol=1e-14)
                if isinstance(found, tg.Tensor):
                    found.backward(seed)
                for k, tensor in tensors.items():
                    direction, slope = slopes[k]
                    if abs(slope) < 1e4:  # or else the nudge flipped a comparison, such as x == y
                        recorded = 0 if tensor.grad is None else (tensor.grad * direction).sum()
                        assert_allclose(recorded, slope, rtol=1e-4, atol=1e-6)


def _slope(share, arguments, k, seed):
    """By a nudge to one side, so that a comparison with an equal value flips and shows as a jump."""
    direction = np.random.default_rng(k).uniform(0.5, 1, np.shape(arguments[k]))

    def at(step):
        moved = np.asarray(arguments[k] + step * direction)
        return (share(*arguments[:k], moved, *arguments[k + 1 :]) * seed).sum()

    with np.errstate(all="ignore"):
        return direction, (4 * at(1e-7) - 3 * at(0) - at(2e-7)) / 2e-7
