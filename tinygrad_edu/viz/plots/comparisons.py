"""Plots that compare many trainings or trials: candidates, sizes, folds and shuffled columns."""

import numbers
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.cross_validation import CrossValidation
from tinygrad_edu.evaluation.importance import Importances
from tinygrad_edu.evaluation.learning_curves import LearningCurve
from tinygrad_edu.evaluation.selection import Selection, name_of
from tinygrad_edu.support.text import shorten
from tinygrad_edu.viz import style
from tinygrad_edu.viz.plots.canvas import MOST_LABELLED, literal, new_figure, use_log_if_wide


def _error_curves(
    x: Any, result: Selection | LearningCurve, baseline: float | None, dashes: str = "-"
) -> tuple[Any, Any]:
    figure, (axes,) = new_figure()
    for marker, label, errors, spread in (
        ("o", "training", result.train_errors, result.train_spread),
        ("s", "cross-validation", result.cv_errors, result.cv_spread),
    ):
        (line,) = axes.plot(x, errors, marker + dashes, label=label + " ± spread" * (spread is not None))
        if spread is not None and dashes:
            axes.fill_between(
                x, errors - spread, errors + spread, color=line.get_color(), alpha=0.15, linewidth=0
            )
        elif spread is not None:
            axes.vlines(x, errors - spread, errors + spread, color=line.get_color())
    if baseline is not None:
        axes.axhline(baseline, color=style.FAINT, linestyle="--", label="baseline")
    axes.set_ylabel("error")
    use_log_if_wide(axes, result.cv_errors)
    return figure, axes


def plot_selection(result: Selection, baseline: float | None = None, xlabel: str = "candidate") -> Any:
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


def plot_learning_curve(result: LearningCurve, baseline: float | None = None) -> Any:
    figure, axes = _error_curves(result.sizes, result, baseline)
    axes.set(xlabel="training examples", title="Learning curve")
    axes.legend(frameon=False)
    return figure


def plot_folds(result: CrossValidation, baseline: float | None = None) -> Any:
    figure, (axes,) = new_figure()
    x, colour = np.arange(1, len(result.folds) + 1), style.CLASSES[1]
    axes.plot(x, result.train_errors, "o", label="training", clip_on=False)
    axes.plot(x, result.cv_errors, "s", label="held out", clip_on=False)
    axes.axhline(result.mean, color=colour, linewidth=1, label="mean ± spread")
    axes.axhspan(
        result.mean - result.spread, result.mean + result.spread, color=colour, alpha=0.15, linewidth=0
    )
    if baseline is not None:
        axes.axhline(baseline, color=style.FAINT, linestyle="--", label="baseline")
    if min(result.train_errors.min(), result.cv_errors.min()) >= 0:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="fold", ylabel="error", title=f"cv error {result.mean:.3g} ± {result.spread:.2g}")
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def plot_importances(result: Importances) -> Any:
    shown = result.ranking[:MOST_LABELLED]
    figure, (axes,) = new_figure(size=(6, 1.4 + 0.3 * len(shown)))
    axes.barh(range(len(shown)), result.importances_mean[shown], color=style.tint(style.CLASSES[0], 0.5))
    for place, j in enumerate(shown):
        axes.plot(
            result.importances[j], [place] * result.importances.shape[1], ".", color=style.INK, markersize=4
        )
    axes.axvline(0, color=style.FAINT, linewidth=0.8)
    axes.set_yticks(range(len(shown)), [literal(shorten(result.names[j], 30)) for j in shown])
    axes.invert_yaxis()
    which = f" (the top {len(shown)} of {len(result.names):,})" * (len(shown) < len(result.names))
    axes.set(xlabel=f"{result.harm}; each dot is one shuffle", title=f"Shuffling one column{which}")
    return figure
