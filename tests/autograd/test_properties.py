"""Random shapes, broadcasts, indices and whole expressions against finite differences."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.autograd.op_table import naive_conv, naive_pool

shapes = arrays.array_shapes(min_dims=1, max_dims=3, max_side=3)


def values(shape, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 1.5, shape)


def assert_right(f, *inputs, order=2):
    assert_allclose(f(*map(tg.Tensor, inputs)).numpy(), f(*inputs), rtol=1e-12)
    assert tg.gradcheck(f, *inputs, order=order).compared


@given(
    arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=3),
    st.sampled_from([np.add, np.subtract, np.multiply, np.divide, np.power, np.maximum]),
)
def test_broadcasting(drawn, function):
    assert_right(function, *(values(shape, i) for i, shape in enumerate(drawn.input_shapes)))


@given(arrays.mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=2, max_side=2))
def test_matmul_shapes(drawn):
    assert_right(np.matmul, *(values(shape, i) for i, shape in enumerate(drawn.input_shapes)))


@given(st.data(), shapes, st.sampled_from([np.sum, np.mean, np.prod, np.max, np.var]), st.booleans())
def test_reductions_over_any_axes(data, shape, function, keepdims):
    axis = data.draw(st.none() | arrays.valid_tuple_axes(len(shape)))
    assert_right(lambda x: function(x, axis=axis, keepdims=keepdims), values(shape))


@given(st.data(), shapes)
def test_any_index_sends_the_gradient_to_the_elements_it_took(data, shape):
    index = data.draw(
        arrays.basic_indices(shape, allow_newaxis=True)
        | arrays.integer_array_indices(shape, result_shape=arrays.array_shapes(max_side=3))
        | arrays.arrays(bool, shape[:1])
        | st.tuples(st.just(...), st.lists(st.integers(-1, shape[-1] - 1), min_size=1))
    )
    x = tg.Tensor(values(shape), requires_grad=True)
    taken = np.arange(x.size).reshape(shape)[index]
    seed = values(np.shape(taken), 1)
    x[index].backward(seed)
    assert_allclose(x.grad.ravel(), np.bincount(np.ravel(taken), seed.ravel(), x.size))


STEPS = [
    lambda a, b: a + b,
    lambda a, b: np.tanh(a * b),
    lambda a, b: a / (1 + b * b),
    lambda a, b: np.sin(a @ b.T),
    lambda a, b: tg.softmax(a, 0) - b.mean(1),
    lambda a, b: tg.sigmoid(a[::-1]) * b[0],
    lambda a, b: np.concatenate([a, b])[1:3],
    lambda a, b: np.sqrt(1 + a**2) - tg.logsumexp(b),
]


@st.composite
def expressions(draw):
    """A function of two matrices, in which each step may use any earlier value."""
    step = st.tuples(st.sampled_from(STEPS), st.integers(0, 9), st.integers(0, 9))
    program = draw(st.lists(step, min_size=1, max_size=8))

    def run(*known):
        known = list(known)
        for step, i, j in program:
            known.append(step(known[i % len(known)], known[j % len(known)]))
        return known[-1]

    return run


@given(expressions())
def test_random_expressions_with_shared_parts(run):
    assert_right(run, values((2, 2), 1), values((2, 2), 2))


@given(st.data(), st.integers(1, 2), st.integers(1, 3))
def test_convolution_and_pooling_match_a_naive_loop(data, rank, channels):
    def each_axis(strategy):
        return data.draw(st.tuples(*[strategy] * rank))

    size, strides, dilation = (each_axis(st.integers(1, n)) for n in (3, 3, 2))
    padding = [data.draw(st.tuples(*[st.integers(0, n - 1)] * 2)) for n in size]
    x = values((2, *each_axis(st.integers(5, 6)), channels))
    kernel = values((*size, channels, 2), 1)
    cases = [
        (
            lambda x: getattr(tg, f"conv{rank}d")(x, kernel, strides, padding, dilation),
            naive_conv(x, kernel, strides, dilation, padding),
        ),
        (
            lambda x: getattr(tg, f"max_pool{rank}d")(x, size, strides, padding),
            naive_pool(x, size, strides, padding, np.nanmax),
        ),
        (
            lambda x: getattr(tg, f"avg_pool{rank}d")(x, size, strides, padding),
            naive_pool(x, size, strides, padding, np.nanmean),
        ),
    ]
    direction = values(x.shape, 2)
    for f, expected in cases:
        assert_allclose(f(x), expected)
        slope = tg.grad(lambda x, f=f: (f(x) ** 2).sum())(x)
        nudged = (f(x + 1e-7 * direction) ** 2 - f(x - 1e-7 * direction) ** 2).sum() / 2e-7
        assert_allclose((slope * direction).sum(), nudged, rtol=1e-5)
