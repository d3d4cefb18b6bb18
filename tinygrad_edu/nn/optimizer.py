"""What every optimizer does round its formula: take the gradients, keep the averages, change the weights."""

import functools
import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeGuard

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
    """The base of the optimizers, which you subclass to write an optimizer of your own.

    An optimizer is the rule by which training changes the weights. A weight's gradient says how fast the
    loss would rise if that weight grew, and the optimizer turns it into a step the other way, downhill.
    `nn.SGD`, `nn.RMSprop` and `nn.Adam` are ready to use. Pass one to `model.compile(optimizer=...)`, and
    `fit` takes the steps. In a training loop of your own, call `loss.backward()` and then
    `optimizer.step(model.parameters())`.

    To write your own, subclass `Optimizer` and define `update`, the formula for one array of weights.
    Collecting the gradients, remembering things from step to step, and changing the weights are done for you.

    Args:
        learning_rate: How far each step goes: a number of at least 0, which your `update` reads as
            `self.learning_rate`. Default: `0.01`.
        clipnorm: The greatest length, `√Σg²`, that the gradient `g` of each array of weights may have. A
            longer one is shortened to this before `update` sees it, and keeps its direction. Then one
            exploding gradient, a huge one such as recurrent layers can have, cannot undo the training. Every
            optimizer takes this argument, and 1 is a common choice. Default: `None`, no limit.

    Example:
        This one keeps a moving average `m` of the gradient, in which recent steps count most. It steps by
        the sign of that average, and ignores its size.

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

    clipnorm: float | None = None

    def __init__(self, learning_rate: float = 0.01, clipnorm: float | None = None) -> None:
        self.learning_rate = learning_rate
        if clipnorm is not None:
            self.clipnorm, self._was_told_to_clip = number("clipnorm", clipnorm, low=1e-30), True

    def update(self, w: Array, g: Array, t: int, *averages: Any, **named: Any) -> Any:
        """The formula for one array of weights: this is the method that you define in your own optimizer.

        Write it as `update(self, w, g, t)`. If the formula has to remember something from step to step, name
        a further parameter for it, with no default, as in `update(self, w, g, t, m, v)`. Each of these is
        called an average, since that is what most optimizers keep in them. It is an array shaped like `w`
        that starts at zero, is kept for you from step to step, and is saved with the model.

        `step` and `fit` call this for you, and store what it returns. Return new arrays, as in `w - step`.

        Args:
            w: The present values of one array of weights, such as a layer's kernel or its bias.
            g: The gradient of the loss with respect to those weights, an array of the same shape.
            t: The number of this step for these weights, counting from 1.
            *averages: The averages that you have named, as the previous step left them.
            **named: Nothing is passed here. It only leaves a subclass free to name its own parameters.

        Returns:
            The new `w`, followed by the new value of each average, in the order of the parameters. With no
            averages, return `w` alone.

        Example:
            Gradient descent whose steps shrink as training goes on. At the second step, 3 − 0.5 / 2 · 4 = 2.

            >>> class Slowing(nn.Optimizer):
            ...     def update(self, w, g, t):
            ...         return w - self.learning_rate / t * g
            >>> Slowing(0.5).update(np.array([3.0]), np.array([4.0]), t=2)
            array([2.])
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method update(self, w, g, t).")

    def step(self, parameters: Iterable[Tensor]) -> None:
        """Move each parameter one step downhill, using the gradient that `backward()` has left in it.

        Use it in a training loop of your own: compute the loss, call `loss.backward()`, and then call this.
        It also clears the gradients that it has used, so that the next `backward()` starts afresh, and there
        is no `zero_grad` to forget. A parameter that is frozen, or has no new gradient, is left as it is.

        Args:
            parameters: The tensors to change, in a list such as `[w, b]` or `model.parameters()`.

        Raises:
            RuntimeError: If none of them has a new gradient, as when `backward()` was not called.
            FloatingPointError: If a gradient or a new weight overflows or is NaN, which often means that the
                learning rate is too high. No weight is changed then.

        Example:
            The loss (w − 4)² is lowest at 4. Each of these steps goes half of the way there.

            >>> w, optimizer = tg.Tensor(0.0, requires_grad=True), nn.SGD(0.25)
            >>> for _ in range(3):
            ...     loss = (w - 4) ** 2
            ...     loss.backward()
            ...     optimizer.step([w])
            ...     print(w.item())
            2.0
            3.0
            3.5
        """
        ready = _with_gradients(parameters)
        self.apply(ready, [parameter._grad for parameter in ready])
        for parameter in ready:
            parameter._spend_grad()

    def apply(self, parameters: Sequence[Tensor], gradients: Sequence[Array]) -> None:
        """Take one step with gradients that you supply yourself.

        Use it in place of `step` when you have worked the gradients out by hand, or want to alter them
        first. Whatever each parameter's `.grad` holds is neither used nor cleared.

        Args:
            parameters: A list of the tensors to change.
            gradients: A list with an array for each parameter, in the same order and of the same shape.

        Example:
            >>> w = tg.Tensor([1.0, 2.0], requires_grad=True)
            >>> nn.SGD(0.5).apply([w], [np.array([2.0, -4.0])])
            >>> w.numpy().tolist()
            [0.0, 4.0]
        """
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
        """How far each step goes. It is a number of at least 0, and may be changed at any time.

        If it is too small, training crawls. If it is too large, the steps overshoot, and the loss jumps
        about or grows. It often helps to lower it late in training, so that the weights can settle.

        Example:
            >>> model = tg.Sequential([nn.Dense(1)])
            >>> model.compile(nn.Adam(0.01), "mse")
            >>> model.optimizer.learning_rate /= 10
            >>> model.optimizer.learning_rate
            0.001
        """
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._learning_rate = number("learning_rate", value)

    def states(self) -> dict[Tensor, State]:
        """What the optimizer remembers about each parameter that it has moved.

        Use it to look inside an optimizer, or to hand its memory to another with `load_states`. You do not
        need it for saving, since `model.save` keeps all this too.

        Returns:
            A dict from each parameter that has taken a step to its state. A state's `.steps` is how many
            steps that parameter has taken. Its `.averages` is a list of the arrays that are carried from step
            to step, in the order in which `update` takes them: for `nn.Adam`, `m` and then `v`.

        Example:
            `nn.SGD` has one average, its velocity. After one step, that is the learning rate times the
            gradient, 0.25 · 6.

            >>> w, optimizer = tg.Tensor([3.0], requires_grad=True), nn.SGD(0.25, momentum=0.9)
            >>> (w**2).sum().backward()
            >>> optimizer.step([w])
            >>> state = optimizer.states()[w]
            >>> state.steps, state.averages[0].tolist()
            (1, [1.5])
        """
        if trace := tracing.get():  # a replay could not follow what is done with them
            trace.escape("the optimizer's states()")
        return self._pack.unpacked(dict(self._states)) if self._pack else dict(self._states)

    def load_states(self, states: dict[Tensor, State]) -> None:
        """Replace everything that the optimizer remembers, with what `states` gave.

        A new optimizer can then carry on where an old one of the same kind left off. The weights themselves
        are not changed, and nor are settings such as the learning rate.

        Args:
            states: A dict from parameters to their states, as `states()` returns it. With an empty dict, the
                optimizer forgets everything, and starts afresh.

        Example:
            >>> w, old, new = tg.Tensor(3.0, requires_grad=True), nn.Adam(0.1), nn.Adam(0.01)
            >>> (w**2).backward()
            >>> old.step([w])
            >>> new.load_states(old.states())
            >>> new.states()[w].steps
            1
        """
        self._states, self._pack = dict(states), None
        self._states = {parameter: self._state_of(parameter) for parameter in states}

    # Bookkeeping.

    _bookkeeping = ("_learning_rate", "_states", "_pack", "_was_told_to_clip")
    _was_told_to_clip = False  # a subclass may have a clipnorm of its own, which it applies in its own way
    _learning_rate = 0.01
    _average_names: ClassVar[tuple[str, ...]] = ()
    _hidden_update: ClassVar[Any] = None  # the parent's, if a subclass uses the name for something else
    _pack: tuning.Pack | None = None

    @functools.cached_property
    def _states(self) -> dict[Tensor, State]:
        return {}  # made on first use, so that a subclass need not call super().__init__()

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
