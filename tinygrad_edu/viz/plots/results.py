"""`tg.plot`: the right plot for each kind of result."""

import functools
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.checkups import Checkup
from tinygrad_edu.evaluation.confusion import ConfusionMatrix
from tinygrad_edu.evaluation.diagnosis import Diagnosis
from tinygrad_edu.evaluation.misclassified import ErrorAnalysis
from tinygrad_edu.evaluation.selection import LearningCurve, Selection, name_of
from tinygrad_edu.evaluation.thresholds import PrecisionRecallCurve, Threshold
from tinygrad_edu.training import History, Watch
from tinygrad_edu.trees.working import GainTable
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots import checkups, histories, watches
from tinygrad_edu.viz.plots.canvas import draw_guessing, literal, new_figure, use_log_if_wide
from tinygrad_edu.viz.plots.images import as_images, plot_images

MOST_LABELLED = 25  # classes on an axis, or bars
MOST_CELLS = 200  # along a side of a confusion matrix; any more would be too small to see


def plot(result: Any, **options: Any) -> Any:
    """Plot a History, a check-up, a Watch, or any result of `evaluation`, and return the Matplotlib figure.

    To compare trainings, give their histories in a list, or in a dict under names of your choice, as in
    `tg.plot({"Adam": first, "SGD": second})`. A dict of lists of numbers is plotted as curves.

    A selection or a learning curve takes `baseline=`, and a selection `xlabel=`. Write the figure with
    `.savefig(path)`, or open it with `matplotlib.pyplot.show()`.
    """
    return _plot(result, **options)


@functools.singledispatch
def _plot(result: Any, **options: Any) -> Any:
    raise TypeError(
        f"There is no plot for a {type(result).__name__}: plot takes a History, a list or dict of them, a "
        "check-up, a Watch, or a result of evaluating. For a tensor, a model or a tree, use tg.draw."
    )


_plot.register(Checkup, checkups.plot_checkup)
_plot.register(Watch, watches.plot_watch)


@_plot.register
def _history(history: History) -> Any:
    return histories.plot_curves(history.history, "epoch", history.guessing)


@_plot.register(list)
@_plot.register(tuple)
def _several(runs: Sequence[Any]) -> Any:
    if not runs or not all(isinstance(run, History) for run in runs):
        raise TypeError("To compare trainings, each item in the list must be a History, as fit returns it.")
    return histories.compare_histories({f"training {i}": run for i, run in enumerate(runs, 1)})


@_plot.register(Mapping)
def _curves(curves: Mapping[Any, Any], xlabel: str = "round") -> Any:
    if curves and all(isinstance(run, History) for run in curves.values()):
        return histories.compare_histories(curves)
    if any(isinstance(run, History | Mapping) for run in curves.values()):
        raise TypeError("To compare trainings, each value in the dict must be a History, as fit returns it.")
    return histories.plot_curves(curves, xlabel, {})


def _error_curves(
    x: Any, result: Selection | LearningCurve, baseline: float | None, dashes: str = "-"
) -> tuple[Any, Any]:
    figure, (axes,) = new_figure()
    axes.plot(x, result.train_errors, f"o{dashes}", label="training")
    axes.plot(x, result.cv_errors, f"s{dashes}", label="cross-validation")
    if baseline is not None:
        axes.axhline(baseline, color=style.FAINT, linestyle="--", label="baseline")
    axes.set_ylabel("error")
    use_log_if_wide(axes, result.cv_errors)
    return figure, axes


@_plot.register
def _selection(result: Selection, baseline: float | None = None, xlabel: str = "candidate") -> Any:
    values = result.candidates
    is_scale = all(isinstance(value, numbers.Real) for value in values) and values in (
        sorted(values),
        sorted(values)[::-1],
    )
    x = np.array(values, float) if is_scale else np.arange(len(values))
    figure, axes = _error_curves(x, result, baseline, "-" if is_scale else "")
    if not is_scale:
        names = [literal(name_of(value)) for value in values]
        slant = {"rotation": 25, "ha": "right"} if sum(map(len, names)) > 55 else {}
        axes.set_xticks(x, names, **slant)
    elif x.min() >= 0 and x.max() > 50 * x[x > 0].min(initial=np.inf):
        axes.set_xscale(
            *(["log"] if x.min() else ["symlog"]), **({} if x.min() else {"linthresh": x[x > 0].min()})
        )
    else:
        axes.xaxis.get_major_locator().set_params(integer=not (x % 1).any())
    best = result.cv_errors.argmin()
    label = f"chosen: {literal(name_of(result.best))}"
    axes.plot(
        x[best], result.cv_errors[best], "o", markersize=15, fillstyle="none", color=style.INK, label=label
    )
    axes.set(xlabel=xlabel, title="Choosing by the cross-validation error")
    axes.legend(frameon=False)
    return figure


@_plot.register
def _learning_curve(result: LearningCurve, baseline: float | None = None) -> Any:
    figure, axes = _error_curves(result.sizes, result, baseline)
    axes.set(xlabel="training examples", title="Learning curve")
    axes.legend(frameon=False)
    return figure


@_plot.register
def _diagnosis(result: Diagnosis) -> Any:
    figure, (axes,) = new_figure()
    errors = [result.baseline, result.train_error, result.cv_error]
    bars = axes.bar(
        ["baseline", "training", "cross-validation"], errors, 0.45, color=[style.RULE, *style.CLASSES[:2]]
    )
    axes.bar_label(bars, fmt="%.4g")
    for i, (name, is_high) in enumerate([("bias", result.high_bias), ("variance", result.high_variance)]):
        colour = style.ALARM if is_high else style.FAINT
        axes.plot([i + 0.23, i + 0.5, i + 0.5, i + 0.77], np.repeat(errors[i : i + 2], 2), color=colour)
        axes.text(
            i + 0.5,
            max(errors[i : i + 2]),
            f"{name}\n{errors[i + 1] - errors[i]:+.3g}",
            color=colour,
            ha="center",
            va="bottom",
        )
    if result.failed_to_train and result.guessing is not None:
        draw_guessing(axes, result.guessing)
        axes.legend(frameon=False)
    axes.margins(y=0.18)
    axes.set(ylabel="error", title=result.verdict.capitalize())
    return figure


@_plot.register
def _confusion(result: ConfusionMatrix) -> Any:
    n = len(result.labels)
    side = min(2.8 + 0.3 * n, 9)
    figure, (axes,) = new_figure(size=(side + 0.4, side))
    group = math.ceil(n / MOST_CELLS)  # of classes that share one row and one column of the picture
    starts = np.arange(0, n, group)
    counts = np.add.reduceat(np.add.reduceat(result.counts, starts, 0), starts, 1)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)  # so that a rare class shows
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, extent=(-0.5, n - 0.5, n - 0.5, -0.5))
    if n <= MOST_LABELLED:
        names = [literal(label) for label in result.labels]
        axes.set_xticks(
            range(n), names, **({"rotation": 40, "ha": "right"} if sum(map(len, names)) > 25 else {})
        )
        axes.set_yticks(range(n), names)
        for (i, j), count in np.ndenumerate(result.counts):
            colour = "white" if shares[i, j] > 0.55 else style.INK if count else "#c5d0db"
            axes.text(
                j, i, f"{count:,}", ha="center", va="center", color=colour, fontsize=10 if n <= 10 else 7
            )
    axes.set(
        xlabel="predicted",
        ylabel="actual",
        title="Shaded by share of the row" + f", in groups of {group} classes" * (group > 1),
    )
    return figure


@_plot.register
def _curve(curve: PrecisionRecallCurve) -> Any:
    figure, (by_threshold, trade) = new_figure(1, 2, (4.8, 3.8))
    for name, values in ("precision", curve.precision), ("recall", curve.recall), ("F1", curve.f1):
        by_threshold.step(curve.thresholds, values[:-1], where="pre", label=name)
    by_threshold.set(xlabel="threshold", ylim=(0, 1.04), title="Moving the threshold")
    by_threshold.legend(frameon=False)
    trade.step(curve.recall, curve.precision, where="post")
    trade.axhline(curve.precision[0], color=style.FAINT, linestyle="--", label="guessing")
    trade.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.04), title="The trade-off")
    trade.legend(frameon=False)
    return figure


@_plot.register
def _threshold(choice: Threshold) -> Any:
    figure = _curve(choice.curve)
    by_threshold, trade = figure.axes
    by_threshold.axvline(choice.threshold, color=style.INK, linestyle=":")
    trade.plot(choice.recall, choice.precision, "o", color=style.INK, label=f"threshold {choice:.3g}")
    trade.legend(frameon=False)
    return figure


@_plot.register
def _errors(result: ErrorAnalysis) -> Any:
    if len(result.indices) and as_images(result.examples) is not None:
        figure = plot_images(result.examples, result.actual, result.predicted)
        figure.suptitle(
            f"{len(result.indices):,} errors in {result.total:,} examples, the most confident first"
        )
        return figure
    counts = result.tag_counts or {f"{actual} taken for {guess}": n for actual, guess, n in result.confusions}
    return _bars(counts, "errors", f"{len(result.indices):,} errors in {result.total:,} examples")


@_plot.register
def _gains(table: GainTable) -> Any:
    pairs = sorted(zip(table.questions, table.gains, strict=True), key=lambda pair: -pair[1])
    return _bars(dict(pairs), "gain", table.heading)


def _bars(lengths: Mapping[Any, float], xlabel: str, title: str) -> Any:
    shown = list(lengths.items())[:MOST_LABELLED]
    figure, (axes,) = new_figure(size=(6, 1.3 + 0.3 * len(shown)))
    axes.bar_label(axes.barh(range(len(shown)), [length for _, length in shown]), fmt=" %.4g")
    axes.set_yticks(range(len(shown)), [literal(name) for name, _ in shown])
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set(xlabel=xlabel, title=title)
    return figure
