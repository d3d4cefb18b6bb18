# %% [markdown]
# # Lesson 14. Decision trees
#
# **Which question should you ask first?** We now leave networks for two lessons. A *decision tree*
# has no weights and no gradients. It classifies as you would play a guessing game: it asks one
# thing about an example, and the answer decides what it asks next. Each question or final answer is
# a *node*. The first node is the *root*, and the final answers are the *leaves*. To learn a tree is
# to choose good questions.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, trees

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# Here are ten animals, five cats and five dogs. In each feature, 1 means yes. `split_dataset`
# divides a group of them into those that say yes to feature `j`, and those that say no.

# %%
features = ["pointy ears", "round face", "whiskers"]
X = np.column_stack(
    [
        [1, 0, 0, 1, 1, 1, 0, 1, 0, 0],  # pointy ears
        [1, 0, 1, 0, 1, 1, 0, 1, 1, 1],  # round face
        [1, 1, 0, 1, 1, 0, 0, 0, 0, 0],  # whiskers
    ]
)
is_cat = np.array([1, 1, 0, 0, 1, 1, 0, 1, 0, 0])
weight = np.array([7.2, 8.8, 15, 9.2, 8.4, 7.6, 11, 10.2, 18, 20])  # of the body

everyone = list(range(10))  # a group of animals is a list of their row numbers
for j, name in enumerate(features):
    yes, no = trees.split_dataset(X, everyone, j)
    print(f"{name}?")
    print(f"    yes: {len(yes)} animals, with {is_cat[yes].sum()} cats among them")
    print(f"    no:  {len(no)} animals, with {is_cat[no].sum()}")

# %% [markdown]
# > **Predict.** Going by those counts, which question would you ask first? Which is nearly useless?
#
# ## Entropy measures how mixed a group is
#
# A good question leaves groups that are nearly *pure*: all cats, or all dogs. To compare questions,
# we need a number for how mixed a group is. If a share $p$ of it are cats, its *entropy* is
#
# $$
# H(p) = -p \log_2 p - (1 - p) \log_2 (1 - p).
# $$
#
# $\log_2$ is the logarithm to base 2, so $\log_2 0.5 = -1$. You can read $-\log_2 p$ as your
# surprise at meeting something of probability $p$, and the entropy as your average surprise. For
# half and half, it is $0.5 \cdot 1 + 0.5 \cdot 1 = 1$. For four cats in five, $-\log_2 0.8 = 0.322$
# and $-\log_2 0.2 = 2.322$, so
#
# $$
# H(0.8) = 0.8 \cdot 0.322 + 0.2 \cdot 2.322 = 0.72.
# $$
#
# In a pure group nothing surprises you, and $H = 0$. There the formula needs $0 \log_2 0$, which we
# count as 0, since that is what $p \log_2 p$ approaches as $p$ shrinks.

# %% The entropy curve is 0 at both ends and 1 in the middle
shares = np.arange(101) / 100
curve = [trees.compute_entropy([1] * cats + [0] * (100 - cats)) for cats in range(101)]
plt.figure(figsize=(5, 3.2))
plt.plot(shares, curve)
for cats in 50, 80, 100:
    plt.plot(shares[cats], curve[cats], "o", color="C1")
    plt.text(shares[cats] + 0.02, curve[cats] + 0.02, f"{curve[cats]:.2f}", color="C1")
plt.gca().set(xlabel="p, the share of cats", ylabel="entropy H(p)", ylim=(-0.05, 1.12))
plt.savefig(OUT / "14_entropy.png")

# %% [markdown]
# Notice that the curve is symmetric, so one cat in five is as mixed as four in five. It is also
# flat on top: a question that turns 50 % into 60 % has achieved almost nothing.
#
# ## Information gain
#
# A question makes two groups. We average their entropies, counting each by its share $s$ of the
# animals, because a large mixed group is worse than a small one. The *information gain* is the
# entropy that the question removes:
#
# $$
# \text{gain} = H(p) - \big( s_\text{yes} \, H(p_\text{yes}) + s_\text{no} \, H(p_\text{no}) \big).
# $$
#
# Pointy ears give five animals with four cats, and five with one, and $H(4/5) = H(1/5) = 0.72$.
# Whiskers give four with three cats and six with two, where $H(3/4) = 0.81$ and $H(2/6) = 0.92$. So
#
# $$
# \begin{aligned}
# \text{ears:} \quad & 1 - (0.5 \cdot 0.72 + 0.5 \cdot 0.72) = 0.28 \\
# \text{whiskers:} \quad & 1 - (0.4 \cdot 0.81 + 0.6 \cdot 0.92) = 0.12.
# \end{aligned}
# $$

# %%
gains = [trees.compute_information_gain(X, is_cat, everyone, j) for j in range(3)]
for name, gain in zip(features, gains, strict=True):
    print(f"{name}: gain {gain:.2f}")

# %% [markdown]
# ## Growing the tree
#
# The ears win, and the face is nearly useless. So we ask about the ears first. That leaves two
# smaller groups, and each is the same problem over again. So the function that grows a tree calls
# itself, once for each side, which is called *recursion*. This is the whole algorithm:


# %%
def grow(group):
    best = trees.get_best_split(X, is_cat, group)
    if best == -1:  # no question gains anything, so this is a leaf
        return "cat" if is_cat[group].mean() >= 0.5 else "dog"
    yes, no = trees.split_dataset(X, group, best)
    return f"({grow(yes)} if {features[best]} else {grow(no)})"


print(grow(everyone))

# %% [markdown]
# The library's tree does the same. It needs no `compile`, only `fit`. We give it a table with named
# columns, so that it can use the names. In NumPy that is a *record array*.

# %% The tree for the ten animals
animals = np.rec.fromarrays(X.T, names=features)
kinds = np.where(is_cat, "cat", "dog")
tree = trees.DecisionTreeClassifier().fit(animals, kinds)
tg.draw(tree).save(OUT / "14_animals.svg")

# %% [markdown]
# Follow an animal with whiskers but no pointy ears from the top: it ends in a leaf that says cat.
# Notice that the two sides ask different second questions, and that the entropy falls to 0 in every
# leaf.
#
# ## Features that are not yes or no
#
# A feature with several values, such as an ear that is pointy, hanging or oval, can become one
# yes-or-no feature for each value. That is *one-hot encoding*. A number becomes a question through
# a *threshold*: is the weight at most 9? The tree tries a threshold between every two neighbouring
# values, and keeps the best.
#
# > **Predict.** The cats weigh 7.2, 7.6, 8.4, 8.8 and 10.2. The dogs weigh 9.2, 11, 15, 18 and 20.
# > Which threshold gains most: 8, 9 or 13?

# %%
weight_gains = {}
for threshold in 8, 9, 13:
    is_light = (weight <= threshold).reshape(-1, 1)
    gain = trees.compute_information_gain(is_light, is_cat, everyone, 0)
    weight_gains[threshold] = gain
    print(f"weight <= {threshold}? gain {gain:.2f}")

# %% [markdown]
# The best of these beats the ears, so a tree that knew the weights would ask about them first.
#
# ## When to stop
#
# Left alone, a tree asks until every leaf is pure, even if that takes a leaf for one unusual
# example. That is overfitting. So a node becomes a leaf under any of four rules:
#
# 1. It is pure.
# 2. It is already `max_depth` questions from the root.
# 3. Its best question gains less than `min_gain`.
# 4. It holds fewer than `min_samples_split` examples.
#
# We try them on real penguins, of three species. (With more classes, the entropy has one term
# $-p \log_2 p$ for each.) The table gives each one's island and sex, its weight, and the sizes of
# its bill (the beak) and flipper (the wing). So it has columns of text, and some values are
# missing. Our library's tree handles both for you. `score` gives the accuracy.

# %%
penguins = evaluation.split(*tg.data.load_penguins(), (0.6, 0.4, 0))
sizes, cv_scores = [], []
for rule in {}, {"max_depth": 2}, {"min_gain": 0.3}, {"min_samples_split": 80}:
    model = trees.DecisionTreeClassifier(**rule).fit(*penguins.train)
    sizes.append(len(model.tree_.size))  # tree_.size has an entry for each node
    cv_scores.append(model.score(*penguins.cv))
    print(f"{rule!s:25} {sizes[-1]:2} nodes", end=", ")
    print(f"training {model.score(*penguins.train):.1%}, cv {cv_scores[-1]:.1%}")

# %% [markdown]
# The full tree is perfect on its training set, but its extra nodes do not help on the cv set. And a
# small tree's reasons are easy to read.

# %% A tree of depth 2 for the penguins
model = trees.DecisionTreeClassifier(max_depth=2).fit(*penguins.train)
X_cv, _ = penguins.cv
print(tg.explain(model, X_cv[0]))
tg.draw(model).save(OUT / "14_penguins.svg")

# %% [markdown]
# With three species, the entropy can be more than 1. Biscoe is one of the islands, and *or missing*
# marks where a penguin goes if that value is unknown. Two questions sort nearly all of them.
#
# ## Predicting a quantity
#
# A *regression tree* predicts a number, here the animal's weight. Each leaf answers with the mean
# of its examples, so a good group is one whose values lie close together. In place of the entropy
# we use the *variance*. This is not lesson 10's high variance, but simply the mean squared distance
# from the mean $\bar y$:
#
# $$
# \operatorname{var} = \frac{1}{m} \sum_{i=1}^m (y_i - \bar y)^2 .
# $$
#
# All ten weights have a variance of 18.46. Those with pointy ears have 1.18, and the others 17.49.
# So that question's gain is $18.46 - (0.5 \cdot 1.18 + 0.5 \cdot 17.49) = 9.12$.
#
# Many courses divide by $m - 1$ instead, which NumPy calls `ddof=1`. The numbers differ, but here
# the winner is the same. The library divides by $m$, which works for a leaf of one example too.


# %% A regression tree, whose leaves hold mean weights
def variance_reduction(j, ddof):
    sides = trees.split_dataset(X, everyone, j)
    after = sum(len(side) / 10 * weight[side].var(ddof=ddof) for side in sides)
    return weight.var(ddof=ddof) - after


reductions = {ddof: [variance_reduction(j, ddof) for j in range(3)] for ddof in (0, 1)}
print("Ears, face and whiskers, dividing by m:", np.round(reductions[0], 2))
print("Dividing by m - 1:                     ", np.round(reductions[1], 2))
regressor = trees.DecisionTreeRegressor(max_depth=2).fit(animals, weight)
tg.draw(regressor).save(OUT / "14_weights.svg")

# %% [markdown]
# The first leaf holds the animals that weigh 7.2, 8.4, 7.6 and 10.2, and predicts their mean, 8.35.
#
# ## In scikit-learn
#
# Courses that use TensorFlow for networks take their trees from scikit-learn. Its default measure
# of mixing is named Gini, and is much like the entropy.
#
# ```python
# from sklearn.tree import DecisionTreeClassifier
#
# # trees.DecisionTreeClassifier(max_depth=2).fit(X, is_cat)
# DecisionTreeClassifier(criterion="entropy", max_depth=2).fit(X, is_cat)
# ```
#
# ## Exercises
#
# Write the entropy, the split and the gain in [`c6_entropy`](../docs/exercises.md), and a whole
# tree in `c7_tree`. Afterwards, compare yours with `tinygrad_edu/trees/lecture.py` and
# `recursive.py`.
#
# ## Questions
#
# **1.** What is the most that a question could gain at our root?
#
# <details><summary>Answer</summary>
#
# 1, all of the entropy that there is. It would have to put all the cats on one side, and all the
# dogs on the other.
#
# </details>
#
# **2.** Should you normalize the features for a tree, as for a network?
#
# <details><summary>Answer</summary>
#
# There is no need. A threshold only uses the order of the values, and scaling does not change that.
#
# </details>
#
# **3.** Give the sixth animal hanging ears and whiskers, with `X[5] = [0, 1, 1]`. Does the first
# question change?
#
# <details><summary>Answer</summary>
#
# Yes, to whiskers, which now gain 0.28, against 0.12 for the ears. One changed animal gives a
# different tree. The next lesson turns that weakness into a strength.
#
# </details>
