"""Models with the layers for graphs and sequences. Each can be built from our parts or from Keras's."""

from types import SimpleNamespace

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

OURS = SimpleNamespace(
    Model=tg.Model,
    Sequential=tg.Sequential,
    Input=nn.Input,
    layers=nn,
    regularizers=nn,
    optimizers=nn,
    ops=np,
)
DESIGNS = {}


def design(function):
    DESIGNS[function.__name__] = function
    return function


def alone(name, shape, *args, **options):
    """The layer after a dense one, so that a gradient has to pass through it."""

    def make(k):
        x = k.Input(shape)
        return k.Model(x, getattr(k.layers, name)(*args, **options)(k.layers.Dense(shape[-1], "tanh")(x)))

    DESIGNS[f"{name} {args} {options}"] = make


for kind in "SimpleRNN", "LSTM":
    alone(kind, (4, 2), 3)
    alone(kind, (3, 2), 2, return_sequences=True, go_backwards=True, use_bias=False, activation="elu")
alone("LayerNormalization", (3, 4))
alone("LayerNormalization", (3, 2, 2), axis=[1, 3], epsilon=0.1, center=False)
alone("LayerNormalization", (4,), scale=False)
alone("UpSampling2D", (2, 3, 2), (2, 3))
alone("UpSampling2D", (3, 2, 2), (3, 2), interpolation="bilinear")
alone("ZeroPadding2D", (2, 2, 2))
alone("ZeroPadding2D", (2, 2, 2), ((0, 1), (2, 0)))
alone("ReLU", (5,))
alone("ReLU", (5,), 0.5, 0.1, 0.2)
alone("Softmax", (3, 2), axis=1)
alone("Activation", (5,), "gelu")


@design
def words(k):
    layers = k.layers
    return k.Sequential(
        [
            k.Input((5,), dtype="int32"),
            layers.Embedding(7, 3, embeddings_regularizer=k.regularizers.L1L2(0.01, 0.02)),
            layers.LSTM(3, return_sequences=True, recurrent_regularizer=k.regularizers.L2(0.1)),
            layers.SimpleRNN(2, kernel_regularizer=k.regularizers.L2(0.1)),
        ]
    )


@design
def two_towers(k):
    user, item = k.Input((3,), name="user"), k.Input((4,), name="item")
    second = k.Sequential([k.layers.Dense(4, "tanh"), k.layers.Dense(2)])(item)
    first = k.layers.Dense(2, "tanh")(user)
    return k.Model([user, item], k.layers.Dot(1, normalize=True)([first, second]))


@design
def twins(k):
    a, b, shared = k.Input((3,)), k.Input((3,)), k.layers.Dense(3, "tanh")
    gap = k.ops.abs(shared(shared(a)) - 2 * shared(b) + 0.1)
    return k.Model([a, b], k.layers.Dense(1)(k.ops.concatenate([gap[:, :2] ** 2, 1 - gap / 3], axis=-1)))


@design
def wide_and_deep(k):
    ids, facts = k.Input((2,), dtype="int32", name="ids"), k.Input((3,), name="facts")
    deep = k.layers.Dense(3, "elu")(k.layers.Flatten()(k.layers.Embedding(7, 2)(ids)))
    both = k.layers.Concatenate()([k.layers.Dense(2, "tanh")(facts), k.layers.Add()([deep, facts, deep])])
    outputs = {"size": k.layers.Dense(2)(both), "price": k.layers.Dense(1)(deep)}
    return k.Model({"ids": ids, "facts": facts}, outputs)


@design
def broadcasts_and_products(k):
    steps, row = k.Input((4, 3)), k.Input((3,))
    mixed = k.layers.Add()([k.layers.Dense(3, "tanh")(steps), row])
    dots = [k.layers.Dot(2, name="a"), k.layers.Dot((1, 1), name="b")]
    third = k.layers.Dot((2, 1), name="c")([mixed, row])
    return k.Model([steps, row], [dot([mixed, steps]) for dot in dots] + [third])


@design
def encoder_and_decoder(k):
    source, target = k.Input((3, 2)), k.Input((4, 2))
    _, h, c = k.layers.LSTM(2, return_state=True)(source)
    return k.Model([source, target], k.layers.LSTM(2, return_sequences=True)(target, initial_state=[h, c]))


@design
def transformer(k):
    ids = k.Input((4,), dtype="int32")
    x = k.layers.Embedding(7, 4)(ids)
    x = x + k.layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True)
    x = k.layers.LayerNormalization()(x)
    return k.Model(ids, x + k.layers.Dense(4, "gelu")(x))


@design
def attention_to_another_sequence(k):
    query, ids, key = k.Input((2, 3)), k.Input((3,), dtype="int32"), k.Input((3, 4))
    layer = k.layers.MultiHeadAttention(2, 3, 1, use_bias=False, kernel_regularizer=k.regularizers.L2(0.1))
    mask = k.ops.repeat(k.ops.expand_dims(ids > 3, 1), 2, axis=1)  # some rows see nothing at all
    value = k.layers.Embedding(7, 2)(ids)
    output, shares = layer(
        query=query, value=value, key=key, attention_mask=mask, return_attention_scores=True
    )
    return k.Model([query, ids, key], {"output": output, "shares": 2 * shares})


@design
def a_model_inside_a_model(k):
    x, a, b = k.Input((3,)), k.Input((3,)), k.Input((3,))
    inner = k.Model([a, b], [k.layers.Dense(3, "tanh")(a * b), k.layers.BatchNormalization()(b)])
    first, second = inner([x, k.layers.Dense(3, "tanh")(x)])
    return k.Model(x, k.layers.Add()(inner([second, first])))


def data_for(symbols, rng, m=12):
    def one(symbol):
        shape = (m, *symbol.shape[1:])
        return (
            rng.integers(7, size=shape) if symbol.dtype.kind == "i" else rng.normal(size=shape).astype("f4")
        )

    return tg.support.nested.mapped(one, symbols)


def made(name, rng, dtype="float32", **compiling):
    """One of our models, compiled, with weights that are all different; and its X and y."""
    model = DESIGNS[name](OURS)
    X, y = data_for(model.input, rng), data_for(model.output, rng)
    is_variance = ["variance" in path for path in model.named_weights()]
    model.set_weights(
        [rng.uniform(-0.8, 0.8, w.shape) + v for w, v in zip(model.weights, is_variance, strict=True)]
    )
    model = model.astype(dtype)
    model.compile(nn.RMSprop(0.01, clipnorm=0.3), "mse", **compiling)
    return model, X, y
