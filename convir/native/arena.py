"""The arena in which a call's buffers take turns."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from convir.native.planning.plan import Buffer, Launch
from convir.native.target import CACHE_LINE
from convir.shapes.arithmetic import round_up


def lay_out(
    launches: Sequence[Launch], placed: Collection[Buffer]
) -> tuple[dict[Buffer, int], int]:
    """An offset for each buffer that is not `placed` elsewhere, and the arena's size.

    Each takes the lowest gap that is free while it lives, so memory is reused while still cached.
    """
    last_use = {buffer: at for at, launch in enumerate(launches) for buffer in launch.buffers}
    offsets: dict[Buffer, int] = {}
    live: list[Buffer] = []
    size = 0
    for at, launch in enumerate(launches):
        for buffer in launch.buffers:
            if buffer in placed or buffer in offsets:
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
