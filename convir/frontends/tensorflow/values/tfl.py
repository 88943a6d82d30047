"""TensorFlow Lite's convolutions and pools, and its layers that change or join scales.

Quantised ops give the bits of the reference kernels.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import starmap
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import F32, F64, I32, I64, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.activations import plus
from convir.frontends.common.values.arrays import storage
from convir.frontends.common.values.context import Context, Result
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.quantized import (
    per_tensor,
    real_operand,
    refuse_quantized,
    saturated,
    zero_points,
)
from convir.frontends.common.values.tensors import converted, reshaped, rounded_once
from convir.frontends.common.values.windows import (
    checked_conv,
    checked_reading,
    conv_of,
    convolve,
    pool,
)
from convir.frontends.tensorflow.values.arithmetic import centred, ratio
from convir.frontends.tensorflow.values.fixed_point import (
    finished,
    refuse_other_scales,
    requantized,
    rounded_away,
    scale_of,
    stored_scales,
)
from convir.frontends.tensorflow.values.hybrid import hybrid_input
from convir.frontends.tensorflow.values.layers import arithmetic
from convir.frontends.tensorflow.values.lookups import looked_up, rounded
from convir.readers.protocol import Type


def convolution(context: Context, op: Node) -> SSAValue:
    reading = checked_reading(op)
    conv, result = conv_of(reading), op.result_type()
    at = [
        reading.operands[role] for role in ("input", "filter", "bias") if role in reading.operands
    ]
    input_, filter_, *bias = (op.operand_types[index] for index in at)
    if not (input_.quantization and filter_.quantization and result.quantization):
        if input_.quantization or result.quantization:
            raise UnsupportedError("only some of its input, filter and result are quantised")
        reals = [real_operand(context, op, index) for index in at]
        if filter_.quantization:
            is_plain = op.name == "tfl.conv_2d" and conv.groups == 1
            is_symmetric = is_plain and len(set(filter_.quantization.scales)) == 1
            reals[0] = hybrid_input(context, op, reals[0], is_symmetric)
        return finished(op, convolve(context, conv, *reals[:3], element=context.element(result)))
    wide = input_.element == "i16" and not (bias and bias[0].element == "i32")
    sums = convolve(
        context,
        conv,
        *[context.input(op, index) for index in at][:3],
        input_zero_point=per_tensor(input_, "input")[1],
        filter_zero_point=zero_points(filter_),
        element=I64 if wide else I32,
    )
    products = [stored_scales(input_)[0] * scale for scale in stored_scales(filter_)]
    factors = [product / stored_scales(result)[0] for product in products]
    return requantized(context, op, sums, factors)


def pooling(context: Context, op: Node) -> SSAValue:
    """The kernels pool the stored integers, whatever their scale and zero point."""
    kind = "max" if "max" in op.name else "avg"
    return finished(op, pool(context, kind, checked_conv(op), context.input(op)))


def l2_pool(context: Context, op: Node) -> SSAValue:
    refuse_quantized(op)
    conv, input_ = checked_conv(op), context.input(op)
    if not element_of(input_).is_float:
        raise UnsupportedError("TensorFlow Lite defines it only on floats")

    def norm(value: SSAValue) -> Operation:
        return build.sqrt(pool(context, "avg", conv, build.mul(value, value).result))

    return finished(op, rounded_once(norm, input_))


def fully_connected(context: Context, op: Node) -> SSAValue | list[Result]:
    """Its quantised kernel scales the sums in f64, unlike those of the convolutions."""
    op.word("weights_format", ("DEFAULT",), "DEFAULT")
    input_, weights, result = op.operand_type(), op.operand_type(1), op.result_type()
    if not weights.quantization or bool(input_.quantization) != bool(result.quantization):
        return arithmetic(context, op)
    if weights.quantization.axis not in (None, 0):
        raise UnsupportedError("its weights need one scale, or one for each output")
    (outputs, depth), shape = known(op.shape(1)), known(op.terms[0].shape)
    rows = reshaped(context.input(op), (prod(shape) // (outputs or 1), 1, 1, depth))

    def product(rows: SSAValue, operand: Callable[[int], SSAValue], **options: Any) -> Operand:
        filter_ = reshaped(operand(1), (outputs, 1, 1, depth))
        bias = reshaped(operand(2), (outputs,)) if op.has(2) else None
        return build.conv2d(rows, filter_, bias, layout="NHWC", filter_layout="OHWI", **options)

    if not input_.quantization:
        rows = hybrid_input(context, op, rows, not op.flag("asymmetric_quantize_inputs"))
        total = product(rows, partial(real_operand, context, op))
        return finished(op, reshaped(SSAValue.get(total), shape))
    sums = product(
        rows,
        partial(context.input, op),
        input_zero_point=per_tensor(input_, "input")[1],
        filter_zero_point=zero_points(weights),
        element=I64 if input_.element == "i16" else I32,
    )
    factors = np.multiply(stored_scales(input_), stored_scales(weights)) / stored_scales(result)
    steps = build.mul(converted(SSAValue.get(sums), F64), context.constant(factors, F64))
    levels = plus(rounded_away(steps), per_tensor(result, "result")[1]).results[0]
    return finished(op, reshaped(converted(levels, context.element(result)), shape))


def concatenation(context: Context, op: Node) -> SSAValue:
    """Only the kernel of unsigned bytes converts its operands."""
    result = op.result_type()
    if result.element != "ui8" or not result.quantization:
        refuse_other_scales(op)
        return finished(op, value_of(context, op.terms[0].inputs[0]))

    def part(at: int, own: Type) -> SSAValue:
        if own.quantization == result.quantization:
            return context.input(op, at)
        ratio, point = scale_of(own) * (1 / scale_of(result)), per_tensor(own, "operand")[1]

        def converted_steps(steps: NDArray[Any]) -> NDArray[Any]:
            return rounded((steps + point).astype(np.float32) * ratio - point * ratio)

        return looked_up(context, context.input(op, at), own, result, converted_steps)

    parts = list(starmap(part, enumerate(op.operand_types)))
    return finished(op, build.concat(parts, op.integer("axis")))


def quantize(context: Context, op: Node) -> SSAValue:
    """Rounds halves away from zero."""
    result = op.result_type()
    if op.operand_type().quantization:
        return requantized(context, op, centred(context, op), [ratio(op)])
    element = storage(result.element)
    exact = F32 if element.bits <= 16 else F64  # It must hold every level.
    zero_point = context.constant(per_tensor(result, "result")[1], exact)
    scale = context.constant(stored_scales(result)[0], F32)
    steps = build.div(converted(context.input(op), F32), scale).result
    reach = 2.0 ** (element.bits + 1)
    steps = build.clamp(converted(steps, exact), -reach, reach)
    level = build.add(rounded_away(steps), zero_point).result
    return saturated(converted(level, element), result)


def dequantize(context: Context, op: Node) -> SSAValue:
    return converted(real_operand(context, op, 0), context.element(op.result_type()))
