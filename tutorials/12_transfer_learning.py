# %% [markdown]
# # 12. Transfer learning: can a network reuse what it learnt elsewhere?
#
# You have few examples of your own task, and plenty of another with the same kind of input.
# *Pre-train* on the plentiful one. Then replace the last layer, the *head*, and *fine-tune* on yours.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import data, evaluation, nn

PHOTOS = None  # or a folder of your own, which holds a folder of photos for each class

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)


def trained(layers, X, y, epochs, rate=0.003):
    model = tg.Sequential(layers)
    model.compile(nn.Adam(rate), nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
    model.fit(X, y, epochs=epochs, verbose=0)
    return model


def scrawled(m, characters, seed):
    X, y = data.make_characters(m, characters, size=16, seed=seed)
    turn, shift = nn.RandomRotation(0.05, "constant"), nn.RandomTranslation(0.1, 0.1, "constant")
    unsteady_hand = tg.Sequential([turn, nn.RandomWarp(0.12, fill_mode="constant"), shift])
    return unsteady_hand(X, training=True).numpy(), y


def body():
    first = [nn.Conv2D(16, 5, activation="relu"), nn.MaxPooling2D()]
    return [
        *first,
        nn.Conv2D(32, 3, activation="relu"),
        nn.MaxPooling2D(),
        nn.Flatten(),
        nn.Dense(64, "relu"),
    ]


# %% [markdown]
# ## Pre-train on letters

# %%
letters = "ABCDEFGHJKLMNPQRTUVWXYabdefhkmnrt"
X_letters, y_letters = scrawled(12_000, letters, seed=0)
reader = trained([*body(), nn.Dense(len(letters))], X_letters, y_letters, epochs=6)

# %% [markdown]
# Why should that help with anything else? The first layer has learnt to find edges and strokes, which
# every character is made of.

# %%
tg.viz.plot_filters(reader).savefig(OUT / "12_filters.png")

# %% [markdown]
# ## Fine-tune on digits
#
# The pre-trained network has never seen a digit. There are two ways to use it: *freeze* it and train
# only the new head, or train everything. Compare both with starting from scratch.

# %%
X, y = scrawled(3000, "0123456789", seed=1)
X_cv, y_cv = X[2000:], y[2000:]


def three_ways(X, y, X_cv, epochs):
    frozen = reader.without_head()
    frozen.trainable = False
    starts = {"from scratch": body(), "head only": [frozen], "everything": [reader.without_head()]}
    return {
        name: trained([*start, nn.Dense(10)], X, y, epochs).evaluate(X_cv, y_cv)[1]
        for name, start in starts.items()
    }


accuracies = {}
for each, epochs in (2, 100), (10, 40), (150, 8):
    rows = np.concatenate([np.flatnonzero(y[:2000] == digit)[:each] for digit in range(10)])
    result = accuracies[each] = three_ways(X[rows], y[rows], X_cv, epochs)
    print(
        f"{each:3} of each digit:", ", ".join(f"{name} {accuracy:.1%}" for name, accuracy in result.items())
    )
    print("    best:", max(result, key=result.get))

# %% [markdown]
# ## Only for the same kind of input
#
# Shuffle the pixels, in the same way in every image. Nothing is lost, but these are no longer
# pictures, and knowing about strokes is little use.

# %%
shuffled = X.reshape(len(X), -1)[:, np.random.default_rng(0).permutation(256)].reshape(X.shape)
rows = np.concatenate([np.flatnonzero(y[:2000] == digit)[:10] for digit in range(10)])
unrelated = three_ways(shuffled[rows], y[rows], shuffled[2000:], epochs=40)
print(
    "Shuffled pixels, 10 of each:",
    ", ".join(f"{name} {accuracy:.1%}" for name, accuracy in unrelated.items()),
)

# %% [markdown]
# ## Your own photos
#
# Usually someone else has done the pre-training. ResNet-18 learnt from a million photos; it needs
# `pip install ".[pretrained]"` and a download of 47 MB. A frozen network always gives the same
# features, so compute them once.

# %%
if PHOTOS is not None:
    photos, labels, names = data.load_image_folder(PHOTOS, preprocess=tg.pretrained.preprocess)
    base = tg.pretrained.resnet18(include_top=False)
    train, cv, _ = evaluation.split(base.predict(photos), labels, (0.75, 0.25, 0), stratify=True)
    head = trained([nn.Dense(len(names))], *train, epochs=100)
    print(f"{head.evaluate(*cv)[1]:.0%} right on held-out photos of {names}")
    tg.Sequential([nn.Input((224, 224, 3)), base, head]).save(OUT / "12_photos.safetensors")

# %% [markdown]
# ## Try it
#
# - Pre-train on only three letters. How much still transfers?
# - Take twenty photos each of three things on your desk, and set `PHOTOS`.
