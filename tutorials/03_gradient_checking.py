# %% [markdown]
# # 3. Gradient checking: how do you know that a derivative is right?
#
# A wrong derivative raises no error. The model just learns badly. But nudging, though slow, is hard
# to get wrong, so we can use it as a check.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Your own op
#
# An op is a NumPy function and a rule for each input. A rule is given `g`, the gradient that has
# reached the result `y`, and multiplies it by the op's own derivative. The texts are for pictures.
#
# Here is the bell curve, with a mistake in its rule.


# %%
@tg.Op.define("exp(-x ** 2)")
def bell(x):
    return np.exp(-(x**2))


@bell.rule("x", "g * -x * y")
def bell_grad_wrong(g, y, x):
    return g * -x * y


points = np.array([-1.0, 0.5, 2.0])
try:
    tg.gradcheck(bell, points)
except AssertionError as error:
    complaint = str(error)
    print(complaint)

# %% [markdown]
# `gradcheck` compares backpropagation with `(f(x + h) - f(x - h)) / 2h` for a tiny `h`. The two
# values show what is missing. An explanation gives it away too, as its measured nudge disagrees.

# %%
x = tg.Tensor(0.5, requires_grad=True)
print(tg.explain(bell(x), x))

# %% [markdown]
# The derivative of −x² is −2x. Mend the rule.


# %%
@bell.rule("x", "g * -2 * x * y")
def bell_grad(g, y, x):
    return g * -2 * x * y


report = tg.gradcheck(bell, points, order=2)
print(report)

J = 3 * bell(x)
J.backward()
tg.draw(J).save(OUT / "03_own_op.svg").save(OUT / "03_own_op.html")

# %% [markdown]
# ## Second derivatives
#
# We wrote no rule for the second derivative, yet `order=2` passed. A rule is ordinary NumPy, so it
# can be recorded and differentiated like anything else. `tg.grad` turns a function into its
# derivative, and can be applied again.

# %%
slope, curvature = tg.grad(bell), tg.grad(tg.grad(bell))
print(f"At 0, the bell has slope {abs(slope(0.0))} and curvature {curvature(0.0)}")

# %% [markdown]
# Newton's method uses both to find the top of the curve in a few steps.

# %%
top = 0.3
for step in range(1, 5):
    top -= slope(top) / curvature(top)
    print(f"step {step}: x = {top:.2e}")

# %% [markdown]
# ## Try it
#
# - Leave `g` out of the rule. Does `gradcheck` notice? Why does the chain rule need it?
# - Define `hypot(a, b)`, the root of a² + b², with a rule for each input, and check it.
