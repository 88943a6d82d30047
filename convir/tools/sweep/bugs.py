"""A bug, and when two that were found apart are one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from convir.shapes.causes.search import search
from convir.shapes.causes.variant import Variant
from convir.shapes.findings import Cause
from convir.tools.sweep.conditions import Condition, Facts, Trigger, conditions_of
from convir.tools.sweep.verdicts import Verdict

UNSEARCHED, UNCLEAR, UNSTEADY = "not searched", "in some cases only", "not every time"

_MOST_DOUBTS = 5
# A dearer condition, such as one exact width, more likely stands for one that cannot be said.
_FAR_FETCHED = 3.7
# A trigger is widened only if so many of the cases that it then covers have failed.
_LEAST_PRECISION = 0.6
# It fits where nothing better does, and so tells no bug from another.
_VAGUE_CAUSE = "window-taps"


@dataclass(eq=False)
class Bug:
    """Or something that the compiler refuses."""

    example: Verdict
    trigger: Trigger
    causes: tuple[Cause, ...] = ()
    failing: list[Facts] = field(default_factory=list[Facts])
    """The cases that showed it in the search."""
    cases: list[Verdict] = field(default_factory=list[Verdict])
    """Those of the sweep that count for it."""
    guises: list[Verdict] = field(default_factory=list[Verdict])
    """Other ways in which it shows, such as another message."""
    doubts: int = 0
    """How many searches have ended in it, for lack of a trigger."""

    @property
    def is_clear(self) -> bool:
        return not self.trigger.remark

    def explains(self, verdict: Verdict, facts: Facts) -> bool:
        is_settled = self.is_clear or self.doubts >= _MOST_DOUBTS
        alike = (own.is_like(verdict) for own in (self.example, *self.guises))
        return is_settled and self.trigger.covers(facts) and any(alike)

    def has_other_cause(self, kind: str, causes: Sequence[Cause]) -> bool:
        """Whether its wrong values and others are each explained, and by no common mistake."""
        ids = [_cause_ids(self.causes), _cause_ids(causes)]
        return self.example.kind == kind == "wrong-values" and all(ids) and not ids[0] & ids[1]

    def absorbs(self, new: Bug, failed: Sequence[Facts], passed: Sequence[Facts]) -> bool:
        """Takes in the new bug if it is the same. `failed` and `passed` are the sweep's cases."""
        is_same_kind = self.example.kind == new.example.kind
        if is_same_kind and str(self.trigger) == str(new.trigger):
            self.guises.append(new.example)
            return True
        if not self.example.is_like(new.example):
            return False
        if self.has_other_cause(new.example.kind, new.causes):
            return False
        if _is_doubtful(self) and _is_doubtful(new):
            self.blur(new.failing)
            return True
        trigger = _widened(self, new, passed) if self.is_clear else None
        if trigger is None:
            return False
        hits, misses = (sum(map(trigger.covers, cases)) for cases in (failed, passed))
        # Passes that the two cover already do not speak against their union.
        covered = sum(self.trigger.covers(own) or new.trigger.covers(own) for own in passed)
        if misses > covered and hits < _LEAST_PRECISION * (hits + misses):
            return False
        self.trigger = _with_alternatives(trigger, self, new)
        self.failing = self.failing + new.failing
        return True

    def blur(self, failing: Sequence[Facts]) -> None:
        """Keeps of its trigger what little these cases have in common with it."""
        self.failing = [*self.failing, *failing]
        shared = conditions_of(self.failing)
        self.trigger = Trigger(tuple(own for own in _telling(self) if own in shared), UNCLEAR)
        self.doubts += 1


def causes_of_shapes(checked: Sequence[Cause], verdicts: Sequence[Verdict]) -> tuple[Cause, ...]:
    """Many mistakes give one wrong size, so a cause must fit most cases, and no other more.

    `checked` are those that the check of the smallest case's result gave.
    """
    if checked:
        ids = Counter(id_ for own in verdicts for id_ in _cause_ids(own.causes))
        return tuple(own for own in checked if ids[own.id] == max(ids.values(), default=0))
    votes = Counter(
        _worded(variant)
        for own in verdicts
        if own.actual is not None
        for variant in search(own.case.conv._replace(result=own.actual.shape))
    )
    most = max(votes.values(), default=0)
    return tuple(own for own in votes if votes[own] == most > len(verdicts) / 2)


def _worded(variant: Variant) -> Cause:
    story = re.sub(r"\{(\w+)\}", r"the \1", variant.story.replace("{mode}", "the padding mode"))
    lead = "" if variant.is_sentence else "that shape follows if "
    return Cause(variant.id, lead + story.replace("_", " "))


def _cause_ids(causes: Sequence[Cause]) -> set[str]:
    return {own.id for own in causes} - {_VAGUE_CAUSE}


def _marks(bug: Bug) -> set[str]:
    """Its causes, or for lack of any the rule that its result breaks."""
    return _cause_ids(bug.causes) or set(filter(None, [bug.example.code]))


def _telling(bug: Bug) -> list[Condition]:
    return [own for own in bug.trigger.conditions if not own.is_incidental]


def _is_doubtful(bug: Bug) -> bool:
    return bool(bug.doubts) or any(own.cost >= _FAR_FETCHED for own in bug.trigger.conditions)


def _widened(old: Bug, new: Bug, passed: Sequence[Facts]) -> Trigger | None:
    """One trigger for both: if one holds for the other's cases but for what is incidental, if they
    name the same quantities and disagree on one, or if they have one cause and each loses one."""
    shared = conditions_of([*old.failing, *new.failing])
    for bug in (old, new):
        if _telling(bug) and all(own in shared for own in _telling(bug)):
            return Trigger(tuple(own for own in bug.trigger.conditions if own in shared))
    names, others = ({own.quantity for own in _telling(bug)} for bug in (old, new))
    disputed = {own.quantity for own in {*_telling(old)} ^ {*_telling(new)}}
    is_close = names == others and len(disputed) == 1
    if _marks(old) & _marks(new):
        lost = ([own for own in _telling(bug) if own not in shared] for bug in (old, new))
        is_close |= max(map(len, lost)) == 1 and max(len(names), len(others)) > 1
    if not is_close or old.example.kind != new.example.kind:
        return None
    kept = [own for own in old.trigger.conditions if own in shared]
    for name in sorted((names & others) - {own.quantity for own in kept}):
        options = [own for own in shared if own.quantity == name]
        kept += sorted(options, key=lambda own: (sum(map(own.holds, passed)), own.cost))[:1]
    return Trigger(tuple(kept))


def _with_alternatives(common: Trigger, *bugs: Bug) -> Trigger:
    """What each needs beyond their common trigger, which alone would claim too much."""
    named = {own.quantity for own in common.conditions}
    ways = dict.fromkeys(
        Trigger(tuple(c for c in way.conditions if not (c.is_incidental or c.quantity in named)))
        for bug in bugs
        for way in bug.trigger.ways
    )
    failing = [facts for bug in bugs for facts in bug.failing]
    for way in reversed([*ways]):
        others = [own for own in ways if own != way]
        if all(any(own.covers(facts) for own in others) for facts in failing):
            del ways[way]
    return common._replace(either=tuple(ways) if len(ways) > 1 else ())
