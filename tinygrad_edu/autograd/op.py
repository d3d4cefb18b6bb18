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


class Op:
    """An operation: a NumPy function, with the rules that pass a gradient back through it.

    Every step that a tensor records, such as `+` or `np.exp`, is an op, and you define your own exactly as
    the built-in ones are defined. You need one only for a function that cannot be put together from those,
    or whose derivative you can write in a better way. Put `@tg.Op.define()` above the function, and give it
    a `rule` for each input that needs a gradient. Then call it like any function: on plain arrays it only
    computes, and on tensors it is recorded too. `tg.gradcheck` tests your rules, as lesson 3 shows.

    Formula:
        y = forward(x)              forward: compute the result
        ∂J/∂x = g · ∂y/∂x           backward: what the rule for x returns

        J is the final result, such as the cost, and g is ∂J/∂y.

    Args:
        forward: The function, of plain arrays. Its positional parameters are the op's inputs, which can
            have gradients. Its keyword-only ones, after a `*`, are options, such as an axis, which cannot.
        formula: The function again, as the text of a Python expression in which `exp` stands for `np.exp`,
            and so on. Pictures show it, and `tg.to_python` writes its programs from it. Default: `None`,
            which uses the function's name and inputs, as in `"cube(x)"`.

    Example:
        The derivative of x³ is 3x², which is 12 at 2. The second derivative is 6x, which is 30 at 5.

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
        """Turn a NumPy function into an op, by writing `@tg.Op.define()` on the line above it.

        Args:
            formula: The function as text, for pictures and `tg.to_python`. Default: `None`, which uses the
                function's name and inputs. The parentheses are needed even then.

        Returns:
            A decorator: a function that is handed your function, and puts an `Op` in its place.

        Example:
            >>> @tg.Op.define("x * factor")
            ... def scale(x, *, factor=2):
            ...     return x * factor
            >>> scale(tg.Tensor([1, 2]), factor=10)
            Tensor([10., 20.])
        """
        if callable(formula):
            raise TypeError('Write @Op.define() or @Op.define("formula"), with the parentheses.')
        return lambda forward: cls(forward, formula)

    def rule(self, input_name: str, text: str | None = None) -> Callable[[Function], Function]:
        """Make the function below this line the backward rule for one of the op's inputs.

        A rule is called as `rule(g, y, *inputs, **options)`, where `y` is the op's result and `g` is the
        gradient with respect to `y`. It returns the gradient with respect to its one input: by the chain
        rule, `g` times the op's own derivative. If NumPy broadcast that input to a larger shape, the rule
        may return the larger shape, which is summed back for you. Compute it from the arguments alone,
        with operators and NumPy's functions, and second derivatives will work too.

        Args:
            input_name: The name of that input among the parameters of the op's function.
            text: The rule again, as the text of a Python expression, for pictures and `tg.to_python`.
                Default: `None`, no text.

        Returns:
            A decorator, which notes the function as the rule and leaves it as it is.

        Example:
            >>> @tg.Op.define()
            ... def area(width, height):
            ...     return width * height
            >>> @area.rule("width")
            ... def area_grad_width(g, y, width, height):
            ...     return g * height
            >>> tg.grad(area)(2.0, 5.0)
            array(5.)
        """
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


class Recorder:
    """A value that wants to hear of the ops applied to it. `Tensor` is one."""

    __slots__ = ()
    _data: Array

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> Any:
        """Apply the op, and remember having done so.

        An op that finds a recorder among its operands hands the whole call to this method.

        Args:
            op: The `Op` that was called.
            operands: Its inputs, in order.
            options: Its keyword arguments, as a dict.

        Returns:
            The op's result, usually as another recorder.

        Example:
            >>> class Listener(Recorder):
            ...     def record(self, op, operands, options):
            ...         return f"heard of {op.name}"
            >>> from tinygrad_edu.autograd.ops.arithmetic import add
            >>> add(1, Listener())
            'heard of add'
        """
        raise NotImplementedError


def plain(value: Any) -> Array:
    """The bare array, for use as a mask or an index, where no gradient flows."""
    return value._data if isinstance(value, Recorder) else value
