"""Sparse constants: a tree with a level for each axis, and then for each axis of a block."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Level(NamedTuple):
    axis: int
    size: int
    """Of a dense level."""
    segments: Sequence[int] = ()
    """Of a compressed one: where the `indices` of each node above it start."""
    indices: Sequence[int] = ()


def densified(values: NDArray[Any], shape: Sequence[int], levels: Sequence[Level]) -> NDArray[Any]:
    """Raises ValueError or IndexError if the levels do not fit the shape or the values."""
    places = np.zeros((len(shape), 1), np.int64)
    for axis, size, segments, indices in levels:
        nodes = places.shape[1]
        counts = np.diff(segments) if segments else np.full(nodes, size)
        if len(counts) != nodes or counts.sum() > prod(shape):
            raise ValueError("a level does not fit the one above it")
        places = places.repeat(counts, axis=1)
        own = np.array(indices, np.int64) if segments else np.tile(np.arange(size), nodes)
        places[axis] = places[axis] * size + own
    dense = np.zeros(prod(shape), values.dtype)
    dense[np.ravel_multi_index(tuple(places), tuple(shape))] = values[: places.shape[1]]
    return dense
