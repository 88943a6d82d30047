"""How a device's array differs from the right one: how many values, the worst, and where."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convir.dialect.constants import Array
from convir.shapes.layout import Layout, axis_names

Mask: TypeAlias = NDArray[np.bool_]

_MOST_RUNS = 6


class Worst(NamedTuple):
    """The value that lies furthest outside its tolerance."""

    place: tuple[int, ...]
    expected: float
    actual: float
    tolerance: float


class Difference(NamedTuple):
    wrong: Mask
    differing: int
    largest_error: float
    rms_error: float
    worst: Worst | None
    """None if no value differs."""


def distance(expected: Array, actual: Array) -> NDArray[np.float64]:
    """0 between two NaNs or equal infinities, and infinite between one of those and a number."""
    if expected.dtype.kind in "iu" and np.can_cast(actual.dtype, np.int64):
        # Doubles cannot tell large neighbours apart, and the unsigned gap cannot overflow.
        first, second = expected.astype(np.int64), actual.astype(np.int64)
        high, low = np.maximum(first, second), np.minimum(first, second)
        gap = np.subtract(high.astype(np.uint64), low.astype(np.uint64))
        return np.asarray(gap, np.float64)
    first, second = expected.astype(np.float64), actual.astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.abs(first - second)
    same = (first == second) | (np.isnan(first) & np.isnan(second))
    return np.where(same, 0.0, np.where(np.isnan(gap), np.inf, gap))


def rms(array: Array) -> float:
    """The root mean square, which is 0 for no values."""
    sizes = np.abs(array, dtype=np.float64)
    largest = float(sizes.max(initial=0.0))
    if not 0 < largest < np.inf:
        return largest
    return largest * float(np.sqrt(np.square(sizes / largest).mean()))


def correlation(expected: Array, actual: Array) -> float | None:
    """Pearson's, of the finite values. 1 for equal arrays, and 0 if just `actual` is constant.

    None if the shapes or the places of NaNs and infinities differ, or if `expected` is constant.
    """
    if expected.shape != actual.shape:
        return None
    gap = distance(expected, actual)
    if not gap.any():
        return 1.0
    first, second = (own[np.isfinite(own)].astype(np.float64) for own in (expected, actual))
    if np.isinf(gap).any() or not np.ptp(first):
        return None
    if not np.ptp(second):
        return 0.0
    first, second = (own / rms(own) for own in (first - first.mean(), second - second.mean()))
    return float(np.clip(np.mean(first * second), -1, 1))


def measure(expected: Array, actual: Array, tolerance: Array | float) -> Difference:
    """The arrays have one shape."""
    error = distance(expected, actual)
    allowed = np.broadcast_to(tolerance, error.shape)
    wrong = np.asarray(error > allowed)
    count, largest = int(np.count_nonzero(wrong)), float(error.max(initial=0.0))
    if not count:
        return Difference(wrong, 0, largest, rms(error), None)
    excess = np.where(wrong, error - allowed, 0)
    place = tuple(map(int, np.unravel_index(np.argmax(excess), error.shape)))
    worst = Worst(place, _number(expected[place]), _number(actual[place]), float(allowed[place]))
    return Difference(wrong, count, largest, rms(error), worst)


def _number(value: Any) -> float:
    return int(value) if value.dtype.kind in "iub" else float(value)


def by_meaning(wrong: Mask, layout: Layout) -> Mask:
    """The mask as batch, channels and the spatial axes, whatever its layout."""
    order = [layout.positions[label] for label in "NCc" if label in layout.positions]
    sizes = (layout.size(wrong.shape, "N"), layout.size(wrong.shape, "C"))
    shape = [size or 0 for size in (*sizes, *layout.spatial_sizes(wrong.shape))]
    return wrong.transpose(*order, *layout.spatial).reshape(shape)


def describe_place(wrong: Mask, layout: Layout | None) -> str:
    """Where the differences lie, such as "on the bottom border" or "in channel 3"."""
    if np.count_nonzero(wrong) == 1 and wrong.size > 1:
        return "at a single place"
    if layout is None:
        parts = [_confined(wrong, axis, f"axis {axis} at index") for axis in range(wrong.ndim)]
    else:
        wrong = by_meaning(wrong, layout)
        parts = [_confined(wrong, 0, "image"), _confined(wrong, 1, "channel")]
        parts += _spatial_parts(wrong)
    if found := [part for part in parts if part]:
        return ", ".join(found)
    # Activations hide about half of a fault that touches every value.
    return "everywhere" if np.count_nonzero(wrong) * 4 >= wrong.size else "scattered"


def _spatial_parts(wrong: Mask) -> list[str | None]:
    if border := _border(np.asarray(wrong.any(axis=(0, 1)))):
        return [border]
    rank = wrong.ndim - 2
    nouns = ("plane", "row", "column")[-rank:] if 1 < rank <= 3 else ("position",) * rank
    return [_confined(wrong, 2 + axis, noun) for axis, noun in enumerate(nouns)]


def _confined(wrong: Mask, axis: int, noun: str) -> str | None:
    """Names the indices of an axis that differ, unless chance explains that the others do not."""
    others = tuple(other for other in range(wrong.ndim) if other != axis)
    hit = np.flatnonzero(wrong.any(axis=others))
    size, count = wrong.shape[axis], np.count_nonzero(wrong)
    if len(hit) == size or count < 3 * len(hit):
        return None
    runs = np.split(hit, np.flatnonzero(np.diff(hit) > 1) + 1)
    if len(runs) > _MOST_RUNS:
        steps = set(np.diff(hit).tolist())
        if len(steps) == 1:
            return f"in {_plural(noun)} {hit[0]}, {hit[1]}, ... {hit[-1]}"
        return f"in {len(hit)} of {size} {_plural(noun)}" if 2 * len(hit) <= size else None
    spans = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"in {noun if len(hit) == 1 else _plural(noun)} {', '.join(spans)}"


def _plural(noun: str) -> str:
    return noun.removesuffix("ex") + "ices" if noun.endswith("index") else noun + "s"


def _border(pixels: Mask) -> str | None:
    """Names the fewest and thinnest borders that hold every differing pixel."""
    reach = [(size + 1) // 4 or (size > 2) for size in pixels.shape]
    depths = [[int(depth), int(depth)] for depth in reach]

    def interior_is_right() -> bool:
        inside = tuple(slice(low, size - high) for (low, high), size in zip(depths, pixels.shape))
        return not pixels[inside].any()

    if not interior_is_right():
        return None
    for _ in range(max(reach, default=0)):
        for sides in depths:
            for side in (0, 1):
                if sides[side]:
                    sides[side] -= 1
                    sides[side] += not interior_is_right()
    names = [
        axis_names(axis, pixels.ndim)[1 + side]
        for axis, sides in enumerate(depths)
        for side in (0, 1)
        if sides[side]
    ]
    *others, last = names
    text = f"{', '.join(others)} and {last} borders" if others else f"{last} border"
    depth = max(max(sides) for sides in depths)
    return f"on the {text}" + (f", up to {depth} deep" if depth > 1 else "")
