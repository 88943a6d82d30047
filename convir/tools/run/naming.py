"""Which of a program's values each dumped array belongs to."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from urllib.parse import unquote

import numpy as np

from convir._errors import Place, ReadError
from convir._memory import BFLOAT16, Array, dtype_named
from convir.readers.files import input_name
from convir.tools.run.dumps import Dump

POSITIONAL = re.compile(r"(in|out)put[0-9]+")

# No tensor's usual value lies outside, and no integer from -10,000 to 10,000 inside.
_USUAL_FLOATS = (1e-14, 1e9)


class Names:
    """From the model's own names to convir's, such as `input0`, which always stand for themselves
    unless the dumps use one, such as `input2`, that only the model has."""

    def __init__(
        self, own: Collection[str], model: Mapping[str, Iterable[str]], dumps: Sequence[Dump]
    ) -> None:
        exact, short, loose = self._tiers = tuple(dict[str, set[str]]() for _ in range(3))
        for target in own:
            for name in (target, *model.get(target, ())):
                exact.setdefault(name, set()).add(target)
                short.setdefault(_short(name), set()).add(target)
                for spelling in (name, _short(name)):
                    loose.setdefault(_loose(spelling), set()).add(target)
        foreign = (dump.name for dump in dumps if dump.name not in own and dump.name in exact)
        kinds = {found[1] for found in map(POSITIONAL.fullmatch, foreign) if found}
        for name in own:
            found = POSITIONAL.fullmatch(name)
            others = exact[name] - {name}
            exact[name] = others if found and found[1] in kinds and others else {name}

    def of(self, dump: Dump) -> str | None:
        """Raises ReadError if the name has several meanings."""
        spellings = [
            dump.name,
            dump.name.removeprefix("%"),
            *[_loose(unquote(dump.name))] * dump.is_stem,
        ]
        for tier, spelling in zip(self._tiers, spellings):
            if len(found := sorted(tier.get(spelling, ()))) > 1:
                both = " or ".join(ascii(name[:60]) for name in found[:2])
                reason = f"the name {dump.name[:80]!a} may mean {both}; use one of those"
                raise ReadError(reason, place=Place(input_name(dump.file)))
            if found:
                return found[0]
        return None

    def assigned(
        self, dumps: Sequence[Dump], in_order: Sequence[str]
    ) -> tuple[dict[str, Dump], list[Dump]]:
        """By convir's names, and those that belong to nothing. Single files without a name take
        what is left of `in_order`. Raises ReadError if two files give one value."""
        named: dict[str, Dump] = {}
        others: list[Dump] = []
        for dump in sorted(dumps, key=lambda dump: dump.name != self.of(dump)):
            name = self.of(dump)
            if name is None or (name in named and _may_share(named[name], dump, name)):
                others.append(dump)
            elif (first := named.setdefault(name, dump)) is not dump:
                raise ReadError(f"{name[:80]!a} is given twice: by {_both(first, dump)}")
        free = [name for name in in_order if name not in named]
        singles = [own for own in others if own.is_single and not POSITIONAL.fullmatch(own.name)]
        named |= zip(free, singles)
        return named, [dump for dump in others if dump not in singles[: len(free)]]


def order_notes(names: Names, named: Mapping[str, Dump], in_order: Sequence[str]) -> list[str]:
    """For the files that count in order, though they may have been meant otherwise: their numbers
    are out of order, or there are too few of them."""
    placed = {name: dump for name, dump in named.items() if names.of(dump) is None}
    found = (re.search(r"[0-9]{1,9}$", dump.name) for dump in placed.values())
    numbers = [int(own[0]) for own in found if own]
    if numbers == sorted(numbers) and named.keys() >= set(in_order):
        return []
    return [
        f"{input_name(dump.file)!a} has no value's name, and counts in order, as {name}"
        for name, dump in placed.items()
    ]


def _may_share(first: Dump, second: Dump, name: str) -> bool:
    """In one archive, convir's own name counts and the other is left aside."""
    return first.file == second.file and first.name == name != second.name


def _both(*dumps: Dump) -> str:
    files = ((dump, input_name(dump.file)) for dump in dumps)
    return " and by ".join(at if own.is_stem else f"{own.name[:60]!a} in {at}" for own, at in files)


def _short(name: str) -> str:
    """Without MLIR's `%`, and the `:0` of a TensorFlow op's first result."""
    return name.removeprefix("%").removesuffix(":0")


def _loose(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name).strip("_") or name


def as_floats(array: Array, dtype: np.dtype[np.generic]) -> Array:
    """16-bit integers as the bits of a value of this type: its own if it has 16, or else bf16's
    if they then are of a usual size. Any other array is left as it is."""
    if array.dtype.kind not in "iu" or array.itemsize != 2 or dtype.kind in "biu":
        return array
    floats = array.view(dtype if dtype.itemsize == 2 else dtype_named(BFLOAT16))
    with np.errstate(all="ignore"):
        sizes = np.abs(floats[array != 0].astype(np.float32))
    usual = np.count_nonzero((sizes > _USUAL_FLOATS[0]) & (sizes < _USUAL_FLOATS[1]))
    return floats if dtype.itemsize == 2 or 2 * usual >= sizes.size else array
