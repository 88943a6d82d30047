"""The changes of layout by which one array may hold another's values."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, permutations
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np

from convir.dialect.constants import Array

Sizes: TypeAlias = tuple[int, ...]

_MOST_AXES = 6
_PROBES = 256
# Far from any number of a network, and still with a finite square.
_HUGE = 1e100


class Arrangement(NamedTuple):
    """A reshape from `source` to `view`, a transpose, and a reshape to `target`."""

    source: Sizes
    view: Sizes
    order: Sizes
    target: Sizes

    def __call__(self, array: Array) -> Array:
        return array.reshape(self.view).transpose(self.order).reshape(self.target)

    @property
    def moved(self) -> Sizes:
        return tuple(self.view[axis] for axis in self.order)

    @property
    def inverse(self) -> Arrangement:
        back = tuple(map(self.order.index, range(len(self.order))))
        return Arrangement(self.target, self.moved, back, self.source)

    @property
    def swaps(self) -> int:
        """How many pairs of axes change places. With none, the bytes stay as they are."""
        return sum(first > second for first, second in combinations(self.order, 2))

    @property
    def is_usual(self) -> bool:
        """Whether it keeps the order of the axes, or only moves the channels."""
        batch = int(self.source[:1] != (1,))
        axes = [*range(batch, len(self.order))]
        turns = (axes, [*axes[1:], *axes[:1]], [*axes[-1:], *axes[:-1]])
        return list(self.order[batch:]) in turns

    @property
    def keeps_axes(self) -> bool:
        """Whether it splits and joins none."""
        return squeezed(self.source) == squeezed(self.view) and (
            squeezed(self.moved) == squeezed(self.target)
        )


def squeezed(shape: Sizes) -> Sizes:
    return tuple(size for size in shape if size != 1)


def reshape(source: Sizes, target: Sizes) -> Arrangement:
    return Arrangement(source, source, tuple(range(len(source))), target)


def transpose(source: Sizes, order: Sizes) -> Arrangement:
    return Arrangement(source, source, order, tuple(source[axis] for axis in order))


def channel_moves(rank: int) -> list[Sizes]:
    """From channels first to channels last, and back."""
    return [(0, *range(2, rank), 1), (0, rank - 1, *range(1, rank - 1))] if rank > 2 else []


@lru_cache(maxsize=1024)
def arrangements(source: Sizes, target: Sizes) -> tuple[Arrangement, ...]:
    """Every order of either shape's axes, the plainest first. None if the sizes differ."""
    if prod(source) != prod(target):
        return ()
    found = {*_orders_of(source, target), *(own.inverse for own in _orders_of(target, source))}
    return tuple(sorted(found, key=lambda own: (not own.keeps_axes, own.swaps, own)))


def _orders_of(source: Sizes, target: Sizes) -> Iterator[Arrangement]:
    rank = len(view := squeezed(source))
    few = [tuple(range(rank)), (*range(1, rank), 0), *channel_moves(rank)]
    for order in permutations(range(rank)) if rank <= _MOST_AXES else few:
        yield Arrangement(source, view, order, target)


def numbers(array: Array) -> Array:
    """As doubles, of which none is infinite or NaN, so that any two arrays have a distance."""
    wide = array.astype(np.float64)
    if np.isfinite(wide).all():
        return wide
    return np.nan_to_num(wide, nan=2 * _HUGE, posinf=_HUGE, neginf=-_HUGE)


def probed(array: Array, other: Array) -> tuple[Array, Array]:
    """Some values of an array, and a row of the other's at those places for each arrangement."""
    places, sources = _probes(other.shape, array.shape)
    return numbers(np.asarray(array.flat[places])), numbers(np.asarray(other.flat[sources]))


@lru_cache(maxsize=256)
def _probes(source: Sizes, target: Sizes) -> tuple[Array, Array]:
    size = prod(target)
    random = np.random.default_rng(0)
    places = np.arange(size) if size <= _PROBES else random.integers(size, size=_PROBES)
    rows: list[Array] = []
    for own in arrangements(source, target):
        indices = np.unravel_index(places, own.moved or (1,))
        steps = (prod(own.view[axis + 1 :]) for axis in own.order)
        rows.append(sum((at * step for at, step in zip(indices, steps)), np.zeros_like(places)))
    return places, np.array(rows)
