"""An op: a NumPy function, a backward rule for each input, and the text of both."""

import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, Self, TypeAlias

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import suggestion

Function: TypeAlias = Callable[..., Array]
Options: TypeAlias = dict[str, Any]

tracing: ContextVar[Any] = ContextVar("tracing", default=None)  # the compiler, while it notes every op


class Recorder:
    """A value that wants to hear of the ops applied to it. `Tensor` is one."""

    __slots__ = ()
    _data: Array

    def record(self, op: "Op", operands: Sequence[Any], options: Options) -> Any:
        """Apply the op, and remember having done so."""
        raise NotImplementedError


def plain(value: Any) -> Array:
    """The bare array, for use as a mask or an index, where no gradient flows."""
    return value._data if isinstance(value, Recorder) else value


class Op:
    """A differentiable function. Define your own exactly as the built-in ones are defined.

    The function's positional parameters are its inputs; keyword-only ones are options. A rule
    takes `(g, y, *inputs, **options)`, where `y` is the op's result and `g` is the gradient with
    respect to `y`, and returns the gradient with respect to one input. The texts are optional
    Python expressions for the same formulas, in which `exp` stands for `np.exp`. Pictures show them,
    and `tg.to_python` writes its programs from them.

    >>> @tg.Op.define("x ** 3")
    ... def cube(x):
    ...     return x**3
    >>> @cube.rule("x", "g * 3 * x ** 2")
    ... def cube_grad(g, y, x):
    ...     return g * 3 * x**2
    >>> tg.grad(cube)(2.0), tg.grad(tg.grad(cube))(5.0)
    (array(12.), array(30.))
    """

    def __init__(self, forward: Function, formula: str | None = None) -> None:
        parameters = inspect.signature(forward).parameters.values()
        options = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
        self.forward = forward
        self.name = forward.__name__
        self.__doc__ = forward.__doc__
        self.input_names = [p.name for p in parameters if p.kind <= p.VAR_POSITIONAL]
        self.defaults = {p.name: p.default for p in options if p.default is not p.empty}
        self.formula = formula or f"{self.name}({', '.join(self.input_names)})"
        self._takes_a_piece = hasattr(self, "_put_together")  # see ops/indexing.py
        self.rules: dict[int, Function] = {}
        self.rule_texts: dict[int, str | None] = {}

    @classmethod
    def define(cls, formula: str | None = None) -> Callable[[Function], Self]:
        """A decorator that turns a NumPy function into an op."""
        if callable(formula):
            raise TypeError('Write @Op.define() or @Op.define("formula"), with the parentheses.')
        return lambda forward: cls(forward, formula)

    def rule(self, input_name: str, text: str | None = None) -> Callable[[Function], Function]:
        """A decorator that makes a function the backward rule for the input of this name."""
        if input_name not in self.input_names:
            hint = suggestion(input_name, self.input_names)
            raise ValueError(f"{self.name} has no input named {input_name!r}. {hint}")
        position = self.input_names.index(input_name)

        def register(rule: Function) -> Function:
            self.rules[position], self.rule_texts[position] = rule, text
            return rule

        return register

    def __call__(self, *operands: Any, **options: Any) -> Array:
        """Compute on plain arrays; or, if an operand is a tensor, let it record the call."""
        if self.defaults:
            options = self.defaults | options
        for operand in operands:
            if isinstance(operand, Recorder):
                return operand.record(self, operands, options)
        return self._run(operands, options)

    def _run(self, inputs: Sequence[Array], options: Options) -> Array:
        """The forward pass, on plain arrays."""
        if trace := tracing.get():
            return trace.record(self, inputs, options)
        return self.forward(*inputs, **options) if options else self.forward(*inputs)

    def _gradient(
        self, position: int, g: Array, y: Array, inputs: Sequence[Array], options: Options
    ) -> Array:
        """The backward pass for the input at this position."""
        rule = self.rules.get(position)
        if rule is None:
            name = self.input_names[min(position, len(self.input_names) - 1)]
            raise NotImplementedError(
                f"{self.name} has no backward rule for its input {name!r}. Add one with "
                f"@{self.name}.rule({name!r}), or pass that input through .detach()."
            )
        if trace := tracing.get():
            return trace.record_rule(self, position, (g, y, *inputs), options)
        return rule(g, y, *inputs, **options) if options else rule(g, y, *inputs)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # as with any function

    def __repr__(self) -> str:
        return f"<Op {self.name}: {self.formula}>"
