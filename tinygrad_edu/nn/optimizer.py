"""What every optimizer does round its formula: take the gradients, keep the averages, change the weights."""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support.arrays import Array, all_finite, as_floats
from tinygrad_edu.support.devices import beside, on_host
from tinygrad_edu.support.errors import number


class State(NamedTuple):
    """What an optimizer remembers of one parameter."""

    steps: int
    averages: list[Array]


class Optimizer(Settings):
    """The base of the optimizers. To write your own, subclass it and define `update`.

    This one steps by the sign of a moving average of the gradient, and ignores its size:

    >>> class SignDescent(nn.Optimizer):
    ...     def update(self, w, g, t, m):
    ...         m = 0.9 * m + 0.1 * g
    ...         return w - self.learning_rate * np.sign(m), m
    >>> w = tg.Tensor(3.0, requires_grad=True)
    >>> (w**2).backward()
    >>> SignDescent(learning_rate=0.5).step([w])
    >>> w.item()
    2.5
    """

    def __init__(self, learning_rate: float = 0.01) -> None:
        self.learning_rate = learning_rate

    def update(self, w: Array, g: Array, t: int, *averages: Any, **named: Any) -> Any:
        """The formula for one weight: return its new value, followed by the new value of each average.

        `w` is the weight, `g` its gradient, and `t` counts its steps from 1. Each further parameter that you
        name, such as `m` and `v`, is an average: an array shaped like `w` that starts at zero, is kept for
        you from step to step, and is saved with the model. Compute new arrays, and change none in place.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method update(self, w, g, t).")

    def step(self, parameters: Iterable[Tensor]) -> None:
        """Move each parameter downhill, and clear its gradient: there is no `zero_grad` to forget."""
        ready = _with_gradients(parameters)
        self.apply(ready, [parameter._grad for parameter in ready])
        for parameter in ready:
            parameter._spend_grad()

    def apply(self, parameters: Sequence[Tensor], gradients: Sequence[Array]) -> None:
        """Take one step with these gradients, whatever the parameters' own `.grad` holds."""
        results = []
        for parameter, gradient in zip(parameters, gradients, strict=True):
            w = _precise(parameter._data)
            steps, averages = self._state_of(parameter, w)
            result = self._formula_for(w)(w, _checked_gradient(gradient, w), steps + 1, *averages)
            results.append((parameter, steps + 1, self._checked_result(result, parameter)))
        for parameter, steps, (w, *averages) in results:  # only now, so that an error above changes nothing
            parameter._data[...] = w
            parameter._mark_written()
            self._states[parameter] = State(steps, averages if steps % 64 else _without_denormals(averages))

    @property
    def learning_rate(self) -> float:
        """How far each step goes. It may be changed at any time."""
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._learning_rate = number("learning_rate", value)

    def states(self) -> dict[Tensor, State]:
        """For each parameter that has been stepped: its `.steps`, and its `.averages` in `update`'s order."""
        return dict(self._states)

    def load_states(self, states: dict[Tensor, State]) -> None:
        """Replace everything that is remembered, with what `states` gave."""
        self._states = {p: _beside(_precise(p._data), state) for p, state in states.items()}

    # Bookkeeping.

    _learning_rate = 0.01
    _average_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        parameters = list(inspect.signature(cls.update).parameters.values())
        if any(p.kind is p.VAR_POSITIONAL for p in parameters):  # it passes its parent's averages on
            return
        if len(parameters) >= 4:
            cls._average_names = tuple(p.name for p in parameters[4:] if p.kind is p.POSITIONAL_OR_KEYWORD)

    @cached_property
    def _states(self) -> dict[Tensor, State]:
        return {}

    def _formula_for(self, w: Array) -> Callable[..., Any]:
        return self.update

    def _state_of(self, parameter: Tensor, w: Array) -> State:
        state = self._states.get(parameter)
        if state is None:
            return State(0, [np.zeros_like(w) for _ in self._average_names])
        is_in_step = all(type(average) is type(w) and average.dtype == w.dtype for average in state.averages)
        return state if is_in_step else _beside(w, state)  # the weight may have changed its dtype or device

    def _checked_result(self, result: Any, parameter: Tensor) -> Sequence[Array]:
        arrays = result if isinstance(result, (tuple, list)) else [result]
        names = ("w", *self._average_names)
        if len(arrays) != len(names) or getattr(arrays[0], "shape", None) != parameter.shape:
            found = ", ".join(str(getattr(array, "shape", type(array).__name__)) for array in arrays)
            raise ValueError(
                f"{type(self).__name__}.update must end with `return {', '.join(names)}`: the new values, "
                f"each an array of the weight's shape {parameter.shape}. It returned: {found}."
            )
        if not all_finite(arrays[0].astype(parameter.dtype, copy=False)) and all_finite(parameter._data):
            raise FloatingPointError(
                f"{type(self).__name__}.update made a weight overflow or NaN, so the step was not taken. "
                "Lower the learning rate. If the formula is your own, look for a division by zero."
            )
        return arrays


def _with_gradients(parameters: Iterable[Tensor]) -> list[Tensor]:
    if isinstance(parameters, Tensor) or not hasattr(parameters, "__iter__"):
        raise TypeError("step() takes a list of tensors: [w, b], or model.parameters().")
    ready = [p for p in dict.fromkeys(parameters) if p._node.needs_grad and p._grad_since(0) is not None]
    if not ready:
        raise RuntimeError(
            "step() found no gradients, so nothing would be learnt. Call loss.backward() before "
            "each step, and get model.parameters() after the model's first call has built it."
        )
    return ready


def _checked_gradient(g: Array, w: Array) -> Array:
    if type(g) is not type(w) or g.dtype != w.dtype:
        g = beside(w, as_floats(g, w.dtype))
    if not math.isfinite(np.vdot(g, g)):  # the squares too, as optimizers keep their average
        raise FloatingPointError(
            "A gradient overflowed or is NaN, so the step was not taken. Lower the "
            "learning rate, and scale the inputs and targets to about 1."
        )
    return g


def _precise(w: Array) -> Array:
    """In float16, ε and the square of a small gradient would round to 0, and the step would be 0 / 0."""
    return w.astype(np.float32) if w.dtype.itemsize < 4 else w


def _beside(w: Array, state: State) -> State:
    return State(state.steps, [beside(w, np.array(on_host(each), w.dtype)) for each in state.averages])


def _without_denormals(averages: Sequence[Array]) -> list[Array]:
    """A dead unit's averages decay into denormal numbers, which processors handle slowly."""
    return [average * (np.abs(average) >= 1e-30) for average in averages]
