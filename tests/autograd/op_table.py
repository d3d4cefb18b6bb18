"""Sample inputs for every op. Each generic test in test_ops.py runs on every row."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.ops import (
    bell_curve,
    convolution,
    indexing,
    normalization,
    patches,
    pooling,
    resampling,
)
from tinygrad_edu.support.devices import beside
from tinygrad_edu.viz.graphs.dense_steps import dense

_rng = np.random.default_rng(0)


def normal(*shape):
    return _rng.normal(size=shape)


def positive(*shape):
    return _rng.uniform(0.5, 2, size=shape)


@dataclass
class Sample:
    name: str
    ours: Callable
    inputs: list
    torch: Callable  # takes the torch module, then the inputs
    numpy: Callable | None = None  # needed only where `ours` is not NumPy's own function


SAMPLES = []


def row(name, ours, inputs, torch, numpy=None):
    SAMPLES.append(Sample(name, ours, inputs, torch, numpy))


def same_name(name, *inputs):
    row(name, getattr(np, name), list(inputs), lambda t, *xs: getattr(t, name)(*xs))


def same_code(name, function, *inputs):
    row(name, function, list(inputs), lambda t, *xs: function(*xs))


for name in ["add", "subtract", "multiply", "divide", "maximum", "minimum", "logaddexp"]:
    same_name(name, normal(2, 3), positive(2, 3))
    same_name(name, normal(2, 1, 3), positive(4, 1))
    same_name(name, normal(), positive(3))
for name in ["negative", "square", "exp", "expm1", "sin", "cos", "tanh", "abs"]:
    same_name(name, normal(2, 3))
for name in ["sqrt", "log", "log1p", "log2"]:
    same_name(name, positive(2, 3))
row("power", np.power, [positive(2, 3), normal(3)], lambda t, a, b: a**b)
same_code("power of a number", lambda x: x**3 + 2**x, normal(4))
same_code("reflected operators", lambda x: (1 - x) * (2 / x) + (3 + -x), positive(4))
row("clip", np.clip, [normal(3, 4), -positive(4) / 2, positive(3, 1) / 2], lambda t, *xs: t.clip(*xs))
row("clip below", lambda x: np.clip(x, 0, None), [normal(6)], lambda t, x: t.clip(x, 0))
row(
    "where",
    lambda a, b: np.where(a > 0, a, b),
    [normal(2, 3), normal(3)],
    lambda t, a, b: t.where(a > 0, a, b),
)

for axis in [None, 0, -1, (0, 2)]:
    for keepdims in [False, True]:
        for ours, theirs in [
            (np.sum, "sum"),
            (np.mean, "mean"),
            (np.max, "amax"),
            (np.min, "amin"),
            (np.var, "var"),
            (np.std, "std"),
            (tg.logsumexp, "logsumexp"),
        ]:
            extra = {"correction": 0} if theirs in ("var", "std") else {}
            dim = (0, 1, 2) if axis is None else axis
            row(
                f"{theirs} {axis} {keepdims}",
                lambda x, f=ours, a=axis, k=keepdims: f(x, axis=a, keepdims=k),
                [normal(2, 3, 2)],
                lambda t, x, f=theirs, d=dim, k=keepdims, e=extra: getattr(t, f)(x, d, keepdim=k, **e),
                (lambda x, a=axis, k=keepdims: np.log(np.exp(x).sum(a, keepdims=k)))
                if theirs == "logsumexp"
                else None,
            )
row("var ddof", lambda x: np.var(x, ddof=1) + np.std(x, ddof=1), [normal(5)], lambda t, x: x.var() + x.std())
same_name("prod", normal(2, 3))
same_name("prod", np.array([2.0, 0, 5, 0, 1]))
row("prod axes", lambda x: np.prod(x, (2, 0)), [normal(2, 3, 2)], lambda t, x: x.prod(2).prod(0))
row("cumsum", np.cumsum, [normal(2, 3)], lambda t, x: x.ravel().cumsum(0))
row("cumsum axis", lambda x: np.cumsum(x, -1), [normal(2, 3)], lambda t, x: x.cumsum(-1))
for options in [{}, {"ord": "fro"}, *({"ord": p, "axis": 1} for p in (1, 2, 3, np.inf, -np.inf))]:
    row(
        f"norm {options}",
        lambda x, o=options: np.linalg.norm(x, **o),
        [normal(2, 3)],
        lambda t, x, o=options: t.linalg.norm(x, **o),
    )

for a, b in [
    ((3,), (3,)),
    ((2, 3), (3,)),
    ((3,), (3, 2)),
    ((2, 3), (3, 4)),
    ((2, 2, 3), (3, 2)),
    ((2, 2, 3), (3,)),
    ((3,), (2, 3, 2)),
    ((2, 1, 2, 3), (2, 3, 1)),
    ((2, 3), (2, 3, 2)),
]:
    same_name("matmul", normal(*a), normal(*b))
row("dot", np.dot, [normal(2, 3), normal(2, 3, 2)], lambda t, a, b: t.tensordot(a, b, ([1], [1])))
row("dot scalar", np.dot, [normal(), normal(2)], lambda t, a, b: a * b)
same_name("outer", normal(2), normal(3))
row(
    "dense",
    dense,
    [normal(4, 3), normal(3, 2), normal(2)],
    lambda t, X, W, b: X @ W + b,
    lambda X, W, b: X @ W + b,
)
for a, b in [((3, 3), (3,)), ((3, 3), (3, 2)), ((2, 3, 3), (3,)), ((2, 3, 3), (3, 1)), ((3, 3), (2, 3, 2))]:
    row(
        "solve",
        np.linalg.solve,
        [normal(*a) + 3 * np.eye(3), normal(*b)],
        lambda t, a, b: t.linalg.solve(a, b),
    )
for subscripts, *shapes in [
    ("ij,jk->ik", (2, 3), (3, 2)),
    ("ij,kj", (2, 3), (4, 3)),
    ("ii", (3, 3)),
    ("iij->ji", (2, 2, 3)),
    ("ij->", (2, 3)),
    ("...i,...i->...", (2, 1, 3), (2, 3)),
    ("i,ij,j", (2,), (2, 3), (3,)),
    ("ij,ij->j", (1, 3), (2, 3)),
    ("ii,i->i", (2, 2), (2,)),
]:
    row(
        f"einsum {subscripts}",
        lambda *xs, s=subscripts: np.einsum(s, *xs),
        [normal(*shape) for shape in shapes],
        lambda t, *xs, s=subscripts: t.einsum(s, *xs),
    )

for name, *arguments in [
    ("reshape", (3, -1)),
    ("ravel",),
    ("swapaxes", 0, -1),
    ("moveaxis", 0, -1),
    ("squeeze",),
    ("broadcast_to", (2, 2, 2, 3)),
    ("flip", (0, 2)),
    ("tile", (2, 1)),
    ("tile", (2, 1, 2, 1)),
]:
    row(
        name,
        lambda x, n=name, a=arguments: getattr(np, n)(x, *a),
        [normal(2, 1, 3)],
        lambda t, x, n=name, a=arguments: getattr(t, n)(x, *a),
    )
row("transpose", lambda x: np.transpose(x, (1, -1, 0)), [normal(2, 3, 2)], lambda t, x: x.permute(1, 2, 0))
same_code("T", lambda x: x.T, normal(2, 3))
row("expand_dims", lambda x: np.expand_dims(x, 1), [normal(2, 3)], lambda t, x: x.unsqueeze(1))
row("astype", lambda x: x.astype(x.dtype), [normal(2)], lambda t, x: x.clone())
for name, axis in [("concatenate", 0), ("concatenate", -1), ("stack", 0), ("stack", -1)]:
    row(
        name,
        lambda a, b, n=name, x=axis: getattr(np, n)([a, b, a], x),
        [normal(2, 3), normal(2, 3)],
        lambda t, a, b, n=name, x=axis: getattr(t, n)([a, b, a], x),
    )
row("split", lambda x: np.split(x, [1, 3], 1)[1], [normal(2, 4)], lambda t, x: x[:, 1:3])
row(
    "pad",
    lambda x: np.pad(x, [(1, 0), (2, 1)], constant_values=3),
    [normal(2, 3)],
    lambda t, x: t.nn.functional.pad(x, (2, 1, 1, 0), value=3),
)
row(
    "pad reflect",
    lambda x: np.pad(x, [(0, 0), (2, 1)], "reflect"),
    [normal(2, 3)],
    lambda t, x: t.nn.functional.pad(x, (2, 1), "reflect"),
)
for index in [1, (..., None, slice(1, None)), [0, 0, 2], ([0, 1, 0], [2, 2, 2]), np.eye(3, dtype=bool)]:
    same_code(f"index {index}", lambda x, i=index: x[i], normal(3, 3))
row(
    "scatter_add",
    lambda x: indexing.scatter_add(x, indices=[([0, 0, 2],)], shape=(3,)),
    [normal(3)],
    lambda t, x: t.zeros(3, dtype=x.dtype).index_add(0, t.tensor([0, 0, 2]), x),
    lambda x: np.bincount([0, 0, 2], x),
)


def textbook_sigmoid(x):
    return 1 / (1 + np.exp(-x))


def textbook_softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


row("relu", tg.relu, [normal(2, 3)], lambda t, x: x.relu(), lambda x: x * (x > 0))
row(
    "leaky_relu",
    tg.leaky_relu,
    [normal(6)],
    lambda t, x: t.nn.functional.leaky_relu(x),
    lambda x: np.maximum(x, x / 100),
)
row("sigmoid", tg.sigmoid, [normal(2, 3)], lambda t, x: x.sigmoid(), textbook_sigmoid)
row(
    "softplus",
    tg.softplus,
    [normal(4)],
    lambda t, x: t.nn.functional.softplus(x),
    lambda x: np.log(1 + np.exp(x)),
)
for axis in [0, -1]:
    row(
        "softmax",
        lambda x, a=axis: tg.softmax(x, a),
        [normal(2, 3)],
        lambda t, x, a=axis: x.softmax(a),
        lambda x, a=axis: textbook_softmax(x, a),
    )
    row(
        "log_softmax",
        lambda x, a=axis: tg.log_softmax(x, a),
        [normal(2, 3)],
        lambda t, x, a=axis: x.log_softmax(a),
        lambda x, a=axis: np.log(textbook_softmax(x, a)),
    )

LABELS = [2, 0, 1, 2]
for how, reduce in [("mean", np.mean), ("sum", np.sum), ("none", np.asarray)]:
    row(
        f"softmax_cross_entropy {how}",
        lambda z, h=how: tg.softmax_cross_entropy(z, LABELS, h),
        [normal(4, 3)],
        lambda t, z, h=how: t.nn.functional.cross_entropy(z, t.tensor(LABELS), reduction=h),
        lambda z, r=reduce: r(-np.log(textbook_softmax(z))[range(4), LABELS]),
    )
    row(
        f"soft targets {how}",
        lambda z, p, h=how: tg.softmax_cross_entropy(z, p, h),
        [normal(4, 3), textbook_softmax(normal(4, 3))],
        lambda t, z, p, h=how: t.nn.functional.cross_entropy(z, p, reduction=h),
        lambda z, p, r=reduce: r(-(p * np.log(textbook_softmax(z))).sum(1)),
    )
    row(
        f"sigmoid_cross_entropy {how}",
        lambda z, p, h=how: tg.sigmoid_cross_entropy(z, p, h),
        [normal(4, 2), textbook_sigmoid(normal(4, 2))],
        lambda t, z, p, h=how: t.nn.functional.binary_cross_entropy_with_logits(z, p, reduction=h),
        lambda z, p, r=reduce: r(-p * np.log(textbook_sigmoid(z)) - (1 - p) * np.log(textbook_sigmoid(-z))),
    )
row(
    "softmax_cross_entropy of sequences",
    lambda z: tg.softmax_cross_entropy(z, [[0, 2], [1, 1]]),
    [normal(2, 2, 3)],
    lambda t, z: t.nn.functional.cross_entropy(z.reshape(4, 3), t.tensor([0, 2, 1, 1])),
    lambda z: -np.log(textbook_softmax(z)).reshape(4, 3)[range(4), [0, 2, 1, 1]].mean(),
)


def naive_windows(x, size, strides, dilation, padding, combine):
    """Visit each stop in a loop and combine what the window sees there. Padding is NaN."""
    x = np.pad(x, [(0, 0), *padding, (0, 0)], constant_values=np.nan)
    spans = [(k - 1) * d + 1 for k, d in zip(size, dilation, strict=True)]
    stops = [(n - span) // s + 1 for n, span, s in zip(x.shape[1:-1], spans, strides, strict=True)]
    results = []
    for example, *stop in np.ndindex(len(x), *stops):
        axes = zip(stop, strides, spans, dilation, strict=True)
        results.append(combine(x[example][tuple(slice(i * s, i * s + n, d) for i, s, n, d in axes)]))
    return np.reshape(results, (len(x), *stops, *np.shape(results[0])))


def naive_conv(x, kernel, strides, dilation, padding):
    def weighted_sum(patch):
        return np.tensordot(np.nan_to_num(patch), kernel, patch.ndim)

    return naive_windows(x, kernel.shape[:-2], strides, dilation, padding, weighted_sum)


def naive_pool(x, size, strides, padding, how):
    axes = tuple(range(len(size)))
    return naive_windows(x, size, strides, [1] * len(size), padding, lambda patch: how(patch, axes))


def channels_first(function):
    return lambda t, x, *rest: function(t.nn.functional, x.movedim(-1, 1), *rest).movedim(1, -1)


for channels in [1, 2]:
    row(
        "conv2d",
        lambda x, k: tg.conv2d(x, k, (2, 1), (1, 0), (1, 2)),
        [normal(2, 4, 5, channels), normal(3, 2, channels, 2)],
        channels_first(lambda F, x, k: F.conv2d(x, k.permute(3, 2, 0, 1), None, (2, 1), (1, 0), (1, 2))),
        lambda x, k: naive_conv(x, k, (2, 1), (1, 2), [(1, 1), (0, 0)]),
    )
row(
    "conv1d",
    lambda x, k: tg.conv1d(x, k, padding="same"),
    [normal(2, 5, 2), normal(3, 2, 3)],
    channels_first(lambda F, x, k: F.conv1d(x, k.permute(2, 1, 0), padding=1)),
    lambda x, k: naive_conv(x, k, [1], [1], [(1, 1)]),
)
for name, how, extra in [("max", np.nanmax, {}), ("avg", np.nanmean, {"count_include_pad": False})]:
    for rank, size, stride, pad in [(1, 3, 2, 1), (2, 3, 2, 1), (2, 2, 2, 0)]:
        function = f"{name}_pool{rank}d"
        row(
            function,
            lambda x, f=function, a=(size, stride, pad): getattr(tg, f)(x, *a),
            [normal(1, *(5, 4)[:rank], 2)],
            channels_first(
                lambda F, x, f=function, a=(size, stride, pad), e=extra: getattr(F, f)(x, *a, **e)
            ),
            lambda x, a=([size] * rank, [stride] * rank, [(pad, pad)] * rank, how): naive_pool(x, *a),
        )

WINDOW = patches.Window((4,), (2,), (1,), (1,), ((0, 0),))
row(
    "unfold",
    lambda x: patches.unfold(x, window=WINDOW),
    [normal(2, 4, 3)],
    lambda t, x: x.unfold(1, 2, 1).transpose(2, 3).reshape(6, 6),
    lambda x: np.stack([x[:, :-1], x[:, 1:]], 2).reshape(6, 6),
)
row(
    "fold",
    lambda p: patches.fold(p.reshape(6, 6), window=WINDOW),
    [normal(2, 3, 2, 3)],
    lambda t, p: sum(t.nn.functional.pad(p[:, :, i], (0, 0, i, 1 - i)) for i in (0, 1)),
    lambda p: sum(np.pad(p[:, :, i], [(0, 0), (i, 1 - i), (0, 0)]) for i in (0, 1)),
)

row(
    "conv with a bias",
    lambda x, W, b: convolution.conv(x, W, b, window=WINDOW),
    [normal(2, 4, 3), normal(2, 3, 2), normal(2)],
    channels_first(lambda F, x, W, b: F.conv1d(x, W.permute(2, 1, 0), b)),
    lambda x, W, b: naive_conv(x, W, [1], [1], [(0, 0)]) + b,
)
PEAKS = np.reshape([1.0, 5, 2, 3], (1, 4, 1)), np.reshape([5.0, 5, 3], (1, 3, 1))
TO_PEAKS = [[0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
row(
    "to_the_largest",
    lambda g: pooling.to_the_largest(g, *(beside(plain(g), a.astype(g.dtype)) for a in PEAKS), window=WINDOW),
    [normal(1, 3, 1)],
    lambda t, g: (g.ravel() @ g.new_tensor(TO_PEAKS)).reshape(1, 4, 1),
    lambda g: (g.ravel() @ TO_PEAKS).reshape(1, 4, 1),
)

row(
    "normalize",
    lambda x: normalization.normalize(x, 1.0, 2.0),
    [normal(2, 3)],
    lambda t, x: (x - 1) / 2,
    lambda x: (x - 1) / 2,
)
row(
    "batch normalization",
    lambda x, a, b: normalization.scale_and_shift(normalization.standardize(x, epsilon=0.1), a, b),
    [normal(4, 2, 3), normal(3), normal(3)],
    channels_first(lambda F, x, a, b: F.batch_norm(x, None, None, a, b, training=True, eps=0.1)),
    lambda x, a, b: (x - x.mean((0, 1))) / np.sqrt(x.var((0, 1)) + 0.1) * a + b,
)
row(
    "scale and shift",
    normalization.scale_and_shift,
    [normal(2, 3), normal(3), normal(3)],
    lambda t, x, a, b: x * a + b,
    lambda x, a, b: x * a + b,
)
row("L2", nn.L2(0.3), [normal(2, 3)], lambda t, W: 0.3 * (W**2).sum(), lambda W: 0.3 * (W**2).sum())
row("L1", nn.L1(0.3), [normal(2, 3)], lambda t, W: 0.3 * abs(W).sum(), lambda W: 0.3 * abs(W).sum())

POINTS = _rng.uniform(-2, 5, (2, 2, 3, 4))  # rows and columns, some of them off the image


def resampled(x):
    corners = resampling.corners(*POINTS, (3, 4), "constant")
    return resampling.resample(
        x, corners=tuple(tuple(beside(plain(x), part) for part in corner) for corner in corners)
    )


def resampled_by_tents(x):
    down, right = (
        np.maximum(1 - np.abs(places[..., None] - np.arange(n)), 0)
        for places, n in zip(POINTS, (3, 4), strict=True)
    )
    return np.einsum("bhwi,bhwj,bijc->bhwc", down, right, x)


row(
    "resample",
    resampled,
    [normal(2, 3, 4, 2)],
    channels_first(
        lambda F, x: F.grid_sample(
            x, x.new_tensor(np.stack([POINTS[1] / 1.5 - 1, POINTS[0] - 1], -1)), align_corners=True
        )
    ),
    resampled_by_tents,
)


for name in ["tan", "sinh", "cosh", "arctan"]:
    same_name(name, _rng.uniform(-1.2, 1.2, (2, 3)))
for name in ["sign", "floor", "ceil"]:
    row(
        name,
        lambda x, n=name: getattr(np, n)(x) + x,
        [normal(2, 3)],
        lambda t, x, n=name: getattr(t, n)(x) + x,
    )
for name in ["arcsin", "arccos"]:
    same_name(name, _rng.uniform(-0.8, 0.8, (2, 3)))
for name in ["log10", "reciprocal"]:
    same_name(name, positive(2, 3))
for name in ["arctan2", "hypot", "remainder"]:
    same_name(name, 3 * normal(2, 3), positive(2, 1) * [[1], [-1]])
row("% with numbers", lambda x: x % 0.7 + 5 % x, [positive(4)], lambda t, x: x % 0.7 + x.new_tensor(5) % x)
same_code(
    "methods", lambda x: x.clip(-0.5, 2).swapaxes(0, 1).cumsum(1).prod(0) * x.prod(), positive(2, 3) - 0.2
)
row("copy", lambda x: np.copy(x) * x.copy(), [normal(3)], lambda t, x: x.clone() * x.clone())

for name in ["hstack", "vstack", "column_stack"]:
    for shape in (3,), (2, 3), ():
        row(
            name,
            lambda a, b, n=name: getattr(np, n)([a, b, a]),
            [normal(*shape), normal(*shape)],
            lambda t, a, b, n=name: getattr(t, n)([a, b, a]),
        )
row("append", np.append, [normal(2, 2), normal(3)], lambda t, a, b: t.cat([a.ravel(), b]))
row("append axis", lambda a, b: np.append(a, b, 1), [normal(2, 2), normal(2, 1)], lambda t, *xs: t.cat(xs, 1))
row(
    "array_split",
    lambda x: np.array_split(x, 3, -1)[1],
    [normal(2, 5)],
    lambda t, x: x.tensor_split(3, -1)[1],
)
same_name("atleast_1d", normal())
same_name("atleast_2d", normal(3))
for repeats, axis in (2, None), (3, 0), ([2, 0, 1], -1):
    row(
        f"repeat {repeats}",
        lambda x, r=repeats, a=axis: np.repeat(x, r, a),
        [normal(2, 3)],
        lambda t, x, r=repeats, a=axis: x.repeat_interleave(t.tensor(r), a),
    )
for arguments in (4,), (-1, 1), ((1, 2), (0, -1)):
    row("roll", lambda x, a=arguments: np.roll(x, *a), [normal(2, 3)], lambda t, x, a=arguments: x.roll(*a))
row(
    "take",
    lambda x: np.take(x, [[4, 0], [0, 1]]),
    [normal(2, 3)],
    lambda t, x: x.take(t.tensor([[4, 0], [0, 1]])),
)
row("take axis", lambda x: np.take(x, [2, 2, -3], 1), [normal(2, 3)], lambda t, x: x[:, [2, 2, 0]])
PLACES = np.array([[2, 2], [0, 1]])
row(
    "take_along_axis",
    lambda x: np.take_along_axis(x, PLACES, 1),
    [normal(2, 3)],
    lambda t, x: x.take_along_dim(t.tensor(PLACES), 1),
)
row("sort", np.sort, [normal(2, 4)], lambda t, x: x.sort().values)
row("sort axis", lambda x: np.sort(x, 0), [normal(3, 2)], lambda t, x: x.sort(0).values)
row("sort all", lambda x: np.sort(x, None), [normal(3, 2)], lambda t, x: x.ravel().sort().values)
same_name("diff", normal(2, 4))
row(
    "diff with ends",
    lambda x, a, b: np.diff(x, 2, 0, a, b),
    [normal(3, 2), normal(), normal(1, 2)],
    lambda t, x, a, b: x.diff(2, 0, a.expand(1, 2), b),
)
for name, shape in (
    ("diag", (3,)),
    ("diag", (3, 4)),
    ("diagonal", (3, 2, 2)),
    ("tril", (2, 3, 4)),
    ("triu", (4, 3)),
):
    for k in 0, 1, -2:
        row(
            f"{name} {k}",
            lambda x, n=name, k=k: getattr(np, n)(x, k),
            [normal(*shape)],
            lambda t, x, n=name, k=k: getattr(t, n)(x, k),
        )
same_name("trace", normal(3, 4))
row(
    "trace of a stack",
    lambda x: np.trace(x, 1, 2, 1),
    [normal(2, 3, 3)],
    lambda t, x: x.diagonal(1, 2, 1).sum(-1),
)
for axes in 0, 2, ([2, 0], [1, 2]):
    row(
        f"tensordot {axes}",
        lambda a, b, x=axes: np.tensordot(a, b, x),
        [normal(2, 1, 3), normal(1, 3, 2)],
        lambda t, a, b, x=axes: t.tensordot(a, b, x),
    )
same_name("inner", normal(2, 3), normal(2, 2, 3))
same_name("inner", normal(), normal(2))
row("average", np.average, [normal(2, 3)], lambda t, x: x.mean())
row(
    "average weighted",
    lambda x, w: np.average(x, 0, w),
    [normal(2, 3), positive(2)],
    lambda t, x, w: w @ x / w.sum(),
)
row(
    "average over two axes",
    lambda x, w: np.multiply(*np.average(x, (2, 0), w, True, keepdims=True)),
    [normal(2, 2, 3), positive(3, 2)],
    lambda t, x, w: t.einsum("ijk,ki->j", x, w).reshape(1, 2, 1),
)
GAPS = np.array([0, np.nan, np.inf, -np.inf])
row(
    "nan_to_num",
    lambda x: np.nan_to_num(x + beside(plain(x), GAPS.astype(x.dtype)), nan=1, posinf=2, neginf=3),
    [normal(4)],
    lambda t, x: t.nan_to_num(x + t.tensor(GAPS), 1, 2, 3),
)

for shape in (3, 3), (2, 2, 2):
    for name in "inv", "det":
        matrices = normal(*shape) / 3 + np.eye(shape[-1])
        row(name, getattr(np.linalg, name), [matrices], lambda t, a, n=name: getattr(t.linalg, n)(a))
    row(
        "slogdet",
        lambda a: np.multiply(*np.linalg.slogdet(a)[::-1]),
        [normal(*shape) / 3 - 2 * np.eye(shape[-1])],
        lambda t, a: t.mul(*t.linalg.slogdet(a)),
    )
    row(
        "cholesky",  # PyTorch takes its input to be symmetric, where NumPy reads one triangle
        np.linalg.cholesky,
        [normal(*shape) / 2 + 3 * np.eye(shape[-1])],
        lambda t, a: t.linalg.cholesky(a.tril() + a.tril(-1).mT),
    )


def textbook_cdf(x):
    return np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


row(
    "elu",
    nn.activations.elu,
    [normal(6)],
    lambda t, x: t.nn.functional.elu(x),
    lambda x: np.where(x > 0, x, np.exp(x) - 1),
)
row(
    "gelu",
    nn.activations.gelu,
    [2 * normal(6)],
    lambda t, x: t.nn.functional.gelu(x),
    lambda x: x * textbook_cdf(x),
)
row("normal_cdf", bell_curve.normal_cdf, [2 * normal(6)], lambda t, x: t.special.ndtr(x), textbook_cdf)
row(
    "embed",
    lambda table: indexing.embed(table, beside(plain(table), PLACES)),
    [normal(4, 2)],
    lambda t, table: t.nn.functional.embedding(t.tensor(PLACES), table),
)
