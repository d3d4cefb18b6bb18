"""The optimizer's part in a replay. Weights lie end to end, so that its formula runs once for them all."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.kernels import adam
from tinygrad_edu.compiler.passes import is_on
from tinygrad_edu.nn import Optimizer
from tinygrad_edu.nn.optimizer import FLUSH_EVERY, State, without_denormals
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import is_the_librarys


def updates_for(optimizer: Optimizer, parameters: Sequence[Tensor]) -> list["Update"]:
    """A formula of the user's own may look at a weight as a whole, so it is given each by itself."""
    together = is_on("weights_end_to_end") and is_the_librarys(optimizer._formula)
    states, groups = optimizer.states(), defaultdict(list)
    for i, p in enumerate(parameters):
        groups[(p.dtype, states[p].steps if p in states else 0) if together else i].append(p)
    return [Update(optimizer, group) for group in groups.values()]


class Update:
    """Working copies of some weights, with their gradients and averages."""

    def __init__(self, optimizer: Optimizer, parameters: Sequence[Tensor]) -> None:
        self.optimizer, self.parameters = optimizer, parameters
        ends = np.cumsum([p.size for p in parameters]).tolist()
        self._runs = [
            (slice(end - p.size, end), p._node.shape) for p, end in zip(parameters, ends, strict=True)
        ]
        kinds = ("w", "g", *optimizer._average_names)
        self.w, self.g, *self.averages = (adam.aligned_zeros(ends[-1], parameters[0].dtype) for _ in kinds)
        self.weights, self.gradients = self.split(self.w), self.split(self.g)
        self._average_parts = [self.split(average) for average in self.averages]
        has_kernel = is_the_librarys(type(optimizer)) and adam.suits(optimizer) and is_on("adam_in_place")
        self._kernel = adam.AdamInPlace(self.w, self.g, *self.averages) if has_kernel else None
        self.t = 0

    def split(self, flat: Array) -> list[Array]:
        return [flat[run].reshape(shape) for run, shape in self._runs]

    def load(self) -> bool:
        """Copy the optimizer's state in. False if these weights no longer share one count of steps."""
        optimizer: Any = self.optimizer
        if optimizer._pack:
            optimizer.load_states(optimizer.states())
        states = [optimizer._state_of(p) for p in self.parameters]
        for i, state in enumerate(states):
            for parts, average in zip(self._average_parts, state.averages, strict=True):
                parts[i][...] = average
        if self._kernel:
            self._kernel.follow(optimizer)
        self.t = states[0].steps
        return all(state.steps == self.t for state in states)

    def save(self) -> None:
        copies = [self.split(average.copy()) for average in self.averages]
        for parameter, *averages in zip(self.parameters, *copies, strict=True):
            self.optimizer._states[parameter] = State(self.t, averages)

    def take_step(self) -> None:
        if not math.isfinite(self.g.dot(self.g)):
            raise FloatingPointError("A gradient overflowed.")
        self.t += 1
        if self._kernel:
            self._kernel(self.t)
        else:
            self._follow_the_formula()
        if self.t % FLUSH_EVERY == 0:
            _overwrite(self.averages, without_denormals(self.averages))

    def _follow_the_formula(self) -> None:
        if is_the_librarys(formula := self.optimizer._formula):
            _overwrite([self.w, *self.averages], formula(self.w, self.g, self.t, *self.averages))
        else:  # it gets copies, in case it hands one back in another place
            targets = [self.weights[0], *(parts[0] for parts in self._average_parts)]
            g, *averages = (each.copy() for each in (self.gradients[0], *targets[1:]))
            _overwrite(targets, self.optimizer._checked_update(targets[0], g, self.t, *averages))


def _overwrite(targets: Sequence[Array], new: Sequence[Array]) -> None:
    for target, values in zip(targets, new, strict=True):
        target[...] = values
