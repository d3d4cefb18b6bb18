"""One input for a learner's function: running the function on it, and saying what went wrong."""

import contextlib
import io
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from tinygrad_edu.exercises.checks.describe import explain_error, own_lines, show

# Calls into these would do the learner's work for them. The checker's own callbacks are no such thing.
READY_MADE = re.compile(
    r"tinygrad_edu\b(?!\.exercises\.(?!solutions))"
    r"|(torch|jax|keras|tensorflow|sklearn|scipy|autograd|micrograd)\b"
)
MOST_PRINTED = 2000  # characters


@dataclass(eq=False)
class Wrong(Exception):
    """Raised by a check. `what` follows the function's name, as in "dense gave the wrong shape"."""

    what: str
    details: list[str] = field(default_factory=list)
    cause: str = ""
    answers: Any = None  # if two answers differed: the case, the right answer, and the learner's
    cards: list[Any] = field(default_factory=list)  # the graph to draw, if a gradient was wrong

    def message(self, name: str) -> str:
        return "\n\n".join(filter(None, [f"{name} {self.what}.", *self.details, self.cause]))


class Unwritten(Wrong):
    pass


class Crashed(Wrong):
    pass


class TooDeep(Crashed):
    """A recursion that went on until Python stopped it."""


class Differs(Wrong):
    """Numbers, as they should be, but of the wrong shape or value."""


class Printed(io.StringIO):
    """Keeps only the start of what is printed, so that a loop which prints cannot fill the memory."""

    def write(self, text: str) -> int:
        super().write(text[: max(MOST_PRINTED - self.tell(), 0)])
        return len(text)


@dataclass
class Case:
    arguments: dict[str, Any]
    options: dict[str, Any] = field(default_factory=dict)  # passed by name
    note: str = ""  # what is special about this input, to be said if it is the first that fails
    printed: str = ""

    def call(self, function: Callable[..., Any]) -> Any:
        """The function's result for a copy of this input, unwatched. It is for the checker's own formulas."""
        with np.errstate(all="ignore"):
            return function(*_copied(list(self.arguments.values())), **_copied(self.options))

    def run(self, function: Callable[..., Any]) -> Any:
        """The result of a learner's function, which must not fail, borrow its answer or change its input."""
        arguments, borrowed, printed = _copied(self.arguments), [], Printed()

        def watch(frame: FrameType, event: str, _: Any) -> None:
            if event == "call" and READY_MADE.match(module := str(frame.f_globals.get("__name__"))):
                borrowed.append(module.partition(".")[0])
                sys.setprofile(None)

        profiler, result, problem = sys.getprofile(), None, None
        with contextlib.redirect_stdout(printed), np.errstate(all="warn", under="ignore"):
            sys.setprofile(watch)
            try:
                result = function(*arguments.values(), **_copied(self.options))
            except (Exception, SystemExit) as error:
                problem = error
            finally:
                sys.setprofile(profiler)
        self.printed = printed.getvalue()
        if borrowed:
            cure = "The exercise is to write it yourself, with only Python, NumPy and your earlier exercises."
            raise Wrong(f"lets {borrowed[0]} do the work", [cure])
        if isinstance(problem, NotImplementedError):
            raise Unwritten("is not written yet", ["\n".join(own_lines(problem))])
        if isinstance(problem, NameError):
            self.note = ""  # a misspelt name fails on any input
        if problem is not None:
            kind = TooDeep if isinstance(problem, RecursionError) else Crashed
            raise self.wrong("stopped with an error", explain_error(problem), kind=kind)
        self._require_unchanged(arguments)
        return result

    def wrong(self, what: str, *details: str, cause: str = "", kind: type[Wrong] = Wrong) -> Wrong:
        """A failure on this input. Cases are tried from the smallest up, so it is the smallest that fails."""
        given = [show(name, value) for name, value in (self.arguments | self.options).items()]
        shown = "\n".join(["The smallest input on which it goes wrong:", *given]) if given else ""
        printed = f"Your code printed:\n{self.printed.rstrip()}" if self.printed else ""
        return kind(what, [shown, *details, printed], likely(cause) if cause else self.note)

    def _require_unchanged(self, after: dict[str, Any]) -> None:
        for name, before in self.arguments.items():
            if isinstance(before, np.ndarray) and not (
                before.shape == after[name].shape and np.allclose(before, after[name], rtol=1e-12, atol=1e-12)
            ):
                change = np.resize(after[name], before.shape) - before
                raise self.wrong(
                    f"changed its input {name}",
                    show(f"{name} afterwards", after[name])
                    + f"\n    largest change: {abs(change).max():.3g}",
                    cause=f"the input was left changed. A line such as {name} -= 1 or {name}[i] = 0 writes "
                    f"into the caller's own array, even under another name. Write into a new array instead: "
                    f"{name}.copy() to start from its numbers, or np.zeros({name}.shape) to start from 0.",
                )


def likely(cause: str) -> str:
    return f"Likely cause: {cause}"


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    return type(value)(map(_copied, value)) if isinstance(value, list | tuple) else value
