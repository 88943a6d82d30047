"""Copies an input that a kernel cannot read where it lies: converted, padded, channels last."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from math import prod

from xdsl.ir import SSAValue

from convir.codegen.affine import Index, offset, round_up
from convir.codegen.loops import Condition
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.problem import Problem
from convir.native.kernels.products import Products
from convir.native.kernels.shuffles import QUAD, cut, join
from convir.native.kernels.views import CONTIGUOUS, Access, View
from convir.native.target import Target, values_in_a_line
from convir.shapes.arithmetic import ceil_div

_LONG_ROW = 400
_INTERLEAVED_PIXELS = 16


@dataclass(frozen=True)
class Staging(WrittenKernel):
    """A task is one row of the copy. Each group's channels are filled up to a whole pack."""

    source: View
    sizes: tuple[int, ...]
    padding: tuple[tuple[int, int], ...]
    groups: int
    depth: int
    products: Products
    lanes: int

    NAME = "stage"

    @staticmethod
    def of(
        problem: Problem, products: Products, padded_axes: int, target: Target
    ) -> tuple[Staging, Problem]:
        """The copy with padding on so many last axes, and the problem that reads it."""
        spans = problem.spans
        padded = range(len(spans) - padded_axes, len(spans))
        groups, depth = problem.groups, problem.depth
        if depth % products.pack == 0:
            groups, depth = 1, groups * depth
        widest = max(problem.source.element.bits, products.input.bits)
        staging = Staging(
            problem.source,
            tuple(span.input for span in spans),
            tuple(span.padding if axis in padded else (0, 0) for axis, span in enumerate(spans)),
            groups,
            depth,
            products,
            target.vector_bytes * 8 // (widest if problem.source.channels == CONTIGUOUS else 32),
        )
        return staging._with_longer_rows(), problem._replace(
            spans=tuple(span.padded() if at in padded else span for at, span in enumerate(spans)),
            depth=round_up(problem.depth, products.pack),
            source=staging.view,
        )

    @property
    def view(self) -> View:
        """It ends with a spare vector, which a kernel may load and ignore."""
        view = View.channels_last(self.products.input, self._extents, self._channels)
        return view._replace(size=view.size + 2 * self.lanes)

    @property
    def tasks(self) -> int:
        return prod(self._extents[:-1])

    @property
    def cycles(self) -> float:
        vectors = prod(self._extents) * self.groups * ceil_div(self.depth, self.lanes)
        return vectors * (3 if self.source.channels == CONTIGUOUS else 6)

    def write(self, code: Code) -> None:
        source, copy = Access(code, "source", self.source), Access(code, "copy", self.view)
        with code.loop(*code.task_range(), "row") as row:
            position = code.unflatten(row, self._extents[:-1])
            start = offset(position, self.view.strides)
            position = [at - before for at, (before, _) in zip(position, self.padding)]
            inside: Condition = True
            for at, size, padding in zip(position, self.sizes, self.padding):
                if any(padding):
                    inside = code.both(inside, code.within(at, size))
            (before, after), size, channels = self.padding[-1], self.sizes[-1], self._channels
            self._fill(code, copy.buffer, start, before * channels)
            start += before * channels
            self._fill(code, copy.buffer, start + size * channels, after * channels)
            if inside is not True:
                with code.when(code.negate(inside)):
                    self._fill(code, copy.buffer, start, size * channels)
            with code.when(inside):
                self._copy_row(source, position, copy.buffer, start)

    def _with_longer_rows(self) -> Staging:
        """Joins rows that are to be transposed, so that each reads whole lines of a plane."""
        if len(self.sizes) < 2 or any(self.padding[-1] + self.padding[-2]):
            return self
        (*sizes, height, width), (*strides, row, pixel) = self.sizes, self.source.strides
        if not self.source.is_transposed() or row != width:
            return self
        most = max(_LONG_ROW // width, 1)
        joined = max(count for count in range(1, most + 1) if height % count == 0)
        source = self.source._replace(strides=(*strides, row * joined, pixel))
        return replace(self, source=source, sizes=(*sizes, height // joined, width * joined))

    @property
    def _extents(self) -> list[int]:
        return [before + size + after for size, (before, after) in zip(self.sizes, self.padding)]

    @property
    def _channels(self) -> int:
        return self.groups * round_up(self.depth, self.products.pack)

    def _fill(self, code: Code, copy: SSAValue, start: Index, count: int) -> None:
        for first, lanes in code.pieces(count, self.lanes, "piece"):
            padding = code.vectors(lanes).constant(self.products.padding, self.products.input)
            code.store(padding, copy, start + first)

    def _copy_row(self, source: Access, row: list[Index], copy: SSAValue, start: Index) -> None:
        code, view, size = source.code, self.source, self.sizes[-1]
        groups, depth, pack = self.groups, self.depth, self.products.pack

        def move(x: Index, pixels: int, group: Index, channel: Index, count: int) -> None:
            lanes = min(max(1 << (count - 1).bit_length(), QUAD), self.lanes)
            strip = source.load_strip([*row, x], pixels, 1, group * depth + channel, count, lanes)
            emit = code.vectors(lanes)
            for at, value in enumerate(strip):
                value = self.products.convert_input(emit, value, view.element)
                value = cut(code, value, 0, round_up(count, pack))
                place = (x + at) * self._channels + group * round_up(depth, pack) + channel
                code.store(value, copy, start + place)

        if view.channels == CONTIGUOUS and view.strides[-1] == groups * depth == self._channels:
            for first, count in code.pieces(size * self._channels, self.lanes, "piece"):
                move(0, 1, 0, first, count)
            return
        in_planes = view.is_transposed() and view.channels.block == 1
        in_pixels = view.channels == CONTIGUOUS and view.strides[-1] == depth
        if groups == 1 and pack > 1 and depth <= QUAD and (in_planes or in_pixels):
            for x, pixels in code.pieces(size, _INTERLEAVED_PIXELS, "x"):
                value = self._interleaved(source, offset([*row, x], view.strides), pixels)
                code.store(value, copy, start + x * self._channels)
            return
        line = (
            max(values_in_a_line(self.products.input.bits), self.lanes)
            if view.is_transposed()
            else depth
        )
        with code.loop(0, groups, "group") as group:
            for first, channels in code.pieces(depth, line, "line"):
                for x, pixels in code.pieces(size, QUAD if view.is_transposed() else 1, "x"):
                    for channel, count in code.pieces(channels, self.lanes, "vector"):
                        move(x, pixels, group, first + channel, count)

    def _interleaved(self, source: Access, first: Index, pixels: int) -> SSAValue:
        """Of so few channels that a vector holds many pixels. Spare channels repeat the last."""
        code, view, depth = source.code, self.source, self.depth
        if view.channels == CONTIGUOUS:
            value, strides = code.load(source.buffer, first, pixels * depth), (depth, 1)
        else:
            planes = (first + channel * view.channels.stride for channel in range(depth))
            value = join(code, [code.load(source.buffer, at, pixels) for at in planes])
            strides = (1, pixels)
        places = product(range(pixels), (min(at, depth - 1) for at in range(self._channels)))
        picks = [pixel * strides[0] + channel * strides[1] for pixel, channel in places]
        value = code.shuffle(value, value, picks)
        return self.products.convert_input(code.vectors(len(picks)), value, view.element)
