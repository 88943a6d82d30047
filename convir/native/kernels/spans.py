"""One axis of a convolution, with transposition and input dilation taken out.

Such an axis splits into phases: outputs a fixed distance apart that meet real inputs under the
same taps. Each phase is an ordinary convolution with a strided result.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from math import gcd
from typing import Generic, NamedTuple, TypeVar

from convir.codegen.affine import Index
from convir.native.kernels.code import Code
from convir.shapes.arithmetic import ceil_div
from convir.shapes.geometry import AxisGeometry

_Number = TypeVar("_Number", int, Index)


class Phase(NamedTuple, Generic[_Number]):
    """Its output `q` and tap `t` read input `q * stride + t * dilation - low`."""

    count: _Number  # pyright: ignore[reportIncompatibleMethodOverride]
    taps: _Number
    low: _Number
    first_output: _Number
    first_tap: _Number


class Span(NamedTuple):
    input: int
    kernel: int
    stride: int
    dilation: int
    output_step: int
    tap_step: int
    """The distance of a phase's taps in the filter, once that is no longer reversed."""
    phases: tuple[Phase[int], ...]

    @staticmethod
    def pointwise(size: int) -> Span:
        return Span(size, 1, 1, 1, 1, 1, (Phase(size, 1, 0, 0, 0),))

    @staticmethod
    def of(axis: AxisGeometry) -> Span:
        spread = axis.input_dilation
        output_step = spread // gcd(axis.stride, spread)
        tap_step = spread // gcd(axis.dilation, spread)
        phases: list[Phase[int]] = []
        for first in range(min(output_step, axis.output)):
            cell = first * axis.stride - axis.low
            candidates = range(min(tap_step, axis.kernel))
            tap = next((k for k in candidates if (cell + k * axis.dilation) % spread == 0), None)
            count = ceil_div(axis.output - first, output_step)
            if tap is None:
                phases.append(Phase(count, 0, 0, first, 0))
            else:
                low = -(cell + tap * axis.dilation) // spread
                phases.append(Phase(count, ceil_div(axis.kernel - tap, tap_step), low, first, tap))
        stride = axis.stride * output_step // spread if axis.output > 1 else 1
        dilation = axis.dilation * tap_step // spread if axis.kernel > 1 else 1
        return Span(axis.input, axis.kernel, stride, dilation, output_step, tap_step, tuple(phases))

    @property
    def outputs(self) -> int:
        """Of the longest phase."""
        return max(phase.count for phase in self.phases)

    @property
    def taps(self) -> int:
        return max(phase.taps for phase in self.phases)

    @property
    def reach(self) -> int:
        """From a window's first cell to its last."""
        return max(self.taps - 1, 0) * self.dilation

    @property
    def is_pointwise(self) -> bool:
        return self == Span.pointwise(self.input)

    @property
    def padding(self) -> tuple[int, int]:
        """How far before and after the input any tap reaches."""
        before = after = 0
        for count, taps, low, _, _ in self.phases:
            if taps:
                last = (count - 1) * self.stride + (taps - 1) * self.dilation - low
                before, after = max(before, low), max(after, last + 1 - self.input)
        return before, after

    def padded(self) -> Span:
        """The span on an input that has its padding in memory."""
        before, after = self.padding
        phases = tuple(phase._replace(low=phase.low - before) for phase in self.phases)
        return self._replace(input=before + self.input + after, phases=phases)

    def outputs_inside(self, phase: Phase[int]) -> range:
        """Those whose taps all meet the input."""
        reach = (phase.taps - 1) * self.dilation - phase.low
        return range(ceil_div(phase.low, self.stride), ceil_div(self.input - reach, self.stride))

    def live_taps(self, phase: Phase[int], output: int) -> range:
        """Those that meet the input."""
        origin = output * self.stride - phase.low
        first = max(ceil_div(-origin, self.dilation), 0)
        end = min(ceil_div(self.input - origin, self.dilation), phase.taps)
        return range(first, end) if first < end else range(0)

    def by_length(self) -> list[Span]:
        """One span for each count that phases have."""
        return [
            self._replace(phases=tuple(phase for phase in self.phases if phase.count == count))
            for count in dict.fromkeys(phase.count for phase in self.phases)
        ]

    def declare(self, code: Code) -> Phase[Index]:
        """The running phase: what differs between phases is a parameter of the kernel."""
        fields = zip(Phase._fields, self.phases[0], self._varying())
        return Phase(*(code.parameter(name) if varies else own for name, own, varies in fields))

    def arguments(self, phase: Phase[int]) -> list[int]:
        return [number for number, varies in zip(phase, self._varying()) if varies]

    def _varying(self) -> list[bool]:
        return [len(set(field)) > 1 for field in zip(*self.phases)]


def phase_arguments(spans: Sequence[Span]) -> Iterator[tuple[int, ...]]:
    """For each combination of phases, the values of the parameters that `declare` made."""
    for phases in product(*(span.phases for span in spans)):
        yield tuple(each for span, phase in zip(spans, phases) for each in span.arguments(phase))


@lru_cache(maxsize=64)
def mean_live_taps(span: Span) -> float:
    """How many of an output's taps meet the input. The cost model asks for every tile."""
    live = 0
    for count, taps, low, _, _ in span.phases:
        for cell in range(-low, taps * span.dilation - low, span.dilation):
            first, end = ceil_div(-cell, span.stride), ceil_div(span.input - cell, span.stride)
            live += max(min(end, count) - max(first, 0), 0)
    return live / sum(phase.count for phase in span.phases)
