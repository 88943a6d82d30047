"""Matrix products, normalisations and reductions. 16-bit floats are rounded once, at the end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import I64, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import activations, norms
from convir.frontends.common.values.activations import times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.norms import standardized
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.products import contracted
from convir.frontends.common.values.tensors import (
    along,
    converted,
    reshaped,
    rounded_once,
    truncated,
)
from convir.frontends.onnx.arithmetic import gemm_operand, is_by_group
from convir.frontends.onnx.opsets import before, since
from convir.frontends.onnx.values.elementwise import fused_activation
from convir.readers.live.attributes import shape_of
from convir.shapes.layout import agree
from convir.shapes.ops.arithmetic import Loops, Reduce


def _inputs(context: Context, op: Node, required: int) -> list[SSAValue]:
    """For an op of which at most the last operand is optional."""
    return [context.input(op, at) for at in range(required + op.has(required))]


def in_ruled_shape(op: Node, result: Operand) -> SSAValue:
    """For an op whose term leaves out its parameters. They must not add to its shape."""
    value = SSAValue.get(result)
    if not agree(shape_of(value), op.terms[0].shape or ()):
        raise UnsupportedError("its parameters are larger than its data")
    return value


def product(op: Node, left: SSAValue, right: SSAValue) -> SSAValue:
    """A vector counts as a row on the left, and as a column on the right."""
    is_row, is_column = (len(shape_of(value)) == 1 for value in (left, right))
    result = build.matmul(
        reshaped(left, (1, *shape_of(left))) if is_row else left,
        reshaped(right, (*shape_of(right), 1)) if is_column else right,
    ).result
    return reshaped(result, op.terms[0].shape or ()) if is_row or is_column else result


def gemm_operands(context: Context, op: Node, second_at: int = 1) -> list[SSAValue]:
    terms = gemm_operand(op, 0, "transA"), gemm_operand(op, second_at, "transB")
    return [value_of(context, term) for term in terms]


def gemm(context: Context, op: Node) -> SSAValue:
    alpha, beta = op.number("alpha", default=1), op.number("beta", default=1) if op.has(2) else 0
    if (alpha % 1 or beta % 1) and not element_of(context.input(op)).is_float:
        raise UnsupportedError("it multiplies integers by a fraction")

    def biased(first: SSAValue, second: SSAValue, bias: SSAValue | None = None) -> Operand:
        result = times(product(op, first, second), alpha)
        if bias is not None:
            result = build.add(result, times(bias, beta))
        if "Fused" not in op.name:
            return result
        numbers = [op.number(f"activation_{name}", default=0) for name in ("alpha", "beta")]
        return fused_activation(op, SSAValue.get(result), numbers)

    bias = [context.input(op, 2)] if beta else []
    return rounded_once(biased, *gemm_operands(context, op), *bias)


def einsum(context: Context, op: Node) -> SSAValue:
    rule, values = op.terms[0].rule, [context.value(own) for own in op.operands]
    assert isinstance(rule, Loops)
    return truncated(rounded_once(partial(contracted, rule), *values), element_of(values[0]))


def short_time_transform(context: Context, op: Node) -> SSAValue:
    """The frames times a matrix of waves."""
    batch, frames, bins, _ = shape = known(op.terms[0].shape)
    length = op.integer(3) if op.has(3) else known(op.shape(2))[0]
    if op.shape()[2:] not in ((), (1,)) or (op.has(2) and op.shape(2) != (length,)):
        raise UnsupportedError("convir needs a real signal, and a window as long as a frame")
    cells = context.constant(np.arange(frames)[:, None] * op.integer(1) + np.arange(length), I64)
    angles = np.outer(np.arange(length), np.arange(bins)) % length * (-2 * np.pi / length)
    waves = np.stack([np.cos(angles), np.sin(angles)], -1).reshape(length, -1)

    def transformed(signal: SSAValue, window: SSAValue | None = None) -> SSAValue:
        framed = build.gather(reshaped(signal, (batch, op.shape()[1])), cells, 1)
        framed = framed if window is None else build.mul(framed, window)
        return reshaped(
            build.matmul(framed, context.constant(waves, element_of(signal))).result, shape
        )

    return rounded_once(transformed, *(context.input(op, at) for at in (0, 2) if op.has(at)))


def _along_channels(context: Context, op: Node, at: int) -> SSAValue:
    """A stored vector is built in the shape that broadcasts, which spares a pass its reshape."""
    shape = op.operand_type(0).shape or ()
    is_vector = len(shape) > 2 and op.operand_type(at).shape == shape[1:2]
    array = context.array(op.operands[at]) if is_vector and op.operands[at].constant else None
    if array is None or array.size < 2:
        return context.input(op, at)
    return context.constant(array.reshape(-1, *(1 for _ in shape[2:])))


def batch_norm(context: Context, op: Node) -> list[SSAValue]:
    data, is_training = context.input(op), op.flag(since(op, "training_mode", 14))
    parameter = context.input if is_training else partial(_along_channels, context)
    scale, bias, mean, variance = (parameter(op, at) for at in range(1, 5))
    epsilon, axis = op.number("epsilon", default=1e-5), min(1, op.rank() - 1)
    running: list[SSAValue] = []
    if is_training:
        wide = converted(data, element_of(data).working)
        old, momentum = (mean, variance), op.number("momentum", default=0.9)
        measured = norms.moments(wide, [at for at in range(op.rank()) if at != axis])
        mean, variance = (reshaped(own, shape_of(mean)) for own in measured)
        for own, new in zip(old, (mean, variance)):
            kept = times(converted(own, element_of(new)), momentum)
            running.append(
                converted(build.add(kept, times(new, 1 - momentum)).result, element_of(own))
            )
    result = build.batch_norm(data, scale, bias, mean, variance, epsilon, axis)
    return [in_ruled_shape(op, result), *running]


def _standardized(op: Node, data: SSAValue, first_axis: int) -> SSAValue:
    """With mean 0 and variance 1 over the axes from this one on."""
    axes = range(first_axis, len(shape_of(data)))
    return standardized(data, axes, op.number("epsilon", default=1e-5))


def _scaled(data: SSAValue, scale: SSAValue, bias: SSAValue) -> SSAValue:
    rank = len(shape_of(data))
    return build.add(build.mul(data, along(scale, 1, rank)), along(bias, 1, rank)).result


def instance_norm(context: Context, op: Node) -> SSAValue:
    def normalized(data: SSAValue, scale: SSAValue, bias: SSAValue) -> SSAValue:
        return _scaled(_standardized(op, data, 2), scale, bias)

    return rounded_once(normalized, *_inputs(context, op, 3))


def layer_norm(context: Context, op: Node) -> SSAValue:
    def normalized(data: SSAValue, scale: SSAValue, bias: SSAValue | None = None) -> Operand:
        scaled = build.mul(_standardized(op, data, op.axis("axis", default=-1)), scale)
        return scaled if bias is None else build.add(scaled, bias)

    return in_ruled_shape(op, rounded_once(normalized, *_inputs(context, op, 2)))


def group_norm(context: Context, op: Node) -> SSAValue:
    shape, groups = known(op.shape()), op.integer("num_groups")
    if len(shape) < 2 or groups < 1 or shape[1] % groups:
        raise UnsupportedError("it needs channels that 'num_groups' divides")

    def normalized(data: SSAValue, scale: SSAValue, bias: SSAValue) -> SSAValue:
        normal = _standardized(op, reshaped(data, (shape[0], groups, prod(shape[1:]) // groups)), 2)
        if is_by_group(op):
            return reshaped(_scaled(normal, scale, bias), shape)
        return _scaled(reshaped(normal, shape), scale, bias)

    return in_ruled_shape(op, rounded_once(normalized, *_inputs(context, op, 3)))


def local_response_norm(context: Context, op: Node) -> SSAValue:
    size = op.integer("size")
    bias, alpha = op.number("bias", default=1), op.number("alpha", default=1e-4) / (size or 1)
    beta = op.number("beta", default=0.75)
    return norms.local_response_norm(context.input(op), 1, size, bias, alpha, beta)


def softmax(context: Context, op: Node) -> SSAValue:
    function = FUNCTIONS["log_softmax" if "Log" in op.name else "softmax"]
    return on_softmax_axis(op, context.input(op), before(op, 13), function)


def on_softmax_axis(
    op: Node, data: SSAValue, is_old: bool, function: Callable[[SSAValue, int], Operand]
) -> SSAValue:
    """Before opset 13, all axes from `axis` on count as one."""
    axis, shape = op.axis("axis", default=1 if is_old else -1), shape_of(data)
    if not is_old or all(size == 1 for size in shape[axis + 1 :]):
        return SSAValue.get(function(data, axis))
    flat = reshaped(data, (*shape[:axis], prod(known(shape[axis:]))))
    return reshaped(SSAValue.get(function(flat, axis)), shape)


def _rule(op: Node) -> Reduce:
    rule = op.terms[0].rule
    assert isinstance(rule, Reduce)
    return rule


def _sum(function: str, data: SSAValue, axes: Sequence[int], keep_axes: bool) -> Operand:
    """For `l1`, `l2`, `log_sum` and `sum_of_squares`."""
    parts = (
        data
        if function == "log_sum"
        else build.absolute(data)
        if function == "l1"
        else build.mul(data, data)
    )
    total = build.reduce("sum", parts, axes, keep_axes) if axes else parts
    return (
        build.sqrt(total)
        if function == "l2"
        else build.log(total)
        if function == "log_sum"
        else total
    )


def unit_norm(context: Context, op: Node) -> SSAValue:
    """A vector of zeros stays."""
    if (power := op.integer("p", default=2)) not in (1, 2):
        raise UnsupportedError("it needs 1 or 2 in 'p'")

    def normalized(data: SSAValue) -> Operand:
        norm, zero = (
            _sum(f"l{power}", data, [op.axis("axis", default=-1)], True),
            build.scalar(0, data),
        )
        return build.select(build.compare("eq", norm, zero), zero, build.div(data, norm))

    return rounded_once(normalized, context.input(op))


def composed_sum(context: Context, op: Node) -> SSAValue:
    function, axes, keep_axes = _rule(op)
    if function in ("l2", "log_sum"):
        _require_floats(context, op)

    def summed(data: SSAValue) -> Operand:
        return _sum(function, data, axes, keep_axes)

    return rounded_once(summed, context.input(op))


def _require_floats(context: Context, op: Node) -> None:
    if not element_of(context.input(op)).is_float:
        raise UnsupportedError("ONNX does not say how its result rounds to an integer")


def log_sum_exp(context: Context, op: Node) -> SSAValue:
    _require_floats(context, op)

    def summed(data: SSAValue) -> SSAValue:
        total = activations.log_sum_exp(data, _rule(op).over).result
        return reshaped(total, op.terms[0].shape or ())

    return rounded_once(summed, context.input(op))
