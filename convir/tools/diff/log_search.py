"""Finds the first stage of a log that differs from an earlier one, in few runs.

It runs the last stage, and then halves the stretch in which the change must lie. The runs that are
left of a dozen go to the longest stretches before that, where a later pass may have undone a fault.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import Literal, NamedTuple, Protocol

from convir.frontends.registry import find_row
from convir.tools.diff.log_stages import Stage

_RUNS = 12
_MOST_BASELINES = 6


class Refusal(NamedTuple):
    """Why a stage cannot be run."""

    reason: str
    op: str | None = None
    """One that convir never runs."""
    is_fault: bool = False
    """The program has a shape error."""


class Outcome(NamedTuple):
    kind: Literal["same", "differs", "unjudged", "refused"]
    reason: str = ""
    is_doubt: bool = False
    """Both ran, and their values may differ."""


class Runner(Protocol):
    def refusal(self, stage: Stage) -> Refusal | None:
        """Without running it."""
        ...

    def outcome(self, baseline: Stage, stage: Stage) -> Outcome: ...


_SAME = Outcome("same")


class Search:
    """Stages are known by their indices."""

    def __init__(self, stages: Sequence[Stage], runner: Runner, runs_all: bool) -> None:
        self.stages, self._runner = stages, runner
        self._budget = inf if runs_all else _RUNS
        self.baselines: list[int] = []
        """There are several if the later stages cannot be compared with the first."""
        self.outcomes: dict[int, Outcome] = {}
        """Of the stages that have been run, each against the baseline before it."""
        self.breaks: dict[int, Outcome] = {}
        """Why a stage cannot be compared with those before it."""
        self.runs = 0
        self.bad: int | None = None
        self._known: dict[tuple[object, object], Outcome] = {}
        self._refusals: dict[object, Refusal | None] = {}
        self._lacking: dict[str, Refusal] = {}
        self._alike: dict[frozenset[str], Refusal] = {}
        self._running: set[frozenset[str]] = set()
        self._running_ops: set[str] = set()

    def run(self) -> None:
        baseline = self._first_that_runs()
        while baseline is not None and len(self.baselines) < _MOST_BASELINES:
            self.baselines.append(baseline)
            self.outcomes = {at: own for at, own in self.outcomes.items() if at < baseline}
            key = self.stages[baseline].key
            self.outcomes[baseline] = self._known[key, key] = _SAME
            self.runs += 1
            while (at := self._next()) is not None:
                self._probe(at)
            if (baseline := self._end()) is not None and self._is(baseline, "differs"):
                self.bad, baseline = baseline, None
            elif baseline is not None:
                self.breaks[baseline] = self.outcomes[baseline]
        for at in range(len(self.stages)):
            if self._has_strange_op(at) and not self.refusal(at):
                self._try(at)

    def refusal(self, at: int) -> Refusal | None:
        """As far as it is known, or follows from the ops of a stage that was refused."""
        stage = self.stages[at]
        if stage.flaw or stage.key in self._refusals:
            return Refusal(stage.flaw) if stage.flaw else self._refusals[stage.key]
        for name, refusal in self._lacking.items():
            if name in stage.op_names and name not in self._running_ops:
                return refusal
        return None if stage.op_names in self._running else self._alike.get(stage.op_names)

    def obstacle(self, at: int) -> str | None:
        """Why the stage could not be run, or not be judged."""
        refusal, outcome = self.refusal(at), self.outcomes.get(at, _SAME)
        return refusal.reason if refusal else outcome.reason or None

    def last_same(self, before: int) -> int:
        return max(at for at in self.outcomes if at < before and self._is(at, "same"))

    def _first_that_runs(self) -> int | None:
        """A presumed refusal may be wrong, so the stages just before it are really tried."""
        everyone = range(len(self.stages))
        first = next((at for at in everyone if not (self.refusal(at) or self._try(at))), None)
        first = len(self.stages) if first is None else first
        while first and not self._try(first - 1):
            first -= 1
        return first if first < len(self.stages) else None

    def _end(self) -> int | None:
        """The first stage that differs, or after which nothing can be judged."""
        judged = (at for at in self.outcomes if self._is(at, "same") or self._is(at, "differs"))
        last = max(judged)
        return min(
            (
                at
                for at in self.outcomes
                if self._is(at, "differs") or (at > last and self._is(at, "unjudged"))
            ),
            default=None,
        )

    def _next(self) -> int | None:
        end = self._end()
        limit = len(self.stages) if end is None else end
        start = self.last_same(limit)
        if untried := list(self._untried(start, limit)):
            return untried[-1 if end is None else len(untried) // 2]
        for edge in (start + 1, limit - 1):
            if start < edge < limit and edge not in self.outcomes:
                return edge
        if self.runs >= self._budget:
            return None
        agreeing = (at for at in self.outcomes if self.baselines[-1] <= at <= start)
        stretches = (list(self._untried(*ends)) for ends in pairwise(sorted(agreeing)))
        longest = max(stretches, key=len, default=None)
        return longest[len(longest) // 2] if longest else None

    def _untried(self, after: int, before: int) -> Iterator[int]:
        return (
            at for at in range(after + 1, before) if not (at in self.outcomes or self.refusal(at))
        )

    def _probe(self, at: int) -> None:
        baseline, stage = self.stages[self.baselines[-1]], self.stages[at]
        if refusal := self._try(at):
            self.outcomes[at] = Outcome("differs" if refusal.is_fault else "refused")
            return
        if (pair := (baseline.key, stage.key)) not in self._known:
            self.runs += 1
            self._known[pair] = self._runner.outcome(baseline, stage)
        outcome = self._known[pair]
        if outcome.kind == "refused":
            self._refusals[stage.key] = Refusal(outcome.reason)
        self.outcomes |= {
            twin: outcome
            for twin in range(self.baselines[-1], len(self.stages))
            if self.stages[twin].key == stage.key
        }

    def _try(self, at: int) -> Refusal | None:
        stage = self.stages[at]
        if not (stage.flaw or stage.key in self._refusals):
            refusal = self._refusals[stage.key] = self._runner.refusal(stage)
            if refusal is None:
                self._running.add(stage.op_names)
                self._running_ops |= stage.op_names
            elif refusal.op:
                self._lacking.setdefault(refusal.op, refusal)
            elif not refusal.is_fault:
                self._alike[stage.op_names] = refusal
        return self.refusal(at)

    def _has_strange_op(self, at: int) -> bool:
        """So that the dumps which cannot run are known, also where the search did not need them."""
        rows = map(find_row, self.stages[at].op_names - self._running_ops)
        return any(row is None or not row.runs for row in rows)

    def _is(self, at: int, kind: str) -> bool:
        return self.outcomes[at].kind == kind
