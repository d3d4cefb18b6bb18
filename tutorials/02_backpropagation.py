# %% [markdown]
# # Lesson 2. Backpropagation
#
# **Which way should each weight move?** In lesson 1 we chose the weights by hand. To learn them, we
# need to know, for each one, whether raising it would make the predictions better or worse, and how
# quickly. A network can have millions of weights. *Backpropagation* answers for all of them at
# once, for about the price of two more forward passes.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## A derivative is the answer to a nudge
#
# To *nudge* a number is to change it very slightly. Take the simplest case: one unit with no
# sigmoid, and one example, whose input is $x = -2$ and whose right answer, or *target*, is $y = 2$.
# The *cost* $J$ says how wrong the prediction $wx + b$ is. We use half the squared error. With
# $w = 2$ and $b = 8$,
#
# $$
# J = \tfrac12 (wx + b - y)^2 = \tfrac12 (-4 + 8 - 2)^2 = 2.
# $$
#
# > **Predict.** If $w$ rises from 2 to 2.001, does $J$ rise or fall? Remember that $x$ is negative.


# %%
def cost(w, b, x=-2.0, y=2.0):
    return 0.5 * (w * x + b - y) ** 2


nudge = 0.001
by_nudging = (cost(2 + nudge, 8) - cost(2, 8)) / nudge
print(f"J goes from {cost(2, 8)} to {cost(2 + nudge, 8):.6f}")
print(f"That is a change of {by_nudging:.3f} times the nudge")

# %% [markdown]
# $J$ falls, by about four times the nudge. The smaller the nudge, the closer that ratio comes to
# $-4$, which is the *derivative* of $J$ with respect to $w$. We write it
# $\partial J / \partial w = -4$, and also call it the *gradient* of $w$. It is the slope of the
# cost: negative means that raising $w$ goes downhill.

# %% The cost as a function of w is a parabola, and its slope at w of 2 is minus 4 tags=["hide-input"]
ws, near = np.linspace(1, 4.6, 100), np.array([1.3, 2.6])
figure, plot = plt.subplots(figsize=(5.5, 3.2))
plot.plot(ws, cost(ws, 8), label="the cost J")
plot.plot(near, 2 - 4 * (near - 2), "--", color="C3", label="its slope at w = 2")
plot.plot(2, 2, "o", color="C3")
plot.annotate("1 to the right, 4 down", (2, 2), (2.15, 2.4), color="C3")
plot.set(xlabel="w", ylabel="J")
plot.legend()
figure.savefig(OUT / "02_slope.png")

# %% [markdown]
# ## The chain rule
#
# Nudging needs a whole new run of the model for every weight. To do better, break the formula into
# steps so small that each one's derivative is easy. We call that the step's *local derivative*. The
# steps, with arrows from what each uses, make the *computation graph*.
#
# | Step | Value | Local derivative |
# | --- | --- | --- |
# | $v_1 = w \cdot x$ | $-4$ | $\partial v_1 / \partial w = x = -2$ |
# | $v_2 = v_1 + b$ | $4$ | $\partial v_2 / \partial v_1 = \partial v_2 / \partial b = 1$ |
# | $v_3 = v_2 - y$ | $2$ | $\partial v_3 / \partial v_2 = 1$ |
# | $v_4 = v_3^2$ | $4$ | $\partial v_4 / \partial v_3 = 2 v_3 = 4$ |
# | $J = 0.5 \cdot v_4$ | $2$ | $\partial J / \partial v_4 = 0.5$ |
#
# You can check any row with a nudge. For the square, $2.001^2 \approx 4.004$, a change of 4 times
# the nudge.
#
# Now follow a nudge of $w$ down the last column. $v_1$ moves by $-2$ times the nudge. $v_2$ and
# $v_3$ pass that on unchanged, $v_4$ moves 4 times as far as $v_3$, and $J$ half as far as $v_4$.
# The factors multiply, like the ratios of a row of gears. This is the *chain rule*:
#
# $$
# \begin{aligned}
# \frac{\partial J}{\partial w}
# &= \frac{\partial J}{\partial v_4} \cdot \frac{\partial v_4}{\partial v_3}
# \cdot \frac{\partial v_3}{\partial v_2} \cdot \frac{\partial v_2}{\partial v_1}
# \cdot \frac{\partial v_1}{\partial w} \\
# &= 0.5 \cdot 4 \cdot 1 \cdot 1 \cdot (-2) = -4.
# \end{aligned}
# $$
#
# Here is the trick. The chain for $b$ begins with the same three factors, whose product is
# $\partial J / \partial v_2 = 2$. If we start at $J$ and multiply our way **backwards**, we reach
# $v_2$ once, and both weights share that work. At every step there is one thing to do:
#
# $$
# \text{gradient of an input} = \text{gradient of the result} \times \text{local derivative}.
# $$
#
# That is backpropagation. Tensors record the graph as you compute with them. `requires_grad=True`
# marks those whose gradient you want, `backward()` walks the graph from the end, and each answer is
# left in `.grad`.
#
# > **Predict.** We know $\partial J / \partial v_2$. What is $\partial J / \partial b$? And if we
# > asked for $\partial J / \partial x$, what would that be?

# %%
w = tg.Tensor(2.0, requires_grad=True)
b = tg.Tensor(8.0, requires_grad=True)
x, y = tg.Tensor(-2.0), tg.Tensor(2.0)
J = cost(w, b, x, y)  # the same function as before
J.backward()
print(f"dJ/dw = {w.grad}, dJ/db = {b.grad}")

# %% [markdown]
# $x$ would get $2 \cdot w = 4$, but it is data, which we cannot change, so we did not ask.
#
# In the picture, each value has a box, or *card*. Step through it with **Next**, and say each
# number before it appears, or press **Quiz me** to type it. The values fill in from left to right.
# Then the gradients, in purple, flow back from right to left, starting from
# $\partial J / \partial J = 1$.

# %% The cost's graph, forward and then backward, a step at a time
tg.draw(J).save(OUT / "02_cost.svg").save(OUT / "02_cost.html").step_through()

# %% [markdown]
# ## A value that is used more than once
#
# In $f = u \cdot u + u \cdot k$, a nudge of $u$ reaches $f$ along three paths: through each side of
# $u \cdot u$, and through $u \cdot k$. Small effects add, so the gradient is the **sum** over the
# paths. With $u = 3$ and $k = -2$, that is $3 + 3 - 2 = 4$. `tg.explain` writes the working out,
# and checks it with a nudge.

# %%
u, k = tg.Tensor(3.0, requires_grad=True), tg.Tensor(-2.0)
f = u * u + u * k
f.backward()
print(tg.explain(f, u))

# %% Three arrows lead back to u, and its gradient is their sum
tg.draw(f).save(OUT / "02_branches.svg")

# %% [markdown]
# Notice the sum on $u$'s card. *Multiply along a path, and add across paths*: there is no third
# rule.
#
# ## Two layers
#
# Nothing changes when the graph gets deeper. Here are two layers of one unit each, so for once we
# let the lowered number mean the layer. In place of the sigmoid they use the *ReLU*,
# $\operatorname{relu}(z) = \max(z, 0)$, whose derivative is 1 where $z$ is positive and 0 where it
# is negative. With $x = 1$, $y = 5$, $w_1 = 2$, $b_1 = 0$, $w_2 = 3$ and $b_2 = 1$:
#
# $$
# \begin{aligned}
# a_1 &= \operatorname{relu}(w_1 x + b_1) = 2 \\
# a_2 &= \operatorname{relu}(w_2 a_1 + b_2) = 7 \\
# J &= \tfrac12 (a_2 - y)^2 = 2.
# \end{aligned}
# $$
#
# Going back, $a_2$ gets the gradient $0.5 \cdot 2(a_2 - y) = 2$, just as $v_3$ did, and its ReLU
# passes that on unchanged. So $b_2$ gets $2 \cdot 1 = 2$, $w_2$ gets $2 \cdot a_1 = 4$, and $a_1$
# gets $2 \cdot w_2 = 6$.
#
# > **Predict.** Finish the job. What do $w_1$ and $b_1$ get?

# %%
w1, b1, w2, b2 = (tg.Tensor(start, requires_grad=True) for start in (2, 0, 3, 1))
a1 = tg.relu(w1 * 1 + b1)  # x is 1
a2 = tg.relu(w2 * a1 + b2)
J2 = (0.5 * (a2 - 5) ** 2).named("J")  # its name in the picture
J2.backward()
print(f"J = {J2.item()}")  # item() gives a tensor's one number
print(f"w1 gets {w1.grad}, b1 {b1.grad}, w2 {w2.grad} and b2 {b2.grad}")

# %% Two layers, forward and backward, a step at a time
tg.draw(J2).save(OUT / "02_two_layers.html").step_through()

# %% [markdown]
# ## Why it matters
#
# Nudging runs the model once, and then once more for each parameter. Backpropagation runs it once,
# and goes back once, however many there are. Here a tensor holds a thousand parameters, and NumPy's
# own functions work on it.

# %%
runs = 0


def big_cost(weights):
    global runs
    runs += 1
    return np.sum(np.sin(weights) ** 2)


start = np.linspace(-1, 1, 1000)
before = big_cost(start)
nudges = 1e-6 * np.eye(1000)  # row i nudges parameter i alone
nudged = np.array([(big_cost(start + row) - before) / 1e-6 for row in nudges])
nudging_runs, runs = runs, 0

weights = tg.Tensor(start, requires_grad=True)
big_cost(weights).backward()
difference = np.abs(weights.grad - nudged).max()
print(f"Nudging took {nudging_runs} runs, and backpropagation {runs}.")
print(f"Their gradients differ by at most {difference:.6f}.")

# %% [markdown]
# ## Read the engine
#
# Software that finds derivatives in this way is called an *autograd engine*, and you now know the
# whole idea of ours. To see it in code, open these files in the folder `tinygrad_edu/autograd/`,
# which `print(tg.autograd)` will help you to find. Look only for what we name here, and skip the
# rest, which is checks and special cases.
#
# 1. `graph.py`: a *node* is one card of the picture, and points at the nodes that it came from.
# 2. `backward.py`: one loop takes the nodes newest first. Its `so_far + share` is the sum over
#    paths.
# 3. `ops/arithmetic.py`: each kind of step, or *op*, with a rule right under it. Each rule is `g`,
#    the gradient of the result, times the local derivative.
# 4. `tensor.py`: `record` makes a node, and `backward` hands out the gradients.
#
# ## In TensorFlow
#
# TensorFlow records only inside a `with` block, on what it calls a tape.
#
# ```python
# import tensorflow as tf
#
# w = tf.Variable(2.0)                  # w = tg.Tensor(2.0, requires_grad=True)
# with tf.GradientTape() as tape:       # (we always record)
#     J = 0.5 * (w * -2.0 + 8 - 2) ** 2
# dJ_dw = tape.gradient(J, w)           # J.backward(), and then w.grad
# ```
#
# ## Exercises
#
# Begin [the engine track](../docs/exercises.md), in which you build all this yourself.
# `e01_nudging` and `e02_by_hand` repeat this lesson. `e03_node`, `e04_order`, `e05_rules`,
# `e06_broadcasting` and `e07_backward` make an autograd of your own, in about a hundred lines.
#
# ## Questions
#
# **1.** In the first example, move each parameter against its gradient, by 0.1 times that gradient.
# What is the new cost?
#
# <details><summary>Answer</summary>
#
# $w = 2 - 0.1 \cdot (-4) = 2.4$ and $b = 8 - 0.1 \cdot 2 = 7.8$, so
# $J = \tfrac12 (-4.8 + 7.8 - 2)^2 = 0.5$, down from 2. That was one step of *gradient descent*.
#
# </details>
#
# **2.** In the two layers, start $b_1$ at $-3$. Which gradients become 0, and why?
#
# <details><summary>Answer</summary>
#
# The first weighted sum is now $-1$, so $a_1 = 0$ and its ReLU has derivative 0. Nothing gets past
# it, so $w_1$ and $b_1$ get 0. So does $w_2$, whose local derivative is $a_1$. Only $b_2$ has a
# gradient, of $-4$.
#
# </details>
#
# **3.** What is the gradient of $x$ in $f = x + x$? What would an engine say that overwrote
# gradients instead of adding them?
#
# <details><summary>Answer</summary>
#
# There are two paths, each with derivative 1, so it is 2. The faulty engine would say 1.
#
# </details>
