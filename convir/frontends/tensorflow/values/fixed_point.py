"""The integer arithmetic of TensorFlow Lite's reference kernels."""

from __future__ import annotations

from collections.abc import Sequence
from math import frexp, isfinite

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import I8, I16, I32, I64, Element, element_of
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.functions import activated
from convir.frontends.common.values.quantized import per_tensor, saturated, zero_points
from convir.frontends.common.values.tensors import converted
from convir.readers.protocol import Type

_RANGES = {
    **{"NONE": (None, None), "RELU": (0, None), "RELU6": (0, 6)},
    **{"RELU_N1_TO_1": (-1, 1), "RELU_0_TO_1": (0, 1)},
}


def stored_scales(type_: Type) -> list[float]:
    """A model file holds its scales as f32."""
    scales = type_.quantization.scales if type_.quantization else ()
    stored = [float(np.float32(scale)) for scale in scales]
    if not stored or not all(isfinite(scale) and scale > 0 for scale in stored):
        raise UnsupportedError("it needs positive scales on all its quantised operands")
    return stored


def scale_of(type_: Type) -> np.float32:
    per_tensor(type_, "operand or result")
    return np.float32(stored_scales(type_)[0])


def refuse_other_scales(op: Node) -> None:
    """For an op that joins the stored integers, and for which their axis may move."""
    parameters = {
        type_.quantization and (*stored_scales(type_), *zero_points(type_))
        for type_ in (*op.operand_types, op.result_type())
    }
    if len(parameters) > 1:
        raise UnsupportedError("its operands and its result have different scales")


def rounded_away(reals: Operand) -> SSAValue:
    """To whole numbers, with halves away from zero."""
    whole = build.truncate(reals)
    carry = build.truncate(build.mul(build.sub(reals, whole), build.scalar(2, reals)))
    return build.add(whole, carry).result


def requantized(
    context: Context, op: Node, sums: Operand, factors: Sequence[float], activation: str = ""
) -> SSAValue:
    """The op's result, from integers that these factors bring to its scale."""
    element, zero_point = (
        context.element(op.result_type()),
        per_tensor(op.result_type(), "result")[1],
    )
    stored = rescaled(context, SSAValue.get(sums), factors, element, zero_point)
    return finished(op, stored, activation)


def finished(op: Node, value: Operand, activation: str = "") -> SSAValue:
    """With this activation, or else the op's fused one."""
    name = activation or str(op.attributes.get("fused_activation_function", "NONE"))
    value = SSAValue.get(value)
    if op.result_type().quantization:
        return saturated(_clamped(value, op.result_type(), name), op.result_type())
    if name == "SIGN_BIT":
        # Its reciprocal tells the sign of a zero.
        zero, element = build.scalar(0, like=value), element_of(value)
        signed = build.minimum(value, build.div(build.scalar(1, like=value), value))
        return converted(build.compare("lt", signed, zero).result, element)
    return activated(value, name)


def rescaled(
    context: Context,
    sums: SSAValue,
    factors: Sequence[float],
    element: Element,
    zero_point: int = 0,
) -> SSAValue:
    """Multiplies the last axis by these factors. A 64-bit sum gets a 16-bit multiplier and is
    rounded once; a 32-bit one is rounded twice."""
    wide = element_of(sums) == I64
    multipliers, shifts = zip(*(multiplier_and_shift(factor, wide) for factor in factors))
    return build.rescale(
        sums,
        context.constant(multipliers, I16 if wide else I32),
        context.constant(shifts, I8),
        element.type,
        output_zero_point=zero_point,
        double_round=not wide,
    ).result


def multiplier_and_shift(factor: float, short: bool = False) -> tuple[int, int]:
    """The factor is the multiplier, of 32 bits or of 16, over 2**shift."""
    fraction, exponent = frexp(factor)
    multiplier = int(fraction * (1 << 31) + 0.5)
    if multiplier == 1 << 31:
        multiplier, exponent = multiplier // 2, exponent + 1
    if exponent < -31:
        multiplier, exponent = 0, 0
    bits = 31
    if short:
        multiplier, bits = min((multiplier + (1 << 15)) >> 16, (1 << 15) - 1), 15
    if bits - exponent < 2:
        raise UnsupportedError(f"its scales give a factor of {factor:g}, too large for fixed point")
    return multiplier, bits - exponent


def _clamped(value: SSAValue, type_: Type, activation: str) -> SSAValue:
    """A fused activation on stored integers."""
    if activation not in _RANGES:
        raise UnsupportedError(f"TensorFlow Lite has no quantised form of a fused {activation}")
    element, scale = element_of(value), np.float32(stored_scales(type_)[0])
    zero_point = per_tensor(type_, "result")[1]

    def stored(real: int | None) -> int | None:
        if real is None:
            return None
        steps = min(float(np.float32(abs(real)) / scale), 1 << 32)
        number = zero_point + int(steps + 0.5) * (1 if real > 0 else -1)
        return min(max(number, element.least), element.most)

    least, most = map(stored, _RANGES[activation])
    if least in (None, element.least) and most in (None, element.most):
        return value
    return build.clamp(value, least, most).result
