"""The examples that a model is given, and how they are weighted, set aside and dealt out in batches."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.evaluation.labels import is_one_hot
from tinygrad_edu.nn.loss import Loss
from tinygrad_edu.support.arrays import Array, is_array
from tinygrad_edu.support.devices import to_device
from tinygrad_edu.support.errors import number, warn
from tinygrad_edu.support.tables import as_array
from tinygrad_edu.support.weights import class_weights

PREDICTION_VALUES = 2**14  # input values in a batch, when nobody chooses a batch size


class Batch(NamedTuple):
    """Some examples: a whole set, or one batch of it."""

    X: Array
    y: Array
    weights: Array = None

    def rows(self, chosen: slice | Array) -> "Batch":
        return Batch(*(None if part is None else part[chosen] for part in self))

    def at_most(self, rows: int) -> "Batch":
        """Every so many examples, in case they are sorted."""
        return self.rows(slice(None, None, math.ceil(len(self.y) / rows)))

    def batch(self, rows: Array, dtype: DTypeLike, device: str) -> "Batch":
        """The examples with these row numbers, in the model's dtype and on its device."""
        batch = Batch(*(None if part is None else to_device(part[rows], device) for part in self))
        return Batch(batch.X.astype(dtype, copy=False), batch.y, batch.weights)

    def as_data(self) -> Any:
        """What `train_step` is given. As in Keras, that is `X` alone where there are no targets."""
        return self.X if self.y is None else (self.X, self.y) if self.weights is None else tuple(self)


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


def outputs_in_batches(model: Any, X: Array, size: int | None) -> Iterator[tuple[slice, Tensor]]:
    """The model's outputs, a few rows at a time, so that memory does not grow with the data."""
    size = size or min(max(PREDICTION_VALUES // X[0].size, 1) * (4 if X.ndim == 2 else 1), 2048)
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        try:
            outputs = model(model._as_tensor(X[rows]), training=False)
        except (ValueError, IndexError):
            check_batch_axis(model, X)
            raise
        yield rows, outputs


def check_batch_axis(model: Any, x: Any) -> None:
    """The model has failed on `x`. If that looks like one example by itself, this is the likeliest cause."""
    example = (model.input_shape or ())[1:]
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
