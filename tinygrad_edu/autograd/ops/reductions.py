"""Ops that boil many numbers down to few. Their rules spread the gradient back out."""

import math
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op, plain
from tinygrad_edu.support.arrays import Array, Axis


def _axes(x: Array, axis: Axis) -> tuple[int, ...]:
    if axis is None or not x.ndim:
        return tuple(range(x.ndim))
    return np.lib.array_utils.normalize_axis_tuple(axis, x.ndim)


def _count(x: Array, axis: Axis) -> int:
    """How many elements of `x` go into each element of the result."""
    return math.prod(x.shape[each] for each in _axes(x, axis))


def _aligned(reduced: Array, x: Array, axis: Axis) -> Array:
    """Put the reduced axes back, with size 1, so that `reduced` broadcasts against `x`."""
    axes = _axes(x, axis)
    return reduced.reshape([1 if each in axes else size for each, size in enumerate(x.shape)])


@Op.define("sum(x, axis=axis, keepdims=keepdims)")
def sum(x: Array, *, axis: Axis = None, keepdims: bool = False) -> Array:
    return x.sum(axis, keepdims=keepdims)


@sum.rule("x", "g * ones_like(x)")
def sum_grad(g: Array, y: Array, x: Array, *, axis: Axis, keepdims: bool) -> Array:
    return _aligned(g, x, axis) * np.ones_like(x)


@Op.define("mean(x, axis=axis, keepdims=keepdims)")
def mean(x: Array, *, axis: Axis = None, keepdims: bool = False) -> Array:
    return x.mean(axis, keepdims=keepdims)


@mean.rule("x", "g * ones_like(x) / (x.size / y.size)")
def mean_grad(g: Array, y: Array, x: Array, *, axis: Axis, keepdims: bool) -> Array:
    return _aligned(g / _count(x, axis), x, axis) * np.ones_like(x)


@Op.define("max(x, axis=axis, keepdims=keepdims)")
def max(x: Array, *, axis: Axis = None, keepdims: bool = False) -> Array:
    return x.max(axis, keepdims=keepdims)


@Op.define("min(x, axis=axis, keepdims=keepdims)")
def min(x: Array, *, axis: Axis = None, keepdims: bool = False) -> Array:
    return x.min(axis, keepdims=keepdims)


@max.rule("x", "g * (x == y) / sum(x == y, axis=axis, keepdims=True)")
@min.rule("x", "g * (x == y) / sum(x == y, axis=axis, keepdims=True)")
def extreme_grad(g: Array, y: Array, x: Array, *, axis: Axis, keepdims: bool) -> Array:
    winners = (x == _aligned(y, x, axis)).astype(x.dtype)
    return _aligned(g, x, axis) * (winners / winners.sum(axis, keepdims=True))  # ties share


@Op.define("prod(x, axis=axis, keepdims=keepdims)")
def prod(x: Array, *, axis: Axis = None, keepdims: bool = False) -> Array:
    return x.prod(axis, keepdims=keepdims)


@prod.rule("x", "g * product_of_the_others(x, axis)")
def prod_grad(g: Array, y: Array, x: Array, *, axis: Axis, keepdims: bool) -> Array:
    return _aligned(g, x, axis) * product_of_the_others(x, axis)


def product_of_the_others(x: Array, axis: Axis) -> Array:
    # prod(x) / x would fail at a zero, so multiply what stands before each element by what follows it.
    axes = _axes(x, axis)
    order = [*axes, *(each for each in range(x.ndim) if each not in axes)]
    moved = x.transpose(order)
    factors = moved.reshape(_count(x, axis), *moved.shape[len(axes) :])
    others = _products_before(factors) * _products_before(factors[::-1])[::-1]
    return others.reshape(moved.shape).transpose(np.argsort(order).tolist())


def _products_before(factors: Array) -> Array:
    """[a, b, c, d] gives [1, a, ab, abc], each pass doubling the length of the products."""
    products, reach = np.concatenate([np.ones_like(factors[:1]), factors[:-1]]), 1
    while reach < len(factors):
        products = np.concatenate([products[:reach], products[reach:] * products[:-reach]])
        reach *= 2
    return products


@Op.define("var(x, axis=axis, keepdims=keepdims, ddof=ddof)")
def var(x: Array, *, axis: Axis = None, keepdims: bool = False, ddof: float = 0) -> Array:
    return x.var(axis, keepdims=keepdims, ddof=ddof)


@var.rule("x", "g * 2 * (x - mean(x, axis=axis, keepdims=True)) / (x.size / y.size - ddof)")
def var_grad(g: Array, y: Array, x: Array, *, axis: Axis, keepdims: bool, ddof: float) -> Array:
    x = x - x.mean(axis, keepdims=True)
    centred = x - x.mean(axis, keepdims=True)  # twice, so that equal values give exactly zero
    return _aligned(g, x, axis) * 2 * centred / (_count(x, axis) - ddof)


@Op.define("std(x, axis=axis, keepdims=keepdims, ddof=ddof)")
def std(x: Array, *, axis: Axis = None, keepdims: bool = False, ddof: float = 0) -> Array:
    return x.std(axis, keepdims=keepdims, ddof=ddof)


@std.rule("x", "g * (x - mean(x, axis=axis, keepdims=True)) / (y + (y == 0)) / (x.size / y.size - ddof)")
def std_grad(g: Array, y: Array, x: Array, **options: Any) -> Array:
    return var_grad(g / (2 * y + (y == 0)), y, x, **options)


@Op.define("norm(x, axis=axis, keepdims=keepdims, order=order)")
def norm(x: Array, *, axis: Axis = None, keepdims: bool = False, order: float = 2) -> Array:
    return (np.abs(x) ** order).sum(axis, keepdims=keepdims) ** (1 / order)


@norm.rule("x", "g * sign(x) * (abs(x) / (y + (y == 0))) ** (order - 1)")
def norm_grad(g: Array, y: Array, x: Array, *, axis: Axis, keepdims: bool, order: float) -> Array:
    unit = x / _aligned(y + (y == 0), x, axis)  # a zero vector gets a zero gradient
    slope = unit if order == 2 else np.sign(plain(x)) * np.abs(unit) ** (order - 1)
    return _aligned(g, x, axis) * slope


@Op.define("logsumexp(x, axis=axis, keepdims=keepdims)")
def logsumexp(x: Array, *, axis: Axis = None, keepdims: bool = False) -> Array:
    peak = x.max(axis, keepdims=True)
    peak = np.where(np.isfinite(peak), peak, 0)  # infinity minus itself would be NaN
    with np.errstate(divide="ignore"):
        y = peak + np.log(np.exp(x - peak).sum(axis, keepdims=True))
    return y if keepdims else y.squeeze(axis)


@logsumexp.rule("x", "g * exp(x - y)")
def logsumexp_grad(g: Array, y: Array, x: Array, *, axis: Axis, keepdims: bool) -> Array:
    return _aligned(g, x, axis) * np.exp(x - _aligned(y, x, axis))


@Op.define("cumsum(x, axis)")
def cumsum(x: Array, *, axis: int) -> Array:
    return x.cumsum(axis)


@cumsum.rule("x", "flip(cumsum(flip(g, axis), axis), axis)")
def cumsum_grad(g: Array, y: Array, x: Array, *, axis: int) -> Array:
    return np.flip(np.cumsum(np.flip(g, axis), axis), axis)
