"""Putting names and numbers into a formula, which we hold as Python's own syntax tree."""

import ast
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

Term: TypeAlias = ast.expr

FOLDED: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def constant(value: Any) -> Term:
    return ast.Constant(value)


def rewritten(term: Any, meaning: Callable[[Term], Term | None], tidy: bool = True) -> Any:
    """A copy of the term, in which each part that has a meaning is replaced by it.

    The name of a function is left alone: the function `mean` is not the input `mean`.
    """
    if isinstance(term, list):
        return [rewritten(item, meaning, tidy) for item in term]
    if not isinstance(term, ast.expr | ast.keyword):
        return term
    if isinstance(term, ast.expr) and (found := meaning(term)) is not None:
        return found
    fields: dict[str, Any] = {
        name: field if name == "func" and isinstance(field, ast.Name) else rewritten(field, meaning, tidy)
        for name, field in ast.iter_fields(term)
    }
    return _tidied(type(term)(**fields)) if tidy else type(term)(**fields)


def _tidied(term: Any) -> Any:
    """Without what has become trivial, such as `1 * x` or `2 - 1`."""
    match term:
        case ast.UnaryOp(ast.USub(), ast.Constant(int(n) | float(n))):
            return constant(-n)
        case ast.BinOp(ast.Constant(int(a) | float(a)), op, ast.Constant(int(b) | float(b))) if (
            b and type(op) in FOLDED
        ):
            return constant(FOLDED[type(op)](a, b))
        case ast.BinOp(ast.Constant(1), ast.Mult() | ast.MatMult(), kept):
            return kept
        case ast.BinOp(ast.Constant(-1), ast.Mult(), kept):
            return ast.UnaryOp(ast.USub(), kept)
        case ast.BinOp(kept, ast.Mult() | ast.MatMult() | ast.Div() | ast.Pow(), ast.Constant(1)):
            return kept
        case ast.BinOp(kept, ast.Add() | ast.Sub(), ast.Constant(0)):
            return kept
    return term
