"""Resizes, whose places TensorFlow and its Lite kernels compute in f32 or in fixed point."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import F32, I32, I64, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.tensors import along, converted, truncated
from convir.frontends.tensorflow.values.integers import Built, halved
from convir.frontends.tensorflow.values.lookups import rounded
from convir.shapes.ops.resize import Resize

_FRACTION_BITS = 10


def nearest(context: Context, op: Node) -> SSAValue:
    value = context.input(op)
    for axis in (1, 2):
        places = _places(op, axis)
        cells = rounded(places) if op.flag("align_corners") else np.floor(places)
        value = _taken(context, value, cells, axis)
    return value


def bilinear(context: Context, op: Node) -> Operand:
    value = context.input(op)
    is_aligned, is_centred = op.flag("align_corners"), op.flag("half_pixel_centers")
    if is_aligned and is_centred:
        raise UnsupportedError("it has both 'align_corners' and 'half_pixel_centers'")
    if op.name.startswith("tfl.") and not element_of(value).is_float:
        is_signed = element_of(value).least < 0
        return (_in_fixed_point if is_signed else _through_f32)(context, op, value)
    coordinates = "align_corners" if is_aligned else "half_pixel" if is_centred else "asymmetric"
    rule = Resize("linear", known(op.terms[0].shape), coordinates=coordinates)
    return build.resize(converted(value, F32) if op.name.startswith("tf.") else value, rule)


def _in_fixed_point(context: Context, op: Node, value: SSAValue) -> SSAValue:
    """The stored integers are interpolated, whatever their scale and zero point."""
    total, one = Built(value), 1 << _FRACTION_BITS
    for axis in (1, 2):
        size, output, count = _spans(op, axis)
        step = (one * size + output // 2) // output
        places = np.arange(count) * step + (step // 2 - one // 2) * op.flag("half_pixel_centers")
        below = (places // one).clip(0)
        low, high = (
            Built(_taken(context, total.value, c, axis)) for c in (below, -(-places // one))
        )
        weights = Built(along(context.constant(places - one * below, I64), axis, 4))
        total = low * one + (high - low) * weights
    return converted(halved(total, 2 * _FRACTION_BITS).value, element_of(value))


def _through_f32(context: Context, op: Node, value: SSAValue) -> SSAValue:
    """The kernel of unsigned bytes sums four products, and its order decides ties."""
    corners: list[tuple[SSAValue, list[SSAValue]]] = [(converted(value, F32), [])]
    for axis in (1, 2):
        places = _places(op, axis, np.float32(0.5 * op.flag("half_pixel_centers")))
        below = np.floor(places).clip(0)
        sides = (below, 1 - (places - below)), (np.ceil(places), places - below)
        corners = [
            (_taken(context, part, cells, axis), [*own, along(context.constant(weights), axis, 4)])
            for cells, weights in sides
            for part, own in corners
        ]
    total, *others = (build.mul(build.mul(part, own[0]), own[1]) for part, own in corners)
    for other in (*others, context.constant(0.5, F32)):
        total = build.add(total, other)
    return truncated(total.result, element_of(value))


def _spans(op: Node, axis: int) -> tuple[int, int, int]:
    """A length of the input, that of the result which it becomes, and the result's size."""
    size, output = (known(shape)[axis] for shape in (op.shape(), op.terms[0].shape))
    if min(size, output) < 1:
        raise UnsupportedError("it needs positive sizes")
    is_aligned = op.flag("align_corners") and output > 1
    return size - is_aligned, output - is_aligned, output


def _places(op: Node, axis: int, less: float | np.float32 = 0) -> NDArray[Any]:
    size, output, count = _spans(op, axis)
    centres = np.arange(count, dtype=np.float32) + 0.5 * op.flag("half_pixel_centers")
    return centres * (np.float32(size) / np.float32(output)) - less


def _taken(context: Context, value: SSAValue, cells: NDArray[Any], axis: int) -> SSAValue:
    inside = cells.clip(0, context.shape(value)[axis] - 1)
    return build.gather(value, context.constant(inside, I32), axis).result
