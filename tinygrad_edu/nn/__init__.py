"""The parts of a network: layers, losses, optimizers and penalties.

Logistic regression has three parts: a formula that makes predictions, a cost that says how wrong they are,
and gradient descent, which lowers the cost. A neural network has the same three, and you choose each from
here.

- Layers make the predictions. Each turns one array into another, often with the help of weights, the numbers
  that training adjusts. List them in a `tg.Sequential`, which passes the output of each to the next.
- A loss says how wrong a prediction is, and its mean over the examples is the cost. Pass one to the model's
  `compile`, as `loss`.
- An optimizer changes the weights a little at each step, so as to lower the cost. Pass one to `compile`, as
  `optimizer`.
- A penalty, or regularizer, is optional. It adds to the cost when weights are large, which reduces
  overfitting: doing well on the training examples but badly on new ones. Pass one to a layer, as
  `kernel_regularizer`.

Here are all four, learning whether two numbers have the same sign, which logistic regression cannot do:

>>> X = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
>>> y = np.array([1, 0, 0, 1])
>>> model = tg.Sequential([
...     nn.Input((2,)),  # each example has 2 features
...     nn.Dense(16, activation="relu", kernel_regularizer=nn.L2(0.001)),
...     nn.Dense(1, activation="sigmoid"),
... ])
>>> model.compile(optimizer=nn.Adam(0.05), loss=nn.BinaryCrossentropy())
>>> history = model.fit(X, y, epochs=50, verbose=0)  # go through the examples 50 times
>>> model.predict(X).round().ravel().tolist()
[1.0, 0.0, 0.0, 1.0]

Layers work on a batch, which is several examples at once. The first axis of the array always counts the
examples, and these pages call its size `m`. Which layers you need depends on the data:

- For rows of features: `Dense`, after a `Normalization`, or after a `TableEncoder` if the table has text or
  gaps.
- For images: `Conv2D`, `MaxPooling2D` and `AveragePooling2D`, then `Flatten` or `GlobalAveragePooling2D` to
  lead into a `Dense`. `UpSampling2D` and `ZeroPadding2D` make images larger. For signals, such as sound,
  there are `Conv1D` and the pooling layers that end in 1D.
- For sequences, such as sentences: `Embedding`, `SimpleRNN`, `LSTM` and `MultiHeadAttention`.
- To steady the training of a deep network: `BatchNormalization` and `LayerNormalization`.
- Against overfitting: `Dropout`, `GaussianNoise`, and for images `RandomFlip`, `RandomRotation`,
  `RandomTranslation`, `RandomZoom` and `RandomWarp`.
- To join the branches of a network: `Add`, `Concatenate` and `Dot`.
- For anything else: write a subclass of `Layer`, which also explains what all layers have in common.

An activation is the function that a layer applies to each of its weighted sums, `z`. Without activations, any
stack of `Dense` layers could only compute what a single one can. Lesson 5 compares them. Pass one of these
names as a layer's `activation`, or pass any function of a tensor:

- `"linear"`: `z` as it is, the same as `None`. For a last layer that predicts any number.
- `"relu"`: `max(z, 0)`. The usual choice for hidden layers, which are all those before the last.
- `"leaky_relu"`: `z` if it is positive, and otherwise `0.2 * z`, so that the slope is never 0.
- `"elu"`: `z` if it is positive, and otherwise `exp(z) - 1`, which bends smoothly down to −1.
- `"gelu"`: `z` times the chance that a standard normal number is below `z`. A smooth ReLU.
- `"softplus"`: `log(1 + exp(z))`. A ReLU with a rounded corner, whose output is positive.
- `"sigmoid"`: `1 / (1 + exp(-z))`, from 0 to 1. For a last layer that gives the probability of a yes.
- `"tanh"`: the same S shape as the sigmoid, but from −1 to 1.
- `"softmax"`: `exp(z) / sum(exp(z))` along each row. For a last layer that gives each class a probability.
- `"log_softmax"`: the logarithm of the softmax, computed so that tiny probabilities stay accurate.

An initializer chooses the values that a weight starts with. They are usually random, because units that start
alike would stay alike. Their size matters too: if it is wrong, the numbers fade or grow from layer to layer.
Below, `fan_in` is how many inputs feed each unit, and `fan_out` is how many units each input feeds. Pass one
of these names as a layer's `kernel_initializer` or `bias_initializer`, or pass any function from a shape to
an array:

- `"glorot_uniform"`: evenly spread round 0, with variance `2 / (fan_in + fan_out)`. It suits sigmoid and
  tanh.
- `"glorot_normal"`: the same variance, from a bell curve whose far tails are cut off.
- `"he_uniform"`: evenly spread round 0, with variance `2 / fan_in`. It suits ReLU, which discards half.
- `"he_normal"`: the same variance, from a bell curve whose far tails are cut off.
- `"random_uniform"`, or `"uniform"`: anywhere from −0.05 to 0.05, whatever the layer's size.
- `"random_normal"`: from a bell curve with a standard deviation of 0.05, whatever the layer's size.
- `"orthogonal"`: a random matrix that, if square, keeps the length of any vector. It suits recurrent layers.
- `"zeros"`: all 0, which is usual for a bias.
- `"ones"`: all 1, for a weight that scales something and should begin by leaving it alone.
"""

from tinygrad_edu.nn.attention import MultiHeadAttention
from tinygrad_edu.nn.augmentation import (
    GaussianNoise,
    RandomFlip,
    RandomRotation,
    RandomTranslation,
    RandomWarp,
    RandomZoom,
)
from tinygrad_edu.nn.convolutional import Conv1D, Conv2D
from tinygrad_edu.nn.dense import Dense
from tinygrad_edu.nn.embedding import Embedding
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.nn.layer_normalization import LayerNormalization
from tinygrad_edu.nn.loss import Loss
from tinygrad_edu.nn.losses import (
    BinaryCrossentropy,
    CategoricalCrossentropy,
    MeanAbsoluteError,
    MeanSquaredError,
    SparseCategoricalCrossentropy,
)
from tinygrad_edu.nn.merging import Add, Concatenate, Dot
from tinygrad_edu.nn.normalization import BatchNormalization, Normalization
from tinygrad_edu.nn.optimizer import Optimizer
from tinygrad_edu.nn.optimizers import SGD, Adam, RMSprop
from tinygrad_edu.nn.pooling import (
    AveragePooling1D,
    AveragePooling2D,
    GlobalAveragePooling1D,
    GlobalAveragePooling2D,
    MaxPooling1D,
    MaxPooling2D,
)
from tinygrad_edu.nn.recurrent import LSTM, SimpleRNN
from tinygrad_edu.nn.regularizers import L1, L1L2, L2
from tinygrad_edu.nn.resizing import UpSampling2D, ZeroPadding2D
from tinygrad_edu.nn.simple import Activation, Dropout, Flatten, Input, LeakyReLU, ReLU, Reshape, Softmax
from tinygrad_edu.nn.table_encoder import TableEncoder

__all__ = [
    "L1",
    "L1L2",
    "L2",
    "LSTM",
    "SGD",
    "Activation",
    "Adam",
    "Add",
    "AveragePooling1D",
    "AveragePooling2D",
    "BatchNormalization",
    "BinaryCrossentropy",
    "CategoricalCrossentropy",
    "Concatenate",
    "Conv1D",
    "Conv2D",
    "Dense",
    "Dot",
    "Dropout",
    "Embedding",
    "Flatten",
    "GaussianNoise",
    "GlobalAveragePooling1D",
    "GlobalAveragePooling2D",
    "Input",
    "Layer",
    "LayerNormalization",
    "LeakyReLU",
    "Loss",
    "MaxPooling1D",
    "MaxPooling2D",
    "MeanAbsoluteError",
    "MeanSquaredError",
    "MultiHeadAttention",
    "Normalization",
    "Optimizer",
    "RMSprop",
    "RandomFlip",
    "RandomRotation",
    "RandomTranslation",
    "RandomWarp",
    "RandomZoom",
    "ReLU",
    "Reshape",
    "SimpleRNN",
    "Softmax",
    "SparseCategoricalCrossentropy",
    "TableEncoder",
    "UpSampling2D",
    "ZeroPadding2D",
]
