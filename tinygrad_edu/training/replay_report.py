"""What `fit` tells you of its replay, and a way to see what each of the compiler's passes is worth."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.compiler import passes
from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.printing import for_printing


@dataclass(repr=False)
class Replay:
    """How `fit` took its steps. You will find it in `history.replay`.

    `fit` watches one training step, writes it down as a short NumPy program, and replays that program for the
    other steps, which is several times as fast. Where it cannot be sure of the same result, it takes plain
    steps instead, by calling `train_step` itself. Print this object to learn which it did, and why.

    - `steps` is how many steps were taken, and `replayed` how many of those were replayed.
    - `reason` says why any were not. It is empty if all were.
    - `source` is the program, as text: `print(history.replay.source)`. It is empty if none was written.
    - `compile_seconds` is the time that was spent on writing it.

    >>> model = tg.Sequential([nn.Dense(1)])
    >>> model.compile("sgd", "mse")
    >>> model.fit([[1], [2]], [2, 4], epochs=100, verbose=0).replay
    All 100 steps were replayed. To read the code, print this object's .source.
    """

    steps: int = 0
    replayed: int = 0
    source: str = ""
    compile_seconds: float = 0.0
    _why: str | Callable[[], str] = field(default="", init=False)

    @property
    def reason(self) -> str:
        """Why any steps were taken plainly."""
        return self._why() if callable(self._why) else self._why

    @for_printing
    def __repr__(self) -> str:
        if not self.replayed:
            return f"No step was replayed, because {self.reason or 'none was taken'}."
        code = "To read the code, print this object's .source."
        if self.replayed == self.steps:
            return f"All {self.steps:,} steps were replayed. {code}"
        share = f"{self.replayed:,} of {self.steps:,} steps were replayed"
        return f"{share}, and not all, because {self.reason}. {code}"


def without_passes(*names: str) -> AbstractContextManager[None]:
    """Inside this `with` block, `fit` compiles its step without the optimizations that you name.

    The results stay the same, apart from rounding. Compare the speed, or `history.replay.source`, to see what
    each one does. With no names, every one is left out.

    >>> model = tg.Sequential([nn.Dense(1)])
    >>> model.compile("sgd", "mse", jit_compile=True)
    >>> with tg.training.without_passes("reuse_buffers", "fold_constants"):
    ...     history = model.fit([[1], [2]], [2, 4], verbose=0)
    >>> "ones_like" in history.replay.source
    True
    """
    chosen = [look_up("pass", name, {each: each for each in passes.NAMES}) for name in names]
    return switched(passes.left_out, passes.left_out.get() | frozenset(chosen or passes.NAMES))
