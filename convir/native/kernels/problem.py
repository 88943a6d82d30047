"""A convolution as the kernels see it: spans, channel counts and views, in no particular layout."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from convir.codegen.affine import Index, dense_strides, offset
from convir.codegen.sums import product_accumulator
from convir.dialect.elements import Element
from convir.native.kernels.code import Code
from convir.native.kernels.output import Output
from convir.native.kernels.spans import Phase, Span
from convir.native.kernels.views import CONTIGUOUS, View
from convir.native.kernels.walks import Walk
from convir.native.target import CACHED_BYTES
from convir.shapes.arithmetic import ceil_div


class Problem(NamedTuple):
    spans: tuple[Span, ...]
    """The batch, then the spatial axes. Kernels cut the last one into tiles."""
    groups: int
    depth: int
    """Input channels in a group."""
    width: int
    """Output channels in a group."""
    source: View
    output: Output

    @property
    def pixels(self) -> int:
        """Of the longest phase."""
        return prod(span.outputs for span in self.spans)

    @property
    def rows(self) -> int:
        return prod(span.outputs for span in self.spans[:-1])

    @property
    def phases(self) -> int:
        return prod(len(span.phases) for span in self.spans)

    @property
    def taps(self) -> int:
        """Of the whole filter."""
        return prod(span.kernel for span in self.spans)

    def accumulator(self, partial: Element) -> Element:
        """What holds the total of a kernel that multiplies and adds in `partial`."""
        if not self.output.rounded.is_float:
            return partial
        return product_accumulator(partial, self.depth, prod(span.taps for span in self.spans))

    def under_taps(
        self, phases: Sequence[Phase[Index]], taps: Sequence[Index]
    ) -> tuple[Index, Index]:
        """For a tap on each axis: its offset in the source, and its number in the whole filter."""
        cells = (tap * span.dilation for tap, span in zip(taps, self.spans))
        stored = (p.first_tap + tap * s.tap_step for tap, s, p in zip(taps, self.spans, phases))
        numbering = dense_strides(span.kernel for span in self.spans)
        return offset(cells, self.source.strides), offset(stored, numbering)

    def walk(self, firsts: Sequence[int], ends: Sequence[int]) -> Walk:
        channels = self.groups * self.depth, self.groups * self.width
        return Walk(self.spans, self.source, self.output, channels, firsts, ends)

    def is_swept(self, view: View, *, reads: bool = False) -> bool:
        """The kernel goes through all of it in order, and it is too large to be in cache."""
        sizes = [span.input if reads else span.outputs for span in self.spans]
        channels = self.groups * (self.depth if reads else self.width)
        if view.channels != CONTIGUOUS or view.bytes <= CACHED_BYTES:
            return False
        if (pixel := view.size // prod(sizes)) > 2 * channels:  # Half of a concat will do.
            return False
        if reads and any(s.taps < s.stride or 2 * s.outputs * s.taps < s.input for s in self.spans):
            return False
        dense = dense_strides(sizes, pixel)
        return all(size == 1 or a == b for size, a, b in zip(sizes, view.strides, dense))

    def trimmed(self) -> Problem:
        """Without last axes of one cell, which would leave each tile one pixel."""
        if len(self.spans) < 3 or self.spans[-1] != Span.pointwise(1):
            return self

        def shorter(view: View) -> View:
            return view._replace(strides=view.strides[:-1])

        source, output = shorter(self.source), self.output.with_views(shorter)
        return self._replace(spans=self.spans[:-1], source=source, output=output).trimmed()

    def flattened(self) -> Problem:
        """Joins last axes that no window moves along, so that tiles need not end with a row."""
        if len(self.spans) < 2 or not all(span.is_pointwise for span in self.spans[-2:]):
            return self
        outer, inner = self.spans[-2].input, self.spans[-1].input
        views = (self.source, *self.output.views)
        if min(outer, inner) > 1 and any(v.strides[-2] != v.strides[-1] * inner for v in views):
            return self

        def joined(view: View) -> View:
            return view._replace(
                strides=(*view.strides[:-2], view.strides[-1 if inner > 1 else -2])
            )

        return self._replace(
            spans=(*self.spans[:-2], Span.pointwise(outer * inner)),
            source=joined(self.source),
            output=self.output.with_views(joined),
        ).flattened()

    def by_row_length(self) -> list[Problem]:
        """Tiles are cut at compile time, so phases share a kernel only if their rows are alike."""
        *outer, last = self.spans
        return [self._replace(spans=(*outer, span)) for span in last.by_length()]


class Panels(NamedTuple):
    """A group's output channels, cut into panels of `vectors` vectors. The last may be short."""

    channels: int
    lanes: int
    vectors: int

    def __str__(self) -> str:
        return f"{self.vectors} vectors of {self.lanes}"

    @property
    def width(self) -> int:
        return self.lanes * self.vectors

    @property
    def total(self) -> int:
        return ceil_div(self.channels, self.width)

    @property
    def kinds(self) -> list[tuple[range, list[int]]]:
        """Which panels are alike, and how many channels each of their vectors holds."""
        full, rest = divmod(self.channels, self.width)
        tail = [min(self.lanes, rest - start) for start in range(0, rest, self.lanes)]
        kinds = [(range(full), [self.lanes] * self.vectors), (range(full, self.total), tail)]
        return [(panels, counts) for panels, counts in kinds if panels]

    def vectors_from(self, channel: Index, counts: list[int]) -> list[tuple[Index, int]]:
        """The first channel and the count of each vector of a panel."""
        return [(channel + at * self.lanes, count) for at, count in enumerate(counts)]

    def vector_loop(self, code: Code, panel: Index) -> Iterator[tuple[Index, Iterator[int]]]:
        """A loop over a panel's vectors. Yields its index, and a branch for each count of channels
        that a vector may hold."""
        whole, rest = divmod(self.channels, self.lanes)
        counts = [(range(whole), self.lanes), (range(whole, whole + bool(rest)), rest)]
        before = panel * self.vectors
        end = code.smaller(whole + bool(rest) - before, self.vectors)
        with code.loop(0, end, "vector") as vector:
            yield vector, code.cases(before + vector, [case for case in counts if case[0]])
