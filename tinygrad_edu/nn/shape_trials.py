"""Finding the shape of a step's result before there is any data, by trying the step on zeros.

It is tried twice, with other numbers for the sizes that are left open. A size that differs is open too.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.support import nested

# Each trial has a number of examples, and a size for any other open axis, such as a sequence's length.
TRIALS = (2, 64), (3, 96)
SHORT_TRIALS = (2, 2), (3, 3)  # for a layer that has a longest sequence, as one that embeds positions does

Run = Callable[[list[Any]], Any]  # takes the step on these arrays


def results_of(run: Run, symbols: Sequence[Any], make: Callable[[Any, Any], Any]) -> Any:
    """What the step gives, with `make(shape, dtype)` in the place of each tensor."""
    first, second = _two_results(run, symbols)
    others = iter(nested.leaves(second))

    def described(result: Any) -> Any:
        if (other := next(others)) is None:
            return None
        sizes = zip(result.shape, other.shape, strict=True)
        return make([n if n == again else None for n, again in sizes], result.dtype)

    return nested.mapped(described, first)


def _two_results(run: Run, symbols: Sequence[Any]) -> list[Any]:
    shapes = [symbol.shape for symbol in symbols]
    try:
        return _tried(run, symbols, TRIALS)
    except np.linalg.LinAlgError:  # a matrix of zeros has no inverse
        return _tried(
            lambda zeros: run([each + np.eye(*each.shape[-2:], dtype=each.dtype) for each in zeros]),
            symbols,
            TRIALS,
        )
    except (ValueError, IndexError) as error:
        if any(None in shape[1:] for shape in shapes):
            with suppress(ValueError, IndexError):
                return _tried(run, symbols, SHORT_TRIALS)
            error.add_note("A size is left open, so the step has to work whatever that size is.")
        error.add_note(
            f"The symbols have shapes {', '.join(map(str, shapes))}. Zeros were tried in their place."
        )
        raise


def _tried(run: Run, symbols: Sequence[Any], trials: Sequence[tuple[int, int]]) -> list[Any]:
    with set_recording(False), np.errstate(all="ignore"):
        return [run([_zeros_for(symbol, *trial) for symbol in symbols]) for trial in trials]


def _zeros_for(symbol: Any, examples: int, open_size: int) -> Any:
    sizes = [(open_size if axis else examples) if n is None else n for axis, n in enumerate(symbol.shape)]
    return np.zeros(sizes, symbol.dtype)
