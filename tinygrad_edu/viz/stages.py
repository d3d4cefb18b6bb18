"""Reading a model's architecture with no data: its layers, what feeds each, and what each gives."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.graph import Node, ancestors, in_fit, set_recording, switched
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.symbols import symbols_in
from tinygrad_edu.support import nested
from tinygrad_edu.support.random import seeded
from tinygrad_edu.training import Model, Sequential
from tinygrad_edu.training.summary import blank_example, layers_by_name


class Stage(NamedTuple):
    """An input, or one use of a layer or of an op."""

    key: object
    name: str
    layer: Layer | None
    reads: list[Any]  # the keys of earlier stages
    shapes: list[Any]  # of what it gives, such as ("m", 10). A model that does not know its input has none


def stages_of(model: Model) -> list[Stage]:
    if model._wiring:
        return list(_wired(model._wiring))
    if model.input_shape is not None:
        return _with_batch_size_named(model, _in_a_row if isinstance(model, Sequential) else _traced)
    if isinstance(model, Sequential):
        return list(_in_a_row(model, None))
    raise RuntimeError(
        f"How {model} joins its layers shows only when it runs. Call model.build((None, features)) "
        "first, or give it a few examples: tg.draw(model, X[:8])."
    )


def _wired(wiring: Any) -> Iterator[Stage]:
    def shapes(symbols: Any) -> list[Any]:
        return [[n or ("?" if axis else "m") for axis, n in enumerate(x.shape)] for x in symbols_in(symbols)]

    inputs = dict(zip(symbols_in(wiring.inputs), wiring.input_names, strict=True))
    for symbol, name in inputs.items():
        yield Stage(symbol, name, None, [], shapes(symbol))
    for step, name in zip(wiring.steps, wiring.step_names, strict=True):
        reads = [symbol if symbol in inputs else symbol.step for symbol in step.reads()]
        layer = step.function if isinstance(step.function, Layer) else None
        yield Stage(step, name, layer, reads, shapes(step.results))


def _with_batch_size_named(model: Model, run: Callable[[Model, Any], Iterator[Stage]]) -> list[Stage]:
    """Run it on two examples of zeros and on three. A size that grows by one is m, by five is 5m."""

    def on(rows: int) -> list[Stage]:
        with seeded(0), set_recording(True), switched(in_fit, False), np.errstate(all="ignore"):
            return list(run(model, model._as_tensor(blank_example(model.input_shape, rows))))

    def named(two: int, three: int) -> int | str:
        if two == three:
            return two
        return "?" if 3 * two != 2 * three else "m" if two == 2 else f"{two // 2}m"

    return [
        small._replace(
            shapes=[list(map(named, a, b)) for a, b in zip(small.shapes, large.shapes, strict=False)]
        )
        for small, large in zip(on(2), on(3), strict=False)
    ]


def _names(model: Model) -> dict[Layer, str]:
    return {layer: name for name, layer in layers_by_name(list(dict.fromkeys(model.layers))).items()}


def _in_a_row(model: Model, x: Any) -> Iterator[Stage]:
    names = _names(model)
    yield Stage(0, "input", None, [], [] if x is None else [each.shape for each in nested.leaves(x)])
    for i, layer in enumerate(model.layers):
        x = None if x is None else layer(x)
        yield Stage(
            i + 1, names[layer], layer, [i], [] if x is None else [each.shape for each in nested.leaves(x)]
        )


def _traced(model: Model, inputs: Any) -> Iterator[Stage]:
    """For a model with a `call` of its own, the recorded graph tells what feeds what."""
    outputs, names = model(inputs, training=True), _names(model)  # without training, dropout would not show
    stages = {x._node: Stage(x._node, "input", None, [], [x.shape]) for x in nested.leaves(inputs)}
    keys: dict[Node | None, Any] = {node: node for node in stages}
    nodes = {node for output in nested.leaves(outputs) for node in ancestors(output._node)}
    for node in sorted(nodes, key=lambda node: node.time):
        reads = [keys[parent] for parent in node.parents if parent in keys]
        if not reads:
            continue  # it is computed from weights alone
        call = next(iter(node.scope.from_the_outside()[1:]), None)  # of one of the model's own layers
        key = keys[node] = call or node
        earlier = stages[key].reads if key in stages else []
        reads = earlier + [each for each in reads if each is not key]
        name = names.get(call.layer, str(call.layer)) if call else node.op.name
        stages[key] = Stage(key, name, call and call.layer, reads, [node.shape])
    yield from stages.values()
