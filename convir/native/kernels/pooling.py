"""Pools, and reductions over leading axes, on vectors of channels."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.dialects import arith

from convir.codegen.affine import Index, offset
from convir.codegen.loops import Values
from convir.codegen.reducers import REDUCERS
from convir.codegen.sums import cascade, cascades
from convir.dialect.elements import I64, element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.fused import FusedOp
from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.reduction import ReduceOp
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.output import Finisher, Output
from convir.native.kernels.partials import Partials, converted
from convir.native.kernels.problem import Panels
from convir.native.kernels.rows import fold_taps, rows
from convir.native.kernels.shuffles import QUAD
from convir.native.kernels.spans import Span
from convir.native.kernels.views import CONTIGUOUS, Access, View
from convir.native.target import Target
from convir.shapes.arithmetic import ceil_div
from convir.shapes.geometry import AxisGeometry
from convir.shapes.layout import Layout

_PARTIAL_LENGTH = 32


@dataclass(frozen=True)
class Pooling(WrittenKernel):
    """A task is one pixel of the result."""

    spans: tuple[Span, ...]
    source: View
    output: Output
    reduction: str
    counts_padding: bool
    panels: Panels

    NAME = "pool"

    @staticmethod
    def of(op: TensorOp, target: Target, *, unrolled: bool) -> Pooling | None:
        """None where the op is better left to its loop nest."""
        anchor = op.anchor if isinstance(op, FusedOp) else op
        if isinstance(anchor, PoolOp):
            conv, geometry = anchor.conv, anchor.geometry
            layout, reduction, axes = conv.input_layout, anchor.REDUCTION, list(geometry.axes)
            batch, counts_padding = geometry.batch, anchor.counts_padding
            crops = any(axis.high < 0 for axis in axes)
            if (counts_padding or crops) and conv.rounding != "floor":
                return None
        elif isinstance(op, ReduceOp) and op.rank > 1 and op.rank - 1 not in op.rule.over:
            layout, reduction = Layout([*map(str, range(op.rank - 1)), "C"]), op.rule.function
            batch, counts_padding = 1, True
            axes = [
                AxisGeometry(size, size, 1, 1, 1, 0, 0)
                if at in op.rule.over
                else AxisGeometry(size, 1, size, 1, 1, 0, 0)
                for at, size in enumerate(static_shape(op.input)[:-1])
            ]
        else:
            return None
        element, source = element_of(anchor.operands[0]), View.of(anchor.operands[0], layout)
        channels = layout.size(static_shape(anchor.operands[0]), "C") or 1
        if source.channels != CONTIGUOUS or channels < QUAD:
            return None
        if REDUCERS[reduction].divides and not element.is_float:
            return None
        if any(axis.input_dilation > 1 for axis in axes):
            return None
        if isinstance(op, ReduceOp):
            result = View.channels_last(element, [1, *(axis.output for axis in axes)], channels)
            output = Output(result, (), None, element, None, op)
        else:
            output = Output.of(op, layout)
        lanes = target.vector_bytes * 8 // element.working.bits
        panels = Panels(channels, lanes, min(ceil_div(channels, lanes), 4 if unrolled else 1))
        spans = (Span.pointwise(batch), *map(Span.of, axes))
        return Pooling(spans, source, output, reduction, counts_padding, panels)

    @property
    def tasks(self) -> int:
        return prod(span.outputs for span in self.spans)

    @property
    def cycles(self) -> float:
        vectors = self.panels.total * self.panels.vectors
        return 2 * self.tasks * vectors * prod(span.taps for span in self.spans)

    def write(self, code: Code) -> None:
        source, finisher = Access(code, "source", self.source), Finisher(code, self.output)
        phases = [span.declare(code) for span in self.spans]
        element, reducer, lanes = self.source.element, REDUCERS[self.reduction], self.panels.lanes
        wide, emit = element.working, code.vectors(lanes)
        sizes, partials = [span.taps for span in self.spans], Partials(wide, _PARTIAL_LENGTH)
        pooled = not isinstance(self.output.op, ReduceOp)
        total = reducer.accumulator(element, prod(sizes), pooled=pooled)

        def reduce(
            origin: list[Index], taps: list[tuple[Index, Index]], vectors: _Vectors
        ) -> Values:
            def add_cell(taps: list[Index], totals: Values) -> Values:
                cell = (at + tap * s.dilation for at, tap, s in zip(origin, taps, self.spans))
                pixel = offset(cell, self.source.strides)
                values = (
                    emit.cast(source.load(pixel, *each, lanes), element, wide) for each in vectors
                )
                return [reducer.combine(emit, a, b, wide) for a, b in zip(totals, values)]

            neutrals = [emit.constant(reducer.neutral(element), total)] * len(vectors)
            if reducer.adds and not pooled and cascades(element, sizes):
                totals = cascade(code, sizes, neutrals, add_cell)
            else:
                totals = fold_taps(code, taps, sizes, partials, neutrals, add_cell)
            if not reducer.divides:
                return totals
            cells = code.value(1)
            for span, (first, end) in zip(self.spans, taps):
                count = span.taps if self.counts_padding else code.larger(end - first, 1)
                cells = code.apply(arith.MuliOp, cells, code.value(count))
            divisor = code.cast(code.convert(arith.IndexCastOp, cells, I64), I64, total)
            if total == wide:
                return [emit.apply(arith.DivfOp, one, code.splat(divisor, lanes)) for one in totals]
            # A total has digits to spare for the second rounding, and a product is quicker.
            factor = code.splat(code.apply(arith.DivfOp, code.constant(1, total), divisor), lanes)
            return [emit.multiply(one, factor, total) for one in totals]

        for _, pixel in rows(code, self.spans, phases, *code.task_range()):
            for alike, counts in self.panels.kinds:
                with code.loop(alike.start, alike.stop, "panel") as panel:
                    vectors = self.panels.vectors_from(panel * self.panels.width, counts)
                    results = converted(code, reduce(pixel.origin, pixel.taps, vectors), wide)
                    for result, vector in zip(results, vectors):
                        finisher.finish([result], pixel.position, 1, *vector)


_Vectors = list[tuple[Index, int]]
