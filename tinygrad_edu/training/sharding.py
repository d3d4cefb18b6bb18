"""Choosing how to use the cores. Nothing else depends on understanding it.

Most of a convolution's time goes on NumPy calls that use one core. So we cut the batch into
shards, send each through the same forward and backward pass, on several threads, and add up the
gradients. That is right only if no layer lets one example affect another, so it is used only for
models made wholly of layers known not to. The shards' size and order depend on the data alone,
never on the number of threads, so a seeded run gives the same result with any number.
"""

import contextvars
import functools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tinygrad_edu import nn
from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.nn import activations, losses
from tinygrad_edu.nn.attributes import built_in_form, is_sequential
from tinygrad_edu.nn.convolutional import Conv
from tinygrad_edu.nn.losses import Loss
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.parallel import blas
from tinygrad_edu.support.random import generator, seeded
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.loop import Pass, forward_and_backward

# The size of a shard's largest feature map. Below the first, threads mostly wait for Python's lock.
FEWEST_VALUES, MOST_VALUES = 150_000, 1_500_000
SMALL_PRODUCTS = 3_000_000  # multiplications in a forward pass; below this, waking BLAS's threads is a loss

INDEPENDENT = {
    *(nn.Dense, nn.Conv1D, nn.Conv2D, nn.Activation, nn.LeakyReLU, nn.Dropout, nn.Normalization),
    *(nn.MaxPooling1D, nn.MaxPooling2D, nn.AveragePooling1D, nn.AveragePooling2D, nn.Flatten, nn.Reshape),
    *(nn.GlobalAveragePooling1D, nn.GlobalAveragePooling2D, nn.GaussianNoise, nn.RandomFlip),
    *(nn.RandomRotation, nn.RandomTranslation, nn.RandomWarp, nn.RandomZoom),
}


@contextmanager
def pass_runner(model: Any, loss: Loss, batch_size: int) -> Iterator[Callable[[Batch], Pass]]:
    """The function that takes a batch forward and backward: in shards if that is safe and pays."""
    whole = functools.partial(forward_and_backward, model, loss)
    may_shard = built_in_form(type(loss)) in losses.BY_NAME.values() and model.device == "cpu"
    if may_shard and (size := shard_size(model, batch_size)):
        with threads() as map_in_threads:
            yield functools.partial(_sharded_pass, whole, size, map_in_threads)
    elif len(model.input_shape) == 2 and batch_size * model.count_params() < SMALL_PRODUCTS:
        with blas().limit(limits=1):
            yield whole
    else:
        yield whole


def shard_size(model: Any, batch_size: int) -> int | None:
    """How many examples make a shard; None for a model that must not or need not be sharded."""
    layers = list(model.named_layers().values())
    for layer in layers:
        kind, activation = map(built_in_form, (type(layer), getattr(layer, "activation", activations.linear)))
        known = kind in INDEPENDENT or is_sequential(kind)
        if not known or activation not in activations.BY_NAME.values():
            return None
    maps = [
        math.prod(layer.input_shape[1:-1]) // math.prod(layer.strides) * layer.filters
        for layer in layers
        if isinstance(layer, Conv) and layer.input_shape
    ]
    values = batch_size * max(maps, default=0)
    if values < 2 * FEWEST_VALUES or batch_size < 2:
        return None
    return math.ceil(batch_size / (2 * math.ceil(values / MOST_VALUES / 2)))  # an even number of shards


def _sharded_pass(run: Callable[[Batch], Pass], size: int, mapper: Any, batch: Batch) -> Pass:
    m = len(batch.X)
    if m <= size:
        return run(batch)
    seed = int(generator().integers(2**63))

    def run_shard(start: int) -> Pass:
        with seeded([seed, start]):  # its own generator, so that dropout does not depend on timing
            return run(batch.rows(slice(start, start + size)))

    loss, outputs = 0.0, []
    gradients: dict[Node, Array] = {}
    for shard in mapper(run_shard, range(0, m, size)):
        share = len(shard.outputs) / m
        loss += share * shard.loss
        outputs.append(shard.outputs)
        for node, g in shard.gradients.items():
            gradients[node] = gradients.get(node, 0) + share * g
    return Pass(loss, np.concatenate(outputs), gradients)


@contextmanager
def threads() -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` on as many threads as BLAS was allowed, with BLAS itself held to one meanwhile."""
    from concurrent.futures import ThreadPoolExecutor

    import joblib

    allowed = [library["num_threads"] for library in blas().info()]
    count = min(joblib.cpu_count(), *allowed) if allowed else 1
    with blas().limit(limits=1), ThreadPoolExecutor(count) as pool:

        def map_in_threads(function: Callable[[Any], Any], items: Any) -> Iterator[Any]:
            context = contextvars.copy_context()
            return pool.map(lambda item: context.copy().run(function, item), items)

        yield map_in_threads if count > 1 else map
