"""Moving arrays between main memory and a GPU.

CuPy's arrays answer NumPy's functions, so ops need no change.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.packages import import_extra


def is_on_gpu(value: object) -> bool:
    return type(value) is not np.ndarray and hasattr(type(value), "__cuda_array_interface__")


def on_host(value: Any) -> Any:
    """The value as NumPy can read it: an array on a GPU is copied back, and anything else is left alone."""
    return value.get() if is_on_gpu(value) else value


def beside(reference: Any, array: Any) -> Any:
    """A NumPy array, moved to the GPU if that is where the reference is."""
    return to_device(array, "cuda") if is_on_gpu(reference) and isinstance(array, np.ndarray) else array


def to_device(array: Any, device: str) -> Any:
    return on_host(array) if device == "cpu" else import_extra("cupy", "gpu").asarray(array)


def library_of(array: Any) -> Any:
    """NumPy or CuPy, for the few functions that NumPy does not hand over to CuPy by itself."""
    return import_extra("cupy", "gpu") if is_on_gpu(array) else np


def in_range(array: Any, index: tuple[Any, ...]) -> tuple[Any, ...]:
    """The index, once NumPy has passed it. CuPy would take [5] among three elements to mean [2]."""
    if is_on_gpu(array) and any(
        is_on_gpu(part) or isinstance(part, list | tuple | range | np.ndarray) for part in index
    ):
        np.broadcast_to(False, array.shape)[tuple(map(on_host, index))]
    return index


@contextmanager
def read_only(array: Any) -> Iterator[Any]:
    """Lend an array that must not be changed. CuPy has no read-only views, so it gets a copy to check."""
    if not is_on_gpu(array):
        yield np.broadcast_to(array, array.shape)
        return
    yield (copy := array.copy())
    if ((copy != array) & ~(np.isnan(copy) & np.isnan(array))).any():
        raise ValueError("To NumPy's functions, a tensor is read-only. Write t[...] = values instead.")


def checked_device(name: str) -> str:
    """`"cpu"`, or `"cuda"` if there is a GPU to use."""
    device = look_up("device", name, {"cpu": "cpu", "cuda": "cuda"})
    if device == "cuda":
        cupy = import_extra("cupy", "gpu")
        try:
            _try_out(cupy)
        except (RuntimeError, ImportError, OSError) as error:
            raise RuntimeError(
                f"CuPy is installed, but cannot compute on a GPU: {error}. Check that nvidia-smi shows one. "
                "If a library such as cuBLAS is missing, run this in the project's folder: pip install "
                '".[gpu]"'
            ) from None
    return device


def _try_out(cupy: Any) -> None:
    """CuPy loads its compiler only for the first sum, and cuBLAS only for the first matrix product."""
    ones = cupy.zeros((2, 2)) + 1
    (ones @ ones).get()
