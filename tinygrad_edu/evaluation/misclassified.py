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
    """Find the examples that a trained model gets wrong, and count them by kind.

    One number for the error does not tell you what to mend, but the mistakes themselves often do. Look at the
    worst of them, and think of kinds that they fall into, such as "blurry" or "taken at night". These are
    called tags. Give the tags here, and you see how many of the errors each one accounts for, and so the most
    that you could gain by working on it. Lesson 11 shows how.

    Args:
        model: A trained classifier, or a trained model that predicts one quantity. A network's loss tells
            which it is.
        X: The inputs, with one example in each row. Use the cross-validation set, so that the test set stays
            unseen.
        y: The true answer for each example.
        tags: Which examples are of which kind. It can be a dict from each tag to a mask, which is `True` or
            `False` for every row, or to a list of row positions. It can be a list that holds each example's
            tag or tags, as a column of text does. Or it can be a table of such columns, in which a yes-or-no
            column is one tag, and any other makes a tag of each of its values. Tags may overlap.
            Default: `None`, no tags.

    Returns:
        A result that prints as a report, and that `tg.plot` can draw. For a classifier it is an
        `ErrorAnalysis`, of the misclassified examples, with the most confident mistake first:

        - `indices`: their positions in `X`, and `examples`, those rows of `X`.
        - `actual` and `predicted`: their true and their predicted labels.
        - `confidence`: the probability that the model gave each wrong answer, or NaN if it gives none.
        - `total`: how many examples there are, right and wrong together.
        - `confusions`: a list of `(actual, predicted, how often)`, the commonest first.
        - `tag_counts`, `tag_sizes` and `tag_rates`: dicts with each tag's number of errors, its number of
          examples, and the share of those that are wrong.
        - `tag_gains`: the most that the accuracy could rise if every error with that tag were fixed.

        For a model that predicts a quantity, every example is a little wrong. The result is then a
        `ResidualAnalysis`, of all the examples, with the furthest off first. It has `indices`, `examples`,
        `actual`, `predicted`, `total` and `tag_sizes` as above, and these:

        - `residuals`: how far off each example is, as `actual - predicted`.
        - `tag_errors`: how far off each tag's examples are on average, ignoring the sign.
        - `tag_biases`: each tag's mean residual, which is above 0 if the model predicts too little for it.
        - `tag_gains`: each tag's share of the whole squared error, which is the most that fixing it could
          remove.

    Example:
        The tree has learnt that an animal of over 12 kg is a dog. Both of its mistakes are puppies, so
        getting puppies right would raise the accuracy by up to 2 in 5.

        >>> tree = tg.trees.DecisionTreeClassifier().fit([[7], [9], [15], [20]], ["cat", "cat", "dog", "dog"])
        >>> X_cv, y_cv = [[4], [5], [8], [6], [30]], ["cat", "dog", "cat", "dog", "dog"]
        >>> result = tg.evaluation.error_analysis(tree, X_cv, y_cv, tags={"puppy": [1, 3], "black": [0, 4]})
        >>> result.indices
        array([1, 3])
        >>> result.confusions
        [('dog', 'cat', 2)]
        >>> result.tag_gains
        {'puppy': 0.4, 'black': 0.0}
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
