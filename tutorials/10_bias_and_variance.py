# %% [markdown]
# # Lesson 10. Bias, variance and regularization
#
# **The model is not good enough, so what now?** You could collect more examples, add features,
# remove some, or try a larger network. Any of these can take weeks, and half of them will not help.
# A *diagnostic* is a test that tells you what is wrong, and so which remedies are worth the time.
# This lesson teaches the most useful one. It needs only the two errors of lesson 9.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.evaluation import (
    PolynomialRegression,
    diagnose,
    learning_curve,
    select_model,
)

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Two ways to fail
#
# A model that underfits has high *bias*. Like a person with a fixed opinion, it holds to its
# straight line whatever the data says. (This has nothing to do with the bias $b$ of a unit.) A
# model that overfits has high *variance*: give it a different training set, and you get a very
# different model. We can see both by fitting eight different samples of the same wave.


# %%
def wave(m, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, m)
    return x, np.sin(2 * x) + rng.normal(0, 0.3, m)  # noise with a spread of 0.3


# %% Eight lines all miss the wave, while eight wiggles all disagree tags=["hide-input"]
xs = np.linspace(-2, 2, 300)
titles = {1: "degree 1: high bias", 5: "degree 5", 12: "degree 12: high variance"}
figure, plots = plt.subplots(1, 3, figsize=(8.5, 3), sharey=True)
for plot, (degree, title) in zip(plots, titles.items(), strict=True):
    for seed in range(8):
        model = PolynomialRegression(degree).fit(*wave(25, seed))
        plot.plot(xs, model.predict(xs), color="C0", alpha=0.5, linewidth=1)
    plot.plot(xs, np.sin(2 * xs), "--", color="C1", linewidth=2, label="the truth")
    plot.set(title=title, xlabel="x", ylim=(-2.5, 2.5))
plots[0].legend()
figure.savefig(OUT / "10_bias_and_variance.png")

# %% [markdown]
# On the left, the fits are all wrong in the same way. On the right they follow the wave on the
# whole, but each goes wrong in a way of its own.
#
# ## Start from a baseline
#
# Is a training error of 10.8 % high? For writing down noisy speech, perhaps not, if people get
# 10.6 % wrong. So first settle on a *baseline*, the error that you can reasonably hope for. Take it
# from what people achieve, from a rival method, or from experience. Then look at two gaps:
#
# $$
# \text{baseline} \;\xrightarrow{\ \text{bias}\ }\; J_\text{train}
# \;\xrightarrow{\ \text{variance}\ }\; J_\text{cv}.
# $$
#
# With 10.6, 10.8 and 14.8, the first gap is 0.2 and the second is 4.0. The model has learnt its
# training set as well as can be hoped, and fails on new examples: high variance.
#
# > **Predict.** With the same baseline, diagnose errors of 15.0 and 15.5. Then diagnose 15.0 and
# > 19.7.

# %%
cases = [(10.8, 14.8), (15.0, 15.5), (15.0, 19.7)]
diagnoses = [diagnose(10.6, train, cv) for train, cv in cases]
for (train, cv), diagnosis in zip(cases, diagnoses, strict=True):
    print(f"train {train}, cv {cv}: {diagnosis.verdict}")

# %% [markdown]
# `diagnose` calls a gap high if it is more than a tenth of the largest of the three errors. Its
# argument `tolerance` changes that share.
#
# ## Regularization
#
# A wiggle needs large weights that pull against each other. So we can discourage wiggles by
# penalizing large weights. *L2 regularization* adds a penalty to the cost that training lowers:
#
# $$
# J = \frac{1}{2m} \sum_{i=1}^m (\hat y_i - y_i)^2 + \frac{\lambda}{2m} \sum_j w_j^2 .
# $$
#
# The hyperparameter $\lambda$ (lambda) sets the price. With $\lambda = 2$ and $m = 10$, the weights
# $[3, -4]$ add $0.1 \cdot (9 + 16) = 2.5$, while $[0.3, -0.4]$ add only $0.025$. The penalty's
# derivative is $\lambda w_j / m$, so every step also shrinks each weight a little towards 0. A
# weight stays large only if it lowers the error enough to be worth it. The bias $b$ is not
# penalized.

# %%
few = evaluation.split(*wave(1000, seed=2), (0.02, 0.49, 0.49))  # train, cv and test
print(few)

# %% [markdown]
# > **Predict.** We fit degree 12 to twenty examples. What does the curve become when $\lambda$ is
# > huge?

# %% With no penalty the curve is wild, with a little it fits, and with a lot it is flat tags=["hide-input"]
figure, plots = plt.subplots(1, 3, figsize=(8.5, 3), sharey=True)
for plot, lambda_ in zip(plots, [0, 0.01, 1000], strict=True):
    model = PolynomialRegression(12, lambda_).fit(*few.train)
    plot.plot(xs, model.predict(xs), color="C6")
    plot.scatter(*few.train, s=16, zorder=2)
    plot.set(title=f"λ = {lambda_}", xlabel="x", ylim=(-2.5, 2.5))
figure.savefig(OUT / "10_three_lambdas.png")

# %% [markdown]
# All the weights go to 0, and only $b$ is left. So $\lambda$ is a dial between variance and bias,
# and we set it as we set the degree, by the cv error. For made-up data we even know the baseline,
# as our noise alone causes an error of $0.3^2/2$.

# %% The errors against the degree, and against lambda
baseline = 0.3**2 / 2
by_degree = select_model(PolynomialRegression, range(1, 13), few, verbose=0)
tg.plot(by_degree, baseline=baseline, xlabel="degree").savefig(OUT / "10_degree.png")


def penalized(lambda_):
    return PolynomialRegression(12, lambda_)


by_lambda = select_model(penalized, 10.0 ** np.arange(-8, 3), few, verbose=0)
tg.plot(by_lambda, baseline=baseline, xlabel="λ").savefig(OUT / "10_lambda.png")
print(f"The best degree is {by_degree.best}.")
print(f"At degree 12, the best lambda is {by_lambda.best:g}.")

# %% [markdown]
# The vertical axes count in powers of ten. The two plots are roughly mirror images. Where both
# errors are high, that is bias: a low degree, or a large $\lambda$. Where they are far apart, that
# is variance: a high degree, or a small $\lambda$.
#
# ## Would more data help?
#
# A *learning curve* shows both errors against the size of the training set. A single small sample
# can be lucky or unlucky, so we average over 200 samples of each size. The shading shows how much
# they differ.
#
# > **Predict.** As the training set grows, does the *training* error rise or fall?

# %% Learning curves of a line and of a polynomial of degree 5
plenty = evaluation.split(*wave(20_000, seed=0), (0.5, 0.5, 0))
sizes, options = [40, 55, 70, 100, 150, 250], {"repeats": 200, "verbose": 0}
line = learning_curve(lambda: PolynomialRegression(1), plenty, sizes, **options)
wiggle = learning_curve(lambda: PolynomialRegression(5), plenty, sizes, **options)

for name, curve in ("degree 1", line), ("degree 5", wiggle):
    figure = tg.plot(curve, baseline=baseline)
    figure.axes[0].set_title(name)
    figure.savefig(OUT / f"10_curve_{name[-1]}.png")

# %% [markdown]
# It rises, because a few points are easy to fit and many are not. The cv error falls to meet it.
# For the line, they meet far above the baseline, and stay there: a line is still a line, however
# many points it sees. For the flexible model, they close in on the baseline. **More data cures
# variance. It cannot cure bias.**
#
# ## The six remedies
#
# | Remedy | Cures | Because |
# | --- | --- | --- |
# | More examples | Variance | Noise cancels out, and there are fewer gaps to wiggle in |
# | Fewer features | Variance | There are fewer chance patterns to learn |
# | A larger $\lambda$ | Variance | Wiggles cost more |
# | More features | Bias | The answer may depend on something that the model cannot see |
# | Polynomial features | Bias | The model can bend |
# | A smaller $\lambda$ | Bias | The model may use the flexibility that it has |
#
# ## The recipe for networks
#
# With polynomials you trade one fault against the other. Networks offer a way out, because a large
# enough one can fit almost any training set. So take the two in turn:
#
# 1. Is the training error near the baseline? If not, make the network larger, and ask again.
# 2. Is the cv error near the training error? If not, get more data or regularize, and go back to 1.
#
# To regularize a layer, give it `kernel_regularizer=nn.L2(factor)`, where *kernel* means the
# weights $W$. The factor multiplies $\sum w^2$ directly, so it is our $\lambda / 2m$.
# `nn.L2.from_lambda` works it out for you. We try it on six overlapping clouds of points.
#
# > **Predict.** Will a large network with a penalty do worse than a small one that is just big
# > enough?


# %%
def network(hidden, penalty=None):
    layers = [nn.Dense(units, "relu", kernel_regularizer=penalty) for units in hidden]
    model = tg.Sequential([*layers, nn.Dense(6)])
    model.compile(nn.Adam(0.01), nn.SparseCategoricalCrossentropy(from_logits=True))
    return model


X, labels = tg.data.make_blobs(3000, classes=6, spread=0.35)
blobs = evaluation.split(X, labels, (0.13, 0.87, 0))
# The best possible rule picks the nearest of the six centres, which lie on a circle:
# that is the point's angle, rounded to a sixth of a turn.
nearest = np.rint(np.arctan2(X[:, 1], X[:, 0]) / (np.pi / 3)) % 6
best_possible = evaluation.eval_cat_err(labels, nearest)  # the share that is wrong
m = len(blobs.train[1])
penalty = nn.L2.from_lambda(3.0, m)
print(f"The baseline is {best_possible:.3f}")
print(f"With m = {m}, lambda 3 is the factor {penalty.l2:.4f}")

networks = {
    "tiny": network([1]),
    "small": network([6]),
    "large": network([120, 40]),
    "large with L2": network([120, 40], penalty),
}
results = {}
for name, model in networks.items():
    model.fit(*blobs.train, epochs=800, verbose=0)
    # An error measured on so few examples is rough, so only a wide gap should count.
    result = evaluation.diagnose_model(model, blobs, best_possible, tolerance=0.3)
    results[name] = result
    errors = f"train {result.train_error:.3f}, cv {result.cv_error:.3f}"
    print(f"{name:13} {errors}: {result.verdict}")

# %% [markdown]
# Hardly at all: their cv errors are both close to the baseline. Without the penalty, the large
# network's training error is far *below* the baseline, which means that it has memorized noise.

# %% The regions that each network gives to each class tags=["hide-input"]
across = np.linspace(-2.1, 2.1, 250)
plane = np.stack(np.meshgrid(across, across), axis=-1).reshape(-1, 2)
colours, (points, classes) = np.array([f"C{i}" for i in range(6)]), blobs.train
figure, plots = plt.subplots(2, 2, figsize=(6.4, 6.6))
for plot, (name, model) in zip(plots.flat, networks.items(), strict=True):
    chosen = model.predict(plane, batch_size=len(plane)).argmax(axis=1)
    for i, colour in enumerate(colours):
        region = (chosen == i).reshape(250, 250)
        plot.contourf(across, across, region, [0.5, 1.5], colors=[colour], alpha=0.25)
    plot.scatter(*points.T, s=7, c=colours[classes])
    plot.set(title=name, xticks=[], yticks=[], aspect="equal")
figure.savefig(OUT / "10_boundaries.png")

# %% [markdown]
# Each shade is where a network predicts one class, and the borders are its *decision boundaries*.
# The tiny network's one hidden unit can draw only parallel borders, which is high bias. The large
# network's are ragged, reaching out for single stray points. With the penalty they are as clean as
# the small one's. So when in doubt, go large and regularize. It costs only computing time, and a
# search for $\lambda$.
#
# ## In TensorFlow
#
# ```python
# from tensorflow.keras import layers, regularizers
#
# # nn.Dense(120, "relu", kernel_regularizer=nn.L2(0.01))
# layers.Dense(120, "relu", kernel_regularizer=regularizers.L2(0.01))
# ```
#
# ## Exercises
#
# In [`e15_regularization`](../docs/exercises.md) you write the L2 penalty, and *dropout*, which
# fights variance by silencing units at random during training.
#
# ## Questions
#
# **1.** The baseline is 2 %, the training error 12 % and the cv error 13 %. A colleague offers to
# label ten times as much data. Should you accept?
#
# <details><summary>Answer</summary>
#
# Not yet. The large gap is the first one, so the fault is bias, and more data could win at most the
# one point between 12 and 13. Try a larger network, or better features.
#
# </details>
#
# **2.** Fewer examples give a lower training error. Is that a cure for high bias?
#
# <details><summary>Answer</summary>
#
# No. It only makes the training set easier to memorize, and the cv error gets worse. The aim is
# never a low training error for its own sake.
#
# </details>
#
# **3.** A book uses $\lambda = 10$ with 500 examples. What do you pass to `nn.L2`?
#
# <details><summary>Answer</summary>
#
# $10 / (2 \cdot 500) = 0.01$. Passing 10 itself would be a thousand times too strong.
#
# </details>
