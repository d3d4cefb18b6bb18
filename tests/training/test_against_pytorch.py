"""Training of your own design, step for step beside the same in PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.compat import tf

X = np.random.default_rng(0).uniform(size=(24, 4))
BATCHES = np.split(X, 3) * 2  # two epochs
NOISE = np.random.default_rng(1).normal(size=(8, 2))


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def network(inputs, outputs, activation="tanh"):
    return tg.Sequential([nn.Input((inputs,)), nn.Dense(5, activation), nn.Dense(outputs)], dtype="float64")


def twin(torch, model, activation="tanh"):
    W1, b1, W2, b2 = weights = [torch.tensor(w, requires_grad=True) for w in model.get_weights()]
    return lambda x: getattr(torch, activation)(x @ W1 + b1) @ W2 + b2, weights


def descend(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


def assert_same(model, weights, history, losses):
    assert_allclose(history, np.reshape(losses, (2, 3)).mean(1), rtol=1e-9)
    for found, expected in zip(model.get_weights(), weights, strict=True):
        assert_allclose(found, expected.detach().numpy(), atol=1e-9)


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_gradient_penalty(torch, activation):
    class Smooth(tg.Model):
        def __init__(self):
            self.f = network(4, 1, activation)

        def train_step(self, data):
            x = tg.Tensor(data, requires_grad=True)
            slopes = tg.grad(lambda x: self.f(x).sum())(x)
            loss = self.f(x).mean() + 10 * ((np.linalg.norm(slopes, axis=1) - 1) ** 2).mean()
            loss.backward()
            self.optimizer.step(self.parameters())
            return {"loss": loss}

    model, losses = Smooth(), []
    model.compile(nn.Adam(0.01))
    f, weights = twin(torch, model.f, activation)
    optimizer = torch.optim.Adam(weights, 0.01)
    for batch in BATCHES:
        x = torch.tensor(batch, requires_grad=True)
        (slopes,) = torch.autograd.grad(f(x).sum(), x, create_graph=True)
        losses.append(descend(optimizer, f(x).mean() + 10 * ((slopes.norm(dim=1) - 1) ** 2).mean()))
    assert_same(model, weights, model.fit(X, None, 8, 2, 0, shuffle=False).history["loss"], losses)


def test_a_variational_autoencoder_through_add_loss(torch):
    class Sampling(nn.Layer):
        def call(self, h):
            mean, log_variance = h[:, :2], h[:, 2:]
            self.add_loss(0.5 * (mean**2 + np.exp(log_variance) - 1 - log_variance).sum(1).mean())
            return mean + np.exp(log_variance / 2) * NOISE[np.arange(len(h)) % 8]

    encoder, decoder, losses = network(4, 4), network(2, 4), []
    model = tg.Sequential([encoder, Sampling(dtype="float64"), decoder])
    model.compile(nn.Adam(0.01), nn.BinaryCrossentropy(from_logits=True))
    (encode, first), (decode, second) = twin(torch, encoder), twin(torch, decoder)
    optimizer, normal = torch.optim.Adam(first + second, 0.01), torch.distributions.Normal
    for x in map(torch.tensor, BATCHES):
        mean, log_variance = encode(x).split(2, 1)
        code = normal(mean, (log_variance / 2).exp())
        rebuilt = decode(mean + code.scale * torch.tensor(NOISE))
        divergence = torch.distributions.kl_divergence(code, normal(0, 1)).sum(1).mean()
        losses.append(descend(optimizer, torch.nn.BCEWithLogitsLoss()(rebuilt, x) + divergence))
    assert_same(model, first + second, model.fit(X, X, 8, 2, 0, shuffle=False).history["loss"], losses)


class GAN(tg.Model):
    def __init__(self):
        self.generator, self.critic = network(2, 4), network(4, 1)
        self.critics_optimizer = nn.Adam(0.02, beta_1=0.5)

    def train_step(self, real):
        fake, ones = self.generator(NOISE), np.ones(len(real))
        critic_loss = self.loss(ones, self.critic(real)) + self.loss(0 * ones, self.critic(fake.detach()))
        self.zero_grad()
        critic_loss.backward()
        self.critics_optimizer.step(self.critic.parameters())

        loss = self.loss(ones, self.critic(fake))
        loss.backward()
        self.optimizer.step(self.generator.parameters())
        return {"critic_loss": critic_loss, "loss": loss}


def test_a_gan_through_train_step(torch, tmp_path):
    model, losses, critic_losses = GAN(), [], []
    model.compile(nn.Adam(0.01), nn.BinaryCrossentropy(from_logits=True))
    (generate, first), (judge, second) = twin(torch, model.generator), twin(torch, model.critic)
    optimizers = torch.optim.Adam(first, 0.01), torch.optim.Adam(second, 0.02, (0.5, 0.999))
    softplus = torch.nn.functional.softplus
    for real in map(torch.tensor, BATCHES):
        fake = generate(torch.tensor(NOISE))
        critic_losses.append(
            descend(optimizers[1], (softplus(-judge(real)) + softplus(judge(fake.detach()))).mean())
        )
        losses.append(descend(optimizers[0], softplus(-judge(fake)).mean()))
    history = model.fit(X, batch_size=8, epochs=2, shuffle=False, verbose=0).history
    assert_same(model, first + second, history["loss"], losses)
    model.save(tmp_path / "gan")
    assert_same(tg.load(tmp_path / "gan", [GAN]), first + second, history["critic_loss"], critic_losses)


def test_the_gradient_of_a_dense_layers_slope_reaches_its_kernel():
    dense = nn.Dense(1, kernel_initializer=lambda shape: 3)
    (tg.grad(lambda x: dense(x).sum())(tg.Tensor([[1.0]], True)) ** 2).sum().backward()
    assert dense.kernel.grad == 6

    dense, x = tf.keras.layers.Dense(1, kernel_initializer=lambda shape: 3), tf.constant([[1.0]])
    with tf.GradientTape() as outer:
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = dense(x)
        cost = tape.gradient(y, x) ** 2
    assert outer.gradient(cost, dense.kernel).numpy() == 6


def test_whole_models_to_second_order(rng):
    layers = [
        nn.Conv2D(2, 2, activation="tanh"),
        nn.BatchNormalization(),
        nn.MaxPooling2D(2, 1),
        nn.Dropout(0.2),
    ]
    model = tg.Sequential([nn.Input((4, 4, 1)), *layers, nn.AveragePooling2D(), nn.Flatten(), nn.Dense(2)])

    def slope_by_the_input(model, x):
        return tg.grad(lambda x: model(x, training=True)[0].sum())(x)

    assert tg.gradcheck(slope_by_the_input, model, rng.normal(size=(3, 4, 4, 1))).compared == 20 + 48
    cost = lambda model, x: tg.softmax_cross_entropy(model(x, training=True), [0, 1, 1])  # noqa: E731
    assert tg.gradcheck(cost, model, rng.normal(size=(3, 4, 4, 1)), order=2).compared == 2 * (20 + 48)
