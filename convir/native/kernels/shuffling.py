"""A copy whose source is not contiguous where its result is: a transpose, a shuffle, a stride."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from convir.codegen.affine import Index, offset
from convir.dialect.elements import Element
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.shuffles import QUAD
from convir.native.kernels.views import Access, Channels, View
from convir.shapes.arithmetic import ceil_div


class Axis(NamedTuple):
    size: int
    source: int
    """Its stride there."""
    result: int
    step: int = 1
    """How many of its indices are copied at once. A short last step goes back over the others."""

    @property
    def steps(self) -> int:
        return ceil_div(self.size, self.step)


@dataclass(frozen=True)
class Shuffling(WrittenKernel):
    """Each vector of the result is shuffled together from the vectors of the source that hold it.

    The loops follow the source's order, and a task is one step of all but the innermost.
    """

    element: Element
    sizes: tuple[int, int]
    """Of the source's buffer and the result's. Where each starts is a parameter."""
    loops: tuple[Axis, ...]
    picks: tuple[int, ...]
    """For each lane, its offset in the source."""
    lanes: int
    in_quads: bool
    """The source's contiguous axis takes several steps at once."""

    NAME = "shuffle"

    @staticmethod
    def of(element: Element, sizes: tuple[int, int], axes: Sequence[Axis], lanes: int) -> Shuffling:
        """The axes are in the result's order."""
        loops, picks = list(axes), [0]
        while loops and loops[-1].result == len(picks) and (room := lanes // len(picks)) > 1:
            axis = loops.pop()
            step = min(room, axis.size)
            picks = [at * axis.source + pick for at, pick in product(range(step), picks)]
            if step < axis.size:
                loops.append(axis._replace(step=step))
                break
        loops.sort(key=lambda axis: -abs(axis.source * axis.step))
        apart = picks[1] if len(picks) > 1 else 0
        is_even = apart > QUAD and picks == [*range(0, apart * len(picks), apart)]
        in_quads = bool(loops) and loops[-1].source == 1 and is_even and lanes % QUAD == 0
        if in_quads:
            loops[-1] = loops[-1]._replace(step=min(QUAD, loops[-1].size))
        return Shuffling(element, sizes, tuple(loops), tuple(picks), lanes, in_quads)

    @property
    def tasks(self) -> int:
        return prod(axis.size // axis.step for axis in self.loops[:-1])

    @property
    def cycles(self) -> float:
        return prod(axis.steps for axis in self.loops) * (2 + 2 * len(self._windows()))

    def describe(self) -> str:
        return f"shuffle, {len(self.picks)} values at a time"

    def write(self, code: Code) -> None:
        apart = Channels(self.picks[1] if self.in_quads else 1)
        source = Access(code, "source", View(self.element, self.sizes[0], (1,), apart))
        result = code.buffer("result", self.element, self.sizes[1])
        starts = code.parameter("start"), code.parameter("start")

        def descend(indices: list[Index], shares: list[Index]) -> None:
            if len(indices) == len(self.loops):
                first = starts[0] + offset(indices, [axis.source for axis in self.loops])
                place = starts[1] + offset(indices, [axis.result for axis in self.loops])
                for at, value in enumerate(self._vectors(source, first)):
                    code.store(value, result, place + (at and at * self.loops[-1].result))
                return
            axis, at = self.loops[len(indices)], len(indices)
            low, high = (shares[at], shares[at] + 1) if at < len(shares) else (0, axis.steps)
            if at < len(shares) and axis.size % axis.step:  # The last task has the short step too.
                high = code.choose_index(code.equal(high + 1, axis.steps), axis.steps, high)
            with code.loop(low, high, "step") as step:
                index = step * axis.step
                if axis.size % axis.step:
                    index = code.smaller(index, axis.size - axis.step)
                descend([*indices, index], shares)

        with code.loop(*code.task_range(), "task") as task:
            descend([], code.unflatten(task, [axis.size // axis.step for axis in self.loops[:-1]]))

    def _vectors(self, source: Access, first: Index) -> list[SSAValue]:
        code, count = source.code, len(self.picks)
        if self.in_quads:
            strip = source.load_strip([first], self.loops[-1].step, 1, 0, count, self.lanes)
            return [code.shuffle(value, value, range(count)) for value in strip]
        vector: list[SSAValue] = []
        for window in self._windows():
            loaded = code.load(source.buffer, first + window.start, len(window))
            own = [pick - window.start if pick in window else 0 for pick in self.picks]
            value = code.shuffle(loaded, loaded, own)
            mixed = [at + count * (pick in window) for at, pick in enumerate(self.picks)]
            vector = [code.shuffle(vector[0], value, mixed) if vector else value]
        return vector

    def _windows(self) -> list[range]:
        """The loads that hold the picks, none of which reaches beyond them."""
        picks: list[int] = sorted(self.picks)
        windows: list[range] = []
        while picks:
            last = max(pick for pick in picks if pick < picks[0] + self.lanes)
            length = 1 << (last - picks[0]).bit_length()
            end = min(picks[0] + length, max(self.picks) + 1)
            windows.append(range(max(end - length, min(self.picks)), end))
            picks = [pick for pick in picks if pick >= end]
        return windows
