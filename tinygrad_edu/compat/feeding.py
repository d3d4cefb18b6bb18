"""A `Dataset` in `fit`, which takes arrays: each epoch's batches are laid end to end in the same ones."""

from typing import Any

import numpy as np

from tinygrad_edu.compat.datasets import Dataset, arrays_of, each_array
from tinygrad_edu.support.several import arrays_in
from tinygrad_edu.training import Callback, preparation, reading
from tinygrad_edu.training.callbacks import Logs
from tinygrad_edu.training.examples import Batch, weights_by_class


def joined(dataset: Dataset) -> tuple[Any, list[int]]:
    """One pass over it, as `(x, y, sample_weight)` or as much of that as it has; and each batch's size."""
    batches = list(dataset._elements())
    if not batches:
        raise ValueError("The dataset is empty. Check the numbers given to take, skip and batch.")
    if not dataset._is_batched and any(array.ndim == 0 for array in arrays_of(batches[0])):
        raise ValueError(
            "The dataset gives single examples, but a model takes batches. Add .batch(32) to it."
        )
    try:
        whole = each_array(lambda *parts: np.concatenate(parts), *batches)
    except ValueError as error:
        raise ValueError(
            f"The dataset's examples must all have one shape. Pad them to it. ({error})"
        ) from None
    return whole if isinstance(whole, tuple) else (whole,), [len(arrays_of(batch)[0]) for batch in batches]


class Feeder(Callback):
    """Before each later epoch it runs the dataset again, so its shuffling and its `map` are done anew."""

    def __init__(self, model: Any, dataset: Dataset, class_weight: Any) -> None:
        self.model, self.dataset, self.class_weight = model, dataset, class_weight
        self.examples = self._read()

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        for old, new in zip(self.examples, self._read(), strict=True) if epoch else ():
            for array, rows in zip(arrays_in(old), arrays_in(new), strict=True) if old is not None else ():
                array[...] = rows

    def _read(self) -> Batch:
        """As `fit` would, with any names turned into numbers. Then it has no need of copies of its own."""
        x, y, weights = (*self._next_epoch(), None, None)[:3]
        with preparation.learning_the_table(self.model, x, y):
            examples = reading.read(self.model, x, y, weights)
        if self.class_weight is None:
            return examples
        self.model._check_has_one_output("class_weight")
        _, targets, probe = preparation.checked(self.model, x, y)
        by_class = weights_by_class(self.model, self.class_weight, targets, probe.shape[-1])
        return examples._replace(weights=by_class * (1 if weights is None else examples.weights))

    def _next_epoch(self) -> Any:
        data, sizes = joined(self.dataset)
        self.batch_size = max(sizes)
        if sorted(sizes)[1:2] not in ([], [self.batch_size]):
            raise ValueError("For fit, only one of the dataset's batches may be smaller than the others.")
        if (smaller := int(np.argmin(sizes))) < len(sizes) - 1 and sizes[smaller] < self.batch_size:
            # The batches themselves were shuffled. fit cuts the rows evenly, so the odd one has to go last.
            start, rows = smaller * self.batch_size, np.arange(sum(sizes))
            order = np.r_[rows[:start], np.roll(rows[start:], -sizes[smaller])]
            data = each_array(lambda array: array[order], data)
        return data
