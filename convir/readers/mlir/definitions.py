"""The aliases and resources of a text, which may be defined before or after their use."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.scanner import Outline
from convir.readers.protocol import Attribute, Span, Type
from convir.readers.text import Text


class Definition(NamedTuple):
    name: str
    """An alias has its `#` or `!`."""
    span: Span
    """From the name to the end of the value."""
    value: Span


class Definitions:
    """A name that is defined twice means its definition between the same `// -----` lines."""

    def __init__(self, text: Text, outline: Outline, span: Span) -> None:
        self.text = text
        self.types: dict[bytes, Type] = {}
        """Decoded types by their spelling, since a model repeats a few."""
        self.attributes: dict[bytes, Attribute] = {}
        """The same for short attributes."""
        self._outline = outline
        self._span = span

    def alias_value(self, name: bytes, used_at: int) -> Cursor | None:
        """A cursor on the value. It may run on over what follows the definition."""
        starts = self._aliases.get(name)
        if starts is None:
            return None
        cursor = Cursor(self.text, self._nearest(starts, used_at) + len(name), self._span[1])
        cursor.expect(b"=")
        return cursor

    def alias(self, name: bytes, used_at: int) -> Definition | None:
        cursor = self.alias_value(name, used_at)
        if cursor is None:
            return None
        start, value = self._nearest(self._aliases[name], used_at), cursor.at
        if name.startswith(b"!"):
            cursor.type()
        else:
            skip_attribute(cursor)
        return Definition(name.decode(), (start, cursor.last), (value, cursor.last))

    def resource(self, name: str, used_at: int) -> Definition | None:
        found = self._resources.get(name)
        if found is None:
            return None
        return found[self._nearest(list(found), used_at)]

    def _nearest(self, starts: Sequence[int], used_at: int) -> int:
        if len(starts) == 1:
            return starts[0]
        splits = self._splits
        part = bisect_right(splits, used_at)
        following = bisect_left(starts, used_at)
        if following == len(starts):
            return starts[-1]
        if following and bisect_right(splits, starts[following - 1]) == part:
            return starts[following - 1]
        return starts[following]

    @cached_property
    def _splits(self) -> list[int]:
        markers = re.compile(rb"// -----").finditer(self.text.data, *self._span)
        return [marker.start() for marker in markers]

    @cached_property
    def _aliases(self) -> dict[bytes, list[int]]:
        name_at = re.compile(rb"[#!][\w$.-]++").match
        aliases: dict[bytes, list[int]] = {}
        for start in self._outline.aliases:
            if name := name_at(self.text.data, start):
                aliases.setdefault(name[0], []).append(start)
        return aliases

    @cached_property
    def _resources(self) -> dict[str, dict[int, Definition]]:
        resources: dict[str, dict[int, Definition]] = {}
        for section in self._outline.resource_sections:
            cursor = Cursor(self.text, *section)
            while not cursor.done:
                start = cursor.at
                name = resource_name(cursor)
                if cursor.accept(b":") and cursor.peek() == b'"':
                    value = cursor.item()
                    found = Definition(name, (start, value[1]), value)
                    resources.setdefault(name, {})[start] = found
        return resources


def resource_name(cursor: Cursor) -> str:
    return cursor.string() if cursor.peek() == b'"' else cursor.token().decode("utf-8", "replace")


def skip_attribute(cursor: Cursor) -> Span:
    """Passes one attribute with its type, without decoding it."""
    start = cursor.at
    if cursor.peek() == b"(":
        return cursor.type()
    cursor.item()
    while cursor.peek() == b"<" or (cursor.at == cursor.last and cursor.peek() in (b"(", b"[")):
        cursor.group()
    while cursor.accept(b"::"):
        cursor.item()
    if cursor.accept(b":"):
        cursor.type()
    return start, cursor.last
