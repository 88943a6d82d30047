"""Pools, and reductions over leading axes, on vectors of channels or of a plane's row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from convir.codegen.affine import Index, offset
from convir.codegen.loops import Values
from convir.codegen.reducers import REDUCERS
from convir.codegen.sums import cascade, cascades
from convir.dialect.elements import F32, I32, I64, element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.reduction import ReduceOp
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.output import Finisher, Output, anchor_of
from convir.native.kernels.partials import Partials, converted
from convir.native.kernels.problem import Panels
from convir.native.kernels.rows import Row, TileRun, fold_taps, rows, runs, tiles
from convir.native.kernels.shuffles import QUAD, fill_up, join
from convir.native.kernels.spans import Span
from convir.native.kernels.views import Access, Channels, View
from convir.native.kernels.walks import Walk
from convir.native.target import Target
from convir.shapes.arithmetic import ceil_div
from convir.shapes.geometry import AxisGeometry
from convir.shapes.layout import Layout

_PARTIAL_LENGTH = 32
_LONGEST_STRIP = 16
_MOST_UNROLLED_LOADS = 256
_MOST_LANES_IN_A_ROW = 32
"""LLVM 22 can loop for ever on the maximum of shuffled vectors of 64 bytes."""


@dataclass(frozen=True)
class Pooling(WrittenKernel):
    """A task is one pixel of the result."""

    spans: tuple[Span, ...]
    source: View
    output: Output
    reduction: str
    counts_padding: bool
    panels: Panels
    across: Span | None = None
    """The last axis, if the lanes run along it. It then stands for the channels, which become the
    second span, and a task is one row."""

    NAME = "pool"

    @staticmethod
    def of(op: TensorOp, target: Target, *, unrolled: bool) -> Pooling | None:
        """None where the op is better left to its loop nest. It is not yet `arranged`."""
        anchor = anchor_of(op)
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

    def arranged(self) -> Pooling | None:
        """With its lanes along the axis that fills them best, if any does."""
        return self._along_rows() or (self if self.panels.channels >= QUAD else None)

    def _along_rows(self) -> Pooling | None:
        last, channels = self.spans[-1], self.panels.channels
        lanes = min(self.panels.lanes, _MOST_LANES_IN_A_ROW)
        if len(self.spans) < 2 or self.source.strides[-1] != 1:
            return None
        if any(view.channels.block > 1 for view in (self.source, *self.output.views)):
            return None
        if last.outputs < QUAD or last.stride > QUAD or last.taps > _PARTIAL_LENGTH:
            return None
        if len(runs(last, lanes)) * last.taps > _MOST_UNROLLED_LOADS:
            return None

        def turned(view: View) -> View:
            first, *others, pixel = view.strides
            strides = (first, view.channels.stride, *others)
            return view._replace(strides=strides, channels=Channels(pixel))

        return replace(
            self,
            spans=(self.spans[0], Span.pointwise(channels), *self.spans[1:-1]),
            source=turned(self.source),
            output=self.output.with_views(turned),
            panels=Panels(last.outputs, lanes, 1),
            across=last,
        )

    @property
    def tasks(self) -> int:
        return prod(span.outputs for span in self.spans)

    @property
    def cycles(self) -> float:
        vectors = self.panels.total * self.panels.vectors
        return 2 * self.tasks * vectors * self.taps

    @property
    def taps(self) -> int:
        return prod(span.taps for span in (*self.spans, self.across) if span)

    @property
    def walk(self) -> Walk | None:
        if self.across:
            return None
        channels, length = self.panels.channels, self.spans[-1].outputs
        firsts, ends = range(0, self.tasks, length), range(length, self.tasks + 1, length)
        return Walk(self.spans, self.source, self.output, (channels, channels), firsts, ends)

    def write(self, code: Code) -> None:
        _Writer(code, self).write()


_Vectors = list[tuple[Index, int]]
"""The first channel and the count of each."""
_Load = Callable[[list[Index]], Sequence[Values]]
"""From a cell of the source: for each tap that is unrolled from there, its vectors."""


class _Extremes(NamedTuple):
    """Maxima or minima of f32 in half of x86's instructions for `maximumf`, and with its values.

    Beside each runs its sign, since a comparison cannot tell -0 from 0.
    """

    code: Code
    lanes: int
    is_maximum: bool

    def begin(self, values: Values) -> Values:
        return [*values, *map(self._bits, values)]

    def take(self, carried: Values, values: Values) -> Values:
        emit, extremes = self.code.vectors(self.lanes), list[SSAValue]()
        for old, new in zip(carried, values):
            stays = emit.compare_floats("ogt" if self.is_maximum else "olt", old, new)
            extremes.append(
                emit.select(emit.compare_floats("uno", old, old), old, emit.select(stays, old, new))
            )
        return [*extremes, *map(self._signed, carried[len(values) :], values)]

    def end(self, carried: Values) -> Values:
        emit, count = self.code.vectors(self.lanes), len(carried) // 2
        kind, mask = (arith.OrIOp, I32.most) if self.is_maximum else (arith.AndIOp, I32.least)
        signs = (emit.apply(kind, each, emit.constant(mask, I32)) for each in carried[count:])
        return [
            self.code.reinterpret(each, F32, self.lanes)
            for each in map(self._signed, signs, carried)
        ]

    def _signed(self, signs: SSAValue, value: SSAValue) -> SSAValue:
        kind = arith.AndIOp if self.is_maximum else arith.OrIOp
        return self.code.vectors(self.lanes).apply(kind, signs, self._bits(value))

    def _bits(self, value: SSAValue) -> SSAValue:
        return self.code.reinterpret(value, I32, self.lanes)


class _Writer:
    def __init__(self, code: Code, kernel: Pooling) -> None:
        self.code, self.kernel, self.lanes = code, kernel, kernel.panels.lanes
        self.source = Access(code, "source", kernel.source)
        self.finisher = Finisher(code, kernel.output)
        self.emit, self.element = code.vectors(self.lanes), kernel.source.element
        self.reducer = REDUCERS[kernel.reduction]
        self.pooled = not isinstance(kernel.output.op, ReduceOp)
        self.total = self.reducer.accumulator(self.element, kernel.taps, pooled=self.pooled)
        # Channels that lie in planes are turned into vectors for a whole line of taps at once.
        last = kernel.spans[-1]
        in_planes = kernel.across is None and kernel.source.is_transposed(last.dilation)
        is_short = last.taps <= _LONGEST_STRIP and not any(last.padding)
        self.strip = last.taps if in_planes and is_short else 1

    def write(self) -> None:
        code, kernel = self.code, self.kernel
        spans, panels, across = kernel.spans, kernel.panels, kernel.across
        phases = [span.declare(code) for span in spans]
        for _, row in rows(code, spans, phases, *code.task_range()):
            if across:
                for run, _, x in tiles(code, runs(across, self.lanes), 0, panels.total):
                    totals = self.reduce(row, 1, partial(self.load_pixels, across, run, x))
                    self.finish(row, totals, [(x, run.pixels)], self.cells(across, run))
                continue
            for alike, counts in panels.kinds:
                with code.loop(alike.start, alike.stop, "panel") as panel:
                    vectors = panels.vectors_from(panel * panels.width, counts)
                    totals = self.reduce(row, len(vectors), partial(self.load_channels, vectors))
                    self.finish(row, totals, vectors)

    def load_channels(self, vectors: _Vectors, cell: list[Index]) -> Sequence[Values]:
        step = self.kernel.spans[-1].dilation
        strips = (
            self.source.load_strip(cell, self.strip, step, *each, self.lanes) for each in vectors
        )
        return [list(tap) for tap in zip(*strips)]

    def load_pixels(
        self, span: Span, run: TileRun, x: Index, cell: list[Index]
    ) -> Sequence[Values]:
        """A lane whose tap lies in the padding gets the neutral value."""
        code, taps = self.code, list[Values]()
        neutral = self.emit.constant(self.reducer.neutral(self.element), self.element)
        start = offset(cell, self.source.view.strides) - span.phases[0].low
        for tap in range(span.taps):
            if not (
                live := [at for at in range(run.pixels) if not run.live or tap in run.live[at]]
            ):
                continue
            first = start + (x + live[0]) * span.stride + tap * span.dilation
            loaded = code.load(self.source.buffer, first, (len(live) - 1) * span.stride + 1)
            picks = [
                min(max(at - live[0], 0), len(live) - 1) * span.stride for at in range(self.lanes)
            ]
            dead = {*range(run.pixels)} - {*live}
            lanes = [at + self.lanes * (at in dead) for at in range(self.lanes)]
            taps.append([code.shuffle(code.shuffle(loaded, loaded, picks), neutral, lanes)])
        return taps

    def cells(self, span: Span, run: TileRun) -> SSAValue | None:
        """For each lane of a mean, how many of its taps along the row count."""
        if not self.reducer.divides:
            return None
        if self.kernel.counts_padding or not run.live:
            return self.emit.constant(span.taps, self.total)
        counts = [self.code.vectors(1).constant(max(len(own), 1), self.total) for own in run.live]
        return fill_up(self.code, join(self.code, counts), self.lanes)

    def reduce(self, row: Row, vectors: int, load: _Load) -> Values:
        code, emit, spans, element = self.code, self.emit, self.kernel.spans, self.element
        wide, sizes, ranges = element.working, [span.taps for span in spans], list(row.taps)

        kind = self.kernel.reduction
        extremes = (
            _Extremes(code, self.lanes, kind == "max")
            if wide == F32 and kind in ("max", "min")
            else None
        )

        def add_cells(taps: list[Index], totals: Values) -> Values:
            cell = [at + tap * span.dilation for at, tap, span in zip(row.origin, taps, spans)]
            for values in load(cell):
                values = [emit.cast(value, element, wide) for value in values]
                if extremes:
                    totals = extremes.take(totals, values)
                else:
                    totals = [self.reducer.combine(emit, *two, wide) for two in zip(totals, values)]
            return totals

        neutrals = [emit.constant(self.reducer.neutral(element), self.total)] * vectors
        if self.reducer.adds and not self.pooled and cascades(element, sizes):
            return cascade(code, sizes, neutrals, add_cells)
        if self.strip > 1:
            sizes[-1], ranges[-1] = 1, (0, 1)
        partials = Partials(wide, _PARTIAL_LENGTH, self.kernel.taps // prod(sizes))
        if not extremes:
            return fold_taps(code, ranges, sizes, partials, neutrals, add_cells)
        return extremes.end(
            fold_taps(code, ranges, sizes, partials, extremes.begin(neutrals), add_cells)
        )

    def finish(
        self, row: Row, totals: Values, vectors: _Vectors, across: SSAValue | None = None
    ) -> None:
        totals = self.divided(row, totals, across) if self.reducer.divides else totals
        for result, vector in zip(converted(self.code, totals, self.element.working), vectors):
            self.finisher.finish([result], row.position, 1, *vector)

    def divided(self, row: Row, totals: Values, across: SSAValue | None) -> Values:
        code, emit, total, cells = self.code, self.emit, self.total, self.code.value(1)
        for span, (first, end) in zip(self.kernel.spans, row.taps):
            count = span.taps if self.kernel.counts_padding else code.larger(end - first, 1)
            cells = code.apply(arith.MuliOp, cells, code.value(count))
        divisor = code.cast(code.convert(arith.IndexCastOp, cells, I64), I64, total)
        divisor = code.splat(divisor, self.lanes)
        if across is not None:
            divisor = emit.multiply(divisor, across, total)
        if total == self.element.working:
            return [emit.apply(arith.DivfOp, one, divisor) for one in totals]
        # A total has digits to spare for the second rounding, and a product is quicker.
        factor = emit.apply(arith.DivfOp, emit.constant(1, total), divisor)
        return [emit.multiply(one, factor, total) for one in totals]
