"""A covering design: each case gets the values that add most pairs and triples not yet seen.

Every triple of values has a weight, which shrinks each time that a case has it. A triple that
repeats a value stands for a pair or a single value, and is far heavier until it is seen. Weights
are integers, so that a seed gives the same cases on every machine.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np

from convir.dialect.constants import Array
from convir.frontends.common.writing.writer import Allows, Form
from convir.tools.sweep.plans.features import CONFLICTS, FEATURES, Choices

_VALUES = [(name, value) for name, feature in FEATURES.items() for value in feature.values]
_PLACE = {pair: at for at, pair in enumerate(_VALUES)}
_OWNERS = np.array([list(FEATURES).index(name) for name, _ in _VALUES])
_RANGES = {name: np.flatnonzero(at == _OWNERS) for at, name in enumerate(FEATURES)}

# These decide which of the others apply, so they are chosen first.
_LEADING = ("op", "rank", "groups", "element", "layout", "flaw")

_START, _FOR_A_PAIR, _FOR_A_SINGLE = 1 << 16, 1 << 12, 1 << 10
_FORGETTING = 4
"""A weight loses so many bits when its triple is seen."""
_CANDIDATES = 4
# Real models have these most, and a pool would lose out for having fewer features.
_FAVOURED = (
    *product(["op"], ("conv", "max-pool", "avg-pool")),
    *product(["padding"], ("even", "uneven")),
)


def _compatible() -> Array:
    compatible = _OWNERS[:, None] != _OWNERS
    for one, other in CONFLICTS:
        compatible[_PLACE[one], _PLACE[other]] = compatible[_PLACE[other], _PLACE[one]] = False
    return compatible


_COMPATIBLE = _compatible()


class Cell(NamedTuple):
    """A form, with a value for each leading feature."""

    form: Form
    chosen: tuple[int, ...]
    open: Array
    """A mask of the values that the other features may take."""

    def has(self, name: str, value: object) -> bool:
        return _PLACE[name, value] in self.chosen


def cells_of(forms: Sequence[Form], only: Allows) -> list[Cell]:
    cells: list[Cell] = []
    for form in forms:
        wanted = {**form.planned, **only}
        allowed = np.array(
            [
                value in form.allows[name] and value in wanted.get(name, [value])
                for name, value in _VALUES
            ]
        )
        partial = [Cell(form, (), allowed)]
        for name in _LEADING:
            partial = [
                Cell(form, (*cell.chosen, int(at)), cell.open & _COMPATIBLE[at])
                for cell, at in product(partial, _RANGES[name])
                if cell.open[at]
            ]
        # A feature that applies to some ops only is needed just where the user names it.
        needed = {name for name, own in FEATURES.items() if own.always} | only.keys()
        needed -= set(_LEADING)
        cells += [cell for cell in partial if all(cell.open[_RANGES[own]].any() for own in needed)]
    return cells


class Covering:
    def __init__(self, random: Random) -> None:
        self._random = random
        # A feature's presence counts for more than its absence.
        worth = np.array(
            [1 if FEATURES[name].is_plain(value) else 3 for name, value in _VALUES], np.int64
        )
        worth[[_PLACE[pair] for pair in _FAVOURED]] = 9
        same = np.eye(len(_VALUES), dtype=bool)
        first, second, third = same[:, :, None], same[:, None, :], same[None]
        weights = np.einsum("i,j,k->ijk", worth, worth, worth) * _START
        self._usual = weights.copy()
        weights[first | second | third] *= _FOR_A_PAIR
        weights[first & second] *= _FOR_A_SINGLE
        self._weights = weights

    def choose(self, cells: Sequence[Cell]) -> tuple[Form, Choices]:
        pairs = np.einsum("iij->ij", self._weights)
        chosen = np.array([cell.chosen for cell in cells])
        reach = np.array([cell.open for cell in cells])
        np.put_along_axis(reach, chosen, values=True, axis=1)
        promise = (pairs[chosen].sum(1) * reach).sum(1) + reach @ np.diagonal(pairs)
        ranked = sorted(range(len(cells)), key=lambda at: (-promise[at], self._random.random()))
        tried = [*ranked[:2], *self._random.choices(ranked, k=_CANDIDATES - 2)]
        candidates = [(cells[at].form, self._completed(cells[at])) for at in tried]
        form, best = max(candidates, key=lambda own: self._weights[_cube(own[1])].sum())
        return form, dict(_VALUES[at] for at in best)

    def see(self, choices: Choices) -> None:
        cube = _cube([_PLACE[pair] for pair in choices.items()])
        self._weights[cube] = np.minimum(self._weights[cube], self._usual[cube]) >> _FORGETTING

    def miss(self, wanted: Choices, found: Choices) -> None:
        """What no recipe has must not draw every later case."""
        places = [_PLACE[pair] for pair in wanted.items()]
        kept = np.array([found.get(name) == value for name, value in wanted.items()])
        self._weights[_cube(places)] >>= ~(kept[:, None, None] & kept[:, None] & kept)

    def _completed(self, cell: Cell) -> list[int]:
        chosen, open_ = list(cell.chosen), cell.open
        names = [name for name in FEATURES if name not in _LEADING]
        self._random.shuffle(names)
        # One that has no choice goes first, so that no other shuts it out.
        names.sort(key=lambda name: (not FEATURES[name].always, open_[_RANGES[name]].sum() > 1))
        for name in names:
            options = [int(at) for at in _RANGES[name] if open_[at]]
            if len(options) > 1:
                self._random.shuffle(options)
                options.sort(key=lambda at: -self._gain(at, chosen))
            for at in options[:1]:
                chosen.append(at)
                open_ = open_ & _COMPATIBLE[at]
        return chosen

    def _gain(self, value: int, chosen: list[int]) -> int:
        every = [*chosen, value]
        return int(self._weights[value].take(every, 0).take(every, 1).sum())


def _cube(places: Sequence[int]) -> tuple[Array, ...]:
    return np.ix_(places, places, places)
