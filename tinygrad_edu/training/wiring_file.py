"""A graph of layers as JSON, and back. Symbols are stored by number, with their shapes.

Inside either `with` block, the encoder or decoder knows this graph's symbols. A model inside has its own.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tinygrad_edu.nn.symbols import Step, Symbol, symbols_in

MOST_STEPS = 20_000


@contextmanager
def describing(wiring: Any, encoder: Any) -> Iterator[dict[str, Any]]:
    made = [*symbols_in(wiring.inputs), *(each for step in wiring.steps for each in symbols_in(step.results))]
    outer, encoder.symbols = encoder.symbols, {symbol: number for number, symbol in enumerate(made)}
    yield {
        "symbols": [[list(symbol.shape), symbol.dtype.name, symbol.name] for symbol in made],
        "steps": [
            [encoder.encode(part) for part in (step.function, list(step.args), step.options, step.results)]
            for step in wiring.steps
        ],
    }
    encoder.symbols = outer


@contextmanager
def restoring(described: Any, decoder: Any, decode: Callable[[Any], Any]) -> Iterator[None]:
    """It joins the symbols up by their steps, and computes nothing."""
    if len(described["steps"]) > MOST_STEPS:
        raise ValueError(f"its graph has more than {MOST_STEPS:,} steps")
    outer, decoder.symbols = decoder.symbols, [Symbol(*each) for each in described["symbols"]]
    for parts in described["steps"]:
        function, args, options, results = map(decode, parts)
        if not callable(function) or isinstance(function, type):
            raise ValueError(f"{function!r:.60} cannot be a step between layers")
        Step(function, args, options, results)
    yield
    decoder.symbols = outer
