"""The gradients of convolutions and pools."""

from __future__ import annotations

from xdsl.ir import SSAValue

from convir.frontends.common.node import Node
from convir.frontends.common.values import gradients, window_tables
from convir.frontends.common.values.context import Context
from convir.shapes.geometry import resolve

convolution = gradients.convolution


def average(context: Context, op: Node) -> SSAValue:
    conv, _ = gradients.checked_gradient(op)
    tables, counts = gradients.sliding_tables(conv), window_tables.cell_counts(resolve(conv).axes)
    return gradients.of_average(context, conv, context.input(op, 1), tables, counts)


def maximum(context: Context, op: Node) -> SSAValue:
    conv, _ = gradients.checked_gradient(op)
    incoming, tables = context.input(op, 2), gradients.sliding_tables(conv)
    return gradients.of_maximum(context, conv, incoming, tables, data=context.input(op))
