# %% [markdown]
# # 14. Decision trees: which question should you ask first?
#
# A decision tree classifies by asking yes-or-no questions. It learns by choosing, at each *node*, the
# question that best sorts the examples there. Here are ten animals. Which are cats?

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import trees

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)
features = ["pointy ears", "round face", "whiskers"]
X = np.array(
    [
        [1, 1, 1],
        [0, 0, 1],
        [0, 1, 0],
        [1, 0, 1],
        [1, 1, 1],
        [1, 1, 0],
        [0, 0, 0],
        [1, 1, 0],
        [0, 1, 0],
        [0, 1, 0],
    ]
)
weight = np.array([7.2, 8.8, 15, 9.2, 8.4, 7.6, 11, 10.2, 18, 20])
is_cat = np.array([1, 1, 0, 0, 1, 1, 0, 1, 0, 0])
everyone = list(range(10))

# %% [markdown]
# ## Entropy measures how mixed a group is
#
# H = −p·log₂(p) − (1 − p)·log₂(1 − p), where p is the share of cats, and 0·log 0 counts as 0.

# %%
for cats in 0, 2, 3, 5, 6:
    print(f"{cats} cats of 6: entropy {trees.compute_entropy([1] * cats + [0] * (6 - cats)):.2f}")

# %% [markdown]
# ## Information gain is the entropy that a question removes
#
# Each side's entropy counts by its share of the examples. The four functions used here are short:
# read them in `tinygrad_edu/trees/lecture.py`. Beside it, `recursive.py` grows a whole tree on one screen.

# %%
gains = [trees.compute_information_gain(X, is_cat, everyone, j) for j in range(3)]
for j, name in enumerate(features):
    yes, no = trees.split_dataset(X, everyone, j)
    print(f"{name}? yes {yes}, no {no}: gain {gains[j]:.2f}")
print("Ask first about", features[trees.get_best_split(X, is_cat, everyone)])

# %% [markdown]
# Now do the same on each side, until no question gains anything. That is the whole algorithm.


# %%
def grow(node):
    best = trees.get_best_split(X, is_cat, node)
    if best == -1:
        return "cat" if is_cat[node].mean() >= 0.5 else "dog"
    yes, no = trees.split_dataset(X, node, best)
    return {f"{features[best]}?": {"yes": grow(yes), "no": grow(no)}}


print(grow(everyone))

# %% [markdown]
# The library does this too. A tree takes a table with named columns: a
# pandas DataFrame or, as here, a NumPy record array.

# %%
animals, kinds = np.rec.fromarrays(X.T, names=features), np.where(is_cat, "cat", "dog")
tree = trees.DecisionTreeClassifier().fit(animals, kinds)
print(tree.to_text(), tree.gain_table(animals, kinds, node=1), sep="\n\n")
tg.draw(tree).save(OUT / "14_animals.svg")

# %% [markdown]
# ## A number becomes a question through a threshold
#
# The tree tries every threshold between two neighbouring values.

# %%
weight_gains = {
    t: trees.compute_information_gain((weight <= t)[:, None], is_cat, everyone, 0) for t in (8, 9, 13)
}
for threshold, gain in weight_gains.items():
    print(f"weight <= {threshold}? gain {gain:.2f}")

# %% [markdown]
# ## When to stop
#
# Left alone, a tree grows until every leaf is pure, and so learns the noise as well. Three more rules
# can stop it sooner. The penguins are real, and have text columns and gaps, which a tree takes as
# they are.

# %%
penguins = tg.evaluation.split(*tg.data.load_penguins(), (0.6, 0.4, 0))
node_counts = []
for rule in {}, {"max_depth": 2}, {"min_gain": 0.3}, {"min_samples_split": 80}:
    model = trees.DecisionTreeClassifier(**rule).fit(*penguins.train)
    node_counts.append(len(model.tree_.size))
    print(
        f"{model}: {node_counts[-1]} nodes, training {model.score(*penguins.train):.1%}, "
        f"cv {model.score(*penguins.cv):.1%}"
    )

model = trees.DecisionTreeClassifier(max_depth=3).fit(*penguins.train)
print(tg.explain(model, penguins.cv[0][0]))
tg.draw(model).save(OUT / "14_penguins.svg")

# %% [markdown]
# ## Predicting a quantity
#
# To predict the weight, reduce the *variance* instead of the entropy, and answer with each leaf's
# mean. Courses often divide by n − 1 (`ddof=1`). The library divides by n, which works for a leaf of
# one example too.


# %%
def variance_reduction(j, ddof):
    sides = trees.split_dataset(X, everyone, j)
    return weight.var(ddof=ddof) - sum(len(side) / 10 * weight[side].var(ddof=ddof) for side in sides)


reductions = {ddof: [variance_reduction(j, ddof) for j in range(3)] for ddof in (1, 0)}
print("With ddof=1:", np.round(reductions[1], 2), " with ddof=0:", np.round(reductions[0], 2))
regressor = trees.DecisionTreeRegressor(max_depth=2).fit(animals, weight)
print(regressor.gain_table(animals, weight), regressor.to_text(), sep="\n\n")

# %% [markdown]
# ## Try it
#
# - Change the first animal to floppy ears, a round face and whiskers: `X[0] = [0, 1, 1]`. Does the
#   first question change?
# - Ask `tg.explain` about a penguin whose flipper length is missing.
