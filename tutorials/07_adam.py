# %% [markdown]
# # 7. Adam: can the learning rate choose itself?
#
# Gradient descent has one learning rate for every parameter. In a long, narrow valley, no single rate
# is right: the steep direction needs a small one, and the gentle direction a large one.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)


def cost(w1, w2):
    return 0.05 * w1**2 + 5 * w2**2


def descend(optimizer, steps=40):
    w = tg.Tensor([-9.0, 1.5], requires_grad=True)
    path = [w.numpy()]
    for _ in range(steps):
        cost(w[0], w[1]).backward()
        optimizer.step([w])  # updates w, and clears its gradient
        path.append(w.numpy())
    return np.array(path)


paths = {
    "gradient descent, rate 0.02": descend(nn.SGD(0.02)),
    "gradient descent, rate 0.2": descend(nn.SGD(0.2)),
    "Adam, rate 0.3": descend(nn.Adam(0.3)),
}
final_costs = {name: cost(*path[-1]) for name, path in paths.items()}
for name, J in final_costs.items():
    print(f"{name}: J = {J:.3f} after 40 steps")

# %%
figure, plots = plt.subplots(3, 1, figsize=(7, 7), layout="constrained", sharex=True)
grid = np.meshgrid(np.linspace(-10, 3, 200), np.linspace(-2, 2, 200))
for plot, (name, path) in zip(plots, paths.items(), strict=True):
    plot.contour(*grid, cost(*grid), np.geomspace(0.03, 20, 10), colors="#c5d0db")
    plot.plot(*path.T, ".-", color="#cc5500")
    plot.plot(0, 0, "k*")
    plot.set(title=name, ylabel="w₂")
plots[-1].set_xlabel("w₁")
figure.savefig(OUT / "07_paths.png")

# %% [markdown]
# ## A step size for each parameter
#
# Adam keeps two moving averages for each parameter: of its gradient, and of that gradient's square.
# It steps by the first over the root of the second. So a gradient that keeps its sign gives a full
# step however small it is, and one that keeps flipping gives a short one.

# %%
figure, plots = plt.subplots(1, 3, figsize=(11, 3), layout="constrained", sharey=True)
first_steps = {}
for plot, (name, path) in zip(plots, paths.items(), strict=True):
    steps = np.abs(np.diff(path, axis=0))
    first_steps[name] = steps[0]
    plot.semilogy(steps, label=["w₁, gentle", "w₂, steep"])
    plot.set(title=name, xlabel="step")
    print(f"{name}: the first step moves w1 by {steps[0, 0]:.3f} and w2 by {steps[0, 1]:.3f}")
plots[0].set_ylabel("size of the step")
plots[0].legend()
figure.savefig(OUT / "07_steps.png")

# %% [markdown]
# ## On a real network
#
# Adam still has a rate, but it forgives a poor choice. That is why it is `compile`'s default.

# %%
X, y = tg.data.load_digits()
rates, losses = [0.001, 0.01, 0.1], {}
for kind in nn.SGD, nn.Adam:
    for rate in rates:
        tg.set_seed(0)
        model = tg.Sequential([nn.Dense(25, "relu"), nn.Dense(10)])
        model.compile(kind(rate), nn.SparseCategoricalCrossentropy(from_logits=True))
        losses[kind.__name__, rate] = model.fit(X / 16, y, epochs=10, verbose=0).history["loss"][-1]
        print(f"{kind.__name__:4} at {rate:<5}: loss {losses[kind.__name__, rate]:.3f} after 10 epochs")

# %% [markdown]
# ## Try it
#
# - Raise gradient descent's rate in the valley to 0.21.
# - Try `nn.SGD(0.1, momentum=0.8)`, which keeps only the first of Adam's two averages.
