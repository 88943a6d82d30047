"""Ctrl-C during a call. Python handles signals on its main thread, and not while that is in
native code. So a call with a long kernel runs on another thread, and that kernel watches a flag."""

from __future__ import annotations

import threading
from collections.abc import Callable
from ctypes import c_int64

_WAIT_SECONDS = 0.1
"""A signal does not end a wait on Windows, nor if another thread receives it."""


def handles_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


def run_stoppably(run: Callable[[], None], stop: c_int64) -> None:
    """If a signal's handler raises, sets `stop` and waits until nothing is written any more.

    `run` must own all the memory that it uses, since a second signal ends that wait too.
    """
    if not handles_signals():
        return run()
    done = threading.Event()

    def run_and_tell() -> None:
        try:
            run()
        finally:
            done.set()

    thread = threading.Thread(target=run_and_tell, name="convir")
    try:
        try:
            thread.start()
        except RuntimeError:  # The system has no thread to spare, or Python is exiting.
            return run()
        while not done.wait(_WAIT_SECONDS):
            pass
    finally:
        stop.value = 1
        if thread.is_alive():
            thread.join()
