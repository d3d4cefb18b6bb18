"""From suspects to causes: make every cure at once, and then see which of them cannot be done without."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tinygrad_edu.checkups import rates, scales, symptoms
from tinygrad_edu.checkups.report import Finding, format_loss
from tinygrad_edu.checkups.suspects import Reading, Suspect, changes_for
from tinygrad_edu.checkups.trials import CLEARLY, HALF, SOMEWHAT, Bench, Change, Setup, Trial

# Each of these can cause those after it. Raw pixels saturate a sigmoid, and then the gradient vanishes.
CHECKS = (
    symptoms.cut_off,
    scales.unreachable_targets,
    scales.unscaled_targets,
    scales.unscaled_inputs,
    symptoms.with_remedies(symptoms.saturated),
    symptoms.with_remedies(symptoms.dead),
    symptoms.with_remedies(symptoms.exploding),
    symptoms.with_remedies(symptoms.vanishing),
    scales.penalty_too_strong,
)


class Treatment(NamedTuple):
    """What was found, the changes that were made for it, and how the copy did with all of those."""

    findings: list[Finding]
    changes: list[Change]
    trial: Trial


def suspects_of(bench: Bench) -> list[Suspect]:
    """Each is looked for with the earlier ones cured, so that a mere symptom is never suspected.

    A check may offer several cures. We take the first after which it has nothing more to complain of.
    """
    found: list[Suspect] = []
    reading = Reading(bench, bench.setup())
    if not reading.stages:
        return found
    for check in CHECKS:
        for suspect in check(reading):
            after = Reading(bench, bench.setup(changes_for([*found, suspect])))
            if suspect.change is None or not any(check(after)):
                found, reading = [*found, suspect], after
                break
    return found


def treat(bench: Bench, suspects: Sequence[Suspect]) -> Treatment:
    proven, final = _proven(bench, suspects)
    changes = changes_for(proven)
    story = _story(bench, proven, final) if proven else None
    # What could not be tried is worth naming only if training does go badly.
    goes_badly = bool(proven) or (bench.is_stuck(bench.trial()) and bench.is_stuck(bench.present))
    untried = [suspect for suspect in suspects if goes_badly and not suspect.change][:1]
    findings = [
        Finding(each.kind, each.layer, each.evidence, each.cure, story if each in proven else None)
        for each in dict.fromkeys([*suspects, *proven])
        if each in proven or each in untried
    ]
    return Treatment(findings + _damage(bench, findings, changes, final), changes, final)


def _proven(bench: Bench, suspects: Sequence[Suspect]) -> tuple[list[Suspect], Trial]:
    """The suspects whose cures are needed, the learning rate among them, and the trial with all of those."""
    needed = [suspect for suspect in suspects if suspect.change]
    compare_at_best_rate = rates.wrong_rate(bench, changes_for(needed)) is not None
    for suspect in needed[::-1]:  # where either of two cures would do, this order keeps the deeper cause
        if not _is_missed(bench, suspect, needed, compare_at_best_rate):
            needed.remove(suspect)

    changes = changes_for(needed)
    rate_suspect = rates.wrong_rate(bench, changes)
    final = rates.at_the_best_rate(bench, changes) if rate_suspect else bench.trial(changes)
    # A model that has already been trained to do as well as the cured copy has nothing wrong with it.
    if not all(bench.helps(old, final, SOMEWHAT) for old in (bench.trial(), bench.present)):
        return [], bench.trial()
    return [*needed, rate_suspect] if rate_suspect else needed, final


def _is_missed(bench: Bench, suspect: Suspect, among: Sequence[Suspect], at_best_rate: bool) -> bool:
    """Whether the copy does clearly worse when this one cure is left out."""
    others = changes_for([each for each in among if each is not suspect])
    run = rates.at_the_best_rate if at_best_rate else Bench.trial
    without, cured = run(bench, others), run(bench, changes_for(among))
    if not bench.helps(without, cured, CLEARLY, must_help_unseen=suspect.kind == "penalty_too_strong"):
        return False
    if suspect.is_mild and bench.deserves_patience(others):
        return bench.helps(bench.trial(others, without.rate, patiently=True), cured, CLEARLY)
    return True


def _story(bench: Bench, proven: Sequence[Suspect], final: Trial) -> str:
    start, control = bench.score(bench.setup(changes_for(proven))).loss, bench.trial().loss
    moved = f"fell from {format_loss(start)} to" if final.loss < start else "ended at"
    otherwise = f"as many steps left it at {format_loss(control)}" if control < math.inf else "it overflowed"
    story = (
        f"With {' and '.join(each.brief for each in proven)}, the loss of a copy {moved} "
        f"{format_loss(final.loss)} in {bench.patient.steps} steps. With nothing changed, {otherwise}."
    )
    return f"{story} Make these changes together: each of them was needed." if len(proven) > 1 else story


def _damage(bench: Bench, causes: list[Finding], changes: Sequence[Change], final: Trial) -> list[Finding]:
    """A symptom that shows in the model as it stands, and not in the copy that did far better."""
    patient = bench.patient
    may_be_harmed = patient.steps_trained and patient.was_shuffled  # or else the order may be to blame
    if not (causes or may_be_harmed) or not bench.helps(bench.present, final, HALF):
        return []
    sick, well = Reading(bench, Setup(patient.as_it_stands)), bench.trained(changes, final.rate)
    for look in symptoms.saturated, symptoms.dead:
        symptom = look(sick)
        if not symptom or any(symptom.kind == cause.kind for cause in causes):
            continue
        if not well or look(Reading(bench, well)):
            continue
        if causes:
            cure, trial = "Nothing more is needed: this was gone in the trial above.", None
        else:
            cure = (
                "The damage was done during training, most likely by a learning rate that was too high at "
                "the time. Create the model again, so that it starts from new weights. If it happens again, "
                "lower the rate."
            )
            trial = (
                f"A copy that started again reached a loss of {format_loss(final.loss)} in {patient.steps} "
                f"steps, where the model stands at {format_loss(bench.present.loss)}."
            )
        return [Finding(symptom.kind, symptom.stage.name, symptom.evidence, cure, trial, bool(causes))]
    return []
