"""The direct kernel: dense, 1x1, grouped, dilated and transposed convolutions.

for each block of rows, group and panel of output channels     (the tasks)
  for each row and tile of the block
    sums = bias
    for each tap and input channel: the micro-kernel's step
    finish the sums
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from math import prod

from convir.passes.schedule import microkernel
from convir.passes.schedule.affine import Index, ceil_div, dense_strides, offset
from convir.passes.schedule.code import Code, Values
from convir.passes.schedule.microkernel import Stream, as_rows, flatten
from convir.passes.schedule.output import Finisher
from convir.passes.schedule.packing import Packing
from convir.passes.schedule.plan import WrittenKernel
from convir.passes.schedule.problem import Panels, Problem
from convir.passes.schedule.products import Products
from convir.passes.schedule.rows import Blocks, Row, Run, fold_taps, rows, runs, tile_sizes, tiles
from convir.passes.schedule.shuffles import QUAD
from convir.passes.schedule.target import KIB, Target
from convir.passes.schedule.views import Access

ENOUGH_TASKS = 64
"""To share out evenly among the cores of one socket."""


def direct_cycles(problem: Problem, products: Products, pixels: int, panels: Panels) -> float:
    """For all the phases."""
    taps = prod(sum(p.taps for p in span.phases) / len(span.phases) for span in problem.spans)
    steps = taps * ceil_div(problem.depth, products.pack)
    vectors = ceil_div(panels.channels, panels.lanes)
    transposed = problem.output.result.is_transposed(problem.spans[-1].output_step)
    row = 0.0
    for size, count in tile_sizes(problem.spans[-1], pixels).items():
        finish = size * problem.output.length / 2 + transposed * ceil_div(size, QUAD) * panels.lanes
        overhead = vectors * finish + panels.total * 10
        row += count * (steps * microkernel.step_cycles(products, size, panels) + overhead)
    return row * problem.rows * problem.groups * problem.phases


def best_tile(problem: Problem, products: Products, target: Target) -> tuple[int, Panels]:
    shapes = microkernel.tile_shapes(products, problem.width, problem.spans[-1].outputs, target)
    return min(shapes, key=lambda shape: direct_cycles(problem, products, *shape))


@dataclass(frozen=True)
class Direct(WrittenKernel):
    problem: Problem
    packing: Packing
    pixels: int
    """The most in a tile."""
    blocks: Blocks
    prefetches: bool

    NAME = "direct"

    @staticmethod
    def of(problem: Problem, packing: Packing, pixels: int, target: Target, cold: bool) -> Direct:
        """`cold` says that other layers push the weights out of the caches between calls."""
        size = packing.element.bits // 8
        input_bytes = problem.source.size * size
        weight_bytes = packing.size * size
        # Weights that stay in L2 are cheap to revisit, so a block's input can be small enough for
        # L1. Otherwise each block reads them from afar, and is as large as L2 allows.
        resident = weight_bytes <= target.l2_bytes // 4
        wanted = ceil_div(input_bytes, 12 * KIB if resident else target.l2_bytes // 2)
        wanted = max(wanted, ENOUGH_TASKS // packing.tasks if resident else 16 // packing.tasks)
        row_tiles = tile_sizes(problem.spans[-1], pixels).total()
        blocks = Blocks.of(problem.rows, row_tiles, wanted)
        return Direct(problem, packing, pixels, blocks, prefetches=not resident and cold)

    @property
    def tasks(self) -> int:
        return self.blocks.total * self.packing.tasks

    @property
    def cycles(self) -> float:
        packing, problem = self.packing, self.problem
        return (
            direct_cycles(problem, packing.products, self.pixels, packing.panels) / problem.phases
        )

    def describe(self) -> str:
        panels = self.packing.panels
        return f"direct, tiles of {self.pixels} pixels x {panels.vectors} x {panels.lanes} lanes"

    def write(self, code: Code) -> None:
        _Writer(code, self).write()


class _Writer:
    def __init__(self, code: Code, kernel: Direct) -> None:
        self.code, self.kernel = code, kernel
        self.problem, self.packing = kernel.problem, kernel.packing
        self.source = Access(code, "source", self.problem.source)
        self.weights = code.buffer("weights", self.packing.element, self.packing.size)
        self.finisher = Finisher(code, self.problem.output)
        self.phases = [span.declare(code) for span in self.problem.spans]
        kernel_sizes = [span.kernel for span in self.problem.spans]
        self.tap_strides = dense_strides(kernel_sizes, self.packing.tap_size)
        self.parts = microkernel.prefetch_parts(kernel.blocks.least_tiles, self.packing.step_size)

    def write(self) -> None:
        code, problem, packing, blocks = self.code, self.problem, self.packing, self.kernel.blocks
        *outer, last = problem.spans
        row_runs, panels = runs(last, self.kernel.pixels), packing.panels
        with code.loop(*code.task_range(), "task") as task:
            block, group, panel = code.unflatten(task, (blocks.total, problem.groups, panels.total))
            row_range, tile_range = blocks.bounds(code, block)
            for counts in code.cases(panel, panels.kinds):
                for index, row in rows(code, outer, self.phases, *row_range):
                    for run, tile, x in tiles(code, row_runs, *tile_range):
                        number = (index - row_range[0]) * blocks.tiles + tile - tile_range[0]
                        self.tile(row, run, x, number, group, panel, counts)

    def tile(
        self,
        row: Row,
        run: Run,
        x: Index,
        number: Index,
        group: Index,
        panel: Index,
        counts: list[int],
    ) -> None:
        code, problem, packing = self.code, self.problem, self.packing
        spans, view, lanes = problem.spans, problem.source, packing.panels.lanes
        phase, last = self.phases[-1], spans[-1]
        channel = group * problem.width + panel * packing.panels.width
        vectors = packing.panels.vectors_from(channel, counts)
        source = offset([*row.origin, x * last.stride - phase.low], view.strides)
        source += group * (problem.depth * view.channels.stride)
        weights = (group * packing.panels.total + panel) * packing.panel_size
        upcoming = None
        if self.kernel.prefetches:
            part = code.least(number, self.parts - 1) * (packing.panel_size // self.parts)
            upcoming = weights + packing.panel_size + part

        def add_row(taps: list[Index], sums: Values) -> Values:
            cells = (tap * span.dilation for tap, span in zip(taps, spans))
            stored = [
                p.first_tap + t * s.tap_step for t, s, p in zip([*taps, 0], spans, self.phases)
            ]
            start = source + offset(cells, view.strides)
            by_pixel = as_rows(sums, len(counts))
            for first, end, pixels in self.stretches(run):
                at = offset(stored, self.tap_strides)
                by_pixel = self.add_taps(by_pixel, first, end, pixels, start, weights, at, upcoming)
            return flatten(by_pixel)

        starts = [self.finisher.start(first, count, lanes) for first, count in vectors]
        sums = fold_taps(code, row.taps, starts * run.pixels, add_row)
        position = [*row.position, phase.first_output + x * last.output_step]
        for at, (first, count) in enumerate(vectors):
            strip = sums[at :: len(vectors)]
            self.finisher.finish(strip, position, last.output_step, first, count)

    def stretches(self, run: Run) -> list[tuple[Index, Index, list[int]]]:
        """The ranges of taps along the last axis in which the same pixels take part."""
        if run.live is None:
            return [(0, self.phases[-1].taps, list(range(run.pixels)))]
        edges = sorted({edge for taps in run.live for edge in (taps.start, taps.stop)})
        return [
            (first, end, pixels)
            for first, end in pairwise(edges)
            if (pixels := [pixel for pixel, taps in enumerate(run.live) if first in taps])
        ]

    def add_taps(
        self,
        sums: list[Values],
        first: Index,
        end: Index,
        pixels: list[int],
        source: Index,
        panel: Index,
        inside_panel: Index,
        upcoming: Index | None,
    ) -> list[Values]:
        packing, view, last = self.packing, self.problem.source, self.problem.spans[-1]
        input_step = packing.products.pack * view.channels.stride
        tap_distance = last.dilation * view.strides[-1]

        def multiply(tap: Index, steps: int, sums: list[Values]) -> list[Values]:
            inside = inside_panel + tap * (last.tap_step * packing.tap_size)
            ahead = None
            if upcoming is not None:
                start = upcoming + self.code.quotient(inside, self.parts)
                ahead = Stream(self.weights, start, packing.step_size // self.parts)
            return microkernel.multiply(
                self.code,
                packing.products,
                packing.panels.lanes,
                sums,
                inputs=Stream(self.source.buffer, source + tap * tap_distance, input_step),
                pixels={pixel: pixel * last.stride * view.strides[-1] for pixel in pixels},
                weights=Stream(self.weights, panel + inside, packing.step_size),
                steps=steps,
                upcoming=ahead,
            )

        count = end - first
        adjoining = last.tap_step == 1 and tap_distance == packing.steps * input_step
        if adjoining and isinstance(count, int):
            return multiply(first, count * packing.steps, sums)

        def add_tap(tap: Index, values: Values) -> Values:
            return flatten(multiply(tap, packing.steps, as_rows(values, len(sums[0]))))

        return as_rows(self.code.fold(first, end, flatten(sums), add_tap, "tap"), len(sums[0]))
