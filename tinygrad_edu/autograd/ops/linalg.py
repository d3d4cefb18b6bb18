"""Products of vectors and matrices. A product's rule multiplies by the other factor, transposed."""

import string
from collections.abc import Sequence

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.kinds import VariadicOp
from tinygrad_edu.autograd.ops.tuned import column_sums
from tinygrad_edu.support.arrays import Array


@Op.define("X @ W + b")
def dense(X: Array, W: Array, b: Array) -> Array:
    """A whole dense layer as one node: `(m, inputs) @ (inputs, units) + (units,)`."""
    Z = X.dot(W)
    Z += b
    return Z


@dense.rule("X", "g @ W.T")
def dense_grad_X(g: Array, y: Array, X: Array, W: Array, b: Array) -> Array:
    return g.dot(W.T)


@dense.rule("W", "X.T @ g")
def dense_grad_W(g: Array, y: Array, X: Array, W: Array, b: Array) -> Array:
    return X.T.dot(g)


@dense.rule("b", "g.sum(0)")
def dense_grad_b(g: Array, y: Array, X: Array, W: Array, b: Array) -> Array:
    return column_sums(g)


@Op.define("a @ b")
def matmul(a: Array, b: Array) -> Array:
    return a @ b


def _as_matrices(g: Array, a: Array, b: Array) -> tuple[Array, Array, Array]:
    """`@` reads a vector on its right as a column and on its left as a row. Spell that out."""
    if b.ndim == 1:
        b, g = b[:, None], g[..., None]
    if a.ndim == 1:
        a, g = a[None, :], g[..., None, :]
    return g, a, b


@matmul.rule("a", "g @ b.T")
def matmul_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    g, _, b = _as_matrices(g, a, b)
    return g @ np.swapaxes(b, -1, -2)


@matmul.rule("b", "a.T @ g")
def matmul_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    g, a, _ = _as_matrices(g, a, b)
    if b.ndim <= 2 < a.ndim and a.size:  # one matrix served a whole stack: one product sums it
        a, g = a.reshape(-1, a.shape[-1]), g.reshape(-1, g.shape[-1])
    gradient = np.swapaxes(a, -1, -2) @ g
    return gradient[..., 0] if b.ndim == 1 else gradient


@Op.define("solve(a, b)")
def solve(a: Array, b: Array) -> Array:
    if b.ndim > 1 and a.shape[:-2] != b.shape[:-2]:  # CuPy does not broadcast a stack by itself
        stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        a, b = (np.broadcast_to(each, stack + each.shape[-2:]) for each in (a, b))
    return np.linalg.solve(a, b)


@solve.rule("a", "-solve(a.T, g) @ y.T")
def solve_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    back = solve_grad_b(g, y, a, b)
    return -back[..., None] * y[..., None, :] if b.ndim == 1 else -back @ np.swapaxes(y, -1, -2)


@solve.rule("b", "solve(a.T, g)")
def solve_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    a = np.swapaxes(a, -1, -2)
    return solve(a, g[..., None])[..., 0] if b.ndim == 1 else solve(a, g)


@VariadicOp.define("einsum(subscripts, factors)")
def einsum(*factors: Array, subscripts: str) -> Array:
    """`subscripts` is written out in full here: with an arrow, and with no ellipsis."""
    return np.einsum(subscripts, *factors, optimize=len(factors) > 2)


@einsum.rule("factors", "einsum_with_the_others(g)")
def einsum_grad(g: Array, factors: Sequence[Array], i: int, *, subscripts: str) -> Array:
    # The same sum, with this factor and the result trading places.
    left, result = subscripts.split("->")
    terms, factors, x = left.split(","), list(factors), factors[i]
    own, terms[i], factors[i] = terms[i], result, g
    spare = (letter for letter in string.ascii_letters if letter not in subscripts)
    target = ""
    for letter, size in zip(own, np.shape(x), strict=True):
        ones = np.ones_like(g, shape=size)
        if letter in target:  # "ii" read a diagonal, so the gradient lands on one
            target += next(spare)
            terms.append(letter + target[-1])
            factors.append(np.diag(ones))
        else:  # the ones give the axis its size, even if no other factor has it
            target += letter
            terms.append(letter)
            factors.append(ones)
    return einsum(*factors, subscripts=f"{','.join(terms)}->{target}")
