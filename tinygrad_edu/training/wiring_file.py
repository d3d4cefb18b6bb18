"""A graph of layers as JSON, and back. Symbols are stored by number, with their shapes."""

from collections.abc import Callable
from typing import Any

from tinygrad_edu.nn.symbols import Step, Symbol, symbols_in

MOST_STEPS = 20_000


def describe(wiring: Any, encoder: Any) -> dict[str, Any]:
    made = [*symbols_in(wiring.inputs), *(each for step in wiring.steps for each in symbols_in(step.results))]
    # A model inside this one has symbols of its own.
    outer, encoder.symbols = encoder.symbols, {symbol: number for number, symbol in enumerate(made)}
    described = {
        "symbols": [[list(symbol.shape), symbol.dtype.name, symbol.name] for symbol in made],
        "steps": [
            [encoder.encode(part) for part in (step.function, list(step.args), step.options, step.results)]
            for step in wiring.steps
        ],
        "inputs": encoder.encode(wiring.inputs),
        "outputs": encoder.encode(wiring.outputs),
    }
    encoder.symbols = outer
    return described


def restore(described: Any, decoder: Any, decode: Callable[[Any], Any]) -> dict[str, Any]:
    """The model's `inputs` and `outputs`, with the steps between them. Nothing is computed."""
    if len(described["steps"]) > MOST_STEPS:
        raise ValueError(f"its graph has more than {MOST_STEPS:,} steps")
    outer, decoder.symbols = decoder.symbols, [Symbol(*each) for each in described["symbols"]]
    for parts in described["steps"]:
        function, args, options, results = map(decode, parts)
        if not (callable(function) and not isinstance(function, type)):
            raise ValueError(f"{function!r:.60} cannot be a step between layers")
        Step(function, args, options, results)
    ends = {name: decode(described[name]) for name in ("inputs", "outputs")}
    decoder.symbols = outer
    return ends
