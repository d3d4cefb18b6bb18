"""One network in training. It runs the loop of `fit` for an epoch at a time, so that it can be paused."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu import evaluation, nn
from tinygrad_edu.autograd.backward import backpropagate, needs_grad
from tinygrad_edu.autograd.graph import Node, ancestors, set_recording, switched
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.playgrounds.points import Points
from tinygrad_edu.playgrounds.settings import OPTIMIZER_CALLS, Settings
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import collected_warnings
from tinygrad_edu.support.random import drawing_from
from tinygrad_edu.training import Sequential, loop
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.stages import Stage, stages_of

SHARES = (0.7, 0.3, 0)  # for training, cross-validation and test
MOST_EPOCHS = 10_000
DIVERGED = 1e12  # a loss
# In float32, the rounding of two machines soon grows into different runs, and a shared one would not repeat.
DTYPE = "float64"


class Task(NamedTuple):
    """What follows from the kind of target."""

    outputs: int
    loss: type[nn.Loss]
    loss_options: dict[str, bool]
    metric: str


def task_for(points: Points) -> Task:
    if points.classes is None:
        return Task(1, nn.MeanSquaredError, {}, "mae")
    if len(points.classes) == 2:
        return Task(1, nn.BinaryCrossentropy, {"from_logits": True}, "accuracy")
    return Task(len(points.classes), nn.SparseCategoricalCrossentropy, {"from_logits": True}, "accuracy")


class Score(NamedTuple):
    loss: float  # without the penalty
    metric: float


class Pass(NamedTuple):
    """The whole training set, sent forward and backward."""

    outputs: Tensor
    stages: list[Stage]
    gradients: dict[Node, Array]  # of the cost


class Run:
    def __init__(self, settings: Settings, points: Points) -> None:
        self.settings, self.points, self.task = settings, points, task_for(points)
        self.rates: list[float] = []  # that of each epoch so far
        self.mistakes: list[str] = []
        self.ending: str | None = None  # why it can go no further
        self._generator = np.random.default_rng(settings.seed)
        with self._on_its_own():
            y = points.y if points.classes else (points.y - points.y.mean()) / points.y.std()
            self.train_set, self.cv_set, _ = evaluation.split(
                points.X, y, SHARES, stratify=bool(points.classes)
            )
            self.model = self._new_model()
            # No training yet, but `fit` makes the weights, and looks for mistakes.
            history = self.model.fit(*self.train_set, epochs=0, verbose=0)
        self.guessing: float = history.guessing["loss"]
        # At the start, and then after each epoch.
        self.train_scores, self.cv_scores = [self._score(self.train_set)], [self._score(self.cv_set)]

    @property
    def epoch(self) -> int:
        return len(self.rates)

    def _new_model(self) -> Sequential:
        settings, task = self.settings, self.task
        penalty = nn.L2(settings.l2) if settings.l2 else None
        options: Any = {"kernel_regularizer": penalty, "dtype": DTYPE}
        self.dense = [
            *(
                nn.Dense(n, settings.activation, name=f"layer_{i}", **options)
                for i, n in enumerate(settings.layers, 1)
            ),
            nn.Dense(task.outputs, name="output", **options),
        ]
        self.scaler = nn.Normalization(dtype=DTYPE) if settings.standardize else None
        if self.scaler:
            self.scaler.adapt(self.train_set[0])
        model = Sequential([self.scaler, *self.dense] if self.scaler else self.dense)
        optimizer, options = OPTIMIZER_CALLS[settings.optimizer]
        model.compile(
            optimizer(settings.rate, **options),
            task.loss(**task.loss_options),
            [task.metric],
            jit_compile=False,
        )
        return model

    def set_rate(self, rate: float) -> None:
        self.settings = replace(self.settings, rate=rate)
        self.model.optimizer.learning_rate = rate

    def train_one_epoch(self) -> None:
        """One that blows up is undone, so that what is on show stays a network that can be looked into."""
        if self.ending:
            return
        before = self.model.get_weights()
        try:
            with self._on_its_own():  # `fit` itself would check the data all over again, at every frame
                loop.train(
                    self.model, Batch(*self.train_set), None, 1, self.settings.batch, True, [], verbose=0
                )
            score = self._score(self.train_set)
        except FloatingPointError:
            score = Score(math.inf, math.nan)
        if not score.loss < DIVERGED:
            self.model.set_weights(before)
            self.ending = (
                f"Training diverged in epoch {self.epoch + 1}: the loss was astronomical. What you see is "
                "the network just before. If the inputs are large, standardize them. Otherwise each step "
                "overshot further than the last, so lower the learning rate, or λ."
            )
            return
        self.rates.append(self.settings.rate)
        self.train_scores.append(score)
        self.cv_scores.append(self._score(self.cv_set))
        if self.epoch == MOST_EPOCHS:
            self.ending = f"That is {MOST_EPOCHS:,} epochs, the most for one run. Press Reset to start again."

    def _score(self, examples: tuple[Array, Array]) -> Score:
        figures = loop.score(self.model, Batch(*examples))
        return Score(figures["data_loss"], figures[self.task.metric])

    def whole_pass(self) -> Pass:
        X, y = self.train_set
        with set_recording(True):
            outputs = self.model(X)
            cost = self.model.loss(y, outputs) + self.model.penalty()
        walk = backpropagate(ancestors(cost._node, needs_grad), np.ones_like(cost.data))
        return Pass(outputs, stages_of(self.model, outputs), dict(walk))

    @contextmanager
    def _on_its_own(self) -> Iterator[None]:
        """A run has its own random numbers, and its warnings go to the page."""
        heard: list[str] = []
        with drawing_from(self._generator), switched(collected_warnings, heard):
            yield
        self.mistakes = list(dict.fromkeys(self.mistakes + heard))[:10]
