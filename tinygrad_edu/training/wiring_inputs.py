"""Matching the data that a graph of layers is given to the symbols that it starts from."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.symbols import Step, Symbol, is_a_layer, symbols_in
from tinygrad_edu.support import frames, nested, several
from tinygrad_edu.training.summary import default_name


class WiringInputs:
    """The base of `Wiring` that sees to its inputs."""

    inputs: Any  # one symbol, or a list or dict of them
    steps: Sequence[Step]

    def _set_inputs(self, inputs: Any) -> None:
        listed, uses = symbols_in(inputs), Counter[str]()
        numbered = ["input"] if len(listed) == 1 else [f"input_{i + 1}" for i in range(len(listed))]
        names = [default_name(Symbol, uses, each.name or n) for each, n in zip(listed, numbered, strict=True)]
        self.inputs, self.input_names = inputs, list(inputs) if isinstance(inputs, dict) else names
        self.has_several_inputs = not isinstance(inputs, Symbol)
        self.input_shape = nested.mapped(lambda symbol: tuple(symbol.shape), inputs)

    def arranged(self, x: Any) -> Any:
        """Data in a list, a dict or a table's columns, laid out as the inputs are."""
        if not self.has_several_inputs:
            return several.values_of(x)[0] if self._wraps_the_only_input(x) else x
        parts = several.in_order(columns_by_name(x), self.input_names, "X", "inputs")
        is_named = isinstance(self.inputs, dict)
        return several.marked(dict(zip(self.inputs, parts, strict=True)) if is_named else parts)

    def _wraps_the_only_input(self, x: Any) -> bool:
        """As `{"name": X}` and `[X]` do. `[x]`, a batch of one example, has an axis fewer inside."""
        if isinstance(x, dict):
            return list(x) == self.input_names
        return isinstance(x, list | tuple) and len(x) == 1 and getattr(x[0], "ndim", 0) == self.inputs.ndim

    def _values_of_inputs(self, x: Any) -> dict[Symbol, Any]:
        """Each in the shape, and the kind of number, that its symbol has."""
        given = several.values_of(self.arranged(x)) if self.has_several_inputs else [x]
        values = {}
        for name, symbol, tensor in zip(self.input_names, symbols_in(self.inputs), given, strict=True):
            if (symbol.shape[1:], tensor.shape[1:]) in (
                ((), (1,)),
                ((1,), ()),
            ):  # one number for each example
                tensor = tensor.reshape(len(tensor), *symbol.shape[1:])
            if self.has_several_inputs:
                self._check_shape(name, symbol, tensor, len(given[0]))
            if symbol.dtype == bool:
                tensor = tensor != 0
            elif tensor.dtype.kind == "i" and symbol.dtype.kind == "f" and not self._holds_ids(symbol):
                tensor = tensor.astype(symbol.dtype)
            values[symbol] = tensor
        return values

    def _holds_ids(self, symbol: Symbol) -> bool:
        readers = (step.function for step in self.steps if any(each is symbol for each in step.reads()))
        return any(is_a_layer(each) and each._keeps_integers() for each in readers)

    def _check_shape(self, name: str, symbol: Symbol, tensor: Tensor, examples: int) -> None:
        sizes = zip(symbol.shape, tensor.shape, strict=False)
        if tensor.ndim != symbol.ndim or any(n not in (None, given) for n, given in sizes):
            raise ValueError(
                f"The input {name!r} takes shape {symbol.shape}, but got {tensor.shape}. Check that each has "
                "a row for every example, and that they are in the right order: "
                f"{', '.join(map(str, self.input_names))}."
            )
        if len(tensor) != examples:
            raise ValueError(
                f"The input {name!r} has {len(tensor)} rows, but {self.input_names[0]!r} has {examples}. "
                "Each example needs one row in every input."
            )


def columns_by_name(data: Any) -> Any:
    """A table as a dict of its columns. Anything else stays as it is."""
    header = None if isinstance(data, nested.CONTAINERS) else frames.names_in(frames.header_of(data))
    return {name: data[name] for name in header} if header else data
