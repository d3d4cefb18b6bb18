"""Recurrent layers, which read a sequence one step at a time and carry a memory from each to the next."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, cast

import numpy as np

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import activations, initializers, regularizers
from tinygrad_edu.nn.initializers import Initializer
from tinygrad_edu.nn.layer import Layer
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
        **layer_options: Any,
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
    """A dense layer that also sees its own last output: `h = tanh(x @ W + h @ U + b)` at each step.

    It takes `(m, steps, features)`, and gives the last `h`, `(m, units)`. `W`, `U` and `b` are kept as
    `kernel`, `recurrent_kernel` and `bias`, and the same three serve every step. By keyword:

    - `return_sequences=True` gives every step's `h`, `(m, steps, units)`, as another recurrent layer needs.
    - `return_state=True` gives the last memory too, after the output. To carry on from a memory, and not
      from zeros, call `layer(x, initial_state=[h])`.
    - `go_backwards=True` reads from the last step to the first.
    - `dropout` is the share of the inputs that is dropped in training, and `recurrent_dropout` that of `h`.

    The gradient passes through `U` and a tanh at every step, and so soon fades. `LSTM` remembers for longer.

    >>> nn.SimpleRNN(4)(np.ones((2, 10, 3))).shape
    (2, 4)
    """

    sums_per_unit, memories = 1, 1

    def step(self, z: Array, h: Array) -> list[Array]:
        return [self.activation(z)]


class LSTM(Recurrent):
    """Long short-term memory: beside its output `h`, each unit has a cell `c` in which to keep things.

    From `z = x @ W + h @ U + b`, which has four sums for each unit, come a new value and three gates. A gate
    is a sigmoid, between 0 for shut and 1 for open:

        c = forget · c + write · tanh(new)
        h = read · tanh(c)

    While `forget` is open, the cell passes unchanged from step to step, and so does its gradient. That is why
    `unit_forget_bias` starts that gate's bias at 1. The shapes and the other arguments are as for
    `SimpleRNN`, but the state is `[h, c]`. From Hochreiter and Schmidhuber (1997).

    >>> outputs, h, c = nn.LSTM(4, return_sequences=True, return_state=True)(np.ones((2, 10, 3)))
    >>> outputs.shape, h.shape
    ((2, 10, 4), (2, 4))
    """

    sums_per_unit, memories = 4, 2

    def __init__(
        self,
        units: int,
        activation: Function | str | None = "tanh",
        recurrent_activation: Function | str | None = "sigmoid",
        use_bias: bool = True,
        *,
        unit_forget_bias: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(units, activation, use_bias, **options)
        self.recurrent_activation = activations.get(recurrent_activation)
        self.unit_forget_bias = bool(unit_forget_bias)

    def step(self, z: Array, h: Array, c: Array) -> list[Array]:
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
