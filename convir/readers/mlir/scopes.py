"""Finds the definition of an SSA name, and the users of a value."""

from __future__ import annotations

import re
from bisect import bisect_left
from typing import TYPE_CHECKING

from convir.readers.errors import MalformedError
from convir.readers.mlir.definitions import add_definition
from convir.readers.mlir.forms.table import is_function
from convir.readers.mlir.lexing import VALUE_NAME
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
        self._mentions: dict[int, dict[bytes, list[int]]] = {}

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
        """Takes apart only the ops near which the name is written."""
        module, outline = self._module, self._module.outline
        name = value.name.partition("#")[0].encode()
        scope = value.region
        while scope != TOP and not is_function(outline.names[outline.region_owners[scope]]):
            scope = outline.regions[outline.region_owners[scope]]
        candidates: set[int] = set()
        mentions = self._mentions_in(scope).get(name, [])
        # The name may have other meanings in other regions.
        under = module.indices_under(value.region)
        for index in mentions[
            bisect_left(mentions, under.start) : bisect_left(mentions, under.stop)
        ]:
            candidates.add(index)
            # After the last op of a region, the text of the ops around it goes on.
            is_last = outline.limits[index] < self._next_start(index)
            while is_last and outline.regions[index] != value.region:
                index = outline.region_owners[outline.regions[index]]
                candidates.add(index)
        return [op for op in map(module.op, sorted(candidates)) if self._uses(op, value)]

    def forget(self, offset: int) -> None:
        """Forgets all values, and the names of the regions that end before the offset."""
        closes = self._module.outline.region_closes
        for indexed in (self._results, self._mentions):
            for region in [region for region in indexed if region != TOP]:
                if closes[region] < offset:
                    del indexed[region]
        self._arguments.clear()
        self._strangers.clear()

    def _uses(self, op: TextOp, value: TextValue) -> bool:
        try:
            return value in op.operands
        except MalformedError:
            return op is not value.producer  # Better one user too many than one too few.

    def _next_start(self, index: int) -> int:
        starts = self._module.outline.starts
        return starts[index + 1] if index + 1 < len(starts) else self._module.span[1]

    def _mentions_in(self, scope: int) -> dict[bytes, list[int]]:
        """For each name, the ops between whose name and the next op it is written."""
        if scope not in self._mentions:
            data, name_starts = self._module.text.data, self._module.outline.name_starts
            names_in = re.compile(VALUE_NAME).findall
            mentions: dict[bytes, list[int]] = {}
            for index in self._module.indices_under(scope):
                end = self._next_start(index)
                # `find` passes a constant's weights much faster than the regex would.
                if (first := data.find(b"%", name_starts[index], end)) >= 0:
                    for name in names_in(data, first, end):
                        mentions.setdefault(name, []).append(index)
            self._mentions[scope] = mentions
        return self._mentions[scope]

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
        """The ops that define each name."""
        if region not in self._results:
            module = self._module
            definers: dict[bytes, int | list[int]] = {}
            for index in module.indices_in(region):
                for name, _ in result_groups(module, index):
                    add_definition(definers, name, index)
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
