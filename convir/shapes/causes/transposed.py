"""Causes that only transposed convolutions have, in either of their two spellings."""

from __future__ import annotations

from collections.abc import Iterator
from math import log2

from convir.shapes.causes.operands import swapped_channels
from convir.shapes.causes.variant import Suspect, Variant, extent, padded
from convir.shapes.conv import Conv
from convir.shapes.spatial import AxisInput

_INPUT_DILATIONS = range(2, 9)
_CROPS = range(1, 9)


def transposed_as_forward(op: Suspect) -> Iterator[Variant]:
    def confusion(cost: float, story: str, conv: Conv, writable: bool = True) -> Variant:
        return Variant("transposed-as-forward", cost, story, conv, writable)

    conv = op.conv
    if conv.filter_layout is None:
        return
    if _is_input_dilated(op):
        plain = op.vary(lambda a: a._replace(input_dilation=1))
        yield confusion(1.5, "{input_dilation} is left out", plain)
        strided = op.vary(lambda a: a._replace(input_dilation=a.stride, stride=a.input_dilation))
        yield confusion(2, "{input_dilation} is taken for the stride", strided)
        return
    forward = conv.direction == "forward"
    # At stride 1 the two directions differ only as two amounts of padding do.
    doubt = 0 if any(axis.stride > 1 for axis in op.axes) else 2
    other = conv._replace(direction="transposed" if forward else "forward", requested=None)
    story = f"the op is taken for a {'transposed' if forward else 'forward'} convolution"
    if sized := _with_same_channels(other):
        yield confusion(1.5 + doubt, f"{story} in the size formula", sized, writable=False)
    if layout := swapped_channels(conv.filter_layout):
        yield confusion(1.5 + doubt, story, other._replace(filter_layout=layout))
    if not forward or op.is_same:
        return
    if not doubt:
        dilated = op.vary(lambda a: a._replace(input_dilation=a.stride, stride=1))
        yield confusion(2.5, "{stride} dilates the input, as a transposed op's does", dilated)
        return
    for gap, lost in op.solve(lambda a, n: a._replace(input_dilation=n), _INPUT_DILATIONS):
        story = f"an input dilation of {gap} was lost, which makes it a transposed convolution"
        yield confusion(2 + log2(gap), story, lost)


def transposed_padding(op: Suspect) -> Iterator[Variant]:
    def convention(cost: float, story: str, conv: Conv) -> Variant:
        return Variant("transposed-padding", cost, story, conv._replace(negative_padding=True))

    conv = op.conv
    if conv.direction == "forward" and not _is_input_dilated(op):
        return
    mirrored = op.vary(_mirrored, "EXPLICIT")
    negated = op.vary(lambda a: padded(a, -a.low, -a.high))
    if conv.direction == "forward":
        story = "{padding} is a transposed op's crop p, where this op needs kernel - 1 - p"
        yield convention(1, story, mirrored)
        yield convention(3, "{padding} crops, where this op pads", negated)
        grown = op.vary(lambda a: padded(a, _mirrored(a).low, _mirrored(a).high + _gaps(a)))
        yield convention(3, f"{story} and the output padding", grown)
    elif op.is_explicit:
        story = "{padding} pads the dilated input, so that kernel - 1 - p is cropped"
        yield convention(1.5, story, mirrored)
        yield convention(1.5, "the sign of {padding} is turned: cropping for padding", negated)
    else:
        for crop, cropped in op.solve(lambda a, n: padded(a, n, n), _CROPS, "EXPLICIT"):
            cost = 2.5 if cropped == mirrored else 4 + log2(crop) / 2
            story = f"{crop} is cropped from every side, as by PyTorch's padding, not {{mode}}"
            yield Variant("transposed-padding", cost, story, cropped)


def output_padding(op: Suspect) -> Iterator[Variant]:
    def extra(cost: float, story: str, conv: Conv) -> Variant:
        return Variant("output-padding", cost, story, conv)

    if _is_input_dilated(op) and all(axis.low == axis.high for axis in op.axes):
        story = "an output padding of stride - 1 was lost from the trailing sides of {padding}"
        yield extra(3, story, op.vary(lambda a: padded(a, a.low, a.high + _gaps(a))))
    if op.conv.direction != "transposed":
        return
    if any(axis.output_padding for axis in op.axes):
        none = op.vary(lambda a: a._replace(output_padding=0))
        yield extra(0.5, "{output_padding} is left out", none)
        twice = op.vary(lambda a: a._replace(output_padding=2 * a.output_padding))
        yield Variant("output-padding", 4, "{output_padding} goes on both sides", twice, False)
        return
    most = op.vary(lambda a: a._replace(output_padding=a.stride - 1))
    yield extra(2, "an output padding of stride - 1 was lost", most)
    solved = op.solve_each(lambda a, n: a._replace(output_padding=n), range(8))
    if solved and all(n < axis.stride for axis, n in zip(op.axes, solved[0])):
        story = f"an output padding of {' by '.join(map(str, solved[0]))} was lost"
        yield extra(4.5, story, solved[1])


def output_shape(op: Suspect) -> Iterator[Variant]:
    if op.conv.requested:
        ignored = op.conv._replace(requested=None)
        yield Variant("output-shape", 0.5, "{requested} is ignored", ignored)


def _is_input_dilated(op: Suspect) -> bool:
    return any(axis.input_dilation > 1 for axis in op.axes)


def _gaps(axis: AxisInput) -> int:
    return axis.input_dilation - 1


def _mirrored(axis: AxisInput) -> AxisInput:
    """From the padding of either spelling of a transposed op to the other's."""
    reach = extent(axis) - 1
    return padded(axis, reach - axis.low, reach - axis.high)


def _with_same_channels(turned: Conv) -> Conv | None:
    """Regroups the filter of an op whose direction was turned, so that only its sizes change."""
    layout, groups = turned.filter_layout, turned.groups
    if groups == 1 or turned.filter is None or turned.group_source != "given":
        return turned
    if layout is None or not groups or not {"I", "O"} <= layout.positions.keys():
        return None
    shape = list(turned.filter)
    grown, shrunk = (layout.positions[label] for label in "IO")
    if turned.direction == "forward":
        grown, shrunk = shrunk, grown
    larger, smaller = shape[grown], shape[shrunk]
    if larger is None or smaller is None:
        return None
    shape[grown], shape[shrunk] = larger * groups, smaller // groups
    return turned._replace(filter=tuple(shape))
