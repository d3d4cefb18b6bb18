"""Recurrent layers, which read a sequence one step at a time and carry a memory from each to the next."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Unpack, cast

import numpy as np

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import activations, initializers, regularizers
from tinygrad_edu.nn.initializers import Initializer
from tinygrad_edu.nn.layer import Layer, LayerOptions
from tinygrad_edu.nn.simple import dropout_mask
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, whole_number


class Recurrent(Layer):
    """The loop over the steps. A subclass says in `step` what one of them does."""

    sums_per_unit: ClassVar[int]
    memories: ClassVar[int]  # how many tensors are carried from step to step
    step: Callable[..., list[Array]]  # from a step's weighted sums and the memories to the next memories

    def __init__(
        self,
        units: int,
        activation: Function | str | None = "tanh",
        use_bias: bool = True,
        kernel_initializer: Initializer | str = "glorot_uniform",
        recurrent_initializer: Initializer | str = "orthogonal",
        bias_initializer: Initializer | str = "zeros",
        kernel_regularizer: Function | str | None = None,
        recurrent_regularizer: Function | str | None = None,
        bias_regularizer: Function | str | None = None,
        *,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**layer_options)
        self.units, self.activation = whole_number("units", units), activations.get(activation)
        self.use_bias = bool(use_bias)
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.recurrent_initializer = initializers.get(recurrent_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.recurrent_regularizer = regularizers.get(recurrent_regularizer)
        self.bias_regularizer = regularizers.get(bias_regularizer)
        self.dropout = number("dropout", dropout, below=1)
        self.recurrent_dropout = number("recurrent_dropout", recurrent_dropout, below=1)
        self.return_sequences, self.return_state = bool(return_sequences), bool(return_state)
        self.go_backwards = bool(go_backwards)

    def build(self, input_shape: Sequence[Any]) -> None:
        self._check_sequences(input_shape)
        sums = self.sums_per_unit * self.units
        self.kernel = self.add_weight((input_shape[-1], sums), self.kernel_initializer)
        self.recurrent_kernel = self.add_weight((self.units, sums), self.recurrent_initializer)
        self.bias = self.add_weight((sums,), self._first_bias) if self.use_bias else None

    def call(self, x: Tensor, initial_state: Any = None, training: bool = False) -> Any:
        self._check_sequences(x.shape)
        x, memory_mask = self._with_dropout(x) if training else (x, None)
        x = x[:, ::-1] if self.go_backwards else x

        # What the inputs add to the sums does not depend on the memory, so it is done for all steps at once.
        from_inputs = x @ self.kernel if self.bias is None else x @ self.kernel + self.bias
        state, outputs = self._first_state(x, initial_state), []
        for t in range(x.shape[1]):
            h = state[0] if memory_mask is None else state[0] * memory_mask
            z = from_inputs[:, t].named(f"input_{t}") + (h @ self.recurrent_kernel).named(f"memory_{t}")
            state = self.step(z.named(f"z_{t}"), *state)
            outputs.append(state[0].named(f"h_{t}"))  # the names are only for pictures

        output = cast(Tensor, np.stack(outputs, 1)).named("outputs") if self.return_sequences else outputs[-1]
        return (output, *state) if self.return_state else output

    def _with_dropout(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        """The same inputs, and the same memories, are dropped at every step of a sequence."""
        if self.dropout:
            x = x * dropout_mask((len(x), 1, x.shape[-1]), self.dropout, x)
        if self.recurrent_dropout:
            return x, dropout_mask((len(x), self.units), self.recurrent_dropout, x)
        return x, None

    # Bookkeeping.

    _keyword_settings: ClassVar[tuple[str, ...]] = (
        *("dropout", "recurrent_dropout", "return_sequences", "return_state", "go_backwards"),
    )

    def _regularizer_of(self, name: str) -> Any:
        return super()._regularizer_of("recurrent" if name == "recurrent_kernel" else name)

    def _first_bias(self, shape: Sequence[int]) -> Array:
        return self.bias_initializer(tuple(shape))

    def _first_state(self, x: Tensor, given: Any) -> list[Array]:
        shape = (len(x), self.units)
        if given is None:
            return [self._as_tensor(np.zeros(shape)).named("zeros")] * self.memories
        state = [self._as_input(each) for each in (given if isinstance(given, list | tuple) else [given])]
        if [each.shape for each in state] != [shape] * self.memories:
            raise ValueError(
                f"The initial_state of {self} must be a list of {self.memories}, each of shape {shape}, but "
                f"the shapes are {[each.shape for each in state]}. With return_state=True, a layer of the "
                "same kind and size gives such a state after its output."
            )
        return state

    def _check_sequences(self, shape: Sequence[Any]) -> None:
        if len(shape) != 3:
            raise ValueError(
                f"{self} reads sequences, of shape (examples, steps, features), but got shape {shape}. If "
                "each step is one number, add an axis for it with X[..., None]. If the numbers stand for "
                "words or letters, put an nn.Embedding first. If a recurrent layer comes before this one, "
                "give that return_sequences=True."
            )
        if self.built and shape[-1] != len(self.kernel):
            raise ValueError(
                f"{self} expects {len(self.kernel)} features at each step, but got shape {shape}. The axes "
                "are (examples, steps, features)."
            )


class SimpleRNN(Recurrent):
    """A layer that reads a sequence one step at a time, and remembers something of what it has read.

    A sequence is data in which order matters, such as the words of a sentence or a week of temperatures.
    Each word or day is a step. This layer is a dense layer that sees, beside each step's input, its own
    output from the step before. That output, `h`, is its memory, or state, and feeding it back is what makes
    this a recurrent neural network (RNN). The last `h` sums up the whole sequence, so a `Dense` layer after
    it can make a prediction. For words, put an `Embedding` before it.

    The weights `W`, `U` and `b` are kept as `layer.kernel`, `layer.recurrent_kernel` and `layer.bias`. The
    same three serve every step, so a sequence may have any length. But on its way back, the gradient passes
    through `U` and a tanh at every step, and so soon fades: the layer finds it hard to learn from what came
    long before. `LSTM` remembers for longer. Lesson 19 is about sequences.

    When you call the layer yourself, as `layer(x)`, you can add two keywords:

    - `initial_state=[h]` carries on from the memory `h`, of shape `(m, units)`, and not from zeros. Use it
      with `return_state` to read a long sequence in pieces.
    - `training=True` turns on `dropout` and `recurrent_dropout`. `fit` does that for you, and `predict`
      leaves them off.

    Formula:
        h = 0                                       before the first step
        h = activation(x[:, t] @ W + h @ U + b)     for each step t

    Shapes:
        From `(m, steps, features)`, for `m` sequences, to `(m, units)`, or to `(m, steps, units)` with
        `return_sequences`. If each step is a single number, add the last axis with `X[..., None]`. `W` is
        `(features, units)`, `U` is `(units, units)` and `b` is `(units,)`.

    Args:
        units: How many numbers the memory `h` holds for each sequence.
        activation: The function that bends each unit's sum: a name such as `"relu"`, any function of a
            tensor, or `None` for none. Default: `"tanh"`, which keeps the memory between −1 and 1.
        use_bias: Whether to add `b`. Default: `True`.
        kernel_initializer: How the starting values of `W` are chosen: a name such as `"he_normal"`, or a
            function from a shape to an array. Default: `"glorot_uniform"`, small random numbers whose
            size suits the size of the layer.
        recurrent_initializer: How the starting values of `U` are chosen. Default: `"orthogonal"`, a random
            matrix that keeps the length of what it multiplies, so that using it at every step does not in
            itself make the memory shrink or grow.
        bias_initializer: How the starting values of `b` are chosen. Default: `"zeros"`.
        kernel_regularizer: A penalty on large values in `W`, such as `nn.L2(0.01)`, which training adds to
            the cost to reduce overfitting. Default: `None`, no penalty.
        recurrent_regularizer: A penalty on large values in `U`. Default: `None`.
        bias_regularizer: A penalty on large values in `b`, which is seldom needed. Default: `None`.
        dropout: The share of the input features that is set to 0 at random in training, to reduce
            overfitting, from 0 up to but not including 1. The same ones are dropped at every step of a
            sequence, and the rest are scaled up to make up for them. Default: `0.0`, none.
        recurrent_dropout: The share of `h` that is dropped in the same way, where it is multiplied by `U`.
            Default: `0.0`, none.
        return_sequences: Whether to give the `h` of every step. You need that for a prediction at each
            step, or if another recurrent layer follows. Default: `False`, which gives only the last.
        return_state: Whether to give the last memory too, after the output, as in `output, h = layer(x)`.
            Default: `False`.
        go_backwards: Whether to read from the last step to the first. With `return_sequences`, the outputs
            are in the order in which the steps were read. Default: `False`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        A model that makes one prediction from each sequence of 10 steps, with 3 features at each:

        >>> model = tg.Sequential([nn.SimpleRNN(4), nn.Dense(1)])
        >>> model.predict(np.ones((2, 10, 3))).shape
        (2, 1)

        With W = 1, U = 0.5 and no activation, each step adds its input to half of the memory:

        >>> layer = nn.SimpleRNN(1, activation=None, return_sequences=True)
        >>> layer.build((None, None, 1))
        >>> layer.set_weights([[[1]], [[0.5]], [0]])
        >>> x = np.array([8, 0, 1]).reshape(1, 3, 1)  # one sequence, of three steps
        >>> layer(x).numpy().ravel().tolist()
        [8.0, 4.0, 3.0]
        >>> layer(x, initial_state=[np.array([[16]])]).numpy().ravel().tolist()
        [16.0, 8.0, 5.0]
    """

    sums_per_unit, memories = 1, 1

    def step(self, z: Array, h: Array) -> list[Array]:
        """Work out the new memory at one step of the sequence.

        The layer calls this for you, once for each step. Override it to change what a step does.

        Args:
            z: The weighted sums of this step, `x[:, t] @ W + h @ U + b`, of shape `(m, units)`.
            h: The memory from the step before. It is not used here, since `z` already takes it in.

        Returns:
            The list `[h]`, with the new memory `activation(z)`.

        Example:
            >>> (h,) = nn.SimpleRNN(2, "relu").step(tg.Tensor([[3.0, -1.0]]), h=tg.Tensor([[0.0, 0.0]]))
            >>> h.numpy().tolist()
            [[3.0, 0.0]]
        """
        return [self.activation(z)]


class LSTM(Recurrent):
    """A layer that reads a sequence one step at a time, and can remember things over many steps.

    The name stands for long short-term memory. Use it on data in which order matters, such as the words of a
    sentence, with an `Embedding` before it, or a week of temperatures. It works like `SimpleRNN`, which is
    the one to read about first: at each step it sees that step's input and its own last output, `h`. But
    each unit also has a cell, `c`, in which to keep things, and three gates. A gate is a sigmoid, between 0
    for shut and 1 for open, by which something is multiplied. The network learns when to open each one:

    - `write` says how much of a new value is added to the cell.
    - `forget` says how much of the old cell stays. In spite of the name, 1 keeps it all, and 0 forgets it.
    - `read` says how much of the cell shows in the output.

    While `forget` is open, the cell passes from step to step without fading, and so does its gradient. That
    is how the layer can learn from what came long before. `W`, `U` and `b` are kept as `layer.kernel`,
    `layer.recurrent_kernel` and `layer.bias`, and the same three serve every step. The design is from
    Hochreiter and Schmidhuber (1997), and lesson 19 is about sequences.

    When you call the layer yourself, as `layer(x)`, you can add two keywords:

    - `initial_state=[h, c]` carries on from those two memories, each of shape `(m, units)`, and not from
      zeros. Use it with `return_state` to read a long sequence in pieces.
    - `training=True` turns on `dropout` and `recurrent_dropout`. `fit` does that for you, and `predict`
      leaves them off.

    Formula:
        h and c start at 0. Then, for each step t:

        z = x[:, t] @ W + h @ U + b         four sums for each unit
        write, forget, new, read = the four quarters of z's columns
        c = sigmoid(forget) · c + sigmoid(write) · tanh(new)
        h = sigmoid(read) · tanh(c)

    Shapes:
        From `(m, steps, features)`, for `m` sequences, to `(m, units)`, or to `(m, steps, units)` with
        `return_sequences`. If each step is a single number, add the last axis with `X[..., None]`. `W` is
        `(features, 4 * units)`, `U` is `(units, 4 * units)` and `b` is `(4 * units,)`.

    Args:
        units: How many numbers `h` holds for each sequence, and `c` too.
        activation: The function that stands where the formula has tanh: a name, any function of a tensor, or
            `None` for none. Default: `"tanh"`, which keeps the output between −1 and 1.
        recurrent_activation: The function of the three gates, which should give values from 0 to 1.
            Default: `"sigmoid"`.
        use_bias: Whether to add `b`. Default: `True`.
        kernel_initializer: How the starting values of `W` are chosen: a name such as `"he_normal"`, or a
            function from a shape to an array. Default: `"glorot_uniform"`, small random numbers whose
            size suits the size of the layer.
        recurrent_initializer: How the starting values of `U` are chosen. Default: `"orthogonal"`, a random
            matrix that keeps the length of what it multiplies, so that using it at every step does not in
            itself make the memory shrink or grow.
        bias_initializer: How the starting values of `b` are chosen. Default: `"zeros"`.
        unit_forget_bias: Whether the forget gate's part of `b` starts at 1, whatever `bias_initializer`
            says. That gate then starts mostly open, so the layer remembers from the start of training.
            Default: `True`.
        kernel_regularizer: A penalty on large values in `W`, such as `nn.L2(0.01)`, which training adds to
            the cost to reduce overfitting. Default: `None`, no penalty.
        recurrent_regularizer: A penalty on large values in `U`. Default: `None`.
        bias_regularizer: A penalty on large values in `b`, which is seldom needed. Default: `None`.
        dropout: The share of the input features that is set to 0 at random in training, to reduce
            overfitting, from 0 up to but not including 1. The same ones are dropped at every step of a
            sequence, and the rest are scaled up to make up for them. Default: `0.0`, none.
        recurrent_dropout: The share of `h` that is dropped in the same way, where it is multiplied by `U`.
            Default: `0.0`, none.
        return_sequences: Whether to give the `h` of every step. You need that for a prediction at each
            step, or if another recurrent layer follows. Default: `False`, which gives only the last.
        return_state: Whether to give the last `h` and `c` too, after the output, as in
            `output, h, c = layer(x)`. Default: `False`.
        go_backwards: Whether to read from the last step to the first. With `return_sequences`, the outputs
            are in the order in which the steps were read. Default: `False`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        A model that gives a probability for each sentence, here of 6 words from a vocabulary of 100:

        >>> model = tg.Sequential([nn.Embedding(100, 8), nn.LSTM(16), nn.Dense(1, "sigmoid")])
        >>> model.predict([[5, 17, 42, 8, 99, 3], [0, 0, 0, 7, 17, 3]]).shape
        (2, 1)

        Reading sequences in two pieces comes to the same as reading them whole, if the state is passed on:

        >>> x = np.random.default_rng(0).normal(size=(2, 10, 3))
        >>> layer = nn.LSTM(4, return_state=True)
        >>> whole, h, c = layer(x)
        >>> halfway, h, c = layer(x[:, :5])
        >>> at_the_end, h, c = layer(x[:, 5:], initial_state=[h, c])
        >>> np.allclose(at_the_end.numpy(), whole.numpy(), atol=1e-5)
        True
    """

    sums_per_unit, memories = 4, 2

    def __init__(
        self,
        units: int,
        activation: Function | str | None = "tanh",
        recurrent_activation: Function | str | None = "sigmoid",
        use_bias: bool = True,
        *,
        kernel_initializer: Initializer | str = "glorot_uniform",
        recurrent_initializer: Initializer | str = "orthogonal",
        bias_initializer: Initializer | str = "zeros",
        unit_forget_bias: bool = True,
        kernel_regularizer: Function | str | None = None,
        recurrent_regularizer: Function | str | None = None,
        bias_regularizer: Function | str | None = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(
            units,
            activation,
            use_bias,
            kernel_initializer=kernel_initializer,
            recurrent_initializer=recurrent_initializer,
            bias_initializer=bias_initializer,
            kernel_regularizer=kernel_regularizer,
            recurrent_regularizer=recurrent_regularizer,
            bias_regularizer=bias_regularizer,
            dropout=dropout,
            recurrent_dropout=recurrent_dropout,
            return_sequences=return_sequences,
            return_state=return_state,
            go_backwards=go_backwards,
            **layer_options,
        )
        self.recurrent_activation = activations.get(recurrent_activation)
        self.unit_forget_bias = bool(unit_forget_bias)

    def step(self, z: Array, h: Array, c: Array) -> list[Array]:
        """Work out the new output and the new cell at one step of the sequence.

        The layer calls this for you, once for each step. Override it to change what a step does.

        Args:
            z: The weighted sums of this step, of shape `(m, 4 * units)`. Its four quarters are for the write
                gate, the forget gate, the new value and the read gate, in that order.
            h: The output from the step before. It is not used here, since `z` already takes it in.
            c: The cell from the step before, of shape `(m, units)`.

        Returns:
            The list `[h, c]`, with the new output and the new cell, each of shape `(m, units)`.

        Example:
            When all the sums are 0, every gate is half open and the new value is 0. So the cell is halved,
            from 2 to 1, and the output is 0.5 · tanh(1).

            >>> h, c = nn.LSTM(1).step(tg.Tensor([[0.0] * 4]), h=tg.Tensor([[0.0]]), c=tg.Tensor([[2.0]]))
            >>> round(h.item(), 2), c.item()
            (0.38, 1.0)
        """
        gate, n = self.recurrent_activation, self.units
        write, forget, new, read = (z[:, k * n : (k + 1) * n] for k in range(4))
        c = gate(forget) * c + gate(write) * self.activation(new)
        h = gate(read) * self.activation(c)
        return [h, c]

    _keyword_settings = (
        *("kernel_initializer", "recurrent_initializer", "bias_initializer", "unit_forget_bias"),
        *("kernel_regularizer", "recurrent_regularizer", "bias_regularizer", *Recurrent._keyword_settings),
    )

    def _first_bias(self, shape: Sequence[int]) -> Array:
        bias = np.array(np.broadcast_to(super()._first_bias(shape), shape))
        if self.unit_forget_bias:
            bias[self.units : 2 * self.units] = 1
        return bias
