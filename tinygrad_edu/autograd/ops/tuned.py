"""An op that hands large arrays to a quicker kernel. Its plain function and rules remain the truth."""

from collections.abc import Sequence

import numpy as np

from tinygrad_edu.autograd.op import Function, Op, Options, tracing
from tinygrad_edu.support.arrays import Array

LARGE = 10_000  # elements, above which kernels are used; a worked example never has as many


class TunedOp(Op):
    """Small arrays, arrays on a GPU and higher derivatives always take the plain way."""

    kernels: dict[int | None, Function]  # by the input whose rule they stand in for; None for the function

    def tune(self, forward: Function | None = None, **rules: Function) -> None:
        self.kernels = {self.input_names.index(name): kernel for name, kernel in rules.items()}
        self.kernels |= {None: forward} if forward else {}

    def _run(self, inputs: Sequence[Array], options: Options) -> Array:
        if None in self.kernels and _suits_a_kernel(*inputs):
            return self.kernels[None](*inputs, **options)
        return super()._run(inputs, options)

    def _gradient(
        self, position: int, g: Array, y: Array, inputs: Sequence[Array], options: Options
    ) -> Array:
        if position in self.kernels and _suits_a_kernel(*inputs, g, y):
            return self.kernels[position](g, y, *inputs, **options)
        return super()._gradient(position, g, y, inputs, options)


def _suits_a_kernel(x: Array, *others: Array) -> bool:
    is_plain = all(type(each) in (np.ndarray, int) for each in (x, *others))
    return is_plain and x.size > LARGE and not tracing.get()
