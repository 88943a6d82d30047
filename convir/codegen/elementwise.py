"""The arithmetic of each elementwise op, on one value or one vector of each operand."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import inf
from typing import Any, TypeAlias

from xdsl.dialects import arith, math
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def

from convir.codegen.emitter import Emitter
from convir.dialect.elements import I32, I64, UI8, Element, element_of
from convir.dialect.ops import elementwise as ops
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.fused import FusedOp
from convir.dialect.ops.scaling import BatchNormOp, DequantizeOp, QuantizeOp, RescaleOp

Values: TypeAlias = Sequence[SSAValue]
_Compute: TypeAlias = Callable[[Any, Emitter, Values, Element], SSAValue]
"""16-bit floats come widened and leave as f32. The element is what the first value then holds."""

_LONGEST_SHIFT = 62


@irdl_op_definition
class MathErfcOp(IRDLOperation):
    """MLIR has it, and xDSL does not. Both read it in generic syntax."""

    name = "math.erfc"

    operand = operand_def()
    result = result_def()


def emit_elementwise(op: ElementwiseOp, emit: Emitter, values: Values) -> SSAValue:
    """The op on values of its operands' own types, rounded to the result's."""
    elements, result = [element_of(operand) for operand in op.operands], element_of(op.result)
    if isinstance(op, ops.CastOp):  # By way of f32, f64 would be rounded twice on its way to f16.
        return emit.cast(values[0], elements[0], result)
    wide = [emit.cast(value, own, own.working) for value, own in zip(values, elements)]
    computed = _COMPUTE[type(op)](op, emit, wide, elements[0].working)
    return emit.cast(computed, result.working, result)


def emit_epilogue(
    op: FusedOp, emit: Emitter, anchor: SSAValue, load: Callable[[SSAValue], SSAValue]
) -> SSAValue:
    """The result from the anchor's value, which is rounded to the anchor's element type.

    `load` gives the matching value of one of the op's operands, and is asked once for each.
    """
    values: dict[SSAValue, SSAValue] = {op.anchor.result: anchor}
    for step in op.epilogue:
        for operand in step.operands:
            if operand not in values:
                values[operand] = load(op.outer(operand))
        values[step.result] = emit_elementwise(
            step, emit, [values[operand] for operand in step.operands]
        )
    return values[op.yielded]


def holds(
    emit: Emitter, predicate: str, left: SSAValue, right: SSAValue, element: Element
) -> SSAValue:
    """The `i1` of a comparison. With a NaN only `ne` holds."""
    if element.is_float:
        return emit.compare_floats("une" if predicate == "ne" else f"o{predicate}", left, right)
    sign = "" if predicate in ("eq", "ne") else "u" if element.is_unsigned else "s"
    return emit.compare_integers(sign + predicate, left, right)


def _as(kind: type[Operation]) -> _Compute:
    return lambda _, emit, values, element: emit.apply(kind, *values)


def _by(method: Callable[[Emitter, SSAValue, SSAValue, Element], SSAValue]) -> _Compute:
    return lambda _, emit, values, element: method(emit, values[0], values[1], element)


def _divide(_: ElementwiseOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    if element.is_float:
        return emit.apply(arith.DivfOp, *values)
    wide = I64 if element.most > I32.most else I32
    dividend, divisor = (emit.resize(value, element, wide) for value in values)
    # The processor traps on a divisor of 0, and on the least integer over -1.
    # For 0, 1 and -1 the product is the answer.
    one = emit.constant(1, wide)
    small = emit.compare_integers("ult", emit.add(divisor, one, wide), emit.constant(3, wide))
    quotient = emit.apply(arith.DivSIOp, dividend, emit.select(small, one, divisor))
    quotient = emit.select(small, emit.multiply(dividend, divisor, wide), quotient)
    return emit.resize(quotient, wide, element)


def _leaky_relu(_: ElementwiseOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    value, slope = values
    negative = holds(emit, "lt", value, emit.constant(0, element), element)
    return emit.select(negative, emit.multiply(value, slope, element), value)


def _select(_: ElementwiseOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    condition, chosen, other = values
    nonzero = emit.compare_integers("ne", condition, emit.constant(0, element))
    return emit.select(nonzero, chosen, other)


def _negate(_: ElementwiseOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    if element.is_float:
        return emit.apply(arith.NegfOp, values[0])
    return emit.subtract(emit.constant(0, element), values[0], element)


def _absolute(_: ElementwiseOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    (value,) = values
    if element.is_float:
        return emit.apply(math.AbsFOp, value)
    if element.is_unsigned:
        return value
    return emit.maximum(value, emit.subtract(emit.constant(0, element), value, element), element)


def _sigmoid(_: ElementwiseOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    # exp(-x) would overflow before the result vanishes. Past 40 even an f64 is 1.
    power = emit.apply(math.ExpOp, emit.clamp(values[0], -inf, 40, element))
    return emit.apply(arith.DivfOp, power, emit.add(emit.constant(1, element), power, element))


def _shift(
    kind: type[Operation], _: ElementwiseOp, emit: Emitter, values: Values, element: Element
) -> SSAValue:
    value, amount = values
    last = emit.constant(element.bits - 1, element)
    defined = emit.compare_integers("ule", amount, last)
    kind = arith.ShRUIOp if kind is arith.ShRSIOp and element.is_unsigned else kind
    shifted = emit.apply(kind, value, emit.select(defined, amount, last))
    if kind is arith.ShRSIOp:
        return shifted
    return emit.select(defined, shifted, emit.constant(0, element))


def _compare(op: ops.CompareOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    condition = holds(emit, op.predicate.data, values[0], values[1], element)
    return emit.select(condition, emit.constant(1, UI8), emit.constant(0, UI8))


def _batch_norm(op: BatchNormOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    value, scale, bias, mean, variance = (
        emit.cast(value, element_of(operand).working, element)
        for value, operand in zip(values, op.operands)
    )
    variance = emit.add(variance, emit.constant(op.epsilon.value.data, element), element)
    factor = emit.apply(arith.DivfOp, scale, emit.apply(math.SqrtOp, variance))
    centred = emit.subtract(value, mean, element)
    return emit.add(emit.multiply(centred, factor, element), bias, element)


def _quantize(op: QuantizeOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    value, scale, zero_point = values
    stored = element_of(op.zero_point)
    scale = emit.cast(scale, element_of(op.scale).working, element)
    steps = emit.apply(math.RoundEvenOp, emit.apply(arith.DivfOp, value, scale))
    level = emit.add(steps, emit.cast(zero_point, stored, element), element)
    return emit.cast(level, element, stored)


def _dequantize(op: DequantizeOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    wide, real = I32 if element.bits < 32 else I64, element_of(op.scale).working
    level, zero_point = (emit.resize(values[at], element, wide) for at in (0, 2))
    steps = emit.cast(emit.subtract(level, zero_point, wide), wide, real)
    return emit.multiply(steps, values[1], real)


def _rescale(op: RescaleOp, emit: Emitter, values: Values, element: Element) -> SSAValue:
    def constant(number: int) -> SSAValue:
        return emit.constant(number, I64)

    value, multiplier, shift = (
        emit.resize(value, element_of(operand), I64) for value, operand in zip(values, op.operands)
    )
    before, after = op.zero_points
    if before:
        value = emit.subtract(value, constant(before), I64)
    shift = emit.clamp(shift, 0, _LONGEST_SHIFT, I64)
    half = emit.apply(arith.ShRSIOp, emit.apply(arith.ShLIOp, constant(1), shift), constant(1))
    if op.rounds_twice:
        negative = emit.compare_integers("slt", value, constant(0))
        nudge = emit.select(negative, constant(-(1 << 30)), constant(1 << 30))
        applies = emit.compare_integers("sgt", shift, constant(31))
        half = emit.select(applies, emit.add(half, nudge, I64), half)
    product = emit.add(emit.multiply(value, multiplier, I64), half, I64)
    value = emit.apply(arith.ShRSIOp, product, shift)
    if after:
        value = emit.add(value, constant(after), I64)
    return emit.cast(value, I64, element_of(op.result))


_COMPUTE: Mapping[type[ElementwiseOp], _Compute] = {
    ops.AddOp: _by(Emitter.add),
    ops.SubOp: _by(Emitter.subtract),
    ops.MulOp: _by(Emitter.multiply),
    ops.DivOp: _divide,
    ops.MinOp: _by(Emitter.minimum),
    ops.MaxOp: _by(Emitter.maximum),
    ops.PowOp: _as(math.PowFOp),
    ops.LeakyReluOp: _leaky_relu,
    ops.AndOp: _as(arith.AndIOp),
    ops.OrOp: _as(arith.OrIOp),
    ops.XorOp: _as(arith.XOrIOp),
    ops.ShiftLeftOp: partial(_shift, arith.ShLIOp),
    ops.ShiftRightOp: partial(_shift, arith.ShRSIOp),
    ops.ShiftRightLogicalOp: partial(_shift, arith.ShRUIOp),
    ops.CompareOp: _compare,
    ops.SelectOp: _select,
    ops.ReluOp: lambda _, emit, values, element: emit.clamp(values[0], 0, inf, element),
    ops.ClampOp: lambda op, emit, values, element: emit.clamp(
        values[0], *op.bounds, element=element
    ),
    ops.WrapOp: lambda op, emit, values, element: emit.resize(values[0], element, op.element),
    ops.NegOp: _negate,
    ops.AbsOp: _absolute,
    ops.SigmoidOp: _sigmoid,
    ops.ExpOp: _as(math.ExpOp),
    ops.Expm1Op: _as(math.ExpM1Op),
    ops.LogOp: _as(math.LogOp),
    ops.Log1pOp: _as(math.Log1pOp),
    ops.SinOp: _as(math.SinOp),
    ops.CosOp: _as(math.CosOp),
    ops.TanhOp: _as(math.TanhOp),
    ops.ErfOp: _as(math.ErfOp),
    ops.ErfcOp: _as(MathErfcOp),
    ops.SqrtOp: _as(math.SqrtOp),
    ops.FloorOp: _as(math.FloorOp),
    ops.CeilOp: _as(math.CeilOp),
    ops.RoundEvenOp: _as(math.RoundEvenOp),
    BatchNormOp: _batch_norm,
    QuantizeOp: _quantize,
    DequantizeOp: _dequantize,
    RescaleOp: _rescale,
}
