"""The values of gradient ops, composed from their forward op's `Conv`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.constants import Array
from convir.dialect.elements import element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import window_tables
from convir.frontends.common.values.context import Context, Result
from convir.frontends.common.values.tensors import converted, reshaped, rounded_once, transposed
from convir.frontends.common.values.window_tables import Table
from convir.frontends.common.values.windows import checked_reading, conv_of, convolve
from convir.readers.live.attributes import shape_of
from convir.shapes import arithmetic
from convir.shapes.conv import Conv, Window
from convir.shapes.geometry import Geometry, resolve
from convir.shapes.gradients import Gradient
from convir.shapes.layout import Layout


def checked_gradient(op: Node) -> tuple[Conv, Gradient]:
    """With the forward op, whose sizes are all known."""
    reading = checked_reading(op)
    conv = conv_of(reading)
    assert reading.gradient is not None, "its row is a gradient's"
    for shape in (conv.input, conv.result, conv.kernel_sizes if conv.is_pool else conv.filter):
        if shape is None or None in shape:
            known(op.operand_types[reading.gradient.like_result[0]].shape)
            raise UnsupportedError("its sizes are neither declared nor constant")
    if conv.groups is None or any(None in window for window in conv.windows):
        raise UnsupportedError("its window is not constant")
    return conv._replace(result_operand=None, bias=None), reading.gradient


def convolution(context: Context, op: Node) -> list[Result]:
    """The gradient of an input is a convolution the other way. So a transposed op's filter has
    the gradient of a forward op's, with the input and the result exchanged."""
    conv, gradient = checked_gradient(op)
    geometry, incoming = resolve(conv), context.input(op, gradient.like_result[0])
    if not element_of(incoming).is_float:
        raise UnsupportedError("convir computes gradients only of floats")

    def operand(name: str) -> SSAValue:
        return context.input(op, gradient.operands[name])

    opposite, results = _opposite(conv, geometry), list[Result]()
    for of, _, shape in gradient.results:
        if of is None:
            results.append(UnsupportedError("its 'output_mask' does not ask for this result"))
        elif 0 in (*known(shape), *known(conv.result)):
            results.append(context.constant(np.zeros(known(shape)), element_of(incoming)))
        elif of == "input":
            results.append(convolve(context, opposite, incoming, operand("filter")))
        elif of == "filter" and geometry.transposed:
            results.append(_of_filter(context, opposite, geometry, incoming, operand("input")))
        elif of == "filter":
            results.append(_of_filter(context, conv, geometry, operand("input"), incoming))
        else:
            axes = [at for at, label in enumerate(conv.result_layout.axes) if label != "C"]
            results.append(build.reduce("sum", incoming, axes))
    return results


def _relabelled(layout: Layout, **labels: str) -> Layout:
    return Layout(labels.get(label, label) for label in layout.axes)


def _opposite(conv: Conv, geometry: Geometry) -> Conv:
    """From the forward op's result to its input."""
    assert conv.filter_layout is not None
    return Conv(
        conv.result,
        conv.filter,
        conv.input,
        conv.result_layout,
        _relabelled(conv.filter_layout, O="I", I="O", o="i"),
        conv.input_layout,
        tuple(Window(axis.stride, axis.dilation, axis.low, axis.high) for axis in geometry.axes),
        direction="forward" if geometry.transposed else "gradient",
        groups=geometry.groups,
        negative_padding=True,
    )


def _of_filter(
    context: Context, conv: Conv, geometry: Geometry, data: SSAValue, incoming: SSAValue
) -> SSAValue:
    """The gradient slides over the data, and the batch is summed as channels are."""
    assert conv.filter_layout is not None
    sizes = known(conv.input_layout.spatial_sizes(conv.input))
    counts = known(conv.result_layout.spatial_sizes(conv.result))
    windows = tuple(
        Window(
            axis.dilation,
            axis.stride,
            axis.low,
            arithmetic.covered(count, axis.extent, axis.stride) - size - axis.low,
        )
        for axis, size, count in zip(geometry.axes, sizes, counts)
    )
    is_depthwise = "o" in conv.filter_layout.axes
    labels = {"O": "N", "o": "C"} if is_depthwise else {"O": "C", "I": "N"}
    slid = Conv(
        conv.input,
        conv.result,
        None,
        _relabelled(conv.input_layout, N="C", C="N"),
        _relabelled(conv.result_layout, N="I", C="O"),
        _relabelled(conv.filter_layout, **labels),
        windows,
        batch_groups=geometry.groups,
        negative_padding=True,
    )
    return reshaped(convolve(context, slid, data, incoming), known(conv.filter))


def sliding_tables(conv: Conv) -> list[Table]:
    return [window_tables.sliding_table(axis) for axis in resolve(conv).axes]


def of_average(
    context: Context, conv: Conv, incoming: SSAValue, tables: Sequence[Table], divisors: Array
) -> SSAValue:
    """`divisors` has one for each window, or one for all."""

    def spread(value: SSAValue) -> SSAValue:
        value = build.div(value, context.constant(divisors, element_of(value))).result
        for axis, (table, size) in enumerate(zip(tables, _sizes(conv))):
            at = len(shape_of(value)) - len(tables) + axis
            value = build.reduce("sum", over_windows(value, table, size, at), [at + 1]).result
        return value

    if not element_of(incoming).is_float:
        raise UnsupportedError("convir computes gradients only of floats")
    return _with_spatial_axes_last(context, conv, partial(rounded_once, spread), incoming)


def of_maximum(
    context: Context,
    conv: Conv,
    incoming: SSAValue,
    tables: Sequence[Table],
    *,
    data: SSAValue | None = None,
    places: SSAValue | None = None,
) -> SSAValue:
    """Each window's gradient goes to its cell in `places`, or to its first maximum in `data`."""
    sizes, element = _sizes(conv), element_of(incoming)

    def spread(value: SSAValue, other: SSAValue) -> SSAValue:
        chosen = other if places else window_tables.places_of_maxima(other, tables)
        value, first = converted(value, element.working), len(shape_of(value)) - len(tables)
        for axis, (table, size) in enumerate(zip(tables, sizes)):
            value, chosen = (
                over_windows(v, table, size, first + 2 * axis) for v in (value, chosen)
            )
        cells = np.arange(prod(sizes)).reshape([n for size in sizes for n in (size, 1)])
        is_chosen = build.compare("eq", chosen, context.constant(cells, element_of(chosen)))
        shares = build.select(is_chosen, value, build.scalar(0, value))
        total = build.reduce("sum", shares, range(first + 1, first + 2 * len(tables), 2))
        return converted(total.result, element)

    other = places or data
    assert other is not None
    return _with_spatial_axes_last(context, conv, spread, incoming, other)


def _sizes(conv: Conv) -> tuple[int, ...]:
    return known(conv.input_layout.spatial_sizes(conv.input))


def _with_spatial_axes_last(
    context: Context, conv: Conv, compute: Callable[..., SSAValue], *values: SSAValue
) -> SSAValue:
    if 0 in (*known(conv.input), *known(conv.result)):
        return context.constant(np.zeros(known(conv.input)), element_of(values[0]))
    layout = conv.input_layout
    order = [*(at for at in range(layout.rank) if at not in layout.spatial), *layout.spatial]
    result = compute(*(transposed(value, order) for value in values))
    return transposed(result, [order.index(at) for at in range(layout.rank)])


def over_windows(value: SSAValue, table: Table, size: int, axis: int) -> SSAValue:
    """Turns an axis of windows into two: the input's cells, and the windows that hold each."""
    windows, taps = np.nonzero(table >= 0)
    order = np.argsort(cells := table[windows, taps], kind="stable")
    cells, windows = cells[order], windows[order]
    places = np.arange(len(cells)) - np.searchsorted(cells, cells)
    holders = np.full((size, places.max(initial=0) + 1), -1)
    holders[cells, places] = windows
    rank = len(shape_of(value))
    # Index -1 then reads a zero.
    padded = build.pad(value, [0] * rank, [int(at == axis) for at in range(rank)])
    return build.gather(padded, build.constant(holders), axis).result
