"""Reading a pair of truths and predictions, so that no metric is ever fooled by their form."""

from typing import Any

import numpy as np

from tinygrad_edu.support import spellings
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.tables import as_array, as_numbers, check_same_length, is_missing, text_array

FEW_CLASSES = 20
GAPS = ("", "nan", "NaN", "None", "<NA>", "?")  # what a missing label has often been turned into


def is_text(array: Array) -> bool:
    """Whether it holds text, and nothing else but gaps."""
    if array.dtype.kind != "O":
        return bool(array.dtype.kind == "U")
    others = [cell for cell in array.flat if not isinstance(cell, str)]
    return len(others) < array.size and all(map(is_missing, others))


def as_labels(data: Any, name: str) -> Array:
    """Class labels, whole numbers or text: `(m,)`, or `(m, k)` for several labels at once."""
    array = as_array(data, name)
    if array.dtype.kind == "O" and array.ndim and array.size:
        cells = array.ravel().tolist()
        is_text = {issubclass(kind, str) for kind in set(map(type, cells))}
        if False in is_text and (gaps := [i for i, cell in enumerate(cells) if is_missing(cell)]):
            raise ValueError(
                f"{name} has a missing label in row {gaps[0]}. Drop or label that row. In a table from a "
                "file, it may be no example at all, but a blank line, a title or a total."
            )
        if is_text == {True} or (True in is_text and isinstance(data, list | tuple)):
            array = text_array(array, name)
    if array.dtype.kind not in "US" or not array.size or not array.ndim:
        array = as_numbers(array, name)
    if array.dtype.kind == "f" and (fractional := array != np.floor(array)).any():
        raise ValueError(
            f"{name} must hold class labels, but it holds {array[fractional][0]:g}. Turn "
            "probabilities or logits into labels with `p >= 0.5` or `p.argmax(axis=1)`; for "
            "quantities, use regression."
        )
    array = array.astype(np.int64) if array.dtype.kind == "f" else array
    return without_column_axis(array)


def classes_in(labels: Array) -> Array:
    """The different labels of a training set, in order. It warns if they do not look like classes."""
    classes = np.unique(labels)
    names = classes.tolist() if classes.dtype.kind == "U" else []
    if len(classes) > max(FEW_CLASSES, len(labels) / 2):
        warn(
            f"y has {len(classes):,} different labels in {len(labels):,} rows, and a classifier takes each "
            "for a class that has nothing to do with the others. If y is a quantity, such as a price, "
            'predict it with a regressor, or with a network that has one output and the loss "mse".'
        )
    elif gaps := [name for name in names if name.strip() in GAPS]:
        warn(
            f"y holds the label {gaps[0]!r}, in row {np.argwhere(labels == gaps[0])[0, 0]}, which becomes a "
            "class of its own. If it stands for a missing label, drop those rows or label them."
        )
    elif pair := spellings.two_spellings(names):
        warn(
            f"y holds both {pair[0]!a:.40} and {pair[1]!a:.40}, which count as two classes. If they mean the "
            "same, spell them alike, as .str.strip(), .str.lower() or .replace() can."
        )
    return classes


def positions_of_labels(labels: Array, classes: Array) -> Array:
    """Each label's position among a model's sorted classes."""
    if unknown := sorted(set(np.unique(labels).tolist()) - set(classes.tolist())):
        pair = spellings.near_miss(list(map(str, unknown)), list(map(str, classes.tolist())))
        raise ValueError(
            f"The labels {unknown!r:.200} do not occur in the training set, which had "
            f"{classes.tolist()!r:.200}. "
            + (f"If {pair[0]!a} means {pair[1]!a}, spell them alike. Otherwise, split" if pair else "Split")
            + " with stratify=True, and train a new model on all the classes."
        )
    return np.searchsorted(classes, labels)


def without_column_axis(array: Array) -> Array:
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def is_one_hot(y: Array) -> bool:
    """Whether each row shares out a total of 1 among several classes, as [0, 1, 0] does."""
    return y.ndim > 1 and y.shape[-1] > 1 and y.dtype.kind in "biuf" and np.allclose(y.sum(-1), 1, atol=1e-3)


def check_paired(y: Array, yhat: Array, name: str = "yhat") -> None:
    check_same_length(y, yhat, ("y", name))
    if y.shape != yhat.shape:
        raise ValueError(
            f"y has shape {y.shape}, but {name} has shape {yhat.shape}. They must match: turn "
            "one-hot rows or scores into labels with .argmax(axis=1)."
        )


def label_pair(y: Any, yhat: Any) -> tuple[Array, Array]:
    y, yhat = as_labels(y, "y"), as_labels(yhat, "yhat")
    check_paired(y, yhat)
    if (y.dtype.kind in "US") != (yhat.dtype.kind in "US"):
        raise ValueError(
            f"y has labels like {y.flat[0].item()!r}, but yhat like {yhat.flat[0].item()!r}, so none "
            "could match. Use text in both or numbers in both."
        )
    if y.dtype.kind == yhat.dtype.kind == "U":
        _check_spelt_alike(set(y.ravel().tolist()), set(yhat.ravel().tolist()))
    if y.ndim > 2 or (y.ndim == 2 and not np.isin([y, yhat], (0, 1)).all()):
        raise ValueError(f"Labels of shape {y.shape} must be a column of 0 and 1 for each label.")
    return y, yhat


def _check_spelt_alike(actual: set[str], predicted: set[str]) -> None:
    if pair := spellings.near_miss(sorted(actual - predicted), sorted(predicted), typos=False):
        warn(
            f"y holds {pair[0]!a:.40}, but the predictions have {pair[1]!a:.40}, so every such example "
            "counts as wrong. If they mean the same, spell the labels as they were spelt in training, as "
            '.str.strip(" .") or .str.lower() may do.'
        )


def number_pair(y: Any, yhat: Any) -> tuple[Array, Array]:
    """Both as float64, in which unsigned integers cannot wrap round."""
    y, yhat = without_column_axis(as_numbers(y, "y")), without_column_axis(as_numbers(yhat, "yhat"))
    check_paired(y, yhat)
    return y.astype(np.float64, copy=False), yhat.astype(np.float64, copy=False)


def encode(y: Array, yhat: Array) -> tuple[Array, Array, Array]:
    """The classes that occur, in order, and both sets of labels as positions among them."""
    classes = np.union1d(np.unique(y), np.unique(yhat))
    return classes, np.searchsorted(classes, y), np.searchsorted(classes, yhat)


def positive_label(classes: Array, pos_label: Any) -> Any:
    """Which of two classes is the "yes": 1 or True, unless the caller says otherwise."""
    known = classes.tolist()
    if len(known) > 2:
        raise ValueError(
            f"There are {len(known)} classes, but this needs a yes and a no. For precision, recall "
            'and F1, pass average="macro" or average=None; otherwise compare, as in `y == label`.'
        )
    if pos_label in known or (len(known) == 1 and isinstance(pos_label, str) == isinstance(known[0], str)):
        return pos_label
    raise ValueError(f"The labels are {known}. Say which one is positive, with pos_label=.")
