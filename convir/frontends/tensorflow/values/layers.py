"""The ops around a convolution, apart from their quantised kernels."""

from __future__ import annotations

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import F32
from convir.frontends.common.node import Node
from convir.frontends.common.values import norms
from convir.frontends.common.values.activations import plus
from convir.frontends.common.values.context import Context, Result
from convir.frontends.common.values.plain import plain, plain_unquantized, value_of
from convir.frontends.common.values.quantized import refuse_quantized
from convir.frontends.tensorflow.table import channel_axis
from convir.frontends.tensorflow.values.arithmetic import KERNELS
from convir.frontends.tensorflow.values.fixed_point import finished, refuse_other_scales

_RANGE = ((1, "min", -6), (2, "max", 6))


def arithmetic(context: Context, op: Node) -> SSAValue | list[Result]:
    """Builds the op's term. On quantised types some `tfl` ops have a kernel."""
    kernel = KERNELS.get(op.name.removeprefix("tfl."))
    if kernel and op.operand_type().quantization and op.result_type().quantization:
        return kernel(context, op)
    if op.attributes.get("fused_activation_function", "NONE") == "NONE":
        return plain_unquantized(context, op)
    refuse_quantized(op)
    return finished(op, value_of(context, op.terms[0].inputs[0]))


def of_one_scale(context: Context, op: Node) -> list[Result]:
    refuse_other_scales(op)
    return plain(context, op)


def product(context: Context, op: Node) -> SSAValue | list[Result]:
    if op.operand_type().element != op.result_type().element:
        raise UnsupportedError("convir runs it only where its result has its operands' element")
    return arithmetic(context, op)


def l2_normalization(context: Context, op: Node) -> SSAValue | list[Result]:
    if op.operand_type().quantization:
        return arithmetic(context, op)
    value = context.input(op)
    length = build.sqrt(build.reduce("sum", build.mul(value, value), [-1], keep_axes=True))
    return finished(op, build.div(value, build.clamp(length, min=1e-6)))


def local_response_norm(context: Context, op: Node) -> SSAValue:
    refuse_quantized(op)
    size = 2 * op.integer("depth_radius", "radius", default=5) + 1
    bias, alpha = op.number("bias", default=1), op.number("alpha", default=1)
    beta = op.number("beta", default=0.5)
    return norms.local_response_norm(context.input(op), op.rank() - 1, size, bias, alpha, beta)


def fake_quant(context: Context, op: Node) -> Operation:
    """Rounds to the levels of a range, which is first moved so that 0 is one of them."""
    least, most = (np.array(op.numbers(at, name, default=[n]), "f") for at, name, n in _RANGE)
    first, last = op.flag("narrow_range"), (1 << op.integer("num_bits", default=8)) - 1
    if not (last > first and np.all(least < most)):
        raise UnsupportedError("it needs a range that is not empty")
    step = (most - least) / (last - first)
    zero = np.floor(first - least / step + 0.5).clip(first, last)
    numbers = (first - zero) * step, (last - zero) * step, step, 1 / step
    low, high, step, inverse = (context.constant(np.squeeze(own), F32) for own in numbers)
    inside = build.maximum(build.minimum(context.input(op), high), low)
    levels = build.floor(plus(build.mul(build.sub(inside, low), inverse), 0.5))
    return build.add(build.mul(levels, step), low)


def batch_norm(context: Context, op: Node) -> Operation:
    refuse_quantized(op)
    if op.flag("is_training", default=True):
        raise UnsupportedError("it is in training mode")
    value, scale, offset, mean, variance = map(context.value, op.operands)
    epsilon = op.number("epsilon", default=1e-4)
    return build.batch_norm(value, scale, offset, mean, variance, epsilon, channel_axis(op))
