"""Matrix products, normalisations and reductions. 16-bit floats are rounded once, at the end."""

from __future__ import annotations

from collections.abc import Callable
from math import prod

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import activations, norms
from convir.frontends.common.values.activations import times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.norms import standardized
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.tensors import along, reshaped, rounded_once
from convir.frontends.onnx.arithmetic import gemm_operand, is_by_group
from convir.frontends.onnx.opsets import before
from convir.frontends.onnx.values.elementwise import fused_activation
from convir.readers.live.attributes import shape_of
from convir.shapes.layout import agree
from convir.shapes.ops.arithmetic import Reduce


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


def batch_norm(context: Context, op: Node) -> SSAValue:
    data, scale, bias, mean, variance = _inputs(context, op, 5)
    epsilon, axis = op.number("epsilon", default=1e-5), min(1, op.rank() - 1)
    return in_ruled_shape(op, build.batch_norm(data, scale, bias, mean, variance, epsilon, axis))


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


def sum_of_squares(context: Context, op: Node) -> SSAValue:
    """For ReduceL2, its root."""
    function, axes, keep_axes = _rule(op)
    if function == "l2":
        _require_floats(context, op)

    def summed(data: SSAValue) -> Operand:
        squares = build.mul(data, data)
        total = build.reduce("sum", squares, axes, keep_axes) if axes else squares
        return build.sqrt(total) if function == "l2" else total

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
