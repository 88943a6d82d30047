"""TOSA's changes of element type: `rescale` and `cast`."""

from __future__ import annotations

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import I8, I32, I64, UI8, Element, element_of
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import minus, nonzero, zero_extended
from convir.frontends.common.values.tensors import converted, truncated
from convir.frontends.tosa.values.parameters import parameter, plus, zero_point


def rescale(context: Context, op: Node) -> SSAValue:
    input_, input_point = _rescale_input(context, op)
    multiplier = parameter(context, op, 1, "multiplier", I32)
    shift = parameter(context, op, 2, "shift", I8)
    twice = _rounds_twice(op) and bool(op.attributes.get("scale32", True))
    stored = context.element(op.result_type())
    unsigned = stored.is_unsigned or bool(op.attributes.get("output_unsigned"))
    if unsigned and stored == I64:
        raise UnsupportedError("convir cannot compute with unsigned integers of 64 bits")
    point = _as_stored(zero_point(context, op, 4, "output_zp"), stored, unsigned)
    least, most = (0, stored.most - stored.least) if unsigned else (stored.least, stored.most)

    if isinstance(point, int) and least <= point <= most and (stored.bits == 8 or not unsigned):
        element = UI8 if unsigned else stored
        scaled = build.rescale(input_, multiplier, shift, element, input_point, point, twice)
        return truncated(scaled.result, stored)
    scaled = build.rescale(input_, multiplier, shift, I64, input_point, 0, twice)
    return truncated(build.clamp(plus(scaled.result, point), least, most).result, stored)


def apply_scale(context: Context, op: Node) -> SSAValue:
    """What a `rescale` leaves in the body of a `linalg.generic`. It does not saturate."""
    value, multiplier, shift = map(context.value, op.operands)
    scaled = build.rescale(value, multiplier, shift, I64, 0, 0, _rounds_twice(op), axis=None)
    return truncated(scaled.result, context.element(op.result_type()))


def _rounds_twice(op: Node) -> bool:
    """A single rounding is one of the results that INEXACT_ROUND allows."""
    if "double_round" in op.attributes:
        return bool(op.attributes["double_round"])
    modes = ("SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND")
    return op.word("rounding_mode", modes) == "DOUBLE_ROUND"


def _rescale_input(context: Context, op: Node) -> tuple[SSAValue, int]:
    """The input by its value, and what remains of its zero point for the rescale to take."""
    value = context.input(op)
    stored = element_of(value)
    unsigned = stored.is_unsigned or bool(op.attributes.get("input_unsigned"))
    point = _as_stored(zero_point(context, op, 3, "input_zp"), stored, unsigned)
    if unsigned:
        value = zero_extended(value, op.operand_types[0])
    element = element_of(value)
    if isinstance(point, int) and element.least <= point <= element.most:
        return value, point
    return minus(truncated(value, I64), point), 0


def _as_stored(point: int | SSAValue, stored: Element, unsigned: bool) -> int | SSAValue:
    """A zero point has the signless type of its tensor, so 128 on unsigned bytes reads -128."""
    if isinstance(point, int):
        return point % (1 << stored.bits) if unsigned else point
    return zero_extended(point) if unsigned else point


def cast(context: Context, op: Node) -> SSAValue:
    """Floats round to the nearest integer and saturate; integers wrap."""
    value, result = context.input(op), op.result_type()
    if result.element == "i1":
        return nonzero(value)
    if op.attributes.get("input_unsigned"):
        value = zero_extended(value, op.operand_types[0])
    convert = converted if element_of(value).is_float else truncated
    return convert(value, context.element(result))
