# %% [markdown]
# # Lesson 18. From graph to program
#
# **What does `backward()` really compute, and must it work that out afresh at every step?**
# Training a network takes thousands of steps. In each one, the engine records the same graph, walks
# it in the same order, and applies the same rules. Only the numbers differ. So we could write the
# whole job down once, as a plain program, and just run that. This removes the last of the magic
# from autograd, and it is also how large frameworks get their speed.

# %%
import runpy
import time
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
# ## One line for each card
#
# Here again is the cost of lesson 2, $J = \frac12 (wx + b - y)^2$.

# %% The graph of the cost, with its values and gradients
w, b = tg.Tensor(2.0, requires_grad=True), tg.Tensor(8.0, requires_grad=True)
x, y = tg.Tensor(-2.0), tg.Tensor(2.0)
J = 0.5 * (w * x + b - y) ** 2
J.backward()
tg.draw(J).save(OUT / "18_cost.svg")

# %% [markdown]
# Each computed card is one line of a program, such as `v1 = w * x`. Each arrow back is one more
# line, which multiplies a gradient by a step's own derivative. We write `dv1` for
# $\partial J / \partial v_1$, and so on.
#
# > **Predict.** Write the line that computes `dw` from `dv1`. Then find it in what `tg.to_python`
# > writes.

# %%
print(tg.to_python(J))

# %% [markdown]
# The second half is the first half in reverse. There are no tensors in it and no graph, only
# arithmetic. Notice that the backward lines use values from the forward ones, such as `v3`. That is
# why a network must keep its activations until the backward pass, and why training needs more
# memory than predicting.
#
# ## The rule for a whole layer
#
# For a dense layer, $Z = XW + b$, we need the rule for a matrix product. Call the gradient that has
# reached $Z$ by the name $G$. It has a number for each example $i$ and each unit $j$.
#
# The weight $W_{kj}$ joins feature $k$ to unit $j$. It is used once for every example, where it is
# multiplied by $X_{ik}$. By lesson 2, we multiply along each path and add across them:
#
# $$
# \frac{\partial J}{\partial W_{kj}} = \sum_i X_{ik} \, G_{ij}.
# $$
#
# That sum is itself a matrix product, of $X^\top$ with $G$. (The *transpose* $X^\top$, or `X.T`, is
# $X$ with its rows turned into columns.) Likewise $X_{ik}$ feeds every unit $j$, where it is
# multiplied by $W_{kj}$, so its gradient is $\sum_j G_{ij} W_{kj}$. And $b_j$ is added once for
# each example. Altogether:
#
# $$
# \frac{\partial J}{\partial W} = X^\top G, \qquad
# \frac{\partial J}{\partial X} = G\,W^\top, \qquad
# \frac{\partial J}{\partial b_j} = \sum_i G_{ij}.
# $$
#
# Try two examples, two features and one unit:
#
# $$
# X = \begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}, \quad
# G = \begin{bmatrix} 10 \\ 1 \end{bmatrix}, \quad
# X^\top G = \begin{bmatrix} 1 \cdot 10 + 3 \cdot 1 \\ 2 \cdot 10 + 4 \cdot 1 \end{bmatrix}
# = \begin{bmatrix} 13 \\ 24 \end{bmatrix}.
# $$

# %%
W = tg.Tensor([[0.5], [0.5]], requires_grad=True)
Z = np.array([[1, 2], [3, 4]]) @ W
(10 * Z[0, 0] + 1 * Z[1, 0]).backward()  # a cost that sends back G = [10, 1]
print(W.grad)

# %% [markdown]
# ## A whole network
#
# Here is a network for the digits, first as a graph and then as a program. Step through the graph,
# and match each arrow with its line.

# %% A network of two layers, forward and backward, a step at a time
X, y = tg.data.load_digits()
X = X / 16


def network(**options):
    tg.set_seed(0)
    model = tg.Sequential([nn.Input((64,)), nn.Dense(25, "relu"), nn.Dense(10)])
    loss = nn.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(nn.SGD(0.1), loss, **options)
    return model


model = network()
tg.draw(model, X[:8], y[:8]).save(OUT / "18_network.svg").step_through()

# %%
program = tg.to_python(model, X, y)
program.save(OUT / "18_step.py")
print(program.source.split("\n\n\n")[1])  # the main function, without its helpers

# %% [markdown]
# You know every line. `dz2` is lesson 6's gradient of the fused loss: the probabilities, minus 1 at
# the right class, which `one_hot` marks. It is divided by the number of examples, as the cost is
# their mean. `dz1` is lesson 5's slope of the ReLU. The rest are the three rules above. Before
# autograd, people derived and typed these lines by hand for every new network.
#
# The saved file needs only NumPy. Let us train with it, with no library at all, and compare the
# result with `fit`.
#
# > **Predict.** Both start from the same weights, and take the same batches. How far apart will
# > their weights be after 250 steps?

# %%
# run_path runs a file, and returns what it defines.
forward_and_backward = runpy.run_path(str(OUT / "18_step.py"))["forward_and_backward"]
weights = dict(zip(["W1", "b1", "W2", "b2"], model.get_weights(), strict=True))
for _ in range(5):
    for start in range(0, 1600, 32):
        rows = slice(start, start + 32)
        cost, gradients = forward_and_backward(X[rows], y[rows], **weights)
        for name, gradient in gradients.items():
            weights[name] = weights[name] - 0.1 * gradient

model.fit(X[:1600], y[:1600], batch_size=32, epochs=5, shuffle=False, verbose=0)
pairs = zip(weights.values(), model.get_weights(), strict=True)
difference = max(np.abs(ours - fits).max() for ours, fits in pairs)
print(f"The largest difference in any weight is {difference:.7f}")

# %% [markdown]
# Only by rounding. They are the same computation.
#
# ## Why replaying is faster
#
# The time for one step has two parts:
#
# $$
# \text{time} = \text{ops} \times \text{bookkeeping for each} + \text{arithmetic}.
# $$
#
# The bookkeeping is Python's work: making a tensor and a node, checking shapes, finding the rule.
# Say that it takes 5 microseconds (millionths of a second) for each of 20 ops, and that the
# arithmetic takes 25. Then a step takes 125, and without the bookkeeping it would be five times as
# fast. If the arithmetic took 2,500, we would hardly notice the saving.
#
# So `fit` does what we just did. It runs one step while noting each operation, which is called
# *tracing*. It turns the notes into a program, which is called *compiling* them (and is not what
# `model.compile` means), improving it on the way: it drops results that nothing uses, and writes
# new results into old arrays. Then it *replays* that program for all the other steps.
# `compile(..., jit_compile=False)` turns this off.
#
# > **Predict.** Replaying is some number of times as fast. Is that number larger for batches of 8,
# > or of 512?


# %% The time of a step, plain and replayed, for three sizes of batch
def microseconds(batch_size, jit_compile):
    model, steps = network(jit_compile=jit_compile), 1536 // batch_size
    started = time.perf_counter()
    model.fit(X[:1536], y[:1536], batch_size, epochs=3072 // steps, verbose=0)
    return (time.perf_counter() - started) / 3072 * 1e6


sizes = [8, 64, 512]
plain = [microseconds(size, False) for size in sizes]
replayed = [microseconds(size, True) for size in sizes]
for size, slow, quick in zip(sizes, plain, replayed, strict=True):
    print(f"Batches of {size}: replaying is {slow / quick:.1f} times as fast")

plt.figure(figsize=(5.5, 3.2))
plt.bar(np.arange(3) - 0.2, plain, 0.4, label="plain")
plt.bar(np.arange(3) + 0.2, replayed, 0.4, label="replayed")
plt.xticks(range(3), sizes)
plt.gca().set(xlabel="examples in a batch", ylabel="microseconds for a step")
plt.legend()
plt.savefig(OUT / "18_times.png")

# %% [markdown]
# The times depend on your computer, but small batches gain by the larger factor. Notice how much of
# the plain step is still there when the batch is tiny, and there is almost no arithmetic to do.
# That is the bookkeeping.
#
# ## What a trace cannot see
#
# A trace holds the operations that ran, and none of the Python around them. An `if` leaves no mark:
# only the branch that was taken is recorded.
#
# > **Predict.** We trace this function at $x = 3$, and run the program at $x = -3$. What does it
# > return?


# %%
def absolute(x):
    # 1 * x, and not just x, so that there is a step to record.
    return 1 * x if x > 0 else -1 * x


x = tg.Tensor(3.0, requires_grad=True)
tg.to_python(absolute(x)).save(OUT / "18_absolute.py")
traced = runpy.run_path(str(OUT / "18_absolute.py"))["forward_and_backward"]
value, gradients = traced(-3.0)
print(f"The function gives {absolute(-3.0)}, and its trace gives {value}")

# %% [markdown]
# The cure is to make the choice part of an operation, such as `np.abs(x)` or `np.maximum(x, -x)`.
# This is why `fit` replays by itself only when the model is made of the library's own parts. With a
# layer of your own it runs without replay, unless you promise with `jit_compile=True` that the
# layer does the same every time.
#
# ## In TensorFlow
#
# Larger frameworks call this *just-in-time* compilation, or *jit*, as it happens when the function
# is first called. It is `tf.function` in TensorFlow, `jax.jit` in JAX and `torch.compile` in
# PyTorch. They can go further than we do, and compile to the processor's own instructions. Keras's
# `fit` traces its step too.
#
# ```python
# import tensorflow as tf
#
#
# @tf.function                       # traced at the first call, and then replayed
# def cost(w):
#     return 0.5 * (w * -2.0 + 8 - 2) ** 2
#
#
# cost(tf.constant(2.0))
# ```
#
# ## Exercises
#
# Write the rules of the matrix product in [`e09_matmul`](../docs/exercises.md). `e04_order` and
# `e07_backward` are the bookkeeping that a replay saves. [The replay's page](../docs/replay.md)
# shows how to read the code that `fit` writes.
#
# ## Questions
#
# **1.** $X$ is $32 \times 64$ and $W$ is $64 \times 25$. Using only the shapes, why must the
# gradient of $W$ be `X.T @ G`, and not `G @ X.T`?
#
# <details><summary>Answer</summary>
#
# $G$ has the shape of $Z$, $32 \times 25$. The gradient must have the shape of $W$, and
# $(64 \times 32)(32 \times 25)$ gives that. The other product does not even fit together.
#
# </details>
#
# **2.** The network's program has a line for `da1`, but none for `dX`. Why?
#
# <details><summary>Answer</summary>
#
# `da1` is needed on the way to the first layer's weights. `X` is data, which training does not
# change, so nothing would use its gradient.
#
# </details>
#
# **3.** You put a `print` inside a layer of your own, and train for 1,000 steps with
# `jit_compile=True`. Why does it print only a few times?
#
# <details><summary>Answer</summary>
#
# `print` is Python, and not an operation on arrays. It runs while the step is being traced, and is
# not part of the replay.
#
# </details>
