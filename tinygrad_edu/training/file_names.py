"""The classes and functions that a model file may name. The names are part of the format: none may change."""

from typing import Any, TypeVar

from tinygrad_edu import nn
from tinygrad_edu.autograd import functions
from tinygrad_edu.nn import activations, initializers, losses, optimizers

Kind = TypeVar("Kind", bound=type)

BY_NAME: dict[str, Any] = {
    **activations.BY_NAME,
    **initializers.BY_NAME,
    "tg.leaky_relu": functions.leaky_relu,
}
_class_names: dict[type, str] = {}


def built_in(kind: Kind, saved_as: type | None = None) -> Kind:
    """Let files name a class. A later class of the same name is saved under it, and loads as the first."""
    _class_names[kind] = name = (saved_as or kind).__name__
    BY_NAME.setdefault(name, kind)
    return kind


def built_in_name(thing: Any) -> str | None:
    """None for a class or function of the user's own."""
    if isinstance(thing, type):
        return _class_names.get(thing)
    return next((name for name, known in BY_NAME.items() if thing == known), None)


for each in (
    *(
        nn.Layer,
        nn.Input,
        nn.Dense,
        nn.Conv1D,
        nn.Conv2D,
        nn.Flatten,
        nn.Reshape,
        nn.Activation,
        nn.LeakyReLU,
    ),
    *(nn.MaxPooling1D, nn.AveragePooling1D, nn.GlobalAveragePooling1D),
    *(nn.MaxPooling2D, nn.AveragePooling2D, nn.GlobalAveragePooling2D),
    *(nn.Dropout, nn.Normalization, nn.BatchNormalization, nn.GaussianNoise, nn.TableEncoder),
    *(nn.RandomFlip, nn.RandomRotation, nn.RandomTranslation, nn.RandomWarp, nn.RandomZoom),
    *(nn.MeanSquaredError, nn.MeanAbsoluteError, nn.BinaryCrossentropy, losses.FunctionLoss),
    *(nn.CategoricalCrossentropy, nn.SparseCategoricalCrossentropy),
    *(nn.SGD, nn.RMSprop, optimizers.RMSpropWithMomentum, nn.Adam, nn.L1, nn.L2),
):
    built_in(each)
