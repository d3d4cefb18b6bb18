"""Broadcasting ahead of time."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.numpy_api import RECORDED
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.compiler.memory_ops import laid_out
from tinygrad_edu.compiler.numpy_calls import NumPyCall
from tinygrad_edu.compiler.program import Program, Step, Value

SMALL = 8192  # values
UFUNCS: dict[Op, Any] = {
    op: f for f, op in RECORDED.items() if isinstance(f, np.ufunc) and isinstance(op, Op)
}


def ufunc_of(step: Step) -> Any:
    """NumPy's own function, if the step applies one to each element by itself."""
    function = step.op.function if isinstance(step.op, NumPyCall) else UFUNCS.get(step.op)
    return (
        function if isinstance(function, np.ufunc) and not function.signature and not step.options else None
    )


def spread_operands(program: Program) -> Program:
    """NumPy has a fast lane for arrays of one shape and dtype. Copying a bias into every row pays its toll.

    Beside a large array, such as a batch of images, the operand is spread over one example only. That is
    enough to turn many short loops, over the channels, into a few long ones.
    """
    steps = []
    for step in program.steps:
        spread = {}
        for x in step.reads() if ufunc_of(step) else []:
            shape, dtype = step.result.shape, x.dtype
            if math.prod(shape) <= SMALL:
                dtype = step.result.dtype if x.dtype == bool and step.result.dtype.kind == "f" else dtype
            else:
                shape = shape[1:] if len(x.shape) < len(shape) else x.shape
            if x.shape and (x.shape, x.dtype) != (shape, dtype):
                spread[x], options = Value(shape, dtype), {"shape": shape, "dtype": dtype}
                steps.append(Step(laid_out, (x,), options, spread[x], step.scope, step.is_backward))
        steps.append(step.reading(spread))
    return replace(program, steps=steps)
