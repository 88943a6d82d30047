"""The shape functions that a frontend compiler calls for each op that it emits."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from operator import index
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias

from convir._errors import ShapeError
from convir.shapes.conv import Conv, Direction, PaddingMode, Window
from convir.shapes.findings import Finding, counted
from convir.shapes.layout import Layout, Shape
from convir.shapes.output_padding import check_output_padding
from convir.shapes.rules import judge


class Padding(NamedTuple):
    """The padding of a 2-D op, by side."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


PerAxis: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
"""A value for each spatial axis, or one for all."""
AnyPadding: TypeAlias = (
    Padding
    | SupportsIndex
    | Sequence[Sequence[SupportsIndex]]
    | Literal["SAME", "SAME_LOWER", "VALID"]
)
"""A number pads every side, and a sequence has `[low, high]` for each spatial axis."""
AnyShape: TypeAlias = Sequence[SupportsIndex | None]
_Ints: TypeAlias = tuple[int, ...]

_NO_PADDING = Padding()


def conv_shape(
    input: AnyShape,
    filter: AnyShape,
    *,
    layout: str,
    filter_layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    groups: SupportsIndex = 1,
) -> Shape:
    """The result shape of a convolution with as many spatial axes as its layouts have.

    An unknown size is None. Raises ShapeError with every rule that the op would break.
    """
    window = strides, dilations, padding, 0
    return _inferred("conv", _conv(input, filter, layout, filter_layout, window, groups))


def conv_transpose_shape(
    input: AnyShape,
    filter: AnyShape,
    *,
    layout: str,
    filter_layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    groups: SupportsIndex = 1,
    output_padding: PerAxis = 0,
) -> Shape:
    """As `conv_shape`, for a transposed convolution, whose padding crops.

    Under SAME and VALID several sizes fit; this gives `I*s` and `(I-1)*s + d*(K-1) + 1`.
    """
    window = strides, dilations, padding, output_padding
    conv = _conv(input, filter, layout, filter_layout, window, groups, "transposed")
    return _transposed("conv_transpose", conv)


def pool_shape(
    input: AnyShape,
    kernel: PerAxis,
    *,
    layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = 0,
    ceil_mode: bool = False,
) -> Shape:
    """As `conv_shape`, for a pool.

    `ceil_mode` keeps an incomplete last window, unless it starts past the input.
    """
    pool = read_pool(layout, kernel, strides, dilations, padding, ceil_mode)
    return _inferred("pool", pool._replace(input=_shape("input", input)))


def conv2d_shape(
    input: AnyShape,
    filter: AnyShape,
    *,
    layout: str,
    filter_layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = _NO_PADDING,
    groups: SupportsIndex = 1,
) -> Shape:
    """`conv_shape`, for exactly a batch, channels and two spatial axes."""
    window = strides, dilations, padding, 0
    return _inferred("conv2d", _conv(input, filter, layout, filter_layout, window, groups, rank=2))


def conv2d_transpose_shape(
    input: AnyShape,
    filter: AnyShape,
    *,
    layout: str,
    filter_layout: str,
    strides: PerAxis = 1,
    dilations: PerAxis = 1,
    padding: AnyPadding = _NO_PADDING,
    groups: SupportsIndex = 1,
    output_padding: PerAxis = 0,
) -> Shape:
    """`conv_transpose_shape`, for exactly a batch, channels and two spatial axes."""
    window = strides, dilations, padding, output_padding
    conv = _conv(input, filter, layout, filter_layout, window, groups, "transposed", 2)
    return _transposed("conv2d_transpose", conv)


def read_pool(
    layout: str,
    kernel: PerAxis,
    strides: PerAxis,
    dilations: PerAxis,
    padding: AnyPadding,
    ceil_mode: bool,
    rank: int | None = None,
) -> Conv:
    """The windows of a pool whose shapes are still to come."""
    data = read_layout("layout", layout, "NC", rank, optional="NC")
    rank = len(data.spatial)
    mode, windows = read_windows(rank, strides, dilations, padding, 0)
    sizes = per_axis("kernel", kernel, rank)
    pool = Conv(None, None, None, data, None, data, windows, mode, kernel=sizes)
    return pool._replace(rounding="ceil-inside") if ceil_mode else pool


def _conv(
    input: AnyShape,
    filter: AnyShape,
    layout: str,
    filter_layout: str,
    window: tuple[PerAxis, PerAxis, AnyPadding, PerAxis],
    groups: SupportsIndex,
    direction: Direction = "forward",
    rank: int | None = None,
) -> Conv:
    data = read_layout("layout", layout, "NC", rank, optional="N")
    rank = len(data.spatial)
    weights = read_layout("filter_layout", filter_layout, "OI", rank)
    mode, windows = read_windows(rank, *window)
    shapes = _shape("input", input), _shape("filter", filter)
    (count,) = _integers("groups", (groups,))
    return Conv(*shapes, None, data, weights, data, windows, mode, direction, count)


def _transposed(name: str, conv: Conv) -> Shape:
    if conv.padding != "EXPLICIT" and any(window.output_padding for window in conv.windows):
        message = f"{name} takes no output_padding with {conv.padding} padding"
        raise ShapeError(message, code="attribute-value")
    findings: list[Finding] = []
    check_output_padding(conv, findings)
    return _inferred(name, conv, findings)


def _inferred(name: str, conv: Conv, own: Sequence[Finding] = ()) -> Shape:
    judgement = judge(conv)
    if own or judgement.findings or judgement.inferred is None:
        findings = (*own, *judgement.findings)
        message = "\n".join(_describe(name, found) for found in findings)
        raise ShapeError(message, code=findings[0].code)
    return judgement.inferred


def _describe(name: str, finding: Finding) -> str:
    return "\n  ".join((f"{name} {finding.message} [{finding.code}]", *finding.details))


def read_layout(
    name: str, text: str, labels: str, rank: int | None = None, optional: str = ""
) -> Layout:
    """Unless the spatial `rank` is given, it may lack the `optional` labels."""
    try:
        for label in optional if rank is None else "":
            labels = labels if label in text else labels.replace(label, "")
        return Layout.parse_for(text, labels, rank)
    except (ValueError, TypeError) as error:
        raise ShapeError(f"{name} {text!r} is not valid: {error}", code="layout") from None


def read_windows(
    rank: int, strides: PerAxis, dilations: PerAxis, padding: AnyPadding, output_padding: PerAxis
) -> tuple[PaddingMode, tuple[Window, ...]]:
    mode, sides = _padding(padding, rank)
    steps, gaps = per_axis("strides", strides, rank), per_axis("dilations", dilations, rank)
    extra = per_axis("output_padding", output_padding, rank)
    return mode, _windows(steps, gaps, sides, extra)


@lru_cache(maxsize=256)  # Networks have few.
def _windows(steps: _Ints, gaps: _Ints, sides: _Ints, extra: _Ints) -> tuple[Window, ...]:
    return tuple(map(Window, steps, gaps, sides[::2], sides[1::2], (1,) * len(steps), extra))


def _padding(padding: AnyPadding, rank: int) -> tuple[PaddingMode, _Ints]:
    """The low and the high side of each axis in turn."""
    if isinstance(padding, Padding):
        if rank != 2:
            message = f"a convir.Padding is for 2 spatial axes, not {rank}; give [low, high] pairs"
            raise ShapeError(message, code="attribute-length")
        return "EXPLICIT", _integers("padding", padding)
    if isinstance(padding, str) and padding in ("SAME", "SAME_LOWER", "VALID"):
        return padding, (0, 0) * rank
    others = 'a convir.Padding, an integer, "SAME", "SAME_LOWER", "VALID" or '
    return "EXPLICIT", read_sides(padding, rank, others)


def read_sides(padding: Any, rank: int, other_forms: str = "an integer or ") -> _Ints:
    """From an integer or pairs. A flat sequence is refused: dialects disagree on its order."""
    try:
        return (index(padding),) * 2 * rank
    except TypeError:
        pass
    try:
        sides = [index(side) for low, high in padding for side in (low, high)]
    except (TypeError, ValueError):
        message = f"padding must be {other_forms}[low, high] for each axis, not {padding!r}"
        raise ShapeError(message, code="attribute-value") from None
    if len(sides) != 2 * rank:
        message = f"padding must have {counted(rank, 'pair')}, one for each axis, not {padding!r}"
        raise ShapeError(message, code="attribute-length")
    return tuple(sides)


def per_axis(name: str, value: Any, rank: int) -> _Ints:
    """From one integer for all axes, or one for each."""
    if type(value) is int:
        return (value,) * rank
    try:
        values = list(value)
    except TypeError:
        values = [value] * rank
    if len(values) != rank:
        count = {1: "", 2: " or two", 3: " or three"}.get(rank, f" or {rank}")
        raise ShapeError(
            f"{name} must be one integer{count}, not {value!r}", code="attribute-length"
        )
    return _integers(name, values)


def _shape(name: str, sizes: AnyShape) -> Shape:
    try:
        shape = tuple([None if size is None else index(size) for size in sizes])
    except TypeError:
        raise ShapeError(
            f"the {name} shape must hold integers or None, not {sizes!r}", code="operand-shape"
        ) from None
    if min(filter(None, shape), default=0) < 0:
        raise ShapeError(
            f"the {name} shape {shape} has a negative size; an unknown one is None",
            code="operand-shape",
        )
    return shape


def _integers(name: str, values: Sequence[Any]) -> _Ints:
    try:
        return tuple(map(index, values))
    except TypeError:
        shown = ", ".join(map(repr, values))
        raise ShapeError(
            f"{name} must hold integers, not {shown}", code="attribute-value"
        ) from None
