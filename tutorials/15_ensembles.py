# %% [markdown]
# # 15. Ensembles: are many trees better than one?
#
# One tree is unsteady: change a few examples, and it may ask quite different questions. An *ensemble*
# turns that into a strength.

# %%
from collections import Counter
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn, trees

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Sampling with replacement
#
# Draw as many examples as you have, putting each back. Some come twice and some not at all, so each
# sample is a slightly different training set.

# %%
rng = np.random.default_rng(0)
print("A sample of ten:", np.sort(rng.integers(10, size=10)))
share_drawn = len(np.unique(rng.integers(10_000, size=10_000))) / 10_000
print(f"A large sample holds {share_drawn:.0%} of the examples.")

# %% [markdown]
# ## A random forest
#
# Grow a tree on each sample, and let them vote. To make them differ more, each node may choose among
# only a few features, drawn at random.

# %%
X, species = tg.data.load_penguins()
forest = trees.RandomForestClassifier().fit(X, species)
first_questions = Counter(X.dtype.names[tree.tree_.feature[0]] for tree in forest.estimators_)
print("The trees' first questions are about:", dict(first_questions.most_common()))
for importance, name in sorted(zip(forest.feature_importances_, X.dtype.names, strict=True), reverse=True):
    print(f"{name:18} {importance:.0%} of the gain")

# %% [markdown]
# ## Boosting
#
# Grow the trees in turn, each on what the others still get wrong. That remainder is the negative
# gradient of the loss, so this is gradient descent with a tree for each step, and the engine of
# lesson 2 supplies the gradients. The cv set says when to stop.

# %%
x = rng.uniform(-3, 3, (400, 1))
wave = evaluation.split(x, np.sin(2 * x[:, 0]) + rng.normal(0, 0.4, 400), (0.5, 0.5, 0))
booster = trees.GradientBoostingRegressor(n_estimators=500).fit(*wave.train, validation_data=wave.cv)
print(f"It kept {booster.n_estimators_} of the 500 rounds allowed.")
tg.plot(booster.history_).savefig(OUT / "15_boosting.png")

# %% [markdown]
# ## Trees or networks?
#
# Compare them on a table with thresholds and useless columns, and on images.

# %%
table = rng.normal(size=(900, 12))
approved = (table[:, 0] > 0.3) ^ (table[:, 1] > -0.5) | (table[:, 2] > 1.2)
pixels, digits = tg.data.load_digits()


def contestant(name, classes):
    if name != "network":
        boosting = trees.GradientBoostingClassifier(n_estimators=30, learning_rate=0.3)
        return {
            "one tree": trees.DecisionTreeClassifier(),
            "forest": trees.RandomForestClassifier(),
            "boosting": boosting,
        }[name]
    model = tg.Sequential([nn.Dense(100, "relu"), nn.Dense(classes)])
    model.compile(nn.Adam(0.01), nn.SparseCategoricalCrossentropy(from_logits=True))
    return model


errors = {}
for task, (X, y) in {"table": (table, approved.astype(int)), "images": (pixels / 16, digits)}.items():
    train, (X_cv, y_cv), _ = evaluation.split(X, y, (0.6, 0.4, 0))
    errors[task] = {}
    for name in "one tree", "forest", "boosting", "network":
        model = contestant(name, y.max() + 1)
        if name == "network":
            model.fit(*train, epochs=40, verbose=0)
            guesses = model.predict(X_cv).argmax(axis=1)
        else:
            guesses = model.fit(*train).predict(X_cv)
        errors[task][name] = evaluation.eval_cat_err(y_cv, guesses)
    print(f"Errors on the {task}:", ", ".join(f"{name} {error:.1%}" for name, error in errors[task].items()))
    print("    best:", min(errors[task], key=errors[task].get))

# %% [markdown]
# For tables, try trees first: they need no scaling, and take text and gaps. For images, sound and
# text, use networks, which can also be pre-trained.
#
# ## Try it
#
# - Give the booster your own loss: `loss=lambda y, yhat: np.abs(y - yhat) ** 1.5`.
# - Use `evaluation.select_model` to find how few trees the forest needs.
