"""Steps that the elementwise ops and the pads of several dialects share."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import constant_array
from convir.dialect.elements import F64, I64, UI8, element_of
from convir.frontends.common.values.activations import plus, reciprocal
from convir.frontends.common.values.arrays import narrow_range
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.tensors import converted, reshaped, truncated
from convir.readers.protocol import Op, Type


def reciprocal_root(value: Operand) -> Operation:
    return reciprocal(build.sqrt(value))


def nonzero(value: SSAValue) -> SSAValue:
    """The value as a truth value, which convir holds as a ui8 of 0 or 1."""
    return build.compare("ne", value, build.scalar(0, value)).result


def compared(predicate: str, value: Operand, number: float) -> Operand:
    return build.compare(predicate, value, build.scalar(number, value))


def kept(condition: Operand, value: Operand) -> Operand:
    """And 0 elsewhere."""
    return build.select(condition, value, build.scalar(0, value))


def mirrored(value: SSAValue) -> SSAValue:
    """In the opposite order. The least integer has no negative, but it has a complement."""
    element = element_of(value)
    if element.is_float:
        return build.negate(value).result
    return build.bit_xor(value, build.scalar(element.least + element.most, value)).result


def whole_part(value: Operand) -> Operand:
    return build.truncate(value) if element_of(SSAValue.get(value)).is_float else value


def divided(dividend: SSAValue, divisor: SSAValue, floors: bool) -> tuple[SSAValue, SSAValue]:
    """The whole quotient and the rest. In f64 these are exact for quotients of up to 29 bits."""
    element = element_of(dividend)
    if element == F64:
        raise UnsupportedError("convir has no exact remainder of f64")
    if element.is_float:
        dividend, divisor = converted(dividend, F64), converted(divisor, F64)
    quotient = whole_part(build.div(dividend, divisor))
    taken = kept(compared("ne", quotient, 0), build.mul(quotient, divisor))
    rest = build.sub(dividend, taken)
    if floors and not element.is_unsigned:
        differs = build.bit_xor(compared("lt", rest, 0), compared("lt", divisor, 0))
        is_over = build.bit_and(differs, compared("gt", build.absolute(rest), 0))
        quotient = build.select(is_over, plus(quotient, -1), quotient)
        rest = build.select(is_over, build.add(rest, divisor), rest)
    return converted(SSAValue.get(quotient), element), converted(rest.result, element)


def zero_extended(value: SSAValue, type_: Type | None = None) -> SSAValue:
    """The number that an integer's bits are when read as unsigned. Floats and i64 stay."""
    element = element_of(value)
    if element.is_float or element == I64:
        return value
    if limits := narrow_range(type_ and type_.element):
        return build.bit_and(value, build.scalar(limits[1] - limits[0], value)).result
    if element.bits == 8:
        return truncated(value, UI8)
    wide = truncated(value, I64)
    return build.bit_and(wide, build.scalar((1 << element.bits) - 1, wide)).result


def in_signed_order(value: SSAValue, is_unsigned: bool) -> SSAValue:
    """Flipping the sign bit turns the unsigned order into the signed one, and back."""
    element = element_of(value)
    if not is_unsigned or element.is_float:
        return value
    return build.bit_xor(value, build.scalar(element.least, value)).result


def is_filled_with(value: SSAValue, number: float) -> bool:
    array = constant_array(value)
    return array is not None and bool(np.all(array == number))


def padded(
    context: Context,
    value: SSAValue,
    filler: SSAValue,
    low: Sequence[int],
    high: Sequence[int],
    interior: Sequence[int] | None = None,
) -> SSAValue:
    """Pads with the one value of `filler`, which need not be constant."""
    if prod(context.shape(filler)) != 1:
        raise UnsupportedError("it needs one value to pad with")
    if not any((*low, *high, *(interior or ()))):
        return value
    if (array := constant_array(filler)) is not None:
        number = float(array.item()) if element_of(filler).is_float else int(array.item())
        return build.pad(value, low, high, value=number, interior=interior).result
    return inserted(context, value, reshaped(filler, ()), low, high, interior)


def inserted(
    context: Context,
    value: SSAValue,
    background: SSAValue,
    low: Sequence[int],
    high: Sequence[int],
    interior: Sequence[int] | None,
) -> SSAValue:
    """Pads the value, and lets the background show wherever the padding is."""
    ones = context.constant(np.broadcast_to(np.uint8(1), context.shape(value)), UI8)
    real, inner = (build.pad(part, low, high, interior=interior) for part in (ones, value))
    return build.select(real, inner, background).result


def minus(value: SSAValue, offset: SSAValue | int) -> SSAValue:
    """Takes one number off, such as a zero point. It is converted to the value's element."""
    if isinstance(offset, int):
        if offset == 0:
            return value
        offset = build.constant(np.array(offset, np.int64)).result
    return build.sub(value, truncated(reshaped(offset, ()), element_of(value))).result


def refuse_truth_values(op: Op) -> None:
    """The arithmetic of `i1` is not that of the ui8 that holds them."""
    if any(type_.element == "i1" for type_ in (*op.operand_types, *op.result_types)):
        raise UnsupportedError("convir cannot do arithmetic on elements of i1")
    refuse_narrow_results(op)


def refuse_narrow_results(op: Op) -> None:
    """Fewer than 8 bits would not wrap in the byte that holds them."""
    for type_ in op.result_types:
        if narrow_range(type_.element) and not type_.quantization:
            raise UnsupportedError(f"convir cannot do arithmetic on elements of {type_.element}")
