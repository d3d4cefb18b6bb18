"""A dense layer: as a loop, and then as one matrix product."""

import numpy as np


def dense_loop(x: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Every unit's z for one example, one unit at a time."""
    units = W.shape[1]
    z = np.zeros(units)
    for j in range(units):
        z[j] = np.dot(x, W[:, j]) + b[j]
    return z


def dense(X: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Every unit's z for every example, all at once."""
    return X @ W + b
