"""What the page says about a run: the library's warnings, and its check-up."""

from typing import Any

from tinygrad_edu.checkups import checkup
from tinygrad_edu.playgrounds.run import Run

PATIENCE = 50  # epochs
NO_BETTER, STILL_HIGH, CLIMBED = 0.97, 0.3, 0.25  # shares of the loss of guessing


def warnings_about(run: Run) -> list[str]:
    """The library's own, and what only the curves of a whole run can show."""
    if len(run.rates) >= PATIENCE and run.train_score.loss > NO_BETTER * run.guessing:
        return [
            *run.mistakes,
            "The loss is no better than guessing, which is giving the same answer for every point without "
            "looking at it. Press “Run a check-up” to look for the reason.",
        ]
    if _is_overfitting(run):
        return [
            *run.mistakes,
            f"The cross-validation loss was lowest at epoch {run.best.epoch}. Since then it has climbed, "
            "while the training loss has fallen. That is overfitting: the network is learning details of "
            "its training points that do not hold for others. More points, a larger λ or fewer units would "
            "help.",
        ]
    return run.mistakes


def _is_overfitting(run: Run) -> bool:
    has_climbed = run.cv_score.loss > run.best.cv_loss + CLIMBED * run.guessing
    return has_climbed and run.train_score.loss < run.best.train_loss


def checkup_of(run: Run) -> dict[str, Any]:
    report = checkup(run.model, *run.train, validation_data=run.cv, batch_size=run.settings.batch)
    verdict, summary = report.verdict, [report.summary]
    if not report.findings and _is_overfitting(run):
        verdict = "The check-up found no fault that it is sure of, but the curves suggest overfitting"
        summary.append(
            "The check-up wants to see a gap all through the cross-validation set. With only "
            f"{len(run.cv[1])} points in it, a few badly missed ones can make the whole climb."
        )
    elif not report.findings and len(run.rates) >= PATIENCE and report.loss > STILL_HIGH * run.guessing:
        verdict = "The check-up found no fault that it knows, but the training loss is still high"
        summary.append(
            "If it has stopped falling, the network may be too simple for these points, which is called "
            "underfitting: give it more units, an activation, or a smaller λ. Where noise has mixed the "
            "points themselves up, no network can do much better."
        )
    findings = [[each.title, each.evidence, each.cure, each.trial] for each in report.findings]
    return {"epoch": len(run.rates), "verdict": verdict, "findings": findings, "summary": "\n".join(summary)}
