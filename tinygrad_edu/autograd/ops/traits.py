"""What each op is like. Whatever treats a kind of op in a way of its own asks here, never by name."""

import math

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import (
    activations,
    indexing,
    normalization,
    penalties,
    piecewise,
    pooling,
    reductions,
    shapes,
    staircases,
    trigonometry,
)
from tinygrad_edu.autograd.ops import cross_entropy as losses
from tinygrad_edu.autograd.ops.arithmetic import add, divide, multiply, power, subtract
from tinygrad_edu.autograd.ops.convolution import conv
from tinygrad_edu.autograd.ops.elementary import logaddexp, tanh
from tinygrad_edu.autograd.ops.linalg import matmul
from tinygrad_edu.support.errors import is_the_librarys

SUMS = {add, subtract}  # their rules read no value
PAIRING = {*SUMS, multiply, divide}  # the ones that meet labels with predictions
BROADCASTING = {  # their rules give the result's shape, whatever the input's
    *(*PAIRING, power, logaddexp, piecewise.maximum, piecewise.minimum, piecewise.clip, piecewise.where),
    *(normalization.normalize, normalization.scale_and_shift, shapes.broadcast_to),
    *(trigonometry.arctan2, trigonometry.hypot, staircases.remainder),
}
REDUCTIONS = {
    *(reductions.sum, reductions.mean, reductions.max, reductions.min, reductions.prod),
    *(reductions.var, reductions.std, reductions.norm, reductions.logsumexp),
}
RECASTING = {
    shapes.astype,
    shapes.reshape,
    shapes.broadcast_to,
}  # to the same shape and dtype, they only copy
REARRANGING = {  # they compute nothing, so integers stay integers
    *(*RECASTING, shapes.transpose, shapes.flip, shapes.tile),
    *(shapes.concatenate, shapes.stack, indexing.gather),
}

WEIGHTED_SUMS = {matmul, conv}
ACTIVATIONS = {
    *(activations.relu, activations.leaky_relu, activations.sigmoid, tanh, activations.softplus),
    *(activations.softmax, activations.log_softmax, activations.elu, activations.gelu),
}
RANGES = {  # of the activations that cannot give every value
    **dict.fromkeys((activations.sigmoid, activations.softmax), (0, 1)),
    **dict.fromkeys((activations.relu, activations.softplus), (0, math.inf)),
    tanh: (-1, 1),
    activations.elu: (-1, math.inf),
    activations.gelu: (-0.17, math.inf),
    activations.log_softmax: (-math.inf, 0),
}
POOLS = {pooling.max_pool, pooling.avg_pool, reductions.mean}
NORMALIZATIONS = {normalization.normalize, normalization.standardize}
LOSSES = {losses.softmax_cross_entropy, losses.soft_cross_entropy, losses.sigmoid_cross_entropy}
PENALTIES = {penalties.l1_penalty, penalties.l2_penalty}


def is_built_in(op: Op) -> bool:
    return is_the_librarys(op.forward)
