"""The inner loop of the dense kernels, and what it costs.

A tile is some pixels by some vectors of output channels, all summed in registers. One step loads
the weight vectors, broadcasts each pixel's input, and multiplies every pair.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import inf

from convir.codegen.affine import Index
from convir.codegen.loops import Values
from convir.native.kernels.code import Code
from convir.native.kernels.partials import Partials
from convir.native.kernels.problem import Panels
from convir.native.kernels.products import Products
from convir.native.kernels.streams import Stream
from convir.native.target import LAST_CACHE_BYTES, Target
from convir.shapes.arithmetic import ceil_div

# What today's cores have in common, in instructions a cycle and in cycles.
_MULTIPLIES = 2
_LOADS = 2
_LATENCY = 4.5
_L3_BYTES_A_CYCLE = 12
_MEMORY_BYTES_A_CYCLE = 5

# LLVM spills taller tiles even where their registers would suffice.
_MOST_PIXELS = 8


def multiply(
    code: Code,
    products: Products,
    panels: Panels,
    sums: list[Values],
    *,
    inputs: Stream,
    pixels: Mapping[int, int],
    weights: Stream,
    steps: int,
    upcoming: Sequence[Stream] = (),
) -> list[Values]:
    """Adds to `sums[pixel][vector]`. `pixels` has the input offset of each that takes part.

    `upcoming` is memory to prefetch meanwhile.
    """
    vectors, lanes, size = len(sums[0]), panels.lanes, panels.lanes * products.pack

    def advance(first: Index, count: int, carried: Values) -> Values:
        for stream in upcoming:
            stream.after(first).prefetch(code, count)
        for step in (first + ahead for ahead in range(count)):
            place = weights.start + step * weights.step
            row = [code.load(weights.buffer, place + at * size, size) for at in range(vectors)]
            old, carried = iter(carried), []
            for pixel in pixels.values():
                place = inputs.start + step * inputs.step + pixel
                value = products.broadcast(code, inputs.buffer, place, lanes)
                carried += [products.accumulate(code, next(old), value, each) for each in row]
        return carried

    # Short sums are those of first layers, whose pixels overlap: unrolled, LLVM would keep the
    # shared inputs in registers and spill the sums. Edges and tails are not worth the code.
    unroll = 2 if steps >= 32 and (len(pixels), vectors) == (len(sums), panels.vectors) else 1
    carried = [value for pixel in pixels for value in sums[pixel]]
    partials, (whole, rest) = Partials(products.sum, terms=unroll), divmod(steps, unroll)
    carried = partials.fold(
        code, (0, whole), carried, lambda at, values: advance(at * unroll, unroll, values), "k"
    )
    carried = partials.fold(
        code, (steps - rest, steps), carried, lambda at, values: advance(at, 1, values), "k"
    )
    updated = dict(zip(pixels, as_rows(carried, vectors)))
    return [updated.get(pixel, row) for pixel, row in enumerate(sums)]


def as_rows(values: Values, vectors: int) -> list[Values]:
    return [values[at : at + vectors] for at in range(0, len(values), vectors)]


def flatten(rows: list[Values]) -> Values:
    return [value for row in rows for value in row]


def tile_shapes(
    products: Products, channels: int, pixels: int, target: Target
) -> Iterator[tuple[int, Panels]]:
    """The tiles that fit into the registers: their pixels, and the panels that they imply."""
    lanes = products.lanes(target, channels)
    free = target.registers - 1 - products.spare_registers
    for vectors in range(1, min(ceil_div(channels, lanes), 4 if pixels > 2 else 8) + 1):
        for height in range(1, min(pixels, _MOST_PIXELS) + 1):
            if (height + 1) * vectors <= free and (vectors == channels or not products.across):
                yield height, Panels(channels, lanes, vectors)


def step_cycles(
    products: Products, pixels: int, panels: Panels, *, streamed: bool = False
) -> float:
    """One step of a tile, summed over all the panels. `streamed` weights serve only a few tiles."""
    total = 0.0
    for alike, counts in panels.kinds:
        vectors = len(counts)
        loads = pixels + vectors
        bound = max(pixels * vectors * products.cost / _MULTIPLIES, loads / _LOADS, _LATENCY)
        # Loads are never quite free, and weights come from further away than inputs.
        total += len(alike) * (bound + 0.03 * pixels + (0.35 if streamed else 0.1) * vectors)
    # A short last panel doubles the code.
    return total * (1.02 if len(panels.kinds) > 1 else 1)


def reading_cycles(size: int, footprint: int, passes: int, target: Target, cold: bool) -> float:
    """To stream `size` bytes of weights several times, of a layer that has `footprint` in all."""

    def one_pass(working_set: float) -> float:
        if working_set <= target.l2_bytes // 2:
            return 0
        missing = min(max(working_set / LAST_CACHE_BYTES - 1, 0), 1)
        return size * ((1 - missing) / _L3_BYTES_A_CYCLE + missing / _MEMORY_BYTES_A_CYCLE)

    return one_pass(inf if cold else footprint) + (passes - 1) * one_pass(size)


def overlapped(computing: float, reading: float) -> float:
    """Prefetching hides most of the shorter one."""
    return max(computing, reading) + min(computing, reading) / 5
