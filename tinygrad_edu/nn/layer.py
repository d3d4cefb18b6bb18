"""The Layer: a function that owns its weights, and creates them when it first sees an input."""

import functools
import inspect
import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, Self, TypedDict

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import calls, initializers, several_inputs, symbols
from tinygrad_edu.nn.holder import copy_of, walk
from tinygrad_edu.nn.receiver import Receiver
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.allocator import keep_freed_memory
from tinygrad_edu.support.arrays import Array, as_floats, float_dtype
from tinygrad_edu.support.devices import checked_device, is_on_gpu, to_device
from tinygrad_edu.support.errors import suggestion, warn
from tinygrad_edu.support.overridable import overridable
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.temporaries import Listing

# While a file is loading, new weights take no memory: the file has yet to show that it holds them.
placeholders_only: ContextVar[bool] = ContextVar("placeholders_only", default=False)


class LayerOptions(TypedDict, total=False):
    """The keywords that every layer takes. Naming them here lets an editor offer them."""

    name: str | None
    dtype: DTypeLike | None
    trainable: bool
    input_shape: Sequence[Any] | None


class _Weights(Listing[Tensor]):
    complaint = (
        "layer.weights is a new list each time, so changing it leaves the layer as it was. To change a "
        "weight's values, write layer.weights[0].data = values, or use layer.set_weights([...])."
    )


class Layer(Receiver):
    """One stage of a network: a function that owns its weights, and the base of every layer and model.

    You use a layer by calling it, as `layer(x)`, or by listing it in a `tg.Sequential`, which calls it for
    you. `x` is a batch, which is an array, a list or a tensor whose first axis counts the examples. What
    comes back is a tensor: an array that remembers how it was computed, so that gradients can be found. Its
    `numpy()` gives the plain numbers. The weights are the tensors that the layer keeps, and that training
    adjusts. Their shapes usually depend on the input, so a layer makes them when it sees its first one. This
    is called building it.

    Some layers, such as `nn.Dropout`, act differently during training. `fit` tells them when it is training,
    and in a loop of your own you say so with `model(x, training=True)`, which reaches every layer inside.
    Otherwise they act as they do for predictions.

    To make a new kind of layer, write a subclass. It needs nothing but `call`, which computes the output; the
    gradients are worked out for you.

    - Create weights in `build`, with `add_weight`, if their shape depends on the input. Create inner layers
      in `__init__`.
    - Keep both in attributes. Tensors that need a gradient and other layers are found among the attributes,
      also inside lists and dicts, and so are trained and saved.
    - If `call` has a `training` parameter, it is filled in with True or False.
    - Given several inputs, as in `layer([a, b])`, `call` gets a list or a dict of tensors, and `build` gets
      their shapes. `call` may return several tensors too.

    Every built-in layer takes the four arguments below, by keyword, as in `nn.Dense(3, name="hidden")`. If
    your subclass has an `__init__`, it can take them too by passing them on to `super().__init__`.

    Args:
        name: What to call the layer in `summary()`, in pictures and in messages. A model's `get_layer` finds
            it by this name. Default: `None`, and `summary()` then makes one up from its class, such as
            `dense_1`.
        dtype: The precision of the weights, and of the computing. `"float32"` keeps about 7 digits.
            `"float64"` keeps about 16, but takes twice the memory and more time. Default: `None`, which means
            float32, unless the layer is in a `Sequential` that was given a `dtype` of its own.
        trainable: Whether training may change the weights. With False the layer is frozen: it still computes
            its output, but learns nothing. You can change this later, by setting `layer.trainable`.
            Default: `True`.
        input_shape: The shape of one example, without the axis that counts them: `(400,)` for 400 features.
            On the first layer of a `Sequential`, it does the job of an `nn.Input`, so that the model is built
            at once. Later layers do not need it. Default: `None`, which leaves the shape to be found from the
            first input.

    Attributes:
        built: Whether the layer has been built.
        input_shape: The shape that it was built for, with None first for the number of examples, as in
            `(None, 400)`. With several inputs, it is a list or a dict of shapes.
        device: Where the weights are kept: `"cpu"`, or `"cuda"` for a graphics card. `to` moves them.

    Example:
        A layer that learns a factor for each feature. The factors start at 1, so at first it changes nothing.

        >>> class Scale(nn.Layer):
        ...     def build(self, input_shape):
        ...         self.factor = self.add_weight(input_shape[-1:], "ones")
        ...     def call(self, x):
        ...         return x * self.factor
        >>> layer = Scale(name="scale")
        >>> layer([[1, 2]])
        Tensor([[1., 2.]], dtype=float32, requires_grad=True)
        >>> layer.built, layer.input_shape, layer.count_params()
        (True, (None, 2), 2)
    """

    name: str = ""
    dtype: np.dtype[Any] = np.dtype(np.float32)
    device = "cpu"
    built = False
    input_shape: Any = None  # a shape, or a list or dict of them

    # The idea: on the first input, `build` the weights; on every input, `call`.

    def __call__(self, x: Any, *more: Any, training: bool | None = None, **options: Any) -> Any:
        if symbols.are_given(x, more, options):  # no data yet: a graph of layers is being described
            return self._note_step((x, *more), training, options)
        x = self._receive(x, more, options)  # as a tensor, or as a list or dict of them
        if not self.built:
            self._build_for(x)
        with calls.Call(self, training) as call:
            if self._call_takes_training:
                options["training"] = call.training
            return self.call(x, *more, **options) if more or options else self.call(x)

    def build(self, input_shape: Any) -> None:
        """Create the weights for inputs of this shape.

        A layer does this by itself when it gets its first input. Call it yourself if you want to look at the
        weights, or set them, before then. Building a layer again gives it new weights. In a subclass, define
        this method to make weights whose shape depends on the input; it need not call `super().build`.

        Args:
            input_shape: The shape of a batch. Its first entry, the number of examples, is None, as any number
                will do: `(None, 400)`. For several inputs, it is a list or a dict of such shapes.

        Example:
            >>> layer = nn.Dense(3)
            >>> layer.build((None, 400))
            >>> layer.kernel.shape
            (400, 3)
        """
        self._mark_built(input_shape)

    def call(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """Compute the output: this is the method that a subclass defines.

        To use a layer, write `layer(x)` rather than `layer.call(x)`. That turns `x` into a tensor, builds the
        layer if need be, and then comes here. Compute with operators, NumPy's functions and other layers, so
        that gradients can flow. Do not create weights or layers here, as they would be made afresh for each
        batch and never learn.

        Args:
            x: The batch, as a tensor. If the layer was given several inputs, it is a list or a dict of
                tensors.
            *args: Anything else that the layer was given by position, as in `layer(x, mask)`. Your own `call`
                lists only the parameters that it wants.
            **kwargs: Anything that it was given by keyword. A parameter named `training` is always filled in:
                True during training, and otherwise False.

        Returns:
            The output, as a tensor, or as a list, tuple or dict of tensors if there are several.

        Example:
            >>> class Square(nn.Layer):
            ...     def call(self, x):
            ...         return x**2
            >>> Square()([[1, 2, 3]]).numpy()
            array([[1., 4., 9.]], dtype=float32)
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method call(self, x).")

    def add_weight(
        self,
        shape: Sequence[int] = (),
        initializer: initializers.Initializer | str = "glorot_uniform",
        trainable: bool = True,
        name: str | None = None,
    ) -> Tensor:
        """Make a new weight for a layer of your own, usually from inside `build`.

        The weight has the layer's `dtype`, and is on its device. Keep it in an attribute, because that is
        where training and saving look for it. To put a penalty on the weight `self.w`, set
        `self.w_regularizer` to one such as `nn.L2(0.01)`.

        Args:
            shape: The weight's shape, such as `(inputs, units)`. Default: `()`, a single number.
            initializer: How its starting values are chosen: a name such as `"zeros"`, from the list in
                `help(nn)`, or a function from a shape to an array. Default: `"glorot_uniform"`, small random
                numbers whose size suits the shape.
            trainable: Whether training changes it. One that is not trainable is still saved with the model,
                which suits a count or an average that the layer keeps up itself. Default: `True`.
            name: A label for it in pictures of the computation. Default: `None`, no label of its own.

        Returns:
            The weight, as a tensor.

        Example:
            >>> class Shift(nn.Layer):
            ...     def build(self, input_shape):
            ...         self.b = self.add_weight((input_shape[-1],), "ones")  # one for each feature
            ...     def call(self, x):
            ...         return x + self.b
            >>> Shift()([[10, 20]]).numpy()
            array([[11., 21.]], dtype=float32)
        """
        if placeholders_only.get():
            weight = Tensor._wrap(np.broadcast_to(np.zeros((), self.dtype), shape))
            weight._node.needs_grad, weight._node.name = trainable, name
        else:
            values = initializers.get(initializer)(tuple(shape))
            weight = Tensor(
                to_device(np.broadcast_to(values, shape), self.device), trainable, name=name, dtype=self.dtype
            )
        self._declared |= {weight}
        if trainable:
            calls.note_new_weight(self, weight)
        return weight

    def add_loss(self, value: Any) -> None:
        """From inside `call`, add one number to the cost that training lowers.

        Use it for a term that depends on what flows through the layer, and not only on the final predictions.
        The model's `penalty()` includes the terms of the latest forward pass, which is the latest time that
        the model was called, so `fit` and `evaluate` count them. In a training loop of your own, add
        `model.penalty()` to the loss yourself.

        Args:
            value: One number, usually a tensor that was computed from the layer's input. Several numbers are
                summed, with a warning, as the term would then grow with the size of the batch.

        Raises:
            RuntimeError: If it is used outside `call`.

        Example:
            The term is 0.5 · (4 + 16) / 2.

            >>> class Quiet(nn.Layer):
            ...     def call(self, x):
            ...         self.add_loss(0.5 * (x**2).mean())  # large values now cost something
            ...         return x
            >>> model = tg.Sequential([Quiet()])
            >>> outputs = model([[2, 4]])
            >>> model.penalty().item()
            5.0
        """
        term = value if isinstance(value, Tensor) else Tensor(value, dtype=self.dtype)
        if term.size != 1:
            warn(
                f"add_loss takes one number, but {self} gave it shape {term.shape}. As in Keras, the values "
                "are summed, so the term grows with the batch size. Call .mean() or .sum() on it yourself."
            )
        calls.add_loss(self, term.sum() if term.ndim else term)

    @overridable
    def output(self) -> Any:
        """The symbol that the layer gave when it was first called on one.

        A symbol stands in for data that is yet to come: see `nn.Input`. With this one you can make a second
        model that stops at this layer, to see what the layer computes. For a layer in a `Sequential`, ask for
        that model's `inputs` first, as in `tg.Model(sequential.inputs, layer.output)`.

        Raises:
            AttributeError: If the layer has never been called on a symbol.

        Example:
            >>> hidden = nn.Dense(8, "relu")
            >>> model = tg.Sequential([nn.Input((4,)), hidden, nn.Dense(1)])
            >>> first_half = tg.Model(model.inputs, hidden.output)
            >>> first_half.predict(np.ones((5, 4))).shape
            (5, 8)
        """
        return self._use().output

    @overridable
    def input(self) -> Any:
        """The symbol that the layer was given when it was first called on one.

        A symbol stands in for data that is yet to come: see `nn.Input`. If the layer was given several, this
        is a list or a dict of them. `output` is what the layer made of it.

        Raises:
            AttributeError: If the layer has never been called on a symbol.

        Example:
            >>> layer = nn.Dense(8)
            >>> outputs = layer(nn.Input((4,)))
            >>> layer.input.shape, layer.output.shape
            ((None, 4), (None, 8))
        """
        return self._use().input

    # The weights.

    @property
    def weights(self) -> list[Tensor]:
        """A list of every weight, trainable or not, layer by layer in the order in which they were made.

        These are the very tensors that the layer computes with; `get_weights` gives copies. The list itself
        is new each time, so to change a weight, write `layer.weights[0].data = values`, or use `set_weights`.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3), nn.Dense(1)])
            >>> [weight.shape for weight in model.weights]
            [(2, 3), (3,), (3, 1), (1,)]
        """
        return _Weights(self.named_weights().values())

    def parameters(self) -> list[Tensor]:
        """The weights that training changes.

        These are what an optimizer needs in a training loop of your own. Unlike `weights`, they leave out
        those of frozen layers, and statistics such as the mean that an `nn.Normalization` keeps.

        Returns:
            A list of the tensors themselves, from this layer and every layer inside it, each once.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3, trainable=False), nn.Dense(1)])
            >>> [weight.shape for weight in model.parameters()]  # only the last layer's
            [(3, 1), (1,)]
        """
        tensors = dict.fromkeys(place.value for place in walk(self) if isinstance(place.value, Tensor))
        return [each for each in tensors if each._node.needs_grad and each._node.op is None]

    def zero_grad(self) -> None:
        """Clear the gradient of every weight, by setting its `grad` to None.

        Gradients add up over calls of `backward()`. An optimizer's `step` clears those that it uses, so you
        need this only after a `backward()` whose gradients, or some of them, no step has used.

        Example:
            >>> layer = nn.Dense(1)
            >>> layer([[3]]).sum().backward()
            >>> layer([[3]]).sum().backward()
            >>> layer.kernel.grad.item()  # 3 from each call
            6.0
            >>> layer.zero_grad()
            >>> print(layer.kernel.grad)
            None
        """
        for weight in self.weights:
            weight.grad = None

    def named_layers(self) -> dict[str, "Layer"]:
        """This layer and every layer inside it, however deep, each under a name that says where it is kept.

        The name is the path of attributes and list positions that leads to the layer, joined by dots. It is
        not the layer's own `name`. A `Sequential` keeps its layers in a list called `chain`, so its first is
        `"chain.0"`.

        Returns:
            A dict from names to layers, which begins with this layer, named `""`. A layer that is kept in
            several places appears once.

        Example:
            >>> tg.Sequential([nn.Dense(3), nn.Dropout(0.5)]).named_layers()
            {'': Sequential, 'chain.0': Dense, 'chain.1': Dropout}
        """
        found = {id(self): ("", self)}
        for place in walk(self):
            if isinstance(place.value, Layer):
                found.setdefault(id(place.value), (place.path, place.value))
        return dict(found.values())

    def named_weights(self) -> dict[str, Tensor]:
        """Every weight, trainable or not, each under a name that says where it is kept.

        The name is the path of attributes and list positions that leads to the weight, joined by dots, as in
        `named_layers`. Use it to tell which weight is which when you print their sizes or their gradients.

        Returns:
            A dict from names to the tensors themselves, in the order of `weights`. A weight that is kept in
            several places appears once.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3)])
            >>> {name: weight.shape for name, weight in model.named_weights().items()}
            {'chain.0.kernel': (2, 3), 'chain.0.bias': (3,)}
        """
        names: dict[Tensor, str] = {}
        for place in walk(self):
            if place.owner._is_weight(place.value):
                names.setdefault(place.value, place.path)
        return {name: weight for weight, name in names.items()}

    def count_params(self) -> int:
        """Count the numbers that the weights hold, which is the usual measure of a model's size.

        Returns:
            The total over every weight, trainable or not, including those of the layers inside. Weights that
            have not been built yet do not count, so a new `nn.Dense` gives 0.

        Example:
            Each of 25 units has 400 weights and a bias, and 25 · 401 = 10025.

            >>> tg.Sequential([nn.Input((400,)), nn.Dense(25)]).count_params()
            10025
        """
        return sum(math.prod(weight.shape) for weight in self.weights)

    def get_weights(self) -> list[Array]:
        """Copy the values of the weights, to look at them, or to put them back later with `set_weights`.

        Returns:
            A list with a NumPy array for each weight, in the order of `weights`: for an `nn.Dense`, `W` and
            then `b`. Changing the arrays leaves the layer as it is. The list is empty until the layer is
            built.

        Example:
            >>> layer = nn.Dense(3)
            >>> layer.build((None, 2))
            >>> W, b = layer.get_weights()
            >>> W.shape, b.tolist()
            ((2, 3), [0.0, 0.0, 0.0])
        """
        return [weight.numpy() for weight in self.weights]

    def set_weights(self, values: Sequence[Any]) -> None:
        """Replace the values of every weight.

        Use it to try out numbers of your own, or to copy what one model has learnt into another of the same
        design, as in `new.set_weights(old.get_weights())`. The layer must have been built.

        Args:
            values: A list with an array, or a nested list of numbers, for each weight. They must be in the
                order of `get_weights`, and have exactly the same shapes.

        Raises:
            ValueError: If there are too many or too few, or a shape is wrong. No weight is then changed.

        Example:
            The unit computes 10·2 + 100·3 + 1.

            >>> layer = nn.Dense(1)
            >>> layer.build((None, 2))
            >>> layer.set_weights([[[2], [3]], [1]])  # W, and then b
            >>> layer([[10, 100]]).item()
            321.0
        """
        weights, arrays = self.weights, [as_floats(plain(value)) for value in values]
        expected, given = [w.shape for w in weights], [array.shape for array in arrays]
        if expected != given:
            cure = "" if self.built else " Build it first: call it once, or give it an Input."
            raise ValueError(f"{self} has weights of shapes {expected}, but got {given}.{cure}")
        for weight, array in zip(weights, arrays, strict=True):
            weight.data = array

    @property
    def trainable(self) -> bool:
        """Whether training may change the weights.

        Set this to False, at any time, to freeze the layer and everything inside it, and to True to let it
        learn again. A frozen layer still computes its output, and the layers before it can still learn.
        Freezing keeps what a layer learnt on one task while the rest of the model learns another, as in
        lesson 12.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3), nn.Dense(1)])
            >>> model.layers[0].trainable = False
            >>> len(model.weights), len(model.parameters())
            (4, 2)
        """
        return self._trainable

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        for layer in self.named_layers().values():
            layer._set_trainable(bool(trainable))

    def astype(self, dtype: DTypeLike) -> Self:
        """Make a copy of the layer that computes in another precision.

        Layers normally use float32, which keeps about 7 digits. That is plenty for training, but too few to
        measure the effect of a tiny nudge to a weight, as you do when you check a gradient by hand.

        Args:
            dtype: The copy's precision, `"float32"` or `"float64"`.

        Returns:
            The copy, in which every weight and every inner layer has that precision. The original stays as it
            is, and shares no weights with it.

        Example:
            >>> layer = nn.Dense(1)
            >>> layer.build((None, 2))
            >>> precise = layer.astype("float64")
            >>> layer.kernel.dtype, precise.kernel.dtype
            (dtype('float32'), dtype('float64'))
        """
        twin: Self = copy_of(self)
        for weight in twin.weights:
            weight._become(weight.data.astype(float_dtype(dtype)))
        for layer in twin.named_layers().values():
            layer.dtype = float_dtype(dtype)
        return twin

    def to(self, device: str) -> Self:
        """Move the weights to a graphics card (a GPU), which computes large networks faster, or back again.

        Plain data, such as a NumPy array, will follow them: it is copied to the same device on its way into
        the layer.

        Args:
            device: `"cuda"` for an NVIDIA graphics card, or `"cpu"` for the computer's own processor.
                `"cuda"` needs the package CuPy, which comes with `pip install ".[gpu]"`.

        Returns:
            The layer itself, not a copy.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(1)])
            >>> model.to("cuda").device  # doctest: +SKIP
            'cuda'
            >>> model.to("cpu").device
            'cpu'
        """
        device = checked_device(device)
        for weight in self.weights:
            weight._become(to_device(weight.data, device))
        for layer in self.named_layers().values():
            layer.device = device
        return self

    # Bookkeeping.

    _bookkeeping: ClassVar[tuple[str, ...]] = (
        *("name", "dtype", "device", "built", "input_shape", "_latest_pass"),
        *("_trainable", "_trainable_was_set", "_declared", "_frozen", "_made_in_calls", "_first_use"),
    )
    _call_takes_training: ClassVar[bool] = False
    _latest_pass = calls.ForwardPass()
    _made_in_calls: frozenset[Tensor] = frozenset()
    _first_use: symbols.Use | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        layer = super().__new__(cls, *args, **kwargs)
        calls.note_new_layer(layer)
        return layer

    def __init__(
        self,
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        trainable: bool = True,
        input_shape: Sequence[Any] | None = None,
        **unknown: Any,
    ) -> None:
        for argument in unknown:
            valid = [*self._setting_names(), "name", "dtype", "trainable", "input_shape"]
            hint = suggestion(argument, valid)
            raise TypeError(f"{type(self).__name__} has no argument {argument!r}. {hint}")
        self.name = "" if name is None else str(name)
        if dtype is not None:
            self.dtype = float_dtype(dtype)
        self.input_shape = None if input_shape is None else (None, *np.ravel(input_shape).tolist())
        self._trainable = bool(trainable)

    def __init_subclass__(cls) -> None:
        cls._call_takes_training = "training" in inspect.signature(cls.call).parameters
        if own_build := vars(cls).get("build"):  # so that it need not call super().build() either

            @functools.wraps(own_build)
            def build(self: Layer, input_shape: Any) -> None:
                own_build(self, input_shape)
                self._mark_built(input_shape)

            cls.build = build  # type: ignore[method-assign]

    def _note_step(self, args: Sequence[Any], training: bool | None, options: dict[str, Any]) -> Any:
        return symbols.Symbol.note(
            self, args, options if training is None else options | {"training": training}
        )

    def _use(self) -> symbols.Use:
        if self._first_use is None:
            raise AttributeError(
                f"{self} has not been called on a symbol, so it has no input or output to give. If it is in "
                "a Sequential, ask that very Sequential for its inputs first, even if it is inside another "
                "model: tg.Model(sequential.inputs, layer.output)."
            )
        return self._first_use

    def _build_for(self, x: Any) -> None:
        if any(is_on_gpu(plain(part)) for part in nested.leaves(x)):
            self.device = "cuda"
        self._build_once(several_inputs.shapes_of(x))

    def _build_once(self, input_shape: Sequence[Any]) -> None:
        """What happens when the first input arrives."""
        self.build(input_shape)

    def _mark_built(self, input_shape: Sequence[Any]) -> None:
        keep_freed_memory()
        self._declared = frozenset(self._own_weights())
        if not self._trainable:  # freeze what is new, and leave alone what has been chosen since
            for layer in [self] if self.built else self.named_layers().values():
                if layer is self or not layer._trainable_was_set:
                    layer._set_trainable(False)
        self.input_shape, self.built = several.for_any_batch(input_shape), True

    def _regularizer_of(self, name: str) -> Any:
        """The attribute `w_regularizer` applies to the parameter `w`."""
        return getattr(self, f"{name}_regularizer", None)

    def _penalty_terms(self) -> list[Tensor]:
        """Those of the regularizers, and then those of `add_loss`."""
        layers = self.named_layers().values()
        regularizers = {
            weight: regularizer
            for layer in layers
            for name, weight in vars(layer).items()
            if isinstance(weight, Tensor) and weight.requires_grad
            if (regularizer := layer._regularizer_of(name))
        }
        added = calls.added_losses(self, layers)
        return [regularizer(weight) for weight, regularizer in regularizers.items()] + added

    @for_printing
    def __repr__(self) -> str:
        return type(self).__name__ + (f" {self.name!r}" if self.name else "")
