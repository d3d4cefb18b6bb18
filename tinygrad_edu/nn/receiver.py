"""How a layer takes what it is given: as one tensor in its own dtype, as integers, or as several inputs."""

from typing import Any, ClassVar

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import several_inputs
from tinygrad_edu.nn.holder import Holder, walk
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.arrays import Array, peek
from tinygrad_edu.support.devices import is_on_gpu, to_device
from tinygrad_edu.support.errors import is_the_librarys
from tinygrad_edu.support.several import Several
from tinygrad_edu.support.tables import as_numbers


class Receiver(Holder):
    """The base of `Layer` that prepares its input. `_receive` is the way in."""

    dtype: np.dtype[Any]
    device: str
    call: Any
    _casts_input: ClassVar[bool] = True
    _looks_up_integers = False

    @property
    def input_dtype(self) -> np.dtype[Any]:
        """The type of number that plain data, such as a list or a NumPy array, is turned into on its way in.

        It is normally the layer's `dtype`, so you need not convert your data yourself. Integers are kept as
        they are if an `nn.Embedding` may need them, as it uses them to pick rows from a table.

        Example:
            >>> nn.Dense(3).input_dtype
            dtype('float32')
        """
        return self.dtype

    @property
    def _has_own_code(self) -> bool:
        """Whether it is the user's code that gets the inputs."""
        return not is_the_librarys(self.call)

    def _takes_several(self, group: Any, more: Any = (), options: Any = None) -> bool:
        """Whether this list, tuple or dict is several inputs, and not the rows or columns of one."""
        return self._has_own_code and several_inputs.own_code_takes_several(self, group, more, options or {})

    def _receive(self, x: Any, more: Any, options: Any) -> Any:
        if not isinstance(x, nested.CONTAINERS):
            return self._as_input(x)
        if self._takes_several(x, more, options):
            return several_inputs.as_several(self, x)
        return self._as_input(several_inputs.as_rows(self, x))

    def _as_input(self, x: Any) -> Tensor:
        if isinstance(x, Receiver):
            raise TypeError(
                f"{self} was given the layer {x}, and not that layer's output. Call each layer on data or on "
                "a symbol, as in second(first(x)), or list them in a tg.Sequential."
            )
        if not isinstance(x, Tensor):
            is_ready = (isinstance(x, np.ndarray) or is_on_gpu(x)) and x.dtype.kind == "f"
            x = self._as_tensor(x if is_ready or peek(x) is not x else as_numbers(x, "x"))
        tensor: Tensor = x
        if (dtype := tensor._node.dtype) == self.dtype or not self._casts_input:
            return tensor
        stays_whole = dtype.kind == "i" and (self._has_own_code or self._keeps_integers())
        return tensor if stays_whole else tensor.astype(self.dtype)

    _as_one_input = _as_input  # of several, which a subclass does not take for a table

    def _as_tensor(self, X: Array) -> Any:
        """A copy of checked inputs, in the form that the layer takes."""
        if isinstance(X, Several):
            return several.marked(X.parts, self._as_tensor)
        return Tensor._wrap(to_device(X.astype(self._dtype_for(X)), self.device))

    def _dtype_for(self, X: Array) -> np.dtype[Any]:
        return np.dtype(np.int64) if X.dtype.kind in "iu" and self._keeps_integers() else self.input_dtype

    def _keeps_integers(self) -> bool:
        inside = (place.value for place in walk(self) if isinstance(place.value, Receiver))
        return self._looks_up_integers or any(layer._looks_up_integers for layer in inside)
