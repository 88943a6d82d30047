"""Arrays for the engines, and the refusal of a run whose buffers would not fit."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from ctypes import addressof, c_char
from math import prod
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convir._errors import UnsupportedError

Array: TypeAlias = NDArray[Any]

BFLOAT16 = "bfloat16"

_CACHE_LINE = 64
_GROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def dtype_named(name: str) -> np.dtype[Any]:
    if name == BFLOAT16:
        from ml_dtypes import bfloat16

        return np.dtype(bfloat16)
    return np.dtype(name)


def aligned_empty(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """Starts at a cache line, where vector loads and stores are fastest."""
    storage = np.empty(prod(shape) * dtype.itemsize + _CACHE_LINE, np.uint8)
    address = addressof(c_char.from_buffer(storage.data))  # `storage.ctypes` takes thrice as long.
    return np.ndarray(shape, dtype, storage, -address % _CACHE_LINE)


def require_bytes(count: int, what: str) -> None:
    limit = memory_limit()
    if count > limit:
        raise UnsupportedError(
            f"{what} would not fit in memory: they need {_amount(count)}, "
            f"and the limit here is {_amount(limit)}"
        )


def memory_limit() -> int:
    return min(_limits())


def _limits() -> Iterator[int]:
    yield sys.maxsize
    if sys.platform == "win32":
        return
    import resource

    with suppress(ValueError, OSError):
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        if (soft := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            yield soft
    for path in _GROUP_LIMITS:
        with suppress(ValueError, OSError):
            yield int(Path(path).read_text())


def _amount(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count < 10**18 else "over a billion GB"
