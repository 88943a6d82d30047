"""Finds the definition of an SSA name, and the users of a value."""

from __future__ import annotations

from bisect import bisect_left
from typing import TYPE_CHECKING

from convir.readers.errors import MalformedError
from convir.readers.mlir.forms import is_function
from convir.readers.mlir.ops import TextOp, TextValue, result_groups
from convir.readers.mlir.scanner import TOP

if TYPE_CHECKING:
    from convir.readers.mlir.module import TextModule


class Scopes:
    """A region's names are indexed when the first of them is looked up."""

    def __init__(self, module: TextModule) -> None:
        self._module = module
        self._results: dict[int, dict[bytes, int | list[int]]] = {}
        self._arguments: dict[int, dict[str, TextValue]] = {}
        self._strangers: dict[tuple[int, str], TextValue] = {}
        self._users: dict[int, dict[TextValue, list[TextOp]]] = {}

    def resolve(self, spelling: bytes, user: int) -> TextValue:
        """The nearest definition before the user, else one after it, as graph regions allow."""
        outline = self._module.outline
        name, _, number = spelling.partition(b"#")
        later: int | None = None
        op = user
        while True:
            region = outline.regions[op]
            found = self._results_in(region).get(name, [])
            definers = [found] if isinstance(found, int) else found
            before = bisect_left(definers, op)
            if before:
                return self._result(definers[before - 1], spelling, name, number)
            if region == TOP:
                break
            if argument := self._arguments_of(region).get(name.decode()):
                return argument
            if definers and later is None and op == user and definers[0] != user:
                later = definers[0]
            op = outline.region_owners[region]
            if is_function(outline.names[op]):
                break
        if later is not None:
            return self._result(later, spelling, name, number)
        return self._stranger(region, spelling)

    def users(self, value: TextValue) -> list[TextOp]:
        """Indexes the whole function at once, since whoever asks for one value asks for more."""
        outline = self._module.outline
        region = value.region
        while region != TOP and not is_function(outline.names[outline.region_owners[region]]):
            region = outline.regions[outline.region_owners[region]]
        if region not in self._users:
            users: dict[TextValue, list[TextOp]] = {}
            for op in map(self._module.op, self._module.indices_under(region)):
                try:
                    operands = op.operands
                except MalformedError:
                    operands = op.mentioned_values()
                for operand in dict.fromkeys(operands):
                    users.setdefault(operand, []).append(op)
            self._users[region] = users
        return self._users[region].get(value, [])

    def forget(self, offset: int) -> None:
        """Forgets all values, and the names of the regions that end before the offset."""
        closes = self._module.outline.region_closes
        self._results = {
            region: names
            for region, names in self._results.items()
            if region == TOP or closes[region] > offset
        }
        self._arguments.clear()
        self._strangers.clear()
        self._users.clear()

    def _result(self, definer: int, spelling: bytes, name: bytes, number: bytes) -> TextValue:
        op = self._module.op(definer)
        wanted = (f"{name.decode()}#{number.decode() or 0}", name.decode())
        if number not in (b"", b"0"):
            wanted = wanted[:1]
        found = next(filter(None, map(op.result_named, wanted)), None)
        return found or self._stranger(op.region, spelling)

    def _stranger(self, region: int, spelling: bytes) -> TextValue:
        """A value that the text does not define, as in a fragment."""
        key = (region, spelling.decode())
        if key not in self._strangers:
            self._strangers[key] = TextValue(self._module, key[1], region)
        return self._strangers[key]

    def _results_in(self, region: int) -> dict[bytes, int | list[int]]:
        """The ops that define each name: one as a bare index, which saves a list for each op."""
        if region not in self._results:
            module = self._module
            definers: dict[bytes, int | list[int]] = {}
            for index in module.indices_in(region):
                for name, _ in result_groups(module, index):
                    known = definers.get(name)
                    if known is None:
                        definers[name] = index
                    elif isinstance(known, int):
                        definers[name] = [known, index]
                    else:
                        known.append(index)
            self._results[region] = definers
        return self._results[region]

    def _arguments_of(self, region: int) -> dict[str, TextValue]:
        if region not in self._arguments:
            owner = self._module.op(self._module.outline.region_owners[region])
            try:
                blocks = owner.blocks_of(region)
            except MalformedError:
                blocks = []
            self._arguments[region] = {value.name: value for block in blocks for value in block}
        return self._arguments[region]
