"""Interpolation that `resize` lacks: each output is a weighted sum of cells along one axis."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect import builders as build
from convir.dialect.constants import Array
from convir.dialect.elements import element_of
from convir.frontends.common.values.context import Context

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


def cubic_weights(distance: Array, a: float) -> Array:
    """Keys's kernel."""
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    return np.where(distance <= 1, near, far)
