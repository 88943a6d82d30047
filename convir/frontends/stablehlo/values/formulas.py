"""The elementwise ops that become several convir ops."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from math import inf

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import ELEMENTS, F32, F64, I32, element_of
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node
from convir.frontends.common.values.activations import times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import (
    compared,
    mirrored,
    refuse_narrow_results,
    refuse_truth_values,
)
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.quantized import refuse_quantized
from convir.frontends.common.values.tensors import converted, truncated
from convir.frontends.common.values.transcendental import is_negative


def _shift_right(value: SSAValue, amount: SSAValue) -> Operand:
    """It repeats the top bit, also of an unsigned element."""
    element = element_of(value)
    signed = ELEMENTS[element.name.removeprefix("u")]
    shifted = build.shift_right(truncated(value, signed), truncated(amount, signed))
    return truncated(shifted.result, element)


_FORMULAS: Mapping[str, Callable[..., Operand]] = {
    **FUNCTIONS,
    "is_finite": FUNCTIONS["isfinite"],
    "is_inf": FUNCTIONS["isinf"],
    "is_neg_inf": partial(compared, "eq", number=-inf),
    "is_pos_inf": partial(compared, "eq", number=inf),
    "not": mirrored,
    "shift_right_arithmetic": _shift_right,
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
    if name.startswith("is_") and not is_float(op.operand_type().element):
        raise UnsupportedError("it needs floats")
    return _FORMULAS[name](*values)


def in_total_order(predicate: str, left: SSAValue, right: SSAValue) -> Operand:
    """A negative zero is less than a positive one, and every NaN is larger than infinity."""

    def tie_breaker(value: SSAValue) -> Operand:
        below = converted(SSAValue.get(is_negative(value)), I32)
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
