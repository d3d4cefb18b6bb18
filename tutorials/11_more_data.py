# %% [markdown]
# # Lesson 11. Error analysis and more data
#
# **Which data should you get more of?** Lesson 10 may tell you that you need more data. But "more
# of everything" is slow and expensive. Usually the errors bunch together in a few kinds of example,
# and if you find out which, a little data of the right kind goes a long way. Some of it you can
# even make yourself.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import data, evaluation, nn

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## The loop
#
# Nobody gets a model right the first time. The work goes round a loop.

# %% A loop: choose, train, diagnose, and choose again tags=["hide-input"]
steps = {
    "Choose\nthe model and the data": (0, 1),
    "Train": (1.3, 0),
    "Diagnose\nbias, variance, the errors": (-1.3, 0),
}
figure, plot = plt.subplots(figsize=(6, 2.6))
card = {"boxstyle": "round,pad=0.6", "fc": "#dceaf7", "ec": "C6"}
texts = [plot.text(*at, step, ha="center", bbox=card) for step, at in steps.items()]
places = list(steps.values())
for i in range(3):
    ends = {
        "patchA": texts[i - 1].get_bbox_patch(),
        "patchB": texts[i].get_bbox_patch(),
    }
    arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-0.25", "color": "C1"}
    plot.annotate("", places[i], places[i - 1], arrowprops=arrow | ends | {"lw": 2})
plot.set(xlim=(-2.3, 2), ylim=(-0.6, 1.5))
plot.axis("off")
figure.savefig(OUT / "11_loop.png")

# %% [markdown]
# You *choose* a model, its hyperparameters and its data. You *train* it, and it falls short. You
# *diagnose* why, and that tells you what to choose differently. How quickly a project moves depends
# mostly on the third step, since without it the next choice is a guess. So get a rough model
# working early, and go round many times.
#
# There are two things to change on each trip. The *model-centric* way keeps the data fixed and
# improves the model, as we have done so far. The *data-centric* way keeps the model fixed and
# improves the data: it adds the kinds of example that are missing, and corrects wrong labels.
# Standard models are now good enough that the second often pays better. In this lesson the network
# always keeps the same design.
#
# ## Group the errors, and count
#
# *Error analysis* is nothing more than looking at the cv examples that the model got wrong, a
# hundred or so, and tagging each with what seems to be the matter. One example may get several
# tags. Then count. Even a perfect cure for one tag can win only that tag's errors:
#
# $$
# \text{most to gain} = \frac{\text{errors with the tag}}{\text{all cv examples}}.
# $$
#
# Suppose that a spam filter gets 100 of 500 emails wrong. You find that 21 of those sell medicines,
# and 3 use deliberate misspellings. A clever detector of misspellings could gain at most $3/500$,
# or 0.6 percentage points. Medicines offer 4.2. An hour of counting has saved you weeks on the
# wrong problem.
#
# Let us set up such a case. Our training digits are tidy. In real use, we pretend, some arrive
# shifted diagonally by a pixel, and some are faint. We know the tags because we do the damage
# ourselves.

# %%
pixels, y = data.load_digits()
images = pixels.reshape(-1, 8, 8, 1) / 16
images = np.pad(images, [(0, 0), (2, 2), (2, 2), (0, 0)])  # a margin, to move in
train, (X_cv, y_cv), _ = evaluation.split(images, y, (0.3, 0.7, 0))

rng = np.random.default_rng(0)
tags = {"shifted": rng.random(len(y_cv)) < 0.4, "faint": rng.random(len(y_cv)) < 0.15}
for i in np.flatnonzero(tags["shifted"]):
    X_cv[i] = np.roll(X_cv[i], rng.choice([-1, 1], 2), axis=(0, 1))
X_cv[tags["faint"]] *= 0.6


def trained(X, y, epochs, first=()):
    """Always the same network, perhaps with some layers put before it."""
    layers = [*first, nn.Flatten(), nn.Dense(100, "relu"), nn.Dense(y.max() + 1)]
    model = tg.Sequential(layers)
    loss = nn.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(nn.Adam(0.003), loss, metrics=["accuracy"])
    model.fit(X, y, epochs=epochs, verbose=0)
    return model


# %% [markdown]
# > **Predict.** Which will trouble a dense network more: a shift of one pixel, or ink that is 40 %
# > fainter?

# %% The digits that the network got wrong most confidently
plain = trained(*train, epochs=80)
errors = evaluation.error_analysis(plain, X_cv, y_cv, tags=tags)
print(errors)
tg.plot(errors).savefig(OUT / "11_errors.png")

# %% [markdown]
# (*Confidence* is the probability that the model gave to its wrong answer, which stands above each
# picture.) Read the last table first. Shifted digits make up nearly all of the errors: each weight
# belongs to one pixel, so ink that has moved meets the wrong weights. Faint ones go wrong only
# about as often as digits in general do, mostly because some of them are shifted too. So we should
# work on shifts.
#
# Notice that you can read most of these digits yourself. Error analysis depends on that. Where
# people cannot judge the task, as in guessing which advertisement will be clicked, there is little
# to see in the errors.
#
# ## Augment: new examples from old
#
# A 3 that is moved, turned a little or stretched is still a 3. So from one labelled example we can
# make many, at no cost. This is *data augmentation*. An augmentation layer distorts each image
# differently every time that it is trained on, and does nothing when the model predicts.
# `training=True` lets us see it at work. A *warp* bends the image like a sheet of rubber; too much,
# and it is no longer a 3.

# %% One digit shifted, turned, zoomed and warped at random
kinds = {
    "shift": nn.RandomTranslation(0.12, 0.12),  # by up to 12 % each way
    "turn": nn.RandomRotation(0.08),  # by up to 8 % of a full turn
    "zoom": nn.RandomZoom(0.3),
    "warp": nn.RandomWarp(0.15),
}
copies = images[[3] * 8]
samples = np.concatenate(
    [kind(copies, training=True).numpy() for kind in kinds.values()]
)
tg.viz.plot_images(samples, np.repeat(list(kinds), 8)).savefig(OUT / "11_augmented.png")

# %% [markdown]
# > **Predict.** We train with random shifts, with mirror flips, or with random specks on the
# > pixels. The shifts should help. Will the other two, since they also make more examples?

# %%
distortions = {
    "shifts": nn.RandomTranslation(0.12, 0.12),
    "flips": nn.RandomFlip("horizontal"),
    "pixel noise": nn.GaussianNoise(0.1),
}
accuracies = {"nothing": plain.evaluate(X_cv, y_cv)[1]}
for name, layer in distortions.items():
    accuracies[name] = trained(*train, epochs=80, first=[layer]).evaluate(X_cv, y_cv)[1]
for name, accuracy in accuracies.items():
    print(f"Augmented with {name}: {accuracy:.1%}")

# %% [markdown]
# Only the shifts. **A distortion helps when it resembles what the model will really meet.** No one
# will show it a mirrored or a speckled digit, so learning to read those is wasted effort.
#
# ## Sound, likewise
#
# To give a sound to a network, cut it into short slices, and measure how loud each pitch is in each
# slice. The result is a picture, called a *spectrogram*. Our clips are five made-up vowels,
# recorded in silence, but the model is to be used on a bad phone line in a noisy room. So we add
# just that damage to copies of the training clips.

# %% The spectrogram of a vowel, clean and then damaged
RECORDINGS = None  # or a folder of your own, with a folder of sound files for each word
if RECORDINGS is None:
    clips, words = data.make_vowels(400)
else:
    clips, words, _ = data.load_sound_folder(RECORDINGS)
# stratify gives each set its share of each vowel.
sounds = evaluation.split(clips, words, (0.5, 0.5, 0), stratify=True)
(clean, said), (clips_cv, said_cv) = sounds.train, sounds.cv


def on_the_phone(clips):
    noisy = data.add_background_noise(clips, snr_db=0)  # 0 means as loud as the voice
    return data.bad_phone_line(noisy)


heard, damaged = data.spectrogram(on_the_phone(clips_cv)), on_the_phone(clean)
hearing = {}
# The first model gets the clean clips twice, so that both have as many examples.
for name, extra in ("clean clips", clean), ("damaged clips too", damaged):
    pictures = data.spectrogram(np.vstack([clean, extra]))
    model = trained(pictures, np.tile(said, 2), epochs=20)
    hearing[name] = model.evaluate(heard, said_cv)[1]
    print(f"Trained on {name}: {hearing[name]:.1%}")

figure, plots = plt.subplots(1, 2, figsize=(6.5, 2.8), sharey=True)
for plot, title, clips in (plots[0], "clean", clean), (plots[1], "damaged", damaged):
    picture = data.spectrogram(clips)[0].T
    plot.imshow(picture, origin="lower", aspect="auto", cmap="Blues")
    plot.set(title=title, xlabel="time", xticks=[], yticks=[])
plots[0].set_ylabel("pitch")
figure.savefig(OUT / "11_spectrograms.png")

# %% [markdown]
# The dark bands are the vowel, and the white stripe is a moment that the line lost. A model that
# has seen only the left picture has never had to find the bands in the right one, and does little
# better than the 20 % of guessing. The damaged copies about double its accuracy.
#
# ## Synthesize: examples from nothing
#
# Sometimes you can make examples without any original. A computer's fonts give any number of
# characters, with labels that are sure to be right. This is *data synthesis*. The model below never
# sees handwriting until it is tested.

# %% Digits drawn from fonts
printed, labels = data.make_characters(3000, size=8)
printed /= printed.max(axis=(1, 2), keepdims=True)  # ink as dark as the handwriting's
tg.viz.plot_images(printed, labels, most=16).savefig(OUT / "11_synthetic.png")
wobble = nn.RandomWarp(0.15, fill_mode="constant")  # blank at the edges
reader = trained(printed, labels, epochs=20, first=[wobble])
_, from_fonts = reader.evaluate(pixels.reshape(-1, 8, 8, 1) / 16, y)
print(f"Trained on fonts alone, it reads {from_fonts:.0%} of real handwritten digits.")

# %% [markdown]
# That is far above the 10 % of guessing, without one real example. It is also far below what real
# examples give, because print is not handwriting. The work in synthesis is to close that gap.
#
# ## In TensorFlow
#
# ```python
# from tensorflow.keras import layers
#
# layers.RandomTranslation(0.12, 0.12)   # nn.RandomTranslation(0.12, 0.12)
# layers.RandomRotation(0.08)            # nn.RandomRotation(0.08)
# layers.GaussianNoise(0.1)              # nn.GaussianNoise(0.1)
# ```
#
# ## Exercises
#
# In [`c3_losses`](../docs/exercises.md) you count a classifier's errors. In `e15_regularization`
# you write dropout, which, like augmentation, must act in training and do nothing in prediction.
# Then record yourself saying a few words, ten times each, and set `RECORDINGS` above.
#
# ## Questions
#
# **1.** Of 1,000 cv photos, 80 are misread. Of those, 40 are blurred, 10 are dark, and 30 are
# neither. What is the best accuracy that curing the blur could give?
#
# <details><summary>Answer</summary>
#
# 96 %. It starts at 92 %, and can gain at most $40/1000$.
#
# </details>
#
# **2.** Is turning images upside down a good augmentation for digits? For photos of cells under a
# microscope?
#
# <details><summary>Answer</summary>
#
# For digits, no: it turns a 6 into a 9, and so makes the label wrong. For cells, yes, as they have
# no right way up. A distortion must keep the label true.
#
# </details>
#
# **3.** Why should you split the data first, and augment afterwards?
#
# <details><summary>Answer</summary>
#
# Otherwise distorted copies of one image land in both the training and the cv set. The model is
# then tested on what it has almost seen, and the cv error flatters it.
#
# </details>
