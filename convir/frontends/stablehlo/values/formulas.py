"""The elementwise ops that become several convir ops."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from math import inf, pi, sqrt

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import ELEMENTS, F32, F64, I32, element_of
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node
from convir.frontends.common.values.activations import plus, reciprocal, sign, times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import (
    compared,
    divided,
    refuse_narrow_results,
    refuse_truth_values,
)
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.quantized import refuse_quantized
from convir.frontends.common.values.tensors import converted, rounded_once, truncated


def _is_negative(value: Operand) -> Operand:
    """Also a negative zero."""
    return compared("lt", build.minimum(value, reciprocal(value)), 0)


def _signed_as(size: Operand, other: Operand) -> Operand:
    return build.select(_is_negative(other), build.negate(size), size)


def _cube_root(value: SSAValue) -> Operand:
    size = converted(build.absolute(value).result, F64)
    root = build.power(size, build.scalar(1 / 3, size)).result
    return _signed_as(converted(root, element_of(value)), value)


def _tangent(value: SSAValue) -> Operand:
    return build.div(FUNCTIONS["sin"](value), FUNCTIONS["cos"](value))


def _hyperbolic_cosine(value: SSAValue) -> Operand:
    """The root of the power is finite wherever the result is."""
    root = build.exp(times(build.absolute(value), 0.5))
    return build.add(
        build.mul(root, times(root, 0.5)), times(reciprocal(build.mul(root, root)), 0.5)
    )


def _hyperbolic_sine(value: SSAValue) -> Operand:
    return build.mul(build.tanh(value), _hyperbolic_cosine(value))


def _angle(y: SSAValue, x: SSAValue | None = None) -> Operand:
    """That of the first octant, halved twice, is small enough for a short series."""
    rise, run = (
        converted(y, F64),
        build.scalar(1, converted(y, F64)) if x is None else converted(x, F64),
    )
    up, across = build.absolute(rise), build.absolute(run)
    slope = build.div(build.minimum(up, across), build.maximum(up, across))
    tie = sign(up)  # Of two zeros or two infinities.
    slope = build.select(build.compare("eq", up, across), tie, slope)
    for _ in range(2):
        slope = build.div(slope, plus(build.sqrt(plus(build.mul(slope, slope), 1)), 1))
    square, series = build.mul(slope, slope), build.scalar(0, slope)
    for n in reversed(range(11)):
        series = plus(build.mul(series, square), 4 * (-1) ** n / (2 * n + 1))
    angle = build.mul(series, slope)
    angle = build.select(build.compare("gt", up, across), plus(build.negate(angle), pi / 2), angle)
    angle = build.select(_is_negative(run), plus(build.negate(angle), pi), angle)
    return converted(SSAValue.get(_signed_as(angle, rise)), element_of(y))


def _by_size(predicate: str, value: Operand) -> Operand:
    return compared(predicate, build.absolute(value), inf)


def _remainder(dividend: SSAValue, divisor: SSAValue) -> Operand:
    return divided(dividend, divisor, floors=False)[1]


def _flipped(value: SSAValue) -> Operand:
    element = element_of(value)
    return build.bit_xor(value, build.scalar(element.least + element.most, value))


def _inverse_erf(value: SSAValue) -> Operand:
    """Newton's steps from Winitzki's estimate, which is off by less than 1%."""
    size = converted(build.absolute(value).result, F64)
    drop = build.log1p(build.negate(build.mul(size, size)))
    half = plus(times(drop, 0.5), 2 / (pi * 0.147))
    lost = times(drop, -1 / 0.147)
    root = build.sqrt(
        build.div(lost, build.add(build.sqrt(build.add(build.mul(half, half), lost)), half))
    )
    for _ in range(4):
        in_tail = build.sub(plus(build.negate(size), 1), build.erfc(root))
        error = build.select(compared("lt", size, 0.5), build.sub(build.erf(root), size), in_tail)
        root = build.sub(
            root, times(build.mul(error, build.exp(build.mul(root, root))), sqrt(pi) / 2)
        )
    root = build.select(compared("eq", size, 1), build.scalar(inf, size), root)
    return _signed_as(converted(root.result, element_of(value)), value)


def _shift_right(value: SSAValue, amount: SSAValue) -> Operand:
    """It repeats the top bit, also of an unsigned element."""
    element = element_of(value)
    signed = ELEMENTS[element.name.removeprefix("u")]
    shifted = build.shift_right(truncated(value, signed), truncated(amount, signed))
    return truncated(shifted.result, element)


_ON_FLOATS: Mapping[str, Callable[..., Operand]] = {
    **dict.fromkeys(("atan", "atan2"), _angle),
    "erf_inv": _inverse_erf,
    **{"cbrt": _cube_root, "cosh": _hyperbolic_cosine, "sinh": _hyperbolic_sine, "tan": _tangent},
}
_FORMULAS: Mapping[str, Callable[..., Operand]] = {
    **{name: partial(rounded_once, formula) for name, formula in _ON_FLOATS.items()},
    "is_finite": partial(_by_size, "lt"),
    "is_inf": partial(_by_size, "eq"),
    "is_neg_inf": partial(compared, "eq", number=-inf),
    "is_pos_inf": partial(compared, "eq", number=inf),
    "not": _flipped,
    "remainder": _remainder,
    "shift_right_arithmetic": _shift_right,
    "sign": sign,
}


def formula(context: Context, op: Node) -> Operand:
    refuse_quantized(op)
    refuse_narrow_results(op)
    name, values = (
        op.name.partition(".")[2].removeprefix("broadcast_"),
        map(context.value, op.operands),
    )
    if name == "not" and op.operand_type().element == "i1":
        return FUNCTIONS["logical_not"](*values)
    if (name in _ON_FLOATS or name.startswith("is_")) and not is_float(op.operand_type().element):
        raise UnsupportedError("it needs floats")
    return _FORMULAS[name](*values)


def in_total_order(predicate: str, left: SSAValue, right: SSAValue) -> Operand:
    """A negative zero is less than a positive one, and every NaN is larger than infinity."""

    def tie_breaker(value: SSAValue) -> Operand:
        below = converted(SSAValue.get(_is_negative(value)), I32)
        return build.sub(times(converted(build.compare("ne", value, value).result, I32), 2), below)

    is_decided = build.bit_or(build.compare("lt", left, right), build.compare("gt", left, right))
    by_ties = build.compare(predicate, tie_breaker(left), tie_breaker(right))
    return build.select(is_decided, build.compare(predicate, left, right), by_ties)


def bitcast(context: Context, op: Node) -> SSAValue:
    """An f32 is its significand times the power that its sign and exponent pick from a table."""
    refuse_quantized(op)
    refuse_truth_values(op)
    value, element = context.input(op), context.element(op.result_type())
    own = element_of(value)
    if own == element or (own.bits == element.bits and not (own.is_float or element.is_float)):
        return truncated(value, element)
    if own.is_float or own.bits != 32 or element != F32:
        raise UnsupportedError("convir casts only an integer's bits, to one as wide or to f32")
    bits, fields = truncated(value, I32), np.arange(512)
    head = build.shift_right_logical(bits, build.scalar(23, bits))
    fraction = converted(build.bit_and(bits, build.scalar((1 << 23) - 1, bits)).result, F64)
    steps = np.ldexp(np.where(fields < 256, 1.0, -1.0), np.maximum(fields % 256, 1) - 150)
    bases = (fields << 23).astype(np.uint32).view(np.float32)
    base, step = (build.gather(context.constant(own, F64), head, 0) for own in (bases, steps))
    number = build.add(base, build.mul(fraction, step))
    is_nan = build.bit_and(compared("eq", build.absolute(base), inf), compared("ne", fraction, 0))
    return converted(build.select(is_nan, build.scalar(np.nan, number), number).result, F32)
