# %% [markdown]
# # 9. Evaluation: which model is best, and how good is it really?
#
# A model can fit its training examples perfectly and be useless on new ones. So split the data in
# three: a *training* set to learn from, a *cross-validation* (cv) set to choose by, and a *test* set
# to report on, once.

# %%
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.evaluation import PolynomialRegression, eval_mse

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)


def noisy_curve(m, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, m)
    return x, x**3 - 2 * x + rng.normal(0, 0.6, m)


data = evaluation.split(*noisy_curve(40, seed=1))
print(data)

# %% [markdown]
# ## The training error flatters
#
# The error is the textbook's, half the mean squared error. If a model is trained with a
# regularization penalty, the errors leave it out: they measure only the predictions.

# %%
wiggly = PolynomialRegression(degree=12).fit(*data.train)
for name, (x, y) in ("training", data.train), ("cv", data.cv):
    print(f"degree 12, {name} error: {eval_mse(y, wiggly.predict(x)):.3f}")

# %% [markdown]
# ## Choosing a degree
#
# `select_model` trains each candidate, and picks the lowest cv error.

# %%
degrees = evaluation.select_model(PolynomialRegression, range(1, 13), data, verbose=0)
print(degrees)
tg.plot(degrees, xlabel="degree").savefig(OUT / "09_degree.png")

# %% [markdown]
# ## Choosing an architecture
#
# It works in the same way. For a classifier, the error is the share of examples that it gets wrong.


# %%
def network(hidden):
    model = tg.Sequential([*(nn.Dense(units, "relu") for units in hidden), nn.Dense(10)])
    model.compile(nn.Adam(0.003), nn.SparseCategoricalCrossentropy(from_logits=True))
    return model


X, y = tg.data.load_digits()
candidates = [(3,), (10,), (25, 15), (100, 50)]
architectures = evaluation.select_model(
    network, candidates, evaluation.split(X / 16, y), fit_options={"epochs": 40}, verbose=0
)
print(architectures)
tg.plot(architectures, xlabel="hidden layers").savefig(OUT / "09_architecture.png")

# %% [markdown]
# ## Why not choose on the test set?
#
# The winner of any contest was partly lucky, so its score in that contest is too good. Repeat the
# whole experiment many times. Each time, choose by a small set, and then measure the winner on plenty
# of new data.

# %%
reported, really = [], []
x_new, y_new = noisy_curve(2000, seed=1000)
for seed in range(200):
    train, (x_small, y_small) = noisy_curve(60, seed), noisy_curve(8, seed + 500)
    models = [PolynomialRegression(degree).fit(*train) for degree in range(1, 9)]
    errors = [eval_mse(y_small, model.predict(x_small)) for model in models]
    reported.append(min(errors))
    really.append(eval_mse(y_new, models[np.argmin(errors)].predict(x_new)))
print(
    f"The winner's typical error is {np.median(reported):.3f} where it was chosen, "
    f"and {np.median(really):.3f} on new data."
)

# %% [markdown]
# ## Try it
#
# - Change the seed of the first curve. How often does the same degree win?
# - Add 2000 to `x`, as if it were a year. The errors should not change, because the model scales its
#   inputs.
