"""Making a program by watching code run.

The code is given stand-ins for its arrays (see `traced.py`), and each thing that it does with one becomes a
step. Tensors hold such stand-ins as they would any array. So the program has what a graph lacks: where
each mask, index, statistic and random number came from.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.graph import scope, switched
from tinygrad_edu.autograd.op import Op, Options, tracing
from tinygrad_edu.compiler.numpy_calls import NumPyCall, draw
from tinygrad_edu.compiler.program import Program, Step, Value, parts
from tinygrad_edu.compiler.traced import Traced, examples_of
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import users_frame
from tinygrad_edu.support.random import drawing_from


class Tracing(NamedTuple):
    """A doubt says why the program may be wrong for other inputs: a value escaped into Python, say."""

    program: Program
    doubts: list[str]


def trace(function: Callable[..., Sequence[Array]], *examples: Array) -> Tracing:
    """Run `function(*examples)`, which returns a list of arrays, and note all that it computes from them."""
    tracer = Tracer()
    inputs = [tracer.stand_in(example) for example in examples]
    values = [each.symbol for each in inputs]
    with switched(tracing, tracer), drawing_from(TracedGenerator(tracer)):
        outputs = [tracer.value_of(np.asarray(y) if np.isscalar(y) else y) for y in function(*inputs)]
    advice = "Keep to tensors, with np.where in place of an if or of a mask as an index"
    doubts = [f"a value left the graph through {escape}. {advice}" for escape in tracer.escapes]
    return Tracing(Program(values, tracer.steps, outputs, tracer.constants), doubts)


class Tracer:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.constants: dict[Value, Array] = {}
        self.escapes: list[str] = []
        self._by_content: dict[Any, Value] = {}
        self._generator = np.random.default_rng(0)  # so that tracing uses up none of your random numbers

    def stand_in(self, example: Array) -> Traced:
        return Traced(example, Value(np.shape(example), np.result_type(example)), self)

    def record(self, op: Op, inputs: Sequence[Any], options: Options) -> Array:
        """Compute on the examples, and note the step. What comes of constants alone is just a constant."""
        arguments = tuple(inputs), options
        traced = [part for part in parts(arguments) if isinstance(part, Traced)]
        with switched(tracing, None), drawing_from(self._generator):
            example = self.example(op, *examples_of(arguments))
        if not traced and not isinstance(op, NumPyCall):
            return example
        if any(isinstance(part, Traced) and part.dtype == bool for part in parts(options.get("index"))):
            self.escape("a mask used as an index, which sets the size of the result")
        result = self.stand_in(example)
        result.note_views(traced)
        inputs, options = nested.mapped(self.value_of, arguments, nested.is_record)
        self.steps.append(Step(op, tuple(inputs), options, result.symbol, scope.get()))
        return result

    def example(self, op: Op, inputs: Sequence[Any], options: Options) -> Array:
        return op._run(inputs, options)

    def record_rule(self, op: Op, position: int, arguments: Sequence[Any], options: Options) -> Array:
        """A backward rule is NumPy code like any other, so we watch it run."""
        return op.rules[position](*arguments, **options)

    def note_check(self, check: Callable[..., Any], value: Traced, settings: Sequence[Any]) -> None:
        """A program that is written out or exported leaves the library's checks behind."""

    def value_of(self, argument: Any) -> Any:
        if isinstance(argument, Traced):
            return argument.symbol
        if not isinstance(argument, np.ndarray | range):
            return argument
        array = np.asarray(argument)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._by_content:
            self._by_content[key] = value = Value(array.shape, array.dtype)
            self.constants[value] = np.frombuffer(key[2], array.dtype).reshape(array.shape)
        return self._by_content[key]

    def escape(self, how: str) -> None:
        frame, _ = users_frame()
        self.escapes.append(
            how + (f", in line {frame.f_lineno} of {frame.f_code.co_filename}" if frame else "")
        )


class TracedGenerator:
    """Stands in for NumPy's random generator, so that each draw is a step."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer

    def __getattr__(self, method: str) -> Any:
        if not callable(found := getattr(self._tracer._generator, method)):
            return found
        return lambda *inputs, **options: self._tracer.record(draw(method), inputs, options)
