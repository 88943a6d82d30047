"""Finds what a failure depends on.

A trigger is the cheapest set of conditions that hold in every case that failed in this way, and
not all in any that passed. Each condition is then put to the test, by a change to the shrunk case
that breaks it alone; so is each rival that would explain as much. Every answer is more evidence,
and the trigger is chosen again until no question is left.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from convir.frontends.common.writing.recipe import Recipe
from convir.tools.sweep.conditions import (
    QUANTITIES,
    Condition,
    Facts,
    Trigger,
    conditions_of,
    facts_of,
)
from convir.tools.sweep.edits import CHANGES, edited
from convir.tools.sweep.plans.dialect import WrittenCase

Answer: TypeAlias = Literal["fails", "passes", "says nothing"]
_Probe: TypeAlias = tuple[WrittenCase, Facts]

_MOST_QUESTIONS = 30
_MOST_SILENCES = 3
_WIDEST = 32
# After so many answers against its conditions, the sweep's passes are taken for luck.
_MOST_REFUTATIONS = 10
# Between the shares of the failures and of the passes in which a condition holds.
_LEAST_CONTRAST = 0.3


class Evidence(NamedTuple):
    failing: list[Facts]
    """Cases with this very bug, the shrunk one last."""
    near: list[Facts]
    """Small changes of those, which passed."""
    far: Sequence[Facts]
    """The cases of the sweep that passed."""
    suspects: Sequence[Facts]
    """Those that failed alike, by this bug or another."""


def neighbours(case: WrittenCase, changes: str) -> Iterator[_Probe]:
    seen: set[Recipe] = set()
    for recipe in dict.fromkeys(CHANGES[changes](case.recipe)):
        if (found := edited(case, recipe)) and found.recipe not in seen:
            seen.add(found.recipe)
            yield found, facts_of(found)


class TriggerSearch:
    def __init__(
        self,
        base: WrittenCase,
        evidence: Evidence,
        ask: Callable[[WrittenCase], Answer],
        is_open: Callable[[Facts], bool],
    ) -> None:
        """A case that is not open has a known bug, and is not asked about."""
        self._evidence, self._ask = evidence, ask
        self._asked: dict[Recipe, Answer] = {}
        self._refutations, self._groups = 0, base.recipe.groups
        self._dismissed: set[Condition] = set()

        @cache
        def around(changes: str) -> list[_Probe]:
            return [own for own in neighbours(base, changes) if is_open(own[1])]

        self._around = around

    def run(self) -> Trigger:
        failing, near = self._evidence[:2]
        # Shrinking may have left one bug for another, and the cases before that are no evidence.
        while len(failing) > 1 and any(map(Trigger((*conditions_of(failing),)).covers, near)):
            del failing[0]
        while True:
            candidates = [own for own in conditions_of(failing) if own not in self._dismissed]
            trigger = self._cheapest(candidates)
            if len(self._asked) >= _MOST_QUESTIONS:
                return self._proven(trigger)
            dismissed = len(self._dismissed)
            if question := next(self._questions(trigger, candidates), None):
                case, facts = question
                answer = self._asked[case.recipe] = self._ask(case)
                self._refutations += answer == "fails" and not trigger.covers(facts)
                if answer != "says nothing":
                    (failing if answer == "fails" else near).append(facts)
            elif len(self._dismissed) == dismissed:
                return trigger

    def _cheapest(self, candidates: Sequence[Condition]) -> Trigger:
        _, near, far, suspects = self._evidence
        passing = [*near, *far]
        excludes = {
            own: {at for at, facts in enumerate(passing) if not own.holds(facts)}
            for own in candidates
        }
        chosen: list[Condition] = []
        left = set(range(len(passing)))
        is_hopeful = self._refutations < _MOST_REFUTATIONS

        def worth(own: Condition) -> float:
            """A true condition keeps the other failures, and an idle one loses as many as passes.

            Some cases pass in spite of a bug, so not every one has a condition against it.
            """
            if not (gone := excludes[own] & left):
                return 0
            kept = (1 + sum(map(own.holds, suspects))) / (1 + len(suspects))
            is_telling = kept == 1 or kept - (1 - len(gone) / len(left)) >= _LEAST_CONTRAST
            is_telling &= is_hopeful
            return len(gone) * kept**2 / own.cost**2 * (is_telling or min(gone) < len(near))

        while candidates and worth(best := max(candidates, key=worth)):
            chosen.append(best)
            left -= excludes[best]
            suspects = list(filter(best.holds, suspects))
        for own in sorted(chosen, key=lambda own: -own.cost):
            chosen.remove(own)
            needed = excludes[own].difference(*(excludes[other] for other in chosen))
            if needed and (is_hopeful or min(needed) < len(near)):
                rivals = (other for other in candidates if needed <= excludes[other])
                chosen.append(min(own, *rivals, key=lambda other: other.cost))
        return Trigger(tuple(sorted(chosen, key=lambda own: own.cost)))

    def _proven(self, trigger: Trigger) -> Trigger:
        """Without the conditions that no small change has shown to be needed."""
        for own in reversed(trigger.conditions):
            rest = trigger.without(own)
            if not any(rest.covers(facts) > own.holds(facts) for facts in self._evidence.near):
                trigger = rest
        return trigger

    def _questions(self, trigger: Trigger, candidates: Sequence[Condition]) -> Iterator[_Probe]:
        """A condition that cannot be tested, and has next to no evidence, is dismissed."""
        failing, near, far, suspects = self._evidence
        if any("axes" in QUANTITIES[own.quantity].changes for own in trigger.conditions):
            yield from self._unasked(self._around("axes"))
        # A channel's tail is a common trigger, but too dear a one to be thought of early.
        for name in ("input channels", "output channels"):
            if all(facts[name] % _WIDEST for facts in failing):
                pool = (own for own in self._around("channels") if own[1][name] == _WIDEST)
                yield from self._unasked(islice((p for p in pool if trigger.covers(p[1])), 1))
        for own in trigger.conditions:
            rest = trigger.without(own)
            pool = self._pool([own], rest)
            breaking = [probe for probe in pool if not own.holds(probe[1])]
            if "channels" in own.quantity:  # Other groups would be a second change.
                breaking = [p for p in breaking if p[1]["groups"] == self._groups] or breaking
            breaking.sort(key=lambda probe: _distance(probe[1], candidates))
            answers = [self._asked.get(case.recipe) for case, _ in breaking]
            passed = [facts for facts in (*near, *far) if rest.covers(facts) > own.holds(facts)]
            if "passes" not in answers:
                if answers.count("says nothing") < _MOST_SILENCES:
                    yield from self._unasked(breaking)
                if len(passed) < 3 and not any(facts in near for facts in passed):
                    self._dismissed.add(own)
                    return
            if QUANTITIES[own.quantity].words is not None:
                asked = (facts for case, facts in pool if case.recipe in self._asked)
                tried = {facts[own.quantity] for facts in (*failing, *asked)}
                yield from (probe for probe in pool if probe[1][own.quantity] not in tried)
            covered = list(filter(trigger.covers, suspects))
            rivals = [
                other
                for other in candidates
                if all(map(other.holds, covered)) and not any(map(other.holds, passed))
            ]
            yield from self._most_telling(rivals, self._pool(rivals, rest))
        # A trigger that is silent on these claims them all.
        for name, enough in ("op", 4), ("rank", 2), ("element", 2):
            pool = [probe for probe in self._around(name) if trigger.covers(probe[1])]
            asked = (facts for case, facts in pool if case.recipe in self._asked)
            tried = {facts[name] for facts in (*failing, *filter(trigger.covers, suspects), *asked)}
            yield from (own for own in pool if len(tried) < enough and own[1][name] not in tried)

    def _pool(self, of: Iterable[Condition], rest: Trigger) -> list[_Probe]:
        changes = dict.fromkeys(name for own in of for name in QUANTITIES[own.quantity].changes)
        return [probe for name in changes for probe in self._around(name) if rest.covers(probe[1])]

    def _unasked(self, pool: Iterable[_Probe]) -> Iterator[_Probe]:
        return (probe for probe in pool if probe[0].recipe not in self._asked)

    def _most_telling(
        self, rivals: Sequence[Condition], pool: Sequence[_Probe]
    ) -> Iterator[_Probe]:
        """The case on which the rivals disagree most evenly. One like a silent case is left out."""

        def votes(facts: Facts) -> tuple[bool, ...]:
            return tuple(own.holds(facts) for own in rivals)

        def evenness(probe: _Probe) -> int:
            return min(map(votes(probe[1]).count, (True, False)))

        spent = {votes(facts) for case, facts in pool if case.recipe in self._asked}
        best = max((own for own in pool if votes(own[1]) not in spent), key=evenness, default=None)
        if best and evenness(best):
            yield best


def _distance(facts: Facts, conditions: Iterable[Condition]) -> int:
    """Of how many quantities a case breaks a plausible condition."""
    return len({own.quantity for own in conditions if own.cost < 2 and not own.holds(facts)})
