"""Finds the op that defines an SSA name, and the ops that may use it, each by its index."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Container

from convir.readers.mlir.definitions import add_definition
from convir.readers.mlir.lexing import VALUE_NAME
from convir.readers.mlir.outline import TOP, Outline
from convir.readers.protocol import is_function
from convir.readers.text import Text

_RESULT = rb"(%[\w$.-]++)(?::(\d++))?|="
_MOST_RESULTS = 100_000


class Scopes:
    """A region's names are indexed when the first of them is looked up."""

    def __init__(self, text: Text, outline: Outline, end: int) -> None:
        self._text, self._outline, self._end = text, outline, end
        self._results: dict[int, dict[bytes, int | list[int]]] = {}
        self._mentions: dict[int, dict[bytes, list[int]]] = {}

    def result_groups(self, index: int) -> list[tuple[bytes, int | None]]:
        """Each name before the op's `=`, with its count if it is written `%name:count`."""
        start, end = self._outline.starts[index], self._outline.name_starts[index]
        head = self._text.data[start:end]
        if head.endswith(b" = ") and b"," not in head and b":" not in head:
            return [(head[:-3].rstrip(), None)]
        groups: list[tuple[bytes, int | None]] = []
        for name, count in re.findall(_RESULT, head):
            if not name:
                break
            if len(count) > 6 or (count and int(count) > _MOST_RESULTS):
                reason = f"an op has more than the limit of {_MOST_RESULTS:,} results"
                raise self._text.past_limit(start, reason)
            groups.append((name, int(count) if count else None))
        return groups

    def definer(
        self, name: bytes, user: int, arguments_of: Callable[[int], Container[str]]
    ) -> tuple[int | None, int]:
        """The nearest definition before the user, else one after it, as graph regions allow.

        Gives the op, or None for an argument or an undefined name, and the last region searched.
        """
        outline = self._outline
        later: int | None = None
        op, region = user, outline.regions[user]
        # A return mostly uses the op before it, and may be all that is asked of its function.
        last = None if region in self._results else outline.sibling_before(user)
        if last is not None and any(own == name for own, _ in self.result_groups(last)):
            return last, region
        while True:
            region = outline.regions[op]
            found = self._results_in(region).get(name, [])
            definers = [found] if isinstance(found, int) else found
            before = bisect_left(definers, op)
            if before:
                return definers[before - 1], region
            if region == TOP:
                return later, region
            if name.decode() in arguments_of(region):
                return None, region
            if definers and later is None and op == user and definers[0] != user:
                later = definers[0]
            op = outline.region_owners[region]
            if is_function(outline.names[op]):
                return later, region

    def possible_users(self, name: bytes, region: int) -> list[int]:
        """The ops near which a name of this region is written. Only they need to be taken apart."""
        outline = self._outline
        scope = region
        while scope != TOP and not is_function(outline.names[outline.region_owners[scope]]):
            scope = outline.regions[outline.region_owners[scope]]
        candidates: set[int] = set()
        mentions = self._mentions_in(scope).get(name, [])
        # The name may have other meanings in other regions.
        under = outline.indices_under(region)
        for index in mentions[
            bisect_left(mentions, under.start) : bisect_left(mentions, under.stop)
        ]:
            candidates.add(index)
            # After the last op of a region, the text of the ops around it goes on.
            is_last = outline.limits[index] < self._next_start(index)
            while is_last and outline.regions[index] != region:
                index = outline.region_owners[outline.regions[index]]
                candidates.add(index)
        return sorted(candidates)

    def forget(self, offset: int) -> None:
        """Forgets the names of the regions that end before the offset."""
        closes = self._outline.region_closes
        for indexed in (self._results, self._mentions):
            for region in [region for region in indexed if region != TOP]:
                if closes[region] < offset:
                    del indexed[region]

    def _next_start(self, index: int) -> int:
        starts = self._outline.starts
        return starts[index + 1] if index + 1 < len(starts) else self._end

    def _mentions_in(self, scope: int) -> dict[bytes, list[int]]:
        """For each name, the ops between whose name and the next op it is written."""
        if scope not in self._mentions:
            data, name_starts = self._text.data, self._outline.name_starts
            names_in = re.compile(VALUE_NAME).findall
            mentions: dict[bytes, list[int]] = {}
            for index in self._outline.indices_under(scope):
                end = self._next_start(index)
                # `find` passes a constant's weights much faster than the regex would.
                if (first := data.find(b"%", name_starts[index], end)) >= 0:
                    for name in names_in(data, first, end):
                        mentions.setdefault(name, []).append(index)
            self._mentions[scope] = mentions
        return self._mentions[scope]

    def _results_in(self, region: int) -> dict[bytes, int | list[int]]:
        """The ops that define each name."""
        if region not in self._results:
            definers: dict[bytes, int | list[int]] = {}
            for index in self._outline.indices_in(region):
                for name, _ in self.result_groups(index):
                    add_definition(definers, name, index)
            self._results[region] = definers
        return self._results[region]
