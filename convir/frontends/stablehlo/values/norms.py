"""The three forms of the batch norm."""

from __future__ import annotations

from xdsl.ir import SSAValue

from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.activations import plus
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.norms import input_gradient, moments
from convir.frontends.common.values.quantized import refuse_quantized
from convir.frontends.common.values.tensors import along, converted, reshaped


def inference(context: Context, op: Node) -> Operand:
    refuse_quantized(op)
    data, scale, offset, mean, variance = map(context.value, op.operands)
    axis, epsilon = op.axis("feature_index"), op.number("epsilon")
    return build.batch_norm(data, scale, offset, mean, variance, epsilon=epsilon, axis=axis)


def training(context: Context, op: Node) -> list[SSAValue]:
    data, scale, offset = _operands(context, op)
    mean, variance = moments(data, _batch_axes(op))
    centred = build.sub(data, mean)
    factor = build.div(scale, build.sqrt(plus(variance, op.number("epsilon"))))
    return _results(context, op, build.add(build.mul(centred, factor), offset), mean, variance)


def gradient(context: Context, op: Node) -> list[SSAValue]:
    data, scale, mean, variance, given = _operands(context, op)
    deviation = build.sqrt(plus(variance, op.number("epsilon")))
    normal = build.div(build.sub(data, mean), deviation)
    rest = input_gradient(given, normal, _batch_axes(op))
    sums = (build.reduce("sum", own, _batch_axes(op)) for own in (build.mul(given, normal), given))
    return _results(context, op, build.mul(rest, build.div(scale, deviation)), *sums)


def _operands(context: Context, op: Node) -> list[SSAValue]:
    """In their working element, with each vector along the features."""
    refuse_quantized(op)
    element, axis = context.element(op.operand_type()).working, op.axis("feature_index")
    values = (converted(context.value(operand), element) for operand in op.operands)
    return [along(own, axis, op.rank()) if len(context.shape(own)) == 1 else own for own in values]


def _batch_axes(op: Node) -> list[int]:
    return [axis for axis in range(op.rank()) if axis != op.axis("feature_index")]


def _results(context: Context, op: Node, *values: Operand) -> list[SSAValue]:
    element = context.element(op.operand_type())
    return [
        converted(reshaped(SSAValue.get(value), known(term.shape)), element)
        for value, term in zip(values, op.terms)
    ]
