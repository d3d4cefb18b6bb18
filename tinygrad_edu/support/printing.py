"""Spelling out the symbols that the standard output cannot carry, as in a pipe or a log file on Windows."""

import functools
import re
import sys
import unicodedata
from collections.abc import Callable
from typing import Any

SPELLINGS = {
    "∂": "d",
    "−": "-",
    "×": "*",
    "·": "*",
    "∞": "inf",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "′": "'",
    "←": "<-",
    "→": "->",
    "↓": "v",
    "…": "...",
    "─": "-",
    "│": "|",
    "├": "+",
    "└": "`",
    "β": "beta",
    "γ": "gamma",
    "θ": "theta",
    "λ": "lambda",
    "μ": "mu",
    "σ": "sigma",
    "ŷ": "yhat",
}
SYMBOL = re.compile(r"(?P<layer>⁽[^⁾]{1,9}⁾)|(?P<power>[⁻⁰¹²³⁴-⁹ᵀ]+)|(?P<index>[₀-₉]+)|[^\x00-\x7f]")


def printable(text: str) -> str:
    """The text as it is, if it can be printed. Otherwise `∂J/∂W⁽¹⁾` becomes `dJ/dW[1]`, for example."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"

    def escaped(words: str) -> str:
        return words.encode(encoding, "backslashreplace").decode(encoding)

    def spelt(symbol: re.Match[str]) -> str:
        if escaped(symbol[0]) == symbol[0]:
            return symbol[0]
        if not symbol.lastgroup:
            return SPELLINGS.get(symbol[0], symbol[0])
        level = unicodedata.normalize("NFKC", symbol[0]).replace("−", "-")
        return {"layer": f"[{level[1:-1]}]", "power": f"^{level}", "index": level}[symbol.lastgroup]

    return text if escaped(text) == text else escaped(SYMBOL.sub(spelt, text))


def for_printing(method: Callable[[Any], str]) -> Callable[[Any], str]:
    """A decorator for a `__repr__` whose text may hold such symbols, or names that the user chose."""
    return functools.wraps(method)(lambda self: printable(method(self)))


def in_notebook() -> bool:
    return type(sys.stdout).__module__.startswith("ipykernel")
