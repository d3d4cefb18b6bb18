"""The generic tests: every row of the op table goes through each of them."""

import ast
import importlib
import pkgutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.autograd.op_table import SAMPLES, textbook_sigmoid
from tinygrad_edu.autograd import ops
from tinygrad_edu.autograd.graph import ancestors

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
    assert ALL_OPS - covered == set()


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


@pytest.mark.parametrize("op", sorted(ALL_OPS, key=lambda op: op.name), ids=lambda op: op.name)
def test_every_op_carries_its_text(op):
    assert op.rules
    for text in [op.formula, *op.rule_texts.values()]:
        assert isinstance(ast.parse(text, mode="eval"), ast.Expression)


ELEMENTWISE = sorted(
    (
        op
        for op in ALL_OPS
        if "softmax" not in op.name
        and op.forward.__module__.endswith(("arithmetic", "elementary", "piecewise", "activations"))
    ),
    key=lambda op: op.name,
)


@pytest.mark.parametrize("op", ELEMENTWISE, ids=lambda op: op.name)
def test_text_of_elementwise_ops_computes_what_their_code_does(op, rng):
    low = 0.5 if op.name in ("power", "sqrt", "log", "log1p", "log2") else -2
    inputs = {name: rng.uniform(low, 2, 40) for name in op.input_names}
    if "condition" in inputs:
        inputs["condition"] = inputs["condition"] > 0
    options = {"slope": 0.3} if op.name == "leaky_relu" else {}
    y, g = op(*inputs.values(), **options), rng.normal(size=40)
    names = vars(np) | inputs | options | {"y": y, "g": g}
    names |= {
        "sigmoid": textbook_sigmoid,
        "relu": lambda x: x * (x > 0),
        "leaky_relu": lambda x, slope: np.maximum(x, slope * x),
        "softplus": lambda x: np.log(1 + np.exp(x)),
    }
    assert_allclose(eval(op.formula, names), y)
    for position, rule in op.rules.items():
        assert_allclose(eval(op.rule_texts[position], names), rule(g, y, *inputs.values(), **options))
