"""How the library tells you that something is wrong."""

import difflib
import functools
import inspect
import math
import numbers
import sys
import warnings
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

# A server puts a list here, so that a warning about a request goes to whoever sent it.
collected_warnings: ContextVar[list[str] | None] = ContextVar("collected_warnings", default=None)


class MistakeWarning(UserWarning):
    """A warning that your code runs, but very likely does not do what you meant.

    Many mistakes in machine learning cause no error: the model just learns badly. Where the library sees one,
    such as a network with no activations between its layers, it prints a warning of this kind, which points
    at your line and says what to change. Your program carries on.

    Where you did mean it, `warnings.simplefilter("ignore", tg.MistakeWarning)` silences these warnings. With
    `"error"` in place of `"ignore"`, each one stops the program, as an exception does.

    Example:
        Two dense layers with no activation between them can do no more than one. Here the warning is caught
        in a list, so that we can look at it.

        >>> import warnings
        >>> model = tg.Sequential([nn.Dense(8), nn.Dense(1)])
        >>> model.compile("sgd", "mse")
        >>> with warnings.catch_warnings(record=True, action="always") as caught:
        ...     history = model.fit([[1], [2]], [2, 4], verbose=0)
        >>> [warning.category.__name__ for warning in caught]
        ['MistakeWarning']
    """


class NotFittedError(RuntimeError, ValueError, AttributeError):
    """A model was used before `fit`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _not_fitted, self.args, vars(self)


def not_fitted(model: object) -> Exception:
    return _not_fitted(f"This {type(model).__name__} has learnt nothing yet. Call fit(X, y) first.")


def _not_fitted(*args: Any) -> Exception:
    """Whoever wants to catch scikit-learn's error has imported it, so we never need to."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
    error: Exception = (_also(theirs) if theirs else NotFittedError)(*args)
    return error


@functools.cache
def _also(theirs: type) -> type:
    return type("NotFittedError", (NotFittedError, theirs), {"__module__": __name__})


def is_the_librarys(function: Any) -> bool:
    """Whether a function or method is ours, and not one that the user has written or overridden."""
    return str(getattr(function, "__module__", "")).startswith("tinygrad_edu.")


def users_frame() -> tuple[FrameType | None, int]:
    """The nearest running function outside this library and NumPy, and how many calls away it is."""
    frame, distance = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith(("tinygrad_edu.", "numpy.")):
        frame, distance = frame.f_back, distance + 1
    return frame, distance


def warn(message: str) -> None:
    """Issue a `MistakeWarning` that points at the caller's own line, not at the library's."""
    if (collected := collected_warnings.get()) is not None:
        collected.append(message)
    else:
        warnings.warn(message, MistakeWarning, stacklevel=users_frame()[1])


def suggestion(name: object, valid: Iterable[str]) -> str:
    """The valid name nearest to a misspelt one, followed by all of them.

    >>> suggestion("rleu", ["relu", "tanh"])
    "Did you mean 'relu'? The choices are: relu, tanh."
    """
    valid = list(dict.fromkeys(valid))
    choices = {choice.lower(): choice for choice in valid}
    nearest = difflib.get_close_matches(str(name).lower()[:100], choices, n=1, cutoff=0.5)
    guess = f"Did you mean {choices[nearest[0]]!r}? " if nearest else ""
    return f"{guess}The choices are: {', '.join(valid)}."


def look_up(kind: str, name: object, table: Mapping[str, T]) -> T:
    """The table's entry for a name in any letter case, or an error that suggests one."""
    if type(name) is str and name in table:
        return table[name]
    for key, entry in table.items():
        if isinstance(name, str) and key.lower() == name.strip().lower():
            return entry
    raise ValueError(f"Unknown {kind} {name!r}. {suggestion(name, table)}")


def whole_number(name: str, value: Any, minimum: int = 1) -> int:
    """Check a setting that counts something."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def axis_number(value: Any, name: str = "axis") -> int:
    """Check a setting that names an axis. Whether the data has such an axis is seen only later."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise ValueError(f"{name} must be a whole number, such as -1 for the last axis, not {value!r:.60}.")
    return int(value)


def number(name: str, value: Any, low: float = 0.0, below: float = math.inf) -> float:
    """Check a setting that must lie in the range `low <= value < below`."""
    if not isinstance(value, numbers.Real) or not low <= float(value) < below:
        limit = f" and below {below:g}" if below < math.inf else ""
        raise ValueError(f"{name} must be a number of at least {low:g}{limit}, not {value!r}.")
    return float(value)
