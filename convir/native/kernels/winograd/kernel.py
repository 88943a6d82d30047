"""The Winograd kernel, and the transform of its weights.

    for each block of patches
      transform their inputs into V[position][patch][channel]
      for each panel of output channels                          (a block's panels are the tasks)
        for each position: M[position] = V[position] x weights[position], with the micro-kernel
        for each patch: transform M into outputs, and finish them

Threads that share a block each transform its inputs, so none waits for another.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from convir.codegen.affine import Index, offset
from convir.codegen.loops import Values
from convir.dialect.elements import F64, I32, Element
from convir.native.kernels import microkernel
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.output import Finisher
from convir.native.kernels.packing import Packing
from convir.native.kernels.problem import Problem
from convir.native.kernels.rows import even_share
from convir.native.kernels.spans import Span
from convir.native.kernels.streams import Stream, Turn
from convir.native.kernels.views import Access
from convir.native.kernels.walks import Walk
from convir.native.kernels.winograd.choice import Tiling, patch_counts
from convir.native.kernels.winograd.transforms import Transform, apply, apply_both
from convir.native.target import CACHED_BYTES, values_in_a_line
from convir.shapes.arithmetic import ceil_div


@dataclass(frozen=True)
class WeightTransform(WrittenKernel):
    """From packed weights to `[panel][position][input pack][output channel][input in pack]`.

    Its parameter is a phase's first tap.
    """

    packing: Packing
    transforms: tuple[Transform, Transform]
    tap_steps: tuple[int, int]
    """In the packed filter, along the last two axes."""

    NAME = "winograd_weights"

    @property
    def panel_size(self) -> int:
        return prod(transform.size for transform in self.transforms) * self.packing.tap_size

    @property
    def size(self) -> int:
        return self.tasks * self.panel_size

    @property
    def tasks(self) -> int:
        return self.packing.tasks

    @property
    def cycles(self) -> float:
        return 1.5 * self.size

    def write(self, code: Code) -> None:
        packing, (down, across), element = self.packing, self.transforms, self.packing.element
        packed = code.buffer("packed", element, packing.size)
        result = code.buffer("transformed", element, self.size)
        first_tap = code.parameter("first_tap")
        exact = F64 if element.is_float else element
        lanes = packing.panels.lanes * element.bits * packing.products.pack // exact.bits
        emit = code.vectors(lanes)
        with (
            code.loop(*code.task_range(), "panel") as panel,
            code.loop(0, packing.tap_size // lanes, "vector") as vector,
        ):

            def load(row: int, column: int) -> SSAValue:
                tap = first_tap + offset((row, column), self.tap_steps)
                place = panel * packing.panel_size + tap * packing.tap_size + vector * lanes
                return emit.cast(code.load(packed, place, lanes), element, exact)

            grid = [[load(row, at) for at in range(across.taps)] for row in range(down.taps)]
            grid = apply_both(emit, down.filter_matrix, across.filter_matrix, grid, exact)
            for position, value in enumerate(microkernel.flatten(grid)):
                place = panel * self.panel_size + position * packing.tap_size + vector * lanes
                code.store(emit.cast(value, exact, element), result, place)


@dataclass(frozen=True)
class Winograd(WrittenKernel):
    problem: Problem
    weights: WeightTransform
    tiling: Tiling
    estimate: float

    NAME = "winograd"

    @property
    def tasks(self) -> int:
        return self.tiling.blocks * self.weights.tasks

    @property
    def cycles(self) -> float:
        return self.estimate

    @property
    def grain(self) -> int:
        return 2 * self.weights.tasks

    @property
    def walk(self) -> Walk:
        """One leg, so no bands: their windows would cost more to carry on than they save."""
        return self.problem.walk([0], [self.problem.pixels])

    def describe(self) -> str:
        (down, across), panels = self.tiling.transforms, self.tiling.panels
        return (
            f"winograd F({down.outputs}x{across.outputs}, {down.taps}x{across.taps}), tiles of "
            f"{self.tiling.height} patches x {panels}"
        )

    def write(self, code: Code) -> None:
        _Writer(code, self).write()


def _skewed(size: int, element: Element) -> int:
    """A stride of an odd number of cache lines, which spreads over all of a cache's sets."""
    line = values_in_a_line(element.bits)
    return (ceil_div(size, line) | 1) * line


class _Writer:
    def __init__(self, code: Code, kernel: Winograd) -> None:
        self.code, self.kernel = code, kernel
        problem = self.problem = kernel.problem
        tiling = self.tiling = kernel.tiling
        packing = self.packing = kernel.weights.packing
        products = self.products = packing.products
        self.source = Access(code, "source", problem.source)
        self.weights = code.buffer("weights", packing.element, kernel.weights.size)
        self.finisher = Finisher(code, problem.output)
        self.phases = [span.declare(code) for span in problem.spans]
        self.tasks = code.task_range()

        self.channels = problem.groups * problem.depth
        patches = ceil_div(tiling.tiles, tiling.blocks) * tiling.height
        self.v_patch = self.channels
        if self.channels * products.input.bits % (8 * 1024) == 0:
            self.v_patch = _skewed(self.channels, products.input)
        self.v_position = _skewed(patches * self.v_patch, products.input)
        self.m_position = _skewed(patches * tiling.panels.width, products.sum)
        self.v = code.scratch("V", products.input, tiling.positions * self.v_position)
        self.m = code.scratch("M", products.sum, tiling.positions * self.m_position)

    def write(self) -> None:
        code, tiling, (begin, end) = self.code, self.tiling, self.tasks
        panels = self.packing.tasks
        blocks = code.quotient(begin, panels), code.steps_to_reach(end, panels)
        with code.loop(*blocks, "block") as block:
            tiles = even_share(code, block, tiling.blocks, tiling.tiles)
            first, last = (self.first_patch(tile) for tile in tiles)
            with code.loop(first, last, "patch") as patch:
                self.transform_input(patch, patch - first)
            own = code.larger(begin - block * panels, 0), code.smaller(end - block * panels, panels)
            with code.loop(*own, "panel") as task:
                group, panel = code.unflatten(task, (self.problem.groups, tiling.panels.total))
                for counts in code.cases(panel, tiling.panels.kinds):
                    self.multiply(task, group, tiles, first, len(counts))
                with code.loop(first, last, "patch") as patch:
                    self.transform_outputs(patch, patch - first, group, panel)

    def first_patch(self, tile: Index) -> Index:
        tiling = self.tiling
        if tiling.tall_tiles == tiling.tiles:
            return tile * tiling.height
        return tile * (tiling.height - 1) + self.code.smaller(tile, tiling.tall_tiles)

    def first_outputs(self, patch: Index) -> list[Index]:
        """Along each axis, counted within the phase."""
        code, transforms = self.code, self.tiling.transforms
        position = code.unflatten(patch, patch_counts(self.problem, transforms))
        for axis, span, transform in zip((-2, -1), self.problem.spans[-2:], transforms):
            whole, rest = code.divide(position[axis], span.dilation)
            position[axis] = whole * (transform.outputs * span.dilation) + rest
        return position

    def transform_input(self, patch: Index, slot: Index) -> None:
        """A cell outside the input is read from one inside, and then cleared."""
        code, element, strides = self.code, self.products.input, self.problem.source.strides
        origin = [at - phase.low for at, phase in zip(self.first_outputs(patch), self.phases)]
        down, across = self.tiling.transforms
        rows, columns = (
            self.cells(span, at, transform)
            for span, at, transform in zip(self.problem.spans[-2:], origin[-2:], (down, across))
        )
        lanes = min(self.tiling.panels.lanes * self.products.pack, self.channels)
        emit = code.vectors(lanes)

        masks = {real: code.splat(real, lanes) for _, real in (*rows, *columns) if real}

        def cleared(value: SSAValue, real: SSAValue | None) -> SSAValue:
            return emit.select(masks[real], value, emit.constant(0, element)) if real else value

        with code.loop(0, ceil_div(self.channels, lanes), "vector") as vector:
            # A short last vector steps back over the one before.
            channel = vector * lanes
            if self.channels % lanes:
                channel = code.smaller(channel, self.channels - lanes)
            start = offset(origin[:-2], strides) + channel
            halfway: list[Values] = []
            row_matrix, column_matrix = across.input_matrix, down.input_matrix
            for row, row_inside in rows:
                places = ((start + offset((row, at), strides[-2:]), real) for at, real in columns)
                cells = [
                    cleared(code.load(self.source.buffer, at, lanes), real) for at, real in places
                ]
                line = apply(emit, row_matrix, cells, element)
                halfway.append([cleared(value, row_inside) for value in line])
            for column, line in enumerate(zip(*halfway)):
                for row, value in enumerate(apply(emit, column_matrix, line, element)):
                    place = (row * across.size + column) * self.v_position + slot * self.v_patch
                    code.store(value, self.v, place + channel)
                    code.prefetch(self.v, place + channel + lanes, near=True)

    def cells(
        self, span: Span, origin: Index, transform: Transform
    ) -> list[tuple[Index, SSAValue | None]]:
        """A patch's inputs along one axis: each in bounds, and whether it really was."""
        code, dilation = self.code, span.dilation
        lows = [phase.low for phase in span.phases]
        period = transform.outputs * dilation
        last_output = span.outputs - 1
        last_patch = last_output // period * period + min(last_output % period, dilation - 1)
        result: list[tuple[Index, SSAValue | None]] = []
        for distance in range(0, transform.size * dilation, dilation):
            if distance >= max(lows) and last_patch + distance - min(lows) < span.input:
                result.append((origin + distance, None))
            else:
                inside = code.bounds_check(origin + distance, span.input)
                result.append((code.choose_index(inside, origin + distance, 0), inside))
        return result

    def multiply(
        self, task: Index, group: Index, tiles: tuple[Index, Index], first: Index, vectors: int
    ) -> None:
        code, tiling, packing, lanes = (
            self.code,
            self.tiling,
            self.packing,
            self.tiling.panels.lanes,
        )
        zero = code.vectors(lanes).constant(0, self.products.sum)
        kinds = [(tiling.height, tiles[0], code.smaller(tiles[1], tiling.tall_tiles))]
        if tiling.tall_tiles < tiling.tiles:
            kinds.append((tiling.height - 1, code.larger(tiles[0], tiling.tall_tiles), tiles[1]))
        with code.loop(0, tiling.positions, "position") as position:
            weights = task * self.kernel.weights.panel_size + position * packing.tap_size
            for height, low, high in kinds:
                with code.loop(low, high, "tile") as tile:
                    slot = tile * height + tiling.tall_tiles * (tiling.height - height) - first
                    inputs = position * self.v_position + slot * self.v_patch
                    upcoming = self.upcoming(task * tiling.positions + position, tile, tiles)
                    sums = microkernel.multiply(
                        code,
                        self.products,
                        tiling.panels,
                        [[zero] * vectors] * height,
                        inputs=Stream(
                            self.v, inputs + group * self.problem.depth, self.products.pack
                        ),
                        pixels={patch: patch * self.v_patch for patch in range(height)},
                        weights=Stream(self.weights, weights, packing.step_size),
                        steps=packing.steps,
                        upcoming=upcoming,
                    )
                    for patch, row in enumerate(sums):
                        place = position * self.m_position + (slot + patch) * tiling.panels.width
                        for at, value in enumerate(row):
                            code.store(value, self.m, place + at * lanes)

    def upcoming(self, matrix: Index, tile: Index, tiles: tuple[Index, Index]) -> list[Stream]:
        """The next matrix of weights, the next block's input, and this block's result."""
        code, problem, tiling, packing = self.code, self.problem, self.tiling, self.packing
        streams, size = list[Stream](), packing.tap_size
        if self.kernel.weights.size * packing.element.bits > 8 * CACHED_BYTES:
            turn = Turn(tile - tiles[0], tiling.tiles // tiling.blocks, packing.steps)
            streams += turn.side_by_side(code, self.weights, (matrix + 1) * size, size)
        counts = tiling.tiles, packing.tasks * tiling.positions
        turn = Turn.in_kernel(code, tile, tiles, matrix, counts, packing.steps)
        for access in (self.source, self.finisher.result, *self.finisher.operands):
            view, reads = access.view, access is self.source
            if problem.is_swept(view, reads=reads):
                lead = (tiling.transforms[0].outputs + reads) * view.strides[-2]
                lead += reads * view.size // tiling.blocks
                streams.append(turn.in_order(code, access.buffer, lead, view.size))
        return streams

    def transform_outputs(self, patch: Index, slot: Index, group: Index, panel: Index) -> None:
        code, panels = self.code, self.tiling.panels
        first = self.first_outputs(patch)
        for vector, counts in panels.vector_loop(code, panel):
            channel = group * panels.channels + panel * panels.width + vector * panels.lanes
            start = slot * panels.width + vector * panels.lanes
            self.transform_columns(start)
            for count in counts:
                self.finish_rows(start, first, channel, count)

    def transform_columns(self, start: Index) -> None:
        """In place."""
        code, (down, across), lanes = self.code, self.tiling.transforms, self.tiling.panels.lanes
        with code.loop(0, across.size, "column") as column:
            places = [
                start + (row * across.size + column) * self.m_position for row in range(down.size)
            ]
            line = [code.load(self.m, place, lanes) for place in places]
            line = apply(code.vectors(lanes), down.output_matrix, line, self.products.sum)
            for value, place in zip(line, places):
                code.store(value, self.m, place)

    def finish_rows(self, start: Index, first: list[Index], channel: Index, count: int) -> None:
        code, (down, across), lanes = self.code, self.tiling.transforms, self.tiling.panels.lanes
        spans = self.problem.spans
        rows, columns = (
            self.real_outputs(spans[at], first[at], t) for at, t in ((-2, down), (-1, across))
        )
        with code.loop(0, rows, "row") as row:
            places = (
                start + (row * across.size + at) * self.m_position for at in range(across.size)
            )
            line = [code.load(self.m, place, lanes) for place in places]
            line = apply(code.vectors(lanes), across.output_matrix, line, self.products.sum)
            line = self.finisher.add_bias([self.unscaled(value) for value in line], channel, count)
            outputs = [*first[:-2], first[-2] + row * spans[-2].dilation, first[-1]]
            position = [
                phase.first_output + output * span.output_step
                for output, span, phase in zip(outputs, spans, self.phases)
            ]
            step = spans[-1].dilation * spans[-1].output_step
            lengths = [(range(each, each + 1), each) for each in _lengths(spans[-1], across)]
            for length in code.cases(columns, lengths):
                self.finisher.finish(line[:length], position, step, channel, count)

    def real_outputs(self, span: Span, first: Index, transform: Transform) -> Index:
        """How many of a patch's outputs along one axis lie in the result."""
        if len(lengths := _lengths(span, transform)) == 1:
            return lengths[0]
        left = self.code.steps_to_reach(span.outputs - first, span.dilation)
        return self.code.smaller(left, transform.outputs)

    def unscaled(self, value: SSAValue) -> SSAValue:
        """Divides exactly by the scale of the integer transforms, whatever has wrapped."""
        scale = prod(transform.scale for transform in self.tiling.transforms)
        emit, twos = self.code.vectors(self.tiling.panels.lanes), scale & -scale
        if scale != twos:
            value = emit.multiply(value, emit.constant(pow(scale // twos, -1, 1 << 32), I32), I32)
        if twos > 1:
            value = emit.apply(arith.ShRSIOp, value, emit.constant(twos.bit_length() - 1, I32))
        return value


def _lengths(span: Span, transform: Transform) -> list[int]:
    """The counts of real outputs that patches have along an axis."""
    whole, rest = divmod(span.outputs, transform.outputs * span.dilation)
    lengths = {
        transform.outputs * (whole > 0),
        rest // span.dilation,
        ceil_div(rest, span.dilation),
    }
    return sorted(lengths - {0})
