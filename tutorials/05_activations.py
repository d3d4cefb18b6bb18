# %% [markdown]
# # Lesson 5. Activations
#
# **Why bend at all, and which bend?** A layer first computes its weighted sums, $z = xW + b$, and
# then passes each through an *activation function* to get $a = g(z)$. (In this lesson $g$ is that
# function, and not a gradient.) So far we have mostly used the sigmoid, whose graph is not a
# straight line: it *bends*. It is not the only choice, and in a network of many layers it is a poor
# one.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Three common choices
#
# | Name | $g(z)$ | Its slope $g'(z)$ |
# | --- | --- | --- |
# | Linear, or "no activation" | $z$ | $1$ |
# | Sigmoid | $1 / (1 + e^{-z})$ | $g(z)\,(1 - g(z))$ |
# | ReLU, the rectified linear unit | $\max(z, 0)$ | $1$ if $z > 0$, else $0$ |
#
# The slope matters as much as the function, because backpropagation multiplies by it. At $z = 0$
# the sigmoid gives $0.5$, so its slope is $0.5 \cdot 0.5 = 0.25$. At $z = 4$ it gives $0.982$, and
# its slope is only $0.982 \cdot 0.018 = 0.018$. We can have the engine find the slopes for us:

# %% The linear, sigmoid and ReLU functions, each with its slope
figure, plots = plt.subplots(1, 3, figsize=(8, 2.8))
for plot, name in zip(plots, ["linear", "sigmoid", "relu"], strict=True):
    z = tg.Tensor(np.linspace(-5, 5, 401), requires_grad=True)
    a = nn.Activation(name)(z)
    # backward() starts from one number, so we sum. Each z affects only its own a,
    # so z.grad then holds the slope at each point.
    a.sum().backward()
    plot.plot(z.numpy(), a.numpy(), label="g(z)")
    plot.plot(z.numpy(), z.grad, "--", color="C3", label="slope")
    plot.set(title=name, xlabel="z")
plots[0].legend()
figure.savefig(OUT / "05_activations.png")

# %% [markdown]
# Notice that the sigmoid is flat at both ends, and never steep. The ReLU is flat on one side only.
#
# ## For the output, look at the target
#
# The last layer must be able to give every answer that might be right, and preferably no others.
#
# | The target $y$ is | For example | Use |
# | --- | --- | --- |
# | Yes or no | Is this roast good? | Sigmoid, from 0 to 1 |
# | Any quantity | Tomorrow's change in a price | Linear |
# | A quantity that is never negative | The price of a house | ReLU, or linear |
#
# Predicting a class, as in the first row, is called *classification*. Predicting a quantity is
# *regression*.
#
# ## Why not leave the hidden layers linear?
#
# Let us fit a wave with two hidden layers of 40 units, once linear and once with ReLUs. (With no
# `nn.Input`, a model takes its size from the first data that it sees.) The library warns about the
# first, which we build on purpose.
#
# > **Predict.** The linear network has 1,761 parameters. What is the best curve that it can draw
# > through a wave?

# %% Linear hidden layers give a straight line, and ReLU layers follow the wave
x = np.linspace(-3, 3, 200).reshape(-1, 1)
y = np.sin(2 * x)
plt.figure()
plt.plot(x, y, ":", color="black", label="the data")

models, errors = {}, {}
for name in "linear", "relu":
    model = tg.Sequential([nn.Dense(40, name), nn.Dense(40, name), nn.Dense(1)])
    model.compile(nn.SGD(0.02), nn.MeanSquaredError())
    model.fit(x, y, epochs=1500, verbose=0)
    models[name], errors[name] = model, model.evaluate(x, y)  # evaluate gives the cost
    print(f"{name} hidden layers: mean squared error {errors[name]:.3f}")
    plt.plot(x, model.predict(x), label=name)
plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.savefig(OUT / "05_collapse.png")

# %% [markdown]
# The ReLU network follows the wave with short straight pieces. The linear one can only draw a line.
# To see why, try two layers of one unit. If the first computes $a = 2x + 1$ and the second
# $3a - 4$, then together they compute $3(2x + 1) - 4 = 6x - 1$, which is a straight line again.
# Matrices *collapse* into one in the same way:
#
# $$
# \big(x W^{(1)} + b^{(1)}\big) W^{(2)} + b^{(2)}
# = x \underbrace{W^{(1)} W^{(2)}}_{W} + \underbrace{b^{(1)} W^{(2)} + b^{(2)}}_{b}.
# $$
#
# Let us multiply the linear network's three matrices out. One weight and one bias are left, and
# they give the same predictions.

# %%
W1, b1, W2, b2, W3, b3 = models["linear"].get_weights()
w, b = W1 @ W2 @ W3, (b1 @ W2 + b2) @ W3 + b3
collapse_error = np.abs(x @ w + b - models["linear"].predict(x)).max()
print(f"The whole network is y = {w.item():.3f} x + {b.item():.3f}")
print(f"Largest difference from its predictions: {collapse_error:.6f}")

# %% [markdown]
# ## How can one corner be enough?
#
# A ReLU unit gives 0 until its weighted sum passes zero, and then adds a slope. So each unit puts
# one corner in the curve: its bias and weight say where, and the next layer's weight says how
# sharp. Three units make a tent:
#
# $$
# \operatorname{relu}(x) - 2 \operatorname{relu}(x - 1) + \operatorname{relu}(x - 2).
# $$
#
# At $x = 1$ this is $1 - 0 + 0 = 1$. At $x = 2$ it is $2 - 2 + 0 = 0$, and at $x = 3$ it is
# $3 - 4 + 1 = 0$.

# %% Three ReLUs, and the tent that is their sum tags=["hide-input"]
xs = np.linspace(-1, 3, 201)
pieces = {
    "relu(x)": tg.relu(xs),
    "−2 relu(x − 1)": -2 * tg.relu(xs - 1),
    "relu(x − 2)": tg.relu(xs - 2),
}
tent = sum(pieces.values())
figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3), sharey=True)
for name, piece in pieces.items():
    left.plot(xs, piece, label=name)
left.set(title="three units", xlabel="x", ylim=(-2.2, 2.2))
left.legend(loc="lower left")
right.plot(xs, tent, color="black", linewidth=2)
right.set(title="their sum", xlabel="x")
figure.savefig(OUT / "05_tent.png")

# %% [markdown]
# With enough tents, of the right heights and in the right places, you can follow any smooth curve
# as closely as you like.
#
# ## Why ReLU, and not the sigmoid, in hidden layers
#
# On its way back, the gradient is multiplied by the activation's slope at every layer, as well as
# by the weights. The sigmoid's slope is at most $0.25$. After nine layers, those slopes alone have
# multiplied it by at most
#
# $$
# 0.25^9 \approx 0.000004.
# $$
#
# A ReLU that is switched on has a slope of exactly 1, and takes nothing away. Here are two
# untrained networks, ten layers deep. We make one backward pass through each, on random inputs, and
# measure the gradient that reaches each layer's weights.
#
# > **Predict.** In each network, how will the first layer's gradient compare with the last layer's?

# %% The gradient shrinks at every sigmoid layer, and keeps its size through ReLU layers
X, targets = np.random.default_rng(0).normal(size=(100, 30)), np.ones((100, 30))
plt.figure()
surviving = {}
for name in "sigmoid", "relu":
    deep = tg.Sequential([nn.Dense(30, name) for _ in range(10)])
    J = nn.MeanSquaredError()(targets, deep(X))
    J.backward()
    sizes = [np.abs(layer.kernel.grad).mean() for layer in deep.layers]
    surviving[name] = sizes[0] / sizes[-1]
    print(f"{name}: the first layer gets {surviving[name]:.7f} times the last one's")
    plt.semilogy(range(1, 11), sizes, "o-", label=name)
plt.gca().set(xlabel="layer", ylabel="mean size of the weights' gradient")
plt.legend()
plt.savefig(OUT / "05_vanishing.png")

# %% [markdown]
# Read it from the right, as the gradient travels, and notice that the vertical axis counts in
# powers of ten. The sigmoid network's early layers get almost nothing, so they hardly learn. This
# is the problem of *vanishing gradients*. With ReLUs, every layer gets about the same. The ReLU
# also costs less to compute, so the rule is simple: **use ReLU in hidden layers, and choose the
# output's activation by the target.**
#
# ## In TensorFlow
#
# ```python
# from tensorflow.keras.layers import Dense
#
# Dense(25, activation="relu")     # nn.Dense(25, "relu")
# Dense(1, activation="sigmoid")   # nn.Dense(1, "sigmoid")
# Dense(1, activation="linear")    # nn.Dense(1)
# ```
#
# ## Exercises
#
# In [`e11_activations`](../docs/exercises.md) you write the ReLU and the sigmoid, with their rules.
#
# ## Questions
#
# **1.** A network has linear hidden layers and a sigmoid output. Which simpler model is it the same
# as?
#
# <details><summary>Answer</summary>
#
# Logistic regression. The hidden layers and the output's weighted sum collapse into one $xW + b$,
# and the sigmoid is applied to that.
#
# </details>
#
# **2.** You predict temperatures from $-20$ to $40$ °C, and end the network with a sigmoid. What
# happens?
#
# <details><summary>Answer</summary>
#
# Every prediction lies between 0 and 1, however long you train. A ReLU would be wrong too, as it
# can never go below 0. Use a linear output.
#
# </details>
#
# **3.** A ReLU unit's weighted sum is negative for every training example. What gradient do its
# weights get?
#
# <details><summary>Answer</summary>
#
# Zero, since its slope is 0 for every example. It can no longer learn, and is called *dead*. A few
# dead units do no harm. [Lesson 17](17_when_it_will_not_learn.py) shows a network with too many.
#
# </details>
