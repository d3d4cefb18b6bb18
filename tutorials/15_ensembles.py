# %% [markdown]
# # Lesson 15. Ensembles
#
# **Are many trees better than one?** One tree is unsteady. Change a few examples, and it may pick
# another first question, and then everything below that changes too. In the words of lesson 10, it
# has high variance. An *ensemble* is a group of models that answer together. There are two main
# ways to build one from trees: let many vote, or let each correct the ones before it.

# %%
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn, trees

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Why voting works
#
# Take three trees, each right 70 % of the time, and suppose that they make their mistakes
# independently. The majority is right if all three are, or if any two are, which can happen in
# three ways:
#
# $$
# 0.7^3 + 3 \cdot 0.7^2 \cdot 0.3 = 0.343 + 0.441 = 0.784.
# $$
#
# With 25 such trees it would be 98 %. The difficulty is in the word *independently*. Three copies
# of one tree are wrong together, and their vote is no better than one. We need trees that are each
# fairly good, but different, and we have only one training set to grow them from.
#
# ## Sampling with replacement
#
# Put your $m$ examples in a bag. Draw one, note it, and *put it back*. Do that $m$ times. You get a
# training set of the same size, in which some examples come twice or more, and some not at all.
#
# > **Predict.** From 10,000 examples, roughly what share will be drawn at least once?

# %%
rng = np.random.default_rng(0)
print("A sample from ten examples:", np.sort(rng.integers(10, size=10)))
share_drawn = len(np.unique(rng.integers(10_000, size=10_000))) / 10_000
print(f"A sample from 10,000 holds {share_drawn:.0%} of them.")

# %% [markdown]
# One draw misses a given example with probability $1 - 1/m$. So all $m$ draws miss it with
# probability $(1 - 1/m)^m$, which for any large $m$ is about $0.37$. So 63 % are drawn. Each sample
# lacks a different third of the data, and so grows a different tree.
#
# ## A random forest
#
# Growing a tree on each of many samples, and letting them vote, is called *bagging*. (To predict a
# quantity, average their answers.) The trees still tend to begin with the same strong question. So
# a *random forest* adds one more change: at each node, the tree may choose only among a few of the
# $n$ features, drawn at random, usually $\sqrt n$ of them. In the library, each tree is called an
# *estimator*.

# %%
X, species = tg.data.load_penguins()
first_questions = {}
for name, choices in ("bagging", None), ("random forest", "sqrt"):
    forest = trees.RandomForestClassifier(n_estimators=100, max_features=choices)
    forest.fit(X, species)
    roots = [tree.tree_.feature[0] for tree in forest.estimators_]  # node 0 is the root
    first_questions[name] = Counter(X.dtype.names[j] for j in roots)
    print(f"With {name}, the first question is about")
    for feature, count in first_questions[name].most_common():
        print(f"    {feature} in {count} trees")

# %% [markdown]
# With bagging alone, most of the trees begin alike, and in the forest they differ. Each of them is
# a little worse than an ordinary tree, since it sees only a sample and is not always allowed the
# best question. But let us watch their vote, on the handwritten digits.
#
# > **Predict.** As we add trees, will the cv error at some point start to rise, as it did when we
# > raised a polynomial's degree?

# %% A forest's error falls as trees are added, and then levels off
pixels, digits = tg.data.load_digits()
images = evaluation.split(pixels / 16, digits, (0.6, 0.4, 0))
counts, forest_errors = [1, 3, 10, 30, 100, 200], []
for count in counts:
    forest = trees.RandomForestClassifier(n_estimators=count).fit(*images.train)
    forest_errors.append(1 - forest.score(*images.cv))

plt.figure(figsize=(5.5, 3.2))
plt.semilogx(counts, forest_errors, "o-", color="C1")
plt.xticks(counts, counts)
plt.gca().set(xlabel="trees", ylabel="cv error", ylim=(0, None))
plt.savefig(OUT / "15_forest.png")

# %% [markdown]
# It only levels off. More trees do not make the forest more flexible; they make its average
# steadier. Past a hundred or so, they cost time and change little.
#
# ## Boosting
#
# A good pianist does not play the whole piece over and over, but practises the parts that go wrong.
# *Boosting* grows small trees one after another, each on what the ensemble still gets wrong.
#
# To predict a quantity, start with a prediction $F$ that is just the mean. What is left over for
# each example, $r = y - F(x)$, is its *residual*. Fit a regression tree to the residuals, and add a
# fraction $\alpha$ of it:
#
# $$
# F(x) \leftarrow F(x) + \alpha \cdot \operatorname{tree}(x).
# $$
#
# Say that two examples have $y = 2$ and $y = 10$. We start at 6 for both, so the residuals are $-4$
# and $4$. A tree learns those, and with $\alpha = 0.5$ the predictions become 4 and 8. The next
# tree learns $-2$ and $2$, and they become 3 and 9. Each round closes half of the gap. Here it is
# on a noisy wave, with $\alpha = 0.3$, and trees only two questions deep:

# %%
x = rng.uniform(-3, 3, (400, 1))
wave = evaluation.split(x, np.sin(2 * x[:, 0]) + rng.normal(0, 0.4, 400), (0.5, 0.5, 0))
x_train, y_train = wave.train

F = np.full(len(y_train), y_train.mean())
after = {}
for done in range(1, 31):
    residuals = y_train - F
    tree = trees.DecisionTreeRegressor(max_depth=2).fit(x_train, residuals)
    F = F + 0.3 * tree.predict(x_train)
    after[done] = F

# %% The boosted prediction after 1, 5 and 30 trees tags=["hide-input"]
order = np.argsort(x_train[:, 0])
figure, plots = plt.subplots(1, 3, figsize=(8.5, 2.8), sharey=True)
for plot, done in zip(plots, [1, 5, 30], strict=True):
    plot.scatter(x_train, y_train, s=6, color="#8896a6")
    plot.step(x_train[order, 0], after[done][order], where="mid", color="C1", lw=2)
    plot.set(title=f"after tree {done}", xlabel="x")
figure.savefig(OUT / "15_rounds.png")

# %% [markdown]
# Each tree adds a few steps, and together they take the shape of the wave. If $\alpha$ reminds you
# of a learning rate, it should. For the loss $\frac12 (F - y)^2$, the gradient with respect to the
# prediction is $F - y$, which is minus the residual. So this is gradient descent, with a tree for
# each step, and its full name is *gradient boosting*. To classify, let $F$ be a logit, and use the
# logistic loss. The residual is then $y - \sigma(F)$, and the rest is the same.
#
# Unlike a forest, boosting does overfit if it goes on, because in the end the residuals are only
# noise. Give it the cv set, and it stops after ten rounds without improvement, and keeps the trees
# up to the best round. This is *early stopping*.

# %% The training loss keeps falling, while the cv loss reaches a floor
booster = trees.GradientBoostingRegressor(n_estimators=500)
booster.fit(*wave.train, validation_data=wave.cv)
unstopped = trees.GradientBoostingRegressor(n_estimators=500).fit(*wave.train)

x_cv, y_cv = wave.cv
wave_errors = [evaluation.eval_mse(y_cv, m.predict(x_cv)) for m in (booster, unstopped)]
print(f"Stopped at {booster.n_estimators_} trees: cv error {wave_errors[0]:.3f}")
print(f"With all 500 trees:  cv error {wave_errors[1]:.3f}")
tg.plot(booster.history_).savefig(OUT / "15_boosting.png")

# %% [markdown]
# Notice that the training loss is still falling at the end, when the cv loss, labelled
# *validation*, has stopped. Going on to 500 trees makes it clearly worse.
#
# ## Trees or networks?
#
# We hold a contest on two tasks. One is the digits. The other is a made-up table of loan
# applications, in which approval depends on three columns, and nine more columns are irrelevant.
#
# > **Predict.** Which kind of model wins each?

# %%
table = rng.normal(size=(900, 12))
first, second, third = table[:, 0] > 0.3, table[:, 1] > -0.5, table[:, 2] > 1.2
approved = (first != second) | third  # exactly one of the first two tests, or the third
loans = evaluation.split(table, approved.astype(int), (0.6, 0.4, 0))

errors = {}
for task, sets, classes in ("table", loans, 2), ("images", images, 10):
    network = tg.Sequential([nn.Dense(100, "relu"), nn.Dense(classes)])
    network.compile(nn.Adam(0.01), nn.SparseCategoricalCrossentropy(from_logits=True))
    network.fit(*sets.train, epochs=40, verbose=0)
    boosting = trees.GradientBoostingClassifier(n_estimators=30, learning_rate=0.3)
    models = {
        "one tree": trees.DecisionTreeClassifier().fit(*sets.train),
        "forest": trees.RandomForestClassifier().fit(*sets.train),
        "boosting": boosting.fit(*sets.train),
        "network": network,
    }
    errors[task] = {name: 1 - model.score(*sets.cv) for name, model in models.items()}
    print(f"Errors on the {task}:")
    for name, error in errors[task].items():
        print(f"    {name:8} {error:6.1%}")

# %% [markdown]
# Trees win on the table, and the network on the images. We built that table to suit trees, but real
# tables are often like it: each column means something by itself, and some mean nothing. A tree
# looks at one column at a time, and ignores the rest. In an image, no single pixel means much, and
# it is combinations of many that count, which is what a layer computes.
#
# So for a table, try a forest or boosting first. They need no scaling, and their default settings
# usually work. For images, sound and text, use a network, which can also be pre-trained, and joined
# to other networks and trained as one.
#
# ## In scikit-learn and XGBoost
#
# XGBoost is a fast and widely used library for gradient boosting.
#
# ```python
# from sklearn.ensemble import RandomForestClassifier
# from xgboost import XGBClassifier
#
# # trees.RandomForestClassifier(n_estimators=100)
# RandomForestClassifier(n_estimators=100).fit(*loans.train)
#
# # trees.GradientBoostingClassifier(n_estimators=30, learning_rate=0.3)
# XGBClassifier(n_estimators=30, learning_rate=0.3).fit(*loans.train)
# ```
#
# ## Exercises
#
# If you have not yet written your own tree in [`c7_tree`](../docs/exercises.md), do so now. Then,
# on your own, write a function that follows such a tree to its answer. Grow 25 trees on samples of
# lesson 14's animals, and let them vote.
#
# ## Questions
#
# **1.** What would happen if we sampled $m$ examples *without* putting them back?
#
# <details><summary>Answer</summary>
#
# Every sample would be the whole training set, in another order. The order does not matter to a
# tree, so bagging would grow the same tree every time.
#
# </details>
#
# **2.** Which can be trained on many processors at once, a tree on each: a forest, or boosting?
#
# <details><summary>Answer</summary>
#
# The forest, whose trees know nothing of one another. Each boosted tree needs the residuals that
# the ones before it left.
#
# </details>
#
# **3.** A forest uses deep trees, and boosting shallow ones. Why?
#
# <details><summary>Answer</summary>
#
# Averaging cures variance but not bias, so a forest wants trees with low bias, however unsteady.
# Boosting lowers the bias round by round, so it can use small trees, which have little variance.
#
# </details>
