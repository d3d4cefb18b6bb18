# %% [markdown]
# # 6. Softmax: how does a network choose among many classes?
#
# Give it one output for each class. These raw scores are called *logits*, and the *softmax* turns
# them into probabilities: raise e to each, and divide by the total.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)


def textbook_softmax(z):
    return np.exp(z) / np.exp(z).sum()


example = textbook_softmax(np.array([1.0, 2.0, 3.0, 4.0]))
print(example.round(2), "adds up to", example.sum().round(6))

# %% [markdown]
# ## The formula breaks on real numbers
#
# The loss is −log of the probability given to the right class. Try it on the logits from lesson 1.

# %%
z = np.array([165.0, -531.0, 900.0])
with np.errstate(all="ignore"):
    broken = textbook_softmax(z)
    two_steps = -np.log(tg.softmax(z)[1])
fused = tg.softmax_cross_entropy([z], [1])
print("textbook softmax:", broken, " tg.softmax:", tg.softmax(z))
print(f"loss for class 1, in two steps: {two_steps}; fused: {fused}")

# %% [markdown]
# e⁹⁰⁰ is too large for a float. Subtracting the largest logit first cures that, and changes nothing
# else. But a tiny probability still rounds to 0, whose log is infinite. The *fused* loss never forms
# the probability: it computes log(Σeᶻ) − z directly. So leave the last layer linear, and tell the
# loss `from_logits=True`.
#
# ## Handwritten digits
#
# We keep the last 300 images back, to see how it does on ones that it has not met.

# %%
X, y = tg.data.load_digits()
X = X / 16  # pixels from 0 to 1
X_train, y_train, X_new, y_new = X[:-300], y[:-300], X[-300:], y[-300:]


def network(pixels):
    return tg.Sequential([nn.Input((pixels,)), nn.Dense(25, "relu"), nn.Dense(15, "relu"), nn.Dense(10)])


model = network(64)
print(f"{model.count_params():,} parameters; on 20x20 images it would be {network(400).count_params():,}")
model.compile(nn.SGD(0.2), nn.SparseCategoricalCrossentropy(from_logits=True))
model.fit(X_train, y_train, epochs=40, verbose=0)

logits = model.predict(X_new)
accuracy = np.mean(logits.argmax(axis=1) == y_new)  # the largest logit has the largest probability
print(f"Accuracy on new images: {accuracy:.1%}. The first is a {y_new[0]}:\n{tg.softmax(logits[0]).round(2)}")
tg.viz.plot_images(X_new, y_new, logits).savefig(OUT / "06_predictions.png")

# %%
tg.draw(model, X_new[:8], y_new[:8]).save(OUT / "06_network.svg")

# %% [markdown]
# ## Several labels at once
#
# Softmax picks exactly one class. If several things can be true together, ask a yes-or-no question
# about each, with one sigmoid for each label.

# %%
questions = ["even", "five or more", "has a loop"]
Y = np.column_stack([y % 2 == 0, y >= 5, np.isin(y, [0, 6, 8, 9])])
tagger = tg.Sequential([nn.Dense(25, "relu"), nn.Dense(3)])
tagger.compile(nn.SGD(0.5), nn.BinaryCrossentropy(from_logits=True))
tagger.fit(X_train, Y[:-300], epochs=40, verbose=0)

chances = tg.sigmoid(tagger.predict(X_new))
label_accuracies = np.mean((chances >= 0.5) == Y[-300:], axis=0)
for question, chance, right in zip(questions, chances[0], label_accuracies, strict=True):
    print(f"{question}? {chance:.2f} for that {y_new[0]}; right on {right:.0%} of the new images")

# %% [markdown]
# ## Try it
#
# - End `network` with `nn.Dense(10, "softmax")` but keep `from_logits=True`. Read the error.
# - Try 70,000 larger digits: `(X, y), _ = tg.data.load_mnist()` downloads them. Use `X.reshape(-1,
#   784) / 255`.
