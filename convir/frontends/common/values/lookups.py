"""The ops that pick, place or rank values by indices, composed of `gather` and comparisons."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import I32, I64, element_of
from convir.dialect.ops.reduction import neutral
from convir.frontends.common.node import known
from convir.frontends.common.values.activations import plus, times
from convir.frontends.common.values.tensors import (
    converted,
    reshaped,
    sliced,
    transposed,
    truncated,
)
from convir.readers.live.attributes import shape_of
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout

_MOST_PAIRS, _PAIRS_AT_ONCE = 1 << 29, 1 << 24
COMBINE = {"sum": build.add, "product": build.mul, "max": build.maximum, "min": build.minimum}


def from_start(indices: SSAValue, size: int) -> SSAValue:
    own = truncated(indices, I64)
    return build.select(build.compare("lt", own, build.scalar(0, own)), plus(own, size), own).result


def _counting(stop: int, start: int = 0, *, column: bool = False) -> SSAValue:
    numbers = np.arange(start, stop, dtype=np.int64)
    return build.constant(numbers[:, None] if column else numbers).result


def _swapped(value: SSAValue, axis: int) -> SSAValue:
    """This axis with the last."""
    order = list(range(len(shape_of(value))))
    order[axis], order[-1] = order[-1], order[axis]
    return transposed(value, order)


def _row(value: SSAValue, start: int, stop: int) -> SSAValue:
    """That part of the last axis, with an axis of 1 before it."""
    *others, size = known(shape_of(value))
    part = sliced(value, {len(others): slice(start, stop)})
    return reshaped(part, (*others, 1, min(stop, size) - start))


def _runs(count: int, partners: int) -> list[tuple[int, int]]:
    """Parts of `count` values that each meet so many others, few enough to fit in memory."""
    if count * partners > _MOST_PAIRS:
        raise UnsupportedError(f"it would compare more than the limit of {_MOST_PAIRS} pairs")
    step = max(_PAIRS_AT_ONCE // max(partners, 1), 1)
    return [(start, min(start + step, count)) for start in range(0, count, step)]


def flat_places(indices: Mapping[int, SSAValue], shape: Sequence[int]) -> SSAValue:
    """In a flattened tensor of this shape. The indices of its axes broadcast with each other.

    An axis without indices follows the same axis of theirs. As in `gather`, a negative index
    counts from the end, and one out of range is clamped.
    """
    outer = np.broadcast_shapes(*(known(shape_of(own)) for own in indices.values()))
    places = build.constant(np.zeros((1,) * len(outer), np.int64))
    for axis, size in enumerate(shape):
        if axis in indices:
            own = build.clamp(from_start(indices[axis], size), 0, max(size - 1, 0))
        elif axis < len(outer) and outer[axis] <= size:
            own = build.constant(np.indices(outer, np.int64, sparse=True)[axis])
        else:
            raise UnsupportedError(f"its indices do not fit its data on axis {axis}")
        places = build.add(places, times(own, prod(shape[axis + 1 :])))
    return SSAValue.get(places)


def picked(data: SSAValue, indices: Mapping[int, SSAValue], rank: int) -> SSAValue:
    """Indexes the first `rank` axes as `flat_places` says, and keeps the others."""
    shape = known(shape_of(data))
    rows = reshaped(data, (prod(shape[:rank]), *shape[rank:]))
    return build.gather(rows, flat_places(indices, shape[:rank]), 0).result


def scattered(
    data: SSAValue, indices: SSAValue, updates: SSAValue, axis: int, reduction: str = ""
) -> SSAValue:
    """Each update goes to its index on this axis. The indices broadcast to the updates.

    Without a `reduction` the last update wins. One whose index is out of range is dropped.
    """
    data, indices, updates = (_swapped(own, axis) for own in (data, indices, updates))
    (*others, size), (*own, count) = known(shape_of(data)), known(shape_of(updates))
    if own != others:
        raise UnsupportedError("convir needs updates as long as the data on the other axes")
    indices, last = from_start(indices, size), len(others) + 1
    cells, sources = _counting(size, column=True), _counting(size)
    for start, stop in _runs(
        count, size * prod(others if reduction else known(shape_of(indices))[:-1])
    ):
        hits = build.compare("eq", _row(indices, start, stop), cells)
        if reduction:
            filler = build.scalar(neutral(reduction, element_of(data)), data)
            found = build.select(hits, _row(updates, start, stop), filler)
            data = COMBINE[reduction](data, build.reduce(reduction, found, [last])).result
        else:
            found = build.select(hits, _counting(size + stop, size + start), build.scalar(0, cells))
            sources = build.maximum(sources, build.reduce("max", found, [last])).result
    if not reduction:
        both = build.concat([data, updates], last - 1).result
        data = picked(both, {last - 1: build.broadcast(sources, (*others, size)).result}, last)
    return _swapped(data, axis)


def top(data: SSAValue, axis: int, count: int, largest: bool = True) -> tuple[SSAValue, SSAValue]:
    """The values in order, and their indices. The first of equals leads, and NaN is largest."""

    def leads(firsts: Sequence[SSAValue], seconds: Sequence[SSAValue]) -> Operand:
        high, low = (*firsts, *seconds) if largest else (*seconds, *firsts)
        is_nan = build.bit_and(build.compare("ne", high, high), build.compare("eq", low, low))
        return build.bit_or(build.compare("gt", high, low), is_nan)

    values, indices = ordered([data], axis, count, leads)
    return values, indices


def ordered(
    inputs: Sequence[SSAValue],
    axis: int,
    count: int,
    leads: Callable[[Sequence[SSAValue], Sequence[SSAValue]], Operand],
) -> list[SSAValue]:
    """The first `count` cells of each input in the order that `leads` says, then their indices."""
    inputs = [_swapped(data, axis) for data in inputs]
    *others, size = shape = known(shape_of(inputs[0]))
    own, last = [reshaped(data, (*shape, 1)) for data in inputs], len(shape)
    places = build.constant(np.zeros(shape, np.int32))
    for start, stop in _runs(size, prod(shape)):
        other = [_row(data, start, stop) for data in inputs]
        is_earlier = build.compare("lt", _counting(stop, start), _counting(size, column=True))
        is_led = leads(other, own)
        is_tie = build.compare("eq", is_led, leads(own, other))
        ahead = converted(build.select(is_tie, is_earlier, is_led).result, I32)
        places = build.add(places, build.reduce("sum", ahead, [last]))
    wanted = converted(_counting(count, column=True), I32)
    hits = build.compare("eq", reshaped(places.results[0], (*others, 1, size)), wanted)
    indices = converted(build.argmax(hits, last).result, I64)
    found = (picked(data, {last - 1: indices}, last) for data in inputs)
    return [_swapped(value, axis) for value in (*found, indices)]


def cumulative_sum(data: SSAValue, axis: int) -> SSAValue:
    data = _swapped(data, axis)
    shape = known(shape_of(data))
    _runs(shape[-1], prod(shape))
    layout, window = Layout(map(str, range(len(shape)))), Window(low=max(shape[-1] - 1, 0))
    windows, kernel = (*[Window()] * (len(shape) - 1), window), (*[1] * (len(shape) - 1), shape[-1])
    conv = Conv(shape, None, None, layout, None, layout, windows, kernel=kernel)
    return _swapped(build.pool("sum", data, conv).result if prod(shape) else data, axis)
