import inspect
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.autograd.op_table import SAMPLES
from tests.autograd.test_properties import expressions, values
from tests.compiler.running import function_of
from tests.viz.reading import words
from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.compiler.from_graph import from_graph
from tinygrad_edu.viz.code import of_tensors


def arguments_of(tensor):
    """The arrays behind a tensor's graph, in the order of its program's parameters."""
    steps = [node for node in ancestors(tensor._node) if node.op]
    program, nodes, settings = from_graph(steps, tensor._node)
    held = {nodes[p]: x for node in steps for p, x in zip(node.parents, node.inputs, strict=True) if p}
    return [(held | settings)[value] for value in program.inputs]


def assert_written(f, first, second):
    """Write the program from the first inputs, and hold it to the engine on the second."""

    def run(inputs):
        leaves = [tg.Tensor(x, True, name=f"x{i}") for i, x in enumerate(inputs)]
        return np.sin(f(*leaves)), leaves  # the sine makes g differ from place to place

    function = function_of(tg.to_python(run(first)[0]))
    result, leaves = run(second)
    value, gradients = function(*arguments_of(result))
    result.sum().backward()
    assert_allclose(value, result.numpy(), rtol=1e-10, atol=1e-12, strict=np.ndim(value) > 0)
    for leaf in (leaf for leaf in leaves if leaf.grad is not None):
        assert np.shape(gradients[leaf.name]) == leaf.shape
        assert_allclose(gradients[leaf.name], leaf.grad, rtol=1e-9, atol=1e-12)


def others(sample):
    """Other inputs in the same domain: rows of probabilities stay so, and matrices stay invertible."""
    return [x[::-1] if "soft targets" in sample.name else x * 0.9 + 0.03 for x in sample.inputs]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_the_op_table(sample):
    assert_written(sample.ours, sample.inputs, others(sample))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_the_op_table_to_second_order(sample):
    def slope(*xs):
        return tg.grad(lambda *ys: np.sin(sample.ours(*ys)).sum())(*xs)

    assert_written(slope, sample.inputs, others(sample))


@pytest.mark.parametrize(
    ("f", "corner"),
    [
        (lambda x: x ** np.arange(3.0), [0, 0, 0]),
        (lambda x: x**0 + x[:1] ** (x[1:2] + 2), [0, 0, 1]),
        (lambda x: (-2.0) ** np.array(2.0) * x - -1 + x ** (-2), [1, -1, 2]),
        (lambda x: x.std() + np.linalg.norm(x) + np.linalg.norm(x, 3), [0, 0, 0]),
        (lambda x: x.max() + np.maximum(x, x[::-1]) + abs(x - 1) + np.clip(x, 1, np.inf), [1, 1, 0]),
        (lambda x: tg.softplus(x) + tg.sigmoid(x) + np.logaddexp(x, 1) + tg.logsumexp(x), [900, -900, 0]),
    ],
)
def test_corners_and_extremes(f, corner):
    assert_written(f, [[0.5, 1.5, 2.5]], [np.array(corner, float)])


@given(expressions())
def test_random_expressions_with_shared_parts(run):
    assert_written(run, *([values((2, 2), seed), values((2, 2), seed + 1)] for seed in (1, 3)))


@given(st.data())
def test_random_broadcasts_products_reductions_and_indices(data):
    function = data.draw(st.sampled_from([np.add, np.divide, np.power, np.minimum, np.matmul]))
    given = {"signature": np.matmul.signature} if function is np.matmul else {"num_shapes": 2}
    drawn = data.draw(arrays.mutually_broadcastable_shapes(**given, max_dims=2, max_side=3))
    index = data.draw(arrays.basic_indices(drawn.result_shape, allow_newaxis=True))
    shape = np.empty(drawn.result_shape)[index].shape
    axis, keepdims = data.draw(st.none() | arrays.valid_tuple_axes(len(shape))), data.draw(st.booleans())
    reduce = data.draw(st.sampled_from([np.sum, np.mean, np.prod, np.max, np.var])) if all(shape) else np.sum
    inputs = [[values(shape, seed + i) for i, shape in enumerate(drawn.input_shapes)] for seed in (0, 2)]
    assert_written(lambda a, b: reduce(function(a, b)[index], axis=axis, keepdims=keepdims), *inputs)


@pytest.mark.native
def test_the_readmes_graph_from_a_file_with_python_numbers(tmp_path):
    w, b = tg.Tensor(2.0, requires_grad=True), tg.Tensor(8.0, requires_grad=True)
    x, y = tg.Tensor(-2.0), tg.Tensor(2.0)
    J = 0.5 * (w * x + b - y) ** 2
    J.backward()
    listing = tg.to_python(J).save(tmp_path / "step.py")
    assert str(listing) in listing.source and listing._repr_markdown_().startswith("```python\n")
    code = "from step import *; print(forward_and_backward(w=1.0, b=3.0, x=2.0, y=1.0))"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "(8.0, {'w': 8.0, 'b': 4.0})\n"
    with pytest.raises(ValueError, match=r"step\.py"):
        listing.save(tmp_path / "step.svg")


def test_masks_and_indices_are_arguments_even_once_freed():
    x, order = tg.Tensor(np.linspace(-1, 1, 100), True), np.arange(100)[::-1]
    keep = x > 0
    J = (x * keep)[order][:1].sum()
    assert "order" in inspect.signature(function_of(tg.to_python(J))).parameters
    assert "# keep, (100,), came from outside the graph" in tg.to_python(J).source
    J.backward()
    value, gradients = function_of(tg.to_python(J))(np.arange(100.0), np.arange(100) == 7, np.full(100, 7))
    assert (value, gradients["x"].tolist()) == (7, np.eye(100)[7].tolist())


def test_a_pictures_arrow_is_the_programs_line():
    x = tg.Tensor(np.ones((2, 3)), True)
    totals = x.sum(axis=1)
    J = (totals**2).sum()
    J.backward(retain_graph=True)
    assert "dx = np.expand_dims(dtotals, 1) * np.ones_like(x)" in tg.to_python(J).source
    assert "expand_dims(g, 1) * ones_like(x)" in str(tg.explain(J, x))
    assert "expand_dims(g, 1) * ones_like(x)" in words(tg.draw(J))


NAMES = [
    *(
        "np",
        "relu",
        "lambda",
        "dx",
        "x",
        "x",
        "J",
        "v1",
        "ﬁ",
        "fi",
        "__debug__",
        "",
        "1",
        "a b",
        "θ",
        "größe",
    ),
    *(
        "w=exit()",
        "a\nexit()",
        "a\rexit()",
        '"""\nexit()',
        "coding: utf-7 +AAo-exit()",
        "\0",
        "```",
        "\ud800",
    ),
]


def test_names_never_become_code(tmp_path):
    leaves = [tg.Tensor(1.0, True, name=name) for name in NAMES]
    J = sum(np.exp(tg.relu(leaf * (i + 1))).named(NAMES[-i]) for i, leaf in enumerate(leaves))
    listing, namespace = tg.to_python(J).save(tmp_path / "step.py"), {"exit": pytest.fail}
    exec((tmp_path / "step.py").read_bytes(), namespace)
    names = list(inspect.signature(function := namespace["forward_and_backward"]).parameters)
    _, gradients = function(*[0.1] * len(NAMES))
    assert_allclose(
        [gradients[name] for name in names], [i * np.exp(i / 10) for i in range(1, len(NAMES) + 1)]
    )
    assert {"x", "dx", "fi", "θ", "größe", "a_b"} <= set(names)
    assert "\n```" not in listing.source


def own_op(formula="x ** 3 * k", text="g * 3 * x ** 2 * k"):
    @tg.Op.define(formula)
    def cube(x, k):
        return x**3 * k

    cube.rule("x", text)(lambda g, y, x, k: g * 3 * x**2 * k)
    cube.rule("k", "g * np.power(x, 3)")(lambda g, y, x, k: g * x**3)
    return cube


def test_an_op_of_your_own_is_written_from_its_texts():
    assert_written(own_op(), [values((2, 3)), values(3)], [values((2, 3), 1), values(3, 1)])


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"formula": None}, "uses cube"),
        ({"text": None}, "no text for the rule of its input 'x'"),
        ({"formula": "x cubed"}, "not a Python expression"),
        ({"formula": "abs(x) ** 3 * k"}, "its formula gives other numbers"),
        ({"text": "3 * x ** 2 * k"}, "a rule's text gives other numbers"),
        ({"text": "g.solve()"}, "they fail with"),
        ({"formula": "__import__('os')"}, "uses __import__"),
        ({"formula": "x.tofile('f')"}, "more than arithmetic"),
        ({"formula": "np.save('f', x)"}, "more than arithmetic"),
    ],
)
def test_an_op_whose_texts_are_missing_or_wrong_is_refused_by_name(texts, cause):
    with pytest.raises(ValueError, match=f"the op cube .*{cause}"):
        tg.to_python(own_op(**texts)(tg.Tensor([1, 2], True), 2))


def test_a_long_graph_is_written_and_a_longer_one_is_refused(monkeypatch):
    y = x = tg.Tensor(1.0, True)
    for _ in range(1500):
        y = y + x
    assert function_of(tg.to_python(y))(2.0) == (3002, {"x": 1501})
    monkeypatch.setattr(of_tensors, "MOST_STEPS", 1000)
    with pytest.raises(ValueError, match="1,500 steps, over the limit of 1,000"):
        tg.to_python(y)


def test_a_leaf_a_constant_and_what_is_not_a_tensor():
    x = tg.Tensor(1.0, True)
    assert function_of(tg.to_python(x))(5.0) == (5, {"x": 1})
    assert function_of(tg.to_python(x.detach() * 2))(5.0) == (10, {})
    with pytest.raises(TypeError, match="An array has no history"):
        tg.to_python(np.ones(2))


@pytest.mark.parametrize("data", [[3.0, 4.0], 0.0])
def test_a_tensor_of_data_that_you_hold_is_an_ordinary_argument(data):
    w, x = tg.Tensor([1.0, 2.0], requires_grad=True), tg.Tensor(data)
    listing = tg.to_python((w * x).sum())
    assert function_of(listing)(w=np.ones(2), x=np.full(x.shape, 2.0))[0] == 4
    assert "outside the graph" not in listing.source


def test_a_quotient_of_tiny_numbers():
    assert_written(lambda a, b: a / b, [1.0, 2.0], [np.array(1e-200), np.array(1e-200)])
