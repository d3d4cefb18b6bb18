"""The Python that repeats a run. It mirrors `run.py`, and a test holds the two to the same loss."""

import itertools
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from tinygrad_edu.playgrounds.points import Points
from tinygrad_edu.playgrounds.run import DTYPE, MOST_EPOCHS, SHARES, Run
from tinygrad_edu.playgrounds.settings import OPTIMIZER_CALLS
from tinygrad_edu.viz.graphs.notation import figure

UNTRAINED_EPOCHS = 100


def program_of(run: Run) -> str:
    parts = [_opening(run), _data(run.points), _model(run), _training(run), _report(run)]
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _opening(run: Run) -> Iterator[str]:
    if run.rates:
        loss = figure(run.train_scores[-1].loss).replace("−", "-")
        yield f"# A run from the playground, where the training loss was {loss} after epoch {run.epoch}."
    else:
        yield f"# From the playground. It was untrained, so this gives it {UNTRAINED_EPOCHS} epochs."
    if run.ending and run.epoch < MOST_EPOCHS:
        yield f"# It diverged in epoch {run.epoch + 1}, so training that far may end with an error."
    if not run.points.call:
        yield "import numpy as np\n"
    yield "import tinygrad_edu as tg"
    yield "from tinygrad_edu import nn"


def _data(points: Points) -> Iterator[str]:
    if points.call:
        yield f"X, y = {points.call}"
    else:
        yield f"# The columns are {points.axes[0]!r} and {points.axes[1]!r}."  # a repr has no line breaks
        yield _written_out("X", points.X.tolist())
        if points.classes:
            yield f"# The classes, from 0, are {points.classes!r}."
        yield _written_out("y", points.y.tolist())
    if not points.classes:
        yield "y = (y - y.mean()) / y.std()  # a network learns best from numbers near 1"
    stratify = ", stratify=True" if points.classes else ""
    yield f"(X_train, y_train), (X_cv, y_cv), _ = tg.evaluation.split(X, y, {SHARES}{stratify})"


def _written_out(name: str, values: list[Any]) -> str:
    items = " ".join(repr(value).replace(" ", "") + "," for value in values)
    lines = textwrap.wrap(items, 96, break_on_hyphens=False)
    return "\n    ".join([f"{name} = np.array([", *lines]) + "\n])"


def _model(run: Run) -> Iterator[str]:
    settings, task = run.settings, run.task
    options = f'dtype="{DTYPE}"'
    if settings.l2:
        options = f"kernel_regularizer=nn.L2({settings.l2!r}), {options}"
    yield f"tg.set_seed({settings.seed})  # which fixes the starting weights and the order of the examples"
    yield f"# With {DTYPE}, rounding is so slight that another computer nearly always gets the same figures."
    if settings.standardize:
        yield f'standardize = nn.Normalization(dtype="{DTYPE}")'
        yield "standardize.adapt(X_train)"
    yield "model = tg.Sequential(["
    if settings.standardize:
        yield "    standardize,"
    yield from (f'    nn.Dense({units}, "{settings.activation}", {options}),' for units in settings.layers)
    yield f"    nn.Dense({task.outputs}, {options}),"
    yield "])"
    optimizer, keywords = OPTIMIZER_CALLS[settings.optimizer]
    first_rate = run.rates[0] if run.rates else settings.rate
    yield "model.compile("
    yield f"    {_call(optimizer, {'learning_rate': first_rate} | keywords)},"
    yield f"    {_call(task.loss, task.loss_options)},"
    yield f'    metrics=["{task.metric}"],'
    yield "    jit_compile=False,  # the very steps that the page took; without this line it is quicker"
    yield ")"


def _call(kind: type, keywords: Mapping[str, Any]) -> str:
    return f"nn.{kind.__name__}({', '.join(f'{name}={value!r}' for name, value in keywords.items())})"


def _training(run: Run) -> Iterator[str]:
    """A call of `fit` for each stretch that had one learning rate."""
    stretches = itertools.groupby(run.rates or [run.settings.rate] * UNTRAINED_EPOCHS)
    for i, (rate, epochs) in enumerate(stretches):
        if i > 0:
            yield f"model.optimizer.learning_rate = {rate!r}"
        yield (
            f"history = model.fit(X_train, y_train, batch_size={run.settings.batch}, "
            f"epochs={len(list(epochs))}, validation_data=(X_cv, y_cv))"
        )


def _report(run: Run) -> Iterator[str]:
    yield '# "data_loss" is the loss without any penalty, as the page shows it.'
    for title, name in ("Training", "train"), ("Cross-validation", "cv"):
        yield f'print("{title} loss:", model.evaluate(X_{name}, y_{name}, return_dict=True)["data_loss"])'
    if run.points.classes:
        yield '# For a picture: tg.viz.plot_decision_boundary(model, X, y).savefig("boundary.png")'
