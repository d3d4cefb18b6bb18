"""Comparing a learner's answers with the expected ones, and recognizing a slip by its answers."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.exercises.checks.case import Case, Crashed, Differs, Wrong, likely
from tinygrad_edu.exercises.checks.describe import brief, is_node, show

Function: TypeAlias = Callable[..., Any]
Slips: TypeAlias = Mapping[Function, str]  # a function that makes a slip, and the slip in words

RETURN_IN_LOOP = "return is inside the loop, so only the first pass runs. Indent it less."


class Several(dict[str, Any]):
    """An expected answer that is a list or a tuple. Its parts have names, for the message."""


def compare(
    function: Function, cases: Sequence[Case], expected: Function, slips: Slips | None = None
) -> None:
    """Raise `Wrong` at the first case for which the function does not give what `expected` gives."""
    for case in cases:
        right, got = case.call(expected), None
        try:
            require(case, right, got := case.run(function))
        except Wrong as wrong:
            if isinstance(wrong, Differs):
                wrong.answers = case, right, got
            if not wrong.cause and (slip := recognized(function, cases, slips or {})):
                wrong.cause = likely(slip)
            raise


def require(case: Case, expected: Any, got: Any, label: str = "") -> None:
    """Raise `Wrong` if the two differ: first in kind, then in any shape, and only then in their values."""
    if got is None:
        raise case.wrong("returned None", cause="a missing return. Without one, a function gives None.")
    if isinstance(expected, Several):
        if not isinstance(got, list | tuple) or len(got) != len(expected):
            wanted = f"Expected a list of {len(expected)}, in square brackets: [{', '.join(expected)}]"
            raise _unexplained(case.wrong("returned the wrong kind of thing", wanted, show("got", got)))
        pairs = [(f" for {name}", part, got[i]) for i, (name, part) in enumerate(expected.items())]
    else:
        pairs = [(f" for {label}" if label else "", expected, got)]
    for where, right, theirs in pairs:
        if theirs is None:
            cause = "a call that changes something in place, such as np.add.at or append, and returns None."
            raise case.wrong(f"gave None{where}", cause=cause)
        if not is_numbers(theirs):
            wanted = "Expected plain numbers" + (", not a node." if is_node(theirs) else ".")
            raise _unexplained(
                case.wrong(f"gave the wrong kind of thing{where}", wanted, show("got", theirs))
            )
        if np.shape(right) != np.shape(theirs):
            shapes = f"Expected {_shape(right)}, and got {_shape(theirs)}."
            raise case.wrong(
                f"gave the wrong shape{where}", shapes, _side_by_side(right, theirs), kind=Differs
            )
    for where, right, theirs in pairs:
        if not close(right, theirs):
            raise case.wrong(f"gave the wrong value{where}", _side_by_side(right, theirs), kind=Differs)


def is_numbers(value: Any) -> bool:
    try:
        return np.asarray(value).dtype.kind in "biuf"
    except ValueError:  # lists of unequal lengths
        return False


def close(right: Any, theirs: Any) -> bool:
    """Whether two arrays have the same shape, and the same values apart from rounding."""
    comparable = is_numbers(right) and is_numbers(theirs) and np.shape(right) == np.shape(theirs)
    return comparable and bool(_agreeing(right, theirs).all())


def recognized(function: Function, cases: Iterable[Case], slips: Slips) -> str:
    """The slip that answers every ordinary case as the function does, if there is one."""
    ordinary = [case for case in cases if not case.note]
    try:
        answers = [_answer(case.run, function, Crashed) for case in ordinary]
    except Wrong:
        return ""
    if all(answer is Crashed for answer in answers):
        return ""
    for slip, words in slips.items():
        slipped = (_answer(case.call, slip, Exception) for case in ordinary)
        if all(map(_alike, slipped, answers)):
            return words
    return ""


def numbers(rng: np.random.Generator, *shape: int) -> Any:
    """Fresh numbers that are easy to work with by hand, and far from the 0 and 1 that would hide a slip."""
    sizes = rng.choice(np.arange(12, 40), size=shape, replace=math.prod(shape) > 28) / 10
    return np.asarray(sizes * rng.choice([-1, 1], size=shape))


def _answer(run: Function, function: Function, failure: type[Exception]) -> Any:
    try:
        return run(function)
    except failure:
        return Crashed


def _alike(slipped: Any, theirs: Any) -> bool:
    if isinstance(slipped, Several):
        slipped = list(slipped.values())
    if isinstance(slipped, list | tuple) and isinstance(theirs, list | tuple):
        return len(slipped) == len(theirs) and all(map(_alike, slipped, theirs))
    if is_numbers(slipped) and is_numbers(theirs) and not np.ndim(theirs):
        theirs = np.full(np.shape(slipped), theirs)  # such as a 1 where the slip has an array of ones
    return slipped is theirs or close(slipped, theirs)


def _agreeing(right: Any, theirs: Any) -> Any:
    with np.errstate(all="ignore"):
        return np.isclose(np.asarray(theirs, float), np.asarray(right, float), 1e-4, 1e-6, equal_nan=True)


def _unexplained(wrong: Wrong) -> Wrong:
    wrong.cause = ""  # what is special about the input has nothing to do with it
    return wrong


def _shape(value: Any) -> str:
    return f"the shape {np.shape(value)}" if np.ndim(value) else "a single number"


def _side_by_side(right: Any, theirs: Any) -> str:
    right, theirs = np.asarray(right), np.asarray(theirs)
    lines = [show("expected", right), show("got", theirs)]
    if right.shape == theirs.shape and right.size > 4:
        at = tuple(np.argwhere(~_agreeing(right, theirs))[0].tolist())
        lines.append(
            f"They first differ at {list(at)}: expected {brief(right[at])}, got {brief(theirs[at])}."
        )
    return "\n".join(lines)
