"""Which convolutions run as the gradient of a filter."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from math import prod

from xdsl.ir import SSAValue

from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.fused import FusedOp
from convir.native.kernels.gradient import FilterGradient
from convir.native.kernels.output import Output, epilogue_operands
from convir.native.kernels.problem import Problem
from convir.native.kernels.spans import Span
from convir.native.kernels.staging import Staging
from convir.native.kernels.views import CONTIGUOUS, View
from convir.native.planning.convolution import Tuning
from convir.native.planning.plan import COMPILING_CYCLES, Buffer, Launch
from convir.shapes.geometry import AxisGeometry
from convir.shapes.layout import Layout

_SLOWDOWN = 16
"""Of the other kernels on such an op, about. They pack its whole filter in every call."""


def gradient_launches(
    op: TensorOp, buffers: Mapping[SSAValue, Buffer], known: Collection[Buffer], tuning: Tuning
) -> list[Launch] | None:
    anchor = op.anchor if isinstance(op, FusedOp) else op
    if not isinstance(anchor, ConvolutionOp):
        return None
    operands = [op.outer(each) if isinstance(op, FusedOp) else each for each in anchor.operands]
    if buffers[operands[1]] in known or (kernel := _kernel(op, anchor, tuning)) is None:
        return None
    source, *others = (buffers[value] for value in (*operands, *epilogue_operands(op)))
    problem, products, launches = kernel.problem, kernel.products, list[Launch]()
    is_scattered = kernel.is_lanewise and problem.source.channels != CONTIGUOUS
    if is_scattered or problem.source.element != products.input:
        staging, problem = Staging.of(problem, products, 0, tuning.target)
        staged = Buffer(products.input, (staging.view.size,))
        launches.append(Launch(staging, (source,), staged))
        source, kernel = staged, FilterGradient.of(problem, kernel.gradient, tuning.target)
    return [*launches, Launch(kernel, (source, *others), buffers[op.result])]


def _kernel(op: TensorOp, anchor: ConvolutionOp, tuning: Tuning) -> FilterGradient | None:
    conv, geometry = anchor.conv, anchor.geometry
    axes, groups, batch = geometry.axes, geometry.batch_groups, geometry.input_channels
    if conv.filter_layout is None or conv.filter_layout.blocks or conv.input_layout.blocks:
        return None
    if geometry.transposed or geometry.groups > 1 or not anchor.accumulator.is_float:
        return None
    if any(axis.input_dilation > 1 or axis.reversed for axis in axes):
        return None
    taps = prod(axis.kernel for axis in axes)
    if taps <= prod(axis.output for axis in axes) or geometry.output_channels == 1:
        return None
    problem = Problem(
        tuple(map(Span.of, (AxisGeometry(batch, batch, 1, 1, 1, 0, 0), *axes))),
        groups,
        geometry.batch,
        geometry.output_channels // groups,
        View.of(anchor.input, _relabelled(conv.input_layout, N="C", C="N")),
        Output.of(op, conv.result_layout, anchor.bias),
    )
    gradient = View.of(anchor.filter, _relabelled(conv.filter_layout, I="N", O="C"))
    kernel = FilterGradient.of(problem, gradient, tuning.target)
    # A small one keeps the order of sums that lets a single run share its kernels.
    is_small = groups == 1 and _SLOWDOWN * kernel.cycles < COMPILING_CYCLES
    return None if is_small and not tuning.winograd else kernel


def _relabelled(layout: Layout, **labels: str) -> Layout:
    return Layout(labels.get(label, label) for label in layout.axes)
