"""Resize, and Upsample before it."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect.elements import element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.resampling import cubic_weights, weighed
from convir.frontends.common.values.tensors import converted
from convir.frontends.onnx.opsets import since
from convir.shapes.ops.resize import NEAREST, Resize, sampling
from convir.shapes.ops.terms import Term

# A longer axis is not searched. The rounding of its scale is taken to move some place over an edge.
_LONGEST_SEARCH = 1 << 20


def resize(context: Context, op: Node) -> SSAValue:
    data, (term,) = context.input(op), op.terms
    rule = term.rule
    assert isinstance(rule, Resize)
    if op.flag(since(op, "antialias", 18)):
        raise UnsupportedError("convir neither antialiases nor keeps the aspect ratio")
    if rule.mode != "nearest" and not element_of(data).is_float:
        raise UnsupportedError("ONNX does not say how interpolated integers round")
    if rule.mode == "cubic":
        return _cubic(context, op, rule)
    if any(map(_has_doubtful_cell, term.walk())):
        context.note(
            "a nearest Resize has places at a cell's very edge; convir takes its scale as an exact "
            "fraction, where f32 may pick the neighbour"
        )
    return value_of(context, term)


def _has_doubtful_cell(term: Term) -> bool:
    rule = term.rule
    if not isinstance(rule, Resize) or rule.mode != "nearest":
        return False
    for _, size, count, scale in _scaled_axes(term):
        rounded = Fraction(float(np.float32(scale)))
        cells = partial(_cells, rule, size, count)
        if rounded != scale and (count > _LONGEST_SEARCH or cells(rounded) != cells(scale)):
            return True
    return False


def _cells(rule: Resize, size: int, count: int, scale: Fraction) -> list[int]:
    step, offset, unit = sampling(rule.coordinates, size, count, scale)
    offset += NEAREST[rule.nearest](unit)
    return [min(max((at * step + offset) // unit, 0), size - 1) for at in range(count)]


def _scaled_axes(term: Term) -> Iterator[tuple[int, int, int, Fraction]]:
    """Each with its old size, its new one and its scale. A size that is still open gives none."""
    rule = term.rule
    assert isinstance(rule, Resize)
    scales = list(map(Fraction, rule.numerators, rule.denominators))
    for axis, (size, count) in enumerate(zip(term.inputs[0].shape or (), term.shape or ())):
        if size and count is not None:
            scale = scales[axis] if scales else Fraction(count, size)
            if scale != 1:
                yield axis, size, count, scale


def _cubic(context: Context, op: Node, rule: Resize) -> SSAValue:
    """One axis after the other: four gathered cells, times their weights."""
    element = element_of(context.input(op))
    data = converted(context.input(op), element.working)
    known(op.shape())
    known(op.terms[0].shape)
    for axis, size, count, scale in _scaled_axes(op.terms[0]):
        step, offset, unit = sampling(rule.coordinates, size, count, scale)
        places = (np.arange(count)[:, None] * float(step) + offset) / unit
        cells = np.floor(places).astype(np.int64) + np.arange(-1, 3)
        weights = cubic_weights(np.abs(places - cells), op.number("cubic_coeff_a", default=-0.75))
        if op.flag("exclude_outside"):
            weights *= (cells >= 0) & (cells < size)
            weights /= weights.sum(1, keepdims=True)
        data = weighed(context, data, axis, cells, weights)
    return converted(data, element)
