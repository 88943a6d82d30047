"""Numbers as an array of another type, rounded once."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from convir._memory import BFLOAT16, Array


def as_dtype(values: Any, dtype: DTypeLike) -> Array:
    """As `np.asarray`. Before 0.7, ml_dtypes reaches bf16 by way of f32, and so rounds twice."""
    if np.dtype(dtype).type.__name__ != BFLOAT16:  # `name` takes microseconds.
        return np.asarray(values, dtype)
    array = np.asarray(values)
    if array.itemsize <= 2 or array.dtype == np.float32:
        return np.asarray(array, dtype)
    # Cut off, with the last bit set if that lost anything, a value never becomes a tie.
    wide = array.ravel().astype(np.float64)
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        narrow = wide.astype(np.float32)
        bits = (narrow.view(np.uint32) - (np.abs(narrow) > np.abs(wide))) | (narrow != wide)
    return bits.view(np.float32).astype(dtype).reshape(array.shape)
