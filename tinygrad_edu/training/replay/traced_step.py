"""Turning `model.train_step` into a program, by running it on stand-ins for the batch and the weights."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.autograd.op import Op, Options, plain, tracing
from tinygrad_edu.autograd.tensor import SPENT, Tensor
from tinygrad_edu.compiler.memory_ops import Action, changed, overwrite, take
from tinygrad_edu.compiler.program import CompileError, Program, Value
from tinygrad_edu.compiler.replaying.step_tracer import (
    StepTracer,
    Stored,
    check_no_old_values_are_read,
    without_checks_of,
)
from tinygrad_edu.compiler.traced import Traced
from tinygrad_edu.compiler.tracing import TracedGenerator
from tinygrad_edu.nn import Optimizer
from tinygrad_edu.support import several
from tinygrad_edu.support.arrays import Array, peek
from tinygrad_edu.support.random import drawing_from
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.outputs import Head
from tinygrad_edu.training.own_step import step_of
from tinygrad_edu.training.plain_step import as_in_fit
from tinygrad_edu.training.replay.inventory import Inventory
from tinygrad_edu.training.replay.own_code import is_ours
from tinygrad_edu.training.replay.updates import Update, updates_for
from tinygrad_edu.training.scoreboard import Scoreboard
from tinygrad_edu.training.summary import default_name


class TracedStep(StepTracer):
    """The program's inputs are the batch's row numbers, all the examples, the weights and their gradients.

    If the model is a twin, `originals` leads from its tensors back to the real ones.
    """

    def __init__(self, model: Any, inventory: Inventory, originals: Mapping[Tensor, Tensor]) -> None:
        super().__init__()
        self._model, self._inventory, self._originals = model, inventory, originals
        self._before = inventory.snapshot()
        self._inputs: list[Value] = []
        self._input_of: dict[Tensor, Value] = {}
        self._gradient_of: dict[Tensor, Value] = {}
        self._stepped_with: dict[Tensor, Value | None] = {}
        self._latest: dict[Tensor, Value] = {}  # what each tensor's input holds by now
        self._updates_of: dict[Any, list[Update]] = {}

        # What a replay needs besides the program. These tensors are the real ones.
        self.arrays: dict[Value, Array] = {}  # where it will find each input but the first
        self.copies: dict[Tensor, Array] = {}  # the tensors' arrays among those
        self.written: set[Tensor] = set()
        self.gradients: dict[
            Tensor, tuple[Array, bool]
        ] = {}  # as the step leaves each, and whether it is spent
        self.updates: list[Update] = []
        self.names = LayerNames()

    def run(self, examples: Batch, rows: Array) -> Self:
        scores = _TracedScores(self._model)
        with switched(tracing, self), drawing_from(TracedGenerator(self)), as_in_fit(scores):
            batch = self._gathered(examples, self._input(rows, "rows"))
            self._stand_in_for_the_tensors()
            figures = step_of(self._model)(batch.as_data())
            for tensor in self._input_of:
                self._write_back(tensor)
                self._keep_gradient(tensor)
        if self.escapes:
            raise CompileError(
                f"a value leaves for Python through {self.escapes[0]}. A replay would go on using what that "
                "was at the first step. Keep to tensors: use np.where in place of an if, compute a new array "
                "in place of out=, and return a figure such as the loss as a tensor, without .item()"
            )
        self.figures, self.heads = list(figures), scores.heads
        results = (plain(each) for each in (*figures.values(), *scores.handed_over))
        outputs = [self.value_of(y if isinstance(y, Traced) else np.asarray(y)) for y in results]
        self.program = Program(self._inputs, self.steps, outputs, self.constants)
        check_no_old_values_are_read(self.program.without_dead_steps())
        if not self._inventory.own_code:  # then fit has checked all the targets and weights already
            sound = (each for part in batch[1:] if part is not None for each in several.arrays_in(part))
            self.program = without_checks_of(self.program, [each.symbol for each in sound])
        self._make_working_copies()
        return self

    # The inputs.

    def _input(self, array: Array, name: str) -> Traced:
        stand_in = self.stand_in(array)
        stand_in.symbol.name = name
        self._inputs.append(stand_in.symbol)
        return stand_in

    def _gathered(self, examples: Batch, rows: Traced) -> Batch:
        parts: dict[str, Array] = dict.fromkeys(Batch._fields)
        for field, part in examples._asdict().items():
            if part is not None:
                arrays = several.arrays_in(part)
                names = [field] if len(arrays) == 1 else [f"{field}{i + 1}" for i in range(len(arrays))]
                taken = [self._rows_of(*each, rows, field == "X") for each in zip(arrays, names, strict=True)]
                parts[field] = several.with_arrays(part, taken)
        return Batch(**parts)

    def _rows_of(self, everything: Array, name: str, rows: Traced, is_input: bool) -> Array:
        stand_in = self._input(everything, f"all_{name}")
        self.arrays[stand_in.symbol] = everything
        taken = take(stand_in, rows, axis=0)
        if is_input and everything.dtype != (dtype := self._model._dtype_for(everything)):
            taken.symbol.name = f"{name}_as_given"
            taken = taken.astype(dtype)
        taken.symbol.name = name
        return taken

    def _stand_in_for_the_tensors(self) -> None:
        for tensor, (owner, name) in self._inventory.tensors.items():
            value = self._input(peek(tensor._data), f"{self.names.of(owner)}_{name}").symbol
            self._input_of[tensor] = value
            self._now_holds(tensor, value)
            tensor._grad = peek(tensor._grad)  # one that an earlier trace left behind

    def _now_holds(self, tensor: Tensor, value: Value) -> None:
        self._latest[tensor] = value
        tensor._data = Stored(peek(tensor._data), value, self, on_write=lambda: self._write_back(tensor))

    def _real(self, tensor: Tensor) -> Tensor:
        return self._originals.get(tensor, tensor)

    def _make_working_copies(self) -> None:
        needed = {*self.program.outputs, *(x for step in self.program.steps for x in step.reads())}
        for tensor, value in self._input_of.items():
            if value in needed:
                array = self.arrays.setdefault(value, np.empty(value.shape, value.dtype))
                self.copies[self._real(tensor)] = array

    # What the step changes.

    def note_update(
        self, optimizer: Optimizer, parameters: Sequence[Tensor], gradients: Sequence[Array]
    ) -> None:
        """What `Optimizer.apply` does while we watch."""
        if (key := (id(optimizer), *map(id, parameters))) not in self._updates_of:
            self._updates_of[key] = self._new_updates(optimizer, parameters)
        self.refuse_changes_to_optimizers(self._inventory.changes_since(self._before))
        for parameter, gradient in zip(parameters, gradients, strict=True):
            self._write_back(parameter)
            self._stepped_with[parameter] = getattr(gradient, "symbol", None)
            self.note(overwrite, self._gradient_of[parameter], gradient, like=parameter._data)
        for update in self._updates_of[key]:
            self.note(Action(update.take_step, f"{type(optimizer).__name__.lower()}_update"))
        for p in parameters:
            p._data.symbol = self._latest[p] = self.note(changed, self._input_of[p], like=p._data)
            p._mark_written()
            self.written.add(self._real(p))

    def _new_updates(self, optimizer: Optimizer, parameters: Sequence[Tensor]) -> list[Update]:
        if not all(p in self._input_of for p in parameters):
            raise CompileError(
                "it updates a tensor that is not the model's. Keep it in an attribute of the model"
            )
        if any(p in self._gradient_of for p in parameters):
            raise CompileError(
                "it updates one weight with two optimizers, or in two different lists of weights"
            )
        traced = {self._real(p): p for p in parameters}
        with switched(tracing, None):
            updates = updates_for(optimizer, list(traced))
        for update in updates:
            for real, w, g in zip(update.parameters, update.weights, update.gradients, strict=True):
                self.arrays[self._input_of[traced[real]]] = w
                self._gradient_of[traced[real]] = self._gradient_input(traced[real], g)
        self.updates += updates
        return updates

    def _gradient_input(self, tensor: Tensor, array: Array) -> Value:
        value = self._input(array, "gradient").symbol
        value.gradient_of, self.arrays[value] = self._input_of[tensor], array
        return value

    def _write_back(self, tensor: Tensor) -> None:
        """If the step has given the tensor new values, as it does a moving average, put them in its place."""
        if getattr(tensor._data, "symbol", None) is self._latest[tensor]:
            return
        value = self.note(overwrite, self._input_of[tensor], tensor._data, like=tensor._data)
        if isinstance(tensor._data, Stored):
            tensor._data.symbol = self._latest[tensor] = value
        else:
            self._now_holds(tensor, value)
        self.written.add(self._real(tensor))

    def _keep_gradient(self, tensor: Tensor) -> None:
        """A callback may read it."""
        if isinstance(tensor._grad, Traced):
            is_spent = tensor._grad_time == SPENT
            is_the_one_used = (
                is_spent and self._stepped_with.get(tensor) is tensor._grad.symbol
            )  # unless clipped
            value = self._gradient_of[tensor] if is_the_one_used else None
            if value is None:
                value = self._gradient_input(tensor, np.zeros(tensor.shape, tensor.dtype))
                self.note(overwrite, value, tensor._grad, like=tensor._grad)
            self.gradients[self._real(tensor)] = self.arrays[value], is_spent

    # What we cannot follow.

    def record_rule(self, op: Op, position: int, arguments: Sequence[Any], options: Options) -> Array:
        if not (self._model.jit_compile is True or is_ours(op.rules[position])):
            raise CompileError(f"a backward rule of {op.name} is your own code")
        return super().record_rule(op, position, arguments, options)

    def refuse_changes_to_optimizers(self, changes: Iterable[tuple[Any, str]]) -> None:
        for owner, name in changes:
            if any(owner is update.optimizer for update in self.updates):
                raise CompileError(
                    f"it changes the optimizer's {name.lstrip('_')}, which a replay would not do again. Make "
                    "that change in a callback, such as LearningRateScheduler; or, for two rates, keep two "
                    "optimizers in attributes of the model"
                )


class _TracedScores(Scoreboard):
    """It notes which targets and outputs the step hands to the metrics."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.heads: list[Head] = []
        self.handed_over: list[Array] = []

    def add_output(self, head: Head, y: Array, output: Array) -> None:
        self.heads.append(head)
        self.handed_over += [y, output]


class LayerNames:
    """Names for the code: dense, dense_1 and so on, unless a layer has a name of its own."""

    def __init__(self) -> None:
        self._names, self._uses = dict[int, str](), Counter[str]()

    def of(self, layer: Any) -> str:
        if id(layer) not in self._names:
            self._names[id(layer)] = default_name(type(layer), self._uses, str(getattr(layer, "name", "")))
        return self._names[id(layer)]
