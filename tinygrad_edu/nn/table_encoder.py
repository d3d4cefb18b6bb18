"""The first layer of a network that is given a raw table, with text and gaps."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.layer import Layer, LayerOptions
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
    """A layer that turns a raw table, with text and gaps, into numbers that a network can learn from.

    Make it the model's first layer, as in `tg.Sequential([nn.TableEncoder(), nn.Dense(16, "relu"), ...])`,
    and give the model the table itself. That may be a list of dicts, a dict of columns, a list or array of
    rows, or a pandas, Polars or Arrow table. A network can only multiply and add, so each column becomes one
    or more inputs:

    - Numbers are standardized: the column's mean is subtracted, and the result is divided by its standard
      deviation, so that grams and millimetres count alike. A column that never varies is not divided.
    - Text is one-hot coded. Each different text in the column is a category, and gets an input, which is 1
      in its rows and 0 in the others. Numbering the categories instead would claim that blue lies halfway
      between red and green. A category that training never met is 0 in all of them.
    - A gap is a cell that holds `None`, NaN or empty text. Among numbers it is filled with the mean, and
      among text it is 0 in every category. If a column of either kind had gaps in training, one more input
      is 1 wherever there is one, because a missing answer often says something too.

    The model's first `fit` learns all of this from the training rows alone, and `save` keeps it. So from
    then on you can give the model raw rows. Columns that have names are matched by name, in any order.

    Shapes:
        From a table of `m` rows to `(m, inputs)`. `output_names` says what each of the inputs stands for.

    Args:
        max_categories: The most inputs that one column gets for its categories, at least 2. If it has more
            categories than this, the rarest share the last input, with any that are new. Default: `64`.
        categorical: A list of the columns, by name or by position from 0, whose numbers are really codes, as
            postal codes are, or as when 1 means bus, 2 means bicycle and 3 means train. They are one-hot
            coded like text. Default: `()`, none.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        Here each step that `fit` would take is taken by hand, to show the result.

        >>> encoder = nn.TableEncoder()
        >>> cats = [{"kg": 3, "coat": "grey"}, {"kg": 9, "coat": "red"}, {"kg": None, "coat": "red"}]
        >>> encoder.adapt(cats, verbose=0)
        >>> encoder.output_names
        ['kg', 'kg is missing', 'coat is grey', 'coat is red']

        An unknown weight is taken to be the mean, which is 0 once it is standardized:

        >>> encoder([{"kg": None, "coat": "grey"}]).numpy()
        array([[0., 1., 1., 0.]], dtype=float32)
    """

    def __init__(
        self,
        max_categories: int = 64,
        categorical: Sequence[str | int] = (),
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**layer_options)
        self.max_categories = whole_number("max_categories", max_categories, minimum=2)
        self.categorical = [categorical] if isinstance(categorical, str | int) else list(categorical)

    def adapt(self, data: Any, verbose: int | str = 1) -> None:
        """Learn from a training table how to turn its columns into numbers.

        It finds out which columns hold numbers and which hold text, their means, standard deviations and
        categories, and which have gaps. A model's first `fit` calls this for you, so you need it only in a
        training loop of your own, or to see the result before you train.

        Adapt once, to the training rows alone, so that nothing about the test rows leaks into the model.
        Adapting again replaces what was learnt, with a warning if the columns are now coded in another way,
        since any layers that were trained on the old coding no longer fit.

        Args:
            data: The training table, without the column that is to be predicted.
            verbose: Whether to print what will be done with each column: 0 for no. Default: `1`, yes.

        Example:
            >>> encoder = nn.TableEncoder()
            >>> encoder.adapt({"kg": [3, 9, None], "coat": ["grey", "red", "red"]})
            TableEncoder learnt from 3 rows, and makes 4 inputs from 2 columns.
            column  what is done with it                                                  inputs
            ────────────────────────────────────────────────────────────────────────────────────
            kg      standardized (mean 6, std 2.449); 1 gap filled with the mean, marked       2
            coat    one-hot: grey, red                                                         2
        """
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
        """Fill a table's gaps and one-hot code its categories, but do not standardize its numbers yet.

        This is the first half of the layer's work, and `call` is the second. Both are done for you when you
        give a table to the layer or its model. Use this one by itself where only an array will do, as when
        the encoder is in a graph of layers, behind an `nn.Input`.

        Args:
            data: A table with the columns that the encoder has learnt, in `fit` or in `adapt`.

        Returns:
            An array with a row for each row of the table, and a column for each of `output_names`.

        Example:
            The gap is filled with 6, the mean of 3 and 9, and the second column marks it.

            >>> encoder = nn.TableEncoder()
            >>> encoder.adapt({"kg": [3, 9, None], "coat": ["grey", "red", "red"]}, verbose=0)
            >>> encoder.to_numbers({"kg": [4, None], "coat": ["red", "grey"]}).tolist()
            [[4.0, 0.0, 0.0, 1.0], [6.0, 1.0, 1.0, 0.0]]
        """
        return self._adapted_layout().arrange(data, on_host(self.mean.data))

    def call(self, x: Tensor) -> Tensor:
        """Standardize the columns of numbers, which is the second half of the layer's work.

        Call the layer itself, `encoder(table)`, rather than this method. A tensor can hold no text, so the
        table then goes through `to_numbers` on its way here.

        Args:
            x: A tensor of the numbers that `to_numbers` gives, of shape `(m, inputs)`.

        Returns:
            A tensor of the same shape. The 0s and 1s that stand for categories and gaps are unchanged.

        Example:
            The mean is 6 and the standard deviation 3, so 12 becomes (12 − 6) / 3.

            >>> encoder = nn.TableEncoder()
            >>> encoder.adapt({"kg": [3, 9], "coat": ["grey", "red"]}, verbose=0)
            >>> numbers = encoder.to_numbers({"kg": [12], "coat": ["red"]})
            >>> encoder.call(tg.Tensor(numbers)).numpy().tolist()
            [[2.0, 0.0, 1.0]]
        """
        if x.shape[1:] != self.mean.shape:
            raise ValueError(
                f"{self} must be given the table itself, but got a tensor of shape {x.shape}. Make it the "
                "model's first layer, and do not wrap the table in a Tensor. In a graph of layers, give the "
                "model encoder.to_numbers(table), with an Input of that width."
            )
        return normalized(x, self.mean.data, self.std.data.copy())

    @property
    def is_adapted(self) -> bool:
        """Whether it has learnt from a table, in `fit` or in `adapt`. Until then, it can encode nothing."""
        return self._layout is not None

    @property
    def output_names(self) -> list[str]:
        """What each of the numbers that the layer gives stands for, as a list of names in the same order.

        A column of numbers keeps its name, such as `kg`. A category is named like `coat is red`, an input
        that rare or new categories share like `coat is something else`, and the mark for a gap like
        `kg is missing`. Columns that had no names are called `x[0]`, `x[1]` and so on.
        """
        return self._adapted_layout().names()

    def summary(self) -> None:
        """Print what is done with each column, and how many inputs it becomes.

        Read it to check that each column was understood as you meant it: that a column of codes was not taken
        for quantities, for example. The encoder must have learnt from a table first, in `fit` or in `adapt`.
        Only the first 40 columns are listed.

        Example:
            >>> encoder = nn.TableEncoder(categorical=["route"])
            >>> encoder.adapt({"km": [2, 2, 6, 6], "route": [7, 12, 7, 12]}, verbose=0)
            >>> encoder.summary()
            TableEncoder learnt from 4 rows, and makes 3 inputs from 2 columns.
            column  what is done with it          inputs
            ────────────────────────────────────────────
            km      standardized (mean 4, std 2)       1
            route   one-hot: 12, 7                     2
        """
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
