"""Sorts the cases that failed, or were refused, into bugs.

A case that no known trigger covers is shrunk, away from the known ones, and gives a new trigger.
A case that one covers is run once more without it: if it still fails, it has another bug too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from convir.shapes.findings import Cause
from convir.tools.sweep.conditions import QUANTITIES, Facts, Trigger, conditions_of, facts_of
from convir.tools.sweep.edits import ROOMY
from convir.tools.sweep.plans.dialect import WrittenCase
from convir.tools.sweep.shrinking import Shrinker
from convir.tools.sweep.trials import Trials
from convir.tools.sweep.triggers import Answer, Evidence, TriggerSearch, neighbours
from convir.tools.sweep.verdicts import Verdict

_ORDER = ("crash", "wrong-shape", "wrong-values", "hang", "accepted-invalid")
_MOST_SEARCHES = 40
_MOST_HANGS = 30
"""In the search for one bug."""
_MOST_DOUBTS = 5
_MOST_EVIDENCE = 600
# A dearer condition, such as one exact width, more likely stands for one that cannot be said.
_FAR_FETCHED = 3.7
# A trigger is widened only if so many of the cases that it then covers have failed.
_LEAST_PRECISION = 0.7

_UNSEARCHED, _UNCLEAR = "not searched", "in some cases only"
_UNSTEADY = "not every time"


@dataclass(eq=False)
class Bug:
    """Or something that the compiler refuses."""

    example: Verdict
    trigger: Trigger
    failing: list[Facts] = field(default_factory=list[Facts])
    causes: tuple[Cause, ...] = ()
    cases: list[Verdict] = field(default_factory=list[Verdict])
    """Those of the sweep that count for it."""

    doubts: int = 0
    """How many searches have ended in it, for lack of a trigger."""

    @property
    def is_clear(self) -> bool:
        return not self.trigger.remark

    def explains(self, verdict: Verdict, facts: Facts) -> bool:
        is_settled = self.is_clear or self.doubts >= _MOST_DOUBTS
        return is_settled and self.trigger.covers(facts) and self.example.is_like(verdict)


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
        self._searches = 0

    def search(self) -> None:
        """A refusal of a valid case explains that of an invalid one, so it is known earlier."""

        def turn(at: int) -> tuple[bool, int, int]:
            own = self._verdicts[at]
            order = (*_ORDER, own.kind).index(own.kind)
            return bool(own.case.recipe.flaw), order, own.case.recipe.work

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

    def bugs(self) -> list[Bug]:
        """Each case counts for one. This needs no search, and so serves after an interruption."""
        for at in self._open():
            verdict = self._verdicts[at]
            found = self._found.get(at) or self._known(verdict, self._facts[at])
            self._found[at] = found or [self._lumped(verdict, _UNSEARCHED)]
        for bug in self._bugs:
            bug.cases = []
        for at in sorted(self._open(), key=lambda at: len(self._found[at])):
            found = self._found[at]
            next((own for own in found if not own.cases), found[0]).cases.append(self._verdicts[at])
        return self._bugs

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
            conditions = covering[0].conditions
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
        self._bugs.append(Bug(verdict, Trigger((), remark), causes=verdict.causes))
        return self._bugs[-1]

    def _bug_of(self, verdict: Verdict) -> Bug:
        """For a case that no known trigger covers."""
        facts = facts_of(verdict.case)
        if self._searches >= _MOST_SEARCHES:
            return self._lumped(verdict, _UNSEARCHED)
        is_sure = verdict.kind in ("hang", "refused")
        if not (is_sure or self._trials.again(verdict.case).is_like(verdict)):
            return self._lumped(verdict, _UNSTEADY)
        first = self._searched(verdict)
        if first.trigger.covers(facts) or not first.is_clear:
            return first if first.is_clear else self._blurred(first, first, facts)
        # Either shrinking slid into another bug, which it now avoids, or no trigger can be said.
        second = self._searched(verdict)
        return second if second.trigger.covers(facts) else self._blurred(first, second, facts)

    def _searched(self, verdict: Verdict) -> Bug:
        self._searches += 1
        self._progress(f"shrinking a case ({verdict.kind})")
        trials, last_hang = self._trials, self._trials.hangs + _MOST_HANGS
        alike = [own.is_like(verdict) for own in self._verdicts]
        evidence = Evidence([facts_of(verdict.case)], [], self._passing(verdict), [])
        suspects = [
            own for at, own in enumerate(self._facts) if alike[at] and at not in self._found
        ]
        evidence = evidence._replace(suspects=suspects[:_MOST_EVIDENCE])
        others = [bug for bug in self._bugs if bug.is_clear and self._hides(bug, verdict)]

        def is_open(facts: Facts) -> bool:
            return not any(bug.trigger.covers(facts) for bug in others)

        def ask(case: WrittenCase) -> Answer:
            if case.recipe not in trials.known and trials.hangs >= last_hang:
                return "says nothing"
            if verdict.kind == "accepted-invalid" and not case.recipe.flaw:
                return "passes"
            found = trials.verdict(case)
            if found.is_like(verdict):
                return "fails"
            return "passes" if self._speaks_against(found, verdict) else "says nothing"

        def fails(case: WrittenCase) -> bool:
            facts = facts_of(case)
            answer = ask(case) if is_open(facts) else "says nothing"
            if answer == "passes":
                evidence.near.append(facts)
            elif answer == "fails" and trials.known[case.recipe].kind == verdict.kind:
                evidence.failing.append(facts)
                return True
            return False

        def still_fails(case: WrittenCase) -> bool:
            return trigger.covers(facts_of(case)) and fails(case)

        bug = Bug(verdict, Trigger((), _UNSEARCHED), causes=verdict.causes)
        roomy = Shrinker(verdict.case, fails, ROOMY).shrunk()
        self._progress(f"finding a trigger ({verdict.kind})")
        trigger = bug.trigger = TriggerSearch(roomy, evidence, ask, is_open).run()
        bug.failing = list(evidence.failing)
        if (same := self._widened(bug)) is not bug:
            return same
        self._bugs.append(bug)
        smallest = roomy if verdict.kind == "refused" else Shrinker(roomy, still_fails, 1).shrunk()
        if smallest is not verdict.case:
            example = trials.settled(trials.known[smallest.recipe])
            bug.example = example if example.kind == verdict.kind else verdict
        self._progress("finding the cause")
        bug.causes = self._causes(bug.example, trials.known[roomy.recipe])
        return bug

    def _hides(self, bug: Bug, verdict: Verdict) -> bool:
        """Whether a case with this bug says nothing of that verdict's."""
        is_refused = bug.example.kind == "refused" and bool(verdict.case.recipe.flaw)
        return (is_refused or bug.example.is_like(verdict)) and not bug.trigger.covers(
            facts_of(verdict.case)
        )

    def _speaks_against(self, found: Verdict, verdict: Verdict) -> bool:
        """A compiler that gave any result did not refuse, crash or hang."""
        if found.case.recipe.flaw and not verdict.case.recipe.flaw:
            return False
        if verdict.kind in ("refused", "crash", "hang"):
            return found.reply.ending == "done"
        return found.kind == "passed"

    def _passing(self, verdict: Verdict) -> list[Facts]:
        refusals = [bug for bug in self._bugs if bug.example.kind == "refused" and bug.is_clear]
        return [
            facts
            for own, facts in zip(self._verdicts, self._facts)
            if self._speaks_against(own, verdict)
            and not (facts["flaw"] and any(bug.trigger.covers(facts) for bug in refusals))
        ][:_MOST_EVIDENCE]

    def _widened(self, new: Bug) -> Bug:
        """A known bug whose trigger was too narrow, or else the new one.

        Two triggers are one if they name the same quantities, but for incidental ones.
        """

        def named(bug: Bug) -> set[str]:
            return {own.quantity for own in bug.trigger.conditions if not own.is_incidental}

        def is_doubtful(bug: Bug) -> bool:
            costs = (own.cost for own in bug.trigger.conditions)
            return bool(bug.doubts) or max(costs, default=0) >= _FAR_FETCHED

        for old in (bug for bug in self._bugs if bug.example.is_like(new.example)):
            if is_doubtful(old) and is_doubtful(new):
                return self._blurred(old, new)
            if not old.is_clear or named(old) != named(new):
                continue
            pairs = [
                [own for own in bug.trigger.conditions if own.quantity in named(new)]
                for bug in (old, new)
            ]
            if len({own.quantity for own in {*pairs[0]} ^ {*pairs[1]}}) > 1:
                continue
            passing = self._passing(new.example)
            shared = conditions_of([*old.failing, *new.failing])
            kept = [own for own in old.trigger.conditions if own in shared]
            for name in sorted(named(new) - {own.quantity for own in kept}):
                options = [own for own in shared if own.quantity == name]
                options.sort(key=lambda own: (sum(map(own.holds, passing)), own.cost))
                kept += options[:1]
            trigger = Trigger(tuple(kept), old.trigger.remark)
            failed = sum(
                own.is_like(new.example) and trigger.covers(facts)
                for own, facts in zip(self._verdicts, self._facts)
            )
            if failed >= _LEAST_PRECISION * (failed + sum(map(trigger.covers, passing))):
                self._merge(old, new, trigger)
                return old
        return new

    def _blurred(self, kept: Bug, other: Bug, *more: Facts) -> Bug:
        """One bug, with what little its cases have in common."""
        shared = conditions_of([*kept.failing, *other.failing, *more])
        plain = (own for own in kept.trigger.conditions if not own.is_incidental)
        self._merge(kept, other, Trigger(tuple(own for own in plain if own in shared), _UNCLEAR))
        kept.failing += more
        kept.doubts += 1
        return kept

    def _merge(self, kept: Bug, other: Bug, trigger: Trigger) -> None:
        kept.trigger, kept.failing = trigger, [*kept.failing, *other.failing]
        if other is not kept:
            self._bugs = [bug for bug in self._bugs if bug is not other]
            for found in self._found.values():
                found[:] = [kept if bug is other else bug for bug in found]

    def _causes(self, smallest: Verdict, roomy: Verdict) -> tuple[Cause, ...]:
        """Many mistakes give the few values of the smallest case, so a larger one must agree."""
        causes = self._trials.judge.causes
        if roomy.kind != "wrong-values" or roomy.case.recipe == smallest.case.recipe:
            return causes(smallest)
        sure = causes(roomy)
        worded = {own.id: own for own in (causes(smallest) if sure else ())}
        return tuple(worded.get(own.id, own) for own in sure)
