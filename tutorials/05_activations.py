# %% [markdown]
# # 5. Activations: why bend at all, and which bend?
#
# A layer computes z = X @ W + b, and then applies its activation g to get a = g(z).

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## The three common ones, and their slopes
#
# For the **output** layer, choose by what y can be: a sigmoid for yes or no, linear (no activation)
# for any quantity, and ReLU for one that is never negative.

# %%
figure, plots = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
for plot, name in zip(plots, ["linear", "sigmoid", "relu"], strict=True):
    z = tg.Tensor(np.linspace(-4, 4, 401), requires_grad=True)
    a = nn.Activation(name)(z)
    a.sum().backward()
    plot.plot(z.numpy(), a.numpy(), label="g(z)")
    plot.plot(z.numpy(), z.grad, "--", label="slope")
    plot.set(title=name, xlabel="z")
    plot.legend()
    print(f"{name}: from {a.numpy().min():.2f} to {a.numpy().max():.2f}, steepest slope {z.grad.max():.2f}")
figure.savefig(OUT / "05_activations.png")

# %% [markdown]
# ## Without a bend, layers collapse
#
# A linear function of a linear function is linear. Fit a wave with each kind of **hidden** layer. The
# library warns about the first, which we build on purpose.

# %%
x = np.linspace(-3, 3, 200).reshape(-1, 1)
y = np.sin(2 * x)
figure, plot = plt.subplots(figsize=(6, 3.5), layout="constrained")
plot.plot(x, y, ":", color="black", label="the data")
models, errors = {}, {}
for name in "linear", "relu":
    model = models[name] = tg.Sequential([nn.Dense(40, name), nn.Dense(40, name), nn.Dense(1)])
    model.compile(nn.SGD(0.02), nn.MeanSquaredError())
    model.fit(x, y, epochs=500, verbose=0)
    errors[name] = model.evaluate(x, y)
    plot.plot(x, model.predict(x), label=name)
    print(f"{name} hidden layers: squared error {errors[name]:.3f}")
plot.legend()
figure.savefig(OUT / "05_collapse.png")

# %% [markdown]
# Multiply the linear network's matrices out, and one weight and one bias are left.

# %%
W1, b1, W2, b2, W3, b3 = models["linear"].get_weights()
w, b = W1 @ W2 @ W3, (b1 @ W2 + b2) @ W3 + b3
collapse_error = np.abs(x @ w + b - models["linear"].predict(x)).max()
print(
    f"{models['linear'].count_params():,} parameters act as {w.item():.3f} * x + {b.item():.3f}, "
    f"to within {collapse_error:.0e}"
)

# %% [markdown]
# ## Why ReLU in hidden layers
#
# On its way back, the gradient is multiplied by the slope at every layer. The sigmoid's is small
# everywhere, so the gradient *vanishes*, and the early layers hardly learn.

# %%
X = np.random.default_rng(0).normal(size=(100, 30))
figure, plot = plt.subplots(figsize=(6, 3.5), layout="constrained")
surviving = {}
for name in "sigmoid", "relu":
    deep = tg.Sequential([nn.Dense(30, name) for _ in range(10)])
    nn.MeanSquaredError()(np.ones((100, 30)), deep(X)).backward()
    sizes = [np.abs(layer.kernel.grad).mean() for layer in deep.layers]
    surviving[name] = sizes[0] / sizes[-1]
    plot.semilogy(range(1, 11), sizes, "o-", label=name)
    print(f"{name}: the first layer's gradient is {surviving[name]:.1e} times the last layer's")
plot.set(xlabel="layer", ylabel="mean size of the gradient")
plot.legend()
figure.savefig(OUT / "05_vanishing.png")

# %% [markdown]
# ## Try it
#
# - Fit the wave with 3 ReLU units in one hidden layer. Count the corners in the curve.
# - Add `"tanh"` to the last experiment.
