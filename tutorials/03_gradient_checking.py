# %% [markdown]
# # Lesson 3. Gradient checking, and an op of your own
#
# **How do you know that a derivative is right?** A wrong one raises no error. The network just
# learns badly, and you may spend days blaming the data. But we have two independent ways to find a
# derivative. Backpropagation is quick, and easy to get wrong. Nudging is slow, and hard to get
# wrong. So we train with the first, and test it with the second.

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
# ## A better nudge
#
# Our example is the bell curve, $f(x) = e^{-x^2}$. Lesson 2 nudged to one side only, by a small
# amount $h$. It is more accurate to nudge to both sides, because the errors that the curve's bend
# causes on the left and on the right then mostly cancel. This is the *central difference*:
#
# $$
# f'(x) \approx \frac{f(x + h) - f(x - h)}{2h}.
# $$
#
# ($f'(x)$ is short for the derivative of $f$ at $x$.) Try $x = 0.5$, where the true slope is
# $-0.7788$, with the rather large $h = 0.1$:
#
# $$
# \frac{f(0.6) - f(0.4)}{0.2} = \frac{0.6977 - 0.8521}{0.2} = -0.772.
# $$
#
# The one-sided nudge gives $(0.6977 - 0.7788)/0.1 = -0.811$, which is five times as far off.
#
# > **Predict.** We make $h$ smaller and smaller, down to $10^{-15}$. Does the estimate keep
# > improving?


# %% The error of nudging falls as the nudge shrinks, and then rises again
def f(x):
    return np.exp(-(x**2))


h = np.logspace(-15, -1, 57)  # from 1e-15 to 0.1
truth = -0.7788007830714049  # the true slope at 0.5
one_sided_error = np.abs((f(0.5 + h) - f(0.5)) / h - truth)
central_error = np.abs((f(0.5 + h) - f(0.5 - h)) / (2 * h) - truth)

plt.figure()
plt.loglog(h, one_sided_error, label="to one side")
plt.loglog(h, central_error, label="to both sides")
plt.gca().set(xlabel="the nudge h", ylabel="error in the slope")
plt.legend()
plt.savefig(OUT / "03_nudges.png")

# %% [markdown]
# Read the plot from right to left; each axis counts in powers of ten. At first the error falls, and
# faster for the central difference. Then it turns and climbs. A computer keeps only about 16 digits
# of a number, and when $h$ is tiny, $f(x + h)$ and $f(x - h)$ agree in nearly all of them. What is
# left after subtracting is mostly rounding. So a good check uses a central difference with $h$ near
# $10^{-6}$, and asks that the two answers be close, not equal. (To be quick, layers keep only about
# 7 digits, which is too few for so small a nudge.)
#
# ## Your own op
#
# An *op* is one kind of step in the graph, such as a product or a square. The engine needs two
# things from it: a function that computes its result $y$ (which here is not a target), and a *rule*
# that takes a gradient back through it. Call the gradient that has reached the result
# $g = \partial J / \partial y$. The rule must return the gradient of the input, which by the chain
# rule is
#
# $$
# \frac{\partial J}{\partial x} = g \cdot \frac{\partial y}{\partial x}.
# $$
#
# Let us make the bell curve an op. A line that begins with `@` is a *decorator*: it hands the
# function below it to the library. The text in quotes is what pictures will show. A rule is given
# `g`, the result `y` and the input `x`, and since the derivative of $e^u$ is $e^u$ again, it can
# reuse `y`.
#
# > **Predict.** This rule has a mistake in it. Can you find it before the check does?


# %%
@tg.Op.define("exp(-x ** 2)")
def bell(x):
    return np.exp(-(x**2))


@bell.rule("x", "g * -x * y")  # the rule for the input named x
def bell_grad_wrong(g, y, x):
    return g * -x * y


points = np.array([-1.0, 0.5, 2.0])
try:
    tg.gradcheck(bell, points)
except AssertionError as error:
    complaint = str(error)
    print(complaint)

# %% [markdown]
# `tg.gradcheck` nudges each element of the input in turn, and compares the result with what
# backpropagation says. In its message, *order 1* means the first derivative, and element [0] is our
# first point, $-1$. Read its two numbers as a clue: one is exactly twice the other. Such a ratio
# suggests a lost factor, and a ratio of $-1$ would suggest a lost sign.
#
# Indeed, the bell is $e^u$ with $u = -x^2$, and the derivative of $-x^2$ is $-2x$, not $-x$:
#
# $$
# \frac{\partial y}{\partial x} = e^{u} \cdot (-2x) = -2xy.
# $$


# %%
@bell.rule("x", "g * -2 * x * y")  # a new rule replaces the old one
def bell_grad(g, y, x):
    return g * -2 * x * y


print(tg.gradcheck(bell, points))

# %% [markdown]
# *Finite differences* is the usual name for nudging. The op now works anywhere in a graph. For
# $J = 3 \cdot \operatorname{bell}(x)$ at $x = 0.5$, the gradient that reaches it is $g = 3$, so the
# rule returns $3 \cdot (-2) \cdot 0.5 \cdot 0.7788 = -2.336$.

# %% The graph of three times the bell, with the new op's derivative on its arrow
x = tg.Tensor(0.5, requires_grad=True)
J = 3 * bell(x)
J.backward()
tg.draw(J).save(OUT / "03_own_op.svg")

# %% [markdown]
# Notice that the engine treats your op like its own. The arrow back to $x$ carries the slope
# $-0.7788$, and $x$'s card multiplies that by the 3 that came from $J$.
#
# ## Second derivatives
#
# The derivative of the derivative, $f''$, says how quickly the slope changes, which is how sharply
# the curve bends. We wrote no rule for it, and need none. A rule is itself made of ordinary steps,
# here three products, so the engine can record it and go back through it like anything else.
#
# `tg.grad` turns a function into its derivative, and can be applied again to what it returns. By
# hand, $f''(x) = (4x^2 - 2)\,e^{-x^2}$, which is $-2$ at the top of the bell. With `order=2`, the
# check tests second derivatives too.

# %% The bell curve with its first and second derivatives
slope = tg.grad(bell)
bend = tg.grad(slope)
report = tg.gradcheck(bell, points, order=2)
print(report)
print(f"At 0, the second derivative is {bend(0.0)}")

xs = np.linspace(-3, 3, 121)
plt.figure()
plt.axhline(0, color="C6", linewidth=0.5)
plt.plot(xs, bell(xs), label="f")
plt.plot(xs, [slope(x) for x in xs], label="f′, the slope")
plt.plot(xs, [bend(x) for x in xs], label="f″, the bend")
plt.xlabel("x")
plt.legend()
plt.savefig(OUT / "03_derivatives.png")

# %% [markdown]
# Notice that the slope crosses zero at the top of the bell, and that the bend crosses zero where
# the bell is steepest.
#
# Knowing the bend tells you how far to step. If the slope is $f'$ and changes at the rate $f''$,
# then after a step $s$ it is about $f' + f'' s$. That is zero for $s = -f'/f''$. Taking that step
# again and again is *Newton's method*:

# %%
top = 0.3
for step in 1, 2, 3:
    top -= slope(top) / bend(top)
    print(f"step {step}: x = {top:.10f}")

# %% [markdown]
# Three steps find the top, at 0, to nine places. Networks are not trained like this, because a
# million weights have a million million second derivatives, one for each pair.
#
# ## In TensorFlow
#
# There the function returns its own rule, and a second derivative takes one tape inside another.
#
# ```python
# import tensorflow as tf
#
#
# @tf.custom_gradient                         # @tg.Op.define(...)
# def bell(x):
#     y = tf.exp(-(x**2))
#     return y, lambda g: g * -2 * x * y      # @bell.rule("x")
#
#
# points = tf.constant([-1.0, 0.5, 2.0], tf.float64)
# tf.test.compute_gradient(bell, [points])    # tg.gradcheck(bell, points)
# ```
#
# ## Exercises
#
# In [`e08_sums`, `e09_matmul` and `e10_indexing`](../docs/exercises.md) you write rules for ops on
# whole arrays. The checker tests them by nudging, just as we did here.
#
# ## Questions
#
# **1.** Suppose that a rule left out `g`, and returned `-2 * x * y`. For `J = bell(x)`, it gives
# the right answer. Why is it still wrong?
#
# <details><summary>Answer</summary>
#
# There $g$ happens to be 1. In $J = 3 \cdot \operatorname{bell}(x)$ it is 3, and the rule would say
# $-0.7788$ for $-2.336$. Without $g$, everything that lies between the op and the cost is
# forgotten.
#
# </details>
#
# **2.** Would checking only at $x = 0$ have caught our lost factor of 2?
#
# <details><summary>Answer</summary>
#
# No. Both rules give 0 there. Check at several ordinary points, and not at special ones such as 0
# and 1, where many wrong formulas agree with the right one.
#
# </details>
#
# **3.** What does a central difference give for $\operatorname{relu}(x) = \max(x, 0)$ at $x = 0$?
#
# <details><summary>Answer</summary>
#
# $(h - 0)/2h = 0.5$, halfway between the slopes on the two sides. At a corner there is no one
# slope, and the library's rule uses 0. So a check that lands on a corner can fail although the rule
# is fine. Move the point a little.
#
# </details>
