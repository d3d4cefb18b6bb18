# %% [markdown]
# # 2. Backpropagation: which way should each weight move?
#
# A *cost* J says how wrong a model is. The derivative ∂J/∂w says how much J changes when w rises a
# little. Learning is moving each weight against its derivative, so we need all of them, cheaply.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## The slow way: nudge it
#
# One neuron with no activation, one example, and half the squared error.


# %%
def cost(w, b, x=-2.0, y=2.0):
    return 0.5 * (w * x + b - y) ** 2


nudge = 0.001
by_nudging = (cost(2 + nudge, 8) - cost(2, 8)) / nudge
print(f"J = {cost(2, 8)}, and dJ/dw is about {by_nudging:.3f}")

# %% [markdown]
# ## The quick way: go backwards
#
# With tensors, every step is recorded in a *computation graph*. `backward()` walks it from the end to
# the start. At each step it multiplies by that step's own derivative: this is the chain rule.

# %%
w = tg.Tensor(2.0, requires_grad=True)
b = tg.Tensor(8.0, requires_grad=True)
x, y = tg.Tensor(-2.0), tg.Tensor(2.0)
J = cost(w, b, x, y)
J.backward()
print(f"dJ/dw = {w.grad}, dJ/db = {b.grad}")
print(tg.explain(J, w))

# %% [markdown]
# Open `output/02_cost.html` to go through this picture a step at a time.

# %%
tg.draw(J).save(OUT / "02_cost.svg").save(OUT / "02_cost.html")

# %% [markdown]
# ## A value that is used twice
#
# It affects the result along two paths, so its gradient is their sum.

# %%
u = tg.Tensor(3.0, requires_grad=True)
f = u * u + u * tg.Tensor(-2.0, name="k")
f.backward()
print(tg.explain(f, u))
tg.draw(f).save(OUT / "02_branches.svg")

# %% [markdown]
# ## Two layers
#
# `relu(z)` is `max(z, 0)`. Four parameters, and still one backward pass.

# %%
w1, b1, w2, b2 = (tg.Tensor(value, requires_grad=True) for value in (2.0, 0.0, 3.0, 1.0))
a1 = tg.relu(w1 * 1.0 + b1)
a2 = tg.relu(w2 * a1 + b2)
J2 = 0.5 * (a2 - 5.0) ** 2
J2.backward()
gradients = [float(p.grad) for p in (w1, b1, w2, b2)]
print(f"J = {J2.item()}, gradients {gradients}")
tg.draw(J2).save(OUT / "02_two_layers.svg")

# %% [markdown]
# ## Why it matters
#
# Nudging runs the model once for every parameter. Backpropagation runs it once, and once back. Count
# the runs for a thousand parameters.

# %%
runs = 0


def big_cost(weights):
    global runs
    runs += 1
    return np.sum(np.tanh(weights) ** 2)


start = np.linspace(-1, 1, 1000)
before = big_cost(start)
nudged = np.array([(big_cost(start + step) - before) / 1e-6 for step in 1e-6 * np.eye(1000)])
nudging_runs, runs = runs, 0

weights = tg.Tensor(start, requires_grad=True)
J3 = big_cost(weights)
J3.backward()
difference = np.abs(weights.grad - nudged).max()
print(
    f"Nudging took {nudging_runs} runs and backpropagation {runs}. They differ by at most {difference:.0e}."
)

# %% [markdown]
# ## No magic
#
# `tg.to_python` writes down everything that `backward()` does, as a program that needs only NumPy. Here
# is the program for that cost. Read its second half from the top: each line is one use of the chain rule,
# and a `d` before a name means the gradient of the cost by that value.

# %%
print(tg.to_python(J3))

# %% [markdown]
# ## Read the engine
#
# You now know enough to read what did this. In `tinygrad_edu/autograd/`:
#
# 1. `graph.py`: a node, and how to put nodes in order.
# 2. `backward.py`: the walk, which is one loop.
# 3. `op.py` and `ops/arithmetic.py`: each op, with its derivative right under it.
# 4. `tensor.py`: `record` and `backward` tie them together.
#
# ## Try it
#
# - Set `b1` to -3. Which gradients become 0, and why? The picture shows where they die.
# - In a terminal, run `tinygrad-edu draw "sigmoid(w*x + b)" w=1 x=2 b=-1`.
