"""Error analysis: looking at the examples that a classifier gets wrong, and counting them by kind."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tinygrad_edu.evaluation import predictions
from tinygrad_edu.evaluation.labels import label_pair
from tinygrad_edu.evaluation.residuals import residual_analysis
from tinygrad_edu.evaluation.tags import rows_by_tag
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.rows import take_rows
from tinygrad_edu.support.text import format_table

MOST_PRINTED = 5


@dataclass(repr=False, eq=False)
class ErrorAnalysis:
    """The misclassified examples, the most confident first.

    `indices` are their positions in `X`, and `examples` those rows. `confidence` is the probability
    that the model gave its wrong answer, or NaN if it gives none. `tag_counts` counts the errors by tag,
    and `tag_sizes` all the examples that have the tag.
    """

    total: int
    indices: Array
    examples: Any
    actual: Array
    predicted: Array
    confidence: Array
    tag_counts: dict[Any, int]
    tag_sizes: dict[Any, int] = field(default_factory=dict)

    @property
    def confusions(self) -> list[tuple[Any, Any, int]]:
        """`(actual, predicted, how often)`, the commonest first."""
        pairs = Counter(zip(self.actual.tolist(), self.predicted.tolist(), strict=True))
        return [(*pair, count) for pair, count in pairs.most_common()]

    @property
    def tag_rates(self) -> dict[Any, float]:
        """The share of each tag's examples that are wrong. A common tag has many errors anyway."""
        return {tag: self.tag_counts[tag] / max(size, 1) for tag, size in self.tag_sizes.items()}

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
            rates, gains = self.tag_rates, self.tag_gains
            rows = (
                [tag, count, self.tag_sizes[tag], f"{rates[tag]:.1%}", f"{gains[tag]:.1%}"]
                for tag, count in self.tag_counts.items()
            )
            header = ["tag", "errors", "examples", "error rate", "most to gain"]
            parts.append("By tag (they may overlap):\n" + format_table(header, rows))
        return "\n\n".join(parts)


def error_analysis(model: Any, X: Any, y: Any, *, tags: Any = None) -> Any:
    """Find and count a trained model's errors. Use the cross-validation set.

    For a classifier the result is an `ErrorAnalysis`, of the examples that it gets wrong. For a model that
    predicts a quantity it is a `ResidualAnalysis`, of how far off each example is.

    `tags` is a dict from each tag to a mask or a list of row positions; or a list that holds each
    example's tag or tags, as a column of text does.
    """
    if predictions.task_of(model) == "regression":
        return residual_analysis(model, X, y, tags)
    if not predictions.classifies(model):
        raise ValueError(
            "error_analysis needs a trained classifier or regressor. A network's loss says which it is, so "
            'compile it with a cross-entropy, "mse" or "mae", or set the task of a loss of your own.'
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
    tagged = rows_by_tag(tags, len(actual))
    counts = {tag: int(is_wrong[members].sum()) for tag, members in tagged.items()}
    by_count = dict(sorted(counts.items(), key=lambda item: -item[1]))
    return ErrorAnalysis(
        len(actual),
        rows,
        take_rows(X, rows),
        _named(actual[rows]),
        _named(predicted[rows]),
        confidence[rows],
        by_count,
        {tag: len(tagged[tag]) for tag in by_count},
    )


def _named(labels: Array) -> Array:
    """Rows of several labels as text, such as `{0, 2}`."""
    if labels.ndim == 1:
        return labels
    return np.array(["{" + ", ".join(map(str, np.flatnonzero(row))) + "}" for row in labels], dtype=str)
