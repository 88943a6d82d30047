"""Runs a command so that nothing of it outlasts the call, however it ends."""

from __future__ import annotations

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Event
from typing import NamedTuple

from convir._errors import ConvirError

MOST_STDOUT = 64 << 20
_STDERR_ENDS = 32 << 10
_CHUNK = 1 << 16
_POLL = 0.05


class Ended(NamedTuple):
    status: int | None
    """Negative for a signal, and None if it had to be stopped."""
    stdout: bytes
    """At least `MOST_STDOUT` bytes mean that more may be lost."""
    stderr: bytes
    """Of a long one, both ends."""


def run_process(words: Sequence[str], timeout: float, stop: Event) -> Ended:
    """Raises ConvirError if the command cannot be started."""
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ConvirError(f"cannot start {words[0]!r}: {reason}") from None
    stdout, stderr = bytearray(), bytearray()
    deadline = time.monotonic() + timeout

    def read(patience: float) -> bool:
        ready = selector.select(patience)
        for key, _ in ready:
            if not (chunk := os.read(key.fd, _CHUNK)):
                selector.unregister(key.fileobj)
            elif len(key.data) < MOST_STDOUT:
                key.data.extend(chunk)
        if len(stderr) > 2 * _STDERR_ENDS:
            stderr[_STDERR_ENDS : len(stderr) - _STDERR_ENDS] = b"\n[...]\n"
        return bool(ready)

    with process, selectors.DefaultSelector() as selector:
        assert process.stdout and process.stderr
        try:
            selector.register(process.stdout, selectors.EVENT_READ, stdout)
            selector.register(process.stderr, selectors.EVENT_READ, stderr)
            # A child may hold the pipes open, so their end is not waited for.
            while process.poll() is None and time.monotonic() < deadline and not stop.is_set():
                if selector.get_map():
                    read(_POLL)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL)
            status = process.poll()
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        for _ in range(32):  # More than a pipe holds.
            if not read(0):
                break
    return Ended(status, bytes(stdout), bytes(stderr))
