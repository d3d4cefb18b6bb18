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
    """One thing that is wrong.

    - `kind` is a fixed name for it, such as `"learning_rate_too_high"`, and `title` says that in words.
    - `layer` is the name of the layer where it shows most, as `summary` gives it, or None.
    - `evidence` says what was measured and why it matters, and `cure` what to change.
    - `trial` says what happened when a copy was trained with the cure. It is None if that cannot be tried.
    - `is_symptom` is true if this is only the result of an earlier finding, and goes when that is cured.
    """

    kind: str
    layer: str | None
    evidence: str
    cure: str
    trial: str | None = None
    is_symptom: bool = False

    @property
    def title(self) -> str:
        return TITLES[self.kind] + (", as a result" if self.is_symptom else "")

    @for_printing
    def __repr__(self) -> str:
        parts = {"Evidence": self.evidence, "Cure": self.cure, "Trial": self.trial}
        return "\n".join([self.title, *(_wrapped(f"   {k + ':':10}", v) for k, v in parts.items() if v)])


@dataclass(repr=False, eq=False)
class Checkup:
    """The result of `tg.checkup`. Print it, or give it to `tg.plot`. No loss here includes a penalty.

    - `findings` has a `Finding` for each thing that is wrong, the deepest cause first. It may be empty.
    - `verdict` is one line: the causes, or that none was found.
    - `layers` has a `LayerVitals` for each layer with weights, measured on the model as it stands.
    - `learning_rates` maps each rate that was tried to the loss after `steps` steps, or to infinity if it
      overflowed. `learning_rate` is the model's own, and is among them.
    - `loss` is the model's loss as it stands, and `guessing` that of giving every example the same answer.
      Both are measured on up to 512 examples, as is `validation_loss`, which is None without such a set.
    - `cured_loss` is the loss of the copy that was trained with the cures, or None if there was none.
    - `batch_loss` is the loss of a copy that was trained on a handful of examples alone, and
      `memorizes_a_batch` says whether that came close to perfect. Any working network can do this.
    - `summary` puts those figures into words.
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
