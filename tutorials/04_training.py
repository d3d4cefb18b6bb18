# %% [markdown]
# # 4. Training: how does a network find its own weights?
#
# Coffee roasts well only at the right heat for the right time. No straight line separates the good
# roasts from the bad, so logistic regression cannot learn this. A small network can.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

tg.set_seed(1)
OUT = Path("output")
OUT.mkdir(exist_ok=True)
X, y = tg.data.make_coffee_roasting(600)
print(f"{len(X)} roasts as (degrees Celsius, minutes), such as {X[0].round(1)}; {y.mean():.0%} are good")

# %% [markdown]
# ## Normalize first
#
# Degrees run into the hundreds and minutes do not, so no one step size would suit both weights.
# Subtract each feature's mean, and divide by its spread.

# %%
normalize = nn.Normalization()
normalize.adapt(X)
X_scaled = normalize(X).numpy()


def network(**options):
    return tg.Sequential(
        [nn.Input((2,)), nn.Dense(3, "sigmoid", **options), nn.Dense(1, "sigmoid", **options)]
    )


def accuracy(model):
    return np.mean((model.predict(X_scaled)[:, 0] >= 0.5) == y)


model = network()
model.summary()

# %% [markdown]
# ## The loop, by hand
#
# The *loss* measures how wrong the predictions are; its mean over the examples is the cost J. For yes
# or no it is the logistic loss that you know, here called the binary cross-entropy. Go forward,
# measure, go backward, step downhill, and repeat.

# %%
loss_function = nn.BinaryCrossentropy()
for step in range(5001):
    J = loss_function(y, model(X_scaled))
    J.backward()
    with tg.no_grad():  # the update is not part of the graph
        for parameter in model.parameters():
            parameter -= 3.0 * parameter.grad
            parameter.grad = None  # or the next gradient would be added to this one
    if step % 1000 == 0:
        print(f"step {step}: J = {J.item():.3f}")
by_hand = accuracy(model)
print(f"Accuracy: {by_hand:.1%}")

# %% [markdown]
# ## The same loop, ready made
#
# `compile` chooses the loss and the *optimizer*, the rule for stepping; SGD is plain gradient
# descent. `fit` runs the loop. It steps after each small *batch* of examples, and one pass through
# all of them is an *epoch*.

# %%
model = network()
model.compile(nn.SGD(1.0), nn.BinaryCrossentropy())
history = model.fit(X_scaled, y, epochs=600, verbose=0)
by_fit = accuracy(model)
print(f"Accuracy: {by_fit:.1%}")
tg.plot(history).savefig(OUT / "04_history.png")

# %% [markdown]
# ## What did each unit learn?
#
# Each hidden unit is a logistic regression, so it draws one line. The output combines the three.

# %%
figure, plots = plt.subplots(1, 4, figsize=(14, 3.4), layout="constrained")
heat, minutes = np.meshgrid(np.linspace(150, 285, 100), np.linspace(11.5, 15.5, 100))
plane = normalize(np.column_stack([heat.ravel(), minutes.ravel()]))
maps = np.hstack([model.layers[0](plane).numpy(), model(plane).numpy()])
for plot, values, title in zip(plots, maps.T, ["unit 1", "unit 2", "unit 3", "output"], strict=True):
    shading = plot.contourf(heat, minutes, values.reshape(heat.shape), np.linspace(0, 1, 11), cmap="Blues")
    plot.scatter(*X[y == 1].T, s=5, color="#cc5500")
    plot.set(title=title, xlabel="°C", ylabel="minutes")
figure.colorbar(shading, label="activation (dots are good roasts)")
figure.savefig(OUT / "04_units.png")

# %% [markdown]
# ## Why not start from zero?
#
# Units that start alike get the same gradient, so they stay alike, and three act as one. The library
# warns of this mistake. We make it on purpose.

# %%
stuck = network(kernel_initializer="zeros")
stuck.compile(nn.SGD(1.0), nn.BinaryCrossentropy())
stuck.fit(X_scaled, y, epochs=200, verbose=0)
W_stuck = stuck.get_weights()[0]
print(f"Each column is one unit:\n{W_stuck}\nAccuracy: {accuracy(stuck):.1%}")

# %% [markdown]
# ## Which loss for which task?
#
# | To predict | Loss |
# | --- | --- |
# | a quantity | `MeanSquaredError` |
# | yes or no | `BinaryCrossentropy` |
# | one class of many (lesson 6) | `SparseCategoricalCrossentropy` |
#
# ## Try it
#
# - Change the seed. Some starts get stuck with only two useful units. Would a fourth unit help?
# - Remove the line `parameter.grad = None`, and read the warning.
