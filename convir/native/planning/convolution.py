"""Chooses the kernel for a convolution, and the launches that feed it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.codegen.affine import dense_strides
from convir.dialect.constants import constant_array, dense_attribute
from convir.dialect.elements import I32, I64, element_of
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.native.kernels import microkernel
from convir.native.kernels.base import Kernel
from convir.native.kernels.depthwise import (
    Depthwise,
    best_depthwise_tile,
    depthwise_cycles,
    suits_depthwise,
    unrolls_taps,
)
from convir.native.kernels.direct import Direct, best_tile, direct_cycles
from convir.native.kernels.output import Output, anchor_of, anchor_operands, epilogue_operands, flat
from convir.native.kernels.packing import Filter, Packing, VectorPacking, ZeroPointBias
from convir.native.kernels.problem import Panels, Problem
from convir.native.kernels.products import Factor, Products
from convir.native.kernels.rows import runs
from convir.native.kernels.shuffles import QUAD
from convir.native.kernels.spans import Span, phase_arguments
from convir.native.kernels.staging import Staging
from convir.native.kernels.views import CONTIGUOUS, Channels, View
from convir.native.kernels.winograd.choice import Tiling, best_tiling
from convir.native.kernels.winograd.kernel import WeightTransform, Winograd
from convir.native.planning.maps import Box, placed_output
from convir.native.planning.plan import Buffer, Launch
from convir.native.target import Target

# Past these the code, the list of launches or a padded copy would grow out of proportion.
_MOST_LOOPS = 9
_MOST_PHASES = 4096
_MOST_PADDING_GROWTH = 64

_FEW_CHANNELS = 8
"""So few channel planes can be read side by side, without a copy."""


class Tuning(NamedTuple):
    target: Target
    winograd: bool
    cold: bool
    """The program's weights are too many to stay in the caches from one call to the next."""


class Layer(NamedTuple):
    problem: Problem
    input: Factor
    filter: Filter


def convolution_launches(
    op: TensorOp,
    buffers: Mapping[SSAValue, Buffer],
    known: Collection[Buffer],
    tuning: Tuning,
    parts: Mapping[SSAValue, Box],
) -> list[Launch] | None:
    """None where the op is left to its loop nest. `known` buffers are filled at compile time.

    `parts` has the values that do not fill their buffers. A filter or a bias is none of those.
    """
    anchor = anchor_of(op)
    if not isinstance(anchor, ConvolutionOp):
        return None
    operands = anchor_operands(op)
    layer = layer_of(op, anchor, operands[1])
    if layer is None:
        return None
    conv, problem = anchor.conv, layer.problem
    if operands[0] in parts:
        problem = problem._replace(source=parts[operands[0]].view(operands[0], conv.input_layout))
    output = placed_output(problem.output, conv.result_layout, parts)
    layer = layer._replace(problem=problem._replace(output=output).trimmed())
    arguments = [buffers[value] for value in (*operands, *epilogue_operands(op))]
    scheduler = _Scheduler(layer, arguments, buffers[op.result], tuning, arguments[1] in known)
    scheduler.schedule()
    return scheduler.launches


def layer_of(op: TensorOp, anchor: ConvolutionOp, filter_: SSAValue) -> Layer | None:
    conv, geometry = anchor.conv, anchor.geometry
    axes = [axis.as_forward() if geometry.transposed else axis for axis in geometry.axes]
    if conv.filter_layout is None or conv.flat_result:
        return None
    source, groups = View.of(anchor.input, conv.input_layout), geometry.batch_groups
    if groups > 1:
        if geometry.groups > 1 or geometry.transposed or source.channels.block > 1:
            return None
        # They are groups of channels that lie a share of the batch apart.
        share, depth = geometry.batch * source.strides[0], geometry.input_channels
        source = source._replace(channels=Channels.split(share, depth, source.channels.stride))
        geometry = geometry._replace(groups=groups, input_channels=groups * depth)
    if prod(axis.input_dilation for axis in axes) > _MOST_PHASES:
        return None
    spans = (Span.pointwise(geometry.batch), *map(Span.of, axes))
    cells = prod(span.input for span in spans) + prod(span.outputs for span in spans)
    if prod(span.padded().input for span in spans) > _MOST_PADDING_GROWTH * (cells + 1024):
        return None
    # The kernels skip padding, which is right unless a weight makes NaN of its zeros.
    weights = constant_array(filter_)
    if weights is not None and anchor.accumulator.is_float and not np.isfinite(weights).all():
        return None
    described = Filter.of(anchor, conv.filter_layout, geometry, [axis.reversed for axis in axes])
    problem = Problem(
        spans,
        described.groups,
        described.depth,
        described.width,
        source,
        Output.of(op, conv.result_layout, anchor.bias),
    )
    return Layer(problem, Factor(element_of(anchor.input), (anchor.zero_points[0],)), described)


class _Scheduler:
    def __init__(
        self,
        layer: Layer,
        arguments: list[Buffer],
        result: Buffer,
        tuning: Tuning,
        constant_filter: bool,
    ) -> None:
        self.problem, self.input, self.filter = layer
        self.source, weights, *self.finishing = arguments
        self.weights, self.constant_filter = [weights], constant_filter
        if self.filter.has_zero_point_table:
            table = np.array(self.filter.factor.zero_points).astype(np.int64)
            self.weights.append(Buffer(I64, table.shape, dense_attribute(table)))
        self.result = result
        self.tuning, self.target = tuning, tuning.target
        self.launches: list[Launch] = []

    def schedule(self) -> None:
        problem, target = self.problem.flattened(), self.target
        factors, sum_ = (self.input, self.filter.factor), problem.output.rounded.working
        wide = Products.dense(*factors, sum_, target)
        # A phase that uses only some of the taps would need its own correction of the zero point.
        whole_filter = all(phase.taps == s.kernel for s in problem.spans for phase in s.phases)
        candidates = [
            wide,
            Products.of_bytes(*factors, sum_, target) if whole_filter else None,
            Products.across_inputs(sum_, problem.depth, problem.width, target),
        ]
        costs = {
            each: direct_cycles(problem, each, *best_tile(problem, each, target))
            for each in candidates
            if each is not None
        }
        direct, cycles = min(costs.items(), key=lambda pair: pair[1])

        lanewise = Products.lanewise(*factors, sum_, problem.taps * problem.depth, target)
        if suits_depthwise(problem, lanewise.lanes(target, problem.groups * problem.width)):
            tile = best_depthwise_tile(problem, lanewise, target)
            if depthwise_cycles(problem, lanewise, *tile) < cycles:
                return self.depthwise(lanewise)

        # Halves are rounded more coarsely than Winograd errs, so a tie would show as a whole step.
        exact_enough = problem.output.rounded == sum_
        if self.tuning.winograd and exact_enough:
            found = best_tiling(self.problem, wide, factors, target, self.tuning.cold)
            if found is not None:
                estimate, tiling = found
                size = self.filter.size * direct.filter.bits // 8
                reading = microkernel.reading_cycles(size, size, 1, target, self.tuning.cold)
                repacking = (
                    0 if self.constant_filter else self.weight_transform(wide, tiling).cycles
                )
                cycles = microkernel.overlapped(cycles, reading)
                if estimate + repacking * problem.phases < 0.9 * cycles:
                    return self.winograd(wide, tiling, estimate)
        return self.direct(direct)

    def direct(self, products: Products) -> None:
        channels = self.problem.source.channels
        few_planes = channels.block == products.pack == 1 and self.problem.depth <= _FEW_CHANNELS
        readable = (channels == CONTIGUOUS or few_planes) and self.is_converted(products)
        edged = self.skips_padding(*best_tile(self.problem, products, self.target))
        if products.padding and any(any(span.padding) for span in self.problem.spans):
            self.stage(products, padded_axes=len(self.problem.spans))
        elif not (readable and edged):
            self.stage(products, padded_axes=0 if edged else 1)
        if products.padding:
            self.correct_bias(products.padding)
        parts = self.problem.flattened().by_row_length()
        _, panels = best_tile(parts[0], products, self.target)
        packing, weights = self.pack(products, panels)
        for part in parts:
            pixels, _ = best_tile(part, products, self.target, panels)
            kernel = Direct.of(part, packing, pixels, self.target)
            self.run(kernel, part, weights)

    def depthwise(self, products: Products) -> None:
        problem, last = self.problem, self.problem.spans[-1]
        pixels, panels = best_depthwise_tile(problem, products, self.target)
        channels = problem.source.channels
        edged = not any(last.padding) or (
            unrolls_taps(problem) and len(runs(last, pixels)) * len(panels.kinds) <= _MOST_LOOPS
        )
        readable = channels == CONTIGUOUS or (channels.inner == 1 and channels.block % QUAD == 0)
        in_place = readable and edged and problem.depth == 1
        if not in_place:
            self.stage(products, padded_axes=0 if edged else 1)
        packing, weights = self.pack(products, panels)
        for part in self.problem.by_row_length():
            self.run(Depthwise(part, packing, pixels, converts=in_place), part, weights)

    def winograd(self, products: Products, tiling: Tiling, cycles: float) -> None:
        if not (self.problem.source.channels == CONTIGUOUS and self.is_converted(products)):
            self.stage(products, padded_axes=0)
        spans = self.problem.spans
        _, packed = self.pack(products, tiling.panels)
        transform = self.weight_transform(products, tiling)
        kernel = Winograd(self.problem, transform, tiling, cycles / self.problem.phases)
        tap_strides = dense_strides(span.kernel for span in spans)
        for phases, arguments in zip(product(*(s.phases for s in spans)), phase_arguments(spans)):
            weights = Buffer(products.filter, (transform.size,))
            first_tap = sum(phase.first_tap * stride for phase, stride in zip(phases, tap_strides))
            self.launches.append(Launch(transform, (packed,), weights, (first_tap,)))
            inputs = (self.source, weights, *self.finishing)
            self.launches.append(Launch(kernel, inputs, self.result, arguments))

    def weight_transform(self, products: Products, tiling: Tiling) -> WeightTransform:
        down, across = self.problem.spans[-2:]
        tap_steps = (down.tap_step * across.kernel, across.tap_step)
        packing = Packing(self.filter, products, tiling.panels)
        return WeightTransform(packing, tiling.transforms, tap_steps)

    def skips_padding(self, pixels: int, panels: Panels) -> bool:
        """The tiles at a row's ends can be written without their dead taps, in little code."""
        span = self.problem.spans[-1]
        if not any(span.padding):
            return True
        if len(span.phases) > 1:
            return False
        loops = sum(len(run.stretches(span.taps)) for run in runs(span, pixels))
        return loops * len(panels.kinds) <= _MOST_LOOPS

    def is_converted(self, products: Products) -> bool:
        same = self.problem.source.element == products.input and not products.input_offset
        return same and self.problem.depth % products.pack == 0

    def stage(self, products: Products, padded_axes: int) -> None:
        staging, self.problem = Staging.of(self.problem, products, padded_axes, self.target)
        staged = Buffer(products.input, (staging.view.size,))
        self.launches.append(Launch(staging, (self.source,), staged))
        self.source = staged

    def pack(self, products: Products, panels: Panels) -> tuple[Packing, Buffer]:
        packing = Packing(self.filter, products, panels)
        packed = Buffer(packing.element, (packing.size,))
        kernel = (not self.constant_filter and VectorPacking.of(packing)) or packing
        self.launches.append(Launch(kernel, tuple(self.weights), packed))
        return packing, packed

    def correct_bias(self, zero_point: int) -> None:
        output = self.problem.output
        kernel = ZeroPointBias(self.filter, zero_point, output.bias and output.bias.element)
        bias = [self.finishing.pop(0)] if output.bias else []
        corrected = Buffer(I32, (kernel.tasks,))
        self.launches.append(Launch(kernel, (*self.weights, *bias), corrected))
        self.finishing.insert(0, corrected)
        self.problem = self.problem._replace(output=replace(output, bias=flat(I32, kernel.tasks)))

    def run(self, kernel: Kernel, problem: Problem, weights: Buffer) -> None:
        inputs = (self.source, weights, *self.finishing)
        self.launches += [
            Launch(kernel, inputs, self.result, each) for each in phase_arguments(problem.spans)
        ]
