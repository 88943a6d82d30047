"""Which parts of its tensors a kernel touches, in a stretch of its tasks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import mul

from convir.native.kernels.output import Output
from convir.native.kernels.spans import Span
from convir.native.kernels.views import CONTIGUOUS, View


@dataclass(frozen=True)
class Walk:
    """The tasks fall into legs of equal length, which follow each other through the pixels."""

    spans: tuple[Span, ...]
    source: View
    output: Output
    channels: tuple[int, int]
    """Of the source and of the result."""
    firsts: Sequence[int]
    ends: Sequence[int]
    """Bounds on each leg's pixels, which are counted within a phase."""

    @property
    def legs(self) -> int:
        return len(self.firsts)

    def read(self, first: int, end: int) -> range:
        """The source's elements that these legs may touch."""
        low, high = self._corners(first, end)
        moved = False
        for axis, span in enumerate(self.spans):
            lows, last = [phase.low for phase in span.phases], span.input - 1
            # Once a window moves along one axis, the pixels between take in all of the later ones.
            begin = 0 if moved else low[axis] * span.stride - max(lows)
            finish = last if moved else high[axis] * span.stride - min(lows) + span.reach
            low[axis], high[axis] = (min(max(each, 0), last) for each in (begin, finish))
            moved |= not span.is_pointwise
        sizes = [span.input for span in self.spans]
        return _between(self.source, sizes, self.channels[0], low, high)

    def finished(self, view: View, first: int, end: int) -> range:
        """Likewise for the result, or an operand of the epilogue."""
        (low, high), sizes = self._corners(first, end), self._result_sizes
        moved = False
        for axis, (span, size) in enumerate(zip(self.spans, sizes)):
            low[axis] = 0 if moved else low[axis] * span.output_step
            high[axis] = (size if moved else min((high[axis] + 1) * span.output_step, size)) - 1
            moved |= span.output_step > 1
        return _between(view, sizes, self.channels[1], low, high)

    @cached_property
    def _result_sizes(self) -> list[int]:
        """As far as these phases reach."""
        return [
            max(p.first_output + (p.count - 1) * s.output_step for p in s.phases) + 1
            for s in self.spans
        ]

    @cached_property
    def _phase_sizes(self) -> list[int]:
        return [span.outputs for span in self.spans]

    def _corners(self, first: int, end: int) -> tuple[list[int], list[int]]:
        return self._position(self.firsts[first]), self._position(self.ends[end - 1] - 1)

    def _position(self, pixel: int) -> list[int]:
        indices: list[int] = []
        for size in reversed(self._phase_sizes):
            pixel, index = divmod(pixel, size)
            indices.append(index)
        return indices[::-1]


def _between(
    view: View, sizes: Sequence[int], channels: int, low: Sequence[int], high: Sequence[int]
) -> range:
    """All of the view, unless its pixels lie in their order."""
    axes = [(size, stride) for size, stride in zip(sizes, view.strides) if size > 1]
    nested = all(
        outer >= size * inner for (_, outer), (size, inner) in pairwise([*axes, (channels, 1)])
    )
    if view.channels != CONTIGUOUS or not nested:
        return range(view.size)
    first, last = (view.origin + sum(map(mul, each, view.strides)) for each in (low, high))
    return range(first, min(last + channels, view.size))
