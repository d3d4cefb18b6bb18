"""Three ways to say in one number how wrong some predictions are."""

import numpy as np


def logistic_loss(y: np.ndarray, yhat: np.ndarray) -> float:
    """The mean loss of the probabilities yhat, for labels y that are 0 or 1."""
    yhat = yhat.reshape(y.shape)
    return -np.mean(y * np.log(yhat) + (1 - y) * np.log(1 - yhat))


def eval_mse(y: np.ndarray, yhat: np.ndarray) -> float:
    """Half the mean squared error of the numbers yhat."""
    return np.mean((yhat.reshape(y.shape) - y) ** 2) / 2


def eval_cat_err(y: np.ndarray, yhat: np.ndarray) -> float:
    """The share of the predicted classes yhat that are wrong."""
    return np.mean(yhat.reshape(y.shape) != y)
