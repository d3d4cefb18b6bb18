"""Guessing: the best that can be done without looking at X. A model that does no better has learnt nothing.

For a quantity the best guess is the mean, and for classes it is how common each one is. Among ten equally
common classes that gives a cross-entropy of ln 10 = 2.30, the loss at which so many trainings get stuck.
"""

import copy
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.transforms import gradients
from tinygrad_edu.nn import Loss, MeanAbsoluteError, activations
from tinygrad_edu.nn.losses import EPSILON, FunctionLoss
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import is_the_librarys
from tinygrad_edu.training import metrics
from tinygrad_edu.training.checks import last_activation
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.metrics import Metric
from tinygrad_edu.training.outputs import only_head

SEARCH_ROWS, SEARCH_STEPS = 1_024, 25
MOST_BATCHES = 64
BATCH_VALUES = 2**16  # outputs that are held at once


class Guess:
    """The best single answer for these examples. `probe` is some outputs of the model, to show their form."""

    def __init__(self, model: Any, examples: Batch, probe: Tensor, batch_size: int) -> None:
        self._loss: Loss = copy.deepcopy(model.loss)  # whose extra calls the original never hears of
        self._examples, self._batch_size = examples._replace(X=None), batch_size
        self._metrics: Mapping[str, Metric] = metrics.suited_to(only_head(model), examples.y)
        self._shape, self._dtype = probe.shape[1:], probe.dtype
        self._activation = getattr(last_activation(probe), "name", "linear")
        self._rows_at_once = max(BATCH_VALUES // math.prod(self._shape), 8)

    @functools.cached_property
    def answer(self) -> Array:
        """One row of outputs."""
        if is_the_users_own(self._loss):
            return self._search(one_for_all=True)[1][0]
        targets, weights = self._targets(), self._examples.weights
        if isinstance(self._loss, MeanAbsoluteError):
            return np.quantile(targets, 0.5, axis=0, weights=weights, method="inverted_cdf")
        if targets.dtype.kind == "f":
            mean = np.average(targets, 0, np.ones(len(targets)) if weights is None else weights)
        else:  # class numbers
            each = None if weights is None else np.repeat(weights, targets[0].size)
            counts = np.bincount(targets.ravel(), each, minlength=self._shape[-1])
            mean = counts / counts.sum()
        if not self._loss.from_logits:
            return mean
        p = np.clip(mean, EPSILON, 1 - EPSILON)
        return np.log(p / (1 - p) if self._loss.task == "binary" else p)

    @functools.cached_property
    def loss(self) -> float:
        """In batches, as `fit` measures it, for a loss of the user's own may depend on their size."""
        if self._loss.task is None:
            return self.loss_on(self._examples.rows(slice(self._batch_size * MOST_BATCHES)), self._batch_size)
        return self.loss_on(self._examples)

    @functools.cached_property
    def possible_gain(self) -> float:
        """How far there is to go, from guessing to answering perfectly. Progress is measured against this."""
        if not is_the_users_own(self._loss) and (self._loss.task == "regression" or self._are_labels()):
            return self.loss  # for these, perfect answers score 0
        return min(abs(self.loss), self._search(one_for_all=True)[0] - self._search(one_for_all=False)[0])

    def loss_on(self, examples: Batch, batch_size: int | None = None) -> float:
        total, size = 0.0, batch_size or self._rows_at_once
        with set_recording(False):
            for start in range(0, len(examples.y), size):
                _, y, weights = examples.rows(slice(start, start + size))
                total += len(y) * self._loss(y, self._outputs(len(y)), weights).item()
        return total / len(examples.y)

    def figures(self) -> dict[str, float]:
        """The loss, and each metric that means something when every answer is the same."""
        found = {"loss": self.loss}
        for name, metric in self._metrics.items():
            if isinstance(metric, str) and metric not in metrics.COUNTED:
                found[name] = metrics.score(
                    metric, self._loss, self._targets(), self._outputs(len(self._examples.y))
                )
        return found

    def _outputs(self, rows: int) -> Array:
        return np.broadcast_to(np.asarray(self.answer, self._dtype), (rows, *self._shape))

    def _are_labels(self) -> bool:
        return bool((self._examples.y % 1 == 0).all())

    def _targets(self) -> Array:
        y = self._examples.y
        return self._loss._targets(y, (len(y), *self._shape), self._dtype)

    def _search(self, one_for_all: bool) -> tuple[float, Array]:
        """The lowest loss, and the outputs that give it: one row for all the examples, or a row for each."""
        _, y, weights = self._examples.at_most(min(SEARCH_ROWS, self._rows_at_once))
        shape = (len(y), *self._shape)
        bend = activations.get("softplus" if self._activation == "relu" else self._activation)

        def loss_at(z: Tensor) -> Tensor:
            return self._loss(y, bend(z + np.zeros(shape)), weights)

        zeros = np.zeros((1 if one_for_all else len(y), *self._shape))
        starts = [(zeros, 0.5)]
        if self._activation in ("linear", "relu", "softplus") and y.size == math.prod(shape):
            starts.append((zeros + y.reshape(shape).mean(0), 0.5 * y.std()))
        with set_recording(True), np.errstate(all="ignore"):
            z, stride = min(
                starts, key=lambda start: np.nan_to_num(loss_at(Tensor(start[0])).item(), nan=np.inf)
            )
            lowest, z = _walk_downhill(loss_at, z, stride)
        return lowest, bend(Tensor(z)).numpy()


def _walk_downhill(loss_at: Callable[[Tensor], Tensor], z: Array, stride: Array) -> tuple[float, Array]:
    """Each number has its own stride, which grows while its slope keeps its sign. This is called Rprop."""
    lowest, best, last_sign = math.inf, z, 0
    for _ in range(SEARCH_STEPS):
        loss = loss_at(free := Tensor(z, requires_grad=True))
        if not math.isfinite(loss.item()):  # out of the loss's range, so turn back
            z, stride = best, stride / 2
            continue
        if loss.item() < lowest:
            lowest, best = loss.item(), z
        sign = np.sign(gradients(loss, [free], np.ones_like(loss.data), recorded=False)[0])
        stride = stride * np.where(sign * last_sign < 0, 0.5, 1.2)
        z, last_sign = z - stride * sign, sign
    return lowest, best


def is_the_users_own(loss: Loss) -> bool:
    return isinstance(loss, FunctionLoss) or not is_the_librarys(type(loss))
