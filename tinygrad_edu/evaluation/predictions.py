"""What kind of model this is, and what its outputs mean: for ours, and for scikit-learn's estimators.

A network gives logits or probabilities, and its loss says which. An estimator gives labels.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.evaluation.labels import is_one_hot, is_text, without_column_axis
from tinygrad_edu.evaluation.metrics import eval_cat_err, eval_mse
from tinygrad_edu.evaluation.roc import auc_error, roc_auc
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.tables import as_array

Error: TypeAlias = Callable[[Any, Any], float]


# Other libraries' models share no base class with ours, so these go by what a model has.


def is_network(model: Any) -> bool:
    return hasattr(model, "compile") and hasattr(model, "layers")


def is_pipeline_to_network(model: Any) -> bool:
    """Whether it is scikit-learn's `Pipeline`, and ends with a network."""
    return hasattr(model, "named_steps") and is_network(model[-1])


def _last_step(model: Any) -> Any:
    """It is the network at the end of a pipeline that knows what the outputs mean."""
    return model[-1] if is_pipeline_to_network(model) else model


def sklearn_tags(kind: str) -> Any:
    """How one of our models tells scikit-learn that it is a `"classifier"` or a `"regressor"`."""
    from sklearn import utils  # only scikit-learn calls this

    tags = utils.Tags(kind, utils.TargetTags(required=True))
    tags.input_tags.allow_nan = tags.input_tags.string = True
    tags.classifier_tags = utils.ClassifierTags() if kind == "classifier" else None
    tags.regressor_tags = utils.RegressorTags() if kind == "regressor" else None
    return tags


def is_made_of_trees(model: Any) -> bool:
    return hasattr(model, "max_depth") and not is_network(model)


def kind_of_ensemble(model: Any) -> str | None:
    """`"forest"` or `"boosting"`; None for a single tree, and for a model that is not made of trees."""
    if is_made_of_trees(model) and hasattr(model, "learning_rate"):
        return "boosting"
    return "forest" if is_made_of_trees(model) and hasattr(model, "n_estimators") else None


def classes_of(model: Any) -> Array:
    """The labels that a fitted classifier chooses from, if it knows them by name; or else None."""
    return getattr(model, "classes_", None)


def outputs_of(model: Any, X: Any) -> Array:
    """What the model computes, before any label is chosen from it."""
    return model.predict(X) if is_network(model) else getattr(model, "predict_proba", model.predict)(X)


def labels_from(outputs: Array, one_of_many: bool, threshold: float = 0.5, classes: Array = None) -> Array:
    """The likeliest class of each row; or, for yes-or-no outputs, 1 where they pass the threshold."""
    numbers = outputs.argmax(-1) if one_of_many else (outputs > threshold).astype(int)
    return numbers if classes is None else classes[numbers]


def task_of(model: Any) -> str | None:
    """`"regression"`, `"binary"`, `"categorical"`, or None if a fitted model does not say."""
    if is_network(model := _last_step(model)):
        return getattr(model.loss, "task", None)
    if classes_of(model) is not None:
        return "categorical"
    kind = getattr(model, "_estimator_type", None)
    if kind is None and hasattr(model, "__sklearn_tags__"):
        kind = model.__sklearn_tags__().estimator_type
    return "regression" if kind == "regressor" else None


def classifies(model: Any) -> bool:
    return task_of(model) in ("binary", "categorical")


def has_one_label_each(model: Any, y: Array) -> bool:
    """Whether a network with a yes-or-no loss is really choosing one class, in training as well as here."""
    return task_of(model) == "binary" and not getattr(model, "_has_several_labels", False) and is_one_hot(y)


def probabilities(model: Any, X: Any) -> Array:
    """A classifier's probability for each class, or each yes-or-no output; None if it has none."""
    if is_network(network := _last_step(model)):
        return network.loss.probabilities(model.predict(X).astype(np.float64))
    return model.predict_proba(X) if hasattr(model, "predict_proba") else None


def answers(model: Any, X: Any, y: Any = None) -> Array:
    """Labels from a classifier, and from any other model whatever it predicts. `y` shows their form."""
    if not (is_network(network := _last_step(model)) and classifies(model)):
        return without_column_axis(np.asarray(model.predict(X)))
    y = None if y is None else as_array(y, "y")
    names = getattr(network, "_class_names", None)
    if names and (y is None or is_text(y)):
        return network._classes_from(model.predict(X))
    one_of_many = task_of(model) == "categorical"
    chances = probabilities(model, X)
    if y is not None and has_one_label_each(network, y):
        return (chances.argmax(-1)[..., None] == np.arange(chances.shape[-1])).astype(int)
    labels = labels_from(chances, one_of_many)
    if y is not None and _has_a_class_for_each_step(network, y):
        return labels.ravel()
    return labels if one_of_many else without_column_axis(labels)


def truths(model: Any, y: Any) -> Array:
    """`y` in the form that `answers` has: one-hot rows become class numbers."""
    array = without_column_axis(as_array(y, "y"))
    if _has_a_class_for_each_step(_last_step(model), array):
        return array.ravel()
    return (
        array.argmax(-1)
        if is_network(_last_step(model)) and task_of(model) == "categorical" and array.ndim == 2
        else array
    )


def _has_a_class_for_each_step(model: Any, y: Array) -> bool:
    """Or for each pixel. Every one of them then counts as an example."""
    return is_network(model) and getattr(model.loss, "_takes_class_numbers", False) and y.size > len(y)


def _scores(model: Any, X: Any) -> Array:
    if not classifies(model) or (chances := probabilities(model, X)) is None:
        raise ValueError("auc_error needs a classifier that gives probabilities. Choose another error.")
    return chances


def error_on(model: Any, examples: tuple[Any, Any], error: Error | None) -> float:
    """The error of the predictions alone, so never with a penalty. The default follows the model's kind."""
    if error is None and task_of(model) is None:
        raise ValueError(
            f"It is not clear whether this {type(model).__name__} classifies or predicts a quantity. "
            "Pass error=, a function of (y, yhat) such as evaluation.eval_mse."
        )
    if error is roc_auc:
        raise ValueError("An error must be better when it is lower, so give error=evaluation.auc_error.")
    error = error or (eval_cat_err if classifies(model) else eval_mse)
    X, y = examples
    predicted = _scores(model, X) if error is auc_error else answers(model, X, y)
    result = float(error(truths(model, y), predicted))
    if np.isnan(result):
        raise ValueError("The error function returned NaN, which cannot be compared with anything.")
    return result
