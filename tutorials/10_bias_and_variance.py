# %% [markdown]
# # 10. Bias and variance: the model is not good enough, so what now?
#
# There are two ways to fail. With high *bias*, a model cannot even fit its training set. With high
# *variance*, it fits that and fails on new examples. The cures are opposite, so find out which you
# have.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.evaluation import PolynomialRegression, diagnose, learning_curve, select_model

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Start from a baseline
#
# Is an error of 10.8 % bad? Not if people get 10.6 % wrong. Take as a *baseline* what people achieve,
# or a rival method, or your experience. The gap from it to the training error is bias, and the gap
# from there to the cv error is variance.

# %%
diagnoses = [diagnose(10.6, train, cv) for train, cv in [(10.8, 14.8), (15.0, 15.5), (15.0, 19.7)]]
print(*diagnoses, sep="\n\n")

# %% [markdown]
# ## Against the degree, and against λ
#
# With made-up data we know the baseline: it is the error that the noise alone causes. *L2
# regularization* adds the penalty λ/(2m)·Σw² to the cost. A large λ forces small weights, and so a
# simple curve.

# %%
rng = np.random.default_rng(2)
x = rng.uniform(-2, 2, 1000)
y = np.sin(2 * x) + rng.normal(0, 0.3, len(x))
baseline = 0.3**2 / 2
few = evaluation.split(x, y, (0.02, 0.49, 0.49))

by_degree = select_model(PolynomialRegression, range(1, 13), few, verbose=0)
tg.plot(by_degree, baseline=baseline, xlabel="degree").savefig(OUT / "10_degree.png")
lambdas = 10.0 ** np.arange(-8, 3)
by_lambda = select_model(lambda lambda_: PolynomialRegression(12, lambda_), lambdas, few, verbose=0)
tg.plot(by_lambda, baseline=baseline, xlabel="λ").savefig(OUT / "10_lambda.png")
print(f"The best degree is {by_degree.best}. At degree 12, lambda = {by_lambda.best:g} brings the cv error")
print(f"from {by_degree.cv_errors[-1]:.3f} to {by_lambda.cv_errors.min():.3f}.")

# %% [markdown]
# ## Would more data help?
#
# A *learning curve* shows the errors against the size of the training set.

# %%
plenty, sizes = evaluation.split(x, y), [20, 30, 50, 100, 200, 400, 600]
line = learning_curve(lambda: PolynomialRegression(1), plenty, sizes, verbose=0)
wiggle = learning_curve(lambda: PolynomialRegression(10), plenty, sizes, verbose=0)
for name, curve in ("line", line), ("wiggle", wiggle):
    tg.plot(curve, baseline=baseline).savefig(OUT / f"10_curve_{name}.png")
    first, last = curve.cv_errors[[0, -1]] / baseline
    print(f"The {name}'s cv error goes from {first:.1f} to {last:.1f} times the baseline.")

# %% [markdown]
# More data cures variance. It cannot cure bias: a line stays a line.
#
# ## The recipe for networks
#
# Grow the network until it fits the training set. Then, if it does badly on the cv set, add data.
# Regularize, and a large network does as well as a small one. Layers take Keras's factor, which
# multiplies Σw² directly, so the textbook's λ is 2m times that.


# %%
def network(hidden, factor=0.0):
    layers = [nn.Dense(units, "relu", kernel_regularizer=nn.L2(factor)) for units in hidden]
    model = tg.Sequential([*layers, nn.Dense(6)])
    model.compile(nn.Adam(0.01), nn.SparseCategoricalCrossentropy(from_logits=True))
    return model


X, labels = tg.data.make_blobs(3000, classes=6, spread=0.35)
blobs = evaluation.split(X, labels, (0.13, 0.87, 0))
# The best possible rule picks the nearest of the six centres.
nearest = np.rint(np.arctan2(X[:, 1], X[:, 0]) / (np.pi / 3)) % 6
best_possible, m = evaluation.eval_cat_err(labels, nearest), len(blobs.train[1])
factor = nn.L2.from_lambda(3.0, m).l2
print(f"Baseline {best_possible:.3f}. With m = {m}, lambda = 3 is the factor {factor:g}.")

results = {}
for name, model in [
    ("tiny", network([1])),
    ("small", network([6])),
    ("large", network([120, 40])),
    ("regularized", network([120, 40], factor)),
]:
    model.fit(*blobs.train, epochs=800, verbose=0)
    result = results[name] = evaluation.diagnose_model(model, blobs, best_possible, tolerance=0.3)
    print(f"{name:12} train {result.train_error:.3f}, cv {result.cv_error:.3f}: {result.verdict}")
    tg.viz.plot_decision_boundary(model, *blobs.train).savefig(OUT / f"10_boundary_{name}.png")

# %% [markdown]
# We raised `tolerance` there, because an error measured on so few training examples is itself
# uncertain by several points.
#
# ## Try it
#
# - Give the large network, with no penalty, five times the training examples.
# - Raise λ until the large network has high bias.
