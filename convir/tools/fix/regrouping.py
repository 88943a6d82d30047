"""What a reshape that was written for one input means for another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import TypeAlias

from convir.shapes.layout import Shape

Factors: TypeAlias = dict[tuple[int, int], tuple[Sequence[int] | None, Sequence[int]]]
"""By the old and the new size of a merged axis: its parts' old sizes, if known, and new ones."""

_PRIMES = (1_000_003, 1_000_033, 1_000_037, 1_000_039, 1_000_081, 1_000_099)
"""They stand for unknown sizes, which then match only themselves."""


def regrouped(
    old: Shape, new: Shape, result: Shape, hint: Shape | None, factors: Factors
) -> Shape | None:
    """The new result, if each axis that changes is only merged or split. It adds to `factors`.

    `hint` is what the op gives as it is written, and settles which part of a split grows.
    """
    primes = iter(_PRIMES)
    before = [next(primes, 0) if size is None else size for size in old]
    after = [was if size is None else size for was, size in zip(before, new)]
    unknown = [was for was, size in zip(before, old) if size is None]
    if result.count(None) == 1:
        unknown = [prod(before) // (prod(size for size in result if size is not None) or 1)]
    stand_ins = iter(unknown)
    sizes = [next(stand_ins, 0) if size is None else size for size in result]
    if prod(sizes) != prod(before) or 0 in (*sizes, *after):
        return None
    found = _regrouped(before, after, sizes, hint or (None,) * len(result), factors)
    is_unknown = (any(size % prime == 0 for prime in _PRIMES) for size in found or ())
    return found and tuple(None if flag else size for size, flag in zip(found, is_unknown))


def _regrouped(
    old: Sequence[int], new: Sequence[int], result: Sequence[int], hint: Shape, factors: Factors
) -> tuple[int, ...] | None:
    found = list(result)
    for given, taken in _groups(old, result):
        was, now = old[given], new[given]
        if was == now:
            continue
        if prod(was) == 1:  # Nothing tells one axis of size 1 from another, but their order.
            sizes = now if len(now) == len(result[taken]) else None
        elif len(result[taken]) == 1:
            sizes = [prod(now)]
            if len(was) > 1:
                factors[prod(was), prod(now)] = was, now
        elif len(was) == 1:
            sizes = _split(was[0], now[0], result[taken], hint[taken], factors)
        else:
            sizes = None
        if sizes is None:
            return None
        found[taken] = sizes
    return tuple(found)


def _split(
    old: int, new: int, parts: Sequence[int], hint: Shape, factors: Factors
) -> Sequence[int] | None:
    if prod(size or 0 for size in hint) == new:
        return [size or 0 for size in hint]
    if (old, new) in factors:
        was, now = factors[old, new]
        if was is not None:
            return _regrouped(was, now, parts, hint, {})
        wide = [size for size in now if size != 1]
        return wide if len(wide) == len(parts) else None
    able = [at for at, size in enumerate(parts) if size != 1 and new % (old // size) == 0]
    if len(able) != 1:
        return None
    return [new * size // old if at == able[0] else size for at, size in enumerate(parts)]


def _groups(old: Sequence[int], result: Sequence[int]) -> Iterator[tuple[slice, slice]]:
    """The shortest runs of axes that hold the same cells, and the runs of 1s between them."""
    start = first = 0
    while start < len(old) or first < len(result):
        stop, last = start, first
        while stop < len(old) and old[stop] == 1:
            stop += 1
        while last < len(result) and result[last] == 1:
            last += 1
        if (stop, last) == (start, first):
            stop, last = start + 1, first + 1
            while (given := prod(old[start:stop])) != (taken := prod(result[first:last])):
                stop, last = (stop + 1, last) if given < taken else (stop, last + 1)
        yield slice(start, stop), slice(first, last)
        start, first = stop, last
