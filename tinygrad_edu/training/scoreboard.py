"""Collecting what each batch gave, for the figures that `fit` and `evaluate` report."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import plain, tracing
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.evaluation.metrics import Tally
from tinygrad_edu.nn.loss import Loss
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.training import metrics
from tinygrad_edu.training.metrics import Metric
from tinygrad_edu.training.outputs import Head, heads


class Scoreboard:
    """Figures are averaged over the batches. Metrics are computed once, on all the outputs."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.totals: dict[str, float] = {}
        self.rows: dict[str, int] = {}
        self._seen: dict[str, _Seen] = {}  # for each of the model's outputs

    def add_figures(self, figures: Any, rows: int) -> None:
        """The last batch may be smaller, and must count for less."""
        if not isinstance(figures, Mapping):
            raise TypeError(
                f"train_step must return a dict of figures for the history, not {figures!r:.40}. "
                'End it with: return {"loss": loss}.'
            )
        for name, given in figures.items():
            value = np.asarray(on_host(plain(given)))
            if value.size != 1 or value.dtype.kind not in "biuf":
                raise TypeError(
                    f"Each figure that train_step returns must be one number, but {name!r} is "
                    f"{given!r:.40}. For an array, return its .mean()."
                )
            self.add_figure(name, [value.item()], rows)

    def add_figure(self, name: str, values: Sequence[float], rows: int) -> None:
        """Its value for each of some batches, which have this many rows each."""
        total = self.totals.get(name, 0.0)
        for value in values:
            total += rows * value
        self.totals[name], self.rows[name] = total, self.rows.get(name, 0) + rows * len(values)

    def add_outputs(self, y: Any, outputs: Any) -> None:
        for head, targets, output in heads(self.model, y, outputs) if self.model.metrics else ():
            if head.metrics:
                self.add_output(head, targets, output)

    def add_output(self, head: Head, y: Array, output: Array) -> None:
        output = np.array(on_host(plain(output)))
        targets = head.loss._targets(np.array(on_host(plain(y))), output.shape, output.dtype)
        self._seen.setdefault(head.name, _Seen(head)).batches.append((targets, output))

    def figures(self) -> dict[str, float]:
        return {name: total / self.rows[name] for name, total in self.totals.items()}

    def metrics(self) -> dict[str, float]:
        return {name: value for seen in self._seen.values() for name, value in seen.metrics().items()}

    def metrics_so_far(self) -> dict[str, float]:
        """For a callback after each step. To score all the outputs every time would make an epoch crawl."""
        return {name: value for seen in self._seen.values() for name, value in seen.metrics_so_far().items()}


class _Seen:
    """One output of the model, with its targets, batch by batch."""

    def __init__(self, head: Head) -> None:
        self.head, self.batches = head, list[tuple[Array, Array]]()
        self._running: _RunningMetrics | None = None

    def metrics(self) -> dict[str, float]:
        targets, outputs = map(np.concatenate, zip(*self.batches, strict=True))
        chosen = metrics.suited_to(self.head, targets)
        return {
            name: metrics.score(metric, self.head.loss, targets, outputs) for name, metric in chosen.items()
        }

    def metrics_so_far(self) -> dict[str, float]:
        if self._running is None:
            self._running = _RunningMetrics(metrics.suited_to(self.head, self.batches[0][0]), self.head.loss)
        for targets, outputs in self.batches[self._running.batches :]:
            self._running.add(targets, outputs)
        return self._running.results()


class _RunningMetrics:
    """Precision and recall come from running counts. Any other metric is its mean over the batches."""

    def __init__(self, chosen: Mapping[str, Metric], loss: Loss) -> None:
        self.chosen, self.loss, self.batches = chosen, loss, 0
        self.totals, self.rows = defaultdict[str, float](float), Counter[str]()
        self.counts: Array = 0
        self.average = "binary"

    def add(self, targets: Array, outputs: Array) -> None:
        self.batches += 1
        if any(metric in metrics.COUNTED for metric in self.chosen.values()):
            y, yhat, self.average = metrics.decisions(self.loss, targets, outputs)
            parts, classes = (y[y == yhat], yhat, y), max(outputs.shape[-1], 2)
            self.counts += np.array([np.bincount(part.astype(int), minlength=classes) for part in parts])
        for name, metric in self.chosen.items():
            if metric not in metrics.COUNTED and np.isfinite(value := self._score(metric, targets, outputs)):
                self.totals[name] += len(outputs) * value
                self.rows[name] += len(outputs)

    def _score(self, metric: Metric, targets: Array, outputs: Array) -> float:
        """A metric such as AUC has no value on a batch of one class. Real errors show at the epoch's end."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return metrics.score(metric, self.loss, targets, outputs)
        except Exception:
            return np.nan

    def results(self) -> dict[str, float]:
        found = {name: total / self.rows[name] for name, total in self.totals.items()}
        for name, metric in self.chosen.items():
            if metric in metrics.COUNTED:
                classes = [1] if self.average == "binary" else self.counts.any(0)
                right, predicted, actual = self.counts[:, classes]
                found[name] = getattr(Tally(right, predicted, actual, self.average), str(metric))()
        return {name: found.get(name, np.nan) for name in self.chosen}


this_epoch: ContextVar[Scoreboard | None] = ContextVar("this_epoch", default=None)  # while fit takes a step


def figure(number: Tensor) -> Any:
    """`number.item()`. While `fit` is tracing the step, the number has to stay where it can be followed."""
    return number if tracing.get() else number.item()


def loss_figures(loss: Tensor, data_loss: Tensor) -> dict[str, Any]:
    """With and without the penalty; and with several outputs, the loss of each."""
    by_output = {f"{name}_loss": figure(each) for name, each in getattr(data_loss, "by_output", {}).items()}
    return {"loss": figure(loss), "data_loss": figure(data_loss)} | by_output


def report(model: Any, y: Array, outputs: Array) -> dict[str, float]:
    """Inside `fit`, keep a batch's outputs for the end of the epoch. Anywhere else, score them now."""
    epoch = this_epoch.get()
    scores = epoch if epoch and epoch.model is model else Scoreboard(model)
    scores.add_outputs(y, outputs)
    return {} if scores is epoch else scores.metrics()
