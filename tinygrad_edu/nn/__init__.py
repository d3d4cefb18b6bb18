"""The parts of a network: layers, losses, optimizers and penalties, under Keras's names."""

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
