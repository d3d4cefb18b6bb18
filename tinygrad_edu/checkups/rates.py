"""Sweeping the learning rate, and deciding whether the model's own is wrong."""

import inspect
import math
from collections.abc import Sequence
from typing import Any

from tinygrad_edu.checkups.report import format_loss
from tinygrad_edu.checkups.suspects import Suspect
from tinygrad_edu.checkups.trials import HALF, MOSTLY, PATIENCE, SOMEWHAT, SUBSTANTIAL, Bench, Change, Trial
from tinygrad_edu.support.errors import is_the_librarys

LOWEST, HIGHEST = -10, 3  # powers of ten


def sweep(bench: Bench, changes: Sequence[Change]) -> list[Trial]:
    """Powers of ten, outwards while the best is at an end; then the rates on either side of the best."""

    def at(power: int, times: int = 1) -> Trial:
        return bench.trial(changes, float(f"{times}e{power}"))

    powers = list(range(-4, 1))
    while True:
        losses = [at(power).overall for power in powers]
        about_the_best = min(losses) + 0.01 * bench.possible_gain
        if losses[-1] < about_the_best and powers[-1] < HIGHEST:
            powers.append(powers[-1] + 1)
        elif losses[0] <= min(about_the_best, losses[1]) and powers[0] > LOWEST:
            powers.insert(0, powers[0] - 1)
        else:
            break
    best = powers[losses.index(min(losses))]
    trials = [*map(at, powers), at(best - 1, 3), at(best, 3), bench.trial(changes)]
    return sorted({trial.rate: trial for trial in trials}.values(), key=lambda trial: trial.rate)


def at_the_best_rate(bench: Bench, changes: Sequence[Change]) -> Trial:
    """The lowest that does nearly as well as any. The very best is often on the brink of blowing up."""
    trials = sweep(bench, changes)
    best = min(trial.overall for trial in trials)
    slack = max(0.12 * (bench.guessing.overall - best), 0.01 * bench.possible_gain)
    return next((trial for trial in trials if trial.overall <= best + slack), trials[0])


def wrong_rate(bench: Bench, changes: Sequence[Change]) -> Suspect | None:
    """The rate, if it is still at fault once these changes have been made.

    A short trial favours high rates. So a lower one that wins is telling, and a higher one must win by far.
    """
    own, best, steps = bench.trial(changes), at_the_best_rate(bench, changes), bench.patient.steps
    # On noisy data, where little can be learnt, any rate makes the loss jitter.
    is_jitter = not bench.has_learnt(best) and own.loss < best.loss + SUBSTANTIAL * bench.possible_gain
    is_high = best.rate < own.rate / 2 and bench.helps(own, best, SOMEWHAT) and not is_jitter
    is_low = best.rate > 2 * own.rate and all(
        bench.helps(old, best, MOSTLY, must_help_unseen=True) for old in (own, bench.present)
    )
    if not (is_high or is_low):
        return None
    if bench.deserves_patience(changes):
        own, steps = bench.trial(changes, patiently=True), PATIENCE * steps
        if not bench.helps(own, best, SOMEWHAT if is_high else HALF):
            return None
    return _suspect(bench, own, best, steps, bool(changes))


def _suspect(bench: Bench, own: Trial, best: Trial, steps: int, after_changes: bool) -> Suspect:
    optimizer = bench.patient.at_the_start.optimizer
    yours, better = written(optimizer, own.rate), written(optimizer, best.rate)
    package = "nn." if is_the_librarys(type(optimizer)) else ""
    code = f"    model.compile({package}{better}, ...)  # the rest as before"
    outcome = (
        f"is {format_loss(own.loss)} after {steps:,} steps, where guessing scores "
        f"{format_loss(bench.guessing.loss)}"
    )
    opening = f"With {yours} and the change above" if after_changes else f"With {yours}"
    opening += f", the loss {outcome if own.loss < math.inf else 'grows until it overflows'}."
    if best.rate > own.rate:
        evidence = f"{opening} Each step is so short that getting anywhere would take a very long time."
        return Suspect("learning_rate_too_low", None, evidence, f"Use a higher rate:\n{code}", brief=better)
    evidence = f"{opening} Each step is so long that it jumps over the low ground that it was heading for."
    again = "Create the model again, as those steps have spoilt its weights, and then use"
    cure = f"{again if bench.patient.steps_trained else 'Use'} a lower rate:\n{code}"
    return Suspect("learning_rate_too_high", None, evidence, cure, brief=better)


def written(optimizer: Any, rate: float) -> str:
    """The optimizer as the user would create it with this rate.

    >>> written(nn.SGD(5, momentum=0.9), 0.03)
    'SGD(0.03, momentum=0.9)'
    """
    defaults = {
        name: parameter.default
        for kind in reversed(type(optimizer).__mro__[:-1])
        for name, parameter in inspect.signature(vars(kind).get("__init__", lambda: None)).parameters.items()
    }
    settings = optimizer.get_config()
    first = f"{rate:g}" if next(iter(settings), None) == "learning_rate" else f"learning_rate={rate:g}"
    others = [
        f"{name}={value!r}"
        for name, value in settings.items()
        if name != "learning_rate" and repr(value) != repr(defaults[name])
    ]
    return f"{type(optimizer).__name__}({', '.join([first, *others])})"
