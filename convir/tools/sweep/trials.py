"""Puts cases to the compiler, side by side, and each only once."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from convir.frontends.common.writing.recipe import Recipe
from convir.tools.sweep.compilers import Command, Compiler, Job, Reply
from convir.tools.sweep.plans.dialect import WrittenCase
from convir.tools.sweep.verdicts import Judge, Verdict

# After so many hangs, a run gets only some times as long as the slowest answer took.
_FULL_HANGS, _SLOWDOWN, _LEAST_PATIENCE = 1, 5, 1.0
_ANSWERS_TO_TIME = 3


class Trials:
    def __init__(self, compiler: Compiler, judge: Judge, jobs: int, timeout: float) -> None:
        self.compiler, self.judge = compiler, judge
        self._jobs, self._timeout = jobs, timeout
        self.known: dict[Recipe, Verdict] = {}
        self.runs = self.hangs = 0
        self._slowest = 0.0
        self._waiting: deque[tuple[WrittenCase, Future[tuple[Reply, float]] | None]] = deque()
        self._hurried: set[Recipe] = set()
        """Those that hung within less than the whole time."""

    def each(self, cases: Iterable[WrittenCase]) -> Generator[Verdict]:
        """In order. Only the waiting is done on other threads. Closing it ends every command."""
        stop = Event()
        waiting = self._waiting
        waiting.clear()

        def finished() -> Verdict:
            case, future = waiting.popleft()
            return self._noted(case, *future.result()) if future else self.verdict(case)

        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                for case in cases:
                    if case.recipe in self.known or not isinstance(self.compiler, Command):
                        waiting.append((case, None))
                    else:
                        job = self.compiler.job(case)
                        waiting.append((case, pool.submit(self._timed, job, stop)))
                    # A queue keeps the others at work while the first is slow.
                    while waiting and (
                        len(waiting) > 8 * self._jobs or not waiting[0][1] or waiting[0][1].done()
                    ):
                        yield finished()
                while waiting:
                    yield finished()
            finally:
                stop.set()
                pool.shutdown(cancel_futures=True)

    def overtaken(self) -> Iterator[Verdict]:
        """After an interruption of `each`, those that had ended behind a slower one."""
        for case, future in self._waiting:
            if future and future.done() and not (future.cancelled() or future.exception()):
                reply, patience = future.result()
                if reply.ending != "hang":
                    yield self._noted(case, reply, patience)

    def verdict(self, case: WrittenCase) -> Verdict:
        if case.recipe not in self.known:
            return self._noted(case, *self._timed(self.compiler.job(case), Event()))
        return self.known[case.recipe]

    def repeats(self, verdict: Verdict) -> bool:
        again = self._again(verdict.case)
        self.known[verdict.case.recipe] = verdict
        return again.kind == verdict.kind

    def settled(self, verdict: Verdict) -> Verdict:
        """A hang that had too little time is tried again."""
        return self._again(verdict.case) if verdict.case.recipe in self._hurried else verdict

    def _again(self, case: WrittenCase) -> Verdict:
        return self._noted(case, self.compiler.job(case)(self._timeout, Event()), self._timeout)

    def _timed(self, job: Job, stop: Event) -> tuple[Reply, float]:
        patience = self._timeout
        if self.hangs >= _FULL_HANGS and self.runs - self.hangs >= _ANSWERS_TO_TIME:
            patience = min(patience, max(_SLOWDOWN * self._slowest, _LEAST_PATIENCE))
        return job(patience, stop), patience

    def _noted(self, case: WrittenCase, reply: Reply, patience: float) -> Verdict:
        self.runs += 1
        self._hurried.discard(case.recipe)
        if reply.ending != "hang":
            self._slowest = max(self._slowest, reply.seconds)
        else:
            self.hangs += 1
            self._hurried |= {case.recipe} if patience < self._timeout else set()
        verdict = self.judge.verdict(case, reply)
        # A copy holds no program and no arrays, until they are asked for.
        verdict = self.known[case.recipe] = verdict._replace(case=case.copy())
        return verdict
