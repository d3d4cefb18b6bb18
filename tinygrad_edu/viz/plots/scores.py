"""Plots of how predictions compare with the truth: ROC curves, R², and residuals."""

import math
from collections.abc import Mapping
from typing import Any

from tinygrad_edu.evaluation.explained import R2
from tinygrad_edu.evaluation.residuals import ResidualAnalysis
from tinygrad_edu.evaluation.roc import Auc, RocCurve
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.text import shorten
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import draw_bars, literal, new_figure

MOST_POINTS = 5_000
MOST_CURVES = 10


def plot_roc_curve(curve: RocCurve) -> Any:
    return _roc_curves({"the model": curve}, f"ROC curve: AUC {curve.auc:.3f}")


def plot_auc(auc: Auc) -> Any:
    if len(auc.curves) == 1:
        return plot_roc_curve(*auc.curves.values())
    worst_first = sorted(auc.curves.items(), key=lambda item: item[1].auc)[:MOST_CURVES]
    curves = {f"{shorten(str(name), 20)}: {curve.auc:.3f}": curve for name, curve in worst_first}
    which = "Each class" if len(curves) == len(auc.curves) else f"The {len(curves)} worst classes"
    return _roc_curves(curves, f"{which} against the rest: mean AUC {auc:.3f}")


def _roc_curves(curves: Mapping[str, RocCurve], title: str) -> Any:
    figure, (axes,) = new_figure(size=(5, 4.6))
    lines = [axes.plot(curve.fpr, curve.tpr, clip_on=False)[0] for curve in curves.values()]
    if len(curves) == 1:
        axes.fill_between(*lines[0].get_data(), alpha=0.12, linewidth=0)
    lines += axes.plot([0, 1], [0, 1], color=style.FAINT, linestyle="--")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), title=title)
    axes.set(xlabel="false alarms (false positive rate)", ylabel="positives found (true positive rate)")
    axes.legend(lines, [*map(literal, curves), "guessing"], frameon=False, loc="lower right")
    return figure


def plot_r2(r2: R2) -> Any:
    figure, (axes,) = new_figure(size=(5, 4.6))
    actual, predicted = r2.actual.ravel(), r2.predicted.ravel()
    _scatter(axes, actual, predicted)
    axes.axline((actual.mean(),) * 2, slope=1, color=style.INK, linewidth=1, label="perfect: R² = 1")
    if r2.actual.ndim == 1:
        axes.axhline(actual.mean(), color=style.FAINT, linestyle="--", label="always the mean: R² = 0")
    axes.set(xlabel="actual", ylabel="predicted", title=f"R² = {r2:.3f}")
    axes.legend(frameon=False)
    return figure


def plot_residuals(result: ResidualAnalysis) -> Any:
    figure, (axes, *by_tag) = new_figure(1, 2 if result.tag_sizes else 1, (5.2, 3.8))
    _scatter(axes, result.predicted, result.residuals)
    axes.axhline(0, color=style.INK, linewidth=1)
    axes.set(
        xlabel="predicted", ylabel="residual: actual − predicted", title="What the model leaves unexplained"
    )
    if by_tag:
        labels = [f"{result.tag_errors[tag]:.3g} in {size:,} rows" for tag, size in result.tag_sizes.items()]
        draw_bars(by_tag[0], result.tag_errors, labels)
        by_tag[0].set(xlabel="mean absolute error", title="By tag")
    return figure


def _scatter(axes: Any, x: Array, y: Array) -> None:
    step = math.ceil(len(x) / MOST_POINTS)
    axes.scatter(x[::step], y[::step], s=14, alpha=0.6 if len(x) < 500 else 0.25, linewidths=0)
