"""Interpolation that `resize` lacks: by tables along one axis, and at the places of a grid."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import element_of
from convir.frontends.common.node import known
from convir.frontends.common.values.activations import plus, times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import compared, kept
from convir.frontends.common.values.lookups import picked
from convir.frontends.common.values.tensors import (
    converted,
    reshaped,
    rounded_once,
    sliced,
    transposed,
)
from convir.readers.live.attributes import shape_of

PADDINGS = ("zeros", "border", "reflection")
_PLACE_ULPS = 2


def weighed(context: Context, data: SSAValue, axis: int, cells: Array, weights: Array) -> SSAValue:
    """Both tables have a row for each output. A cell outside the axis is its nearest."""
    sizes = context.shape(data)
    taps = build.gather(data, context.constant(cells.clip(0, sizes[axis] - 1)), axis)
    shape = (*weights.shape, *[1] * (len(sizes) - 1 - axis))
    factors = context.constant(weights.reshape(shape), element_of(data))
    # A device finds the places in f32, and no weight changes twice as fast as its place.
    slack = 2 * _PLACE_ULPS * np.finfo(np.float32).eps * np.abs(cells).max(1, keepdims=True)
    context.inexact[factors] = np.broadcast_to(slack, weights.shape).reshape(shape)
    return build.reduce("sum", build.mul(taps, factors), [axis + 1]).result


def spread_over(
    context: Context, data: SSAValue, axis: int, size: int, cells: Array, weights: Array | int = 1
) -> SSAValue:
    """The transpose of `weighed`: each of `size` cells takes its share of the rows that name it."""
    shares = np.zeros((size, len(cells)))
    np.add.at(shares, (cells.clip(0, size - 1), np.arange(len(cells))[:, None]), weights)
    readers = np.argsort(shares == 0, 1, "stable")[:, : np.count_nonzero(shares, 1).max(initial=1)]
    return weighed(context, data, axis, readers, np.take_along_axis(shares, readers, 1))


def cubic_weights(distance: Array, a: float) -> Array:
    """Keys's kernel."""
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    return np.where(distance <= 1, near, far)


def sampled(
    data: SSAValue, grid: SSAValue, is_nearest: bool, padding: str, aligns: bool
) -> SSAValue:
    """Reads channels-first images at places from -1 to 1. The grid's last axis starts with x."""
    sizes, (*cells, width) = known(shape_of(data))[2:], known(shape_of(grid))
    if width != len(sizes) or not element_of(data).is_float:
        raise UnsupportedError("it needs floats, and a coordinate for each spatial axis")

    def neighbours(grid: SSAValue, axis: int) -> list[tuple[SSAValue, Operand]]:
        """Each with its weight."""
        size, span = sizes[axis], sizes[axis] - aligns
        coordinate = sliced(grid, {len(cells): slice(width - 1 - axis, width - axis)})
        place = times(plus(coordinate, 1), span / 2)
        if padding == "reflection" and span:
            periods = build.round_even(times(place, 0.5 / span))
            place = build.absolute(build.sub(place, times(periods, 2 * span)))
        place = place if aligns else plus(place, -0.5)
        place = place if padding == "zeros" else build.clamp(place, 0, size - 1)
        if is_nearest:
            return [(build.round_even(place).result, build.scalar(1, place))]
        low = build.floor(place).result
        high = SSAValue.get(plus(low, 1))
        return [(low, build.sub(high, place)), (high, build.sub(place, low))]

    def sample(data: SSAValue, grid: SSAValue) -> Operand:
        data, total = transposed(data, (0, *range(2, width + 2), 1)), build.scalar(0, data)
        for corner in product(*(neighbours(grid, axis) for axis in range(width))):
            places = {at: reshaped(own, tuple(cells)) for at, (own, _) in enumerate(corner, 1)}
            share = picked(data, places, width + 1)
            for (place, weight), size in zip(corner, sizes):
                is_inside = build.bit_and(compared("ge", place, 0), compared("lt", place, size))
                weight = converted(SSAValue.get(weight), element_of(data))
                share = kept(is_inside, build.mul(share, weight))
            total = build.add(total, share)
        return transposed(SSAValue.get(total), (0, width + 1, *range(1, width + 1)))

    return rounded_once(sample, data, grid)


def mapped_grid(matrices: SSAValue, shape: Sequence[int], aligns: bool, lone: int) -> SSAValue:
    """Each matrix times the cells' places from -1 to 1, x first. `lone` is the place of the one
    cell of an axis whose corners are aligned."""
    batch, *sizes, rank = shape
    if shape_of(matrices) != (batch, rank, rank + 1) or not element_of(matrices).is_float:
        raise UnsupportedError("it needs an affine matrix for each image")
    ends = [1 if aligns else 1 - 1 / max(size, 1) for size in sizes]
    lines = ([lone * end] if n == 1 else np.linspace(-end, end, n) for end, n in zip(ends, sizes))
    cells = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(sizes)], -1)

    def mapped(wide: SSAValue) -> SSAValue:
        points = build.constant(cells.reshape(-1, rank + 1).astype(dtype_of(element_of(wide))))
        return reshaped(build.matmul(points, transposed(wide, (0, 2, 1))).result, tuple(shape))

    return rounded_once(mapped, matrices)
