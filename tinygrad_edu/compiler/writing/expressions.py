"""From an op's text to a Python expression: its variables become values, and `exp` becomes `np.exp`."""

import ast
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd import texts
from tinygrad_edu.autograd.numpy_api import RECORDED
from tinygrad_edu.autograd.ops import traits
from tinygrad_edu.autograd.ops.patches import Window
from tinygrad_edu.compiler.numpy_calls import FIXED_SIZE, WrittenOp
from tinygrad_edu.compiler.program import CompileError, Size, Step, Value, parts
from tinygrad_edu.compiler.terms import Term, constant, rewritten
from tinygrad_edu.compiler.writing.helpers import HELPERS

# A text may be the user's own, so it is held to arithmetic: nothing in it can open a file or import a module.
NUMPY_NAMES = {
    *(name for name, thing in vars(np).items() if isinstance(thing, np.ufunc)),
    *(function.__name__ for function in (*RECORDED, *FIXED_SIZE)),
    *("pi", "e", "inf", "nan", "newaxis", "s_", "linalg", "sinc", "cross", "kron", "array"),
} & set(dir(np))
ATTRIBUTES = {
    *NUMPY_NAMES,
    *("T", "mT", "shape", "size", "ndim", "dtype", "astype", "copy", "flatten"),
    *("solve", "inv", "det", "norm", "cholesky"),
}
SYNTAX = (
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.keyword, ast.Attribute, ast.Subscript, ast.Slice),
    *(ast.Tuple, ast.List, ast.Name, ast.Constant, ast.Load, ast.operator, ast.unaryop, ast.cmpop),
)


class Expression(NamedTuple):
    term: Term
    variables: dict[str, Any]  # only those that it uses
    functions: list[str]  # the helpers, `np` and `rng`
    tidy: bool  # only our own rules may lose a `1 *`: anywhere else, it may be what turns a mask into numbers

    def mentions(self) -> list[Any]:
        """Each value, size and setting, as often as it is written."""
        return parts([self.variables[name] for name in _names(self.term)[0] if name in self.variables])


def expression_of(step: Step) -> Expression:
    if step.only_copies() and not step.result.needs_grad:
        text = texts.Text("x", {"x": step.inputs[0]})
    elif isinstance(step.op, WrittenOp):
        text = step.op.text(step.inputs, step.options)
    else:
        text = texts.formula(step.op, step.inputs, step.options)
    is_draw = text.expression.startswith("rng.") and traits.is_built_in(step.op)
    try:
        term = _parsed(text.expression, is_draw)
        read, called = _names(term)
        functions = [name for name in read if name not in text.variables] + called
        if unknown := set(functions) - {*HELPERS, *NUMPY_NAMES, "np", *["rng"] * is_draw}:
            raise ValueError(f"uses {min(unknown)}, which is neither one of its inputs nor NumPy's")
    except ValueError as error:
        raise CompileError(
            f"the op {step.op.name} is written from its texts, and {text.expression!r:.80} {error}. "
            'Give each formula in terms of NumPy, as in @tg.Op.define("sin(x)") and .rule("x", "g * cos(x)")'
        ) from None
    variables = {name: text.variables[name] for name in read if name in text.variables}
    is_our_rule = step.is_backward and traits.is_built_in(getattr(step.op, "op", step.op))
    return Expression(term, variables, functions, is_our_rule)


@functools.lru_cache(maxsize=1024)
def _parsed(text: str, is_draw: bool) -> Term:
    try:
        term = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError("is not a Python expression") from None
    for part in ast.walk(term):
        is_unknown = isinstance(part, ast.Attribute) and part.attr not in ATTRIBUTES and not is_draw
        if is_unknown or not isinstance(part, SYNTAX):
            raise ValueError("is more than arithmetic on arrays")
    return term


@functools.lru_cache(maxsize=1024)
def _names(term: Term) -> tuple[list[str], list[str]]:
    """The names that are read, and those that are called."""
    called = [part.func for part in ast.walk(term) if isinstance(part, ast.Call)]
    names = [part for part in ast.walk(term) if isinstance(part, ast.Name)]
    return [name.id for name in names if name not in called], [name.id for name in names if name in called]


def written(expression: Expression, term_for: Callable[[Any], Term]) -> Term:
    """`term_for` says what to write for a Value or a Window."""
    variables, tidy = expression.variables, expression.tidy

    def is_one_number(term: Term) -> bool:
        value = variables.get(term.id, ...) if isinstance(term, ast.Name) else ...
        return np.isscalar(value) or (isinstance(value, Value) and not value.shape)

    def meaning(term: Term) -> Term | None:
        match term:
            case ast.Name(name):
                return literal(variables[name], term_for) if name in variables else _global(name)
            case ast.Call(ast.Name(name), arguments, keywords):
                return ast.Call(_global(name), *rewritten([arguments, keywords], meaning, tidy))
            case ast.Subscript(owner, ast.Name("index")) if isinstance(variables.get("index"), tuple):
                return ast.Subscript(as_array(owner), _index(variables["index"], term_for))
            case ast.Attribute(owner, "size" | "shape" as name) if is_one_number(owner):
                return constant(1) if name == "size" else ast.Tuple([])
            case ast.Attribute(owner, name):
                return ast.Attribute(as_array(owner), name)
        return None

    def as_array(owner: Term) -> Term:
        """One number may be given as a Python float, which has no methods of an array."""
        term: Term = rewritten(owner, meaning, tidy)
        return ast.Call(_global("asarray"), [term], []) if is_one_number(owner) else term

    result: Term = rewritten(expression.term, meaning, tidy)
    return result


def as_source(term: Term) -> str:
    """A negative number becomes a negation, so that it gets its brackets in `(-2) ** x`."""

    def signed(part: Term) -> Term | None:
        is_negative = (
            isinstance(part, ast.Constant) and isinstance(part.value, int | float) and part.value < 0
        )
        return ast.UnaryOp(ast.USub(), constant(-getattr(part, "value", 0))) if is_negative else None

    return ast.unparse(rewritten(term, signed, tidy=False))


def _global(name: str) -> Term:
    return ast.Name(name) if name in (*HELPERS, "np", "rng") else ast.Attribute(ast.Name("np"), name)


def _index(index: tuple[Any, ...], term_for: Callable[[Any], Term]) -> Term:
    def part(each: Any) -> Term:
        if isinstance(each, slice):
            return ast.Slice(
                *(None if n is None else literal(n, term_for) for n in (each.start, each.stop, each.step))
            )
        return literal(each, term_for)

    return (
        part(index[0])
        if len(index) == 1 and not isinstance(index[0], tuple)
        else ast.Tuple(list(map(part, index)))
    )


def literal(value: Any, term_for: Callable[[Any], Term]) -> Term:
    """Text is only ever written as a string, so it cannot become code."""
    if isinstance(value, Value | Window):
        return term_for(value)
    if isinstance(value, Size):
        return ast.parse(repr(value), mode="eval").body
    if isinstance(value, list | tuple):
        return (ast.List if isinstance(value, list) else ast.Tuple)(
            [literal(each, term_for) for each in value]
        )
    if isinstance(value, range):
        return literal(list(value), term_for)
    if isinstance(value, slice):
        return ast.Subscript(_global("s_"), _index((value,), term_for))
    if isinstance(value, np.dtype) or (
        isinstance(value, type) and value in (*np.sctypeDict.values(), bool, int, float)
    ):
        return constant(np.dtype(value).name)
    if isinstance(value, np.float32 | np.float16):
        return ast.Call(_global(value.dtype.name), [literal(float(str(value)), term_for)], [])
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return ast.parse(str(value).replace("inf", "np.inf").replace("nan", "np.nan"), mode="eval").body
    if type(value) in (bool, int, float, str) or value is None or value is Ellipsis:
        return constant(value)
    raise CompileError(f"the setting {value!r:.60} cannot be written. Pass numbers, text, lists or arrays")
