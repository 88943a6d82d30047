"""The ops that pick, place and move cells."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array
from convir.dialect.elements import I64, element_of
from convir.frontends.common.layers import cast
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import inserted, kept
from convir.frontends.common.values.gradients import over_windows
from convir.frontends.common.values.lookups import flat_places, picked, scattered
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.tensors import (
    converted,
    reshaped,
    rounded_once,
    sliced,
    transposed,
)
from convir.frontends.common.values.uninitialized import after_writing
from convir.frontends.torch.dynamic import indices
from convir.frontends.torch.values.making import filler
from convir.frontends.torch.values.names import result_storage, stem
from convir.readers.live.attributes import shape_of
from convir.shapes.ops.axes import positions


def narrow(context: Context, op: Node) -> SSAValue:
    axis, start, length = op.axis(1), op.integer(2), op.integer(3)
    size = known(op.shape())[axis]
    start += size * (start < 0)
    if not 0 <= start <= size - length:
        raise UnsupportedError("its part lies outside its input")
    return sliced(context.input(op), {axis: slice(start, start + length)})


def flip(context: Context, op: Node) -> SSAValue:
    axes = positions(op.integers(1), op.rank() or 1)
    return sliced(context.input(op), dict.fromkeys(axes, slice(None, None, -1)))


def roll(context: Context, op: Node) -> SSAValue:
    """With no axes, it rolls the flattened tensor."""
    data, shape, shifts, axes = context.input(op), known(op.shape()), op.integers(1), op.integers(2)
    if len(shifts) != (len(axes) or 1):
        raise UnsupportedError("it needs a shift for each axis")
    if not (axes and shape):
        data, axes = reshaped(data, (prod(shape),)), (0,)
    for shift, axis in zip(shifts, axes):
        (axis,) = positions([axis], len(context.shape(data)))
        if cut := -shift % max(context.shape(data)[axis], 1):
            parts = (sliced(data, {axis: own}) for own in (slice(cut, None), slice(cut)))
            data = build.concat(list(parts), axis).result
    return reshaped(data, shape)


def channel_shuffle(context: Context, op: Node) -> SSAValue:
    shape, groups = known(op.shape()), op.integer(1)
    if len(shape) < 2 or groups < 1 or shape[1] % groups:
        raise UnsupportedError("it needs channels that its number of groups divides")
    split = reshaped(context.input(op), (shape[0], groups, shape[1] // groups, prod(shape[2:])))
    return reshaped(transposed(split, (0, 2, 1, 3)), shape)


def strided(context: Context, op: Node) -> SSAValue:
    """The strides count in the input's memory, whose order the IR does not say. But that does not
    matter to an op that only restates the strides of axes of size 1, as after a global pool."""
    shape, sizes, strides = known(op.shape()), op.integers(1), op.integers(2)
    wide = [(size, stride) for size, stride in zip(sizes, strides) if size != 1]
    counts = [size for size in shape if size != 1]
    dense = [(size, prod(counts[at + 1 :])) for at, size in enumerate(counts)]
    if sizes != shape or wide != dense or op.integer(3, default=0):
        raise UnsupportedError("its values depend on the order of its input in memory")
    return context.input(op)


def patches(context: Context, op: Node) -> SSAValue:
    """A column for each window, with its channels and taps."""
    shape, settings = known(op.shape()), [(op.integers(at) * 2)[:2] for at in range(1, 5)]
    if len(shape) not in (3, 4) or min(map(len, settings)) < 2:
        raise UnsupportedError("it needs images, and its settings for two axes")
    *batch, channels, _, _ = shape
    amounts, at = [*[0] * len(batch), 0, *settings[2]], len(batch) + 1
    data = build.pad(context.input(op), amounts, amounts).result
    for axis, kernel, dilation, stride in zip((at, at + 2), settings[0], settings[1], settings[3]):
        last = context.shape(data)[axis] - dilation * (kernel - 1)
        if min(kernel, dilation, stride, last) < 1:
            raise UnsupportedError("it has no window")
        cells = np.add.outer(np.arange(kernel) * dilation, np.arange(0, last, stride))
        data = build.gather(data, context.constant(cells), axis).result
    data = transposed(data, [*range(at), at, at + 2, at + 1, at + 3])
    return reshaped(data, (*batch, channels * prod(settings[0]), prod(context.shape(data)[-2:])))


def summed_patches(context: Context, op: Node) -> SSAValue:
    """The transpose of `patches`."""
    shape, settings = known(op.shape()), [(op.integers(at) * 2)[:2] for at in range(1, 6)]
    if (
        len(shape) not in (2, 3)
        or min(map(len, settings)) < 2
        or min(*settings[0], *settings[4]) < 1
    ):
        raise UnsupportedError("it needs columns, and its settings for two axes")
    tables = [
        np.add.outer(np.arange(taps) * gap, np.arange(-pad, size + pad - gap * (taps - 1), stride))
        for size, taps, gap, pad, stride in ([own[axis] for own in settings] for axis in (0, 1))
    ]
    (*batch, rows, columns), (taps, counts) = shape, zip(*(table.shape for table in tables))
    if columns != prod(counts) or not prod(taps) or rows % prod(taps):
        raise UnsupportedError("its input needs a column for each window, and a row for each tap")
    outer, at = (*batch, rows // prod(taps)), len(batch) + 1
    data = reshaped(context.input(op), (*outer, *taps, *counts))
    data = transposed(data, [*range(at), at, at + 2, at + 1, at + 3])
    data = reshaped(data, (*outer, *(table.size for table in tables)))
    return _summed_into(data, [table.ravel() for table in tables], settings[0])


def pad_gradient(context: Context, op: Node) -> SSAValue:
    amounts, shape = op.integers(2), known(op.shape(1))
    pairs = list(zip(amounts[-2::-2], amounts[::-2]))
    if not 0 < len(pairs) <= len(shape) or 0 in shape or min(amounts) < 0:
        raise UnsupportedError("it needs values, and a pair of amounts that crop nothing")
    mode, sizes = "reflect" if "reflection" in op.name else "edge", shape[-len(pairs) :]
    if op.shape() != (*shape[: -len(pairs)], *(n + sum(pair) for n, pair in zip(sizes, pairs))):
        raise UnsupportedError("it needs a gradient of the padded input's shape")
    cells = [np.pad(np.arange(size), pair, mode) for size, pair in zip(sizes, pairs)]
    return _summed_into(context.input(op), cells, sizes)


def _summed_into(data: SSAValue, cells: Sequence[Array], sizes: Sequence[int]) -> SSAValue:
    """On each of the last axes, a value is added to its cell, unless that lies outside."""

    def summed(value: SSAValue) -> SSAValue:
        for axis, (own, size) in enumerate(zip(cells, sizes), len(shape_of(data)) - len(sizes)):
            table = np.where(own < size, own, -1)[:, None]
            value = build.reduce("sum", over_windows(value, table, size, axis), [axis + 1]).result
        return value

    return rounded_once(summed, data)


def windows(context: Context, op: Node) -> SSAValue:
    axis, shape = op.axis(1), known(op.terms[0].shape)
    cells = np.add.outer(np.arange(shape[axis]) * op.integer(3), np.arange(shape[-1]))
    data = build.gather(context.input(op), context.constant(cells), axis).result
    return transposed(data, [*(at for at in range(len(shape)) if at != axis + 1), axis + 1])


def one_hot(context: Context, op: Node) -> SSAValue:
    *shape, count = known(op.terms[0].shape)
    places = reshaped(converted(context.input(op), I64), (*shape, 1))
    hits = build.compare("eq", places, context.constant(np.arange(count), I64))
    return converted(hits.result, result_storage(op, default="i64"))


def triangle(context: Context, op: Node) -> Operand:
    if op.rank() < 2:
        raise UnsupportedError("it needs matrices")
    rows, columns = map(np.arange, known(op.shape())[-2:])
    side = np.less_equal if stem(op) == "tril" else np.greater_equal
    mask = side(columns - rows[:, None], op.integer(1)).astype(np.uint8)
    return kept(context.constant(mask), context.input(op))


def overwrite(context: Context, op: Node) -> SSAValue:
    """A slice of the first operand, or for a gradient, of zeros."""
    shape, is_gradient = known(op.terms[0].shape), "backward" in op.name
    part, axis = context.input(op, 0 if is_gradient else 1), op.axis(2, rank=len(shape))
    data = build.scalar(0, part).results[0] if is_gradient else context.input(op)
    cuts = [range(size) for size in shape]
    start, stop = (op.integer(at) if op.has(at) else None for at in (3, 4))
    if stem(op).startswith("select"):
        cuts[axis] = cuts[axis][start:][:1]
        part = reshaped(part, (*context.shape(part)[:axis], 1, *context.shape(part)[axis:]))
    else:
        cuts[axis] = cuts[axis][start : stop : max(op.integer(5), 1)]
    if context.shape(part) != tuple(map(len, cuts)):
        raise UnsupportedError("its source does not have the shape of the slice")
    if not is_gradient:
        part = reshaped(
            value_of(context, cast(op.input(1), op.input().element)), context.shape(part)
        )
    if not all(cuts):
        return build.broadcast(data, shape).result
    before = context.unwritten.get(data)
    low, high = [cut[0] for cut in cuts], [size - 1 - cut[-1] for size, cut in zip(shape, cuts)]
    background = before.content if before else data
    result = inserted(context, part, background, low, high, [cut.step - 1 for cut in cuts])
    return after_writing(context, before, cuts, result) if before else result


def gather(context: Context, op: Node) -> SSAValue:
    if not op.rank() or op.rank(2) != op.rank():
        raise UnsupportedError("it needs indices of its input's rank, and that above 0")
    return picked(context.input(op), {op.axis(1): context.input(op, 2)}, op.rank())


def index(context: Context, op: Node) -> SSAValue:
    data, places, at, _ = _indexed(context, op)
    return build.gather(data, places, at).result


def index_put(context: Context, op: Node) -> SSAValue:
    data, places, at, order = _indexed(context, op)
    shape, count = context.shape(data), prod(context.shape(places))
    updates = value_of(context, cast(op.input(2), op.input().element))
    updates = build.broadcast(updates, (*shape[:at], *context.shape(places), *shape[at + 1 :]))
    updates = reshaped(updates.result, (*shape[:at], count, *shape[at + 1 :]))
    places = reshaped(places, (*[1] * at, count, *[1] * (len(shape) - at - 1)))
    result = _scattered(op, data, places, updates, at, adds=op.flag(3))
    result = reshaped(result, tuple(op.shape()[axis] for axis in order))
    return transposed(result, [order.index(axis) for axis in range(op.rank())])


def scatter(context: Context, op: Node) -> SSAValue:
    data, places, axis = context.input(op), context.input(op, 2), op.axis(1)
    shape, sizes = context.shape(data), context.shape(places)
    if (*sizes[:axis], shape[axis], *sizes[axis + 1 :]) != shape or len(sizes) != len(shape):
        raise UnsupportedError("convir needs indices of its input's sizes on the other axes")
    element = op.input().element
    updates = value_of(context, cast(filler(op, 3, element), element))
    updates = sliced(updates, dict(enumerate(map(slice, sizes))))
    updates = build.broadcast(updates, sizes).result
    return _scattered(op, data, places, updates, axis, adds=stem(op) == "scatter_add")


def _scattered(
    op: Node,
    data: SSAValue,
    places: SSAValue,
    updates: SSAValue,
    axis: int,
    adds: bool,
) -> SSAValue:
    if element_of(places).is_float or (adds and op.input().element == "i1"):
        raise UnsupportedError("it needs integers as indices, and numbers to add")
    return scattered(data, places, updates, axis, "sum" if adds else "")


def _indexed(context: Context, op: Node) -> tuple[SSAValue, SSAValue, int, list[int]]:
    """The input with its indexed axes as one, the indices into that, its place, and the order of
    the axes before they were merged."""
    picks, shape = indices(op), known(op.shape())
    at = min(picks) if max(picks) - min(picks) < len(picks) else 0
    others = [axis for axis in range(len(shape)) if axis not in picks]
    order, sizes = [*others[:at], *picks, *others[at:]], [shape[axis] for axis in picks]
    merged = np.insert(np.array([shape[axis] for axis in others], int), at, prod(sizes)).tolist()
    places = flat_places(dict(enumerate(value_of(context, own) for own in picks.values())), sizes)
    return reshaped(transposed(context.input(op), order), tuple(merged)), places, at, order
