"""Finds a rule for each unknown axis, and tells whether the rules hold together.

One set of sizes that works is found first. Each axis is then swept with the others at those sizes.
An axis is left unknown to ask what holds whatever its size, since that hides no other's faults.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, product
from typing import NamedTuple, TypeAlias, cast

from convir._errors import Place, UnsupportedError
from convir.checking.binding.carrier import Carrier, Run
from convir.checking.binding.inputs import bound_shapes
from convir.checking.binding.steps import Step
from convir.checking.inference import Rules
from convir.readers.protocol import Module, Op, place_of
from convir.tools.sizes.arithmetic import Arithmetic, observe
from convir.tools.sizes.sweep import LONGEST_PERIOD, Irregular, Rule, Sweep

FARTHEST = (1 << 16, 1 << 24)
"""The largest size that is considered: the second only if none works up to the first."""
_GUESSES = (256, 224, 240, 257)
_MOST_AXES, _MOST_CHOICES = 48, 4


class Axis(NamedTuple):
    input: int
    axis: int


Group: TypeAlias = tuple[Axis, ...]
"""Axes that are given one size."""
Sizes: TypeAlias = Mapping[Axis, int]
"""An axis that it lacks stays unknown."""


class Swept(NamedTuple):
    group: Group
    sweep: Sweep
    others: Sizes
    assumes: Sizes
    """The other axes at whose sizes alone the rule is known to be the whole truth."""

    def at(self, size: int) -> Sizes:
        return {**self.others, **dict.fromkeys(self.group, size)}

    @property
    def rule(self) -> Rule:
        return cast(Rule, self.sweep.rule)


class NoSize(Exception):
    """These sizes fail, and so do all others."""

    def __init__(self, group: Group, sizes: Sizes) -> None:
        self.group, self.sizes = group, sizes


class Search:
    def __init__(self, module: Module, rules: Rules) -> None:
        self.file, self.carrier = module.file, Carrier(module, rules, observe)
        self.shapes = bound_shapes(self.carrier.entry, rules.input_shapes or {}, module.file)
        self.axes = [
            Axis(at, axis)
            for at, shape in enumerate(self.shapes.values())
            for axis, size in enumerate(shape or ())
            if size is None
        ]
        self.farthest = FARTHEST[0]
        self._doubted: set[Op] | None = None
        """A size at which any other op cannot be followed is not said to work."""
        if self.carrier.entry.has_branches or len(self.axes) > _MOST_AXES:
            many = f"more than {_MOST_AXES} sizes are unknown; give some with --input-shape"
            reason = (
                "the entry function has several blocks" if len(self.axes) <= _MOST_AXES else many
            )
            raise UnsupportedError(
                f"cannot tell which sizes work: {reason}", place=Place(self.file)
            )

    def run(self, sizes: Sizes, stops: bool = True) -> Run:
        shapes = {
            value: shape and tuple([own or sizes.get(Axis(at, n)) for n, own in enumerate(shape)])
            for at, (value, shape) in enumerate(self.shapes.items())
        }
        run = self.carrier.run(shapes, stops)
        if self._doubted is not None and len(sizes) == len(self.axes):
            steps = enumerate(run.trace[: run.faults[0]] if run.faults else run.trace)
            for at in (at for at, (op, step) in steps if step.doubt and op not in self._doubted):
                return Run(run.trace[: at + 1], [at], [])
        return run

    def rules(self) -> tuple[Sizes, list[Swept]]:
        """With the sizes that were found first. Raises NoSize, or UnsupportedError."""
        try:
            start = self._start()
            self._require_followed(run := self.run(start))
            self._doubted = {op for op, step in run.trace if step.doubt}
            groups = self._groups(start)
            found = self._swept(groups, start)
            if any(one.assumes for one in found) and (least := self._least(found, start)) != start:
                return least, self._swept(groups, least)
            return start, found
        except Irregular as error:
            reason = f"what it does with them has no period up to {LONGEST_PERIOD}"
            raise self._unanswered(error.op, reason) from None

    def _works(self, sizes: Sizes) -> bool:
        return not self.run(sizes).faults

    def _sweep(self, group: Sequence[Axis], others: Sizes, start: int | None = None) -> Sweep:
        def run(size: int) -> Run:
            return self.run({**others, **dict.fromkeys(group, size)})

        return Sweep(run, self.farthest, start)

    def _start(self) -> Sizes:
        batches = [axis for axis in self.axes if axis.axis == 0]
        for batch, size in product((1, 2), _GUESSES):
            if self._works(guess := dict.fromkeys(self.axes, size) | dict.fromkeys(batches, batch)):
                return guess
        if not self._works({}):
            raise NoSize((), {})
        for self.farthest in FARTHEST:
            alone = {axis: self._sweep([axis], {}).rule for axis in self.axes}
            if None not in alone.values():
                if found := self._together(cast("dict[Axis, Rule]", alone)):
                    return found
            elif self.farthest == FARTHEST[-1]:
                axis = next(axis for axis, rule in alone.items() if rule is None)
                raise NoSize((axis,), {axis: _GUESSES[0]})
        message = "found no sizes that work, but the axes depend on each other, so some may"
        advice = "give all but one with --input-shape"
        raise UnsupportedError(f"{message}; {advice}", place=Place(self.file))

    def _together(self, alone: Mapping[Axis, Rule]) -> Sizes | None:
        """From the sizes that each axis allows whatever the others are."""
        few = [axis for axis, rule in alone.items() if rule.most is not None or axis.axis == 0]
        fixed = {axis: alone[axis].least for axis in few}
        free = [axis for axis in alone if axis not in fixed]
        with suppress(Irregular):
            if rule := self._sweep(free, fixed).rule if free else None:
                return fixed | dict.fromkeys(free, rule.least)
        return self._one_by_one({}, [*few, *free], iter(range(_MOST_CHOICES**2 + len(alone))))

    def _one_by_one(
        self, fixed: Sizes, axes: Sequence[Axis], budget: Iterator[int]
    ) -> Sizes | None:
        if not axes:
            return fixed
        rule = None if next(budget, None) is None else self._sweep(axes[:1], fixed).rule
        for size in islice(rule.sizes(), _MOST_CHOICES) if rule else ():
            if found := self._one_by_one({**fixed, axes[0]: size}, axes[1:], budget):
                return found
        return None

    def _groups(self, start: Sizes) -> list[Group]:
        groups: list[Group] = []
        for axis in self.axes:
            tied = (at for at, own in enumerate(groups) if self._are_tied(own[0], axis, start))
            if (at := next(tied, None)) is None:
                groups.append((axis,))
            else:
                groups[at] += (axis,)
        return groups

    def _are_tied(self, first: Axis, second: Axis, start: Sizes) -> bool:
        """Two sizes that each work for both axes fail when mixed. A size of 1 may broadcast."""
        if start[first] != start[second]:
            return False
        size = max(start[first], 2)
        for other in (2 * size, 2 * size - 1):
            if all(self._works({first: n, second: n}) for n in (other, size)):
                return not any(
                    self._works({first: a, second: b}) for a, b in ((size, other), (other, size))
                )
        return False

    def _swept(self, groups: Sequence[Group], start: Sizes) -> list[Swept]:
        found = [Swept(own, self._sweep(own, start, start[own[0]]), start, {}) for own in groups]
        moved = [_moved(one) for one in found]
        assumed: list[dict[Axis, int]] = [{} for _ in found]
        fit = self._fit(found, start)
        for a, b in combinations(range(len(found)), 2):
            pair, is_mixed = (found[a], found[b]), bool(moved[a] & moved[b])
            if not (fit or self._fit(pair, start)) or self._depend(*pair, is_mixed):
                assumed[a] |= {axis: start[axis] for axis in groups[b]}
                assumed[b] |= {axis: start[axis] for axis in groups[a]}
        if not (fit or any(assumed)):
            assumed = [{axis: start[axis] for axis in start if axis not in own} for own in groups]
        return [one._replace(assumes=own) for one, own in zip(found, assumed)]

    def _fit(self, found: Sequence[Swept], start: Sizes) -> bool:
        """Their least sizes must work together, and so must one that is large with those."""
        extremes = {axis: _extremes(one.rule) for one in found for axis in one.group}
        least, second = ({axis: own[:n][-1] for axis, own in extremes.items()} for n in (1, 2))
        large = ({**least, **{axis: extremes[axis][-1] for axis in one.group}} for one in found)
        return all(self._works({**start, **sizes}) for sizes in (least, second, *large))

    def _depend(self, first: Swept, second: Swept, is_mixed: bool) -> bool:
        """A limit must hold for any size of the other axis. If one op divides or compares what
        follows from both, the rule of each must also stay the same for other sizes of the other."""
        for one, other in ((first, second), (second, first)):
            most = one.rule.most
            if most is not None and other.rule.most is not None:
                beyond = one.at(most + one.rule.period)
                if self._works({axis: beyond[axis] for axis in beyond if axis not in other.group}):
                    return True
            for size in islice(other.rule.sizes(), 2 * is_mixed):
                rule = self._sweep(one.group, other.at(size), one.rule.least).rule
                if rule is None or rule._replace(also=()) != one.rule._replace(also=()):
                    return True
        return False

    def _least(self, found: Sequence[Swept], start: Sizes) -> Sizes:
        """Smaller sizes for the axes that depend on each other, to which the rules then refer."""
        axes = [axis for one in found if one.assumes for axis in one.group if axis.axis]
        with suppress(Irregular):
            if axes and (rule := self._sweep(axes, start).rule):
                return {**start, **dict.fromkeys(axes, rule.least)}
        return start

    def _require_followed(self, run: Run) -> None:
        """Past an op that loses the sizes, any rule would be a guess."""
        origin: tuple[Op, Step] | None = None
        for op, step in run.trace:
            operands = [own for fact in step.operands for own in fact.items or [fact]]
            lost = [fact for fact in operands if fact.is_lost]
            if not lost and any(fact.is_lost for fact in step.results):
                origin = origin or (op, step)
            elif lost and _needs_sizes(step, [fact.shape for fact in operands]):
                if origin is None:
                    reason = "an input is unranked; give its rank as --input-shape input0=?x3x?x?"
                    raise self._unanswered(op, reason)
                reason = origin[1].doubt
                raise self._unanswered(origin[0], f"{reason}, and later ops need them")

    def _unanswered(self, op: Op, reason: str) -> UnsupportedError:
        message = f"cannot tell which sizes work past {op.name[:80]!a}: {reason}"
        return UnsupportedError(message, place=place_of(self.file, op.position))


def _needs_sizes(step: Step, shapes: Sequence[Sequence[int | None] | None]) -> bool:
    """A window slides over them, or they meet those of another tensor."""
    if conv := cast(Arithmetic, step.seen).conv:
        return None in conv.input_layout.spatial_sizes(conv.input)
    return sum(shape is None or len(shape) > 1 for shape in shapes) > 1


def _extremes(rule: Rule) -> list[int]:
    far = rule.most or 16 * (rule.least + rule.period + _GUESSES[0])
    return list(dict.fromkeys((*islice(rule.sizes(), 2), next(rule.sizes(far)))))


def _moved(swept: Swept) -> set[tuple[int, int]]:
    """The divisions and comparisons that change with this axis, by their places in a run."""
    start = swept.sweep.at(swept.others[swept.group[0]]).trace
    moved: set[tuple[int, int]] = set()
    for size in _extremes(swept.rule):
        for at, ((_, old), (_, new)) in enumerate(zip(start, swept.sweep.at(size).trace)):
            if old is not new and old.seen is not None:
                first, second = ([*s.seen.divisions, *s.seen.differences] for s in (old, new))
                moved |= {(at, n) for n, (a, b) in enumerate(zip(first, second)) if a != b}
    return moved
