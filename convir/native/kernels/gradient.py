"""The gradient of a filter: a convolution whose own "filter" is large, and whose result is small.

It is seen as its forward layer, whose batch is now summed, and whose input channels are the
result's rows. A job is one tile of rows at one place of the result.

    for each block of jobs and panel of output channels     (the tasks)
      for each chunk of the gradient's pixels
        copy the chunk's panel to scratch
        for each job: sum over the chunk in registers, and add that to the job's totals
      finish the totals
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from convir.codegen.affine import Index, offset
from convir.codegen.loops import Condition, Values
from convir.dialect.elements import F64
from convir.native.kernels import microkernel
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.output import Finisher
from convir.native.kernels.partials import converted
from convir.native.kernels.problem import Panels, Problem
from convir.native.kernels.products import Products
from convir.native.kernels.rows import Bounds, clamped_taps, even_share
from convir.native.kernels.shuffles import QUAD
from convir.native.kernels.views import CONTIGUOUS, Access, View
from convir.native.target import Target
from convir.shapes.arithmetic import ceil_div

_MOST_ROWS = 8
_CHUNK_PIXELS = 256
"""Also the most products in a partial sum."""
_ROWS_IN_A_TASK = 256
"""So many pay for copying the chunks."""
_FEWEST_TASKS = 2
_SOURCE_CYCLES = 2
"""A step waits about so long for the source, which it reads where it lies."""


@dataclass(frozen=True)
class FilterGradient(WrittenKernel):
    problem: Problem
    """Its first span is the summed batch, and its `depth` counts the rows of a group."""
    gradient: View
    products: Products
    rows: int
    """In a tile."""
    panels: Panels

    NAME = "gradient"

    @staticmethod
    def of(problem: Problem, gradient: View, target: Target) -> FilterGradient:
        sum_, channels = problem.output.rounded.working, problem.groups * problem.width
        products, depth, width = Products(sum_, sum_), problem.depth, problem.width
        lanes = products.lanes(target, channels)
        if width < min(lanes, channels) and lanes % width == 0 and depth <= _MOST_ROWS:
            vectors = ceil_div(channels, lanes)
            count = ceil_div(vectors, min((target.registers - 4) // depth, 8))
            panels = Panels(channels, lanes, ceil_div(vectors, count))
            return FilterGradient(problem, gradient, products, depth, panels)
        shapes = microkernel.tile_shapes(products, width, depth, target)
        kernels = (FilterGradient(problem, gradient, products, *shape) for shape in shapes)
        return min(kernels, key=lambda kernel: kernel.cycles)

    @property
    def groups(self) -> int:
        """1 where the lanes run across them."""
        return self.problem.groups * self.problem.width // self.panels.channels

    @property
    def is_lanewise(self) -> bool:
        """It then needs a source with channels last."""
        return self.groups != self.problem.groups

    @property
    def jobs(self) -> int:
        return ceil_div(self.problem.depth, self.rows) * self.problem.pixels

    @property
    def blocks(self) -> int:
        fewest = 1 if self.is_lanewise else _FEWEST_TASKS // (self.groups * self.panels.total)
        return min(max(self.jobs * self.rows // _ROWS_IN_A_TASK, fewest, 1), self.jobs)

    @property
    def tasks(self) -> int:
        return self.blocks * self.groups * self.panels.total

    @property
    def cycles(self) -> float:
        step = microkernel.step_cycles(self.products, self.rows, self.panels)
        step += _SOURCE_CYCLES * self.panels.total
        return self.groups * self.jobs * self.problem.taps * step

    def describe(self) -> str:
        return f"gradient, tiles of {self.rows} rows x {self.panels}"

    def write(self, code: Code) -> None:
        _Writer(code, self).write()


class _Chunk(NamedTuple):
    """Some lines of the gradient along its last axis, or a part of a long one."""

    lines: Bounds
    pixels: Bounds


class _Writer:
    def __init__(self, code: Code, kernel: FilterGradient) -> None:
        self.code, self.kernel = code, kernel
        self.problem, self.panels, self.sum = kernel.problem, kernel.panels, kernel.products.sum
        self.source = Access(code, "source", self.problem.source)
        self.gradient = Access(code, "gradient", kernel.gradient)
        self.finisher = Finisher(code, self.problem.output)
        *self.outer, length = (span.kernel for span in self.problem.spans)
        self.parts = ceil_div(length, _CHUNK_PIXELS)
        self.length = ceil_div(length, self.parts)
        # Few products share each load of a lanewise kernel, so its chunk has to stay in L1.
        self.lines = max(_CHUNK_PIXELS // (4 if kernel.is_lanewise else 1) // length, 1)
        self.job_size = kernel.rows * self.panels.width
        self.tasks = code.task_range()
        self.copy = code.scratch("chunk", self.sum, self.lines * self.length * self.panels.width)
        size = ceil_div(kernel.jobs, kernel.blocks) * self.job_size
        self.totals = code.scratch("totals", F64, size)

    def write(self) -> None:
        code, kernel, panels = self.code, self.kernel, self.panels
        chunks, length = ceil_div(prod(self.outer), self.lines), self.problem.spans[-1].kernel
        with code.loop(*self.tasks, "task") as task:
            group, panel, block = code.unflatten(task, (kernel.groups, panels.total, kernel.blocks))
            first, end = even_share(code, block, kernel.blocks, kernel.jobs)
            base = group * panels.channels + panel * panels.width
            zeros = code.vectors(panels.lanes).constant(0, F64)
            with code.loop(0, (end - first) * (kernel.rows * panels.vectors), "vector") as vector:
                code.store(zeros, self.totals, vector * panels.lanes)
            with code.loop(0, chunks, "lines") as lines, code.loop(0, self.parts, "part") as part:
                chunk = _Chunk(
                    even_share(code, lines, chunks, prod(self.outer)),
                    even_share(code, part, self.parts, length),
                )
                self.copy_chunk(chunk, panel, base)
                for counts in code.cases(panel, panels.kinds):
                    with code.loop(first, end, "job") as job:
                        sums = self.sums(chunk, job, group, panels.vectors_from(base, counts))
                        self.add_to_totals(sums, (job - first) * self.job_size)
            self.finish(first, end, panel, base)

    def in_copy(self, chunk: _Chunk, line: Index, x: Index) -> Index:
        return ((line - chunk.lines[0]) * self.length + x - chunk.pixels[0]) * self.panels.width

    def copy_chunk(self, chunk: _Chunk, panel: Index, base: Index) -> None:
        code, view, lanes = self.code, self.gradient.view, self.panels.lanes
        (first, end), together = chunk.pixels, min(QUAD if view.is_transposed() else 1, self.length)
        with (
            code.loop(*chunk.lines, "line") as line,
            code.loop(0, code.steps_to_reach(end - first, together), "strip") as at,
        ):
            x = code.smaller(first + at * together, end - together)
            position = [*code.unflatten(line, self.outer), x]
            for vector, counts in self.panels.vector_loop(code, panel):
                for count in counts:
                    lane = vector * lanes
                    strip = self.gradient.load_strip(
                        position, together, 1, base + lane, count, lanes
                    )
                    for pixel, value in enumerate(strip):
                        value = code.vectors(lanes).cast(value, view.element, self.sum)
                        code.store(value, self.copy, self.in_copy(chunk, line, x + pixel) + lane)

    def place(self, job: Index) -> tuple[Index, Index, list[Index]]:
        """Its tile, that one's first row, and its outputs. A short last tile steps back."""
        rows, depth = self.kernel.rows, self.problem.depth
        sizes = [ceil_div(depth, rows), *(span.outputs for span in self.problem.spans)]
        tile, *outputs = self.code.unflatten(job, sizes)
        return tile, self.code.smaller(tile * rows, depth - rows), outputs

    def sums(
        self, chunk: _Chunk, job: Index, group: Index, vectors: list[tuple[Index, int]]
    ) -> Values:
        """Of each row in turn."""
        code, spans, view = self.code, self.problem.spans, self.problem.source
        (_, row, outputs), last, lanes = self.place(job), spans[-1], self.panels.lanes
        origin = [at * span.stride - span.phases[0].low for at, span in zip(outputs, spans)]
        first, end = clamped_taps(code, last, origin[-1], last.kernel)
        first, end = code.larger(first, chunk.pixels[0]), code.smaller(end, chunk.pixels[1])
        channel = (group * self.problem.depth + row) * view.channels.stride
        next_chunk = self.lines * spans[-2].dilation * view.strides[-2]

        def add_line(line: Index, sums: Values) -> Values:
            taps = code.unflatten(line, self.outer)
            cell = [at + tap * span.dilation for at, tap, span in zip(origin, taps, spans)]
            inside: Condition = True
            for at, span in zip(cell, spans):
                if any(span.padding):
                    inside = code.both(inside, code.within(at, span.input))

            def add_pixel(x: Index, sums: Values) -> Values:
                pixel = offset([*cell, origin[-1] + x * last.dilation], view.strides) + channel
                place = self.in_copy(chunk, line, x)
                if view.channels == CONTIGUOUS:  # The hardware misses so long a stride.
                    code.prefetch(self.source.buffer, pixel + next_chunk)
                weights = [
                    code.load(self.copy, place + at * lanes, lanes) for at in range(len(vectors))
                ]
                terms = zip(sums, self.inputs(pixel, vectors), weights * self.kernel.rows)
                return [self.kernel.products.accumulate(code, *term) for term in terms]

            return code.fold(first, code.choose_index(inside, end, first), sums, add_pixel, "x")

        zeros = [code.vectors(lanes).constant(0, self.sum)] * (self.kernel.rows * len(vectors))
        return code.fold(*chunk.lines, zeros, add_line, "line")

    def inputs(self, pixel: Index, vectors: list[tuple[Index, int]]) -> Values:
        code, source, lanes, rows = self.code, self.source, self.panels.lanes, self.kernel.rows
        if not self.kernel.is_lanewise:
            places = (pixel + row * source.view.channels.stride for row in range(rows))
            values = [code.splat(code.load(source.buffer, at), lanes) for at in places]
            return [value for value in values for _ in vectors]
        width = self.problem.width
        loaded = [
            code.load(source.buffer, pixel + code.quotient(at, width) * rows, count // width * rows)
            for at, count in vectors
        ]
        return [
            code.shuffle(value, value, [at % count // width * rows + row for at in range(lanes)])
            for row in range(rows)
            for value, (_, count) in zip(loaded, vectors)
        ]

    def add_to_totals(self, sums: Values, start: Index) -> None:
        code, lanes = self.code, self.panels.lanes
        for row, own in enumerate(microkernel.as_rows(sums, len(sums) // self.kernel.rows)):
            for vector, partial in enumerate(converted(code, own, F64)):
                place = start + row * self.panels.width + vector * lanes
                total = code.vectors(lanes).add(code.load(self.totals, place, lanes), partial, F64)
                code.store(total, self.totals, place)

    def finish(self, first: Index, end: Index, panel: Index, base: Index) -> None:
        code, panels, rows = self.code, self.panels, self.kernel.rows
        for vector, counts in panels.vector_loop(code, panel):
            for count in counts:
                with code.loop(first, end, "job") as job:
                    (tile, top, (_, *outputs)), lane = self.place(job), vector * panels.lanes
                    with code.loop(tile * rows - top, rows, "row") as row:
                        place = (job - first) * self.job_size + row * panels.width + lane
                        total = code.load(self.totals, place, panels.lanes)
                        strip = converted(code, [total], self.sum)
                        strip = self.finisher.add_bias(strip, base + lane, count)
                        self.finisher.finish(strip, [top + row, *outputs], 1, base + lane, count)
