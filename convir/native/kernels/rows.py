"""The walk over a result's rows and tiles, which skips padding instead of reading it.

Along the outer axes the loops over taps are clamped. Along the last axis, a tile at an edge is
written on its own, without its dead taps.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple, TypeAlias

from convir.codegen.affine import Index
from convir.codegen.loops import Values
from convir.native.kernels.code import Code
from convir.native.kernels.partials import Partials
from convir.native.kernels.spans import Phase, Span
from convir.shapes.arithmetic import ceil_div

Bounds: TypeAlias = tuple[Index, Index]
"""The first of a range, and the one after its last."""


class TileRun(NamedTuple):
    """Neighbouring tiles that share their code."""

    tiles: range
    first_pixel: int
    pixels: int
    """Of one tile."""
    live: tuple[range, ...] | None
    """The taps of each pixel that meet the input. None if all do."""

    def stretches(self, taps: Index) -> list[tuple[Bounds, list[int]]]:
        """The ranges of taps in which the same pixels take part."""
        if self.live is None:
            return [((0, taps), list(range(self.pixels)))]
        edges = sorted({edge for own in self.live for edge in (own.start, own.stop)})
        return [
            ((first, end), pixels)
            for first, end in pairwise(edges)
            if (pixels := [pixel for pixel, own in enumerate(self.live) if first in own])
        ]


def tile_sizes(span: Span, most: int) -> Counter[int]:
    """How many tiles of each size a row has."""
    sizes = Counter[int]()
    for size, count in _cut(span, most):
        sizes[size] += count
    return sizes


def runs(span: Span, most: int) -> list[TileRun]:
    """Cuts a row into tiles of at most `most` pixels. Several phases need padding in memory."""
    phase = span.phases[0]
    inside = span.outputs_inside(phase) if any(span.padding) else range(span.outputs)
    result: list[TileRun] = []
    tile = pixel = 0
    for size, count in _cut(span, most):
        end = tile + count
        while tile < end:
            length, live = min((inside.stop - pixel) // size, end - tile), None
            if pixel < inside.start or length < 1:
                length, live = 1, tuple(span.live_taps(phase, pixel + at) for at in range(size))
            if result and (result[-1].pixels, result[-1].live) == (size, live):
                result[-1] = result[-1]._replace(tiles=range(result[-1].tiles.start, tile + length))
            else:
                result.append(TileRun(range(tile, tile + length), pixel, size, live))
            tile, pixel = tile + length, pixel + length * size
    return result


def _cut(span: Span, most: int) -> list[tuple[int, int]]:
    """Sizes and counts. Short tiles go to the ends, which often have their own code anyway."""
    tiles = ceil_div(span.outputs, most)
    missing = tiles * most - span.outputs
    if tiles == 1:
        return [(span.outputs, 1)]
    early = missing // 2 if any(span.padding) or tiles <= 8 else 0
    pieces = [(most - early, 1), (most, tiles - 2), (most - missing + early, 1)]
    return [(size, count) for size, count in pieces if count]


class Row(NamedTuple):
    """One line of the result along the last axis. The lists have an entry for each outer axis."""

    position: list[Index]
    """In the result."""
    origin: list[Index]
    """In the input, of the first tap. It may lie in the padding."""
    taps: list[Bounds]
    """The range of those that meet the input."""


def rows(
    code: Code, spans: Sequence[Span], phases: Sequence[Phase[Index]], first: Index, end: Index
) -> Iterator[tuple[Index, Row]]:
    """A loop over rows, given the outer axes. Yields its index, and the row."""
    with code.loop(first, end, "row") as index:
        row, exists = Row([], [], []), True
        outputs = code.unflatten(index, [span.outputs for span in spans])
        for span, phase, output in zip(spans, phases, outputs):
            origin = output * span.stride - phase.low
            row.position.append(phase.first_output + output * span.output_step)
            row.origin.append(origin)
            row.taps.append(clamped_taps(code, span, origin, phase.taps))
            if not isinstance(phase.count, int):
                exists = code.both(exists, code.within(output, phase.count))
        with code.when(exists):
            yield index, row


def clamped_taps(code: Code, span: Span, origin: Index, taps: Index) -> Bounds:
    before, after = span.padding
    first = code.steps_to_reach(-origin, span.dilation) if before else 0
    if after:
        taps = code.smaller(code.steps_to_reach(span.input - origin, span.dilation), taps)
    return first, taps


def fold_taps(
    code: Code,
    ranges: Sequence[Bounds],
    sizes: Sequence[int],
    partials: Partials,
    carried: Values,
    step: Callable[[list[Index], Values], Values],
) -> Values:
    """Nested loops over the taps of several axes. No range is longer than its size."""

    def descend(taps: list[Index], values: Values) -> Values:
        if len(taps) == len(ranges):
            return step(taps, values)
        bounds, own = ranges[len(taps)], partials.times(prod(sizes[len(taps) + 1 :]))
        return own.fold(code, bounds, values, lambda tap, now: descend([*taps, tap], now), "tap")

    return descend([], carried)


class BlockBounds(NamedTuple):
    rows: Bounds
    tiles: Bounds
    """In each row."""
    pixels: Bounds
    """Of those tiles."""


class Blocking(NamedTuple):
    """Cuts the result into even blocks: of whole rows, or where rows are few, of parts of one."""

    rows: int
    span: Span
    pixels: int
    """The most in a tile."""
    row_blocks: int
    tile_blocks: int

    @staticmethod
    def of(rows: int, span: Span, pixels: int, wanted: int) -> Blocking:
        tile_blocks = max(min(wanted // rows, ceil_div(span.outputs, pixels)), 1)
        return Blocking(rows, span, pixels, min(wanted, rows), tile_blocks)

    @property
    def total(self) -> int:
        return self.row_blocks * self.tile_blocks

    @property
    def tiles(self) -> int:
        """In a row."""
        return ceil_div(self.span.outputs, self.pixels)

    @property
    def pixel_counts(self) -> tuple[int, int]:
        """Bounds on how many pixels of one row a block has."""
        missing = self.tiles * self.pixels - self.span.outputs
        fewest = self.tiles // self.tile_blocks * self.pixels - missing
        return fewest, min(ceil_div(self.tiles, self.tile_blocks) * self.pixels, self.span.outputs)

    def first_tile(self, code: Code, number: Index) -> Index:
        """Of a block, or of the one after the last. It is counted through all rows."""
        row_block, tile_block = code.divide(number, self.tile_blocks)
        row = code.quotient(row_block * self.rows, self.row_blocks)
        return row * self.tiles + code.quotient(tile_block * self.tiles, self.tile_blocks)

    def first_pixels(self) -> list[int]:
        """Of each block, and of the one after the last. They are counted through all rows."""
        length, early, count = self.span.outputs, self._early, self.tiles
        rows = (block * self.rows // self.row_blocks for block in range(self.row_blocks))
        tiles = (block * count // self.tile_blocks for block in range(self.tile_blocks))
        in_a_row = [max(tile * self.pixels - early, 0) for tile in tiles]
        return [*(row * length + x for row in rows for x in in_a_row), self.rows * length]

    @property
    def _early(self) -> int:
        """By how much a row's first tile is short."""
        return self.pixels - _cut(self.span, self.pixels)[0][0]

    def block(self, code: Code, number: Index) -> BlockBounds:
        row_block, tile_block = code.unflatten(number, (self.row_blocks, self.tile_blocks))
        first, end = even_share(code, tile_block, self.tile_blocks, self.tiles)
        pixels = code.larger(first * self.pixels - self._early, 0), end * self.pixels - self._early
        return BlockBounds(
            even_share(code, row_block, self.row_blocks, self.rows),
            (first, end),
            (pixels[0], code.smaller(pixels[1], self.span.outputs)),
        )


def even_share(code: Code, share: Index, shares: int, total: int) -> Bounds:
    return code.quotient(share * total, shares), code.quotient((share + 1) * total, shares)


def tiles(
    code: Code, row: Sequence[TileRun], first: Index, end: Index
) -> Iterator[tuple[TileRun, Index, Index]]:
    """A loop for each run, over its tiles in the range. Yields the tile and its first pixel."""
    for run in row:
        low, high = code.larger(first, run.tiles.start), code.smaller(end, run.tiles.stop)
        with code.loop(low, high, "tile") as tile:
            yield run, tile, run.first_pixel + (tile - run.tiles.start) * run.pixels
