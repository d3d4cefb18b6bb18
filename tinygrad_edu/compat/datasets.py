"""`tf.data.Dataset`: a recipe for a stream of examples, which is followed afresh in each loop over it."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from tinygrad_edu.compat.modules import not_covered
from tinygrad_edu.compat.tensors import constant
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.random import generator

AUTOTUNE = -1


def each_array(function: Callable[..., Any], *elements: Any) -> Any:
    """An element is an array, or a tuple or dict of them. As in TensorFlow, a list is one array."""
    if isinstance(first := elements[0], tuple):
        return tuple(each_array(function, *parts) for parts in zip(*elements, strict=True))
    if isinstance(first, dict):
        return {name: each_array(function, *(element[name] for element in elements)) for name in first}
    return function(*elements)


def arrays_of(element: Any) -> list[Array]:
    found: list[Array] = []
    each_array(found.append, element)
    return found


def _as_array(value: Any) -> Array:
    is_typed = hasattr(value, "dtype") or hasattr(value, "dtypes")
    return tables.as_array(value, "The data") if is_typed else np.asarray(constant(value).numpy())


class Dataset:
    """Inside, the elements are NumPy's arrays. They become tensors where the user's code gets them."""

    def __init__(self, elements: Callable[[], Iterable[Any]], length: int, is_batched: bool = False) -> None:
        self._elements, self._length, self._is_batched = elements, length, is_batched

    @staticmethod
    def from_tensor_slices(tensors: Any) -> "Dataset":
        """One element for each row."""
        arrays = each_array(_as_array, tensors)
        lengths = [len(array) if array.ndim else 0 for array in arrays_of(arrays)]
        if len(set(lengths)) != 1 or not lengths[0]:
            raise ValueError(
                f"from_tensor_slices cuts each array into rows, so all need the same number, but they have "
                f"{lengths}. Give the examples and their targets as a tuple: from_tensor_slices((X, y))."
            )
        return Dataset(lambda: _rows(arrays), lengths[0])

    @staticmethod
    def range(*limits: int) -> "Dataset":
        return Dataset.from_tensor_slices(np.arange(*limits))

    def shuffle(
        self, buffer_size: int, seed: int | None = None, reshuffle_each_iteration: bool = True
    ) -> "Dataset":
        """Each element is drawn at random from the next `buffer_size`. Only a buffer of all is a full mix."""
        size, first_seed = min(whole_number("buffer_size", int(buffer_size)), len(self)), _draw_seed(seed)
        rounds = itertools.count() if reshuffle_each_iteration else itertools.repeat(0)

        def shuffled() -> Iterator[Any]:
            rng, coming = np.random.default_rng([first_seed, next(rounds)]), iter(self._elements())
            buffer = list(itertools.islice(coming, size))
            for place, element in zip(
                rng.integers(size or 1, size=len(self) - size).tolist(), coming, strict=True
            ):
                yield buffer[place]
                buffer[place] = element
            yield from (buffer[place] for place in rng.permutation(size).tolist())

        return Dataset(shuffled, len(self), self._is_batched)

    def batch(
        self, batch_size: int, drop_remainder: bool = False, num_parallel_calls: Any = None
    ) -> "Dataset":
        size = whole_number("batch_size", batch_size)
        count = len(self) // size if drop_remainder else math.ceil(len(self) / size)

        def batches() -> Iterator[Any]:
            coming = iter(self._elements())
            for _ in range(count):
                yield each_array(lambda *rows: np.array(rows), *itertools.islice(coming, size))

        return Dataset(batches, count, is_batched=True)

    def map(self, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> "Dataset":
        def mapped() -> Iterator[Any]:
            for element in self:
                result = map_func(*element) if isinstance(element, tuple) else map_func(element)
                yield each_array(_as_array, tuple(result) if isinstance(result, list) else result)

        return Dataset(mapped, len(self), self._is_batched)

    def take(self, count: int) -> "Dataset":
        return self._stretch(0, len(self) if count < 0 else min(count, len(self)))

    def skip(self, count: int) -> "Dataset":
        return self._stretch(len(self) if count < 0 else min(count, len(self)), len(self))

    def _stretch(self, start: int, stop: int) -> "Dataset":
        return Dataset(
            lambda: itertools.islice(self._elements(), start, stop), stop - start, self._is_batched
        )

    def cache(self) -> "Dataset":
        """What comes before is done once, so put any shuffling after it."""
        return Dataset(functools.cache(lambda: list(self._elements())), len(self), self._is_batched)

    def prefetch(self, buffer_size: int) -> "Dataset":
        """In TensorFlow this prepares elements in the background, and changes none."""
        return self

    def as_numpy_iterator(self) -> Iterator[Any]:
        return (each_array(lambda array: np.array(array)[()], element) for element in self._elements())

    def __iter__(self) -> Iterator[Any]:
        return (each_array(constant, element) for element in self._elements())

    def __len__(self) -> int:
        return self._length

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(not_covered(f"Dataset.{name}"))

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} {'batches' if self._is_batched else 'elements'}>"


def _draw_seed(seed: int | None) -> int:
    return int(generator().integers(2**63)) if seed is None else seed


def _rows(arrays: Any) -> Any:
    if isinstance(arrays, tuple):
        return zip(*map(_rows, arrays), strict=True)
    if isinstance(arrays, dict):
        return (dict(zip(arrays, row, strict=True)) for row in _rows(tuple(arrays.values())))
    return iter(arrays)
