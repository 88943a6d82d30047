"""Builders that infer the result type, so that a frontend cannot declare a wrong one.

Call them under `inserting_with`, or under an `ImplicitBuilder`: some make several ops, and return
only the last. Each raises `ShapeError` with every rule that the op would break.
"""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TypeAlias, TypeVar

import numpy as np
from xdsl.dialects.builtin import (
    BoolAttr,
    FloatAttr,
    StringAttr,
    UnitAttr,
    f64,
    i1,
)
from xdsl.ir import Attribute, Operation, SSAValue

from convir._errors import ShapeError, UnboundSizes, UnsupportedError
from convir.dialect.attributes import PaddingAttr
from convir.dialect.constants import AnyOperand, constant, dtype_of, tensor
from convir.dialect.converting import as_dtype
from convir.dialect.elements import ELEMENTS, I16, I32, I64, Element, element_of
from convir.dialect.ops import elementwise, pooling, reduction, scaling, selection, shaping
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import Conv2DOp, Conv2DTransposeOp, ConvolutionOp, ConvOp
from convir.dialect.ops.elementwise import AddOp, CastOp, ClampOp, MulOp, ReluOp
from convir.dialect.properties import fitting, integer_array, integer_attribute
from convir.readers.live.attributes import shape_of
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import show_shape
from convir.shapes.layout import Layout, Shape
from convir.shapes.normal import normalized
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import FAR
from convir.shapes.ops.shaping import SizeOf
from convir.shapes.query import AnyPadding, Padding, PerAxis, read_windows

Operand: TypeAlias = SSAValue | Operation
AnyElement: TypeAlias = Element | Attribute | str
"""An xDSL type such as `f32`, or its name."""

_Convolution = TypeVar("_Convolution", bound=ConvolutionOp)
_NO_PADDING = Padding()


def conv2d(
    input: AnyOperand,
    filter: AnyOperand,
    bias: AnyOperand | None = None,
    *,
    layout: str,
    filter_layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = _NO_PADDING,
    groups: int = 1,
    input_zero_point: int = 0,
    filter_zero_point: int | Sequence[int] = 0,
    element: AnyElement | None = None,
) -> Conv2DOp:
    """The result's `element` is by default the input's, or for integers i32, or i64 for i64."""
    properties = conv_properties(layout, filter_layout, groups, input_zero_point, filter_zero_point)
    properties |= window_properties(*read_windows(2, strides, dilations, padding, 0))
    return convolution(Conv2DOp, input, filter, bias, properties, element)


def conv2d_transpose(
    input: AnyOperand,
    filter: AnyOperand,
    bias: AnyOperand | None = None,
    *,
    layout: str,
    filter_layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = _NO_PADDING,
    groups: int = 1,
    output_padding: PerAxis = 0,
    input_zero_point: int = 0,
    filter_zero_point: int | Sequence[int] = 0,
    element: AnyElement | None = None,
    shape: Shape | None = None,
) -> Conv2DTransposeOp:
    """Under SAME and VALID padding several results fit; `shape` chooses among them."""
    properties = conv_properties(layout, filter_layout, groups, input_zero_point, filter_zero_point)
    properties |= window_properties(*read_windows(2, strides, dilations, padding, output_padding))
    return convolution(Conv2DTransposeOp, input, filter, bias, properties, element, shape)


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
    conv = normalized(conv._replace(input=_shape(input), filter=_shape(filter), bias=None))
    if conv.filter_layout is None or conv.groups is None:
        raise UnsupportedError("the op has no filter, or its group count is not known")
    layouts = str(conv.input_layout), str(conv.filter_layout)
    properties = conv_properties(*layouts, conv.groups, input_zero_point, filter_zero_point)
    properties |= window_properties(conv.padding, conv.windows)
    kind: type[ConvolutionOp] = Conv2DOp if conv.direction == "forward" else Conv2DTransposeOp
    if not _is_plain_2d(conv, conv.filter_layout):
        kind = ConvOp
        if conv.result_layout != conv.input_layout:
            properties["result_layout"] = StringAttr(str(conv.result_layout))
        properties["batch_groups"] = _unless(conv.batch_groups, 1)
        properties["transposed"] = None if conv.direction == "forward" else UnitAttr()
    return convolution(kind, input, filter, bias, properties, element, conv.result)


def convolution(
    kind: type[_Convolution],
    input: AnyOperand,
    filter: AnyOperand,
    bias: AnyOperand | None,
    properties: Mapping[str, Attribute | None],
    element: AnyElement | None,
    shape: Shape | None = None,
) -> _Convolution:
    operands = [tensor(input), tensor(filter), *([] if bias is None else [tensor(bias)])]
    if element is None:
        element = _sum_element(*operands[:2])
    return kind.inferred(operands, properties, as_element(element), shape)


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
    if isinstance(element, Attribute):
        return element_of(element)
    if element not in ELEMENTS:
        known = f"an element is an xDSL type or one of {', '.join(ELEMENTS)}"
        raise UnsupportedError(f"convir cannot compute with elements of {element}; {known}")
    return ELEMENTS[element]


def window_properties(mode: str, windows: Sequence[Window]) -> dict[str, Attribute | None]:
    """The attributes that say these windows. Those that hold only their default are None."""
    if any(None in window for window in windows):
        raise UnsupportedError("the op's window is not constant")

    def array(values: Sequence[int | None], default: int) -> Attribute | None:
        if all(value == default for value in values):
            return None
        return integer_array(value or 0 for value in values)

    pairs = [(fitting(window.low or 0), fitting(window.high or 0)) for window in windows]
    padding = PaddingAttr.from_pairs(pairs) if any(map(any, pairs)) else None
    flips = [int(window.reversed) for window in windows]
    return {
        "strides": array([window.stride for window in windows], 1),
        "dilations": array([window.dilation for window in windows], 1),
        "input_dilations": array([window.input_dilation for window in windows], 1),
        "reversed": integer_array(flips, i1) if any(flips) else None,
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


def conv_properties(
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
        "filter_zero_point": (_unless(points[0], 0) if len(points) == 1 else integer_array(points)),
    }


def _unless(number: int, default: int) -> Attribute | None:
    return None if number == default else integer_attribute(number)


def _bound(number: float | None) -> Attribute | None:
    if number is None:
        return None
    if isinstance(number, Integral):
        return integer_attribute(int(number))
    return FloatAttr(float(number), f64)


_POOLS = {
    "max": pooling.MaxPoolOp,
    "min": pooling.MinPoolOp,
    "sum": pooling.SumPoolOp,
    "avg": pooling.AvgPoolOp,
}


def pool(kind: str, input: Operand, conv: Conv, count_padding: bool = False) -> TensorOp:
    """A `max`, `min`, `sum` or `avg` pool with the layout and the windows of `conv`."""
    kernel = [size for size in conv.kernel_sizes if size is not None]
    if len(kernel) != len(conv.windows):
        raise UnsupportedError("the pool's window is not constant")
    properties = window_properties(conv.padding, conv.windows) | {
        "layout": StringAttr(str(conv.input_layout)),
        "kernel": integer_array(kernel),
        "rounding": StringAttr(conv.rounding) if conv.rounding.startswith("ceil") else None,
        "count_padding": _flag(count_padding and kind == "avg"),
    }
    # A window longer than the input gives an empty result only where the op declares one.
    empty = conv.result if conv.result and 0 in conv.result else None
    return _POOLS[kind].inferred([input], properties, shape=empty)


def scalar(number: float, like: Operand) -> Operation:
    """A constant of rank 0 with the element type of `like`."""
    return constant(as_dtype(number, dtype_of(element_of(SSAValue.get(like)))))


def _elementwise(kind: type[TensorOp]):
    def builder(*operands: Operand) -> TensorOp:
        return kind.inferred(operands)

    return builder


sub = _elementwise(elementwise.SubOp)
div = _elementwise(elementwise.DivOp)
minimum = _elementwise(elementwise.MinOp)
maximum = _elementwise(elementwise.MaxOp)
power = _elementwise(elementwise.PowOp)
leaky_relu = _elementwise(elementwise.LeakyReluOp)
bit_and = _elementwise(elementwise.AndOp)
bit_or = _elementwise(elementwise.OrOp)
bit_xor = _elementwise(elementwise.XorOp)
shift_left = _elementwise(elementwise.ShiftLeftOp)
shift_right = _elementwise(elementwise.ShiftRightOp)
shift_right_logical = _elementwise(elementwise.ShiftRightLogicalOp)
negate = _elementwise(elementwise.NegOp)
absolute = _elementwise(elementwise.AbsOp)
sigmoid = _elementwise(elementwise.SigmoidOp)
tanh = _elementwise(elementwise.TanhOp)
exp = _elementwise(elementwise.ExpOp)
log = _elementwise(elementwise.LogOp)
sin = _elementwise(elementwise.SinOp)
cos = _elementwise(elementwise.CosOp)
expm1 = _elementwise(elementwise.Expm1Op)
log1p = _elementwise(elementwise.Log1pOp)
erf = _elementwise(elementwise.ErfOp)
erfc = _elementwise(elementwise.ErfcOp)
sqrt = _elementwise(elementwise.SqrtOp)
floor = _elementwise(elementwise.FloorOp)
ceil = _elementwise(elementwise.CeilOp)
round_even = _elementwise(elementwise.RoundEvenOp)


def compare(predicate: str, lhs: Operand, rhs: Operand) -> TensorOp:
    return elementwise.CompareOp.inferred(
        [lhs, rhs], {"predicate": StringAttr(predicate)}, as_element("ui8")
    )


def select(condition: Operand, chosen: Operand, other: Operand) -> TensorOp:
    element = element_of(SSAValue.get(chosen))
    return elementwise.SelectOp.inferred([condition, chosen, other], element=element)


def wrap(input: Operand, element: AnyElement) -> TensorOp:
    return elementwise.WrapOp.inferred([input], element=as_element(element))


def truncate(input: Operand) -> TensorOp:
    """Rounds floats toward zero."""
    return select(compare("lt", input, scalar(0, input)), ceil(input), floor(input))


def hard_sigmoid(input: Operand, alpha: float = 1 / 6, beta: float = 0.5) -> TensorOp:
    line = add(mul(input, scalar(alpha, input)), scalar(beta, input))
    return clamp(line, 0, 1)


def hard_swish(input: Operand) -> TensorOp:
    return mul(input, hard_sigmoid(input))


def batch_norm(
    input: Operand,
    scale: Operand,
    bias: Operand,
    mean: Operand,
    variance: Operand,
    epsilon: float,
    axis: int,
) -> TensorOp:
    operands = _per_axis(input, axis, scale, bias, mean, variance)
    return scaling.BatchNormOp.inferred(operands, {"epsilon": FloatAttr(float(epsilon), f64)})


def quantize(
    input: Operand, scale: Operand, zero_point: Operand, axis: int | None = None
) -> TensorOp:
    operands = _per_axis(input, axis, scale, zero_point)
    return scaling.QuantizeOp.inferred(operands, element=element_of(SSAValue.get(zero_point)))


def dequantize(
    input: Operand, scale: Operand, zero_point: Operand, axis: int | None = None
) -> TensorOp:
    operands = _per_axis(input, axis, scale, zero_point)
    return scaling.DequantizeOp.inferred(operands, element=element_of(SSAValue.get(scale)))


def rescale(
    input: Operand,
    multiplier: Operand,
    shift: Operand,
    element: AnyElement,
    input_zero_point: int = 0,
    output_zero_point: int = 0,
    double_round: bool = False,
    axis: int | None = -1,
) -> TensorOp:
    properties = {
        "input_zero_point": integer_attribute(input_zero_point) if input_zero_point else None,
        "output_zero_point": integer_attribute(output_zero_point) if output_zero_point else None,
        "double_round": _flag(double_round),
    }
    operands = _per_axis(input, axis, multiplier, shift)
    return scaling.RescaleOp.inferred(operands, properties, as_element(element))


def table(input: Operand, entries: Operand) -> TensorOp:
    """Looks 8 bits up in 256 entries, or as TOSA does, interpolates 16 bits in 513 to i32."""
    element = element_of(SSAValue.get(input))
    needed = 513 if element == I16 else 256
    if (element.bits != 8 and element != I16) or _shape(entries) != (needed,):
        raise ShapeError(
            f"cannot look {element.name} up in a table of {show_shape(_shape(entries))}",
            code="operand-shape",
        )
    wide = cast(input, I32)
    level = sub(wide, scalar(element.least, wide))
    if element != I16:
        return gather(entries, level, 0)
    values, fraction_bits = cast(entries, I32), scalar(7, wide)
    index = shift_right(level, fraction_bits)
    base = gather(values, index, 0)
    slope = sub(gather(values, add(index, scalar(1, wide)), 0), base)
    step = mul(slope, bit_and(level, scalar(0x7F, wide)))
    return add(shift_left(base, fraction_bits), step)


def pad(
    input: Operand,
    low: Sequence[int],
    high: Sequence[int],
    mode: str = "constant",
    value: float = 0,
    interior: Sequence[int] | None = None,
) -> TensorOp:
    filler: Attribute | None = None
    if mode == "constant" and (value != 0 or np.signbit(value)):
        exact = isinstance(value, int | np.integer)
        filler = integer_attribute(int(value)) if exact else FloatAttr(float(value), f64)
    properties = {
        "low": _integers(low),
        "high": _integers(high),
        "interior": _integers(interior) if interior is not None and any(interior) else None,
        "mode": None if mode == "constant" else StringAttr(mode),
        "value": filler,
    }
    return selection.PadOp.inferred([input], properties)


def concat(inputs: Sequence[Operand], axis: int) -> TensorOp:
    if not inputs:
        raise ShapeError(
            "'convir.concat' has 0 operands, but needs at least 1", code="operand-count"
        )
    return selection.ConcatOp.inferred(inputs, {"axis": integer_attribute(axis)})


def slice(input: Operand, cuts: Sequence[builtins.slice]) -> TensorOp:
    """`input[cuts]`, with a Python slice for each axis."""
    starts: list[int] = []
    ends: list[int] = []
    steps = [1 if cut.step is None else cut.step for cut in cuts]
    for cut, step, size in zip(cuts, steps, (*_shape(input), *[None] * len(cuts))):
        beyond = FAR if size is None else size
        first, last = (0, beyond) if step > 0 else (-1, -beyond - 1)
        starts.append(first if cut.start is None else cut.start)
        ends.append(last if cut.stop is None else cut.stop)
    properties = {
        "starts": _integers(starts),
        "ends": _integers(ends),
        "steps": _integers(steps) if set(steps) - {1} else None,
    }
    return selection.SliceOp.inferred([input], properties)


def gather(input: Operand, indices: Operand, axis: int) -> TensorOp:
    return selection.GatherOp.inferred([input, indices], {"axis": integer_attribute(axis)})


def transpose(input: Operand, permutation: Sequence[int]) -> TensorOp:
    return shaping.TransposeOp.inferred([input], {"permutation": _integers(permutation)})


def broadcast(input: Operand, shape: Sequence[int | None]) -> TensorOp:
    """None keeps the input's size."""
    return shaping.BroadcastOp.inferred([input], {"shape": _integers(shape)})


def reshape(input: Operand, shape: Sequence[int | SizeOf | None]) -> TensorOp:
    """One size may be None or -1, and is then what remains."""
    rank = len(_shape(input))
    sources = [
        size.axis + rank * (size.axis < 0) if isinstance(size, SizeOf) else -1 for size in shape
    ]
    properties = {
        "shape": _integers([None if isinstance(size, SizeOf) else size for size in shape]),
        "from_axes": _integers(sources) if set(sources) - {-1} else None,
    }
    return shaping.ReshapeOp.inferred([input], properties)


def resize(input: Operand, rule: Resize) -> TensorOp:
    is_stepped, by_size = rule.coordinates == "stepped", rule.sizes is not None
    if rule.sizes is not None and None in rule.sizes:
        raise UnboundSizes
    properties = {
        "mode": StringAttr(rule.mode),
        "coordinates": StringAttr(rule.coordinates),
        "nearest": StringAttr(rule.nearest) if rule.mode == "nearest" else None,
        "sizes": _integers(rule.sizes or ()) if by_size else None,
        "numerators": None if by_size else _integers(rule.numerators),
        "denominators": None if by_size else _integers(rule.denominators),
        "offsets": _integers(rule.offsets) if is_stepped else None,
        "borders": _integers(rule.borders) if is_stepped else None,
    }
    element = element_of(SSAValue.get(input))
    if rule.mode == "linear" and not element.is_float:
        element = I32 if element.bits == 8 else I64
    return shaping.ResizeOp.inferred([input], properties, element)


def reduce(kind: str, input: Operand, axes: Sequence[int], keep_axes: bool = False) -> TensorOp:
    """`kind` is `sum`, `mean`, `truncated_mean`, `product`, `max` or `min`."""
    properties = {"kind": StringAttr(kind), "axes": _integers(axes), "keep_axes": _flag(keep_axes)}
    return reduction.ReduceOp.inferred([input], properties)


def argmax(input: Operand, axis: int) -> TensorOp:
    return reduction.ArgmaxOp.inferred([input], {"axis": integer_attribute(axis)}, I32)


def softmax(input: Operand, axis: int) -> TensorOp:
    return reduction.SoftmaxOp.inferred([input], {"axis": integer_attribute(axis)})


def matmul(lhs: Operand, rhs: Operand, element: AnyElement | None = None) -> TensorOp:
    """Integers give i32, or i64 if an operand or `element` is that."""
    element = as_element(element or _sum_element(lhs, rhs))
    return reduction.MatmulOp.inferred([lhs, rhs], element=element)


def _sum_element(*factors: Operand) -> Element:
    own = [element_of(SSAValue.get(factor)) for factor in factors]
    return own[0] if own[0].is_float else I64 if I64 in own else I32


def _per_axis(input: Operand, axis: int | None, *parameters: Operand) -> list[Operand]:
    """The input, and parameters of one value or one for each index of an axis, to broadcast."""
    shape = _shape(input)
    operands = [input]
    for parameter in parameters:
        own = wanted = _shape(parameter)
        if all(size == 1 for size in own):
            wanted = own if len(own) <= len(shape) else ()
        elif axis is not None and len(own) == 1:
            if not -len(shape) <= axis < len(shape) or shape[axis] not in (
                None,
                own[0] or shape[axis],
            ):
                message = f"{show_shape(own)} values do not fit axis {axis} of {show_shape(shape)}"
                raise ShapeError(message, code="broadcast")
            wanted = own + (1,) * (len(shape) - 1 - axis % len(shape))
        operands.append(parameter if wanted == own else reshape(parameter, wanted))
    return operands


def _shape(operand: Operand) -> Shape:
    return shape_of(SSAValue.get(operand))


def _flag(value: bool) -> Attribute | None:
    return BoolAttr.from_bool(True) if value else None


def _integers(numbers: Sequence[int | None]) -> Attribute:
    """None is -1."""
    return integer_array(-1 if number is None else number for number in numbers)
