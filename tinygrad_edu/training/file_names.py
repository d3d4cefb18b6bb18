"""The classes and functions that a model file may name. The names are part of the format: none may change."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, TypeVar

from tinygrad_edu import nn
from tinygrad_edu.autograd import functions
from tinygrad_edu.autograd.ops import arithmetic, linalg, piecewise, reductions, shapes, staircases, traits
from tinygrad_edu.nn import activations, initializers, losses, optimizers, symbolic
from tinygrad_edu.nn.joint_loss import JointLoss
from tinygrad_edu.training.counted_metrics import BinnedAUC, CountedMetric

Kind = TypeVar("Kind", bound=type)

BY_NAME: dict[str, Any] = {
    **activations.BY_NAME,
    **initializers.BY_NAME,
    "tg.leaky_relu": functions.leaky_relu,
}
# What may stand between the layers of a graph.
_OPS = (
    *(*traits.ACTIVATIONS, *traits.PAIRING, arithmetic.power, staircases.remainder, linalg.matmul),
    *(
        reductions.logsumexp,
        piecewise.maximum,
        piecewise.minimum,
        piecewise.where,
        shapes.concatenate,
        shapes.stack,
    ),
)
STEPS: dict[str, Any] = {
    **{f"np.{function.__name__}": function for function in symbolic.NUMPY_FUNCTIONS},
    **{f"op.{op.name}": op for op in _OPS},
    "index": symbolic.index,
    "cast": symbolic.cast,
    "detach": symbolic.detach,
}
BY_NAME |= STEPS
spellings: ContextVar[Mapping[str, Any]] = ContextVar("spellings", default=BY_NAME)  # compat has its own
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
    *(nn.SGD, nn.RMSprop, optimizers.RMSpropWithMomentum, nn.Adam, nn.L1, nn.L2, nn.L1L2),
    *(nn.Add, nn.Concatenate, nn.Dot, nn.Embedding, nn.SimpleRNN, nn.LSTM, nn.MultiHeadAttention, JointLoss),
    *(nn.LayerNormalization, nn.UpSampling2D, nn.ZeroPadding2D, nn.ReLU, nn.Softmax),
    *(initializers.Adjusted, CountedMetric, BinnedAUC),
):
    built_in(each)
