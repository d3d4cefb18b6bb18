# %% [markdown]
# # Lesson 4. Training
#
# **How does a network find its own weights?** We have the two halves: the forward pass makes a
# prediction, and backpropagation says which way each weight should move. Training is a loop that
# repeats them. We write that loop by hand, then let the library run it, and then look inside to see
# what was learnt.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

tg.set_seed(1)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## The roasts
#
# Coffee beans roast well only at the right heat for the right time. Too cool or too brief, and they
# are raw. Too hot for too long, and they burn. Each of our made-up examples has two features, the
# temperature and the minutes, and a *label* $y$, the right answer: 1 for a good roast and 0 for a
# bad one.

# %% The good roasts fill a triangle, and the bad ones lie all round it
X, y = tg.data.make_coffee_roasting(600)
print(f"X has shape {X.shape}, and {y.mean():.0%} of the roasts are good")

plt.figure()
plt.scatter(X[y == 0, 0], X[y == 0, 1], s=14, marker="x", color="C6", label="bad")
plt.scatter(X[y == 1, 0], X[y == 1, 1], s=14, color="C1", label="good")
plt.gca().set(xlabel="temperature, °C", ylabel="minutes")
plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.savefig(OUT / "04_roasts.png")

# %% [markdown]
# Logistic regression separates two classes with one straight line, and no line will do here.
#
# > **Predict.** Each hidden unit is a logistic regression, and so draws one line. How many do we
# > need to surround the good roasts?
#
# ## Normalize first
#
# Temperatures differ by tens of degrees, and times by a minute or two. A weight's gradient is
# multiplied by its input, as we saw in lesson 2. So a step that suits one feature's weight would be
# far too large for the other's. We therefore *normalize* each feature: subtract its mean $\mu$, and
# divide by its standard deviation $s$, which measures its spread.
#
# $$
# x_\text{scaled} = \frac{x - \mu}{s}
# $$
#
# Our temperatures have a mean near 220 and a spread near 40, so 260 °C becomes about 1, and 180 °C
# about $-1$. The `Normalization` layer does this, once `adapt` has measured $\mu$ and $s$. Any new
# roast must be scaled with those same numbers.

# %%
normalize = nn.Normalization()
normalize.adapt(X)
X_scaled = normalize(X).numpy()


def network():
    hidden, output = nn.Dense(3, "sigmoid"), nn.Dense(1, "sigmoid")
    return tg.Sequential([nn.Input((2,)), hidden, output])


model = network()
model.summary()

# %% [markdown]
# A triangle has three sides, so we took three hidden units. They have $2 \cdot 3$ weights and 3
# biases, and the output has 3 weights and a bias: 13 parameters. The weights start as small random
# numbers. In the table, `None` stands for any number of examples, and *trainable* means that
# training may change them.
#
# ## The loss
#
# The *loss* says how wrong one prediction is. For yes or no, we use the *logistic loss*, also named
# *binary cross-entropy*. If the network gives the probability $\hat y$ ("y hat") to a good roast,
# then
#
# $$
# L = -y \log \hat y - (1 - y) \log (1 - \hat y).
# $$
#
# Since $y$ is 0 or 1, only one term counts, and the loss is minus the logarithm of the probability
# given to what really happened. (Our $\log$ is the natural one.) For a good roast, $\hat y = 0.9$
# costs $-\log 0.9 = 0.11$, an undecided $0.5$ costs $0.69$, and a confident mistake of $0.01$ costs
# $4.6$. The *cost* $J$ is the mean loss over all $m$ examples:
#
# $$
# J = \frac1m \sum_{i=1}^m L_i .
# $$
#
# The loss must suit what you predict:
#
# | To predict | Loss of one example | In `nn` |
# | --- | --- | --- |
# | Yes or no | as above | `BinaryCrossentropy` |
# | A quantity | $(\hat y - y)^2$, with no half | `MeanSquaredError` |
# | One class of many | see [lesson 6](06_softmax.py) | `SparseCategoricalCrossentropy` |
#
# ## The loop, by hand
#
# *Gradient descent* moves every parameter a little way against its gradient, which is downhill:
#
# $$
# w \leftarrow w - \alpha \, \frac{\partial J}{\partial w}.
# $$
#
# The arrow means "becomes", and $\alpha$ is the *learning rate*, which sets the size of the step.
# If $w = 0.5$, its gradient is $-0.02$ and $\alpha = 3$, then $w$ becomes $0.5 + 0.06 = 0.56$. Go
# forward, measure, go backward, step, and repeat. We call `model(X)`, which records the graph, and
# not `model.predict(X)`, which gives only the numbers.

# %%
loss = nn.BinaryCrossentropy()
for step in range(5001):
    J = loss(y, model(X_scaled))  # forward, and measure
    J.backward()  # backward
    with tg.no_grad():  # the step itself must not be recorded in a graph
        for parameter in model.parameters():  # W1, b1, W2 and b2
            parameter -= 3.0 * parameter.grad
            parameter.grad = None  # or the next gradient would be added to this one
    if step % 1000 == 0:
        print(f"step {step:4}: J = {J.item():.3f}")


def accuracy(model):
    """The share of the roasts that it gets right."""
    return np.mean((model.predict(X_scaled)[:, 0] >= 0.5) == y)


by_hand = accuracy(model)
print(f"Accuracy: {by_hand:.1%}")

# %% [markdown]
# ## The same loop, ready made
#
# Every network is trained by that loop, so the library has it built in. `compile` chooses the loss
# and the *optimizer*, the rule for stepping. `fit` runs the loop, with one difference. Instead of
# reading all the examples before each step, it shuffles them and steps after each *batch* of 32. A
# batch gives only a rough gradient, but a much cheaper one, so we take more and shorter steps. This
# is *stochastic* (random) gradient descent, or SGD. One pass through all the examples is an
# *epoch*; ours has 19 steps.

# %% The loss falls quickly in the first epochs, and then slowly
model = network()
model.compile(optimizer=nn.SGD(learning_rate=1.0), loss=nn.BinaryCrossentropy())
history = model.fit(X_scaled, y, epochs=600, verbose=0)  # verbose=0: print nothing
by_fit = accuracy(model)
print(f"Accuracy: {by_fit:.1%}")
figure = tg.plot(history)
figure.axes[0].set_yscale("linear")
figure.savefig(OUT / "04_history.png")

# %% [markdown]
# Look at this curve whenever you train. (Libraries call the cost "the loss" too, and so shall we.)
# The line marked *guessing* is the cost of ignoring the inputs and giving every roast the same 20 %
# chance. A network that has learnt something ends far below it.
#
# ## What did each unit learn?
#
# We can ask each unit about every point of the plane, and shade the point by the answer.

# %% Each hidden unit shades one side of a line, and the output shades the triangle tags=["hide-input"]
heat, minutes = np.meshgrid(np.linspace(150, 285, 100), np.linspace(11.5, 15.5, 100))
plane = normalize(np.column_stack([heat.ravel(), minutes.ravel()]))
maps = np.hstack([model.layers[0](plane).numpy(), model(plane).numpy()])
titles = ["hidden unit 1", "hidden unit 2", "hidden unit 3", "output"]
figure, plots = plt.subplots(2, 2, figsize=(7, 5.2), sharex=True, sharey=True)
for plot, values, title in zip(plots.flat, maps.T, titles, strict=True):
    values, levels = values.reshape(heat.shape), np.linspace(0, 1, 11)
    shading = plot.contourf(heat, minutes, values, levels, cmap="Blues")
    plot.scatter(*X[y == 1].T, s=6, color="C1")
    plot.set(title=title, xlabel="°C", ylabel="minutes")
    plot.label_outer()
figure.colorbar(shading, ax=plots, label="activation (dots are good roasts)")
figure.savefig(OUT / "04_units.png")

# %% [markdown]
# Each hidden unit has found one side of the triangle: too brief, overdone, or too cool. The output
# says "good" where none of the three applies. Nobody told the network that a roast can fail in
# three ways. It made up those features itself, and that is what sets a network apart from logistic
# regression.
#
# We were a little lucky. From about half of all random starts, this network gets stuck with only
# two useful lines, at an accuracy near 93 %. Spare units cure that: with six, enough of them start
# in a good place. So in practice we give a network more units than it strictly needs.
#
# ## Why not start from zero?
#
# Logistic regression can start with all its weights at 0. Let us try that here. The library knows
# this mistake, and will warn us.
#
# > **Predict.** After training, how will the three hidden units' weights compare?

# %%
hidden = nn.Dense(3, "sigmoid", kernel_initializer="zeros")  # kernel is a name for W
output = nn.Dense(1, "sigmoid", kernel_initializer="zeros")
stuck = tg.Sequential([nn.Input((2,)), hidden, output])
stuck.compile(nn.SGD(1.0), nn.BinaryCrossentropy())
stuck.fit(X_scaled, y, epochs=200, verbose=0)
W_stuck = hidden.kernel.numpy()
print(f"W, with a column for each unit:\n{W_stuck.round(2)}")
print(f"Accuracy: {accuracy(stuck):.1%}")

# %% [markdown]
# Units that start alike compute the same thing, get the same gradient, and take the same step, for
# ever. Three act as one, and one line cannot make a triangle. Random starting weights are there to
# make the units differ.
#
# ## In TensorFlow
#
# ```python
# import tensorflow as tf
# from tensorflow.keras.layers import Dense
#
# normalize = tf.keras.layers.Normalization()      # nn.Normalization()
# normalize.adapt(X)
# model = tf.keras.Sequential([Dense(3, "sigmoid"), Dense(1, "sigmoid")])
# model.compile(
#     optimizer=tf.keras.optimizers.SGD(1.0),      # nn.SGD(1.0)
#     loss=tf.keras.losses.BinaryCrossentropy(),   # nn.BinaryCrossentropy()
# )
# model.fit(normalize(X), y, epochs=10)            # the same
# ```
#
# ## Exercises
#
# Write the logistic loss in [`c3_losses`](../docs/exercises.md). After lesson 6, the engine track
# reaches this loop too, and your own framework learns these roasts.
#
# ## Questions
#
# **1.** The stuck network is right about 80 % of the time. Is that good?
#
# <details><summary>Answer</summary>
#
# No. Four roasts in five are bad, so always saying "bad" does just as well. Compare every score
# with what guessing would get. [Lesson 13](13_skewed_classes.py) is about this trap.
#
# </details>
#
# **2.** What goes wrong without the line `parameter.grad = None`?
#
# <details><summary>Answer</summary>
#
# `backward()` adds to `.grad`, so each step would use the sum of all the gradients so far,
# including those of weights that have long since moved. Try it: the library warns you.
#
# </details>
#
# **3.** You want a prediction for 200 °C and 13 minutes. What is wrong with
# `model.predict([[200, 13]])`?
#
# <details><summary>Answer</summary>
#
# The model was trained on scaled features, and to it 200 means two hundred standard deviations
# above the mean. Use `model.predict(normalize([[200, 13]]))`, or make `normalize` the model's first
# layer, so that it cannot be forgotten.
#
# </details>
