"""Lets a chain of layers take turns, a band of rows at a time, so that its tensors stay in L2.

Each launch is cut into stretches of its tasks, and no task changes, so neither do the values.
A tensor that only the chain uses is never whole. It has a window for each band, which starts with
a copy of the rows that are still needed from the one before.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from math import prod
from typing import NamedTuple

from convir.native.kernels.walks import Walk
from convir.native.planning.maps import Box, map_launch
from convir.native.planning.plan import Buffer, Launch, Plan
from convir.native.target import Target, values_in_a_line
from convir.shapes.arithmetic import ceil_div

_FEWEST_LEGS = 4
_MOST_BANDS = 256
_MOST_LAUNCHES = 16
_MOST_COPIES = 2
"""Of a value on average, from window to window. Wider windows cost more than a whole tensor."""


class Budget(NamedTuple):
    """In bytes."""

    tensor: int
    """A smaller one stays in the cache anyway."""
    band: int
    weights: int
    """Of a chain. Every thread reads them all."""
    cycle: int = 6
    """What prefetching brings from beyond L2."""
    tasks: int = 1
    """Not bytes: a band needs so many of each launch to keep the threads busy."""

    @staticmethod
    def of(target: Target, threads: int) -> Budget:
        cache = target.l2_bytes * threads
        return Budget(cache // 2, cache // 3, target.l2_bytes // 4, tasks=2 * threads - 1)


class _Link(NamedTuple):
    launch: Launch
    walk: Walk

    @property
    def weights(self) -> Sequence[Buffer]:
        return self.launch.buffers[1 : -len(self.walk.output.views)]

    @property
    def tensors(self) -> Sequence[Buffer]:
        """The source, the epilogue's operands and the result."""
        return self.launch.inputs[0], *self.launch.buffers[1 + len(self.weights) :]

    def touched(self, first: int, end: int) -> list[tuple[Buffer, range]]:
        walk, output = self.walk, self.walk.output
        finished = (walk.finished(view, first, end) for view in (*output.operands, output.result))
        return [*zip(self.tensors, (walk.read(first, end), *finished), strict=True)]

    def written_from(self, leg: int) -> int:
        """The first element that is not final once the legs before this one are done."""
        return self.walk.finished(self.walk.output.result, leg, self.walk.legs).start


class _Piece(NamedTuple):
    band: int
    link: _Link
    first: int
    end: int


def in_bands(plan: Plan, target: Target, budget: Budget) -> list[Launch]:
    """The plan's launches, with those of each chain cut and interleaved."""
    uses = Counter([*plan.outputs, *(each for launch in plan.launches for each in launch.buffers)])
    walks, launches = ((launch, launch.kernel.walk) for launch in plan.launches), list[Launch]()
    for walking, run in groupby(walks, lambda pair: bool(pair[1] and pair[1].legs >= _FEWEST_LEGS)):
        if not walking:
            launches += (launch for launch, _ in run)
            continue
        for chain in _chains([_Link(launch, walk) for launch, walk in run if walk], budget):
            if (bands := _band_count(chain, budget)) < 2:
                launches += (link.launch for link in chain)
                continue
            own = Counter(buffer for link in chain for buffer in link.tensors)
            inner = {each for each in _results(chain) if own[each] == uses[each]}
            launches += _on_windows(list(_pieces(chain, bands)), inner, target)
    return launches


def _chains(links: Sequence[_Link], budget: Budget) -> Iterator[Sequence[_Link]]:
    """Cuts where least is handed on, until only large tensors are and the weights stay in L2."""
    waiting = [links]
    while waiting:
        if cut := _cut(links := waiting.pop(), budget):
            waiting += links[cut:], links[:cut]
        else:
            yield links


def _cut(links: Sequence[_Link], budget: Budget) -> int | None:
    if len(links) == 1:
        return None
    handed, written = [0] * len(links), dict[Buffer, int]()
    for at, link in enumerate(links):
        for buffer in written.keys() & link.tensors:
            for cut in range(written[buffer] + 1, at + 1):
                handed[cut] = max(handed[cut], buffer.bytes)
        written[link.launch.output] = at
    cut = min(range(1, len(links)), key=lambda at: (handed[at], abs(2 * at - len(links))))
    weights = _bytes(each for link in links for each in link.weights)
    fits = weights <= budget.weights and len(links) <= _MOST_LAUNCHES
    return None if fits and handed[cut] > budget.tensor else cut


def _band_count(chain: Sequence[_Link], budget: Budget) -> int:
    waits = any(_bytes(link.tensors) > budget.cycle * link.launch.kernel.cycles for link in chain)
    if len(chain) == 1 or not waits or any(_results(chain) & {*link.weights} for link in chain):
        return 1
    size = _bytes(each for link in chain for each in link.tensors)
    tasks = min(link.launch.kernel.tasks for link in chain)
    return min(ceil_div(size, budget.band), tasks // budget.tasks, _MOST_BANDS)


def _results(chain: Sequence[_Link]) -> set[Buffer]:
    return {link.launch.output for link in chain}


def _bytes(buffers: Iterable[Buffer]) -> int:
    return sum(buffer.bytes for buffer in set(buffers))


def _on_windows(
    pieces: Sequence[_Piece], inner: Collection[Buffer], target: Target
) -> Iterator[Launch]:
    extents, windows = _extents(pieces, inner), dict[Buffer, tuple[range, Buffer]]()
    for band, link, first, end in pieces:
        launch, result = link.launch, link.launch.output
        old, before = windows.get(result, (range(0), result))
        if result in extents and (extent := extents[result][band]) != old:
            window = Buffer(result.element, (len(extent),), first=extent.start)
            windows[result] = extent, window
            if kept := range(extent.start, old.stop):
                boxes = [Box(each, [1], kept.start) for each in (before, window)]
                yield map_launch([len(kept)], boxes, target)._replace(ops=launch.ops)
        *inputs, output = (windows[each][1] if each in windows else each for each in launch.buffers)
        length = launch.kernel.tasks // link.walk.legs
        tasks = range(first * length, end * length)
        yield launch._replace(inputs=tuple(inputs), output=output, stretch=tasks)


def _pieces(chain: Sequence[_Link], bands: int) -> Iterator[_Piece]:
    """A launch runs only as far as its readers need, or without any an even part in each band."""
    done = [0] * len(chain)
    for band in range(bands):
        needed = dict[Buffer, int]()
        pieces: list[_Piece] = []
        read_later: set[Buffer] = set()
        for at, link in reversed(list(enumerate(chain))):
            first, legs, result = done[at], link.walk.legs, link.launch.output
            end = first
            if result not in read_later or band == bands - 1:
                end = legs * (band + 1) // bands
            end = bisect_left(range(legs), needed.get(result, 0), end, key=link.written_from)
            read_later.update(link.launch.inputs)
            if first < end:
                *operands, _ = link.touched(first, end)
                for buffer, elements in operands:
                    needed[buffer] = max(needed.get(buffer, 0), elements.stop)
                pieces.append(_Piece(band, link, first, end))
                done[at] = end
        yield from reversed(pieces)


def _extents(
    pieces: Sequence[_Piece], inner: Collection[Buffer]
) -> Mapping[Buffer, Mapping[int, range]]:
    """For each band that writes, from the first element still to be used to the last one so far.

    A tensor whose readers lag far behind is left out, and so stays whole.
    """
    touches: dict[Buffer, dict[int, list[range]]] = {buffer: defaultdict(list) for buffer in inner}
    for band, link, first, end in pieces:
        for buffer, elements in link.touched(first, end):
            if buffer in touches:
                touches[buffer][band].append(elements)
    written = {(piece.link.launch.output, piece.band) for piece in pieces}
    extents: dict[Buffer, dict[int, range]] = {}
    for buffer, bands in touches.items():
        line = values_in_a_line(buffer.element.bits)
        starts = [min(each.start for each in own) // line * line for own in bands.values()]
        stops = accumulate((max(each.stop for each in own) for own in bands.values()), max)
        every = zip(bands, map(range, [*accumulate(starts[::-1], min)][::-1], stops))
        windows = {band: extent for band, extent in every if (buffer, band) in written}
        kept = (range(new.start, old.stop) for old, new in pairwise(windows.values()) if new != old)
        if sum(map(len, kept)) <= _MOST_COPIES * prod(buffer.shape):
            extents[buffer] = windows
    return extents
