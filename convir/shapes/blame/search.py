"""Finds the ops without whose slip two sizes would meet.

Each slip on either branch is undone in turn, the likeliest first, and both sizes are computed
again. It counts only if they then meet, and all sizes that met on the way still do.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from convir.shapes.blame.rules import Clash
from convir.shapes.blame.traces import Amount, Formula, Slip, Trace, constant

_DEAREST = 3.3
"""A slip that costs more is not worth naming."""
_MARGIN = 1
"""Nor is one that costs this much more than the best."""
_SURE = 2
"""From this cost on, a slip is a guess if it has a rival."""
_LARGEST = 1 << 96
_FAR = 720_720 * 4
"""Every likely product of strides divides it."""


class Parting(NamedTuple):
    """One explanation. It has several slips if no fewer would do."""

    cost: float
    slips: Mapping[Trace, Slip]
    is_guess: bool = False
    is_early: bool = False
    """It lies before the branches fork, and leaves them a size that they cannot both keep."""


class Budget:
    """How many more sizes may be visited, so that no input makes the search slow."""

    def __init__(self, steps: int) -> None:
        self.steps = steps


def partings(clash: Clash, declared: int | None, budget: Budget) -> list[Parting]:
    """Best first. `declared` is the size that the op's result claims."""
    search = _Search(clash, declared, budget)
    found: list[Parting] = []
    for parting in sorted(search.candidates(), key=lambda parting: parting.cost):
        if parting.cost > min(_DEAREST, found[0].cost + _MARGIN if found else _DEAREST):
            break
        named = {trace.owner for one in found for trace in one.slips}
        if not any(trace.owner in named for trace in parting.slips) and search.cures(parting):
            found.append(parting)
    rivals = [one for one in found if not one.is_early]
    is_open = len(rivals) > 1 and rivals[1].cost < rivals[0].cost + 0.5
    return [
        one._replace(
            is_guess=is_open
            or one.is_early
            or one is not rivals[0]
            or search.is_doubtful
            or (one.cost >= _SURE and (len(rivals) > 1 or _is_by_chance(one)))
        )
        for one in found
    ]


def _is_by_chance(parting: Parting) -> bool:
    """Some amount closes any gap, and some stride most; taking a stride away closes few."""
    return any(slip.kind in ("amount", "added stride") for slip in parting.slips.values())


class _Search:
    def __init__(self, clash: Clash, declared: int | None, budget: Budget) -> None:
        self.clash, self.budget = clash, budget
        first, second = self._history(clash.first), self._history(clash.second)
        self.traces = sorted(first | second, key=lambda trace: trace.serial)
        self.branches = first - second, second - first
        self.shared = first & second
        inputs = [
            {trace.amount for trace in side if not (trace.parents or trace.is_frozen)}
            for side in (first, second)
        ]
        # Without a common source, an input may just as well have the wrong size.
        is_related = bool(self.shared or inputs[0] & inputs[1])
        self.doubts = [0.0, 0.0] if is_related else [1.0, 1.0]
        if declared == clash.second.amount and not clash.second.is_frozen:
            self.doubts = [self.doubts[0] / 2, self.doubts[1] + 0.45]
        elif declared == clash.first.amount:  # That says little: it may be a copy.
            self.doubts[0] += 0.05
        self.is_doubtful = min(self.doubts) > 0.5 or any(
            trace.is_assumed for branch in self.branches for trace in branch
        )

    def candidates(self) -> Iterator[Parting]:
        if self.budget.steps <= 0:
            return
        settled = {trace.parents[0] for trace in self.traces if trace.settles}
        all_stride = all(any(trace.scale < 1 for trace in branch) for branch in self.branches)
        # An op slips alike on all its axes, and a flattened size comes from several.
        by_op: dict[tuple[Hashable, str, float, int], dict[Trace, Slip]] = {}
        by_kind: dict[str, dict[Trace, Slip]] = {"remainder": {}, "padding": {}}
        for trace in self.traces:
            if trace in self.shared or trace in settled:
                continue
            self.budget.steps -= 60
            seen: list[tuple[str, float]] = []
            for slip in trace.slips():
                key = slip.kind, slip.cost + 0.75 * (all_stride and slip.kind == "added stride")
                by_op.setdefault((trace.owner, *key, seen.count(key)), {})[trace] = slip
                seen.append(key)
                by_kind.get(slip.kind, {}).setdefault(trace, slip)
        for (_, _, cost, _), slips in by_op.items():
            yield Parting(cost + self._doubt(slips), slips)
        for kind, slips in by_kind.items():
            # Whatever rounds after a rounding shares the blame, so together they come first.
            yield from self._together(slips, -0.01 if kind == "remainder" else 0.6)
        yield from self._early(settled)

    def cures(self, parting: Parting) -> bool:
        meant = {trace: slip.meant for trace, slip in parting.slips.items() if slip.meant}
        if meant:
            return self._gap(meant) == 0
        # The gap is about linear in the size, so two points give the one that closes it.
        trace, *others = parting.slips
        near, far = self._gap({}), self._gap({trace: constant(trace.amount + _FAR)})
        if others or near is None or far is None or near == far:
            return False
        size = trace.amount + Fraction(near * _FAR, near - far)
        return size.denominator == 1 and size > 0 and self._gap({trace: constant(size)}) == 0

    def _together(self, slips: Mapping[Trace, Slip], surcharge: float) -> Iterator[Parting]:
        """All of one kind that have a say in the gap: on each branch, and on both."""
        gap = self._gap({}) if len(slips) > 1 else None
        every = {
            trace: slip
            for trace, slip in slips.items()
            if gap and slip.meant and self._gap({trace: slip.meant}) != gap
        }
        sides = [{t: slip for t, slip in every.items() if t in side} for side in self.branches]
        for chosen in (*sides, every) if all(sides) else (every,):
            if len({trace.owner for trace in chosen}) > 1:
                cost = max(slip.cost for slip in chosen.values()) + surcharge + self._doubt(chosen)
                yield Parting(cost + 1.1 * (chosen not in sides), chosen)

    def _early(self, settled: set[Trace]) -> Iterator[Parting]:
        """The one op before the fork that strays from its scale, where several others do not."""
        named = [t for t in self.traces if t.owner is not None and t not in settled]
        strays = [trace for trace in named if abs(trace.excess) >= 1]
        if len(strays) == 1 and strays[0] in self.shared and len(named) > 4:
            # A network's first layer often has no padding by design.
            discount = -0.3 if strays[0] is named[0] and strays[0].scale != 1 else 0.3
            for slip in strays[0].slips():
                if slip.cost < _SURE and slip.kind in ("padding", "added stride"):
                    cost = min(slip.cost, 1 + slip.cost / 100) - discount
                    yield Parting(cost, {strays[0]: slip}, is_early=True)

    def _doubt(self, slips: Mapping[Trace, Slip]) -> float:
        return max(self.doubts[trace in self.branches[1]] for trace in slips)

    def _gap(self, meant: Mapping[Trace, Formula]) -> Amount | None:
        """Between the two sizes, with these formulas. None if some op would then fail."""
        changed: dict[Trace, Amount] = {}
        for trace in self.traces if self.budget.steps > 0 else ():
            self.budget.steps -= 1
            if trace in meant or not changed.keys().isdisjoint(trace.parents):
                self.budget.steps -= 4
                given = [changed.get(parent, parent.amount) for parent in trace.parents]
                amount = meant.get(trace, trace.formula)(*given)
                if amount is None or max(abs(amount.numerator), amount.denominator) > _LARGEST:
                    return None
                if amount != trace.amount:
                    changed[trace] = amount
        first, second = (changed.get(trace, trace.amount) for trace in self.clash[:2])
        return first - second if min(first, second) > 0 else None

    def _history(self, last: Trace) -> set[Trace]:
        found, pending = {last}, [last]
        while pending and self.budget.steps > 0:
            self.budget.steps -= 1
            new: Sequence[Trace] = [one for one in pending.pop().parents if one not in found]
            found.update(new)
            pending += new
        return found
