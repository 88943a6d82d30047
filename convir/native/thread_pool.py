"""The process's worker threads, which all kernels share so that they do not compete for cores.

Workers are plain system threads with no Python state: they never take the GIL, and nothing waits
for them at exit. They are started and put to sleep through CPython's portable C functions.
"""

from __future__ import annotations

import ctypes
import os
import threading
from ctypes import c_int, c_int64, c_size_t, c_ulong, c_void_p
from functools import cache
from typing import Any

from convir._cpus import usable_cpus
from convir.native.jit import COMPILING, Compiler, Linker
from convir.native.target import host_cpu
from convir.native.thread_pool_source import pool_source
from convir.shapes.arithmetic import round_up


class LaunchRecord(ctypes.Structure):
    _fields_ = (
        ("function", c_void_p),
        ("tasks", c_int64),
        ("most_shares", c_int64),
        ("arguments", c_void_p),
        ("first_task", c_int64),
        ("pieces", c_int64),
    )


class Frame(ctypes.Structure):
    """One call. The first addresses are taken from `arrays`, which points to NumPy objects."""

    _fields_ = (
        ("launches", c_void_p),
        ("launch_count", c_int64),
        ("addresses", c_void_p),
        ("arrays", c_void_p),
        ("array_count", c_int64),
        ("data_offset", c_int64),
        ("scratch", c_void_p),
        ("scratch_size", c_int64),
        ("threads", c_int64),
        ("stop", c_void_p),
    )


class _Lock(ctypes.Structure):
    _fields_ = (("acquire", c_void_p), ("release", c_void_p), ("handle", c_void_p))


class _Worker(ctypes.Structure):
    _fields_ = (
        ("state", c_int64),
        ("job", c_int64 * 4),
        ("own_lock", _Lock),
        ("callers_lock", _Lock),
        ("claims", c_int64),
        ("padding_to_two_cache_lines", c_int64 * 4),
    )


class _Header(ctypes.Structure):
    _fields_ = (("in_use", c_int64), ("started", c_int64), ("workers", c_void_p))


class ThreadPool:
    """Its code and memory are never freed, since a worker may be spinning while Python exits."""

    def __init__(self) -> None:
        run, self._work = _entry_points()
        self.run = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(run)
        """Takes the addresses of a `Frame` and of this pool, and releases the GIL."""
        self._capacity = max(os.cpu_count() or 1, usable_cpus())
        size = ctypes.sizeof(_Worker)
        memory = _c_function("PyMem_RawCalloc", c_void_p, c_size_t, c_size_t)
        self.address: int = round_up(memory(self._capacity + 2, size), size)
        self._header = _Header.from_address(self.address)
        self._header.workers = self.address + size
        self._growing = threading.Lock()
        self.threads = 1
        """The most that were asked for."""

    def grow(self, threads: int) -> None:
        """If the system refuses a thread, the pool works with those it has."""
        start = _c_function("PyThread_start_new_thread", c_ulong, c_void_p, c_void_p)
        failed = c_ulong(-1).value
        with self._growing:
            for number in range(self._header.started + 1, min(threads, self._capacity)):
                address = self._header.workers + number * ctypes.sizeof(_Worker)
                worker = _Worker.from_address(address)
                worker.own_lock, worker.callers_lock = _held_lock(), _held_lock()
                # First, so that Ctrl-C cannot get it started twice. Its offers are taken back.
                self._header.started = number
                if start(self._work, address) == failed:
                    self._header.started = number - 1
                    break
            self.threads = max(self.threads, threads)


@cache
def shared_pool() -> ThreadPool:
    return ThreadPool()


if hasattr(os, "register_at_fork"):
    # A child has none of its parent's threads.
    os.register_at_fork(after_in_child=shared_pool.cache_clear)


def pool_object() -> bytes:
    return Compiler(cpu := host_cpu()).object(pool_source(cpu), optimise=False)


@cache
def _entry_points() -> list[int]:
    with COMPILING:
        linker = Linker()
        addresses = linker.link(pool_object(), "run", "work")
        linker.keep_forever()
    return addresses


def _held_lock() -> _Lock:
    handle = _c_function("PyThread_allocate_lock", c_void_p)()
    acquire = _c_function("PyThread_acquire_lock", c_int, c_void_p, c_int)
    release = _c_function("PyThread_release_lock", None, c_void_p)
    acquire(handle, 1)
    return _Lock(ctypes.cast(acquire, c_void_p), ctypes.cast(release, c_void_p), handle)


def _c_function(name: str, result: Any, *parameters: Any) -> Any:
    """A prototype of our own leaves the one that other libraries share as it is."""
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))
