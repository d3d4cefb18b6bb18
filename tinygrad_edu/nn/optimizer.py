"""What every optimizer does round its formula: take the gradients, keep the averages, change the weights."""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Self, TypeGuard

import numpy as np

from tinygrad_edu.autograd.op import tracing
from tinygrad_edu.autograd.tensor import SPENT, Tensor
from tinygrad_edu.nn import tuning
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support.arrays import Array, all_finite, peek
from tinygrad_edu.support.devices import beside, on_host
from tinygrad_edu.support.errors import is_the_librarys, number, warn

FLUSH_EVERY = 64  # steps; see without_denormals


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

    Every optimizer takes `clipnorm`. A weight's gradient that is longer than this is shortened to it, and
    keeps its direction. Then one exploding gradient, as recurrent layers can have, cannot undo the training.
    """

    clipnorm: float | None = None

    def __init__(self, learning_rate: float = 0.01, clipnorm: float | None = None) -> None:
        self.learning_rate = learning_rate
        if clipnorm is not None:
            self.clipnorm, self._was_told_to_clip = number("clipnorm", clipnorm, low=1e-30), True

    def update(self, w: Array, g: Array, t: int, *averages: Any, **named: Any) -> Any:
        """The formula for one weight: return its new value, followed by the new value of each average.

        `w` is the weight, `g` its gradient, and `t` counts its steps from 1. Each further parameter that you
        name with no default, such as `m`, is an average: an array shaped like `w` that starts at zero, is
        kept for you from step to step, and is saved with the model. Return new arrays, as in `w - step`.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method update(self, w, g, t).")

    def step(self, parameters: Iterable[Tensor]) -> None:
        """Move each parameter downhill, and clear its gradient: there is no `zero_grad` to forget."""
        ready = _with_gradients(parameters)
        self.apply(ready, [parameter._grad for parameter in ready])
        for parameter in ready:
            parameter._spend_grad()

    def apply(self, parameters: Sequence[Tensor], gradients: Sequence[Array]) -> None:
        """Take one step with these gradients, an array for each parameter, whatever its `.grad` holds."""
        gradients = [
            g if type(g) is type(p._data) and g.shape == p._node.shape else p._like_data(g, "A gradient")
            for p, g in zip(parameters, gradients, strict=True)
        ]
        if self.clipnorm is not None and (self._was_told_to_clip or is_the_librarys(type(self))):
            gradients = [clipped(g, self.clipnorm) for g in gradients]
        if note_update := getattr(tracing.get(), "note_update", None):  # fit is compiling the step
            note_update(self, parameters, gradients)
        elif not is_the_librarys(self._formula):
            self._move(parameters, gradients, self._checked_update)
        elif len(parameters) <= 2 and not self._pack:
            self._move(parameters, gradients, self._formula)
        else:  # the same as the line above, but quicker for many weights
            tuning.apply(self, parameters, gradients)

    def _move(
        self, parameters: Sequence[Tensor], gradients: Sequence[Array], update: Callable[..., Any]
    ) -> None:
        results = []
        for parameter, gradient in zip(parameters, gradients, strict=True):
            (w, g), (steps, averages) = _checked(parameter._data, gradient), self._state_of(parameter)
            w, *averages = update(w, g, steps + 1, *averages)
            self._check_finite(w, parameter._data)
            results.append((parameter, steps + 1, w, averages))
        for parameter, steps, w, averages in results:  # only now, so that an error above changes nothing
            parameter._data[...] = w
            parameter._mark_written()
            self._states[parameter] = State(
                steps, averages if steps % FLUSH_EVERY else without_denormals(averages)
            )

    @property
    def learning_rate(self) -> float:
        """How far each step goes. It may be changed at any time."""
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._learning_rate = number("learning_rate", value)

    def states(self) -> dict[Tensor, State]:
        """For each parameter that has been stepped: its `.steps`, and its `.averages` in `update`'s order."""
        if trace := tracing.get():  # a replay could not follow what is done with them
            trace.escape("the optimizer's states()")
        return self._pack.unpacked(dict(self._states)) if self._pack else dict(self._states)

    def load_states(self, states: dict[Tensor, State]) -> None:
        """Replace everything that is remembered, with what `states` gave."""
        self._states, self._pack = dict(states), None
        self._states = {parameter: self._state_of(parameter) for parameter in states}

    # Bookkeeping.

    _bookkeeping = ("_learning_rate", "_states", "_pack", "_was_told_to_clip")
    _was_told_to_clip = False  # a subclass may have a clipnorm of its own, which it applies in its own way
    _learning_rate = 0.01
    _average_names: ClassVar[tuple[str, ...]] = ()
    _hidden_update: ClassVar[Any] = None  # the parent's, if a subclass uses the name for something else
    _states: dict[Tensor, State]
    _pack: tuning.Pack | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        optimizer = super().__new__(cls, *args, **kwargs)
        optimizer._states = {}  # here, so that a subclass need not call super().__init__()
        return optimizer

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "lr" and is_the_librarys(type(self)) and not hasattr(type(self), name):
            warn(
                f"{type(self).__name__} has no setting lr, so this changes nothing. It is called "
                "learning_rate."
            )
        super().__setattr__(name, value)

    @property
    def _formula(self) -> Any:
        return self._hidden_update or self.update

    def __init_subclass__(cls) -> None:
        formula = next(filter(_is_formula, (getattr(kind, "update", None) for kind in cls.__mro__)))
        cls._hidden_update = None if formula is cls.update else formula
        if cls._hidden_update is Optimizer.update:
            raise TypeError(
                f"{cls.__name__} must define update(self, w, g, t), followed by any averages. It is "
                "given the weight, its gradient and the step's number, even if it does not use them all."
            )
        if cls._hidden_update:
            warn(
                f"{cls.__name__}.update is not used in training, which follows {formula.__qualname__}. To "
                "change the formula, define update(self, w, g, t), followed by any averages. If your method "
                "is for something else, give it another name."
            )
        parameters = list(inspect.signature(cls._hidden_update or cls.update).parameters.values())
        if any(p.kind is p.VAR_POSITIONAL for p in parameters):  # it passes its parent's averages on
            return
        named = (p for p in parameters[4:] if p.kind is p.POSITIONAL_OR_KEYWORD)
        cls._average_names = tuple(p.name for p in named if p.default is p.empty)

    def _state_of(self, parameter: Tensor) -> State:
        """The averages follow the weight to any device and dtype, but are never less exact than float32."""
        w, dtype = parameter._data, np.promote_types(parameter._node.dtype, np.float32)
        if (state := self._states.get(parameter)) is None:
            return State(0, [np.zeros_like(w, dtype) for _ in self._average_names])
        if not state.averages or (type(first := state.averages[0]) is type(w) and first.dtype == dtype):
            return state
        return State(state.steps, [beside(w, np.array(on_host(each), dtype)) for each in state.averages])

    def _checked_update(self, old: Array, *others: Any) -> Sequence[Array]:
        """Call an `update` of your own. It gets a copy of the weight, in case it writes `w -= step`."""
        result = self._formula(old.copy(), *others)
        arrays = result if isinstance(result, (tuple, list)) else [result]
        names = ("w", *self._average_names)
        if [getattr(array, "shape", None) for array in arrays] != [old.shape] * len(names):
            found = ", ".join(str(getattr(array, "shape", type(array).__name__)) for array in arrays)
            raise ValueError(
                f"{type(self).__name__}.update must end with `return {', '.join(names)}`: the new values, "
                f"each an array of the weight's shape {old.shape}. It returned: {found}."
            )
        return arrays

    def _check_finite(self, new: Array, old: Array) -> None:
        if not all_finite(new if new.dtype is old.dtype else new.astype(old.dtype)) and all_finite(old):
            raise FloatingPointError(
                f"{type(self).__name__}.update made a weight overflow or NaN, so the step was not taken. "
                "Lower the learning rate. If the formula is your own, look for a division by zero."
            )


def clipped(g: Array, longest: float) -> Array:
    length = np.sqrt(np.square(g.astype(np.float64)).sum())  # in float32, the squares could overflow
    return g * (longest / np.maximum(length, longest)).astype(g.dtype)


def _is_formula(update: Any) -> TypeGuard[Callable[..., Any]]:
    parameters = list(inspect.signature(update).parameters.values()) if callable(update) else []
    return len(parameters) >= 4 or any(p.kind is p.VAR_POSITIONAL for p in parameters)


def _with_gradients(parameters: Iterable[Tensor]) -> list[Tensor]:
    if isinstance(parameters, Tensor) or not hasattr(parameters, "__iter__"):
        raise TypeError("step() takes a list of tensors: [w, b], or model.parameters().")
    trainable = (p for p in dict.fromkeys(parameters) if p._node.needs_grad)
    ready = [p for p in trainable if p._grad is not None and p._grad_time != SPENT]
    if not ready:
        raise RuntimeError(
            "step() found no gradients, so nothing would be learnt. Call loss.backward() before "
            "each step, and get model.parameters() after the model's first call has built it."
        )
    return ready


def _checked(w: Array, g: Array) -> tuple[Array, Array]:
    if w.dtype.itemsize < 4:  # in float16, ε and a small gradient's square would round to 0, and give 0 / 0
        w = w.astype(np.float32)
    g = g if g.dtype == w.dtype else g.astype(w.dtype)
    numbers = g if type(g) is np.ndarray else peek(g)
    if not math.isfinite(np.vdot(numbers, numbers)):  # the squares too, as optimizers keep their average
        raise FloatingPointError(
            "A gradient overflowed or is NaN, so the step was not taken. Lower the "
            "learning rate, and scale the inputs and targets to about 1."
        )
    return w, g


def without_denormals(averages: Sequence[Array]) -> list[Array]:
    """A dead unit's averages decay into denormal numbers, which processors handle slowly."""
    return [average * (np.abs(average) >= 1e-30) for average in averages]
