"""Taking the same step more quickly. Nothing depends on understanding it; tests hold it to the plain one.

On a small array a NumPy call costs more than its arithmetic, so small weights are laid end to end and
stepped as one. On a large one each pass over memory counts, so Adam's formula is rearranged.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.optimizer import Optimizer, State
from tinygrad_edu.support.arrays import Array

SMALL, LARGE = 16_384, 30_000  # elements


class ElementwiseOptimizer(Optimizer):
    """The base of our own optimizers. A subclass with an `update` of its own gets each weight by itself."""

    _given: Sequence[Node] = ()  # of the latest step's parameters; a change of dtype or device makes new ones
    _stretches: dict[Tensor, slice]  # where each packed parameter lies
    _pack: Tensor | None = None  # stands for them all
    _update_in_few_passes: Callable[..., Any]  # used only by the class that has both it and `update`

    def apply(self, parameters: Sequence[Tensor], gradients: Sequence[Array]) -> None:
        if (nodes := [parameter._node for parameter in parameters]) != self._given:
            self._repack(parameters)
            self._given = nodes
        if self._pack is None:
            return super().apply(parameters, gradients)
        rest = dict(zip(parameters, gradients, strict=True))
        packed_gradient = np.concatenate([rest.pop(p).ravel() for p in self._stretches])
        np.concatenate([p._data.ravel() for p in self._stretches], out=self._pack._data)
        super().apply([self._pack, *rest], [packed_gradient, *rest.values()])
        for parameter, stretch in self._views:
            parameter._data[...] = stretch
            parameter._mark_written()

    def _formula_for(self, w: Array) -> Callable[..., Any]:
        is_paired = w.size > LARGE and {"update", "_update_in_few_passes"} <= vars(type(self)).keys()
        return self._update_in_few_passes if is_paired and "update" not in vars(self) else self.update

    def _repack(self, parameters: Sequence[Tensor]) -> None:
        self.load_states(self.states())
        states = {p: self._states.get(p) or self._state_of(p, p._data) for p in parameters if p.size <= SMALL}
        kinds = [(state.steps, p.dtype, type(p._data)) for p, state in states.items()]
        members = [p for p, kind in zip(states, kinds, strict=True) if kind == kinds[0]]
        is_ours = getattr(self.update, "__module__", "").startswith("tinygrad_edu.")
        if not is_ours or len(members) < 2 or len(set(parameters)) < len(parameters):
            return
        ends = np.cumsum([p.size for p in members]).tolist()
        self._stretches = {p: slice(end - p.size, end) for p, end in zip(members, ends, strict=True)}
        self._pack = Tensor._wrap(np.concatenate([p._data.ravel() for p in members]))
        self._views = [(p, self._pack._data[part].reshape(p.shape)) for p, part in self._stretches.items()]
        by_kind = zip(*(states[p].averages for p in members), strict=True)
        averages = [np.concatenate([average.ravel() for average in kind]) for kind in by_kind]
        self._states[self._pack] = State(kinds[0][0], averages)

    def states(self) -> dict[Tensor, State]:
        states = super().states()
        if self._pack is not None:
            steps, averages = states.pop(self._pack)
            for p, stretch in self._stretches.items():
                states[p] = State(steps, [average[stretch].reshape(p.shape) for average in averages])
        return states

    def load_states(self, states: dict[Tensor, State]) -> None:
        super().load_states(states)
        self._given, self._pack = (), None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_given": ()}  # a copy of a tensor gets a new node


def adam_in_few_passes(
    adam: Any, w: Array, g: Array, t: int, m: Array, v: Array
) -> tuple[Array, Array, Array]:
    """`Adam.update`, with one scratch array, and with the two corrections moved onto the scalars."""
    m, v, scratch = adam.beta_1 * m, adam.beta_2 * v, (1 - adam.beta_1) * g
    m += scratch
    np.square(g, out=scratch)
    scratch *= 1 - adam.beta_2
    v += scratch
    root_correction = math.sqrt(1 - adam.beta_2**t)
    np.sqrt(v, out=scratch)
    scratch += adam.epsilon * root_correction
    np.divide(m, scratch, out=scratch)
    scratch *= adam.learning_rate * root_correction / (1 - adam.beta_1**t)
    return np.subtract(w, scratch, out=scratch), m, v
