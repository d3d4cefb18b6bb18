"""Turning the names in a picture, and whatever users have called things, into Python's names and comments."""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

SPELLED_OUT = str.maketrans(
    {"θ": "theta", "γ": "gamma", "β": "beta", "μ": "mu", "σ": "sigma"} | dict.fromkeys("⁽⁾′", "")
)


def is_identifier(name: str) -> bool:
    """Python reads ﬁ as fi, so a name must also be in its normal form, or two could turn out to be one."""
    is_reserved = keyword.iskeyword(name) or name == "__debug__"
    return name.isidentifier() and not is_reserved and unicodedata.normalize("NFKC", name) == name


def identifier(name: str) -> str:
    """The name itself if Python takes it, and otherwise the nearest one that it does.

    >>> [identifier(name) for name in ("W⁽¹⁾", "θ₂", "größe", "my weight", "lambda", "2nd", "); exit(")]
    ['W1', 'theta2', 'größe', 'my_weight', 'lambda_', 'x_2nd', 'exit']
    """
    if is_identifier(name):
        return name
    name = unicodedata.normalize("NFKC", name.translate(SPELLED_OUT))
    name = re.sub("_+", "_", "".join(c if f"_{c}".isidentifier() else "_" for c in name)).strip("_")
    return next(each for each in (name, name and f"{name}_", f"x_{name}", "x") if is_identifier(each))


class Identifiers:
    """Hands out names that all differ."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken, self.uses = set(taken), Counter[str]()

    def claim(self, name: str) -> str:
        """The name, with _2, _3 and so on added if it is taken."""
        name = stem = identifier(name)
        while name in self.taken:
            self.uses[stem] += 1
            name = f"{stem}_{self.uses[stem] + 1}"
        self.taken.add(name)
        return name

    def numbered(self, stem: str) -> str:
        self.uses[f"{stem}#"] += 1
        return self.claim(f"{stem}{self.uses[f'{stem}#']}")


def one_line(words: str) -> str:
    """Text that cannot break out of a comment."""
    return "".join(c if c.isprintable() else " " for c in words)
