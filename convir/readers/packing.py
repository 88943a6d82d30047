"""Integers of less than a byte, as model files pack them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def unpacked(packed: NDArray[Any], bits: int, is_signed: bool) -> NDArray[Any]:
    """A byte for each. The first has the lowest bits."""
    # Each goes to the top of a byte, where the sign is.
    raised = packed[:, None] << np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    return (raised.view(np.int8 if is_signed else np.uint8) >> 8 - bits).ravel()
