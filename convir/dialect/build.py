"""Builders that infer the result type, so that a frontend cannot declare a wrong one.

Each returns the new op, which an `ImplicitBuilder` inserts and anybody else must. Each raises
`ShapeError` with every rule that the op would break.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TypeAlias

from xdsl.dialects.builtin import (
    DenseArrayBase,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    UnitAttr,
    f64,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue

from convir._errors import ShapeError, UnsupportedError
from convir.dialect.attributes import PaddingAttr, integer_array
from convir.dialect.constants import constant
from convir.dialect.convolution import Conv2DOp, Conv2DTransposeOp, ConvolutionOp, ConvOp
from convir.dialect.elements import ELEMENTS, I32, Element, element_of, shape_of
from convir.dialect.elementwise import AddOp, CastOp, ClampOp, MulOp, ReluOp
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout, Shape
from convir.shapes.normal import normalized
from convir.shapes.query import AnyPadding, Padding, Pair, read_windows

__all__ = ["add", "cast", "clamp", "constant", "conv2d", "conv2d_transpose", "from_conv"]
__all__ += ["mul", "relu"]

Operand: TypeAlias = SSAValue | Operation
AnyElement: TypeAlias = Element | Attribute | str
"""An xDSL type such as `f32`, or its name."""

_NO_PADDING = Padding()


def conv2d(
    input: Operand,
    filter: Operand,
    bias: Operand | None = None,
    *,
    layout: str,
    filter_layout: str,
    strides: Pair = 1,
    dilations: Pair = 1,
    padding: AnyPadding = _NO_PADDING,
    groups: int = 1,
    input_zero_point: int = 0,
    filter_zero_point: int | Sequence[int] = 0,
    element: AnyElement | None = None,
) -> Conv2DOp:
    """The result's `element` is by default the input's, or i32 for integers."""
    properties = _common(layout, filter_layout, groups, input_zero_point, filter_zero_point)
    properties |= window_properties(*read_windows(strides, dilations, padding, 0))
    return Conv2DOp.inferred(_operands(input, filter, bias), properties, _result(input, element))


def conv2d_transpose(
    input: Operand,
    filter: Operand,
    bias: Operand | None = None,
    *,
    layout: str,
    filter_layout: str,
    strides: Pair = 1,
    dilations: Pair = 1,
    padding: AnyPadding = _NO_PADDING,
    groups: int = 1,
    output_padding: Pair = 0,
    input_zero_point: int = 0,
    filter_zero_point: int | Sequence[int] = 0,
    element: AnyElement | None = None,
    shape: Shape | None = None,
) -> Conv2DTransposeOp:
    """Under SAME and VALID padding several results fit; `shape` chooses among them."""
    properties = _common(layout, filter_layout, groups, input_zero_point, filter_zero_point)
    properties |= window_properties(*read_windows(strides, dilations, padding, output_padding))
    operands = _operands(input, filter, bias)
    return Conv2DTransposeOp.inferred(operands, properties, _result(input, element), shape)


def from_conv(
    conv: Conv,
    input: Operand,
    filter: Operand,
    bias: Operand | None = None,
    *,
    input_zero_point: int = 0,
    filter_zero_point: int | Sequence[int] = 0,
    element: AnyElement | None = None,
) -> ConvolutionOp:
    """The simplest op that computes what a frontend has read.

    The operands' shapes replace those in `conv`. The bias must be flat, and the result is never
    flattened. Raises UnsupportedError if the op depends on a number that is not known.
    """
    operands = _operands(input, filter, bias)
    shapes = [shape_of(SSAValue.get(operand)) for operand in operands[:2]]
    conv = normalized(conv._replace(input=shapes[0], filter=shapes[1], bias=None))
    if conv.filter_layout is None or conv.groups is None:
        raise UnsupportedError("the op has no filter, or its group count is not known")
    layouts = str(conv.input_layout), str(conv.filter_layout)
    properties = _common(*layouts, conv.groups, input_zero_point, filter_zero_point)
    properties |= window_properties(conv.padding, conv.windows)
    kind: type[ConvolutionOp] = Conv2DOp if conv.direction == "forward" else Conv2DTransposeOp
    if not _is_plain_2d(conv, conv.filter_layout):
        kind = ConvOp
        if conv.result_layout != conv.input_layout:
            properties["result_layout"] = StringAttr(str(conv.result_layout))
        properties["batch_groups"] = _unless(conv.batch_groups, 1)
        properties["transposed"] = None if conv.direction == "forward" else UnitAttr()
    return kind.inferred(operands, properties, _result(input, element), conv.result)


def add(lhs: Operand, rhs: Operand) -> AddOp:
    return AddOp.inferred([lhs, rhs])


def mul(lhs: Operand, rhs: Operand) -> MulOp:
    return MulOp.inferred([lhs, rhs])


def relu(input: Operand) -> ReluOp:
    return ReluOp.inferred([input])


def clamp(input: Operand, min: float | None = None, max: float | None = None) -> ClampOp:
    return ClampOp.inferred([input], {"min": _bound(min), "max": _bound(max)})


def cast(input: Operand, element: AnyElement) -> CastOp:
    return CastOp.inferred([input], element=as_element(element))


def as_element(element: AnyElement) -> Element:
    if isinstance(element, Element):
        return element
    if not isinstance(element, str):
        return element_of(element)
    if element not in ELEMENTS:
        raise UnsupportedError(f"convir cannot compute with elements of {element}")
    return ELEMENTS[element]


def window_properties(mode: str, windows: Sequence[Window]) -> dict[str, Attribute | None]:
    """The attributes that say these windows. Those that hold only their default are None."""
    if any(None in window for window in windows):
        raise UnsupportedError("the op's window is not constant")

    def array(values: Sequence[int | None], default: int) -> Attribute | None:
        if all(value == default for value in values):
            return None
        return integer_array(fitting(value or 0) for value in values)

    pairs = [(fitting(window.low or 0), fitting(window.high or 0)) for window in windows]
    padding = PaddingAttr.from_pairs(pairs) if any(map(any, pairs)) else None
    flips = [int(window.reversed) for window in windows]
    return {
        "strides": array([window.stride for window in windows], 1),
        "dilations": array([window.dilation for window in windows], 1),
        "input_dilations": array([window.input_dilation for window in windows], 1),
        "reversed": DenseArrayBase.from_list(i1, flips) if any(flips) else None,
        "padding": padding if mode == "EXPLICIT" else StringAttr(mode),
        "output_padding": array([window.output_padding for window in windows], 0),
    }


def _is_plain_2d(conv: Conv, filter_layout: Layout) -> bool:
    return (
        len(conv.windows) == 2
        and conv.input_layout == conv.result_layout
        and {"N", "C", "O", "I"} <= {*conv.input_layout.axes, *filter_layout.axes}
        and conv.batch_groups == 1
        and 0 not in conv.result_layout.spatial_sizes(conv.result)
        and all(
            window.input_dilation == 1
            and not window.reversed
            and (window.output_padding or 0) < max(window.stride or 1, window.dilation or 1)
            and min(window.low or 0, window.high or 0) >= 0
            for window in conv.windows
        )
    )


def _common(
    layout: str, filter_layout: str, groups: int, input_zero: int, filter_zero: int | Sequence[int]
) -> dict[str, Attribute | None]:
    points = (
        [int(point) for point in filter_zero]
        if isinstance(filter_zero, Iterable)
        else [filter_zero]
    )
    return {
        "layout": StringAttr(layout),
        "filter_layout": StringAttr(filter_layout),
        "groups": _unless(groups, 1),
        "input_zero_point": _unless(input_zero, 0),
        "filter_zero_point": (
            _unless(points[0], 0) if len(points) == 1 else integer_array(map(fitting, points))
        ),
    }


def _operands(input_: Operand, filter_: Operand, bias: Operand | None) -> list[Operand]:
    return [input_, filter_] if bias is None else [input_, filter_, bias]


def _result(input_: Operand, element: AnyElement | None) -> Element:
    if element is not None:
        return as_element(element)
    own = element_of(SSAValue.get(input_))
    return own if own.is_float else I32


def _unless(number: int, default: int) -> Attribute | None:
    return None if number == default else IntegerAttr(fitting(number), i64)


def fitting(number: int) -> int:
    if not -(1 << 63) <= number < 1 << 63 or number != int(number):
        raise ShapeError(f"{number} is no integer of 64 bits")
    return int(number)


def _bound(number: float | None) -> Attribute | None:
    if number is None:
        return None
    if isinstance(number, Integral):
        return IntegerAttr(fitting(int(number)), i64)
    return FloatAttr(float(number), f64)
