"""Where a row's sums go once a tile has them."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import contextmanager
from itertools import product
from typing import TypeAlias

from convir.codegen.affine import Index, offset
from convir.codegen.loops import Values
from convir.native.kernels.output import Finisher
from convir.native.kernels.problem import Panels
from convir.native.kernels.rows import Blocking, Bounds, Row
from convir.native.kernels.shuffles import QUAD
from convir.native.kernels.spans import Phase
from convir.native.kernels.views import CONTIGUOUS, Access
from convir.native.target import values_in_a_line

_CACHED_ELEMENTS = 1 << 16

Put: TypeAlias = Callable[[Values, Index, Index, int], None]
"""Takes the sums of a strip, its first pixel, its first channel, and the count of channels."""


class Sink:
    """Finishes a cheap output in the registers. A costly one would repeat its code for every
    register of every kind of tile, so its sums wait in scratch for one loop at the row's end."""

    def __init__(
        self,
        finisher: Finisher,
        phase: Phase[Index],
        panels: Panels,
        blocks: Blocking,
        brief_sums: bool = False,
    ) -> None:
        self.code, self.finisher, self.panels = finisher.code, finisher, panels
        self.step, self.first_output = blocks.span.output_step, phase.first_output
        fewest, most = blocks.pixel_counts
        transposes = any(view.is_transposed(self.step) for view in finisher.output.views)
        self.together = min(QUAD if transposes else 1, fewest)
        self.held = None
        if finisher.output.is_costly(brief_sums):
            self.held = self.code.scratch("sums", finisher.sum, most * panels.width)

    def prepare(
        self, access: Access, row: Row, x: Index, pixels: int, channel: Index, count: int
    ) -> None:
        """Prefetches a tile's part of the result or of a residual, while its sums are formed."""
        view, result = access.view, self.finisher.result.view
        if view.channels == CONTIGUOUS and view.size == result.size > _CACHED_ELEMENTS:
            line = values_in_a_line(view.element.bits)
            for pixel, lane in product(range(pixels), range(0, count, line)):
                place = offset(self._position(row, x + pixel), view.strides)
                self.code.prefetch(access.buffer, place + channel + lane)

    def _position(self, row: Row, x: Index) -> list[Index]:
        return [*row.position, self.first_output + x * self.step]

    @contextmanager
    def row(self, row: Row, pixels: Bounds, panel: Index, base: Index) -> Generator[Put]:
        """For a block's pixels of one row, and the panel that starts at channel `base`."""
        code, panels, held, (first, end) = self.code, self.panels, self.held, pixels

        def finish(strip: Values, x: Index, channel: Index, count: int) -> None:
            self.finisher.finish(strip, self._position(row, x), self.step, channel, count)

        if held is None:
            yield finish
            return

        def hold(strip: Values, x: Index, channel: Index, _: int) -> None:
            for at, sums in enumerate(strip):
                code.store(sums, held, (x - first + at) * panels.width + channel - base)

        yield hold
        for vector, counts in panels.vector_loop(code, panel):
            for count in counts:
                lane = vector * panels.lanes
                steady = self.finisher.steady(
                    self._position(row, 0), base + lane, count, panels.lanes
                )
                with code.loop(0, code.steps_to_reach(end - first, self.together), "strip") as at:
                    x = at * self.together
                    if self.together > 1:  # A short last strip steps back over the one before.
                        x = code.smaller(x, end - first - self.together)
                    places = ((x + pixel) * panels.width + lane for pixel in range(self.together))
                    strip = [code.load(held, place, panels.lanes) for place in places]
                    position = self._position(row, first + x)
                    self.finisher.finish(strip, position, self.step, base + lane, count, steady)
