"""The ops that use indices: `gather`, `scatter` and `table`."""

from __future__ import annotations

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir.dialect import builders as build
from convir.dialect.elements import I64, element_of
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.lookups import scattered
from convir.frontends.common.values.tensors import reshaped, truncated
from convir.frontends.tosa.values.parameters import parameter


def gather(context: Context, op: Node) -> Operation:
    """Each batch has its own rows, so the indices move to that batch's part of one long list."""
    values, indices = map(context.value, op.operands)
    batch, rows, channels = context.shape(values)
    firsts = context.constant(np.arange(batch)[:, None] * rows, I64)
    moved = build.add(truncated(indices, I64), firsts)
    return build.gather(reshaped(values, (batch * rows, channels)), moved, 0)


def scatter(context: Context, op: Node) -> SSAValue:
    data, indices, updates = map(context.value, op.operands)
    return scattered(data, reshaped(indices, (*context.shape(indices), 1)), updates, 1)


def table(context: Context, op: Node) -> Operation:
    input_ = context.input(op)
    return build.table(input_, parameter(context, op, 1, "table", element_of(input_)))
