"""Error analysis: looking at the examples that a classifier gets wrong, and counting them by kind."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation import predictions
from tinygrad_edu.evaluation.labels import label_pair
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.text import format_table

MOST_PRINTED = 5


@dataclass(repr=False, eq=False)
class ErrorAnalysis:
    """The misclassified examples, the most confident first.

    `indices` are their positions in `X`, and `examples` those rows. `confidence` is the probability
    that the model gave its wrong answer, or NaN if it gives none. `tag_counts` counts the errors by tag.
    """

    total: int
    indices: Array
    examples: Any
    actual: Array
    predicted: Array
    confidence: Array
    tag_counts: dict[Any, int]

    @property
    def confusions(self) -> list[tuple[Any, Any, int]]:
        """`(actual, predicted, how often)`, the commonest first."""
        pairs = Counter(zip(self.actual.tolist(), self.predicted.tolist(), strict=True))
        return [(*pair, count) for pair, count in pairs.most_common()]

    @property
    def tag_gains(self) -> dict[Any, float]:
        """The most that accuracy could rise if every error with a tag were fixed."""
        return {tag: count / self.total for tag, count in self.tag_counts.items()}

    @for_printing
    def __repr__(self) -> str:
        wrong = len(self.indices)
        parts = [f"{wrong:,} of {self.total:,} examples are misclassified ({wrong / self.total:.1%})."]
        if wrong:
            columns = (
                self.indices,
                self.actual,
                self.predicted,
                [f"{p:.3f}" for p in self.confidence[:MOST_PRINTED]],
            )
            parts.append(
                "Most confident:\n"
                + format_table(
                    ["row", "actual", "predicted", "confidence"], zip(*columns, strict=False), left=0
                )
            )
            parts.append(
                "Commonest:\n"
                + format_table(["actual", "predicted", "errors"], self.confusions[:MOST_PRINTED], left=0)
            )
        if self.tag_counts:
            rows = ([tag, count, f"{count / self.total:.1%}"] for tag, count in self.tag_counts.items())
            parts.append(
                "By tag (they may overlap):\n" + format_table(["tag", "errors", "most to gain"], rows)
            )
        return "\n\n".join(parts)


def error_analysis(model: Any, X: Any, y: Any, *, tags: Any = None) -> ErrorAnalysis:
    """Find and count a trained classifier's errors. Use the cross-validation set.

    `tags` is a dict from each tag to a mask or a list of row positions; or a list that holds each
    example's tag or tags.
    """
    if not predictions.classifies(model):
        raise ValueError(
            "error_analysis needs a trained classifier; for a network, one compiled with a cross-entropy."
        )
    actual, predicted = label_pair(predictions.truths(model, y), predictions.answers(model, X, y))
    differs = (actual != predicted).reshape(len(actual), -1)
    is_wrong, p = differs.any(1), predictions.probabilities(model, X)
    if not isinstance(p, np.ndarray):
        confidence = np.full(len(actual), np.nan)
    elif p.size == differs.size:  # a yes or no for each label
        confidence = (np.maximum(p, 1 - p).reshape(differs.shape) * differs).max(1)
    else:
        confidence = p.max(1)
    rows = np.flatnonzero(is_wrong)
    rows = rows[np.argsort(-confidence[rows], kind="stable")]
    counts = {
        tag: int(is_wrong[np.unique(members)].sum())
        for tag, members in _rows_by_tag(tags, len(actual)).items()
    }
    by_count = dict(sorted(counts.items(), key=lambda item: -item[1]))
    return ErrorAnalysis(
        len(actual),
        rows,
        tables.take_rows(X, rows),
        _named(actual[rows]),
        _named(predicted[rows]),
        confidence[rows],
        by_count,
    )


def _named(labels: Array) -> Array:
    """Rows of several labels as text, such as `{0, 2}`."""
    if labels.ndim == 1:
        return labels
    return np.array(["{" + ", ".join(map(str, np.flatnonzero(row))) + "}" for row in labels], dtype=str)


def _rows_by_tag(tags: Any, m: int) -> dict[Any, Array]:
    if tags is None:
        return {}
    if not (isinstance(tags, Mapping) or tables.column_names(tags)):
        tables.check_same_length(range(m), tags, ("X", "tags"))
        listed: dict[Any, list[int]] = {}
        for row, own in enumerate(tags):
            for tag in own if isinstance(own, Iterable) and not isinstance(own, str) else [own]:
                if not tables.is_missing(tag) and tag != "":
                    listed.setdefault(tag, []).append(row)
        tags = listed
    found = {}
    for tag, given in tags.items():
        members = np.array(list(given))
        is_mask = (
            members.shape == (m,) and np.isin(members, (0, 1)).all() and (m > 2 or members.dtype == bool)
        )
        if (
            not is_mask
            and members.size
            and (members.dtype.kind not in "iu" or not 0 <= members.min() <= members.max() < m)
        ):
            raise ValueError(
                f"The tag {tag!r} needs True or False for each of the {m} rows, or row positions below {m}."
            )
        found[tag] = np.flatnonzero(members) if is_mask else members.astype(int)
    return found
