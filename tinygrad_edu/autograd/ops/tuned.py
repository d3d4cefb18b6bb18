"""Quicker ways to write some plain NumPy. Each docstring is the plain form, which a test holds it to.

A BLAS library first rearranges a large product's factors, which for a tall, thin one takes a third of
the time. On processors with AVX-512, OpenBLAS skips that for small products, so we hand it a stack of those.
"""

import functools
import math
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.parallel import blas

SMALL_PRODUCT = 1_000_000  # multiplications
FEWEST_ROWS = 16  # in a block that is worth the trouble
WITH_AVX_512 = {"SkylakeX", "Cooperlake", "SapphireRapids"}  # OpenBLAS's names, which cover AMD's too


def product(A: Array, B: Array) -> Array:
    """`A @ B`, where `A` is a matrix and `B` a matrix or a stack of them."""
    rows = _block(len(A), SMALL_PRODUCT // max(B.shape[-2] * B.shape[-1], 1))
    if rows == len(A) or not _gain_by_blocks(A, B):
        return A @ B
    blocks = A.reshape(-1, rows, A.shape[1]) @ np.ascontiguousarray(B)[..., None, :, :]
    return blocks.reshape(*B.shape[:-2], len(A), B.shape[-1])


def transposed_product(A: Array, B: Array) -> Array:
    """`A.T @ B`"""
    columns = _block(A.shape[1], 32)
    rows = _block(len(A), SMALL_PRODUCT // max(columns * B.shape[1], 1))
    if rows == len(A) or rows < 8 * FEWEST_ROWS or not _gain_by_blocks(A, B):
        return A.T @ B
    blocks = A.reshape(-1, rows, A.shape[1] // columns, columns).transpose(2, 0, 3, 1)
    return (blocks @ B.reshape(-1, rows, B.shape[1])).sum(1).reshape(A.shape[1], B.shape[1])


def column_sums(A: Array) -> Array:
    """`A.sum(0)`"""
    return _ones(len(A), A.dtype).dot(A) if type(A) is np.ndarray else A.sum(0)


def row_maxima(A: Array) -> Array:
    """`A.max(-1, keepdims=True)`"""
    if type(A) is np.ndarray and A.ndim == 2 and A.shape[1] <= 16:  # NumPy is slow to reduce many short rows
        return np.maximum.reduce(A.T.copy())[:, None]
    return A.max(-1, keepdims=True)


def at_least_zero(A: Array) -> Array:
    """`np.maximum(A, 0)`"""
    return A.clip(0, np.inf) if A.size > 4096 else np.maximum(A, 0)  # clip starts slower and runs faster


def one_hot(labels: Array, like: Array) -> Array:
    """`labels[..., None] == np.arange(like.shape[-1])`"""
    if type(like) is np.ndarray and like.shape[-1] <= 100:
        return _identity(like.shape[-1], like.dtype).take(labels, 0)
    return labels[..., None] == np.arange(like.shape[-1], like=like)


def pick(A: Array, labels: Array) -> Array:
    """`np.take_along_axis(A, labels[..., None], -1)[..., 0]`"""
    return A.take(beside(A, _row_starts(A.shape)) + labels)


def _gain_by_blocks(A: Array, B: Array) -> bool:
    """Tensors being recorded, and arrays on a GPU, are best left whole."""
    return type(A) is type(B) is np.ndarray and _has_avx_512()


@functools.cache
def _has_avx_512() -> bool:
    return any(library.get("architecture") in WITH_AVX_512 for library in blas().info())


@functools.lru_cache(maxsize=256)
def _block(n: int, most: int) -> int:
    """The size of the largest equal blocks that `n` can be cut into; `n` itself for no cutting."""
    sizes = range(min(most, 4096), FEWEST_ROWS - 1, -1) if n > most else ()
    return next((size for size in sizes if n % size == 0), n)


@functools.lru_cache(maxsize=16)
def _row_starts(shape: Shape) -> Array:
    return np.arange(0, math.prod(shape), shape[-1]).reshape(shape[:-1])


@functools.lru_cache(maxsize=16)
def _ones(n: int, dtype: Any) -> Array:
    return np.ones(n, dtype)


@functools.lru_cache(maxsize=16)
def _identity(n: int, dtype: Any) -> Array:
    return np.eye(n, dtype=dtype)
