# %% [markdown]
# # 13. Skewed classes: is 99.5 % accuracy good?
#
# Not if only 0.5 % of patients are ill. A "model" that always says no does that well.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.evaluation import accuracy, f1_score, precision, recall

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)
beats, ill = tg.data.make_heartbeats(20_000, abnormal=0.005)
always_no = np.zeros_like(ill)
print(
    f"Always no: accuracy {accuracy(ill, always_no):.1%}, "
    f"but it finds {recall(ill, always_no):.0%} of the ill"
)

# %% [markdown]
# ## Count the four outcomes
#
# A *confusion matrix* counts true and false positives and negatives. Some books put the predictions
# in the rows, and scikit-learn and we put them in the columns, so always read the labels.
#
# *Precision* is TP / (TP + FP): when it says yes, how often is it right? *Recall* is TP / (TP + FN):
# how many of the ill does it find?

# %%
counts = [15, 5, 10, 70]  # TP, FP, FN, TN
y, yhat = np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
print(evaluation.confusion_matrix(y, yhat))
print(f"precision {precision(y, yhat)}, recall {recall(y, yhat)}")

# %% [markdown]
# ## One number for both
#
# A plain average would reward saying yes to everyone, which has perfect recall. The *F1 score*, 2PR /
# (P + R), stays close to the smaller of the two.

# %%
f1_scores = []
for P, R in (0.5, 0.4), (0.7, 0.1), (0.02, 1.0):
    f1_scores.append(2 * P * R / (P + R))
    print(f"precision {P}, recall {R}: average {(P + R) / 2:.3f}, F1 {f1_scores[-1]:.4f}")

# %% [markdown]
# ## Move the threshold
#
# Nothing forces you to say yes at a probability of 0.5. A higher threshold buys precision with
# recall, and a lower one does the opposite. `stratify` gives each set its share of the rare class.

# %%
train, (X_cv, y_cv), (X_test, y_test) = evaluation.split(beats, ill, (0.5, 0.25, 0.25), stratify=True)
model = tg.Sequential(
    [
        nn.Conv1D(8, 12, strides=2, activation="relu"),
        nn.MaxPooling1D(45),
        nn.Flatten(),
        nn.Dense(1, "sigmoid"),
    ]
)
model.compile(nn.Adam(0.01), nn.BinaryCrossentropy())
model.fit(*train, batch_size=64, epochs=30, verbose=0)

scores = model.predict(X_cv)
balanced = evaluation.best_threshold(y_cv, scores)
cautious = evaluation.best_threshold(y_cv, scores, min_recall=0.95)
print(f"Best F1 on the cv set: {balanced!r}\nTo miss few patients:  {cautious!r}")
tg.plot(balanced).savefig(OUT / "13_threshold.png")

# %% [markdown]
# A threshold is a choice like any other: make it on the cv set, and report it on the test set.

# %%
said_ill = model.predict(X_test) >= balanced
test_f1 = f1_score(y_test, said_ill)
print(
    f"Test: precision {precision(y_test, said_ill):.2f}, recall {recall(y_test, said_ill):.2f}, "
    f"F1 {test_f1:.2f}"
)
tg.plot(evaluation.confusion_matrix(y_test, said_ill.astype(int))).savefig(OUT / "13_confusion.png")

# %% [markdown]
# ## Try it
#
# - Treatment is risky, so you need `min_precision=0.9`. How many patients do you miss?
# - Pass `class_weight={0: 1, 1: 50}` to `fit`. Where does the best threshold go?
