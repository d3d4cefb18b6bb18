"""An export equals `predict` far from the inputs that it was traced on, at any batch size, or is refused."""

import random
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.deploy import export_onnx

runtime = pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # far inputs overflow
TABLE = tg.Tensor(np.cos(np.arange(30)).reshape(10, 3), dtype="float32")


class Formula(tg.Model):
    def __init__(self, text, width=3):
        self.text = text
        self.build((None, width))

    def call(self, x):
        return eval(self.text, {"np": np, "tg": tg, "x": x, "T": TABLE})


def exported(model, folder):
    export_onnx(model, folder / "model.onnx")
    session = runtime.InferenceSession(folder / "model.onnx")
    return lambda X: session.run(None, {"input": np.float32(X)})[0]


@pytest.mark.parametrize(
    ("text", "row", "expected"),
    [
        ("(x > 6).astype(float)", [1, 7, 200], [0, 1, 1]),
        ("x * (x < 6)", [1, 7, 200], [1, 0, 0]),
        ("np.log(tg.sigmoid(x))", [-30, -60, 0], [-30, -60, -np.log(2)]),
        ("np.log(tg.softplus(x))", [-30, -60, 100], [-30, -60, np.log(100)]),
        ("np.log(tg.softmax(x))", [-30, -60, 0], [-30, -60, 0]),
        ("np.log1p(x)", [1e-9, -0.04, 1], np.log1p([1e-9, -0.04, 1])),
        ("np.expm1(x)", [1e-9, 0.04, 1], np.expm1([1e-9, 0.04, 1])),
        ("np.tanh(x)", [1e-9, 1e-3, 30], [1e-9, np.tanh(1e-3), 1]),
        ("x.sum(axis=()) + x.max(axis=())", [1, 2, 3], [2, 4, 6]),
        ("np.pad(x, [(0, 0), (2, 1)], 'reflect')", [1, 2, 3], [3, 2, 1, 2, 3, 2]),
        ("T[x].sum(2)", [9, 0, -2], TABLE.numpy().sum(1)[[9, 0, 8]]),
        ("T[x.argmax(1)] + 0 * x", [1, 9, 3], TABLE.numpy()[1]),
        ("np.concatenate([x[:, -9::-1], x[:, -2::-1]], 1)", [1, 2, 3], [2, 1]),
        ("x * (x.data.astype(np.uint8) + np.uint8(200))", [1, 100, 2], [201, 4400, 404]),
        ("x.astype('float16').astype('float32')", [2049, 1, 2], [2048, 1, 2]),
    ],
)
def test_worked_examples(text, row, expected, tmp_path):
    assert_allclose(exported(Formula(text), tmp_path)([row] * 5), [expected] * 5, rtol=1e-5)


# Each keeps the shape (m, 3). `a` and `b` stand for smaller formulas.
STEPS = [
    *("a + b", "a * b", "a - 0.5 * b", "a / (1 + abs(b))", "np.maximum(a, b)", "np.logaddexp(a, b)", "-a"),
    *("a * (b < 6)", "np.where((a > 20) | (b <= -3), a, b)", "np.clip(a, -2, 50)", "a * np.sign(b.data)"),
    *("tg.sigmoid(a)", "np.tanh(a)", "tg.relu(a)", "tg.leaky_relu(a)", "tg.softplus(a)", "tg.softmax(a)"),
    *("tg.log_softmax(a)", "np.log(tg.sigmoid(np.clip(a, -70, 0)))", "np.log1p(abs(a))", "np.sqrt(abs(a))"),
    *("np.expm1(-abs(a))", "a ** 2", "a[:, ::-1]", "a[::-1]", "a[:, [2, 0, 0]]", "a + b[0]", "a @ T[:3]"),
    *("a + b[::2].sum(0)", "a + b[1::3].sum()", "a - b.mean(0)", "a + b.sum(axis=())", "a + b.var(axis=())"),
    *("a + b.max(1, keepdims=True)", "a + b.std(1)[:, None]", "a + tg.logsumexp(b, axis=1)[..., None]"),
    *("np.cumsum(a, 1)", "a / len(x)", "a.reshape(-1).reshape(len(x), 3)", "a + np.linalg.norm(b, axis=0)"),
    *("np.pad(a, [(0, 0), (2, 2)], 'reflect')[:, :3]", "np.tile(a, 2)[:, 2:5]", "np.stack([a, b]).min(0)"),
    *("a + T[np.floor(np.clip(b.data, 0, 9)).astype(int)].sum(-1)", "a + T[b.argmin(1)]", "a.T.T"),
]
REFUSED = {
    "a + b[::2].reshape(len(x[::2]), 3).sum(0)": "reshape",
    "a + b[b > 0].sum()": "gather",
    "a + np.median(b.data)": "median",
    "(a / 255 if x.max() > 100 else a)": "an if",
    "a - x.mean().item()": "item",
    "a + np.pad(b, [(1, 1), (0, 0)], 'edge')[2:]": "gather",
}


def formula(choose, depth):
    if depth == 0:
        return "x"
    step = choose(STEPS * 2 + list(REFUSED))
    parts = {name: f"({formula(choose, choose(range(depth)))})" for name in "ab"}
    return re.sub(r"\b[ab]\b", lambda name: parts[name[0]], step)


def assert_equal_far_away(model, run, shape, rng):
    exact = model.astype("float64")
    for m, scale, shift in (1, 1, 0), (4, 30, 0), (9, 1e-3, 0), (150, 100, 50), (10, 1, -40):
        X = np.float32(scale * rng.normal(size=(m, *shape)) + shift)
        expected = model.predict(X, batch_size=m)
        # Where float32 itself loses digits, as in a difference of large numbers, so may the file.
        rounding = np.abs(exact.predict(X, batch_size=m) - expected).max()
        assert_allclose(
            run(X), expected, rtol=2e-4, atol=20 * rounding + 2e-6 * np.abs(expected).max() + 1e-30
        )


@pytest.mark.parametrize("seed", range(150))
def test_a_random_formula(seed, tmp_path, rng):
    model = Formula(formula(random.Random(seed).choice, 3))
    causes = [
        cause
        for step, cause in REFUSED.items()
        if re.search(re.sub(r"\b[ab]\b", ".*", re.escape(step)), model.text)
    ]
    if causes:
        with pytest.raises((ValueError, NotImplementedError), match="|".join(causes)):
            exported(model, tmp_path)
    else:
        assert_equal_far_away(model, exported(model, tmp_path), (3,), rng)


@pytest.mark.parametrize("seed", range(40))
def test_a_random_stack_of_layers(seed, tmp_path, rng):
    choose = random.Random(seed).choice
    activations, paddings = list(nn.activations.BY_NAME), ["same", "valid", 1]
    kinds = [
        lambda: nn.Conv2D(
            3, choose([1, 2, (3, 2)]), choose([1, 2]), choose(paddings), activation=choose(activations)
        ),
        lambda: nn.MaxPooling2D(choose([2, 3]), choose([1, 2]), choose(paddings)),
        lambda: nn.AveragePooling2D(choose([2, 3]), choose([1, 2]), choose(paddings)),
        lambda: nn.BatchNormalization(axis=choose([1, -1])),
        lambda: nn.Dense(4, choose(activations)),
        lambda: choose([nn.Dropout(0.3), nn.LeakyReLU(), nn.RandomFlip(), nn.Normalization()]),
    ]
    head = [choose([nn.Flatten, nn.GlobalAveragePooling2D])(), nn.Dense(3, choose(activations))]
    model = tg.Sequential([nn.Input((17, 16, 2)), *(choose(kinds)() for _ in range(3)), *head])
    model.set_weights([w + rng.uniform(0, 0.2, w.shape) for w in model.get_weights()])
    assert_equal_far_away(model, exported(model, tmp_path), (17, 16, 2), rng)
