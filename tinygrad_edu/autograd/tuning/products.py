"""Products of tall, thin matrices. Each docstring is the plain form, which a test holds it to.

A BLAS library first rearranges a large product's factors, which for a tall, thin one takes a third of
the time. On processors with AVX-512, OpenBLAS skips that for small products, so we hand it a stack of those.
"""

import functools

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.parallel import blas

SMALL_PRODUCT = 1_000_000  # multiplications
FEWEST_ROWS = 16  # in a block that is worth the trouble
WITH_AVX_512 = {"SkylakeX", "Cooperlake", "SapphireRapids"}  # OpenBLAS's names, which cover AMD's too


def product(A: Array, B: Array) -> Array:
    """`A @ B`, where `A` is a matrix and `B` a matrix or a stack of them."""
    rows = _block(len(A), SMALL_PRODUCT // max(B.shape[-2] * B.shape[-1], 1))
    if rows == len(A) or not _has_avx_512():
        return A @ B
    blocks = A.reshape(-1, rows, A.shape[1]) @ np.ascontiguousarray(B)[..., None, :, :]
    return blocks.reshape(*B.shape[:-2], len(A), B.shape[-1])


def transposed_product(A: Array, B: Array) -> Array:
    """`A.T @ B`"""
    columns = _block(A.shape[1], 32)
    rows = _block(len(A), SMALL_PRODUCT // max(columns * B.shape[1], 1))
    if rows == len(A) or rows < 8 * FEWEST_ROWS or not _has_avx_512():
        return A.T @ B
    blocks = A.reshape(-1, rows, A.shape[1] // columns, columns).transpose(2, 0, 3, 1)
    return (blocks @ B.reshape(-1, rows, B.shape[1])).sum(1).reshape(A.shape[1], B.shape[1])


@functools.cache
def _has_avx_512() -> bool:
    return any(library.get("architecture") in WITH_AVX_512 for library in blas().info())


@functools.lru_cache(maxsize=256)
def _block(n: int, most: int) -> int:
    """The size of the largest equal blocks that `n` can be cut into; `n` itself for no cutting."""
    sizes = range(min(most, 4096), FEWEST_ROWS - 1, -1) if n > most else ()
    return next((size for size in sizes if n % size == 0), n)
