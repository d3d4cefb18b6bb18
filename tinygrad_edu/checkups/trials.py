"""Trials: training a copy briefly, with some changes, and judging whether those helped."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.checkups.patient import Patient
from tinygrad_edu.support.arrays import Array, all_finite
from tinygrad_edu.support.random import seeded
from tinygrad_edu.training import History, loop
from tinygrad_edu.training.attempt import REAL_ATTEMPT
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.twins import twin_of

PARTS = 8  # a loss is measured in parts, whose spread shows how much of a difference could be chance
SCORED_ROWS = 512
PATIENCE = 10  # times the steps, for a copy that may only be slow

# Shares of the possible gain, which is the whole way from guessing to perfection.
NOTICEABLE, SUBSTANTIAL = 0.05, 0.15
# Shares of a better copy's progress that a worse one lacks; see `Bench.shortfall`.
SOMEWHAT, CLEARLY, HALF, MOSTLY = 0.2, 0.3, 0.5, 0.75


class Setup:
    """A copy of the model, and how the data is prepared for it. A cure changes one of the two."""

    def __init__(self, model: Any) -> None:
        self.model = twin_of(model)
        self.input_steps: list[Callable[[Array], Array]] = []
        self.target_scale: tuple[Array, Array] | None = None  # it learns (y - the first) / the second

    def prepared(self, examples: Batch) -> Batch:
        X, y, weights = examples
        for step in self.input_steps:
            X = step(X)
        if self.target_scale is not None:
            y = (y - self.target_scale[0]) / self.target_scale[1]
        return Batch(X, y, weights)

    def train(self, examples: Batch, steps: int, batch_size: int) -> None:
        """For the whole number of epochs that comes nearest to this many steps."""
        examples = self.prepared(examples.rows(slice(steps * batch_size)))
        epochs = max(round(steps / math.ceil(len(examples.X) / batch_size)), 1)
        self.model.history, self.model.stop_training = History(), False
        with seeded(0):  # every trial gets the same batches
            loop.train(self.model, examples, None, epochs, batch_size, shuffle=True, callbacks=[], verbose=0)

    def losses(self, parts: Sequence[Batch]) -> Array:
        """The loss on each part, in the targets' own units and with no penalty."""
        with set_recording(False):
            found = np.array([self._loss(part) for part in parts])
        return np.where(np.isfinite(found), found, np.inf)

    def _loss(self, part: Batch) -> float:
        outputs = self.model(self.model._as_tensor(self.prepared(part).X), training=False)
        if self.target_scale is not None:
            outputs = outputs.numpy().reshape(part.y.shape) * self.target_scale[1] + self.target_scale[0]
        return (
            self.model.loss(part.y, outputs, part.weights).item() if all_finite(plain(outputs)) else math.inf
        )


Change: TypeAlias = Callable[[Setup], None]


class Trial(NamedTuple):
    """How a copy ended: its loss on each part of the examples that it saw, and of those that it did not."""

    rate: float
    on_seen: Array
    on_unseen: Array

    @property
    def loss(self) -> float:
        return float(self.on_seen.mean())

    @property
    def overall(self) -> float:
        return float(self.on_seen.mean() + self.on_unseen.mean()) / 2


class Bench:
    """Runs trials for one patient, each at most once, and compares them.

    `guessing` and `present` are not trained here. They are the scores of the best single answer, and of the
    model as the user has it now.
    """

    def __init__(self, patient: Patient) -> None:
        self.patient, self.rate = patient, float(patient.at_the_start.optimizer.learning_rate)
        self._seen = self.parts_of(patient.seen)
        self._unseen = self._seen if patient.unseen is None else self.parts_of(patient.unseen)
        self._done: dict[Any, Trial] = {}
        self.possible_gain = patient.guess.possible_gain
        self.guessing = Trial(0, self._guess_on(self._seen), self._guess_on(self._unseen))
        self.present = self.score(Setup(patient.as_it_stands))

    # Running a trial.

    def trial(
        self, changes: Sequence[Change] = (), rate: float | None = None, patiently: bool = False
    ) -> Trial:
        """With no arguments this is the control: the training as the user set it up."""
        rate = self.rate if rate is None else rate
        if (key := (tuple(changes), rate, patiently)) not in self._done:
            setup = self.trained(changes, rate, self.patient.steps * (PATIENCE if patiently else 1))
            overflowed = Trial(rate, np.full(len(self._seen), np.inf), np.full(len(self._unseen), np.inf))
            self._done[key] = self.score(setup) if setup else overflowed
        return self._done[key]

    def setup(self, changes: Sequence[Change] = (), rate: float | None = None) -> Setup:
        """A fresh copy from before training, with these changes made."""
        setup = Setup(self.patient.at_the_start)
        setup.model.optimizer.learning_rate = self.rate if rate is None else rate
        for change in changes:
            with seeded(1):
                change(setup)
        return setup

    def trained(
        self, changes: Sequence[Change], rate: float | None = None, steps: int = 0, on: Batch | None = None
    ) -> Setup | None:
        """Such a copy after its training, or None if it overflowed."""
        setup, examples = self.setup(changes, rate), on or self.patient.seen
        try:
            setup.train(examples, steps or self.patient.steps, min(self.patient.batch_size, len(examples.X)))
        except FloatingPointError:
            return None
        return setup

    def score(self, setup: Setup) -> Trial:
        rate = float(setup.model.optimizer.learning_rate)
        return Trial(rate, setup.losses(self._seen), setup.losses(self._unseen))

    def parts_of(self, examples: Batch) -> list[Batch]:
        """A large network gets few steps, and is scored on few rows, so that this is little of the work."""
        rows = min(len(examples.X), SCORED_ROWS, 8 * self.patient.steps)
        return [examples.rows(part) for part in np.array_split(np.arange(rows), min(PARTS, rows))]

    def loss_as_it_stands(self, examples: Batch) -> float:
        """To report. The parts of a small set differ in size, so their plain mean would be a little off."""
        parts = self.parts_of(examples)
        losses = Setup(self.patient.as_it_stands).losses(parts)
        return float(np.average(losses, weights=[len(part.X) for part in parts]))

    def _guess_on(self, parts: Sequence[Batch]) -> Array:
        return np.array([self.patient.guess.loss_on(part, len(part.y)) for part in parts])

    # Judging it.

    def shortfall(self, old: Array, new: Array, guessing: Array) -> float:
        """How much of the new losses' progress the old ones lack: 0 if they are level, 1 if they made none.

        Progress counts from guessing. So where guessing scores 2.3, 1.3 lacks half of the progress of 0.3.
        """
        before, after, start = float(old.mean()), float(new.mean()), float(guessing.mean())
        margin = NOTICEABLE * self.possible_gain
        if not (after < before - margin and after < start + margin):
            return 0.0
        return 1.0 if before >= start else (before - after) / (start - after)

    def helps(self, old: Trial, new: Trial, by: float, must_help_unseen: bool = False) -> bool:
        """Whether the old trial lacks at least the share `by` of the new one's progress.

        Merely memorizing faster is no help. So if the old trial was already learning, or the change is one
        that invites memorizing, as a higher rate does, the gain must show on unseen examples too.
        """
        if self.shortfall(old.on_seen, new.on_seen, self.guessing.on_seen) < by:
            return False
        if must_help_unseen or self.has_learnt(old):
            on_unseen = self.shortfall(old.on_unseen, new.on_unseen, self.guessing.on_unseen)
            return on_unseen >= by and self.has_learnt(new)
        return True

    def has_learnt(self, trial: Trial) -> bool:
        """Whether it beats guessing on unseen examples, by more than chance would."""
        gains = self.guessing.on_unseen - trial.on_unseen
        return bool(gains.mean() > max(2.5 * gains.std() / math.sqrt(len(gains)), 0.01 * self.possible_gain))

    def is_stuck(self, trial: Trial) -> bool:
        """Whether it got hardly any further than guessing, even on the examples that it saw."""
        return trial.loss > self.guessing.loss - SUBSTANTIAL * self.possible_gain

    def deserves_patience(self, changes: Sequence[Change]) -> bool:
        """Slow is not broken. But if the user has trained this very setup in earnest, we know how it ends."""
        return bool(changes) or self.patient.steps_trained < REAL_ATTEMPT
