"""The examples that a model is given, and how they are weighted, set aside and dealt out in batches."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.evaluation.labels import is_one_hot
from tinygrad_edu.nn.loss import Loss
from tinygrad_edu.nn.several_inputs import holds_tensors
from tinygrad_edu.nn.symbols import has_a_symbol
from tinygrad_edu.support import nested, several, tables
from tinygrad_edu.support.arrays import Array, is_array
from tinygrad_edu.support.devices import to_device
from tinygrad_edu.support.errors import number, warn
from tinygrad_edu.support.rows import take_rows
from tinygrad_edu.support.several import Inputs, NamedInputs, Several
from tinygrad_edu.support.tables import as_array
from tinygrad_edu.support.weights import class_weights

FEW_ROWS = 4
PREDICTION_VALUES = 2**14  # input values in a batch, when nobody chooses a batch size


class Batch(NamedTuple):
    """Some examples: a whole set, or one batch of it. Each part is an array, or `Several` arrays."""

    X: Array
    y: Array
    weights: Array = None

    def rows(self, chosen: slice | Array) -> "Batch":
        return Batch(*(None if part is None else part[chosen] for part in self))

    def at_most(self, rows: int) -> "Batch":
        """Every so many examples, in case they are sorted."""
        return self.rows(slice(None, None, math.ceil(len(self.y) / rows)))

    def batch(self, rows: Array, dtypes: Sequence[DTypeLike], device: str) -> "Batch":
        """The examples with these row numbers, with each input in its dtype, and on the model's device."""
        batch = self.rows(rows)
        inputs = [
            X.astype(dtype, copy=False) for X, dtype in zip(several.arrays_in(batch.X), dtypes, strict=True)
        ]
        batch = batch._replace(X=several.with_arrays(batch.X, inputs))
        if device == "cpu":
            return batch
        return Batch(
            *(None if part is None else several.each(lambda a: to_device(a, device), part) for part in batch)
        )

    def as_data(self) -> Any:
        """What `train_step` is given. As in Keras, that is `X` alone where there are no targets."""
        X, y, weights = map(several.unwrapped, self)
        return X if y is None else (X, y) if weights is None else (X, y, weights)


def dtypes_for(model: Any, X: Array) -> list[np.dtype[Any]]:
    return [model._dtype_for(each) for each in several.arrays_in(X)]


def read_several(group: Any, what: str) -> Several:
    """Each part of a list or dict as a checked array."""
    names = [f"{what}[{key!r}]" for key, _ in nested.items(group)]
    arrays = list(map(tables.as_numbers, several.values_of(group), names))
    for name, array in zip(names, arrays, strict=True):
        tables.check_same_length(arrays[0], array, (names[0], name))
    read: Several = several.with_arrays(Several(group), arrays)
    return read


def few_rows_of(group: Any) -> Any:
    """Enough to try a model on, if these are several long inputs; otherwise the list or dict as it is."""
    lengths = set(map(len, several.values_of(group))) if several.could_be_several(group) else set()
    if len(lengths) != 1 or min(lengths) <= FEW_ROWS or isinstance(group, Inputs | NamedInputs):
        return group
    few = several.marked(group, lambda part: take_rows(part, np.arange(FEW_ROWS)))
    return dict(few) if isinstance(few, dict) else list(few)


def class_labels(targets: Array, loss: Loss) -> Array | None:
    """Each example's class number, if the task gives each example exactly one class."""
    has_rows = targets.ndim == 2 and targets.dtype.kind == "f"
    if has_rows and (loss.task == "categorical" or (loss.task == "binary" and is_one_hot(targets))):
        return targets.argmax(1)
    if loss.task != "regression" and targets.size == len(targets):
        labels = targets.ravel()
        return labels.astype(np.intp) if (labels == np.floor(labels)).all() else None
    return None


def weights_by_class(model: Any, class_weight: Any, targets: Array, outputs: int) -> Array:
    """A weight for each example. A class is known by its name or by its number."""
    labels = class_labels(targets, model.loss)
    if labels is None:
        raise ValueError("class_weight needs one class for each example. Use sample_weight instead.")
    return class_weights(class_weight, labels, model._class_names or range(max(outputs, 2)))


def first_held_out(m: int, share: float) -> int:
    """The row at which `validation_split` begins."""
    cut = math.floor(m * (1 - number("validation_split", share, below=1)))
    if cut in (0, m):
        raise ValueError(f"validation_split={share} of {m} rows leaves one side empty. Add rows.")
    return cut


def hold_out(examples: Batch, share: float, labels: Array, names: Any) -> tuple[Batch, Batch]:
    """Set the last rows aside for validation, without shuffling, as Keras does."""
    m = len(examples.X)
    cut = first_held_out(m, share)
    if labels is not None and (unseen := np.setdiff1d(labels[cut:], labels[:cut]).tolist()):
        unseen = [names[label] if label < len(names or ()) else label for label in unseen]
        warn(
            f"validation_split takes the last rows, and they hold every example of class {unseen}, "
            "which will never be trained on. Shuffle X and y together first."
        )
    return examples.rows(slice(cut)), examples.rows(slice(cut, m))


def outputs_in_batches(model: Any, X: Array, size: int | None) -> Iterator[tuple[slice, Any]]:
    """The model's outputs, a few rows at a time, so that memory does not grow with the data."""
    size = size or _rows_at_once(model, X)
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        try:
            outputs = model(model._as_tensor(X[rows]), training=False)
        except (ValueError, IndexError):
            check_batch_axis(model, X)
            raise
        yield rows, outputs


def _rows_at_once(model: Any, X: Array) -> int:
    """A row of features stays narrow in a network, where an image or a row of ids grows wide."""
    rows = max(PREDICTION_VALUES * len(X) // X.size, 1)
    if rows < len(X) and all(each.ndim <= 2 for each in several.arrays_in(X)) and not model._keeps_integers():
        rows *= 4
    return int(min(rows, 2048))


def check_batch_axis(model: Any, x: Any) -> None:
    """The model has failed on `x`. If that looks like one example by itself, this is the likeliest cause."""
    if (
        not several.is_one_shape(model.input_shape)
        or isinstance(x, Several | Inputs)
        or has_a_symbol(x)
        or holds_tensors(x)
    ):
        return
    example = model.input_shape[1:]
    shape = tuple((x if is_array(x) else as_array(x, "X")).shape)
    fits = len(example) == len(shape) and all(
        n in (None, given) for n, given in zip(example, shape, strict=True)
    )
    if example and fits:
        raise ValueError(
            f"{model} takes a batch of examples, shape (m, {', '.join(map(str, example))}), but got shape "
            f"{shape}, which looks like one example with no batch axis. Even one example must be in a batch: "
            "write X[:1] in place of X[0], or x[None], or [x]."
        ) from None
