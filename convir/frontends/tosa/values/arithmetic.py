"""TOSA's elementwise ops."""

from __future__ import annotations

from math import isfinite

from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import I64, element_of
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import minus, mirrored, refuse_narrow_results
from convir.frontends.common.values.tensors import converted, truncated
from convir.frontends.tosa.values.parameters import ignores_nan, instead_of_nan, plus, zero_point


def mul(context: Context, op: Node) -> Operand:
    """Narrow integers widen first. A shift rounds, with halves up."""
    element = context.element(op.result_type())
    factors = [context.value(operand) for operand in op.operands[:2]]
    shift = 0 if element.is_float else op.integer(2, "shift", default=0)
    if not shift:
        return build.mul(*(truncated(factor, element) for factor in factors))
    product = build.mul(*(truncated(factor, I64) for factor in factors))
    return truncated(_rounded_shift(product, build.scalar(shift, product)).results[0], element)


def _rounded_shift(value: Operand, amount: Operand) -> Operation:
    """Adds the last bit that was shifted out."""
    one = build.scalar(1, value)
    last = build.bit_and(build.shift_right(value, build.sub(amount, one)), one)
    carry = build.mul(last, build.minimum(amount, one))
    return build.add(build.shift_right(value, amount), carry)


def arithmetic_right_shift(context: Context, op: Node) -> Operation:
    shift = _rounded_shift if op.attributes.get("round") else build.shift_right
    return shift(*map(context.value, op.operands))


def negate(context: Context, op: Node) -> Operand:
    input_ = context.input(op)
    element = element_of(input_)
    if element.is_float:
        return build.negate(input_)
    before = zero_point(context, op, 1, "input1_zp") or zero_point(context, op, 1, "input_zp")
    after = zero_point(context, op, 2, "output_zp")
    negated = build.negate(minus(truncated(input_, I64), before)).result
    return converted(plus(negated, after), element)


def clamp(context: Context, op: Node) -> Operand:
    input_ = context.input(op)
    low, high = (_bound(op, side, input_) for side in ("min", "max"))
    if ignores_nan(op, input_):
        input_ = instead_of_nan(input_, low)
    return build.clamp(input_, low, high)


def _bound(op: Node, side: str, input_: SSAValue) -> float:
    """Before 1.0 the op has both an integer and a float bound, and the element type picks one."""
    element, current = element_of(input_), f"{side}_val"
    name = current if current in op.attributes else f"{side}_{'fp' if element.is_float else 'int'}"
    bound = op.attributes.get(name)
    if not isinstance(bound, int | float):
        raise UnsupportedError(f"it needs a number in '{current}'")
    if element.is_float:
        return float(bound)
    if not isfinite(bound):
        raise UnsupportedError(f"it needs an integer in '{name}'")
    if element.is_unsigned and name == current:
        return int(bound) % (1 << element.bits)
    return min(max(int(bound), element.least), element.most)


def extreme(context: Context, op: Node) -> Operation:
    left, right = map(context.value, op.operands)
    if ignores_nan(op, left):
        left, right = instead_of_nan(left, right), instead_of_nan(right, left)
    return (build.maximum if op.name == "tosa.maximum" else build.minimum)(left, right)


def bitwise_not(context: Context, op: Node) -> SSAValue:
    refuse_narrow_results(op)
    return mirrored(context.input(op))
