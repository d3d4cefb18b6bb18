"""Functions that ONNX lacks, or that its runtimes only approximate, written so that small values stay exact.

ONNX Runtime's own Sigmoid gives 0 at -30, for example, and the logarithm of that is not -30.
"""

import math
from collections.abc import Sequence

from tinygrad_edu.autograd.ops.bell_curve import fitted_polynomial
from tinygrad_edu.deploy.onnx_builder import Step


def sigmoid(step: Step, x: str) -> str:
    return step("Div", step("Exp", step("Min", x, 0)), step("Add", 1, _decay(step, x)))


def softplus(step: Step, x: str) -> str:
    return step("Add", step("Max", x, 0), log1p(step, _decay(step, x)))


def logaddexp(step: Step, a: str, b: str) -> str:
    gap = step("Where", step("Equal", a, b), 0, step("Sub", a, b))  # infinity minus itself would be NaN
    return step("Add", step("Max", a, b), log1p(step, _decay(step, gap)))


def normal_cdf(step: Step, x: str) -> str:
    """As in `ops/bell_curve.py`. With ONNX's Erf, a small area would be lost in 1 + erf."""
    t = step("Div", 4, step("Add", 4, step("Abs", x)))
    centred, smooth = step("Sub", step("Add", t, t), 1), step.builder.floats(0)
    for coefficient in fitted_polynomial(degree=9):
        smooth = step("Add", step("Mul", smooth, centred), coefficient / math.sqrt(2 * math.pi))
    beyond = step("Mul", step("Exp", step("Mul", step("Mul", x, x), -0.5)), step("Mul", t, smooth))
    return step("Where", step("Less", x, 0), beyond, step("Sub", 1, beyond))


def remainder(step: Step, a: str, b: str) -> str:
    """ONNX's has the sign of `a`, and NumPy's that of `b`."""
    left = step("Mod", a, b, fmod=1)
    return step("Where", step("Less", step("Mul", step("Sign", left), b), 0), step("Add", left, b), left)


def _decay(step: Step, x: str) -> str:
    return step("Exp", step("Neg", step("Abs", x)))


# Near 0, adding 1 would round x away. There, the first terms of the Taylor series take over.


def log1p(step: Step, x: str) -> str:
    return _near_zero(step, x, [1, -1 / 2, 1 / 3, -1 / 4, 1 / 5], step("Log", step("Add", x, 1)))


def expm1(step: Step, x: str) -> str:
    return _near_zero(step, x, [1, 1 / 2, 1 / 6, 1 / 24, 1 / 120], step("Sub", step("Exp", x), 1))


def _near_zero(step: Step, x: str, coefficients: Sequence[float], elsewhere: str) -> str:
    series = step("Mul", x, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        series = step("Mul", x, step("Add", series, coefficient))
    return step("Where", step("Less", step("Abs", x), 0.05), series, elsewhere)
