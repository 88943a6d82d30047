"""Compiled launches, ready to be called on arrays."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import addressof, c_int64, c_void_p, sizeof
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from convir._memory import Array, aligned_empty
from convir.native.jit import Linker
from convir.native.stopping import handles_signals, run_stoppably
from convir.native.thread_pool import Frame, LaunchRecord, ThreadPool, shared_pool
from convir.shapes.arithmetic import round_up

_LEAST_SHARE_CYCLES = 8_000
"""A smaller share is done before another core has fetched its data."""

_LEAST_PIECE_CYCLES = 20_000
_MOST_PIECES = 8

_BYTE = np.dtype(np.uint8)

_PAGE = 4096
"""Threads' scratch lies a page apart, beyond the reach of each other's hardware prefetch."""

_DATA_OFFSET = object.__basicsize__
"""NumPy's ABI puts an array's address first after the object header. Asking for it through
`ctypes` takes longer than a small kernel's whole dispatch."""


class CompiledKernel(NamedTuple):
    address: int
    scratch_bytes: int
    linker: Linker
    """Keeps the code in memory."""


class Step(NamedTuple):
    """A launch, as plain numbers."""

    first_task: int
    tasks: int
    cycles: float
    arguments: Sequence[int]
    """The slots of its buffers, and then its parameters."""
    grain: int = 1
    """So many tasks share some work, which each piece of them would repeat."""


class Layout(NamedTuple):
    """A call's steps and memory. Each buffer has a slot, and those of the arguments come first."""

    steps: Sequence[Step]
    argument_count: int
    offsets: Sequence[int | None]
    """For each slot, where in the arena its tensor starts. That of a window may be outside."""
    arena_bytes: int
    is_brief: bool
    pauses: Sequence[int] = ()
    """The steps at which a longer call falls into brief parts, if it does."""


class _Call(NamedTuple):
    """The memory of one call at a time."""

    frame_address: int
    arrays: ctypes.Array[c_void_p]
    stop: c_int64
    owned: tuple[object, ...]


class NativeProgram:
    """A call fills the outputs from the inputs. Several threads may call it at once.

    The arrays must be C-contiguous NumPy arrays of the right size, aligned to their elements,
    and no output may overlap another array.
    """

    def __init__(
        self,
        layout: Layout,
        functions: Sequence[CompiledKernel],
        constants: Mapping[int, Array],
        threads: int,
    ) -> None:
        """Each step has its function. The constants are given by their slots."""
        self.layout, self.functions, self.constants = layout, functions, constants
        scratch = max((function.scratch_bytes for function in functions), default=0)
        self._scratch_bytes = round_up(scratch, _PAGE)

        self._launches = (LaunchRecord * len(functions))()
        self._launch_arguments: list[ctypes.Array[c_int64]] = []
        self._threads, self._brief = 1, layout.is_brief
        self.cycles = 0.0
        """An estimate of how long a call takes."""
        for at, (step, function) in enumerate(zip(layout.steps, functions)):
            first, tasks, cycles, numbers, grain = step
            self._launch_arguments.append(own := (c_int64 * len(numbers))(*numbers))
            shares = max(min(tasks, threads, int(cycles // _LEAST_SHARE_CYCLES)), 1)
            pieces = min(tasks // grain, int(cycles // _LEAST_PIECE_CYCLES)) // shares
            pieces = min(max(pieces, 1), _MOST_PIECES)
            self._launches[at] = LaunchRecord(
                function.address, tasks, shares, addressof(own), first, pieces
            )
            self._threads = max(self._threads, shares)
            self.cycles += cycles / shares
        self._idle = [self._new_call()]

    def __call__(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> None:
        workers = shared_pool()
        if workers.threads < self._threads:
            workers.grow(self._threads)
        try:
            call = self._idle.pop()
        except IndexError:
            call = self._new_call()
        call.arrays[:] = [*map(id, inputs), *map(id, outputs)]
        if self._brief:
            workers.run(call.frame_address, workers.address)
        elif self.layout.pauses:
            # Python handles signals in between. A thread would compete with the workers for a core.
            pauses = self.layout.pauses if handles_signals() else ()  # Each may wait for the GIL.
            for first, end in pairwise((0, *pauses, len(self._launches))):
                self._run_steps(workers, call, first, end - first)
        else:
            run_stoppably(partial(self._run, workers, call, (*inputs, *outputs)), call.stop)
            call.stop.value = 0
        self._idle.append(call)

    def _run(self, workers: ThreadPool, call: _Call, arrays: Sequence[Array]) -> None:
        """Its arguments keep the code and the memory alive, even if the caller has left."""
        workers.run(call.frame_address, workers.address)

    def _run_steps(self, workers: ThreadPool, call: _Call, first: int, count: int) -> None:
        frame = Frame.from_address(call.frame_address)
        frame.launches = addressof(self._launches) + first * sizeof(LaunchRecord)
        frame.launch_count = count
        workers.run(call.frame_address, workers.address)

    def _new_call(self) -> _Call:
        arena = aligned_empty((self.layout.arena_bytes,), _BYTE)
        scratch = aligned_empty((self._threads, self._scratch_bytes), _BYTE)
        arrays = (c_void_p * self.layout.argument_count)()
        addresses = (c_void_p * len(self.layout.offsets))()
        for slot, offset in enumerate(self.layout.offsets):
            if offset is not None:
                addresses[slot] = arena.ctypes.data + offset
        for slot, constant in self.constants.items():
            addresses[slot] = constant.ctypes.data
        stop = c_int64()
        frame = Frame(
            launches=addressof(self._launches),
            launch_count=len(self._launches),
            addresses=addressof(addresses),
            arrays=addressof(arrays),
            array_count=self.layout.argument_count,
            data_offset=_DATA_OFFSET,
            scratch=scratch.ctypes.data,
            scratch_size=self._scratch_bytes,
            threads=self._threads,
            stop=addressof(stop),
        )
        return _Call(addressof(frame), arrays, stop, (frame, addresses, arena, scratch))
