"""Error analysis for predicting a quantity: every example is a little wrong, so ask by how much."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation import predictions
from tinygrad_edu.evaluation.labels import number_pair
from tinygrad_edu.evaluation.tags import rows_by_tag
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.rows import take_rows
from tinygrad_edu.support.text import format_table

MOST_PRINTED = 5


@dataclass(repr=False, eq=False)
class ResidualAnalysis:
    """All the examples, the furthest off first. `indices` are their places in `X`, and `examples` the rows.

    For each tag, `tag_sizes` counts its examples, `tag_errors` is their mean absolute error, and `tag_biases`
    their mean residual: above 0 if the model predicts too little for them. `tag_gains` is their share of
    the whole squared error, which is the most that fixing them could remove.
    """

    indices: Array
    examples: Any
    actual: Array
    predicted: Array
    tag_sizes: dict[Any, int]
    tag_errors: dict[Any, float]
    tag_biases: dict[Any, float]
    tag_gains: dict[Any, float]

    @property
    def total(self) -> int:
        return len(self.indices)

    @property
    def residuals(self) -> Array:
        """What is left unexplained: `actual - predicted`."""
        return self.actual - self.predicted

    @for_printing
    def __repr__(self) -> str:
        columns = (
            [f"{x:.5g}" for x in each[:MOST_PRINTED]]
            for each in (self.actual, self.predicted, self.residuals)
        )
        worst = zip(self.indices, *columns, strict=False)
        parts = [
            f"The predictions for {self.total:,} examples are off by {np.abs(self.residuals).mean():.4g} on "
            f"average. The mean residual, actual − predicted, is {self.residuals.mean():+.3g}.",
            "Furthest off:\n" + format_table(["row", "actual", "predicted", "residual"], worst, left=0),
        ]
        if self.tag_sizes:
            header = ["tag", "examples", "off by", "mean residual", "share of squared error"]
            rows = (
                [
                    tag,
                    n,
                    f"{self.tag_errors[tag]:.4g}",
                    f"{self.tag_biases[tag]:+.3g}",
                    f"{self.tag_gains[tag]:.1%}",
                ]
                for tag, n in self.tag_sizes.items()
            )
            parts.append("By tag (they may overlap):\n" + format_table(header, rows))
        return "\n\n".join(parts)


def residual_analysis(model: Any, X: Any, y: Any, tags: Any) -> ResidualAnalysis:
    actual, predicted = number_pair(y, predictions.answers(model, X))
    if actual.ndim > 1:
        raise ValueError(f"error_analysis looks at one quantity at a time, but y has shape {actual.shape}.")
    residuals = actual - predicted
    rows = np.argsort(-np.abs(residuals), kind="stable")
    tagged = {tag: residuals[members] for tag, members in rows_by_tag(tags, len(rows)).items()}
    tagged = dict(sorted(tagged.items(), key=lambda item: -np.square(item[1]).sum()))
    whole = np.square(residuals).sum() or 1
    return ResidualAnalysis(
        rows,
        take_rows(X, rows),
        actual[rows],
        predicted[rows],
        tag_sizes={tag: len(each) for tag, each in tagged.items()},
        tag_errors={tag: float(np.abs(each).sum() / max(len(each), 1)) for tag, each in tagged.items()},
        tag_biases={tag: float(each.sum() / max(len(each), 1)) for tag, each in tagged.items()},
        tag_gains={tag: float(np.square(each).sum() / whole) for tag, each in tagged.items()},
    )
