"""Why a model that has learnt does badly on the validation set: the sets differ, or it has memorized."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tinygrad_edu.checkups.causes import Treatment
from tinygrad_edu.checkups.report import Finding, format_loss
from tinygrad_edu.checkups.trials import NOTICEABLE, PATIENCE, Bench, Change, Setup
from tinygrad_edu.nn import L2
from tinygrad_edu.nn.weighted import Weighted
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.input_scale import InputScale

WIDE_GAP = 0.2  # of the possible gain
FEWEST_ROWS = 16


def _is_far_above(bench: Bench, higher: Array, lower: Array) -> bool:
    """By a wide gap, and in nearly every pairing of their parts, so not for the sake of a few examples."""
    is_wide = higher.mean() > lower.mean() + WIDE_GAP * bench.possible_gain
    return bool(is_wide and np.mean(higher[:, None] > lower) >= 0.9)


def mismatched_sets(bench: Bench, validation: Batch, treatment: Treatment) -> Finding | None:
    """A copy has seen neither the validation set nor our own held-out rows, so it should find them alike."""
    seen, held_out = bench.patient.seen, treatment.trial.on_unseen
    copy = bench.trained(treatment.changes, treatment.trial.rate)
    if copy is None or bench.patient.unseen is None or len(validation.X) < FEWEST_ROWS:
        return None
    losses = copy.losses(bench.parts_of(validation))
    is_plain = bench.patient.has_plain_features
    is_off_scale = (
        is_plain and InputScale(seen.X).verdict_on(validation.X) and losses.mean() > held_out.mean()
    )
    differs = _is_far_above(bench, losses, held_out) and _differs_again(bench, validation, treatment)
    if not (is_off_scale or differs):
        return None
    evidence = (
        f"A copy was trained on part of X. On the rest of X its loss was {format_loss(held_out.mean())}, but "
        f"on the validation set it was {format_loss(losses.mean())}. It had seen neither, so this is not "
        "overfitting: the two sets differ."
    )
    tried = None
    if is_plain and validation.X.shape[1:] == seen.X.shape[1:]:
        tried = _rescaling(bench, validation, copy, held_out) or _mixing(bench, validation, copy, treatment)
    untried = (
        "Check that the columns and labels mean the same in both sets, and that each row has its own target."
    )
    return Finding("mismatched_sets", None, evidence, *(tried or (untried, None)))


def _differs_again(bench: Bench, validation: Batch, treatment: Treatment) -> bool:
    """A few dozen held-out rows may be easy by luck, so hold out another quarter, and look again."""
    examples = bench.patient.examples
    quarter = len(examples.X) // 4
    copy = bench.trained(treatment.changes, treatment.trial.rate, on=examples.rows(slice(quarter, None)))
    if copy is None:
        return False
    sets = validation, examples.rows(slice(quarter))
    return _is_far_above(bench, *(copy.losses(bench.parts_of(each)) for each in sets))


def _rescaling(bench: Bench, validation: Batch, copy: Setup, held_out: Array) -> tuple[str, str] | None:
    """The cure and its trial, if bringing the inputs to one scale closes the gap."""
    ours, theirs = bench.patient.seen.X.astype(np.float64), validation.X.astype(np.float64)
    old = copy.losses(bench.parts_of(validation))
    for axis in None, 0:
        spread = np.where(theirs.std(axis) > 0, theirs.std(axis), 1)
        rescaled = (theirs - theirs.mean(axis)) / spread * ours.std(axis) + ours.mean(axis)
        new = copy.losses(bench.parts_of(validation._replace(X=rescaled)))
        if new.mean() < (old.mean() + held_out.mean()) / 2 and not _is_far_above(bench, new, held_out):
            return (
                f"The values in X run from {ours.min():.3g} to {ours.max():.3g}, and those in the validation "
                f"set from {theirs.min():.3g} to {theirs.max():.3g}. Prepare both in exactly the same way. "
                "If you divide X by 255, or subtract its mean, do so to both, with the very same numbers.",
                "With its inputs brought to the scale of X, the validation loss was "
                f"{format_loss(new.mean())}.",
            )
    return None


def _mixing(bench: Bench, validation: Batch, copy: Setup, treatment: Treatment) -> tuple[str, str] | None:
    """The cure and its trial, if training on half of the validation set helps with its other half."""
    seen, half = bench.patient.seen, len(validation.X) // 2
    if validation.y.shape[1:] != seen.y.shape[1:]:
        return None
    pairs = zip(seen, validation.rows(slice(half)), strict=True)
    both = Batch(*(None if ours is None else np.concatenate([ours, theirs]) for ours, theirs in pairs))
    mixed = both.rows(np.random.default_rng(0).permutation(len(both.X)))
    parts = bench.parts_of(validation.rows(slice(half, None)))
    after = bench.trained(treatment.changes, treatment.trial.rate, on=mixed)
    old, new = copy.losses(parts).mean(), after.losses(parts).mean() if after else math.inf
    if not new < old - WIDE_GAP * bench.possible_gain:
        return None
    return (
        "Check that the columns and the labels mean the same in both. If they do, the data was probably "
        "sorted when it was split. Put it together, and let it be shuffled:\n"
        "    train, cv, test = tg.evaluation.split(X_all, y_all)",
        "With half of the validation set mixed into training, the loss on its other half fell from "
        f"{format_loss(old)} to {format_loss(new)}.",
    )


def overfitting(bench: Bench, validation: Batch) -> Finding | None:
    patient, parts = bench.patient, bench.parts_of(validation)
    losses = Setup(patient.as_it_stands).losses(parts)
    has_fitted = bench.present.loss < bench.guessing.loss - WIDE_GAP * bench.possible_gain
    if not (has_fitted and _is_far_above(bench, losses, bench.present.on_seen)):
        return None
    on_seen, on_validation = (
        format_loss(bench.loss_as_it_stands(each)) for each in (patient.seen, validation)
    )
    evidence = (
        f"The model's loss is {on_seen} on its training examples, but {on_validation} on the validation set. "
        "It has learnt details of those very examples, which do not hold for others."
    )
    more, lowest, best = "More training examples are the surest cure.", math.inf, None
    for restraint in _restraints(bench):
        copy = bench.trained(restraint.changes, steps=restraint.steps, on=patient.examples)
        if copy and (loss := copy.losses(parts).mean()) < lowest:
            lowest, best = loss, restraint
    if best is None or lowest > losses.mean() - NOTICEABLE * bench.possible_gain:
        cure = f"{more} Brief trials of a penalty, and of stopping early, did not help."
        return Finding("overfitting", None, evidence, cure)
    trial = (
        f"With {best.brief}, a copy's validation loss was {format_loss(lowest)}, against the model's "
        f"{on_validation}."
    )
    return Finding("overfitting", None, evidence, f"{more} Without those, {best.cure}", trial)


class Restraint(NamedTuple):
    """A way to hold a model back."""

    changes: list[Change]
    steps: int
    cure: str
    brief: str


def _restraints(bench: Bench) -> Iterator[Restraint]:
    patient = bench.patient
    longest = min(patient.steps_trained or patient.steps, patient.steps * PATIENCE // 3)
    stop = (
        "create the model again, and stop when the validation loss stops falling:\n"
        "    stop = tg.training.EarlyStopping(patience=10, restore_best_weights=True)\n"
        "    model.fit(X, y, validation_data=(X_cv, y_cv), callbacks=[stop], ...)"
    )
    for steps in 10, 30, 100, 300:
        if steps < longest:
            yield Restraint([], steps, stop, f"training stopped after {steps} steps")
    if any(isinstance(layer, Weighted) for layer in patient.at_the_start.named_layers().values()):
        for factor in 0.001, 0.01, 0.1:
            cure = f"create the model again, and give each layer\n    kernel_regularizer=nn.L2({factor})"
            yield Restraint([_penalizing(factor)], longest, cure, f"L2({factor})")


def _penalizing(factor: float) -> Change:
    def change(setup: Setup) -> None:
        for layer in setup.model.named_layers().values():
            if isinstance(layer, Weighted):
                layer.kernel_regularizer = L2(factor)

    return change
