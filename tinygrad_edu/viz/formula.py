"""Turning a typed formula into a graph. It is parsed and walked, and never run as Python."""

import ast
import keyword
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd import Tensor, relu, sigmoid, softplus
from tinygrad_edu.support.errors import suggestion

LONGEST = 500  # characters
DEEPEST = 100  # operations inside one another

OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: lambda x: x,
}
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in ("exp", "log", "log2", "sqrt", "sin", "cos", "tanh", "abs")},
    "ln": np.log,
    "log10": lambda x: np.log(x) / math.log(10),
    "relu": relu,
    "sigmoid": sigmoid,
    "softplus": softplus,
    "max": np.maximum,
    "min": np.minimum,
}
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
TYPOGRAPHY = str.maketrans({"^": "**", "÷": "/"} | dict.fromkeys("×·⋅∗", "*") | dict.fromkeys("−–—", "-"))
FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}  # as East Asian keyboards type
FRACTION = re.compile(
    r"(?P<before>[\w.]*?)(?:(?<![\w.])(?P<whole>\d+) ?)?(?P<part>[¼-¾⅐-⅞])(?P<after>[\d.]?)"
)


def _fraction(match: re.Match[str]) -> str:
    if match["before"] or match["after"]:
        raise ValueError(f"Cannot tell what {match[0]!r:.40} means. Write the product with *, as in x * 0.5.")
    return f"{float(match['whole'] or 0) + unicodedata.numeric(match['part'])} "


def _as_python(text: str) -> str:
    text = FRACTION.sub(_fraction, " ".join(text.translate(FULL_WIDTH).split()))
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ]+", r"**(\g<0>)", text)
    text = re.sub(r"√ ?([\w.]+)(?![\w.(])", r"√(\1)", text).replace("√(", " sqrt(").strip()
    for typed in re.findall(r"(?<![\w.])[\d.][\w.]*|#", text):  # Python would read 2₁ as 21, and 0x10 as 16
        if not typed.isascii() or re.match("#|0[xob]", typed.lower()):
            raise ValueError(f"Cannot read {typed!r:.40} as a number. Write each product with *, as in 2*x.")
    text = unicodedata.normalize("NFKC", text.translate(TYPOGRAPHY)).translate(TYPOGRAPHY)
    # A keyword such as lambda is a fine name in mathematics.
    return re.sub(r"\w+", lambda word: word[0] + "_" * keyword.iskeyword(word[0]), text)


def as_typed(name: str) -> str:
    """Without the underscore that a keyword was given."""
    return name.removesuffix("_") if keyword.iskeyword(name[:-1]) else name


def read_values(assignments: Sequence[str]) -> dict[str, Tensor]:
    """A tensor for each `name=value`."""
    inputs: dict[str, Tensor] = {}
    typed = " ".join(" ".join(assignments).translate(FULL_WIDTH).split())
    if len(typed) > 10 * LONGEST:
        raise ValueError(f"The values have {len(typed):,} characters, over the limit of {10 * LONGEST:,}.")
    for assignment in re.sub(" ?= ?", "=", typed).split():
        name, _, value = _as_python(assignment.rstrip(",;")).partition("=")
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        if not name.isidentifier() or not math.isfinite(number):
            raise ValueError(
                f"{assignment!r:.40} is not a name and a number. Write it like w=-2.5, with a point."
            )
        if name in inputs:
            raise ValueError(f"{name} is given two values. Keep one.")
        inputs[name] = Tensor(number, requires_grad=True, name=assignment.partition("=")[0])
    return inputs


def _parse(formula: str) -> tuple[str, str, ast.expr]:
    """The result's name, if it has one, and what follows, as Python's text and as its tree."""
    if len(formula) > LONGEST:
        raise ValueError(f"The formula has {len(formula):,} characters, over the limit of {LONGEST}.")
    name, _, expression = _as_python(formula).rpartition("=")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(expression.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise ValueError(
            f"Cannot read {formula.strip()!r:.80}. Check its brackets, and write each product with *, "
            "as in 2*x."
        ) from None
    if name and not name.strip().isidentifier():
        raise ValueError(
            "Only the result's name may stand before an =, as in J = w*x. Values are given apart from it."
        )
    return name.strip(), expression.strip(), tree


def names_in(formula: str) -> list[str]:
    """The names that need a value, from left to right."""
    terms = list(ast.walk(_parse(formula)[2]))
    called = [term.func for term in terms if isinstance(term, ast.Call)]
    names = [term for term in terms if isinstance(term, ast.Name) and term not in called]
    words = dict.fromkeys(term.id for term in sorted(names, key=lambda term: term.col_offset))
    return [word for word in words if word not in FUNCTIONS | CONSTANTS]


def evaluate(formula: str, inputs: Mapping[str, Tensor]) -> Tensor:
    """The formula's result. It may begin with the result's name, as in `J = w * x`."""
    name, text, tree = _parse(formula)

    def walk(term: ast.expr, depth: int) -> Any:
        if depth > DEEPEST:
            raise ValueError(f"The formula is nested deeper than the limit of {DEEPEST}.")
        match term:
            case ast.Constant(int(n) | float(n)):
                return np.float64(str(n))  # by way of text, so that a huge integer becomes infinity
            case ast.Name(word) if word in inputs or word in CONSTANTS:
                return inputs[word] if word in inputs else CONSTANTS[word]
            case ast.Name(word) if word in FUNCTIONS:
                raise ValueError(f"{word} is a function. Its brackets come first, as in {word}(x)^2.")
            case ast.Name(word):
                raise ValueError(f"{word} has no value. Give it one after the formula, as in {word}=1.")
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return OPERATORS[type(op)](walk(left, depth + 1), walk(right, depth + 1))
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                return OPERATORS[type(op)](walk(operand, depth + 1))
            case ast.Call(ast.Name(word), arguments, []) if word not in inputs:
                if word not in FUNCTIONS:
                    raise ValueError(f"Unknown function {word!r}. {suggestion(word, FUNCTIONS)}")
                if len(arguments) != (wanted := 2 if word in ("max", "min") else 1):
                    raise ValueError(
                        f"{word} takes {wanted} argument{'s' * (wanted > 1)}, not {len(arguments)}."
                    )
                return FUNCTIONS[word](*(walk(argument, depth + 1) for argument in arguments))
        raise ValueError(
            f"{ast.get_source_segment(text, term)!r:.60} is not arithmetic. Use + - * / ^, with a * in each "
            "product, and functions such as exp."
        )

    result = walk(tree, 0)
    used = {term.id for term in ast.walk(tree) if isinstance(term, ast.Name)}
    if unused := [word for word in inputs if word not in used]:
        raise ValueError(f"The formula does not use {unused[0]}. Check its spelling, or leave it out.")
    if not isinstance(result, Tensor):
        raise ValueError(
            "The formula has nothing to differentiate by. Use a name other than e or pi, as in x^2."
        )
    return (result if result._node.op else result * 1).named(
        as_typed(name) or ("f" if "J" in inputs else "J")
    )
