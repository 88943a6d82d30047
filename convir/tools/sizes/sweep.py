"""Finds every size that works on one axis, from a few runs and an argument.

Take the sizes `first, first + P, first + 2P, ...`. If from one to the next every dividend in the
program moves by a multiple of its divisor, each division rounds alike for all of them. If each
comparison also comes out alike at both ends, then every size in the program moves in step with the
input's, and two that meet at three of these inputs meet at all. Such a stretch is a line: it works
or fails as a whole. P grows until the divisions allow that, and a stretch is split until the
comparisons do. Last, the shortest period is read from the remainders by P that work.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import ceil, floor, isqrt
from operator import sub
from typing import NamedTuple, cast

from convir.checking.binding.carrier import Run
from convir.checking.binding.facts import Fact
from convir.checking.binding.steps import Step
from convir.readers.protocol import Op
from convir.tools.sizes.arithmetic import Arithmetic

LONGEST_PERIOD = 4096
_MOST_RUNS = 30_000
_MOST_SPLITS = 400
"""Of the sizes that have one remainder."""
_FLOAT_ERROR = 0.05


class Rule(NamedTuple):
    least: int
    period: int
    remainders: tuple[int, ...]
    most: int | None = None
    also: tuple[int, ...] = ()
    """The few other sizes that work, such as one that is small enough to broadcast."""

    def sizes(self, start: int = 0) -> Iterator[int]:
        size = max(start, self.least)
        while self.most is None or size <= self.most:
            yield from [size] if size % self.period in self.remainders else []
            size += 1


class Irregular(Exception):
    """No period can be argued, because of this op."""

    def __init__(self, op: Op) -> None:
        self.op = op


class _Longer(Exception):
    def __init__(self, factor: int, op: Op) -> None:
        self.factor, self.op = factor, op


class Sweep:
    """`run` tries one size, and `start` is one that is known to work."""

    def __init__(self, run: Callable[[int], Run], farthest: int, start: int | None = None) -> None:
        self._run, self._farthest, self._start = run, farthest, start
        self.runs: dict[int, Run] = {}
        self.period = 1
        """The one of the argument. The rule's divides it."""
        self._breaks: Op | None = None
        self._alike: set[tuple[Step, Step, Step, int]] = set()
        for size in (start, start + 2 * farthest) if start else ():
            self.at(size)  # Between these two, most ops need not be read again.
        while True:
            try:
                self.rule = _rule(self._working(), self.period, farthest)
                return
            except _Longer as longer:
                self.period *= longer.factor
                if self.period > LONGEST_PERIOD:
                    raise Irregular(longer.op) from None

    def at(self, size: int) -> Run:
        if size not in self.runs:
            if len(self.runs) == _MOST_RUNS and self._breaks:
                raise Irregular(self._breaks)
            self.runs[size] = self._run(size)
        return self.runs[size]

    def _working(self) -> list[range]:
        found: list[range] = []
        self._may_cross = True
        """Unless all ops pass on an endless line, one may hold a growing size against another."""
        for offset in range(self.period):
            first = ((self._start or 1) + offset - 1) % self.period + 1
            sizes = range(first, self._farthest + 1, self.period)
            own = [line for line in self._lines(sizes) if not self.at(line[0]).faults]
            self._may_cross &= not any(line[-1] == sizes[-1] for line in own)
            found += own
        return found

    def _lines(self, sizes: range) -> Iterator[range]:
        pending, splits = [sizes], 0
        while pending:
            part = pending.pop()
            if len(part) < 3:
                yield from (part[at : at + 1] for at in range(len(part)))
            elif (cut := self._cut(part, sizes)) is None:
                yield part
            elif (splits := splits + 1) > _MOST_SPLITS:
                raise Irregular(cast(Op, self._breaks))
            else:
                pending += [part[cut:], part[:cut]]

    def _cut(self, part: range, whole: range) -> int | None:
        """Where to split a stretch, unless it is a line. Most changes are at small sizes."""
        runs = [self.at(size) for size in (part[0], part[1], part[-1])]
        try:
            if self._is_line(runs, len(part) - 1):
                return self._crossing(part, runs) if runs[0].faults and self._may_cross else None
        except _Longer:
            if part[-1] == whole[-1]:
                raise
        return min(whole.index(part[0]) + 1, len(part) // 2)

    def _is_line(self, runs: Sequence[Run], count: int) -> bool:
        """The runs are at its first two sizes, and `count` periods from its start."""
        for (op, first), (second_op, second), (last_op, last) in zip(*(r.trace for r in runs)):
            if first is second is last or (first, second, last, count) in self._alike:
                continue
            if not (op == second_op == last_op and _are_alike(op, (first, second, last), count)):
                self._breaks = op
                return False
            self._alike.add((first, second, last, count))
        return len({(len(run.trace), len(run.faults)) for run in runs}) == 1

    def _crossing(self, part: range, runs: Sequence[Run]) -> int | None:
        """An op that fails at both ends may pass between them, where two of its sizes are equal."""
        op = runs[0].trace[-1][0]
        held = set(zip(*(cast(Arithmetic, run.trace[-1][1].seen).held for run in runs)))
        gaps = {tuple(map(sub, one, other)) for one, other in combinations(held, 2)}
        places = {place for gap in gaps for place in _zeros(gap, len(part) - 1)}
        if self._start is not None and self._start in part:
            places.add(part.index(self._start))
        for place in sorted(n for n in places if 1 < n < len(part) - 1):
            run = self.at(part[place])
            if not run.faults or run.trace[-1][0] != op:
                self._breaks = op
                return place
        return None


def _zeros(values: Sequence[float], last: int) -> list[int]:
    """The whole ones, of the line or parabola that has these values at 0, 1 and `last`."""
    if not all(isinstance(value, int) for value in values):
        return []
    start, second, end = map(int, values)
    square = (end - start - (second - start) * last) // (last * (last - 1))
    slope = second - start - square
    if not square:
        return [-start // slope] if slope and start % slope == 0 else []
    root = isqrt(max(slope**2 - 4 * square * start, 0))
    near = ((side - slope) // (2 * square) for side in (root, -root))
    return [at for at in near if (square * at + slope) * at + start == 0]


def _are_alike(op: Op, steps: Sequence[Step], count: int) -> bool:
    seen = [cast(Arithmetic, step.seen) for step in steps]
    shapes = [[fact.shape for fact in step.results] for step in steps]
    # A short tensor's numbers are followed, but are no sizes if its length is not fixed.
    is_list = shapes[0] == shapes[1] == shapes[2]
    divisions = [own.divisions if is_list else own.divisions[: own.of_shapes] for own in seen]
    if not all(_repeats(op, own) for own in zip(*divisions)):
        return False
    faults = {step.fault and step.fault.code for step in steps}
    if len(faults) > 1 or len(set(map(len, divisions))) > 1:
        return False
    signs = {tuple([(n > 0) - (n < 0) for n in own.differences]) for own in seen}
    if is_list and len(signs) > 1:
        return False
    # What is left is a row that clamps, or that rounds without saying so.
    if is_list or seen[0].multiplies or steps[0].fault:
        return True
    operands = [[n for fact in step.operands for n in _numbers(fact)] for step in steps]
    results = [[size for shape in own for size in shape or ()] for own in shapes]
    return _are_straight(results, count) or not _are_straight(operands, count, unequal=True)


def _numbers(fact: Fact) -> Iterator[float | None]:
    yield from fact.shape or ()
    yield from fact.numbers or ()
    for item in fact.items:
        yield from item.shape or ()


def _are_straight(
    lists: Sequence[Sequence[float | None]], count: int, unequal: bool = False
) -> bool:
    """`unequal` is the answer for lists that cannot be compared."""
    if len(set(map(len, lists))) > 1:
        return unequal
    return all(
        first == second == last
        or (
            not (first is None or second is None or last is None)
            and last - first == (second - first) * count
        )
        for first, second, last in zip(*lists)
    )


def _repeats(op: Op, divisions: Sequence[tuple[float, float]]) -> bool:
    """Whether a division rounds alike all along a line. Raises _Longer if it would on another."""
    (first, divisor), (second, _), (last, _) = divisions
    if len(set(divisions)) == 1:
        return True
    quotients = [Fraction(a) / Fraction(b) for a, b in divisions]
    if len({(floor(one), ceil(one)) for one in quotients}) == 1:
        return True
    if any(own != divisor for _, own in divisions):
        return all(one.denominator == 1 for one in quotients)
    step, whole = quotients[1] - quotients[0], quotients[2] - quotients[0]
    if any(isinstance(number, float) for number in (first, second, last, divisor)):
        step = step.limit_denominator(1000)  # A scale of 0.6 means 3/5.
        whole = round(whole) if abs(whole - round(whole)) < _FLOAT_ERROR else whole
    if step.denominator > 1:
        raise _Longer(step.denominator, op)
    return whole == int(whole)


def _rule(working: Sequence[range], period: int, farthest: int) -> Rule | None:
    if not working:
        return None
    top = max(line[-1] for line in working)
    most = top if top + period <= farthest else None
    if most is None:  # From here on, nothing changes.
        starts = [line[0] if line[-1] + period > farthest else line[-1] + 1 for line in working]
        top = max(starts) + period
    sizes = {size for line in working for size in range(line[0], min(line[-1], top) + 1, period)}
    last = range(max(top - period + 1, 1 if most is None else min(sizes)), top + 1)
    shortest, remainders = period, set[int]()
    for shortest in (n for n in range(1, period + 1) if period % n == 0):
        remainders = {size % shortest for size in last if size in sizes}
        if all(size in sizes for size in last if size % shortest in remainders):
            break
    least = top
    for size in range(top, 0, -1):
        if size % shortest in remainders:
            if size not in sizes:
                break
            least = size
    also = (size for size in sizes if size < least or size % shortest not in remainders)
    return Rule(least, shortest, tuple(sorted(remainders)), most, tuple(sorted(also)))
