"""The engine's messages for classic mistakes, most of which would otherwise pass in silence."""

from collections.abc import Sequence

import numpy as np

from tinygrad_edu.autograd.backward import backpropagate
from tinygrad_edu.autograd.graph import Node, recording
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import linalg
from tinygrad_edu.support.arrays import Array, Shape, all_finite
from tinygrad_edu.support.devices import is_on_gpu
from tinygrad_edu.support.errors import warn


def shape_error(op: Op, inputs: Sequence[Array], error: Exception) -> Exception:
    """NumPy's complaint, with the op and the shapes that caused it."""
    shapes = [str(np.shape(x)) for x in inputs]
    listed = " and ".join(shapes if len(shapes) <= 3 else dict.fromkeys(shapes))
    reason = _why_no_product(*map(np.shape, inputs)) if op is linalg.matmul else str(error).strip()
    kinds = (np.exceptions.AxisError, np.linalg.LinAlgError, IndexError, ValueError)
    kind = next(kind for kind in kinds if isinstance(error, kind))
    return kind(f"{op.name} cannot work on shape{'s' * (len(inputs) > 1)} {listed}: {reason}")


def _why_no_product(a: Shape, b: Shape) -> str:
    if not a or not b:
        return "@ is for vectors and matrices. To multiply by one number, use *."
    if a[-1] != b[-2:][0]:
        return "the columns of the first must match the rows of the second. Is a .T missing?"
    return (
        f"the matrices fit, but the batch axes before them, {a[:-2]} and {b[:-2]}, do not. "
        "Each matrix is paired with one from the other stack, so those sizes must be equal, or 1."
    )


def check_one_device(op: Op, inputs: Sequence[Array]) -> None:
    if any(map(is_on_gpu, inputs)) and any(isinstance(x, np.ndarray) for x in inputs):
        raise TypeError(
            f"{op.name} was given one array on the GPU and another in main memory. Move data with "
            'cupy.asarray(x) or tensor.numpy(), and a model with model.to("cuda") or model.to("cpu").'
        ) from None


def check_column_against_vector(op: Op, parents: Sequence[Node | None], shape: Shape) -> None:
    """Predictions `(m, 1)` minus labels `(m,)` is an `(m, m)` table, and nothing would fail."""
    (a, b), m = parents, shape[0]
    compares = a and b and a.needs_grad != b.needs_grad and recording.get()
    if a and b and compares and m > 1 and {a.shape, b.shape} == {(m, 1), (m,)}:
        warn(
            f"{op.name} broadcast shapes {a.shape} and {b.shape} to {shape}, pairing "
            "every row with every other. To pair them row by row, use y.reshape(-1, 1) on the "
            "vector. If you do want the table, say so with y.reshape(1, -1)."
        )


def check_leaving_graph(node: Node, how: str) -> None:
    """`math.exp(t)` and `np.mean([t1, t2])` turn tensors into plain numbers behind your back."""
    if node.needs_grad and not node.used and recording.get():
        warn(
            f"The value of {node} left the graph through {how}, so no gradient will flow through "
            "what you compute from it. Use NumPy's functions (np.exp, not math.exp) and np.stack "
            "for a list of tensors. If you want only the value, call .item() or .numpy()."
        )


def warn_of_lost_write() -> None:
    warn(
        "This assignment changes nothing, because it writes to a copy that is then thrown away. Unlike in "
        "NumPy, W[0], W.T, W.reshape(...) and the rows of a for loop are new tensors with values of their "
        "own. Index the tensor itself, in one step: write W[0, 1] = 5 in place of W[0][1] = 5."
    )


def check_gradient_cleared(node: Node, old_grad: Array, grad_time: int) -> None:
    """Gradients add up, so one that has served for an update must be cleared before the next."""
    if grad_time < node.written and old_grad.any():
        warn(
            f"A new gradient is being added to the one that {node} had before its last update, so "
            "each step will repeat all the earlier ones. Set `.grad = None` after each update."
        )


def explain_non_finite(path: Sequence[Node], seed: Array) -> None:
    """A gradient came out NaN or infinite: walk again, slowly, and name the op where it began."""
    with np.errstate(all="ignore"):
        culprit = next((node for node, g in backpropagate(path, seed) if _spoils_gradient(node, g)), None)
    if culprit is None:
        warn(f"The gradient of {path[-1]} is NaN or infinite: it overflowed. Scale the values down.")
        return
    while spoilt := _first_non_finite_parent(culprit):
        culprit = spoilt
    if culprit.op is None:
        cause = f"{culprit} holds NaN or infinity. Remove or replace those values"
    else:
        part = "derivative" if all_finite(culprit.value) else "value"
        cause = (
            f"the {part} of {culprit.op.name} is not finite for its input. Keep the input in range, "
            "with np.clip for example, even in a branch that np.where discards"
        )
    warn(f"A gradient is NaN or infinite because {cause}.")


def _spoils_gradient(node: Node, g: Array) -> bool:
    return not all(
        all_finite(node.op._gradient(position, g, node.value, node.inputs, node.options))
        for position, parent in enumerate(node.parents)
        if parent and parent.needs_grad and not node.freed
    )


def _first_non_finite_parent(node: Node) -> Node | None:
    pairs = zip(node.parents, node.inputs, strict=True)
    return next((p for p, x in pairs if p and not p.freed and not all_finite(x)), None)
