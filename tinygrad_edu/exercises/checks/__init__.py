"""One check for each function or class that a learner writes.

`check_dense(dense, rng)` returns if `dense` is right, and raises `Wrong` if it is not. No check looks at
the solutions: what is expected comes from a formula written out on plain numbers, or from nudging.
"""

from collections.abc import Callable
from typing import Any

from numpy.random import Generator

from tinygrad_edu.exercises.checks import (
    activations,
    arithmetic,
    arrays,
    attention,
    backpropagation,
    choosing,
    convolution,
    graphs,
    layers,
    measures,
    nudging,
    op_rules,
    optimizers,
    regularization,
    trees,
)

COURSE = (arrays, measures, choosing, trees)
ENGINE = (nudging, arithmetic, graphs, backpropagation, op_rules, activations)
NETWORKS = (layers, optimizers, regularization, convolution, attention)
CHECKS: dict[str, Callable[[Any, Generator], None]] = {
    name.removeprefix("check_"): check
    for module in COURSE + ENGINE + NETWORKS
    for name, check in vars(module).items()
    if name.startswith("check_")
}
