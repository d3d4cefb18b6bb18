import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import nn

OPTIMIZERS = [
    ("SGD", {}),
    ("SGD", {"momentum": 0.9}),
    ("SGD", {"momentum": 0.9, "nesterov": True}),
    ("Adam", {}),
]


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(("name", "options"), OPTIMIZERS)
def test_training_follows_pytorch_step_for_step(name, options, by_hand, rng):
    torch = pytest.importorskip("torch")
    F = torch.nn.functional
    X, y = rng.normal(size=(70, 6, 6, 2)), rng.integers(3, size=70)
    model = tg.Sequential(
        [
            nn.Input((6, 6, 2)),
            nn.Conv2D(3, 3, activation="relu"),
            nn.MaxPooling2D(),
            nn.Flatten(),
            nn.Dense(3, kernel_regularizer=nn.L2(0.01)),
        ]
    ).astype("float64")
    model.compile(getattr(nn, name)(0.02, **options), nn.SparseCategoricalCrossentropy(from_logits=True))
    K, c, W, b = theirs = [torch.tensor(w, requires_grad=True) for w in model.get_weights()]
    optimizer = getattr(torch.optim, name)(theirs, 0.02, **options)

    for step, rows in enumerate(np.split(np.arange(70), 10)):
        frozen = step in (0, 1, 5)  # the convolution's step count falls behind the dense layer's
        model.layers[0].trainable = K.requires_grad = c.requires_grad = not frozen
        maps = F.conv2d(torch.tensor(X[rows]).movedim(-1, 1), K.permute(3, 2, 0, 1), c).relu()
        logits = F.max_pool2d(maps, 2).movedim(1, -1).flatten(1) @ W + b
        expected = F.cross_entropy(logits, torch.tensor(y[rows])) + 0.01 * (W**2).sum()
        optimizer.zero_grad()
        expected.backward()
        optimizer.step()

        if by_hand:
            loss = tg.softmax_cross_entropy(model(X[rows], training=True), y[rows]) + model.penalty()
            loss.backward()
            model.optimizer.step(model.parameters())
        else:
            (loss,) = model.fit(X[rows], y[rows], verbose=0).history["loss"]
        assert_allclose(float(loss), expected.item(), rtol=1e-10)
        for weight, reference in zip(model.get_weights(), theirs, strict=True):
            assert_allclose(weight, reference.detach().numpy(), atol=1e-10)


def test_a_step_uses_the_gradients_up():
    w, optimizer = tg.Tensor(1.0, requires_grad=True), nn.SGD(0.25)
    (w * 2).backward()
    optimizer.step([w, w])
    assert (w.item(), w.grad) == (0.5, None)
    with pytest.raises(RuntimeError, match="no gradients"):
        optimizer.step([w])


def test_a_step_outdates_a_retained_graph():
    w = tg.Tensor(1.0, requires_grad=True)
    loss = w * w
    loss.backward(retain_graph=True)
    nn.Adam().step([w])
    with pytest.raises(RuntimeError, match="was changed"):
        loss.backward()


def test_a_gradient_that_is_not_finite_changes_nothing():
    a, b = tg.Tensor(1.0, requires_grad=True), tg.Tensor(1.0, requires_grad=True, dtype="float32")
    a.grad, b.grad = 1, np.inf
    with pytest.raises(FloatingPointError, match="not taken"):
        nn.Adam().step([a, b])
    assert a.item() == b.item() == 1


def test_a_dead_units_averages_never_become_denormal():
    w, optimizer = tg.Tensor([1.0], requires_grad=True, dtype="float32"), nn.Adam()
    for step in range(1200):
        w.grad = [float(step == 0)]
        optimizer.step([w])
        m = optimizer.states()[w].averages[0]
        assert m == 0 or m > np.finfo("float32").tiny


def test_adams_averages_are_the_papers():
    w, adam = tg.Tensor([0.0], requires_grad=True), nn.Adam()
    for _ in range(100):
        adam.apply([w], [np.ones(1)])
    steps, averages = adam.states()[w]
    assert steps == 100
    assert_allclose(averages, [[1 - 0.9**100], [1 - 0.999**100]])
    assert_allclose(w.numpy(), -0.1, rtol=1e-6)


@pytest.mark.parametrize("kind", [nn.SGD, nn.RMSprop, nn.Adam])
def test_the_tuned_step_is_the_plain_one(kind, rng):
    class Plain(kind):  # an update of its own is given each weight by itself
        def update(self, w, g, t, *averages):
            shapes.add(w.shape)
            return super().update(w, g, t, *averages)

    start, shapes = [rng.normal(size=shape) for shape in [(), (3, 2), (4,), (200, 200), (2,)]], set()
    options = {"momentum": 0.5} if kind is nn.SGD else {"epsilon": 0.1}
    runs = [([tg.Tensor(x, True) for x in start], each(0.1, **options)) for each in (kind, Plain)]
    for step in range(8):
        gradients, chosen = [rng.normal(size=x.shape) for x in start], slice(step in (2, 3), None)
        for weights, optimizer in runs:
            optimizer.apply(weights[chosen], gradients[chosen])
            weights[2].data = weights[2].data / 2
        runs = copy.deepcopy(runs) if step == 5 else runs
    assert shapes == {x.shape for x in start}
    (weights, tuned), (references, plain) = runs
    for w, reference in zip(weights, references, strict=True):
        assert_allclose(w.numpy(), reference.numpy(), atol=1e-13)
        assert tuned.states()[w].steps == plain.states()[reference].steps
        assert_allclose(tuned.states()[w].averages, plain.states()[reference].averages, atol=1e-13)


class Adagrad(nn.Optimizer):
    def update(self, w, g, t, total):
        total = total + g**2
        return w - self.learning_rate * g / (np.sqrt(total) + 1e-10), total


def test_an_optimizer_of_your_own_follows_pytorch_through_a_file(rng, tmp_path):
    torch = pytest.importorskip("torch")
    X, y = rng.normal(size=(8, 3)), rng.normal(size=(8, 1))
    model = tg.Sequential([nn.Input((3,)), nn.Dense(1)], dtype="float64")
    model.compile(Adagrad(9), "mse")
    model.optimizer.learning_rate = 0.1
    W, b = theirs = [torch.tensor(w, requires_grad=True) for w in model.get_weights()]
    optimizer = torch.optim.Adagrad(theirs, 0.1)
    for _ in range(3):
        optimizer.zero_grad()
        ((torch.tensor(X) @ W + b - torch.tensor(y)) ** 2).mean().backward()
        optimizer.step()
        model.fit(X, y, verbose=0)
        model.save(tmp_path / "model")
        model = tg.load(tmp_path / "model", [Adagrad])
    assert_allclose(model.get_weights()[0], W.detach().numpy(), atol=1e-12)


@pytest.mark.parametrize(
    ("update", "error", "message"),
    [
        (lambda self, w, g, t, m: w - g, ValueError, "must end with `return w, m`"),
        (lambda self, w, g, t, m: (w - g, None), ValueError, "NoneType"),
        (lambda self, w, g, t: None, ValueError, "must end with `return w`"),
        (lambda self, w, g: w, TypeError, r"update\(self, w, g, t"),
        (lambda self, w, g, t: np.where(w > 1, np.nan, w - g), FloatingPointError, "division by zero"),
        (nn.Optimizer.update, NotImplementedError, "needs a method update"),
    ],
)
def test_a_faulty_update_is_explained_and_changes_nothing(update, error, message):
    a, b = tg.Tensor([1.0], True), tg.Tensor([2.0], True)
    with pytest.raises(error, match=message):
        type("Mine", (nn.Optimizer,), {"update": update})().apply([a, b], [np.ones(1)] * 2)
    assert (a.item(), b.item()) == (1, 2)


@pytest.mark.parametrize("count", [1, 3])
def test_few_weights_and_many_are_treated_alike(count):
    weights = [tg.Tensor(np.ones((2, 3)), True, dtype=dtype) for dtype in ["f4", "f8", "f4"][:count]]
    stale, optimizer = [(w * w).sum() for w in weights], nn.SGD(0.1)
    with pytest.raises(ValueError, match=r"must have the tensor's shape \(2, 3\), not \(3, 2\)"):
        optimizer.apply(weights, [np.ones((3, 2))] * count)
    optimizer.apply(weights, [tg.Tensor(np.ones((2, 3)), True)] * count)
    for w, loss in zip(weights, stale, strict=True):
        assert (w.data == w.dtype.type(1) - w.dtype.type(0.1)).all()
        assert optimizer.states()[w].averages[0].dtype == w.dtype
        with pytest.raises(RuntimeError, match="was changed"):
            loss.backward()


@pytest.mark.parametrize("sizes", [[2], [2, 3, 4], [2, 3, 20_000]])
@pytest.mark.parametrize("parent", [nn.SGD, nn.RMSprop, nn.Adam])
def test_a_subclass_may_use_the_name_update_for_something_else(parent, sizes):
    with pytest.warns(tg.MistakeWarning, match=f"not used in training, which follows {parent.__name__}"):

        class Convenient(parent):
            def update(self, weights):
                self.step(weights)

    def trained(step):
        weights = [tg.Tensor(np.linspace(1, 2, size), True) for size in sizes]
        for _ in range(3):
            sum((w**2).sum() for w in weights).backward()
            step(weights)
        return np.concatenate([w.data for w in weights])

    class WithFormula(Convenient):
        def update(self, w, g, t):
            return w * 0

    assert_allclose(trained(Convenient().update), trained(parent().step), rtol=1e-12)
    assert not trained(WithFormula().step).any()


def test_an_update_may_write_in_place_and_have_settings_with_defaults():
    class InPlace(nn.Optimizer):
        def update(self, w, g, t, scale=2):
            w -= scale / g
            return w

    w = tg.Tensor([1.0], True)
    InPlace().apply([w], [[4]])
    with np.errstate(all="ignore"), pytest.raises(FloatingPointError):
        InPlace().apply([w], [[0]])
    assert w.item() == 0.5
