"""Which convolutions run as the gradient of a filter."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from math import prod
from typing import cast

from xdsl.ir import SSAValue

from convir.codegen.sums import product_accumulator
from convir.dialect.elements import F64
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.native.kernels.gradient import FilterGradient
from convir.native.kernels.output import Output, anchor_of, anchor_operands, epilogue_operands
from convir.native.kernels.problem import Problem
from convir.native.kernels.spans import Phase, Span
from convir.native.kernels.staging import Staging
from convir.native.kernels.views import CONTIGUOUS, View
from convir.native.planning.convolution import Tuning
from convir.native.planning.plan import COMPILING_CYCLES, Buffer, Launch
from convir.shapes.geometry import AxisGeometry
from convir.shapes.layout import Layout

_MOST_PHASES = 8
"""Each has a kernel of its own."""
_SLOWDOWN = 16
"""Of the other kernels on such an op, about. They pack its whole filter in every call."""


def gradient_launches(
    op: TensorOp, buffers: Mapping[SSAValue, Buffer], known: Collection[Buffer], tuning: Tuning
) -> list[Launch] | None:
    anchor = anchor_of(op)
    if not isinstance(anchor, ConvolutionOp):
        return None
    operands = anchor_operands(op)
    if buffers[operands[1]] in known or (problem := _forward_layer(op, anchor)) is None:
        return None
    conv, target = anchor.conv, tuning.target
    gradient = View.of(anchor.filter, _relabelled(cast(Layout, conv.filter_layout), I="N", O="C"))
    whole = FilterGradient.of(problem, gradient, target)
    # A small one keeps the order of sums that lets a single run share its kernels.
    batch, *taps = (span.taps for span in problem.spans)
    total = product_accumulator(whole.products.sum, batch, prod(taps))
    is_short = problem.groups == 1 and total != F64
    is_small = is_short and _SLOWDOWN * whole.cycles < COMPILING_CYCLES * problem.phases
    if is_small and not tuning.winograd:
        return None
    source, *others = (buffers[value] for value in (*operands, *epilogue_operands(op)))
    products, launches = whole.products, list[Launch]()
    is_scattered = whole.is_lanewise and problem.source.channels != CONTIGUOUS
    if is_scattered or problem.source.element != products.input:
        staging, problem = Staging.of(problem, products, 0, target)
        staged = Buffer(products.input, (staging.view.size,))
        launches.append(Launch(staging, (source,), staged))
        source = staged
    backwards = [False, *(axis.reversed for axis in anchor.geometry.axes)]
    for phases in product(*(span.phases for span in problem.spans)):
        kernel = FilterGradient.of(*_one_phase(problem, gradient, phases, backwards), target)
        launches.append(Launch(kernel, (source, *others), buffers[op.result]))
    return launches


def _forward_layer(op: TensorOp, anchor: ConvolutionOp) -> Problem | None:
    conv, geometry = anchor.conv, anchor.geometry
    axes, groups, batch = geometry.axes, geometry.batch_groups, geometry.input_channels
    if conv.filter_layout is None or conv.filter_layout.blocks or conv.input_layout.blocks:
        return None
    if geometry.transposed or geometry.groups > 1 or not anchor.accumulator.is_float:
        return None
    taps = prod(axis.kernel for axis in axes)
    if taps <= prod(axis.output for axis in axes) or geometry.output_channels == 1:
        return None
    if prod(axis.input_dilation for axis in axes) > _MOST_PHASES:
        return None
    spans = tuple(map(Span.of, (AxisGeometry(batch, batch, 1, 1, 1, 0, 0), *axes)))
    if not all(phase.taps for span in spans for phase in span.phases):
        return None
    return Problem(
        spans,
        groups,
        geometry.batch,
        geometry.output_channels // groups,
        View.of(anchor.input, _relabelled(conv.input_layout, N="C", C="N")),
        Output.of(op, conv.result_layout, anchor.bias),
    )


def _one_phase(
    problem: Problem, gradient: View, phases: Sequence[Phase[int]], backwards: Sequence[bool]
) -> tuple[Problem, View]:
    """A phase of a transposed layer's gradient is a plain one on some of the taps and outputs."""
    pairs = list(zip(problem.spans, phases))
    spans = tuple(
        Span(span.input, taps, span.stride, span.dilation, 1, 1, (Phase(count, taps, low, 0, 0),))
        for span, (count, taps, low, _, _) in pairs
    )
    outputs = [(phase.first_output, span.output_step) for span, phase in pairs]
    taps = [
        (span.kernel - 1 - own.first_tap, -span.tap_step)
        if back
        else (own.first_tap, span.tap_step)
        for (span, own), back in zip(pairs, backwards)
    ]
    output = problem.output.with_views(lambda view: _thinned(view, outputs))
    return problem._replace(spans=spans, output=output), _thinned(gradient, taps)


def _thinned(view: View, cuts: Sequence[tuple[int, int]]) -> View:
    """Each axis has a start and a step."""
    origin = sum(start * stride for (start, _), stride in zip(cuts, view.strides))
    strides = tuple(step * stride for (_, step), stride in zip(cuts, view.strides))
    return view._replace(origin=origin, strides=strides)


def _relabelled(layout: Layout, **labels: str) -> Layout:
    return Layout(labels.get(label, label) for label in layout.axes)
