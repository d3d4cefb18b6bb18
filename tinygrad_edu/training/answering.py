"""A network's outputs as probabilities and classes, under scikit-learn's names, and for its Pipeline."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.evaluation import predictions
from tinygrad_edu.evaluation.explained import r2_score
from tinygrad_edu.evaluation.metrics import accuracy
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import not_fitted
from tinygrad_edu.training.network import Network
from tinygrad_edu.training.summary import blank_example


class Answering(Network):
    """The base of `Model`, which adds `compile`, `fit`, `predict` and `save`."""

    predict: Callable[..., Array]
    loss: Any
    history: Any

    def predict_proba(self, x: Any) -> Array:
        """For each example, the probability of each of `classes_`.

        `predict` gives the last layer's outputs, which are often logits: raw scores of any size. This turns
        them into probabilities, with the softmax or the sigmoid that the loss uses. A model with one
        yes-or-no output gives two columns: the probability of no, then of yes.

        >>> X, y = tg.data.load_penguins()
        >>> model = tg.Sequential([nn.TableEncoder(), nn.Dense(3)])
        >>> model.compile(nn.Adam(0.1), nn.SparseCategoricalCrossentropy(from_logits=True))
        >>> history = model.fit(X, y, epochs=10, verbose=0)
        >>> model.classes_.tolist(), model.predict_proba(X[:1]).round(1).tolist()
        (['Adelie', 'Chinstrap', 'Gentoo'], [[1.0, 0.0, 0.0]])
        >>> model.predict_classes(X[:1]).tolist()
        ['Adelie']
        """
        self._check_classifies("predict_proba")
        return self._probabilities_from(self.predict(x))

    def predict_classes(self, x: Any) -> Array:
        """The likeliest class for each example: its name if `fit` was given names, and otherwise its number.

        If an example may have several labels at once, it gives a 0 or a 1 for each of them.
        """
        self._check_classifies("predict_classes")
        return self._classes_from(self.predict(x))

    @property
    def classes_(self) -> Array:
        """A trained classifier's classes, in the order of `predict_proba`'s columns."""
        if "classes_" in vars(self):  # a subclass may keep something of its own under this name
            return vars(self)["classes_"]
        if not (predictions.classifies(self) and self.built):
            raise AttributeError(
                "Only a classifier has classes_. Compile it with a cross-entropy, and fit it."
            )
        return self._classes()

    @classes_.setter
    def classes_(self, value: Any) -> None:
        vars(self)["classes_"] = value

    def score(self, x: Any, y: Any) -> float:
        """As in scikit-learn: the accuracy of a classifier, and R² for any other model."""
        measure = accuracy if predictions.classifies(self) else r2_score
        return float(measure(predictions.truths(self, y), predictions.answers(self, x, y)))

    # Bookkeeping.

    _class_names: list[Any] | None = None
    # Whether an example in training had more than one label, or none. None if no training has shown it.
    _has_several_labels: bool | None = None

    def _check_has_one_output(self, what: str) -> None:
        if self._output_names:
            raise ValueError(
                f"{what} is for a model with one output, but {self} has {len(self._output_names)}. Make a "
                "model of the one that you want, as in tg.Model(model.inputs, model.outputs[0]), and compile "
                "that. It shares the layers."
            )

    def _check_classifies(self, method: str) -> None:
        self._check_has_one_output(method)
        if not predictions.classifies(self):
            raise ValueError(
                f"{method} is for a classifier, and the loss is what makes a model one. Compile it with "
                "nn.BinaryCrossentropy or nn.SparseCategoricalCrossentropy. For a quantity, use predict."
            )
        if not self.built:
            raise not_fitted(self)

    def _classes(self) -> Array:
        if self._class_names:
            return np.array(self._class_names)
        with set_recording(False):
            outputs = self(self._as_tensor(blank_example(self.input_shape or ())), training=False)
        return np.arange(self._probabilities_from(np.atleast_1d(outputs.numpy())).shape[-1])

    def _probabilities_from(self, outputs: Array) -> Array:
        chances = self.loss.probabilities(outputs.astype(np.float64))
        if chances[0].size == 1:
            chances = np.column_stack([1 - chances.ravel(), chances.ravel()])
        if self._class_names and len(self._class_names) < chances.shape[-1]:  # some outputs stand for nothing
            chances = np.maximum(chances[..., : len(self._class_names)], 1e-300)
            chances /= chances.sum(-1, keepdims=True)
        return chances

    def _classes_from(self, outputs: Array) -> Array:
        chances = self._probabilities_from(outputs)
        # With a sigmoid for each class, only training shows whether exactly one of them is meant to say yes.
        is_trained_on_one = self._has_several_labels is False
        if self.loss.task == "binary" and outputs[0].size > 1 and not is_trained_on_one:
            return predictions.labels_from(chances, one_of_many=False)
        return predictions.labels_from(
            chances, True, classes=self._class_names and np.array(self._class_names)
        )

    # What scikit-learn's Pipeline, clone and cross_val_score ask for.

    def __sklearn_tags__(self) -> Any:
        return predictions.sklearn_tags("classifier" if predictions.classifies(self) else "regressor")

    def __sklearn_is_fitted__(self) -> bool:
        return self.built

    def __sklearn_clone__(self) -> Self:
        if self.history is not None:
            raise ValueError(
                f"scikit-learn wants an untrained copy of {self}, but it has been trained, perhaps on the "
                "very rows that are about to be held out. Create and compile the model again, and use that "
                "one."
            )
        twin: Self = copy_of(self)
        return twin
