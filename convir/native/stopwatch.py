"""Times a program's launches in order, so that each finds the caches as a call leaves them."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from time import perf_counter
from typing import Any

from convir._memory import Array
from convir.native.program import NativeProgram
from convir.native.thread_pool import ThreadPool

_LEAST_ROUNDS, _MOST_ROUNDS = 2, 200
_SECONDS = 1.0


class Stopwatch(NativeProgram):
    """A call runs the program many times, and keeps the least seconds."""

    def __init__(self, program: NativeProgram, threads: int) -> None:
        layout = program.layout._replace(is_brief=False, pauses=())  # So that Ctrl-C ends it.
        super().__init__(layout, program.functions, program.constants, threads)
        self.steps = [inf] * len(layout.steps)
        self.whole = inf
        self.rounds = 0

    def _run(self, workers: ThreadPool, call: Any, arrays: Sequence[Array]) -> None:
        count = len(self.steps)

        def seconds(first: int, count: int) -> float:
            start = perf_counter()
            self._run_steps(workers, call, first, count)
            return perf_counter() - start

        overhead, end = inf, perf_counter() + _SECONDS
        while self.rounds < (_MOST_ROUNDS if perf_counter() < end else _LEAST_ROUNDS):
            if call.stop.value:
                break
            # In every round, since that of one busy moment would exceed a short kernel's time.
            overhead = min(overhead, *(seconds(0, 0) for _ in range(10)))
            self.whole = min(self.whole, seconds(0, count))
            self.steps = [min(least, seconds(at, 1)) for at, least in enumerate(self.steps)]
            self.rounds += 1
        self.whole, *self.steps = (max(own - overhead, 1e-9) for own in (self.whole, *self.steps))
