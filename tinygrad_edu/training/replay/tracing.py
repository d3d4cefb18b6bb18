"""Turning `model.train_step` into a program, by running it once on stand-ins. That changes nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.autograd.labels import with_dtype
from tinygrad_edu.autograd.op import Op, Options, plain, tracing
from tinygrad_edu.autograd.ops import traits
from tinygrad_edu.autograd.tensor import SPENT, Tensor
from tinygrad_edu.compiler.memory_ops import Action, Check, changed, overwrite, take
from tinygrad_edu.compiler.program import CompileError, Program, Value
from tinygrad_edu.compiler.replaying.tracing import StepTracer, check_no_old_values_are_read, do_the_same
from tinygrad_edu.compiler.traced import Traced
from tinygrad_edu.compiler.tracing import TracedGenerator
from tinygrad_edu.nn import Optimizer
from tinygrad_edu.support.arrays import Array, peek
from tinygrad_edu.support.errors import is_the_librarys
from tinygrad_edu.support.random import drawing_from
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.metrics import Scoreboard
from tinygrad_edu.training.plain_step import as_in_fit
from tinygrad_edu.training.replay.inventory import Inventory
from tinygrad_edu.training.replay.updates import Update, updates_for
from tinygrad_edu.training.summary import default_name


def traced_step(
    model: Any, train_step: Callable[[Any], Any], examples: Batch, rows: Array, inventory: Inventory
) -> "TracedStep":
    """The user's own code is traced twice. What differs between the two would be frozen in a replay."""
    with inventory.restored_afterwards():
        first = TracedStep(model, train_step, examples, rows, inventory)
        if inventory.own_code:
            second = TracedStep(model, train_step, examples, rows, inventory)
            if not do_the_same(first.program, second.program):
                raise CompileError(
                    "it does not do the same twice running. It may count its calls, draw from np.random, or "
                    "keep a result or a gradient for the next step. Keep such a value in a weight made with "
                    "add_weight(..., trainable=False), and change that through its .data; for random "
                    "numbers, use layers such as nn.Dropout and nn.GaussianNoise"
                )
    return first


class TracedStep(StepTracer):
    """The program's inputs are the batch's row numbers, all the examples, the weights and their gradients."""

    def __init__(
        self, model: Any, train_step: Callable[[Any], Any], examples: Batch, rows: Array, inventory: Inventory
    ) -> None:
        super().__init__()
        self.inputs: list[Value] = []
        self.arrays: dict[Value, Array] = {}  # where a replay will find each input but the first
        self.updates: list[Update] = []
        self.names = LayerNames()
        self._has_the_users_word = model.jit_compile is True
        self.homes: dict[Tensor, Value] = {}
        self.written: dict[Tensor, None] = {}
        self._inventory, self._latest = inventory, dict[Tensor, Value]()
        self._gradient_homes: dict[Tensor, Value] = {}
        self._updates_of: dict[Any, list[Update]] = {}

        scores = _TracedScores(model)
        with switched(tracing, self), drawing_from(TracedGenerator(self)), as_in_fit(scores):
            batch = self._gathered(examples, self._input(rows, "rows"))
            self._stand_in_for_the_tensors()
            figures = train_step(batch._replace(X=with_dtype(batch.X, model.input_dtype)).as_data())
            for tensor in self.homes:
                self._write_back(tensor)
        if self.escapes:
            raise CompileError(
                f"a value leaves for Python through {self.escapes[0]}. A replay would go on using what that "
                "was at the first step. Keep to tensors: use np.where in place of an if, and return a "
                "figure such as the loss as a tensor, without .item()"
            )
        self.figures = list(figures)
        self.spent = {p for p in self.written if p._grad is not None and p._grad_time == SPENT}
        results = (plain(each) for each in (*figures.values(), *scores.handed_over))
        outputs = [self.value_of(y if isinstance(y, Traced) else np.asarray(y)) for y in results]
        self.program = Program(self.inputs, self.steps, outputs, self.constants)
        self._finish()

    def _input(self, array: Array, name: str) -> Traced:
        stand_in = self.stand_in(array)
        stand_in.symbol.name = name
        self.inputs.append(stand_in.symbol)
        return stand_in

    def _gathered(self, examples: Batch, rows: Traced) -> Batch:
        parts: dict[str, Array] = dict.fromkeys(Batch._fields)
        for name, everything in examples._asdict().items():
            if everything is not None:
                stand_in = self._input(everything, f"all_{name}")
                self.arrays[stand_in.symbol] = everything
                parts[name] = take(stand_in, rows, axis=0)
                parts[name].symbol.name = name
        self._batch_values = {part.symbol for part in parts.values() if part is not None}
        return Batch(**parts)

    def _stand_in_for_the_tensors(self) -> None:
        for tensor, (owner, name) in self._inventory.tensors.items():
            tensor._data = self._input(peek(tensor._data), f"{self.names.of(owner)}_{name}")
            tensor._grad = peek(tensor._grad)  # one that an earlier trace left behind
            self.homes[tensor] = self._latest[tensor] = tensor._data.symbol

    def record_rule(self, op: Op, position: int, arguments: Sequence[Any], options: Options) -> Array:
        if not (self._has_the_users_word or is_the_librarys(op.rules[position])):
            raise CompileError(f"a backward rule of {op.name} is your own code")
        return super().record_rule(op, position, arguments, options)

    def note_update(
        self, optimizer: Optimizer, parameters: Sequence[Tensor], gradients: Sequence[Array]
    ) -> None:
        """What `Optimizer.apply` does while we watch."""
        if (key := (id(optimizer), *map(id, parameters))) not in self._updates_of:
            self._updates_of[key] = self._new_updates(optimizer, parameters)
        for parameter, gradient in zip(parameters, gradients, strict=True):
            self._write_back(parameter)
            self.note(overwrite, self._gradient_homes[parameter], gradient, like=parameter._data)
        for update in self._updates_of[key]:
            # Its settings are noted only so that two traces differ if the step itself changes them.
            settings = {k: v for k, v in vars(optimizer).items() if isinstance(v, int | float)}
            self.note(Action(update.take_step, f"{type(optimizer).__name__.lower()}_update", settings))
        for p in parameters:
            p._data.symbol = self._latest[p] = self.note(changed, self.homes[p], like=p._data)
            p._mark_written()
            self.written[p] = None

    def _new_updates(self, optimizer: Optimizer, parameters: Sequence[Tensor]) -> list[Update]:
        if not all(p in self.homes for p in parameters):
            raise CompileError(
                "it updates a tensor that is not the model's. Keep it in an attribute of the model"
            )
        if any(p in self._gradient_homes for p in parameters):
            raise CompileError(
                "it updates one weight with two optimizers, or in two different lists of weights"
            )
        updates = updates_for(optimizer, parameters)
        for update in updates:
            for p, w, g in zip(update.parameters, update.weights, update.gradients, strict=True):
                self._gradient_homes[p] = home = self._input(g, "gradient").symbol
                home.gradient_of = self.homes[p]
                self.arrays |= {self.homes[p]: w, home: g}
        self.updates += updates
        return updates

    def _write_back(self, tensor: Tensor) -> None:
        """If the step has given the tensor new values, as it does a moving average, put them in its place."""
        if getattr(tensor._data, "symbol", None) is not self._latest[tensor]:
            self._latest[tensor] = self.note(overwrite, self.homes[tensor], tensor._data, like=tensor._data)
            tensor._data = Traced(peek(tensor._data), self._latest[tensor], self)
            self.written[tensor] = None

    def _finish(self) -> None:
        live = self.program.without_dead_steps()
        check_no_old_values_are_read(live)
        needed = {*live.outputs, *(x for step in self.steps for x in step.reads())}
        self.homes = {tensor: home for tensor, home in self.homes.items() if home in needed}
        for home in self.homes.values():
            self.arrays.setdefault(home, np.empty(home.shape, home.dtype))
        if not self._inventory.own_code:  # then fit has checked all the targets and weights already
            given, steps = self._batch_values, []
            for step in self.steps:
                if step.op in traits.RECASTING and step.inputs[0] in given:
                    given.add(step.result)
                if not (isinstance(step.op, Check) and step.inputs[0] in given):
                    steps.append(step)
            self.program = replace(self.program, steps=steps)


class _TracedScores(Scoreboard):
    """It notes which targets and outputs the step hands to the metrics."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.handed_over: list[Array] = []

    def add_outputs(self, y: Array, outputs: Array) -> None:
        self.handed_over += [y, outputs] if self.model.metrics else []


class LayerNames:
    """Names for the code: dense, dense_1 and so on, unless a layer has a name of its own."""

    def __init__(self) -> None:
        self._names, self._uses = dict[int, str](), Counter[str]()

    def of(self, layer: Any) -> str:
        if id(layer) not in self._names:
            self._names[id(layer)] = default_name(type(layer), self._uses, str(getattr(layer, "name", "")))
        return self._names[id(layer)]
