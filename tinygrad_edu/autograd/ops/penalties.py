"""The size of a weight as one number, for regularizers to add to the loss."""

import numpy as np

from tinygrad_edu.autograd.op import Op, plain
from tinygrad_edu.support.arrays import Array


@Op.define("factor * sum(W ** 2)")
def l2_penalty(W: Array, *, factor: float) -> Array:
    return factor * np.vdot(W, W)


@l2_penalty.rule("W", "g * 2 * factor * W")
def l2_penalty_grad(g: Array, y: Array, W: Array, *, factor: float) -> Array:
    return g * 2 * factor * W


@Op.define("factor * sum(abs(W))")
def l1_penalty(W: Array, *, factor: float) -> Array:
    return factor * np.abs(W).sum()


@l1_penalty.rule("W", "g * factor * sign(W)")
def l1_penalty_grad(g: Array, y: Array, W: Array, *, factor: float) -> Array:
    return g * factor * np.sign(plain(W))
