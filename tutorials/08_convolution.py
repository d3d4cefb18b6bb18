# %% [markdown]
# # 8. Convolution: what if each unit sees only a small window?
#
# In a dense layer every unit sees every input. In a *convolutional* layer each unit sees one window,
# and all the windows share the same weights, called a *filter*. What it learns in one place, it knows
# everywhere.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## A heartbeat of 100 samples
#
# A window of 20 that moves by a *stride* of 10 fits in 9 places. A window of 5 that moves by 2 fits
# over those in 3. A sigmoid then says whether the beat is abnormal. Each layer has four filters, so
# four numbers, or *channels*, in each place. The beats are made up.

# %%
beats, abnormal = tg.data.make_heartbeats(1500)
tg.viz.plot_images(beats, abnormal, names=["normal", "abnormal"], most=8).savefig(OUT / "08_beats.png")
heart = tg.Sequential(
    [
        nn.Input((100, 1)),
        nn.Conv1D(4, kernel_size=20, strides=10, activation="relu"),
        nn.Conv1D(4, kernel_size=5, strides=2, activation="relu"),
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
# ## Images
#
# Put each digit at a random place in a larger frame. A dense network must learn every digit in every
# place. *Pooling* shrinks a map by keeping the largest value in each window, so that the exact place
# matters less.

# %%
digits, y = tg.data.load_digits()
rng = np.random.default_rng(0)
X = np.zeros((len(y), 14, 14, 1))
for frame, digit in zip(X, digits, strict=True):
    top, left = rng.integers(7, size=2)
    frame[top : top + 8, left : left + 8, 0] = digit.reshape(8, 8) / 16


def dense():
    return [nn.Flatten(), nn.Dense(64, "relu"), nn.Dense(10)]


def convolutional():
    first, second = nn.Conv2D(16, 3, activation="relu"), nn.Conv2D(32, 4, activation="relu")
    return [first, second, nn.MaxPooling2D(9), nn.Flatten(), nn.Dense(10)]


accuracies, sizes = {}, {}
for layers in dense, convolutional:
    for m in 300, 1400:
        model = tg.Sequential(layers())
        model.compile(nn.Adam(0.01), nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
        model.fit(X[:m], y[:m], epochs=20, verbose=0)
        name = layers.__name__
        accuracies[name, m], sizes[name] = model.evaluate(X[1400:], y[1400:])[1], model.count_params()
        print(f"{name}, {sizes[name]:,} parameters, {m} examples: {accuracies[name, m]:.1%} on new images")

# %% [markdown]
# ## What it looks for
#
# A filter responds to patches that look like itself. A *feature map* shows where one filter
# responded. The second layer's filters combine the first layer's maps into larger shapes.

# %%
tg.viz.plot_filters(model).savefig(OUT / "08_filters.png")
tg.viz.plot_feature_maps(model, X[3]).savefig(OUT / "08_feature_maps.png")

# %% [markdown]
# ## Try it
#
# - Shuffle the pixels of every image in the same way. Which network suffers?
# - Try photos of clothes: `tg.data.load_fashion_mnist()` downloads 70,000 of them.
