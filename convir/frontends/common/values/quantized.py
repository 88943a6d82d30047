"""The meaning that `!quant.uniform` types give an op where its dialect adds none of its own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import F32, I32, element_of
from convir.frontends.common.node import Node
from convir.frontends.common.reading import Reading
from convir.frontends.common.values.arrays import narrow_range, storage
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.tensors import converted
from convir.frontends.common.values.windows import conv_of, convolve
from convir.readers.live.attributes import shape_of
from convir.readers.protocol import Quantization, Type


def refuse_quantized(op: Node) -> None:
    """On quantised types an op means more than it does on their storage."""
    if any(type_.quantization for type_ in (*op.operand_types, *op.result_types)):
        raise UnsupportedError("convir runs this op only on types that are not quantised")


def _parameters(context: Context, type_: Type, how: Quantization) -> tuple[SSAValue, SSAValue]:
    if how.axis is None and len(how.scales) != 1:
        raise UnsupportedError("a quantised type without an axis needs one scale")
    points = np.broadcast_to(how.zero_points or (0,), len(how.scales))
    shape = () if how.axis is None else (-1,)
    scales = context.constant(np.reshape(how.scales, shape), F32)
    return scales, context.constant(points.reshape(shape), storage(type_.element))


def dequantized(context: Context, value: SSAValue, type_: Type) -> SSAValue:
    """The real numbers, in f32, that a value of this type stands for. A plain one stays."""
    if type_.quantization is None:
        return value
    scales, points = _parameters(context, type_, type_.quantization)
    return build.dequantize(value, scales, points, type_.quantization.axis).result


def quantized(context: Context, value: SSAValue, type_: Type) -> SSAValue:
    """Real numbers as a value of this type, rounded half to even."""
    if type_.quantization is None:
        return converted(value, context.element(type_)) if type_.element else value
    scales, points = _parameters(context, type_, type_.quantization)
    stored = build.quantize(converted(value, F32), scales, points, type_.quantization.axis).result
    return saturated(stored, type_)


def saturated(stored: SSAValue, type_: Type) -> SSAValue:
    """Within the type's range, where that is less than the range of the element that holds it."""
    limits = (type_.quantization and type_.quantization.limits) or narrow_range(type_.element)
    return build.clamp(stored, *limits).result if limits else stored


def real_operand(context: Context, op: Node, index: int) -> SSAValue:
    return dequantized(context, context.value(op.operands[index]), op.operand_types[index])


def zero_points(type_: Type) -> tuple[int, ...]:
    """One, unless the channels differ in it."""
    points = type_.quantization.zero_points if type_.quantization else ()
    return points if len(set(points)) > 1 else points[:1] or (0,)


def per_tensor(type_: Type, role: str) -> tuple[float, int]:
    """The scale and the zero point."""
    if type_.quantization is None or len(type_.quantization.scales) != 1:
        raise UnsupportedError(f"its {role} needs one scale for the whole tensor")
    return type_.quantization.scales[0], zero_points(type_)[0]


def convolve_by_types(
    context: Context, op: Node, reading: Reading, values: Sequence[SSAValue] = ()
) -> SSAValue:
    """Dequantises, convolves and quantises; on plain types it only convolves.

    A result that holds the integer sum itself is computed exactly. `values` replace the operands.
    """
    conv, result = conv_of(reading), op.result_types[0]
    at = [
        reading.operands[role] for role in ("input", "filter", "bias") if role in reading.operands
    ]
    types = [op.operand_types[index] for index in at]
    values = values or [context.value(op.operands[index]) for index in at]
    if not any(type_.quantization for type_ in (*types, result)):
        element = context.element(result) if result.element else None
        return convolve(context, conv, *values[:3], element=element)
    if _holds_the_sum(reading, types, result):
        total = convolve(
            context,
            conv,
            *values[:3],
            input_zero_point=zero_points(types[0])[0],
            filter_zero_point=zero_points(types[1]),
            element=I32,
        )
        return saturated(total, result)
    reals = [dequantized(context, value, type_) for value, type_ in zip(values, types)]
    if any(not element_of(real).is_float for real in reals if shape_of(real)):
        raise UnsupportedError("it mixes quantised operands with plain integers")
    return quantized(context, convolve(context, conv, *reals[:3], element=F32), result)


def _holds_the_sum(reading: Reading, types: list[Type], result: Type) -> bool:
    """Whether the result, and a bias, are i32 with the product of the operands' scales."""
    input_, filter_ = types[0].quantization, types[1].quantization
    conv = conv_of(reading)
    if input_ is None or filter_ is None or len(input_.scales) != 1 or conv.filter_layout is None:
        return False
    if len(filter_.scales) > 1 and filter_.axis != conv.filter_layout.positions.get("O"):
        return False
    product = np.multiply(input_.scales[0], filter_.scales)
    return all(
        type_.element == "i32"
        and type_.quantization is not None
        and zero_points(type_) == (0,)
        and len(product) in (1, len(type_.quantization.scales))
        and np.allclose(type_.quantization.scales, product, rtol=1e-6, atol=0)
        for type_ in (result, *types[2:])
    )
