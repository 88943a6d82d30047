"""What becomes of a tensor whose bytes are taken for another layout's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from math import prod
from typing import TypeAlias

import numpy as np

from convir.dialect.constants import Array
from convir.shapes.layout import Layout

Permutation: TypeAlias = tuple[int, ...]
"""The other layout's axes, as positions in the right one."""

_COMMON_FIRST = ("NCHW", "NHWC", "OIHW", "HWIO", "OHWI", "IOHW", "HWOI", "IHWO")


def misread(array: Array, order: Permutation) -> Array:
    """What a reader sees that expects the other layout."""
    return array.reshape([array.shape[axis] for axis in order]).transpose(np.argsort(order))


def miswritten(array: Array, order: Permutation) -> Array:
    """The bytes of the other layout, under the right one's shape."""
    return array.transpose(order).reshape(array.shape)


def reordered(layout: Layout, order: Permutation) -> Layout:
    return Layout([layout.axes[axis] for axis in order], layout.blocks)


def filter_orders(layout: Layout, shape: Sequence[int]) -> Iterator[Permutation]:
    """Every order of up to five axes. Of more, the spatial ones stay together."""
    groups: list[Permutation] = [(axis,) for axis in range(layout.rank)]
    if layout.rank > 5:
        groups = [(axis,) for axis in range(layout.rank) if axis not in layout.spatial]
        groups.append(layout.spatial)
    orders = (sum(chosen, ()) for chosen in permutations(groups))
    return distinct(_common_first(layout, orders), shape)


def data_orders(rank: int, layout: Layout | None) -> list[Permutation]:
    """Every order of up to five axes that keeps the first; of more, channels first or last."""
    if rank > 5:
        return [(0, *range(2, rank), 1), (0, rank - 1, *range(1, rank - 1))]
    orders = [(0, *rest) for rest in permutations(range(1, rank))][1:] if rank > 2 else []
    return _common_first(layout, orders) if layout and layout.rank == rank else orders


def distinct(orders: Iterable[Permutation], shape: Sequence[int]) -> Iterator[Permutation]:
    """Those that move the bytes, each in its own way. An axis of size 1 can stand anywhere."""
    seen = {tuple(axis for axis, size in enumerate(shape) if size > 1)}
    for order in orders:
        if (moved := tuple(axis for axis in order if shape[axis] > 1)) not in seen:
            seen.add(moved)
            yield order


def _common_first(layout: Layout, orders: Iterable[Permutation]) -> list[Permutation]:
    return sorted(orders, key=lambda order: str(reordered(layout, order)) not in _COMMON_FIRST)


def take_channels(array: Array, layout: Layout, label: str, picks: Array) -> Array:
    """Channel `c` of the result is channel `picks[c]`, however the layout splits that axis."""
    axes = [layout.positions[part] for part in (label, label.lower()) if part in layout.positions]
    front = np.moveaxis(array, axes, range(len(axes)))
    merged = front.reshape(prod(front.shape[: len(axes)]), *front.shape[len(axes) :])
    return np.moveaxis(merged[picks].reshape(front.shape), range(len(axes)), axes)
