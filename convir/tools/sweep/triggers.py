"""Finds what a failure depends on.

A trigger is the cheapest set of conditions that hold in every case that failed in this way, and
not all in any that passed. Each condition is then put to the test, by a change to the shrunk case
that breaks it alone; so is each rival that would explain as much. Every answer is more evidence,
and the trigger is chosen again until no question is left.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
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

_MOST_QUESTIONS = 30
_MOST_SILENCES = 3


class Evidence(NamedTuple):
    failing: list[Facts]
    """Cases with this very bug, the shrunk one last."""
    near: list[Facts]
    """Small changes of those, which passed."""
    far: Sequence[Facts]
    """The cases of the sweep that passed."""
    suspects: Sequence[Facts]
    """Those that failed alike, by this bug or another."""


def neighbours(case: WrittenCase, changes: str) -> Iterator[tuple[WrittenCase, Facts]]:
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
        self._dismissed: set[Condition] = set()

        @cache
        def around(changes: str) -> list[tuple[WrittenCase, Facts]]:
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
            dismissed = len(self._dismissed)
            question = next(self._questions(trigger, candidates), None)
            if question and len(self._asked) < _MOST_QUESTIONS:
                case, facts = question
                answer = self._asked[case.recipe] = self._ask(case)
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
        left = set[int]().union(*excludes.values())

        def worth(own: Condition) -> float:
            """A true condition keeps the other failures, and an idle one loses some."""
            kept = (1 + sum(map(own.holds, suspects))) / (1 + len(suspects))
            return len(excludes[own] & left) * kept**2 / own.cost**2

        while left:
            chosen.append(max(candidates, key=worth))
            left -= excludes[chosen[-1]]
            suspects = list(filter(chosen[-1].holds, suspects))
        for own in sorted(chosen, key=lambda own: -own.cost):
            others = (excludes[other] for other in chosen if other != own)
            needed = excludes[own].difference(*others)
            rivals = (other for other in candidates if needed <= excludes[other])
            best = min(rivals, key=lambda other: other.cost)
            chosen.remove(own)
            chosen += [best if best.cost < own.cost else own] * bool(needed)
        return Trigger(tuple(dict.fromkeys(chosen)))

    def _questions(
        self, trigger: Trigger, candidates: Sequence[Condition]
    ) -> Iterator[tuple[WrittenCase, Facts]]:
        failing, near, far, suspects = self._evidence
        conditions = sorted(trigger.conditions, key=lambda own: -own.cost)
        if any("axes" in QUANTITIES[own.quantity].changes for own in conditions):
            yield from self._unasked(self._around("axes"))
        for own in conditions:
            rest = Trigger(tuple(other for other in conditions if other != own))
            breaking = [pair for pair in self._pool([own], rest) if not own.holds(pair[1])]
            answers = [self._asked.get(case.recipe) for case, _ in breaking]
            if "passes" not in answers and answers.count("says nothing") < _MOST_SILENCES:
                yield from self._unasked(breaking)
            excluded = [facts for facts in (*near, *far) if rest.covers(facts)]
            excluded = [facts for facts in excluded if not own.holds(facts)]
            if "passes" not in answers and len(excluded) < 2 and excluded[0] not in near:
                self._dismissed.add(own)
                return
        for own in conditions:
            rest = Trigger(tuple(other for other in conditions if other != own))
            pool = self._pool([own], rest)
            if QUANTITIES[own.quantity].words is not None:
                asked = (facts for case, facts in pool if case.recipe in self._asked)
                tried = {facts[own.quantity] for facts in (*failing, *asked)}
                yield from (pair for pair in pool if pair[1][own.quantity] not in tried)
                continue
            passed = [facts for facts in (*near, *far) if rest.covers(facts)]
            passed = [facts for facts in passed if not own.holds(facts)]
            covered = list(filter(trigger.covers, suspects))
            rivals = [
                other
                for other in candidates
                if all(map(other.holds, covered)) and not any(map(other.holds, passed))
            ]
            yield from self._most_telling(rivals, self._pool(rivals, rest))

    def _pool(self, of: Iterable[Condition], rest: Trigger) -> list[tuple[WrittenCase, Facts]]:
        changes = dict.fromkeys(name for own in of for name in QUANTITIES[own.quantity].changes)
        return [pair for name in changes for pair in self._around(name) if rest.covers(pair[1])]

    def _unasked(
        self, pool: Iterable[tuple[WrittenCase, Facts]]
    ) -> Iterator[tuple[WrittenCase, Facts]]:
        return (pair for pair in pool if pair[0].recipe not in self._asked)

    def _most_telling(
        self, rivals: Sequence[Condition], pool: Sequence[tuple[WrittenCase, Facts]]
    ) -> Iterator[tuple[WrittenCase, Facts]]:
        """The case on which the rivals disagree most evenly. One like a silent case is left out."""

        def votes(facts: Facts) -> tuple[bool, ...]:
            return tuple(own.holds(facts) for own in rivals)

        def evenness(pair: tuple[WrittenCase, Facts]) -> int:
            return min(map(votes(pair[1]).count, (True, False)))

        spent = {votes(facts) for case, facts in pool if case.recipe in self._asked}
        best = max((own for own in pool if votes(own[1]) not in spent), key=evenness, default=None)
        if best and evenness(best):
            yield best
