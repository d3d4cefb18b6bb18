"""`to_python`, and the listing that it gives."""

from pathlib import Path
from typing import Any, Self

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.program import CompileError
from tinygrad_edu.nn import Layer
from tinygrad_edu.support.files import PathLike, write_file
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.viz.code.of_models import model_source
from tinygrad_edu.viz.code.of_tensors import tensor_source
from tinygrad_edu.viz.graphs.names import caller_variables


class Listing:
    """What `tg.to_python` gives. Print it, or look at it in a notebook; `.source` is its text."""

    def __init__(self, source: str) -> None:
        self.source = source

    def save(self, path: PathLike) -> Self:
        """Write the program to a `.py` file, from which you can import `forward_and_backward`."""
        if Path(path).suffix != ".py":
            raise ValueError(
                f'A program is saved as Python, as in .save("step.py"), and not as {str(path)!r}.'
            )
        write_file(path, self.source.encode())
        return self

    @for_printing
    def __repr__(self) -> str:
        return self.source.rstrip()

    def _repr_markdown_(self) -> str:
        """A notebook highlights it. No line of a program begins with backticks, so none can end the block."""
        return f"```python\n{self.source}```"


def to_python(subject: Any, X: Any = None, y: Any = None, *, training: bool = False) -> Listing:
    """Write out the forward and the backward pass as plain NumPy, with nothing of this library in it.

    The forward pass computes a result, such as a loss, and the backward pass finds its gradients. Use this to
    see that `backward()` is only ordinary arithmetic, or to check gradients that you have worked out by hand.
    The program defines one function, `forward_and_backward`, which returns the value and a dict of gradients.
    Its names are those of `tg.draw`'s picture, and `dw` stands for the derivative of the result by `w`.
    Lesson 18 shows it at work.

    Given a tensor, the function takes by name each leaf of its graph, which is each tensor that the
    calculation started from. A mask or any other array that was computed outside the graph is an argument
    too, because the graph does not know where it came from.

    Given a compiled model, some examples `X` and their targets `y`, the function is
    `forward_and_backward(X, y, *model.get_weights())`. It computes the loss with its penalty, for any number
    of examples. With several inputs or outputs, each array is an argument of its own.

    Args:
        subject: A tensor that was computed from others, or a model that is compiled with a loss.
        X: For a model, a few examples, which only show their shape. Default: `None`, for a tensor.
        y: The targets of those examples. Default: `None`, for a tensor.
        training: Whether to write the model as it behaves in training, with dropout and the like turned on,
            and with batch normalization using the batch's own mean and variance. Default: `False`, as in
            `predict`.

    Returns:
        The program. Print it, or make it the last line of a notebook's cell. Its `.source` is the text, and
        `.save("step.py")` writes a file from which you can import `forward_and_backward`.

    Example:
        `w` is used twice, so its gradient is the sum of two shares.

        >>> w = tg.Tensor(3.0, requires_grad=True, name="w")
        >>> program = tg.to_python(np.sin(w) * w)
        >>> print(program.source[program.source.index("    # ---- Forward") :], end="")
            # ---- Forward ----
            v1 = np.sin(w)  # scalar
            J = v1 * w      # scalar
        <BLANKLINE>
            # ---- Backward ----
            dJ = 1.0                   # scalar
            dv1 = dJ * w               # scalar
            dw = dJ * v1               # scalar
            dw = dw + dv1 * np.cos(w)  # scalar
        <BLANKLINE>
            return J, {"w": dw}
    """
    try:
        if isinstance(subject, Layer):
            return Listing(model_source(subject, X, y, training))
        if isinstance(subject, Tensor) and X is None and y is None:
            return Listing(tensor_source(subject, caller_variables()))
    except CompileError as error:
        raise ValueError(f"This cannot be written as Python: {error}.") from None
    if isinstance(subject, Tensor):
        raise TypeError("X and y are for a model. A tensor already knows its inputs: tg.to_python(tensor).")
    raise TypeError(
        f"to_python takes a Tensor, or a model with X and y, and not a {type(subject).__name__}. "
        "An array has no history, so compute with tg.Tensor."
    )
