# %% [markdown]
# # Lesson 17. When it will not learn
#
# **The loss does not fall, so what is wrong?** Sooner or later you will build a network that runs
# without an error and learns nothing. It is tempting to change things at random until it works. A
# doctor does better: she knows what health looks like, takes a few measurements, and tests her
# suspicion before she operates. We shall break one network in five ways, and learn to tell them
# apart.

# %%
import warnings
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
# ## What health looks like
#
# The patient is the digits network of lesson 6. Its arguments are there for us to break it with.

# %%
X, y = tg.data.load_digits()
X = X / 16


def network(rate=0.1, hidden=(25, 15), activation="relu", penalty=None):
    tg.set_seed(0)
    layers = [nn.Dense(n, activation, kernel_regularizer=penalty) for n in hidden]
    model = tg.Sequential([*layers, nn.Dense(10)])
    model.compile(nn.SGD(rate), nn.SparseCategoricalCrossentropy(from_logits=True))
    return model


healthy = network()
histories = {"healthy": healthy.fit(X, y, epochs=15, verbose=0)}
report = tg.checkup(healthy, X, y)
print(report)

# %% [markdown]
# `tg.checkup` works on copies, and leaves your model as it was. It takes four kinds of measurement,
# and you could take each by hand.
#
# **Is it better than guessing?** With ten equally common classes, a model that ignores its input
# scores $-\log \frac{1}{10} = 2.30$. A loss that settles there has learnt nothing.
#
# **Can it memorize eight examples?** This is tried on a new copy, at the best learning rate that
# was found. Any working network can do it. If yours cannot, the fault is in its design, and neither
# more data nor another rate will help.
#
# **Is every layer alive?** The first table names the layers `dense`, `dense_1` and `dense_2`.
# *Activations* is the typical size of a layer's outputs, and anything from about 0.1 to 10 is fine.
# *Dead* is the share of ReLU units that give 0 for every example, and a few do no harm. *Saturated*
# is the share of a sigmoid's outputs that lie on its flat ends. *Gradient* is the size of the
# gradient that one example sends back to the layer's weighted sums, and should be similar in all
# the layers. The last column is the size of one step beside the size of the weights:
#
# $$
# \frac{\text{update}}{\text{weight}}
# = \frac{\alpha \cdot \text{size of } \partial J / \partial W}{\text{size of } W}.
# $$
#
# A single weight's gradient, averaged over the examples, is far smaller than the table's: say
# 0.003. With a rate $\alpha$ of 0.1 and weights of about 0.2, the ratio is then 0.0015. Around a
# thousandth is healthy. At a millionth the layer is standing still, and near 1 it is being
# overwritten at every step.
#
# **Would another rate do better?** The second table trains a new copy at each rate, for a short
# while.
#
# ## Five patients
#
# `fit` would warn about each of these, and suggest a check-up. We silence it here, to do the
# diagnosing ourselves.
#
# > **Predict.** Will you be able to tell the five faults apart by their loss curves?

# %% The healthy loss falls, and all five broken ones lie on the line of guessing
shuffled_y = np.random.default_rng(0).permutation(y)
patients = {
    "A: rate of 5": (network(rate=5), X, y),
    "B: pixels up to 255": (network(), X * 255, y),
    "C: eight sigmoid layers": (network(hidden=[25] * 8, activation="sigmoid"), X, y),
    "D: L2 of 0.5": (network(penalty=nn.L2(0.5)), X, y),
    "E: labels shuffled": (network(), X, shuffled_y),
}
with warnings.catch_warnings(action="ignore", category=tg.MistakeWarning):
    for name, (model, inputs, targets) in patients.items():
        histories[name] = model.fit(inputs, targets, epochs=15, verbose=0)

plt.figure(figsize=(7, 3.4))
for name, history in histories.items():
    plt.plot(range(1, 16), history.history["loss"], label=name)
plt.gca().set(xlabel="epoch", ylabel="loss", ylim=(0, 3))
plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.savefig(OUT / "17_five_faults.png")

# %% [markdown]
# No. After the first epoch, all five lie on top of one another at 2.3. The loss curve says *that*
# something is wrong, but not what. So we look inside.

# %%
reports = {name[0]: tg.checkup(*patient) for name, patient in patients.items()}

# %% [markdown]
# ## A: the steps are too long
#
# Lesson 7 showed a rate that jumps across the valley. In a network, one such jump can do lasting
# harm. Say that a ReLU unit's weighted sums lie between $-1$ and $2$, and its bias has a gradient
# of $0.5$. A rate of 5 lowers the bias by $2.5$, and now the sum is negative for every example. The
# unit's slope is 0, so it gets no gradient, and can never come back.

# %% Patient A's layers, and the loss that each learning rate reaches
print(*reports["A"].findings, sep="\n\n")
tg.plot(reports["A"]).savefig(OUT / "17_rate.png")

# %% [markdown]
# The dead units are only a *symptom*, and the report says so. It knows because it made a *trial*:
# it trained a copy with the cure, and saw both troubles go. The left of the plot shows the layers,
# with the one that the report names in pink. The hidden ones are dead, so nothing moves any more.
# The right shows the loss against the learning rate. It is a valley, between rates that are too low
# and too high, and this patient is far up its right side.
#
# ## B: the inputs are too large
#
# > **Predict.** This patient's rate is the healthy one. Why might it suffer in the same way as A?

# %%
print(*reports["B"].findings, sep="\n\n")

# %% [markdown]
# A first-layer weight's gradient is its input times the gradient of its unit, so inputs that are
# 255 times as large make its steps at least 255 times as long. The symptom is the same as A's, but
# the cause differs, and so does the cure. (To *standardize* is to normalize, as in lesson 4. With
# `axis=None`, all the pixels share one mean and one spread.)
#
# ## C: the gradient vanishes

# %% Patient C's gradient shrinks at every layer on its way back
print(*reports["C"].findings, sep="\n\n")
tg.plot(reports["C"]).savefig(OUT / "17_vanishing.png")

# %% [markdown]
# This is lesson 5's vanishing gradient. Notice the steady fall in the gradient's size, from the
# last layer down to the first. Notice too that no learning rate gets clearly below guessing. When
# no rate helps, stop adjusting the rate. (In the cure, `"he_normal"` draws starting weights of a
# size that suits ReLUs.)
#
# ## D: the penalty is too strong
#
# Our hidden layers start with a $\sum w^2$ of over 50, so a factor of 0.5 adds over 25 to the cost.
# Reading every digit perfectly would save only 2.3.
#
# > **Predict.** What is the cheapest thing for the network to do?

# %%
print(*reports["D"].findings, sep="\n\n")

# %% [markdown]
# It sets its weights to zero and ignores the data. The optimizer has done just what we asked of it.
# This often happens when you pass a textbook's $\lambda$ where the factor $\lambda / 2m$ was meant.
#
# ## E: there is nothing to learn

# %%
print(*reports["E"].findings, sep="\n\n")
for name, found in reports.items():
    print(f"Can {name} memorize eight examples?", found.memorizes_a_batch)

# %% [markdown]
# Only C and D cannot memorize, since their faults are in the design. A and B can, given a new start
# and a better rate.
#
# E's network is in perfect health, and even simple tests, such as comparing each image with those
# most like it, find no pattern. The labels no longer belong to their images, as happens when `X` is
# shuffled or sorted without `y`. No setting can cure that. Before you blame a model, look at a few
# of its examples beside their labels.
#
# ## Try the cure
#
# A diagnosis is only a guess until the cure works. Change one thing, and start again from new
# weights, since the old ones may be spoilt. Here is patient C with ReLUs, and nothing else changed.

# %%
cured = network(hidden=[25] * 8, activation="relu")
cured.fit(X, y, epochs=15, verbose=0)
before, after = patients["C: eight sigmoid layers"][0].score(X, y), cured.score(X, y)
print(f"Training accuracy with sigmoids {before:.0%}, and with ReLUs {after:.0%}")

# %% [markdown]
# So when a network will not learn, ask in this order. Do the examples match their labels? Are the
# inputs near 1 in size? Can it memorize eight of them? Does the gradient reach every layer? And
# only then: is the rate right? [The check-up's page](../docs/checkup.md) lists everything that it
# looks for, and shows how to watch the layers during training.
#
# ## In TensorFlow
#
# Keras has no check-up, but you can take its measurements yourself. These are the sizes of the
# weights' gradients:
#
# ```python
# import numpy as np
# import tensorflow as tf
# from tensorflow.keras.layers import Dense
#
# model = tf.keras.Sequential([Dense(25, "sigmoid"), Dense(10)])
# loss = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)
# with tf.GradientTape() as tape:
#     J = loss(y, model(X))
# for gradient in tape.gradient(J, model.trainable_weights):
#     print(np.abs(gradient).mean())
# ```
#
# ## Exercises
#
# In [`e13_layer`](../docs/exercises.md) you draw starting weights that keep the activations at a
# steady size from layer to layer. After `e14_training`, try breaking your own training loop in the
# ways shown here.
#
# ## Questions
#
# **1.** A network for yes or no, with as many of each, is stuck at a loss of 0.69. What does that
# number tell you?
#
# <details><summary>Answer</summary>
#
# It is $-\log 0.5$, the loss of guessing. The network gives every example a chance of one half.
#
# </details>
#
# **2.** You find that patient A's rate is too high, lower it, and call `fit` again on the same
# model. Why does it still not learn?
#
# <details><summary>Answer</summary>
#
# Its units are already dead, and get no gradient at any rate. Create the model again.
#
# </details>
#
# **3.** The training loss falls nearly to 0, but the cv loss is high. Is that one of this lesson's
# faults?
#
# <details><summary>Answer</summary>
#
# No. That network learns very well, but learns the wrong thing: it overfits. See
# [lesson 10](10_bias_and_variance.py). Give `tg.checkup` your cv set, as `validation_data`, and it
# looks for that too.
#
# </details>
