"""A boosted model's loss: its gradient, by autograd, and how far each leaf should step."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd import Tensor, grad, sigmoid_cross_entropy, softmax_cross_entropy
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.support.arrays import Array

HALVINGS = 30


def squared_error(y: Array, scores: Array) -> Array:
    return (scores - y) ** 2 / 2


def absolute_error(y: Array, scores: Array) -> Array:
    return abs(scores - y)


def log_loss(y: Array, scores: Array) -> Array:
    return (sigmoid_cross_entropy if scores.ndim == 1 else softmax_cross_entropy)(scores, y, "none")


class Objective:
    """Scores are `(m, k)`: one column for a quantity or two classes, and otherwise one for each class."""

    def __init__(self, loss: Function, y: Array, longest_step: float) -> None:
        self.loss, self.y, self.longest_step = loss, y, longest_step
        self.is_smooth = loss in (squared_error, log_loss)

    def _losses(self, y: Array, scores: Any) -> Array:
        return self.loss(y, scores[:, 0] if scores.shape[1] == 1 else scores)

    def _total(self, scores: Tensor) -> Array:
        losses = self._losses(self.y, scores)
        if not isinstance(losses, Tensor):
            raise TypeError("A loss function must compute its result from the tensor of predictions.")
        return losses.sum() if losses.ndim else losses * len(self.y)

    def mean_loss(self, y: Array, scores: Array) -> float:
        return float(self._losses(y, Tensor(scores)).mean().item())

    def gradient(self, scores: Any) -> Array:
        slopes = grad(self._total)(scores)
        if not np.isfinite(slopes).all():
            raise FloatingPointError(
                "The loss has a NaN or infinite gradient. Keep its logs and roots in range."
            )
        return slopes

    def best_constant(self, guess: Array) -> Array:
        """The scores to start from. The guess is already the best for the built-in smooth losses."""
        if self.is_smooth:
            return guess
        scores, one_leaf = np.tile(guess, (len(self.y), 1)), np.zeros(len(self.y), np.intp)
        for k in range(len(guess)):
            scores[:, k] += self.best_steps(scores, k, one_leaf, 1)
        return scores[0]

    def best_steps(self, scores: Array, k: int, leaf: Array, nodes: int) -> Array:
        """For each leaf, the change in score `k` that does its examples the most good."""

        def slopes(at: Array) -> Array:
            return np.bincount(leaf, self.gradient(at)[:, k], nodes)

        if self.is_smooth:  # Newton's step: the slope over its own derivative
            curvature = grad(lambda at: self.gradient(at)[:, k].sum())(scores)[:, k]
            steps = -slopes(scores) / np.maximum(np.bincount(leaf, curvature, nodes), 1e-12)
            if (classes := scores.shape[1]) > 1:  # all of them move at once, so each goes a little less far
                steps *= (classes - 1) / classes
            return np.clip(steps, -self.longest_step, self.longest_step)

        # A loss such as the absolute error has no curvature, so close in on where its slope changes sign.
        steps, reach, moved = np.zeros(nodes), self.longest_step, scores.copy()
        for _ in range(HALVINGS):
            reach /= 2
            steps -= reach * np.sign(slopes(moved))
            moved[:, k] = scores[:, k] + steps[leaf]
        return steps
