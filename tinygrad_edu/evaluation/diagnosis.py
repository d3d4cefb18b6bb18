"""Bias or variance? Three errors say which, and so what is worth trying next."""

from dataclasses import dataclass
from typing import Any

from tinygrad_edu.evaluation.predictions import Error, error_on, is_made_of_trees
from tinygrad_edu.evaluation.splits import Split, as_split
from tinygrad_edu.support.errors import number, warn
from tinygrad_edu.support.printing import for_printing

FOR_BIAS = (
    "add features",
    "add polynomial features",
    "decrease λ",
    "use a larger network, or train it longer",
)
FOR_VARIANCE = ("get more training examples", "use fewer features", "increase λ")
FOR_BIAS_IN_TREES = ("add features", "increase max_depth", "use boosting, with more rounds")
FOR_VARIANCE_IN_TREES = (
    "get more training examples",
    "decrease max_depth, or increase min_samples_leaf",
    "use a forest",
)


@dataclass(repr=False)
class Diagnosis:
    """`bias_gap` and `variance_gap` count as high when they exceed `limit`."""

    baseline: float
    train_error: float
    cv_error: float
    limit: float
    of_trees: bool = False

    @property
    def bias_gap(self) -> float:
        return self.train_error - self.baseline

    @property
    def variance_gap(self) -> float:
        return self.cv_error - self.train_error

    @property
    def high_bias(self) -> bool:
        return self.bias_gap > self.limit

    @property
    def high_variance(self) -> bool:
        return self.variance_gap > self.limit

    @property
    def verdict(self) -> str:
        found = ["high bias"] * self.high_bias + ["high variance"] * self.high_variance
        return " and ".join(found) or "neither high bias nor high variance"

    @property
    def advice(self) -> list[str]:
        """The remedies that fit. With both faults, those that would cancel each other are left out."""
        if self.high_bias and self.high_variance:
            larger = "deeper trees" if self.of_trees else "a larger network"
            return [
                f"first fit the training set: use {larger}, or add features",
                "then get more training examples",
            ]
        if self.high_bias:
            return list(FOR_BIAS_IN_TREES if self.of_trees else FOR_BIAS)
        return list(FOR_VARIANCE_IN_TREES if self.of_trees else FOR_VARIANCE) if self.high_variance else []

    @for_printing
    def __repr__(self) -> str:
        lines = [
            f"{self.verdict.capitalize()}. A gap above {self.limit:.3g} counts as high.",
            f"  bias:     train {self.train_error:.4g} − baseline {self.baseline:.4g} = {self.bias_gap:.3g}",
            f"  variance: cv {self.cv_error:.4g} − train {self.train_error:.4g} = {self.variance_gap:.3g}",
        ]
        return "\n".join(lines + ["Try:"] * bool(self.advice) + [f"  - {remedy}" for remedy in self.advice])


def diagnose(baseline: float, train_error: float, cv_error: float, *, tolerance: float = 0.1) -> Diagnosis:
    """Judge two gaps: from the baseline to the training error is bias, and from there to cv is variance.

    The baseline is the error you can hope for: people's, or a rival's. A gap is high if it exceeds
    `tolerance` times the largest of the three errors, so any unit will do.

    >>> diagnose(10.6, 10.8, 14.8)
    High variance. A gap above 1.48 counts as high.
      bias:     train 10.8 − baseline 10.6 = 0.2
      variance: cv 14.8 − train 10.8 = 4
    Try:
      - get more training examples
      - use fewer features
      - increase λ
    """
    errors = number("baseline", baseline), number("train_error", train_error), number("cv_error", cv_error)
    if baseline >= 1 and 0 < 10 * max(train_error, cv_error) < min(baseline, 10):
        warn(
            f"The baseline, {baseline:g}, is far above both errors. If it is a percentage, divide it by 100: "
            "all three must be in one unit, and be errors rather than accuracies."
        )
    return Diagnosis(*errors, number("tolerance", tolerance, below=1) * max(errors))


def diagnose_model(
    model: Any, data: Split, baseline: float, *, error: Error | None = None, tolerance: float = 0.1
) -> Diagnosis:
    """`diagnose`, with the errors of a trained model measured on a split. The test set is not touched."""
    train, cv, _ = as_split(data)
    result = diagnose(
        baseline, error_on(model, train, error), error_on(model, cv, error), tolerance=tolerance
    )
    result.of_trees = is_made_of_trees(model)
    return result
