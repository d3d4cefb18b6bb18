"""What the page says about a run: the library's warnings, and its check-up."""

import math
from typing import Any

from tinygrad_edu.checkups import Finding, checkup
from tinygrad_edu.playgrounds.run import Run
from tinygrad_edu.training.checks import LARGE_INPUTS

PATIENCE, LATELY = 50, 15  # epochs: before the curves are judged at all, and for which a sign must last
NO_BETTER, STILL_HIGH, CLIMBED = 0.97, 0.3, 0.25  # shares of the loss of guessing

# A check-up's cures are for a program. These are the same, in terms of the page's controls.
CURES = {
    "learning_rate_too_high": "Choose a lower learning rate, and press Reset.",
    "learning_rate_too_low": "Choose a higher learning rate.",
    "dead_units": "Choose a lower learning rate and press Reset, or choose Leaky ReLU, which cannot die.",
    "saturated_units": "Set Standardize to Yes, or choose ReLU, or a lower learning rate.",
    "vanishing_gradients": "Choose tanh or ReLU as the activation, or use fewer layers.",
    "exploding_gradients": "Set Standardize to Yes, or use fewer layers.",
    "unscaled_inputs": "Set Standardize to Yes.",
    "penalty_too_strong": "Choose a smaller λ.",
    "overfitting": "Give it more points, a larger λ, or fewer units.",
}


def warnings_about(run: Run) -> list[str]:
    """The library's own, and what only the curves of a whole run can show."""
    warnings = [
        f"{text} On this page, set Standardize to Yes." if text.startswith(LARGE_INPUTS) else text
        for text in run.mistakes
    ]
    if run.epoch >= PATIENCE and min(run.train_scores[-LATELY:]).loss > NO_BETTER * run.guessing:
        warnings.append(
            "The loss is no better than guessing, which is giving the same answer for every point without "
            "looking at it. Press “Run a check-up” to look for the reason."
        )
    elif _is_overfitting(run):
        warnings.append(
            f"The cross-validation loss was lowest at epoch {_best_epoch(run)}. Since then it has climbed, "
            "while the training loss has fallen. That is overfitting: the network is learning details of "
            "its training points that do not hold for others. More points, a larger λ or fewer units would "
            "help."
        )
    return warnings


def _best_epoch(run: Run) -> int:
    return run.cv_scores.index(min(run.cv_scores))


def _is_overfitting(run: Run) -> bool:
    best = _best_epoch(run)
    has_climbed = min(run.cv_scores[-LATELY:]).loss > run.cv_scores[best].loss + CLIMBED * run.guessing
    has_fallen = min(run.train_scores[-LATELY:]).loss < run.train_scores[best].loss
    return run.epoch >= PATIENCE and has_climbed and has_fallen


def checkup_of(run: Run) -> dict[str, Any]:
    report = checkup(run.model, *run.train_set, validation_data=run.cv_set, batch_size=run.settings.batch)
    verdict, summary = report.verdict, [report.summary]
    if not report.findings and _is_overfitting(run):
        verdict = "The check-up found no fault that it is sure of, but the curves suggest overfitting"
        summary.append(
            "The check-up wants to see a gap all through the cross-validation set. With only "
            f"{len(run.cv_set[1])} points in it, a few badly missed ones can make the whole climb."
        )
    elif not report.findings and run.epoch >= PATIENCE and report.loss > STILL_HIGH * run.guessing:
        verdict = "The check-up found no fault that it knows, but the training loss is still high"
        summary.append(
            "If it has stopped falling, the network may be too simple for these points, which is called "
            "underfitting: give it more units, an activation, or a smaller λ. Where noise has mixed the "
            "points themselves up, no network can do much better."
        )
    summary.append(
        "The check-up holds some training points back for its trials, so its losses can differ a little "
        "from the page's. It counts steps, of which an epoch has "
        f"{math.ceil(len(run.train_set[0]) / run.settings.batch)}."
    )
    findings = [(each.title, _parts_of(each)) for each in report.findings]
    return {"epoch": run.epoch, "verdict": verdict, "findings": findings, "summary": "\n".join(summary)}


def _parts_of(finding: Finding) -> list[tuple[str, str]]:
    parts = {
        "Evidence": finding.evidence,
        "Cure here": CURES.get(finding.kind),
        "In Python": finding.cure,
        "Trial": finding.trial,
    }
    return [(label, text) for label, text in parts.items() if text]
