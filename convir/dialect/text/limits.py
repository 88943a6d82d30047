"""Refuses, before xDSL parses it, a text that nests too deeply or whose aliases grow too large."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.module import TextModule
from convir.readers.protocol import Span
from convir.readers.text import Text

DEEPEST_NESTING = 100
LONGEST_EXPANSION = 1 << 24
"""Of the aliases in an alias, and of a splat whose elements xDSL must decode itself."""

_TOO_DEEP = f"nesting is deeper than the limit of {DEEPEST_NESTING}"
_next_token = re.compile(
    rb'"(?>(?:[^"\\\n]++|\\.)*)"|//[^\n]*+|->|<='
    rb"|(?P<unparsed>dense(?=<)|loc(?=\())"  # xDSL never sees what these hold.
    rb"|(?P<opener>[<(\[{])|(?P<closer>[>)\]}])|(?P<alias>[#!][\w$-]++)(?![.<])"
).search


class _Extent(NamedTuple):
    """Of some text with its aliases written out."""

    depth: int
    added_bytes: int


def require_within_limits(source: TextModule) -> list[Span]:
    """Gives the body of each `dense<...>` that it has passed."""
    text, outline = source.text, source.outline
    around: list[int] = []
    for start, end in zip(outline.region_opens, outline.region_closes):
        around = [*(outer for outer in around if outer > start), end]
        if len(around) > DEEPEST_NESTING:
            raise text.past_limit(start, _TOO_DEEP)

    definitions, aliases = set(outline.aliases), dict[bytes, _Extent]()
    constants: list[Span] = []
    bodies = (start + 1 for start in outline.region_opens)
    starts = sorted({*outline.starts, *definitions, *bodies, *outline.region_closes})
    ends = sorted([*starts, *(start for start, _ in outline.resource_sections)])
    for start in starts:
        following = bisect_right(ends, start)
        end = ends[following] if following < len(ends) else source.span[1]
        if start not in definitions:
            _measure(text, start, end, aliases, constants, -1)  # Its own brackets do not count.
            continue
        name = Cursor(text, start, end).token()
        depth, added = _measure(text, start + len(name), end, aliases, constants, 0)
        if added > LONGEST_EXPANSION:
            reason = f"aliases expand past the limit of {LONGEST_EXPANSION} bytes"
            raise text.past_limit(start, reason)
        aliases[name] = _Extent(depth, added + end - start)
    return constants


def _measure(
    text: Text,
    at: int,
    end: int,
    aliases: Mapping[bytes, _Extent],
    constants: list[Span],
    outermost: int,
) -> _Extent:
    opened = [(b"", outermost)]
    deepest = added = 0
    while token := _next_token(text.data, at, end):
        at, (innermost, depth) = token.end(), opened[-1]
        if token.lastgroup == "unparsed":
            at = Cursor(text, at, len(text.data)).group()[1]
            constants += [(token.end() + 1, at - 1)] * (token[0] == b"dense")
        elif token.lastgroup == "opener":
            depth += text.data[at - 1 : at + 1] != b"<{"
            opened.append((token[0], depth))
        elif token.lastgroup == "closer":
            if innermost and (token[0] != b">" or innermost == b"<"):
                opened.pop()
        elif alias := aliases.get(token[0]):
            depth, added = depth + alias.depth, added + alias.added_bytes
        if (deepest := max(deepest, depth)) > DEEPEST_NESTING:
            raise text.past_limit(token.start(), _TOO_DEEP)
    return _Extent(deepest, added)
