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
    """A report of whether `fit` took its steps in the quick way, which you will find in `history.replay`.

    Every step of training does the same arithmetic on new numbers. So `fit` watches one step, writes it down
    as a short NumPy program, and replays that program for the other steps, which is several times as fast.
    Where it cannot be sure of the same result, or there are too few steps to gain by it, it takes plain steps
    instead, by calling `train_step` itself. Print this object to learn which it did, and why. The
    `jit_compile` argument of `compile` lets you choose, and lesson 18 says more.

    Attributes:
        steps: How many steps were taken in all, one for each batch.
        replayed: How many of those were replayed. `reason` says why any were not.
        source: The program, as text: `print(history.replay.source)`. It is empty if none was written.
        compile_seconds: The time that was spent on writing it.

    Example:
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
        """Why any steps were taken plainly and not replayed, in words. It is empty if all were replayed."""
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
    """Inside this `with` block, `fit` writes its program without the optimizations that you name.

    To go faster, `fit` writes its training step down as a NumPy program, as `Replay` explains. It then
    improves that program in several passes, each of which makes one kind of change. This function is for the
    curious: leave a pass out, and compare the speed, or `history.replay.source`, to see what it does. The
    results stay the same, apart from rounding. These are the passes:

    - `"drop_dead_steps"` drops any line whose result nothing uses.
    - `"fuse_convolutions"` makes one step of a convolution, its activation and its pooling.
    - `"inline_kernels"` swaps in quicker formulas that give the same values.
    - `"drop_copies"` drops copies of arrays that nothing would have changed.
    - `"spread_operands"` does broadcasting ahead of time, since NumPy is quickest on arrays of one shape.
    - `"fold_constants"` works out in advance what is the same at every step.
    - `"share_repeats"` computes only once what is needed twice.
    - `"shard_products"` shares large matrix products among threads, in a network with convolutions.
    - `"reuse_buffers"` writes a result over an array that is finished with.
    - `"weights_end_to_end"` lays all the weights in one array, so that the optimizer's formula runs once.
    - `"adam_in_place"` takes Adam's step without making temporary arrays.

    Args:
        *names: The passes to leave out. With no names, every one is left out.

    Example:
        Backpropagation starts from a gradient of 1. Without `fold_constants`, every step makes that anew.

        >>> model = tg.Sequential([nn.Dense(1)])
        >>> model.compile("sgd", "mse", jit_compile=True)
        >>> "ones_like" in model.fit([[1], [2]], [2, 4], verbose=0).replay.source
        False
        >>> with tg.training.without_passes("fold_constants"):
        ...     history = model.fit([[1], [2]], [2, 4], verbose=0)
        >>> "ones_like" in history.replay.source
        True
    """
    chosen = [look_up("pass", name, {each: each for each in passes.NAMES}) for name in names]
    return switched(passes.left_out, passes.left_out.get() | frozenset(chosen or passes.NAMES))
