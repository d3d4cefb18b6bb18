# %% [markdown]
# # Lesson 9. Evaluating and choosing a model
#
# **Which model is best, and how good is it really?** A student who has memorized last year's exam
# gets full marks on it, and may know nothing. A model can do the same. What we care about is how it
# does on examples that it has never seen, which is called *generalizing*. This lesson is about
# measuring that without fooling yourself.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.evaluation import PolynomialRegression, eval_mse

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## A model whose flexibility we can set
#
# To keep things visible, we begin with one feature, and fit a *polynomial* to it:
#
# $$
# \hat y = w_1 x + w_2 x^2 + \dots + w_d x^d + b.
# $$
#
# This is *linear regression*: one unit with no activation, whose features are the powers of $x$.
# The *degree* $d$ sets how much it can wiggle: 1 is a straight line, and 2 a parabola. Our made-up
# data is a curve of degree 3, plus some random *noise*.
#
# Before fitting anything, we shuffle the examples and split them in three:
#
# | Set | Usual share | Is used to |
# | --- | --- | --- |
# | Training | 60 % | fit the weights |
# | Cross-validation, or *cv* | 20 % | choose between models |
# | Test | 20 % | report on the chosen one, once |
#
# The second is also called the validation set, or the development set. We shall see why we need
# three.


# %%
def noisy_curve(m, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, m)
    return x, x**3 - 2 * x + rng.normal(0, 0.6, m)


data = evaluation.split(*noisy_curve(40, seed=19))
print(data)
x_train, y_train = data.train
x_cv, y_cv = data.cv

# %% [markdown]
# ## Measuring the error
#
# For a quantity, the *error* on a set of $m$ examples is half the mean of the squared differences:
#
# $$
# J = \frac{1}{2m} \sum_{i=1}^m (\hat y_i - y_i)^2 .
# $$
#
# If the targets are $[1, 2, 3]$ and the predictions $[1, 3, 5]$, it is $(0 + 1 + 4)/6 = 0.83$. The
# half is only a custom, which `eval_mse` follows and `nn.MeanSquaredError` does not. We write
# $J_\text{train}$, $J_\text{cv}$ and $J_\text{test}$ for the error on each set. They judge the
# predictions alone. If training adds anything else to its cost, as it will in the next lesson, the
# errors leave that out.
#
# > **Predict.** Of the degrees 1, 3 and 12, which has the lowest $J_\text{train}$? Which has the
# > lowest $J_\text{cv}$?

# %%
fitted = {}
for degree in 1, 3, 12:
    model = fitted[degree] = PolynomialRegression(degree).fit(x_train, y_train)
    J_train = eval_mse(y_train, model.predict(x_train))
    J_cv = eval_mse(y_cv, model.predict(x_cv))
    print(f"degree {degree:2}: J_train = {J_train:.3f}, J_cv = {J_cv:.3f}")

# %% A line that underfits, a curve that fits, and a wiggle that overfits tags=["hide-input"]
xs = np.linspace(-2, 2, 400)
figure, plots = plt.subplots(1, 3, figsize=(8.5, 3.2), sharey=True)
verdicts = ["underfits", "fits", "overfits"]
for plot, (degree, model), verdict in zip(plots, fitted.items(), verdicts, strict=True):
    plot.plot(xs, model.predict(xs), color="C6")
    plot.scatter(x_train, y_train, s=16, color="C0", label="training", zorder=2)
    plot.scatter(x_cv, y_cv, s=26, color="C1", marker="^", label="cv", zorder=2)
    plot.set(title=f"degree {degree} {verdict}", xlabel="x", ylim=(-5, 5))
plots[0].set_ylabel("y")
plots[0].legend(loc="upper left")
figure.savefig(OUT / "09_three_fits.png")

# %% [markdown]
# The line *underfits*: it is too stiff to follow even the training examples. Degree 12 *overfits*:
# it bends to follow their noise, and pays for that wherever there was no training example to hold
# it down. Notice that it has the best training error of the three. So the training error cannot be
# trusted to choose.
#
# With one feature you can see all this. With 64 features, as the digits have, you cannot draw the
# curve, and the two errors are all that you have.
#
# ## Choosing a degree
#
# Train every candidate on the training set, and pick the one with the lowest cv error.
# `select_model` does that. Give it a function that makes a model, the values to try, and the data.

# %% The training error falls with the degree, while the cv error falls and then rises
degrees = evaluation.select_model(PolynomialRegression, range(1, 13), data, verbose=0)
print(degrees)
tg.plot(degrees, xlabel="degree").savefig(OUT / "09_degree.png")

# %% [markdown]
# The training error only ever falls, since each polynomial can do all that the one before it could.
# The cv error makes a U, with *underfitting* on its left and *overfitting* on its right. A setting
# like the degree, which you choose and training does not, is a *hyperparameter*. The learning rate
# and the number of units are others.
#
# ## Choosing a network
#
# It works in just the same way. For a classifier, the error is the share of the examples that it
# gets wrong: 9 wrong out of 360 is 0.025. Each candidate here lists the sizes of its hidden layers,
# and `fit_options` are passed on to `fit`.


# %% The errors of four networks on handwritten digits
def network(hidden):
    layers = [nn.Dense(units, "relu") for units in hidden]
    model = tg.Sequential([*layers, nn.Dense(10)])
    model.compile(nn.Adam(0.003), nn.SparseCategoricalCrossentropy(from_logits=True))
    return model


X, y = tg.data.load_digits()
digits, candidates = evaluation.split(X / 16, y), [(3,), (10,), (25, 15), (100, 50)]
architectures = evaluation.select_model(
    network, candidates, digits, fit_options={"epochs": 40}, verbose=0
)
print(architectures)
figure = tg.plot(architectures, xlabel="hidden layers")
figure.axes[0].set_yscale("linear")
figure.savefig(OUT / "09_architecture.png")

# %% [markdown]
# Three units underfit: even their training error is high. Among the others, remember that one image
# moves the cv error by 0.003. A gap of an image or two is luck, and when two candidates are that
# close, take the simpler.
#
# ## Why a third set?
#
# The winner never trained on the cv set, so why not report its cv error? Take an extreme case, in
# which we know the truth. Every candidate is a "model" that answers yes or no by tossing a coin, so
# its real error is one half. We choose the best of them on a cv set of 20 examples, and then
# measure that winner on a test set of 20 more. We repeat the whole contest 300 times, and average.
#
# > **Predict.** With 100 such candidates, what cv error will the winner show? And what test error?

# %% The more candidates, the lower the winner's cv error, while its test error stays at a half
rng = np.random.default_rng(0)
counts, reported, really = [1, 3, 10, 30, 100], [], []
for count in counts:
    winners = []
    for _ in range(300):
        is_wrong = rng.random((count, 40)) < 0.5  # a row for each candidate
        cv_errors, test_errors = is_wrong[:, :20].mean(1), is_wrong[:, 20:].mean(1)
        best = cv_errors.argmin()
        winners.append([cv_errors[best], test_errors[best]])
    cv_error, test_error = np.mean(winners, axis=0)
    reported.append(cv_error)
    really.append(test_error)
    print(f"best of {count:3}: cv error {cv_error:.2f}, test error {test_error:.2f}")

plt.figure(figsize=(5.5, 3.2))
plt.semilogx(counts, really, "o-", color="C2", label="on the test set")
plt.semilogx(counts, reported, "s-", color="C1", label="on the cv set, which chose it")
plt.xticks(counts, counts)
plt.gca().set(xlabel="candidates tried", ylabel="the winner's error", ylim=(0, 0.6))
plt.legend(loc="lower left")
plt.savefig(OUT / "09_flattery.png")

# %% [markdown]
# By the cv set, the best of 100 coins is right three times in four. Every measured error is partly
# luck, and the lowest of many is likely to have had the best luck. Choosing is a kind of fitting,
# and a set that was used to fit anything *flatters* the result: it makes it look better than it is.
# With real models and larger sets the effect is smaller, but it is always there. The test set took
# no part in the choice, and so it tells the truth.
#
# So make every decision with the training and cv sets, and open the test set once, at the very end.
# That is the "test error of the best" in the tables above.
#
# ## In scikit-learn
#
# Courses that use TensorFlow take these tools from the scikit-learn library.
#
# ```python
# from sklearn.metrics import mean_squared_error
# from sklearn.model_selection import train_test_split
#
# # evaluation.split(X, y) does both of these
# X_train, X_rest, y_train, y_rest = train_test_split(X, y, test_size=0.4)
# X_cv, X_test, y_cv, y_test = train_test_split(X_rest, y_rest, test_size=0.5)
#
# mean_squared_error([1, 2, 3], [1, 3, 5]) / 2   # eval_mse([1, 2, 3], [1, 3, 5])
# ```
#
# ## Exercises
#
# Write the two errors in [`c3_losses`](../docs/exercises.md), and the split and the choice of a
# degree in `c4_choosing`.
#
# ## Questions
#
# **1.** You normalize the features, as in lesson 4. From which examples should the mean and the
# spread be measured?
#
# <details><summary>Answer</summary>
#
# From the training set alone. Then use those same numbers on the other sets. Otherwise something
# about the test set has leaked into the model.
#
# </details>
#
# **2.** The test error disappoints you, so you change the network and measure it again. After ten
# rounds it looks good. What is wrong?
#
# <details><summary>Answer</summary>
#
# You have been choosing by the test set, so it has become a second cv set, and flatters in the same
# way. An honest figure now needs new examples.
#
# </details>
#
# **3.** With only 40 examples, a cv set of 8 is very noisy. How could you use the data better?
#
# <details><summary>Answer</summary>
#
# Take turns. Put the test set aside, cut the rest into five parts, and train five times, each time
# measuring on a different part. Then average the five errors. This is *k-fold cross-validation*,
# and `evaluation.cross_validate` does it.
#
# </details>
