"""The check-up from start to finish. Each part of it has a file of its own."""

from collections.abc import Sequence
from typing import Any

from tinygrad_edu.checkups import causes, rates, summary
from tinygrad_edu.checkups.leaks import label_leak
from tinygrad_edu.checkups.no_signal import no_signal, one_target_only
from tinygrad_edu.checkups.patient import Patient, check_arguments
from tinygrad_edu.checkups.report import Checkup, Finding
from tinygrad_edu.checkups.suspects import changes_for
from tinygrad_edu.checkups.trials import Bench
from tinygrad_edu.checkups.validation import mismatched_sets, overfitting
from tinygrad_edu.training.twins import without_a_trace
from tinygrad_edu.training.vitals import measure_layers


def checkup(
    model: Any, X: Any, y: Any, validation_data: Sequence[Any] | None = None, *, batch_size: int | None = None
) -> Checkup:
    """Find out why a network will not learn, and what to change.

    Use it when the loss will not fall, grows, or ends no better than guessing. Call it with a compiled model
    and its training set, before or after `fit`. It works on copies, so the model, its optimizer and the
    random state stay as they are. It does what an experienced person would:

    1. It looks at the data and at each layer, for anything of a suspicious size.
    2. It trains copies for up to a few hundred steps, from the weights that training began with: one as it
       is, others with each suspect cured, and others with different learning rates.
    3. It reports a suspect only if the cure really helped, and says what to change. Causes come first, and
       their symptoms afterwards.

    `tg.checkups.Finding` lists the faults that it knows, and lesson 17 shows it at work. It weights the
    classes as the latest `fit` did. It uses at most 2,048 of the examples, so a small network takes a second
    or two, however many there are. A large or convolutional one takes longer.

    Args:
        model: A `tg.Sequential` or `tg.Model` with one output. Compile it with your optimizer and loss first,
            even if you train it in a loop of your own.
        X: The training inputs, exactly as you give them to `fit`.
        y: The target, or right answer, of each of those examples.
        validation_data: Examples that the model is not trained on, as `(X_cv, y_cv)`. With them it also looks
            for overfitting, which is doing well only on the training set, and for sets that do not match.
            Default: `None`, which leaves those two out.
        batch_size: How many examples make one step when it trains the copies. Default: `None`, which is the
            batch size of the latest `fit`, or 32 before any.

    Returns:
        A `Checkup`. Print it to read the whole report, or give it to `tg.plot`. Its `verdict` is one line,
        and its `findings` has the details.

    Example:
        >>> X, y = tg.data.load_digits()
        >>> model = tg.Sequential([nn.Dense(25, "relu"), nn.Dense(10)])
        >>> model.compile(nn.SGD(0.00001), nn.SparseCategoricalCrossentropy(from_logits=True))
        >>> report = tg.checkup(model, X / 16, y)
        >>> report.verdict
        'The learning rate is too low'
    """
    check_arguments(model, X, y, validation_data)
    with without_a_trace(model):
        bench = Bench(Patient(model, X, y, validation_data, batch_size))
        return _report(bench, *_findings(bench))


def _findings(bench: Bench) -> tuple[list[Finding], float | None]:
    """Faults in the data, then in the training, then in validation. And the loss of the cured copy."""
    if finding := one_target_only(bench.patient):
        return [finding], None
    suspects = causes.suspects_of(bench)
    treatment = causes.treat(bench, suspects)
    findings = [label_leak(bench, treatment) or no_signal(bench, changes_for(suspects)), *treatment.findings]
    if validation := bench.patient.validation:
        findings.append(mismatched_sets(bench, validation, treatment) or overfitting(bench, validation))
    was_cured = any(finding.trial for finding in treatment.findings)
    return [finding for finding in findings if finding], treatment.trial.loss if was_cured else None


def _report(bench: Bench, findings: list[Finding], cured_loss: float | None) -> Checkup:
    patient, memorizing, validation_loss = bench.patient, summary.memorize_a_handful(bench), None
    if patient.validation:
        validation_loss = bench.loss_as_it_stands(patient.validation)
    paragraphs = [
        *(f"Note: {note}" for note in patient.notes),
        summary.the_figures(bench, validation_loss, memorizing),
        *([] if findings else summary.hints(bench, memorizing)),
    ]
    is_well = not (patient.notes or summary.goes_badly(bench))
    otherwise = "The check-up found nothing wrong" if is_well else "The check-up found no cause that it knows"
    return Checkup(
        verdict=". ".join(finding.title for finding in findings if not finding.is_symptom) or otherwise,
        findings=findings,
        layers=measure_layers(patient.as_it_stands, patient.seen, patient.batch_size),
        learning_rates={trial.rate: trial.loss for trial in rates.sweep(bench, [])},
        learning_rate=bench.rate,
        steps=patient.steps,
        loss=bench.loss_as_it_stands(patient.seen),
        validation_loss=validation_loss,
        guessing=bench.guessing.loss,
        cured_loss=cured_loss,
        batch_loss=memorizing.loss,
        memorizes_a_batch=memorizing.succeeded,
        summary="\n".join(paragraphs),
    )
