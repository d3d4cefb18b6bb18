"""The graph of layers behind `tg.Model(inputs, outputs)`: finding its steps, and taking them on real data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.nn import Layer, symbols
from tinygrad_edu.nn.symbols import Step, Symbol, symbols_in, take_step
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.errors import warn
from tinygrad_edu.training.summary import default_name, layers_by_name
from tinygrad_edu.training.wiring_inputs import WiringInputs


class Wiring(WiringInputs):
    """`inputs` and `outputs` are each one symbol, or a list or dict of them."""

    def __init__(self, inputs: Any, outputs: Any) -> None:
        self._set_inputs(_checked(inputs, "inputs"))
        self.outputs = _checked(outputs, "outputs")
        met, finished = _steps_between(symbols_in(self.inputs), self.outputs)
        self.steps = sorted(met, key=attrgetter("time"))  # a step is always younger than what it reads
        self.layers = _deepest_first(met, finished)
        self._last_reader: dict[Symbol, Step | None] = {x: step for step in self.steps for x in step.reads()}
        self._last_reader |= dict.fromkeys(symbols_in(self.outputs))
        self.step_names = self._named_steps()
        self.output_names = self._named_outputs()
        self._check_inputs_are_used()

    def run(self, calls: Sequence[Any], x: Any) -> Any:
        """The forward pass: take each step in turn, and keep its results for the steps that read them."""
        values = self._values_of_inputs(x)
        for step, (function, args, options) in zip(self.steps, calls, strict=True):
            results = take_step(function, args, options, values)
            values.update(zip(nested.leaves(step.results), nested.leaves(results), strict=True))
            for symbol in step.reads():
                if self._last_reader[symbol] is step:  # or predict would hold every layer's outputs at once
                    values.pop(symbol, None)
        return nested.mapped(values.__getitem__, self.outputs)

    def calls(self) -> list[Any]:
        """The steps in plain tuples. The model keeps these, and so finds their weights as it finds any."""
        return [(step.function, step.args, step.options) for step in self.steps]

    @property
    def is_a_chain(self) -> bool:
        """Whether a `Sequential` of the same layers would do the same."""
        links = [self.inputs, *(step.results for step in self.steps)]
        follows = (
            len(s.args) == 1 and s.args[0] is x and not s.options
            for s, x in zip(self.steps, links, strict=False)
        )
        return len(self.steps) == len(self.layers) and all(follows) and not self.output_names

    def _check_inputs_are_used(self) -> None:
        for name, symbol in zip(self.input_names, symbols_in(self.inputs), strict=True):
            if symbol not in self._last_reader:
                warn(
                    f"No output is computed from the input {name!r}, so the model will ignore it. Join its "
                    "branch to the rest, with nn.Concatenate() for example, and use what that gives."
                )

    # Names.

    def in_order_of_use(self) -> list[Layer]:
        """The layers as they are numbered in their names: dense, dense_1 and so on."""
        return list(dict.fromkeys(step.function for step in self.steps if isinstance(step.function, Layer)))

    def _named_steps(self) -> list[str]:
        of_layers = {layer: name for name, layer in layers_by_name(self.in_order_of_use()).items()}
        uses = Counter(of_layers.values())

        def name_of(function: Any) -> str:
            if isinstance(function, Layer):
                return of_layers[function]
            return default_name(Step, uses, function.name if isinstance(function, Op) else function.__name__)

        return [name_of(step.function) for step in self.steps]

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


def _steps_between(inputs: Sequence[Symbol], outputs: Any) -> tuple[list[Step], list[Step]]:
    """A search from the outputs, depth first. It lists the steps as it meets them, and as it leaves them."""
    met, finished, starts = dict[Step, None](), list[Step](), set(inputs)
    ends = [outputs[name] for name in sorted(outputs)] if isinstance(outputs, dict) else outputs
    pending: list[Symbol | Step] = [*reversed(symbols_in(ends))]
    while pending:
        symbol = pending.pop()
        if isinstance(symbol, Step):  # all that it reads has now been searched
            finished.append(symbol)
            continue
        if symbol in starts or symbol.step in met:
            continue
        if symbol.step is None:
            raise ValueError(
                f"The outputs are computed from {symbol}, which is not among the model's inputs. List every "
                "nn.Input, as in tg.Model([first, second], outputs). If you have reused a variable such as "
                "x, or run a notebook's cell twice, check that it still holds the input that the layers were "
                "given."
            )
        met[symbol.step] = None
        pending += [symbol.step, *symbol.step.reads()[::-1]]
    return list(met), finished


def _deepest_first(met: Sequence[Step], finished: Sequence[Step]) -> list[Layer]:
    """The layers, from the farthest from the outputs. Keras lists them so, and with them their weights."""
    depths: dict[Any, int] = defaultdict(int)
    for step in reversed(finished):
        if isinstance(step.function, Layer):  # one that is shared is as deep as its deepest use
            depths[step] = depths[step.function] = max(depths[step], depths[step.function])
        for symbol in step.reads():
            depths[symbol.step] = max(depths[symbol.step], depths[step] + 1)
    layers = dict.fromkeys(step.function for step in met if isinstance(step.function, Layer))
    return sorted(layers, key=lambda layer: -depths[layer])
