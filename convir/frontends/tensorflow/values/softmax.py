"""The quantised softmax of the reference kernels, and its logarithm."""

from __future__ import annotations

from math import frexp

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import I32, element_of
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.tensors import converted
from convir.frontends.tensorflow.values.fixed_point import scale_of
from convir.frontends.tensorflow.values.integers import (
    LARGEST,
    Built,
    exp_of_negative,
    halved,
    logarithm,
    reciprocal,
    times,
)


def softmax(context: Context, op: Node) -> SSAValue:
    """The result fills its type's range, whatever scale that declares."""
    element = context.element(op.result_type())
    _, powers, total = _powers(context, op, op.number("beta", default=1))
    inverse, place = reciprocal(total)
    shares = halved(times(inverse, powers), place + 12 - element.bits)
    return converted((shares + element.least).value, element)


def log_softmax(context: Context, op: Node) -> SSAValue:
    """The result has steps of 1/16 down from its type's largest value."""
    element = context.element(op.result_type())
    exponents, _, total = _powers(context, op, 1)
    return converted((halved(exponents - logarithm(total), 22) + element.most).value, element)


def _powers(context: Context, op: Node, beta: float) -> tuple[Built, Built, Built]:
    """Each cell's exponent, with 5 whole bits; its power, with none; and their sum, with 12."""
    value = context.input(op)
    factor = min(float(np.float32(beta)) * float(scale_of(op.operand_type())) * (1 << 26), LARGEST)
    if element_of(value).bits != 8 or not factor > 1:
        raise UnsupportedError("of quantised values, it needs 8 bits and a positive 'beta'")
    fraction, shift = frexp(factor)
    distances = np.arange(256)
    is_near = distances << shift <= 31 << 26
    exponents = times(-distances * is_near << shift, int(fraction * (1 << 31) + 0.5))
    wide = converted(value, I32)
    below = build.sub(build.reduce("max", wide, [-1], keep_axes=True), wide)
    tables = np.where(is_near, exponents, -LARGEST), exp_of_negative(exponents) * is_near
    own, powers = (Built(build.gather(context.constant(t, I32), below, 0)) for t in tables)
    return own, powers, Built(build.reduce("sum", halved(powers, 12).value, [-1], keep_axes=True))
