"""Mistakes in a training step, and in a network's design, found by reading the graph of one forward pass."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tinygrad_edu.autograd.functions import softmax
from tinygrad_edu.autograd.graph import Node, ancestors
from tinygrad_edu.autograd.op import Op, plain
from tinygrad_edu.autograd.ops.arithmetic import add
from tinygrad_edu.autograd.ops.indexing import embed
from tinygrad_edu.autograd.ops.traits import RANGES, RECASTING, WEIGHTED_SUMS
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import BatchNormalization, Dense, Dropout, Flatten, Reshape, calls
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.nn.weighted import Weighted, product_behind
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array, peek
from tinygrad_edu.support.errors import is_the_librarys, warn

LARGE_INPUTS = "The inputs to"  # how one warning begins, which a check-up leaves out, as it tests that itself


def check_compiled(model: Any) -> None:
    if model.loss is None and not (model._choices and model._choices.loss):
        raise RuntimeError('Choose a loss first, as in model.compile(loss="mse").')


def checked_penalty(penalty: Any) -> Tensor:
    """What an overridden `penalty` returned, as a tensor."""
    if penalty is None or math.prod(np.shape(plain(penalty))) != 1:
        found = "None" if penalty is None else f"an array of shape {np.shape(plain(penalty))}"
        raise ValueError(
            f"penalty() must return one number, to be added to the loss, but it returned {found}. "
            "End it with a line such as: return 0.01 * (w ** 2).sum()"
        )
    return penalty if isinstance(penalty, Tensor) else Tensor(penalty)


def check_finite(loss: Tensor) -> Tensor:
    if not math.isfinite(value := peek(loss._data).item()):
        raise FloatingPointError(
            f"The loss is {value}, so the step was not taken. Lower the learning "
            "rate, and scale the inputs and targets to about 1."
        )
    return loss


def check_design(model: Layer, outputs: Any) -> None:
    """Warn of each mistake. Training goes on, for a lesson may make them on purpose."""
    tensors = [each for each in nested.leaves(outputs) if isinstance(each, Tensor)]
    sizes = {output.size for output in tensors}
    for message in dict.fromkeys(fault for each in tensors for fault in _faults_behind(model, each, sizes)):
        warn(message)


def _faults_behind(model: Layer, outputs: Tensor, output_sizes: set[int]) -> Iterator[str]:
    nodes = ancestors(outputs._node, lambda node: not node.freed)
    users: dict[Node | None, list[Node]] = defaultdict(list)
    for node in nodes:
        for parent in node.parents:
            users[parent].append(node)
    sums = [node for node in nodes if isinstance(_layer(node), Weighted) and node.op in WEIGHTED_SUMS]
    layers = [layer for layer in model.named_layers().values() if isinstance(layer, Weighted)]

    def label(node: Node) -> str:
        layer = _layer(node)
        return f"layer {layers.index(layer) + 1} ({layer})" if layer in layers else str(layer)

    def is_a_code(node: Node, following: Node) -> bool:
        """An autoencoder's narrow middle is linear on purpose: it is there to squeeze the data."""
        is_narrow = node.shape[-1] < min(node.inputs[0].shape[-1], following.shape[-1])
        rebuilds_input = sums[0].inputs[0].size in output_sizes
        return (is_narrow and rebuilds_input) or any(node in ancestors(term._node) for term in added)

    added = calls.added_losses(model, model.named_layers().values())
    for node in sums:
        following = _next_nonlinear_step(node, users)
        is_trained = node.parents[1] and node.parents[1].needs_grad
        if following and following in sums and is_trained and not is_a_code(node, following):
            yield (
                f"There is no activation between {label(node)} and {label(following)}. Two linear "
                'steps make one linear step, so the depth adds nothing. Add activation="relu".'
            )
        kernel = node.inputs[1]
        is_hidden = node is not sums[-1] and not (following and following.op is add)
        if is_hidden and kernel.shape[-1] > 1 and kernel.min() == kernel.max():
            yield (
                f"The weights of {label(node)} are all {float(kernel.max()):g}, so its units get "
                "the same gradient and can never come to differ. Use the default initializer."
            )
    for first in (node for node in sums if node is sums[0] or reads_an_input(node)):
        after = users[first]
        after = users[after[0]] if after and product_behind(after[0]) else after
        x, around = first.inputs[0], [*after, *ancestors(first)]
        is_large = np.abs(x).max() > 100 and np.sqrt(np.mean(np.square(x, dtype=np.float64))) > 20
        if is_large and not any(isinstance(_layer(node), BatchNormalization) for node in around):
            for_ids = " If they stand for words or people, start with nn.Embedding." if _may_be_ids(x) else ""
            yield (
                f"{LARGE_INPUTS} {label(first)} reach {float(np.abs(x).max()):g}, but initial weights "
                "and learning rates suit values near 1, so training will be slow or unstable. Divide "
                f"pixels by 255, or start with an adapted nn.Normalization layer.{for_ids}"
            )
    for layer in layers:
        if isinstance(layer, Dense) and layer.units == 1 and layer.activation == softmax:
            yield f"{layer} takes a softmax over one unit, which is always 1. Use a sigmoid."


def reads_an_input(node: Node) -> bool:
    """Whether no weights come before this sum, as at the start of each of a model's branches."""
    before = ancestors(node.parents[0]) if node.parents[0] else []
    return not any(each.needs_grad or each.op in (*WEIGHTED_SUMS, embed) for each in before)


def _may_be_ids(x: Array) -> bool:
    return bool(x.max() > 255 and (x % 1 == 0).all())


def last_activation(outputs: Tensor) -> Op | None:
    """The one that the outputs come from, if it limits their range."""
    node: Any = outputs._node
    while node.op in RECASTING:
        node = node.parents[0]
    return node.op if node.op in RANGES else None


def out_of_reach(outputs: Tensor, y: Array) -> str | None:
    """Words for targets that the last activation could never give, if they are more than noise."""
    activation = last_activation(outputs)
    if activation is None or y[0].size != math.prod(outputs.shape[1:]):
        return None
    low, high = RANGES[activation]
    y = y.astype(np.float64)
    missed = np.square(y - np.clip(y, low, high)).mean()
    if missed <= 0.1 * y.var():
        return None
    reach = (
        f"lie between {low} and {high}"
        if high - low < math.inf
        else f"are never {f'below {low}' if high == math.inf else 'above 0'}"
    )
    return (
        f"The model ends with a {activation.name.replace('relu', 'ReLU')}, whose outputs {reach}, but the "
        f"targets run from {y.min():,.6g} to {y.max():,.6g}. No amount of training can reach them."
    )


def check_targets_are_in_reach(loss: Any, outputs: Tensor, y: Array) -> None:
    """With a loss of the user's own, outputs and targets need not be the same kind of thing."""
    if loss.task == "regression" and (problem := out_of_reach(outputs, y)):
        warn(f"{problem} To predict a quantity, give the last layer no activation, as in nn.Dense(1).")


def check_batches_have_a_spread(model: Layer, batch_size: int) -> None:
    if batch_size > 1:
        return
    for layer in model.named_layers().values():
        if isinstance(layer, BatchNormalization) and layer.trainable and len(layer.input_shape or ()) == 2:
            layer._warn_of_one_example()
            return


def check_layers_are_held(model: Layer, outputs: Tensor) -> None:
    """`fit` trains the layers among the model's attributes. One made in `call` has had its own warning."""
    held = set(model.weights)
    for layer in dict.fromkeys(filter(None, map(_layer, ancestors(outputs._node)))):
        if any(weight not in held and weight not in layer._made_in_calls for weight in layer.parameters()):
            warn(
                f"{model} uses {layer}, but does not hold it, so fit will not train it and save will not "
                "store it. Keep it in an attribute, as in self.hidden = layer, or in a list or dict that is "
                "one. If it is meant to stay as it is, say so with layer.trainable = False."
            )


def check_no_tensor_is_made_afresh(model: Layer, outputs: Tensor, run_again: Callable[[], Tensor]) -> None:
    """A tensor made in `call` may need a gradient for a derivative there. But then it is not random."""
    nodes, held = ancestors(outputs._node), {weight._node for weight in model.weights}
    if any(layer._made_in_calls for layer in filter(None, map(_layer, nodes))):
        return  # a layer made in `call` has had its own warning
    made = [node for node in nodes if node.needs_grad and not node.op and node.scope and node not in held]
    if made and not np.array_equal(outputs.numpy(), run_again().numpy(), equal_nan=True):
        warn(
            f"{model} gets new values for {made[0]} each time that it is called, because that is created "
            "inside call(). So it can never learn, and each prediction will differ. Create it once, in "
            "__init__ or build, keep it in an attribute, and use that in call()."
        )


def check_inner_penalties(model: Any) -> None:
    inner = list(model.named_layers().values())[1:] if is_the_librarys(model.penalty) else []
    for layer in inner:
        if callable(penalty := getattr(type(layer), "penalty", None)) and not is_the_librarys(penalty):
            warn(
                f"{layer} has a penalty() of its own, but fit asks only the outermost model for its penalty. "
                "Call self.add_loss(...) in that layer's call(), or override the outer model's penalty()."
            )


def _layer(node: Node) -> Layer | None:
    return node.scope.layer if node.scope and node.op else None


def _next_nonlinear_step(node: Node, users: dict[Node | None, list[Node]]) -> Node | None:
    """Follow a value past the steps that only move or rescale it. None if it ends or branches."""
    while len(users[node]) == 1:
        previous, (node,) = node, users[node]
        adds_bias = node.scope is previous.scope and node.op is add
        if not (adds_bias or isinstance(_layer(node), BatchNormalization | Dropout | Flatten | Reshape)):
            return node
    return None
