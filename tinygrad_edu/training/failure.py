"""A network that has learnt nothing: has its training failed, or can it truly do no better?"""

from typing import Any

import numpy as np

from tinygrad_edu.evaluation import predictions
from tinygrad_edu.support.input_summary import sample_rows
from tinygrad_edu.training import loop, preparation
from tinygrad_edu.training.attempt import standing
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.guessing import Guess
from tinygrad_edu.training.twins import twin_of, without_a_trace
from tinygrad_edu.training.vitals import size_of

HARDLY_ANY = 0.1  # of the possible gain


def has_failed_to_train(model: Any, x: Any, y: Any) -> bool:
    """We go by the loss. With a rare class, a model may have learnt much and still make as many errors."""
    with without_a_trace(model):
        twin = twin_of(model)
        examples, _, probe = preparation.checked(twin, x, y)
        examples = examples.rows(sample_rows(examples.X))
        now = standing(twin, Guess(twin, examples, probe, 32), examples, 32)
        if not now.progress(now.loss) < HARDLY_ANY or _is_crushed_by_its_penalty(twin):
            return False
        # Weighted training lowers another loss than this one, but its outputs still follow the targets.
        if model._attempt is None or model._attempt.sample.weights is not None:
            unpaired = examples._replace(y=np.random.default_rng(0).permutation(examples.y))
            if loop.score(twin, unpaired)["data_loss"] > now.loss + 2 * HARDLY_ANY * now.possible_gain:
                return False
        return sum(weight.ndim > 1 for weight in twin.weights) > 1 or _a_line_would_help(twin, examples)


def _is_crushed_by_its_penalty(model: Any) -> bool:
    """Then training has done just what it was asked to, and this is the textbook's high bias."""
    matrices = [weight.numpy() for weight in model.parameters() if weight.ndim > 1]
    shrunk = (size_of(W) < 0.25 * np.sqrt(2 / (W.size / W.shape[-1] + W.shape[-1])) for W in matrices)
    return bool(model._penalty_terms()) and any(shrunk)


def _a_line_would_help(model: Any, examples: Batch) -> bool:
    """A network with no hidden layer is a straight line. On a parabola or a ring, that truly is high bias."""
    m, y = len(examples.X), predictions.truths(model, examples.y)
    X, y = examples.X.reshape(m, -1).astype(np.float64), y.reshape(m, -1)
    if predictions.task_of(model) == "categorical" and y.shape[1] == 1:
        y = y == np.unique(y)[:100]
    most = max(m // 20, 1)  # columns; with many more, a line would fit even noise
    if X.shape[1] > most:
        X = X @ np.random.default_rng(0).normal(size=(X.shape[1], most))
    X, y = X - X.mean(0), y - y.mean(0)
    unexplained = np.square(y - X @ np.linalg.lstsq(X, y)[0]).sum()
    return bool(unexplained < (1 - 2 * HARDLY_ANY) * np.square(y).sum())
