"""Products of vectors and matrices. A product's rule multiplies by the other factor, transposed."""

import math
import string
from collections.abc import Sequence

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.variadic import VariadicOp
from tinygrad_edu.support.arrays import Array, Shape


def rows(x: Array) -> Array:
    """The array as one matrix: every axis but the last is merged into the rows."""
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


@Op.define("a @ b")
def matmul(a: Array, b: Array) -> Array:
    return a @ b


@matmul.rule("a", "g @ b.T")
def matmul_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    if a.ndim == b.ndim == 2:
        return g @ b.T
    g, _, b = _as_matrices(g, a, b)
    return g @ np.swapaxes(b, -1, -2)


@matmul.rule("b", "a.T @ g")
def matmul_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    if a.ndim == b.ndim == 2:
        return a.T @ g
    g, a, _ = _as_matrices(g, a, b)
    if b.ndim <= 2:  # one matrix served a whole stack: one product sums it
        a, g = rows(a), rows(g)
    gradient = np.swapaxes(a, -1, -2) @ g
    return gradient[..., 0] if b.ndim == 1 else gradient


def _as_matrices(g: Array, a: Array, b: Array) -> tuple[Array, Array, Array]:
    """`@` reads a vector on its right as a column and on its left as a row. Spell that out."""
    if b.ndim == 1:
        b, g = b[:, None], g[..., None]
    if a.ndim == 1:
        a, g = a[None, :], g[..., None, :]
    return g, a, b


@VariadicOp.define("einsum(subscripts, *factors)")
def einsum(*factors: Array, subscripts: str) -> Array:
    """`subscripts` is written out in full here: with an arrow, and with no ellipsis."""
    return np.einsum(subscripts, *factors, optimize=len(factors) > 2)


@einsum.rule("factors", "einsum(subscripts, *factors)")
def einsum_grad(g: Array, factors: Sequence[Array], i: int, *, subscripts: str) -> Array:
    shapes = [np.shape(factor) for factor in factors]
    swapped, extras = einsum_for_gradient(subscripts, shapes, i)
    others = [*factors[:i], g, *factors[i + 1 :]]
    for axis, is_diagonal in extras:
        ones = np.ones_like(g, shape=shapes[i][axis])
        others.append(np.diag(ones) if is_diagonal else ones)
    return einsum(*others, subscripts=swapped)


def einsum_for_gradient(
    subscripts: str, shapes: Sequence[Shape], i: int
) -> tuple[str, list[tuple[int, bool]]]:
    """The same sum, with factor `i` and the result trading places, and the axes that need a factor more."""
    left, result = subscripts.split("->")
    terms = left.split(",")
    sizes = [set(zip(term, shape, strict=True)) for term, shape in zip(terms, shapes, strict=True)]
    elsewhere = set[tuple[str, int]]().union(*sizes[:i], *sizes[i + 1 :])
    own, terms[i] = terms[i], result
    spare = (letter for letter in string.ascii_letters if letter not in subscripts)
    target, extras = "", []
    for axis, letter in enumerate(own):
        is_diagonal = letter in target  # "ii" read a diagonal, so the gradient lands on one
        target += next(spare) if is_diagonal else letter
        # An axis that no other factor has gets its size from a vector of ones.
        if is_diagonal or (letter not in result and (letter, shapes[i][axis]) not in elsewhere):
            terms.append(letter + target[-1] * is_diagonal)
            extras.append((axis, is_diagonal))
    return f"{','.join(terms)}->{target}", extras
