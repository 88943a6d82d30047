"""Where Winograd applies, and which transforms, tile and block cost least."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from convir.codegen.affine import round_up
from convir.dialect.elements import F32, I16
from convir.native.kernels import microkernel
from convir.native.kernels.problem import Panels, Problem
from convir.native.kernels.products import Factor, Products
from convir.native.kernels.spans import Span
from convir.native.kernels.winograd.transforms import MOST_POINTS, Transform, gains, noise
from convir.native.target import KIB, Target
from convir.shapes.arithmetic import ceil_div

_ENOUGH_TASKS = 16
_LEAST_BLOCK_BYTES = 64 * KIB
_MOST_NOISE = 80_000
"""On random data the worst error is about 3e-8 of the largest value, times the root of this."""


class Tiling(NamedTuple):
    """A patch is the outputs that one transform gives. They take the place of a tile's pixels."""

    transforms: tuple[Transform, Transform]
    """For the last two axes."""
    panels: Panels
    patches: int
    tiles: int
    blocks: int
    """The tiles of a block have their inputs transformed together."""

    @property
    def positions(self) -> int:
        return prod(transform.size for transform in self.transforms)

    @property
    def height(self) -> int:
        """The patches in a tile. The last tiles have one less, so that all come out even."""
        return ceil_div(self.patches, self.tiles)

    @property
    def tall_tiles(self) -> int:
        return self.patches - self.tiles * (self.height - 1)


def patch_counts(problem: Problem, transforms: tuple[Transform, Transform]) -> list[int]:
    """Along each axis. With a dilation, a patch takes outputs that far apart."""
    sizes = [1] * (len(problem.spans) - 2) + [transform.outputs for transform in transforms]
    counts: list[int] = []
    for span, size in zip(problem.spans, sizes):
        whole, rest = divmod(span.outputs, size * span.dilation)
        counts.append(whole * span.dilation + min(rest, span.dilation))
    return counts


def best_tiling(
    problem: Problem, products: Products, factors: tuple[Factor, Factor], target: Target, cold: bool
) -> tuple[float, Tiling] | None:
    """The cycles for all the phases, and the tiling."""
    if not _applies(problem, products, target):
        return None
    whole = not products.sum.is_float
    costed = (
        (winograd_cycles(problem, products, tiling, target, cold), tiling)
        for transforms in product(*(_transforms(span, whole) for span in problem.spans[-2:]))
        if (_is_exact(problem, transforms, *factors) if whole else _is_close(problem, transforms))
        for tiling in _tilings(problem, products, (transforms[0], transforms[1]), target)
    )
    return min(costed, key=lambda pair: pair[0], default=None)


def winograd_cycles(
    problem: Problem, products: Products, tiling: Tiling, target: Target, cold: bool
) -> float:
    panels, positions, tall = tiling.panels, tiling.positions, tiling.tall_tiles
    steps = ceil_div(problem.depth, products.pack)
    multiplying = sum(
        count
        * (
            steps * microkernel.step_cycles(products, height, panels, streamed=True)
            + 15 * panels.total
        )
        for height, count in ((tiling.height, tall), (tiling.height - 1, tiling.tiles - tall))
    )
    multiplying *= positions * problem.groups
    weights = positions * problem.groups * steps * panels.total * panels.width * 4
    reading = microkernel.reading_cycles(
        weights, weights * problem.phases, tiling.blocks, target, cold
    )
    vectors = ceil_div(steps, panels.lanes) + ceil_div(panels.channels, panels.lanes)
    transforming = tiling.patches * positions * vectors * problem.groups * 2.5
    finishing = (
        problem.pixels * problem.groups * panels.total * panels.vectors * problem.output.length / 2
    )
    return (
        microkernel.overlapped(multiplying, reading) + transforming + finishing
    ) * problem.phases


def _applies(problem: Problem, products: Products, target: Target) -> bool:
    if products.input not in (F32, I16) or len(problem.spans) < 2:
        return False
    if problem.groups * problem.depth < target.vector_bytes * 8 // products.input.bits:
        return False
    *outer, down, across = problem.spans
    return (
        all(span.is_pointwise for span in outer)
        and down.taps * across.taps > 1
        and all(
            span.stride == 1
            and len({(phase.count, phase.taps) for phase in span.phases}) == 1
            and 0 < span.taps < MOST_POINTS
            for span in (down, across)
        )
    )


def _transforms(span: Span, whole: bool) -> list[Transform]:
    most = 1 if span.taps == 1 else min(MOST_POINTS + 1 - span.taps, span.outputs)
    return [Transform(outputs, span.taps, whole) for outputs in range(min(most, 2), most + 1)]


def _is_close(problem: Problem, transforms: tuple[Transform, ...]) -> bool:
    return problem.depth * prod(map(noise, transforms)) <= _MOST_NOISE


def _is_exact(
    problem: Problem, transforms: tuple[Transform, ...], input_: Factor, filter_: Factor
) -> bool:
    """Sums may wrap on the way, since the scale's odd part has an inverse modulo 2^32. Only its
    factors of two cost bits, and the transformed inputs and weights must fit their 16."""
    largest_input = input_.magnitude * prod(gains(each)[0] for each in transforms)
    largest_weight = filter_.magnitude * prod(gains(each)[1] for each in transforms)
    terms = problem.depth * prod(each.taps for each in transforms)
    scale = prod(each.scale for each in transforms)
    largest_sum = terms * input_.magnitude * filter_.magnitude * (scale & -scale)
    return max(largest_input, largest_weight) <= I16.most and largest_sum < 1 << 31


def _tilings(
    problem: Problem, products: Products, transforms: tuple[Transform, Transform], target: Target
) -> Iterator[Tiling]:
    patches = prod(patch_counts(problem, transforms))
    positions = prod(transform.size for transform in transforms)
    channels = problem.groups * round_up(problem.depth, products.pack)
    transformed = patches * positions * channels * products.input.bits // 8
    weights = positions * channels * problem.width * products.filter.bits // 8
    for height, panels in microkernel.tile_shapes(products, problem.width, patches, target):
        tiles = ceil_div(patches, height)
        # A block's inputs should stay in L2. The more weights, the more tiles must share them.
        room = min(max(weights // 2, _LEAST_BLOCK_BYTES), target.l2_bytes * 2 // 3)
        blocks = max(ceil_div(transformed, room), _ENOUGH_TASKS // (problem.groups * panels.total))
        blocks = max(min(blocks, patches // 16), 1)
        yield Tiling(transforms, panels, patches, tiles, blocks)
