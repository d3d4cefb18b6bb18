"""Precision, recall and F1, for when one class is rare."""

import numpy as np


def precision(y: np.ndarray, yhat: np.ndarray) -> float:
    """Of the examples that were predicted to be 1, the share that really are."""
    true_positives = np.sum((y == 1) & (yhat == 1))
    predicted_positives = np.sum(yhat == 1)
    return true_positives / predicted_positives if predicted_positives else 0.0


def recall(y: np.ndarray, yhat: np.ndarray) -> float:
    """Of the examples that really are 1, the share that were predicted to be."""
    true_positives = np.sum((y == 1) & (yhat == 1))
    actual_positives = np.sum(y == 1)
    return true_positives / actual_positives if actual_positives else 0.0


def f1(P: float, R: float) -> float:
    """One score that is high only if the precision P and the recall R both are."""
    return 2 * P * R / (P + R) if P + R else 0.0
