"""Writing numbers and formulas for people.

An op's texts are Python expressions. We parse one, put names or numbers in the place of its
variables, tidy what has become trivial, and print it. Nothing is ever evaluated as code.
"""

import ast
import functools
import re
from collections.abc import Mapping
from typing import Any

from tinygrad_edu.compiler.terms import Term, rewritten

# Each operator's symbol and how tightly it binds.
OPERATORS: dict[type, tuple[str, int]] = {
    ast.Gt: (">", 0),
    ast.Lt: ("<", 0),
    ast.GtE: ("≥", 0),
    ast.LtE: ("≤", 0),
    ast.Eq: ("==", 0),
    ast.NotEq: ("≠", 0),
    ast.Add: ("+", 1),
    ast.Sub: ("−", 1),
    ast.Mult: ("*", 2),
    ast.Div: ("/", 2),
    ast.FloorDiv: ("//", 2),
    ast.Mod: ("%", 2),
    ast.MatMult: ("@", 2),
    ast.Pow: ("**", 4),
}
NEGATION, ATOM = 3, 5
PRINTABLE = (
    *(ast.BinOp, ast.UnaryOp, ast.USub, ast.Compare, ast.Call, ast.keyword, ast.Attribute),
    *(ast.Subscript, ast.List, ast.Tuple, ast.Name, ast.Constant, ast.Load, *OPERATORS),
)
SUPERSCRIPTS = str.maketrans("0123456789-()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁽⁾")
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def figure(value: Any, digits: int = 4) -> str:
    """A number to a few digits.

    >>> figure(-4.0), figure(1 / 3), figure(12345), figure(-2e-7)
    ('−4', '0.3333', '12345', '−2e−7')
    """
    value = float(value) + 0.0  # adding zero turns -0 into 0
    written = f"{value:.0f}" if 10**digits <= abs(value) < 1e7 else f"{value:.{digits}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", written).replace("-", "−").replace("inf", "∞").replace("nan", "NaN")


def factor(value: Any) -> str:
    """A number that can follow a × sign."""
    return f"({figure(value)})" if value < 0 else figure(value)


def symbol(name: str) -> Term:
    return ast.Name(name)


@functools.lru_cache(maxsize=512)
def _parse(text: str) -> Term | None:
    try:
        term = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError):
        return None
    return term if all(isinstance(part, PRINTABLE) for part in ast.walk(term)) else None


def substitute(text: str, meanings: Mapping[str, Term], tidy: bool = False) -> Term:
    """The text with each variable, or attribute such as `x.shape`, replaced by its meaning.

    >>> meanings = {"g": ast.Constant(1), "a": symbol("d"), "b": ast.Constant(2)}
    >>> write(substitute("g * b * a ** (b - 1)", meanings, tidy=True))
    '2 · d'
    """
    parsed = _parse(text)
    if parsed is None:  # a user's own words
        return symbol(re.sub(r"\w+", lambda word: write(meanings.get(word[0], symbol(word[0]))), text))

    def meaning(term: Term) -> Term | None:
        is_variable = isinstance(term, ast.Name | ast.Attribute | ast.Subscript)
        return meanings.get(ast.unparse(term)) if is_variable else None

    result: Term = rewritten(parsed, meaning, tidy)
    return result


def write(term: Term, scalars: bool = True) -> str:
    """Mathematics for scalars; for arrays, NumPy's `*`, since a dot would suggest a matrix product."""

    def part(term: Any, tightness: int = 0) -> str:
        written, binding = whole(term)
        return f"({written})" if binding < tightness else written

    def whole(term: Any) -> tuple[str, int]:
        match term:
            case ast.Name(name):
                return name, ATOM
            case ast.Constant(int(n) | float(n)) if not isinstance(n, bool):
                return figure(n), NEGATION if n < 0 else ATOM
            case ast.BinOp(base, ast.Pow(), ast.Constant(int(n) | float(n))) if abs(n) < 100 and n == int(n):
                has_superscript = part(base).endswith("⁾")
                return part(base, ATOM + has_superscript) + str(int(n)).translate(SUPERSCRIPTS), 4
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                sign, binding = OPERATORS[type(op)]
                sign = {"*": " · ", "**": "^"}.get(sign, f" {sign} ") if scalars else f" {sign} "
                after = ATOM if part(right).startswith("−") else binding + 1
                return part(left, binding + (binding in (0, 4))) + sign + part(right, after), binding
            case ast.UnaryOp(operand=operand):
                return "−" + part(operand, NEGATION + 1), NEGATION
            case ast.Attribute(owner, name):
                return part(owner, ATOM) + ("ᵀ" if name == "T" else f".{name}"), ATOM
            case ast.Subscript(owner, index):
                return f"{part(owner, ATOM)}[{part(index)}]", ATOM
            case ast.List(items):
                return f"[{', '.join(map(part, items))}]", ATOM
            case ast.Tuple(items):
                return f"({', '.join(map(part, items))}{',' * (len(items) == 1)})", ATOM
            case ast.Call(function, arguments, keywords):
                listed = [(part(each), "") for each in arguments] + [
                    (part(k.value), f"{k.arg}=") for k in keywords if part(k.value) != k.arg
                ]
                return (
                    f"{part(function, ATOM)}({', '.join(key + x for x, key in listed if x != 'None')})",
                    ATOM,
                )
        return ast.unparse(term), ATOM if isinstance(term, ast.Constant) else 0

    return part(term, 1)  # a comparison needs its brackets after an equals sign
