"""Sorts the cases that failed, or were refused, into bugs.

A case that no known trigger covers is shrunk, away from the known ones, and gives a new trigger.
A case that one covers is run once more without it: if it still fails, it has another bug too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager

from convir.tools.sweep.bugs import UNSEARCHED, UNSTEADY, Bug, causes_of_shapes
from convir.tools.sweep.conditions import QUANTITIES, Facts, Trigger, facts_of
from convir.tools.sweep.inquiry import Inquiry, speaks_against
from convir.tools.sweep.plans.dialect import WrittenCase
from convir.tools.sweep.trials import Trials
from convir.tools.sweep.triggers import neighbours
from convir.tools.sweep.verdicts import Verdict

_ORDER = ("crash", "wrong-shape", "wrong-values", "hang", "accepted-invalid")
_MOST_INQUIRIES = 40
_MOST_EVIDENCE = 600
_LEAST_RUNS_FOR_REFUSALS = 15


class Grouping:
    def __init__(
        self,
        trials: Trials,
        verdicts: list[Verdict],
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        """A verdict in the list is replaced if its case was only slow."""
        self._trials, self._verdicts, self._progress = trials, verdicts, progress
        self._facts = [facts_of(own.case) for own in verdicts]
        self._bugs: list[Bug] = []
        self._found: dict[int, list[Bug]] = {}
        """By the place of a verdict, the bugs that its case has."""
        self._inquiries: list[Inquiry] = []
        self._runs_for_refusals = max(len(verdicts) // 2, _LEAST_RUNS_FOR_REFUSALS)
        """A refusal is no bug, so its search may not cost as much as the sweep."""

    def search(self) -> None:
        """A refusal of a valid case explains that of an invalid one, so it is known earlier."""
        gists = {at: own.gist for at, own in enumerate(self._verdicts) if own.kind == "refused"}
        refused = Counter(gists.values())

        def turn(at: int) -> tuple[bool, int, int, int]:
            own = self._verdicts[at]
            order = (*_ORDER, own.kind).index(own.kind)
            alike = refused[gists[at]] if at in gists else 0
            return bool(own.case.recipe.flaw), order, -alike, own.case.recipe.work

        while places := [at for at in self._open() if at not in self._found]:
            at = min(places, key=turn)
            self._sort(at)
            # The confirming runs are independent, so they can go side by side.
            later = (self._freed(own) for own in places if own != at and own not in self._found)
            with closing(self._trials.each(filter(None, later))) as verdicts:
                for _ in verdicts:
                    pass
            for own in places:
                if own not in self._found and self._known(self._verdicts[own], self._facts[own]):
                    self._sort(own)
        for inquiry in self._inquiries:
            if inquiry.bug in self._bugs and self._affords(inquiry.bug.example):
                with self._spending(inquiry.bug.example):
                    inquiry.revise()
        for bug in [own for own in self._bugs if own.is_clear]:
            if same := self._absorbing(bug, self._bugs[: self._bugs.index(bug)]):
                self._replace(bug, same)
        known = self._trials.known.values()
        misshapen = [(own, facts_of(own.case)) for own in known if own.kind == "wrong-shape"]
        for bug in self._bugs:
            if bug.example.kind == "wrong-shape":
                shown = [own for own, facts in misshapen if facts in bug.failing]
                bug.causes = causes_of_shapes(bug.causes, shown)

    def bugs(self) -> list[Bug]:
        """Each case counts for one. This needs no search, and so serves after an interruption."""
        for at in self._open():
            verdict = self._verdicts[at]
            found = [*self._known(verdict, self._facts[at]), *self._found.get(at, ())]
            self._found[at] = list(dict.fromkeys(found)) or [self._lumped(verdict, UNSEARCHED)]
        for bug in self._bugs:
            bug.cases = []
        for at in sorted(self._open(), key=lambda at: len(self._found[at])):
            found = self._found[at]
            next((own for own in found if not own.cases), found[0]).cases.append(self._verdicts[at])
        return self._bugs

    def _affords(self, verdict: Verdict) -> bool:
        return verdict.kind != "refused" or self._runs_for_refusals > 0

    @contextmanager
    def _spending(self, verdict: Verdict) -> Generator[None]:
        before = self._trials.runs
        yield
        self._runs_for_refusals -= (self._trials.runs - before) * (verdict.kind == "refused")

    def _open(self) -> Iterator[int]:
        kinds = enumerate(own.kind for own in self._verdicts)
        return (at for at, kind in kinds if kind not in ("passed", "unjudged"))

    def _known(self, verdict: Verdict, facts: Facts) -> list[Bug]:
        found = [bug for bug in self._bugs if bug.explains(verdict, facts)]
        return sorted(found, key=lambda bug: (not bug.is_clear, bug.example.kind != verdict.kind))

    def _sort(self, at: int) -> None:
        verdict, facts = self._verdicts[at], self._facts[at]
        if not self._known(verdict, facts):
            verdict = self._verdicts[at] = self._trials.settled(verdict)
            if verdict.kind in ("passed", "unjudged"):
                return
        found = self._found[at] = self._known(verdict, facts) or [self._bug_of(verdict)]
        if (freed := self._freed(at)) and (other := self._trials.verdict(freed)).kind in _ORDER:
            if not self._known(other, facts_of(freed)):
                other = self._trials.settled(other)
            if other.kind in _ORDER and not self._known(other, facts_of(freed)):
                found.append(self._bug_of(other))

    def _freed(self, at: int) -> WrittenCase | None:
        """A failed case, changed so that no known trigger covers it."""
        verdict, facts = self._verdicts[at], self._facts[at]
        case, bugs = verdict.case, self._known(verdict, facts)
        if not (bugs and bugs[0].is_clear) or verdict.kind == "refused":
            return None
        failures = [bug for bug in self._bugs if bug.example.kind != "refused" and bug.is_clear]
        for _ in failures:
            covering = [bug.trigger for bug in failures if bug.trigger.covers(facts)]
            if not covering:
                break
            # Each case loses another condition, lest one that two bugs share hide the second.
            conditions = next(own for own in covering[0].ways if own.covers(facts)).conditions
            turn = at % max(len(conditions), 1)
            freed = (
                (own, changed)
                for condition in (*conditions[turn:], *conditions[:turn])
                for changes in QUANTITIES[condition.quantity].changes
                for own, changed in neighbours(case, changes)
                if not condition.holds(changed)
                and all(bug.trigger in covering for bug in failures if bug.trigger.covers(changed))
            )
            case, facts = next(freed, (None, facts))
            if case is None:
                return None
        return None if any(bug.trigger.covers(facts) for bug in failures) else case

    def _lumped(self, verdict: Verdict, remark: str) -> Bug:
        for bug in self._bugs:
            is_alike = bug.example.kind == verdict.kind and bug.example.is_like(verdict)
            if is_alike and bug.trigger.remark == remark:
                return bug
        self._bugs.append(Bug(verdict, Trigger((), remark), verdict.causes))
        return self._bugs[-1]

    def _bug_of(self, verdict: Verdict) -> Bug:
        """For a case that no known trigger covers."""
        facts = facts_of(verdict.case)
        searches = sum(own.bug.example.kind != "refused" for own in self._inquiries)
        if searches >= _MOST_INQUIRIES or not self._affords(verdict):
            return self._lumped(verdict, UNSEARCHED)
        if not (verdict.kind in ("hang", "refused") or self._trials.repeats(verdict)):
            return self._lumped(verdict, UNSTEADY)
        first = second = self._inquired(verdict)
        if first.is_clear and not first.trigger.covers(facts):
            # Either shrinking slid into another bug, which it now avoids, or no trigger fits.
            if not self._affords(verdict):
                return self._lumped(verdict, UNSEARCHED)
            second = self._inquired(verdict)
        if second.trigger.covers(facts):
            return second
        first.blur([*second.failing, facts])
        if second is not first and not any(second in found for found in self._found.values()):
            self._bugs.remove(second)
        return first

    def _inquired(self, verdict: Verdict) -> Bug:
        self._progress(f"shrinking a case: {verdict.kind}, {len(self._bugs)} explained")
        facts, passed = facts_of(verdict.case), self._passed(verdict)
        alike = [at for at in self._open() if self._verdicts[at].is_like(verdict)]
        suspects = [self._facts[at] for at in alike if at not in self._found][:_MOST_EVIDENCE]

        def known() -> list[Trigger]:
            """An invalid case that is refused for a valid one's reason shows nothing."""
            return [
                bug.trigger
                for bug in self._bugs
                if bug.example.is_like(verdict) or (bug.example.kind == "refused" and facts["flaw"])
                if bug.is_clear and not bug.trigger.covers(facts)
            ]

        with self._spending(verdict):
            inquiry = Inquiry(self._trials, verdict, passed, suspects, known)
        self._inquiries.append(inquiry)
        if same := self._absorbing(inquiry.bug, self._bugs):
            return same
        self._bugs.append(inquiry.bug)
        inquiry.shrink()
        return inquiry.bug

    def _absorbing(self, bug: Bug, others: Iterable[Bug]) -> Bug | None:
        alike = (at for at in self._open() if self._verdicts[at].is_like(bug.example))
        failed, passed = [self._facts[at] for at in alike], self._passed(bug.example)
        return next((own for own in others if own.absorbs(bug, failed, passed)), None)

    def _replace(self, bug: Bug, same: Bug) -> None:
        self._bugs.remove(bug)
        for found in self._found.values():
            found[:] = [same if own is bug else own for own in found]

    def _passed(self, verdict: Verdict) -> list[Facts]:
        """But for those that may have passed for another reason: a clamp, or a refused feature."""
        refusals = [bug for bug in self._bugs if bug.example.kind == "refused" and bug.is_clear]
        return [
            facts
            for own, facts in zip(self._verdicts, self._facts)
            if speaks_against(own, verdict)
            and not (verdict.kind == "wrong-values" and facts["activation"] == "relu6")
            and not (facts["flaw"] and any(bug.trigger.covers(facts) for bug in refusals))
        ][:_MOST_EVIDENCE]
