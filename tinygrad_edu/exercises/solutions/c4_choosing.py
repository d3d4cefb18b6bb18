"""Choosing a model without fooling yourself: training, cross-validation and test sets."""

from collections.abc import Callable

import numpy as np

from c3_losses import eval_mse

Pair = tuple[np.ndarray, np.ndarray]  # some examples: (x, y)


def split_three(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> list[Pair]:
    """The examples shuffled and dealt into [train, cv, test]: 60 %, 20 % and 20 % of them."""
    m = len(x)
    order = rng.permutation(m)
    train, cv, test = np.split(order, [m * 3 // 5, m * 4 // 5])
    return [(x[train], y[train]), (x[cv], y[cv]), (x[test], y[test])]


def split_and_scale(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> list[Pair]:
    """[train, cv, test], with every x scaled by the training set's mean and standard deviation."""
    sets = split_three(x, y, rng)
    x_train, _ = sets[0]
    return [((x_set - x_train.mean()) / x_train.std(), y_set) for x_set, y_set in sets]


def fit_polynomial(x: np.ndarray, y: np.ndarray, degree: int) -> Callable[[np.ndarray], np.ndarray]:
    """The polynomial that fits the examples best, as a function from x to yhat."""
    return np.polynomial.Polynomial.fit(x, y, degree)


def choose_degree(train: Pair, cv: Pair, test: Pair, degrees: list[int]) -> tuple[int, float]:
    """The best of the degrees, and a fair estimate of its error on new examples."""
    (x_train, y_train), (x_cv, y_cv), (x_test, y_test) = train, cv, test
    models = {degree: fit_polynomial(x_train, y_train, degree) for degree in degrees}
    cv_errors = [eval_mse(y_cv, models[degree](x_cv)) for degree in degrees]
    best = degrees[np.argmin(cv_errors)]
    return best, eval_mse(y_test, models[best](x_test))
