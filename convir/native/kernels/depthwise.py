"""The depthwise kernel, which also serves groups too narrow to fill a vector.

A vector's lanes run across groups, so inputs are loaded whole instead of broadcast.

    for each row and tile                       (blocks of them are the tasks)
      for each panel of channels
        for each row of taps: load its weights, then each input once for all the taps that use it
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from convir.codegen.affine import Index, offset
from convir.codegen.loops import Values
from convir.dialect.elements import I32
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.direct import ENOUGH_TASKS
from convir.native.kernels.output import Finisher
from convir.native.kernels.packing import Packing
from convir.native.kernels.partials import Partials, converted
from convir.native.kernels.problem import Panels, Problem
from convir.native.kernels.products import Products
from convir.native.kernels.rows import (
    Blocking,
    Row,
    TileRun,
    fold_taps,
    rows,
    runs,
    tile_sizes,
    tiles,
)
from convir.native.kernels.sink import Put, Sink
from convir.native.kernels.views import Access
from convir.native.kernels.walks import Walk
from convir.native.target import CACHE_LINE, Target
from convir.shapes.arithmetic import ceil_div

_MOST_UNROLLED_TAPS = 7


def suits_depthwise(problem: Problem, lanes: int) -> bool:
    """A vector must hold whole groups, and their inputs must lie within two vectors."""
    several = problem.groups > 1 and problem.width < lanes and lanes % problem.width == 0
    return several and problem.depth <= 2 * problem.width


def unrolls_taps(problem: Problem) -> bool:
    """Otherwise the last axis needs its padding in memory."""
    last = problem.spans[-1]
    return len(last.phases) == 1 and last.taps <= _MOST_UNROLLED_TAPS


def depthwise_cycles(problem: Problem, products: Products, pixels: int, panels: Panels) -> float:
    """For all the phases."""
    *outer, last = problem.spans
    taps = last.taps if unrolls_taps(problem) else 1
    passes = prod(span.taps for span in outer) * problem.depth * last.taps / max(taps, 1)
    row = 0.0
    for size, count in tile_sizes(last, pixels).items():
        cells = {p * last.stride + t * last.dilation for p in range(size) for t in range(taps)}
        loads = len(cells) * (1 if problem.width == 1 else 2) + taps
        for alike, counts in panels.kinds:
            bound = max(size * taps * products.cost, loads) * len(counts) / 2
            work = max(bound, 4.5 * taps) + 0.2 * loads * len(counts) + 1
            row += (
                count
                * len(alike)
                * (passes * work + size * len(counts) * problem.output.length / 2)
            )
    # A panel that leaves half a cache line for later may have to fetch it again.
    partial = panels.total > 1 and panels.width * problem.source.element.bits < 8 * CACHE_LINE
    return row * problem.rows * problem.phases * (1.1 if partial else 1)


def best_depthwise_tile(problem: Problem, products: Products, target: Target) -> tuple[int, Panels]:
    channels, last = problem.groups * problem.width, problem.spans[-1]
    lanes = products.lanes(target, channels)
    taps = last.taps if unrolls_taps(problem) else 1
    free = target.registers - 2 - products.spare_registers
    shapes = [
        (pixels, Panels(channels, lanes, vectors))
        for vectors in range(1, min(ceil_div(channels, lanes), 2) + 1)
        for pixels in range(1, min(last.outputs, 8) + 1)
        if pixels * vectors + taps <= free
    ]
    return min(shapes, key=lambda shape: depthwise_cycles(problem, products, *shape))


@dataclass(frozen=True)
class Depthwise(WrittenKernel):
    problem: Problem
    packing: Packing
    pixels: int
    """The most in a tile."""
    converts: bool
    """The source is not staged, so its values are converted as they are loaded."""

    NAME = "depthwise"

    @property
    def blocks(self) -> Blocking:
        rows = self.problem.rows
        return Blocking.of(rows, self.problem.spans[-1], self.pixels, max(rows, ENOUGH_TASKS // 4))

    @property
    def tasks(self) -> int:
        return self.blocks.total

    @property
    def cycles(self) -> float:
        packing, problem = self.packing, self.problem
        total = depthwise_cycles(problem, packing.products, self.pixels, packing.panels)
        return total / problem.phases

    @property
    def walk(self) -> Walk:
        starts = self.blocks.first_pixels()
        return self.problem.walk(starts[:-1], starts[1:])

    def describe(self) -> str:
        return f"depthwise, tiles of {self.pixels} pixels x {self.packing.panels}"

    def write(self, code: Code) -> None:
        _Writer(code, self).write()


class _Writer:
    def __init__(self, code: Code, kernel: Depthwise) -> None:
        self.code, self.kernel = code, kernel
        self.problem, self.packing = kernel.problem, kernel.packing
        self.products, self.lanes = self.packing.products, self.packing.panels.lanes
        self.source = Access(code, "source", self.problem.source)
        self.weights = code.buffer("weights", self.packing.element, self.packing.size)
        self.finisher = Finisher(code, self.problem.output)
        self.phases = [span.declare(code) for span in self.problem.spans]

    def write(self) -> None:
        code, (*outer, last), panels = self.code, self.problem.spans, self.packing.panels
        tasks, blocks = code.task_range(), self.kernel.blocks
        everything = panels._replace(vectors=ceil_div(panels.channels, panels.lanes))
        sink = Sink(self.finisher, self.phases[-1], everything, blocks)
        with code.loop(*tasks, "block") as number:
            block = blocks.block(code, number)
            for _, row in rows(code, outer, self.phases, *block.rows):
                with sink.row(row, block.pixels, 0, 0) as put:
                    for run, _, x in tiles(code, runs(last, blocks.pixels), *block.tiles):
                        for alike, counts in panels.kinds:
                            with code.loop(alike.start, alike.stop, "panel") as panel:
                                self.tile(row, run, x, panel, counts, put)

    def tile(
        self, row: Row, run: TileRun, x: Index, panel: Index, counts: list[int], put: Put
    ) -> None:
        code, problem, packing, lanes = self.code, self.problem, self.packing, self.lanes
        phase, last = self.phases[-1], problem.spans[-1]
        vectors = packing.panels.vectors_from(panel * packing.panels.width, counts)
        source = offset([*row.origin, x * last.stride - phase.low], problem.source.strides)
        unrolled = unrolls_taps(problem)
        live = run.live or (range(last.taps if unrolled else 1),) * run.pixels

        def add_taps(indices: list[Index], sums: Values) -> Values:
            *taps, member = indices
            cell, tap = problem.under_taps(self.phases, taps)
            start = source + cell + member
            weights = (
                panel * packing.panel_size + tap * packing.tap_size + member * packing.step_size
            )
            strips = (
                self.add_row(sums[at * run.pixels :], live, start, weights + at * lanes, *vector)
                for at, vector in enumerate(vectors)
            )
            return [value for strip in strips for value in strip]

        # Integers that are summed as floats get their bias once they are integers again.
        as_floats = self.products.sum != self.finisher.sum
        emit = code.vectors(lanes)
        starts = [
            emit.constant(0, self.products.sum) if as_floats else self.finisher.start(*each, lanes)
            for each in vectors
        ]
        ranges = [*row.taps, (0, 1 if unrolled else phase.taps), (0, problem.depth)]
        sizes = [*(span.taps for span in problem.spans), problem.depth]
        starts = converted(code, starts, problem.accumulator(self.products.sum))
        sums = [each for each in starts for _ in live]
        sums = fold_taps(code, ranges, sizes, Partials(self.products.sum), sums, add_taps)
        sums = converted(code, sums, self.products.sum)
        for at, (channel, count) in enumerate(vectors):
            strip = sums[at * run.pixels : (at + 1) * run.pixels]
            if as_floats:
                strip = [self.as_integers(value) for value in strip]
                strip = self.finisher.add_bias(strip, channel, count)
            put(strip, x, channel, count)

    def add_row(
        self,
        sums: Values,
        live: tuple[range, ...],
        source: Index,
        weights: Index,
        channel: Index,
        count: int,
    ) -> Values:
        """Adds the taps along the last axis to the first of `sums`, one for each pixel."""
        code, last = self.code, self.problem.spans[-1]
        uses: dict[int, list[tuple[int, int]]] = {}
        for pixel, taps in enumerate(live):
            for tap in taps:
                uses.setdefault(pixel * last.stride + tap * last.dilation, []).append((pixel, tap))
        tap_distance = last.tap_step * self.packing.tap_size
        row = {
            tap: code.load(self.weights, weights + tap * tap_distance, self.lanes)
            for tap in sorted({tap for taps in live for tap in taps})
        }
        sums = sums[: len(live)]
        for cell in sorted(uses):
            value = self.load(source + cell * self.problem.source.strides[-1], channel, count)
            for pixel, tap in uses[cell]:
                sums[pixel] = self.products.accumulate(code, sums[pixel], value, row[tap])
        return sums

    def load(self, pixel: Index, channel: Index, count: int) -> SSAValue:
        """For each lane, the first input channel of its group."""
        code, lanes, depth, width = self.code, self.lanes, self.problem.depth, self.problem.width
        first = code.quotient(channel, width) * depth
        # With several inputs in a group the source is staged, and may be read past its end.
        needed = count // width if depth == 1 else lanes // width * depth
        value = self.source.load(pixel, first, needed, max(needed, lanes))
        value = code.shuffle(value, value, [lane // width * depth for lane in range(lanes)])
        if self.kernel.converts:
            return self.products.convert_input(code.vectors(lanes), value, self.source.view.element)
        return value

    def as_integers(self, sums: SSAValue) -> SSAValue:
        emit = self.code.vectors(self.lanes)
        return emit.cast(emit.convert(arith.FPToSIOp, sums, I32), I32, self.finisher.sum)
