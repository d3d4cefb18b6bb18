# %% [markdown]
# # Lesson 1. Neurons and the forward pass
#
# **How does a network turn inputs into a prediction?** You already know the smallest neural network
# there is: logistic regression. In this lesson we give it a new name, set several side by side, and
# feed their answers to another. By the end you will have computed a network's prediction with a
# pencil, and watched the library do the same.
#
# Code that only draws a picture is folded away, and you can skip it, though in a notebook you must
# still run it. Every lesson begins with a cell like this one. `tg` is the library, and `nn` holds
# the parts of networks.

# %%
import timeit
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
# ## One neuron
#
# Will a T-shirt be a top seller? Begin with one input, its price $x$. Multiply it by a *weight*
# $w$, add a *bias* $b$, and squash the result to between 0 and 1 with the *sigmoid* $\sigma$, so
# that it can be read as a probability:
#
# $$
# z = w\,x + b, \qquad a = \sigma(z) = \frac{1}{1 + e^{-z}}.
# $$
#
# This is logistic regression, and from now on we call it a *neuron*, or a *unit*. $z$ is its
# *weighted sum*, and its output $a$ is its *activation*. With $w = -0.2$ and $b = 4$, a price of 10
# gives $z = -2 + 4 = 2$, and so $a = 1/(1 + e^{-2}) = 0.88$.
#
# > **Predict.** At what price is the chance exactly one half? (What must $z$ be?)

# %%
w, b = -0.2, 4.0
for price in 10, 20, 30:
    print(f"At a price of {price}, the chance is {tg.sigmoid(w * price + b):.2f}")

# %% [markdown]
# ## Is that how a brain works?
#
# Not really. A nerve cell collects pulses from other cells through branches called *dendrites*.
# When enough arrive, its *cell body* fires a pulse of its own down a long fibre, the *axon*, to the
# dendrites of further cells. Our unit borrows that outline, many in and one out, and nothing more.
# With several inputs, it has a weight for each.

# %% A sketch of a nerve cell, above an artificial unit with three inputs tags=["hide-input"]
figure, (cell, unit) = plt.subplots(2, 1, figsize=(6.4, 4))
for angle in np.radians([105, 140, 180, 220, 255]):
    fork = 1.2 * np.array([np.cos(angle), np.sin(angle)])
    cell.plot([0, fork[0]], [0, fork[1]], color="C0", linewidth=3)
    for turn in angle - 0.6, angle + 0.5:
        twig = fork + 0.6 * np.array([np.cos(turn), np.sin(turn)])
        cell.plot(*np.transpose([fork, twig]), color="C0")
along = np.linspace(0, 2 * np.pi, 50)
cell.plot(along, 0.15 * np.sin(2 * along), color="C1", linewidth=4)
for height in -0.6, 0, 0.6:
    cell.plot([2 * np.pi, 7.2], [0, height], "-o", color="C1", markevery=[1])
cell.text(-2, 0, "dendrites", color="C0", ha="right", va="center")
cell.text(0.4, -1.1, "cell body", color="C6")
cell.text(3.5, 0.5, "axon", color="C1")
for height, i in zip([1.3, 0, -1.3], "123", strict=True):
    unit.plot([-2.3, 0], [height, 0], color="C0")
    unit.text(-2.4, height, f"$x_{i}$", ha="right", va="center", size=13)
    unit.text(-1.7, 0.65 * height + 0.3, f"$w_{i}$", color="C0", size=12)
unit.annotate("", (6.8, 0), (0, 0), arrowprops={"color": "C1", "width": 2}, zorder=1)
unit.text(0.9, 0.4, r"$a = \sigma(w_1x_1 + w_2x_2 + w_3x_3 + b)$", size=12)
for plot, title in (cell, "A nerve cell"), (unit, "Our unit"):
    plot.add_patch(plt.Circle((0, 0), 0.6, facecolor="#dceaf7", ec="C6", zorder=3))
    plot.set(xlim=(-4, 7.6), ylim=(-1.9, 1.9), aspect="equal", title=title)
    plot.axis("off")
figure.savefig(OUT / "01_nerve_cell.png")

# %% [markdown]
# The real cell has chemistry, timing and thousands of connections, and much about how it learns is
# unknown. Ours is one line of arithmetic. So what we build is *narrow* AI, which does one job, such
# as reading digits. *General* AI would do anything that a person can, and piling up more units does
# not by itself give that: we would be making more copies of a rough sketch, without knowing what
# the original does.
#
# One finding keeps the hope of a general method alive. When the nerves from a newborn ferret's eyes
# are led to the part of its brain that normally hears, that part learns to respond to what the
# animal sees. Perhaps the brain has one way of learning, which takes whatever data it is given. Our
# networks do share that much: the same few ideas will serve us for pictures, sound and text.
#
# ## A layer
#
# A *layer* is several units that all see the same inputs, each with weights and a bias of its own.
# Because every unit is joined to every input, it is called a *dense* layer. We keep the weights in
# a matrix $W$, with one **column** for each unit. Here are two inputs and three units:
#
# $$
# x = \begin{bmatrix} 200 & 17 \end{bmatrix}, \quad
# W = \begin{bmatrix} 1 & -3 & 5 \\ -2 & 4 & -6 \end{bmatrix}, \quad
# b = \begin{bmatrix} -1 & 1 & 2 \end{bmatrix}.
# $$
#
# The first unit takes the first column: $z_1 = 200 \cdot 1 + 17 \cdot (-2) - 1 = 165$. Doing that
# for every column is just what a *matrix product* does, so the whole layer is $z = xW + b$. NumPy
# writes the product as `@`.
#
# > **Predict.** Work out $z_2$ and $z_3$ before you look.


# %%
def dense_loop(x, W, b):
    z = np.zeros(W.shape[1])
    for unit in range(W.shape[1]):
        z[unit] = np.dot(x, W[:, unit]) + b[unit]  # W[:, unit] is one column
    return z


x = np.array([200.0, 17.0])
W = np.array([[1.0, -3.0, 5.0], [-2.0, 4.0, -6.0]])
b = np.array([-1.0, 1.0, 2.0])
z_loop, z_product = dense_loop(x, W, b), x @ W + b
print("loop:   ", z_loop)
print("product:", z_product)

# %% [markdown]
# The product can also take many examples at once. Stack $m$ of them as the **rows** of a matrix
# $X$, and `X @ W + b` has a row of results for each. (NumPy adds `b` to every row, which is called
# *broadcasting*.) It is much quicker than the loop, because the work is done in compiled code
# instead of in Python:

# %%
rng = np.random.default_rng(0)
X_big, W_big, b_big = rng.random((200, 400)), rng.random((400, 25)), rng.random(25)
loop = timeit.repeat(lambda: [dense_loop(x, W_big, b_big) for x in X_big], number=1)
product = timeit.repeat(lambda: X_big @ W_big + b_big, number=1)
print(f"The product is {min(loop) / min(product):.0f} times as fast here.")

# %% [markdown]
# ## Rows, columns and tensors
#
# The same two numbers can be a 1-D array of shape `(2,)`, a row of shape `(1, 2)`, or a column of
# shape `(2, 1)`. To a layer, the row is one example with two inputs, or *features*, and the column
# is two examples with one. The 1-D array could be either, so a layer refuses it.
#
# The library's dense layer is `nn.Dense`. It returns a *tensor*: an array that also remembers how
# it was computed, which the next lesson puts to use. `.numpy()` gives the plain array.

# %%
layer = nn.Dense(3)  # three units, and no sigmoid yet
layer.build((None, 2))  # make W and b, for any number of rows of 2 features
layer.set_weights([W, b])
z = layer(x.reshape(1, 2))
print(type(z).__name__, "of shape", z.shape, "holding", z.numpy())

# %% [markdown]
# ## A network
#
# Shoppers do not judge a shirt's price, shipping cost, marketing and material directly. They ask:
# is it affordable, have I heard of it, and does it seem good? Let a first layer of three units
# answer those, and let one more unit judge from its answers. The first layer is called *hidden*,
# because the data tells us the inputs and the right output, but never the values in between. Dense
# layers in a row like this are also known as a *multilayer perceptron*.
#
# A raised number in parentheses gives the layer, and a lowered one the unit, so $a_2^{(1)}$ is the
# activation of the second unit of the first layer. Our network has 4 inputs, 3 hidden units and 1
# output, or 4-3-1 for short:
#
# $$
# a^{(1)} = \sigma\big(x\,W^{(1)} + b^{(1)}\big), \qquad
# a^{(2)} = \sigma\big(a^{(1)} W^{(2)} + b^{(2)}\big).
# $$
#
# `tg.Sequential` joins layers in this way. `nn.Input((4,))` says that each example has 4 features,
# and `"sigmoid"` applies $\sigma$ to each unit's sum. The weights and biases together are the
# network's *parameters*. Today we choose them by hand. From [lesson 4](04_training.py) on, training
# finds them, and with them the questions that are worth asking.

# %%
model = tg.Sequential([nn.Input((4,)), nn.Dense(3, "sigmoid"), nn.Dense(1, "sigmoid")])
W1 = [  # the columns are: affordable, well known, seems good
    [-4, 0, 1],  # price
    [-2, 0, 0],  # shipping cost
    [0, 5, 0],  # marketing
    [0, 0, 4],  # material
]
b1, W2, b2 = [3, -2, -2], [[4], [3], [3]], [-6]
model.set_weights([W1, b1, W2, b2])

# %% [markdown]
# Take a cheap, well-advertised, well-made shirt, with each feature on a scale from 0 to 1:
# $x = [0.2,\ 0.1,\ 0.9,\ 0.8]$. The hidden units give
#
# $$
# \begin{aligned}
# a_1^{(1)} &= \sigma(-4 \cdot 0.2 - 2 \cdot 0.1 + 3) = \sigma(2) = 0.88 \\
# a_2^{(1)} &= \sigma(5 \cdot 0.9 - 2) = \sigma(2.5) = 0.92 \\
# a_3^{(1)} &= \sigma(1 \cdot 0.2 + 4 \cdot 0.8 - 2) = \sigma(1.4) = 0.80
# \end{aligned}
# $$
#
# and from those the output unit gives
#
# $$
# \begin{aligned}
# a^{(2)} &= \sigma(4 \cdot 0.88 + 3 \cdot 0.92 + 3 \cdot 0.80 - 6) \\
# &= \sigma(2.7) = 0.94.
# \end{aligned}
# $$
#
# Computing layer after layer like this is the *forward pass*, and `model.predict` does it. The
# second shirt here is expensive and little known.

# %%
shirts = np.array([[0.2, 0.1, 0.9, 0.8], [0.9, 0.8, 0.1, 0.3]])
chances = model.predict(shirts)[:, 0]
for shirt, chance in zip(shirts, chances, strict=True):
    print(shirt, f"sells with chance {chance:.2f}:", "yes" if chance >= 0.5 else "no")

# %% The 4-3-1 network as circles and lines, with the first shirt's activations
tg.draw(model, shirts, view="neurons").save(OUT / "01_neurons.svg")

# %% [markdown]
# Find the four activations that we worked out. Blue lines are positive weights and orange ones
# negative, so the two orange lines say that price and shipping count against *affordable*.
#
# The computer does not go unit by unit, but a matrix at a time, on a whole *batch* of examples.
# Press **Next** to follow it. Notice that every result has two rows, one for each shirt, and that
# the shirts never mix.

# %% The forward pass of both shirts, a step at a time
tg.draw(model, shirts).save(OUT / "01_forward.html").step_through()

# %% [markdown]
# ## In TensorFlow
#
# Many courses use TensorFlow and its network library, Keras. Each lesson shows their spelling, with
# ours in the comments. You do not need them to follow this course.
#
# ```python
# import tensorflow as tf
# from tensorflow.keras.layers import Dense
#
# model = tf.keras.Sequential([          # tg.Sequential([
#     tf.keras.Input(shape=(4,)),        #     nn.Input((4,)),
#     Dense(3, activation="sigmoid"),    #     nn.Dense(3, "sigmoid"),
#     Dense(1, activation="sigmoid"),    #     nn.Dense(1, "sigmoid"),
# ])                                     # ])
# model.predict(shirts)                  # the same
# ```
#
# ## Exercises
#
# Run `tinygrad-edu learn` in a terminal, or `python run.py learn` in a copy of the project's
# folder. It writes [the exercises](../docs/exercises.md) into `my-exercises/`, and checks each file
# when you save it. In `c1_dense` you write a layer both ways, as a loop and as a product.
#
# ## Questions
#
# **1.** A dense layer has 400 inputs and 25 units. What is the shape of $W$, and how many
# parameters does it have?
#
# <details><summary>Answer</summary>
#
# $W$ is $400 \times 25$, with a column for each unit, and there are 25 biases. That makes 10,025.
#
# </details>
#
# **2.** What happens if you give `layer` the 1-D array `x`? Try it.
#
# <details><summary>Answer</summary>
#
# It refuses, and tells you to use `x.reshape(1, -1)` for one example or `x.reshape(-1, 1)` for one
# feature. The `-1` asks NumPy to work that size out.
#
# </details>
#
# **3.** Raise the first shirt's price from 0.2 to 1. Does it still sell?
#
# <details><summary>Answer</summary>
#
# Yes, with a chance of 0.60. *Affordable* falls to $\sigma(-1.2) = 0.23$, but the shirt is still
# well known, and *seems good* even rises to 0.90, because its weight for the price is positive. One
# input can push different units in different directions.
#
# </details>
