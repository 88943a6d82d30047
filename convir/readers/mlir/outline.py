"""Where the ops, regions and aliases of a text stand. An op and a region are each an index."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Iterator

from convir.readers.protocol import Span

TOP = -1
"""The region of an op that stands in none."""


class Outline:
    """A table with a row for each op in source order, in arrays, as a file may hold millions."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.starts = array("q")
        self.name_starts = array("q")
        self.limits = array("q")
        """Where the next thing starts: blanks and comments before it still count as the op's."""
        self.regions = array("i")
        """The region that each op stands in."""
        self.region_opens = array("q")
        self.region_closes = array("q")
        self.region_owners = array("i")
        self.labels: dict[int, list[Span]] = {}
        """For each region, the bracketed argument lists of its blocks."""
        self.aliases = array("q")
        """Where each definition starts."""
        self.resource_sections: list[Span] = []
        self.faults: dict[int, tuple[int, str]] = {}
        """For an op whose brackets or strings are broken, where and how."""
        self.is_cut_off = False

    def indices_under(self, region: int) -> range:
        """The ops in a region at any depth."""
        if region == TOP:
            return range(len(self.names))
        first = bisect_left(self.starts, self.region_opens[region])
        return range(first, bisect_left(self.starts, self.region_closes[region]))

    def indices_in(self, region: int) -> Iterator[int]:
        """The ops directly in a region."""
        under = self.indices_under(region)
        index = under.start
        while index < under.stop:
            yield index
            index += 1
            if index < under.stop and self.regions[index] != region:
                index = bisect_left(self.starts, self.limits[index - 1], index)

    def sibling_before(self, index: int) -> int | None:
        region, before = self.regions[index], index - 1
        if before < 0 or (region != TOP and self.starts[before] < self.region_opens[region]):
            return None
        while self.regions[before] != region:
            before = self.region_owners[self.regions[before]]
        return before

    def regions_of(self, index: int) -> list[int]:
        regions: list[int] = []
        region = bisect_left(self.region_opens, self.starts[index])
        while region < len(self.region_opens) and self.region_owners[region] == index:
            regions.append(region)
            region = bisect_left(self.region_opens, self.region_closes[region])
        return regions
