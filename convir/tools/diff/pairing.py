"""Which values of two programs hold nearly the same. Only the tolerance says if they are right."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from math import inf
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import element_of
from convir.tools.compare.difference import rms
from convir.tools.diff.arrangement import Arrangement, arrangements, numbers, probed

# A sample of an array may show so many times the distance of the whole.
_SAMPLING = 4


class Pair(NamedTuple):
    before: SSAValue
    after: SSAValue
    arrange: Arrangement | None
    """Gives the second array the first one's layout. None if their shapes have no such map."""

    @property
    def flipped(self) -> Pair:
        return Pair(self.after, self.before, self.arrange and self.arrange.inverse)

    def actual(self, values: Mapping[SSAValue, Array]) -> Array:
        """Integers of one width count by their bits, since MLIR's own have no sign."""
        array, own = values[self.after], dtype_of(element_of(self.before))
        if {array.dtype.kind, own.kind} == {"i", "u"} and array.itemsize == own.itemsize:
            array = array.view(own)
        return self.arrange(array) if self.arrange else array


class Likeness(NamedTuple):
    apart: float
    value: SSAValue
    arrange: Arrangement


def apart(first: Array, second: Array) -> float:
    """Their distance, as a share of their size."""
    if first.shape != second.shape:
        return inf
    if first.dtype == second.dtype and np.array_equal(first, second):
        return 0.0
    one, other = numbers(first), numbers(second)
    is_usual = (one != other) | (np.abs(one) < 1e30)  # Equal infinities and masks have no size.
    error = rms(one - other)
    return error and error / max(rms(one[is_usual]), rms(other[is_usual]))


class Contents:
    """The arrays of some values, to be looked up by what they hold."""

    def __init__(self, arrays: Mapping[SSAValue, Array], values: Iterable[SSAValue]) -> None:
        self._arrays = arrays
        self._by_size: dict[int, list[SSAValue]] = {}
        self._moments: dict[SSAValue, tuple[float, float]] = {}
        for value in values:
            self._by_size.setdefault(arrays[value].size, []).append(value)

    def nearest(self, array: Array, limit: float) -> Likeness | None:
        """Of equally near ones, the first."""
        found = sorted(self._sampled(array, limit), key=lambda own: own.apart)
        close = (own for own in found if own.apart <= _SAMPLING * found[0].apart)
        best = None
        for own in close:
            own = own._replace(apart=apart(array, own.arrange(self._arrays[own.value])))
            if own.apart <= limit and (best is None or own.apart < best.apart):
                best = own
                if not own.apart:
                    break
        return best

    def _sampled(self, array: Array, limit: float) -> Iterator[Likeness]:
        if not array.size or array.size not in self._by_size:
            return
        mean, size = _moments(array)
        for value in self._by_size[array.size]:
            other = self._arrays[value]
            if (other.dtype.kind in "iub") != (array.dtype.kind in "iub"):
                continue
            if value not in self._moments:
                self._moments[value] = _moments(other)
            other_mean, other_size = self._moments[value]
            scale = max(size, other_size)
            if max(abs(mean - other_mean), abs(size - other_size)) > limit * scale:
                continue
            sample, rows = probed(array, other)
            errors = np.sqrt(np.square(rows - sample).mean(axis=1)) / (scale or 1)
            # A sample of a sparse array fits in many ways.
            for at in np.argsort(errors, kind="stable")[:_SAMPLING]:
                if errors[at] <= _SAMPLING * limit:
                    yield Likeness(errors[at], value, arrangements(other.shape, array.shape)[at])


def _moments(array: Array) -> tuple[float, float]:
    own = numbers(array).ravel()
    return float(own.mean()), float(np.sqrt(np.square(own).mean()))


def mutual_pairs(
    arrays: Mapping[SSAValue, Array], values: Iterable[SSAValue], others: Contents, limit: float
) -> list[Pair]:
    """Each value with the nearest of the others, unless that one lies far nearer to another."""
    found = {value: own for value in values if (own := others.nearest(arrays[value], limit))}
    least: dict[SSAValue, float] = {}
    for own in found.values():
        least[own.value] = min(own.apart, least.get(own.value, inf))
    return [
        Pair(value, own.value, own.arrange)
        for value, own in found.items()
        if own.apart <= 2 * least[own.value]
    ]
