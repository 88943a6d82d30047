"""The activations that are composed of several convir ops."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, pi, sqrt

from xdsl.ir import Operation

from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.ops.base import TensorOp


def times(value: Operand, number: float) -> Operand:
    return value if number == 1 else build.mul(value, build.scalar(number, value))


def plus(value: Operand, number: float) -> Operation:
    return build.add(value, build.scalar(number, value))


def reciprocal(value: Operand) -> Operation:
    return build.div(build.scalar(1, value), value)


def swish(value: Operand, alpha: float = 1) -> Operation:
    return build.mul(value, build.sigmoid(times(value, alpha)))


def elu(value: Operand, alpha: float, input_scale: float = 1) -> Operation:
    below = build.expm1(times(build.clamp(value, max=0), input_scale))
    return build.add(build.relu(value), times(below, alpha))


def softplus(value: Operand) -> Operation:
    # The exponent is never positive, so it cannot overflow.
    rest = build.log1p(build.exp(build.negate(build.absolute(value))))
    return build.add(build.relu(value), rest)


def mish(value: Operand) -> Operation:
    return build.mul(value, build.tanh(softplus(value)))


def selu(value: Operand, alpha: float, scale: float) -> Operand:
    return times(elu(value, alpha), scale)


def softsign(value: Operand) -> Operation:
    return build.div(value, plus(build.absolute(value), 1))


def sign(value: Operand) -> Operation:
    """A zero and a NaN stay."""
    zero, one = build.scalar(0, value), build.scalar(1, value)
    rest = build.select(build.compare("lt", value, zero), build.sub(zero, one), value)
    return build.select(build.compare("gt", value, zero), one, rest)


def log_softmax(value: Operand, axis: int) -> Operation:
    shifted = build.sub(value, build.reduce("max", value, [axis], keep_axes=True))
    return build.sub(shifted, _log_of_powers(shifted, [axis]))


def log_sum_exp(value: Operand, axes: Sequence[int]) -> TensorOp:
    """The axes stay, with a size of 1."""
    peak = build.reduce("max", value, axes, keep_axes=True)
    total = build.add(peak, _log_of_powers(build.sub(value, peak), axes))
    return build.select(
        build.compare("eq", build.absolute(peak), build.scalar(inf, peak)), peak, total
    )


def _log_of_powers(shifted: Operand, axes: Sequence[int]) -> Operation:
    """The logarithm of the sum of the powers, for values whose largest is 0.

    That one's power is 1, beside which a small rest would vanish. Capping each power at -x takes
    out only that 1 while the rest is below 1/2, and from there on the 1 can be subtracted. No step
    is a jump, which would spoil the tolerances of `compare`.
    """
    powers = build.exp(shifted)
    small = build.reduce("sum", build.minimum(powers, build.negate(shifted)), axes, keep_axes=True)
    rest = plus(build.reduce("sum", powers, axes, keep_axes=True), -1)
    large = build.minimum(rest, plus(times(rest, 2), -0.5))
    return build.log1p(build.maximum(small, large))


def gelu(value: Operand, approximation: str = "none") -> Operation:
    """1 + tanh and 1 + erf are written so that they do not cancel below 0."""
    if approximation == "tanh":
        cube = build.mul(value, build.mul(value, value))
        curve = build.sigmoid(times(build.add(value, times(cube, 0.044715)), sqrt(8 / pi)))
        return build.mul(value, curve)
    return build.mul(times(value, 0.5), build.erfc(times(value, -sqrt(0.5))))
