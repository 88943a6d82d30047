"""`convir.cases`: the programs of a sweep, in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count as counter
from itertools import islice
from random import Random

from convir._errors import UnsupportedError
from convir.checking.source import Ops, described_by
from convir.frontends.common.writing.writer import Form
from convir.tools.sweep.plans.case import Case
from convir.tools.sweep.plans.covering import Cell, Covering, cells_of
from convir.tools.sweep.plans.dialect import Dialect, WrittenCase
from convir.tools.sweep.plans.features import FEATURES, Allowed, Choices, features_of, is_within
from convir.tools.sweep.plans.numbers import drawn
from convir.tools.sweep.plans.only import narrowed

__all__ = ["Case", "cases", "planned"]

_INVALID_EVERY = 10
_DRAWS, _ATTEMPTS = 24, 100


def cases(
    dialect: str,
    count: int = 200,
    seed: int = 0,
    *,
    only: str | Iterable[str] = (),
    disputed: bool = False,
    ops: Ops = None,
) -> list[Case]:
    """Small programs that cover a dialect's convolutions and pools. A tenth are invalid.

    The same seed gives the same cases, and a larger count adds to them. `only` narrows the
    features, as in "op=conv rank=2 f32". `disputed` adds what implementations differ on. `ops`
    names the TOML files that describe your own ops, each of which may be the `dialect`.
    """
    own = Dialect(dialect, described_by(ops), disputed)
    return list(islice(planned(own, seed, narrowed(only)), count))


def planned(dialect: Dialect, seed: int, only: Allowed) -> Iterator[WrittenCase]:
    """Without end. Raises UnsupportedError if no case has the features of `only`."""
    random = Random(f"{seed}")
    cells = cells_of(dialect.forms, only)
    valid = [cell for cell in cells if cell.has("flaw", "none")]
    invalid = [cell for cell in cells if not cell.has("flaw", "none")]
    designs = {True: Covering(random), False: Covering(random)}
    made = {True: 0, False: 0}
    for number in counter():
        wants_valid = number % _INVALID_EVERY != _INVALID_EVERY // 2
        for is_valid in wants_valid, not wants_valid:
            own = valid if is_valid else invalid
            # A compiler that lacks an element would refuse an invalid case for that alone.
            wants_f32 = made[True] % 9 % 2 == 1 if is_valid else made[False] % 8 != 7
            preferred = [cell for cell in own if cell.has("element", "f32") == wants_f32]
            design = designs[is_valid]
            case = _next_case(dialect, design, preferred, only, random) or _next_case(
                dialect, design, own, only, random
            )
            if case:
                made[is_valid] += 1
                case.number = number
                yield case
                break
        else:
            raise UnsupportedError(f"the dialect {dialect.name!r} has no case with these features")


def _next_case(
    dialect: Dialect, design: Covering, cells: Sequence[Cell], only: Allowed, random: Random
) -> WrittenCase | None:
    needed = {name for name, feature in FEATURES.items() if feature.always}
    for _ in range(_ATTEMPTS if cells else 0):
        form, wanted = design.choose(cells)
        case = _nearest(dialect, form, wanted, only, random) if needed <= wanted.keys() else None
        found: Choices = features_of(case.recipe) if case else {}
        design.miss(wanted, found)
        if case:
            design.see(found)
            return case
    return None


def _nearest(
    dialect: Dialect, form: Form, wanted: Choices, only: Allowed, random: Random
) -> WrittenCase | None:
    """Of some draws, the case that misses fewest of the wanted values."""
    best, fewest = None, len(wanted) + 1
    for _ in range(_DRAWS):
        recipe = drawn(wanted, form, random)
        sizes = [axis.size for axis in recipe.axes] + [recipe.input_channels]
        sizes += [recipe.output_channels] * ("output-channels" in wanted)
        if len(set(sizes)) < len(sizes):  # A mix-up of two equal sizes would not show.
            continue
        found = features_of(recipe)
        misses = sum(found.get(name) != value for name, value in wanted.items())
        if misses >= fewest or not (is_within(found, only) and only.keys() <= found.keys()):
            continue
        if case := dialect.case(recipe):
            best, fewest = case, misses
            if not misses:
                break
    return best
