"""The graph of layers behind `tg.Model(inputs, outputs)`: finding its steps, and taking them on real data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Layer, symbols
from tinygrad_edu.nn.symbols import Step, Symbol, symbols_in
from tinygrad_edu.support import frames, nested, several
from tinygrad_edu.support.errors import warn
from tinygrad_edu.training.summary import default_name, layers_by_name


class Wiring:
    """`inputs` and `outputs` are each one symbol, or a list or dict of them."""

    def __init__(self, inputs: Any, outputs: Any) -> None:
        self.inputs, self.outputs = _checked(inputs, "inputs"), _checked(outputs, "outputs")
        self.input_names = _names_of_inputs(self.inputs)
        met = _steps_between(symbols_in(self.inputs), self.outputs)
        self.steps = sorted(met, key=attrgetter("time"))  # a step is always younger than what it reads
        self.layers = _deepest_first(met, self.steps)

        self.step_names = self._named_steps()
        self.output_names = self._named_outputs()
        used = {*symbols_in(self.outputs), *(symbol for step in self.steps for symbol in step.reads())}
        for name, symbol in zip(self.input_names, symbols_in(self.inputs), strict=True):
            if symbol not in used:
                warn(
                    f"No output is computed from the input {name!r}, so the model will ignore it. Join its "
                    "branch to the rest, with nn.Concatenate() for example, and use what that gives."
                )

    def calls(self) -> list[Any]:
        """The steps in plain tuples, so that a model finds their layers and tensors among its attributes."""
        return [(step.function, step.args, step.options) for step in self.steps]

    def run(self, calls: Sequence[Any], x: Any) -> Any:
        """The forward pass: take each step, with every symbol replaced by its value."""
        values: dict[Any, Any] = dict(zip(symbols_in(self.inputs), self._fitted(x), strict=True))

        def value_of(argument: Any) -> Any:
            return values[argument] if isinstance(argument, Symbol) else argument

        for step, (function, *arguments) in zip(self.steps, calls, strict=True):
            args, options = nested.mapped(value_of, arguments, symbols.holds_none)
            results = function(
                *symbols.with_inputs_marked(args) if isinstance(function, Layer) else args, **options
            )
            values.update(zip(nested.leaves(step.results), nested.leaves(results), strict=True))
        return nested.mapped(value_of, self.outputs)

    @property
    def is_a_chain(self) -> bool:
        """Whether a `Sequential` of the same layers would do the same."""
        links = [self.inputs, *(step.results for step in self.steps)]
        takes_the_last = (
            step.args == (x,) and not step.options for step, x in zip(self.steps, links, strict=False)
        )
        return len(self.steps) == len(self.layers) and all(takes_the_last) and not self.output_names

    # The inputs.

    @property
    def has_several_inputs(self) -> bool:
        return not isinstance(self.inputs, Symbol)

    @property
    def input_shape(self) -> Any:
        return nested.mapped(lambda symbol: tuple(symbol.shape), self.inputs)

    def arranged(self, x: Any) -> Any:
        """Data in a list, a dict or a table's columns, laid out as the inputs are."""
        if not self.has_several_inputs:
            is_named = isinstance(x, dict) and list(x) == self.input_names
            is_listed = isinstance(x, list | tuple) and [getattr(each, "ndim", 0) for each in x[:2]] == [
                self.inputs.ndim
            ]
            return several.values_of(x)[0] if is_named or is_listed else x
        if not isinstance(x, nested.CONTAINERS) and (header := frames.header_of(x)):
            x = {name: x[name] for name in header}
        parts = several.in_order(x, self.input_names, "X", "inputs")
        return several.marked(
            dict(zip(self.inputs, parts, strict=True)) if isinstance(self.inputs, dict) else parts
        )

    def _fitted(self, x: Any) -> list[Tensor]:
        """Each input in the shape and the kind of number that its symbol has."""
        given = several.values_of(self.arranged(x)) if self.has_several_inputs else [x]
        fitted = []
        for name, symbol, tensor in zip(self.input_names, symbols_in(self.inputs), given, strict=True):
            if {tuple(symbol.shape[1:]), tuple(tensor.shape[1:])} == {
                (),
                (1,),
            }:  # one number for each example
                tensor = tensor.reshape(len(tensor), *symbol.shape[1:])
            if self.has_several_inputs:
                self._check_shape(name, symbol, tensor, len(given[0]))
            if symbol.dtype == bool:
                tensor = tensor != 0
            elif tensor.dtype.kind == "i" and symbol.dtype.kind == "f" and not self._holds_ids(symbol):
                tensor = tensor.astype(symbol.dtype)
            fitted.append(tensor)
        return fitted

    def _holds_ids(self, symbol: Symbol) -> bool:
        readers = (step.function for step in self.steps if any(each is symbol for each in step.reads()))
        return any(isinstance(each, Layer) and each._keeps_integers() for each in readers)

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

    # Names.

    def in_order_of_use(self) -> list[Layer]:
        """The layers as they are numbered in their names: dense, dense_1 and so on."""
        return list(dict.fromkeys(step.function for step in self.steps if isinstance(step.function, Layer)))

    def _named_steps(self) -> list[str]:
        of_layers = {layer: name for name, layer in layers_by_name(self.in_order_of_use()).items()}
        uses = Counter(of_layers.values())
        return [
            of_layers[step.function]
            if isinstance(step.function, Layer)
            else default_name(
                type(step), uses, getattr(step.function, "name", None) or step.function.__name__
            )
            for step in self.steps
        ]

    def symbol_names(self) -> dict[Symbol, str]:
        """Each goes by the input that it is, or by the step that made it."""
        steps = zip(self.steps, self.step_names, strict=True)
        made = {symbol: name for step, name in steps for symbol in symbols_in(step.results)}
        return made | dict(zip(symbols_in(self.inputs), self.input_names, strict=True))

    def _named_outputs(self) -> list[str] | None:
        if not isinstance(self.outputs, list):
            return list(self.outputs) if isinstance(self.outputs, dict) else None
        names, uses = self.symbol_names(), Counter[str]()
        return [default_name(Symbol, uses, str(names[symbol])) for symbol in self.outputs]


def _checked(ends: Any, what: str) -> Any:
    ends = symbols.resolved(ends)
    parts = several.values_of(ends) if isinstance(ends, nested.CONTAINERS) else [ends]
    for part in parts or [ends]:
        if not isinstance(part, Symbol):
            cure = (
                "Call the layer on what comes before it, as in outputs = nn.Dense(1)(x). For a list of "
                "layers that follow one another, use tg.Sequential."
                if isinstance(part, Layer)
                else "Begin with inputs = nn.Input(shape), and call layers on that. The data is given to fit."
            )
            raise TypeError(
                f"A model's {what} must be a symbol, or a list or dict of symbols, not {part!r:.60}. {cure}"
            )
    if what == "inputs" and len(set(parts)) < len(parts):
        raise ValueError("The same input is listed twice. Make an nn.Input for each thing that is given.")
    return ends if isinstance(ends, dict) else parts if len(parts) > 1 else parts[0]


def _names_of_inputs(inputs: Any) -> list[str]:
    if isinstance(inputs, dict):
        return list(inputs)
    listed, uses = symbols_in(inputs), Counter[str]()
    unnamed = ["input"] if len(listed) == 1 else [f"input_{i + 1}" for i in range(len(listed))]
    return [
        default_name(Symbol, uses, symbol.name or name) for symbol, name in zip(listed, unnamed, strict=True)
    ]


def _steps_between(inputs: Sequence[Symbol], outputs: Any) -> list[Step]:
    """In the order in which a search from the outputs, always along the first branch, meets them."""
    met, starts = dict[Step, None](), set(inputs)
    pending = symbols_in(dict(sorted(outputs.items())) if isinstance(outputs, dict) else outputs)[::-1]
    while pending:
        if (symbol := pending.pop()) in starts or symbol.step in met:
            continue
        if symbol.step is None:
            raise ValueError(
                f"The outputs are computed from {symbol}, which is not among the model's inputs. List every "
                "nn.Input, as in tg.Model([first, second], outputs). If you have reused a variable such as "
                "x, or run a notebook's cell twice, check that it still holds the input that the layers were "
                "given."
            )
        met[symbol.step] = None
        pending += symbol.step.reads()[::-1]
    return list(met)


def _deepest_first(met: Sequence[Step], steps: Sequence[Step]) -> list[Layer]:
    """The layers, from the farthest from the outputs. Keras lists them so, and with them their weights."""
    depths: dict[Any, int] = defaultdict(int)
    for step in reversed(steps):
        if isinstance(step.function, Layer):  # one that is shared is as deep as its deepest use
            depths[step] = depths[step.function] = max(depths[step], depths[step.function])
        for symbol in step.reads():
            depths[symbol.step] = max(depths[symbol.step], depths[step] + 1)
    layers = dict.fromkeys(step.function for step in met if isinstance(step.function, Layer))
    return sorted(layers, key=lambda layer: -depths[layer])
