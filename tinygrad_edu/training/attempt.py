"""What `fit` remembers since the model was compiled, and what it says when training has come to nothing."""

import contextlib
import copy
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import BatchNormalization
from tinygrad_edu.nn.losses import FunctionLoss
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.input_summary import sample_rows
from tinygrad_edu.support.several import Several
from tinygrad_edu.training import loop
from tinygrad_edu.training.checks import check_batches_have_a_spread, check_targets_are_in_reach
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.guessing import Guess
from tinygrad_edu.training.input_scale import InputScale
from tinygrad_edu.training.outputs import heads
from tinygrad_edu.training.replay.inventory import may_remember
from tinygrad_edu.training.twins import twin_of, without_a_trace

REAL_ATTEMPT = 100  # steps; after fewer, nobody expects much
FEWEST_STEPS = 10  # after which anything at all is said
NO_PROGRESS = 0.01  # of the possible gain
LARGE_TARGETS = 1_000
KEPT_TARGETS = 2**19  # values
MOST_CLASSES = 1_000  # of more, a sample does not show how common each one is


class Standing(NamedTuple):
    """The model's loss, measured afresh, beside that of guessing."""

    loss: float
    guessing: float
    possible_gain: float

    def progress(self, loss: float) -> float:
        """From 0 for guessing to 1 for perfection."""
        return (self.guessing - loss) / self.possible_gain if self.possible_gain > 0 else math.nan


class Attempt:
    """Training with one optimizer and loss. From `starting_weights`, a check-up can run it again."""

    sample: Batch  # of the examples in the latest fit, to which the next three belong too
    batch_size, shuffle = 32, True
    class_weight: Mapping[Any, float] | str | None = None
    lag_warning: str | None = None  # if that applied after the latest fit

    def __init__(self) -> None:
        self.starting_weights: dict[str, Array] = {}
        self._has_warned = False

    def look_ahead(self, model: Any, training: Batch, validation: Batch | None, probe: Any) -> None:
        """Warn of a fit that cannot work, and note what is needed to judge this one afterwards."""
        self.carry_on(model, training, rows := sample_rows(training.X))
        model._training_sample = self.sample.X if len(self.sample.X) == len(rows) else training.X[rows]
        has_a_scale = not (probe is None or isinstance(training.X, Several) or model._keeps_integers())
        model._input_scale = InputScale(model._training_sample) if has_a_scale else None
        check_batches_have_a_spread(model, self.batch_size)
        if probe is not None:
            for head, y, output in heads(model, self.sample.y, probe):
                check_targets_are_in_reach(head.loss, output, y)
            model.history._guess = None if model._output_names else self.guess(model, probe)
        if validation is not None:
            model._check_scale(validation.X, "the validation set")

    def carry_on(self, model: Any, training: Batch, rows: Array) -> None:
        """Called as each fit begins. A layer that has only now been unfrozen starts from here."""
        most = len(rows) if training.y is None else max(KEPT_TARGETS // training.y[0].size, 64)
        self.sample = training.rows(rows[:: math.ceil(len(rows) / most)])
        self.lag_warning = None
        for name, weight in model.named_weights().items():
            if weight.requires_grad and name not in self.starting_weights:
                self.starting_weights[name] = weight.numpy()

    def guess(self, model: Any, probe: Tensor) -> Guess | None:
        """Finding it takes extra calls of the loss, which one that counts or logs its calls must not get."""
        loss = model.loss
        if isinstance(loss, FunctionLoss) and may_remember(loss.function):
            return None
        width = math.prod(probe.shape[1:])
        if width > MOST_CLASSES * self.sample.y[0].size:
            return None
        try:
            return Guess(model, self.sample, probe, self.batch_size)
        except (TypeError, copy.Error):  # the loss cannot be copied, as it holds a file, say
            return None

    def review(self, model: Any) -> None:
        """Warn if the fit that has just ended went wrong, though only once."""
        history, message = model.history, None
        if self._has_warned or history._guess is None or not history.history.get("data_loss"):
            return
        # The user's code may refuse our extra calls, which must not cost them the result of their training.
        with contextlib.suppress(Exception):
            message = self._complaint(
                model, history._guess, history.history["data_loss"][-1], history.replay.steps
            )
        if message:
            self._has_warned = True
            warn(message)

    def _complaint(self, model: Any, guess: Guess, last_loss: float, steps: int) -> str | None:
        if steps < FEWEST_STEPS:
            return None
        lagging, has_large_targets = _lagging_layer(model), np.abs(self.sample.y).mean() > LARGE_TARGETS
        if steps < REAL_ATTEMPT and not (lagging or has_large_targets):
            return None
        with without_a_trace(model):
            is_well_ahead = last_loss < guess.loss - 0.3 * abs(guess.loss)
            if is_well_ahead and not lagging:  # the usual case, and the cheap one
                return None
            # Dropout raises the loss in training, and an epoch's mean is out of date, so measure it afresh.
            examples = self.sample.at_most(max(steps * self.batch_size // 4, 256))
            now = standing(model, guess, examples, self.batch_size)

        if lagging and now.progress(last_loss) > 0.1:  # it has learnt, whatever evaluate may say
            if now.progress(now.loss) < now.progress(last_loss) - 0.25:
                self.lag_warning = _about_lagging(lagging, last_loss, now.loss)
            return self.lag_warning
        if has_large_targets and now.progress(now.loss) < -1:
            return _about_large_targets(self.sample.y, now)
        if steps >= REAL_ATTEMPT and now.progress(now.loss) < NO_PROGRESS:
            return (
                f"After {steps:,} steps, the model's loss is no better than guessing. It is {now.loss:.3g}, "
                "and giving the same answer for every example, without looking at X, scores "
                f"{now.guessing:.3g}. To find out why, and what to change, run: "
                "print(tg.checkup(model, X, y))"
            )
        return None


def standing(model: Any, guess: Guess, examples: Batch, batch_size: int) -> Standing:
    """Measured on a copy. A loss of the user's own may depend on the size of a batch, so that is kept."""
    twin, size = twin_of(model), batch_size if model.loss.task is None else None
    loss = loop.score(twin, examples, size)["data_loss"]
    return Standing(loss, guess.loss_on(examples, size), guess.possible_gain)


def steps_taken(model: Any) -> int:
    """By the model's optimizer, in all. A model file keeps this too."""
    return max((state.steps for state in model.optimizer.states().values()), default=0)


def _lagging_layer(model: Any) -> BatchNormalization | None:
    """One whose moving averages still owe much to the 0 and 1 that they started from."""
    layers = [each for each in model.named_layers().values() if isinstance(each, BatchNormalization)]
    in_use = [each for each in layers if each.trainable and each.built]
    return next((each for each in in_use if each.momentum ** steps_taken(model) > 0.001), None)


def _about_lagging(layer: BatchNormalization, in_training: float, afterwards: float) -> str:
    return (
        f"The loss was {in_training:.3g} in training, but evaluate and predict will do worse: "
        f"{afterwards:.3g} on the same examples. In training, {layer} uses each batch's own mean and "
        "variance. Afterwards it uses their moving averages, and in so short a fit those have not caught up. "
        f"Train for at least {math.ceil(math.log(0.001, layer.momentum)):,} steps, or let them move faster, "
        f"with nn.BatchNormalization(momentum={0.9 if layer.momentum > 0.9 else 0.5})."
    )


def _about_large_targets(y: Array, now: Standing) -> str:
    return (
        f"The model does worse than always guessing the same value: its loss is {now.loss:.3g}, against "
        f"{now.guessing:.3g}. The targets reach {np.abs(y).max():,.0f}, but a network's outputs start near 1 "
        "and grow slowly. Train a new model on standardized targets, and turn its predictions back:\n"
        f"{how_to_standardize(y)[1]}\nTo try that out, run: print(tg.checkup(model, X, y))"
    )


def how_to_standardize(y: Array) -> tuple[int | None, str]:
    """The axis, and the lines to write. Several targets are scaled one by one, unless some never vary."""
    axis = 0 if y.ndim == 2 and y.shape[1] > 1 and y.std(0).min() > 0 else None
    mean, std = ("y.mean()", "y.std()") if axis is None else ("y.mean(0)", "y.std(0)")
    return (
        axis,
        f"    model.fit(X, (y - {mean}) / {std}, ...)\n    predictions = model.predict(X) * {std} + {mean}",
    )
