"""A variation on `Op`, for the few ops that take any number of inputs."""

from collections.abc import Sequence

from tinygrad_edu.autograd.op import Op, Options
from tinygrad_edu.support.arrays import Array


class VariadicOp(Op):
    """An op on any number of inputs, with one rule: `(g, inputs, position, **options)`."""

    def _gradient(
        self, position: int, g: Array, y: Array, inputs: Sequence[Array], options: Options
    ) -> Array:
        return self.rules[0](g, inputs, position, **options)
