"""The direct kernel: dense, 1x1, grouped, dilated and transposed convolutions.

for each pass, group, panel of output channels, and block of rows in the pass     (the tasks)
  for each row and tile of the block
    sums = bias
    for each tap and input channel: the micro-kernel's step
    finish the sums
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from convir.codegen.affine import Index, offset
from convir.codegen.loops import Values
from convir.dialect.elements import I32
from convir.native.kernels import microkernel
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.microkernel import as_rows, flatten
from convir.native.kernels.output import Finisher
from convir.native.kernels.packing import Packing
from convir.native.kernels.partials import Partials, converted
from convir.native.kernels.problem import Panels, Problem
from convir.native.kernels.products import Products
from convir.native.kernels.rows import (
    Blocking,
    Bounds,
    Row,
    TileRun,
    fold_taps,
    rows,
    runs,
    tile_sizes,
    tiles,
)
from convir.native.kernels.shuffles import QUAD, sum_lanes
from convir.native.kernels.sink import Put, Sink
from convir.native.kernels.spans import mean_live_taps
from convir.native.kernels.streams import Stream, Turn
from convir.native.kernels.views import CONTIGUOUS, Access
from convir.native.kernels.walks import Walk
from convir.native.target import CACHED_BYTES, KIB, Target
from convir.shapes.arithmetic import ceil_div

ENOUGH_TASKS = 64
"""To share out evenly among the cores of one socket."""
_BRIEF_STEPS = 32


def direct_cycles(problem: Problem, products: Products, pixels: int, panels: Panels) -> float:
    """For all the phases."""
    taps = prod(map(mean_live_taps, problem.spans))
    steps = taps * ceil_div(problem.depth, products.pack)
    vectors = ceil_div(panels.channels, panels.lanes)
    row = 0.0
    sizes = tile_sizes(problem.spans[-1], pixels)
    for size, count in sizes.items():
        overhead = size * (vectors * problem.output.length / 2 + 8 * products.across)
        overhead += panels.total * 10
        row += count * (steps * microkernel.step_cycles(products, size, panels) + overhead)
    # Of equals, the one with the fewest kinds of tile has the least code.
    return row * problem.rows * problem.groups * problem.phases * (1 + len(sizes) / 1000)


def best_tile(
    problem: Problem, products: Products, target: Target, panels: Panels | None = None
) -> tuple[int, Panels]:
    """Its pixels and its panels, which may be given."""
    longest = problem.spans[-1].outputs
    shapes = microkernel.tile_shapes(products, problem.width, longest, target)
    if panels is not None:
        shapes = [(1, panels), *(shape for shape in shapes if shape[1] == panels)]
    return min(shapes, key=lambda shape: direct_cycles(problem, products, *shape))


@dataclass(frozen=True)
class Direct(WrittenKernel):
    problem: Problem
    packing: Packing
    blocks: Blocking
    together: int
    """The blocks of a pass, which all take their turn at a panel before the next is read."""
    resident: bool
    """The weights stay in L2 from one pass to the next."""

    NAME = "direct"

    @staticmethod
    def of(problem: Problem, packing: Packing, pixels: int, target: Target) -> Direct:
        size = packing.element.bits // 8
        read = prod(min(span.taps / span.stride, 1) for span in problem.spans)
        input_bytes = int(problem.source.size * size * read)
        # Weights that stay in L2 are cheap to revisit, so a pass's input and result can stay in
        # L1, unless it then writes scraps of many planes. Otherwise each pass reads the weights
        # from afar, and is as large as L2 allows.
        resident = packing.size * size <= target.l2_bytes // 4
        small = resident and problem.output.result.channels == CONTIGUOUS
        room = target.l2_bytes if packing.size * size > 8 * input_bytes else target.l2_bytes // 2
        widest = max(input_bytes, problem.pixels * problem.groups * problem.width * size)
        passes = max(ceil_div(widest, 12 * KIB) if small else ceil_div(input_bytes, room), 1)
        wanted = max(passes, (ENOUGH_TASKS if resident else ENOUGH_TASKS // 4) // packing.tasks)
        blocks = Blocking.of(problem.rows, problem.spans[-1], pixels, wanted)
        most = 1 if resident else ceil_div(blocks.total, passes)
        together = max(count for count in range(1, most + 1) if blocks.total % count == 0)
        return Direct(problem, packing, blocks, together, resident)

    @property
    def passes(self) -> int:
        return self.blocks.total // self.together

    @property
    def tasks(self) -> int:
        return self.blocks.total * self.packing.tasks

    @property
    def cycles(self) -> float:
        packing, problem = self.packing, self.problem
        total = direct_cycles(problem, packing.products, self.blocks.pixels, packing.panels)
        return total / problem.phases

    @property
    def walk(self) -> Walk:
        starts = self.blocks.first_pixels()[:: self.together]
        return self.problem.walk(starts[:-1], starts[1:])

    def describe(self) -> str:
        return f"direct, tiles of {self.blocks.pixels} pixels x {self.packing.panels}"

    def write(self, code: Code) -> None:
        _Writer(code, self).write()


class _Place(NamedTuple):
    """Where a tile's sums come from."""

    source: Index
    panel: Index
    """Where its weights start."""
    tap: Index
    """From there."""
    upcoming: list[Stream]


class _Writer:
    def __init__(self, code: Code, kernel: Direct) -> None:
        self.code, self.kernel = code, kernel
        self.problem, self.packing = kernel.problem, kernel.packing
        self.source = Access(code, "source", self.problem.source)
        self.weights = code.buffer("weights", self.packing.element, self.packing.size)
        self.finisher = Finisher(code, self.problem.output)
        self.phases = [span.declare(code) for span in self.problem.spans]
        self.partials = Partials(self.packing.products.sum, terms=self.packing.steps)
        finished = (self.finisher.result, *self.finisher.operands)
        self.swept = [
            access
            for access in (self.source, *finished)
            if kernel.resident and self.problem.is_swept(access.view, reads=access is self.source)
        ]
        self.scattered = [access for access in finished if access not in self.swept]

    def write(self) -> None:
        code, kernel, problem, blocks = self.code, self.kernel, self.problem, self.kernel.blocks
        panels, (*outer, last) = self.packing.panels, problem.spans
        tasks = code.task_range()
        finished = Panels(panels.channels, QUAD, 1) if self.packing.products.across else panels
        brief = self.finisher.sum == I32 and self.packing.steps * problem.taps <= _BRIEF_STEPS
        sink = Sink(self.finisher, self.phases[-1], finished, blocks, brief)
        with code.loop(*tasks, "task") as task:
            pass_, group, panel, turn = code.unflatten(
                task, (kernel.passes, problem.groups, panels.total, kernel.together)
            )
            block = blocks.block(code, pass_ * kernel.together + turn)
            first, end = (blocks.first_tile(code, (pass_ + at) * kernel.together) for at in (0, 1))
            base = group * problem.width + panel * panels.width
            number = group * panels.total + panel
            for index, row in rows(code, outer, self.phases, *block.rows):
                with sink.row(row, block.pixels, panel, base) as put:
                    for counts in code.cases(panel, panels.kinds):
                        vectors = panels.vectors_from(base, counts)
                        for run, tile, x in tiles(code, runs(last, blocks.pixels), *block.tiles):
                            for access in self.scattered:
                                sink.prepare(access, row, x, run.pixels, base, sum(counts))
                            source = self.source_of(row, x, group)
                            counted = index * blocks.tiles + tile
                            ahead = self.upcoming(source, number, counted, (first, end))
                            place = _Place(source, number * self.packing.panel_size, 0, ahead)
                            self.hand_over(self.tile(row, run, place, vectors), x, vectors, put)

    def hand_over(self, sums: Values, x: Index, vectors: list[tuple[Index, int]], put: Put) -> None:
        if not self.packing.products.across:
            for at, vector in enumerate(vectors):
                put(sums[at :: len(vectors)], x, *vector)
            return
        channel, count = vectors[0][0], len(vectors)
        strip = [sum_lanes(self.code, pixel, self.finisher.sum) for pixel in as_rows(sums, count)]
        put(self.finisher.add_bias(strip, channel, count), x, channel, count)

    def source_of(self, row: Row, x: Index, group: Index) -> Index:
        problem = self.problem
        origin = [*row.origin, x * problem.spans[-1].stride - self.phases[-1].low]
        channel = group * (problem.depth * problem.source.channels.stride)
        return offset(origin, problem.source.strides) + channel

    def upcoming(self, source: Index, panel: Index, tile: Index, pass_: Bounds) -> list[Stream]:
        """What a tile prefetches. Tiles are counted through all rows, and panels through groups."""
        code, kernel, problem, packing = self.code, self.kernel, self.problem, self.packing
        first, total = pass_[0], kernel.blocks.rows * kernel.blocks.tiles
        steps = max(packing.steps * prod(span.taps for span in problem.spans), 1)
        if not kernel.resident:
            turn, size = Turn(tile - first, total // kernel.passes, steps), packing.panel_size
            streams = turn.side_by_side(code, self.weights, (panel + 1) * size, size)
            # Each group would fetch the channels of all.
            if problem.taps == problem.groups == 1 and problem.is_swept(problem.source, reads=True):
                size = kernel.blocks.pixels * problem.source.strides[-1]
                streams.append(
                    Turn(0, 1, steps).in_order(code, self.source.buffer, source + size, size)
                )
            return streams
        turn = Turn.in_kernel(code, tile, pass_, panel, (total, packing.tasks), steps)
        # The next layer's weights lie after these.
        size = min(CACHED_BYTES, 2 * int(kernel.cycles)) * 8 // packing.element.bits
        streams = [turn.in_order(code, self.weights, packing.size, size)]
        for access in self.swept:
            view, lead = access.view, access.view.size // kernel.passes
            if access is self.source:
                lead += offset((span.reach for span in problem.spans), view.strides)
            streams.append(turn.in_order(code, access.buffer, lead, view.size))
        return streams

    def tile(
        self, row: Row, run: TileRun, place: _Place, vectors: list[tuple[Index, int]]
    ) -> Values:
        """The sums of each pixel in turn."""

        def add_row(taps: list[Index], sums: Values) -> Values:
            cell, tap = self.problem.under_taps(self.phases, [*taps, 0])
            here = place._replace(source=place.source + cell, tap=tap * self.packing.tap_size)
            by_pixel = as_rows(sums, len(vectors))
            for bounds, pixels in run.stretches(self.phases[-1].taps):
                by_pixel = self.add_taps(by_pixel, bounds, pixels, here)
            return flatten(by_pixel)

        products, lanes = self.packing.products, self.packing.panels.lanes
        if products.across:
            starts = [self.code.vectors(products.pack).constant(0, products.sum)] * len(vectors)
        else:
            starts = [self.finisher.start(*vector, lanes) for vector in vectors]
        starts = converted(self.code, starts, self.problem.accumulator(products.sum)) * run.pixels
        *sizes, last = (span.taps for span in self.problem.spans)
        sums = fold_taps(self.code, row.taps, sizes, self.partials.times(last), starts, add_row)
        return converted(self.code, sums, products.sum)

    def add_taps(
        self, sums: list[Values], taps: Bounds, pixels: list[int], place: _Place
    ) -> list[Values]:
        """Along the last axis. Where their inputs adjoin, the taps and channels are one loop."""
        packing, view, last = self.packing, self.problem.source, self.problem.spans[-1]
        input_step = packing.products.pack * view.channels.stride
        tap_distance = last.dilation * view.strides[-1]

        def multiply(tap: Index, steps: int, sums: list[Values]) -> list[Values]:
            inside = place.tap + tap * (last.tap_step * packing.tap_size)
            done = self.code.quotient(inside, packing.step_size)
            return microkernel.multiply(
                self.code,
                packing.products,
                packing.panels,
                sums,
                inputs=Stream(self.source.buffer, place.source + tap * tap_distance, input_step),
                pixels={pixel: pixel * last.stride * view.strides[-1] for pixel in pixels},
                weights=Stream(self.weights, place.panel + inside, packing.step_size),
                steps=steps,
                upcoming=[stream.after(done) for stream in place.upcoming],
            )

        count = taps[1] - taps[0]
        adjoining = last.tap_step == 1 and tap_distance == packing.steps * input_step
        if adjoining and isinstance(count, int):
            return multiply(taps[0], count * packing.steps, sums)

        def add_tap(tap: Index, values: Values) -> Values:
            return flatten(multiply(tap, packing.steps, as_rows(values, len(sums[0]))))

        added = self.partials.fold(self.code, taps, flatten(sums), add_tap, "tap")
        return as_rows(added, len(sums[0]))
