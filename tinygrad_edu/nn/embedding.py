"""The embedding: how words, users and other things with no size or order get into a network."""

from collections.abc import Sequence
from typing import Any, Unpack, cast

import numpy as np

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.ops.indexing import embed
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import initializers, regularizers
from tinygrad_edu.nn.layer import Layer, LayerOptions
from tinygrad_edu.support.arrays import EXACT_IN_FLOAT32, Array, check_values
from tinygrad_edu.support.errors import whole_number


class Embedding(Layer):
    """A table with a row of learnt numbers for each of many things, such as words, users or films.

    A network needs numbers, but word 7 is not "more" than word 6. So number the things from 0 to
    `input_dim - 1`, and give this layer those numbers, which are called ids. It replaces each id with its
    row of the table. The rows are weights, which start out random. In training, things that behave alike
    get rows that are alike. Make it the first layer that the ids meet, and do not scale them: a fraction, or
    an id that has no row, is an error.

    The result equals that of a dense layer with no bias on one-hot rows, which hold a 1 at the id's position
    and 0 everywhere else, but it is computed without all the zeros. The table is kept as `layer.embeddings`.
    Lesson 19 is about sequences, such as sentences.

    No id is special. If you pad sequences to one length with an id such as 0, that is a word like any other.
    If an `nn.LSTM` or `nn.SimpleRNN` follows, put the padding first, so that the real words come last. If
    an `nn.MultiHeadAttention` follows, hide the padding with that layer's `attention_mask`.

    Formula:
        output = embeddings[ids]

    Shapes:
        The ids may have any shape, and the output has one more axis. So `m` sentences of `steps` words each,
        `(m, steps)`, become `(m, steps, output_dim)`. The table is `(input_dim, output_dim)`.

    Args:
        input_dim: How many different things there are, and so how many rows: the greatest id plus 1.
        output_dim: How many numbers describe each thing. More can say more, but need more data to learn.
        embeddings_initializer: How the table's starting values are chosen: a name such as `"random_normal"`,
            or a function from a shape to an array. Default: `"uniform"`, random numbers from −0.05 to 0.05.
        embeddings_regularizer: A penalty on large values in the table, such as `nn.L2(0.01)`, which training
            adds to the cost to reduce overfitting. Default: `None`, no penalty.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        `np.unique` numbers the words in alphabetical order: cat is 0, saw is 1, and the is 2.

        >>> words, ids = np.unique(["the", "cat", "saw", "the", "cat"], return_inverse=True)
        >>> ids.tolist()
        [2, 0, 1, 2, 0]
        >>> layer = nn.Embedding(input_dim=len(words), output_dim=2)
        >>> layer.build((None,))
        >>> layer.set_weights([[[0, 1], [10, 11], [20, 21]]])
        >>> layer(ids).numpy().tolist()
        [[20.0, 21.0], [0.0, 1.0], [10.0, 11.0], [20.0, 21.0], [0.0, 1.0]]
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: initializers.Initializer | str = "uniform",
        embeddings_regularizer: Function | str | None = None,
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        if cast(dict[str, Any], layer_options).pop("mask_zero", False):  # the cast is only for mypy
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
        """The type of number that ids are turned into if they come as floats, such as `3.0`.

        It is exact enough that no id is rounded on its way in: at least float32, and float64 if the table has
        more than 2²⁴ rows, which is about 17 million. Ids that come as integers stay integers.
        """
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
