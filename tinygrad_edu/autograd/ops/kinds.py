"""Two variations on `Op`, for the few ops that do not fit the plain pattern."""

from collections.abc import Sequence

from tinygrad_edu.autograd.op import Function, Op, Options, Recorder
from tinygrad_edu.support.arrays import Array, is_array


class VariadicOp(Op):
    """An op on any number of inputs, with one rule: `(g, inputs, position, **options)`."""

    def gradient(self, position: int, g: Array, y: Array, inputs: Sequence[Array], options: Options) -> Array:
        return self.rules[0](g, inputs, position, **options)


class CachingOp(Op):
    """An op whose forward function and rules all need the same costly intermediate value.

    They receive it as the option `cache`. A cached array is a constant as far as the graph can
    tell, which would make second derivatives silently wrong. So whenever the rules are being
    recorded, the value is computed afresh from the tensors.
    """

    intermediate: Function

    def caches(self, intermediate: Function) -> Function:
        """A decorator for the function of `(*inputs, **options)` that computes the value."""
        self.intermediate = intermediate
        return intermediate

    def run(self, inputs: Sequence[Array], options: Options) -> Array:
        options["cache"] = self.intermediate(*inputs, **options)
        return self.forward(*inputs, **options)

    def gradient(self, position: int, g: Array, y: Array, inputs: Sequence[Array], options: Options) -> Array:
        if isinstance(y, Recorder) or not is_array(options["cache"]):
            options = options | {"cache": self.intermediate(*inputs, **options)}
        return Op.gradient(self, position, g, y, inputs, options)
