"""The activations that are composed of several convir ops."""

from __future__ import annotations

from math import pi, sqrt

from xdsl.ir import Operation

from convir.dialect import build
from convir.dialect import network as net
from convir.dialect.build import Operand


def times(value: Operand, number: float) -> Operand:
    return value if number == 1 else build.mul(value, net.scalar(number, value))


def plus(value: Operand, number: float) -> Operation:
    return build.add(value, net.scalar(number, value))


def reciprocal(value: Operand) -> Operation:
    return net.div(net.scalar(1, value), value)


def swish(value: Operand, alpha: float = 1) -> Operation:
    return build.mul(value, net.sigmoid(times(value, alpha)))


def elu(value: Operand, alpha: float, input_scale: float = 1) -> Operation:
    below = plus(net.exp(times(build.clamp(value, max=0), input_scale)), -1)
    return build.add(build.relu(value), times(below, alpha))


def softplus(value: Operand) -> Operation:
    # The exponent is never positive, so it cannot overflow.
    rest = net.log(plus(net.exp(net.negate(net.absolute(value))), 1))
    return build.add(build.relu(value), rest)


def gelu(value: Operand, approximation: str = "none") -> Operation:
    if approximation == "tanh":
        cube = build.mul(value, build.mul(value, value))
        curve = net.tanh(times(build.add(value, times(cube, 0.044715)), sqrt(2 / pi)))
    else:
        curve = net.erf(times(value, sqrt(0.5)))
    return build.mul(times(value, 0.5), plus(curve, 1))
