"""Imports any convolution or pool from what its frontend has read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Literal

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import F32, F64, I32, I64, Element, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.reading import Reading
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import refuse_truth_values
from convir.frontends.common.values.tensors import converted, reshaped, transposed, truncated
from convir.readers.live.attributes import shape_of
from convir.shapes import arithmetic
from convir.shapes.conv import Conv
from convir.shapes.geometry import resolve
from convir.shapes.layout import Layout, Shape, agree, refined
from convir.shapes.rules import judge


def checked_reading(op: Node, reading: Reading | None = None) -> Reading:
    """The op's reading with its bound sizes, unless one is given. It always has a `conv`."""
    assert op.verdict is not None, "its row has a window"
    reading = reading or op.verdict.reading
    if reading.conv is None:
        raise UnsupportedError(op.verdict.unchecked or "convir cannot read it")
    for finding in op.verdict.findings if reading.conv.rounding == "ceil" else ():
        if finding.code == "empty-window":
            raise UnsupportedError(f"it {finding.message}, and such a window has no value")
    if not reading.conv.is_pool:
        refuse_truth_values(op)
    return reading


def conv_of(reading: Reading) -> Conv:
    assert reading.conv is not None, "only a checked reading is imported"
    return reading.conv


def checked_conv(op: Node) -> Conv:
    return conv_of(checked_reading(op))


def import_convolution(context: Context, op: Node) -> SSAValue:
    """The sum with its bias, in the declared element type."""
    reading = checked_reading(op)
    places, results = reading.operands, op.result_types
    return convolve(
        context,
        conv_of(reading),
        context.input(op, places["input"]),
        context.input(op, places["filter"]),
        context.operand(op, places["bias"]) if "bias" in places else None,
        element=context.element(results[0]) if results and results[0].element else None,
    )


def convolve(
    context: Context,
    conv: Conv,
    input: SSAValue,
    filter: SSAValue,
    bias: SSAValue | None = None,
    *,
    input_zero_point: int = 0,
    filter_zero_point: int | Sequence[int] = 0,
    element: Element | None = None,
) -> SSAValue:
    """Computes a valid `conv` on these values, with any layouts, group source and rounding.

    The bias has any shape with one value, or one for each output channel. Floats of different
    types meet in the widest; an integer `element` narrower than the sum wraps.
    """
    input = _as_read(input, conv.input)
    conv = conv._replace(input=shape_of(input), filter=shape_of(filter), bias=None)
    shape = _result_shape(conv)
    work = _sum_element(element_of(input), element_of(filter), element)
    if 0 in shape:
        return context.constant(np.zeros(known(shape)), element or work)
    channels = judge(conv).channels
    plain, input, filter = _with_plain_layouts(_with_floor_rounding(conv), input, filter)
    plain = plain._replace(groups=known((channels.groups,))[0], group_source="given")
    if work.is_float:
        if input_zero_point or np.any(filter_zero_point):
            raise UnsupportedError("it has a zero point, but sums in floating point")
        if element_of(input) != element_of(filter) or element_of(input).working != work.working:
            input, filter = converted(input, work), converted(filter, work)
    if bias is not None:
        bias = _flat_bias(bias, known((channels.result,))[0], work, element_of(input))
    result = build.from_conv(
        plain,
        input,
        filter,
        bias,
        input_zero_point=input_zero_point,
        filter_zero_point=filter_zero_point,
        element=work,
    ).result
    result = truncated(result, element or work)
    return _as_declared(result, conv, shape)


def pool(
    context: Context,
    kind: Literal["max", "min", "sum", "avg"],
    conv: Conv,
    input: SSAValue,
    *,
    count_padding: bool = False,
) -> SSAValue:
    """Computes a valid pool on this value, in its element type."""
    input = _as_read(input, conv.input)
    conv = conv._replace(input=shape_of(input))
    if None in conv.kernel_sizes:
        raise UnsupportedError("its window is not constant")
    shape = _result_shape(conv)
    if 0 in shape:
        return context.constant(np.zeros(known(shape)), element_of(input))
    bare = conv._replace(result=None, flat_result=False, short_result=False)
    result = build.pool(kind, input, bare, count_padding=count_padding).result
    return _as_declared(result, conv, shape)


def _as_read(input_: SSAValue, shape: Shape | None) -> SSAValue:
    """Undoes a flattening that the frontend has looked through."""
    if shape is None or agree(shape_of(input_), shape):
        return input_
    if prod(known(shape_of(input_))) != prod(known(shape)):
        raise UnsupportedError("its input is not stored as the op describes it")
    return reshaped(input_, shape)


def _result_shape(conv: Conv) -> Shape:
    for window in conv.windows:
        unused = (window.low, window.high) if conv.padding != "EXPLICIT" else ()
        if window.count(None) > unused.count(None):
            raise UnsupportedError("its window is not constant")
    judgement = judge(conv)
    shape = judgement.inferred
    if shape is None:
        raise UnsupportedError("no result shape follows from its operands")
    if conv.direction == "gradient" and None in judgement.sizes:
        known(conv.input)
        raise UnsupportedError("its result's size is neither declared nor constant")
    if conv.short_result and conv.result is not None:
        return refined(shape, conv.result)
    return shape


def _with_floor_rounding(conv: Conv) -> Conv:
    """A last, incomplete window reads zeros, which is more padding."""
    if conv.rounding not in ("ceil", "ceil-inside") or conv.padding.startswith("SAME"):
        return conv._replace(rounding="floor")
    known(conv.input)
    windows = list(conv.windows)
    for at, axis in enumerate(resolve(conv).axes):
        covered = arithmetic.covered(axis.output, axis.extent, axis.stride)
        windows[at] = windows[at]._replace(low=axis.low, high=covered - axis.input - axis.low)
    return conv._replace(
        windows=tuple(windows), padding="EXPLICIT", rounding="floor", negative_padding=True
    )


@lru_cache
def _plain_layout(layout: Layout, labels: str) -> tuple[Layout, Sequence[int]]:
    """The layout with both labels and no split axis but vectors, and the order of the old axes
    from which a reshape gives it."""
    loose = [label for label in layout.axes if label.islower() and label not in layout.blocks]
    axes = [label for label in layout.axes if label not in loose]
    order = [
        layout.positions[part]
        for label in axes
        for part in ((label, label.lower()) if label.lower() in loose else (label,))
    ]
    first, last = labels
    if last not in axes:
        axes.append(last)
    if first not in axes:
        axes.insert(0 if first == "N" else axes.index(last), first)
    return Layout(axes, layout.blocks), order


def _plain_shape(shape: Shape, layout: Layout, plain: Layout) -> Shape:
    return tuple(
        shape[layout.positions[label]]
        if label.isdigit() or label.lower() in layout.blocks
        else layout.size(shape, label)
        for label in plain.axes
    )


def _with_plain_layouts(
    conv: Conv, input_: SSAValue, filter_: SSAValue
) -> tuple[Conv, SSAValue, SSAValue]:
    """Depthwise and grouped spellings become the one that the fast kernels know."""

    def plain(value: SSAValue, layout: Layout, labels: str) -> tuple[SSAValue, Layout]:
        new, order = _plain_layout(layout, labels)
        return reshaped(transposed(value, order), _plain_shape(shape_of(value), layout, new)), new

    assert conv.filter_layout is not None
    input_, input_layout = plain(input_, conv.input_layout, "NC")
    filter_, filter_layout = plain(filter_, conv.filter_layout, "IO")
    requested = conv.requested
    if conv.direction == "gradient":
        requested = judge(conv).sizes
    conv = conv._replace(
        input_layout=input_layout,
        filter_layout=filter_layout,
        result_layout=_plain_layout(conv.result_layout, "NC")[0],
        result=None,
        requested=requested,
        flat_result=False,
        short_result=False,
    )
    return conv, input_, filter_


def _as_declared(result: SSAValue, conv: Conv, shape: Shape) -> SSAValue:
    """From the plain layout to the op's own, and to the size of a result that stops short."""
    if conv.flat_result:
        return reshaped(result, shape)
    layout = conv.result_layout
    plain, order = (layout, range(layout.rank)) if conv.is_pool else _plain_layout(layout, "NC")
    wanted = layout.spatial_sizes(shape)
    if not agree(plain.spatial_sizes(shape_of(result)), wanted):
        parts = [slice(wanted[int(axis)] if axis.isdigit() else None) for axis in plain.axes]
        result = build.slice(result, parts).result
    if plain == layout:
        return result
    result = reshaped(result, known(tuple(shape[at] for at in order)))
    return transposed(result, [order.index(at) for at in range(layout.rank)])


def _sum_element(input_: Element, filter_: Element, result: Element | None) -> Element:
    floats = [element for element in (input_, filter_, result) if element and element.is_float]
    if floats:
        return floats[0] if len(set(floats)) == 1 else F64 if F64 in floats else F32
    return I64 if I64 in (input_, filter_, result) else I32


def _flat_bias(bias: SSAValue, channels: int, work: Element, input_: Element) -> SSAValue:
    count = prod(known(shape_of(bias)))
    if count not in (1, channels):
        raise UnsupportedError("its bias is packed for a device")
    bias = reshaped(bias, (count,))
    if element_of(bias) not in (work, work.working, input_ if work.is_float else I32):
        bias = converted(bias, work.working) if work.is_float else truncated(bias, work)
    return bias if count == channels else build.broadcast(bias, (channels,)).result
