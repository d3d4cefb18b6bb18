"""Does X say anything about y at all? If no copy could learn, we ask the data without any network."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tinygrad_edu.checkups import rates
from tinygrad_edu.checkups.patient import Patient
from tinygrad_edu.checkups.report import Finding
from tinygrad_edu.checkups.trials import Bench, Change
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.several import arrays_in

TESTED_ROWS, TESTED_COLUMNS = 1_024, 256
SHUFFLES, NEIGHBOURS, BINS = 40, 5, 6


def one_target_only(patient: Patient) -> Finding | None:
    y = patient.examples.y
    if len(y) == 1 or (y != y[0]).any():
        return None
    evidence = f"All the {len(y):,} examples that were looked at have the same target."
    cure = "Check how y was made. If a class is very rare, give the check-up a sample that has more of it."
    return Finding("no_signal", None, evidence, cure)


def no_signal(bench: Bench, changes: Sequence[Change]) -> Finding | None:
    patient = bench.patient
    if patient.unseen is None or any(map(bench.has_learnt, rates.sweep(bench, changes))):
        return None
    X, targets = _features(patient), _targets(patient)
    if _rarest(targets) < 20:
        return None
    if any(_beats_shuffling(link(X), targets) for link in (_straight, _nearby, _by_column)):
        return None
    best = min(rates.sweep(bench, changes), key=lambda trial: trial.loss)
    if bench.has_learnt(bench.trial(changes, best.rate, patiently=True)):
        return None
    return Finding(
        "no_signal",
        None,
        "At no learning rate did a copy beat guessing on examples that it had not seen, even with ten times "
        "as long to train. Three simple tests, by straight lines, by nearest neighbours and by one feature "
        "at a time, link X to y no better than they link it to a shuffled y.",
        "Look at a few rows of X beside their targets. If they do not match, one of the two was shuffled or "
        "sorted without the other, which cannot be undone. Load the data again, and shuffle them together:\n"
        "    order = np.random.default_rng(0).permutation(len(X))\n"
        "    X, y = X[order], y[order]\n"
        "If they do match, any link is too faint to see: you need more telling features, or more examples.",
    )


def _features(patient: Patient) -> Array:
    """Standardized. Very wide rows, such as photos, are averaged in runs of neighbouring values."""
    X = patient.examples.X[:TESTED_ROWS]
    X = np.hstack([each.reshape(len(X), -1) for each in arrays_in(X)]).astype(np.float64)
    X = (X - X.mean(0)) / np.where(X.std(0) > 0, X.std(0), 1)
    starts = np.unique(np.linspace(0, X.shape[1], TESTED_COLUMNS, endpoint=False).astype(int))
    return np.add.reduceat(X, starts, axis=1)


def _targets(patient: Patient) -> Array:
    """Centred, with a column for each class or quantity."""
    y = patient.examples.y[:TESTED_ROWS]
    labels = patient.labels
    columns = y.reshape(len(y), -1) if labels is None else labels[:TESTED_ROWS, None] == np.unique(labels)
    columns = columns[:, :: math.ceil(columns.shape[1] / TESTED_COLUMNS)].astype(np.float64)
    return columns - columns.mean(0)


def _rarest(targets: Array) -> int:
    """How many examples differ from the commonest target. With very few, no test could find a link."""
    return len(targets) - int(np.unique(targets, axis=0, return_counts=True)[1].max())


Link = Callable[[Array], float]  # how strongly some targets go with the features


def _straight(X: Array) -> Link:
    return lambda targets: float(np.square(X.T @ targets).sum())


def _nearby(X: Array) -> Link:
    """Whether examples that lie close together have like targets."""
    distances = np.square(X).sum(1) - 2 * X @ X.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return lambda targets: float((targets[nearest].sum(1) * targets).sum())


def _by_column(X: Array) -> Link:
    """How much the mean target differs between a feature's ranges, for the one where it does most."""
    edges = np.quantile(X, np.arange(1, BINS) / BINS, axis=0)
    bins = (edges[:, None] < X).sum(0)
    inside = (bins[..., None] == np.arange(BINS)).reshape(len(X), -1)
    shares = (inside / np.sqrt(np.maximum(inside.sum(0), 1))).T
    return lambda targets: float(np.square(shares @ targets).reshape(X.shape[1], -1).sum(1).max())


def _beats_shuffling(link: Link, targets: Array) -> bool:
    """A permutation test: shuffled targets have no link to X, so they show what chance alone can give."""
    rng = np.random.default_rng(0)
    by_chance = [link(rng.permutation(targets)) for _ in range(SHUFFLES)]
    spreads = 3 if len(targets) >= 500 else 2  # among few examples, even a real link shows only faintly
    chance = np.mean(by_chance)
    return bool(abs(link(targets) - chance) > spreads * np.std(by_chance) + 1e-9 * abs(chance))
