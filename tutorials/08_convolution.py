# %% [markdown]
# # Lesson 8. Convolution
#
# **What if each unit sees only a small window?** In a dense layer, every unit sees every input,
# with a separate weight for each. For a signal or a picture that is wasteful. A spike is a spike
# wherever it comes, yet a dense layer must learn it again in every place. A *convolutional* layer
# makes two changes: each unit sees only a small window of the input, and all the windows share the
# same weights.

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
# ## One window, sliding
#
# The shared weights $w_0, \dots, w_{k-1}$ are called a *filter*, or kernel, and $k$ is the width of
# the window. Lay the filter over the input, starting at position $i$. Multiply the pairs, and add
# them up with a bias, just as any unit does:
#
# $$
# z_i = b + \sum_{j=0}^{k-1} w_j \, x_{i+j}.
# $$
#
# Then slide it along by one, and do the same again. Take the signal $x = [0, 0, 1, 3, 3, 1, 0]$ and
# the filter $w = [-1, 0, 1]$, with $b = 0$. The first two windows give
#
# $$
# \begin{aligned}
# z_0 &= -1 \cdot 0 + 0 \cdot 0 + 1 \cdot 1 = 1 \\
# z_1 &= -1 \cdot 0 + 0 \cdot 1 + 1 \cdot 3 = 3.
# \end{aligned}
# $$
#
# > **Predict.** Work out the other three. What is this filter looking for?

# %%
x, w = np.array([0, 0, 1, 3, 3, 1, 0]), np.array([-1, 0, 1])
z = np.array([np.sum(w * x[i : i + 3]) for i in range(5)])
print(z)

# %% The window in each of its five places, with the sum that it gives there tags=["hide-input"]
figure, plot = plt.subplots(figsize=(7.5, 3.6))
for i in range(len(z)):
    for place, value in enumerate(x):
        colour = "#ffe9a8" if i <= place < i + 3 else "white"
        corner = place - 0.5, -i - 0.4
        plot.add_patch(plt.Rectangle(corner, 1, 0.8, fc=colour, ec="#8896a6"))
        plot.text(place, -i - 0.12, value, ha="center", va="center", size=12)
    for j, weight in enumerate(w):
        plot.text(i + j, -i + 0.16, f"× {weight}", ha="center", size=8, color="C1")
    a, b, c = x[i : i + 3]
    working = f"$z_{i} = -1·{a} + 0·{b} + 1·{c} = {z[i]}$"
    plot.text(6.9, -i, working, va="center", size=12)
plot.set(xlim=(-0.6, 12.5), ylim=(-4.5, 0.5))
plot.axis("off")
figure.savefig(OUT / "08_sliding.png")

# %% [markdown]
# It subtracts the left of its window from the right, so it is positive where the signal rises and
# negative where it falls. With three weights, it finds a rising edge anywhere, in a signal of any
# length. In a network we do not choose the filter: it is learnt, like any weight. As each weight is
# used in many places, its gradient is the sum over them, by the rule of lesson 2.
#
# The window may move by more than one place at a time; that distance is the *stride*, $s$. In $n$
# inputs, the number of places where it fits is
#
# $$
# \left\lfloor \frac{n - k}{s} \right\rfloor + 1,
# $$
#
# where the brackets mean "round down". A layer usually has several filters, each looking for
# something different. So it gives several numbers in each place, which are called *channels*. The
# next layer's window covers all of them.
#
# ## A heartbeat
#
# Each of these made-up recordings is 100 measurements of a heart's voltage, one after another, in
# one channel. In an abnormal beat the spike is wider, with no dip after it, and the small bump
# before it is missing. Real signals are noisy, and so are ours.

# %% A normal and an abnormal heartbeat, each with and without its noise
beats, abnormal = tg.data.make_heartbeats(1500)
print("examples, measurements, channels:", beats.shape)

clean, _ = tg.data.make_heartbeats(1500, noise=0)
figure, plots = plt.subplots(1, 2, figsize=(7.5, 2.6), sharey=True)
for label, name in enumerate(["normal", "abnormal"]):
    i = list(abnormal).index(label)  # the first of its kind
    plots[label].plot(beats[i], color="#8896a6", linewidth=1, label="as recorded")
    plots[label].plot(clean[i], linewidth=2, label="without noise")
    plots[label].set(title=name, xlabel="time")
plots[1].legend()
figure.savefig(OUT / "08_beats.png")

# %% [markdown]
# We use four filters with a window of 20 and a stride of 10. They fit in $(100 - 20)/10 + 1 = 9$
# places, and have $4 \cdot 20 + 4 = 84$ parameters. A second layer follows. Then `Flatten` lays its
# outputs in one row, for a sigmoid unit to judge.
#
# > **Predict.** The second layer has a window of 5 and a stride of 2. In how many places does it
# > fit?

# %%
heart = tg.Sequential(
    [
        nn.Input((100, 1)),
        nn.Conv1D(filters=4, kernel_size=20, strides=10, activation="relu"),
        nn.Conv1D(filters=4, kernel_size=5, strides=2, activation="relu"),
        nn.Flatten(),
        nn.Dense(1, "sigmoid"),
    ]
)
heart.summary()
heart.compile(nn.Adam(0.01), nn.BinaryCrossentropy(), metrics=["accuracy"])
heart.fit(beats[:1000], abnormal[:1000], epochs=40, verbose=0)
_, heart_accuracy = heart.evaluate(beats[1000:], abnormal[1000:])
print(f"Accuracy on new beats: {heart_accuracy:.1%}")

# %% [markdown]
# Three places. Each of its filters covers 5 places in all 4 channels, so it happens to have
# $4 \cdot (5 \cdot 4) + 4 = 84$ parameters as well. (A *metric* is a figure that is reported but
# not trained on. `evaluate` returns the cost, and then each metric.)
#
# ## Images
#
# For a picture the window is a small square, which slides both down and across. At row $r$ and
# column $c$,
#
# $$
# z_{r,c} = b + \sum_{i} \sum_{j} w_{i,j} \, x_{r+i,\,c+j}.
# $$
#
# One filter's results form a picture too, its *feature map*, which is large wherever the image
# looks like the filter. Often we care more that something is there than exactly where. *Max
# pooling* keeps only the largest value in each block of a map:
# $\left[\begin{smallmatrix} 1 & 0 \\ 7 & 2 \end{smallmatrix}\right]$ becomes $7$. It has no
# weights.
#
# To put this to the test, we drop each digit at a random place in a larger frame.

# %% Digits at random places in a frame of 14 by 14 pixels
digits, y = tg.data.load_digits()
rng = np.random.default_rng(0)
X = np.zeros((len(y), 14, 14, 1))  # examples, height, width, channels
for frame, digit in zip(X, digits, strict=True):
    top, left = rng.integers(7, size=2)
    frame[top : top + 8, left : left + 8, 0] = digit.reshape(8, 8) / 16

figure, plots = plt.subplots(1, 6, figsize=(7.5, 1.4))
for plot, frame in zip(plots, X[:6], strict=True):
    plot.imshow(frame, cmap="Blues")
    plot.axis("off")
figure.savefig(OUT / "08_frames.png")

# %% [markdown]
# > **Predict.** Which reads new digits better: a dense network trained on 1,400 examples, or a
# > smaller, convolutional one trained on 300?


# %%
def dense():
    return [nn.Flatten(), nn.Dense(64, "relu"), nn.Dense(10)]


def convolutional():
    return [
        nn.Conv2D(16, 3, activation="relu"),  # 16 filters of 3 by 3; maps of 12 by 12
        nn.Conv2D(32, 4, activation="relu"),  # 32 filters of 4 by 4; maps of 9 by 9
        nn.MaxPooling2D(9),  # blocks of 9 by 9, so one number for each map
        nn.Flatten(),
        nn.Dense(10),
    ]


loss = nn.SparseCategoricalCrossentropy(from_logits=True)
accuracies, sizes = {}, {}
for layers in dense, convolutional:
    for m in 300, 1400:
        model, name = tg.Sequential(layers()), layers.__name__
        model.compile(nn.Adam(0.01), loss, metrics=["accuracy"])
        model.fit(X[:m], y[:m], epochs=20, verbose=0)
        _, accuracy = model.evaluate(X[1400:], y[1400:])
        accuracies[name, m], sizes[name] = accuracy, model.count_params()
        print(f"{name}, {sizes[name]:,} parameters, {m} examples: {accuracy:.1%}")

# %% [markdown]
# The dense network has to meet every digit in every place. In the convolutional one, a filter finds
# its pattern anywhere, and the pooling then forgets where. So it needs fewer parameters and far
# less data.
#
# ## Edges, then parts, then wholes
#
# Here are the first layer's filters, from the last network that we trained. Blue weights are
# positive, and orange ones negative.

# %% The sixteen learnt filters of the first layer
tg.viz.plot_filters(model).savefig(OUT / "08_filters.png")

# %% [markdown]
# Many have blue on one side and orange on the other, like our $[-1, 0, 1]$: they find edges, each
# at its own angle. A second-layer unit sees 4 by 4 of those findings. Four windows of 3, each one
# pixel further on, span 6, so it sees 6 by 6 pixels. So it can respond to edges in a certain
# arrangement, such as a corner or a curve. To see what excites a unit, search all the images for
# the patches where it is most active.

# %% What most excites each layer: edges, then parts, then whole digits tags=["hide-input"]
first = model.layers[0](X).numpy()
second = model.layers[1](first).numpy()
outputs = model.predict(X)[:, None, None, :]
views = {
    "layer 1 sees 3 × 3": (first, 3),
    "layer 2 sees 6 × 6": (second, 6),
    "the output sees it all": (outputs, 14),
}
figure, plots = plt.subplots(1, 3, figsize=(8.4, 4.2))
figure.get_layout_engine().set(wspace=0.12)
for plot, (title, (maps, size)) in zip(plots, views.items(), strict=True):
    for unit in range(6):
        activity = maps[..., unit]
        for rank, i in enumerate(np.argsort(-activity.max(axis=(1, 2)))[:4]):
            top, left = np.unravel_index(activity[i].argmax(), activity[i].shape)
            patch = X[i, top : top + size, left : left + size, 0]
            place = rank, rank + 0.9, unit + 0.85, unit
            plot.imshow(patch, cmap="Blues", vmin=-0.1, vmax=1, extent=place)
    plot.set(title=title, xlim=(0, 3.9), ylim=(5.85, 0))
    plot.axis("off")
figure.savefig(OUT / "08_edges_parts_wholes.png")

# %% [markdown]
# Each row of four belongs to one unit. The first layer likes edges, the second likes parts of
# digits, and the outputs like whole digits, wherever they are. Nobody designed that order. Large
# networks that are trained on photos of faces find the same one, from edges through eyes and noses
# to faces.
#
# Finally, here is one image on its way through. Each small picture is one filter's feature map.

# %% The feature maps of one digit, layer by layer
tg.viz.plot_feature_maps(model, X[3]).savefig(OUT / "08_feature_maps.png")

# %% [markdown]
# Darker blue means larger. The first layer's maps still show the digit, and some trace one side of
# its strokes. A blue background is only that filter's bias, and an empty map has found nothing. The
# later ones are mostly blank, with a spot where a part was found.
#
# ## In TensorFlow
#
# ```python
# from tensorflow.keras import layers
#
# layers.Conv1D(4, kernel_size=20, strides=10)   # nn.Conv1D(4, 20, strides=10)
# layers.Conv2D(16, 3, activation="relu")        # nn.Conv2D(16, 3, activation="relu")
# layers.MaxPooling2D(2)                         # nn.MaxPooling2D(2)
# ```
#
# ## Exercises
#
# In [`e17_convolution`](../docs/exercises.md) you build a convolution from a dense layer and a way
# of cutting out windows, and watch it learn its filters.
#
# ## Questions
#
# **1.** A colour photo is 28 by 28 pixels, with 3 channels. What shape does `nn.Conv2D(8, 5)` make
# of it, and with how many parameters?
#
# <details><summary>Answer</summary>
#
# The window fits in $28 - 5 + 1 = 24$ places each way, so the result is 24 by 24, with 8 channels.
# Each filter has $5 \cdot 5 \cdot 3$ weights and a bias, so there are $8 \cdot 76 = 608$
# parameters.
#
# </details>
#
# **2.** How many would it have for a photo of 1,000 by 1,000?
#
# <details><summary>Answer</summary>
#
# Still 608. The number depends on the window and the channels, and not on the size of the image.
#
# </details>
#
# **3.** Shuffle the pixels of every image, all in the same way. Which of our two networks suffers?
#
# <details><summary>Answer</summary>
#
# The convolutional one. It assumes that neighbouring pixels belong together, and that a pattern
# means the same everywhere. The dense one never knew which pixels were neighbours. For the same
# reason, convolution is no use on a table whose columns are in no special order.
#
# </details>
