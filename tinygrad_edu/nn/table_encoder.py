"""The first layer of a network that is given a raw table, with text and gaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.nn.normalization import normalized
from tinygrad_edu.nn.table_layout import Layout
from tinygrad_edu.support import matching
from tinygrad_edu.support.arrays import Array, peek
from tinygrad_edu.support.column_checks import check_not_an_id, check_not_empty
from tinygrad_edu.support.columns import TEXT, Columns
from tinygrad_edu.support.devices import is_on_gpu, on_host, to_device
from tinygrad_edu.support.errors import warn, whole_number
from tinygrad_edu.support.printing import printable
from tinygrad_edu.support.text import counted, format_table, shorten

MOST_PRINTED = 40  # columns


class TableEncoder(Layer):
    """Turns a raw table into numbers that a network can learn from. Make it the model's first layer.

    A network can only multiply and add, so each column of the table becomes one or more inputs:

    - **Numbers** are standardized, `(x - mean) / std`, so that grams and millimetres count alike.
    - **Text** is one-hot coded: each category gets an input, which is 1 in its rows and 0 in the others.
      Numbering the categories instead would claim that blue lies halfway between red and green. A category
      that training never met is 0 in all of them.
    - **A gap** among numbers is filled with the mean, and one among text is 0 in every category. If a column
      of either kind had gaps in training, one more input is 1 wherever there is one, because a missing answer
      often says something too.

    `fit` learns all of this from the training rows alone, and `save` keeps it. So from then on you can give
    the model raw rows. Here each step is taken by hand, to show the result:

    >>> encoder = nn.TableEncoder()
    >>> encoder.adapt([{"kg": 3, "coat": "grey"}, {"kg": 9, "coat": "red"}, {"kg": None, "coat": "red"}])
    TableEncoder learnt from 3 rows, and makes 4 inputs from 2 columns.
    column  what is done with it                                                  inputs
    ────────────────────────────────────────────────────────────────────────────────────
    kg      standardized (mean 6, std 2.449); 1 gap filled with the mean, marked       2
    coat    one-hot: grey, red                                                         2
    >>> encoder.output_names
    ['kg', 'kg is missing', 'coat is grey', 'coat is red']
    >>> encoder([{"kg": None, "coat": "grey"}]).numpy()
    array([[0., 1., 1., 0.]], dtype=float32)

    A column gets at most `max_categories` inputs for its categories. If it has more, the rarest share the
    last input, with any that are new. `categorical` lists columns, by name or position, whose numbers are
    really codes, as postal codes are, or as when 1 means bus, 2 means bicycle and 3 means train.
    """

    def __init__(
        self, max_categories: int = 64, categorical: Sequence[str | int] = (), **layer_options: Any
    ) -> None:
        super().__init__(**layer_options)
        self.max_categories = whole_number("max_categories", max_categories, minimum=2)
        self.categorical = [categorical] if isinstance(categorical, str | int) else list(categorical)

    def adapt(self, data: Any, verbose: int | str = 1) -> None:
        """Learn from a training table, and print what will be done with it. `fit` calls this for you."""
        columns, cells = Columns.learn(data, matching.positions_of(self.categorical, data))
        layout = Layout.learn(columns, cells, self.max_categories)
        mean, std, notes = np.zeros(layout.width), np.ones(layout.width), []
        for j, (values, start) in enumerate(zip(cells.T, layout.starts, strict=False)):
            known = values[~np.isnan(values)].astype(np.float64, copy=False)
            gaps, is_text = len(values) - len(known), columns.kinds[j] == TEXT
            if is_text:
                note, with_gaps = layout.describe(j), "marked"
            else:
                mean[start], std[start] = _mean_and_std(known, len(values))
                note = f"standardized (mean {mean[start]:.4g}, std {std[start]:.4g})"
                with_gaps = "filled with the mean, marked"
            if gaps:
                note += f"; {counted(gaps, 'gap')} {with_gaps}"
            check_not_empty(known, columns.name(j))
            if len(columns.kinds) > 1 and check_not_an_id(known, columns.name(j), is_text):
                note += "; looks like an id"
            notes.append(note)
        if self.is_adapted and self._notes != notes:
            warn(
                f"{self} had learnt from a table already, and now codes the columns in another way, so any "
                "layers that were trained after it no longer fit. Adapt it once, to the training rows. Other "
                "rows need no adapting: just give them to the model."
            )
        if (np.abs(mean) > 1e4 * std).any() or std.max() > 1e30:  # float32 would round the differences away
            self.dtype = np.dtype(np.float64)
        self._layout, self._notes, self.count = layout, notes, len(cells)
        self.build((None, layout.width))
        self.set_weights([mean, std])
        if verbose:
            self.summary()

    def build(self, input_shape: Sequence[Any]) -> None:
        self.mean = self.add_weight([self._adapted_layout().width], "zeros", trainable=False)
        self.std = self.add_weight(self.mean.shape, "ones", trainable=False)

    def to_numbers(self, data: Any) -> Array:
        """The table with its gaps filled and its categories one-hot. The layer then standardizes that."""
        return self._adapted_layout().arrange(data, on_host(self.mean.data))

    def call(self, x: Tensor) -> Tensor:
        """`x` has been through `to_numbers` on its way in, since a tensor can hold no text."""
        if x.shape[1:] != self.mean.shape:
            raise ValueError(
                f"{self} must be given the table itself, but got a tensor of shape {x.shape}. Make it the "
                "model's first layer, and do not wrap the table in a Tensor. In a graph of layers, give the "
                "model encoder.to_numbers(table), with an Input of that width."
            )
        return normalized(x, self.mean.data, self.std.data.copy())

    @property
    def is_adapted(self) -> bool:
        """Whether it has learnt from a table, in `fit` or in `adapt`."""
        return self._layout is not None

    @property
    def output_names(self) -> list[str]:
        """What each of the numbers that it gives stands for."""
        return self._adapted_layout().names()

    def summary(self) -> None:
        """Print what is done with each column."""
        layout = self._adapted_layout()
        names = [shorten(layout.columns.name(j), 30) for j in range(len(self._notes))]
        rows = list(zip(names, self._notes, np.diff(layout.starts), strict=True))
        lines = [
            f"{self} learnt from {counted(self.count, 'row')}, and makes {counted(layout.width, 'input')} "
            f"from {counted(len(rows), 'column')}.",
            format_table(["column", "what is done with it", "inputs"], rows[:MOST_PRINTED], left=2),
        ]
        if len(rows) > MOST_PRINTED:
            lines.append(f"… and {counted(len(rows) - MOST_PRINTED, 'more column')}")
        print(printable("\n".join(lines)))

    # Bookkeeping.

    _bookkeeping = (*Layer._bookkeeping, "_layout")
    _layout: Layout | None = None
    _notes: list[str]  # what is done with each column

    def _adapted_layout(self) -> Layout:
        if self._layout is None:
            raise RuntimeError(
                f"{self} has not met a table yet, so it does not know the columns. Fit the model first. In a "
                "training loop of your own, begin with encoder.adapt(X_train)."
            )
        return self._layout

    def _as_input(self, x: Any) -> Tensor:
        self._adapted_layout()
        is_raw = not (isinstance(x, Tensor) or is_on_gpu(x)) and peek(x) is x
        if is_raw and (numbers := self.to_numbers(x)) is not x:  # a new array, which needs no copying
            x = Tensor._wrap(to_device(numbers, self.device))
        return super()._as_input(x)


def _mean_and_std(known: Array, rows: int) -> tuple[float, float]:
    """Of the column once it is filled. One that never varies is not scaled, as that would divide by 0."""
    if not len(known) or not np.ptp(known):
        return (known[0] if len(known) else 0), 1
    return known.mean(), known.std() * np.sqrt(len(known) / rows)
