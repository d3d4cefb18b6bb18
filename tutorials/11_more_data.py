# %% [markdown]
# # 11. Error analysis: which data should you get more of?
#
# Building a model is a loop: choose, train, diagnose, and choose again. Often the best thing to
# change is not the model but the data. Looking at the errors says how.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import data, evaluation, nn

RECORDINGS = None  # or a folder of your own, which holds a folder of WAV files for each word

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Group the errors, and count
#
# Our training digits are tidy. In use, we pretend, some arrive shifted and some faint. You would tag
# the errors by looking at them, so this works where people can judge the task. Here we know the tags
# because we did the damage.

# %%
pixels, y = data.load_digits()
images = np.pad(pixels.reshape(-1, 8, 8, 1) / 16, [(0, 0), (2, 2), (2, 2), (0, 0)])
train, (X_cv, y_cv), _ = evaluation.split(images, y, (0.3, 0.7, 0))

rng = np.random.default_rng(0)
tags = {"shifted": rng.random(len(y_cv)) < 0.4, "faint": rng.random(len(y_cv)) < 0.15}
for i in np.flatnonzero(tags["shifted"]):
    X_cv[i] = np.roll(X_cv[i], rng.choice([-1, 1], 2), axis=(0, 1))
X_cv[tags["faint"]] *= 0.6


def trained(layers, X, y, epochs):
    model = tg.Sequential([*layers, nn.Flatten(), nn.Dense(100, "relu"), nn.Dense(y.max() + 1)])
    model.compile(nn.Adam(0.003), nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
    model.fit(X, y, epochs=epochs, verbose=0)
    return model


plain = trained([], *train, epochs=80)
errors = evaluation.error_analysis(plain, X_cv, y_cv, tags=tags)
print(errors)
print("Work first on:", max(errors.tag_counts, key=errors.tag_counts.get))
tg.plot(errors).savefig(OUT / "11_errors.png")

# %% [markdown]
# ## Augment: make new examples from old
#
# An *augmentation* layer distorts each image afresh in every epoch, and does nothing when predicting.
# It helps only if the distortion is like what the model will really meet.

# %%
distortions = {
    "shifts": nn.RandomTranslation(0.12, 0.12),
    "flips": nn.RandomFlip(),
    "pixel noise": nn.GaussianNoise(0.1),
}
accuracies = {"nothing": plain.evaluate(X_cv, y_cv)[1]}
for name, layer in distortions.items():
    accuracies[name] = trained([layer], *train, epochs=80).evaluate(X_cv, y_cv)[1]
for name, accuracy in accuracies.items():
    print(f"Augmented with {name}: {accuracy:.1%}")

layers = [nn.RandomTranslation(0.12, 0.12), nn.RandomRotation(0.08), nn.RandomZoom(0.3), nn.RandomWarp(0.15)]
samples = np.concatenate([layer(images[[3] * 8], training=True).numpy() for layer in layers])
kinds = np.repeat(["shift", "turn", "zoom", "warp"], 8)
tg.viz.plot_images(samples, kinds).savefig(OUT / "11_augmented.png")

# %% [markdown]
# ## Sound, likewise
#
# A *spectrogram* turns a clip into a picture of pitch against time. We test over a bad phone line in
# a noisy room, and train with and without such damage. The vowels are made up.

# %%
clips, words = data.make_vowels(400) if RECORDINGS is None else data.load_sound_folder(RECORDINGS)[:2]
(clean, said), (clips_cv, said_cv), _ = evaluation.split(clips, words, (0.5, 0.5, 0), stratify=True)


def on_the_phone(clips):
    return data.bad_phone_line(data.add_background_noise(clips, snr_db=0))


heard, hearing = data.spectrogram(on_the_phone(clips_cv)), {}
for name, extra in ("clean clips", clean), ("damaged clips too", on_the_phone(clean)):
    model = trained([], data.spectrogram(np.vstack([clean, extra])), np.tile(said, 2), epochs=20)
    hearing[name] = model.evaluate(heard, said_cv)[1]
    print(f"Trained on {name}: {hearing[name]:.1%}")

# %% [markdown]
# ## Synthesize: make examples from nothing
#
# Fonts give any number of labelled characters. This model never sees handwriting until it is tested.

# %%
printed, labels = data.make_characters(3000, size=8)
printed /= printed.max(axis=(1, 2), keepdims=True)
tg.viz.plot_images(printed, labels, most=16).savefig(OUT / "11_synthetic.png")
reader = trained([nn.RandomWarp(0.15, fill_mode="constant")], printed, labels, epochs=20)
_, from_fonts = reader.evaluate(pixels.reshape(-1, 8, 8, 1) / 16, y)
print(f"Trained on fonts alone, it reads {from_fonts:.0%} of real handwritten digits.")

# %% [markdown]
# ## Try it
#
# - Run the error analysis again on the model trained with shifts. What should you work on next?
# - Record yourself saying a few words, ten times each, and set `RECORDINGS`.
