"""The ops that pick, place or rank values, most of which stand in the heads of detectors."""

from __future__ import annotations

from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array, constant_array
from convir.dialect.elements import I64, UI8, element_of
from convir.dialect.ops.selection import ConcatOp
from convir.dialect.ops.shaping import BroadcastOp, ReshapeOp
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import lookups
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import mirrored
from convir.frontends.common.values.resampling import PADDINGS, mapped_grid, sampled
from convir.frontends.common.values.tensors import (
    converted,
    reshaped,
    sliced,
    truncated,
)
from convir.frontends.common.values.windows import checked_reading
from convir.readers.live.attributes import shape_of

_REDUCTIONS = {"none": "", "add": "sum", "mul": "product", "max": "max", "min": "min"}


def _components(vectors: SSAValue) -> list[SSAValue]:
    """One tensor for each index of the last axis."""
    *outer, count = known(shape_of(vectors))
    cuts = ({len(outer): slice(at, at + 1)} for at in range(count))
    return [reshaped(sliced(vectors, cut), tuple(outer)) for cut in cuts]


def top_k(context: Context, op: Node) -> tuple[SSAValue, SSAValue]:
    axis = op.axis("axis", default=-1)
    count = known(op.terms[0].shape)[axis]
    return lookups.top(context.input(op), axis, count, op.flag("largest", default=True))


def argmin(context: Context, op: Node) -> SSAValue:
    if op.flag("select_last_index"):
        raise UnsupportedError("convir finds only the first of equal minima")
    found = build.argmax(mirrored(context.input(op)), op.axis("axis", default=0)).result
    return reshaped(converted(found, I64), known(op.terms[0].shape))


def gather_elements(context: Context, op: Node) -> SSAValue:
    indices = {op.axis("axis", default=0): context.input(op, 1)}
    return lookups.picked(context.input(op), indices, op.rank())


def gather_nd(context: Context, op: Node) -> SSAValue:
    first = op.integer("batch_dims", default=0)
    indices = dict(enumerate(_components(context.input(op, 1)), first))
    if not indices:
        raise UnsupportedError("its indices are empty")
    return lookups.picked(context.input(op), indices, first + len(indices))


def _reduction(op: Node) -> str:
    return _REDUCTIONS[op.word("reduction", _REDUCTIONS, "none")]


def scatter_elements(context: Context, op: Node) -> SSAValue:
    if op.shape(1) != op.shape(2) or op.rank(1) != op.rank():
        raise UnsupportedError("it needs an index for each update, and both of its data's rank")
    data, indices, updates = (context.input(op, at) for at in range(3))
    return lookups.scattered(data, indices, updates, op.axis("axis", default=0), _reduction(op))


def _spread_constant(value: SSAValue, depth: int = 8) -> Array | None:
    """An assignment to a slice is exported with ranges that are broadcast and joined."""
    op, shape = value.owner, known(shape_of(value))
    if not depth or not isinstance(op, BroadcastOp | ConcatOp | ReshapeOp):
        return constant_array(value)
    found = (_spread_constant(own, depth - 1) for own in op.operands)
    parts = [part for part in found if part is not None]
    if len(parts) < len(op.operands):
        return None
    if isinstance(op, ConcatOp):
        return np.concatenate(parts, op.rule.axis)
    return (
        parts[0].reshape(shape) if isinstance(op, ReshapeOp) else np.broadcast_to(parts[0], shape)
    )


def scatter_nd(context: Context, op: Node) -> SSAValue:
    data, indices, updates = (context.input(op, at) for at in range(3))
    shape, (*outer, rank) = context.shape(data), context.shape(indices) or (0,)
    if not 0 < rank <= len(shape) or context.shape(updates) != (*outer, *shape[rank:]):
        raise UnsupportedError("it needs a slice of updates for each index")
    rows, count, width = prod(shape[:rank]), prod(outer), prod(shape[rank:])
    data, updates = reshaped(data, (rows, width)), reshaped(updates, (count, width))
    if not _reduction(op) and (cells := _spread_constant(indices)) is not None:
        cells, sources = cells.reshape(count, rank), np.arange(rows).reshape(shape[:rank])
        if np.any((cells >= sources.shape) | (cells < np.negative(sources.shape))):
            raise UnsupportedError("an index is out of range")
        np.maximum.at(sources, tuple(cells.T), rows + np.arange(count))
        both = build.concat([data, updates], 0)
        return reshaped(build.gather(both, context.constant(sources.ravel(), I64), 0).result, shape)
    places = lookups.flat_places(dict(enumerate(_components(indices))), shape[:rank])
    placed = lookups.scattered(data, reshaped(places, (count, 1)), updates, 0, _reduction(op))
    return reshaped(placed, shape)


def one_hot(context: Context, op: Node) -> Operand:
    shape = known(op.terms[0].shape)
    axis = op.axis("axis", default=-1, rank=len(shape))
    indices = reshaped(truncated(context.input(op), I64), (*shape[:axis], 1, *shape[axis + 1 :]))
    classes = context.constant(np.indices(shape, np.int64, sparse=True)[axis])
    if op.shape(2) != (2,):
        raise UnsupportedError("it needs two values")
    off, on = _components(context.input(op, 2))
    is_on = build.compare("eq", lookups.from_start(indices, shape[axis]), classes)
    return build.select(is_on, on, off)


def triangle(context: Context, op: Node) -> Operand:
    data, diagonal = context.input(op), op.integer(1, default=0)
    if op.rank() < 2:
        raise UnsupportedError("it needs matrices")
    rows, columns = np.indices(context.shape(data)[-2:], sparse=True)
    compare = np.greater_equal if op.flag("upper", default=True) else np.less_equal
    kept = context.constant(compare(columns - rows, diagonal), UI8)
    return build.select(kept, data, build.scalar(0, data))


def cumulative_sum(context: Context, op: Node) -> SSAValue:
    data, axis = context.input(op), op.axis(1)
    order = {axis: slice(None, None, -1 if op.flag("reverse") else None)}
    sums = lookups.cumulative_sum(sliced(data, order), axis)
    if op.flag("exclusive"):
        low = [int(at == axis) for at in range(op.rank())]
        sums = sliced(build.pad(sums, low, [0] * op.rank()), {axis: slice(-1)})
    return sliced(sums, order)


def affine_grid(context: Context, op: Node) -> SSAValue:
    return mapped_grid(context.input(op), known(op.terms[0].shape), op.flag("align_corners"), -1)


def grid_sample(context: Context, op: Node) -> SSAValue:
    is_nearest = op.word("mode", ("linear", "bilinear", "nearest"), "linear") == "nearest"
    padding, aligns = op.word("padding_mode", PADDINGS, "zeros"), op.flag("align_corners")
    return sampled(context.input(op), context.input(op, 1), is_nearest, padding, aligns)


def max_unpool(context: Context, op: Node) -> SSAValue:
    """The indices count through the whole result, and each lies in its own channel."""
    checked_reading(op)
    shape, data = known(op.terms[0].shape), context.input(op)
    planes, cells = prod(shape[:2]), prod(shape[2:])
    flat = (planes, prod(context.shape(data)[2:]))
    starts = context.constant(np.arange(planes)[:, None] * cells, I64)
    indices = build.sub(reshaped(truncated(context.input(op, 1), I64), flat), starts).result
    zeros = context.constant(np.zeros((planes, cells)), element_of(data))
    return reshaped(lookups.scattered(zeros, indices, reshaped(data, flat), 1), shape)
