"""The same checks, for a function that is written in a notebook and not in a file."""

import secrets
from typing import Any

from tinygrad_edu.exercises.catalogue import SOLUTIONS, all_exercises
from tinygrad_edu.exercises.checker import check_part
from tinygrad_edu.exercises.checks import CHECKS
from tinygrad_edu.exercises.importing import importing_from
from tinygrad_edu.exercises.result import Result
from tinygrad_edu.support.errors import suggestion, whole_number


def check(function: Any, name: str | None = None, *, seed: int | None = None) -> Result:
    """Check your answer to one of the exercises, and if it is wrong, learn why.

    The exercises have you write the parts of a neural network yourself, one function or class at a time. This
    tries yours on inputs of its own, and where a result is wrong, it shows the inputs, what was expected, and
    often the likely cause. It is for work in a notebook, and makes the same checks that the command
    `tinygrad-edu learn check` makes of an exercise's file.

    Args:
        function: Your function or class, such as `softmax` or `Adam`. Pass the function itself, with no
            brackets after it: the checker calls it.
        name: What the exercise calls it, if yours has another name, as in `check(mine, "softmax")`.
            Default: `None`, which takes the function's own name.
        seed: A whole number from 0 up, which fixes the inputs, so that you can try the same ones again.
            Default: `None`, for new ones each time.

    Returns:
        A `Result`, whose `passed` says whether yours is right. As the last line of a notebook's cell it shows
        its message; elsewhere, print it.

    Raises:
        ValueError: If no exercise asks for anything of that name. The message lists the names.

    Example:
        The F1 score combines a precision `P` and a recall `R`, but not like this:

        >>> from tinygrad_edu.exercises import check
        >>> def f1(P, R):
        ...     return (P + R) / 2
        >>> result = check(f1)
        >>> result.passed
        False
        >>> print(result.message.splitlines()[-1])
        Likely cause: this is the plain mean, which lets a high recall hide a low precision.
    """
    if not callable(function):
        raise TypeError(
            f"check needs your function itself, and was given a value of type {type(function).__name__}. "
            "Write check(softmax), with no quotation marks and no brackets after softmax."
        )
    name = name or getattr(function, "__name__", "")
    if name not in CHECKS:
        raise ValueError(
            f"No exercise asks for a function called {name!r}. If yours has a name of its own, say which "
            f"it stands for, as in check(mine, 'softmax'). {suggestion(name, CHECKS)}"
        )
    with importing_from(SOLUTIONS):
        finding = check_part(
            name, function, secrets.randbits(32) if seed is None else whole_number("seed", seed, 0)
        )
    if not finding.passed:
        return Result(name, False, finding.message, finding.picture)
    exercise = next(each for each in all_exercises() if name in each.parts)
    notes = [f"{name} is right.", finding.message, exercise.lesson if name == exercise.parts[-1] else ""]
    return Result(name, True, "\n\n".join(filter(None, notes)))
