"""The functions of floats that convir has no op for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import inf, pi, sqrt

from xdsl.ir import SSAValue

from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import F64, element_of
from convir.frontends.common.values.activations import plus, reciprocal, sign, times
from convir.frontends.common.values.elementwise import compared
from convir.frontends.common.values.tensors import converted


def is_negative(value: Operand) -> Operand:
    """Also a negative zero."""
    return compared("lt", build.minimum(value, reciprocal(value)), 0)


def _signed_as(size: Operand, other: Operand) -> Operand:
    return build.select(is_negative(other), build.negate(size), size)


def _cube_root(value: SSAValue) -> Operand:
    size = converted(build.absolute(value).result, F64)
    root = build.power(size, build.scalar(1 / 3, size)).result
    return _signed_as(converted(root, element_of(value)), value)


def _tangent(value: SSAValue) -> Operand:
    return build.div(build.sin(value), build.cos(value))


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
    angle = build.select(is_negative(run), plus(build.negate(angle), pi), angle)
    return converted(SSAValue.get(_signed_as(angle, rise)), element_of(y))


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


FORMULAS: Mapping[str, Callable[..., Operand]] = {
    "atan": _angle,
    "atan2": _angle,
    "cbrt": _cube_root,
    "cosh": _hyperbolic_cosine,
    "erf_inv": _inverse_erf,
    "sinh": _hyperbolic_sine,
    "tan": _tangent,
}
