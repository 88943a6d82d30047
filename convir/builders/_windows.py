"""Convolutions and pools."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr, UnitAttr

from convir.builders._building import Op, public
from convir.dialect import builders as build
from convir.dialect.builders import AnyElement
from convir.dialect.constants import AnyOperand as Operand
from convir.dialect.constants import tensor
from convir.dialect.ops.convolution import ConvOp
from convir.dialect.properties import integer_attribute
from convir.shapes.layout import Shape
from convir.shapes.query import AnyPadding, PerAxis, per_axis, read_layout, read_pool, read_windows

conv2d = public(build.conv2d)
conv2d_transpose = public(build.conv2d_transpose)


@public
def conv(
    input: Operand,
    filter: Operand,
    bias: Operand | None = None,
    *,
    layout: str,
    filter_layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    groups: int = 1,
    input_zero_point: int = 0,
    filter_zero_point: int | Sequence[int] = 0,
    element: AnyElement | None = None,
    result_layout: str | None = None,
    input_dilations: PerAxis = 1,
    reversed: bool | Sequence[bool] = False,
    batch_groups: int = 1,
) -> Op:
    """`conv2d` for as many spatial axes as the layouts have, and the rest of `convir.conv`."""
    rank = _spatial_rank(layout)
    mode, windows = read_windows(rank, strides, dilations, padding, 0)
    gaps = per_axis("input_dilations", input_dilations, rank)
    windows = [
        window._replace(input_dilation=gap, reversed=bool(flip))
        for window, gap, flip in zip(windows, gaps, per_axis("reversed", reversed, rank))
    ]
    properties = build.window_properties(mode, windows) | {
        "result_layout": None if result_layout is None else StringAttr(result_layout),
        "batch_groups": None if batch_groups == 1 else integer_attribute(batch_groups),
    }
    points = input_zero_point, filter_zero_point
    properties |= build.conv_properties(layout, filter_layout, groups, *points)
    return build.convolution(ConvOp, input, filter, bias, properties, element)


@public
def conv_transpose(
    input: Operand,
    filter: Operand,
    bias: Operand | None = None,
    *,
    layout: str,
    filter_layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    groups: int = 1,
    output_padding: PerAxis = 0,
    input_zero_point: int = 0,
    filter_zero_point: int | Sequence[int] = 0,
    element: AnyElement | None = None,
    shape: Shape | None = None,
) -> Op:
    """`conv2d_transpose` for as many spatial axes as the layouts have. It makes a `convir.conv`."""
    windows = read_windows(_spatial_rank(layout), strides, dilations, padding, output_padding)
    properties = build.window_properties(*windows) | {"transposed": UnitAttr()}
    points = input_zero_point, filter_zero_point
    properties |= build.conv_properties(layout, filter_layout, groups, *points)
    return build.convolution(ConvOp, input, filter, bias, properties, element, shape)


def _spatial_rank(layout: str) -> int:
    return len(read_layout("layout", layout, "NC", optional="NC").spatial)


@public
def max_pool(
    input: Operand,
    kernel: PerAxis,
    *,
    layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    ceil_mode: bool = False,
) -> Op:
    """`ceil_mode` keeps an incomplete last window, unless it starts past the input."""
    window = read_pool(layout, kernel, strides, dilations, padding, ceil_mode)
    return build.pool("max", tensor(input), window)


@public
def min_pool(
    input: Operand,
    kernel: PerAxis,
    *,
    layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    ceil_mode: bool = False,
) -> Op:
    window = read_pool(layout, kernel, strides, dilations, padding, ceil_mode)
    return build.pool("min", tensor(input), window)


@public
def sum_pool(
    input: Operand,
    kernel: PerAxis,
    *,
    layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    ceil_mode: bool = False,
) -> Op:
    window = read_pool(layout, kernel, strides, dilations, padding, ceil_mode)
    return build.pool("sum", tensor(input), window)


@public
def avg_pool(
    input: Operand,
    kernel: PerAxis,
    *,
    layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    ceil_mode: bool = False,
    count_padding: bool = False,
) -> Op:
    """With `count_padding`, padded cells count towards the divisor."""
    window = read_pool(layout, kernel, strides, dilations, padding, ceil_mode)
    return build.pool("avg", tensor(input), window, count_padding)


@public
def max_pool2d(
    input: Operand,
    *,
    layout: str,
    kernel: PerAxis,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    ceil_mode: bool = False,
) -> Op:
    """`ceil_mode` keeps an incomplete last window, unless it starts past the input."""
    window = read_pool(layout, kernel, strides, dilations, padding, ceil_mode, rank=2)
    return build.pool("max", tensor(input), window)


@public
def avg_pool2d(
    input: Operand,
    *,
    layout: str,
    kernel: PerAxis,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    ceil_mode: bool = False,
    count_padding: bool = False,
) -> Op:
    """With `count_padding`, padded cells count towards the divisor."""
    window = read_pool(layout, kernel, strides, dilations, padding, ceil_mode, rank=2)
    return build.pool("avg", tensor(input), window, count_padding)
