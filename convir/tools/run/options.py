"""How a program is compiled and run."""

from __future__ import annotations

import os
from collections.abc import Callable
from operator import index
from typing import Any, Literal, NamedTuple, TypeAlias

from convir._errors import UnsupportedError

Engine: TypeAlias = Literal["native", "interpreter"]


class Options(NamedTuple):
    engine: Engine = "native"
    threads: int = 1
    winograd: bool = False
    progress: Callable[[int, int], None] | None = None
    """Told how many kernels are compiled, and how many there are."""
    target: str | None = None
    announce: bool = True
    """A long run is logged before it starts, and so reaches stderr. Otherwise it gets a note."""
    planned: Callable[[Any], None] | None = None
    """Shown the native engine's plan."""
    once: bool = False
    """It is run once or a few times, so the time to compile it counts. The values are the same."""


def thread_count(threads: int | None) -> int:
    if threads is None:
        return os.cpu_count() or 1  # The engine keeps to those that it may use.
    if not hasattr(threads, "__index__") or threads < 1:
        raise UnsupportedError(f"the number of threads must be at least 1, not {threads!r}")
    return index(threads)
