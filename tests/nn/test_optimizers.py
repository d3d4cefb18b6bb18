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
