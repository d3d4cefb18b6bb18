"""Attention: each step of a sequence asks a question, and takes a mix of the steps that answer it best."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from tinygrad_edu.autograd.functions import softmax
from tinygrad_edu.autograd.op import Function, plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import initializers, regularizers
from tinygrad_edu.nn.layer import Layer, LayerOptions
from tinygrad_edu.nn.simple import dropout_mask
from tinygrad_edu.support.arrays import Array, Shape, check_values, is_array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import number, whole_number
from tinygrad_edu.support.several import Inputs


def attention_shares(Q: Array, K: Array, is_visible: Array = None) -> Array:
    """For each query, how much of each value to take. The result of attention is these shares `@ V`."""
    # Longer vectors have larger dot products, which would leave the softmax with almost no slope.
    scores = (Q / math.sqrt(Q.shape[-1])) @ K.swapaxes(-1, -2)
    if is_visible is not None:
        # A score this low gets a share of 0. Minus infinity would give NaN where a whole row is hidden.
        scores = np.where(is_visible, scores, float(np.finfo(scores.dtype).min) / 2)
    return softmax(scores.named("scores"))


def projected(x: Array, kernel: Tensor, bias: Tensor | None) -> Array:
    """A dense layer. The weights have an axis for the heads, which is merged with its neighbour here."""
    z = x @ kernel.reshape(x.shape[-1], -1)
    return z if bias is None else z + bias.reshape(-1)


class MultiHeadAttention(Layer):
    """A layer in which each step of a sequence gathers information from the steps that matter most to it.

    In "the cat sat because it was tired", the word "it" means little until it is linked with "cat".
    Attention learns to make such links, over any distance. It is the heart of the transformer, the kind of
    network behind language models. The design is from Vaswani and others (2017), and lesson 19 explains it.

    Call it as `layer(query, value)`, where the steps of `query` do the looking, and those of `value` are
    looked at. Usually both are the same sequence, `layer(x, x)`, which is called self-attention. Since it
    takes two inputs, it cannot be in a `Sequential`: use it in a graph of layers given to `tg.Model`, or in
    the `call` of a layer of your own.

    Three sets of weights, each like an `nn.Dense` layer's, make three vectors. Each step that looks gets a
    query `Q`, for what it is looking for. Each step that is looked at gets a key `K`, for what it can be
    found by, and a value `V`, for what it hands over. Multiplying a query and a key element by element and
    adding up, their dot product, says how much that step matters to it. The softmax turns those scores into
    shares that add up to 1, by which the values are averaged.

    All this is one head. There are `num_heads` of them side by side, each with weights of its own, so that
    each can look for something else. A last dense step mixes their results. The weights are kept as
    `query_kernel` and `query_bias`, and likewise for `key`, `value` and `output`. The scores take no account
    of where a step is, so if order matters, first add to each step a vector that stands for its place.

    Beside `query` and `value`, the call takes these keywords:

    - `key`: a third sequence to make the keys from, with as many steps as `value`. Without it, they are made
      from `value`.
    - `use_causal_mask=True` lets a step see only itself and earlier ones. A model that is to predict the
      next word needs this, or it would simply read the answer.
    - `attention_mask`: an array of shape `(m, query steps, value steps)` that is true, or 1, where a step may
      be seen, and false, or 0, where it may not. Any of those sizes may be 1, so `(ids != 0)[:, None, :]`
      hides the 0s with which sentences were padded to one length. It may also lack the first axis, or have
      an axis for the heads after it. A query that may see nothing gets shares that are all 0.
    - `return_attention_scores=True` gives `(output, shares)`, so that you can see what each step looked at.
      The shares have the shape `(m, num_heads, query steps, value steps)`.
    - `training=True` turns on `dropout`. `fit` does that for you, and `predict` leaves it off.

    Formula:
        For one example, each head computes, with weights of its own:

        Q = query @ Wq + bq
        K = key @ Wk + bk
        V = value @ Wv + bv
        shares = softmax(Q @ K.T / √key_dim)     each row adds up to 1
        head = shares @ V

        output = (all the heads, side by side) @ Wo + bo

    Shapes:
        For `m` examples, `query` is `(m, query steps, features)` and `value` is `(m, value steps, features)`.
        The two may differ in their numbers of steps and of features. The output has the shape of `query`.

    Args:
        num_heads: How many heads there are, and so how many things each step can look for at once.
        key_dim: How many numbers there are in each head's queries and keys. A common choice is the number of
            features divided by `num_heads`. Longer vectors have larger dot products, which is why the scores
            are divided by the square root of this.
        value_dim: How many numbers there are in each head's values. Default: `None`, as many as `key_dim`.
        dropout: The part of the shares that is set to 0 at random in training, to reduce overfitting, from 0
            up to but not including 1. Default: `0.0`, none.
        use_bias: Whether to add the four biases. Default: `True`.
        kernel_initializer: How the starting values of `Wq`, `Wk`, `Wv` and `Wo` are chosen: a name such as
            `"he_normal"`, or a function from a shape to an array. Default: `"glorot_uniform"`, small random
            numbers whose size suits the size of the layer.
        bias_initializer: How the starting values of the biases are chosen. Default: `"zeros"`.
        kernel_regularizer: A penalty on large values in those four matrices, such as `nn.L2(0.01)`, which
            training adds to the cost to reduce overfitting. Default: `None`, no penalty.
        bias_regularizer: A penalty on large biases, which is seldom needed. Default: `None`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        Here all three steps are alike, so each shares its attention equally among those that it may see.
        Each row of the shares belongs to one step that looks.

        >>> x = np.ones((1, 3, 8))  # one sequence, of 3 steps with 8 features each
        >>> layer = nn.MultiHeadAttention(num_heads=2, key_dim=4)
        >>> output, shares = layer(x, x, use_causal_mask=True, return_attention_scores=True)
        >>> output.shape
        (1, 3, 8)
        >>> shares[0, 0].numpy().round(2)  # of the first example, in the first head
        array([[1.  , 0.  , 0.  ],
               [0.5 , 0.5 , 0.  ],
               [0.33, 0.33, 0.33]], dtype=float32)

        In a model, its output is usually added to its input, so that each step also keeps what it had:

        >>> steps = nn.Input((None, 8))
        >>> model = tg.Model(steps, steps + nn.MultiHeadAttention(2, 4)(steps, steps))
        >>> model.predict(x).shape
        (1, 3, 8)
    """

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        value_dim: int | None = None,
        dropout: float = 0.0,
        use_bias: bool = True,
        *,
        kernel_initializer: initializers.Initializer | str = "glorot_uniform",
        bias_initializer: initializers.Initializer | str = "zeros",
        kernel_regularizer: Function | str | None = None,
        bias_regularizer: Function | str | None = None,
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**layer_options)
        self.num_heads, self.key_dim = whole_number("num_heads", num_heads), whole_number("key_dim", key_dim)
        self.value_dim = self.key_dim if value_dim is None else whole_number("value_dim", value_dim)
        self.dropout, self.use_bias = number("dropout", dropout, below=1), bool(use_bias)
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.bias_regularizer = regularizers.get(bias_regularizer)

    def build(self, input_shape: Sequence[Any]) -> None:
        self._check_shapes(input_shape)
        query, value, key = (shape[-1] for shape in input_shape)
        heads, keys, values = self.num_heads, self.key_dim, self.value_dim
        self.query_kernel, self.query_bias = self._add_projection((query,), (heads, keys))
        self.key_kernel, self.key_bias = self._add_projection((key,), (heads, keys))
        self.value_kernel, self.value_bias = self._add_projection((value,), (heads, values))
        self.output_kernel, self.output_bias = self._add_projection((heads, values), (query,))

    def call(
        self,
        x: Sequence[Tensor],
        attention_mask: Any = None,
        return_attention_scores: bool = False,
        use_causal_mask: bool = False,
        training: bool = False,
    ) -> Any:
        self._check_shapes([each.shape for each in x])
        query, value, key = x
        Q = self._by_head(projected(query, self.query_kernel, self.query_bias)).named("Q")
        K = self._by_head(projected(key, self.key_kernel, self.key_bias)).named("K")
        V = self._by_head(projected(value, self.value_kernel, self.value_bias)).named("V")

        is_visible = _visible(Q, K, attention_mask, use_causal_mask)
        shares = attention_shares(Q, K, is_visible).named("shares")
        if attention_mask is not None:  # it may hide every step, and then there is nothing to share out
            shares = np.where(is_visible, shares, 0)
        drops = training and self.dropout
        mixed = (shares * dropout_mask(shares.shape, self.dropout, shares) if drops else shares) @ V

        side_by_side = mixed.swapaxes(1, 2).reshape(*query.shape[:2], self.num_heads * self.value_dim)
        output = projected(side_by_side, self.output_kernel, self.output_bias).named("attended")
        return (output, shares) if return_attention_scores else output

    def _by_head(self, x: Array) -> Array:
        """From `(m, steps, heads * size)` to `(m, heads, steps, size)`, so that `@` serves each head."""
        return x.reshape(*x.shape[:2], self.num_heads, x.shape[-1] // self.num_heads).swapaxes(1, 2)

    # Bookkeeping.

    _keyword_settings = ("kernel_initializer", "bias_initializer", "kernel_regularizer", "bias_regularizer")

    def __call__(self, query: Any, value: Any = None, key: Any = None, **options: Any) -> Any:  # type: ignore[override]
        """The three sequences travel on as one list, so that each becomes a tensor."""
        if value is None and not isinstance(query, Inputs):
            raise TypeError(
                f"{self} needs a query and a value, so it cannot be in a Sequential. For self-attention, "
                "give it the same sequence twice: layer(x, x)."
            )
        sequences = query if value is None else Inputs([query, value, value if key is None else key])
        return super().__call__(sequences, **options)

    def _takes_several(self, group: Any, more: Any = (), options: Any = None) -> bool:
        return True

    def _add_projection(self, inputs: Shape, outputs: Shape) -> tuple[Tensor, Tensor | None]:
        def as_for_a_dense_layer(shape: Sequence[int]) -> Array:
            matrix = math.prod(inputs), math.prod(outputs)
            return np.broadcast_to(self.kernel_initializer(matrix), matrix).reshape(shape)

        kernel = self.add_weight(inputs + outputs, as_for_a_dense_layer)
        return kernel, self.add_weight(outputs, self.bias_initializer) if self.use_bias else None

    def _regularizer_of(self, name: str) -> Any:
        return self.kernel_regularizer if name.endswith("kernel") else self.bias_regularizer

    def _check_shapes(self, shapes: Sequence[Any]) -> None:
        query, value, key = map(tuple, shapes)
        found = f"the query has shape {query}, the value {value} and the key {key}"
        if not len(query) == len(value) == len(key) == 3 or key[:2] != value[:2] or query[0] != key[0]:
            raise ValueError(
                f"{self} needs sequences of shape (examples, steps, features), with a key for each value, "
                f"but {found}. If the numbers stand for words or letters, put an nn.Embedding first."
            )
        if self.built and (widths := [shape[-1] for shape in self.input_shape]) != [
            query[2],
            value[2],
            key[2],
        ]:
            raise ValueError(f"{self} was built for {widths} features at each step, but {found}.")


def _visible(Q: Array, K: Array, mask: Any, is_causal: bool) -> Array:
    """Which steps each query may see, ready to broadcast over the heads; None if all of them."""
    (m, heads, queries, _), values = Q.shape, K.shape[2]
    earlier = beside(plain(Q), np.tri(queries, values, dtype=bool)) if is_causal else None
    if mask is None:
        return earlier
    given = beside(plain(Q), plain(mask) if is_array(mask) else np.asarray(mask))
    mask = given[:, None] if given.ndim == 3 else given
    sizes = zip(mask.shape[::-1], (values, queries, heads, m), strict=False)
    if mask.ndim not in (2, 4) or any(n not in (1, full) for n, full in sizes):
        raise ValueError(
            f"attention_mask must have shape {(m, queries, values)}, for the examples, the query's steps "
            f"and the value's steps, but it has shape {given.shape}. A size may also be 1: to hide padding, "
            "give (ids != 0)[:, None, :]."
        )
    if mask.dtype != bool:
        check_values(_check_yes_or_no, mask)
        mask = mask != 0
    return mask & earlier if is_causal else mask


def _check_yes_or_no(mask: Array) -> None:
    if ((mask != 0) & (mask != 1)).any():
        raise ValueError(
            "attention_mask must be true, or 1, where a step may be seen, and false, or 0, where it may not. "
            "It is not added to the scores. If yours has 0 for seen and -inf for hidden, give mask == 0."
        )
