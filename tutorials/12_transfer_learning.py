# %% [markdown]
# # Lesson 12. Transfer learning
#
# **Can a network reuse what it learnt elsewhere?** You could learn a new alphabet from a few
# examples of each letter, because you have spent years looking at strokes and curves. A new network
# has no such past, and must learn to see from your few examples alone. *Transfer learning* gives it
# a past: train it first on another task, for which data is plentiful, and then adapt it to yours.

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
# ## A body and a head
#
# Think of a network as two parts. All the layers but the last are its *body*, which turns an image
# $x$ into a short list of features $h$. The last layer is its *head*, which turns those into
# logits:
#
# $$
# h = \operatorname{body}(x), \qquad z = h\,W + b.
# $$
#
# Only the head knows what the classes are, as it has one column of $W$ for each. The body knows
# about edges and parts, as we saw in lesson 8, and those are much the same for any task on the same
# kind of picture. So the recipe is:
#
# 1. *Pre-train* a network on the plentiful task.
# 2. Throw away its head, and put on a new one, with a unit for each of your classes.
# 3. *Fine-tune*: train on your own examples, starting from those weights.
#
# In step 3 there is a choice. You can train everything, or you can *freeze* the body, so that its
# weights stay as they are, and train the head alone.
#
# Our body will have 13,312 parameters, and give 64 features. A head for ten digits has
# $64 \cdot 10 + 10 = 650$. With twenty examples, training everything means fitting some 700
# parameters for each example, and training the head about 30. In lesson 10's words, the first risks
# high variance, and the second high bias.
#
# ## Pre-train on letters
#
# Our plentiful task is to read 33 letters. We synthesize them from fonts, as in lesson 11, and
# distort them to look handwritten. We leave out those most like digits, such as O and S.


# %% Some of the letters for pre-training
def scrawled(m, characters, seed):
    X, y = data.make_characters(m, characters, size=16, seed=seed)
    unsteady_hand = tg.Sequential(
        [
            nn.RandomRotation(0.05, fill_mode="constant"),  # blank at the edges
            nn.RandomWarp(0.12, fill_mode="constant"),
            nn.RandomTranslation(0.1, 0.1, fill_mode="constant"),
        ]
    )
    return unsteady_hand(X, training=True).numpy(), y


letters = "ABCDEFGHJKLMNPQRTUVWXYabdefhkmnrt"
X_letters, y_letters = scrawled(8000, letters, seed=0)
figure = tg.viz.plot_images(X_letters, y_letters, names=list(letters), most=16)
figure.savefig(OUT / "12_letters.png")


# %% The first layer's filters, learnt from letters
def body():
    return [
        nn.Conv2D(16, 5, activation="relu"),
        nn.MaxPooling2D(),  # in blocks of 2 by 2
        nn.Conv2D(32, 3, activation="relu"),
        nn.MaxPooling2D(),
        nn.Flatten(),
        nn.Dense(64, "relu"),
    ]


def trained(layers, X, y, epochs):
    model = tg.Sequential(layers)
    loss = nn.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(nn.Adam(0.003), loss, metrics=["accuracy"])
    model.fit(X, y, epochs=epochs, verbose=0)
    return model


reader = trained([*body(), nn.Dense(len(letters))], X_letters, y_letters, epochs=8)
tg.viz.plot_filters(reader).savefig(OUT / "12_filters.png")

# %% [markdown]
# The first layer's filters show bands of blue beside bands of orange, which find edges and strokes
# at various angles. Digits are made of those too, and that is why this can work.
#
# ## Fine-tune on digits
#
# The network has never seen a digit. Ours come from the same fonts as the letters, which makes this
# an easy case. `without_head()` gives a copy of its body, and setting `trainable = False` freezes
# that. A model can be used as a layer of another, so the new network is just that body followed by
# a new `Dense(10)`. We compare both ways of fine-tuning with starting from scratch, which means
# from random weights. A run on so few examples is partly luck, so for those we average several,
# each on different examples.
#
# > **Predict.** Which of the three wins with only 2 examples of each digit? Which wins with 150?

# %%
X, y = scrawled(2800, "0123456789", seed=1)  # the last 800 are the cv set


def three_ways(X, each, epochs, runs):
    """Each way's mean accuracy, when it learns from `each` examples of each digit."""
    accuracies = {"from scratch": 0, "head only": 0, "everything": 0}
    for run in range(runs):
        part = slice(run * each, (run + 1) * each)
        rows = np.concatenate([np.flatnonzero(y == digit)[part] for digit in range(10)])
        frozen = reader.without_head()
        frozen.trainable = False
        starts = body(), [frozen], [reader.without_head()]
        for name, start in zip(accuracies, starts, strict=True):
            model = trained([*start, nn.Dense(10)], X[rows], y[rows], epochs)
            accuracies[name] += model.evaluate(X[-800:], y[-800:])[1] / runs
    shares = (f"{name} {share:.1%}" for name, share in accuracies.items())
    print(f"{each:3} of each digit:", ", ".join(shares))
    return accuracies


results = {
    2: three_ways(X, each=2, epochs=100, runs=6),
    10: three_ways(X, each=10, epochs=30, runs=2),
    150: three_ways(X, each=150, epochs=8, runs=1),
}

# %% Accuracy against the number of examples, for the three ways tags=["hide-input"]
figure, plot = plt.subplots()
for name in results[2]:
    plot.semilogx(
        list(results), [100 * r[name] for r in results.values()], "o-", label=name
    )
plot.set(xlabel="examples of each digit", ylabel="accuracy on the cv set, %")
plot.set_xticks(list(results), list(results))
plot.minorticks_off()
plot.legend()
figure.savefig(OUT / "12_three_ways.png")

# %% [markdown]
# Notice where the lines cross. With very little data, pre-training helps, and freezing the body is
# usually a little better than training everything: twenty examples can teach the body little, and
# may spoil what eight thousand taught it. With more data, the frozen body holds the network back,
# since its features were made for letters, and it is better to let them adapt. And with plenty of
# your own, starting from scratch nearly catches up.
#
# ## Only for the same kind of input
#
# Now shuffle the 256 pixels, in the same way in every image. No information is lost, but these are
# no longer pictures: there are no edges or strokes in them.
#
# > **Predict.** Does pre-training on letters still help?

# %%
order = np.random.default_rng(0).permutation(256)
shuffled = X.reshape(-1, 256)[:, order].reshape(X.shape)
unrelated = three_ways(shuffled, each=10, epochs=30, runs=1)

# %% [markdown]
# No. The body is looking for things that are not there, so freezing it does real harm, and training
# it is no better than starting from scratch. A network that was pre-trained on images helps with
# images, one pre-trained on sound helps with sound, and one pre-trained on text helps with text.
#
# ## Your own photos
#
# In practice you seldom do step 1 yourself. Others have trained networks for days on huge
# collections, and published the weights. *ResNet-18* is one, which learnt from over a million
# photos. To use it, make a folder that holds one folder of photos for each class, and set `PHOTOS`
# to its path. It downloads 47 MB, for which you must first run `%pip install huggingface_hub` in a
# cell of the notebook.
#
# A frozen body gives the same features for a photo in every epoch. So we compute them once, and
# train the head on those, which takes only moments.

# %%
PHOTOS = None  # such as "my_photos"

if PHOTOS is not None:
    prepare = tg.pretrained.preprocess  # to the size and scale that ResNet knows
    photos, labels, names = data.load_image_folder(PHOTOS, preprocess=prepare)
    base = tg.pretrained.resnet18(include_top=False)  # the body, without its head
    features = base.predict(photos)
    train, cv, _ = evaluation.split(features, labels, (0.75, 0.25, 0), stratify=True)
    head = trained([nn.Dense(len(names))], *train, epochs=100)
    print(f"{head.evaluate(*cv)[1]:.0%} right on new photos of {names}")
    whole = tg.Sequential([nn.Input((224, 224, 3)), base, head])
    whole.save(OUT / "12_photos.safetensors")  # a file, for lesson 16

# %% [markdown]
# ## In TensorFlow
#
# ```python
# import tensorflow as tf
# from tensorflow.keras.layers import Dense
#
# old = tf.keras.Sequential([tf.keras.Input((256,)), Dense(64, "relu"), Dense(33)])
# base = tf.keras.Sequential(old.layers[:-1])   # base = old.without_head()
# base.trainable = False                        # the same
# new = tf.keras.Sequential([base, Dense(10)])
# ```
#
# There, `base` shares its layers with `old`, while ours is a copy. And there you must call
# `compile` again after changing `trainable`.
#
# ## Exercises
#
# In [`e13_layer`](../docs/exercises.md) your network keeps a list of its parameters, and in
# `e14_training` you write the step that moves them. Freezing is no more than leaving some off that
# list. Then take twenty photos each of three things on your desk, and set `PHOTOS` above.
#
# ## Questions
#
# **1.** Why can we not keep the old head?
#
# <details><summary>Answer</summary>
#
# It has 33 outputs, one for each letter, and we need 10. Even if the numbers matched, its weights
# would stand for the wrong classes.
#
# </details>
#
# **2.** With the body frozen, what familiar model are you training?
#
# <details><summary>Answer</summary>
#
# Logistic regression with many classes (a dense layer and a softmax), on 64 features that the body
# supplies.
#
# </details>
#
# **3.** When you train everything, people advise a smaller learning rate than usual. Why?
#
# <details><summary>Answer</summary>
#
# The weights are already good, and need only small changes. Meanwhile the new head starts out
# random, so the first gradients that it sends back are mostly noise, and long steps would wreck the
# body. Another remedy is to train the head alone first, and then unfreeze.
#
# </details>
