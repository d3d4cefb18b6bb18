"""Reading any model's answers: our networks and trees, and scikit-learn's estimators.

A network gives logits or probabilities, and its loss says which. An estimator gives labels.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.evaluation.labels import without_column_axis
from tinygrad_edu.evaluation.metrics import eval_cat_err, eval_mse
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.tables import as_array

Error: TypeAlias = Callable[[Any, Any], float]


def is_network(model: Any) -> bool:
    return hasattr(model, "compile") and hasattr(model, "layers")


def task_of(model: Any) -> str | None:
    """`"regression"`, `"binary"`, `"categorical"`, or None if a fitted model does not say."""
    if is_network(model):
        return getattr(model.loss, "task", None)
    if hasattr(model, "classes_"):
        return "categorical"
    kind = getattr(model, "_estimator_type", None)
    if kind is None and hasattr(model, "__sklearn_tags__"):
        kind = model.__sklearn_tags__().estimator_type
    return "regression" if kind == "regressor" else None


def classifies(model: Any) -> bool:
    return task_of(model) in ("binary", "categorical")


def probabilities(model: Any, X: Any) -> Array:
    """A classifier's probability for each class, or each yes-or-no output; None if it has none."""
    if is_network(model):
        return model.loss.probabilities(model.predict(X).astype(np.float64))
    return model.predict_proba(X) if hasattr(model, "predict_proba") else None


def answers(model: Any, X: Any) -> Array:
    """Labels from a classifier, and from any other model whatever it predicts."""
    if not (is_network(model) and classifies(model)):
        return without_column_axis(np.asarray(model.predict(X)))
    p = probabilities(model, X)
    return p.argmax(-1) if task_of(model) == "categorical" else without_column_axis(p > 0.5).astype(int)


def truths(model: Any, y: Any) -> Array:
    """`y` in the form that `answers` has: one-hot rows become class numbers."""
    array = without_column_axis(as_array(y, "y"))
    return (
        array.argmax(-1)
        if is_network(model) and task_of(model) == "categorical" and array.ndim == 2
        else array
    )


def error_on(model: Any, examples: tuple[Any, Any], error: Error | None) -> float:
    """The error of the predictions alone, so never with a penalty. The default follows the model's kind."""
    if error is None and task_of(model) is None:
        raise ValueError(
            f"It is not clear whether this {type(model).__name__} classifies or predicts a quantity. "
            "Pass error=, a function of (y, yhat) such as evaluation.eval_mse."
        )
    error = error or (eval_cat_err if classifies(model) else eval_mse)
    X, y = examples
    result = float(error(truths(model, y), answers(model, X)))
    if np.isnan(result):
        raise ValueError("The error function returned NaN, which cannot be compared with anything.")
    return result
