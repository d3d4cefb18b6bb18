"""Sigmoid and softmax, which turn scores into probabilities."""

import numpy as np


def sigmoid(z: np.ndarray) -> np.ndarray:
    """Each score squeezed to between 0 and 1."""
    small = np.exp(-np.abs(z))  # at most 1, so it cannot overflow
    return np.where(z >= 0, 1 / (1 + small), small / (1 + small))


def softmax(Z: np.ndarray) -> np.ndarray:
    """Each row of scores turned into probabilities that add up to 1."""
    powers = np.exp(Z - Z.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
