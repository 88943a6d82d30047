"""Causes that only transposed convolutions have, in either of their two spellings."""

from __future__ import annotations

from collections.abc import Iterator
from math import log2

from convir.shapes.causes.operands import swapped_channels, with_channels
from convir.shapes.causes.variant import AxisChange, Suspect, Variant, extent, padded
from convir.shapes.channels import count_channels
from convir.shapes.conv import Conv
from convir.shapes.findings import Finding
from convir.shapes.spatial import AxisInput

_INPUT_DILATIONS = range(2, 9)
_CROPS = range(1, 9)


def transposed_as_forward(op: Suspect) -> Iterator[Variant]:
    conv = op.conv
    if conv.filter_layout is None:
        return
    if conv.direction == "forward" and not op.is_same:
        crossed = op.vary(
            lambda a: a._replace(dilation=a.input_dilation, input_dilation=a.dilation)
        )
        yield _confusion(3, "{dilation} and {input_dilation} change places", crossed)
    if _is_input_dilated(op):
        plain = op.vary(lambda a: a._replace(input_dilation=1))
        yield _confusion(1.5, "{input_dilation} is left out", plain)
        yield _confusion(2, "{input_dilation} is taken for the stride", op.vary(_strided))
        forward = op.vary(lambda a: _strided(_mirrored(a)))
        yield _confusion(3, "the op is taken for the forward convolution that it undoes", forward)
        return
    is_forward = conv.direction == "forward"
    # At stride 1 the two directions differ only as two amounts of padding do.
    doubt = 0 if any(axis.stride > 1 for axis in op.axes) else 2
    other = conv._replace(direction="transposed" if is_forward else "forward", requested=None)
    story = f"the op is taken for a {'transposed' if is_forward else 'forward'} convolution"
    if sized := _with_same_channels(conv, other):
        yield _confusion(1.5 + doubt, f"{story} in the size formula", sized, writable=False)
        if is_forward and not doubt and (solved := _with_output_padding(Suspect(sized))):
            yield _confusion(5, f"{story} with {solved[0]}", solved[1], writable=False)
    if layout := swapped_channels(conv.filter_layout):
        yield _confusion(1.5 + doubt, story, other._replace(filter_layout=layout))
    if not is_forward or op.is_same:
        return
    if not doubt:
        dilated = op.vary(_strided)
        yield _confusion(2.5, "{stride} dilates the input, as a transposed op's does", dilated)
        return
    for gap, lost in op.solve(lambda a, n: a._replace(input_dilation=n), _INPUT_DILATIONS):
        story = f"an input dilation of {gap} was lost, which makes it a transposed convolution"
        yield _confusion(2 + log2(gap), story, lost)


def _confusion(cost: float, story: str, conv: Conv, writable: bool = True) -> Variant:
    return Variant("transposed-as-forward", cost, story, conv, writable)


def transposed_padding(op: Suspect) -> Iterator[Variant]:
    conv = op.conv
    if conv.direction == "forward" and not _is_input_dilated(op):
        return
    if not op.is_explicit:
        mirrored = op.vary(_mirrored, "EXPLICIT")
        for crop, cropped in op.solve(lambda a, n: padded(a, n, n), _CROPS, "EXPLICIT"):
            cost = 2.5 if cropped == mirrored else 4 + log2(crop) / 2
            story = f"{crop} is cropped from every side, as by PyTorch's padding, not {{mode}}"
            yield Variant("transposed-padding", cost, story, cropped)
        return
    if conv.direction == "forward" and all(a.low == a.high == extent(a) - 1 for a in op.axes):
        for crop, cropped in op.solve(lambda a, n: padded(a, a.low - n, a.high - n), _CROPS):
            story = f"{{padding}} is kernel - 1, and a crop of {crop} on every side was lost"
            yield Variant("transposed-padding", 4 + log2(crop), story, cropped)
    for cost, story, change in _conventions(conv.direction == "forward"):
        varied = op.vary(change)._replace(negative_padding=True)
        yield Variant("transposed-padding", cost, story, varied)
        if _folds_output_padding(op):
            varied = op.with_axes(_keeping_excess(change(axis), axis) for axis in op.axes)
            varied = varied._replace(negative_padding=True)
            yield Variant("transposed-padding", cost + 1, story, varied)


def _conventions(is_input_dilated: bool) -> Iterator[tuple[float, str, AxisChange]]:
    if not is_input_dilated:
        yield 1.5, "{padding} pads the dilated input, so that kernel - 1 - p is cropped", _mirrored
        yield 1.5, "{padding} has the opposite sense: it pads where it should crop", _negated
        return
    story = "{padding} is a transposed op's crop p, where this op needs kernel - 1 - p"
    yield 1, story, _mirrored
    yield 3, f"{story} and the output padding", lambda a: _extended(_mirrored(a), _gaps(a))
    yield 3, "{padding} crops, where this op pads", _negated
    story = "{padding} is kernel - 1 + p, where a crop p needs kernel - 1 - p"
    yield 3, story, lambda a: _mirrored(_negated(_mirrored(a)))


def output_padding(op: Suspect) -> Iterator[Variant]:
    def extra(cost: float, story: str, conv: Conv) -> Variant:
        return Variant("output-padding", cost, story, conv)

    if op.conv.direction != "transposed" and not _is_input_dilated(op):
        return
    if any(axis.output_padding for axis in op.axes):
        none = op.vary(lambda a: a._replace(output_padding=0))
        yield extra(0.5, "{output_padding} is left out", none)
        twice = op.vary(lambda a: a._replace(output_padding=2 * a.output_padding))
        yield Variant("output-padding", 4, "{output_padding} goes on both sides", twice, False)
        return
    if _folds_output_padding(op):
        story = "the output padding in the trailing sides of {padding} is left out"
        yield extra(1.5, story, op.vary(lambda a: padded(a, a.low, a.low)))
    most = op.vary(lambda a: _with_extra(a, _gaps(a)))
    yield extra(2, "an output padding of stride - 1 was lost", most)
    if solved := _with_output_padding(op):
        yield extra(3, f"{solved[0]} was lost", solved[1])


def _with_output_padding(op: Suspect) -> tuple[str, Conv] | None:
    solved = op.solve_each(_with_extra, range(8))
    if solved is None or any(amount > _gaps(axis) for axis, amount in zip(op.axes, solved[0])):
        return None
    return f"an output padding of {' by '.join(map(str, solved[0]))}", solved[1]


def _folds_output_padding(op: Suspect) -> bool:
    """TOSA and StableHLO have no output padding, and add it to the trailing sides."""
    sign = 1 if op.conv.direction == "forward" else -1
    return op.conv.negative_padding and all(
        0 <= sign * (axis.high - axis.low) <= _gaps(axis) for axis in op.axes
    )


def output_shape(op: Suspect) -> Iterator[Variant]:
    if op.conv.requested:
        ignored = op.conv._replace(requested=None)
        yield Variant("output-shape", 0.5, "{requested} is ignored", ignored)


def _is_input_dilated(op: Suspect) -> bool:
    return any(axis.input_dilation > 1 for axis in op.axes)


def _gaps(axis: AxisInput) -> int:
    """How many cells a transposed op, in either spelling, puts between two of its input."""
    return (axis.input_dilation if axis.input_dilation > 1 else axis.stride) - 1


def _strided(axis: AxisInput) -> AxisInput:
    return axis._replace(input_dilation=axis.stride, stride=axis.input_dilation)


def _with_extra(axis: AxisInput, amount: int) -> AxisInput:
    if axis.input_dilation > 1:
        return _extended(axis, amount)
    return axis._replace(output_padding=amount)


def _extended(axis: AxisInput, amount: int) -> AxisInput:
    return padded(axis, axis.low, axis.high + amount)


def _keeping_excess(changed: AxisInput, axis: AxisInput) -> AxisInput:
    return padded(changed, changed.low, changed.low + axis.high - axis.low)


def _negated(axis: AxisInput) -> AxisInput:
    return padded(axis, -axis.low, -axis.high)


def _mirrored(axis: AxisInput) -> AxisInput:
    """From the padding of either spelling of a transposed op to the other's."""
    reach = extent(axis) - 1
    return padded(axis, reach - axis.low, reach - axis.high)


def _with_same_channels(conv: Conv, turned: Conv) -> Conv | None:
    """Regroups the filter of an op whose direction was turned, so that only its sizes change."""
    faults: list[Finding] = []
    channels = count_channels(conv, faults)
    inputs, outputs, groups = channels.input, channels.result, channels.groups
    if faults or not (inputs and outputs and groups) or "c" in conv.result_layout.positions:
        return None if faults or groups != 1 else turned
    if turned.direction == "forward":
        return with_channels(turned, inputs // groups, outputs, groups)
    return with_channels(turned, inputs, outputs // groups, groups)
