"""From one failed case to its bug: the smallest case, the trigger and the causes.

The case is first shrunk only so far that its window still takes a few steps. The trigger and the
causes are found there, since in a case of one value most mistakes vanish or look alike.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf

from convir.shapes.findings import Cause
from convir.tools.sweep.bugs import UNSEARCHED, Bug
from convir.tools.sweep.conditions import Facts, Trigger, facts_of
from convir.tools.sweep.edits import ROOMY, edited
from convir.tools.sweep.plans.dialect import WrittenCase
from convir.tools.sweep.shrinking import Shrinker
from convir.tools.sweep.trials import Trials
from convir.tools.sweep.triggers import Answer, Evidence, TriggerSearch
from convir.tools.sweep.verdicts import Verdict

_MOST_HANGS = 30
_RUNS_TO_SHRINK_A_REFUSAL = 20
_MORE_DATA, _MORE_IMAGES, _MORE_CHANNELS = 2, 8, 32


def speaks_against(found: Verdict, failure: Verdict) -> bool:
    """Whether a case is free of a failure's bug. Any result shows that there was no crash."""
    if found.case.recipe.flaw and not failure.case.recipe.flaw:
        return False
    if failure.kind in ("refused", "crash", "hang"):
        return found.reply.ending == "done"
    return found.kind == "passed"


def _reworded(cause: Cause, worded: list[Cause]) -> Cause:
    """Takes out the first of its id, since two mistakes may have one."""
    ids = [own.id for own in worded]
    return worded.pop(ids.index(cause.id)) if cause.id in ids else cause


class Inquiry:
    def __init__(
        self,
        trials: Trials,
        verdict: Verdict,
        passed: Sequence[Facts],
        suspects: Sequence[Facts],
        known: Callable[[], Sequence[Trigger]],
    ) -> None:
        """It keeps away from the cases that the `known` triggers cover."""
        self._trials, self._verdict, self._known = trials, verdict, known
        self._evidence = Evidence([facts_of(verdict.case)], [], passed, suspects)
        self._hangs_left = _MOST_HANGS
        self._avoided = known()
        self._is_refusal = verdict.kind == "refused"
        last_run = trials.runs + (_RUNS_TO_SHRINK_A_REFUSAL if self._is_refusal else inf)
        self._roomy = Shrinker(
            verdict.case, lambda case: trials.runs < last_run and self._fails(case), ROOMY
        ).shrunk()
        self._path = list(self._evidence.failing)
        self.bug = Bug(verdict, Trigger((), UNSEARCHED), self._causes(self._roomy))
        self._find_trigger()

    def shrink(self) -> None:
        """As far as the trigger allows."""
        bug, trials = self.bug, self._trials

        def fails(case: WrittenCase) -> bool:
            return bug.trigger.covers(facts_of(case)) and self._fails(case)

        smallest = self._roomy if self._is_refusal else Shrinker(self._roomy, fails, 1).shrunk()
        if smallest is not self._verdict.case:
            example = trials.settled(trials.known[smallest.recipe])
            bug.example = example if example.kind == bug.example.kind else bug.example
        if bug.example.kind != "wrong-values":
            bug.causes = bug.example.causes
        elif bug.causes and smallest is not self._roomy:
            worded = list(trials.judge.causes(bug.example))
            bug.causes = tuple(_reworded(own, worded) for own in bug.causes)

    def revise(self) -> None:
        """Finds the trigger again if a change that still failed has met a bug found since."""
        _, near, far, suspects = self._evidence
        self._avoided = [own for own in self._known() if not own.covers(self._path[-1])]
        is_untouched = self.bug.is_clear and self.bug.trigger is self._trigger
        probes = (facts for facts in self._probes if facts not in self._path)
        if is_untouched and not all(map(self._is_open, probes)):
            failing, suspects = (list(filter(self._is_open, own)) for own in (self._path, suspects))
            self._evidence = Evidence(failing, near, far, suspects)
            self._find_trigger()

    def _find_trigger(self) -> None:
        search = TriggerSearch(self._roomy, self._evidence, self._ask_of_trigger, self._is_open)
        self._trigger = self.bug.trigger = search.run()
        self._probes = self.bug.failing = list(self._evidence.failing)

    def _causes(self, case: WrittenCase) -> tuple[Cause, ...]:
        """Too few wrong values prove no cause, and a batch has more of them.

        A result of one value may have lost all of its few channels, and more of them tell how.
        """
        verdict, causes, recipe = (
            self._trials.known[case.recipe],
            self._trials.judge.causes,
            case.recipe,
        )
        found, actual = causes(verdict), verdict.actual
        if verdict.kind != "wrong-values" or actual is None:
            return found
        if is_blank := (actual == actual.flat[0]).all():
            inputs, outputs = (own + _MORE_CHANNELS for own in (recipe.inputs, recipe.outputs))
            recipe = recipe._replace(inputs=inputs, outputs=outputs)
        elif not found:
            recipe = recipe._replace(batch=recipe.batch + _MORE_IMAGES)
        fuller = edited(case, recipe) if recipe != case.recipe else None
        if not (fuller and self._is_open(facts_of(fuller)) and self._ask(fuller) == "fails"):
            return found
        fresh = causes(self._trials.known[fuller.recipe])
        where = f", as in {fuller.name}" if is_blank else ""
        return tuple(own._replace(message=own.message + where) for own in fresh) or found

    def _is_chancy(self, case: WrittenCase) -> bool:
        """A maximum may hide a wrong cell, so it must pass on other data too."""
        return case.recipe.op == "max-pool" and self._verdict.kind == "wrong-values"

    def _is_open(self, facts: Facts) -> bool:
        return not any(own.covers(facts) for own in self._avoided)

    def _ask(self, case: WrittenCase) -> Answer:
        if self._verdict.kind == "accepted-invalid" and not case.recipe.flaw:
            return "passes"
        is_new = case.recipe not in self._trials.known
        if is_new and not self._hangs_left:
            return "says nothing"
        found = self._trials.verdict(case)
        self._hangs_left -= is_new and found.kind == "hang"
        if found.is_like(self._verdict):
            return "fails"
        return "passes" if speaks_against(found, self._verdict) else "says nothing"

    def _ask_of_trigger(self, case: WrittenCase) -> Answer:
        """A pool and another op may go wrong under one condition, each in a way of its own."""
        answer, recipes = self._ask(case), (case.recipe, self._roomy.recipe)
        for _ in range(_MORE_DATA * self._is_chancy(case)):
            if answer == "passes":
                case = case.dialect.case(case.recipe._replace(seed=case.recipe.seed // 2)) or case
                answer = self._ask(case)
        kinds = {own.op if own.is_pool else "conv" for own in recipes}
        if answer != "fails" or len(kinds) == 1 or not self.bug.causes:
            return answer
        is_other = self.bug.has_other_cause(
            self._trials.known[case.recipe].kind, self._causes(case)
        )
        return "passes" if is_other else "fails"

    def _fails(self, case: WrittenCase) -> bool:
        facts = facts_of(case)
        answer = self._ask(case) if self._is_open(facts) else "says nothing"
        if answer == "passes" and not self._is_chancy(case):
            self._evidence.near.append(facts)
        elif answer == "fails" and self._trials.known[case.recipe].kind == self._verdict.kind:
            self._evidence.failing.append(facts)
            return True
        return False
