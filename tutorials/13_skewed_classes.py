# %% [markdown]
# # Lesson 13. Skewed classes
#
# **Is 99.5 % accuracy good?** It sounds splendid. But suppose that the task is to find an illness
# that only one person in two hundred has. When one class is much rarer than the other, we say that
# the classes are *skewed*, and accuracy stops telling us anything. We need measures that look at
# the rare class, which by custom is called *positive* and labelled 1.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.evaluation import accuracy, f1_score, precision, recall

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# Here are 20,000 of lesson 8's heartbeats, of which 0.5 % are abnormal, and a "model" that never
# looks at them.
#
# > **Predict.** It tells everyone that they are healthy. What is its accuracy?

# %%
beats, ill = tg.data.make_heartbeats(20_000, abnormal=0.005)
always_no = np.zeros_like(ill)
print(f"Accuracy: {accuracy(ill, always_no):.1%}")
print(f"Patients found: {np.sum(always_no[ill == 1])} of {ill.sum()}")

# %% [markdown]
# A real model that found nearly every patient, at the price of some false alarms, might score only
# 99.2 %. By accuracy we would throw it away, and keep the useless one.
#
# ## Count the four outcomes
#
# A prediction is positive or negative, and it is true or false. That makes four outcomes, which are
# counted in a *confusion matrix*. Suppose that we test 100 people:
#
# | | Predicted healthy | Predicted ill |
# | --- | --- | --- |
# | **Really healthy** | 70 true negatives, TN | 5 false positives, FP |
# | **Really ill** | 10 false negatives, FN | 15 true positives, TP |
#
# A false positive is a false alarm, and a false negative is a missed patient. We put the
# predictions in the columns, as the scikit-learn library does. Many courses put them in the rows,
# so always read the labels, and always label your own.
#
# Two questions matter. *Precision* asks: when the model says "ill", how often is it right? *Recall*
# asks: of those who are ill, how many does it find?
#
# $$
# \begin{aligned}
# P &= \frac{\text{TP}}{\text{TP} + \text{FP}} = \frac{15}{15 + 5} = 0.75 \\[1ex]
# R &= \frac{\text{TP}}{\text{TP} + \text{FN}} = \frac{15}{15 + 10} = 0.6
# \end{aligned}
# $$
#
# Neither uses the true negatives, so the healthy crowd cannot raise the score. The model that
# always says no is exposed at once: its recall is 0, and its precision is $0/0$, which we count
# as 0. (In this lesson, a *patient* is someone who really is ill.)

# %%
counts = [15, 5, 10, 70]  # TP, FP, FN, TN
y, yhat = np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
print(evaluation.confusion_matrix(y, yhat))
print(f"precision {precision(y, yhat)}, recall {recall(y, yhat)}")

# %% [markdown]
# ## One number for both
#
# To choose between models, it helps to have one number. Here are three candidates:
#
# | Model | Precision | Recall |
# | --- | --- | --- |
# | A | 0.5 | 0.4 |
# | B | 0.7 | 0.1 |
# | C | 0.02 | 1.0 |
#
# > **Predict.** Which has the best plain average of the two? Is it the one that you would want?

# %%
candidates = {"A": (0.5, 0.4), "B": (0.7, 0.1), "C": (0.02, 1.0)}
for name, (P, R) in candidates.items():
    print(f"{name}: average {(P + R) / 2:.2f}")

# %% [markdown]
# C wins. Yet C is what you get by telling *everyone* that they are ill, when 2 % are. We want a
# mean that is high only if both numbers are. The *F1 score* averages $1/P$ and $1/R$, and takes 1
# over the result. This is known as the *harmonic mean*:
#
# $$
# F_1 = \frac{1}{\frac12 \left( \frac1P + \frac1R \right)} = \frac{2PR}{P + R}.
# $$
#
# 1 over a small number is huge, and outweighs the other. For C the two are 50 and 1, their average
# is 25.5, and $F_1 = 1/25.5 = 0.039$.

# %%
f1_scores = {name: 2 * P * R / (P + R) for name, (P, R) in candidates.items()}
for name, score in f1_scores.items():
    print(f"{name}: F1 {score:.4f}")

# %% The plain average and the F1 score, for every precision and recall tags=["hide-input"]
P, R = np.meshgrid(np.linspace(0.001, 1, 200), np.linspace(0.001, 1, 200))
means = {"plain average": (P + R) / 2, "F1, the harmonic mean": 2 * P * R / (P + R)}
figure, plots = plt.subplots(1, 2, figsize=(7.5, 3.3), sharey=True)
for plot, (title, mean) in zip(plots, means.items(), strict=True):
    shading = plot.contourf(P, R, mean, np.linspace(0, 1, 11), cmap="Blues")
    for name, point in candidates.items():
        plot.plot(*point, "o", color="C1", clip_on=False)
        plot.annotate(name, point, (5, -12), textcoords="offset points", weight="bold")
    plot.set(title=title, xlabel="precision")
plots[0].set_ylabel("recall")
figure.colorbar(shading, ax=plots)
figure.savefig(OUT / "13_means.png")

# %% [markdown]
# Darker is better. On the right, notice that the whole left and bottom edges are pale: no amount of
# recall makes up for having no precision, nor the other way round.
#
# ## Move the threshold
#
# A network gives a probability, and so far we have said yes from 0.5 up. Nothing forces that
# *threshold* on us. Say that five people get the probabilities below.
#
# | Probability | 0.9 | 0.7 | 0.6 | 0.4 | 0.2 |
# | --- | --- | --- | --- | --- | --- |
# | Really ill? | yes | yes | no | yes | no |
#
# A threshold of 0.65 picks the first two. Both are ill, so $P = 1$, but one patient is missed, so
# $R = 2/3$. A threshold of 0.3 picks four, and gives $P = 3/4$ and $R = 1$. Raising the threshold
# usually raises the precision and lowers the recall, and lowering it does the opposite. No
# retraining is needed.
#
# Let us train a real detector. With only 100 patients, a random split could leave one set with too
# few of them, so `stratify=True` gives each set its fair share.

# %%
sets = evaluation.split(beats, ill, (0.5, 0.25, 0.25), stratify=True)
(X_cv, y_cv), (X_test, y_test) = sets.cv, sets.test
model = tg.Sequential(
    [
        nn.Conv1D(8, 12, strides=2, activation="relu"),
        nn.MaxPooling1D(45),  # a filter's strongest response in all its 45 places
        nn.Flatten(),
        nn.Dense(1, "sigmoid"),  # so that predict gives probabilities
    ]
)
model.compile(nn.Adam(0.01), nn.BinaryCrossentropy())
history = model.fit(*sets.train, batch_size=64, epochs=30, verbose=0)

# %% [markdown]
# `best_threshold` tries every threshold on the cv set. By default it picks the one with the best
# F1. Or you can say what you need, such as finding 95 % of the patients.
#
# > **Predict.** That takes a low threshold. Of those who are then called ill, what share will
# > really be?

# %% Precision, recall and F1 as the threshold moves
scores = model.predict(X_cv)
balanced = evaluation.best_threshold(y_cv, scores)
cautious = evaluation.best_threshold(y_cv, scores, min_recall=0.95)
print(f"Best F1:          {balanced!r}")
print(f"To miss very few: {cautious!r}")
tg.plot(balanced).savefig(OUT / "13_threshold.png")

# %% [markdown]
# On the left, notice that recall can only fall as the threshold rises, while precision climbs,
# unevenly. On the right, each point of the curve is one threshold, and a better model would bend
# further towards the top right corner. Guessing, along the bottom, has a precision of 0.005. The
# last few patients are very costly to find: for each one, we raise a great many false alarms.
#
# Which threshold is right is not a question of mathematics. If a positive only leads to a second,
# harmless test, choose a low one. If it leads to a risky operation, choose a high one. Either way
# it is a choice, so make it on the cv set, and report on the test set.

# %% The confusion matrix on the test set
# The result of best_threshold also works as a plain number.
said_ill = (model.predict(X_test) >= balanced).astype(int)
test_f1 = f1_score(y_test, said_ill)
print(f"precision {precision(y_test, said_ill):.2f}", end=", ")
print(f"recall {recall(y_test, said_ill):.2f}, F1 {test_f1:.2f}")
tg.plot(evaluation.confusion_matrix(y_test, said_ill)).savefig(OUT / "13_confusion.png")

# %% [markdown]
# Do not be surprised if these differ a good deal from the cv figures. Each set has 5,000 examples
# but only 25 patients, so a single patient moves the recall by 0.04. With skewed classes, it is the
# number of *rare* examples that says how far to trust a score.
#
# ## In TensorFlow and scikit-learn
#
# ```python
# import tensorflow as tf
# from sklearn import metrics
#
# tf.keras.metrics.Precision()        # "precision", among compile's metrics
# metrics.precision_score(y, yhat)    # evaluation.precision(y, yhat)
# metrics.recall_score(y, yhat)       # evaluation.recall(y, yhat)
# metrics.confusion_matrix(y, yhat)   # evaluation.confusion_matrix(y, yhat)
# ```
#
# ## Exercises
#
# Write precision, recall and F1 in [`c5_precision`](../docs/exercises.md).
#
# ## Questions
#
# **1.** A filter marks 50 emails as spam, and 40 of them are. There were 200 spam emails in all.
# Find its precision, recall and F1.
#
# <details><summary>Answer</summary>
#
# $P = 40/50 = 0.8$ and $R = 40/200 = 0.2$, so $F_1 = 2 \cdot 0.8 \cdot 0.2 / 1.0 = 0.32$.
#
# </details>
#
# **2.** For a spam filter, which is worse, a false positive or a false negative? Which way should
# the threshold go?
#
# <details><summary>Answer</summary>
#
# A false positive hides a real email, while a false negative only lets a nuisance through. So
# favour precision, and raise the threshold.
#
# </details>
#
# **3.** What are the precision and recall at a threshold of 0, on our heartbeats?
#
# <details><summary>Answer</summary>
#
# Everyone is called ill. The recall is 1, and the precision is the share who really are, 0.005.
#
# </details>
