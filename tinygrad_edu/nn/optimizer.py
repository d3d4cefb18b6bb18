"""What every optimizer shares: gathering gradients, keeping state, and changing the parameters.

On a small network a NumPy call costs more than its arithmetic. So the gradients of all parameters
are laid end to end in one array, and an optimizer's formula runs once for the whole model.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.attributes import Settings
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import beside, on_host
from tinygrad_edu.support.errors import number


class State(NamedTuple):
    """What an optimizer remembers of one parameter."""

    steps: int
    averages: list[Array]


class Pack:
    """Parameters with the same dtype and step count, their gradients and averages end to end."""

    def __init__(self, positions: list[int], parameters: list[Tensor], states: list[State]) -> None:
        self.parameters, self.steps = parameters, states[0].steps
        self.g = np.concatenate([np.zeros_like(p.data).ravel() for p in parameters])
        self.averages = [
            beside(
                self.g, np.concatenate([on_host(average).ravel() for average in kind]).astype(self.g.dtype)
            )
            for kind in zip(*(state.averages for state in states), strict=True)
        ]
        self.slots = list(zip(positions, parameters, self.split(self.g), strict=True))

    def split(self, flat: Array) -> list[Array]:
        """Each parameter's stretch of a flat array, as a view in that parameter's shape."""
        pieces = np.split(flat, np.cumsum([p.size for p in self.parameters])[:-1].tolist())
        return [piece.reshape(p.shape) for piece, p in zip(pieces, self.parameters, strict=True)]

    def states(self) -> dict[Tensor, State]:
        averages = [self.split(flat) for flat in self.averages]
        return {p: State(self.steps, [kind[i] for kind in averages]) for i, p in enumerate(self.parameters)}


class Optimizer(Settings):
    """The base of the optimizers. Each supplies `compute_step`."""

    _average_names: ClassVar[tuple[str, ...]] = ()
    _packed: list[Tensor]

    def __init__(self, learning_rate: float) -> None:
        self.learning_rate = learning_rate
        self.load_states({})

    @property
    def learning_rate(self) -> float:
        """How far each step goes. It may be changed at any time."""
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._learning_rate = number("learning_rate", value)

    def compute_step(self, g: Array, t: int, *averages: Array) -> None:
        """Update the averages, and overwrite the gradient `g` with what step `t` will subtract."""
        raise NotImplementedError

    def step(self, parameters: Iterable[Tensor]) -> None:
        """Move each parameter downhill, and clear its gradient: there is no `zero_grad` to forget."""
        if isinstance(parameters, Tensor) or not isinstance(parameters, Iterable):
            raise TypeError("step() takes a list of tensors: [w, b], or model.parameters().")
        ready = [p for p in dict.fromkeys(parameters) if p.requires_grad and p.grad is not None]
        if not ready:
            raise RuntimeError(
                "step() found no gradients, so nothing would be learnt. Call loss.backward() before "
                "each step, and get model.parameters() after the model's first call has built it."
            )
        self.apply(ready, [p.grad for p in ready])
        for parameter in ready:
            parameter.grad = None

    def apply(self, parameters: Sequence[Tensor], gradients: Sequence[Array]) -> None:
        """Take one step with these gradients."""
        if len(parameters) != len(self._packed) or not all(map(operator.is_, parameters, self._packed)):
            self._repack(parameters)
        for pack in self._packs:
            for position, _, slot in pack.slots:
                slot[...] = gradients[position]
            if not math.isfinite(pack.g.dot(pack.g)):
                raise FloatingPointError(
                    "A gradient overflowed or is NaN, so the step was not taken. Lower the "
                    "learning rate, and scale the inputs and targets to about 1."
                )
        for pack in self._packs:
            pack.steps += 1
            self.compute_step(pack.g, pack.steps, *pack.averages)
            for _, parameter, step in pack.slots:
                parameter.descend(step)
            if pack.steps % 64 == 0:
                # A dead unit's averages decay into denormal numbers, which processors handle slowly.
                for average in pack.averages:
                    average[np.abs(average) < 1e-30] = 0

    def _repack(self, parameters: Sequence[Tensor]) -> None:
        self.load_states(states := self.states())
        groups: dict[tuple[int, Any], list[int]] = {}
        for position, p in enumerate(parameters):
            states.setdefault(p, State(0, [np.zeros_like(p.data) for _ in self._average_names]))
            groups.setdefault((states[p].steps, p.dtype), []).append(position)
        for positions in groups.values():
            members = [parameters[position] for position in positions]
            self._packs.append(Pack(positions, members, [states.pop(p) for p in members]))
        self._packed = list(parameters)

    def states(self) -> dict[Tensor, State]:
        """What is remembered of every parameter that has been stepped."""
        return self._resting | {p: s for pack in self._packs for p, s in pack.states().items()}

    def load_states(self, states: dict[Tensor, State]) -> None:
        """Replace everything that is remembered."""
        self._resting = states
        self._packs: list[Pack] = []
        self._packed = []

    def __getstate__(self) -> dict[str, Any]:
        # Copying would cut the views loose from their flat arrays, so a copy packs itself anew.
        return vars(self) | {"_resting": self.states(), "_packs": [], "_packed": []}
