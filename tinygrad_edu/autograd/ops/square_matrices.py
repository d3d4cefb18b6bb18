"""Equations, inverses and determinants, of one square matrix or of each in a stack."""

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.support.arrays import Array


def transposed(a: Array) -> Array:
    """Each matrix of a stack, transposed."""
    return np.swapaxes(a, -1, -2)


@Op.define("linalg.solve(a, b)")
def solve(a: Array, b: Array) -> Array:
    """The `y` for which `a @ y` is `b`."""
    # CuPy does not broadcast over a stack of matrices by itself.
    if b.ndim == 1 and a.ndim > 2:
        return solve.forward(a, b[:, None])[..., 0]
    if b.ndim > 1 and a.shape[:-2] != b.shape[:-2]:
        stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        a, b = (np.broadcast_to(each, stack + each.shape[-2:]) for each in (a, b))
    return np.linalg.solve(a, b)


@solve.rule("a", "-linalg.solve(a.T, g) @ y.T")
def solve_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    back = solve_grad_b(g, y, a, b)
    return -back[..., None] * y[..., None, :] if b.ndim == 1 else -back @ transposed(y)


@solve.rule("b", "linalg.solve(a.T, g)")
def solve_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    a = transposed(a)
    return solve(a, g[..., None])[..., 0] if b.ndim == 1 else solve(a, g)


@Op.define("linalg.inv(a)")
def inv(a: Array) -> Array:
    return np.linalg.inv(a)


@inv.rule("a", "-y.mT @ g @ y.mT")
def inv_grad(g: Array, y: Array, a: Array) -> Array:
    return -transposed(y) @ g @ transposed(y)  # for one number, that is -g / a ** 2


@Op.define("linalg.det(a)")
def det(a: Array) -> Array:
    return np.linalg.det(a)


@det.rule("a", "expand_dims(g, (-2, -1)) * cofactors(a)")
def det_grad(g: Array, y: Array, a: Array) -> Array:
    return g[..., None, None] * cofactors(a)


def cofactors(a: Array) -> Array:
    """How much each element counts towards the determinant."""
    if (sign_of_det(a) != 0).all():
        return np.linalg.det(a)[..., None, None] * transposed(np.linalg.inv(a))
    # With no inverse, we go back to the definition: strike out the element's row and column.
    n = a.shape[-1]
    others = [[k for k in range(n) if k != i] for i in range(n)]
    signed = [
        np.stack([(-1) ** (i + j) * np.linalg.det(a[..., rows, :][..., others[j]]) for j in range(n)], -1)
        for i, rows in enumerate(others)
    ]
    return np.stack(signed, -2)


@Op.define("sign_of_det(a)")
def sign_of_det(a: Array) -> Array:
    """It is 0 only if there is no inverse, where the determinant itself may have merely underflowed."""
    return np.linalg.slogdet(a)[0]


@Op.define("log_abs_det(a)")
def log_abs_det(a: Array) -> Array:
    """`log(abs(det(a)))`, which is in range even where the determinant itself would overflow."""
    return np.linalg.slogdet(a)[1]


@log_abs_det.rule("a", "expand_dims(g, (-2, -1)) * linalg.inv(a).mT")
def log_abs_det_grad(g: Array, y: Array, a: Array) -> Array:
    return g[..., None, None] * transposed(inv(a))


@Op.define("linalg.cholesky(a)")
def cholesky(a: Array) -> Array:
    """The lower triangle `y` for which `y @ y.T` is `a`. NumPy reads only the lower triangle of `a`."""
    return np.linalg.cholesky(a)


@cholesky.rule("a", "through_cholesky(g, y)")
def cholesky_grad(g: Array, y: Array, a: Array) -> Array:
    return through_cholesky(g, y)


def through_cholesky(g: Array, y: Array) -> Array:
    # From a = y @ y.T, a small change da moves y by y @ lower_half(y⁻¹ @ da @ y⁻ᵀ). This is that, in reverse.
    y_inverse = np.linalg.inv(y)
    slopes = transposed(y_inverse) @ lower_half(transposed(y) @ g) @ y_inverse
    return lower_half(slopes + transposed(slopes))  # an element below the diagonal stands for its mirror too


def lower_half(a: Array) -> Array:
    """What lies below the diagonal, and half of what lies on it."""
    return (np.tril(a) + np.tril(a, -1)) / 2
