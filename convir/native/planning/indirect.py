"""Runs a convolution on kernels that layers share, where compiling its own would take longer.

1. Copy the source to channels last, in the type of the products, unless it is that already.
2. For each phase, pack its taps, and sum through a table of where each pixel's inputs lie.
3. Map the sums to the result: its type, its layout and the epilogue.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import prod

import numpy as np
from xdsl.ir import Attribute, SSAValue

from convir.codegen.affine import dense_strides
from convir.dialect.constants import Array, dense_attribute, dtype_of
from convir.dialect.elements import F32, I32, I64, Element, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.fused import FusedOp
from convir.native.kernels.depthwise import suits_depthwise
from convir.native.kernels.output import anchor_of, anchor_operands
from convir.native.kernels.packing import Filter
from convir.native.kernels.problem import Problem
from convir.native.kernels.products import Products
from convir.native.kernels.sizeless import TILES_IN_A_TASK, Chain, Indirect, Tile
from convir.native.kernels.spans import Phase, Span
from convir.native.kernels.views import CONTIGUOUS
from convir.native.planning.convolution import Layer, layer_of
from convir.native.planning.maps import Box, map_launch
from convir.native.planning.plan import COMPILING_CYCLES, Buffer, Launch
from convir.native.target import Target
from convir.shapes.arithmetic import ceil_div, round_up

_MOST_PHASES = 64
_MOST_TABLE_ENTRIES = 1 << 22


def indirect_launches(
    op: TensorOp, buffers: Mapping[SSAValue, Buffer], target: Target
) -> list[Launch] | None:
    """None where the op needs its own kernel, or is worth one."""
    anchor = anchor_of(op)
    if not isinstance(anchor, ConvolutionOp) or anchor.conv.result_layout.blocks:
        return None
    outer = anchor_operands(op)
    layer = layer_of(op, anchor, outer[1])
    if layer is None or not _suits(layer, target):
        return None
    writer = _Writer(layer, target)
    if writer.wasted_cycles > COMPILING_CYCLES:
        return None
    shape, layout, result = static_shape(op.result), anchor.conv.result_layout, buffers[op.result]
    strides = [0] * len(shape)
    axes = (layout.positions.get("N"), *layout.spatial, layout.positions["C"])
    for axis, stride in zip(axes, (*writer.result_strides, 1)):
        if axis is not None and shape[axis] > 1:
            strides[axis] = stride
    whole = Box.broadcast(result, shape, len(shape))
    sum_, rounded = writer.products.sum, layer.problem.output.rounded
    in_place = op is anchor and sum_ == rounded and strides == whole.strides
    sums = Box(result if in_place else Buffer(sum_, shape), strides)
    writer.convolve(*(buffers[each] for each in outer), sums=sums.buffer)
    if isinstance(op, FusedOp):
        sums = sums._replace(buffer=writer.converted(sums.buffer, rounded))
        steps = op.epilogue
        used = dict.fromkeys(operand for step in steps for operand in step.operands)
        others = [each for each in used if op.outer(each) is not each]
        boxes = [Box.broadcast(buffers[op.outer(v)], static_shape(v), len(shape)) for v in others]
        chain = Chain.of([anchor.result, *others], steps, op.yielded)
        writer.map(shape, [sums, *boxes, whole], chain)
    elif not in_place:
        writer.map(shape, [sums, whole])
    return writer.launches


def _suits(layer: Layer, target: Target) -> bool:
    """A layer's own kernel takes long sums, and those of very few outputs, in another order."""
    problem, input_, filter_ = layer
    sum_, bias = problem.output.rounded.working, problem.output.bias
    factors = (input_.element, filter_.factor.element)
    if sum_.is_float:
        narrow = problem.depth > 1 and suits_depthwise(problem, target.vector_bytes // 4)
        floats = all(each.is_float for each in factors)
        typed = floats and not narrow and problem.accumulator(sum_) == F32
    else:
        typed = sum_ == I32 and not any(each.is_float for each in factors)
        typed = typed and (bias is None or bias.element == I32)
    return (
        typed
        and (problem.width > 1 or (problem.depth == 1 and problem.groups > 1))
        and Products.across_inputs(sum_, problem.depth, problem.width, target) is None
        and problem.source.channels.block == filter_.inputs.block == filter_.outputs.block == 1
        and all(phase.taps for span in problem.spans for phase in span.phases)
        and problem.phases <= _MOST_PHASES
        and problem.pixels * (problem.taps + problem.phases) <= _MOST_TABLE_ENTRIES
        and max(problem.source.size, problem.output.result.size) <= I32.most
    )


class _Writer:
    def __init__(self, layer: Layer, target: Target) -> None:
        problem, self.input, self.filter = layer
        self.problem, self.target = problem, target
        sum_, lanewise = problem.output.rounded.working, problem.width == 1
        self.products = Products.dense(self.input, self.filter.factor, sum_, target)
        if self.products.pack > 1 and problem.depth % self.products.pack:
            self.products = Products(sum_, sum_, cost=4)
        # Nothing of the layer may be left in it, or the kernel would not be shared.
        self.products = self.products._replace(input_offset=0, spare_registers=0)
        self.groups, self.width = (
            (1, problem.groups) if lanewise else (problem.groups, problem.width)
        )
        self.full_lanes = target.vector_bytes // 4
        lanes = next(each for each in (self.full_lanes, 4, 2, 1) if 2 * each <= self.width)
        self.tile = Tile(2 if lanewise else 6 if sum_.is_float else 4, lanes, lanewise)
        self.panels = ceil_div(self.width, self.tile.width)
        self.steps = problem.depth // self.products.pack
        outputs = [sum(phase.count for phase in span.phases) for span in problem.spans]
        self.result_strides = tuple(dense_strides(outputs, problem.groups * problem.width))
        self.launches: list[Launch] = []

    @property
    def wasted_cycles(self) -> float:
        """Beside a kernel of its own, which works near the peak and makes no copies."""
        problem = self.problem
        products = problem.pixels * problem.taps * self.steps * problem.groups * problem.width
        views = (problem.source, problem.output.result)
        moving = sum(view.size * (1 if view.channels == CONTIGUOUS else 4) for view in views)
        return self.cycles(problem.pixels, problem.taps) + moving - 0.4 * products / self.full_lanes

    def cycles(self, pixels: int, taps: int) -> float:
        tiles = ceil_div(pixels, self.tile.pixels) * self.groups * self.panels
        return tiles * self.tile.pixels * taps * (self.steps * self.products.cost + 3)

    def map(self, shape: Sequence[int], boxes: Sequence[Box], chain: Chain | None = None) -> None:
        self.launches.append(map_launch(shape, boxes, self.target, chain))

    def converted(self, buffer: Buffer, element: Element) -> Buffer:
        if buffer.element == element:
            return buffer
        copy = Buffer(element, buffer.shape)
        self.map([prod(buffer.shape)], [Box(buffer, [1]), Box(copy, [1])])
        return copy

    def convolve(self, source: Buffer, filter_: Buffer, *bias: Buffer, sums: Buffer) -> None:
        problem, sum_, tile = self.problem, self.products.sum, self.tile
        source, strides = self.staged(source)
        zeros = np.broadcast_to(np.zeros((), dtype_of(sum_)), self.groups * self.width)
        start = self.converted(bias[0], sum_) if bias else _constant(sum_, zeros)
        for phases in product(*(span.phases for span in problem.spans)):
            pixels, taps = prod(each.count for each in phases), prod(each.taps for each in phases)
            tiles = ceil_div(pixels, tile.pixels)
            data = _table(problem.spans, phases, strides, self.result_strides, tile.pixels)
            table = Buffer(I32, (tiles, taps + 1, tile.pixels), data)
            tasks = ceil_div(tiles, TILES_IN_A_TASK) * self.groups * self.panels
            kernel = Indirect((tasks, self.cycles(pixels, taps)), self.products, tile)
            inputs = (source, self.packed(filter_, phases), start, table)
            sizes = (tiles, self.groups, self.panels, taps, self.steps, self.width)
            self.launches.append(Launch(kernel, inputs, sums, sizes))

    def staged(self, source: Buffer) -> tuple[Buffer, tuple[int, ...]]:
        """With the strides of its pixels."""
        problem, view, element = self.problem, self.problem.source, self.products.input
        zeros = self.input.zero_points
        if view.channels == CONTIGUOUS and view.element == element and not any(zeros):
            return source, view.strides
        shape = (*(span.input for span in problem.spans), problem.groups * problem.depth)
        copy = Box.dense(Buffer(element, shape), shape)
        boxes = [Box(source, (*view.strides, view.channels.stride))]
        if any(zeros):
            boxes.append(Box(_constant(I64, np.array(zeros).astype(np.int64)), [0] * len(shape)))
        self.map(shape, [*boxes, copy])
        return copy.buffer, tuple(copy.strides[:-1])

    def packed(self, buffer: Buffer, phases: Sequence[Phase[int]]) -> Buffer:
        filter_, size, pack = self.filter, self.tile.width, self.products.pack
        taps = [phase.taps for phase in phases[1:]]
        shape = (self.groups, self.panels, *taps, self.steps, size, pack)
        packed = Buffer(self.products.filter, shape)
        *outer, lane, member = dense_strides(shape)
        group, output = _channel_strides(filter_, self.tile.lanewise)
        tap_strides, start = _tap_strides(filter_, self.problem, phases)
        input_, zeros = filter_.inputs.stride, filter_.factor.zero_points
        # The lanes are walked last, since they are the longer loop.
        read = (group, output * size, *tap_strides, input_ * pack, input_, output)
        listed = int(len(zeros) > 1)
        points = (self.width * listed, size * listed, *[0] * (len(taps) + 2), listed)
        whole, rest = divmod(self.width, size)
        parts = [(0, whole, 0), (whole, 1, self.width - size)][: 1 + bool(rest)]
        for panel, count, channel in parts:
            boxes = [Box(buffer, read, start + channel * output)]
            if any(zeros):
                table = _constant(I64, np.array(zeros).astype(np.int64))
                boxes.append(Box(table, points, channel * listed))
            boxes.append(Box(packed, (*outer, member, lane), panel * outer[1]))
            self.map((self.groups, count, *taps, self.steps, pack, size), boxes)
        return packed


def _constant(element: Element, values: Array) -> Buffer:
    return Buffer(element, values.shape, dense_attribute(values))


def _channel_strides(filter_: Filter, lanewise: bool) -> tuple[int, int]:
    """From one group to the next, and from one lane to the next."""
    output = filter_.outputs.stride
    group = filter_.depth * filter_.inputs.stride if filter_.transposed else filter_.width * output
    return (0, group) if lanewise else (group, output)


def _tap_strides(
    filter_: Filter, problem: Problem, phases: Sequence[Phase[int]]
) -> tuple[list[int], int]:
    """Of a phase's taps, and where the first one lies."""
    axes = list(zip(filter_.tap_strides, problem.spans[1:], phases[1:]))
    start = sum(phase.first_tap * by - (span.kernel - 1) * min(by, 0) for by, span, phase in axes)
    return [by * span.tap_step for by, span, _ in axes], start


@lru_cache(maxsize=4)
def _table(
    spans: Sequence[Span],
    phases: Sequence[Phase[int]],
    source: Sequence[int],
    result: Sequence[int],
    tile: int,
) -> Attribute:
    # Any sum with a term from the padding is negative, and none overflows.
    cells, places = np.zeros((1, 1), np.int64), np.zeros(1, np.int64)
    for span, phase, source_stride, result_stride in zip(spans, phases, source, result):
        outputs = np.arange(phase.count)
        own = np.arange(phase.taps)[:, None] * span.dilation + outputs * span.stride - phase.low
        own = np.where((own >= 0) & (own < span.input), own * source_stride, -I32.most - 1)
        cells = (cells[:, None, :, None] + own[:, None]).reshape(len(cells) * phase.taps, -1)
        written = (phase.first_output + outputs * span.output_step) * result_stride
        places = np.add.outer(places, written).ravel()
    count = len(places)
    rows = np.empty((1 + len(cells), round_up(count, tile)), np.int32)
    rows[0, :count] = places
    np.maximum(cells, -1, out=rows[1:, :count])
    rows[:, count:] = rows[:, count - 1, None]
    return dense_attribute(rows.reshape(len(rows), -1, tile).swapaxes(0, 1).copy())
