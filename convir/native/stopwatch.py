"""Times a program's launches in order, so that each finds the caches as a call leaves them."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import sizeof
from math import inf
from time import perf_counter
from typing import Any

from convir._memory import Array
from convir.native.program import NativeProgram
from convir.native.thread_pool import Frame, LaunchRecord, ThreadPool

_LEAST_ROUNDS, _MOST_ROUNDS = 2, 200
_SECONDS = 1.0


class Stopwatch(NativeProgram):
    """A call runs the program many times, and keeps the least seconds."""

    def __init__(self, program: NativeProgram, threads: int) -> None:
        layout = program.layout._replace(is_brief=False)  # So that Ctrl-C ends the rounds.
        super().__init__(layout, program.functions, program.constants, threads)
        self.steps = [inf] * len(layout.steps)
        self.whole = inf
        self.rounds = 0

    def _run(self, workers: ThreadPool, call: Any, arrays: Sequence[Array]) -> None:
        frame = Frame.from_address(call.frame_address)
        launches, count = frame.launches, frame.launch_count

        def seconds(first: int, count: int) -> float:
            frame.launches, frame.launch_count = launches + first * sizeof(LaunchRecord), count
            start = perf_counter()
            workers.run(call.frame_address, workers.address)
            return perf_counter() - start

        overhead = min(seconds(0, 0) for _ in range(100))
        end = perf_counter() + _SECONDS
        while self.rounds < (_MOST_ROUNDS if perf_counter() < end else _LEAST_ROUNDS):
            if call.stop.value:
                break
            self.whole = min(self.whole, seconds(0, count))
            self.steps = [min(least, seconds(at, 1)) for at, least in enumerate(self.steps)]
            self.rounds += 1
        frame.launches, frame.launch_count = launches, count
        self.whole, *self.steps = (max(own - overhead, 1e-9) for own in (self.whole, *self.steps))
