"""The embedding: how words, users and other things with no size or order get into a network."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.ops.indexing import embed
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import initializers, regularizers
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.support.arrays import EXACT_IN_FLOAT32, Array, check_values
from tinygrad_edu.support.errors import whole_number


class Embedding(Layer):
    """A table with a row of `output_dim` learnt numbers for each of `input_dim` things, such as words.

    Number the things from 0 to `input_dim - 1`, and give the layer those numbers, which are called ids. It
    replaces each with its row, so `(m, steps)` becomes `(m, steps, output_dim)`. That equals a dense layer
    on one-hot rows, without all the zeros. In training, things that behave alike get rows that are alike.

    The table is kept as `layer.embeddings`.

    >>> layer = nn.Embedding(3, 2)
    >>> layer.build((None,))
    >>> layer.set_weights([[[0, 1], [10, 11], [20, 21]]])
    >>> layer([2, 0, 2]).numpy().tolist()
    [[20.0, 21.0], [0.0, 1.0], [20.0, 21.0]]
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: initializers.Initializer | str = "uniform",
        embeddings_regularizer: Function | str | None = None,
        **layer_options: Any,
    ) -> None:
        if layer_options.pop("mask_zero", False):
            raise TypeError(
                "There is no mask_zero here: padding is a word like any other. For a recurrent layer, put it "
                "before each sequence, so that the real words come last. For attention, give attention_mask."
            )
        super().__init__(**layer_options)
        self.input_dim = whole_number("input_dim", input_dim)
        self.output_dim = whole_number("output_dim", output_dim)
        self.embeddings_initializer = initializers.get(embeddings_initializer)
        self.embeddings_regularizer = regularizers.get(embeddings_regularizer)

    def build(self, input_shape: Sequence[Any]) -> None:
        self.embeddings = self.add_weight((self.input_dim, self.output_dim), self.embeddings_initializer)

    def call(self, x: Tensor) -> Tensor:
        check_values(check_ids, x.data, self.input_dim)
        ids = x if x.dtype.kind == "i" else Tensor._wrap(x.data.astype(np.int64)).named(x.name or "ids")
        rows: Tensor = embed(self.embeddings, ids)
        return rows

    # Bookkeeping.

    _casts_input, _looks_up_integers = False, True

    @property
    def input_dtype(self) -> np.dtype[Any]:
        """Ids that come as floats must not be rounded on their way in."""
        return np.promote_types(self.dtype, np.float32 if self.input_dim <= EXACT_IN_FLOAT32 else np.float64)


class IdError(IndexError, ValueError):
    """A number that has no row in an embedding's table."""


def check_ids(ids: Array, rows: int) -> None:
    if ids.dtype.kind == "f" and (is_fraction := ids != np.floor(ids)).any():
        raise IdError(
            f"An Embedding looks up whole numbers, such as the numbers of words, but got "
            f"{float(ids[is_fraction][0]):g}. Do not scale or normalize ids. For quantities, use nn.Dense."
        )
    if ids.dtype.kind == "f" and rows > 2 ** (np.finfo(ids.dtype).nmant + 1):
        raise IdError(f"{ids.dtype} cannot tell {rows:,} ids apart. Give the Embedding integers instead.")
    low, high = (int(ids.min()), int(ids.max())) if ids.size else (0, 0)
    if low < 0 or high >= rows:  # NumPy would take -1 to mean the last row
        cure = "Number the things from 0" if low < 0 else f"Make input_dim at least {high + 1:,}, or renumber"
        raise IdError(
            f"An Embedding with input_dim={rows} has rows for the ids 0 to {rows - 1:,}, but got "
            f"{low if low < 0 else high:,}. {cure}: names, ids = np.unique(things, return_inverse=True)."
        )
