"""The ops that pick values by indices, as a `gather` from the flattened data."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import I64
from convir.frontends.common.node import known
from convir.frontends.common.values.activations import plus, times
from convir.frontends.common.values.tensors import reshaped, truncated
from convir.readers.live.attributes import shape_of


def picked(data: SSAValue, indices: Mapping[int, SSAValue], rank: int) -> SSAValue:
    """Indexes the first `rank` axes, and keeps the others. The indices broadcast with each other.

    An axis without indices follows the same axis of theirs. As in `gather`, a negative index
    counts from the end, and one out of range is clamped.
    """
    shape = known(shape_of(data))
    outer = np.broadcast_shapes(*(known(shape_of(own)) for own in indices.values()))
    places = build.constant(np.zeros((1,) * len(outer), np.int64))
    for axis, size in enumerate(shape[:rank]):
        if axis in indices:
            own = truncated(indices[axis], I64)
            own = build.select(build.compare("lt", own, build.scalar(0, own)), plus(own, size), own)
            own = build.clamp(own, 0, max(size - 1, 0))
        elif outer[axis] <= size:
            own = build.constant(np.indices(outer, np.int64, sparse=True)[axis])
        else:
            raise UnsupportedError(f"its indices are longer than its data on axis {axis}")
        places = build.add(places, times(own, prod(shape[axis + 1 : rank])))
    return build.gather(reshaped(data, (prod(shape[:rank]), *shape[rank:])), places, 0).result
