"""The engine: tensors that record a graph, and the walk back through it.

Read it in this order: `graph.py`, `backward.py`, `op.py`, `ops/arithmetic.py`, `tensor.py`.
"""

from tinygrad_edu.autograd.functions import (
    leaky_relu,
    log_softmax,
    logsumexp,
    relu,
    sigmoid,
    sigmoid_cross_entropy,
    softmax,
    softmax_cross_entropy,
    softplus,
)
from tinygrad_edu.autograd.gradcheck import gradcheck
from tinygrad_edu.autograd.graph import no_grad
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.transforms import grad, hessian, jacobian, jvp, value_and_grad
from tinygrad_edu.autograd.windows import avg_pool1d, avg_pool2d, conv1d, conv2d, max_pool1d, max_pool2d

__all__ = [
    "Op",
    "Tensor",
    "avg_pool1d",
    "avg_pool2d",
    "conv1d",
    "conv2d",
    "grad",
    "gradcheck",
    "hessian",
    "jacobian",
    "jvp",
    "leaky_relu",
    "log_softmax",
    "logsumexp",
    "max_pool1d",
    "max_pool2d",
    "no_grad",
    "relu",
    "sigmoid",
    "sigmoid_cross_entropy",
    "softmax",
    "softmax_cross_entropy",
    "softplus",
    "value_and_grad",
]
