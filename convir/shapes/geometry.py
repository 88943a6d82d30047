"""A valid op with all sizes known and all padding explicit: what a lowering needs."""

from __future__ import annotations

from typing import NamedTuple

from convir._errors import ShapeError
from convir.shapes import arithmetic, spatial
from convir.shapes.conv import Conv
from convir.shapes.findings import RuleError
from convir.shapes.layout import Shape
from convir.shapes.rules import judge
from convir.shapes.spatial import AxisInput


class AxisGeometry(NamedTuple):
    """Forward, output `o` and tap `k` read cell `o * stride + k * dilation - low` of the dilated
    input. Transposed, input `i` and tap `k` add to output `i * stride + k * dilation - low`, and
    `high` has the output padding taken off."""

    input: int
    kernel: int
    output: int
    stride: int
    dilation: int
    low: int
    high: int
    input_dilation: int = 1
    reversed: bool = False

    @property
    def extent(self) -> int:
        return arithmetic.dilated(self.kernel, self.dilation)

    @property
    def overhang(self) -> int:
        """How far a forward op's last window reaches beyond the input."""
        size = arithmetic.dilated(self.input, self.input_dilation)
        return arithmetic.covered(self.output, self.extent, self.stride) - self.low - size

    def as_forward(self) -> AxisGeometry:
        """The forward axis that computes what this transposed one does."""
        reach = self.extent - 1
        return self._replace(
            stride=1,
            low=reach - self.low,
            high=reach - self.high,
            input_dilation=self.stride,
            reversed=not self.reversed,
        )


class Geometry(NamedTuple):
    batch: int
    """The result's."""
    input_channels: int
    output_channels: int
    groups: int
    batch_groups: int
    axes: tuple[AxisGeometry, ...]
    transposed: bool


def resolve(conv: Conv) -> Geometry:
    """Raises ShapeError if the op is wrong, or a size is unknown."""
    judgement = judge(conv)
    if judgement.findings:
        raise RuleError(*judgement.findings[0][:2])
    channels = judgement.channels
    batch = conv.input_layout.size(conv.input, "N")
    batch, input_channels, output_channels, groups, *outputs = _known(
        (batch, channels.input, channels.result, channels.groups, *judgement.sizes)
    )
    axes: list[AxisGeometry] = []
    sizes = conv.input_layout.spatial_sizes(conv.input)
    for axis, (size, kernel, window) in enumerate(zip(sizes, conv.kernel_sizes, conv.windows)):
        known = spatial.known_axis(conv, axis, size, kernel, window)
        if known is None:
            raise ShapeError("the op has a size or a window that is not known", code="unchecked")
        low, high = explicit_padding(conv, known, outputs[axis])
        axes.append(
            AxisGeometry(
                known.size,
                known.kernel,
                outputs[axis],
                known.stride,
                known.dilation,
                low,
                high,
                known.input_dilation,
                window.reversed,
            )
        )
    return Geometry(
        batch // conv.batch_groups,
        input_channels,
        output_channels,
        groups,
        conv.batch_groups,
        tuple(axes),
        conv.direction != "forward",
    )


def with_usual_sizes(conv: Conv) -> Conv:
    """Where several result sizes fit, requests the declared one if it does, else the usual one."""
    if conv.direction != "gradient" or conv.requested or conv.input is None:
        return conv
    if len(conv.input) != conv.input_layout.rank:
        return conv
    if (
        conv.filter_layout
        and conv.filter is not None
        and len(conv.filter) != conv.filter_layout.rank
    ):
        return conv
    ranked = conv.result is not None and len(conv.result) == conv.result_layout.rank
    declared = conv.result_layout.spatial_sizes(conv.result if ranked else None)
    sizes = conv.input_layout.spatial_sizes(conv.input)
    requested: list[int | None] = []
    for axis, (size, kernel, window) in enumerate(zip(sizes, conv.kernel_sizes, conv.windows)):
        known, own = spatial.known_axis(conv, axis, size, kernel, window), declared[axis]
        if known is None or (own is not None and own in spatial.gradient_sizes(conv, known)):
            requested.append(own)
            continue
        extent = arithmetic.dilated(known.kernel, known.dilation)
        usual = arithmetic.usual_gradient_size(known.size, extent, known.stride, conv.padding)
        requested.append(usual - known.low - known.high)
    return conv._replace(requested=tuple(requested))


def explicit_padding(conv: Conv, known: AxisInput, output: int) -> tuple[int, int]:
    extent = arithmetic.dilated(known.kernel, known.dilation)
    same = conv.padding in ("SAME", "SAME_LOWER")
    if conv.direction == "forward":
        if not same:
            return known.low, known.high
        size = arithmetic.dilated(known.size, known.input_dilation)
        return arithmetic.same_padding(size, extent, known.stride, conv.padding)
    crop = arithmetic.covered(known.size, extent, known.stride) - output
    low = known.low
    if conv.direction == "gradient":
        if same:
            low, _ = arithmetic.same_padding(output, extent, known.stride, conv.padding)
    elif same or (conv.requested and conv.requested[known.axis] is not None):
        total = max(crop + known.output_padding, 0)
        low, _ = arithmetic.split_padding(total, odd_to_high=conv.padding == "SAME")
    return low, crop - low


def _known(sizes: Shape) -> list[int]:
    known = [size for size in sizes if size is not None]
    if len(known) != len(sizes):
        raise ShapeError("the op has a size that is not known", code="unchecked")
    return known
