"""The ops that count, pick, place or rank by indices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array
from convir.dialect.elements import I32, I64, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import lookups
from convir.frontends.common.values.activations import times
from convir.frontends.common.values.arrays import dtype_named
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.control import run_body
from convir.frontends.common.values.elementwise import refuse_truth_values
from convir.frontends.common.values.quantized import refuse_quantized
from convir.frontends.common.values.tensors import along, reshaped, sliced, transposed, truncated
from convir.frontends.stablehlo.body import combiner_of
from convir.frontends.stablehlo.indexing import Indexing, indexing_of
from convir.readers.live.attributes import shape_of


def iota(context: Context, op: Node) -> Array:
    refuse_quantized(op)
    refuse_truth_values(op)
    shape = known(op.terms[0].shape)
    counts = np.indices(shape, sparse=True)[op.axis("iota_dimension", rank=len(shape))]
    return np.broadcast_to(counts.astype(dtype_named(op.result_type().element or "")), shape)


class _Slices:
    """The cells that the indices name: an axis for each of theirs, then one for each `moving`."""

    def __init__(self, numbers: Indexing, shape: Sequence[int], indices: SSAValue) -> None:
        self.numbers, self.shape = numbers, shape
        own, vector = known(shape_of(indices)), numbers.vector_axis
        others = [axis for axis in range(len(own)) if axis != vector]
        self.outer = tuple(own[axis] for axis in others)
        if not (
            0 <= vector <= len(own)
            and prod(own[vector : vector + 1]) == len(numbers.started)
            and _are_axes(numbers.started + numbers.batch, len(shape))
            and _are_axes(numbers.collapsed + numbers.batch, len(shape))
            and _are_axes((*numbers.index_batch, vector), max(len(own), vector + 1))
            and _are_axes(numbers.offsets, len(others) + len(numbers.kept(len(shape))))
            and list(numbers.offsets) == sorted(numbers.offsets)
            and len(numbers.offsets) == len(numbers.kept(len(shape)))
            and [shape[at] for at in numbers.batch] == [own[at] for at in numbers.index_batch]
        ):
            raise UnsupportedError("its dimension numbers do not fit its operands")
        self.followed = [others.index(axis) for axis in numbers.index_batch]
        """The axis of `outer` for each of the data's batch axes."""
        self._vectors = transposed(_as_indices(indices), [*others, vector][: len(own)])

    def start(self, axis: int, trailing: int) -> SSAValue:
        """On this axis of the data, with so many axes of 1 behind `outer`."""
        if axis not in self.numbers.started:
            return build.constant(np.zeros((1,) * (len(self.outer) + trailing), np.int64)).result
        at, count = self.numbers.started.index(axis), len(self.numbers.started)
        own = sliced(self._vectors, {len(self.outer): slice(at, at + 1)} if count > 1 else {})
        return reshaped(own, (*self.outer, *[1] * trailing))

    def moving(self, sizes: Sequence[int]) -> list[int]:
        """The data's axes on which slices of these sizes differ or take only a part."""
        numbers, pairs = self.numbers, list(enumerate(zip(sizes, self.shape)))
        if len(sizes) != len(self.shape) or any(
            not 0 <= size <= whole or (size != 1 and at not in numbers.kept(len(sizes)))
            for at, (size, whole) in pairs
        ):
            raise UnsupportedError("its slices do not fit its data")
        return [
            at
            for at, (size, whole) in pairs
            if at in numbers.started or (size != whole and at not in numbers.batch)
        ]

    def places(self) -> list[int]:
        """In the tensor of all slices: of each `outer` axis, then of each that a slice keeps."""
        offsets = self.numbers.offsets
        return [
            *(at for at in range(len(self.outer) + len(offsets)) if at not in offsets),
            *offsets,
        ]


def _are_axes(axes: Sequence[int], rank: int) -> bool:
    return len(set(axes) & set(range(rank))) == len(axes)


def _as_indices(value: SSAValue) -> SSAValue:
    if element_of(value).is_float:
        raise UnsupportedError("it needs integers as indices")
    return truncated(value, I64)


def _counted_on(start: SSAValue, count: int, trailing: int = 0) -> SSAValue:
    if count == 1 and shape_of(start):
        return start
    steps = np.arange(count, dtype=np.int64).reshape(count, *[1] * trailing)
    return build.add(start, build.constant(steps)).result


def gather(context: Context, op: Node) -> SSAValue:
    """A start moves until its slice fits."""
    _refuse_quantized_axes(op)
    data, numbers = context.input(op), indexing_of(op)
    shape, sizes = context.shape(data), op.integers("slice_sizes", 2)
    slices = _Slices(numbers, shape, context.input(op, 1))
    moving, outer = slices.moving(sizes), slices.outer
    cells = (*outer, *(sizes[axis] for axis in moving))
    counts = np.indices(cells, np.int64, sparse=True)
    indices = [context.constant(counts[at]) for at in slices.followed]
    for at, axis in enumerate(moving):
        start = build.clamp(slices.start(axis, len(moving)), 0, shape[axis] - sizes[axis]).result
        indices.append(_counted_on(start, sizes[axis], len(moving) - 1 - at))
    whole = [axis for axis in range(len(shape)) if axis not in (*numbers.batch, *moving)]
    data = transposed(data, [*numbers.batch, *moving, *whole])
    if indices:
        lengths, flat = context.shape(data), indices[0]
        for length, own in zip(lengths[1:], indices[1:]):
            flat = build.add(times(flat, length), own).result
        rows = reshaped(data, (prod(lengths[: len(indices)]), *lengths[len(indices) :]))
        data = build.gather(rows, flat, 0).result
    if context.shape(data) != (spread := (*cells, *(shape[axis] for axis in whole))):
        data = build.broadcast(data, spread).result
    kept, places = numbers.kept(len(shape)), slices.places()
    order = [axis for axis in moving + whole if axis in kept]
    places[len(outer) :] = [numbers.offsets[kept.index(axis)] for axis in order]
    data = reshaped(data, (*outer, *(sizes[axis] for axis in order)))
    return transposed(data, np.argsort(places).tolist())


def scatter(context: Context, op: Node) -> SSAValue:
    """An update that falls outside the data is dropped."""
    refuse_quantized(op)
    reduction, numbers = combiner_of(op), indexing_of(op)
    if reduction is None or len(op.operands) != 3:
        raise UnsupportedError(
            "its body must replace, add, multiply or take an extreme of one input"
        )
    element = context.element(op.result_type())
    data, updates = (truncated(context.input(op, at), element) for at in (0, 2))
    shape = context.shape(data)
    slices = _Slices(numbers, shape, context.input(op, 1))
    outer, places, kept = slices.outer, slices.places(), numbers.kept(len(shape))
    given = context.shape(updates)
    if len(given) != len(places) or tuple(given[at] for at in places[: len(outer)]) != outer:
        raise UnsupportedError("its updates do not fit its indices")
    lengths = {axis: given[at] for axis, at in zip(kept, numbers.offsets)}
    sizes = [lengths.get(axis, 1) for axis in range(len(shape))]
    if 0 in given:
        return data
    moving, rank = slices.moving(sizes), len(outer)
    whole = [axis for axis in range(len(shape)) if axis not in (*numbers.batch, *moving)]
    listed = [at for at in range(rank) if at not in slices.followed]

    # Both become rows, with the axes on which an update stays in front.
    order = [*numbers.batch, *whole, *moving]
    rows = [shape[axis] for axis in order[: len(order) - len(moving)]]
    count = prod(outer[at] for at in listed) * prod(sizes[axis] for axis in moving)
    updates = reshaped(transposed(updates, places), (*outer, *sizes))
    behind = [rank + axis for axis in (*moving, *numbers.batch)]
    arranged = [*slices.followed, *(rank + axis for axis in whole), *listed, *behind]
    updates = reshaped(transposed(updates, arranged), (*rows, count))
    targets = _targets(slices, {axis: sizes[axis] for axis in moving})
    targets = transposed(targets, [*slices.followed, *listed, *range(rank, rank + len(moving))])
    targets = reshaped(targets, (*rows[: len(numbers.batch)], *[1] * len(whole), count))
    data = reshaped(transposed(data, order), (*rows, prod(shape[axis] for axis in moving)))
    data = lookups.scattered(data, targets, updates, len(rows), reduction)
    data = reshaped(data, tuple(shape[axis] for axis in order))
    return transposed(data, np.argsort(order).tolist())


def _targets(slices: _Slices, sizes: Mapping[int, int]) -> SSAValue:
    """Where each cell lies in these axes of the data, flattened. Past their end if outside."""
    end = prod(slices.shape[axis] for axis in sizes)
    flat = build.constant(np.zeros((*slices.outer, *[1] * len(sizes)), np.int64))
    for at, (axis, size) in enumerate(sizes.items()):
        whole = slices.shape[axis]
        own = _counted_on(slices.start(axis, len(sizes)), size, len(sizes) - 1 - at)
        is_inside = build.compare("eq", own, build.clamp(own, 0, whole - 1))
        flat = build.select(is_inside, build.add(times(flat, whole), own), build.scalar(end, own))
    return flat.results[0]


def _starts(context: Context, op: Node, sizes: Sequence[int], first: int) -> dict[int, SSAValue]:
    """For each axis of which it takes a part. They have moved until the part fits."""
    _refuse_quantized_axes(op)
    shape = context.shape(op.operands[0])
    if [context.shape(own) for own in op.operands[first:]] != [()] * len(shape):
        raise UnsupportedError("it needs a scalar start for each axis")
    return {
        axis: build.clamp(_as_indices(context.input(op, first + axis)), 0, whole - size).result
        for axis, (size, whole) in enumerate(zip(sizes, shape))
        if size != whole
    }


def dynamic_slice(context: Context, op: Node) -> SSAValue:
    data, sizes = context.input(op), known(op.terms[0].shape)
    for axis, start in _starts(context, op, sizes, 1).items():
        data = build.gather(data, _counted_on(start, sizes[axis]), axis).result
    return data


def dynamic_update_slice(context: Context, op: Node) -> SSAValue:
    data, update = context.input(op), context.input(op, 1)
    shape, sizes = context.shape(data), context.shape(update)
    if 0 in sizes:
        return data
    masks: list[Operand] = []
    for axis, start in _starts(context, op, sizes, 2).items():
        cells = _counted_on(build.negate(start).result, shape[axis])
        inner = build.clamp(cells, 0, sizes[axis] - 1)
        update = build.gather(update, inner, axis).result
        masks.append(along(build.compare("eq", cells, inner).result, axis, len(shape)))
    return build.select(reduce(build.bit_and, masks), update, data).result if masks else update


def _refuse_quantized_axes(op: Node) -> None:
    """Cells keep their meaning wherever they move only if they all have one scale."""
    kinds = {type_.quantization for type_ in (op.operand_type(), op.result_type())}
    if len(kinds) > 1 or any(kind and kind.axis is not None for kind in kinds):
        refuse_quantized(op)


def top_k(context: Context, op: Node) -> tuple[SSAValue, SSAValue]:
    refuse_quantized(op)
    values, indices = lookups.top(
        context.input(op), -1, op.integer("k"), op.flag("largest", default=True)
    )
    return values, truncated(indices, I32)


def sort(context: Context, op: Node) -> list[SSAValue]:
    """It is always stable."""
    refuse_quantized(op)

    def leads(firsts: Sequence[SSAValue], seconds: Sequence[SSAValue]) -> SSAValue:
        return run_body(context, op, [own for pair in zip(firsts, seconds) for own in pair], 1)[0]

    axis, inputs = op.axis("dimension", default=-1), [*map(context.value, op.operands)]
    return lookups.ordered(inputs, axis, context.shape(inputs[0])[axis], leads)[:-1]
