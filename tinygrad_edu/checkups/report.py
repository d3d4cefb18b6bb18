"""What a check-up gives back, and how it prints."""

import math
import textwrap
from dataclasses import dataclass

from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.text import format_table
from tinygrad_edu.training.vitals import LayerVitals, table_of

TITLES = {
    "learning_rate_too_high": "The learning rate is too high",
    "learning_rate_too_low": "The learning rate is too low",
    "dead_units": "Units are dead",
    "saturated_units": "Units are saturated",
    "vanishing_gradients": "The gradient vanishes",
    "exploding_gradients": "Values and gradients explode",
    "unscaled_inputs": "The inputs need scaling",
    "unscaled_targets": "The targets need scaling",
    "unreachable_targets": "The outputs cannot reach the targets",
    "penalty_too_strong": "The penalty is too strong",
    "no_signal": "X seems to say nothing about y",
    "label_leak": "The answer has leaked into X",
    "overfitting": "The model is overfitting",
    "mismatched_sets": "The validation set is unlike the training set",
}
WIDTH = 100


@dataclass(frozen=True, repr=False)
class Finding:
    """One thing that a check-up found wrong, with the evidence and the cure.

    `tg.checkup(...).findings` is a list of these. Print one to read it. Its `kind` is one of these:

    - `"learning_rate_too_high"`: the steps are so large that they overshoot.
    - `"learning_rate_too_low"`: the steps are so small that training hardly moves.
    - `"dead_units"`: many units give 0 for every example, and so learn nothing.
    - `"saturated_units"`: many outputs lie on the flat ends of a sigmoid or tanh, where there is no slope.
    - `"vanishing_gradients"`: the gradient shrinks on its way back, so that the first layers hardly learn.
    - `"exploding_gradients"`: the values and gradients grow from layer to layer, until they are far too big.
    - `"unscaled_inputs"`: the features are far from the size of about 1 that a network expects.
    - `"unscaled_targets"`: the same is true of the targets.
    - `"unreachable_targets"`: the last activation cannot give the targets, as a sigmoid cannot give 5.
    - `"penalty_too_strong"`: the regularizers hold the weights so small that the model cannot fit.
    - `"no_signal"`: `X` seems to say nothing about `y`, as when one was shuffled without the other.
    - `"label_leak"`: `X` gives the answer away, so that the model looks better than it will be in use.
    - `"overfitting"`: the model does much better on its training set than on the validation set.
    - `"mismatched_sets"`: the validation set is unlike the training set, as when only one was scaled.

    Attributes:
        kind: A fixed name for the fault, from the list above, for a program to test. `title` says it in
            words.
        layer: The name of the layer where it shows most, as `model.summary()` gives it, or None.
        evidence: What was measured, and why it matters.
        cure: What you should change.
        trial: What happened when a copy was trained with the cure. It is None if that cannot be tried.
        is_symptom: True if this is only the result of an earlier finding, and goes when that is cured.

    Example:
        >>> X, y = tg.data.make_blobs(classes=2)
        >>> model = tg.Sequential([nn.Dense(1, "sigmoid")])
        >>> model.compile(nn.SGD(0.00001), "binary_crossentropy")
        >>> finding = tg.checkup(model, X, y).findings[0]
        >>> finding.kind, finding.title, finding.is_symptom
        ('learning_rate_too_low', 'The learning rate is too low', False)
    """

    kind: str
    layer: str | None
    evidence: str
    cure: str
    trial: str | None = None
    is_symptom: bool = False

    @property
    def title(self) -> str:
        """The fault in a few words, such as "Units are dead". A symptom's ends with "as a result"."""
        return TITLES[self.kind] + (", as a result" if self.is_symptom else "")

    @for_printing
    def __repr__(self) -> str:
        parts = {"Evidence": self.evidence, "Cure": self.cure, "Trial": self.trial}
        return "\n".join([self.title, *(_wrapped(f"   {k + ':':10}", v) for k, v in parts.items() if v)])


@dataclass(repr=False, eq=False)
class Checkup:
    """The report that `tg.checkup` gives: what is wrong with a network, and the measurements behind that.

    Print it to read the findings, a table of the layers and a table of learning rates, or give it to
    `tg.plot` to see them. The attributes hold the same things, for a program to use. No loss here includes
    the penalty of a regularizer.

    Attributes:
        verdict: One line, which names the causes, or says that none was found.
        findings: A list with a `Finding` for each thing that is wrong, the deepest cause first. It may be
            empty.
        layers: A list with a `LayerVitals` for each layer that has weights, measured on the model as it
            stands.
        learning_rates: A dict from each learning rate that was tried to the loss after `steps` steps, or to
            infinity if the numbers overflowed, by growing too large to hold.
        learning_rate: The model's own rate, which is among those.
        steps: For how many steps each copy was trained.
        loss: The model's loss as it stands, on up to 512 examples.
        validation_loss: Its loss on up to 512 examples of the validation set, or None without such a set.
        guessing: The loss of giving every example the same answer, on the same examples as `loss`. A model
            has learnt something only if its loss is lower.
        cured_loss: The loss of the copy that was trained with the cures, or None if there was none.
        batch_loss: The loss of a copy that was trained on a handful of examples alone.
        memorizes_a_batch: Whether that came close to perfect. Any working network can do this.
        summary: Those figures, put into words.

    Example:
        >>> X, y = tg.data.make_blobs(classes=2)
        >>> model = tg.Sequential([nn.Dense(1, "sigmoid")])
        >>> model.compile(nn.SGD(0.00001), "binary_crossentropy")
        >>> report = tg.checkup(model, X, y)
        >>> report.verdict
        'The learning rate is too low'
        >>> bool(report.cured_loss < report.guessing)
        True
    """

    verdict: str
    findings: list[Finding]
    layers: list[LayerVitals]
    learning_rates: dict[float, float]
    learning_rate: float
    steps: int
    loss: float
    validation_loss: float | None
    guessing: float
    cured_loss: float | None
    batch_loss: float
    memorizes_a_batch: bool
    summary: str

    @for_printing
    def __repr__(self) -> str:
        findings = [f"{i}. {finding}" for i, finding in enumerate(self.findings, 1)] or [f"{self.verdict}."]
        paragraphs = [_wrapped("", paragraph) for paragraph in self.summary.splitlines()]
        rates = [
            [f"{rate:g}", format_loss(loss), "← yours" if rate == self.learning_rate else ""]
            for rate, loss in self.learning_rates.items()
        ]
        sweep = format_table(["learning rate", f"loss after {self.steps} steps", ""], rates, left=0)
        return "\n\n".join([*findings, *paragraphs, table_of(self.layers), sweep])


def format_loss(loss: float) -> str:
    """Three figures.

    >>> [format_loss(loss) for loss in (2.3026, 0.041, 18240.0, 3.2e10, math.inf)]
    ['2.30', '0.0410', '18,240', '3.20e+10', 'overflow']
    """
    if not math.isfinite(loss):
        return "overflow"
    return f"{loss:,.0f}" if 99.5 <= abs(loss) < 1e7 else f"{loss:#.3g}"


def _wrapped(label: str, text: str) -> str:
    """A line that begins with spaces is code to copy, and is never broken."""
    indent = " " * len(label)
    lines = []
    for line in text.splitlines():
        is_code = line.startswith(" ")
        lines += [line] if is_code else textwrap.wrap(line, WIDTH - len(label), break_on_hyphens=False)
    return label + f"\n{indent}".join(lines)
