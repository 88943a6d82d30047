"""Each kernel's object: from the cache, by the kernel's plan, or compiled side by side."""

from __future__ import annotations

import gc
import os
import signal
import struct
import sys
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import xdsl
from xdsl.ir import Data, ParametrizedAttribute

from convir._code import installation, is_unedited
from convir._cpus import usable_cpus
from convir.dialect.elements import Element
from convir.native import cache
from convir.native.jit import Compiler
from convir.native.kernels.base import Kernel
from convir.native.llvm.translate import translate
from convir.native.planning.plan import Launch
from convir.native.thread_pool import pool_object

_KERNELS_FOR_A_PROCESS = 4
"""Fewer are done before a fork has paid for itself."""

_CYCLES_WORTH_OPTIMISING = 2e6
_GAIN_OF_VECTORS = 8

_SCRATCH = struct.Struct("<Q")


class Object(NamedTuple):
    content: bytes
    scratch_bytes: int


def little_used(launches: Iterable[Launch]) -> set[Kernel]:
    """Those that would gain less in one run of the launches than it takes to optimise them."""
    cycles = defaultdict[Kernel, float](float)
    for kernel in (launch.kernel for launch in launches):
        cycles[kernel] += kernel.cycles * (1 if kernel.VECTORISED else _GAIN_OF_VECTORS)
    return {kernel for kernel, total in cycles.items() if total < _CYCLES_WORTH_OPTIMISING}


def objects(
    kernels: Mapping[Kernel, bool], compiler: Compiler, hasty: Container[Kernel] = ()
) -> Generator[Object]:
    """In order. `kernels` says of each whether it must be stoppable."""
    writers = _writers()
    orders = [(kernel, stoppable, kernel in hasty) for kernel, stoppable in kernels.items()]
    jobs = [_Job(*each, compiler, compiler.key(writers, *_spelt(each))) for each in orders]
    found = [job.stored() for job in jobs]
    with _helped_with([job for job, known in zip(jobs, found) if known is None]):
        for job, known in zip(jobs, found):
            yield known or job.stored() or job.compiled()


@lru_cache
def _writers() -> str:
    """Equal kernels have the same text, as long as the code that writes it is the same.

    That code is loaded late. If it changed since the process began, its kernels are its own.
    """
    library = installation(xdsl.__file__) if is_unedited(xdsl.__file__) else os.urandom(16)
    return repr((sys.version, np.__version__, library))


def _spelt(value: object) -> Iterator[str]:
    """All that takes part in its equality, with the types, and with floats to the bit."""
    kind = type(value)
    if value is None or kind in (int, bool, str, bytes, range) or isinstance(value, Enum):
        yield repr(value)
    elif isinstance(value, float):
        yield f"float {struct.pack('d', value).hex()}"
    elif isinstance(value, Element):
        yield value.name
    else:
        yield f"{kind.__module__}.{kind.__qualname__}("
        for part in _parts(value):
            yield from _spelt(part)
        yield ")"


def _parts(value: Any) -> Sequence[Any]:
    given: Any = value
    if isinstance(value, tuple | list):
        return given
    if isinstance(value, Data):
        return [given.data]
    if isinstance(value, ParametrizedAttribute):
        return value.parameters
    if isinstance(value, frozenset):
        return sorted(given, key=repr)
    if is_dataclass(value):
        return [getattr(value, each.name) for each in fields(value) if each.compare]
    raise TypeError(f"a kernel's plan cannot hold a {type(given).__name__}")


class _Job(NamedTuple):
    kernel: Kernel
    stoppable: bool
    is_hasty: bool
    compiler: Compiler
    key: str

    def stored(self) -> Object | None:
        if (stored := cache.load(self.key)) is None:
            return None
        return Object(stored[_SCRATCH.size :], *_SCRATCH.unpack_from(stored))

    def compiled(self) -> Object:
        with _collector_paused():
            text, scratch = translate(self.kernel, self.compiler.cpu, stoppable=self.stoppable)
        # The optimiser chooses the order of a sum that is marked so, and with it the value.
        if self.is_hasty and " reassoc " not in text:
            content = self.compiler.hastily_compiled(text)
        else:
            content = self.compiler.compiled(text, optimise=not self.kernel.VECTORISED)
        cache.store(self.key, _SCRATCH.pack(scratch) + content)
        return Object(content, scratch)


@contextmanager
def _helped_with(jobs: Sequence[_Job]) -> Generator[None]:
    """Forks processes that fill the cache from the end of the list, while the caller works from
    its start. Nothing waits for them, so one that fails or hangs costs only its help.

    Threads would gain nothing: llvmlite holds a lock, and writing IR the GIL.
    """
    # A child could find another thread's lock taken, and macOS's libraries forbid a bare fork.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    count = min(usable_cpus(), len(jobs) // _KERNELS_FOR_A_PROCESS) - 1 if can_fork else 0
    helpers: list[int] = []
    try:
        with suppress(OSError, RuntimeError):  # No process to spare, or Python is exiting.
            for number in range(count):
                share = jobs[::-1][number::count]
                _fork(partial(_help, share, os.getpid(), is_first=number == 0), helpers)
        yield
    finally:
        for helper in helpers:
            with suppress(OSError):  # The host program may have reaped it.
                if os.waitpid(helper, os.WNOHANG)[0] == 0:
                    os.kill(helper, signal.SIGKILL)
                    os.waitpid(helper, 0)


def _fork(work: Callable[[], None], children: list[int]) -> None:
    """The child runs none of the host program's signal handlers, finalisers or exit handlers."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        # Python warns of native threads, such as our own workers. They hold no lock of LLVM's.
        with _collector_paused(), warnings.catch_warnings(action="ignore"):
            if (child := os.fork()) == 0:
                try:
                    gc.freeze()
                    gc.enable()
                    work()
                finally:
                    os._exit(0)
            children.append(child)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _help(jobs: Sequence[_Job], parent: int, *, is_first: bool) -> None:
    if is_first:
        pool_object()  # The caller needs it next.
    for job in jobs:
        if os.getppid() != parent:
            return
        # In a cache that cannot be written, the work reaches nobody.
        if job.stored() is None and job.compiled() != job.stored():
            return


@contextmanager
def _collector_paused() -> Generator[None]:
    """Lets a kernel's IR die young. Grown old, it sets off full collections, and in a process
    that holds PyTorch one of those takes as long as compiling the layer. The switch is the whole
    process's, so it is left alone where another thread could notice."""
    pauses = gc.isenabled() and threading.active_count() == 1
    if pauses:
        gc.disable()
    try:
        yield
    finally:
        if pauses:
            gc.enable()
