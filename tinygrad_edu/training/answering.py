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
        """For each example, the probability that a classifier gives to each class.

        `predict` gives the last layer's outputs, which are often logits: raw scores of any size. This turns
        them into probabilities, with the softmax or the sigmoid that the loss uses. It is the loss that makes
        a model a classifier, so the model must be compiled with a cross-entropy, and have one output.

        Args:
            x: The inputs, with a row for each example, in any form that `fit` takes.

        Returns:
            An array with a row for each example, and a column for each class, in the order of `classes_`. A
            model with one yes-or-no output gives two columns: the probability of no, then of yes.

        Example:
            >>> X, y = tg.data.load_penguins()
            >>> model = tg.Sequential([nn.TableEncoder(), nn.Dense(3)])
            >>> model.compile(nn.Adam(0.1), nn.SparseCategoricalCrossentropy(from_logits=True))
            >>> history = model.fit(X, y, epochs=10, verbose=0)
            >>> model.classes_.tolist(), model.predict_proba(X[:1]).round(1).tolist()
            (['Adelie', 'Chinstrap', 'Gentoo'], [[1.0, 0.0, 0.0]])
        """
        self._check_classifies("predict_proba")
        return self._probabilities_from(self.predict(x))

    def predict_classes(self, x: Any) -> Array:
        """For each example, the class that a classifier thinks likeliest.

        With one yes-or-no output, the answer is yes where its probability is above a half. The model must be
        compiled with a cross-entropy, which is what makes it a classifier, and have one output.

        Args:
            x: The inputs, with a row for each example, in any form that `fit` takes.

        Returns:
            An array with each example's class: its name if `fit` was given names, and otherwise its number.
            If an example may have several labels at once, it has a row with a 0 or a 1 for each of them.

        Example:
            >>> model = tg.Sequential([nn.Dense(1, "sigmoid")])
            >>> model.compile(nn.SGD(1.0), "binary_crossentropy")
            >>> X, y = [[-2], [-1], [1], [2]], ["cold", "cold", "hot", "hot"]
            >>> history = model.fit(X, y, epochs=20, verbose=0)
            >>> model.predict_classes([[3], [-3]]).tolist()
            ['hot', 'cold']
        """
        self._check_classifies("predict_classes")
        return self._classes_from(self.predict(x))

    @property
    def classes_(self) -> Array:
        """An array of a trained classifier's classes, in the order of `predict_proba`'s columns.

        They are the classes' names if `fit` was given names, and otherwise the numbers 0, 1, 2 and so on. A
        model that is not a classifier does not have this attribute.
        """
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
        """One number for how well the model does on some examples, where higher is better and 1 is perfect.

        For a classifier, which is a model compiled with a cross-entropy, it is the accuracy: the share of the
        examples that it gets right. For any other model it is R², which is 0 for always predicting the mean
        of `y`, and negative for doing worse than that. For the loss and other metrics, use `evaluate`.

        Args:
            x: The inputs, with a row for each example, in any form that `fit` takes.
            y: The target, or right answer, of each example.

        Returns:
            The accuracy or R², as a float.

        Example:
            This model says yes to every positive number, which is right for three of the four.

            >>> model = tg.Sequential([nn.Input((1,)), nn.Dense(1, "sigmoid")])
            >>> model.set_weights([[[1]], [0]])
            >>> model.compile("sgd", "binary_crossentropy")
            >>> model.score([[-2], [-1], [1], [2]], [0, 0, 0, 1])
            0.75
        """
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
