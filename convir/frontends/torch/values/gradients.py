"""The gradients of convolutions and pools."""

from __future__ import annotations

from functools import reduce
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import gradients, window_tables
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.lookups import scattered
from convir.frontends.common.values.tensors import reshaped
from convir.frontends.torch.windows import WINDOWS, underlying
from convir.shapes.conv import Conv
from convir.shapes.geometry import resolve

convolution = gradients.convolution


def average(context: Context, op: Node) -> SSAValue:
    conv, gradient = gradients.checked_gradient(op)
    tables, divisor = _tables(op, conv), gradient.operands.get("divisor_override")
    if "adaptive" in op.name:
        divisors = reduce(np.multiply.outer, [(table >= 0).sum(1) for table in tables])
    elif (
        divisor
        and (underlying(op.operands[divisor]).type or op.operand_type(divisor)).kind != "none"
    ):
        divisors = np.array(op.integer(divisor))
    else:
        count_padding = op.flag(gradient.operands["count_include_pad"])
        divisors = window_tables.cell_counts(resolve(conv).axes, count_padding)
    return gradients.of_average(context, conv, context.input(op), tables, divisors)


def maximum(context: Context, op: Node) -> SSAValue:
    conv, gradient = gradients.checked_gradient(op)
    incoming, tables = context.input(op), _tables(op, conv)
    if (at := gradient.operands.get("indices")) is None:
        return gradients.of_maximum(context, conv, incoming, tables, data=context.input(op, 1))
    # PyTorch adds to whichever cell an index names, but convir looks only in the window.
    maker = op.operands[at].producer
    reader = WINDOWS.get(maker.name) if maker else None
    forward = reader.read(maker).conv if maker and reader else None
    if not maker or not forward or ("adaptive" in maker.name) != ("adaptive" in op.name):
        raise UnsupportedError("convir runs it only on the indices that its forward pool gives")
    if (forward.input, forward.kernel, forward.windows) != (conv.input, conv.kernel, conv.windows):
        raise UnsupportedError("its indices come from a pool with other windows")
    return gradients.of_maximum(context, conv, incoming, tables, places=context.input(op, at))


def unpool(context: Context, op: Node) -> SSAValue:
    """Each value goes to its index in the flattened image."""
    shape, sizes, rank = known(op.shape()), op.integers(2), int(op.name[-2])
    if len(sizes) != rank or op.shape(1) != shape:
        raise UnsupportedError("it needs a size for each spatial axis, and an index for each value")
    values, places = (
        reshaped(context.input(op, at), (*shape[:-rank], prod(shape[-rank:]))) for at in (0, 1)
    )
    zeros = build.broadcast(build.scalar(0, values), (*shape[:-rank], prod(sizes))).result
    return reshaped(scattered(zeros, places, values, -1), (*shape[:-rank], *sizes))


def _tables(op: Node, conv: Conv) -> list[window_tables.Table]:
    if "adaptive" not in op.name:
        return gradients.sliding_tables(conv)
    sizes = known(conv.input_layout.spatial_sizes(conv.input))
    return list(map(window_tables.adaptive_table, sizes, known(conv.requested)))
