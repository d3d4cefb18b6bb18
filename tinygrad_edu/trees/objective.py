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

    def __init__(self, loss: Function, y: Array, weights: Array, longest_step: float) -> None:
        self.loss, self.y, self.longest_step = loss, y, longest_step
        self.weights = None if weights is None else weights / weights.mean()
        self.is_smooth = loss in (squared_error, log_loss)

    def _losses(self, y: Array, scores: Any) -> Array:
        return self.loss(y, scores[:, 0] if scores.shape[1] == 1 else scores)

    def _total(self, scores: Tensor) -> Array:
        losses = self._losses(self.y, scores)
        if not isinstance(losses, Tensor):
            raise TypeError("A loss function must compute its result from the tensor of predictions.")
        return losses.sum() if losses.ndim else losses * len(self.y)

    def mean_loss(self, y: Array, scores: Array, weights: Array) -> float:
        losses = self._losses(y, Tensor(scores)).numpy()
        if weights is not None and losses.shape[:1] != weights.shape:
            raise ValueError("To be weighted, a loss function must return a value for each example.")
        return float(
            losses.mean()
            if weights is None
            else np.average(losses.reshape(len(y), -1).mean(1), weights=weights)
        )

    def gradient(self, scores: Any) -> Array:
        slopes = grad(self._total)(scores)
        if not np.isfinite(slopes).all():
            raise FloatingPointError(
                "The loss has a NaN or infinite gradient. Keep its logs and roots in range."
            )
        return slopes

    def derivatives(self, scores: Array, k: int) -> tuple[Array, Array]:
        """The slope of each example's loss along score `k`; and, if it is smooth, that slope's own slope."""
        if not self.is_smooth:
            return self.gradient(scores)[:, k], None
        slopes = []  # differentiating them computes them, so they are kept on the way

        def total_slope(at: Tensor) -> Tensor:
            slopes.append(self.gradient(at)[:, k])
            total: Tensor = slopes[0].sum()
            return total

        curvature = grad(total_slope)(scores)[:, k]
        return slopes[0].numpy(), curvature

    def best_constant(self, guess: Array) -> Array:
        """The scores to start from. The guess is already the best for the built-in smooth losses."""
        if self.is_smooth:
            return guess
        scores, one_leaf = np.tile(guess, (len(self.y), 1)), np.zeros(len(self.y), np.intp)
        for k in range(len(guess)):
            scores[:, k] += self.best_steps(scores, k, self.derivatives(scores, k), one_leaf, 1)
        return scores[0]

    def best_steps(
        self, scores: Array, k: int, derivatives: tuple[Array, Array], leaf: Array, nodes: int
    ) -> Array:
        """For each leaf, the change in score `k` that does its examples the most good."""

        def in_each_leaf(values: Array) -> Array:
            return np.bincount(leaf, values if self.weights is None else self.weights * values, nodes)

        if self.is_smooth:  # Newton's step: the slope over its own derivative
            slope, curvature = derivatives
            steps = -in_each_leaf(slope) / np.maximum(in_each_leaf(curvature), 1e-12)
            if (classes := scores.shape[1]) > 1:  # all of them move at once, so each goes a little less far
                steps *= (classes - 1) / classes
            return np.clip(steps, -self.longest_step, self.longest_step)

        # A loss such as the absolute error has no curvature, so close in on where its slope changes sign.
        steps, reach, moved = np.zeros(nodes), self.longest_step, scores.copy()
        for _ in range(HALVINGS):
            reach /= 2
            steps -= reach * np.sign(in_each_leaf(self.gradient(moved)[:, k]))
            moved[:, k] = scores[:, k] + steps[leaf]
        return steps
