# %% [markdown]
# # Lesson 7. Adam
#
# **Can the learning rate choose itself?** Gradient descent has one learning rate for all its
# parameters, and you must guess it. Too small, and training crawls. Too large, and it bounces
# about. Worse, the same rate can be too small for one parameter and too large for another. *Adam*
# gives each parameter a step size of its own, and is the optimizer that most people reach for
# first.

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
# ## A long, narrow valley
#
# To see the trouble, forget networks for a moment, and take a cost with only two parameters:
#
# $$
# J = 0.05\,w_1^2 + 5\,w_2^2, \qquad
# \frac{\partial J}{\partial w_1} = 0.1\,w_1, \qquad
# \frac{\partial J}{\partial w_2} = 10\,w_2 .
# $$
#
# Its lowest point is at $(0, 0)$. It slopes gently along $w_1$, and steeply along $w_2$. We start
# at $(-9,\ 1.5)$, where the gradients are $-0.9$ and $15$.
#
# With a learning rate of $0.02$, the first step moves $w_1$ by only $0.018$, out of the 9 that it
# has to travel. So try $0.2$. Now $w_1$ moves by $0.18$, which is better, but $w_2$ becomes
# $1.5 - 0.2 \cdot 15 = -1.5$.
#
# > **Predict.** Where is $w_2$ after the second step at the rate $0.2$? And after the fortieth?


# %%
def cost(w1, w2):
    return 0.05 * w1**2 + 5 * w2**2


def descend(optimizer, steps=40):
    w = tg.Tensor([-9.0, 1.5], requires_grad=True)
    path = [w.numpy()]
    for _ in range(steps):
        cost(w[0], w[1]).backward()
        optimizer.step([w])  # moves w, and clears its gradient
        path.append(w.numpy())
    return np.array(path)


paths = {
    "gradient descent, rate 0.02": descend(nn.SGD(0.02)),
    "gradient descent, rate 0.2": descend(nn.SGD(0.2)),
    "Adam, rate 0.3": descend(nn.Adam(0.3)),
}
for name, path in paths.items():
    print(f"{name}: ends at {path[-1].round(2)}, where J = {cost(*path[-1]):.3f}")

# %% Three paths down a valley: one crawls, one zigzags, and Adam's reaches the bottom tags=["hide-input"]
figure, plots = plt.subplots(3, 1, figsize=(6.5, 6.5), sharex=True)
grid = np.meshgrid(np.linspace(-10, 3, 200), np.linspace(-2, 2, 200))
for plot, (name, path) in zip(plots, paths.items(), strict=True):
    plot.contour(*grid, cost(*grid), np.geomspace(0.03, 20, 10), colors="#c5d0db")
    plot.plot(*path.T, ".-", color="C1")
    plot.plot(0, 0, "k*", markersize=10)
    plot.set(title=name, ylabel="w₂")
plots[-1].set_xlabel("w₁")
figure.savefig(OUT / "07_paths.png")

# %% [markdown]
# This is a *contour plot*, like a hiker's map: each grey line joins points of equal cost, and the
# star is the bottom. The small rate reaches the valley's floor and then crawls along it. The large
# one jumps from wall to wall for ever. Any rate that is small enough for $w_2$ leaves $w_1$ far
# from the bottom.
#
# The paths themselves say what to do. Where a parameter keeps moving the same way, it could take
# longer steps. Where it keeps turning back, it should take shorter ones.
#
# ## Adam's two averages
#
# Adam, short for *adaptive moment estimation* (a moment is a kind of average), keeps two numbers
# for every parameter. Both start at 0. At each step, with $g$ the parameter's gradient,
#
# $$
# \begin{aligned}
# m &\leftarrow 0.9\,m + 0.1\,g \\
# v &\leftarrow 0.999\,v + 0.001\,g^2 .
# \end{aligned}
# $$
#
# Each is a *moving average*: mostly its old value, with a little of the new mixed in. $m$ remembers
# which way the gradient has been pointing over the last ten steps or so, and gradients of opposite
# sign cancel in it. (This $m$ is not the number of examples.) $v$ remembers how large the gradient
# has been, whichever way it pointed.
#
# Because they start at 0, both are too small at first. A steady gradient $g$ gives $m = 0.1\,g$,
# then $0.19\,g$, and after $t$ steps $(1 - 0.9^t)\,g$. So we divide by that factor. This is called
# *bias correction*, though it has nothing to do with a unit's bias $b$.
#
# $$
# \hat m = \frac{m}{1 - 0.9^t}, \qquad \hat v = \frac{v}{1 - 0.999^t}.
# $$
#
# Then comes the step, where $\alpha$ is the learning rate, and the tiny $\epsilon = 10^{-7}$ only
# keeps us from dividing by zero:
#
# $$
# w \leftarrow w - \alpha \, \frac{\hat m}{\sqrt{\hat v} + \epsilon}.
# $$
#
# Work the first step for $w_2$, with $g = 15$. We get $m = 1.5$ and $v = 0.225$. Corrected, they
# are $\hat m = 1.5 / 0.1 = 15$ and $\hat v = 0.225 / 0.001 = 225$. So the step is
# $0.3 \cdot 15 / \sqrt{225} = 0.3$.
#
# > **Predict.** The gradient of $w_1$ is $-0.9$, some seventeen times smaller. How long is its
# > first step?

# %%
w, m, v = np.array([-9.0, 1.5]), 0, 0
for t in range(1, 41):
    g = np.array([0.1, 10]) * w
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g**2
    m_hat, v_hat = m / (1 - 0.9**t), v / (1 - 0.999**t)
    w = w - 0.3 * m_hat / (np.sqrt(v_hat) + 1e-7)
    if t in (1, 2, 40):
        print(f"after step {t}: w = {w.round(2)}")

# %% [markdown]
# Just as long. Look at the fraction again: it is the gradient's average divided by its typical
# size, so the size cancels. A steady gradient, however faint, makes it $\pm 1$, and the parameter
# moves by the full $\alpha$. A gradient that keeps changing its sign makes it nearly 0.
#
# Those few lines are the whole of Adam: they end where `nn.Adam` did. Here is the length of every
# step that the three runs took.

# %% The length of each step, for the gentle and the steep parameter tags=["hide-input"]
figure, plots = plt.subplots(1, 3, figsize=(8.5, 3), sharey=True)
for plot, (name, path) in zip(plots, paths.items(), strict=True):
    plot.semilogy(np.abs(np.diff(path, axis=0)), label=["w₁, gentle", "w₂, steep"])
    plot.set(title=name, xlabel="step", ylim=(1e-3, 5))
plots[0].set_ylabel("length of the step")
plots[0].legend()
figure.savefig(OUT / "07_steps.png")

# %% [markdown]
# Under gradient descent, the parameter with the furthest to go, in blue, starts with the shortest
# steps. Under Adam its steps stay long, while the steep one's, in orange, die down as it swings
# back and forth. Each dip is where it turns round.
#
# ## On a real network
#
# So does the rate choose itself? Only in part: you still pick $\alpha$. But it now has a plain
# meaning, the furthest that a weight will usually move in one step, and Adam forgives a poor choice
# more often. We train a small digits network eight times from the same start, with four rates for
# each optimizer.

# %%
X, y = tg.data.load_digits()
loss = nn.SparseCategoricalCrossentropy(from_logits=True)
rates, losses = [0.001, 0.01, 0.1, 1.0], {}
for optimizer in nn.SGD, nn.Adam:
    for rate in rates:
        tg.set_seed(0)
        model = tg.Sequential([nn.Dense(25, "relu"), nn.Dense(10)])
        model.compile(optimizer(rate), loss)
        history = model.fit(X / 16, y, epochs=10, verbose=0)
        name = f"{optimizer.__name__} at {rate}"
        losses[name] = history.history["loss"][-1]  # the last epoch's
        print(f"{name:13}  loss {losses[name]:.3f}")

# %% [markdown]
# Recall that guessing scores 2.30. Here SGD does well from 0.1 to 1, and Adam over a wider range,
# from 0.001 to 0.1. Outside its range, either one fails, and the library warns you when training
# has achieved nothing. Start with Adam at its default of 0.001, and then try a few rates on either
# side, each about three times the last.
#
# ## In TensorFlow
#
# ```python
# import tensorflow as tf
#
# tf.keras.optimizers.Adam(learning_rate=0.001)   # nn.Adam(learning_rate=0.001)
# tf.keras.optimizers.SGD(0.01, momentum=0.9)     # nn.SGD(0.01, momentum=0.9)
# ```
#
# Both libraries call the 0.9 and the 0.999 in Adam's averages `beta_1` and `beta_2`. *Momentum* is
# gradient descent with a memory like $m$, but with no $v$.
#
# ## Exercises
#
# In [`e16_adam`](../docs/exercises.md) you write Adam, and your own framework reads digits with it.
# Its recipe includes a penalty from `e15_regularization`, so you may prefer to do both after lesson
# 10.
#
# ## Questions
#
# **1.** What does gradient descent do in our valley at the rate 0.21?
#
# <details><summary>Answer</summary>
#
# Each step multiplies $w_2$ by $1 - 0.21 \cdot 10 = -1.1$. It lands higher up the opposite wall
# every time, and the cost grows without limit. We say that it *diverges*.
#
# </details>
#
# **2.** Multiply the cost by 1,000. How does the path of gradient descent change? And Adam's?
#
# <details><summary>Answer</summary>
#
# Every gradient is 1,000 times as large, so gradient descent acts as if its rate were 1,000 times
# as large, and diverges. Adam's $\hat m$ and $\sqrt{\hat v}$ both grow 1,000 times, so its path
# stays the same.
#
# </details>
#
# **3.** Without bias correction, how long would Adam's first step be?
#
# <details><summary>Answer</summary>
#
# $\alpha \cdot 0.1\,g / \sqrt{0.001\,g^2}$, which is $3.16\,\alpha$. Both averages start too small,
# but $v$ is further off, so the first steps would be too long.
#
# </details>
