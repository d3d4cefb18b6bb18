"""The words round the findings: how the model stands, and what was seen where no cause was found."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tinygrad_edu.checkups import rates
from tinygrad_edu.checkups.report import format_loss
from tinygrad_edu.checkups.trials import CLEARLY, NOTICEABLE, Bench
from tinygrad_edu.training.guessing import Guess

HANDFUL = 8  # examples


class Memorizing(NamedTuple):
    examples: int
    loss: float
    succeeded: bool


def memorize_a_handful(bench: Bench) -> Memorizing:
    """A network that cannot do even this, at the best rate or at its own, has more wrong than its data."""
    patient, y = bench.patient, bench.patient.seen.y
    by_target = np.lexsort(y.reshape(len(y), -1).T[:16])  # so that the few are as different as can be
    handful = patient.seen.rows(by_target[np.unique(np.linspace(0, len(y) - 1, HANDFUL, dtype=int))])
    guess, lowest = Guess(patient.as_it_stands, handful, patient.probe, HANDFUL), math.inf
    enough = guess.loss - 0.9 * guess.possible_gain
    for rate in dict.fromkeys([rates.at_the_best_rate(bench, []).rate, bench.rate]):
        if lowest > enough and (copy := bench.trained([], rate, on=handful)):
            lowest = min(lowest, float(copy.losses([handful])[0]))
    return Memorizing(len(handful.y), lowest, lowest <= enough)


def goes_badly(bench: Bench) -> bool:
    """Whether the model has been trained to no purpose, or no trial could train it."""
    trials = (
        [bench.present] if bench.patient.steps_trained else [bench.present, rates.at_the_best_rate(bench, [])]
    )
    enough = bench.guessing.loss - NOTICEABLE * bench.possible_gain
    return all(trial.loss > enough and not bench.has_learnt(trial) for trial in trials)


def the_figures(bench: Bench, validation_loss: float | None, memorizing: Memorizing) -> str:
    steps, loss = bench.patient.steps_trained, format_loss(bench.loss_as_it_stands(bench.patient.seen))
    state = f"after step {steps:,}" if steps else "as it stands"
    on_validation = (
        "" if validation_loss is None else f", and {format_loss(validation_loss)} on the validation set"
    )
    weighted = (
        " These losses are weighted by class, as in the latest fit." if bench.patient.is_weighted else ""
    )
    outcome = "learnt them" if memorizing.succeeded else "could not learn them"
    return (
        f"The model's loss {state} is {loss}{on_validation}. Guessing, which is giving the same answer for "
        f"every example, scores {format_loss(bench.guessing.loss)}.{weighted} A copy that was trained on "
        f"just {memorizing.examples} examples {outcome}: its loss on those was "
        f"{format_loss(memorizing.loss)}."
    )


def hints(bench: Bench, memorizing: Memorizing) -> Iterator[str]:
    """For a report with no findings."""
    patient, control, best = bench.patient, bench.trial(), rates.at_the_best_rate(bench, [])
    if bench.is_stuck(best) and bench.is_stuck(bench.present):
        yield f"No trial got far below guessing, at any learning rate. {_why_none_learnt(bench, memorizing)}"
    elif bench.helps(bench.present, control, CLEARLY):
        advice = "So train it for longer." if patient.steps_trained else "So train it."
        if not patient.was_shuffled:
            advice = (
                "That copy's examples were shuffled, and the latest fit had shuffle=False. Leave that out."
            )
        yield (
            f"It can learn as it is: a copy reached {format_loss(control.loss)} in {patient.steps} steps, "
            f"starting from the beginning. {advice}"
        )
    is_quicker = all(
        bench.helps(old, best, CLEARLY, must_help_unseen=True) for old in (control, bench.present)
    )
    if best.rate > bench.rate and is_quicker:
        yield (
            f"It would be quicker with {rates.written(patient.at_the_start.optimizer, best.rate)}, which "
            f"reached {format_loss(best.loss)} in {patient.steps} steps."
        )


def _why_none_learnt(bench: Bench, memorizing: Memorizing) -> str:
    if sum(weight.ndim > 1 for weight in bench.patient.as_it_stands.weights) == 1:
        return (
            "With no hidden layer, the network can only draw straight lines. Put a layer such as "
            'nn.Dense(16, "relu") before the last one.'
        )
    if memorizing.succeeded:
        return "As the network can learn a few examples by heart, the task may be noisy, or need much longer."
    return (
        "As the network cannot even learn a few examples by heart, it may be too small, or have too much "
        "dropout. If it has a layer, a loss, an optimizer or a train_step of your own, look for a mistake "
        "there: put the library's own in its place, and see whether it learns then."
    )
