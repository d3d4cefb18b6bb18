# %% [markdown]
# # Lesson 6. Softmax and many classes
#
# **How does a network choose among many classes?** A sigmoid answers yes or no. But a handwritten
# digit is one of ten things, so we want ten probabilities that add up to 1. The formula for that is
# short. Getting a computer to evaluate it safely takes a little more care, and teaches something
# about all numerical code.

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
# ## From scores to probabilities
#
# Give the last layer one unit for each class, with no activation. Its weighted sums
# $z_1, \dots, z_N$ are raw scores, called *logits*: the higher, the likelier. They may be negative,
# and add up to anything. The *softmax* mends both faults. It computes $e^z$ for each, which makes
# them positive and keeps their order, and then divides by the total:
#
# $$
# p_j = \frac{e^{z_j}}{e^{z_1} + \dots + e^{z_N}}.
# $$
#
# For $z = [1, 2, 3, 4]$, the values of $e^z$ are $2.72$, $7.39$, $20.09$ and $54.60$. Their total
# is $84.8$, so $p_4 = 54.6 / 84.8 = 0.644$. Unlike the other activations, each output depends on
# all the sums: one class can gain only what the others lose.
#
# > **Predict.** If we add 100 to every logit, what happens to the probabilities?


# %% Four logits, their powers, and the probabilities
def textbook_softmax(z):
    return np.exp(z) / np.exp(z).sum()


z = np.array([1.0, 2.0, 3.0, 4.0])
example = textbook_softmax(z)
print("z:      ", example.round(2))
print("z + 100:", textbook_softmax(z + 100).round(2))

figure, plots = plt.subplots(1, 3, figsize=(8, 2.5))
stages = {
    "logits": z,
    "e to the power of each": np.exp(z),
    "divided by the total": example,
}
for plot, (title, values) in zip(plots, stages.items(), strict=True):
    plot.bar_label(plot.bar(["1", "2", "3", "4"], values), fmt="%.2f")
    plot.set(title=title, xlabel="class", yticks=[], ymargin=0.15)
figure.savefig(OUT / "06_softmax.png")

# %% [markdown]
# Nothing happens. Adding $c$ multiplies the top and the bottom by $e^c$, which cancels. Only the
# *differences* between logits matter. Notice in the bars that each step of 1 multiplies a
# probability by $e$, about 2.7, so the largest logit takes most of the total. Hence the name: it is
# a soft way of picking the maximum.
#
# ## The loss
#
# As in lesson 4, the loss is minus the logarithm of the probability that was given to the right
# class $y$. It is called the *cross-entropy*:
#
# $$
# L = -\log p_y .
# $$
#
# If the right class in our example is the fourth, $L = -\log 0.644 = 0.44$. If it is the first,
# $L = -\log 0.032 = 3.44$. A network that knows nothing gives each of ten digits $0.1$, for a loss
# of $2.30$. That is a number worth remembering.
#
# ## The formula breaks on a computer
#
# Lesson 1's layer gave the sums $[165, -531, 900]$. Suppose that they are logits, and that the
# right class is the second. (Python counts classes from 0, so that is class 1.)
#
# > **Predict.** The largest number that Python's floats can hold is about $e^{709}$. What will our
# > function return?

# %%
z = np.array([165.0, -531.0, 900.0])
with np.errstate(all="ignore"):  # silence NumPy's own complaints
    broken = textbook_softmax(z)
    shifted = textbook_softmax(z - z.max())
    two_steps = -np.log(shifted[1])
print("as written:       ", broken)
print("largest taken off:", shifted.round(2), " and its loss is", two_steps)

# %% [markdown]
# $e^{900}$ *overflows* to infinity, and infinity divided by infinity is `nan`, "not a number",
# which spoils everything that it touches. Since only differences matter, we may first subtract the
# largest logit, $M = 900$. Then no term exceeds $e^0 = 1$, and the probabilities come out right.
#
# But the loss is still infinite. The true $p_y$ is $e^{-1431}$, which is too small for a float and
# rounds to 0. The cure is never to compute it. Put the softmax into the loss, and simplify on
# paper:
#
# $$
# L = -\log \frac{e^{z_y - M}}{\sum_j e^{z_j - M}} = (M - z_y) + \log \sum_j e^{z_j - M}.
# $$
#
# ($\sum_j$ means the sum over all the classes.) Here that is $(900 + 531) + \log 1 = 1431$. The
# tiny terms still round to 0, but now harmlessly, because the sum is always at least 1. Doing the
# two steps as one is called *fusing* them.
#
# The gradient is simple too. On paper $M$ cancels, which leaves $L = -z_y + \log \sum_j e^{z_j}$.
# The derivative of $\log u$ is $1/u$, so by the chain rule the second term gives each $z_j$ the
# gradient $e^{z_j} / \sum e^z$, which is just $p_j$. The first term adds $-1$, for the right class
# only:
#
# $$
# \frac{\partial L}{\partial z_j} =
# \begin{cases} p_j - 1 & \text{for the right class} \\ p_j & \text{for the others.} \end{cases}
# $$

# %%
logits = tg.Tensor([z], requires_grad=True)  # one example, so one row
fused = tg.softmax_cross_entropy(logits, [1])
fused.backward()
print("fused loss:", fused.item(), " gradient:", logits.grad.round(2))

# %% [markdown]
# Going against that gradient raises the right class's logit, and lowers the one that won wrongly.
# So the habit to learn is: **leave the last layer linear, and tell the loss `from_logits=True`.**
# That says to the loss: these are logits, so apply the softmax yourself, fused. A yes-or-no network
# can leave its last sigmoid to the loss in the same way.
#
# ## Handwritten digits
#
# These 1,797 real digits are 8 by 8 pixels, laid out as rows of 64 features. We keep the last 300
# back, to see how the network does on images that it has never met. The loss's long name means:
# cross-entropy, for several *categories*, with each label given *sparsely*, as one number such as
# 3.

# %%
X, y = tg.data.load_digits()
X = X / 16  # the pixels ran from 0 to 16
X_train, y_train, X_new, y_new = X[:-300], y[:-300], X[-300:], y[-300:]


def network(pixels):
    hidden = [nn.Dense(25, "relu"), nn.Dense(15, "relu")]
    return tg.Sequential([nn.Input((pixels,)), *hidden, nn.Dense(10)])


model = network(64)
print(f"{model.count_params():,} parameters")
print(f"For images of 20 by 20, it would have {network(400).count_params():,}")
model.compile(nn.SGD(0.2), nn.SparseCategoricalCrossentropy(from_logits=True))
history = model.fit(X_train, y_train, epochs=40, verbose=0)

# %% [markdown]
# Check the count: the layers have $64 \cdot 25 + 25$, $25 \cdot 15 + 15$ and $15 \cdot 10 + 10$
# parameters. Most of them are in the first layer, so larger images soon cost more. Since the last
# layer is linear, `predict` returns logits. Apply `tg.softmax` if you want probabilities. To get
# only the class, skip that: the largest logit has the largest probability, and `argmax` finds its
# position.

# %% Handwritten digits with the network's predictions, the wrong ones in red
scores = model.predict(X_new)
accuracy = np.mean(scores.argmax(axis=1) == y_new)
print(f"Accuracy on new images: {accuracy:.1%}")
print(f"The first is a {y_new[0]}. Its probabilities: {tg.softmax(scores[0]).round(2)}")
tg.viz.plot_images(X_new, y_new, scores).savefig(OUT / "06_predictions.png")

# %% [markdown]
# Look at any marked in red, and ask whether you would have read them correctly yourself.
#
# Here is lesson 2's backpropagation again, on eight images, with a matrix on each card in place of
# a number. Blue cells are positive and orange ones negative. Notice that each gradient has the same
# shape as its value: one derivative for each element. A large matrix is drawn smaller, by averaging
# neighbouring cells: point at a cell, or click the card, to see the numbers. The bar under a
# gradient shows how large it is, beside the others. The arrows carry the chain rule for whole
# matrices, in which `g` is the gradient that has arrived and ᵀ swaps rows with columns. You need
# not follow them yet: [lesson 18](18_from_graph_to_program.py) works them out.

# %% The digits network, forward and backward, a step at a time
tg.draw(model, X_new[:8], y_new[:8]).save(OUT / "06_network.svg").step_through()

# %% [markdown]
# ## Several labels at once
#
# Softmax picks exactly one class. But a photo can hold a car *and* a bus, and a digit can be even
# *and* have a loop. That is *multi-label* classification. Treat it as several yes-or-no questions
# that share their hidden layers, with one sigmoid for each. Again we leave the sigmoid to the loss.

# %%
questions = ["even", "five or more", "has a loop"]
Y = np.column_stack([y % 2 == 0, y >= 5, np.isin(y, [0, 6, 8, 9])])
tagger = tg.Sequential([nn.Dense(25, "relu"), nn.Dense(3)])
tagger.compile(nn.SGD(0.5), nn.BinaryCrossentropy(from_logits=True))
tagger.fit(X_train, Y[:-300], epochs=40, verbose=0)

chances = tg.sigmoid(tagger.predict(X_new))
label_accuracies = np.mean((chances >= 0.5) == Y[-300:], axis=0)
for i, question in enumerate(questions):
    print(f"{question}? {chances[0, i]:.2f} for that {y_new[0]}", end="; ")
    print(f"right on {label_accuracies[i]:.0%} of the new images")

# %% [markdown]
# These probabilities do not add up to 1, and should not.
#
# ## In TensorFlow
#
# ```python
# import tensorflow as tf
# from tensorflow.keras.layers import Dense
# from tensorflow.keras.losses import SparseCategoricalCrossentropy  # in nn
#
# model = tf.keras.Sequential([Dense(25, "relu"), Dense(15, "relu"), Dense(10)])
# model.compile("sgd", SparseCategoricalCrossentropy(from_logits=True))
# model.fit(X_train, y_train)
# tf.nn.softmax(model.predict(X_new))   # tg.softmax(model.predict(X_new))
# ```
#
# ## Exercises
#
# Write a softmax that cannot overflow in [`c2_softmax`](../docs/exercises.md), and the fused loss
# with its rule in `e12_cross_entropy`. Then `e13_layer` and `e14_training` give your own framework
# a layer and a training loop.
#
# ## Questions
#
# **1.** With two classes, show that the softmax is a sigmoid in disguise.
#
# <details><summary>Answer</summary>
#
# Divide the top and the bottom by $e^{z_1}$. Then $p_1 = 1 / (1 + e^{-(z_1 - z_2)})$, the sigmoid
# of the difference between the logits.
#
# </details>
#
# **2.** You are training on 100 classes, and the loss stays at 4.6. What has the network learnt?
#
# <details><summary>Answer</summary>
#
# Nothing: $-\log(1/100) = 4.6$ is the loss of giving every class the same chance.
#
# </details>
#
# **3.** What goes wrong if the network ends with `nn.Dense(10, "softmax")`, and the loss still has
# `from_logits=True`?
#
# <details><summary>Answer</summary>
#
# The softmax would be applied twice. The second one would see "logits" between 0 and 1, so that
# even a perfect network could give the right class only $e / (e + 9) = 0.23$. The library stops you
# with an error that says so.
#
# </details>
