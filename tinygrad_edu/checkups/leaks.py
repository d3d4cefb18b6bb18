"""Has the answer been left among the features? A column that is merely very telling is no leak."""

import numpy as np

from tinygrad_edu.checkups import rates
from tinygrad_edu.checkups.causes import Treatment
from tinygrad_edu.checkups.report import Finding, format_loss
from tinygrad_edu.checkups.scales import preparing_inputs
from tinygrad_edu.checkups.trials import Bench
from tinygrad_edu.support import frames
from tinygrad_edu.support.arrays import Array

FEWEST_ROWS = 50
EXACTLY, NEARLY = 0.99999, 0.98  # of a column's variance that the target accounts for


def label_leak(bench: Bench, treatment: Treatment) -> Finding | None:
    patient = bench.patient
    if not patient.has_plain_features:
        return None
    X, y, labels = patient.examples.X.astype(np.float64), patient.examples.y, patient.labels
    if X.ndim != 2 or X.shape[1] < 2 or len(X) < FEWEST_ROWS or (labels is None and y[0].size > 1):
        return None
    columns = (
        _copies_of_quantity(X, y.ravel().astype(float)) if labels is None else _copies_of_class(X, labels)
    )
    if not 0 < len(columns) < X.shape[1]:
        return None

    is_leak = np.isin(np.arange(X.shape[1]), columns)
    blanked = [preparing_inputs(lambda X: np.where(is_leak, 0, X)), *treatment.changes]
    honest = min(trial.on_unseen.mean() for trial in rates.sweep(bench, blanked))
    leaky = min(trial.on_unseen.mean() for trial in rates.sweep(bench, treatment.changes))
    header = patient.column_names
    if (
        encoder := patient.as_it_stands._encoder()
    ):  # name the table's own columns, and not the inputs made of them
        columns = sorted({encoder._layout.source_of(column) for column in columns})
        header = frames.names_in(encoder._layout.columns.names)
    names = [header[i] for i in columns] if header else columns
    which = f"Column {names[0]!r:.60} of X gives" if len(names) == 1 else f"Columns {names!r:.200} of X give"
    drop = f"X.drop(columns={names!r:.500})" if header else f"np.delete(X, {names}, axis=1)"
    return Finding(
        "label_leak",
        None,
        f"{which} the target away, as if one had been made from the other. The model can read the answer "
        "off, so it will score very well here, and fail on new examples, whose answer nobody knows yet.",
        "Unless you will really have that for new examples, remove it, and create the model again:\n"
        f"    X = {drop}",
        f"Without it, the best copy's loss on examples that it had not seen was {format_loss(honest)}. That "
        f"is the honest figure. With it, the loss was {format_loss(leaky)}.",
    )


def _copies_of_class(X: Array, labels: Array) -> list[int]:
    classes, each, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) < 2 or len(classes) > len(X) / 5 or len(X) - counts.max() < 5:
        return []
    means = np.array([X[each == k].mean(0) for k in range(len(classes))])
    explained = np.where(np.ptp(X, axis=0) > 0, 1 - (X - means[each]).var(0) / X.var(0), 0)

    # The label in another code: columns that are the same within each class, and tell all the classes apart.
    exact = np.flatnonzero(explained > EXACTLY)
    if len(exact) and len(np.unique(means[:, exact], axis=0)) == len(classes):
        return [int(column) for column in exact]
    # The label with a little noise.
    best = int(explained.argmax())
    gaps, noise = np.diff(np.sort(means[:, best])), (X - means[each])[:, best].std()
    if _stands_alone(explained) and gaps.min() > 3 * noise:
        return [best]
    # What the label was cut from, as "ill" is from a grade of illness.
    sources = [i for i in range(X.shape[1]) if _was_cut_from(X[:, i], each)]
    return sources if len(sources) == 1 and _others_are_linked(explained, sources, len(X)) else []


def _was_cut_from(column: Array, classes: Array) -> bool:
    """Whether thresholds on it give the classes. Natural clusters do that too, but they leave a gap."""
    order = np.argsort(column)
    steps = np.diff(column[order])
    cuts = steps[np.diff(classes[order]) != 0]
    if len(cuts) != classes.max() or cuts.min() == 0:
        return False
    return bool(np.count_nonzero(steps) < 10 or cuts.max() < 10 * column.std() / len(column))


def _copies_of_quantity(X: Array, y: Array) -> list[int]:
    explained = np.nan_to_num(
        ((X - X.mean(0)).T @ (y - y.mean()) / len(y)) ** 2 / (X.var(0) * y.var()), posinf=0
    )
    best = int(explained.argmax())
    exact = [int(column) for column in np.flatnonzero(explained > EXACTLY)]
    is_y_itself = np.mean((X[:, best] - y) ** 2) < (1 - NEARLY) * y.var()
    if exact and (is_y_itself or _others_are_linked(explained, exact, len(X))):
        return exact
    return [best] if is_y_itself and _stands_alone(explained) else []


def _stands_alone(explained: Array) -> bool:
    """Well separated clusters, or a smooth series, make several columns telling. A leak is one among many."""
    *_, second, first = np.sort(explained)
    return bool(len(explained) >= 5 and first > NEARLY and second < 0.8)


def _others_are_linked(explained: Array, columns: list[int], rows: int) -> bool:
    """Real features go with the target too. If they are all noise, this is an exercise such as y = 2x + 1."""
    return bool(np.delete(explained, columns).max(initial=0) > 20 / rows)
