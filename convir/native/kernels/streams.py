"""Places that move with a sum's steps: what it reads, and what it prefetches meanwhile.

Memory keeps up with the multiplications only if it is asked at an even rate. So each tile of a
kernel takes an equal part of all that is to be prefetched, and spreads it over its steps.
"""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from convir.codegen.affine import Index
from convir.dialect.elements import element_of
from convir.native.kernels.code import Code
from convir.native.kernels.rows import Bounds
from convir.native.target import values_in_a_line
from convir.shapes.arithmetic import ceil_div

_STEPS_TO_A_LINE = 4
_MOST_STREAMS = 8


class Stream(NamedTuple):
    """A place in a buffer, and how far it moves in a step."""

    buffer: SSAValue
    start: Index
    step: int

    def after(self, steps: Index) -> Stream:
        return self._replace(start=self.start + steps * self.step)

    def prefetch(self, code: Code, steps: int) -> None:
        for at in range(0, steps * self.step, _line(self.buffer)):
            code.prefetch(self.buffer, self.start + at)


class Turn(NamedTuple):
    """One of `total` tiles that share a range to prefetch. Each takes so many `steps`."""

    number: Index
    total: int
    steps: int

    @staticmethod
    def in_kernel(
        code: Code, tile: Index, block: Bounds, sweep: Index, counts: tuple[int, int], steps: int
    ) -> Turn:
        """`counts` are the kernel's tiles, and its sweeps over one block of them at a time."""
        (first, end), (tiles, sweeps) = block, counts
        earlier = first * sweeps + code.combine(arith.MuliOp, sweep, end - first)
        return Turn(earlier + tile - first, tiles * sweeps, steps)

    def in_order(self, code: Code, buffer: SSAValue, start: Index, size: int) -> Stream:
        """For a range whose start is needed first."""
        first = code.quotient(self.number * size, self.total)
        return Stream(buffer, start + first, ceil_div(size, self.total * self.steps))

    def side_by_side(self, code: Code, buffer: SSAValue, start: Index, size: int) -> list[Stream]:
        """At a high rate, several pages at once arrive half again as fast as one."""
        rate = size * _STEPS_TO_A_LINE // (self.total * self.steps * _line(buffer))
        count = min(max(rate, 1), _MOST_STREAMS)
        first = self.in_order(code, buffer, start, piece := ceil_div(size, count))
        return [first._replace(start=first.start + at * piece) for at in range(count)]


def _line(buffer: SSAValue) -> int:
    return values_in_a_line(element_of(buffer).bits)
