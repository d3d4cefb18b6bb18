"""`tg.plot`: the right plot for each kind of result."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

import numpy as np

from tinygrad_edu.checkups import Checkup
from tinygrad_edu.evaluation.confusion import ConfusionMatrix
from tinygrad_edu.evaluation.cross_validation import CrossValidation
from tinygrad_edu.evaluation.diagnosis import Diagnosis
from tinygrad_edu.evaluation.explained import R2
from tinygrad_edu.evaluation.importance import Importances
from tinygrad_edu.evaluation.learning_curves import LearningCurve
from tinygrad_edu.evaluation.misclassified import ErrorAnalysis
from tinygrad_edu.evaluation.residuals import ResidualAnalysis
from tinygrad_edu.evaluation.roc import Auc, RocCurve
from tinygrad_edu.evaluation.selection import Selection
from tinygrad_edu.evaluation.thresholds import PrecisionRecallCurve, Threshold
from tinygrad_edu.training import History, Watch
from tinygrad_edu.trees.gains import GainTable
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots import checkups, comparisons, histories, scores, watches
from tinygrad_edu.viz.plots.canvas import MOST_LABELLED, draw_guessing, literal, new_figure, plot_bars
from tinygrad_edu.viz.plots.images import as_images, plot_images

MOST_CELLS = 200  # along a side of a confusion matrix; any more would be too small to see


class PlotOptions(TypedDict, total=False):
    """The keywords that some plots take. Naming them here lets an editor offer them."""

    baseline: float | None
    xlabel: str


def plot(result: Any, **options: Unpack[PlotOptions]) -> Any:
    """Plot the result of a training, a check-up or an evaluation, in the way that suits it.

    What is drawn depends on what you give it:

    - The `History` that `fit` returns: the loss and each metric against the epoch, for the training set and
      any validation set, with a line for what guessing would score.
    - Up to 20 histories, to compare trainings: in a list, or in a dict under names of your choice, as in
      `tg.plot({"Adam": first, "SGD": second})`.
    - A dict of lists of numbers, such as `{"loss": losses}` from a loop of your own: a panel for each curve.
      One named `"val_loss"` shares the panel of `"loss"`.
    - A `tg.training.Watch`: each layer's activations, gradient and updates against the epoch.
    - The result of `tg.checkup`: the health of each layer, and the loss at each learning rate that it tried.
    - A result from `tg.evaluation`, such as a confusion matrix, a selection among models, a learning curve,
      a cross-validation, a diagnosis, an ROC curve or an analysis of errors.
    - A decision tree's table of gains: a bar for each question that it could ask.

    For a tensor, a model or a tree itself, use `tg.draw`.

    Args:
        result: Any one of the things above.
        **options: Two keywords, which only some plots take. `baseline` is an error to compare with, such as
            that of a person doing the same task. It is drawn as a dashed line across a selection, a learning
            curve or a cross-validation, and without it there is no line. `xlabel` is the text under the
            horizontal axis of a selection, such as `"degree"` in place of `"candidate"`, or of a dict of
            lists, in place of `"round"`.

    Returns:
        A figure of the plotting library Matplotlib. A notebook shows it by itself. Anywhere else, write it
        with `.savefig("plot.png")`, or open it with `matplotlib.pyplot.show()`. Its panels are in `.axes`, if
        you want to change them.

    Example:
        >>> model = tg.Sequential([nn.Dense(1)])
        >>> model.compile(nn.SGD(0.1), "mse", metrics=["mae"])
        >>> history = model.fit([[1], [2]], [2, 4], epochs=5, verbose=0)
        >>> figure = tg.plot(history)
        >>> [panel.get_title() for panel in figure.axes]
        ['loss', 'mae']
        >>> tg.plot({"loss": [4.0, 1.44, 0.52]}, xlabel="step").axes[0].get_xlabel()
        'step'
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
_plot.register(Selection, comparisons.plot_selection)
_plot.register(LearningCurve, comparisons.plot_learning_curve)
_plot.register(CrossValidation, comparisons.plot_folds)
_plot.register(Importances, comparisons.plot_importances)
_plot.register(RocCurve, scores.plot_roc_curve)
_plot.register(Auc, scores.plot_auc)
_plot.register(R2, scores.plot_r2)
_plot.register(ResidualAnalysis, scores.plot_residuals)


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
    labels = [
        f"{counts[tag]:,} of {size:,} ({result.tag_rates[tag]:.0%})" for tag, size in result.tag_sizes.items()
    ]
    return plot_bars(counts, "errors", f"{len(result.indices):,} errors in {result.total:,} examples", labels)


@_plot.register
def _gains(table: GainTable) -> Any:
    pairs = sorted(zip(table.questions, table.gains, strict=True), key=lambda pair: -pair[1])
    return plot_bars(dict(pairs), "gain", table.heading)
