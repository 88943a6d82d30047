"""The arena in which a call's buffers take turns."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from convir.native.kernels.views import CONTIGUOUS
from convir.native.planning.plan import Buffer, Launch
from convir.native.target import CACHE_LINE
from convir.shapes.arithmetic import round_up


def lay_out(
    launches: Sequence[Launch], placed: Collection[Buffer]
) -> tuple[dict[Buffer, int], int]:
    """An offset for each buffer that is not `placed` elsewhere, and the arena's size.

    Each takes the lowest gap that is free while it lives, so memory is reused while still cached.
    For the same reason a result takes the place of a residual that is no longer needed.
    """
    last_use = {buffer: at for at, launch in enumerate(launches) for buffer in launch.buffers}
    offsets: dict[Buffer, int] = {}
    live: list[Buffer] = []
    size = 0
    for at, launch in enumerate(launches):
        for buffer in launch.buffers:
            if buffer in placed or buffer in offsets:
                continue
            spent = (each for each in _replaceable(launch) if last_use[each] == at)
            if buffer is launch.output and (old := next(filter(offsets.__contains__, spent), None)):
                offsets[buffer] = offsets[old]
                live.append(buffer)
                continue
            live = sorted((each for each in live if last_use[each] >= at), key=offsets.__getitem__)
            start = 0
            for other in live:
                if start + buffer.bytes <= offsets[other]:
                    break
                start = max(start, round_up(offsets[other] + other.bytes, CACHE_LINE))
            offsets[buffer] = start
            live.append(buffer)
            size = max(size, start + buffer.bytes)
    return offsets, size


def _replaceable(launch: Launch) -> Iterator[Buffer]:
    """Each of their values is read once, just before the result's is stored in the same place."""
    if launch.stretch is not None or (walk := launch.kernel.walk) is None:
        return
    result, operands = walk.output.result, walk.output.operands
    for buffer, view in zip(launch.inputs[::-1], operands[::-1]):
        if view == result and view.channels == CONTIGUOUS and launch.inputs.count(buffer) == 1:
            yield buffer
