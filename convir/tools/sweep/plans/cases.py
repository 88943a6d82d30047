"""`convir.cases`: the programs of a sweep, in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count as counter
from itertools import cycle, islice, starmap
from random import Random
from warnings import warn

from convir._errors import UnsupportedError
from convir.checking.source import Ops, described_by
from convir.frontends.common.writing.recipe import Recipe
from convir.frontends.common.writing.writer import Allows, Form
from convir.readers.source import Source
from convir.tools.sweep.plans.case import Case
from convir.tools.sweep.plans.covering import Cell, Covering, cells_of
from convir.tools.sweep.plans.dialect import Dialect, WrittenCase
from convir.tools.sweep.plans.features import FEATURES, Choices, features_of, is_within
from convir.tools.sweep.plans.layers import Layers, grafted, layers_of
from convir.tools.sweep.plans.numbers import drawn
from convir.tools.sweep.plans.only import narrowed

__all__ = ["Case", "cases", "chosen", "planned"]

MOST_CASES = 1_000_000
_INVALID_EVERY = 10
# After the early cases, which bring in each feature, the forms take turns at every few.
_EARLY, _TURN_EVERY = 30, 4
# The op that compilers tune most is one among many kinds, and gets turns of its own.
_USUAL, _USUAL_EVERY = (("op", "conv"), ("rank", 2), ("groups", "none")), 8
_DRAWS, _ATTEMPTS = 24, 100


def cases(
    dialect: str,
    count: int = 200,
    seed: int = 0,
    *,
    only: str | Iterable[str] = (),
    like: Source | None = None,
    disputed: bool = False,
    ops: Ops = None,
) -> list[Case]:
    """Small programs that cover a dialect's convolutions and pools. A tenth are invalid.

    The same seed gives the same cases, and a larger count adds to them. `only` narrows the
    features, as in "op=conv rank=2 f32". `like` is a model whose layers come first, and are then
    varied. `disputed` adds what implementations differ on. `ops` names the TOML files that describe
    your own ops, each of which may be the `dialect`.
    """
    found, notes = chosen(dialect, count, seed, only, like, disputed, ops)
    for note in notes:
        warn(note, stacklevel=2)
    return list(found)


def chosen(
    dialect: str,
    count: int,
    seed: int,
    only: str | Iterable[str],
    like: Source | None,
    disputed: bool,
    ops: Ops,
) -> tuple[Iterator[WrittenCase], Sequence[str]]:
    """The cases, each planned when it is asked for, and notes."""
    if not hasattr(count, "__index__") or not 0 <= count <= MOST_CASES:
        raise UnsupportedError(f"the count must be from 0 to {MOST_CASES}, not {count!r}")
    own, allowed = Dialect(dialect, described_by(ops), disputed), narrowed(only)
    layers = Layers() if like is None else layers_of(like, own, allowed)
    return islice(planned(own, seed, allowed, layers.recipes), count), layers.notes


def planned(
    dialect: Dialect, seed: int, only: Allows, layers: Sequence[Recipe] = ()
) -> Iterator[WrittenCase]:
    """Without end. Raises UnsupportedError if no case has the features of `only`."""
    random = Random(f"{seed}")
    found = _varied(dialect, random, only, layers) if layers else _covering(dialect, random, only)
    for number, case in enumerate(found):
        case.number = number
        yield case


def _varied(
    dialect: Dialect, random: Random, only: Allows, layers: Sequence[Recipe]
) -> Iterator[WrittenCase]:
    """Each layer as it is. Then its window and channels, in the other features of a covering."""
    yield from filter(
        None, (dialect.case(own._replace(seed=random.getrandbits(31))) for own in layers)
    )
    donors: dict[object, Iterator[WrittenCase]] = {}
    for layer in cycle(layers):
        kind = {name: (features_of(layer)[name],) for name in ("op", "rank", "groups")}
        key = tuple(kind.values())
        for donor in islice(
            donors.setdefault(key, _covering(dialect, random, {**only, **kind})), _DRAWS
        ):
            grafts = (dialect.case(own) for own in grafted(layer, donor.recipe))
            fitting = (own for own in grafts if own and is_within(features_of(own.recipe), only))
            if case := next(fitting, None):
                yield case
                break
        else:
            yield next(donors[key])


def _covering(dialect: Dialect, random: Random, only: Allows) -> Iterator[WrittenCase]:
    cells = cells_of(dialect.forms, only)
    valid = [cell for cell in cells if cell.has("flaw", "none")]
    invalid = [cell for cell in cells if not cell.has("flaw", "none")]
    designs = {True: Covering(random), False: Covering(random)}
    turns = cycle(dialect.forms)
    made = {True: 0, False: 0}
    for number in counter():
        wants_valid = number % _INVALID_EVERY != _INVALID_EVERY // 2
        for is_valid in wants_valid, not wants_valid:
            own = valid if is_valid else invalid
            # A compiler that lacks an element would refuse an invalid case for that alone.
            wants_f32 = made[True] % 9 % 2 == 1 if is_valid else made[False] % 8 != 7
            preferred = [cell for cell in own if cell.has("element", "f32") == wants_f32]
            if is_valid and number >= _EARLY and number % _TURN_EVERY == 0:
                # A plain op adds few triples, and would hardly ever be chosen.
                form = next(turns)
                preferred = [cell for cell in preferred if cell.form is form] or preferred
            elif is_valid and number >= _EARLY and number % _USUAL_EVERY == 2:
                preferred = [c for c in preferred if all(starmap(c.has, _USUAL))] or preferred
            design = designs[is_valid]
            case = _next_case(dialect, design, preferred, only, random) or _next_case(
                dialect, design, own, only, random
            )
            if case:
                made[is_valid] += 1
                yield case
                break
        else:
            raise UnsupportedError(f"the dialect {dialect.name!r} has no case with these features")


def _next_case(
    dialect: Dialect, design: Covering, cells: Sequence[Cell], only: Allows, random: Random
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
    dialect: Dialect, form: Form, wanted: Choices, only: Allows, random: Random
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
